"""`patch`, which puts pyacl's functions in the place of the installed OpenCV's."""

from __future__ import annotations

import importlib
import threading
from typing import TYPE_CHECKING, Any, Self

from pyacl import _core

if TYPE_CHECKING:
    from types import ModuleType

__all__ = ["patch"]

_FUNCTIONS = {
    "resize": _core._cv_resize,
    "remap": _core._cv_remap,
    "warpAffine": _core._cv_warp_affine,
    "warpPerspective": _core._cv_warp_perspective,
    "undistort": _core._cv_undistort,
    "transpose": _core._cv_transpose,
    "flip": _core._cv_flip,
    "rotate": _core._cv_rotate,
    "cvtColor": _core._cv_convert_colour,
}

_lock = threading.Lock()
_in_force: set[Patch] = set()
_originals: dict[str, Any] = {}


class Patch:
    """What `patch` returns."""

    def __init__(self, opencv: ModuleType) -> None:
        self._opencv = opencv

    def undo(self) -> None:
        """End this patch. OpenCV has its own functions again once every patch has ended."""
        with _lock:
            was_last = _in_force == {self}
            _in_force.discard(self)
            if was_last:
                vars(self._opencv).update(_originals)
                _core._limit_threads(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def patch() -> Patch:
    """Make the installed ``cv2`` call pyacl, so that a library built on it speeds up unchanged.

    It replaces ``resize``, ``remap``, ``warpAffine``, ``warpPerspective``, ``undistort``, ``transpose``, ``flip``,
    ``rotate`` and ``cvtColor`` in this process. A call that pyacl does not support, or whose arguments OpenCV would
    refuse, reaches OpenCV. ``cv2.setNumThreads`` limits pyacl's threads too.

    Returns
    -------
    object
        Its ``undo()`` ends the patch, as does leaving it as a context manager.

    Examples
    --------
    >>> import cv2, pyacl.cv2
    >>> with pyacl.cv2.patch():
    ...     cv2.resize
    <cv2.resize, patched by pyacl>
    """
    opencv = importlib.import_module("cv2")
    handle = Patch(opencv)
    with _lock:
        if not _in_force:
            _install(opencv)
        _in_force.add(handle)
    return handle


def _install(opencv: ModuleType) -> None:
    _originals.update({name: getattr(opencv, name) for name in (*_FUNCTIONS, "setNumThreads")})
    set_threads = _originals["setNumThreads"]

    def set_both_threads(_strict: bool, /, nthreads: Any) -> None:
        set_threads(nthreads)
        if _in_force:  # a reference to this may outlive the patch
            _core._limit_threads(0 if nthreads is not None and nthreads < 0 else max(int(nthreads or 0), 1))

    for name, ours in {**_FUNCTIONS, "setNumThreads": set_both_threads}.items():
        codes = _core._CV_COLOUR_CODES if name == "cvtColor" else None
        setattr(opencv, name, _core._Patched(ours, _originals[name], name, codes))
    if opencv.getNumThreads() < opencv.getNumberOfCPUs():  # it has been limited already
        _core._limit_threads(max(opencv.getNumThreads(), 1))
