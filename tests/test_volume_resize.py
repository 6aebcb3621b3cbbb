"""`resize` and `resize_argmax` of volumes, against a float64 reference and from one route to another."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import volumes as reference
from support.arrays import BLENDED_DTYPES, NUMBER_DTYPES, byte_swapped, laid_out, noise, uniform, views
from support.checks import assert_same, between_guards, everywhere
from support.routes import by_route, routes_named_in, routes_of
from support.volumes import BLENDS, assert_accurate
from test_volume_warps import WARP_ROUTES

from pyacl import volume
from pyacl.volume._calls import check_resize

SHAPE = (7, 10, 23)
SIZES = [(9, 13, 37), (3, 4, 9), (20, 10, 17), (7, 3, 70)]
FILTERS = (*BLENDS, "area", "bspline3")
RESIZE_ROUTES = ("volume.rows_in_place", "volume.direct_output", "volume.halved", "volume.long_filter")
SLABS = "volume.slabs"


def assert_resized(src, shape, threads=False, **options):
    result = everywhere(volume.resize, src, shape, threads=threads, **options)
    slack = 1e4 if options.get("interpolation") == "bspline3" and src.dtype == "f8" else 1
    assert_accurate(result, reference.resize(src, shape, **options), src, 3 if "nodata" in options else slack)
    return result


def with_nodata(src, nodata):
    return np.where(noise(src.shape, seed=9) < 90, src.dtype.type(nodata), src)


# ---- Accuracy


@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
@pytest.mark.parametrize("interpolation", FILTERS)
def test_every_dtype(interpolation, dtype):
    for shape, antialias in zip(SIZES, (True, True, False, True)):
        assert_resized(noise(SHAPE, dtype), shape, interpolation=interpolation, antialias=antialias)


@pytest.mark.parametrize("dtype", [*NUMBER_DTYPES, "G"])
def test_nearest(dtype):
    src = noise((5, 4, 70), dtype)
    for shape in ((7, 9, 99), (2, 3, 66), (5, 4, 5), (1, 1, 600)):
        expected = reference.resize(src, shape, "nearest")
        assert (everywhere(volume.resize, src, shape, interpolation="nearest") == expected).all()


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8"])
def test_label_is_not_widened(dtype):
    src = (noise((6, 8, 12)) % 3).astype(dtype)
    for shape in ((12, 16, 48), (3, 2, 6)):
        assert_resized(src, shape, interpolation="label")
        assert_resized(src, shape, interpolation="label", nodata=1)


@pytest.mark.parametrize(("dtype", "nodata"), [("f4", np.nan), ("u1", 0), ("i2", -999), ("f8", np.nan), ("f8", 1e300)])
@pytest.mark.parametrize("interpolation", ["linear", "cubic", "area"])
def test_nodata(interpolation, dtype, nodata):
    src = with_nodata(noise((8, 10, 24), dtype), nodata)
    for shape in ((4, 5, 12), (11, 7, 31)):
        result = everywhere(volume.resize, src, shape, interpolation=interpolation, nodata=nodata)
        assert_accurate(result, reference.resize(src, shape, interpolation, nodata=nodata), src[src != nodata], 3)


@pytest.mark.parametrize(
    ("src_shape", "shape"),
    [((3, 2, 3000), (5, 2, 7)), ((2500, 2, 3), (2, 9, 3)), ((150, 140, 3), (1, 2, 20)), ((2, 40, 900), (3, 1, 45))],
)
def test_strong_shrinks(src_shape, shape):
    for dtype, options in (("u2", {}), ("f8", {"interpolation": "cubic"}), ("f4", {"nodata": np.nan})):
        src = noise(src_shape, dtype)
        src = with_nodata(src, np.nan) if "nodata" in options else src
        assert_same(
            volume.resize(np.asfortranarray(src), shape, **options), assert_resized(src, shape, **options), any_nan=True
        )


def test_a_spline_along_a_line_that_no_buffer_holds():
    src = noise((1, 2, 70_000), "f8")
    result = volume.resize(src, (1, 2, 210_000), interpolation="bspline3")
    np.testing.assert_allclose(result[..., 1::3], src, atol=1e-7)


# ---- Exact cases


@pytest.mark.parametrize("dtype", ["u2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("interpolation", FILTERS)
def test_a_flat_volume_stays_flat(interpolation, dtype):
    value = noise((1,), dtype, seed=3)[0]
    src = np.full((5, 6, 300), value)
    for shape in ((9, 4, 41), (2, 7, 2)):
        assert (volume.resize(src, shape, interpolation=interpolation) == value).all()
        if interpolation != "bspline3":
            assert set(volume.resize(with_nodata(src, 7), shape, interpolation=interpolation, nodata=7).flat) - {7} == {
                value
            }


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("interpolation", BLENDS)
def test_taps_without_weight_count_for_nothing(interpolation, dtype):
    src = noise(SHAPE, dtype).copy()
    src[2, 3, 4], src[4, 1, 9], src[6, 9, 22], src[1, 1, 1] = np.nan, np.inf, -np.inf, -0.0
    assert_same(volume.resize(src, SHAPE, interpolation=interpolation), src)
    tripled = everywhere(volume.resize, src, np.multiply(SHAPE, 3), interpolation=interpolation)
    np.testing.assert_array_equal(tripled[1::3, 1::3, 1::3], src)


def test_infinities_and_huge_values_are_summed_plainly():
    src = np.full((4, 4, 40), np.inf, "f4")
    assert (everywhere(volume.resize, src, (7, 2, 55)) == np.inf).all()
    assert_resized(uniform(src.shape, -3e38, 3e38, "f4"), (7, 2, 55))


# ---- The same bytes


@pytest.mark.parametrize(
    ("interpolation", "dtype"),
    [("linear", "f4"), ("cubic", "i2"), ("area", "f8"), ("nearest", "u2"), ("bspline3", "u1")],
)
def test_any_strides(interpolation, dtype):
    src = noise(SHAPE, dtype)
    for shape in SIZES[:3]:
        expected = volume.resize(src, shape, interpolation=interpolation)
        for view in (*views(src), byte_swapped(src)):
            assert_same(volume.resize(view, shape, interpolation=interpolation), expected)
        for out in views(np.zeros_like(expected)):
            assert_same(volume.resize(src, shape, interpolation=interpolation, out=out), expected)


@pytest.mark.parametrize(
    ("interpolation", "dtype"), [("linear", "f4"), ("cubic", "f8"), ("nearest", "u1"), ("nearest", "f4")]
)
def test_nothing_outside_an_array_is_touched(interpolation, dtype):
    for width in (1, 3, 4, 7, 8, 15, 16, 17, 63, 64, 65):
        for shape in ((3, 1, width), (2, 3, width + 3), (1, 2, width // 2 + 1)):
            between_guards(
                volume.resize, noise((2, 2, width), dtype), shape, interpolation=interpolation, places=["end"]
            )


@pytest.mark.pool
@pytest.mark.parametrize("shape", [(21, 40, 99), (12, 20, 31)])
def test_many_tiles_on_any_number_of_threads(shape):
    assert_resized(noise((30, 44, 70), "i2"), shape, threads=True)


def test_every_route():
    taken = set()
    for src_shape, shape in (((40, 50, 60), (30, 9, 50)), ((2, 3, 900), (2, 3, 2))):
        for dtype, interpolation in (("f4", "linear"), ("u1", "nearest")):
            call = partial(volume.resize, noise(src_shape, dtype), shape, interpolation=interpolation)
            expected, routes = routes_of(call)
            result, others = routes_of(call, avoid=RESIZE_ROUTES[:2])
            assert_same(result, expected)
            taken |= routes | others
    assert taken >= set(RESIZE_ROUTES)
    assert routes_named_in("volume") == {*RESIZE_ROUTES, SLABS, *WARP_ROUTES}


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "area"])
@pytest.mark.parametrize("shape", [(9, 13, 37), (30, 4, 23)])
def test_a_source_that_is_transposed_first(interpolation, shape):
    src = noise((2, 3, *SHAPE), "i2")
    for function in (volume.resize, volume.resize_argmax):
        for view in (laid_out(src, order=(0, 4, 3, 2, 1)), byte_swapped(laid_out(src, order=(1, 0, 4, 2, 3)))):
            result = by_route(SLABS, partial(function, view, shape, interpolation=interpolation))
            assert_same(result, function(src, shape, interpolation=interpolation))


@pytest.mark.slow
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "area"])
def test_a_source_of_many_slabs(interpolation):
    for src_shape, shape in (((90, 150, 160), (121, 130, 161)), ((9, 500, 410), (19, 433, 410))):
        src = noise(src_shape, "f8")
        result, taken = routes_of(partial(volume.resize, np.asfortranarray(src), shape, interpolation=interpolation))
        assert SLABS in taken
        assert_same(result, volume.resize(src, shape, interpolation=interpolation))


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "area", "label"])
@pytest.mark.parametrize("shape", [(9, 13, 37), (4, 10, 9), (9, 3, 3)])
def test_a_part_has_the_bytes_of_the_whole(interpolation, shape):
    src = noise((7, 10, 230), "i2")
    call = check_resize(src, shape, interpolation=interpolation)
    whole = call.run()
    for part in (np.s_[2:4, 1:3, 2:3], np.s_[3:, 2:, 1:]):
        ranges = [
            (first[piece].min(), stop[piece].max()) for piece, (first, stop) in zip(part, map(call.taps, range(3)))
        ]
        window = src[tuple(slice(*ends) for ends in ranges)].copy()
        out = call.run_part(
            window, [first for first, _ in ranges], np.empty_like(whole[part]), [piece.start for piece in part]
        )
        assert_same(out, whole[part].copy())


@pytest.mark.parametrize("stored", ["?", "u1", "f2", "i4", ">i2", "i8", "f4", "f8"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_dtype_gives_the_bytes_of_a_cast(stored, dtype):
    src = noise((4, 5, 150), stored)
    for shape in ((6, 3, 40), (3, 5, 1), src.shape):
        for options in ({}, {"interpolation": "nearest"}, {"interpolation": "bspline3"}, {"nodata": 1}):
            assert_same(
                volume.resize(src, shape, dtype=dtype, **options), volume.resize(src.astype(dtype), shape, **options)
            )


@pytest.mark.parametrize("interpolation", ["linear", "nearest", "label", "bspline3"])
def test_leading_axes_are_carried_along(interpolation):
    src = laid_out(noise((2, 3, *SHAPE), "i2"), order=(2, 3, 0, 4, 1))
    result = volume.resize(src, SIZES[0], interpolation=interpolation)
    for index in np.ndindex(2, 3):
        assert_same(result[index], volume.resize(src[index], SIZES[0], interpolation=interpolation))


# ---- Argmax


@pytest.mark.parametrize(
    ("interpolation", "dtype"),
    [("linear", dtype) for dtype in BLENDED_DTYPES]
    + [("nearest", dtype) for dtype in ("?", "i1", "f4", "i8", "c8")]
    + [("cubic", "u1"), ("area", "f4"), ("bspline3", "f2"), ("label", "i2")],
)
def test_argmax_is_that_of_the_resized_scores(interpolation, dtype):
    scores = (uniform((2, 5, *SHAPE), 0, 4) + 1000 * (dtype == "f2")).astype(dtype)  # with many ties
    if scores.dtype.kind == "f" and interpolation != "bspline3":
        scores[0, 1:3, 2, 2, 2], scores[0, 0, 5, 5, 5], scores[1, :, 3, 3, 3] = np.nan, np.nan, -np.inf
    for shape, index_dtype in zip((*SIZES[:3], SHAPE), ("int64", "uint8", "int32", "int16")):
        expected = volume.resize(scores, shape, interpolation=interpolation).argmax(1).astype(index_dtype)
        everywhere(
            volume.resize_argmax, scores, shape, interpolation=interpolation, dtype=index_dtype, expected=expected
        )


def test_argmax_over_many_channels_tiles_and_blocks():
    scores = np.moveaxis(noise((3, 4, 5, 300), "i2"), -1, 0)
    for interpolation, shape in (("linear", (6, 5, 600)), ("label", (9, 20, 30))):
        expected = volume.resize(scores, shape, interpolation=interpolation).argmax(0).astype("u2")
        out = np.zeros(shape, "u2", order="F")
        assert_same(volume.resize_argmax(scores, shape, interpolation=interpolation, dtype="u2", out=out), expected)


sizes = st.tuples(*[st.integers(1, 14)] * 2, st.integers(1, 90)).flatmap(st.permutations).map(tuple)


@given(
    st.sampled_from(FILTERS), st.sampled_from(BLENDED_DTYPES), sizes, sizes, st.booleans(), st.permutations(range(3))
)
def test_any_resize(interpolation, dtype, src_shape, shape, antialias, order):
    scores = noise((2, *src_shape), dtype)
    options = {"interpolation": interpolation, "antialias": antialias}
    shape = np.minimum(shape, 40)
    first = assert_resized(laid_out(scores[0], order), tuple(shape), **options)
    second = volume.resize(scores[1], shape, **options)
    assert_same(volume.resize_argmax(scores, shape, **options), (second > first).astype("i8"))
