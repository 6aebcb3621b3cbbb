"""`resize`, `resize_matrix` and `center_crop_box`."""

import itertools

import numpy as np
import pytest
from support.arrays import BLENDED_DTYPES, NUMBER_DTYPES, PLACES, noise
from support.checks import assert_refused, assert_same, between_guards, everywhere, variants
from support.reference import assert_resized, resize_weights
from support.resizing import MODES, NEAREST, each_filter, each_mode

import pyacl

each_halving = pytest.mark.parametrize("mode", [MODES["area"], MODES["plain linear"]], ids=["area", "plain linear"])
IMAGE = noise((30, 50, 3))


def check(image, shape, threads=False, **options):
    result = everywhere(pyacl.resize, image, shape, layout="HWC", threads=threads, **options)
    assert result.shape == (*shape, image.shape[2])
    assert_resized(result, image, **options)
    return result


@each_filter
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_each_kernel(mode, dtype):
    for channels in (1, 2, 3, 4, 5, 19):
        image = noise((19, 83, channels), dtype)
        check(image, (7, 35), **mode)
        check(image[:7, :29], (11, 70), **mode)


@each_mode
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 3), ("u1", 4), ("f4", 1)])
def test_every_kind_of_ratio(mode, dtype, channels):
    image = noise((24, 240, channels), dtype)
    for shape in [(1, 1), (12, 120), (8, 80), (6, 60), (3, 17), (23, 239), (25, 241), (24, 50), (5, 240), (48, 480)]:
        check(image, shape, **mode)
    for source in (image[:1, :1], image[:2, :3], image[:1], image[:, :1]):
        check(source, (9, 70), **mode)


@each_mode
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_long_side_shrunk_to_a_few_pixels_and_back(mode, dtype):
    for shape in [(2, 70001), (70001, 2)]:
        ramp = np.linspace(0, 200, 140002).reshape(*shape, 1)
        small = check((ramp + noise((*shape, 1)) // 5).astype(dtype), (3, 3), **mode)
        check(small, shape, **mode)


@pytest.mark.parametrize(("dtype", "value"), [("u1", 201), ("u2", 65535), ("f4", 0.7)])
@pytest.mark.parametrize("length", [250, 4000, 70000])
def test_thousands_of_taps_add_up_accurately(dtype, value, length):
    line = np.full(length, value, dtype)
    line[0] = 0
    for image in (line[:, None, None], line[None, :, None]):
        check(image, (1, 1), interpolation="area")


@each_mode
@pytest.mark.parametrize(
    ("dtype", "channels"), [("u1", 1), ("u1", 3), ("u1", 4), ("u2", 3), ("f4", 1), ("f4", 3), ("f8", 2)]
)
def test_every_size_between_guard_pages(mode, dtype, channels):
    for index, width in enumerate((*range(1, 20), 31, 32, 33, 63, 64, 65, 130)):
        image = noise((3, width, channels), dtype)
        between_guards(pyacl.resize, image, (2, width // 2 + 1), places=[PLACES[index % 3]], **mode)
        between_guards(pyacl.resize, image, (4, width + 9), places=[PLACES[index % 2]], **mode)


@each_halving
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_halving(mode, dtype):
    for channels in (1, 2, 3, 4, 7):
        image = noise((14, 302, channels), dtype)
        check(image, (7, 151), **mode)
        check(image, (5, 140), box=(3, 1, 283, 11), **mode)
        check(image, (5, 140), box=(2.5, 1, 282.5, 11), **mode)


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 2), ("u1", 3), ("u1", 4), ("u2", 1), ("f4", 1)])
def test_halving_between_guard_pages(dtype, channels):
    for index, width in enumerate((*range(1, 20), 31, 32, 33, 63, 64, 65, 130, 700)):
        image = noise((8, 2 * width, channels), dtype)
        between_guards(pyacl.resize, image, (4, width), places=[PLACES[index % 3]], interpolation="area")


@each_filter
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_the_order_of_channels_in_memory_changes_nothing(mode, dtype):
    image = noise((24, 90, 3), dtype)
    image[:4, :4] = -0.0
    planes = np.ascontiguousarray(image.transpose(2, 0, 1))
    for shape in [(12, 45), (7, 31), (30, 101)]:
        expected = pyacl.resize(image, shape, **mode).transpose(2, 0, 1).copy()
        everywhere(pyacl.resize, planes, shape, layout="CHW", expected=expected, **mode)


@each_halving
def test_halving_huge_and_infinite_values(mode):
    image = np.full((4, 80), 3e38, np.float32)
    image[2, 10], image[2, 20], image[2:, 30] = np.nan, np.inf, (np.inf, -np.inf)
    expected = np.full((2, 40), 3e38, np.float32)
    image[0, :2] = -3e38
    expected[0, 0], expected[1, [5, 10, 15]] = 0, (np.nan, np.inf, np.nan)
    assert_same(everywhere(pyacl.resize, image, (2, 40), **mode), expected, any_nan=True)


@each_mode
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_nothing_is_written_between_the_rows_or_planes_of_out(mode, dtype):
    image = noise((3, 40, 202), dtype)
    for shape, gaps in itertools.product([(20, 101), (53, 333)], [(0, 1), (1, 0)]):
        canvas = np.full((3, shape[0] + gaps[0], shape[1] + gaps[1]), 77, dtype)
        expected, inner = canvas.copy(), np.s_[:, : shape[0], : shape[1]]
        expected[inner] = pyacl.resize(image, shape, layout="CHW", **mode)
        for _ in variants():
            canvas[inner] = 0
            pyacl.resize(image, shape, layout="CHW", out=canvas[inner], **mode)
            assert_same(canvas, expected)


@each_filter
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_nan_near_the_end_of_a_row_changes_no_other_result(mode, dtype):
    for width, column in itertools.product(range(65, 81, 3), range(-16, -8)):
        image = noise((90, width, 1), dtype)
        clean = pyacl.resize(image, (3, width - 5), **mode)
        image[:, column] = np.nan
        assert_same(everywhere(pyacl.resize, image, (3, width - 5), **mode)[:, -3:], clean[:, -3:])


@each_mode
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("f4", 1)])
def test_many_rows_on_threads(mode, dtype, channels):
    image = noise((360, 500, channels), dtype)
    check(image, (131, 224), threads=True, **mode)
    check(image, (180, 250), threads=True, **mode)
    check(image[:100, :200], (333, 401), threads=True, **mode)


