"""The functions that make matrices and maps."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core
from pyacl._matrices import cos_and_sin
from pyacl.cv2._constants import CV_16SC2, CV_32FC1, CV_32FC2, DECOMP_LU

if TYPE_CHECKING:
    from typing import SupportsIndex

    from numpy.typing import ArrayLike, NDArray

__all__ = [
    "getAffineTransform",
    "getPerspectiveTransform",
    "getRotationMatrix2D",
    "initUndistortRectifyMap",
    "invertAffineTransform",
]

# OpenCV 4 numbers its types of two channels differently.
_OLDER_TYPES = {11: CV_16SC2, 13: CV_32FC2}


def getRotationMatrix2D(center: ArrayLike, angle: float, scale: float) -> NDArray[np.float64]:
    """Return the matrix that turns and scales an image about a point, as ``cv2.getRotationMatrix2D`` does.

    Parameters
    ----------
    center : (float, float)
        The point (x, y) that stays put. It is rounded to float32.
    angle : float
        Degrees, counter-clockwise.
    scale : float
        Above 1 enlarges.

    Returns
    -------
    ndarray
        2x3.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.getRotationMatrix2D((1, 1), 90, 1).tolist()
    [[0.0, 1.0, 0.0], [-1.0, 0.0, 2.0]]
    """
    x, y = _read_points(center, "center", 1)
    degrees, factor = _core._cv_real(angle, "angle"), _core._cv_real(scale, "scale")
    if not (math.isfinite(degrees) and math.isfinite(factor)):
        raise ValueError(f"angle is {angle!r} and scale is {scale!r}, but both must be finite")
    cos, sin = cos_and_sin(degrees)
    cos, sin = cos * factor + 0.0, sin * factor + 0.0  # adding turns -0.0 into 0.0
    return np.array([[cos, sin, (1 - cos) * x - sin * y], [0.0 - sin, cos, sin * x + (1 - cos) * y]])


def getAffineTransform(src: ArrayLike, dst: ArrayLike) -> NDArray[np.float64]:
    """Return the matrix that takes three points to three others, as ``cv2.getAffineTransform`` does.

    Parameters
    ----------
    src, dst : array_like
        Three points (x, y) each. They are rounded to float32.

    Returns
    -------
    ndarray
        2x3, and zero if the points of `src` lie on one line.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.getAffineTransform([[0, 0], [1, 0], [0, 1]], [[5, 7], [7, 7], [5, 10]]).tolist()
    [[2.0, 0.0, 5.0], [0.0, 3.0, 7.0]]
    """
    before, after = _read_points(src, "src", 3), _read_points(dst, "dst", 3)
    weights = _core._inverse(_as_columns(before)) or [0.0] * 9
    return np.array(_product(_as_columns(after), weights)[:6]).reshape(2, 3)


def getPerspectiveTransform(
    src: ArrayLike, dst: ArrayLike, solveMethod: SupportsIndex = DECOMP_LU
) -> NDArray[np.float64]:
    """Return the homography that takes four points to four others, as ``cv2.getPerspectiveTransform`` does.

    Parameters
    ----------
    src, dst : array_like
        Four points (x, y) each, of which no three lie on one line. They are rounded to float32.
    solveMethod : int
        Has no effect.

    Returns
    -------
    ndarray
        3x3, with a last entry of 1 unless that entry is 0.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> square = np.float32([[0, 0], [1, 0], [0, 1], [1, 1]])
    >>> cv2.getPerspectiveTransform(square, 2 * square + 1).tolist()
    [[2.0, 0.0, 1.0], [0.0, 2.0, 1.0], [0.0, 0.0, 1.0]]
    """
    _, from_before = _projective_frame(src, "src")
    to_after, _ = _projective_frame(dst, "dst")
    matrix = _product(to_after, from_before)
    scale = matrix[8] or math.hypot(*matrix)
    return np.array([value / scale + 0.0 for value in matrix]).reshape(3, 3)


def invertAffineTransform(M: ArrayLike, iM: NDArray[Any] | None = None) -> NDArray[Any]:
    """Invert an affine matrix, as ``cv2.invertAffineTransform`` does.

    Parameters
    ----------
    M : array_like
        2x3.
    iM : ndarray, optional
        Where to write the result. One of another shape or dtype is ignored.

    Returns
    -------
    ndarray
        2x3, and zero if `M` is singular. It is float32 if `M` is, and else float64.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.invertAffineTransform([[2, 1, 4], [2, 2, 6]]).tolist()
    [[1.0, -0.5, -1.0], [-1.0, 1.0, -2.0]]
    """
    dtype = np.float32 if getattr(M, "dtype", None) == np.float32 else np.float64
    return _into(iM, np.array(_core._cv_invert_affine(M), dtype).reshape(2, 3))


def initUndistortRectifyMap(
    cameraMatrix: ArrayLike,
    distCoeffs: ArrayLike | None,
    R: ArrayLike | None,
    newCameraMatrix: ArrayLike | None,
    size: _core._Integers,
    m1type: SupportsIndex,
    map1: NDArray[Any] | None = None,
    map2: NDArray[Any] | None = None,
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Return the maps that undo a calibrated lens, as ``cv2.initUndistortRectifyMap`` does.

    Parameters
    ----------
    cameraMatrix : array_like
        3x3.
    distCoeffs : array_like or None
        A row or column of 4, 5, 8, 12 or 14 coefficients.
    R : array_like or None
        The 3x3 rotation of a stereo rectification.
    newCameraMatrix : array_like or None
        3x3 or 3x4, for the corrected image. None is `cameraMatrix` with its centre in the middle of the image.
    size : (int, int)
        The (width, height) of the corrected image.
    m1type : int
        ``CV_32FC1`` for x and y apart, ``CV_32FC2`` for both in the first map, or ``CV_16SC2`` for fixed point.
    map1, map2 : ndarray, optional
        Where to write the maps. One of another shape or dtype is ignored.

    Returns
    -------
    map1, map2 : ndarray
        For `remap`. With ``CV_32FC2``, the second is None.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> camera = [[1, 0, 1], [0, 1, 0], [0, 0, 1]]
    >>> cv2.initUndistortRectifyMap(camera, [-0.25, 0, 0, 0], None, camera, (3, 1), cv2.CV_32FC1)[0]
    array([[0.25, 1.  , 1.75]], dtype=float32)
    """
    given = _core._cv_integer(False, m1type, "m1type", 0)
    form = CV_16SC2 if given <= 0 else _OLDER_TYPES.get(given, given)
    if form not in (CV_32FC1, CV_32FC2, CV_16SC2):
        raise ValueError(f"m1type is {given}, which is not supported: it must be CV_32FC1, CV_32FC2 or CV_16SC2")
    maps = _core._cv_rectifying_maps(cameraMatrix, distCoeffs, R, newCameraMatrix, size)
    if form == CV_32FC2:
        return _into(map1, _core.nchw_to_nhwc(maps)), None
    first, second = _core._cv_fixed_point_maps(maps) if form == CV_16SC2 else (maps[0], maps[1])
    return _into(map1, first), _into(map2, second)


