"""Float64 references for `pyacl.volume`, written from the formulas, and inputs for it."""

import itertools
from fractions import Fraction

import numpy as np

from support.arrays import uniform

BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap", "cutoff")
BLENDS = ("linear", "cubic", "catmull_rom")
SPLINE_PAD = 24  # samples, beyond which a B-spline's coefficients no longer feel a value


def turn(shape, angles=(10, 15, 20), scale=1.0, shift=(0, 0, 0), output=None):
    """Return a 3x4 matrix about the centres, from output to source. It holds multiples of 2^-12, so that every
    coordinate is exact."""
    matrix = np.eye(3) * scale
    for axis, angle in enumerate(np.radians(angles)):
        plane, step = np.ix_(*[[(axis + 1) % 3, (axis + 2) % 3]] * 2), np.eye(3)
        step[plane] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        matrix = step @ matrix
    offset = (np.array(shape) - 1) / 2 + shift - matrix @ (np.array(output or shape) - 1) / 2
    return np.round(np.c_[matrix, offset] * 4096) / 4096


def coordinates_of(matrix, shape):
    return np.tensordot(matrix[:3, :3], np.indices(shape), 1) + matrix[:3, 3, None, None, None]


def scattered(shape, src_shape, margin=4, seed=0, dtype="f4"):
    return np.stack([uniform(shape, -margin, n - 1 + margin, dtype, seed + i) for i, n in enumerate(src_shape)])


def weight(distance, interpolation):
    d = np.abs(distance)
    if interpolation in ("linear", "label"):
        return np.maximum(1 - d, 0)
    if interpolation == "bspline3":
        return (np.maximum(2 - d, 0) ** 3 - 4 * np.maximum(1 - d, 0) ** 3) / 6
    a = -0.75 if interpolation == "cubic" else -0.5
    return np.where(d < 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, np.where(d < 2, a * (d - 1) * (d - 2) ** 2, 0))


def _fold(index, n, border):
    """Index n stands for the fill."""
    if border == "constant":
        return np.where((index >= 0) & (index < n), index, n)
    if border in ("edge", "cutoff") or n == 1:
        return index.clip(0, n - 1)
    period = {"wrap": n, "symmetric": 2 * n, "reflect": 2 * n - 2}[border]
    phase = index % period
    return np.where(phase < n, phase, period - phase - (border == "symmetric"))


def _spline_coefficients(padded):
    for axis, n in enumerate(padded.shape):
        system = (4 * np.eye(n) + np.eye(n, k=1) + np.eye(n, k=-1)) / 6
        system[[0, -1], [0, -1]] = 5 / 6
        padded = np.moveaxis(np.tensordot(np.linalg.inv(system), padded, (1, axis)), 0, axis)
    return padded


def _taps(src, points, interpolation, borders, fill):
    """Return the value and the weight of each tap, stacked along a first axis."""
    extended = np.pad(src, (0, 1), constant_values=fill)
    if interpolation == "bspline3":
        pad = SPLINE_PAD + int(max(-points.min(), *(points.max((1, 2, 3)) - src.shape), 0))
        folded = [_fold(np.arange(-pad, n + pad), n, border) for n, border in zip(src.shape, borders)]
        extended = np.pad(_spline_coefficients(extended[np.ix_(*folded)]), (0, 1))
        points, borders = points + pad, ("edge",) * 3
    steps = {"nearest": [0], "linear": [0, 1], "label": [0, 1]}.get(interpolation, [-1, 0, 1, 2])
    cells = np.floor(points)
    cells += (interpolation == "nearest") & (points - cells >= 0.5)
    indices = [
        [_fold(cell.astype(np.int64) + step, n - 1, border) for step in steps]
        for cell, n, border in zip(cells, extended.shape, borders)
    ]
    values = np.array([extended[index] for index in itertools.product(*indices)])
    if interpolation == "nearest":
        return values, None
    weights = [[weight(fraction - step, interpolation) for step in steps] for fraction in points - cells]
    return values, np.array([a * b * c for a, b, c in itertools.product(*weights)])


