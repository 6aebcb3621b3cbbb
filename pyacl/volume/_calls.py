"""Calls whose arguments keep every rule. They have read no voxel and allocated nothing.

A call runs as a whole or, for `pyacl.dask`, in parts that have the same bytes.
"""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core
from pyacl.volume import _arguments

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

ORIGIN = (0, 0, 0)


class Call:
    """`shape` and `dtype` are the result's."""

    def __init__(self, volumes: _core._Volumes, shape: tuple[int, ...], dtype: np.dtype[Any], out: object) -> None:
        self.volumes, self.shape, self.dtype, self.out = volumes, shape, dtype, out
        self.source_shape = volumes.array.shape[-3:]
        self.target = None if out is None else _core._volume_out(out, shape, dtype)
        if 0 in self.source_shape and 0 not in shape:
            raise ValueError(f"src has shape {volumes.array.shape}, but needs at least one voxel to sample from")

    def run(self) -> NDArray[Any]:
        """Return what the public function returns."""
        target = np.empty(self.shape, self.dtype) if self.target is None else self.target
        self.run_part(self.volumes.array, ORIGIN, target, ORIGIN)
        return _core._finished(target, self.out)

    def run_part(
        self, window: NDArray[Any], source_origin: Sequence[int], out: NDArray[Any], output_origin: Sequence[int]
    ) -> NDArray[Any]:
        """Fill `out`, a box of the result in native byte order, from `window`, a box of the source.

        Both have all the leading axes. The window must hold every tap that lies in the source. Maps, periodic borders
        and "bspline3" take only the whole.
        """
        if out.size:
            self._fill(window, source_origin, out, output_origin)
        return out

    def _fill(
        self, window: NDArray[Any], source_origin: Sequence[int], out: NDArray[Any], output_origin: Sequence[int]
    ) -> None:
        raise NotImplementedError


class Warp(Call):
    """It has either `matrices`, (..., 3, 4) from output to source, or three `maps`."""

    def __init__(
        self,
        volumes: _core._Volumes,
        shape: tuple[int, ...],
        border: object,
        fill: object,
        out: object,
        *,
        matrices: NDArray[np.float64] | None = None,
        maps: tuple[NDArray[Any], ...] = (),
        relative: bool = False,
    ) -> None:
        self.matrices, self.maps, self.relative = matrices, maps, relative
        self.borders, self.fill = _arguments.read_borders(border), volumes.fill(fill)
        if volumes.interpolation == "bspline3" and not np.isfinite(np.frombuffer(self.fill, volumes.dtype)[0]):
            # The prefilter would spread such a fill over the whole volume.
            self.borders = tuple("cutoff" if name == "constant" else name for name in self.borders)
        leading = volumes.array.shape[:-3]
        if matrices is not None and matrices.ndim > 2:
            leading = _arguments.common_leading(src=leading, matrix=matrices.shape[:-2])
        super().__init__(volumes, leading + shape, volumes.dtype, out)

    def _fill(
        self, window: NDArray[Any], source_origin: Sequence[int], out: NDArray[Any], output_origin: Sequence[int]
    ) -> None:
        window = self.volumes.readable(window, out, False)[(None,) * (out.ndim - window.ndim)]
        matrices = None if self.matrices is None else self.matrices[(None,) * (out.ndim - 1 - self.matrices.ndim)]
        maps = tuple(each.copy() if np.may_share_memory(each, out) else each for each in self.maps)
        self.volumes.warp(
            window, source_origin, out, output_origin, matrices, maps, self.relative, self.borders, self.fill
        )


