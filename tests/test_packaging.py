"""What an installed pyacl holds, needs and picks."""

import ast
import importlib.metadata
import inspect
import platform
import shutil
import sysconfig
from pathlib import Path

import pytest
from support.processes import printed_by, python

from pyacl import _core

SOURCE = Path(__file__).parents[1] / "pyacl"
VECTOR_SETS = {"x86_64": {"sse41", "avx2", "avx512"}, "aarch64": {"neon"}}
VECTOR_SETS |= {"AMD64": VECTOR_SETS["x86_64"], "arm64": VECTOR_SETS["aarch64"]}


@pytest.fixture
def distribution():
    try:
        return importlib.metadata.distribution("pyacl-simd")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("pyacl was built in place, not installed")


@pytest.fixture
def unbuilt_checkout(tmp_path):
    shutil.copytree(SOURCE, tmp_path / "pyacl", ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    return tmp_path


@pytest.mark.skipif(platform.machine() not in VECTOR_SETS, reason="this architecture has scalar kernels only")
def test_a_vector_path_is_picked():
    (picked,) = printed_by("import pyacl; print(pyacl.get_isa())")
    assert picked in VECTOR_SETS[platform.machine()]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python")
def test_the_gil_stays_off():
    assert printed_by("import sys, pyacl; print(sys._is_gil_enabled())") == ["False"]


def test_importing_loads_little_beyond_numpy():
    script = """
        import sys, numpy
        before = set(sys.modules)
        import pyacl
        print(*set(sys.modules) - before)
    """
    loaded = set(printed_by(script))
    assert "pyacl._core" in loaded
    assert not loaded & {"pyacl.acl", "pyacl.dask", "pyacl.huggingface", "pyacl.opencl"}
    assert not loaded & {"dask", "ml_dtypes", "pyopencl", "torch", "PIL"}


def test_numpy_is_the_only_requirement(distribution):
    (requirement,) = (requirement for requirement in distribution.requires if "extra ==" not in requirement)
    assert requirement.startswith("numpy")


def test_the_wheel_holds_modules_stubs_and_kernels_but_no_c_or_cython(distribution):
    installed = {file.as_posix() for file in distribution.files if file.parts[0] == "pyacl"}
    if "pyacl/__init__.py" not in installed:
        pytest.skip("an editable install uses the checkout's files")
    sources = (file for pattern in ("*.py", "*.pyi", "*.cl", "py.typed") for file in SOURCE.rglob(pattern))
    expected = {file.relative_to(SOURCE.parent).as_posix() for file in sources}
    assert {name for name in installed if not name.endswith((".pyc", ".so", ".pyd"))} == expected


def test_the_stub_has_the_real_signatures():
    stub = ast.parse((SOURCE / "_core.pyi").read_text())
    functions = [node for node in stub.body if isinstance(node, ast.FunctionDef)]
    assert functions
    for function in functions:
        for argument in (*function.args.args, *function.args.kwonlyargs):
            argument.annotation = None
        declared = eval(f"lambda {ast.unparse(function.args)}: None")
        assert inspect.signature(declared) == inspect.signature(getattr(_core, function.name)), function.name


def test_python_in_a_checkout_finds_the_installed_extension(unbuilt_checkout):
    script = """
        import sys
        sys.path.insert(0, sys.argv[1])
        import pyacl
        print(pyacl.transpose([[1, 2]]).shape == (2, 1))
    """
    assert printed_by(script, unbuilt_checkout) == ["True"]


def test_python_in_a_checkout_says_how_to_build(unbuilt_checkout):
    without_packages = ("-I", "-S")
    done = python(
        *without_packages, "-c", "import sys; sys.path.insert(0, sys.argv[1]); import pyacl", unbuilt_checkout
    )
    assert "ImportError" in done.stderr
    assert "pip install ." in done.stderr
