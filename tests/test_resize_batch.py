"""`resize_batch`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import BLENDED_DTYPES, byte_swapped, noise
from support.checks import ISAS, assert_refused, assert_same, variants
from support.resizing import MODES, NEAREST

import pyacl

IMAGES = [noise((height, width, 3), seed=width) for height, width in [(30, 50), (1, 1), (64, 9), (17, 140)]]


@given(st.randoms(use_true_random=True))
def test_each_item_has_the_bytes_of_resize(rng):
    layout, dtype, count = rng.choice(["HW", "HWC", "CHW"]), rng.choice(BLENDED_DTYPES), rng.randint(1, 6)
    lengths = {"C": rng.choice((1, 3, 4, 6))}
    images = []
    for seed in range(count):
        lengths |= {"H": rng.randint(1, 60), "W": rng.randint(1, 150)}
        image = noise([lengths[axis] for axis in layout], dtype, seed)
        images.append(rng.choice([np.asarray, np.asarray, np.asfortranarray, byte_swapped, np.flip])(image))
    boxes = rng.choice([None, [[rng.uniform(-20, 90) for _ in range(4)] for _ in images]])
    shape, to = (rng.randint(1, 40), rng.randint(1, 90)), rng.choice([None, pyacl.TensorFormat(scale=0.5)])
    options = {"fit": rng.choice(["stretch", "contain", "cover"]), "anchor": rng.choice(["center", "top_left"])}
    options |= {"fill": 9, "pad_value": rng.choice([None, 3]), "dtype": rng.choice([None, None, "float32"])}
    options |= {"layout": layout, "to": to, **rng.choice([*MODES.values(), NEAREST])}
    items = [pyacl.resize(a, shape, box=boxes and boxes[i], **options) for i, a in enumerate(images)]
    pyacl.set_isa(rng.choice(ISAS))
    pyacl.set_num_threads(rng.randint(1, 3))
    expected = np.concatenate(items) if to else np.stack(items)
    assert_same(pyacl.resize_batch(images, shape, box=boxes, **options), expected)


def test_a_large_image_among_small_ones_is_shared_between_threads():
    images = [*IMAGES, noise((700, 900, 3)), *IMAGES * 5]
    expected = np.stack([pyacl.resize(image, (60, 40), fit="contain") for image in images])
    for _ in variants(threads=True):
        assert_same(pyacl.resize_batch(images, (60, 40), fit="contain"), expected)


def test_one_box_serves_all_and_any_sequence_will_do():
    batch = noise((3, 20, 30, 3))
    expected = pyacl.resize(batch, (9, 9), box=(2, 3, 25, 19))
    for images in (batch, tuple(batch), [image.tolist() for image in batch.astype(float)]):
        for box in ((2, 3, 25, 19), [(2, 3, 25, 19)]):
            assert np.abs(pyacl.resize_batch(images, (9, 9), box=box) - 1.0 * expected).max() <= 1


def test_frames_and_arrays_can_be_mixed():
    images = [pyacl.YUV.from_buffer(noise((60, 200)), "nv12", matrix="bt709"), IMAGES[0]] * 2
    boxes = [(190, 38, 3, 1), (0, 0, 50, 30), (-9, 0, 150, 50), (40, 0, 0, 30)]
    expected = np.stack([pyacl.resize(image, (11, 30), box=box) for image, box in zip(images, boxes, strict=True)])
    assert_same(pyacl.resize_batch(images, (11, 30), box=boxes), expected)


def test_out_may_overlap_the_images():
    out = noise((3, 20, 20, 3)).copy()
    images = [out[2, 3:], out[0, :, :9], out[1]]
    expected = pyacl.resize_batch(images, (20, 20))
    assert pyacl.resize_batch(images, (20, 20), out=out) is out
    assert_same(out, expected)


def test_empty_batches():
    assert pyacl.resize_batch(IMAGES, (0, 5)).shape == (4, 0, 5, 3)
    assert pyacl.resize_batch(np.empty((0, 9, 9, 3), "u1"), (4, 5)).shape == (0, 4, 5, 3)
    out = np.empty((0, 4, 5, 3), "u1")
    assert pyacl.resize_batch([], (4, 5), out=out) is out
    assert_refused(ValueError, "images empty", pyacl.resize_batch, [], (4, 5))


@pytest.mark.parametrize(
    ("error", "bad"),
    [
        (TypeError, noise((5, 5, 3), "f4")),
        (TypeError, None),
        (TypeError, np.ma.masked_array(noise((5, 5, 3)))),
        (ValueError, noise((5, 5, 4))),
        (ValueError, noise((5, 5))),
        (ValueError, noise((0, 5, 3))),
        (ValueError, noise((1, 5, 5, 3))),
    ],
)
def test_a_bad_image_is_refused_by_index(error, bad):
    assert_refused(error, "images[2]", pyacl.resize_batch, [*IMAGES[:2], bad], (4, 4), out=noise((3, 4, 4, 3)))


def test_other_refusals():
    out = noise((4, 4, 4, 3))
    boxes = [(0, 0, 1, 1), (0, 0, 1, 1), (0, 1, 1, 1), (0, 0, 1, 1)]
    assert_refused(ValueError, "box[2]", pyacl.resize_batch, IMAGES, (4, 4), box=boxes, out=out)
    assert_refused(ValueError, "box 4 images", pyacl.resize_batch, IMAGES, (4, 4), box=boxes[:2], out=out)
    assert_refused(ValueError, "layout", pyacl.resize_batch, IMAGES, (4, 4), layout="NHWC", out=out)
    assert_refused(TypeError, "images", pyacl.resize_batch, 5, (4, 4), out=out)
    assert_refused(ValueError, "NCHW", pyacl.resize_batch, IMAGES, (4, 4), to=pyacl.TensorFormat("CHW"))


def test_pillow_modes_are_heeded_in_every_image():
    pillow = pytest.importorskip("PIL.Image")
    images = [pillow.new("RGB", (5, 4)), pillow.new("YCbCr", (3, 9))]
    with pytest.warns(UserWarning, match="YCbCr"):
        pyacl.resize_batch(images, (4, 4), to=pyacl.TensorFormat())
    assert_refused(ValueError, "images[1] HSV", pyacl.resize_batch, [images[0], pillow.new("HSV", (2, 2))], (4, 4))
