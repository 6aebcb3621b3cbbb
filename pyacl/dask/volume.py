"""Lazy warps and resizes of volumes in Dask arrays, with the bytes of `pyacl.volume`."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core
from pyacl.dask import _graph, _images, _sources
from pyacl.dask._reach import AffineReach, Reach, ResizeReach, Table
from pyacl.dask._task import Job, Patch
from pyacl.volume import _calls

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    import dask.array as da
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["resize", "warp_affine"]


def warp_affine(
    src: da.Array | ArrayLike,
    matrix: ArrayLike,
    *,
    inverse: bool,
    shape: _core._Integers | None = None,
    chunks: Any = None,
    interpolation: str = "linear",
    border: str | Sequence[str] = "constant",
    fill: ArrayLike = 0,
    nodata: float | None = None,
    dtype: DTypeLike | None = None,
) -> da.Array:
    """Rotate, scale, shear or shift the volumes in the last three axes of a Dask array.

    Parameters
    ----------
    src : dask.array.Array or array_like
        Chunked along any of its axes.
    matrix, inverse, shape, interpolation, fill, nodata, dtype
        As in `pyacl.volume.warp_affine`, except for "bspline3". Coordinates are in the order of the array's axes.
    chunks : int, tuple, dict or str, optional
        As in `pyacl.dask.warp_affine`. Three lengths are those of the last three axes.
    border : {"constant", "edge", "cutoff"}, or three of them
        What lies beyond the volume.

    Returns
    -------
    dask.array.Array
        The bytes of `pyacl.volume.warp_affine` on the whole of `src`.

    Examples
    --------
    >>> import dask.array as da, pyacl.dask
    >>> slices = da.arange(4.0, chunks=1).reshape(4, 1, 1)
    >>> half_a_slice = [[1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 1, 0]]
    >>> pyacl.dask.volume.warp_affine(slices, half_a_slice, inverse=True, border="edge").compute().ravel()
    array([0.5, 1.5, 2.5, 3. ])
    """
    _refuse_splines(interpolation)
    options: dict[str, Any] = {
        "interpolation": interpolation,
        "border": border,
        "fill": fill,
        "nodata": nodata,
        "dtype": dtype,
    }
    source, stand_in = _sources.with_stand_in(src)
    call = _calls.check_warp_affine(stand_in, matrix, inverse=inverse, shape=shape, **options)
    assert call.matrices is not None
    stencil = _images.read_stencil(call.source_shape, interpolation, call.borders, border)
    skips = _images.skips_weightless(call.dtype, nodata)
    reaches = [AffineReach(each, stencil, skips) for each in call.matrices.reshape(-1, 3, 4)]
    job = _job(call, _run_warp, reaches, call.matrices.shape[:-2], options)
    return _graph.lazy_result("warp-volume", source, job, chunks, call.matrices)


def resize(
    src: da.Array | ArrayLike,
    shape: _core._Integers,
    *,
    chunks: Any = None,
    interpolation: str = "linear",
    antialias: bool = True,
    nodata: float | None = None,
    dtype: DTypeLike | None = None,
) -> da.Array:
    """Resize the volumes in the last three axes of a Dask array.

    Parameters
    ----------
    src : dask.array.Array or array_like
        Chunked along any of its axes.
    shape, interpolation, antialias, nodata, dtype
        As in `pyacl.volume.resize`, except for "bspline3".
    chunks : int, tuple, dict or str, optional
        As in `pyacl.dask.warp_affine`. Three lengths are those of the last three axes.

    Returns
    -------
    dask.array.Array
        The bytes of `pyacl.volume.resize` on the whole of `src`.

    Examples
    --------
    >>> import dask.array as da, pyacl.dask
    >>> slices = da.arange(4.0, chunks=1).reshape(4, 1, 1)
    >>> pyacl.dask.volume.resize(slices, (2, 1, 1), interpolation="area").compute().ravel()
    array([0.5, 2.5])
    """
    _refuse_splines(interpolation)
    options: dict[str, Any] = {"interpolation": interpolation, "antialias": antialias, "nodata": nodata, "dtype": dtype}
    source, stand_in = _sources.with_stand_in(src)
    call = _calls.check_resize(stand_in, shape, **options)
    tables = () if 0 in call.shape else tuple(Table.of(*call.taps(axis)) for axis in range(3))
    job = _job(call, _run_resize, [ResizeReach(tables)], (), options)
    return _graph.lazy_result("resize-volume", source, job, chunks, None)


def _refuse_splines(interpolation: object) -> None:
    if isinstance(interpolation, str) and interpolation == "bspline3":
        raise ValueError(
            "interpolation is 'bspline3', whose prefilter mixes all voxels, so pyacl.dask cannot do it in chunks; "
            "'catmull_rom' is the closest that it can"
        )


def _job(
    call: _calls.Call,
    run: Callable[[Job, Any, Patch, Patch], None],
    reaches: Sequence[Reach],
    leading: tuple[int, ...],
    options: dict[str, Any],
) -> Job:
    axis = len(call.shape) - 3
    return Job(
        run=run,
        reaches=np.array(reaches, object).reshape((1,) * (axis - len(leading)) + leading + (1, 1, 1)),
        options=copy.deepcopy(options),
        shape=call.shape,
        dtype=call.dtype,
        source_size=call.source_shape,
        source_dtype=call.volumes.array.dtype,
        axis=axis,
    )


def _whole_source(job: Job, window: Patch) -> _core._StandIn:
    return _core._StandIn(window.array.shape[:-3] + job.source_size, window.array.dtype)


def _run_warp(job: Job, reach: AffineReach, window: Patch, target: Patch) -> None:
    whole = _whole_source(job, window)
    call = _calls.check_warp_affine(whole, reach.matrix, inverse=True, shape=job.shape[-3:], **job.options)
    call.run_part(window.array, window.origin, target.array, target.origin)


def _run_resize(job: Job, reach: ResizeReach, window: Patch, target: Patch) -> None:
    call = _calls.check_resize(_whole_source(job, window), job.shape[-3:], **job.options)
    call.run_part(window.array, window.origin, target.array, target.origin)
