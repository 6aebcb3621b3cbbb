"""The rules for `fill`, which `nodata` shares."""

import math
import numbers
from typing import Any

import numpy as np


def fill_pixel(fill: Any, dtype: np.dtype[Any], channels: int, name: str = "fill") -> np.ndarray[Any, Any]:
    """Return `fill` as one value of `dtype` per channel. Errors call it `name`."""
    # As objects, Python's integers keep every digit beside floats.
    given = np.array(fill, dtype=object) if isinstance(fill, (list, tuple)) else np.asarray(fill)
    if given.shape not in ((), (channels,)):
        raise ValueError(f"{name} is {fill!r}, but must be one number, or one for each of {channels} channels")
    values = [value.item() if isinstance(value, (np.generic, np.ndarray)) else value for value in given.flat]
    allowed = numbers.Complex if dtype.kind == "c" else numbers.Real
    if not all(isinstance(value, allowed) for value in values):
        raise TypeError(f"{name} is {fill!r}, but must hold numbers that suit the dtype {dtype}")
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not all(low <= value <= high and value == int(value) for value in values):
            raise ValueError(f"{name} is {fill!r}, but {dtype} holds only whole numbers from {low} to {high}")
        values = [int(value) for value in values]
    pixel = np.zeros(channels, dtype)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            pixel[:] = values
            fits = all(map(_survived, values, pixel.tolist()))
    except (OverflowError, ValueError):
        fits = False
    if not fits:
        raise ValueError(f"{name} is {fill!r}, but must be within the range of {dtype}")
    return pixel


def _survived(given: Any, stored: Any) -> bool:
    """Whether a number was at most rounded: a finite part stays finite, and an integer type holds it exactly."""
    if isinstance(stored, int):
        return bool(given == stored)
    parts = (given.real, stored.real), (given.imag, stored.imag)
    return all(abs(after) < math.inf for before, after in parts if abs(before) < math.inf)
