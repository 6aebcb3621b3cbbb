"""`estimate_matrix`. Each fit is made on normalised points, for all sets of a batch at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pyacl import _core

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    _Floats = NDArray[np.float64]

_LEAST_POINTS = {"affine": 3, "similarity": 2, "perspective": 4}
_FINEST_DETAIL = 1e-12  # of a coordinate. Finer structure is taken for rounding errors, such as a line's width
_MOST_STEPS = 100  # of a homography's refinement, which usually settles in under ten
_SETTLED_STEP = 1e-10


def estimate_matrix(
    src_points: ArrayLike, dst_points: ArrayLike, kind: Literal["affine", "similarity", "perspective"] = "affine"
) -> NDArray[np.float64]:
    """Return the matrix that takes points as near as it can to others, by least squares in the output.

    Every point counts, so remove outliers first. The last bits of the result may differ between machines.

    Parameters
    ----------
    src_points, dst_points : array_like
        (..., K, 2) of (x, y). The leading axes broadcast, so one template serves many faces.
    kind : {"affine", "similarity", "perspective"}
        A similarity turns, scales and shifts, and never mirrors. It needs 2 points apart; an affine matrix needs 3 that
        are not on a line; a perspective needs 4 of which no 3 are, and has positive denominators at all of them.

    Returns
    -------
    ndarray
        (..., 3, 3), source to output. The last entry is 1, unless a perspective's horizon lies between the origin and
        the points (-1) or passes through it (0).

    Examples
    --------
    >>> pyacl.estimate_matrix([[0, 0], [1, 0]], [[5, 5], [5, 7]], "similarity").round(9) + 0
    array([[ 0., -2.,  5.],
           [ 2.,  0.,  5.],
           [ 0.,  0.,  1.]])
    """
    _core._option_index(kind, tuple(_LEAST_POINTS), "kind")
    given_source, given_target = _read_points(src_points, "src_points"), _read_points(dst_points, "dst_points")
    shape = _paired_shape(given_source.shape, given_target.shape, kind)
    source = _Normalised.of(np.broadcast_to(given_source, shape), "src_points", kind)
    target = _Normalised.of(np.broadcast_to(given_target, shape), "dst_points", kind)
    noise = source.noise + target.noise
    if kind == "perspective":
        fitted = _homography(source.points, target.points, noise)
    else:
        fitted = (
            _similarity(source.points, target.points) if kind == "similarity" else _affine(source.points, target.points)
        )
        _require_inverse(fitted, noise, kind)
    with np.errstate(all="ignore"):
        matrix: _Floats = target.undoing() @ fitted @ source.doing()
        # The denominator at the origin, where that at the points' centre is 1. It is left if the horizon is there.
        at_origin = np.abs(matrix[..., 2:, 2:])
        matrix /= np.where(at_origin > _FINEST_DETAIL, at_origin, 1)
    _refuse(
        ~np.isfinite(matrix).all(axis=(-2, -1)), "src_points and dst_points", "differ in size beyond float64's range"
    )
    return matrix


def _read_points(value: ArrayLike, name: str) -> NDArray[Any]:
    points = _core._as_real_array(value, name)
    if points.ndim < 2 or points.shape[-1] != 2:
        raise ValueError(f"{name} has shape {points.shape}, but must have shape (..., K, 2) of (x, y)")
    return points


def _paired_shape(source: tuple[int, ...], target: tuple[int, ...], kind: str) -> tuple[int, ...]:
    found = f"src_points and dst_points have shapes {source} and {target}"
    if source[-2] != target[-2]:
        raise ValueError(f"{found}, but must hold the same number of points")
    if source[-2] < _LEAST_POINTS[kind]:
        raise ValueError(f"{found}, but kind={kind!r} needs at least {_LEAST_POINTS[kind]} points at each index")
    try:
        return np.broadcast_shapes(source, target)
    except ValueError:
        raise ValueError(f"{found}, but their leading axes must broadcast") from None


def _refuse(faulty: Any, name: str, fault: str) -> None:
    """Raise for the first set of points that is `faulty`."""
    if faulty.any():
        index = tuple(np.argwhere(faulty)[0].tolist())
        place = f" at index {index[0] if len(index) == 1 else index}" if index else ""
        raise ValueError(f"{name}{place} {fault}")


class _Normalised(NamedTuple):
    """Sets of points, each shifted to a mean of 0 and scaled to reach 1."""

    points: _Floats  # (..., K, 2)
    centre: _Floats  # (..., 2)
    reach: _Floats  # (...)
    noise: _Floats  # (...), how far the rounding of the given points can have moved `points`

    @classmethod
    def of(cls, given: NDArray[Any], name: str, kind: str) -> _Normalised:
        points = given.astype(np.float64)
        with np.errstate(all="ignore"):
            centre = points.mean(axis=-2)
            offsets = points - centre[..., None, :]
        _refuse(~np.isfinite(offsets).all(axis=(-2, -1)), name, "are not all finite, but must be")
        precision = max(float(np.finfo(given.dtype).eps), _FINEST_DETAIL) if given.dtype.kind == "f" else _FINEST_DETAIL
        error = precision * np.abs(points).max(axis=(-2, -1))
        reach = np.abs(offsets).max(axis=(-2, -1))
        _refuse(reach <= error, name, "are degenerate: they coincide, but must lie apart")
        found = cls(offsets / reach[..., None, None], centre, reach, error / reach)
        if kind != "similarity":
            width = np.linalg.svd(found.points, compute_uv=False)[..., 1] / np.sqrt(points.shape[-2])
            _refuse(width <= found.noise, name, f"are degenerate: they lie on a line, but must not for kind={kind!r}")
        return found

    def doing(self) -> _Floats:
        return _affine_matrix(np.eye(2) / self.reach[..., None, None], -self.centre / self.reach[..., None])

    def undoing(self) -> _Floats:
        return _affine_matrix(np.eye(2) * self.reach[..., None, None], self.centre)


def _affine_matrix(linear: _Floats, shift: ArrayLike = 0) -> _Floats:
    matrix = np.zeros((*linear.shape[:-2], 3, 3))
    matrix[..., :2, :2], matrix[..., :2, 2], matrix[..., 2, 2] = linear, shift, 1
    return matrix


def _require_inverse(fitted: _Floats, noise: _Floats, kind: str) -> None:
    strengths = np.linalg.svd(fitted, compute_uv=False)
    fault = f"are degenerate: their best fit of kind={kind!r} is singular, but must have an inverse"
    _refuse(strengths[..., 2] <= noise * strengths[..., 0], "src_points and dst_points", fault)


# ---- The fits


def _similarity(source: _Floats, target: _Floats) -> _Floats:
    """As complex numbers, a similarity multiplies by one factor."""
    before, after = source[..., 0] + 1j * source[..., 1], target[..., 0] + 1j * target[..., 1]
    factor = (before.conj() * after).sum(axis=-1) / (source * source).sum(axis=(-2, -1))
    return _affine_matrix(np.multiply.outer(factor.real, np.eye(2)) + np.multiply.outer(factor.imag, [[0, -1], [1, 0]]))


def _affine(source: _Floats, target: _Floats) -> _Floats:
    return _affine_matrix((np.linalg.pinv(source) @ target).swapaxes(-1, -2))


def _homography(source: _Floats, target: _Floats, noise: _Floats) -> _Floats:
    """Solve the linear equations first. That is exact for four points, and else a start for least squares."""
    rays = np.concatenate([source, np.ones_like(source[..., :1])], axis=-1)
    equations = _equations(rays, target)
    _, strengths, directions = np.linalg.svd(equations, full_matrices=equations.shape[-2] < 9)
    both = "src_points and dst_points"
    _refuse(strengths[..., 7] <= noise * strengths[..., 0], both, "are degenerate: they need 4 with no 3 on a line")
    fitted = directions[..., 8, :].reshape(*source.shape[:-2], 3, 3)
    _require_inverse(fitted, noise, "perspective")
    depths = (rays * fitted[..., None, 2, :]).sum(axis=-1)
    crossed = (depths.min(axis=-1) <= 0) & (depths.max(axis=-1) >= 0)
    _refuse(crossed, both, "are degenerate: their homography's horizon runs between them; are both in the same order?")
    fitted = fitted / fitted[..., 2:, 2:]  # the mean of the denominators
    return fitted if source.shape[-2] == 4 else _refined(fitted, rays, target)


def _equations(rays: _Floats, points: _Floats) -> _Floats:
    """Return (..., 2K, 9), which times a matrix's entries gives its numerators less `points` times its denominators."""
    rows = np.zeros((*points.shape, 9))
    rows[..., 0, :3] = rows[..., 1, 3:6] = rays
    rows[..., 6:] = -points[..., None] * rays[..., None, :]
    return rows.reshape(*points.shape[:-2], 2 * points.shape[-2], 9)


