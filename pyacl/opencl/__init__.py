"""`remap` and the warps on an OpenCL device, within the same accuracy bounds as on the CPU.

What the device or these kernels cannot do is a `ValueError`. Nothing falls back to the CPU.

Examples
--------
>>> import pyacl.opencl
>>> pyacl.opencl.warp_affine(np.array([[1, 2], [3, 4]], np.uint8), pyacl.rotation_matrix((0.5, 0.5), 90))
array([[2, 4],
       [1, 3]], dtype=uint8)
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from pyacl import _core, _extras

try:
    from pyacl.opencl import _call
except ImportError as error:
    raise _extras.missing("opencl", error) from error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from pyopencl import CommandQueue
    from pyopencl.array import Array

    from pyacl import TensorFormat

__all__ = ["remap", "warp_affine", "warp_perspective"]


def remap(
    src: ArrayLike | Array,
    map_x: ArrayLike | Array,
    map_y: ArrayLike | Array | None = None,
    *,
    relative: bool = False,
    shape: _core._Integers | None = None,
    interpolation: Literal["nearest", "linear"] = "linear",
    border: _core._Border = "constant",
    fill: ArrayLike = 0,
    nodata: None = None,
    dtype: None = None,
    layout: _core._Layout | None = None,
    to: TensorFormat | None = None,
    out: Any = None,
    queue: CommandQueue | None = None,
) -> Any:
    """Resample an image at the positions that maps give, on an OpenCL device.

    Parameters
    ----------
    src : array_like or pyopencl.array.Array
        An image or a batch of uint8 or float32, with 1 to 4 channels.
    map_x, map_y : array_like or pyopencl.array.Array
        In any form that `pyacl.remap` takes. Maps on the host are uploaded by every call.
    relative, fill, layout, to
        As in `pyacl.remap`.
    nodata, dtype : None
        Any other value is a `ValueError`.
    shape : (int, int), optional
        Must be the size of the maps: coarse ones are not taken.
    interpolation : {"linear", "nearest"}
        Nearest rounds an exact half up.
    border : {"constant", "edge", "reflect", "symmetric", "wrap"} or a (y, x) pair
        What lies beyond the image, as `np.pad` names it.
    out : ndarray, torch.Tensor or pyopencl.array.Array, optional
        Where to write the result.
    queue : pyopencl.CommandQueue, optional
        By default that of the first device array, else one on the device that ``PYOPENCL_CTX`` names or the first.

    Returns
    -------
    ndarray or pyopencl.array.Array
        `out`, or a new array on the same side as `src`. A device array is returned once its kernel is enqueued.

    Examples
    --------
    >>> import pyacl.opencl
    >>> pyacl.opencl.remap(np.array([[0, 100]], np.uint8), [[0.25, 1, 5]], [[0]], fill=7)
    array([[ 25, 100,   7]], dtype=uint8)
    """
    _call.refuse(nodata=nodata, dtype=dtype)
    on_device = _call.device_arrays(src=src, map_x=map_x, map_y=map_y, out=out)
    transform = _core._read_maps(_call.checkable(map_x), _call.checkable(map_y), relative, shape)
    call = _call.check(
        src, transform, interpolation=interpolation, border=border, fill=fill, layout=layout, to=to, out=out
    )
    return _call.run(call, on_device, queue)


def warp_affine(
    src: ArrayLike | Array,
    matrix: ArrayLike,
    *,
    shape: _core._Integers | None = None,
    inverse: bool = False,
    antialias: bool = False,
    interpolation: Literal["nearest", "linear"] = "linear",
    border: _core._Border = "constant",
    fill: ArrayLike = 0,
    nodata: None = None,
    dtype: None = None,
    layout: _core._Layout | None = None,
    to: TensorFormat | None = None,
    out: Any = None,
    queue: CommandQueue | None = None,
) -> Any:
    """Rotate, scale, shear or shift an image on an OpenCL device.

    Parameters
    ----------
    src, interpolation, border, nodata, dtype, out, queue
        As in `pyacl.opencl.remap`.
    matrix, shape, inverse, fill, layout, to
        As in `pyacl.warp_affine`. Matrices are on the host.
    antialias : bool
        Must be false.

    Returns
    -------
    ndarray or pyopencl.array.Array
        `out`, or a new array on the same side as `src`.

    Examples
    --------
    >>> import pyacl.opencl
    >>> pyacl.opencl.warp_affine(np.array([[1, 2, 3]], np.uint8), [[1, 0, 1], [0, 1, 0]], border="wrap")
    array([[3, 1, 2]], dtype=uint8)
    """
    _call.refuse(nodata=nodata, dtype=dtype)
    on_device = _call.device_arrays(src=src, out=out)
    transform = _core._read_affine(_call.on_host(matrix), inverse, antialias)
    call = _call.check(
        src,
        transform,
        shape=shape,
        interpolation=interpolation,
        border=border,
        fill=fill,
        layout=layout,
        to=to,
        out=out,
    )
    return _call.run(call, on_device, queue)


def warp_perspective(
    src: ArrayLike | Array,
    matrix: ArrayLike,
    *,
    shape: _core._Integers | None = None,
    inverse: bool = False,
    antialias: bool = False,
    front_only: bool = False,
    interpolation: Literal["nearest", "linear"] = "linear",
    border: _core._Border = "constant",
    fill: ArrayLike = 0,
    nodata: None = None,
    dtype: None = None,
    layout: _core._Layout | None = None,
    to: TensorFormat | None = None,
    out: Any = None,
    queue: CommandQueue | None = None,
) -> Any:
    """Apply a homography to an image on an OpenCL device. A pixel whose denominator is zero gets `fill`.

    Parameters
    ----------
    src, interpolation, border, nodata, dtype, out, queue
        As in `pyacl.opencl.remap`.
    matrix, shape, inverse, fill, layout, to
        As in `pyacl.warp_perspective`. Matrices are on the host.
    antialias, front_only : bool
        Must be false.

    Returns
    -------
    ndarray or pyopencl.array.Array
        `out`, or a new array on the same side as `src`.

    Examples
    --------
    >>> import pyacl.opencl
    >>> ramp = np.array([[0, 60, 120]], np.uint8)
    >>> pyacl.opencl.warp_perspective(ramp, [[1, 0, 0], [0, 1, 0], [0.5, 0, 1]], inverse=True)
    array([[ 0, 40, 60]], dtype=uint8)
    """
    _call.refuse(nodata=nodata, dtype=dtype)
    on_device = _call.device_arrays(src=src, out=out)
    transform = _core._read_perspective(_call.on_host(matrix), inverse, front_only, antialias)
    call = _call.check(
        src,
        transform,
        shape=shape,
        interpolation=interpolation,
        border=border,
        fill=fill,
        layout=layout,
        to=to,
        out=out,
    )
    return _call.run(call, on_device, queue)
