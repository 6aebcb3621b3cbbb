"""`premultiply`, `nodata` and label interpolation in `resize`."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import BLENDED_DTYPES, byte_swapped, noise, uniform
from support.checks import ISAS, assert_refused, assert_same, between_guards, everywhere
from support.reference import FLOAT_BOUNDS, resize_weights
from support.resizing import LANCZOS_MODES, MODES, NEAREST, each_filter

import pyacl

FILTERS = [*MODES.values(), *LANCZOS_MODES.values()]
SHAPES = [((19, 83), (7, 35)), ((7, 29), (11, 70)), ((8, 140), (4, 70)), ((90, 400), (2, 2))]


def filtered(values, shape, interpolation, antialias=True):
    down, across = [
        resize_weights(n, m, 0, n, interpolation, antialias) for n, m in zip(values.shape[:2], shape, strict=False)
    ]
    return np.tensordot(down, across @ values.astype(np.float64), 1)


def assert_close(result, exact, image, where, gain=1.0):
    if result.dtype.kind == "f":
        bound = 3 * FLOAT_BOUNDS[result.itemsize] * np.nanmax(np.abs(image))
    else:
        bound, exact = 0.75, exact.clip(np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
    assert (np.abs(result - exact) <= bound * gain)[where].all()


# ---- nodata


def with_holes(shape, dtype, nodata, share=0.3, seed=0):
    image = noise(shape, dtype, seed).copy()
    image[uniform(shape, 0, 1, seed=seed + 1) < share] = nodata
    return image


def assert_renormalised(result, image, nodata, **mode):
    valid = ~np.isnan(image) if np.isnan(nodata) else image != nodata
    weight = filtered(valid, result.shape, **mode)
    is_missing = np.isnan(result) if np.isnan(nodata) else result == nodata
    assert is_missing[weight < 0.49999].all()
    exact = filtered(np.where(valid, image, 0), result.shape, **mode) / weight.clip(0.4)
    assert_close(result, exact, image[valid] if valid.any() else 0, weight > 0.5 - 1e-13)


@each_filter
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_nodata_is_left_out_channel_by_channel(mode, dtype):
    for channels, (size, shape) in zip((1, 3, 2, 5), SHAPES, strict=True):
        nodata = np.nan if dtype[0] == "f" and channels != 3 else 7
        image = with_holes((*size, channels), dtype, nodata)
        result = everywhere(pyacl.resize, image, shape, nodata=nodata, layout="HWC", **mode)
        assert_renormalised(result, image, nodata, **mode)


@each_filter
@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f2", "f4"])
def test_a_flat_image_with_holes_stays_flat(mode, dtype):
    value = np.array(0.7 if dtype[0] == "f" else np.iinfo(dtype).max - 2, dtype)
    image = np.where(noise((31, 101), "u1") < 80, 0, value).astype(dtype)
    for shape in [(13, 40), (45, 170)]:
        assert set(pyacl.resize(image, shape, nodata=0, **mode).ravel().tolist()) - {0} == {value.item()}


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_exactly_half_of_the_weight_is_enough(dtype):
    for side in (2, 6, 10, 14, 30):
        image = np.zeros((side, side), dtype)
        image[: side // 2] = 9
        assert pyacl.resize(image, (1, 1), interpolation="area", nodata=0) == 9
        image[0, 0] = 0
        assert pyacl.resize(image, (1, 1), interpolation="area", nodata=0) == 0


def test_a_fill_that_is_nodata_is_left_out_too():
    image, box = np.full((8, 8), 50, np.int16), (-2, 0, 8, 8)
    assert pyacl.resize(image, (1, 1), box=box, fill=-1, nodata=-1) == 50
    assert pyacl.resize(image, (1, 1), box=box, fill=0, nodata=-1, interpolation="area") == 40
    assert np.isnan(pyacl.resize(image, (1, 2), box=(-9, 0, 8, 8), fill=np.nan, nodata=np.nan, dtype="f4")[0, 0])


def test_infinities_are_data_unless_they_are_nodata():
    image = np.ones((8, 80), np.float32)
    image[0, 0], image[4, 40] = np.nan, np.inf
    result = everywhere(pyacl.resize, image, (4, 40), interpolation="area", nodata=np.nan)
    assert result[2, 20] == np.inf and (result == 1).sum() == 159
    result = everywhere(pyacl.resize, image, (4, 40), interpolation="area", nodata=np.inf)
    assert np.isnan(result[0, 0]) and (result == 1).sum() == 159


# ---- Alpha


def with_alpha(shape, dtype, seed=0):
    image = noise(shape, dtype, seed).copy()
    image[..., -1] = uniform(shape[:2], -60, 160, seed=seed + 1).clip(0, 120)
    return image


@each_filter
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_alpha_weighs_the_other_channels(mode, dtype):
    for channels, (size, shape) in zip((2, 3, 6, 5 if dtype == "u1" else 4), SHAPES, strict=True):
        image = with_alpha((*size, channels), dtype)
        result = everywhere(pyacl.resize, image, shape, premultiply=True, layout="HWC", **mode)
        alpha = filtered(image[..., -1:], shape, **mode)
        exact = filtered(image[..., :-1] * image[..., -1:].astype(np.float64), shape, **mode) / alpha.clip(1)
        assert_close(result[..., -1:], alpha, image, ...)
        assert_close(result[..., :-1], exact, image, alpha[..., 0] > 20, gain=2)


@each_filter
def test_rgba_bytes_are_premultiplied_resized_and_divided(mode):
    for size, shape in SHAPES[:3]:
        image = noise((*size, 4))
        weighed = image.copy()
        weighed[..., :3] = np.rint(image[..., :3] * (image[..., 3:] / 255))
        expected = pyacl.resize(weighed, shape, **mode)
        alpha = expected[..., 3:].astype(int)
        expected[..., :3] = (255 * expected[..., :3].astype(int) // np.where(alpha, alpha, 255)).clip(0, 255)
        between_guards(pyacl.resize, image, shape, premultiply=True, expected=expected, **mode)


def test_every_pair_of_colour_and_alpha():
    image = np.indices((256, 256), np.uint8)[[0, 0, 0, 1]].transpose(1, 2, 0).repeat(2, axis=0)
    everywhere(pyacl.resize, image, (256, 256), interpolation="area", premultiply=True)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_hidden_colour_makes_no_halo(dtype):
    image = np.tile(np.array([0, 255, 0, 0], dtype), (40, 40, 1))
    image[9:30, 9:30] = 255, 0, 0, 255
    result = pyacl.resize(image, (13, 13), premultiply=True)
    assert (result[..., 1] == 0).all() and (result[result[..., 3] > 0, 0] == 255).all()
    assert pyacl.resize(image, (13, 13))[result[..., 3] > 0, 1].any()


def test_rgba_agrees_with_pillow():
    pillow = pytest.importorskip("PIL.Image")
    for seed, shape in enumerate(np.random.default_rng(0).integers(5, 90, (12, 2)).tolist()):
        image = noise((47, 61, 4), seed=seed)
        expected = np.asarray(pillow.fromarray(image).resize(shape[::-1], pillow.BILINEAR), int)
        error = np.abs(pyacl.resize(image, shape, premultiply=True) - expected)
        assert error[..., 3].max() <= 1 and (error * expected[..., 3:] / 255).max() <= 3


# ---- Labels


def voted(image, shape, nodata=None):
    """Count the votes in exact fractions."""

    def taps(n, m, i):
        left, part = divmod(Fraction(2 * i + 1, 2 * m) * n - Fraction(1, 2), 1)
        return [(min(max(left + k, 0), n - 1), weight) for k, weight in enumerate((1 - part, part))]

    rows, columns = [[taps(n, m, i) for i in range(m)] for n, m in zip(image.shape, shape, strict=True)]
    result, values = np.empty(shape, image.dtype), image.tolist()
    for i, j in np.ndindex(shape):
        totals = {}
        for y, down in rows[i]:
            for x, across in columns[j]:
                totals[values[y][x]] = totals.get(values[y][x], 0) + down * across
        absent = totals.pop(nodata, 0) > 0.5
        result[i, j] = nodata if absent else min(totals, key=lambda value: (-totals[value], value))
    return result


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"])
def test_the_label_with_most_weight_wins_and_a_tie_goes_to_the_smallest(dtype):
    small = np.array([0, 1, -1, 5]).astype(dtype)
    for values, size, shape in [
        (small, (4, 140), (2, 70)),
        (noise((4,), dtype), (3, 25), (6, 75)),
        (small, (2, 2), (3, 9)),
    ]:
        image = values[noise(size) % 4]
        image[:, :66] = image[0, 0] if size[1] > 66 else image[:, :66]
        for nodata in (None, values[1].item()):
            expected = voted(image, shape, nodata)
            between_guards(pyacl.resize, image, shape, interpolation="label", nodata=nodata, expected=expected)


def test_labels_are_not_widened_and_true_is_one():
    image = noise((50, 60)) % 3
    assert_same(pyacl.resize(image, (6, 7), interpolation="label"), voted(image, (6, 7)))
    assert_same(pyacl.resize(image.view("?"), (9, 70), interpolation="label"), voted(image > 0, (9, 70)))


# ---- All three


@given(st.randoms(use_true_random=True))
def test_layouts_boxes_formats_and_threads_change_nothing(rng):
    dtype, channels = rng.choice(BLENDED_DTYPES), rng.choice((2, 3, 4, 4, 7, 300))
    size = [rng.randint(1, rng.choice((9, 90, 400)) if channels < 9 else 9) for _ in range(2)]
    image, shape = with_holes((*size, channels), dtype, 3), [rng.randint(1, rng.choice((3, 90))) for _ in range(2)]
    choices = [{"nodata": 3, **rng.choice(FILTERS)}, {"premultiply": True, **rng.choice(FILTERS)}]
    choices += [{"interpolation": "label", "nodata": rng.choice((None, 3))}] * (dtype[0] != "f")
    box = [rng.uniform(-0.3, 1.3) * n for n in size[::-1] * 2]
    options = {"box": rng.choice((None, box)), "fill": rng.choice((3, 5)), **rng.choice(choices)}
    pyacl.set_isa("scalar")
    expected = pyacl.resize(image, shape, layout="HWC", **options)
    pyacl.set_isa(rng.choice(ISAS))
    pyacl.set_num_threads(rng.randint(1, 3))
    planes = pyacl.resize(pyacl.transpose(image, (2, 0, 1)), shape, layout="CHW", **options)
    assert_same(planes.transpose(1, 2, 0), expected, any_nan=True)
    views = [image, byte_swapped(image), np.asfortranarray(image), np.flip(np.flip(image).copy())]
    assert_same(pyacl.resize_batch(views, shape, layout="HWC", **options), np.stack([expected] * 4), any_nan=True)
    fmt = pyacl.TensorFormat(channels=(1, 0), scale=0.5)
    result = pyacl.resize(pyacl.transpose(image, (2, 0, 1)), shape, layout="CHW", to=fmt, **options)
    assert_same(result, pyacl.to_tensor(expected, fmt, layout="HWC"), any_nan=True)


def test_copies_are_left_alone():
    image = noise((9, 20, 4))
    for options in ({"premultiply": True}, {"nodata": 7}):
        assert_same(pyacl.resize(image, (9, 20), **options), image)
        assert_same(pyacl.resize(image, (5, 33), **NEAREST, **options), pyacl.resize(image, (5, 33), **NEAREST))


def test_refusals():
    image, out = noise((9, 20, 4)), noise((4, 4, 4))
    for error, words, options in [
        (ValueError, "premultiply nodata", {"premultiply": True, "nodata": 0}),
        (ValueError, "premultiply label", {"premultiply": True, "interpolation": "label"}),
        (TypeError, "premultiply", {"premultiply": "yes"}),
        (ValueError, "nodata", {"nodata": np.nan}),
        (ValueError, "nodata", {"nodata": (1, 2, 3, 4)}),
    ]:
        assert_refused(error, words, pyacl.resize, image, (4, 4), out=out, **options)
    assert_refused(ValueError, "one channel alpha", pyacl.resize, image[..., 0], (4, 4), premultiply=True)
    assert_refused(TypeError, "label integers", pyacl.resize, 1.0 * image, (4, 4), interpolation="label")
