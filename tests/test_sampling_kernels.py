"""The sampling kernels against the reference and against each other, for each dtype, channel count and border."""

import itertools
import random

import numpy as np
import pytest
from support.arrays import BLENDED_DTYPES, NUMBER_DTYPES, PLACES, byte_swapped, noise, random_bytes, uniform, views
from support.checks import assert_same, between_guards, everywhere
from support.geometry import BLENDS, BORDERS, INTERPOLATIONS, lens_maps, mixed_maps, scattered_maps, turn
from support.reference import assert_accurate, assert_sampled, assert_warped, sample, warp_coordinates

import pyacl

VECTOR_DTYPES = ("u1", "u2", "f4")
each_interpolation = pytest.mark.parametrize("interpolation", INTERPOLATIONS)
each_blend = pytest.mark.parametrize("interpolation", BLENDS)
each_border = pytest.mark.parametrize("border", BORDERS)


def check_remap(image, x, y, interpolation="linear", border="constant", fill=0, threads=False):
    """Check packed and planar images, with and without a plan."""
    rule = {"interpolation": interpolation, "border": border}
    result = everywhere(pyacl.remap, image, x, y, fill=fill, layout="HWC", threads=threads, **rule)
    assert_sampled(result, image, x, y, fill=fill, **rule)
    plan = pyacl.RemapPlan(x, y, src_shape=image.shape[:2], **rule)
    assert_same(everywhere(plan, image, fill=fill, layout="HWC", threads=threads), result, any_nan=True)
    planes = everywhere(pyacl.remap, image.transpose(2, 0, 1).copy(), x, y, fill=fill, layout="CHW", **rule)
    assert_same(planes.transpose(1, 2, 0), result, any_nan=True)
    return result


@each_interpolation
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 19])
def test_each_kernel(interpolation, dtype, channels):
    image = noise((23, 75, channels), dtype)
    check_remap(image, *mixed_maps((23, 75)), interpolation, fill=np.arange(channels) + 100)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(
    ("dtype", "channels"), [("u1", 33), ("u1", 259), ("u2", 32), ("f2", 131), ("f4", 64), ("f4", 161), ("f8", 33)]
)
def test_deep_pixels(interpolation, dtype, channels):
    image, fill = noise((7, 9, channels), dtype), np.arange(channels) % 251
    x, y = scattered_maps((2, 32), (7, 9), margin=1.5)
    options = {"interpolation": interpolation, "layout": "HWC"}
    result = between_guards(pyacl.remap, image, x, y, fill=fill, **options)
    assert_sampled(result, image, x, y, interpolation, fill=fill)
    everywhere(pyacl.remap, byte_swapped(image)[:, ::-1].copy()[:, ::-1], x, y, fill=fill, expected=result, **options)
    canvas = np.tile(fill.astype(dtype), (2, 32, 1))
    assert_same(pyacl.remap(image, x, y, border="transparent", out=canvas, **options), result)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("shape", [(1100, 1), (40, 31), (35, 96), (18, 256)], ids=str)
def test_tile_shapes_over_a_large_strided_source(interpolation, shape):
    image = noise((200, 300, 3))
    mirrored = image[:, ::-1].copy()[:, ::-1]
    check_remap(image, *lens_maps(shape, (200, 300)), interpolation)
    for scale in (0.2, 1.5, 9):
        matrix, options = turn((200, 300), shape, 0.4, scale), {"shape": shape, "interpolation": interpolation}
        result = between_guards(pyacl.warp_affine, image, matrix, inverse=True, places=["end"], **options)
        everywhere(pyacl.warp_affine, mirrored, matrix, inverse=True, expected=result, **options)


@each_interpolation
@pytest.mark.parametrize(("border", "dtype", "channels"), [
    *[(border, *kind) for border in BORDERS[1:] for kind in (("u1", 1), ("u1", 3), ("u2", 4), ("f4", 1), ("f8", 2))],
    *[(pair, "u1", 3) for pair in itertools.permutations(BORDERS, 2)],
], ids=str)  # fmt: skip
def test_each_border(interpolation, border, dtype, channels):
    check_remap(noise((11, 21, channels), dtype), *mixed_maps((11, 21), width=37), interpolation, border, fill=9)


