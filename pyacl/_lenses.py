"""`undistort_maps`: from a calibration in OpenCV's form to the lens that the kernels take."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

import numpy as np

from pyacl import _core
from pyacl._matrices import cos_and_sin

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

    _Matrix = NDArray[np.float64]

_COEFFICIENTS = {
    "pinhole": ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "tau_x", "tau_y"),
    "fisheye": ("k1", "k2", "k3", "k4"),
}
_COUNTS = {"pinhole": (4, 5, 8, 12, 14), "fisheye": (4,)}
_DISTORTION_SHAPES = {
    model: [shape for n in counts for shape in ((n,), (1, n), (n, 1), (1, 1, n), (1, n, 1), (n, 1, 1))]
    for model, counts in _COUNTS.items()
}


def undistort_maps(
    camera_matrix: ArrayLike,
    distortion: ArrayLike,
    shape: _core._Integers,
    *,
    model: Literal["pinhole", "fisheye"] = "pinhole",
    rotation: ArrayLike | None = None,
    new_camera_matrix: ArrayLike | None = None,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the maps that undo a calibrated lens, for `remap` or a `RemapPlan`.

    The arguments are those that OpenCV's calibration gives, and the maps are within 0.001 pixel of its
    ``initUndistortRectifyMap``.

    Parameters
    ----------
    camera_matrix : array_like
        3x3, as ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]``. As in OpenCV, only those four numbers place a bent ray.
    distortion : array_like
        One row or column. A pinhole takes the first 4, 5, 8, 12 or 14 of k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3,
        s4, tau_x, tau_y. A fisheye takes k1 to k4.
    shape : (int, int)
        The (height, width) of the corrected image.
    model : {"pinhole", "fisheye"}
        That of ``cv2.calibrateCamera``, or of ``cv2.fisheye.calibrate``.
    rotation : array_like, optional
        Turns the camera's rays into the corrected view's, as stereo rectification does: 3x3, or a vector along the
        axis whose length is the angle in radians.
    new_camera_matrix : array_like, optional
        That of the corrected image, `camera_matrix` by default. Of a 3x4 projection, the last column is not used.

    Returns
    -------
    map_x, map_y : ndarray
        float32 of `shape`. Where a fisheye's ray does not point forward they are infinite, which reads `fill`.

    Examples
    --------
    >>> camera = [[100, 0, 50], [0, 100, 40], [0, 0, 1]]
    >>> map_x, map_y = pyacl.undistort_maps(camera, [-0.2, 0, 0, 0], (81, 101))
    >>> map_x[40, ::25]
    array([ 2.5   , 25.3125, 50.    , 74.6875, 97.5   ], dtype=float32)
    """
    _core._option_index(model, tuple(_COEFFICIENTS), "model")
    terms = _read_distortion(distortion, model)
    camera = _read_finite(camera_matrix, "camera_matrix", [(3, 3)], "3x3")
    (fx, _, cx), (_, fy, cy), last_row = camera.tolist()
    if fx == 0 or fy == 0 or last_row[:2] != [0, 0]:
        raise ValueError(f"camera_matrix is {camera.tolist()}, but must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    view = camera
    if new_camera_matrix is not None:
        view = _read_finite(new_camera_matrix, "new_camera_matrix", [(3, 3), (3, 4)], "3x3 or 3x4")[:, :3]
    if rotation is not None:
        view = _product(view, _read_rotation(rotation))
    to_ray = _core._inverse(view.ravel().tolist())
    if to_ray is None:
        raise ValueError(f"new_camera_matrix times rotation is {view.tolist()}, but must have an inverse")
    to_pixel = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    if terms["tau_x"] or terms["tau_y"]:
        to_pixel = _product(to_pixel, _tilt(terms["tau_x"], terms["tau_y"]))
    return _core._lens_maps(
        shape,
        to_ray=to_ray,
        to_pixel=to_pixel.ravel().tolist(),
        fisheye=model == "fisheye",
        k=[terms[name] for name in ("k1", "k2", "k3", "k4", "k5", "k6")],
        p=[terms[name] for name in ("p1", "p2")],
        prism=[terms[name] for name in ("s1", "s2", "s3", "s4")],
    )


def _read_finite(value: ArrayLike, name: str, shapes: Sequence[tuple[int, ...]], expected: str) -> NDArray[np.float64]:
    array = _core._as_real_array(value, name).astype(np.float64)
    if array.shape not in shapes:
        raise ValueError(f"{name} has shape {array.shape}, but must be {expected}")
    if not all(map(math.isfinite, array.ravel().tolist())):
        raise ValueError(f"{name} is {array.tolist()}, but must be finite")
    return array


def _read_distortion(distortion: ArrayLike, model: str) -> dict[str, float]:
    """Return every coefficient of either model by name. Those not given are 0."""
    counts = " or ".join(map(str, _COUNTS[model]))
    expected = f"a row or column of {counts} coefficients for a {model}"
    given = _read_finite(distortion, "distortion", _DISTORTION_SHAPES[model], expected)
    named = zip(_COEFFICIENTS[model], given.ravel().tolist(), strict=False)
    return dict.fromkeys(_COEFFICIENTS["pinhole"], 0.0) | dict(named)


def _read_rotation(rotation: ArrayLike) -> _Matrix:
    given = _read_finite(rotation, "rotation", [(3, 3), (3,), (1, 3), (3, 1)], "3x3, or a rotation vector of 3")
    if given.shape == (3, 3):
        return given
    x, y, z = given.ravel().tolist()
    angle = math.sqrt(x * x + y * y + z * z)
    cos, sin = _cos_and_sin_of_radians(angle, "rotation")
    # Rodrigues' formula, where `cross` times a vector is the cross product of the unit axis with it.
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / (angle or 1)
    turned: _Matrix = np.eye(3) + sin * cross + (1 - cos) * _product(cross, cross)
    return turned


def _tilt(about_x: float, about_y: float) -> _Matrix:
    """Return the homography onto a sensor that is tilted by these radians. It keeps the optical axis in place."""
    cos_x, sin_x = _cos_and_sin_of_radians(about_x, "distortion")
    cos_y, sin_y = _cos_and_sin_of_radians(about_y, "distortion")
    return np.array([[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]])


def _cos_and_sin_of_radians(angle: float, name: str) -> tuple[float, float]:
    if not math.isfinite(degrees := math.degrees(angle)):
        raise ValueError(f"{name} holds an angle of {angle} radians, but it must be finite in degrees too")
    return cos_and_sin(degrees)


def _product(left: _Matrix, right: _Matrix) -> _Matrix:
    """Multiply 3x3 matrices. The operator @ would round differently from one BLAS to the next."""
    with np.errstate(all="ignore"):
        product: _Matrix = left[:, :1] * right[0] + left[:, 1:2] * right[1] + left[:, 2:] * right[2]
    return product
