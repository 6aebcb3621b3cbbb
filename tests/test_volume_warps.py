"""`warp_affine`, `remap` and `reslice` of volumes, against a float64 reference and from one route to another."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import volumes as reference
from support.arrays import BLENDED_DTYPES, NUMBER_DTYPES, byte_swapped, laid_out, noise, uniform, views
from support.checks import assert_same, between_guards, everywhere
from support.routes import by_route, routes_of
from support.volumes import BLENDS, BORDERS, assert_accurate, coordinates_of, scattered, turn

from pyacl import volume
from pyacl.volume._calls import check_warp_affine

SHAPE, OUTPUT = (9, 11, 21), (5, 7, 19)
MATRIX = turn(SHAPE, scale=1.3, output=OUTPUT)
LABEL_DTYPES = ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8")
WARP_ROUTES = ("volume.terms", "volume.in_place", "volume.brick", "volume.patches")


def warp(src, matrix=MATRIX, shape=OUTPUT, **options):
    return volume.warp_affine(src, matrix, inverse=True, shape=shape, **options)


def labels(shape, dtype, seed=0):
    """A few values from the whole range, two of which differ only in their lowest bit."""
    palette = noise((4,), dtype, seed)
    palette = np.append(palette, palette[:1] ^ np.ones(1, dtype))
    return palette[noise(shape, seed=seed + 1) % 5]


def source_for(interpolation, dtype, shape=SHAPE, seed=0):
    return labels(shape, dtype, seed) if interpolation == "label" else noise(shape, dtype, seed)


def slack_of(interpolation, dtype):
    return 1e4 if interpolation == "bspline3" and dtype == "f8" else 1


CASES = [
    *itertools.product(("linear", "cubic", "bspline3"), BLENDED_DTYPES),
    *itertools.product(["nearest"], (*NUMBER_DTYPES, "G")),
    *itertools.product(["label"], LABEL_DTYPES),
    ("catmull_rom", "f4"),
]
SOME_CASES = [("nearest", "u1"), ("linear", "u1"), ("linear", "i2"), ("linear", "f4"), ("linear", "f8")]
SOME_CASES += [("cubic", "u2"), ("cubic", "i4"), ("label", "u1"), ("label", "i8"), ("bspline3", "f4")]


# ---- Accuracy


@pytest.mark.parametrize(("interpolation", "dtype"), CASES)
def test_every_dtype(interpolation, dtype):
    src, options = source_for(interpolation, dtype), {"interpolation": interpolation, "fill": 1}
    exact = reference.sample(src, coordinates_of(MATRIX, OUTPUT), **options)
    result = everywhere(warp, src, **options)
    if interpolation == "nearest":
        assert (result == exact).all()
    else:
        assert_accurate(result, exact, src, slack_of(interpolation, dtype))


@pytest.mark.parametrize("border", [*BORDERS, ("wrap", "constant", "cutoff"), ("edge", "reflect", "constant")])
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "label", "bspline3"])
def test_every_border(interpolation, border):
    src = source_for(interpolation, "i2", (2, 5, 9))
    options = {"interpolation": interpolation, "border": border, "fill": -7}
    points = np.round(scattered((3, 4, 9), src.shape, margin=7) * 8) / 8
    points[:, 0, 0, :3] = [[np.nan, 1, 1], [1, np.inf, 1], [1, 1, -np.inf]]
    assert_accurate(everywhere(volume.remap, src, points, **options), reference.sample(src, points, **options), src)
    matrix = turn(src.shape, output=OUTPUT)
    assert_accurate(warp(src, matrix, **options), reference.sample(src, coordinates_of(matrix, OUTPUT), **options), src)


@pytest.mark.parametrize(
    ("interpolation", "dtype", "nodata"),
    [("linear", "f4", np.nan), ("linear", "u1", 0), ("cubic", "i2", -999), ("cubic", "f8", np.nan), ("linear", "f8", 5)]
    + [("label", dtype, 3) for dtype in ("u1", "i2", "u4", "i8")],
)
def test_nodata(interpolation, dtype, nodata):
    src = source_for(interpolation, dtype).copy()
    src[noise(SHAPE, seed=9) < 70] = nodata
    for fill, matrix in ((nodata, MATRIX), (1, np.c_[np.eye(3), [0.5, 0.375, -0.5]])):
        options = {"interpolation": interpolation, "nodata": nodata, "fill": fill}
        exact = reference.sample(src, coordinates_of(matrix, OUTPUT), **options)
        assert_accurate(everywhere(warp, src, matrix, **options), exact, src, slack=3)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_coordinates_of_any_matrix(dtype):
    matrix, shape = np.c_[np.eye(3) + uniform((3, 3), -0.01, 0.01), uniform((3,), 2, 3)], (6, 9, 40)
    for axis, ramp in enumerate(np.indices((12, 15, 50), dtype)):
        error = np.abs(warp(ramp, matrix, shape) - coordinates_of(matrix, shape)[axis]).max()
        assert error < (1e-5 if dtype == "f4" else 1e-13)


@pytest.mark.parametrize("border", ["edge", "wrap", "reflect", "constant"])
def test_far_coordinates_follow_the_border(border):
    src = noise((3, 4, 5), "f4")
    points = np.array([[2.0**70, -(2.0**45), 2.0**24 + 2, 1]] * 3).reshape(3, 1, 1, 4)
    near = np.where(np.abs(points) > 9, np.fmod(points, 120) + np.copysign(120, points), points)
    for given_points in (points, points.astype("f4")):
        result = everywhere(volume.remap, src, given_points, border=border, fill=9)
        assert_accurate(result, reference.sample(src, near, border=border, fill=9), src)
    assert np.isfinite(warp(src, np.eye(3, 4) * 1e308, border=border)).all()


# ---- Exact cases


@pytest.mark.parametrize("dtype", ["u2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("interpolation", [*BLENDS, "bspline3"])
def test_a_flat_volume_stays_flat(interpolation, dtype):
    src = np.full(SHAPE, noise((1,), dtype, seed=3)[0])
    for border in ("constant", "edge", "reflect"):
        assert (warp(src, interpolation=interpolation, border=border, fill=src.flat[0]) == src.flat[0]).all()
    if interpolation != "bspline3":
        src[::3, ::2, ::4] = 7
        assert set(warp(src, interpolation=interpolation, nodata=7, fill=7).flat) == {7, src[1, 1, 1]}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("interpolation", ["nearest", *BLENDS])
def test_a_quarter_turn_moves_values_that_are_not_finite(interpolation, dtype):
    src = noise((6, 6, 20), dtype).copy()
    src[2, 3, 4], src[4, 1, 9], src[0, 0, 0] = np.nan, np.inf, -np.inf
    matrix = np.array([[0, 1, 0, 0], [-1, 0, 0, 5], [0, 0, 1, 0]]) + 1e-12
    for nodata in (None, 1e30):
        result = everywhere(warp, src, matrix, src.shape, interpolation=interpolation, nodata=nodata)
        assert_same(result, np.rot90(src).copy(), any_nan=True)


def test_taps_near_the_largest_float_overflow_only_if_the_result_does():
    src = uniform(SHAPE, -3.4e38, 3.4e38, "f4")
    for interpolation in ("linear", "cubic"):
        exact = reference.sample(src, coordinates_of(MATRIX, OUTPUT), interpolation)
        fits = np.abs(exact) < 3.4e38
        assert_accurate(everywhere(warp, src, interpolation=interpolation)[fits], exact[fits], src)


def test_nearest_takes_the_same_voxels_in_every_dtype_and_halves_go_up():
    numbers = np.arange(np.prod(SHAPE)).reshape(SHAPE)
    matrix = np.c_[np.eye(3) * 0.1, [0.3, 0.2, -0.5]]
    tenths = np.indices(OUTPUT) + np.reshape([3, 2, -5], (3, 1, 1, 1))
    for dtype in ("u2", "f8", "c16"):
        assert (
            warp(numbers.astype(dtype), matrix, interpolation="nearest") == numbers[tuple((tenths + 5) // 10)]
        ).all()


def test_a_tie_of_labels_goes_to_the_smallest():
    for dtype in LABEL_DTYPES:
        src = labels((8, 8, 20), dtype)
        result = everywhere(warp, src, np.c_[np.eye(3), [0, 0.5, 0]], (8, 7, 20), interpolation="label")
        assert_same(result, np.minimum(src[:, :-1], src[:, 1:]))


@pytest.mark.parametrize("fill", [-0.0, np.inf, np.nan])
def test_far_outside_is_the_fill_itself(fill):
    result = warp(noise(SHAPE, "f4"), np.c_[np.eye(3), [0.3, 0.3, 12.3]], interpolation="cubic", fill=fill)
    assert_same(result[..., 10:].copy(), np.full((5, 7, 9), fill, "f4"), any_nan=True)


def test_a_spline_is_cut_off_at_a_fill_that_is_not_finite():
    src, options = noise(SHAPE, "f4"), {"interpolation": "bspline3", "fill": np.nan}
    result = warp(src, **options)
    assert 0 < np.isnan(result).mean() < 0.5
    assert_same(result, warp(src, border="cutoff", **options))


# ---- The same bytes


@pytest.mark.parametrize("border", ["constant", "symmetric", "cutoff"])
@pytest.mark.parametrize(("interpolation", "dtype"), SOME_CASES)
def test_every_route(interpolation, dtype, border):
    src = source_for(interpolation, dtype, (14, 15, 30))
    for matrix in (turn(src.shape, scale=0.7, output=OUTPUT), turn(src.shape, shift=(4, 5, -9), output=OUTPUT)):

        def call(matrix=matrix):
            return warp(src, matrix, interpolation=interpolation, border=border, fill=1)

        expected = call()
        assert_same(by_route("volume.brick", call, avoid=["volume.in_place"]), expected)
        assert_same(by_route("volume.brick", call, avoid=["volume.in_place", "volume.terms"]), expected)
        assert_same(by_route("volume.patches", call, avoid=["volume.in_place", "volume.brick"]), expected)
        result, taken = routes_of(call, avoid=["volume.terms", "volume.brick"])
        assert_same(result, expected)
        assert "volume.in_place" in taken or dtype == "i4"


@pytest.mark.parametrize(("interpolation", "dtype"), SOME_CASES)
def test_any_strides(interpolation, dtype):
    src, options = source_for(interpolation, dtype), {"interpolation": interpolation, "border": "edge"}
    for matrix in (MATRIX, turn(SHAPE, (3, 2, 5), 0.6, output=OUTPUT) + 1e-3 / 3):
        expected = warp(src, matrix, **options)
        for view in (*views(src), byte_swapped(src)):
            assert_same(warp(view, matrix, **options), expected)
        for out in views(np.zeros_like(expected)):
            assert_same(warp(src, matrix, out=out, **options), expected)


@pytest.mark.parametrize(("interpolation", "dtype"), SOME_CASES)
def test_nothing_outside_an_array_is_touched(interpolation, dtype):
    for order in "CF":
        src = np.asarray(source_for(interpolation, dtype, (6, 6, 6)), order=order)
        for margin in (0, 3):
            points = scattered((1, 3, 17), src.shape, margin)
            points[:, 0, 0, :4] = [0, 3.5, 4.5, 5]
            between_guards(volume.remap, src, points, interpolation=interpolation, places=("start", "end"))


@pytest.mark.pool
def test_many_tiles_on_any_number_of_threads():
    src = noise((2, 20, 24, 70), "i2")
    matrix = turn(src.shape[1:])
    points = coordinates_of(matrix, src.shape[1:]).astype("f4")
    expected = everywhere(warp, src, matrix, None, threads=True)
    everywhere(volume.remap, src, points, expected=expected, threads=True)
    assert_accurate(expected[1], reference.sample(src[1], points), src)


@pytest.mark.parametrize("border", ["constant", "edge", "cutoff"])
@pytest.mark.parametrize(("interpolation", "dtype"), SOME_CASES[:-1])
def test_a_part_has_the_bytes_of_the_whole(interpolation, dtype, border):
    src = source_for(interpolation, dtype, (16, 18, 30))
    matrix = turn(src.shape) + 1e-3 / 3
    call = check_warp_affine(src, matrix, inverse=True, interpolation=interpolation, border=border, fill=1)
    whole, points = call.run(), coordinates_of(matrix, src.shape)
    for part in (np.s_[9:, 11:, 17:], np.s_[:3, 5:9, :7]):
        reached = np.floor(points[(slice(None), *part)]).astype(int).reshape(3, -1)
        first = np.clip(reached.min(1) - 1, 0, np.subtract(src.shape, 1))
        window = src[tuple(map(slice, first, np.maximum(reached.max(1) + 3, first + 1)))].copy()
        out = call.run_part(window, first, np.empty_like(whole[part]), [piece.start or 0 for piece in part])
        assert_same(out, whole[part].copy())


@pytest.mark.parametrize("stored", ["?", "u1", "i2", "f2", "i4", ">i2", "i8", "f4", "f8"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_dtype_gives_the_bytes_of_a_cast(stored, dtype):
    src = noise(SHAPE, stored)
    for interpolation, avoid in (("nearest", []), ("linear", []), ("cubic", ["volume.brick"]), ("bspline3", [])):
        options = {"interpolation": interpolation, "fill": 0.5 if interpolation == "bspline3" else np.nan}
        result, _ = routes_of(lambda options=options: warp(src, dtype=dtype, **options), avoid=avoid)
        assert_same(result, warp(src.astype(dtype), **options), any_nan=True)


# ---- Forms of coordinates


def test_forms_of_maps():
    src, points = noise(SHAPE, "f4"), np.round(scattered(OUTPUT, SHAPE, dtype="f8") * 4) / 4
    expected = volume.remap(src, points)
    for form in (points.astype("f2"), byte_swapped(points), list(points), points.tolist(), *views(points.astype("f4"))):
        assert_same(volume.remap(src, form), expected)
    assert_same(everywhere(volume.remap, src, points - np.indices(OUTPUT), relative=True), expected)
    assert_same(volume.remap(src, np.ogrid[:9, 10:-1:-1, :21]), src[:, ::-1].copy())
    assert_same(volume.remap(src, [np.zeros((9, 11, 21), "i8"), 0, 0], relative=True), src)


def test_an_offset_is_added_without_rounding():
    stripes = np.tile(np.float32([0, 1]), 2**12)[None, None]
    result = volume.remap(stripes, [0, 0, np.full(stripes.shape, 1e-5, "f4")], relative=True)
    assert (result[..., ::2] == np.float32(1e-5)).all()


@pytest.mark.parametrize("nodes", [(2, 3, 4), (1, 1, 1), (5, 1, 50), (30, 7, 2)])
@pytest.mark.parametrize("relative", [False, True])
def test_a_coarse_grid_is_blended_linearly(nodes, relative):
    src, shape = noise(SHAPE, "f8"), (9, 21, 37)
    grid = scattered(nodes, (1, 1, 1) if relative else SHAPE, margin=2)
    places = np.meshgrid(*[np.linspace(0, n - 1, m) for n, m in zip(nodes, shape)], indexing="ij")
    points = np.array([reference.sample(each, places, border="edge") for each in grid]) + relative * np.indices(shape)
    result = everywhere(volume.remap, src, grid, shape=shape, relative=relative, border="reflect")
    np.testing.assert_allclose(result, reference.sample(src, points, border="reflect"), atol=1e-9)


def test_a_coarse_identity_is_exact():
    src = noise((7, 12, 38), "f8").copy()
    src[3, 4, 5] = np.nan
    grid = np.meshgrid(*[np.linspace(0, n - 1, 4) for n in src.shape], indexing="ij")
    assert_same(volume.remap(src, grid, shape=src.shape), src, any_nan=True)


def test_forward_matrices_and_world_grids():
    src, matrix = noise(SHAPE, "f8"), np.vstack([MATRIX, [0, 0, 0, 1]])
    world = np.vstack([turn(SHAPE, (80, -20, 5), 2.5, (-90, 126, 72)), [0, 0, 0, 1]])
    forward = volume.warp_affine(src, np.linalg.inv(matrix), inverse=False, shape=OUTPUT)
    np.testing.assert_allclose(forward, warp(src), atol=1e-5)
    np.testing.assert_allclose(volume.reslice(src, world, world @ matrix, OUTPUT), warp(src), atol=1e-5)
    assert_same(volume.reslice(src, world / [3, 3, 3, 1], world / [3, 3, 3, 1], SHAPE), src)


@pytest.mark.parametrize("interpolation", ["linear", "bspline3"])
def test_leading_axes_broadcast(interpolation):
    src = laid_out(noise((2, 1, *SHAPE), "i2"), order=(4, 3, 2, 1, 0))
    matrices = np.array([turn(SHAPE, (angle, 0, 9), output=OUTPUT) for angle in (5, 50, 170)])
    result = warp(src, matrices, interpolation=interpolation)
    assert result.shape == (2, 3, *OUTPUT)
    for i, j in np.ndindex(2, 3):
        assert_same(result[i, j], warp(src[i, 0], matrices[j], interpolation=interpolation))
    assert_same(warp(src[1, 0], matrices, interpolation=interpolation), result[1])


sizes = st.tuples(*[st.integers(1, 12)] * 2, st.integers(1, 40)).flatmap(st.permutations).map(tuple)


@given(st.sampled_from(CASES), sizes, sizes, st.tuples(*[st.sampled_from(BORDERS)] * 3), st.data())
def test_any_warp(case, src_shape, shape, border, data):
    interpolation, dtype = case
    src = source_for(interpolation, dtype, src_shape, seed=data.draw(st.integers(0, 99)))
    angles, scale = data.draw(st.tuples(*[st.integers(-180, 180)] * 3)), data.draw(st.sampled_from([0.3, 1, 1.7]))
    matrix = np.round(turn(src_shape, angles, scale, output=shape) * 64) / 64
    options = {"interpolation": interpolation, "border": border, "fill": 1}
    view = laid_out(src, data.draw(st.permutations(range(3))))
    result, points = everywhere(warp, view, matrix, shape, **options), coordinates_of(matrix, shape)
    assert (volume.remap(src, points.astype("f4"), **options) == result).all()
    if dtype not in ("c8", "c16", "G"):
        assert_accurate(result, reference.sample(src, points, **options), src, slack_of(interpolation, dtype))