@each_border
def test_borders_are_numpys(border):
    for height, width in [(1, 1), (2, 3), (4, 5)]:
        image = noise((height, width))
        y, x = np.ogrid[-17 : height + 17, -17 : width + 17]
        everywhere(pyacl.remap, image, x, y, border=border, expected=np.pad(image, 17, border))


@each_border
@pytest.mark.parametrize("pixel_bytes", range(1, 18))
def test_padded_footprints_from_every_phase_of_the_border(border, pixel_bytes):
    width = -(-16 // pixel_bytes) + pixel_bytes % 3
    image = noise((3, width, pixel_bytes))
    padded = np.pad(image, [(40, 40), (120, 120), (0, 0)], border)
    for shift in range(2 * width + 2):
        top, left = 30 + shift % 7, 110 - shift
        matrix = [[1, 0, left - 120], [0, 1, top - 40]]
        options = {"shape": (16, 70), "inverse": True, "interpolation": "nearest", "border": border, "layout": "HWC"}
        expected = padded[top : top + 16, left : left + 70]
        between_guards(pyacl.warp_affine, image, matrix, expected=expected, places=[PLACES[shift % 2]], **options)


@each_blend
@pytest.mark.parametrize("fill", [np.inf, -0.0, np.nan, 3.25])
def test_pixels_outside_a_tile_that_is_partly_inside_get_the_very_fill(interpolation, fill):
    image, matrix = noise((9, 20), "f4"), [[1, 0, 0.25], [0, 1, 0.5]]
    result = everywhere(pyacl.warp_affine, image, matrix, shape=(16, 64), interpolation=interpolation, fill=fill)
    assert_same(result[:, 24:], np.full((16, 40), fill, "f4"))


@each_interpolation
@each_border
def test_sources_narrower_than_the_filter(interpolation, border):
    for shape in [(1, 1), (1, 40), (40, 1), (2, 2), (3, 3)]:
        check_remap(noise((*shape, 3)), *scattered_maps((1, 70), shape), interpolation, border, fill=7)


@each_interpolation
@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f2", "f4", "f8"])
def test_transparent_blends_with_what_out_holds(interpolation, dtype):
    image, (x, y) = noise((11, 21, 3), dtype), mixed_maps((11, 21))
    canvas = noise((*x.shape, 3), dtype, seed=1)

    def paste(image):
        return pyacl.remap(image, x, y, interpolation=interpolation, border="transparent", out=canvas.copy())

    assert_sampled(everywhere(paste, image), image, x, y, interpolation, fill=canvas)


@pytest.mark.parametrize("dtype", [*NUMBER_DTYPES, "g", "G"])
@pytest.mark.parametrize("channels", [1, 3])
def test_nearest_copies_the_same_pixels_in_every_dtype(dtype, channels):
    image = noise((40, 50, channels), dtype) if dtype in "?gG" else random_bytes((40, 50, channels), dtype)
    positions = np.arange(2000, dtype=np.uint16).reshape(40, 50)
    ties = [[0.5, 0, 0], [0, 1 / 6, 1 / 3], [0, 0, 1]]
    for function, *arguments in [
        (pyacl.remap, *lens_maps((30, 70), (40, 50))),
        (pyacl.warp_affine, ties),
        (pyacl.warp_affine, np.linalg.inv(ties)),
        (pyacl.warp_perspective, turn((40, 50), (40, 50), tilt=(0.002, 0.001))),
    ]:
        options = {"interpolation": "nearest", "border": "reflect"}
        expected = image.reshape(2000, channels)[function(positions, *arguments, **options)]
        if dtype in "gG":  # NumPy does not copy a long double's padding
            assert np.array_equal(function(image, *arguments, **options), expected)
        else:
            everywhere(function, image, *arguments, expected=expected, **options)


@each_blend
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4"])
def test_the_steepest_edges_round_and_saturate(interpolation, dtype):
    limits = np.iinfo(dtype)
    image = np.array([limits.min, limits.max], dtype)[noise((30, 40, 1)) & 1]
    check_remap(image, *scattered_maps((40, 256), (30, 40), "f8"), interpolation, "symmetric")


@each_blend
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_a_flat_image_stays_flat(interpolation, dtype):
    is_float = dtype.startswith("f")
    limits = np.finfo(dtype) if is_float else np.iinfo(dtype)
    pixel = np.array([limits.max, limits.min, *((0.1, limits.smallest_subnormal) if is_float else (1, 77))], dtype)
    x, y = scattered_maps((5, 130), (9, 40))
    image, expected = np.tile(pixel, (9, 40, 1)), np.tile(pixel, (5, 130, 1))
    everywhere(pyacl.remap, image, x, y, interpolation=interpolation, fill=pixel, expected=expected)


@each_blend
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 3, 4, 17])
def test_a_tap_of_weight_zero_counts_for_nothing(interpolation, dtype, channels):
    image = noise((12, 40, channels), dtype)
    image[2::5, 1::9], image[3::7, 4::9], image[0, 8::9] = np.nan, np.inf, -np.inf
    x, y = [np.round(m * 2) / 2 for m in scattered_maps((4, 100), (12, 40))]
    check_remap(image, x, y, interpolation, fill=np.nan)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_taps_whose_difference_overflows(dtype):
    image = np.tile(np.array([-0.9, 0.9]) * np.finfo(dtype).max, (2, 20)).astype(dtype)[..., None]
    check_remap(image, *scattered_maps((1, 70), (2, 40), margin=0))


