"""The functions on images. Their work is done in pyacl/_bindings/opencv_*.pxi, which `patch` calls too."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyacl import _core
from pyacl.cv2._constants import ALGO_HINT_DEFAULT, BORDER_CONSTANT, INTER_LINEAR

if TYPE_CHECKING:
    from typing import SupportsIndex

    from numpy.typing import ArrayLike, NDArray

    _Image = NDArray[Any]

__all__ = ["cvtColor", "flip", "remap", "resize", "rotate", "transpose", "undistort", "warpAffine", "warpPerspective"]


def resize(
    src: ArrayLike,
    dsize: _core._Integers | None,
    dst: _Image | None = None,
    fx: float = 0,
    fy: float = 0,
    interpolation: SupportsIndex = INTER_LINEAR,
) -> _Image:
    """Resize an image as ``cv2.resize`` does, without antialiasing.

    Parameters
    ----------
    src : array_like
        (H, W) or (H, W, C).
    dsize : (int, int) or None
        The result's (width, height). With None or (0, 0), it is that of `src` times `fx` and `fy`, rounded.
    dst : ndarray, optional
        Where to write the result. One of another shape or dtype is ignored.
    fx, fy : float
        The factors across and down, where there is no `dsize`.
    interpolation : int
        One of the ``INTER_`` constants.

    Returns
    -------
    ndarray
        `dst`, or a new array without a last axis of 1.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.resize(np.uint8([[0, 1, 2, 3, 4, 5]]), (2, 1), interpolation=cv2.INTER_NEAREST)
    array([[0, 3]], dtype=uint8)
    """
    return _core._cv_resize(False, src, dsize, dst, fx, fy, interpolation)


def remap(
    src: ArrayLike,
    map1: ArrayLike,
    map2: ArrayLike | None,
    interpolation: SupportsIndex,
    dst: _Image | None = None,
    borderMode: SupportsIndex = BORDER_CONSTANT,
    borderValue: ArrayLike = 0,
    hint: SupportsIndex = ALGO_HINT_DEFAULT,
) -> _Image:
    """Read an image at the places that maps give, as ``cv2.remap`` does.

    Parameters
    ----------
    src, dst
        As in `resize`.
    map1, map2 : array_like
        x and y, each (h, w); or (h, w, 2) and None; or the int16 and uint16 pair of ``CV_16SC2``.
    interpolation : int
        ``INTER_NEAREST``, ``INTER_LINEAR``, ``INTER_CUBIC`` or ``INTER_LANCZOS4``; ``INTER_AREA`` means linear. With
        ``WARP_RELATIVE_MAP`` added, the maps are offsets.
    borderMode : int
        One of the ``BORDER_`` constants.
    borderValue : float or sequence of float
        Up to four numbers, rounded and saturated to the dtype. Those left out are 0, so 114 is (114, 0, 0).
    hint : int
        Has no effect.

    Returns
    -------
    ndarray
        As in `resize`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.remap(np.uint8([[0, 100]]), np.float32([[0.25, 1]]), np.float32([[0, 0]]), cv2.INTER_LINEAR)
    array([[ 25, 100]], dtype=uint8)
    """
    return _core._cv_remap(False, src, map1, map2, interpolation, dst, borderMode, borderValue, hint)


def warpAffine(
    src: ArrayLike,
    M: ArrayLike,
    dsize: _core._Integers | None,
    dst: _Image | None = None,
    flags: SupportsIndex = INTER_LINEAR,
    borderMode: SupportsIndex = BORDER_CONSTANT,
    borderValue: ArrayLike = 0,
    hint: SupportsIndex = ALGO_HINT_DEFAULT,
) -> _Image:
    """Warp an image by an affine matrix, as ``cv2.warpAffine`` does.

    Parameters
    ----------
    M : array_like
        2x3, source to output.
    dsize : (int, int) or None
        The result's (width, height). With None or (0, 0), it is that of `src`.
    flags : int
        An interpolation of `remap`. With ``WARP_INVERSE_MAP`` added, `M` maps output to source.
    src, dst, borderMode, borderValue, hint
        As in `remap`.

    Returns
    -------
    ndarray
        As in `resize`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.warpAffine(np.uint8([[[1, 2, 3]]]), [[1, 0, 1], [0, 1, 0]], (2, 1), borderValue=114).tolist()
    [[[114, 0, 0], [1, 2, 3]]]
    """
    return _core._cv_warp_affine(False, src, M, dsize, dst, flags, borderMode, borderValue, hint)


def warpPerspective(
    src: ArrayLike,
    M: ArrayLike,
    dsize: _core._Integers | None,
    dst: _Image | None = None,
    flags: SupportsIndex = INTER_LINEAR,
    borderMode: SupportsIndex = BORDER_CONSTANT,
    borderValue: ArrayLike = 0,
    hint: SupportsIndex = ALGO_HINT_DEFAULT,
) -> _Image:
    """Warp an image by a homography, as ``cv2.warpPerspective`` does.

    Parameters
    ----------
    M : array_like
        3x3, source to output.
    src, dsize, dst, flags, borderMode, borderValue, hint
        As in `warpAffine`.

    Returns
    -------
    ndarray
        As in `resize`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.warpPerspective(np.uint8([[0, 100]]), np.diag([1, 1, 0.5]), (3, 1))
    array([[  0,  50, 100]], dtype=uint8)
    """
    return _core._cv_warp_perspective(False, src, M, dsize, dst, flags, borderMode, borderValue, hint)


def undistort(
    src: ArrayLike,
    cameraMatrix: ArrayLike,
    distCoeffs: ArrayLike | None,
    dst: _Image | None = None,
    newCameraMatrix: ArrayLike | None = None,
) -> _Image:
    """Undo a calibrated lens, as ``cv2.undistort`` does. For many frames, make the maps once and use `remap`.

    Parameters
    ----------
    cameraMatrix, distCoeffs
        As in `initUndistortRectifyMap`.
    newCameraMatrix : array_like, optional
        That of the corrected image, `cameraMatrix` by default.
    src, dst
        As in `resize`.

    Returns
    -------
    ndarray
        As in `resize`, with the size of `src`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.undistort(np.uint8([[0, 100, 200]]), [[1, 0, 1], [0, 1, 0], [0, 0, 1]], [-0.2, 0, 0, 0])
    array([[ 20, 100, 180]], dtype=uint8)
    """
    return _core._cv_undistort(False, src, cameraMatrix, distCoeffs, dst, newCameraMatrix)


def transpose(src: ArrayLike, dst: _Image | None = None) -> _Image:
    """Swap an image's rows and columns, as ``cv2.transpose`` does.

    Parameters
    ----------
    src, dst
        As in `resize`.

    Returns
    -------
    ndarray
        As in `resize`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.transpose(np.zeros((480, 640, 3), np.uint8)).shape
    (640, 480, 3)
    """
    return _core._cv_transpose(False, src, dst)


def flip(src: ArrayLike, flipCode: SupportsIndex, dst: _Image | None = None) -> _Image:
    """Mirror an image, as ``cv2.flip`` does.

    Parameters
    ----------
    flipCode : int
        0 turns it upside down, a positive code swaps left and right, and a negative one does both.
    src, dst
        As in `resize`.

    Returns
    -------
    ndarray
        As in `resize`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.flip(np.uint8([[1, 2, 3]]), 1)
    array([[3, 2, 1]], dtype=uint8)
    """
    return _core._cv_flip(False, src, flipCode, dst)


def rotate(src: ArrayLike, rotateCode: SupportsIndex, dst: _Image | None = None) -> _Image:
    """Turn an image by quarters, as ``cv2.rotate`` does.

    Parameters
    ----------
    rotateCode : int
        One of the ``ROTATE_`` constants.
    src, dst
        As in `resize`.

    Returns
    -------
    ndarray
        As in `resize`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.rotate(np.uint8([[1, 2], [3, 4]]), cv2.ROTATE_90_CLOCKWISE).tolist()
    [[3, 1], [4, 2]]
    """
    return _core._cv_rotate(False, src, rotateCode, dst)


def cvtColor(
    src: ArrayLike,
    code: SupportsIndex,
    dst: _Image | None = None,
    dstCn: SupportsIndex = 0,
    hint: SupportsIndex = ALGO_HINT_DEFAULT,
) -> _Image:
    """Reorder an image's channels, or turn YUV into RGB or BGR, as ``cv2.cvtColor`` does.

    Parameters
    ----------
    src : array_like
        uint8, uint16 or float32 for a reorder. YUV is uint8, in OpenCV's shapes.
    code : int
        One of this module's ``COLOR_`` constants.
    dstCn : int
        3 or 4 channels, in place of the code's own number. A new alpha is opaque.
    dst, hint
        As in `remap`.

    Returns
    -------
    ndarray
        As in `resize`.

    Examples
    --------
    >>> import pyacl.cv2 as cv2
    >>> cv2.cvtColor(np.uint8([[[1, 2, 3]]]), cv2.COLOR_BGR2RGBA).tolist()
    [[[3, 2, 1, 255]]]
    """
    return _core._cv_convert_colour(False, src, code, dst, dstCn, hint)
