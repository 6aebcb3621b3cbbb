"""`antialias=True` on the warps: its bounds, and that it combines with every other option."""

import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.arrays import BLENDED_DTYPES, byte_swapped, noise, views
from support.checks import assert_refused, assert_same, between_guards, everywhere, variants
from support.geometry import BLENDS, BORDERS, turn
from support.routes import by_route, routes_of

import pyacl

warp = partial(pyacl.warp_perspective, inverse=True, antialias=True)


def rotation(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def centred(jacobian, src_shape, shape, tilt=(0, 0)):
    """The output-to-source matrix that has this Jacobian where it takes one centre to the other."""
    to_source, from_output, matrix = np.eye(3), np.eye(3), np.eye(3)
    to_source[:2, 2], from_output[:2, 2] = (np.array(src_shape[::-1]) - 1) / 2, (1 - np.array(shape[::-1])) / 2
    matrix[:2, :2], matrix[2, :2] = jacobian, tilt
    return to_source @ matrix @ from_output


def some_jacobian(rng, largest=32.0):
    major = largest ** (rng.randint(2, 20) / 20)
    minor = rng.choice((major, 1, major ** (rng.randint(0, 20) / 20)))
    angles = [rng.choice((0, 45, 90, rng.randint(0, 3600) / 10)) for _ in range(2)]
    return rotation(angles[0]) @ np.diag([major, minor * rng.choice((1, -1))]) @ rotation(angles[1])


def some_matrix(rng, src_shape, shape):
    """Any shrink, with any part of the source in view, and often a horizon."""
    tilt = rng.choice([(0, 0), (0, 0), (rng.randint(-9, 9) / 2e3, rng.randint(-9, 9) / 2e2)])
    return centred(some_jacobian(rng, rng.choice((4, 32, 300))), src_shape, shape, tilt)


def jacobians(matrix, shape):
    """(h, w, 2, 2), at each pixel of the output."""
    v, u = np.indices(shape)
    depth = matrix[2, 0] * u + matrix[2, 1] * v + matrix[2, 2]
    points = np.stack(reference.warp_coordinates(matrix, shape), -1)
    return (matrix[:2, :2] - points[..., None] * matrix[2, :2]) / depth[..., None, None]


def contrast(matrix, shape, cycles, dtype="f4", side=64):
    """Return what each pixel keeps of stripes with (x, y) whole `cycles` across an endless source."""
    y, x = np.indices((side, side))
    phase = 2 * np.pi * (cycles[0] * x + cycles[1] * y) / side
    stripes = (127 + 127 * np.stack([np.cos(phase), np.sin(phase)], -1) + 0.5 * (dtype == "u1")).astype(dtype)
    result = warp(stripes, matrix, shape=shape, border="wrap")
    return np.hypot(*np.moveaxis(result / 127 - 1, -1, 0))


def cycles_per_output_pixel(matrix, shape, cycles, side=64):
    return np.linalg.norm(np.array(cycles) / side @ jacobians(matrix, shape), axis=-1)


def nearest_cycles(frequency, side):
    return np.round(frequency * side).astype(int)


# ---- The bounds


@given(st.randoms(use_true_random=False))
def test_stripes_that_the_output_cannot_hold_are_stopped(rng):
    jacobian, shape = some_jacobian(rng), (9, 12)
    matrix = centred(jacobian, (64, 64), shape)
    for _ in range(6):
        wanted = rotation(rng.randint(0, 360))[0] * rng.choice((1.03, 1.2, 1.45, 2, 3.1, 6))
        cycles = nearest_cycles(np.linalg.solve(jacobian.T, wanted), 64).clip(-32, 32)
        if cycles_per_output_pixel(matrix, shape, cycles).min() >= 1:
            assert contrast(matrix, shape, cycles, rng.choice(("u1", "f4"))).max() <= 0.25


@given(st.randoms(use_true_random=False))
def test_coarse_stripes_are_kept(rng):
    jacobian, shape = some_jacobian(rng), (5, 6)
    frequency = np.linalg.solve(jacobian.T, 0.1 * rotation(rng.randint(0, 360))[0])
    y, x = np.indices((340, 340))
    phase = 2 * np.pi * (frequency[0] * x + frequency[1] * y)
    stripes = np.float32(np.stack([np.cos(phase), np.sin(phase)], -1))
    result = warp(stripes, centred(jacobian, (340, 340), shape), shape=shape, border="edge")
    assert np.hypot(result[..., 0], result[..., 1]).min() >= 0.9


@pytest.mark.parametrize("roll", [0, 30])
def test_the_bounds_hold_from_place_to_place(roll):
    shape, side = (150, 100), 128
    tilt = rotation(roll) @ [0, 1 / 100]
    matrix = centred(rotation(20) * 1.8, (side, side), shape, tilt)
    shrinks = np.linalg.svd(jacobians(matrix, shape), compute_uv=False)
    bounded = (shrinks[..., 0] <= 32) & (shrinks[..., 1] >= 1)
    stopped = kept = 0
    for cycles in (1, 0), (0, 2), (3, -4), (9, 2), (-5, 20), (40, 33), (64, 0), (60, -60):
        left = contrast(matrix, shape, cycles, side=side)
        frequency = cycles_per_output_pixel(matrix, shape, cycles, side)
        fine, coarse = (shrinks[..., 0] <= 32) & (frequency >= 1), bounded & (frequency <= 0.1)
        assert left[fine].max(initial=0) <= 0.25
        assert left[coarse].min(initial=1) >= 0.9
        stopped, kept = stopped + fine.sum(), kept + coarse.sum()
    assert min(stopped, kept) > 5000


@given(st.randoms(use_true_random=False))
def test_a_flat_image_stays_flat(rng):
    src_shape, shape = (rng.randint(1, 90), rng.randint(1, 90)), (rng.randint(1, 24), rng.randint(1, 40))
    pixel = noise((rng.randint(1, 6),), rng.choice(BLENDED_DTYPES), rng.randrange(99))
    border = rng.choice((*BORDERS, "cutoff", ("edge", "wrap")))
    options = {"shape": shape, "border": border, "fill": pixel, "layout": "HWC", "interpolation": rng.choice(BLENDS)}
    result = warp(np.tile(pixel, (*src_shape, 1)), some_matrix(rng, src_shape, shape), **options)
    assert_same(result, np.tile(pixel, (*shape, 1)))


@given(st.randoms(use_true_random=False))
def test_a_ramp_stays_where_it_is(rng):
    shape, src_shape = (5, 6), (360, 360)
    matrix = centred(some_jacobian(rng), src_shape, shape, (0, rng.choice((0, 0.03))))
    ramps = np.stack(np.indices(src_shape)[::-1], -1).astype(rng.choice(("f4", "f8")))
    error = warp(ramps, matrix, shape=shape) - np.stack(reference.warp_coordinates(matrix, shape), -1)
    assert np.abs(error).max() < 0.001


@given(st.randoms(use_true_random=False))
def test_a_warp_that_shrinks_nowhere_is_plain(rng):
    image, shape = noise((40, 50, 3), rng.choice(BLENDED_DTYPES)), (rng.randint(1, 60), rng.randint(1, 150))
    tilt = rng.choice([(0, 0), (rng.randint(-9, 9) / 2e3, rng.randint(-9, 9) / 2e3)])
    matrix = centred(some_jacobian(rng, 2), (40, 50), shape, tilt)
    matrix[:2] /= np.linalg.svd(jacobians(matrix, shape), compute_uv=False).max()
    options = {"shape": shape, "border": rng.choice((*BORDERS, "cutoff")), "interpolation": rng.choice(BLENDS)}
    assert_same(warp(image, matrix, **options), warp(image, matrix, **options, antialias=False))


@given(st.randoms(use_true_random=False))
def test_uint8_differs_from_floats_only_by_rounding(rng):
    image = np.uint8(255) * (noise((60, 60), seed=rng.randrange(99)) > 127)
    call = partial(warp, matrix=centred(some_jacobian(rng, 10), (60, 60), (16, 16)), shape=(16, 16))
    assert np.abs(call(image) - call(np.float32(image))).max() <= 2


def test_halving_is_resize():
    image = noise((60, 90, 3), "f4")
    result = pyacl.warp_affine(image, pyacl.resize_matrix((60, 90), (30, 45)), shape=(30, 45), antialias=True)
    np.testing.assert_allclose(result[1:-1, 1:-1], pyacl.resize(image, (30, 45))[1:-1, 1:-1], atol=1e-5 * image.max())


# ---- The same bytes


@given(st.randoms(use_true_random=False))
def test_same_bytes_everywhere_and_in_any_crop(rng):
    src_shape, shape = (rng.randint(1, 70), rng.randint(1, 120)), (rng.randint(1, 20), rng.randint(1, 36))
    image = noise((*src_shape, rng.randint(1, 6)), rng.choice((*BLENDED_DTYPES, "u1", "u1")), rng.randrange(99))
    if image.dtype.kind == "f":
        image[0, 0], image[-1, -1] = rng.choice((1, np.nan)), rng.choice((1, np.inf))
    border = rng.choice((*BORDERS, "cutoff", ("cutoff", "wrap"), ("reflect", "constant")))
    options = {"border": border, "fill": 7, "interpolation": rng.choice(BLENDS), "front_only": rng.random() < 0.3}
    call = partial(warp, matrix=some_matrix(rng, src_shape, shape), layout="HWC", **options)
    result = everywhere(call, image, shape=shape)
    rows, columns = rng.randint(1, shape[0]), rng.randint(1, shape[1])
    assert_same(call(image, shape=(rows, columns)), result[:rows, :columns], any_nan=True)
    assert_same(call(image[..., -1:], shape=shape), result[..., -1:], any_nan=True)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("shrinks", [(1.3, 1.3), (3.5, 2.5), (9, 9), (6, 1), (12, 2.5)])
def test_routes_and_storage_have_no_say(dtype, shrinks):
    image, shape = noise((70, 150, 3), dtype), (6, 11)
    call = partial(warp, matrix=centred(rotation(25) @ np.diag(shrinks), (70, 150), shape), shape=shape, border="wrap")
    expected = between_guards(call, image)
    for _ in variants():
        assert_same(by_route("warp.blur_by_halves", partial(call, image)), expected)
        assert_same(routes_of(partial(call, image), avoid=["warp.blur_in_place"])[0], expected)
    for stored in *views(image), byte_swapped(image):
        assert_same(call(stored), call(np.ascontiguousarray(stored, dtype)))
    assert_same(call(image.transpose(2, 0, 1).copy(), layout="CHW"), expected.transpose(2, 0, 1))


def test_a_dense_source_is_blurred_where_it_lies():
    by_route("warp.blur_in_place", partial(warp, noise((90, 150, 3)), turn((90, 150), (9, 9), scale=3), shape=(9, 9)))


def test_batches_and_threads():
    images, shape = noise((4, 60, 80, 3)), (140, 20)
    matrices = [turn((60, 80), shape, 0.2, scale) for scale in (2.5, 0.8, 9)] + [np.diag([2, 2, 1])]
    call = partial(warp, shape=shape, border="reflect")
    expected = np.stack([call(image, matrix) for image, matrix in zip(images, matrices)])
    everywhere(call, images, matrices, expected=expected, threads=True)
    assert_same(call(images[2], matrices)[2], expected[2])
    assert_same(call(images, matrices[2])[2], expected[2])
    assert_same(call(images.reshape(2, 2, 60, 80, 3), matrices[2], layout="...HWC")[1, 0], expected[2])
    assert_same(
        pyacl.warp_affine(images, matrices, shape=shape, inverse=True, antialias=True, border="reflect"), expected
    )


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("u2", 4), ("f4", 6)])
@pytest.mark.parametrize("border", ["constant", "cutoff"])
def test_to_a_tensor(dtype, channels, border):
    image, fmt = noise((40, 60, channels), dtype), pyacl.TensorFormat(scale=0.5, mean=(1, 2, 3), channels=(2, 0, 1))
    for shrinks in (3, 3), (5, 1):
        matrix = centred(rotation(30) @ np.diag(shrinks), (40, 60), (20, 32))
        call = partial(warp, image, matrix, shape=(20, 32), border=border, fill=range(channels), layout="HWC")
        assert_same(call(to=fmt), pyacl.to_tensor(call(), fmt, layout="HWC"))


