"""The rules for `fill`."""

import numbers
from typing import Any

import numpy as np


def fill_pixel(fill: Any, dtype: np.dtype[Any], channels: int) -> np.ndarray[Any, Any]:
    """Return `fill` as one value of `dtype` per channel."""
    # As objects, Python's integers keep every digit beside floats.
    given = np.array(fill, dtype=object) if isinstance(fill, (list, tuple)) else np.asarray(fill)
    if given.shape not in ((), (channels,)):
        raise ValueError(f"fill is {fill!r}, but must be one number, or one for each of {channels} channels")
    values = [value.item() if isinstance(value, (np.generic, np.ndarray)) else value for value in given.flat]
    allowed = numbers.Complex if dtype.kind == "c" else numbers.Real
    if not all(isinstance(value, allowed) for value in values):
        raise TypeError(f"fill is {fill!r}, but must hold numbers that suit the dtype {dtype}")
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not all(low <= value <= high and value == int(value) for value in values):
            raise ValueError(f"fill is {fill!r}, but {dtype} holds only whole numbers from {low} to {high}")
        values = [int(value) for value in values]
    pixel = np.zeros(channels, dtype)
    try:
        with np.errstate(over="ignore"):
            pixel[:] = values
    except OverflowError:
        raise ValueError(f"fill is {fill!r}, but must be within the range of {dtype}") from None
    return pixel
