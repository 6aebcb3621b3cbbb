"""Building matrices, and applying them to points and boxes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl._core import _as_finite_numbers, _as_matrices, _as_real_array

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
    cos, sin = (factor * value for value in _cos_and_sin(degrees))
    matrix = np.array([[cos, sin, (1 - cos) * x - sin * y], [-sin, cos, sin * x + (1 - cos) * y], [0, 0, 1]])
    matrix += 0.0  # turns -0.0 into 0.0
    return matrix


def _cos_and_sin(degrees: float) -> tuple[float, float]:
    """Sum Taylor series, because the last bit of `math.sin` differs between platforms."""
    turn = math.fmod(degrees, 360)
    quarters = round(turn / 90)
    x = math.radians(turn - 90 * quarters)
    cos = sin = 1.0
    for n in range(20, 0, -2):
        cos, sin = 1 - cos * x * x / (n * (n - 1)), 1 - sin * x * x / (n * (n + 1))
    sin *= x
    return [(cos, sin), (-sin, cos), (-cos, -sin), (sin, -cos)][quarters % 4]


def transform_points(points: ArrayLike, matrix: ArrayLike, *, inverse: bool = False) -> NDArray[np.float64]:
    """Move points as a warp with the same matrix moves pixels.

    Parameters
    ----------
    points : array_like
        (..., 2) of (x, y). The centre of the pixel in row i, column j is (j, i).
    matrix : array_like
        2x3 or 3x3. N matrices pair with a first axis of `points` that has length N or 1.
    inverse : bool
        Apply the matrix's inverse.

    Returns
    -------
    ndarray
        (..., 2) of float64.

    Examples
    --------
    >>> pyacl.transform_points([[2, 1]], pyacl.rotation_matrix((1, 1), 90))
    array([[1., 0.]])
    """
    given = _read_rows(points, "points", 2, "(x, y)")
    x, y, _ = _project(given[..., :1], given[..., 1:], _as_matrices(matrix, inverse), "points")
    return np.ascontiguousarray(np.concatenate([x, y], axis=-1))


def transform_boxes(boxes: ArrayLike, matrix: ArrayLike, *, inverse: bool = False) -> NDArray[np.float64]:
    """Return the upright boxes around boxes that a matrix has moved.

    Parameters
    ----------
    boxes : array_like
        (..., 4) of x0, y0, x1, y1. Boxes count pixel edges: the whole image is (0, 0, W, H).
    matrix : array_like
        2x3 or 3x3. N matrices pair with a first axis of `boxes` that has length N or 1.
    inverse : bool
        Apply the matrix's inverse.

    Returns
    -------
    ndarray
        (..., 4) of float64. A box that a perspective's horizon cuts has no bounds, and comes back infinite.

    Examples
    --------
    >>> pyacl.transform_boxes([[0, 0, 2, 1]], pyacl.rotation_matrix((1, 1), 90))
    array([[0., 1., 1., 3.]])
    """
    centred = _read_rows(boxes, "boxes", 4, "(x0, y0, x1, y1)") - 0.5
    corners_x, corners_y = centred[..., [0, 2, 0, 2]], centred[..., [1, 1, 3, 3]]
    x, y, depth = _project(corners_x, corners_y, _as_matrices(matrix, inverse), "boxes")
    around = np.ascontiguousarray(np.stack([x.min(-1), y.min(-1), x.max(-1), y.max(-1)], axis=-1) + 0.5)
    around[(depth.min(-1) <= 0) & (depth.max(-1) >= 0)] = -np.inf, -np.inf, np.inf, np.inf
    return around


def _read_rows(value: ArrayLike, name: str, length: int, meaning: str) -> NDArray[np.float64]:
    array: NDArray[Any] = _as_real_array(value, name)
    if array.shape == (0,):  # an empty list of detections
        array = array.reshape(0, length)
    if array.shape[-1:] != (length,):
        raise ValueError(f"{name} has shape {array.shape}, but must have shape (..., {length}) of {meaning}")
    return array.astype(np.float64)


def _project(
    x: NDArray[np.float64], y: NDArray[np.float64], matrices: NDArray[np.float64], name: str
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Return x, y and the denominator. A matrix product would round differently from one BLAS to the next."""
    if matrices.ndim == 3:
        if x.ndim < 2 or (len(x) != len(matrices) and 1 not in (len(x), len(matrices))):
            raise ValueError(f"{name} must have a first axis of length 1 or {len(matrices)}, one per matrix")
        matrices = matrices.reshape(len(matrices), *[1] * (x.ndim - 1), 3, 3)
    with np.errstate(all="ignore"):
        across, down, depth = (
            matrices[..., i, 0] * x + (matrices[..., i, 1] * y + matrices[..., i, 2]) for i in range(3)
        )
        return across / depth, down / depth, depth