class Resize(Call):
    def __init__(self, volumes: _core._Volumes, shape: tuple[int, ...], antialias: bool, out: object) -> None:
        self.antialias = antialias
        super().__init__(volumes, volumes.array.shape[:-3] + shape, volumes.dtype, out)

    def taps(self, axis: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the source indices [first, stop) that each output may read along one of the last three axes."""
        size, length = self.source_shape[axis], self.shape[axis - 3]
        if self.volumes.interpolation != "label" or length == 0:
            return self.volumes.taps(size, length, self.antialias)
        slope, shift = self._matrix()[axis, [axis, 3]]
        centres, slack = slope * np.arange(length) + shift, 2.0**-12  # a warp's bound on its coordinates
        first, last = (np.floor(centres + step).astype(np.int64).clip(0, size - 1) for step in (-slack, 1 + slack))
        return first, last + 1

    def _matrix(self) -> NDArray[np.float64]:
        scales = np.divide(self.source_shape, np.maximum(self.shape[-3:], 1))
        return np.column_stack([np.diag(scales), (scales - 1) / 2])

    def _fill(
        self, window: NDArray[Any], source_origin: Sequence[int], out: NDArray[Any], output_origin: Sequence[int]
    ) -> None:
        if self.volumes.interpolation == "label":  # is not widened, and so is a warp
            warp = Warp(self.volumes, self.shape[-3:], "edge", 0, None, matrices=self._matrix())
            warp.run_part(window, source_origin, out, output_origin)
            return
        window = self.volumes.readable(window, out, False)
        self.volumes.resize(
            window, source_origin, out, output_origin, self.source_shape, self.shape[-3:], self.antialias
        )


class ResizeArgmax(Call):
    """The source's fourth axis from the end holds the channels."""

    BLOCK_BYTES = 4 << 20  # that NumPy works on at a time

    def __init__(
        self, volumes: _core._Volumes, shape: tuple[int, ...], antialias: bool, dtype: object, out: object
    ) -> None:
        self.antialias = antialias
        *leading, self.channels = volumes.array.shape[:-3]
        super().__init__(volumes, (*leading, *shape), _arguments.read_index_dtype(dtype, self.channels), out)
        if self.channels == 0:
            raise ValueError(f"scores has shape {volumes.array.shape}, but needs at least one channel")

    def _fill(
        self, window: NDArray[Any], source_origin: Sequence[int], out: NDArray[Any], output_origin: Sequence[int]
    ) -> None:
        window = self.volumes.readable(window, out, True)
        fits_a_double = window.dtype.kind in "biuf" and window.itemsize <= (8 if window.dtype.kind == "f" else 4)
        if fits_a_double and self.volumes.interpolation != "label":
            self.volumes.resize(
                window, source_origin, out, output_origin, self.source_shape, self.shape[-3:], self.antialias
            )
        else:
            self._fill_by_blocks(window, out)

    def _fill_by_blocks(self, scores: NDArray[Any], out: NDArray[Any]) -> None:
        """For what the engine cannot compare."""
        size = list(out.shape[-3:])
        voxel_bytes = 2 * self.channels * scores.itemsize + 8  # argmax copies the scores, and returns int64
        while math.prod(size) > 1 and math.prod(size) * voxel_bytes > self.BLOCK_BYTES:
            size[size.index(max(size))] = (max(size) + 1) // 2
        starts = [range(0, length, step) for length, step in zip(out.shape[-3:], size, strict=True)]
        for item in np.ndindex(out.shape[:-3]):
            interpolations = _arguments.RESIZE_INTERPOLATIONS
            volumes = _arguments.read_volumes(scores[item], self.volumes.interpolation, interpolations, None, None)
            resize = Resize(volumes, self.shape[-3:], self.antialias, None)
            for origin in itertools.product(*starts):
                part = out[item][tuple(slice(start, start + step) for start, step in zip(origin, size, strict=True))]
                block = np.empty((self.channels, *part.shape), resize.dtype)
                part[...] = resize.run_part(volumes.array, ORIGIN, block, origin).argmax(0)


def check_warp_affine(
    src: object,
    matrix: object,
    *,
    inverse: object,
    shape: object = None,
    interpolation: object = "linear",
    border: object = "constant",
    fill: object = 0,
    nodata: object = None,
    dtype: object = None,
    out: object = None,
) -> Warp:
    volumes = _arguments.read_volumes(src, interpolation, _arguments.WARP_INTERPOLATIONS, dtype, nodata)
    matrices = _arguments.read_matrices(matrix, "matrix")
    if not _core._read_flag(inverse, "inverse"):
        matrices = _arguments.undone_after(matrices, np.eye(3, 4), "matrix")
    if shape is None:
        like = volumes.array if out is None else _core._volume_out(out, None, None)
        shape = (like if like.ndim >= 3 else volumes.array).shape[-3:]
    return Warp(volumes, _arguments.read_shape(shape), border, fill, out, matrices=matrices)


def check_resize(
    src: object,
    shape: object,
    *,
    interpolation: object = "linear",
    antialias: object = True,
    nodata: object = None,
    dtype: object = None,
    out: object = None,
) -> Resize:
    volumes = _arguments.read_volumes(src, interpolation, _arguments.RESIZE_INTERPOLATIONS, dtype, nodata)
    return Resize(volumes, _arguments.read_shape(shape), _core._read_flag(antialias, "antialias"), out)
