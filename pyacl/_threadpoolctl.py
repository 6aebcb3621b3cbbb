"""Lets ``threadpoolctl.threadpool_limits`` reach pyacl."""

import pyacl

# Older versions do not look at `check_symbols`, and would take any module named _core, such as SciPy's, for pyacl.
_OLDEST_VERSION = (3, 3)
_C_INT_MAX = 2**31 - 1


def register() -> None:
    """Register with threadpoolctl, if it is installed and new enough."""
    try:
        import threadpoolctl  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        return
    if tuple(map(int, threadpoolctl.__version__.split(".")[:2])) < _OLDEST_VERSION:
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc, unused-ignore]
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