@each_mode
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_the_same_shape_changes_nothing(mode, dtype):
    image = noise((9, 40, 3), dtype)
    if image.dtype.kind == "f":
        image[4, 20] = np.nan
    assert_same(everywhere(pyacl.resize, image, (9, 40), **mode), image, any_nan=True)


@each_filter
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_a_flat_image_stays_flat(mode, dtype):
    pixel = np.array([0.1, -7, 1000] if dtype[0] == "f" else [np.iinfo(dtype).min, np.iinfo(dtype).max, 77], dtype)
    for shape in [(3, 7), (45, 170)]:
        everywhere(pyacl.resize, np.tile(pixel, (31, 101, 1)), shape, expected=np.tile(pixel, (*shape, 1)), **mode)


@each_filter
def test_a_nan_reaches_only_the_outputs_that_weigh_it(mode):
    image = noise((40, 200, 1), "f4")
    clean = pyacl.resize(image, (17, 90), **mode)
    image[20, 101] = np.nan
    result = everywhere(pyacl.resize, image, (17, 90), **mode)
    rule = mode["interpolation"], mode.get("antialias", True)
    weighs = [np.abs(resize_weights(n, m, 0, n, *rule)[:, at]) > 1e-9 for n, m, at in [(40, 17, 20), (200, 90, 101)]]
    reached = np.outer(*weighs)
    assert reached.any()
    assert_same(result, np.where(reached[..., None], np.float32(np.nan), clean), any_nan=True)


@pytest.mark.parametrize("dtype", NUMBER_DTYPES)
def test_nearest_takes_every_dtype(dtype):
    for channels in (1, 3):
        check(noise((9, 70, channels), dtype), (13, 31), **NEAREST)


def test_nearest_has_no_rounding_error():
    for n in range(1, 60):
        for m in range(1, 60):
            assert_resized(
                pyacl.resize(IMAGE.reshape(1, -1, 3)[:, :n], (1, m), **NEAREST),
                IMAGE.reshape(1, -1, 3)[:, :n],
                **NEAREST,
            )


@each_filter
@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("box", [(10, 5, 40, 25), (0.25, 0.5, 49.75, 30), (20.3, 10.3, 20.9, 10.6), (49, 29, 50, 30)])
def test_a_box_selects_a_region_and_taps_read_beyond_it(mode, dtype, box):
    image = noise(IMAGE.shape, dtype)
    check(image, (9, 17), box=box, **mode)
    check(image, (33, 70), box=box, **mode)


def test_nearest_in_a_box():
    expected = pyacl.resize(IMAGE[5:25, 10:40], (13, 45), **NEAREST)
    everywhere(pyacl.resize, IMAGE, (13, 45), box=(10, 5, 40, 25), expected=expected, **NEAREST)
    assert_same(pyacl.resize(IMAGE, (1, 2), box=(1.7, 2.9, 3.9, 3.3), **NEAREST), IMAGE[3:4, 2:4])