@pytest.mark.parametrize("interpolation", ["cubic", "catmull_rom"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("channels", [1, 3, 17])
@pytest.mark.parametrize("least", [-1, 0.9])
def test_cubic_taps_near_the_largest_float(interpolation, dtype, channels, least):
    """Only a result that is itself too large overflows, and no sum on the way to it."""
    largest = float(np.finfo(dtype).max)
    shares = uniform((12, 40, channels), least, 1) * np.where(noise((12, 40, channels), seed=1) & 3, 1, -1)
    image, (x, y) = (shares * largest).astype(dtype), scattered_maps((6, 100), (12, 40))
    result = everywhere(pyacl.remap, image, x, y, interpolation=interpolation, border="reflect", layout="HWC")
    exact, largest_tap = sample(image / 4, x, y, interpolation, "reflect")
    fits, overflows = np.abs(exact) < largest / 4 * 0.9999, np.abs(exact) > largest / 4 * 1.0001
    assert_accurate(result[fits] / 4, exact[fits], largest_tap[fits])
    assert (result[overflows] == np.copysign(np.inf, exact[overflows])).all()
    assert fits.sum() > fits.size / 3


@each_interpolation
@each_border
@pytest.mark.parametrize("map_dtype", ["f4", "f8"])
def test_far_coordinates(interpolation, border, map_dtype):
    sizes = [2.0**15, 2.0**16, 2.0**23, 2.0**24, 2.0**31, 2.0**32, 2.0**53, 2.0**63, 1e30, np.finfo(map_dtype).max]
    far = np.outer([1, -1], sizes).astype(map_dtype).reshape(1, -1).repeat(2, 1)
    image, near = noise((5, 7, 1)), np.full_like(far, 2)
    for x, y in [(far, near), (near, far), (far, far[:, ::-1])]:
        result = between_guards(pyacl.remap, image, x, y, interpolation=interpolation, border=border, places=["end"])
        if border not in ("constant", "edge"):  # whole periods of both sides, which fmod takes off exactly
            x, y = np.fmod(x, 840), np.fmod(y, 840)
        assert_sampled(result, image, x, y, interpolation, border=border)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize("map_dtype", ["f4", "f8"])
def test_coordinates_one_step_from_a_tie_or_a_centre(dtype, map_dtype):
    points = np.arange(-2, 9, 0.5, dtype=map_dtype)
    x = np.concatenate([np.nextafter(points, -99), points, np.nextafter(points, 99)])[None]
    for interpolation in INTERPOLATIONS:
        check_remap(noise((7, 7, 1), dtype), x, x[:, ::-1], interpolation, fill=3)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("dtype", VECTOR_DTYPES)
@pytest.mark.parametrize("channels", [1, 3, 4])
class TestBetweenGuardPages:
    def test_every_output_width(self, interpolation, dtype, channels):
        image = noise((5, 70, channels), dtype)
        for width in (*range(19), 31, 32, 33, 63, 64, 65, 129):
            x, y = lens_maps((2, width), (5, 70))
            between_guards(pyacl.remap, image, x, y, interpolation=interpolation, places=[PLACES[width % 3]])

    def test_the_first_and_last_pixels(self, interpolation, dtype, channels):
        """Whole vectors crowd into a corner, just inside the region that needs no border."""
        inset = {"nearest": 0, "linear": 0, "cubic": 1}[interpolation]
        for height, width in [(4, 4), (4, 17), (9, 70)]:
            image = noise((height, width, channels), dtype)
            x, y = uniform((2, 8, 64), inset, inset + 1, "f4")
            x += np.arange(8)[:, None] * np.linspace(0, min(2, width / 10), 64, dtype="f4") // 4
            for place, maps in [("start", (x, y)), ("end", (width - 1 - x, height - 1 - y))]:
                between_guards(pyacl.remap, image, *maps, interpolation=interpolation, places=[place])

    def test_warps_and_plans(self, interpolation, dtype, channels):
        image = noise((21, 70, channels), dtype)
        options = {"interpolation": interpolation, "places": ("start", "end")}
        for matrix in (np.eye(3), turn((21, 70), (21, 70), 0.01, 0.9), turn((21, 70), (21, 70), 30.0, 0.95)):
            between_guards(pyacl.warp_affine, image, matrix, inverse=True, **options)
        between_guards(pyacl.warp_perspective, image, turn((21, 70), (21, 70), tilt=(1e-3, 0)), **options)
        plan = pyacl.RemapPlan(*lens_maps((19, 67), (21, 70)), src_shape=(21, 70), interpolation=interpolation)
        between_guards(plan, image, places=("start", "end"))


@pytest.mark.slow
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_every_source_width_between_guard_pages(interpolation, dtype):
    for channels, width in itertools.product((1, 2, 3, 4, 9), (*range(1, 24), 31, 32, 33, 63, 64, 65, 66)):
        image, maps = noise((5, width, channels), dtype), lens_maps((7, 40 + width), (5, width))
        options = {"interpolation": interpolation, "border": BORDERS[width % 5], "layout": "HWC"}
        between_guards(pyacl.remap, image, *maps, places=("start", "end"), **options)


WARPS = {
    "slight turn": {"slope": 0.01},
    "turn": {"slope": 0.15},
    "diagonal": {"slope": 0.42, "scale": 1.1},
    "near a quarter turn": {"slope": 0.97},
    "near a half turn": {"slope": -25.0},
    "magnified": {"scale": 0.13},
    "shrunk": {"scale": 3.7},
    "perspective": {"tilt": (1e-3, -2e-3)},
    "horizon in view": {"tilt": (-0.0113, -0.0171)},
}


@pytest.mark.parametrize("warp", WARPS)
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 3), ("u1", 4), ("u2", 1), ("f4", 3), ("f8", 1)])
def test_warps(warp, interpolation, dtype, channels):
    image, shape = noise((45, 110, channels), dtype), (19, 75)
    matrix = turn((45, 110), shape, **WARPS[warp])
    function = pyacl.warp_perspective if matrix[2, 0] else pyacl.warp_affine
    options = {"interpolation": interpolation, "border": BORDERS[(len(warp) + channels) % 5], "fill": 50}
    assert_warped(everywhere(function, image, matrix, shape=shape, inverse=True, **options), image, matrix, **options)


