"""What runs on a worker: one chunk of a result, from the source chunks that it was given."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyacl import _core

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import NDArray

    from pyacl.dask._reach import Reach

Box = tuple[range, ...]  # along the spatial axes

# A task gathers at most this many source pixels at a time, or else a few times the taps of one pixel.
_WINDOW_PIXELS = 1 << 21
_PER_CHANNEL = ("fill", "pad_value")


def transpose_block(block: Any, order: tuple[int, ...]) -> Any:
    return _core._serially(_core.transpose, (block, order))


class Patch(NamedTuple):
    """An array, and the box of the whole image that it holds. Its spatial axes begin at `axis`."""

    array: NDArray[Any]
    box: Box
    axis: int

    @classmethod
    def zeros(cls, shape: Sequence[int], dtype: np.dtype[Any], box: Box, axis: int) -> Patch:
        """`shape` gives the lengths of the other axes."""
        return cls(np.zeros(with_size(shape, axis, [len(span) for span in box]), dtype), box, axis)

    @property
    def origin(self) -> Any:
        return tuple(span.start for span in self.box)

    def crop(self, box: Box) -> Patch:
        index = [slice(span.start - first, span.stop - first) for span, first in zip(box, self.origin, strict=True)]
        return Patch(self.array[(slice(None),) * self.axis + tuple(index)], box, self.axis)


def with_size(shape: Sequence[Any], axis: int, size: Sequence[Any]) -> tuple[Any, ...]:
    """Return `shape` with `size` along the spatial axes."""
    return (*shape[:axis], *size, *shape[axis + len(size) :])


@dataclass(frozen=True, eq=False)
class Job:
    """A checked call, or the part of it for some images and channels, in a form that can be sent to a worker."""

    run: Callable[[Job, Any, Patch, Patch], None]  # fills a patch of the result from one of the source, by one reach
    reaches: NDArray[Any]  # of objects. It has the result's rank, and a length of 1 wherever one reach serves all
    options: dict[str, Any]  # keywords of the in-memory call
    shape: tuple[int, ...]  # of the result, always whole along the spatial axes
    dtype: np.dtype[Any]
    source_size: tuple[int, ...]
    source_dtype: np.dtype[Any]
    axis: int  # the first spatial one
    channel_axis: int | None = None

    @property
    def spatial(self) -> slice:
        return slice(self.axis, self.axis + len(self.source_size))

    def for_items(self, ranges: Sequence[range]) -> Job:
        """Return the job for some images and channels. `ranges` has one for every axis."""
        index = [slice(span.start, span.stop) for span in ranges]
        options = dict(self.options)
        for name in _PER_CHANNEL:
            if self.channel_axis is not None and np.size(options.get(name, 0)) > 1:
                options[name] = options[name][index[self.channel_axis]]
        reaches = self.reaches[_unless_broadcast(index, self.reaches.shape)]
        return replace(self, reaches=reaches, options=options, shape=tuple(map(len, ranges)))

    def for_box(self, box: Box) -> Job:
        parts = [reach.part(box) for reach in self.reaches.flat]
        if parts == list(self.reaches.flat):
            return self
        return replace(self, reaches=np.array(parts, object).reshape(self.reaches.shape))


def _unless_broadcast(index: Sequence[slice], *shapes: Sequence[int]) -> tuple[slice, ...]:
    return tuple(span if min(lengths) > 1 else slice(None) for span, *lengths in zip(index, *shapes, strict=True))


def make_chunk(job: Job, box: Box, origins: Sequence[Sequence[int]], *blocks: Any) -> NDArray[Any]:
    result = np.empty(with_size(job.shape, job.axis, [len(span) for span in box]), job.dtype)
    arrays = [_core._as_array(block, "src") for block in blocks]
    boxes = [
        tuple(range(first, first + length) for first, length in zip(origin, array.shape[job.spatial], strict=True))
        for origin, array in zip(origins, arrays, strict=True)
    ]
    for place, reach in np.ndenumerate(job.reaches):
        item = [slice(i, i + 1) for i in place]
        target = Patch(result[_unless_broadcast(item, job.reaches.shape)], box, job.axis)
        sources = [
            Patch(array[_unless_broadcast(item, job.reaches.shape, array.shape)], held, job.axis)
            for array, held in zip(arrays, boxes, strict=True)
        ]
        with np.errstate(all="ignore"):
            _core._serially(_fill, (job, reach, sources, target))
    return result


def _fill(job: Job, reach: Reach, sources: list[Patch], target: Patch) -> None:
    """Fill `target` from one window of the source, or else each half of it."""
    first, last = target.origin, [span.stop - 1 for span in target.box]
    low, high = reach.under(np.array([first, last]), np.array([last, last]))
    reached, under_last = (tuple(map(range, *ends)) for ends in zip(low.tolist(), (high + 1).tolist(), strict=True))
    sources = [source.crop(common) for source in sources if all(common := _common(source.box, reached))]
    if not sources:
        # No tap falls in the source, so any pixel of it will do. But beside the image, a resize still filters its rows.
        blank = tuple(range(1) if all(reached) or not span else span for span in reached)
        job.run(job, reach, Patch.zeros(target.array.shape, job.source_dtype, blank, job.axis), target)
    elif len(sources) == 1:
        job.run(job, reach, sources[0], target)
    elif _pixels(_around(sources)) <= max(_WINDOW_PIXELS, 2 ** len(first) * _pixels(under_last)):
        job.run(job, reach, _gather(sources), target)
    else:
        for half in _halves(target.box):
            _fill(job, reach, sources, target.crop(half))


def _pixels(box: Box) -> int:
    return math.prod(map(len, box))


def _common(first: Box, second: Box) -> Box:
    return tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True))


def _around(patches: Sequence[Patch]) -> Box:
    along = zip(*(patch.box for patch in patches), strict=True)
    return tuple(range(min(span.start for span in spans), max(span.stop for span in spans)) for spans in along)


def _halves(box: Box) -> list[Box]:
    """Cut the longest side, and of several the first, whose halves are most nearly contiguous."""
    axis = max(range(len(box)), key=lambda i: len(box[i]))
    middle = len(box[axis]) // 2
    return [with_size(box, axis, [half]) for half in (box[axis][:middle], box[axis][middle:])]


def _gather(sources: Sequence[Patch]) -> Patch:
    """Copy the sources into one window. No tap reaches the parts that they leave zero."""
    array, _, axis = sources[0]
    window = Patch.zeros(array.shape, array.dtype, _around(sources), axis)
    for source in sources:
        window.crop(source.box).array[...] = source.array
    return window