def _vote(values, weights, nodata):
    weights = np.where(values == nodata, 0, weights)
    totals = np.array([(weights * (values == value)).sum(0) for value in values])
    winner = np.where(totals >= totals.max(0) - 1e-12, values, values.max()).min(0)
    return winner if nodata is None else np.where(weights.sum(0) < 0.5 - 1e-12, values.dtype.type(nodata), winner)


def _is_missing(values, nodata):
    if nodata is None:
        return np.zeros(values.shape, bool)
    return np.isnan(values) if np.isnan(nodata) else values == nodata


def sample(src, points, interpolation="linear", border="constant", fill=0, nodata=None):
    """Nearest and label keep the dtype. The others give float64, unrounded."""
    borders = (border,) * 3 if isinstance(border, str) else border
    points = np.array(points, np.float64)
    holes = ~np.isfinite(points).all(0)
    for x, n, name in zip(points, src.shape, borders):
        holes |= (name == "cutoff") & ((x < -0.5) | (x >= n - 0.5))
    points[:, holes] = 0
    blends = interpolation not in ("nearest", "label")
    values, weights = _taps(src.astype("f8") if blends else src, points, interpolation, borders, fill)
    if blends:
        weights = np.where(_is_missing(values, nodata), 0, weights)
        with np.errstate(all="ignore"):
            result = np.where(weights == 0, 0, weights * values).sum(0) / weights.sum(0)
        result[weights.sum(0) < 0.5 - 1e-12] = nodata
    else:
        result = values[0] if weights is None else _vote(values, weights, nodata)
    result[holes] = fill
    return result


def resize_points(src_shape, shape):
    return np.array(np.meshgrid(*[(np.arange(m) + 0.5) * n / m - 0.5 for n, m in zip(src_shape, shape)], indexing="ij"))


def _resize_weights(n, m, interpolation, antialias):
    scale, taps = n / m, np.arange(n)
    centres = np.array([float(Fraction((2 * i + 1) * n, 2 * m)) for i in range(m)])[:, None]
    if interpolation == "area":
        weights = (np.minimum(taps + 1, centres + scale / 2) - np.maximum(taps, centres - scale / 2)).clip(0)
    elif antialias:
        weights = weight((taps + 0.5 - centres) / max(scale, 1), interpolation)
    else:
        wider = np.arange(-2, n + 2)
        weights = weight(wider + 0.5 - centres, interpolation) @ (wider.clip(0, n - 1)[:, None] == taps)
    return weights / weights.sum(1, keepdims=True)


def resize(src, shape, interpolation="linear", antialias=True, nodata=None):
    """The source must be finite, but for its nodata."""
    if interpolation == "nearest":
        return src[np.ix_(*[(2 * np.arange(m) + 1) * n // (2 * m) for n, m in zip(src.shape, shape)])]
    if interpolation in ("label", "bspline3"):
        return sample(src, resize_points(src.shape, shape), interpolation, "edge", nodata=nodata)
    known = ~_is_missing(src, nodata)
    sums = np.array([np.where(known, src, 0), known], np.float64)
    for axis in np.argsort(np.divide(shape, src.shape)):
        weights = _resize_weights(src.shape[axis], shape[axis], interpolation, antialias)
        sums = np.moveaxis(np.tensordot(weights, sums, (1, axis + 1)), 0, axis + 1)
    with np.errstate(all="ignore"):
        return np.where(sums[1] < 0.5 - 1e-12, np.nan if nodata is None else nodata, sums[0] / sums[1])


def assert_accurate(result, exact, src, slack=1):
    """`result` keeps the bound of its dtype, times `slack` for floats."""
    assert result.shape == exact.shape
    if exact.dtype == result.dtype and result.dtype.kind != "f":
        np.testing.assert_array_equal(result, exact)
    elif result.dtype.kind in "iu":
        limits = np.iinfo(result.dtype)
        assert np.abs(result - exact.clip(limits.min, limits.max)).max() <= (0.6 if slack == 1 else 0.75)
    else:
        largest = max(
            float(np.abs(src[np.isfinite(src)]).max(initial=1)), np.abs(exact[np.isfinite(exact)]).max(initial=0)
        )
        bound = slack * largest * {2: 1e-3, 4: 1e-5, 8: 1e-12}[result.itemsize]
        np.testing.assert_allclose(result.astype("f8"), exact, rtol=0, atol=bound)
