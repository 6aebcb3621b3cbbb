"""`resize` at any shape: accuracy at any shrink factor, no cap on a side, and no image-sized scratch."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.strategies import integers
from support.arrays import BLENDED_DTYPES, noise
from support.checks import assert_same, everywhere
from support.reference import assert_accurate, assert_resized, resized
from support.resizing import MODES, along, assert_either_order, coordinate_slack, each_filter, each_mode
from support.routes import routes_of

import pyacl


def stripes(length, dtype):
    """Every third value is the largest. Sums of such a pattern round the same way again and again."""
    low, high = (0.1, 1000.7) if np.dtype(dtype).kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.where(np.arange(length) % 3 == 0, high, low).astype(dtype)


@each_filter
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_one_pass_keeps_its_bound_at_any_shrink_factor(mode, dtype):
    # The lengths lie on both sides of each limit at which the arithmetic changes.
    for length in (15, 17, 31, 63, 66, 127, 255, 258, 319, 322, 1000, 6001):
        lines = np.stack([stripes(length, dtype), noise((length,), dtype), np.sort(noise((length,), dtype))], axis=1)
        largest = np.abs(lines.astype(np.float64)).max()
        for count in (1, 2, 5):
            exact, slack = along(lines, 0, count, **mode), coordinate_slack(lines)
            assert_accurate(everywhere(pyacl.resize, lines, (count, 3), **mode), exact, largest, slack)
            assert_accurate(everywhere(pyacl.resize, lines.T.copy(), (3, count), **mode), exact.T, largest, slack)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "f4", "f8"])
@pytest.mark.parametrize("length", [98_304, 393_216])
def test_the_mean_of_a_very_long_side(dtype, length):
    line = stripes(length, dtype)
    mean = np.full((1, 1), line[:3].astype(np.float64).mean())
    for image in (line[:, None], line[None]):
        assert_accurate(pyacl.resize(image, (1, 1), interpolation="area"), mean, float(line.max()))


@pytest.mark.slow
def test_forty_million_pixels_shrink_to_one():
    line = np.tile(np.uint8([10, 20, 90, 40]), (1, 10_000_000))
    assert pyacl.resize(line, (1, 1)).item() == 40


@each_mode
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
@pytest.mark.parametrize("length", [5000, pytest.param(50_000, marks=pytest.mark.slow)])
def test_a_tall_image_made_wide_and_a_wide_one_tall(mode, dtype, length):
    tall = (noise((length, 3, 1)) // 4 + np.linspace(30, 60, length)[:, None, None] + [[0], [3], [1]]).astype(dtype)
    for image, shape in [(tall, (3, length)), (tall.transpose(1, 0, 2).copy(), (length, 3))]:
        result, routes = routes_of(lambda image=image, shape=shape: pyacl.resize(image, shape, **mode))
        if mode["interpolation"] == "nearest":
            picks = [(2 * np.arange(m) + 1) * n // (2 * m) for m, n in zip(shape, image.shape[:2], strict=True)]
            assert_same(result, image[np.ix_(*picks)])
            continue
        assert_either_order(result, image, **mode)
        # The other order would hold length * length pixels between its passes, unless it skips most rows.
        if mode.get("antialias", True):
            assert ("resize.down_first" if image is tall else "resize.across_first") in routes


@pytest.mark.parametrize("interpolation", ["cubic", "catmull_rom"])
@pytest.mark.parametrize(
    ("size", "shape"), [((1200, 4), (3, 900)), ((700, 9), (30, 40)), ((9, 2000), (40, 2))], ids=str
)
def test_filters_that_overshoot_go_across_first(interpolation, size, shape):
    image = np.where(noise((*size, 1)) < 200, 0, 255).astype(np.uint8)
    assert_resized(everywhere(pyacl.resize, image, shape, interpolation=interpolation), image, interpolation)


@each_mode
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 3), ("i2", 4), ("f4", 7), ("f8", 1)])
def test_strips_meet_without_a_seam(mode, dtype, channels):
    period = noise((5, 30, channels), dtype)
    for width in (15, 16, 40):  # at these ratios the centres are exact, so every period has the same weights
        middle = pyacl.resize(np.tile(period, (1, 9, 1)), (4, 9 * width), layout="HWC", **mode)[
            :, 4 * width : 5 * width
        ]
        result = everywhere(pyacl.resize, np.tile(period, (1, 300, 1)), (4, 300 * width), layout="HWC", **mode)
        assert_same(result[:, 4 * width : -4 * width], np.tile(middle, (1, 292, 1)))


@each_filter
@pytest.mark.parametrize("dtype", ["u1", "f4", "i4"])
def test_thousands_of_channels(mode, dtype):
    image = noise((9, 14, 2500), dtype)
    for shape in [(2, 3), (11, 20)]:
        planes = pyacl.resize(image.transpose(2, 0, 1).copy(), shape, layout="CHW", **mode)
        everywhere(pyacl.resize, image, shape, layout="HWC", expected=planes.transpose(1, 2, 0).copy(), **mode)


def side(rng):
    return int(np.exp(rng.uniform(0, np.log(1500))))


@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(seed=integers(0, 2**32 - 1))
def test_any_shapes_in_any_order_in_memory(dtype, seed):
    rng = np.random.default_rng(seed)
    channels = int(rng.choice([1, 2, 3, 3, 4, 5, 40]))
    size, shape = (side(rng), side(rng)), (side(rng), side(rng))
    while max(np.prod(size), np.prod(shape), size[0] * shape[1] // 4) * channels > 100_000:
        size, shape = (side(rng), side(rng)), (side(rng), side(rng))
    mode = [*MODES.values()][rng.integers(len(MODES))]
    image = noise((*size, channels), dtype)
    expected = everywhere(pyacl.resize, image, shape, layout="HWC", threads=True, **mode)
    slack = coordinate_slack(image)
    if dtype == "f8":
        assert_accurate(expected, resized(image, shape, **mode), np.abs(image).max(), slack)
    else:
        assert_resized(expected, image, **mode)

    order, flips = rng.permutation(3), tuple(np.flatnonzero(rng.random(3) < 0.4))
    view = np.flip(np.flip(image, flips).transpose(order).copy().transpose(np.argsort(order)), flips)
    fmt = pyacl.TensorFormat("CHW")
    assert_same(pyacl.resize(view, shape, layout="HWC", **mode), expected)
    assert_same(pyacl.resize(view, shape, layout="HWC", to=fmt, **mode), pyacl.to_tensor(expected, fmt, layout="HWC"))


@each_mode
def test_one_column_with_its_channels_reversed(mode):
    view, fmt = noise((9, 1, 3))[..., ::-1], pyacl.TensorFormat()
    assert_same(pyacl.resize(view, (4, 5), to=fmt, **mode), pyacl.resize(view.copy(), (4, 5), to=fmt, **mode))
