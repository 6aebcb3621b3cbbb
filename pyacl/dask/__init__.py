"""Lazy transposes and affine warps of Dask arrays, with the bytes of the in-memory calls.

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

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core, _extras

try:
    import dask.array as da

    from pyacl.dask import _chunks, _graph, _sources, _task
except ImportError as error:
    raise _extras.missing("dask", error) from error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["transpose", "warp_affine"]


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
    chunks: Any = None,
    interpolation: _core._WarpInterpolation = "linear",
    border: _core._Border = "constant",
    fill: ArrayLike = 0,
    layout: _core._Layout | None = None,
) -> da.Array:
    """Rotate, scale, shear or shift a Dask array. Each chunk reads only the source chunks that its taps reach.

    Parameters
    ----------
    src : dask.array.Array or array_like
        An image or a batch, chunked along any of its axes.
    matrix, shape, inverse, interpolation, fill, layout
        As in `pyacl.warp_affine`.
    chunks : int, tuple, dict or str, optional
        The result's chunks, in any form that Dask takes, or as (height, width). By default they have the size of the
        source's, or are squares if the warp cuts across a source in strips. They are halved while the source under
        one exceeds Dask's ``array.chunk-size``.
    border : {"constant", "edge"} or a (y, x) pair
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
    source = _sources.as_dask_array(src, "src")
    if math.isnan(source.size):
        raise ValueError(f"src has shape {source.shape}, but its size must be known; call src.compute_chunk_sizes()")
    call = _core._check_sampling(
        _core._StandIn(source.shape, source.dtype, modes=_core._pillow_modes(src)),
        _core._read_affine(matrix, inverse),
        shape=shape,
        interpolation=interpolation,
        border=border,
        fill=fill,
        layout=layout,
    )
    if not set(call.border) <= {"constant", "edge"}:
        raise ValueError(f"border is {border!r}, but pyacl.dask takes only 'constant' and 'edge'")
    if call.source.layout.startswith("..."):
        raise ValueError(f"layout is {layout!r}, but pyacl.dask takes at most one leading axis, named N")
    if call.source.layout != call.result.layout:
        source = source[None]
    return _graph.warped(source, call, _chunks.of_result(source, call, chunks))