CROPPED_WARPS = {
    **{name: turn((45, 110), (100, 200), **options) for name, options in WARPS.items()},
    "zoom": [[0.37, 0, 0.11], [0, 0.41, -0.3], [0, 0, 1]],
    "shift": [[1, 0, -20.3], [0, 1, -7.6], [0, 0, 1]],
    "quarter turn": [[0, 1, 3], [-1, 0, 60], [0, 0, 1]],
    "steep in part": turn((45, 110), (100, 200), scale=1.6, tilt=(-1e-3, -3e-3)),
    "huge terms in part": [[0.7, 2**30 / 50 + 0.1, 0], [0.2, 0.3, 0], [0, 0, 1]],
}


@pytest.mark.parametrize("warp", CROPPED_WARPS)
@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
def test_a_pixel_does_not_depend_on_the_size_of_the_output(warp, dtype):
    rng = random.Random(warp + dtype)
    for interpolation, channels in zip(INTERPOLATIONS, rng.sample((1, 1, 3, 4, 5), 4)):
        image = noise((45, 110, channels), dtype)
        options = {"interpolation": interpolation, "border": rng.choice(BORDERS), "inverse": True, "layout": "HWC"}
        whole = pyacl.warp_perspective(image, CROPPED_WARPS[warp], shape=(100, 200), **options)
        some = [(rng.randint(1, 100), rng.randint(1, 200)) for _ in range(3)]
        for height, width in [(100, 96), (100, 97), (100, 1), (1, 200), (17, 64), *some]:
            part = pyacl.warp_perspective(image, CROPPED_WARPS[warp], shape=(height, width), **options)
            assert_same(part, whole[:height, :width], f"with {options}")


