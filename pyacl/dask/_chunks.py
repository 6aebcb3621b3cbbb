"""How a result is cut into chunks."""

# mypy: allow-untyped-calls
from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import dask
import numpy as np
from dask.array.core import normalize_chunks
from dask.utils import parse_bytes

if TYPE_CHECKING:
    import dask.array as da
    from numpy.typing import NDArray

    from pyacl import _core

Chunks = tuple[tuple[int, ...], ...]

_STRIP_ASPECT = 4  # a chunk that is this many times as long as it is thick is a strip
_MOST_CROSSED = 2  # a result stays in strips if each drifts across no more than this many of the source's
_LEAST_SHRINK = 1.5  # of the area; under it, keeping the source's chunks is worth the extra memory


def of_result(source: da.Array, call: _core._Sampling, chunks: Any) -> Chunks:
    """Return the result's chunks, from any form of the `chunks` argument."""
    shape, row = call.result.shape, call.result.layout.index("H")
    like_source: list[Any] = [
        sizes if sum(sizes) == length else max(*sizes, 1) for sizes, length in zip(source.chunks, shape, strict=True)
    ]
    if chunks is None:
        grid = _SourceGrid.of(source, row)
        sides = _default_sides(grid, call.transform.matrices[:, 1::-1, 1::-1])
        chunks = tuple(like_source) if sides == grid.sides else sides
    if isinstance(chunks, (tuple, list)) and len(chunks) == 2:
        chunks = (*like_source[:row], *chunks, *like_source[row + 2 :])
    try:
        normalized = normalize_chunks(chunks, shape, dtype=call.result.dtype)
        if tuple(map(sum, normalized)) != shape or min(map(min, normalized)) < 0:
            raise ValueError("the sizes do not add up")
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"chunks is {chunks!r}, but must cut up the result's shape {shape}: {error}") from None
    return tuple(normalized)


class _SourceGrid(NamedTuple):
    """The source's chunks. Pairs are (height, width)."""

    size: tuple[int, ...]  # of an image
    sides: tuple[int, ...]  # of the largest chunk
    most_pixels: float  # that fit Dask's array.chunk-size

    @classmethod
    def of(cls, source: da.Array, row: int) -> _SourceGrid:
        largest = [max(*map(int, sizes), 1) for sizes in source.chunks]
        pixel_bytes = source.dtype.itemsize * math.prod(largest[:row] + largest[row + 2 :])
        limit = parse_bytes(dask.config.get("array.chunk-size"))
        return cls(tuple(map(int, source.shape[row : row + 2])), tuple(largest[row : row + 2]), limit / pixel_bytes)


def _default_sides(grid: _SourceGrid, steps: NDArray[np.float64]) -> tuple[int, ...]:
    """`steps[n, i, j]` is how far matrix n moves along source axis i per pixel of result axis j; rows are axis 0."""
    with np.errstate(all="ignore"):
        reach = np.abs(steps).max(axis=0, initial=0)
        sides = _squares(grid, reach) if _cuts_across_strips(grid, reach) else grid.sides
        shrink = float(np.abs(np.linalg.det(steps)).max(initial=0))  # source pixels per pixel of the result
    while shrink > _LEAST_SHRINK and max(sides) > 1:
        if min(shrink * math.prod(sides), math.prod(grid.size)) <= grid.most_pixels:
            break
        sides = tuple(-(-side // 2) for side in sides)
    return sides


def _cuts_across_strips(grid: _SourceGrid, reach: NDArray[np.float64]) -> bool:
    thickness, length = sorted(grid.sides)
    across = grid.sides.index(thickness)
    return length >= _STRIP_ASPECT * thickness and bool(reach[across, 1 - across] * length > _MOST_CROSSED * thickness)


def _squares(grid: _SourceGrid, reach: NDArray[np.float64]) -> tuple[int, int]:
    """Each square reads whole strips, so take the largest whose strips fit in memory, but no less than one's area."""
    side, least = max(grid.sides), math.isqrt(math.prod(grid.sides))
    while side > least and np.minimum(reach.sum(axis=1) * side + grid.sides, grid.size).prod() > grid.most_pixels:
        side = max(side // 2, least)
    return side, side
