"""Where the taps of boxes of a result fall in the source, for any number of spatial axes.

Boxes come many at a time, as two (boxes, axes) arrays of their first and last pixels. One with first > last is empty.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

Indices = NDArray[np.int64]
Reals = NDArray[np.float64]

COORDINATE_ERROR = 2.0**-12  # that the engines promise
_ROUNDING = 2.0**-48  # of a sum of products, as a share of its terms: many times that of one float64 operation
_LARGEST_EXACT = 2.0**50  # of a sum of whole terms
_TAPS = {"linear": 2, "label": 2, "cubic": 4, "catmull_rom": 4, "lanczos3": 6, "lanczos4": 8}
_SAMPLES = 5  # along each axis, for the typical slope of a curved transform


class Reach:
    """One transform, as the search for chunks and the tasks see it."""

    is_bulky = False  # whether tasks should share one copy of it

    def under(self, first: Indices, last: Indices) -> tuple[Indices, Indices]:
        """Return boxes of the source that hold every tap of these. That of a single pixel has nothing to spare."""
        raise NotImplementedError

    def slopes(self, size: Sequence[int]) -> Reals:
        """Return how far a result of `size` typically moves along source axis i per pixel of its axis j, at [i, j]."""
        raise NotImplementedError

    def part(self, box: Sequence[range]) -> Self:
        """Return no more than the task for `box` needs."""
        return self


class Stencil(NamedTuple):
    """The taps around a coordinate c, from floor(c - before) to floor(c + after), and the borders that they meet."""

    size: Indices
    before: Reals
    after: Reals
    borders: NDArray[np.str_]

    @classmethod
    def of(cls, size: Sequence[int], interpolation: str, borders: Sequence[str]) -> Stencil:
        after = np.full(len(size), 0.5 if interpolation == "nearest" else _TAPS[interpolation] / 2)
        return cls(np.array(size, np.int64), after - 1, after, np.array(borders))

    def nearest_along(self, axes: NDArray[np.bool_]) -> Stencil:
        return self._replace(before=np.where(axes, -0.5, self.before), after=np.where(axes, 0.5, self.after))

    def pixels(self, low: Reals, high: Reals) -> tuple[Indices, Indices]:
        """Return the taps of the coordinates from `low` to `high`. NaN stands for none."""
        first, last = np.floor(low - self.before), np.floor(high + self.after)
        outside = (self.borders == "constant") & ((last < 0) | (first >= self.size))
        outside |= (self.borders == "cutoff") & ((high < -0.5) | (low >= self.size - 0.5))
        empty = (outside | np.isnan(low)).any(axis=1, keepdims=True)
        first, last = first.clip(0, self.size - 1), last.clip(0, self.size - 1)
        return np.where(empty, 1, first).astype(np.int64), np.where(empty, 0, last).astype(np.int64)


def corners_of(first: Indices, last: Indices) -> Indices:
    """Return (corners, boxes, axes)."""
    picks = np.array(list(itertools.product((False, True), repeat=first.shape[1])))
    return np.where(picks[:, None], last, first)


def points_in(first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Return the number of its box for every point of some boxes, and those points, box by box."""
    sides = np.maximum(last - first + 1, 0)
    counts = sides.prod(axis=1)
    boxes = np.repeat(np.arange(len(first)), counts)
    rest = np.arange(len(boxes)) - (np.cumsum(counts) - counts)[boxes]
    points = first[boxes]
    for axis in range(first.shape[1]):
        rest, step = np.divmod(rest, sides[boxes, axis])
        points[:, axis] += step
    return boxes, points


