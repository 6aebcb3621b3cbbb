"""The modes of `resize`, and a reference that goes one pass at a time, in either order."""

import numpy as np
import pytest

from support.reference import assert_accurate, resize_weights

MODES = {
    "linear": {"interpolation": "linear"},
    "cubic": {"interpolation": "cubic"},
    "catmull_rom": {"interpolation": "catmull_rom"},
    "plain linear": {"interpolation": "linear", "antialias": False},
    "plain cubic": {"interpolation": "cubic", "antialias": False},
    "area": {"interpolation": "area"},
}
LANCZOS_MODES = {
    "lanczos3": {"interpolation": "lanczos3"},
    "lanczos4": {"interpolation": "lanczos4"},
    "plain lanczos4": {"interpolation": "lanczos4", "antialias": False},
}
NEAREST = {"interpolation": "nearest"}
each_filter = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
each_mode = pytest.mark.parametrize("mode", [*MODES.values(), NEAREST], ids=[*MODES, "nearest"])


def along(values, axis, count, interpolation="linear", antialias=True):
    """Resize one axis in float64. A tap without weight counts for nothing, whatever it holds."""
    length = values.shape[axis]
    weights = resize_weights(length, count, 0, length, interpolation, antialias)
    weights[np.abs(weights) < 1e-13] = 0
    lines = np.moveaxis(values, axis, 0).astype(np.float64)
    if np.isfinite(lines).all():
        return np.moveaxis(np.tensordot(weights, lines, 1), 0, axis)
    with np.errstate(invalid="ignore"):
        sums = [(row[row != 0] * lines[row != 0].T).sum(-1).T for row in weights]
    return np.moveaxis(np.array(sums), 0, axis)


def coordinate_slack(image):
    """Return what the last bits of a float64 coordinate may do to a result, which shows in float64 images alone."""
    return 2.0**-50 * max(image.shape) * np.abs(image[np.isfinite(image)].astype(np.float64)).max(initial=0)


def assert_either_order(result, image, interpolation="linear", antialias=True):
    """Check against exact passes, in the cheaper order. 8-bit values may be rounded between them, so two bounds add."""
    (height, width), (rows, columns) = image.shape[:2], result.shape[:2]
    first, second = (0, 1) if rows * width < height * columns else (1, 0)
    between = along(image, first, result.shape[first], interpolation, antialias)
    rounds = image.itemsize == 1 and antialias and interpolation != "area" and height != rows and width != columns
    if rounds:
        between = between.clip(np.iinfo(image.dtype).min, np.iinfo(image.dtype).max)
    exact = along(between, second, result.shape[second], interpolation, antialias)
    largest = np.abs(image[np.isfinite(image)].astype(np.float64)).max(initial=0)
    assert_accurate(result, exact, largest, 0.8 if rounds else coordinate_slack(image))