@each_mode
@pytest.mark.parametrize(
    ("shape", "inner", "corner"),
    [
        ((20, 20), (12, 20), (4, 0)),
        ((21, 20), (12, 20), (4, 0)),
        ((10, 40), (10, 17), (0, 11)),
        ((6, 10), (6, 10), (0, 0)),
    ],
)
def test_contain_pads_evenly(mode, shape, inner, corner):
    expected = np.tile(np.uint8([114, 115, 116]), (*shape, 1))
    expected[corner[0] :, corner[1] :][: inner[0], : inner[1]] = pyacl.resize(IMAGE, inner, **mode)
    between_guards(pyacl.resize, IMAGE, shape, fit="contain", fill=(114, 115, 116), expected=expected, **mode)
    matrix = pyacl.resize_matrix((30, 50), shape, fit="contain")
    box = [*corner[::-1], *np.add(corner, inner)[::-1]]
    np.testing.assert_allclose(pyacl.transform_boxes([0, 0, 50, 30], matrix), box, atol=1e-12)


def test_contain_keeps_a_row_of_a_thin_image():
    assert pyacl.resize(np.full((1, 1000), 9, np.uint8), (5, 5), fit="contain")[:, 0].tolist() == [0, 0, 9, 0, 0]


@each_filter
@pytest.mark.parametrize(("shape", "box"), [((12, 12), (10, 0, 40, 30)), ((4, 40), (0, 12.5, 50, 17.5))])
def test_cover_crops_evenly(mode, shape, box):
    assert_resized(everywhere(pyacl.resize, IMAGE, shape, fit="cover", **mode), IMAGE, box=box, **mode)
    matrix = pyacl.resize_matrix((30, 50), shape, fit="cover")
    np.testing.assert_allclose(pyacl.transform_boxes([0, 0, *shape[::-1]], matrix, inverse=True), box, atol=1e-12)


@pytest.mark.parametrize("fit", ["stretch", "contain", "cover"])
@pytest.mark.parametrize("box", [None, (4, 3.5, 44.25, 20)])
def test_the_matrix_says_where_each_output_pixel_came_from(fit, box):
    positions = np.indices((30, 50), np.float64)[::-1].transpose(1, 2, 0)
    result = pyacl.resize(positions, (13, 17), antialias=False, fit=fit, box=box, fill=np.nan)
    matrix = pyacl.resize_matrix((30, 50), (13, 17), fit=fit, box=box)
    expected = pyacl.transform_points(positions[:13, :17], matrix, inverse=True)
    inner = ~np.isnan(result)
    assert matrix.shape == (3, 3) and inner.mean() > 0.4
    np.testing.assert_allclose(result[inner], expected[inner], atol=1e-9)


@pytest.mark.parametrize(
    ("src_shape", "sizes", "scaled", "corner"),
    [
        ((256, 256), (), (256, 256), (16, 16)),
        ((480, 640), (), (256, 341), (16, 58)),  # 58.5 rounds to even
        ((500, 375), (), (341, 256), (58, 16)),
        ((333, 447), (), (256, 343), (16, 60)),  # the long side is cut, not rounded; 59.5 rounds to even
        ((100, 200), (50, 50), (50, 100), (0, 25)),
    ],
)
def test_center_crop_box(src_shape, sizes, scaled, corner):
    crop = sizes[1] if sizes else 224
    low, high = [np.add(corner, side) * src_shape / scaled for side in (0, crop)]
    np.testing.assert_allclose(pyacl.center_crop_box(src_shape, *sizes), [*low[::-1], *high[::-1]])


def test_a_crop_as_large_as_the_resize_lies_inside_the_image():
    for height in range(20, 120):
        box = pyacl.center_crop_box((height, 47), 49, 49)
        assert pyacl.resize(np.ones((height, 47), np.uint8), (2, 2), box=box).all()


def test_center_crop_box_refuses():
    assert_refused(ValueError, "crop", pyacl.center_crop_box, (100, 100), 100, 200)
    assert_refused(ValueError, "resize", pyacl.center_crop_box, (100, 100), 0, 0)
    assert_refused(ValueError, "src_shape", pyacl.center_crop_box, (100, 100, 3))
    assert_refused(ValueError, "src_shape", pyacl.center_crop_box, (0, 100))


@pytest.mark.parametrize("fit", ["stretch", "contain", "cover"])
@pytest.mark.parametrize("shape", [(0, 5), (5, 0)], ids=str)
def test_an_empty_shape(fit, shape):
    assert pyacl.resize(IMAGE, shape, fit=fit).shape == (*shape, 3)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("box", box) for box in [(5, 0, 5, 9), (0, 9, 9, 9), (-0.0009, 0, 0, 9), (0, 0, 1e15, 9)]],
        *[("box", box) for box in [(0, 0, 9), (0, 0, np.nan, 9), "abcd", 5]],
        *[("shape", shape) for shape in [(5, 5, 3), (-1, 5), (5.5, 5), 5, None]],
        ("fit", "letterbox"),
        ("anchor", "top"),
    ],
    ids=str,
)
def test_refusals(name, value):
    options = {"shape": (5, 5), name: value}
    assert_refused((TypeError, ValueError), name, pyacl.resize, IMAGE, out=noise((5, 5, 3)), **options)
    assert_refused((TypeError, ValueError), name, pyacl.resize_matrix, (30, 50), **options)
