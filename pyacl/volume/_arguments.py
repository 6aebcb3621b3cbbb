"""The arguments of the functions on volumes, each read by its rule."""

from __future__ import annotations

import operator
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core
from pyacl._format import known_dtype

if TYPE_CHECKING:
    from numpy.typing import NDArray

BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap", "cutoff")
WARP_INTERPOLATIONS = ("nearest", "linear", "cubic", "catmull_rom", "label", "bspline3")
RESIZE_INTERPOLATIONS = (*WARP_INTERPOLATIONS, "area")


def read_volumes(
    src: object, interpolation: object, interpolations: tuple[str, ...], dtype: object, nodata: object
) -> _core._Volumes:
    array = _core._as_array(src, "src")
    if array.ndim < 3:
        raise ValueError(f"src has shape {array.shape}, but must have at least 3 axes: the last three are the volume")
    volumes = _core._Volumes(array, interpolation, interpolations, dtype, nodata)
    if nodata is not None and volumes.interpolation == "bspline3":
        raise ValueError("nodata cannot be used with interpolation='bspline3', whose prefilter mixes all voxels")
    return volumes


def read_shape(shape: Any) -> tuple[int, ...]:
    try:
        given = tuple(shape)
    except TypeError:
        raise TypeError(f"shape must be three lengths, not {shape!r}") from None
    if len(given) != 3:
        raise ValueError(f"shape is {given}, but must be exactly three lengths: those of the last three axes")
    if not all(hasattr(length, "__index__") and not isinstance(length, (bool, np.bool_)) for length in given):
        raise TypeError(f"shape is {given}, but its lengths must be integers")
    lengths = tuple(map(operator.index, given))
    if not all(0 <= length <= sys.maxsize for length in lengths):
        raise ValueError(f"shape is {given}, but its lengths must be from 0 to {sys.maxsize}")
    return lengths


def read_borders(border: object) -> tuple[str, ...]:
    if not isinstance(border, (tuple, list)):
        return (BORDERS[_core._option_index(border, BORDERS, "border")],) * 3
    if len(border) != 3:
        raise ValueError(f"border is {border!r}, but must be one name, or one for each of the last three axes")
    return tuple(BORDERS[_core._option_index(name, BORDERS, "each of three in border")] for name in border)


def read_index_dtype(dtype: object, channels: int) -> np.dtype[Any]:
    known = known_dtype(dtype)
    if known is None or known.kind not in "iu":
        raise (TypeError if known is None else ValueError)(f"dtype is {dtype!r}, but must be an integer type")
    if channels - 1 > np.iinfo(known).max:
        raise ValueError(f"dtype is {dtype!r}, but must be wide enough for the indices of {channels} channels")
    return known.newbyteorder("=")


def read_coordinates(coordinates: Any) -> tuple[NDArray[Any], ...]:
    """Return three maps of one shape, which has three axes."""
    expected = "(3, d, h, w), or three arrays that broadcast to (d, h, w)"
    if not isinstance(coordinates, (tuple, list)):
        array = _core._as_real_array(coordinates, "coordinates")
        if array.ndim != 4 or len(array) != 3:
            hint = "; np.moveaxis(coordinates, -1, 0) brings a last axis of 3 to the front" * (array.shape[3:] == (3,))
            raise ValueError(f"coordinates has shape {array.shape}, but must be {expected}{hint}")
        return tuple(array)
    if len(coordinates) != 3:
        raise ValueError(f"coordinates has {len(coordinates)} items, but must be {expected}")
    maps = [_core._as_real_array(each, "coordinates") for each in coordinates]
    try:
        shape = np.broadcast_shapes(*(each.shape for each in maps))
    except ValueError:
        shape = ()
    if len(shape) != 3:
        shapes = ", ".join(str(each.shape) for each in maps)
        raise ValueError(f"coordinates has the shapes {shapes}, but must be {expected}")
    return tuple(np.broadcast_to(each, shape) for each in maps)


def common_leading(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Broadcast the leading axes of the arguments that are named."""
    rank = max(map(len, shapes.values()))
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes.values()]
    lengths = [set(axis) - {1} for axis in zip(*padded, strict=True)]
    if any(len(axis) > 1 for axis in lengths):
        found = " and ".join(f"{name} has the leading axes {shape}" for name, shape in shapes.items())
        raise ValueError(f"{found}, but they must broadcast")
    return tuple(axis.pop() if axis else 1 for axis in lengths)


# ---- Matrices. They are multiplied element by element, since BLAS gives other bits on other CPUs.


def read_matrices(matrix: object, name: str) -> NDArray[np.float64]:
    """Return (..., 3, 4)."""
    given = _core._as_real_array(matrix, name)
    if given.shape[-2:] not in ((3, 4), (4, 4)):
        hint = "; np.c_[matrix, offset] joins SciPy's two arguments" * (given.shape == (3, 3))
        raise ValueError(f"{name} has shape {given.shape}, but must be 3x4 or 4x4, or an array of those{hint}")
    if not np.isfinite(given).all():
        raise ValueError(f"{name} holds {given[~np.isfinite(given)][0]}, but must be finite")
    last_rows = given[..., 3:, :]
    if last_rows.size and (last_rows != (0, 0, 0, 1)).any():
        wrong = last_rows[(last_rows != (0, 0, 0, 1)).any(-1)][0]
        raise ValueError(f"{name} ends in the row {tuple(wrong.tolist())}, but must end in (0, 0, 0, 1)")
    return np.array(given[..., :3, :], np.float64, order="C")


def inverse_of_linear_part(matrices: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    inverses = _core._inverses(matrices[..., :3])
    singular = np.isnan(inverses[..., 0, 0])
    if singular.any():
        raise ValueError(f"{name} {matrices[singular][0].tolist()} is singular, but must have an inverse")
    return inverses


def undone_after(undone: NDArray[np.float64], first: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    """Return the matrices that apply `first`, and then the inverse of `undone`, which errors call `name`."""
    inverses = inverse_of_linear_part(undone, name)
    with np.errstate(all="ignore"):
        shifted = np.where((False, False, False, True), first - undone, first)
        terms = [inverses[..., :, k, None] * shifted[..., None, k, :] for k in range(3)]
        product: NDArray[np.float64] = np.ascontiguousarray(terms[0] + terms[1] + terms[2])
    if not np.isfinite(product).all():
        raise ValueError(f"{name} has an inverse that overflows, but must have a finite one")
    return product
