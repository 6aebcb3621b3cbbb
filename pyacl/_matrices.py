"""`rotation_matrix`, with the same bits on every platform."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

# Pickles of release 0.1 look for the two public functions here.
from pyacl._core import _as_finite_numbers, transform_boxes, transform_points  # noqa: F401

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def rotation_matrix(center: ArrayLike, angle: float, scale: float = 1.0) -> NDArray[np.float64]:
    """Return the matrix that turns and scales an image about a point. It is exact at multiples of 90 degrees.

    Parameters
    ----------
    center : (float, float)
        The point (x, y) that stays put. The middle of an image is ``((W - 1) / 2, (H - 1) / 2)``.
    angle : float
        Degrees, counter-clockwise.
    scale : float
        Above 1 enlarges.

    Returns
    -------
    ndarray
        3x3, source to output.

    Examples
    --------
    >>> pyacl.rotation_matrix((1, 1), 90)
    array([[ 0.,  1.,  0.],
           [-1.,  0.,  2.],
           [ 0.,  0.,  1.]])
    """
    x, y = _as_finite_numbers(center, "center", 2, "two finite numbers (x, y)")
    (degrees,) = _as_finite_numbers(angle, "angle", 0, "a finite number")
    (factor,) = _as_finite_numbers(scale, "scale", 0, "a finite number")
    cos, sin = (factor * value for value in cos_and_sin(degrees))
    matrix = np.array([[cos, sin, (1 - cos) * x - sin * y], [-sin, cos, sin * x + (1 - cos) * y], [0, 0, 1]])
    matrix += 0.0  # turns -0.0 into 0.0
    return matrix


def cos_and_sin(degrees: float) -> tuple[float, float]:
    """Sum Taylor series, because the last bit of `math.sin` differs between platforms."""
    turn = math.fmod(degrees, 360)
    quarters = round(turn / 90)
    x = math.radians(turn - 90 * quarters)
    cos = sin = 1.0
    for n in range(20, 0, -2):
        cos, sin = 1 - cos * x * x / (n * (n - 1)), 1 - sin * x * x / (n * (n + 1))
    sin *= x
    return [(cos, sin), (-sin, cos), (-cos, -sin), (sin, -cos)][quarters % 4]
