"""Lanczos, labels and missing data in plain NumPy. Images here are (H, W, C)."""

import numpy as np

from support import reference

LOBES = {"lanczos3": 3, "lanczos4": 4}


def axis_taps(coordinate, length, interpolation, border):
    if interpolation not in LOBES:
        return reference.taps(coordinate, length, "linear" if interpolation == "label" else interpolation, border)
    lobes, whole = LOBES[interpolation], np.floor(coordinate)
    offsets = np.arange(1 - lobes, lobes + 1).reshape(-1, *(1,) * whole.ndim)
    distance = coordinate - whole - offsets
    weights = np.where(coordinate == whole, distance == 0, np.sinc(distance) * np.sinc(distance / lobes))
    return reference.fold(whole + offsets, length, border), weights / weights.sum(0)


def weighted_taps(image, x, y, interpolation, border="constant", fill=0, nodata=None):
    """Return every tap's value and weight along a new first axis. A tap that holds `nodata` has no weight."""
    x, y = np.broadcast_arrays(np.asarray(x, np.float64), np.asarray(y, np.float64))
    height, width, _ = image.shape
    columns, across = axis_taps(x, width, interpolation, border)
    rows, down = axis_taps(y, height, interpolation, border)
    rows = rows[:, None]
    outside = (rows == height) | (columns == width)
    values = np.where(outside[..., None], np.array(fill, image.dtype), image[rows % height, columns % width])
    weights = np.broadcast_to((down[:, None] * across)[..., None], values.shape)
    if nodata is not None:
        weights = np.where(np.isnan(values) if np.isnan(nodata) else values == image.dtype.type(nodata), 0, weights)
    return values.reshape(-1, *values.shape[2:]), weights.reshape(-1, *values.shape[2:])


def voted(image, x, y, **options):
    values, weights = weighted_taps(image, x, y, "label", **options)
    totals = ((values[:, None] == values) * weights).sum(1)
    winners = np.where(totals == totals.max(0), values, values.max(0)).min(0)
    nodata = options.get("nodata")
    return winners if nodata is None else np.where(weights.sum(0) < 0.5, image.dtype.type(nodata), winners)


def assert_weighed(result, image, x, y, interpolation, **options):
    """Hold a blend to its bound. Where the weights sum to within rounding of one half, either answer is right."""
    values, weights = weighted_taps(image, x, y, interpolation, **options)
    values, total, nodata = np.where(weights == 0, 0, values.astype(np.float64)), weights.sum(0), options.get("nodata")
    with np.errstate(all="ignore"):
        exact = (values / 8 * weights).sum(0) / total * 8
    largest = np.where(np.isfinite(values), np.abs(values), 0).max(0)
    slack = 0.0
    if nodata is not None:
        exact = np.where(total < 0.5, image.dtype.type(nodata), exact)
        exact = np.where(abs(total - 0.5) < 2e-6, result, exact)
        is_float = image.dtype.kind == "f"
        slack = 2 * reference.FLOAT_BOUNDS[image.itemsize] * largest if is_float else 0.15
    assert result.dtype == image.dtype
    if image.dtype.kind == "f":
        with np.errstate(over="ignore"):
            exact = np.where(np.isinf(exact.astype(image.dtype)), exact.astype(image.dtype), exact)
    reference.assert_accurate(result, exact, largest, slack)