@pytest.mark.parametrize("options", [{}, {"border": "wrap"}, {"dtype": "float32"}])
def test_a_frame_and_a_cast_source(options):
    frame = pyacl.YUV.from_buffer(noise((90, 100)), "nv12", matrix="bt709")
    rgb = frame.to_rgb().astype(options.get("dtype", "u1"))
    for shrinks in (3, 3), (5, 1), (20, 20):
        call = partial(warp, matrix=centred(rotation(30) @ np.diag(shrinks), (60, 100), (20, 32)), shape=(20, 32))
        assert_same(call(frame, **options), call(rgb, **options))
        assert_same(call(frame.to_rgb(), **options), call(rgb, **options))


# ---- Borders and missing data


@pytest.mark.parametrize("border", BORDERS)
def test_a_border_is_the_padded_image(border):
    image, shape, margin = noise((11, 14), "f4"), (20, 24), 90
    for shrinks in (2, 2), (4, 1.2):
        matrix = centred(rotation(35) @ np.diag(shrinks), image.shape, shape)
        shifted = matrix + [[0, 0, margin], [0, 0, margin], [0, 0, 0]]
        expected = warp(np.pad(image, margin, border), shifted, shape=shape)
        np.testing.assert_allclose(warp(image, matrix, shape=shape, border=border), expected, atol=1e-4 * image.max())


