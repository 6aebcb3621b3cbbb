"""How a result is cut into chunks."""

# mypy: allow-untyped-calls
from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import dask
import numpy as np
from dask.array.core import normalize_chunks
from dask.utils import parse_bytes

from pyacl.dask._task import Job, with_size

if TYPE_CHECKING:
    import dask.array as da
    from numpy.typing import NDArray

Chunks = tuple[tuple[int, ...], ...]

_STRIP_ASPECT = 4  # a chunk that is this many times as long as it is thick is a strip, or in a volume a slab
_MOST_CROSSED = 2  # a result stays in strips if each drifts across no more than this many of the source's
_LEAST_SHRINK = 1.5  # of the area; under it, keeping the source's chunks is worth the extra memory
_SMALL_CHUNK_PIXELS = 1 << 20  # a task on fewer takes about as long to schedule as to run


def of_result(source: da.Array, job: Job, chunks: Any) -> Chunks:
    """Return the result's chunks, from any form of the `chunks` argument."""
    like_source: list[Any] = [
        sizes if sum(sizes) == length else max(*sizes, 1)
        for sizes, length in zip(source.chunks, job.shape, strict=True)
    ]
    if chunks is None:
        grid = _SourceGrid.of(source, job)
        sides = grid.sides if 0 in job.shape else _default_sides(grid, job)
        chunks = tuple(like_source) if sides == grid.sides else sides
    if isinstance(chunks, (tuple, list)) and len(chunks) == len(job.source_size):
        chunks = with_size(like_source, job.axis, chunks)
    try:
        normalized = normalize_chunks(chunks, job.shape, dtype=job.dtype)
        if tuple(map(sum, normalized)) != job.shape or min(map(min, normalized)) < 0:
            raise ValueError("the sizes do not add up")
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"chunks is {chunks!r}, but must cut up the result's shape {job.shape}: {error}") from None
    return tuple(normalized)


class _SourceGrid(NamedTuple):
    """The source's chunks along its spatial axes."""

    size: tuple[int, ...]  # of an image
    sides: tuple[int, ...]  # of the largest chunk
    most_pixels: float  # that fit Dask's array.chunk-size

    @classmethod
    def of(cls, source: da.Array, job: Job) -> _SourceGrid:
        largest = [max(*map(int, sizes), 1) for sizes in source.chunks]
        sides = tuple(largest[job.spatial])
        pixel_bytes = source.dtype.itemsize * math.prod(largest) // math.prod(sides)
        return cls(job.source_size, sides, parse_bytes(dask.config.get("array.chunk-size")) / pixel_bytes)


def _default_sides(grid: _SourceGrid, job: Job) -> tuple[int, ...]:
    with np.errstate(all="ignore"):
        slopes = np.array([reach.slopes(job.shape[job.spatial]) for reach in job.reaches.flat])
        steepest = np.abs(slopes).max(axis=0)
        sides = _cubes(grid, steepest) if _cuts_across_strips(grid, steepest) else grid.sides
        shrink = float(np.abs(np.linalg.det(slopes)).max())  # source pixels per pixel of the result
    while shrink > _LEAST_SHRINK and max(sides) > 1:
        if min(shrink * math.prod(sides), math.prod(grid.size)) <= grid.most_pixels:
            break
        sides = tuple(-(-side // 2) for side in sides)
    # An enlarged result would otherwise have many more chunks than its source.
    doubled = tuple(2 * side for side in sides)
    while math.prod(doubled) <= min(_SMALL_CHUNK_PIXELS, grid.most_pixels):
        if not shrink * math.prod(doubled) <= math.prod(grid.sides):
            break
        sides, doubled = doubled, tuple(2 * side for side in doubled)
    return sides


def _cuts_across_strips(grid: _SourceGrid, slopes: NDArray[np.float64]) -> bool:
    return any(
        length >= _STRIP_ASPECT * thickness and slopes[across, along] * length > _MOST_CROSSED * thickness
        for (across, thickness), (along, length) in itertools.permutations(enumerate(grid.sides), 2)
    )


def _cubes(grid: _SourceGrid, slopes: NDArray[np.float64]) -> tuple[int, ...]:
    """Each cube reads whole strips, so take the largest whose strips fit in memory, but no less than one's volume."""
    side, least = max(grid.sides), int(math.prod(grid.sides) ** (1 / len(grid.sides)))
    while side > least and np.minimum(slopes.sum(axis=1) * side + grid.sides, grid.size).prod() > grid.most_pixels:
        side = max(side // 2, least)
    return (side,) * len(grid.sides)
