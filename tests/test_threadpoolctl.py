"""threadpoolctl sees and limits pyacl, whichever is imported first."""

import os

import pytest
from support.processes import posix_only, printed_by

import pyacl

threadpoolctl = pytest.importorskip("threadpoolctl", minversion="3.3")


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


def test_the_import_system_is_left_alone():
    script = """
        import sys

        class OldFinder:
            def find_module(self, name, path=None):
                return None

        sys.meta_path.insert(0, OldFinder())
        finders = list(sys.meta_path)
        import pyacl, threadpoolctl
        print(sys.meta_path == finders, len(threadpoolctl.ThreadpoolController().select(user_api="pyacl")))
    """
    assert printed_by(script) == ["True", "1"]


def test_pyacl_imports_without_it():
    assert printed_by("import sys; sys.modules['threadpoolctl'] = None; import pyacl; print('fine')") == ["fine"]


@pytest.mark.parametrize(
    ("version", "registered"), [("2.2.0", False), ("3.2.0", False), ("3.3.0", True), ("3.10.0.dev0", True)]
)
def test_only_versions_that_tell_libraries_apart_get_a_controller(tmp_path, version, registered):
    source = f"__version__ = {version!r}; LibController = object; controllers = []; register = controllers.append"
    (tmp_path / "threadpoolctl.py").write_text(source)
    script = """
        import sys
        sys.path.insert(0, sys.argv[1])
        import pyacl, threadpoolctl
        print(bool(threadpoolctl.controllers))
    """
    assert printed_by(script, tmp_path) == [str(registered)]


@pytest.mark.slow
def test_another_module_named_core_is_not_taken_for_pyacl():
    pytest.importorskip("scipy.optimize")
    with threadpoolctl.threadpool_limits(2):
        assert len(threadpoolctl.ThreadpoolController().select(user_api="pyacl")) == 1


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
