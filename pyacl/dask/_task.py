"""What one task does: it fills a chunk of the result from the source chunks that its taps reach."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyacl import _core

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

# A task gathers at most this many source pixels at a time, whatever its chunk's shape and the matrix.
_WINDOW_PIXELS = 1 << 21


def transpose_block(block: Any, order: tuple[int, ...]) -> Any:
    return _core._serially(_core.transpose, (block, order))


class Warp(NamedTuple):
    """The checked call, or the part of it for some images and channels, in a form that can be sent to a worker."""

    matrices: NDArray[np.float64]  # one, or one per image
    interpolation: str
    border: tuple[str, str]
    fill: NDArray[Any]
    layout: str
    images: int
    source_size: tuple[int, ...]  # height, width

    def footprint(self, matrix: NDArray[np.float64], edges: Sequence[Sequence[int]]) -> _core._Footprint:
        return _core._Footprint(matrix, self.interpolation, self.border, self.fill.dtype, edges)

    def empty(self, images: int, rows: range, columns: range) -> Patch:
        lengths = {"N": images, "H": len(rows), "W": len(columns), "C": len(self.fill)}
        return Patch(np.empty([lengths[axis] for axis in self.layout], self.fill.dtype), rows, columns)

    def crop(self, patch: Patch, rows: range, columns: range) -> Patch:
        index = as_slice(rows, patch.rows.start), as_slice(columns, patch.columns.start)
        return Patch(patch.array[(slice(None),) * self.layout.index("H") + index], rows, columns)


class Patch(NamedTuple):
    """An array, and the rows and columns of the whole image that it holds."""

    array: NDArray[Any]
    rows: range
    columns: range

    @property
    def corner(self) -> tuple[int, int]:
        return self.rows.start, self.columns.start

    def image(self, index: int) -> Patch:
        """Return one of a batch. A batch of one serves every index."""
        return self._replace(array=self.array[index : index + 1]) if len(self.array) > 1 else self


def as_slice(span: range, origin: int = 0) -> slice:
    return slice(span.start - origin, span.stop - origin)


def _common(a: range, b: range) -> range:
    return range(max(a.start, b.start), min(a.stop, b.stop))


def warp_chunk(warp: Warp, rows: range, columns: range, corners: list[tuple[int, int]], *blocks: Any) -> NDArray[Any]:
    result = warp.empty(warp.images, rows, columns)
    if result.array.size == 0:
        return result.array
    patches = []
    for (y, x), block in zip(corners, blocks, strict=True):
        array = _core._as_array(block, "src")
        height, width = array.shape[warp.layout.index("H") :][:2]
        patches.append(Patch(array, range(y, y + height), range(x, x + width)))
    edges = [(0, length) for length in warp.source_size]
    for n, matrix in enumerate(warp.matrices):
        target, *sources = [patch.image(n) if len(warp.matrices) > 1 else patch for patch in (result, *patches)]
        _core._serially(_warp_patch, (warp, matrix, warp.footprint(matrix, edges), sources, target))
    return result.array


def _warp_patch(
    warp: Warp, matrix: NDArray[np.float64], footprint: _core._Footprint, sources: list[Patch], target: Patch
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
        transform = _core._read_affine(matrix, inverse=True)
        transform.move_origins(source=window.corner, output=target.corner)
        _core._check_sampling(
            window.array,
            transform,
            interpolation=warp.interpolation,
            border=warp.border,
            fill=warp.fill,
            layout=warp.layout,
            out=target.array,
        ).run()
    else:
        _, rows, columns = target
        if len(rows) >= len(columns):
            halves = (rows[: len(rows) // 2], columns), (rows[len(rows) // 2 :], columns)
        else:
            halves = (rows, columns[: len(columns) // 2]), (rows, columns[len(columns) // 2 :])
        for half in halves:
            _warp_patch(warp, matrix, footprint, sources, warp.crop(target, *half))


def _gather(warp: Warp, sources: list[Patch], rows: range, columns: range) -> Patch:
    """Copy the sources into one window. No tap reaches the parts that they leave unset."""
    window = warp.empty(len(sources[0].array), rows, columns)
    for source in sources:
        part = _common(source.rows, rows), _common(source.columns, columns)
        warp.crop(window, *part).array[...] = warp.crop(source, *part).array
    return window
