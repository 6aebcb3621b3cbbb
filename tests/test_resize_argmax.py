"""`resize_argmax`."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import BLENDED_DTYPES, byte_swapped, noise, uniform
from support.checks import ISAS, assert_refused, assert_same, between_guards, everywhere
from support.resizing import LANCZOS_MODES, MODES, NEAREST, each_mode
from support.routes import routes_of

import pyacl


def expected_of(scores, shape, layout, **options):
    return pyacl.resize(scores, shape, layout=layout, **options).argmax(-1 if layout[-1] == "C" else -3).astype("i8")


def check(scores, shape, layout="CHW", threads=False, **options):
    expected = expected_of(scores, shape, layout, **options)
    everywhere(pyacl.resize_argmax, scores, shape, layout=layout, expected=expected, threads=threads, **options)


@each_mode
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_it_equals_resize_and_then_argmax(mode, dtype):
    check(noise((5, 7, 19), dtype), (23, 70), **mode)
    check(noise((22, 45, 6), dtype), (9, 21), "HWC", **mode)


def test_scores_that_are_blended_as_they_are_entered():
    for size, shape in [((40, 9, 70), (75, 300)), ((3, 20, 5), (50, 17)), ((2, 1, 2), (3, 3)), ((2, 60, 3), (130, 9))]:
        scores = noise(size, "f4")
        assert (
            "resize.argmax_blends" in routes_of(lambda s=scores, to=shape: pyacl.resize_argmax(s, to, layout="CHW"))[1]
        )
        check(scores, shape, threads=True)
    for width in (1, 15, 16, 17, 40):
        scores = noise((3, 3, width), "f4")
        shape = (10, 3 * width + 1)
        between_guards(pyacl.resize_argmax, scores, shape, layout="CHW", expected=expected_of(scores, shape, "CHW"))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(
    "values", [[0.0, -0.0], [np.nan], [-np.inf], [np.inf, -np.inf, np.nan], ["max", "min"]], ids=str
)
def test_ties_and_values_that_are_not_finite(dtype, values):
    scores = -np.abs(noise((6, 9, 30), dtype))
    values = np.array([getattr(np.finfo(dtype), v) if isinstance(v, str) else v for v in values], dtype)
    for share in (0.01, 0.6, 1):
        holed = np.where(uniform(scores.shape, 0, 1, seed=3) < share, values[noise(scores.shape) % len(values)], scores)
        check(holed, (40, 70))
        check(holed.transpose(1, 2, 0).copy(), (20, 41), "HWC", interpolation="cubic")


@pytest.mark.parametrize("dtype", ["?", "u8", "i8"])
def test_nearest_compares_exactly(dtype):
    scores = noise((4, 9, 30), dtype)
    check(scores, (20, 41), **NEAREST)
    if dtype != "?":
        check(scores[:1] // 4 * 4 + scores % 4, (20, 41), **NEAREST)


@given(st.randoms(use_true_random=True))
def test_any_layout_box_and_index_type(rng):
    layout = rng.choice(["CHW", "CHW", "NCHW", "HWC", "NHWC", "...HWC"])
    lengths = {".": rng.randint(1, 2), "N": 2, "C": rng.choice((1, 2, 21, 21, 127))}
    lengths |= {"H": rng.randint(1, 30), "W": rng.randint(1, 30)}
    scores = noise([lengths[axis] for axis in layout], rng.choice(["f4"] * 9 + [*BLENDED_DTYPES]))
    scores = rng.choice([np.asarray] * 3 + [np.asfortranarray, byte_swapped, np.flip])(scores)
    shape = rng.randint(1, 90), rng.randint(1, rng.choice((40, 300)))
    boxes = [[rng.uniform(-20, 50) for _ in range(4)] for _ in range(lengths["."] if "." in layout else 2)]
    modes = [{}] * 9 + [*MODES.values(), *LANCZOS_MODES.values(), NEAREST]
    options = {"box": rng.choice([None, boxes[0], boxes]), "layout": layout, **rng.choice(modes)}
    expected = expected_of(scores, shape, **options).astype(rng.choice(["i1", "u1", "i2", "u4", "i8", "u8"]))
    pyacl.set_isa(rng.choice(ISAS))
    pyacl.set_num_threads(rng.randint(1, 3))
    out = rng.choice([np.asarray, np.asfortranarray, byte_swapped, np.flip])(np.full_like(expected, 127))
    assert pyacl.resize_argmax(scores, shape, dtype=expected.dtype, out=out, **options) is out
    assert_same(out.astype(expected.dtype), expected)


def test_more_channels_than_one_pass_has():
    check(noise((2, 3, 2500), "f4"), (3, 5), "HWC")


def test_the_resized_scores_are_never_held():
    scores = noise((100, 8, 8), "f4")
    tracemalloc.start()
    result = pyacl.resize_argmax(scores, (128, 128), layout="CHW", dtype="uint8")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * result.nbytes


def test_empty_results():
    assert pyacl.resize_argmax(noise((0, 3, 4, 5)), (6, 7), layout="NCHW").shape == (0, 6, 7)
    assert pyacl.resize_argmax(noise((3, 4, 5)), (0, 7), layout="CHW").shape == (0, 7)


def test_refusals():
    def refused(error, words, shape, scores_dtype="f4", **options):
        assert_refused(error, words, pyacl.resize_argmax, noise(shape, scores_dtype), (4, 4), **options)

    assert pyacl.resize_argmax(noise((256, 2, 2)), (4, 4), layout="CHW", dtype="uint8").dtype == np.uint8
    refused(ValueError, "dtype 257", (257, 2, 2), layout="CHW", dtype="uint8")
    refused(ValueError, "dtype 129", (129, 2, 2), layout="CHW", dtype="int8")
    refused(ValueError, "dtype integer", (3, 2, 2), layout="CHW", dtype="float32")
    refused(ValueError, "scores channels", (9, 9))
    refused(ValueError, "scores channels", (0, 9, 9), layout="CHW")
    refused(ValueError, "layout", (19, 9, 9))
    refused(TypeError, "scores complex64", (9, 9, 3), "c8", **NEAREST)
    refused(TypeError, "out int64", (9, 9, 3), out=noise((4, 4)))