@pytest.mark.parametrize("dtype", BLENDED_DTYPES)
@pytest.mark.parametrize("map_dtype", ["f4", "f8"])
def test_a_pixel_does_not_depend_on_the_maps_around_it(dtype, map_dtype):
    image, (x, y) = noise((23, 75, 3), dtype), mixed_maps((23, 75), map_dtype, width=160)
    for interpolation, border in zip(INTERPOLATIONS, BORDERS):
        whole = pyacl.remap(image, x, y, interpolation=interpolation, border=border)
        for part in (np.s_[:4, :96], np.s_[:4, :97], np.s_[3:, 31:159], np.s_[:, 70:71], np.s_[-1:]):
            assert_same(pyacl.remap(image, x[part], y[part], interpolation=interpolation, border=border), whole[part])


@pytest.mark.parametrize("dtype", ["u2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(2, 70001), (70001, 2)], ids=str)
@pytest.mark.parametrize("tilt", [0, 1e-6])
def test_coordinates_hold_their_bound_along_a_long_side(dtype, shape, tilt):
    image = noise((*shape, 1), dtype)
    matrix = np.array([[0.9876543, 1e-5, 0.3], [-1e-5, 0.9876543, 0.4], [tilt, tilt, 1]])
    function = pyacl.warp_perspective if tilt else pyacl.warp_affine
    result, steps = everywhere(function, image, matrix, inverse=True), [1 if side == 2 else 17 for side in shape]
    assert_warped(result[:: steps[0], :: steps[1]], image, matrix * (*steps[::-1], 1))


@pytest.mark.parametrize("function", [pyacl.warp_affine, pyacl.warp_perspective])
@pytest.mark.parametrize("border", BORDERS[2:])
def test_coordinates_hold_their_bound_far_outside_and_at_large_steps(function, border):
    image = noise((5, 7, 1), "f4")
    matrix = [[431.7654321, 11.1, -32000.123], [-429.1234567, 7.7, 32000.456], [0, 0, 1]]
    result = everywhere(function, image, matrix, shape=(9, 148), inverse=True, border=border)
    assert_warped(result, image, matrix, border=border)


@pytest.mark.parametrize("length", [32767, 32769, 65535, 65537, 140001])
@pytest.mark.parametrize("tall", [False, True])
def test_sides_beyond_16_bits(length, tall):
    image = noise((length, 3, 3) if tall else (3, length, 3))
    along = np.stack([np.linspace(end - 40, end + 4, 70) for end in (40, 32767, 65535, length)]).astype("f4")
    across = uniform(along.shape, 0, 2, "f4")
    for interpolation, border in zip(INTERPOLATIONS, BORDERS[1:], strict=False):
        check_remap(image, *((across, along) if tall else (along, across)), interpolation, border)


def test_float64_maps_keep_their_precision_beyond_2_to_the_24():
    image = np.zeros((1, 2**24 + 100, 1), np.uint8)
    image[:, -100:] = noise((1, 100, 1))
    x = 2**24 + uniform((1, 70), 0, 104)
    for interpolation in ("nearest", "linear"):
        check_remap(image, x, np.zeros_like(x), interpolation, "reflect")


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 3), ("f4", 1)])
def test_many_tiles_on_threads(interpolation, dtype, channels):
    image, shape = noise((200, 610, channels), dtype), (190, 601)
    options = {"interpolation": interpolation, "border": "reflect", "threads": True}
    x, y = lens_maps(shape, (200, 610))
    result = everywhere(pyacl.remap, image, x, y, **options)
    assert_sampled(result[::7, ::3], image, x[::7, ::3], y[::7, ::3], interpolation, border="reflect")
    everywhere(pyacl.warp_affine, image, turn((200, 610), shape), shape=shape, **options)


@pytest.mark.slow
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_full_hd(channels):
    image, shape = noise((1080, 1920, channels)), (1080, 1920)
    x, y = lens_maps(shape, shape)
    result = everywhere(pyacl.remap, image, x, y, threads=True)
    assert_accurate(result[::13], *sample(image, x[::13], y[::13]))
    everywhere(pyacl.RemapPlan(x, y, src_shape=shape), image, expected=result, threads=True)
    for function, tilt in [(pyacl.warp_affine, (0, 0)), (pyacl.warp_perspective, (1e-4, -2e-4))]:
        matrix = turn(shape, shape, tilt=tilt)
        result = everywhere(function, image, matrix, inverse=True, threads=True)
        assert_warped(result[::13, ::7], image, matrix @ np.diag([7, 13, 1]))


