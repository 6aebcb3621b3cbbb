"""The reach of maps. Full maps are treated as a grid with a node on every pixel."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pyacl.dask._reach import COORDINATE_ERROR, Indices, Reach, Reals, Stencil, points_in, typical_slopes

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

_ROUNDING = 2.0**-44  # of a blend, as a share of its largest node
_MOST_NODES_BLENDED = 256  # a box with more is bounded by its nodes alone, which is far less work per node


@dataclass(frozen=True, eq=False)
class MapReach(Reach):
    """`maps` are those of y and x, which broadcast to each other. They span the `size` pixels from `origin` on."""

    maps: tuple[NDArray[Any], ...]
    size: tuple[int, ...]
    relative: bool
    stencil: Stencil
    origin: tuple[int, ...] = (0, 0)

    @property
    def nodes(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(each.shape for each in self.maps))

    @property
    def is_coarse(self) -> bool:
        return self.nodes != self.size

    @property
    def is_bulky(self) -> bool:  # type: ignore[override]
        return self.is_coarse

    def under(self, first: Indices, last: Indices) -> tuple[Indices, Indices]:
        start, stop = self._in_nodes(first), self._in_nodes(last)
        low, high = np.empty(first.shape), np.empty(first.shape)
        few = (np.ceil(stop) - np.floor(start) + 1).prod(axis=1) <= _MOST_NODES_BLENDED
        low[few], high[few] = self._blended_range(start[few], stop[few])
        for box in np.flatnonzero(~few):
            low[box], high[box] = self._range_of_nodes(start[box], stop[box])
        if self.relative:
            low, high = low + first, high + last
        return self.stencil.pixels(low - COORDINATE_ERROR, high + COORDINATE_ERROR)

    def slopes(self, size: Sequence[int]) -> Reals:
        return typical_slopes(lambda points: self._blend(self._in_nodes(points))[0] + points * self.relative, size)

    def part(self, box: Sequence[range]) -> Self:
        if self.is_coarse:
            return self
        spans = [slice(span.start - first, span.stop - first) for span, first in zip(box, self.origin, strict=True)]
        maps = tuple(_sliced(each, spans) for each in self.maps)
        return replace(self, maps=maps, size=tuple(map(len, box)), origin=tuple(span.start for span in box))

    def _in_nodes(self, pixels: Indices) -> Reals:
        """Return where pixels lie on the grid. One that lies on a node gives exactly its number."""
        gaps, extent = np.subtract(self.nodes, 1.0), np.maximum(np.subtract(self.size, 1), 1)
        places: Reals = (pixels - self.origin) * gaps / extent
        return places

    def _blend(self, places: Reals) -> tuple[Reals, Reals]:
        """Return the maps' values, which are NaN for a hole, and how far the engine's rounding can move them."""
        before, after = np.floor(places).astype(np.int64), np.ceil(places).astype(np.int64)
        down, across = (places - before).T[..., None]
        grids = np.broadcast_arrays(*self.maps)
        nodes = np.array(
            [[grid[y[:, 0], x[:, 1]] for grid in grids] for y in (before, after) for x in (before, after)], np.float64
        ).transpose(0, 2, 1)
        nodes[np.isinf(nodes)] = np.nan
        upper, lower = (1 - across) * nodes[::2] + across * nodes[1::2]
        return (1 - down) * upper + down * lower, abs(nodes).max(axis=0) * _ROUNDING

    def _blended_range(self, start: Reals, stop: Reals) -> tuple[Reals, Reals]:
        """A blend has its extremes at the corners of the pieces into which the grid's lines cut a box."""
        boxes, nodes = points_in(np.floor(start).astype(np.int64), np.ceil(stop).astype(np.int64))
        values, errors = self._blend(nodes.clip(start[boxes], stop[boxes]))
        firsts = np.searchsorted(boxes, np.arange(len(start)))
        return np.fmin.reduceat(values - errors, firsts), np.fmax.reduceat(values + errors, firsts)

    def _range_of_nodes(self, start: Reals, stop: Reals) -> tuple[Reals, Reals]:
        spans = [slice(int(a), int(b) + 1) for a, b in zip(np.floor(start), np.ceil(stop), strict=True)]
        parts = [_sliced(each, spans) for each in self.maps]
        low, high = (np.array([f.reduce(part, axis=None) for part in parts], np.float64) for f in (np.fmin, np.fmax))
        error = np.nan_to_num(np.maximum(abs(low), abs(high))) * _ROUNDING
        return low - error, high + error


def _sliced(grid: NDArray[Any], spans: Sequence[slice]) -> NDArray[Any]:
    """Slice the axes that do not broadcast."""
    return grid[tuple(span if length > 1 else slice(None) for span, length in zip(spans, grid.shape, strict=True))]
