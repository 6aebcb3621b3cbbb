"""The task graph of a job."""

# mypy: allow-untyped-calls
from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef
from dask.tokenize import tokenize

from pyacl.dask import _chunks, _search
from pyacl.dask._task import Box, Job, make_chunk, with_size

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from numpy.typing import NDArray

    from pyacl.dask._chunks import Chunks


def lazy_result(name: str, source: da.Array, job: Job, chunks: Any, transform: object) -> da.Array:
    """Return the result of `job` on `source`. `transform` is all that its reaches hold beyond its options."""
    source = source[(None,) * (len(job.shape) - source.ndim)] if source.ndim < len(job.shape) else source
    wanted = _chunks.of_result(source, job, chunks)
    result: da.Array
    if 0 in job.shape:
        result = da.zeros(job.shape, dtype=job.dtype, chunks=wanted)
        return result
    made = wanted
    if job.options.get("premultiply") and job.channel_axis is not None:  # every channel needs the last
        made = with_size(wanted, job.channel_axis, [(job.shape[job.channel_axis],)])
    # Images and channels are independent, so along them the source takes the result's chunks.
    paired = [i for i in range(source.ndim) if i not in range(source.ndim)[job.spatial] and source.shape[i] > 1]
    if changes := {i: made[i] for i in paired if made[i] != source.chunks[i]}:
        source = source.rechunk(changes)
    result = _as_array(name, source, Layer(job, made, tokenize(name, transform, job.options, made)))
    return result if made == wanted else result.rechunk(wanted)


def _as_array(name: str, source: da.Array, layer: Layer) -> da.Array:
    if hasattr(source, "expr"):  # Dask's array.query-planning is on
        from pyacl.dask._expression import PyaclResample

        return da.Array(PyaclResample(source.expr, layer))  # type: ignore[call-arg]
    name = f"pyacl-{name}-{tokenize(source, layer)}"
    tasks = layer.tasks(name, source.name, source.chunks)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[source])  # type: ignore[list-item, unused-ignore]
    return da.Array(graph, name, layer.chunks, meta=layer.meta)


@dataclass(frozen=True, eq=False)
class Layer:
    """A job on a whole array, and the chunks of its result."""

    job: Job
    chunks: Chunks
    token: str

    def __dask_tokenize__(self) -> str:
        return self.token

    @property
    def meta(self) -> NDArray[Any]:
        return np.empty((0,) * len(self.chunks), self.job.dtype)

    def tasks(self, name: str, source_name: str, source_chunks: Chunks) -> dict[Any, Any]:
        axis, spatial = self.job.axis, self.job.spatial
        boxes = dict(_blocks(self.chunks[spatial]))
        sources = _Sources([box for box in boxes.values() if all(box)], source_chunks[spatial])
        tasks: dict[Any, Any] = {}
        # A column is all the chunks of some images and channels.
        whole = [(length,) for length in self.job.shape[spatial]]
        for column, ranges in _blocks(with_size(self.chunks, axis, whole)):
            job = self.job.for_items(ranges)
            shared = TaskRef((f"maps-of-{name}", *column)) if any(r.is_bulky for r in job.reaches.flat) else None
            if shared is not None:
                tasks[shared.key] = DataNode(shared.key, job)
            # An axis of one image, which broadcasts, has it in one of its chunks.
            paired = [i if sum(sizes) > 1 else sizes.index(1) for i, sizes in zip(column, source_chunks, strict=True)]
            reached = sources.of(job) if all(ranges) else {}
            for place, box in boxes.items():
                key = (name, *with_size(column, axis, place))
                if box not in reached:
                    tasks[key] = Task(key, np.empty, tuple(map(len, with_size(ranges, axis, box))), job.dtype)
                    continue
                origins = [sources.origin_of(chunk) for chunk in reached[box]]
                blocks = [TaskRef((source_name, *with_size(paired, axis, chunk))) for chunk in reached[box]]
                tasks[key] = Task(
                    key, make_chunk, job.for_box(box) if shared is None else shared, box, origins, *blocks
                )
        return tasks


class _Sources:
    """The source chunks of the result's boxes. A reach that serves many images or channels is searched once."""

    def __init__(self, boxes: Sequence[Box], chunks: Chunks) -> None:
        self._boxes, self._grid, self._ranges = boxes, _search.Grid(chunks), [_ranges(sizes) for sizes in chunks]
        self._searched: dict[object, list[list[tuple[int, ...]]]] = {}

    def of(self, job: Job) -> dict[Box, list[tuple[int, ...]]]:
        for reach in job.reaches.flat:
            if reach not in self._searched:
                self._searched[reach] = _search.chunks_under(reach, self._boxes, self._grid)
        by_reach = [self._searched[reach] for reach in job.reaches.flat]
        return {box: sorted(set().union(*chunks)) for box, *chunks in zip(self._boxes, *by_reach, strict=True)}

    def origin_of(self, chunk: Sequence[int]) -> tuple[int, ...]:
        return tuple(ranges[i].start for ranges, i in zip(self._ranges, chunk, strict=True))


def _ranges(sizes: Sequence[int]) -> list[range]:
    return list(itertools.starmap(range, itertools.pairwise(itertools.accumulate(sizes, initial=0))))


def _blocks(chunks: Chunks) -> Iterator[tuple[tuple[int, ...], Box]]:
    """Return the index and the ranges of each block."""
    indices = itertools.product(*(range(len(sizes)) for sizes in chunks))
    return zip(indices, itertools.product(*map(_ranges, chunks)), strict=True)
