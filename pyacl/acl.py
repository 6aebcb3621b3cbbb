"""Arm Compute Library's remap, affine warp and permute, with its conventions and its float32 arithmetic.

These are for porting code from ACL, or checking a device against it. Their rules differ from the main API's. They give
the bits of a build that fuses no multiplication with an addition. Compilers for Arm and GPUs usually do fuse, and their
bilinear results can then differ by one level.

Examples
--------
>>> from pyacl import acl
>>> acl.remap(np.array([[10, 20]], np.uint8), [[-0.9, 1.9]], [[0, 0]], "nearest_neighbor")
array([[10, 20]], dtype=uint8)
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

__all__ = ["permute", "remap", "warp_affine"]


def remap(
    src: ArrayLike,
    map_x: ArrayLike,
    map_y: ArrayLike,
    policy: str,
    border_mode: str = "constant",
    constant_border_value: int = 0,
    *,
    out: Any = None,
) -> Any:
    """Resample planes through maps, as NERemapKernel does.

    Parameters
    ----------
    src : array_like
        uint8 of shape (..., H, W). Leading axes are independent planes.
    map_x, map_y : array_like
        float32 of shape (h, w), or one per plane. Other real types are rounded to float32 first.
    policy : {"nearest_neighbor", "bilinear"}
        Nearest truncates the coordinates toward zero. Bilinear truncates its float32 sum.
    border_mode : {"constant", "undefined"}
        Undefined is computed as constant.
    constant_border_value : int
        From 0 to 255.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        uint8 of shape (..., h, w), or `out`.

    Examples
    --------
    >>> from pyacl import acl
    >>> acl.remap(np.array([[10, 20]], np.uint8), [[0.59]], [[0]], "bilinear")
    array([[15]], dtype=uint8)
    """
    planes = _core._acl_planes(src, policy)
    x, y = _as_float32(map_x, "map_x"), _as_float32(map_y, "map_y")
    if x.shape != y.shape or x.ndim < 2 or x.shape[:-2] not in ((), planes.shape[:-2]):
        raise ValueError(
            f"map_x and map_y have shapes {x.shape} and {y.shape}, but both must be (h, w), "
            f"or one such for each plane of src, which has shape {planes.shape}"
        )
    return _core._acl_sample(planes, x, y, x.shape[-2:], policy, border_mode, constant_border_value, out)


def warp_affine(
    src: ArrayLike,
    matrix: ArrayLike,
    policy: str,
    border_mode: str = "constant",
    constant_border_value: int = 0,
    *,
    shape: Sequence[int] | None = None,
    out: Any = None,
) -> Any:
    """Warp planes as CLWarpAffineKernel does on a device that fuses no operations.

    Parameters
    ----------
    src : array_like
        uint8 of shape (..., H, W). Leading axes are independent planes.
    matrix : sequence of float
        6 or 9 numbers that begin (a, d, b, e, c, f), each cut to six significant digits. Output column u and row v
        read ``x = u*a + (v*b + c)``, ``y = u*d + (v*e + f)``.
    policy : {"nearest_neighbor", "bilinear"}
        Nearest floors the coordinates. Bilinear truncates its float32 sum.
    border_mode : {"constant", "replicate", "undefined"}
        Undefined is computed as constant.
    constant_border_value : int
        From 0 to 255.
    shape : (int, int), optional
        The result's (height, width). By default that of `out`, else that of `src`.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        uint8 of shape (..., height, width), or `out`.

    Examples
    --------
    >>> from pyacl import acl
    >>> acl.warp_affine(np.array([[1, 2, 3]], np.uint8), (1, 0, 0, 1, 1, 0), "nearest_neighbor", "replicate")
    array([[2, 3, 3]], dtype=uint8)
    """
    planes = _core._acl_planes(src, policy)
    numbers = _as_float32(matrix, "matrix")
    if numbers.shape not in ((6,), (9,)) or not np.isfinite(numbers[:6]).all():
        raise ValueError(f"matrix is {matrix!r}, but must be a flat sequence of 6 or 9 numbers, finite in float32")
    # ACL hands the coefficients to the OpenCL compiler as text.
    a, d, b, e, c, f = (float(f"{number:g}") for number in numbers[:6].tolist())
    rows = np.array([[a, b, c], [d, e, f], [0, 0, 1]])
    return _core._acl_sample(planes, rows, None, shape, policy, border_mode, constant_border_value, out)


def permute(src: ArrayLike, perm: Sequence[int], *, out: Any = None) -> Any:
    """Permute axes as CpuPermuteKernel does, which numbers them from the fastest.

    Parameters
    ----------
    src : array_like
        Any rank, and any dtype without Python objects.
    perm : sequence of int
        A short vector acts on the last axes. A long one first adds leading axes of length 1.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        A new C-contiguous array, or `out`.

    Examples
    --------
    >>> from pyacl import acl
    >>> acl.permute(np.zeros((8, 3, 48, 64)), (2, 0, 1)).shape  # NCHW to NHWC
    (8, 48, 64, 3)
    """
    array = _core._as_movable(src, "src")
    try:
        order = [operator.index(axis) for axis in perm]
    except TypeError:
        raise TypeError(f"perm is {perm!r}, but must be a sequence of integers") from None
    if sorted(order) != list(range(len(order))):
        raise ValueError(f"perm is {perm!r}, but must be a permutation of 0 to {len(order) - 1}")
    rank = max(array.ndim, len(order))
    order += range(len(order), rank)
    padded = array.reshape((1,) * (rank - array.ndim) + array.shape)
    return _core.transpose(padded, [rank - 1 - axis for axis in reversed(order)], out=out)


def _as_float32(value: ArrayLike, name: str) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return _core._as_real_array(value, name).astype(np.float32, copy=False)
