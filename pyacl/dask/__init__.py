"""Lazy transposes, warps, remaps and resizes of Dask arrays, with the bytes of the in-memory calls.

Examples
--------
>>> import dask.array as da, pyacl.dask
>>> mosaic = da.ones((40_000, 60_000), dtype=np.uint8, chunks=4096)
>>> pyacl.dask.warp_affine(mosaic, pyacl.rotation_matrix((0, 0), -30))[5000, :3].compute()
array([1, 1, 1], dtype=uint8)
"""

# Dask leaves many of its functions untyped.
# mypy: allow-untyped-calls
from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core, _extras

try:
    import dask.array as da

    from pyacl.dask import _images, _sources, _task, volume
except ImportError as error:
    raise _extras.missing("dask", error) from error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["remap", "resize", "transpose", "volume", "warp_affine", "warp_perspective"]


def transpose(a: da.Array | ArrayLike, axes: _core._Integers | None = None) -> da.Array:
    """Permute the axes of a Dask array. Unlike those of `dask.array.transpose`, its blocks are C-contiguous.

    Parameters
    ----------
    a : dask.array.Array or array_like
        Any dtype without Python objects.
    axes : sequence of int, optional
        Axis ``i`` of the result is axis ``axes[i]`` of `a`. By default the axes are reversed.

    Returns
    -------
    dask.array.Array
        Each of its blocks is made from one block of `a`.

    Examples
    --------
    >>> import dask.array as da, pyacl.dask
    >>> pyacl.dask.transpose(da.zeros((8, 6, 3), chunks=(4, 2, 3)), (2, 0, 1)).chunks
    ((3,), (4, 4), (2, 2, 2))
    """
    source = _sources.as_dask_array(a, "a")
    _core._as_movable(np.empty(0, source.dtype), "a")
    order = _core._as_permutation(axes, source.ndim)
    meta = np.empty((0,) * source.ndim, source.dtype)
    result: da.Array = da.blockwise(
        _task.transpose_block, order, source, tuple(range(source.ndim)), order=order, meta=meta, token="pyacl-transpose"
    )
    return result


def warp_affine(
    src: da.Array | ArrayLike,
    matrix: ArrayLike,
    *,
    shape: _core._Integers | None = None,
    inverse: bool = False,
    antialias: bool = False,
    chunks: Any = None,
    interpolation: _core._Interpolation = "linear",
    border: _core._Border = "constant",
    fill: ArrayLike = 0,
    nodata: float | None = None,
    dtype: DTypeLike | None = None,
    layout: _core._Layout | None = None,
) -> da.Array:
    """Rotate, scale, shear or shift a Dask array. Each chunk reads only the source chunks that its taps reach.

    Parameters
    ----------
    src : dask.array.Array or array_like
        An image, a batch or a stack, chunked along any of its axes.
    matrix, shape, inverse, interpolation, fill, nodata, dtype, layout
        As in `pyacl.warp_affine`.
    antialias : bool
        Must be False. `resize` antialiases.
    chunks : int, tuple, dict or str, optional
        The result's chunks, in any form that Dask takes, or as (height, width). By default they have the size of the
        source's, or are squares if the warp cuts across a source in strips. They are halved while the source under
        one exceeds Dask's ``array.chunk-size``, and small ones grow with an enlargement.
    border : {"constant", "edge", "cutoff"} or a (y, x) pair
        What lies beyond the image.

    Returns
    -------
    dask.array.Array
        The bytes of `pyacl.warp_affine` on the whole of `src`.

    Examples
    --------
    >>> import dask.array as da, pyacl.dask
    >>> row = da.from_array(np.array([[0, 10, 20, 30]], np.uint8), chunks=2)
    >>> pyacl.dask.warp_affine(row, [[1, 0, 0.5], [0, 1, 0]], border="edge").compute()
    array([[ 0,  5, 15, 25]], dtype=uint8)
    """
    _images.refuse_antialias(antialias)
    transform = _core._read_affine(matrix, inverse)
    return _images.warp_affine(
        src,
        transform,
        shape,
        chunks,
        interpolation=interpolation,
        border=border,
        fill=fill,
        nodata=nodata,
        dtype=dtype,
        layout=layout,
    )


