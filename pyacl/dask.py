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

import itertools
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyacl import _backends, _core

try:
    import dask
    import dask.array as da
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import Task, TaskRef
    from dask.tokenize import tokenize
    from dask.utils import parse_bytes
except ImportError as error:
    raise _backends.missing_extra("dask", error) from error

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

__all__ = ["transpose", "warp_affine"]

# A task gathers at most this many source pixels at a time, whatever its chunk's shape and the matrix.
_WINDOW_PIXELS = 1 << 21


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
    source = _as_dask_array(a, "a")
    _core._as_movable(np.empty(0, source.dtype), "a")
    order = _core._as_permutation(axes, source.ndim)
    meta = np.empty((0,) * source.ndim, source.dtype)
    result: da.Array = da.blockwise(
        _transpose_block, order, source, tuple(range(source.ndim)), order=order, meta=meta, token="pyacl-transpose"
    )
    return result


def warp_affine(
    src: da.Array | ArrayLike,
    matrix: ArrayLike,
    *,
    shape: _core._Integers | None = None,
    inverse: bool = False,
    chunks: Any = None,
    interpolation: _core._Interpolation = "linear",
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
        source's, halved while the source under one exceeds Dask's ``array.chunk-size``.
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
    source = _as_dask_array(src, "src")
    if math.isnan(source.size):
        raise ValueError(f"src has shape {source.shape}, but its size must be known; call src.compute_chunk_sizes()")
    stand_in = _core._stand_in(source.shape, source.dtype)
    options = shape, interpolation, border, fill, layout, None, None
    call = _backends.Sampling(**_core._check_sampling("warp_affine", stand_in, (matrix, inverse), *options))
    if not set(call.border) <= {"constant", "edge"}:
        raise ValueError(f"border is {border!r}, but pyacl.dask takes only 'constant' and 'edge'")
    if call.layout != call.result_layout:
        source = source[None]
    result_chunks = _result_chunks(source, call, chunks)
    if 0 in call.result_shape:
        empty: da.Array = da.zeros(call.result_shape, dtype=call.result_dtype, chunks=result_chunks)
        return empty
    # Images and channels are independent, so along them the source takes the result's chunks.
    paired = [i for i, axis in enumerate(call.result_layout) if axis in "NC" and source.shape[i] > 1]
    source = source.rechunk({i: result_chunks[i] for i in paired})
    name = "pyacl-warp-affine-" + tokenize(source, tuple(call), result_chunks)
    graph = HighLevelGraph.from_collections(name, _tasks(name, source, call, result_chunks), dependencies=[source])
    return da.Array(graph, name, result_chunks, meta=np.empty((0,) * source.ndim, call.result_dtype))


def _as_dask_array(value: Any, name: str) -> da.Array:
    array: da.Array = value if isinstance(value, da.Array) else da.asarray(value)
    _core._as_array(array._meta, name)  # refuses masked blocks
    return array


def _transpose_block(block: Any, order: tuple[int, ...]) -> Any:
    return _core._serially(_core.transpose, (block, order))


# ---- The graph


def _result_chunks(source: da.Array, call: _backends.Sampling, chunks: Any) -> tuple[tuple[int, ...], ...]:
    layout, shape = call.result_layout, call.result_shape
    row, column = layout.index("H"), layout.index("W")
    wanted: list[Any] = [
        sizes if sum(sizes) == length else max(*sizes, 1) for sizes, length in zip(source.chunks, shape, strict=True)
    ]
    if chunks is None:
        sides = [max(int(source.chunksize[i]), 1) for i in (row, column)]
        pixel_bytes = source.itemsize * math.prod(source.chunksize[:row] + source.chunksize[column + 1 :])
        limit = parse_bytes(dask.config.get("array.chunk-size"))
        with np.errstate(all="ignore"):
            shrink = np.abs(np.linalg.det(call.matrices[:, :2, :2])).max(initial=0)
        # An output pixel stands for `shrink` source pixels.
        for _ in range(max(sides).bit_length()):
            covered = min(float(shrink) * math.prod(sides), source.shape[row] * source.shape[column])
            if shrink > 1.5 and covered * pixel_bytes > limit:
                sides = wanted[row : column + 1] = [-(-side // 2) for side in sides]
        chunks = tuple(wanted)
    elif isinstance(chunks, (tuple, list)) and len(chunks) == 2:
        chunks = (*wanted[:row], *chunks, *wanted[column + 1 :])
    try:
        normalized = da.core.normalize_chunks(chunks, shape, dtype=call.result_dtype)
        if tuple(map(sum, normalized)) != shape or min(map(min, normalized)) < 0:
            raise ValueError("the sizes do not add up")
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"chunks is {chunks!r}, but must cut up the result's shape {shape}: {error}") from None
    return tuple(normalized)


def _ranges(sizes: Sequence[int]) -> list[range]:
    return list(itertools.starmap(range, itertools.pairwise(itertools.accumulate(sizes, initial=0))))


def _tasks(
    name: str, source: da.Array, call: _backends.Sampling, chunks: tuple[tuple[int, ...], ...]
) -> dict[Any, Task]:
    layout, source_name = call.result_layout, source.name
    ranges = {"N": [range(1)], "C": [range(1)]} | dict(zip(layout, map(_ranges, chunks), strict=True))
    source_chunks = {"N": (1,), "C": (1,)} | dict(zip(layout, source.chunks, strict=True))
    edges = [list(itertools.accumulate(source_chunks[axis], initial=0)) for axis in "HW"]
    size = edges[0][-1], edges[1][-1]
    places = ["NHWC".index(axis) for axis in layout]

    def key(prefix: str, *index: int) -> tuple[Any, ...]:
        return prefix, *[index[place] for place in places]

    def paired(axis: str, index: int) -> int:
        return index if sum(source_chunks[axis]) > 1 else source_chunks[axis].index(1)

    tasks = {}
    for n, images in enumerate(ranges["N"]):
        matrices = call.matrices[_slice(images)] if len(call.matrices) > 1 else call.matrices
        footprints = [_core._Footprint(m, call.interpolation, call.border, source.dtype, edges) for m in matrices]
        for c, channels in enumerate(ranges["C"]):
            fill = call.fill[_slice(channels)]
            warp = _Warp(matrices, call.interpolation, call.border, fill, layout, len(images), size)
            source_n, source_c = paired("N", n), paired("C", c)
            for (i, rows), (j, columns) in itertools.product(enumerate(ranges["H"]), enumerate(ranges["W"])):
                reached = []
                if images and channels and rows and columns:
                    reached = sorted(set().union(*[footprint.chunks(rows, columns) for footprint in footprints]))
                corners = [(edges[0][y], edges[1][x]) for y, x in reached]
                blocks = [TaskRef(key(source_name, source_n, y, x, source_c)) for y, x in reached]
                own_key = key(name, n, i, j, c)
                tasks[own_key] = Task(own_key, _warp_chunk, warp, rows, columns, corners, *blocks)
    return tasks


# ---- One task


class _Warp(NamedTuple):
    """What the chunks with the same images and channels share."""

    matrices: NDArray[np.float64]  # one, or one per image
    interpolation: str
    border: tuple[str, str]
    fill: NDArray[Any]
    layout: str
    images: int
    source_size: tuple[int, int]

    def empty(self, images: int, rows: range, columns: range) -> _Patch:
        lengths = {"N": images, "H": len(rows), "W": len(columns), "C": len(self.fill)}
        return _Patch(np.empty([lengths[axis] for axis in self.layout], self.fill.dtype), rows, columns)

    def crop(self, patch: _Patch, rows: range, columns: range) -> _Patch:
        index = _slice(rows, patch.rows.start), _slice(columns, patch.columns.start)
        return _Patch(patch.array[(slice(None),) * self.layout.index("H") + index], rows, columns)


class _Patch(NamedTuple):
    """An array, and the rows and columns of the whole image that it holds."""

    array: NDArray[Any]
    rows: range
    columns: range

    @property
    def corner(self) -> tuple[int, int]:
        return self.rows.start, self.columns.start

    def image(self, index: int) -> _Patch:
        """Return one of a batch. A batch of one serves every index."""
        return self._replace(array=self.array[index : index + 1]) if len(self.array) > 1 else self


def _slice(span: range, origin: int = 0) -> slice:
    return slice(span.start - origin, span.stop - origin)


def _common(a: range, b: range) -> range:
    return range(max(a.start, b.start), min(a.stop, b.stop))


def _warp_chunk(warp: _Warp, rows: range, columns: range, corners: list[tuple[int, int]], *blocks: Any) -> NDArray[Any]:
    result = warp.empty(warp.images, rows, columns)
    if result.array.size == 0:
        return result.array
    patches = []
    for (y, x), block in zip(corners, blocks, strict=True):
        array = _core._as_array(block, "src")
        height, width = array.shape[warp.layout.index("H") :][:2]
        patches.append(_Patch(array, range(y, y + height), range(x, x + width)))
    edges = [(0, length) for length in warp.source_size]
    for n, matrix in enumerate(warp.matrices):
        footprint = _core._Footprint(matrix, warp.interpolation, warp.border, warp.fill.dtype, edges)
        target, *sources = [patch.image(n) if len(warp.matrices) > 1 else patch for patch in (result, *patches)]
        _core._serially(_warp_patch, (warp, matrix, footprint, sources, target))
    return result.array


def _warp_patch(
    warp: _Warp, matrix: NDArray[np.float64], footprint: _core._Footprint, sources: list[_Patch], target: _Patch
) -> None:
    """Fill `target` from one window of the source, or else each half of it."""
    rows, columns = footprint.window(target.rows, target.columns)
    sources = [source for source in sources if _common(source.rows, rows) and _common(source.columns, columns)]
    # Halving cannot go below one pixel's window, which is large if its coordinates overflow.
    least = math.prod(map(len, footprint.window(target.rows[-1:], target.columns[-1:])))
    if not sources:
        target.array[...] = warp.fill[:, None, None] if "CHW" in warp.layout else warp.fill
    elif len(sources) == 1 or len(rows) * len(columns) <= max(_WINDOW_PIXELS, least):
        window = sources[0] if len(sources) == 1 else _gather(warp, sources, rows, columns)
        options = warp.interpolation, warp.border, warp.fill, warp.layout
        _core._warp_window(window.array, window.corner, matrix, *options, target.array, target.corner)
    else:
        _, rows, columns = target
        if len(rows) >= len(columns):
            halves = (rows[: len(rows) // 2], columns), (rows[len(rows) // 2 :], columns)
        else:
            halves = (rows, columns[: len(columns) // 2]), (rows, columns[len(columns) // 2 :])
        for half in halves:
            _warp_patch(warp, matrix, footprint, sources, warp.crop(target, *half))


def _gather(warp: _Warp, sources: list[_Patch], rows: range, columns: range) -> _Patch:
    """Copy the sources into one window. No tap reaches the parts that they leave unset."""
    window = warp.empty(len(sources[0].array), rows, columns)
    for source in sources:
        part = _common(source.rows, rows), _common(source.columns, columns)
        warp.crop(window, *part).array[...] = warp.crop(source, *part).array
    return window
