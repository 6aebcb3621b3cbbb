"""Which chunks of the source each chunk of a result has a tap in.

A chunk of the result is a box. The taps of its corner pixels name some source chunks for certain. If the bounds of all
its taps hold no others, the box is settled, and otherwise each half of it is searched. Many boxes go at a time.
"""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np

from pyacl.dask._reach import Indices, Reach, corners_of, points_in

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

_BOXES_AT_A_TIME = 2048  # enough to hide NumPy's overhead, and few enough to stay in the cache


class Grid:
    """The chunks of the source along its spatial axes, without those that are empty."""

    def __init__(self, chunks: Sequence[Sequence[int]]) -> None:
        self._kept = [np.flatnonzero(sizes) for sizes in chunks]
        self._ends = [np.cumsum(sizes)[kept] for sizes, kept in zip(chunks, self._kept, strict=True)]
        self.shape = tuple(map(len, self._kept))
        self.mean_sides = np.array([ends[-1] / len(ends) for ends in self._ends])

    def holding(self, first: Indices, last: Indices) -> tuple[Indices, Indices]:
        """Return boxes of pixels as boxes of chunks."""
        low, high = (
            np.stack([np.searchsorted(ends, along, "right") for ends, along in zip(self._ends, each.T, strict=True)], 1)
            for each in (first, last)
        )
        return low, np.where(first > last, low - 1, high)

    def indices(self, chunks: Sequence[Indices]) -> list[tuple[int, ...]]:
        """Return Dask's indices, which count empty chunks too."""
        return list(zip(*(kept[along].tolist() for kept, along in zip(self._kept, chunks, strict=True)), strict=True))


def chunks_under(reach: Reach, boxes: Sequence[Sequence[range]], grid: Grid) -> list[list[tuple[int, ...]]]:
    """Return the source chunks of each of `boxes`, none of which is empty."""
    first = np.array([[span.start for span in box] for box in boxes], np.int64)
    last = np.array([[span.stop - 1 for span in box] for box in boxes], np.int64)
    sources = []
    for start in range(0, len(boxes), _BOXES_AT_A_TIME):
        some = slice(start, start + _BOXES_AT_A_TIME)
        with np.errstate(all="ignore"):
            sources += _Search(reach, grid, len(first[some])).run(first[some], last[some])
    return sources


class _Search:
    """Each box has an owner, which is the chunk of the result that it was cut from."""

    def __init__(self, reach: Reach, grid: Grid, owners: int) -> None:
        self.reach, self.grid, self.owners = reach, grid, owners
        self.shape = (owners, *grid.shape)
        self.found: Indices = np.empty(0, np.int64)  # pairs of an owner and a source chunk, numbered and sorted

    def run(self, first: Indices, last: Indices) -> list[list[tuple[int, ...]]]:
        waiting = [(np.arange(self.owners), first, last)]
        while waiting:
            halves = self._step(*waiting.pop())
            for start in range(0, len(halves[0]), _BOXES_AT_A_TIME):
                owners, first, last = (each[start : start + _BOXES_AT_A_TIME] for each in halves)
                waiting.append((owners, first, last))
        chunks = self.grid.indices(np.unravel_index(self.found, self.shape)[1:])
        return [chunks[start:stop] for start, stop in itertools.pairwise(self._starts().tolist())]

    def _step(self, owners: Indices, first: Indices, last: Indices) -> tuple[Indices, Indices, Indices]:
        """Return the halves of those boxes that are not settled."""
        corners = corners_of(first, last)
        pixels = corners.reshape(-1, first.shape[1])
        _, pairs = self._pairs(np.tile(owners, len(corners)), *self.grid.holding(*self.reach.under(pixels, pixels)))
        new = np.unique(pairs[~self._is_found(pairs)])
        self.found = np.insert(self.found, np.searchsorted(self.found, new), new)

        low, high = self.reach.under(first, last)
        unsettled = self._holds_others(owners, *self.grid.holding(low, high)) & (last - first > 1).any(axis=1)
        owners, first, last, low, high = (each[unsettled] for each in (owners, first, last, low, high))
        if len(owners) == 0:
            return owners, first, last
        is_cut = np.arange(first.shape[1]) == self._axis_to_cut(first, last, low, high)[:, None]
        middle = (first + last) // 2
        firsts, lasts = (first, np.where(is_cut, middle + 1, first)), (np.where(is_cut, middle, last), last)
        return np.tile(owners, 2), np.concatenate(firsts), np.concatenate(lasts)

    def _pairs(self, owners: Indices, low: Indices, high: Indices) -> tuple[Indices, Indices]:
        """Return the number of its box for each chunk in some boxes of chunks, and that of its pair."""
        boxes, chunks = points_in(low, high)
        return boxes, np.ravel_multi_index((owners[boxes], *chunks.T), self.shape)

    def _is_found(self, pairs: Indices) -> NDArray[np.bool_]:
        is_found: NDArray[np.bool_] = np.append(self.found, -1)[np.searchsorted(self.found, pairs)] == pairs
        return is_found

    def _starts(self) -> Indices:
        """Return where the pairs of each owner begin in `found`, and where the last end."""
        return np.searchsorted(self.found, np.arange(self.owners + 1) * np.prod(self.grid.shape))

    def _holds_others(self, owners: Indices, low: Indices, high: Indices) -> NDArray[np.bool_]:
        """Whether each box of chunks has one that is not yet found for its owner."""
        others: NDArray[np.bool_] = (high - low + 1).prod(axis=1) > np.diff(self._starts())[owners]
        doubtful = np.flatnonzero(~others)
        boxes, pairs = self._pairs(owners[doubtful], low[doubtful], high[doubtful])
        others[doubtful[boxes[~self._is_found(pairs)]]] = True
        return others

    def _axis_to_cut(self, first: Indices, last: Indices, low: Indices, high: Indices) -> Indices:
        """Return the axis that spreads a box's taps over the most chunks, or else its longest.

        A source in slices may have one with no tap between every two that have some. Only cuts across them show that.
        """
        low_chunk, high_chunk = self.grid.holding(low, high)
        weights = (high_chunk > low_chunk) / self.grid.mean_sides
        gains = []
        for flattened in np.eye(first.shape[1], dtype=bool):
            flat_low, flat_high = self.reach.under(first, np.where(flattened, first, last))
            has_taps = (flat_low <= flat_high).all(axis=1)
            gains.append((((high - low) - (flat_high - flat_low)) * weights).sum(axis=1) * has_taps)
        sides = (last - first).T
        best: Indices = np.lexsort((sides, gains, sides > 0), axis=0)[-1]
        return best