def warp_perspective(
    src: da.Array | ArrayLike,
    matrix: ArrayLike,
    *,
    shape: _core._Integers | None = None,
    inverse: bool = False,
    antialias: bool = False,
    front_only: bool = False,
    chunks: Any = None,
    interpolation: _core._Interpolation = "linear",
    border: _core._Border = "constant",
    fill: ArrayLike = 0,
    nodata: float | None = None,
    dtype: DTypeLike | None = None,
    layout: _core._Layout | None = None,
) -> da.Array:
    """Apply a homography to a Dask array.

    Parameters
    ----------
    src, antialias, chunks, border
        As in `pyacl.dask.warp_affine`.
    matrix, shape, inverse, front_only, interpolation, fill, nodata, dtype, layout
        As in `pyacl.warp_perspective`.

    Returns
    -------
    dask.array.Array
        The bytes of `pyacl.warp_perspective` on the whole of `src`.

    Examples
    --------
    >>> import dask.array as da, pyacl.dask
    >>> row = da.from_array(np.array([[0, 60, 120, 180]], np.uint8), chunks=2)
    >>> pyacl.dask.warp_perspective(row, [[1, 0, 0], [0, 1, 0], [1, 0, 1]], inverse=True).compute()
    array([[ 0, 30, 40, 45]], dtype=uint8)
    """
    _images.refuse_antialias(antialias)
    transform = _core._read_perspective(matrix, inverse, front_only)
    return _images.warp_perspective(
        src,
        transform,
        shape,
        chunks,
        interpolation=interpolation,
        border=border,
        fill=fill,
        nodata=nodata,
        dtype=dtype,
        layout=layout,
    )


def remap(
    src: da.Array | ArrayLike,
    map_x: ArrayLike,
    map_y: ArrayLike | None = None,
    *,
    shape: _core._Integers | None = None,
    relative: bool = False,
    chunks: Any = None,
    interpolation: _core._Interpolation = "linear",
    border: _core._Border = "constant",
    fill: ArrayLike = 0,
    nodata: float | None = None,
    dtype: DTypeLike | None = None,
    layout: _core._Layout | None = None,
) -> da.Array:
    """Sample a Dask array where maps say. The maps are in memory, so for a large result they are usually coarse.

    Parameters
    ----------
    src, chunks, border
        As in `pyacl.dask.warp_affine`.
    map_x, map_y, shape, relative, interpolation, fill, nodata, dtype, layout
        As in `pyacl.remap`. The maps are read and copied at once.

    Returns
    -------
    dask.array.Array
        The bytes of `pyacl.remap` on the whole of `src`.

    Examples
    --------
    >>> import dask.array as da, pyacl.dask
    >>> row = da.from_array(np.array([[0, 10, 20, 30]], np.uint8), chunks=2)
    >>> pyacl.dask.remap(row, [[3, 1]], [[0, 0]], shape=(1, 5)).compute()
    array([[30, 25, 20, 15, 10]], dtype=uint8)
    """
    transform = _core._read_maps(map_x, map_y, relative, shape)
    return _images.remap(
        src,
        transform,
        chunks,
        interpolation=interpolation,
        border=border,
        fill=fill,
        nodata=nodata,
        dtype=dtype,
        layout=layout,
    )


def resize(
    src: da.Array | ArrayLike,
    shape: _core._Integers,
    *,
    chunks: Any = None,
    interpolation: _core._ResizeInterpolation = "linear",
    antialias: bool = True,
    fit: _core._Fit = "stretch",
    box: ArrayLike | None = None,
    anchor: _core._Anchor = "center",
    fill: ArrayLike = 0,
    pad_value: ArrayLike | None = None,
    premultiply: bool = False,
    nodata: float | None = None,
    dtype: DTypeLike | None = None,
    layout: _core._Layout | None = None,
) -> da.Array:
    """Resize a Dask array, or boxes of it.

    Parameters
    ----------
    src, chunks
        As in `pyacl.dask.warp_affine`.
    shape, interpolation, antialias, fit, box, anchor, fill, pad_value, premultiply, nodata, dtype, layout
        As in `pyacl.resize`.

    Returns
    -------
    dask.array.Array
        The bytes of `pyacl.resize` on the whole of `src`.

    Examples
    --------
    >>> import dask.array as da, pyacl.dask
    >>> row = da.from_array(np.array([[0, 10, 20, 30]], np.uint8), chunks=1)
    >>> pyacl.dask.resize(row, (1, 2), interpolation="area").compute()
    array([[ 5, 25]], dtype=uint8)
    """
    return _images.resize(
        src,
        shape,
        box,
        chunks,
        interpolation=interpolation,
        antialias=antialias,
        fit=fit,
        anchor=anchor,
        fill=fill,
        pad_value=pad_value,
        premultiply=premultiply,
        nodata=nodata,
        dtype=dtype,
        layout=layout,
    )
