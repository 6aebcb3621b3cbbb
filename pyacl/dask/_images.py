"""The jobs on images: each is checked as the in-memory call is, and then run in parts."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core
from pyacl.dask import _graph, _sources
from pyacl.dask._maps import MapReach
from pyacl.dask._reach import AffineReach, PerspectiveReach, Reach, ResizeReach, Stencil, Table
from pyacl.dask._task import Job, Patch, with_size

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    import dask.array as da
    from numpy.typing import NDArray

_BORDERS = ("constant", "edge", "cutoff")
_SWAP_X_AND_Y = np.ix_([1, 0, 2], [1, 0, 2])


def read_stencil(size: Sequence[int], interpolation: str, borders: Sequence[str], border: object) -> Stencil:
    """`border` is the argument, and `borders` what it means for each axis."""
    if not set(borders) <= set(_BORDERS):
        raise ValueError(f"border is {border!r}, but pyacl.dask takes only {', '.join(map(repr, _BORDERS))}")
    return Stencil.of(size, interpolation, borders)


def skips_weightless(dtype: np.dtype[Any], nodata: object) -> bool:
    """A tap without weight that is NaN, or missing data, selects another order of summation, and so the last bit."""
    return dtype.kind in "iub" and nodata is None


def refuse_antialias(antialias: object) -> None:
    if _core._read_flag(antialias, "antialias"):
        raise ValueError("antialias is True, but the warps of pyacl.dask cannot antialias; shrink with resize first")


def _size_of(call: _core._Sampling | _core._Resizing) -> tuple[int, ...]:
    shape = call.source.array.shape
    return shape[_first_axis(call.source.layout, len(shape)) :][:2]


def _first_axis(layout: str, rank: int) -> int:
    return rank - len(layout) + layout.index("H")


def _job(
    call: _core._Sampling | _core._Resizing,
    run: Callable[[Job, Any, Patch, Patch], None],
    reaches: Sequence[Reach],
    leading: tuple[int, ...],
    options: dict[str, Any],
) -> Job:
    """`reaches` are in C order over `leading`, the axes that count matrices, maps or boxes."""
    shape, layout = call.result.shape, call.result.layout
    within = layout.lstrip("N.")  # the axes of one image
    outer = len(shape) - len(within)
    return Job(
        run=run,
        reaches=np.array(reaches, object).reshape((1,) * (outer - len(leading)) + leading + (1,) * len(within)),
        options=copy.deepcopy(options) | {"layout": layout},
        shape=shape,
        dtype=call.result.dtype,
        source_size=_size_of(call),
        source_dtype=call.source.array.dtype,
        axis=_first_axis(layout, len(shape)),
        channel_axis=outer + within.index("C") if "C" in within else None,
    )


# ---- Warps and remaps


def _check_sampling(
    src: Any, transform: _core._Transform, shape: object, options: dict[str, Any]
) -> tuple[da.Array, _core._Sampling, Stencil]:
    source, stand_in = _sources.with_stand_in(src)
    call = _core._check_sampling(stand_in, transform, shape=shape, **options)
    return source, call, read_stencil(_size_of(call), call.interpolation, call.border, options["border"])


def _sample(job: Job, transform: _core._Transform, window: Patch, target: Patch) -> None:
    transform.move_origins(source=window.origin, output=target.origin)
    shape = tuple(map(len, target.box))
    _core._check_sampling(window.array, transform, shape=shape, out=target.array, **job.options).run()


def warp_affine(src: Any, transform: _core._Transform, shape: object, chunks: Any, **options: Any) -> da.Array:
    source, call, stencil = _check_sampling(src, transform, shape, options)
    skips = skips_weightless(call.result.dtype, options["nodata"])
    reaches = [AffineReach(matrix[_SWAP_X_AND_Y][:2], stencil, skips) for matrix in transform.matrices]
    job = _job(call, _run_affine, reaches, transform.leading, options)
    return _graph.lazy_result("warp-affine", source, job, chunks, (transform.matrices, transform.leading))


def _run_affine(job: Job, reach: AffineReach, window: Patch, target: Patch) -> None:
    _sample(job, _core._read_affine(reach.matrix[::-1, [1, 0, 2]], inverse=True), window, target)


def warp_perspective(src: Any, transform: _core._Transform, shape: object, chunks: Any, **options: Any) -> da.Array:
    source, call, stencil = _check_sampling(src, transform, shape, options)
    matrices, leading, front_only = transform.matrices, transform.leading, transform.front_only
    reaches = [PerspectiveReach(matrix[_SWAP_X_AND_Y], stencil, front_only) for matrix in matrices]
    job = _job(call, _run_perspective, reaches, leading, options)
    return _graph.lazy_result("warp-perspective", source, job, chunks, (matrices, leading, front_only))


def _run_perspective(job: Job, reach: PerspectiveReach, window: Patch, target: Patch) -> None:
    _sample(job, _core._read_perspective(reach.matrix[_SWAP_X_AND_Y], True, reach.front_only), window, target)


def remap(src: Any, transform: _core._Transform, chunks: Any, **options: Any) -> da.Array:
    source, call, stencil = _check_sampling(src, transform, None, options)
    leading, relative, maps = transform.leading, transform.relative, _own_maps(transform)
    size = call.result.shape[_first_axis(call.result.layout, len(call.result.shape)) :][:2]
    stacks = [np.broadcast_to(each, leading + each.shape[-2:]) for each in maps]
    reaches = [MapReach(tuple(each[i] for each in stacks), size, relative, stencil) for i in np.ndindex(leading)]
    job = _job(call, _run_maps, reaches, leading, options)
    return _graph.lazy_result("remap", source, job, chunks, (maps, relative))


def _own_maps(transform: _core._Transform) -> list[NDArray[Any]]:
    """Return copies of the maps of y and x, with at least two axes, which the caller can no longer change."""
    x, y = transform.map_x, transform.map_y
    assert x is not None and y is not None
    if transform.fixed_point:
        return [x[..., axis] + (y >> 5 * axis & 31).astype(np.float32) / 32 for axis in (1, 0)]
    return [np.array(each, ndmin=2) for each in (y, x)]


def _run_maps(job: Job, reach: MapReach, window: Patch, target: Patch) -> None:
    part = reach.part(target.box)
    y, x = part.maps
    _sample(job, _core._read_maps(x, y, part.relative, part.size), window, target)


# ---- Resizes


def resize(src: Any, shape: object, box: Any, chunks: Any, **options: Any) -> da.Array:
    source, stand_in = _sources.with_stand_in(src)
    call = _core._check_resize(stand_in, shape, box=box, **options)
    boxes = None if box is None else np.array(box, np.float64)
    leading = () if boxes is None else boxes.shape[:-1]
    reaches = []
    for index in np.ndindex(leading):
        own_box = None if boxes is None else boxes[index]
        one = _core._check_resize(stand_in, shape, box=own_box, **options)
        reaches.append(ResizeReach((Table.of(*one.taps(0)), Table.of(*one.taps(1))), own_box))
    return _graph.lazy_result("resize", source, _job(call, _run_resize, reaches, leading, options), chunks, boxes)


def _run_resize(job: Job, reach: ResizeReach, window: Patch, target: Patch) -> None:
    whole = _core._StandIn(with_size(window.array.shape, job.axis, job.source_size), window.array.dtype)
    call = _core._check_resize(whole, job.shape[job.spatial], box=reach.box, **job.options)
    call.run_part(window.array, window.origin, target.array, target.origin)
