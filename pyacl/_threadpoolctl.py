"""Lets ``threadpoolctl.threadpool_limits`` reach pyacl.

Importing threadpoolctl takes longer than importing pyacl, so pyacl registers only once something else has imported it.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING

import pyacl

if TYPE_CHECKING:
    from importlib.abc import Loader

_C_INT_MAX = 2**31 - 1


def install() -> None:
    """Register with threadpoolctl, now or as soon as it is imported."""
    if module := sys.modules.get("threadpoolctl"):
        _register(module)
    else:
        sys.meta_path.insert(0, _ImportWatcher())


class _ImportWatcher:
    """Has the other finders find threadpoolctl, and registers once its module has run."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "threadpoolctl":
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path[sys.meta_path.index(self) + 1 :])
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            spec.loader = _RegisteringLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _RegisteringLoader:
    def __init__(self, loader: "Loader") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        _register(module)


def _register(threadpoolctl: ModuleType) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc, name-defined]
        user_api = internal_api = "pyacl"
        filename_prefixes = ("_core",)
        check_symbols = ("pyacl_limit_threads",)

        def get_num_threads(self) -> int:
            return pyacl.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            # Leaving a limit sets the old count, which must not become a choice that forked workers inherit.
            self.dynlib.pyacl_limit_threads(min(max(int(num_threads), 1), _C_INT_MAX))

        def get_version(self) -> str:
            return pyacl.__version__

    threadpoolctl.register(Controller)
