"""pyacl.opencl's results, against the float64 reference. Each new kind of job costs a compilation."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from support import reference
from support.arrays import noise, uniform
from support.checks import assert_same
from support.geometry import BORDERS, LAYOUTS, as_nhwc, in_layout, mixed_maps, scattered_maps, turn
from support.opencl import opencl, to_device

import pyacl

pytestmark = [pytest.mark.opencl, pytest.mark.slow]

SIZE, SHAPE = (23, 37), (31, 44)
ALL_BORDERS = (*BORDERS, ("edge", "wrap"), ("reflect", "constant"))
TILTED = turn(SIZE, SHAPE, scale=1.3, tilt=(0.004, -0.007))
GREY = noise((*SIZE, 1), "f4")
METHODS = ("nearest", "linear")


@pytest.mark.parametrize("interpolation", METHODS)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_maps_under_every_border(channels, dtype, interpolation):
    image, (x, y) = noise((*SIZE, channels), dtype), mixed_maps(SIZE, width=84)
    for border in ALL_BORDERS:
        options = {"interpolation": interpolation, "border": border, "fill": (114, 3, 255, 9)[:channels]}
        reference.assert_sampled(opencl.remap(image, x, y, **options), image, x, y, **options)


@pytest.mark.oclgrind
@pytest.mark.parametrize("interpolation", METHODS)
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("f4", 1)])
def test_warps_under_every_border(dtype, channels, interpolation):
    image = noise((*SIZE, channels), dtype)
    for border, (warp, matrix) in itertools.product(
        ALL_BORDERS, [(opencl.warp_affine, turn(SIZE, SHAPE, scale=1.7)), (opencl.warp_perspective, TILTED)]
    ):
        options = {"interpolation": interpolation, "border": border, "fill": 114}
        result = warp(image, matrix, shape=SHAPE, inverse=True, **options)
        reference.assert_warped(result, image, matrix, **options)


@pytest.mark.oclgrind
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_small_sizes_and_the_ends_of_buffers(channels):
    for size, shape in itertools.product([(1, 1), (1, 2), (2, 1), (2, 5), (3, 9)], [(1, 3), (5, 7), (3, 8)]):
        image, (x, y) = noise((*size, channels)), scattered_maps(shape, size, margin=0)
        for border, shift in (("reflect", 0), ("constant", 0.7)):
            reference.assert_sampled(
                opencl.remap(image, x + shift, y, border=border), image, x + shift, y, border=border
            )


def test_the_uint8_bound_holds_on_the_steepest_edges():
    image, (x, y) = (noise((*SIZE, 1)) > 127) * np.uint8(255), scattered_maps((300, 400), SIZE)
    reference.assert_sampled(opencl.remap(image, x, y), image, x, y)


class TestMaps:
    @pytest.mark.oclgrind
    @pytest.mark.parametrize("dtype", ["f2", "f8", "i2", "u1", "i8"])
    def test_dtypes_on_either_side(self, dtype):
        x, y = mixed_maps(SIZE, dtype) if "f" in dtype else [noise((9, 83), dtype, seed) >> 2 & 63 for seed in (0, 1)]
        for maps in ((x, y), (to_device(x), to_device(y))):
            reference.assert_sampled(opencl.remap(GREY, *maps, border="wrap"), GREY, x, y, border="wrap")

    def test_forms(self):
        x, y = scattered_maps((9, 83), SIZE)
        expected = opencl.remap(GREY, x, y)
        assert_same(opencl.remap(GREY, np.stack([x, y], -1)), expected)
        assert_same(opencl.remap(GREY, to_device(np.stack([x, y], -1))), expected)
        assert_same(opencl.remap(GREY, x.astype(">f4"), np.asfortranarray(y)), expected)
        for across, down in ((x[0], y[:, :1]), (x, np.float32(2.5)), (np.broadcast_to(x[:1], x.shape), y)):
            reference.assert_sampled(opencl.remap(GREY, across, down), GREY, across, down)

    @pytest.mark.oclgrind
    @pytest.mark.parametrize("relative", [False, True])
    def test_opencv_fixed_point(self, relative):
        cells, fractions = uniform((9, 83, 2), -30, 40).astype("i2"), noise((9, 83), "u2")
        v, u = np.indices((9, 83)) * relative
        x, y = u + cells[..., 0] + (fractions & 31) / 32, v + cells[..., 1] + (fractions >> 5 & 31) / 32
        reference.assert_sampled(opencl.remap(GREY, cells, fractions, relative=relative), GREY, x, y)

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_exact_far_into_a_wide_image(self, dtype):
        image, flow = noise((1, 300_001, 1), "f4"), uniform((1, 300_001), -2, 2, dtype)
        x = np.arange(300_001) + flow.astype("f8")
        reference.assert_sampled(opencl.remap(image, flow, flow * 0, relative=True), image, x, 0)
        reference.assert_sampled(opencl.remap(image, x, x * 0), image, x, 0)

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_nearest_ties_go_up_and_their_neighbours_do_not(self, dtype):
        ramp, halves = np.arange(7, dtype="f4")[None], np.arange(-0.5, 6, dtype=dtype)
        x = np.stack([halves, np.nextafter(halves, -9)])
        result = opencl.remap(ramp, x, x * 0, interpolation="nearest", fill=-1)
        assert result.tolist() == [list(range(7)), list(range(-1, 6))]

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_huge_and_tiny_coordinates(self, dtype):
        sizes = [1e-40, 1e-20, 1e-5, 9e-4, 2.0**30 - 64, 2.0**30, 2.0**31 + 0.25, 4e15 + 0.5, 1e19, 3e38]
        x = np.outer([1, -1], [0, *sizes]).astype(dtype)
        ramp = np.arange(37, dtype="f4")[None]
        for border, relative in itertools.product(BORDERS, [False, True]):
            # Remainders of the longest period are exact, and read the same pixels.
            near = np.fmod(x.astype("f8"), 72 * 74) if border in BORDERS[2:] else x.astype("f8")
            result = opencl.remap(ramp, x, -np.indices(x.shape, dtype)[0] * relative, border=border, relative=relative)
            exact = near + np.arange(x.shape[1]) * relative
            reference.assert_sampled(result[..., None], ramp[..., None], exact, 0, border=border)


class TestCoordinates:
    """Between taps of 0 and 1 in turn, a result is the distance from the nearest even coordinate."""

    @staticmethod
    def assert_within_bound(matrix, width, shape):
        stripes = np.zeros((1, width), "f4")
        stripes[:, 1::2] = 1
        result = opencl.warp_perspective(stripes, matrix, shape=shape, inverse=True, border="edge")
        x, _ = reference.warp_coordinates(matrix, shape)
        assert (x > width / 2).any()
        assert np.abs(result - np.abs((np.clip(x, 0, width - 1) + 1) % 2 - 1)).max() < 2**-13

    @pytest.mark.parametrize("tilt", [0, 1e-9, -3e-8])
    def test_a_source_beyond_the_integers_of_float32(self, tilt):
        self.assert_within_bound([[40_000.7 / 3, 0.37, 11.1], [0, 0, 0], [tilt, tilt, 1]], 40_000_000, (40, 3000))

    @pytest.mark.huge
    @pytest.mark.parametrize("tilt", [0, 1e-9])
    def test_a_result_beyond_the_integers_of_float32(self, tilt):
        self.assert_within_bound([[0.9 / 7, 0, 0.1], [0, 0, 0], [tilt, 0, 1]], 2_500_000, (1, 17_000_000))

    @pytest.mark.parametrize("factor", [1, -1e-200, 1e200])
    def test_near_the_horizon_at_any_scale(self, factor):
        matrix = np.array([[0.9, 0.1, 3], [0, 0, 0], [-1 / 2000.3, 1e-7, 1]]) * factor
        self.assert_within_bound(matrix, 1_000_000, (20, 2000))

    @pytest.mark.parametrize("slope", [2**-6, 0.01])
    def test_a_zero_denominator_gives_the_fill(self, slope):
        matrix = [[1, 0, 0], [0, 1, 0], [slope, 0, -1]]
        result = opencl.warp_perspective(np.full((3, 120), 5, "f4"), matrix, inverse=True, border="edge", fill=9)
        assert (result == np.where(np.arange(120) == 1 / slope, 9, 5)).all()

    @pytest.mark.parametrize("term", [3e9, -1e20, 1e300])
    def test_far_coordinates_follow_the_border(self, term):
        for matrix in ([[1, 0, term], [0, 1, 0]], [[term, 0, 3.5], [0, 1, 0]]):
            for border in ("constant", "edge"):
                options = {"inverse": True, "border": border, "fill": 7}
                result = opencl.warp_affine(GREY, matrix, **options)
                np.testing.assert_allclose(result, pyacl.warp_affine(GREY, matrix, **options), 0, 1e-4)
            assert (opencl.warp_affine(GREY * 0 + 5, matrix, inverse=True, border="wrap") == 5).all()

    @pytest.mark.parametrize("denominator", [1, 3])
    def test_nearest_ties_go_up(self, denominator):
        ramp, matrix = np.arange(3000, dtype="f4")[None], np.diag([0.1, 1, 1]) * denominator
        result = opencl.warp_perspective(ramp, matrix, shape=(1, 29_000), inverse=True, interpolation="nearest")
        assert result[0].tolist() == [int(Fraction(u, 10) + Fraction(1, 2)) for u in range(29_000)]


class TestSpecialValues:
    @pytest.mark.parametrize("denominator", [1, 0.7])
    def test_whole_coordinates_spread_nothing(self, denominator):
        image = noise((30, 3000), "f4")
        image[::3, ::5], image[1::4, 1::7], image[2, :2] = np.nan, np.inf, (3e38, -3e38)
        quarter = np.array([[0, -1, 2999], [1, 0, 0], [0, 0, 1]])
        cases = [(np.eye(3), image, 1), (quarter, np.rot90(image), 1), (np.diag([1 / 3, 1, 1]), image, 3)]
        for matrix, expected, step in cases:
            shape = len(expected), expected.shape[1] * step
            result = opencl.warp_perspective(image, matrix * denominator, shape=shape, inverse=True)
            assert_same(result[:, ::step].copy(), expected.copy(), any_nan=True)

    def test_taps_that_are_not_finite(self):
        image = noise((*SIZE, 3), "f4")
        image[::3, ::4, 0], image[1::4, ::3, 1], image[::2, ::5, 1] = np.nan, np.inf, -np.inf
        image[..., 2] = np.where(image[..., 2] > 100, 3e38, -3e38)
        x, y = mixed_maps(SIZE, width=84)
        for fill in (0, np.nan):
            reference.assert_sampled(opencl.remap(image, x, y, fill=fill), image, x, y, fill=fill)

    @pytest.mark.parametrize("value", [np.uint8(255), np.float32(0.1), np.float32(-3.4e38)])
    def test_a_flat_image_stays_flat(self, value):
        assert (opencl.remap(np.full(SIZE, value), *mixed_maps(SIZE, width=84), fill=value) == value).all()


class TestBatches:
    @pytest.mark.parametrize("layout", LAYOUTS)
    def test_layouts(self, layout):
        images = in_layout(noise((3, *SIZE, 3)), layout)
        matrices = np.array([turn(SIZE, SHAPE, slope) for slope in (0.1, -0.5, 3)])
        for matrix in (matrices[0], matrices[:1], matrices):
            options = {"shape": SHAPE, "inverse": True, "layout": layout}
            result = opencl.warp_affine(images, matrix, **options)
            assert result.shape == pyacl.warp_affine(images, matrix, **options).shape
            results = as_nhwc(result, layout if result.ndim == len(layout) else "N" + layout)
            inputs = zip(itertools.cycle(as_nhwc(images, layout)), itertools.cycle(matrix.reshape(-1, 3, 3)))
            for one, (image, own_matrix) in zip(results, inputs, strict=False):
                reference.assert_warped(one, image, own_matrix)

    @pytest.mark.oclgrind
    def test_maps_and_homographies_per_image(self):
        images, (x, y) = noise((2, *SIZE, 1), "f4"), scattered_maps((2, 9, 83), SIZE)
        matrices = np.array([TILTED, np.eye(3)])
        remapped, warped = opencl.remap(images, x, y), opencl.warp_perspective(images, matrices, inverse=True)
        for n, image in enumerate(images):
            reference.assert_sampled(remapped[n], image, x[n], y[n])
            reference.assert_warped(warped[n], image, matrices[n])

    @pytest.mark.parametrize("shape", [(70_000, 2, 2), (1, 3_000_000, 2)])
    def test_more_groups_than_a_gpu_grid_has_along_an_axis(self, shape):
        images = noise(shape, "f4")
        assert_same(opencl.warp_affine(images, np.eye(3), layout="NHW"), images)


@pytest.mark.parametrize(
    ("dtype", "fmt"),
    [
        ("u1", pyacl.TensorFormat(scale=1 / 255, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))),
        pytest.param("u1", pyacl.TensorFormat("NHWC", "float16", 1 / 7, 3, 0.3, (2, 1, 0)), marks=pytest.mark.oclgrind),
        ("u1", pyacl.TensorFormat("CHW", "int8", 1.5, 200, channels=(0, 0, 2, 1))),
        ("f4", pyacl.TensorFormat("HWC", "uint8", channels=(1,))),
        ("f4", pyacl.TensorFormat("NCHW", "float16", 300, 0.1)),
        ("f4", pyacl.TensorFormat("HWC", "float32", 0.37, (1.1, 2.2), channels=(2, 0))),
    ],
)
def test_to_gives_the_bytes_of_to_tensor(dtype, fmt):
    image = noise((*SIZE, 3), dtype)
    if dtype == "f4":
        image[::5, ::6], image[1::5, ::7] = np.nan, np.inf
    for shape in (SHAPE, (9, 13)):
        options = {"shape": shape, "inverse": True, "fill": 114}
        expected = pyacl.to_tensor(opencl.warp_affine(image, turn(SIZE, shape), **options), fmt)
        assert_same(opencl.warp_affine(image, turn(SIZE, shape), to=fmt, **options), expected, any_nan=True)