def _into(given: NDArray[Any] | None, result: NDArray[Any]) -> NDArray[Any]:
    if isinstance(given, np.ndarray) and given.shape == result.shape and given.dtype == result.dtype:
        return _core.ascontiguousarray(result, out=given)
    return result


def _read_points(points: ArrayLike, name: str, count: int) -> list[float]:
    """Return x and y of each point in turn."""
    array = _core._as_real_array(points, name)
    numbers: list[float] = array.astype(np.float32, copy=False).ravel().tolist()
    if len(numbers) != 2 * count or array.shape[-1] != 2 or not math.isfinite(sum(numbers)):
        expected = f"{count} finite points" if count > 1 else "a finite point"
        raise ValueError(f"{name} is {points!r}, but must be {expected} (x, y)")
    return numbers


def _as_columns(points: list[float]) -> list[float]:
    """Return the 3x3 matrix whose columns are the first three points, as (x, y, 1)."""
    return [*points[0:6:2], *points[1:6:2], 1.0, 1.0, 1.0]


def _product(left: list[float], right: list[float]) -> list[float]:
    """Multiply 3x3 matrices. The operator @ would round differently from one BLAS to the next."""
    return [
        left[i] * right[j] + left[i + 1] * right[j + 3] + left[i + 2] * right[j + 6] + 0.0
        for i in (0, 3, 6)
        for j in (0, 1, 2)
    ]


def _projective_frame(points: ArrayLike, name: str) -> tuple[list[float], list[float]]:
    """Return the homography that takes the three axes and (1, 1, 1) to four points, and its inverse."""
    numbers = _read_points(points, name, 4)
    columns, (x, y) = _as_columns(numbers), numbers[6:]
    if weights := _core._inverse(columns):
        shares = [weights[i] * x + weights[i + 1] * y + weights[i + 2] for i in (0, 3, 6)]  # of the fourth point
        frame = [value * share for value, share in zip(columns, 3 * shares, strict=True)]
        if inverse := _core._inverse(frame):
            return frame, inverse
    raise ValueError(f"{name} is {points!r}, but three points on one line are not supported")
