"""Scripts that need an interpreter of their own."""

import os
import subprocess
import sys
import textwrap

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

SETTINGS = ("PYACL_ISA", "PYACL_NUM_THREADS", "OMP_NUM_THREADS")
HANG_SECONDS = 300


def python(*arguments, **settings):
    environment = {name: value for name, value in os.environ.items() if name not in SETTINGS}
    environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1", **settings}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=HANG_SECONDS, check=False)


def printed_by(script, *arguments, **settings):
    """Run source text or a file, which must succeed, and return the words that it printed."""
    source = ("-c", textwrap.dedent(script)) if isinstance(script, str) else (script,)
    done = python(*source, *arguments, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()
