"""Many boxes, mirrored boxes and boxes past an edge; `anchor` and `pad_value`; and resizes made in parts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import BLENDED_DTYPES, noise
from support.checks import ISAS, assert_refused, assert_same, between_guards, everywhere
from support.reference import assert_resized
from support.resizing import LANCZOS_MODES, MODES, NEAREST, each_filter, each_mode

import pyacl
from pyacl import _core

IMAGE = noise((30, 50, 3))
BOXES = np.array([(0, 0, 50, 30), (40.5, 2, 3, 20), (-7, -3.25, 20, 40), (5, 28, 25, 8), (60, 0, 70, 9)])
FILL = (114, 15, 76)


def assert_like_padded(result, image, box, fill, margin, **mode):
    """Compare with the image inside `margin` pixels of fill, on the sides that the box passes."""
    x0, y0, x1, y1 = box
    passes = np.array([[y0 < 0, y1 > image.shape[0]], [x0 < 0, x1 > image.shape[1]]])
    (top, bottom), (left, right) = passes * np.reshape(margin, (-1, 1))
    padded = np.full((top + len(image) + bottom, left + image.shape[1] + right, image.shape[2]), fill, image.dtype)
    padded[top:, left:][: image.shape[0], : image.shape[1]] = image
    moved = (x0 + left, y0 + top, x1 + left, y1 + top)
    if mode == NEAREST:
        assert_same(result, pyacl.resize(padded, result.shape[:2], box=moved, **mode))
    else:
        assert_resized(result, padded, box=moved, **mode)


@each_mode
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "f2", "f4", "i4"])
def test_past_an_edge_the_image_goes_on_with_fill(mode, dtype):
    image = noise(IMAGE.shape, dtype) // np.array(4, dtype)  # so that the order of the passes does not show
    boxes = [(-9, 0, 50, 30), (3, -4.5, 61.25, 20), (-40, -30, 90, 70), (20, 10, 50, 30.01), (-20, -20, -1, 9)]
    for box, shape in zip(boxes * 2, [(11, 23), (45, 71)] * 5, strict=True):
        result = everywhere(pyacl.resize, image, shape, box=box, fill=(14, 5, 26), **mode)
        assert_like_padded(result, image, box, (14, 5, 26), 70, **mode)


@each_mode
def test_fill_is_read_in_any_layout_and_nothing_beyond_the_image(mode):
    for box, shape in [((-9, -5, 59, 35), (40, 68)), ((-10, -6, 140, 36), (21, 75)), ((-3, -40, 9, 99), (9, 70))]:
        options = {"box": box, "fill": FILL, **mode}
        expected = between_guards(pyacl.resize, IMAGE, shape, **options)
        for view in (np.asfortranarray(IMAGE), IMAGE[:, ::-1, ::-1].copy()[:, ::-1, ::-1]):
            assert_same(pyacl.resize(view, shape, **options), expected)
        planes = pyacl.resize(pyacl.transpose(IMAGE, (2, 0, 1)), shape, layout="CHW", **options)
        assert_same(planes.transpose(1, 2, 0), expected)


@pytest.mark.parametrize("interpolation", ["linear", "cubic", "lanczos3", "area"])
@pytest.mark.parametrize("reach", [700, 4000])
def test_long_filters_weigh_the_fill_exactly(interpolation, reach):
    line, ends = noise((1, 300, 1), "f8"), (-reach - 0.3, 300.1 + reach // 2)
    for image, shape, box, margin in [
        (line, (1, 3), (ends[0], 0, ends[1], 1), (0, 3 * reach)),
        (line.transpose(1, 0, 2), (3, 1), (0, ends[0], 1, ends[1]), (3 * reach, 0)),
    ]:
        result = everywhere(pyacl.resize, image, shape, box=box, fill=9, interpolation=interpolation)
        assert_like_padded(result, image, box, 9, margin, interpolation=interpolation)


@each_mode
def test_a_box_may_reach_very_far(mode):
    for box in [(-1e13, -1e13, 2e13, 2e13), (1e12, 0, 1e12 + 5, 30), (0, -1e14, 50, -1)]:
        assert (pyacl.resize(IMAGE, (300, 200), box=box, fill=FILL, **mode) == FILL).all()


def test_an_edge_that_is_barely_outside_is_moved_onto_the_image():
    expected = pyacl.resize(IMAGE, (9, 9))
    assert_same(pyacl.resize(IMAGE, (9, 9), box=(-0.001, -1e-9, 50.0009, 30.0001), fill=255), expected)
    assert (pyacl.resize(IMAGE, (9, 9), box=(-0.002, 0, 50, 30), fill=255)[:, 0] > expected[:, 0]).all()


@each_mode
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_swapped_edges_mirror_the_crop(mode, dtype):
    for channels, (x0, y0, x1, y1), shape in [
        (3, (2, 1, 142, 29), (14, 70)),
        (1, (3, 0, 83, 30), (30, 80)),
        (4, (-3.5, 2.2, 30.1, 33), (41, 99)),
        (5, (0, 0, 150, 30), (7, 13)),
    ]:
        image = noise((30, 150, channels), dtype)
        upright = pyacl.resize(image, shape, box=(x0, y0, x1, y1), layout="HWC", **mode)
        for box, axes in [((x1, y0, x0, y1), 1), ((x0, y1, x1, y0), 0), ((x1, y1, x0, y0), (0, 1))]:
            everywhere(pyacl.resize, image, shape, box=box, layout="HWC", expected=np.flip(upright, axes), **mode)


@pytest.mark.parametrize("fit", ["stretch", "contain", "cover"])
def test_boxes_pair_with_images(fit):
    images, options = noise((5, 30, 50, 3)), {"fit": fit, "fill": FILL}

    def singly(images, boxes):
        return np.array([pyacl.resize(i, (40, 70), box=b, **options) for i, b in zip(images, boxes, strict=False)])

    for src, box, expected in [
        (images, BOXES, singly(images, BOXES)),
        (images[0], BOXES, singly(images[[0] * 5], BOXES)),
        (images[:1], BOXES.tolist(), singly(images[[0] * 5], BOXES)),
        (images, BOXES[1:2], singly(images, BOXES[[1] * 5])),
        (images[0], BOXES[:1], singly(images[:1], BOXES)),
    ]:
        everywhere(pyacl.resize, src, (40, 70), box=box, expected=expected, threads=True, **options)
        fmt = pyacl.TensorFormat(scale=0.5, channels=(2, 1, 0))
        assert_same(pyacl.resize(src, (40, 70), box=box, to=fmt, **options), pyacl.to_tensor(expected, fmt))


def test_boxes_broadcast_against_leading_axes():
    stack = noise((2, 1, 30, 50))
    result = pyacl.resize(stack, (9, 11), box=BOXES, layout="...HW")
    assert_same(result, np.array([pyacl.resize(image, (9, 11), box=BOXES) for (image,) in stack]))
    result = pyacl.resize(noise((3, 30, 50)), (9, 11), box=BOXES[:2, None], layout="...HW")
    assert_same(result[1], pyacl.resize(noise((3, 30, 50)), (9, 11), box=BOXES[1], layout="NHW"))


@pytest.mark.parametrize("box", [np.empty((0, 4)), []], ids=["array", "list"])
def test_no_boxes(box):
    assert pyacl.resize(IMAGE, (4, 5), box=box).shape == (0, 4, 5, 3)
    assert pyacl.resize(IMAGE, (4, 5), box=box, to=pyacl.TensorFormat()).shape == (0, 3, 4, 5)
    assert pyacl.resize_matrix((30, 50), (4, 5), box=box).shape == (0, 3, 3)


def test_bad_boxes_are_refused_by_index():
    out = noise((5, 4, 4, 3))
    for bad in [(1, 2, 1, 5), (0, 0, np.inf, 9), (np.nan, 0, 9, 9)]:
        boxes = np.vstack([BOXES[:3], bad, BOXES[:1]])
        assert_refused(ValueError, "box[3]", pyacl.resize, IMAGE, (4, 4), box=boxes, out=out)
        assert_refused(ValueError, "box[3]", pyacl.resize_matrix, (30, 50), (4, 4), box=boxes)
    assert_refused(ValueError, "2 images 5 boxes", pyacl.resize, noise((2, 9, 9, 3)), (4, 4), box=BOXES, out=out)
    assert_refused(ValueError, "box layout", pyacl.resize, IMAGE, (4, 4), box=BOXES[None], out=out)


def test_the_top_left_anchor():
    result = pyacl.resize(IMAGE, (20, 20), fit="contain", anchor="top_left", fill=FILL)
    assert_same(result[:12], pyacl.resize(IMAGE, (12, 20)))
    assert (result[12:] == FILL).all()
    for given_box, kept in [(None, (0, 0, 30, 30)), ((50, 0, 0, 30), (50, 0, 20, 30)), ((0, 0, 9, 30), (0, 0, 9, 9))]:
        result = pyacl.resize(IMAGE, (20, 20), fit="cover", anchor="top_left", box=given_box)
        assert_same(result, pyacl.resize(IMAGE, (20, 20), box=kept))


@pytest.mark.parametrize("fit", ["stretch", "contain", "cover"])
@pytest.mark.parametrize("anchor", ["center", "top_left"])
def test_the_matrices_say_where_each_output_pixel_came_from(fit, anchor):
    positions = np.indices((30, 50), np.float64)[::-1].transpose(1, 2, 0)
    options = {"box": [(44, 3.5, 4.25, 20), (5, 28, 15, 2), (-9, -9, 40, 25)], "fit": fit, "anchor": anchor}
    results = pyacl.resize(positions, (13, 17), antialias=False, fill=np.nan, **options)
    for result, matrix in zip(results, pyacl.resize_matrix((30, 50), (13, 17), **options), strict=True):
        expected, inner = pyacl.transform_points(positions[:13, :17], matrix, inverse=True), ~np.isnan(result)
        assert inner.mean() > 0.25
        np.testing.assert_allclose(result[inner], expected[inner], atol=1e-9)


@pytest.mark.parametrize(("layout", "dtype"), [("CHW", "float32"), ("HWC", "float16"), ("HWC", "int8")])
@pytest.mark.parametrize("pad_value", [0, (-1, 2)], ids=str)
def test_pad_value_pads_the_tensor_and_fill_still_continues_the_image(layout, dtype, pad_value):
    fmt = pyacl.TensorFormat(layout, dtype, mean=100, std=3, channels=(2, 0))
    options = {"box": (-50, 0, 50, 30), "fill": FILL, "to": fmt}
    result = everywhere(pyacl.resize, IMAGE, (21, 40), fit="contain", pad_value=pad_value, threads=True, **options)
    inner = pyacl.resize(IMAGE, (12, 40), **options)
    result, inner = [a.transpose(1, 2, 0) if layout == "CHW" else a for a in (result, inner)]
    assert_same(result[4:16], inner)
    assert (result[:4] == pad_value).all() and (result[16:] == pad_value).all()


def test_pad_value_in_bfloat16():
    torch = pytest.importorskip("torch")
    out, values = torch.empty((3, 9, 9), dtype=torch.bfloat16), (0.1, -1.00390625, 1.01171875)
    pyacl.resize(IMAGE, (9, 9), fit="contain", pad_value=values, to=pyacl.TensorFormat(dtype="bfloat16"), out=out)
    assert torch.equal(out[:, 0, 0], torch.tensor(values).bfloat16())


def test_pad_value_without_a_format_and_its_refusals():
    assert_same(
        pyacl.resize(IMAGE, (9, 30), fit="contain", pad_value=FILL, fill=1),
        pyacl.resize(IMAGE, (9, 30), fit="contain", fill=FILL),
    )
    for value in (-1, 0.5, (1, 2), "a"):
        assert_refused((TypeError, ValueError), "pad_value", pyacl.resize, IMAGE, (9, 30), pad_value=value)


@each_filter
def test_dtype_gives_the_bytes_of_a_copy_in_that_type(mode):
    for source, dtype in [("u1", "float32"), (">i2", "float32"), ("f4", "float64"), ("f8", "float32"), ("i8", "f8")]:
        image, options = noise(IMAGE.shape, source), {"box": BOXES, "fill": np.nan, **mode}
        expected = pyacl.resize(image.astype(dtype), (13, 40), **options)
        assert_same(pyacl.resize(image, (13, 40), dtype=dtype, **options), expected, any_nan=True)


def some_options(rng, height, width):
    def edges(length):
        first = rng.randint(-8 * length, 16 * length) / rng.choice((8, 8, 16, 64))
        pair = first, first + rng.randint(1, 16 * length) / 8
        return tuple(map(round, pair)) if rng.randrange(3) == 0 and pair[1] - pair[0] > 1 else pair

    (x0, x1), (y0, y1) = [edges(n)[:: rng.choice((1, 1, -1))] for n in (width, height)]
    return {
        "box": rng.choice([(x0, y0, x1, y1), (x0, y0, x1, y1), None]),
        "fit": rng.choice(["stretch", "contain", "cover"]),
        "anchor": rng.choice(["center", "top_left"]),
        "fill": rng.randrange(100),
        "pad_value": rng.choice([None, 7]),
        "layout": "HWC",
        **rng.choice([*MODES.values(), *LANCZOS_MODES.values(), NEAREST]),
    }


@given(st.randoms(use_true_random=True))
def test_any_part_has_the_bytes_of_the_whole_and_reads_only_its_taps(rng):
    height, width = [rng.randint(1, rng.choice((9, 150, 700))) for _ in range(2)]
    image = noise((height, width, rng.choice((1, 3, 4, 5))), rng.choice(BLENDED_DTYPES))
    shape = [rng.choice((rng.randint(1, 3), rng.randint(1, 150), n, max(n // 2, 1))) for n in (height, width)]
    extras = [{}, {}, {"nodata": 7}, {"premultiply": image.shape[2] > 1}]
    extras += [{"interpolation": "label"}] * (image.dtype.kind != "f")
    options = some_options(rng, height, width) | rng.choice(extras)
    pyacl.set_isa(ISAS[-1])
    whole = pyacl.resize(image, shape, **options)
    call = _core._check_resize(_core._StandIn(image.shape, image.dtype), shape, **options)
    for _ in range(4):
        part = tuple(slice(*sorted(rng.sample(range(n + 1), 2))) for n in shape)
        window = []
        for axis, outputs in enumerate(part):
            first, stop = [ends[outputs] for ends in call.taps(axis)]
            reads = first < stop
            window.append(slice(first[reads].min(), stop[reads].max()) if reads.any() else slice(0, 1))
        pyacl.set_isa(rng.choice(ISAS))
        out = np.empty_like(whole[part])
        call.run_part(image[tuple(window)].copy(), [s.start for s in window], out, [s.start for s in part])
        assert_same(out, whole[part], f"for {options} from {image.shape} to {shape} at {part}")
