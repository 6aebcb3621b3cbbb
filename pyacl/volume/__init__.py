"""Warps and resizes of volumes, which are the last three axes of an array.

**Coordinates are in the array's axis order**, as in SciPy and nibabel, while the functions on images take (x, y).
Voxel centres lie at whole numbers.

Examples
--------
>>> from pyacl import volume
>>> volume.resize(np.zeros((2, 30, 64, 64), np.int16), (90, 64, 64)).shape
(2, 90, 64, 64)
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from pyacl import _core
from pyacl.volume import _arguments, _calls

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    _Interpolation = Literal["nearest", "linear", "cubic", "catmull_rom", "label", "bspline3"]
    _BorderName = Literal["constant", "edge", "reflect", "symmetric", "wrap", "cutoff"]
    _Border = _BorderName | Sequence[_BorderName]

__all__ = ["remap", "resize", "resize_argmax", "reslice", "warp_affine"]


def warp_affine(
    src: ArrayLike,
    matrix: ArrayLike,
    *,
    inverse: bool,
    shape: Sequence[int] | None = None,
    interpolation: _Interpolation = "linear",
    border: _Border = "constant",
    fill: complex = 0,
    nodata: complex | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> NDArray[Any]:
    """Warp volumes by an affine matrix.

    Parameters
    ----------
    src : array_like
        (..., D, H, W), in any memory order.
    matrix : array_like
        3x4, or 4x4 with the last row (0, 0, 0, 1). It acts on indices in the array's axis order. Leading axes broadcast
        against those of `src`.
    inverse : bool
        True if the matrix maps output to source, as in SciPy, ITK and PyTorch. False if it maps source to output.
    shape : (int, int, int), optional
        Of each output volume. By default that of `out`, or else of `src`.
    interpolation : str
        "nearest", "linear", "cubic" or "catmull_rom", as for images; "label", the value with the most weight among
        linear's taps; or "bspline3", SciPy's ``order=3``.
    border : str or (str, str, str)
        "constant", "edge", "reflect", "symmetric", "wrap" or "cutoff", for all three axes or for each.
    fill : number
        The value outside the volume, and at coordinates that are not finite.
    nodata : number, optional
        Taps that hold this value, which may be NaN, are left out. Where the others weigh under one half, it is the
        result. Not with "bspline3".
    dtype : "float32" or "float64", optional
        Gives the result for ``src.astype(dtype)``, without that copy.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        (..., d, h, w), or `out`.

    Examples
    --------
    >>> from pyacl import volume
    >>> shift = [[1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 1, 0]]  # output plane i reads at i + 0.5
    >>> volume.warp_affine(np.reshape([10.0, 20, 40], (3, 1, 1)), shift, inverse=True, border="edge").ravel()
    array([15., 30., 40.])
    """
    call = _calls.check_warp_affine(
        src,
        matrix,
        inverse=inverse,
        shape=shape,
        interpolation=interpolation,
        border=border,
        fill=fill,
        nodata=nodata,
        dtype=dtype,
        out=out,
    )
    return call.run()


def remap(
    src: ArrayLike,
    coordinates: ArrayLike | Sequence[ArrayLike],
    *,
    relative: bool = False,
    shape: Sequence[int] | None = None,
    interpolation: _Interpolation = "linear",
    border: _Border = "constant",
    fill: complex = 0,
    nodata: complex | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> NDArray[Any]:
    """Sample volumes at given coordinates.

    Parameters
    ----------
    src : array_like
        (..., D, H, W). All of its volumes share the coordinates.
    coordinates : array_like
        (3, d, h, w), or three arrays that broadcast to (d, h, w): where each output voxel reads along each axis of the
        source.
    relative : bool
        The coordinates are offsets from each output voxel, as in a displacement field.
    shape : (int, int, int), optional
        Of each output volume. Coordinates of another shape are the nodes of an even grid, whose outer nodes lie on the
        outer voxels. They are blended linearly, and no full map is built.
    interpolation, border, fill, nodata, dtype, out
        As in `warp_affine`.

    Returns
    -------
    ndarray
        (..., d, h, w), or `out`.

    Examples
    --------
    >>> from pyacl import volume
    >>> cube = np.arange(8.0).reshape(2, 2, 2)
    >>> volume.remap(cube, ([[[0, 0.5]]], [[[1, 0.5]]], [[[1, 0.5]]]))
    array([[[3. , 3.5]]])
    """
    volumes = _arguments.read_volumes(src, interpolation, _arguments.WARP_INTERPOLATIONS, dtype, nodata)
    maps = _arguments.read_coordinates(coordinates)
    size = maps[0].shape if shape is None else _arguments.read_shape(shape)
    if maps[0].size == 0 and 0 not in size:
        raise ValueError(f"coordinates has {maps[0].shape} nodes, but needs at least one to span the shape {size}")
    is_relative = _core._read_flag(relative, "relative")
    return _calls.Warp(volumes, size, border, fill, out, maps=maps, relative=is_relative).run()


def reslice(
    src: ArrayLike,
    src_affine: ArrayLike,
    dst_affine: ArrayLike,
    shape: Sequence[int],
    *,
    interpolation: _Interpolation = "linear",
    border: _Border = "constant",
    fill: complex = 0,
    nodata: complex | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> NDArray[Any]:
    """Resample volumes from one grid in the world to another.

    Parameters
    ----------
    src : array_like
        (..., D, H, W).
    src_affine, dst_affine : array_like
        3x4 or 4x4, from the indices of the source and of the output to world coordinates, as NIfTI has them. Leading
        axes broadcast against those of `src`.
    shape : (int, int, int)
        Of each output volume.
    interpolation, border, fill, nodata, dtype, out
        As in `warp_affine`.

    Returns
    -------
    ndarray
        (..., d, h, w), or `out`.

    Examples
    --------
    >>> from pyacl import volume
    >>> thick_slices = np.reshape([0.0, 30], (2, 1, 1))  # 3 mm apart
    >>> volume.reslice(thick_slices, np.diag([3, 1, 1, 1]), np.eye(4), (4, 1, 1)).ravel().round(3)
    array([ 0., 10., 20., 30.])
    """
    volumes = _arguments.read_volumes(src, interpolation, _arguments.WARP_INTERPOLATIONS, dtype, nodata)
    source = _arguments.read_matrices(src_affine, "src_affine")
    output = _arguments.read_matrices(dst_affine, "dst_affine")
    _arguments.common_leading(src=volumes.array.shape[:-3], src_affine=source.shape[:-2], dst_affine=output.shape[:-2])
    _arguments.inverse_of_linear_part(output, "dst_affine")  # a flat grid is a mistake too
    matrices = _arguments.undone_after(source, output, "src_affine")
    return _calls.Warp(volumes, _arguments.read_shape(shape), border, fill, out, matrices=matrices).run()


def resize(
    src: ArrayLike,
    shape: Sequence[int],
    *,
    interpolation: _Interpolation | Literal["area"] = "linear",
    antialias: bool = True,
    nodata: complex | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> NDArray[Any]:
    """Resize volumes, so that the outer faces of their outer voxels stay in place. Nothing is rounded on the way.

    Parameters
    ----------
    src : array_like
        (..., D, H, W).
    shape : (int, int, int)
        Of each output volume.
    interpolation : str
        One of `warp_affine`'s, or "area", the mean over each output voxel.
    antialias : bool
        Widen linear and the cubics along each axis that shrinks. Without it, the edge voxels repeat.
    nodata, dtype, out
        As in `warp_affine`.

    Returns
    -------
    ndarray
        (..., d, h, w), or `out`.

    Examples
    --------
    >>> from pyacl import volume
    >>> volume.resize(np.arange(8.0).reshape(2, 2, 2), (1, 1, 2), interpolation="area")
    array([[[3., 4.]]])
    """
    return _calls.check_resize(
        src, shape, interpolation=interpolation, antialias=antialias, nodata=nodata, dtype=dtype, out=out
    ).run()


def resize_argmax(
    scores: ArrayLike,
    shape: Sequence[int],
    *,
    interpolation: _Interpolation | Literal["area"] = "linear",
    antialias: bool = True,
    dtype: DTypeLike = "int64",
    out: Any = None,
) -> NDArray[Any]:
    """Return ``resize(scores, shape).argmax(axis=-4)``, without ever holding the resized scores.

    Parameters
    ----------
    scores : array_like
        (..., C, D, H, W).
    shape, interpolation, antialias
        As in `resize`.
    dtype : dtype
        An integer type that holds C - 1.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        (..., d, h, w), or `out`.

    Examples
    --------
    >>> from pyacl import volume
    >>> scores = np.reshape([[0.9, 0.4], [0.1, 0.6]], (2, 1, 1, 2))
    >>> volume.resize_argmax(scores, (1, 1, 6), dtype="uint8")
    array([[[0, 0, 0, 0, 1, 1]]], dtype=uint8)
    """
    array = _core._as_array(scores, "scores")
    if array.ndim < 4:
        raise ValueError(f"scores has shape {array.shape}, but must have at least 4 axes: (..., C, D, H, W)")
    volumes = _arguments.read_volumes(array, interpolation, _arguments.RESIZE_INTERPOLATIONS, None, None)
    size, widens = _arguments.read_shape(shape), _core._read_flag(antialias, "antialias")
    return _calls.ResizeArgmax(volumes, size, widens, dtype, out).run()
