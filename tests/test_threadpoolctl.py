"""threadpoolctl sees and limits pyacl, whichever is imported first."""

import os

import pytest
from support.processes import posix_only, printed_by

import pyacl

threadpoolctl = pytest.importorskip("threadpoolctl", minversion="3.2")


def test_info_lists_pyacl_once():
    pyacl.set_num_threads(3)
    (info,) = threadpoolctl.ThreadpoolController().select(user_api="pyacl").info()
    assert (info["num_threads"], info["version"]) == (3, pyacl.__version__)
    assert os.path.samefile(info["filepath"], pyacl._core.__file__)


@pytest.mark.parametrize(
    "limits, user_api, expected", [(2, None, 2), (2, "pyacl", 2), (2, "blas", 5), ({"pyacl": 0}, None, 1)]
)
def test_limits_apply_and_are_lifted(limits, user_api, expected):
    pyacl.set_num_threads(5)
    with threadpoolctl.threadpool_limits(limits, user_api):
        assert pyacl.get_num_threads() == expected
    assert pyacl.get_num_threads() == 5


@pytest.mark.parametrize("imports", ["pyacl, threadpoolctl", "threadpoolctl, pyacl"])
def test_either_import_order(imports):
    script = f"""
        import {imports}
        with threadpoolctl.threadpool_limits(2):
            print(pyacl.get_num_threads())
        print(pyacl.get_num_threads())
    """
    assert printed_by(script, PYACL_NUM_THREADS="7") == ["2", "7"]


def test_looking_for_threadpoolctl_does_not_import_it():
    script = """
        import importlib.util, sys, pyacl
        print(importlib.util.find_spec("threadpoolctl").name, "threadpoolctl" in sys.modules)
        import threadpoolctl
        print(len(threadpoolctl.ThreadpoolController().select(user_api="pyacl")))
    """
    assert printed_by(script) == ["threadpoolctl", "False", "1"]


def test_a_missing_threadpoolctl_is_an_ordinary_import_error():
    script = """
        import sys, pyacl
        sys.path.clear()
        try:
            import threadpoolctl
        except ModuleNotFoundError as error:
            print(error.name)
    """
    assert printed_by(script) == ["threadpoolctl"]


def test_a_version_without_registration_still_imports(tmp_path):
    (tmp_path / "threadpoolctl.py").write_text("__version__ = '3.1.0'")
    script = """
        import sys, pyacl
        sys.path.insert(0, sys.argv[1])
        import threadpoolctl
        print(threadpoolctl.__version__)
    """
    assert printed_by(script, tmp_path) == ["3.1.0"]


@posix_only
def test_a_lifted_limit_leaves_forked_workers_one_thread():
    script = """
        import os, pyacl, threadpoolctl
        with threadpoolctl.threadpool_limits(2):
            pass
        if os.fork():
            os.wait()
        print(pyacl.get_num_threads())
    """
    assert printed_by(script, OMP_NUM_THREADS="4") == ["1", "4"]
