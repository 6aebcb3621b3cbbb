"""The forms of maps, and `RemapPlan`."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from support.arrays import byte_swapped, noise, uniform, views
from support.checks import assert_refused, assert_same, between_guards, everywhere
from support.geometry import BORDERS, INTERPOLATIONS, lens_maps, mixed_maps, scattered_maps
from support.reference import assert_sampled

import pyacl

SRC_SHAPE = (20, 45)
IMAGE = noise((*SRC_SHAPE, 3))
X, Y = lens_maps((17, 70), SRC_SHAPE)


def through_a_plan(src, map_x, map_y=None, *, relative=False, interpolation="linear", border="constant", **options):
    rule = {"relative": relative, "interpolation": interpolation, "border": border}
    return pyacl.RemapPlan(map_x, map_y, src_shape=src.shape[-3:-1], **rule)(src, **options)


with_and_without_a_plan = pytest.mark.parametrize("remap", [pyacl.remap, through_a_plan])


@with_and_without_a_plan
class TestMaps:
    @pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", ">f4", ">f8", "i1", "u1", "i2", "u2", "i4", "i8", "u8"])
    def test_any_real_dtype(self, remap, dtype):
        x, y = abs(X).astype(dtype), abs(Y).astype(dtype)
        assert_sampled(everywhere(remap, IMAGE, x, y), IMAGE, x, y)
        assert_sampled(everywhere(remap, IMAGE, x, Y), IMAGE, x, Y)

    def test_lists(self, remap):
        assert_same(remap(IMAGE, [[0, 44.0]], [[19, 0]]), IMAGE[[[19, 0]], [[0, 44]]])

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_one_array_of_points(self, remap, dtype):
        points = np.stack([X, Y], -1).astype(dtype)
        between_guards(remap, IMAGE, points, expected=pyacl.remap(IMAGE, X, Y))
        for view in views(points):
            everywhere(remap, IMAGE, view, expected=pyacl.remap(IMAGE, X, Y))

    def test_any_strides(self, remap):
        expected = pyacl.remap(IMAGE, X, Y)
        for x, y in zip(views(X), reversed(list(views(Y))), strict=False):
            everywhere(remap, IMAGE, x, y, expected=expected)

    @pytest.mark.parametrize(("x", "y"), [(X[:1], Y[:, :1]), (X[0], Y[:, :1]), (X, 3.5), (X[:, :1], Y[:1]), (2, Y)])
    def test_broadcasting(self, remap, x, y):
        assert_sampled(everywhere(remap, IMAGE, x, y), IMAGE, x, y)

    def test_a_pair_of_maps_two_wide_is_not_an_array_of_points(self, remap):
        x, y = scattered_maps((4, 5, 2), SRC_SHAPE)
        assert_sampled(remap(IMAGE, x, y), IMAGE, x, y)

    @pytest.mark.parametrize("interpolation", INTERPOLATIONS)
    def test_opencvs_fixed_point_pair(self, remap, interpolation):
        whole = np.floor(np.stack([X, Y], -1)).astype(np.int16)
        whole[0, :2] = [[-32768, 5], [32767, 32767]]
        bits = noise(X.shape, "u2")
        x, y = whole[..., 0] + (bits & 31) / 32, whole[..., 1] + (bits >> 5 & 31) / 32
        options = {"interpolation": interpolation, "border": "wrap"}
        result = between_guards(remap, IMAGE, whole, bits, **options)
        assert_sampled(result, IMAGE, x, y, **options)
        assert_same(remap(IMAGE, byte_swapped(whole), byte_swapped(bits), **options), result)

    @pytest.mark.parametrize("interpolation", INTERPOLATIONS)
    @pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
    def test_relative(self, remap, interpolation, dtype):
        image, flow = noise((*SRC_SHAPE, 3), dtype), uniform((2, 17, 70, 2), -3, 3, "f4")
        flow[0, 0, ::5] = np.nan
        rows, columns = np.indices((17, 70))
        result = everywhere(remap, image, flow, relative=True, interpolation=interpolation, fill=5)
        assert_sampled(result, image, columns + flow[..., 0], rows + flow[..., 1], interpolation, fill=5)

    def test_an_offset_is_added_without_float32_rounding(self, remap):
        image, flow = noise((1, 40000, 1), "f4"), np.full((1, 40000), 1e-3, np.float32)
        result = everywhere(remap, image, flow, np.float32(0), relative=True)
        assert_sampled(result, image, np.arange(40000) + flow.astype("f8"), 0)

    @pytest.mark.parametrize("dtype", ["i4", "f8"])
    def test_float64_maps_keep_their_precision(self, remap, dtype):
        image, (x, y) = noise((*SRC_SHAPE, 1), dtype), mixed_maps(SRC_SHAPE, "f8")
        assert_sampled(everywhere(remap, image, x, y), image, x, y)

    @pytest.mark.parametrize("border", BORDERS)
    @pytest.mark.parametrize("interpolation", INTERPOLATIONS)
    def test_a_coordinate_that_is_not_finite_gives_the_fill(self, remap, border, interpolation):
        x = np.tile(np.float32([np.nan, np.inf, -np.inf, 1, 1, 1]), (1, 12))
        options = {"border": border, "interpolation": interpolation, "fill": (1, 2, 3)}
        everywhere(remap, IMAGE, x, x[:, ::-1], expected=np.tile(np.uint8([1, 2, 3]), (1, 72, 1)), **options)

    @pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0, 4, 5)], ids=str)
    def test_empty_maps(self, remap, shape):
        assert remap(IMAGE, np.empty(shape), np.empty(shape)).shape == (*shape, 3)

    def test_out_may_be_a_map(self, remap):
        image, x, y = noise((*SRC_SHAPE, 1), "f4"), X.copy(), Y.copy()
        expected = pyacl.remap(image, X, Y)[::-1]
        assert_same(remap(image, x, Y, out=x[::-1, :, None])[::-1], expected)
        assert_same(remap(image, X, y, out=y[::-1, :, None])[::-1], expected)

    @pytest.mark.parametrize(
        ("maps", "error", "words"),
        [
            ((X, Y[:-1]), ValueError, "map_x map_y 17 16"),
            ((X,), ValueError, "map_x 70 2"),
            ((np.zeros((17, 70, 3)),), ValueError, "map_x 3 2"),
            ((X[0], Y[0]), ValueError, "map_x 70"),
            ((X[None, None], Y), ValueError, "map_x"),
            ((X + 0j, Y), TypeError, "map_x complex"),
            ((X, Y.astype(str)), TypeError, "map_y"),
            ((X.astype(object), Y), TypeError, "map_x object"),
            ((np.ma.array(X), Y), TypeError, "map_x masked"),
            ((X, np.ma.array(Y)), TypeError, "map_y masked"),
            ((np.zeros((17, 70, 2), "i2"), np.zeros((17, 71), "u2")), ValueError, "map_x map_y"),
        ],
    )
    def test_maps_that_are_refused(self, remap, maps, error, words):
        assert_refused(error, words, remap, IMAGE, *maps, out=noise((17, 70, 3)))


class TestPlan:
    def test_keeps_no_reference_to_its_maps(self):
        x, y = X.copy(), Y.copy()
        plan, watcher = pyacl.RemapPlan(x, y, src_shape=SRC_SHAPE), weakref.ref(x)
        x[:], y[:] = 0, 0
        del x
        gc.collect()
        assert watcher() is None
        assert_same(plan(IMAGE), pyacl.remap(IMAGE, X, Y))

    @pytest.mark.parametrize("interpolation", INTERPOLATIONS)
    @pytest.mark.parametrize("map_dtype", ["f4", "f8"])
    @pytest.mark.parametrize("relative", [False, True])
    def test_serves_every_kind_of_image_and_pickles(self, interpolation, map_dtype, relative):
        rule = {"interpolation": interpolation, "border": ("constant", "wrap"), "relative": relative}
        maps = mixed_maps(SRC_SHAPE, map_dtype)
        plan = pyacl.RemapPlan(*maps, src_shape=SRC_SHAPE, **rule)
        for twin in (plan, pickle.loads(pickle.dumps(plan)), copy.deepcopy(plan)):
            for dtype, channels in [("u1", 3), ("f8", 1), ("u1", 1), ("i4", 2), ("f4", 4), ("u2", 1)]:
                image = noise((*SRC_SHAPE, channels), dtype)
                assert_same(twin(image, fill=3), pyacl.remap(image, *maps, fill=3, **rule))

    def test_made_on_one_instruction_set_runs_on_another(self):
        expected = pyacl.remap(IMAGE, X, Y)
        for isa in pyacl.available_isas():
            pyacl.set_isa(isa)
            everywhere(pyacl.RemapPlan(X, Y, src_shape=SRC_SHAPE), IMAGE, expected=expected)

    @pytest.mark.parametrize("shape", [(20, 44), (21, 45), (45, 20)], ids=str)
    def test_refuses_a_source_of_another_size(self, shape):
        plan = pyacl.RemapPlan(X, Y, src_shape=SRC_SHAPE)
        assert_refused(ValueError, f"src 20 45 {shape[0]} {shape[1]}", plan, noise(shape), out=noise(X.shape))

    @pytest.mark.parametrize("src_shape", [(20, 45, 3), (20,), (0, 45), (-1, 45), (20.5, 45), 20, (2**70, 1)], ids=str)
    def test_src_shape_is_exactly_height_and_width(self, src_shape):
        assert_refused((TypeError, ValueError), "src_shape", pyacl.RemapPlan, X, Y, src_shape=src_shape)
