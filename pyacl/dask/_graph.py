"""The task graph of a warp: which source chunks each chunk of the result depends on."""

# mypy: allow-untyped-calls
from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.tokenize import tokenize

from pyacl.dask._task import Warp, as_slice, warp_chunk

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from pyacl import _core
    from pyacl.dask._chunks import Chunks


def warped(source: da.Array, call: _core._Sampling, chunks: Chunks) -> da.Array:
    """Return the lazy result of `call` on `source`, which has the result's layout."""
    layout = call.result.layout
    if 0 in call.result.shape:
        empty: da.Array = da.zeros(call.result.shape, dtype=call.result.dtype, chunks=chunks)
        return empty
    # Images and channels are independent, so along them the source takes the result's chunks.
    paired = [i for i, axis in enumerate(layout) if axis in "NC" and source.shape[i] > 1]
    if changes := {i: chunks[i] for i in paired if chunks[i] != source.chunks[i]}:
        source = source.rechunk(changes)
    warp = Warp(
        matrices=call.transform.matrices,
        interpolation=call.interpolation,
        border=call.border,
        fill=call.fill,
        layout=layout,
        images=call.result.shape[0] if "N" in layout else 1,
        source_size=tuple(map(int, source.shape[layout.index("H") :][:2])),
    )
    return _as_array(source, Layer(warp, chunks))


def _as_array(source: da.Array, layer: Layer) -> da.Array:
    if hasattr(source, "expr"):  # Dask's array.query-planning is on
        from pyacl.dask._expression import PyaclWarp

        return da.Array(PyaclWarp(source.expr, layer))  # type: ignore[call-arg]
    name = "pyacl-warp-affine-" + tokenize(source, layer)
    tasks = layer.tasks(name, source.name, source.chunks)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[source])  # type: ignore[list-item, unused-ignore]
    return da.Array(graph, name, layer.chunks, meta=layer.meta)


@dataclass(frozen=True, eq=False)
class Layer:
    """A warp of a whole array, and the chunks of its result."""

    warp: Warp
    chunks: Chunks

    def __dask_tokenize__(self) -> str:
        return tokenize(*self.warp, self.chunks)

    @property
    def meta(self) -> NDArray[Any]:
        return np.empty((0,) * len(self.chunks), self.warp.fill.dtype)

    def tasks(self, name: str, source_name: str, source_chunks: Chunks) -> dict[Any, Task]:
        layout = self.warp.layout
        ranges = {"N": [range(1)], "C": [range(1)]} | dict(zip(layout, map(_ranges, self.chunks), strict=True))
        source_sizes = {"N": (1,), "C": (1,)} | dict(zip(layout, source_chunks, strict=True))
        edges = [list(itertools.accumulate(source_sizes[axis], initial=0)) for axis in "HW"]
        places = ["NHWC".index(axis) for axis in layout]

        def key(prefix: str, *index: int) -> tuple[Any, ...]:
            return prefix, *[index[place] for place in places]

        def paired(axis: str, index: int) -> int:
            return index if sum(source_sizes[axis]) > 1 else source_sizes[axis].index(1)

        tasks = {}
        for (n, images), (c, channels) in itertools.product(enumerate(ranges["N"]), enumerate(ranges["C"])):
            warp = self._part(images, channels)
            footprints = [warp.footprint(matrix, edges) for matrix in warp.matrices]
            source_n, source_c = paired("N", n), paired("C", c)
            for (i, rows), (j, columns) in itertools.product(enumerate(ranges["H"]), enumerate(ranges["W"])):
                reached = []
                if images and channels and rows and columns:
                    reached = sorted(set().union(*[footprint.chunks(rows, columns) for footprint in footprints]))
                corners = [(edges[0][y], edges[1][x]) for y, x in reached]
                blocks = [TaskRef(key(source_name, source_n, y, x, source_c)) for y, x in reached]
                own_key = key(name, n, i, j, c)
                tasks[own_key] = Task(own_key, warp_chunk, warp, rows, columns, corners, *blocks)
        return tasks

    def _part(self, images: range, channels: range) -> Warp:
        whole = self.warp
        matrices = whole.matrices[as_slice(images)] if len(whole.matrices) > 1 else whole.matrices
        return whole._replace(matrices=matrices, fill=whole.fill[as_slice(channels)], images=len(images))


def _ranges(sizes: Sequence[int]) -> list[range]:
    return list(itertools.starmap(range, itertools.pairwise(itertools.accumulate(sizes, initial=0))))