@pytest.mark.parametrize("border", [*BORDERS[1:], ("edge", "wrap")])
def test_reduced_copies_keep_the_border_in_step(border):
    y, x = np.indices((77, 101))
    image, shape = np.float32(np.cos(2 * np.pi * x / 101) + np.sin(2 * np.pi * y / 77)), (12, 40)
    matrix = np.array([[5, -1, 9000], [1, 5, 10], [0, 0, 1]])
    plain = warp(image, matrix, shape=shape, border=border, antialias=False)
    assert 0 < np.abs(warp(image, matrix, shape=shape, border=border) - plain).max() < 0.2


@pytest.mark.parametrize("border", BORDERS[2:])
def test_the_horizon_has_the_mean_colour(border):
    matrix = [[40, 0, -1000], [0, 0, 3000], [0.01, 1, -20.3]]
    result = warp(noise((50, 60)), matrix, shape=(40, 50), border=border)
    assert np.abs(result[15:26].astype(int) - 127).max() < 12


@given(st.randoms(use_true_random=False))
def test_cutoff_and_front_only_lose_the_pixels_that_nearest_loses(rng):
    image, shape = noise((30, 45), rng.choice(("u1", "f4"))), (rng.randint(1, 30), rng.randint(1, 40))
    call = partial(warp, matrix=some_matrix(rng, (30, 45), shape), shape=shape, front_only=rng.random() < 0.5)
    kept = call(np.ones((30, 45), bool), interpolation="nearest", antialias=False)
    assert_same(call(np.full_like(image, 9), border="cutoff", fill=7), np.where(kept, 9, 7).astype(image.dtype))
    shown = call(np.ones((30, 45), bool), interpolation="nearest", antialias=False, border="edge")
    assert_same(call(np.full_like(image, 9), border="wrap", fill=7), np.where(shown, 9, 7).astype(image.dtype))


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4"])
@pytest.mark.parametrize("shrinks", [(3, 3), (5, 1)])
def test_a_transparent_border_blends_with_out(dtype, shrinks):
    image, behind = noise((40, 60, 3)).astype(dtype), noise((30, 40, 3), seed=1).astype(dtype)
    call = partial(warp, matrix=centred(rotation(30) @ np.diag(shrinks), (40, 60), (30, 40)), shape=(30, 40))
    coverage = call(np.ones(image.shape))
    result = everywhere(lambda source: call(source, border="transparent", out=behind.copy()), image)
    assert np.abs(result - (call(np.float64(image)) + (1 - coverage) * behind)).max() < 0.51
    assert (coverage == 0).any()
    assert_same(result[coverage == 0], behind[coverage == 0])