def typical_slopes(coordinates: Callable[[Indices], Reals], size: Sequence[int]) -> Reals:
    """Return the slopes at that one of a lattice of pixels which shrinks by the median amount."""
    lattice = itertools.product(*(np.linspace(0, max(length - 2, 0), _SAMPLES) for length in size))
    points = np.array(list(lattice), np.int64)
    neighbours = [np.minimum(points + step, np.subtract(size, 1)) for step in np.eye(len(size), dtype=np.int64)]
    slopes = np.stack([coordinates(each) - coordinates(points) for each in neighbours], axis=-1)
    slopes = slopes[np.isfinite(slopes).all(axis=(1, 2))]
    return slopes[np.argsort(abs(np.linalg.det(slopes)))[len(slopes) // 2]] if len(slopes) else np.eye(len(size))


def _applied(rows: Reals, points: NDArray[Any]) -> Reals:
    """Apply the rows of a matrix, each of which ends in a constant."""
    return sum((points[..., axis, None] * rows[:, axis] for axis in range(points.shape[-1])), rows[:, -1])


@dataclass(frozen=True, eq=False)
class AffineReach(Reach):
    """`matrix` goes from result to source in the order of the array's axes, with one row for each."""

    matrix: Reals
    stencil: Stencil
    skips_weightless: bool  # at whole coordinates, the other taps cannot change the result

    def under(self, first: Indices, last: Indices) -> tuple[Indices, Indices]:
        whole = (self.matrix == np.floor(self.matrix)).all(axis=1)
        corners, terms = _applied(self.matrix, corners_of(first, last)), _applied(abs(self.matrix), last)
        error = np.where(whole & (terms < _LARGEST_EXACT), 0, COORDINATE_ERROR + terms * _ROUNDING)
        low = np.where(np.isfinite(terms), corners.min(axis=0) - error, -np.inf)
        high = np.where(np.isfinite(terms), corners.max(axis=0) + error, np.inf)
        return self.stencil.nearest_along(whole & self.skips_weightless).pixels(low, high)

    def slopes(self, size: Sequence[int]) -> Reals:
        return self.matrix[:, :-1]


@dataclass(frozen=True, eq=False)
class PerspectiveReach(Reach):
    """`matrix` goes from result to source, and acts on (y, x, 1)."""

    matrix: Reals
    stencil: Stencil
    front_only: bool

    def under(self, first: Indices, last: Indices) -> tuple[Indices, Indices]:
        corners, errors = _applied(self.matrix, corners_of(first, last)), _applied(abs(self.matrix), last) * _ROUNDING
        # No numerator or denominator in a box is nearer to zero than this, which is negative if it may change sign.
        least = np.maximum(corners.min(axis=0), -corners.max(axis=0)) - errors
        denominators, denominator_error = corners[..., 2:], errors[:, 2:]

        # On one side of the horizon, the corners hold the extremes.
        coordinates = corners[..., :2] / denominators
        error = (errors[:, :2] + abs(coordinates).max(axis=0) * denominator_error) / least[:, 2:] + COORDINATE_ERROR
        known = (least[:, 2:] > 0) & np.isfinite(error)
        low = np.where(known, coordinates.min(axis=0) - error, -np.inf)
        high = np.where(known, coordinates.max(axis=0) + error, np.inf)

        # Across it they can have either sign, but are often all far outside.
        nearest = least[:, :2] / (abs(denominators).max(axis=0) + denominator_error)
        unseen = (nearest > self.stencil.size + self.stencil.after) & (self.stencil.borders != "edge")
        if self.front_only:
            unseen |= denominators.max(axis=0) < -denominator_error
        return self.stencil.pixels(np.where(unseen, np.nan, low), high)

    def slopes(self, size: Sequence[int]) -> Reals:
        def seen(points: Indices) -> Reals:
            rows = _applied(self.matrix, points)
            coordinates = rows[:, :2] / rows[:, 2:]
            return np.where((coordinates >= 0) & (coordinates < self.stencil.size), coordinates, np.nan)

        return typical_slopes(seen, size)


class Table(NamedTuple):
    """The first and the last tap of each output along one axis, from output `origin` on."""

    first: Indices
    last: Indices
    origin: int = 0

    @classmethod
    def of(cls, first: Indices, stop: Indices) -> Table:
        """An output without taps gets a first and a last that widen no range."""
        return cls(np.where(first < stop, first, stop.max(initial=0) + 1), np.where(first < stop, stop - 1, -1))

    def under(self, first: Indices, last: Indices) -> tuple[Indices, Indices]:
        first, last = first - self.origin, last - self.origin
        return _least_within(self.first, first, last), -_least_within(-self.last, first, last)


def _least_within(values: Indices, first: Indices, last: Indices) -> Indices:
    """Return a lower bound for each range. It is exact for a single value, and for values that only rise or fall."""
    up_to, onwards = np.minimum.accumulate(values), np.minimum.accumulate(values[::-1])[::-1]
    return np.where(first == last, values[first], np.maximum(up_to[last], onwards[first]))


@dataclass(frozen=True, eq=False)
class ResizeReach(Reach):
    """The engine's own list of taps along each axis."""

    tables: tuple[Table, ...]
    box: Reals | None = None  # the argument of resize

    def under(self, first: Indices, last: Indices) -> tuple[Indices, Indices]:
        along = [table.under(first[:, axis], last[:, axis]) for axis, table in enumerate(self.tables)]
        low, high = np.transpose(along, (1, 2, 0))
        return low, high

    def slopes(self, size: Sequence[int]) -> Reals:
        spans = [max(table.last.max() - table.first.min() + 1, 0) for table in self.tables]
        return np.diag(np.divide(spans, [max((table.last >= 0).sum(), 1) for table in self.tables]))

    def part(self, box: Sequence[range]) -> Self:
        tables = [
            Table(table.first[span.start : span.stop], table.last[span.start : span.stop], span.start)
            for table, span in zip(self.tables, box, strict=True)
        ]
        return replace(self, tables=tuple(tables))
