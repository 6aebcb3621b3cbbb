"""SIMD kernels for moving and resampling NumPy arrays.

Examples
--------
>>> import numpy as np, pyacl
>>> pyacl.nhwc_to_nchw(np.zeros((1, 480, 640, 3), np.uint8)).shape
(1, 3, 480, 640)
"""

import os as _os

if _os.path.exists(_os.path.join(__path__[0], "_core.pyx")):
    # This is a source checkout, which hides the installed package and has no extension module of its own.
    import pkgutil as _pkgutil

    __path__ = _pkgutil.extend_path(__path__, __name__)
    if not any(module.name == "_core" for module in _pkgutil.iter_modules(__path__)):
        raise ImportError("pyacl is not built yet: run `pip install .` in its checkout")

from pyacl import _core, _threadpoolctl
from pyacl._core import (
    RemapPlan,
    ascontiguousarray,
    available_isas,
    center_crop_box,
    channel_shuffle,
    from_tensor,
    get_isa,
    get_num_threads,
    nchw_to_nhwc,
    nhwc_to_nchw,
    remap,
    resize,
    resize_argmax,
    resize_batch,
    resize_matrix,
    set_isa,
    set_num_threads,
    to_tensor,
    transform_boxes,
    transform_points,
    transpose,
    warp_affine,
    warp_perspective,
)
from pyacl._estimate import estimate_matrix
from pyacl._format import TensorFormat
from pyacl._lenses import undistort_maps
from pyacl._matrices import rotation_matrix
from pyacl._yuv import YUV

__version__ = "0.2.0"

__all__ = [
    "YUV",
    "RemapPlan",
    "TensorFormat",
    "ascontiguousarray",
    "available_isas",
    "center_crop_box",
    "channel_shuffle",
    "estimate_matrix",
    "from_tensor",
    "get_isa",
    "get_num_threads",
    "nchw_to_nhwc",
    "nhwc_to_nchw",
    "remap",
    "resize",
    "resize_argmax",
    "resize_batch",
    "resize_matrix",
    "rotation_matrix",
    "set_isa",
    "set_num_threads",
    "to_tensor",
    "transform_boxes",
    "transform_points",
    "transpose",
    "undistort_maps",
    "warp_affine",
    "warp_perspective",
]

_IMPORTING_PROCESS = _os.getpid()

if hasattr(_os, "register_at_fork"):
    _os.register_at_fork(after_in_child=_core._forget_default_threads)

_threadpoolctl.register()

if _isa := _os.environ.get("PYACL_ISA"):
    if _isa not in available_isas():
        raise ValueError(f"PYACL_ISA is {_isa!r}, but this CPU has only {', '.join(map(repr, available_isas()))}")
    set_isa(_isa)
