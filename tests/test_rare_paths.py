"""Calls that reach branches of the engines which usual arguments do not."""

import sys
from functools import partial

import numpy as np
import pytest
from support import reference, volumes
from support.arrays import byte_swapped, guarded, noise, random_bytes, uniform
from support.checks import assert_same, between_guards, everywhere, variants
from support.frames import frames_of, noisy_planes
from support.geometry import scattered_maps, turn
from support.routes import by_route, routes_of

import pyacl
from pyacl import volume


class TestCopies:
    @pytest.mark.parametrize("width", [3, 6])
    def test_pixels_with_two_axes_on_each_side(self, width):
        view = random_bytes((7, 9, 5, 11), f"V{width}").T
        between_guards(pyacl.ascontiguousarray, view, expected=view.copy())


class TestWarps:
    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    @pytest.mark.parametrize("width", [7, 40])
    def test_an_upright_cubic_does_not_overshoot_to_infinity(self, dtype, width):
        """The bright rows overshoot when blended across, but blending down brings most results back in range."""
        image = np.zeros((12, width), dtype)
        image[1::4] = 0.98 * np.finfo(dtype).max * (np.arange(width) % 4 > 1)
        matrix = np.array([[0.125, 0, 1.25], [0, 1, 0.5]])
        call = partial(pyacl.warp_affine, image, matrix, shape=(10, 24), inverse=True, interpolation="cubic")
        for _ in variants():
            result, _ = routes_of(call, force=["warp.separable"])
            assert np.isfinite(result).all()
            exact, largest_tap = reference.sample(
                image[..., None] / 4, *reference.warp_coordinates(matrix, result.shape), "cubic"
            )
            reference.assert_accurate(result[..., None] / 4, exact, largest_tap)

    @pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
    @pytest.mark.parametrize("shrink", [9.3, 21.7])
    def test_an_upright_shrink_whose_taps_lie_far_apart(self, interpolation, shrink):
        image, matrix = guarded(noise((12, 1500, 1)), "end"), np.array([[shrink, 0, 2.2], [0, 0.9, 1.3]])
        options = {"shape": (9, 68), "inverse": True, "interpolation": interpolation, "layout": "HWC"}
        for _ in variants():
            result, _ = routes_of(partial(pyacl.warp_affine, image, matrix, **options), force=["warp.separable"])
            reference.assert_warped(result, image, matrix, interpolation)

    @pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
    @pytest.mark.parametrize("swapped", [False, True])
    def test_a_cast_of_taps_that_are_fetched_one_by_one(self, interpolation, swapped):
        image, maps = noise((9, 14, 3), "i2"), scattered_maps((6, 40), (9, 14))
        options = {"interpolation": interpolation, "border": "reflect"}
        call = partial(pyacl.remap, byte_swapped(image) if swapped else image, *maps, dtype="f4", **options)
        avoided = ["warp.folded_taps", "warp.padded", "warp.copied_source"]
        for _ in variants():
            assert_same(by_route("warp.patch", call, avoided), pyacl.remap(image.astype("f4"), *maps, **options))

    @pytest.mark.parametrize("channels", [67, 131])
    def test_a_cast_whose_last_pass_has_fewer_channels(self, channels):
        image, matrix = noise((9, 14, channels), "i2"), turn((9, 14), (7, 18))[:2]
        call = partial(pyacl.warp_affine, matrix=matrix, shape=(7, 18), inverse=True, layout="HWC")
        for _ in variants():
            result, _ = routes_of(partial(call, image, dtype="f8"), avoid=["warp.copied_source"])
            assert_same(result, call(image.astype("f8")))

    def test_the_size_of_a_plan_counts_its_tiles(self):
        plan = pyacl.RemapPlan(*scattered_maps((100, 128), (50, 50)), src_shape=(50, 50))
        assert 2 * 100 * 128 < sys.getsizeof(plan) < 20 * 100 * 128


class TestTransparentAntialiasing:
    warp = staticmethod(partial(pyacl.warp_affine, inverse=True, antialias=True))

    def test_out_does_not_show_through_inside_the_source(self):
        image, behind = noise((400, 400)), noise((20, 20), seed=1)
        call = partial(self.warp, matrix=[[2, 0.1, 30], [-0.1, 2, 50]], shape=(20, 20))
        everywhere(lambda a: call(a, border="transparent", out=behind.copy()), image, expected=call(image))

    @pytest.mark.parametrize("nodata", [np.nan, -1])
    def test_out_counts_as_data_beside_missing_pixels(self, nodata):
        values, valid = uniform((40, 60), 1, 100), noise((40, 60)) > 100
        behind = uniform((20, 30), 200, 300, seed=1)
        call = partial(self.warp, matrix=turn((40, 60), (20, 30), 0.5, 3)[:2], shape=(20, 30))
        uncovered = 1 - call(np.ones(values.shape))
        sums, weights = call(values * valid) + uncovered * behind, call(1.0 * valid) + uncovered
        image = np.where(valid, values, nodata)
        result = everywhere(lambda a: call(a, border="transparent", nodata=nodata, out=behind.copy()), image)
        enough = weights > 0.501
        assert (enough & (0.1 < uncovered) & (uncovered < 0.9)).any()
        np.testing.assert_allclose(result[enough], sums[enough] / weights[enough], rtol=1e-4)


class TestFrames:
    @pytest.mark.parametrize("subsampling", ["420", "422"])
    def test_a_shrink_of_interleaved_planes(self, subsampling):
        planes = noisy_planes((12, 300), subsampling)
        expected = pyacl.resize(pyacl.YUV(*planes, matrix="bt709"), (5, 110))
        for name, frame in frames_of(planes):
            for _ in variants():
                assert_same(pyacl.resize(frame, (5, 110)), expected, name)

    @pytest.mark.parametrize("avoided", [[], ["warp.folded_taps"]], ids=["folded", "one by one"])
    @pytest.mark.parametrize("dtype", [None, "f4"])
    @pytest.mark.parametrize("channels", [None, (1,), (2, 1)], ids=str)
    def test_scattered_taps(self, avoided, dtype, channels):
        frame, maps = pyacl.YUV(*noisy_planes((10, 14)), matrix="bt601"), scattered_maps((6, 40), (10, 14))
        call = partial(pyacl.remap, border="wrap", dtype=dtype, to=pyacl.TensorFormat("CHW", channels=channels))
        for _ in variants():
            result = by_route(
                "warp.patch", partial(call, frame, *maps), [*avoided, "warp.padded", "warp.copied_source"]
            )
            assert_same(result, call(frame.to_rgb(), *maps))


class TestVolumes:
    @pytest.mark.parametrize("axis", range(3))
    def test_a_coarse_field_for_an_output_one_voxel_thick(self, axis):
        src, shape = noise((6, 7, 8), "f4"), np.roll([1, 5, 5], axis).tolist()
        corners = np.float64(np.indices((2, 2, 2))) * 4 + 0.25
        result = everywhere(volume.remap, src, corners, shape=shape)
        volumes.assert_accurate(result, volumes.sample(src, np.indices(shape) + 0.25), src)

    @pytest.mark.parametrize("order", ["C", "F"])
    def test_a_nearest_shrink_whose_source_outgrows_the_buffers(self, order):
        src = byte_swapped(noise((40, 90, 100), "f8")).copy(order)
        expected = volumes.resize(src, (3, 4, 5), "nearest").astype("f8")
        for _ in variants():
            call = partial(volume.resize, src, (3, 4, 5), interpolation="nearest")
            assert_same(routes_of(call, avoid=["volume.rows_in_place", "volume.slabs"])[0], expected)