def check_a_random_smooth_warp(rng):
    """Kernels that load a window of the source depend on slope and scale, and on where the window ends."""
    src_shape, shape = [(rng.randint(2, 60), rng.choice((64, 128, rng.randint(2, 300)))) for _ in range(2)]
    image = noise((*src_shape, rng.choice((1, 1, 2, 3, 3, 4))), rng.choice(("u1", "u1", "u1", "u2", "f4")))
    if rng.randrange(3) == 0:
        image = rng.choice(list(views(image)))
    slope = rng.choice((0, 1, -1, 1e9, rng.uniform(-0.1, 0.1), rng.uniform(-0.5, 0.5), rng.uniform(-4, 4)))
    tilt = rng.choice(((0, 0), (rng.uniform(-2e-3, 2e-3), rng.uniform(-2e-3, 2e-3))))
    matrix = turn(src_shape, shape, slope, rng.choice((1, rng.uniform(0.8, 1.4), rng.uniform(0.1, 5))), tilt)
    corner = rng.choice(((0, 0), (src_shape[1], src_shape[0]), (-src_shape[1], -src_shape[0])))
    matrix[:2, 2] += np.multiply(corner, rng.uniform(0.2, 0.5))
    rule = {"interpolation": rng.choice(("nearest", "linear", "linear", "cubic")), "border": rng.choice(BORDERS)}
    places = [rng.choice(PLACES)]
    between_guards(pyacl.warp_perspective, image, matrix, shape=shape, inverse=True, places=places, **rule)
    x, y = np.float32(warp_coordinates(matrix, shape))
    if rng.randrange(3) == 0:  # a stray pixel among smooth ones
        rng.choice((x, y)).flat[rng.randrange(x.size)] += rng.choice((1, -3, 16, -64, 256, 65536, np.nan))
    result = between_guards(pyacl.remap, image, x, y, places=places, **rule)
    between_guards(pyacl.RemapPlan(x, y, src_shape=src_shape, **rule), image, expected=result, places=places)


@pytest.mark.parametrize("seeds", [range(150), pytest.param(range(150, 2000), marks=pytest.mark.slow)], ids=str)
def test_random_smooth_warps_between_guard_pages(seeds):
    for seed in seeds:
        check_a_random_smooth_warp(random.Random(seed))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 9])
@pytest.mark.parametrize("trouble", ["nothing", "infinity", "overflow", "whole column", "whole row"])
def test_many_nans_hide_no_other_trouble(dtype, channels, trouble):
    """Among NaN taps a blend takes little care, until it meets one of the things that need more."""
    image, largest = noise((60, 200, channels), dtype), np.finfo(dtype).max
    image[np.random.default_rng(0).random(image.shape) < 0.1] = np.nan
    if trouble == "infinity":
        image[20::9, 100::23], image[25::9, 110::23] = np.inf, -np.inf
    if trouble == "overflow":
        image[20::9, 100::23], image[20::9, 101::23] = -largest * np.finfo(dtype).eps / 2, largest
        image[24::9, 100:102], image[25::9, 100:102] = largest, -largest
    first_x = 0.25 if trouble == "whole column" else 0.2371
    first_y = 0.25 if trouble == "whole row" else 0.2371
    zoom = np.array([[1 + 1 / 256, 0, first_x + 0.25], [0, 1 + 1 / 64, first_y], [0, 0, 1]])
    x, y = np.float32(warp_coordinates(zoom, (56, 192)))
    results = [
        everywhere(pyacl.remap, image, x, y, layout="HWC"),
        everywhere(pyacl.warp_affine, image, zoom[:2], shape=(56, 192), inverse=True, layout="HWC"),
    ]
    left, top = np.int64([x, y])
    right, bottom = np.int64(np.ceil([x, y]))
    reads_nan = np.isnan([image[row, column] for row in (top, bottom) for column in (left, right)]).any(0)
    for result in results if trouble != "infinity" else ():
        assert np.array_equal(~np.isfinite(result), reads_nan)