@pytest.mark.parametrize(("dtype", "nodata"), [("u1", 0), ("i4", -9999), ("f4", np.nan), ("f8", np.nan)])
@pytest.mark.parametrize("border", ["constant", "reflect", "transparent"])
def test_missing_data_is_left_out(dtype, nodata, border):
    values, valid = noise((40, 60, 2)) // 2 + 1.0, noise((40, 60, 2), seed=1) > 100
    image, behind = np.where(valid, values, nodata).astype(dtype), np.full((20, 30, 2), nodata, dtype)
    for shrinks in (3, 3), (5, 1):
        call = partial(warp, matrix=centred(rotation(30) @ np.diag(shrinks), (40, 60), (20, 30)), shape=(20, 30))
        sums, weights = [
            call(a, border=border.replace("transparent", "constant")) for a in (values * valid, 1.0 * valid)
        ]
        result = everywhere(lambda a: call(a, border=border, nodata=nodata, fill=nodata, out=behind.copy()), image)  # noqa: B023
        enough, lacking = weights > 0.501, weights < 0.499
        assert np.abs(result[enough] - sums[enough] / weights[enough]).max() < 0.51
        assert_same(result[lacking], behind[lacking], any_nan=True)


def test_extreme_matrices():
    image = np.full((9, 13, 4), 5, "f8")
    rows = [[1e300, 0, 0], [1e9, 1e9, 3], [3, 0, 1e18], [0, 0, 4], [90, 91, 0], [1e-300, 2, -1e6]]
    depths = [[0, 0, 1], [0, 0, 0], [1e-300, 0, 0], [1, 1, -4], [1e300, -1e300, 1], [0, 0, -1e-9]]
    for index, (x, y, depth) in enumerate(itertools.product(rows, rows, depths)):
        result = warp(image, [x, y, depth], shape=(3, 5), border=BORDERS[index % 5], fill=5, interpolation="lanczos4")
        np.testing.assert_allclose(result, 5)


@pytest.mark.parametrize("interpolation", ["nearest", "label"])
@pytest.mark.parametrize("function", [pyacl.warp_affine, pyacl.warp_perspective])
def test_refusals(function, interpolation):
    image, out = noise((5, 5)), np.zeros((5, 5), "u1")
    options = {"antialias": True, "interpolation": interpolation, "out": out}
    assert_refused(ValueError, f"antialias {interpolation}", function, image, np.eye(3), **options)
    assert_refused(TypeError, "antialias", function, image, np.eye(3), antialias="yes")


@pytest.mark.parametrize("name", ["warp_affine", "warp_perspective"])
def test_opencl_refuses(name):
    pytest.importorskip("pyopencl")
    function = getattr(pytest.importorskip("pyacl.opencl"), name)
    assert_refused(ValueError, "pyacl.opencl antialias", function, noise((4, 4)), np.eye(3), antialias=True)