class _Trial(NamedTuple):
    """Where homographies take the points."""

    moved: _Floats  # (..., K, 2)
    depths: _Floats  # (..., K, 1)
    cost: _Floats  # (...), infinite unless all denominators are positive

    @classmethod
    def of(cls, matrix: _Floats, rays: _Floats, target: _Floats) -> _Trial:
        image = rays @ matrix.swapaxes(-1, -2)
        with np.errstate(all="ignore"):
            moved = image[..., :2] / image[..., 2:]
            cost = np.square(moved - target).sum(axis=(-2, -1))
        return cls(moved, image[..., 2:], np.where((image[..., 2] > 0).all(axis=-1), cost, np.inf))


def _refined(matrix: _Floats, rays: _Floats, target: _Floats) -> _Floats:
    """Take Gauss-Newton steps in all entries but the last. A step that does not lower the cost is cut short."""
    share = np.ones(matrix.shape[:-2])
    for _ in range(_MOST_STEPS):
        now = _Trial.of(matrix, rays, target)
        slopes = _equations(rays / now.depths, now.moved)
        slopes[..., 8] = 0
        misses = (target - now.moved).reshape(*slopes.shape[:-1], 1)
        step = (np.linalg.pinv(slopes) @ misses).reshape(matrix.shape) * share[..., None, None]
        if (np.abs(step) <= _SETTLED_STEP).all():
            break
        better = _Trial.of(matrix + step, rays, target).cost < now.cost
        matrix = np.where(better[..., None, None], matrix + step, matrix)
        share = np.where(better, np.minimum(2 * share, 1), share / 8)
    return matrix
