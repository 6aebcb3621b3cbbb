"""From what the caller passes to a Dask array, reading nothing that is not in memory already."""

# mypy: allow-untyped-calls
from __future__ import annotations

import math
import mmap
import uuid
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from pyacl import _core

if TYPE_CHECKING:
    from numpy.typing import NDArray


def as_dask_array(value: Any, name: str) -> da.Array:
    array: da.Array
    if isinstance(value, _core._Frame):
        raise ValueError(f"{name} is a YUV frame, but pyacl.dask needs an array: {name}.to_rgb()")  # noqa: TRY004
    if _is_lazy(value):
        _core._refuse_masks(value, name)
        array = da.asarray(value)
        _core._refuse_masks(array._meta, name)
    else:
        present = _core._as_array(value, name)
        array = da.from_array(_MemoryMap(present) if _is_mapped(present) else present)
    return array


def with_stand_in(src: Any) -> tuple[da.Array, _core._StandIn]:
    """Return `src` as a Dask array, and what takes its place while a call is checked."""
    source = as_dask_array(src, "src")
    if math.isnan(source.size):
        raise ValueError(f"src has shape {source.shape}, but its size must be known; call src.compute_chunk_sizes()")
    return source, _core._StandIn(source.shape, source.dtype, modes=_core._pillow_modes(src))


def _is_lazy(value: Any) -> bool:
    """Whether Dask reads `value` in parts, as it does its own arrays and those of Zarr, h5py and xarray."""
    if isinstance(value, (list, tuple)):
        return any(isinstance(item, da.Array) for item in value)
    if isinstance(value, np.ndarray):
        return False
    sliceable = hasattr(value, "shape") and isinstance(getattr(value, "dtype", None), np.dtype)
    return sliceable or hasattr(value, "to_dask_array")


def _is_mapped(array: NDArray[Any]) -> bool:
    owner: Any = array
    while hasattr(owner, "base") or isinstance(owner, memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    return isinstance(owner, mmap.mmap)


class _MemoryMap:
    """A memory map that Dask can only slice. Given the array itself, Dask would copy all of it and hash the copy."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim
        self._array = array
        self._token = uuid.uuid4().hex  # the file may change between calls

    def __getitem__(self, index: Any) -> Any:
        return self._array[index]

    def __dask_tokenize__(self) -> str:
        return self._token
