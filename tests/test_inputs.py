"""Inputs and outputs whose bytes are easy to misread: Pillow's modes, bool, the other byte order, and masks."""

import warnings

import numpy as np
import pytest
from support.arrays import assert_nothing_else_written, byte_swapped, laid_out, noise
from support.calls import each, resamplers, samplers
from support.checks import assert_refused, assert_same, everywhere
from support.geometry import BLENDS

import pyacl
from pyacl import TensorFormat, acl

SRC_SHAPE, SHAPE = (13, 38), (15, 35)
IMAGE = noise((*SRC_SHAPE, 3))
RESAMPLERS = resamplers(SRC_SHAPE, SHAPE)
TO_TENSORS = {"to_tensor": pyacl.to_tensor} | {
    name: lambda src, fmt, call=call, **options: call(src, interpolation="nearest", to=fmt, **options)
    for name, call in RESAMPLERS.items()
}


def picture(mode):
    return pytest.importorskip("PIL.Image").frombytes(mode, SRC_SHAPE[::-1], noise((4 * IMAGE.size,)).tobytes())


@pytest.mark.filterwarnings("error")
class TestPillowModes:
    @each(RESAMPLERS)
    @pytest.mark.parametrize("mode", ["P", "PA", "LAB", "HSV"])
    def test_some_cannot_be_blended(self, call, mode):
        image = picture(mode)
        expected = call(np.asarray(image), interpolation="nearest")
        assert_same(call(image, interpolation="nearest"), expected)
        for interpolation in BLENDS:
            assert_refused(
                ValueError, f"'{mode}' convert(\"RGB\")", call, image, interpolation=interpolation, out=expected
            )
        assert_refused(ValueError, f"'{mode}'", call, [image, image], layout="NHW" if mode == "P" else "NHWC")

    def test_nor_by_area_or_by_acl(self):
        image, zeros = picture("P"), np.zeros((2, 2))
        assert_refused(ValueError, "'P' convert", pyacl.resize, image, (1, 1), interpolation="area")
        assert_refused(ValueError, "'P' convert nearest_neighbor", acl.remap, image, zeros, zeros, "bilinear")
        assert_refused(ValueError, "'P' convert", acl.warp_affine, image, (1, 0, 0, 1, 0, 0), "bilinear")
        assert_same(acl.warp_affine(image, (1, 0, 0, 1, 0, 0), "nearest_neighbor"), np.asarray(image))

    def test_nor_by_dask(self):
        warp_affine, image = pytest.importorskip("pyacl.dask", exc_type=ImportError).warp_affine, picture("P")
        assert_refused(ValueError, "'P' convert", warp_affine, image, np.eye(3))
        assert_same(warp_affine(image, np.eye(3), interpolation="nearest").compute(), np.asarray(image))

    @each(RESAMPLERS)
    @pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "YCbCr", "I;16", "I;16B", "I"])
    def test_the_others_can(self, call, mode):
        assert_same(call(picture(mode)), call(np.asarray(picture(mode))))

    @each(TO_TENSORS)
    @pytest.mark.parametrize(
        ("mode", "channels"),
        [("CMYK", (0, 1, 2)), ("YCbCr", None), ("LAB", None), ("HSV", (2,)), ("P", (0, 0, 0)), ("PA", None)],
    )
    def test_a_tensor_that_is_not_rgb_warns(self, call, mode, channels):
        image, fmt = picture(mode), TensorFormat(channels=channels)
        expected = call(np.asarray(image), fmt)
        with pytest.warns(UserWarning, match=f"'{mode}'.*convert\\(\"RGB\"\\)") as caught:
            assert_same(call(image, fmt), expected)
        assert len(caught) == 1 and "tests" in caught[0].filename
        assert_refused(UserWarning, mode, call, image, fmt, out=expected + 1)

    @each(TO_TENSORS)
    @pytest.mark.parametrize(("mode", "channels"), [("P", None), ("PA", (0,)), ("L", (0, 0, 0)), ("RGBA", None)])
    def test_a_label_mask_or_rgb_does_not(self, call, mode, channels):
        image, fmt = picture(mode), TensorFormat(channels=channels)
        with warnings.catch_warnings(action="error"):
            assert_same(call(image, fmt), call(np.asarray(image), fmt))


@each(TO_TENSORS)
class TestTrueIsOne:
    @pytest.mark.parametrize("fmt", [TensorFormat(), TensorFormat("NHWC", "uint8", 3), TensorFormat(dtype="float16")])
    @pytest.mark.parametrize("channels", [1, 3, 5])
    def test_whichever_byte_holds_it(self, call, fmt, channels):
        levels = noise((*SRC_SHAPE, channels)) * noise((*SRC_SHAPE, channels), "?", seed=1)
        expected = call((levels != 0).astype("u1"), fmt, layout="HWC")
        for truths in (levels.view(bool), np.asfortranarray(levels).view(bool)):
            everywhere(call, truths, fmt, layout="HWC", expected=expected)
        assert levels.max() > 1

    def test_in_a_one_bit_pillow_image(self, call):
        image = picture("1")
        assert_same(call(image, TensorFormat()), call(np.asarray(image.convert("L")) // 255, TensorFormat()))


class TestOutInTheOtherByteOrder:
    @staticmethod
    def assert_written(call, src, **options):
        expected = call(src, **options)
        for steps in (None, [-2] * expected.ndim):
            out = laid_out(byte_swapped(np.zeros_like(expected)), steps=steps)
            assert call(src, out=out, **options) is out
            assert_same(out.astype(expected.dtype), expected)
            assert_nothing_else_written(out)

    @each(RESAMPLERS)
    @pytest.mark.parametrize("dtype", ["i2", ">u2", "f2", ">f4", "f8", "i8", ">c8"])
    def test_resampling(self, call, dtype):
        image = noise(IMAGE.shape, dtype)
        self.assert_written(call, image, interpolation="nearest" if dtype in ("i8", ">c8") else "cubic", fill=258)

    @each(TO_TENSORS)
    def test_tensors(self, call):
        self.assert_written(lambda src, **out: call(src, TensorFormat(), **out), IMAGE)

    def test_from_tensor(self):
        self.assert_written(pyacl.from_tensor, noise((3, 4, 5), "f4"), fmt=TensorFormat(), dtype=">i2")

    @pytest.mark.parametrize("dtype", ["i4", ">f8", "c16", "U2", "M8[s]", "u1,>i2,(2,)<u4"])
    def test_layout(self, dtype):
        volume = np.arange(24).reshape(2, 4, 3).astype(dtype)
        for call in (pyacl.transpose, pyacl.nchw_to_nhwc, pyacl.nhwc_to_nchw, pyacl.ascontiguousarray):
            self.assert_written(call, volume)
        self.assert_written(pyacl.channel_shuffle, volume, groups=2, axis=1)
        self.assert_written(acl.permute, volume, perm=(2, 0, 1))

    def test_only_the_fields_that_differ_are_swapped(self):
        records, out = np.arange(6).astype("<i2,<i2").reshape(2, 3), np.empty((3, 2), "<i2,>i2")
        assert pyacl.transpose(records, out=out).tolist() == records.T.tolist()

    @each(samplers(SRC_SHAPE, SHAPE))
    def test_a_transparent_border_reads_it(self, call):
        canvas = noise((15, 38, 3), "u2")
        expected = call(canvas[:13], border="transparent", out=canvas[:, :35].copy())
        swapped = byte_swapped(canvas)
        assert_same(call(swapped[:13], border="transparent", out=swapped[:, :35]).astype("u2"), expected)

    def test_it_may_be_the_source(self):
        square = noise((9, 9), "u2")
        memory = square.copy()
        assert_same(pyacl.transpose(memory, out=memory.view(">u2")).astype("u2"), square.T.copy())


MASKED = np.ma.masked_equal(np.eye(3), 0)


@each(
    {
        "map_x": lambda: pyacl.remap(IMAGE, list(MASKED), np.eye(3)),
        "map_y": lambda: pyacl.RemapPlan(np.eye(3), list(MASKED), src_shape=(3, 3)),
        "matrix": lambda: pyacl.warp_perspective(IMAGE, [MASKED]),
        "fill": lambda: pyacl.warp_affine(IMAGE, np.eye(3), fill=list(MASKED[0])),
        "box": lambda: pyacl.resize(IMAGE, (2, 2), box=[np.ma.masked, 0, 5, 5]),
        "points": lambda: pyacl.transform_points(list(MASKED[:, :2]), np.eye(3)),
        "center": lambda: pyacl.rotation_matrix((np.ma.masked, 0), 90),
        "mean": lambda: TensorFormat(mean=list(MASKED[0])),
    }
)
def test_no_other_argument_loses_a_mask(call):
    assert_refused(TypeError, "mask", call)


class TestBoxesThatRoundingPutOutside:
    def test_the_box_of_a_letterbox_is_the_whole_frame(self):
        outside = 0
        for height, width in [(3024, 4032), *(noise((300, 2), "u2") % 4000 + 200).tolist()]:
            letterbox = pyacl.resize_matrix((height, width), (640, 640), fit="contain")
            inner = pyacl.transform_boxes([0, 0, width, height], letterbox).round()
            box = pyacl.transform_boxes(inner, letterbox, inverse=True)
            outside += box.min() < 0 or box[2] > width or box[3] > height
            np.testing.assert_allclose(
                pyacl.resize_matrix((height, width), (height, width), box=box), np.eye(3), 0, 1e-9
            )
        assert outside > 50

    @pytest.mark.parametrize("interpolation", ["nearest", "linear", "area"])
    @pytest.mark.parametrize("slip", [4e-16, 1e-5, 0.001])
    def test_they_are_moved_onto_the_edge(self, slip, interpolation):
        result = pyacl.resize(IMAGE, SHAPE, box=(-slip, -slip, 38 + slip, 13 + slip), interpolation=interpolation)
        assert_same(result, pyacl.resize(IMAGE, SHAPE, interpolation=interpolation))

    @pytest.mark.parametrize(
        ("box", "words"),
        [((0, np.nan, 5, 5), "nan"), ((1.25, 3, 1.25, 5), "x0 x1 1.25"), ((0, 13, 5, 13.0005), "y0 y1")],
    )
    def test_a_refused_box_shows_the_value_at_fault(self, box, words):
        assert_refused(ValueError, f"box {words}", pyacl.resize_matrix, SRC_SHAPE, SHAPE, box=np.array(box))


class TestHelpfulErrors:
    @pytest.mark.parametrize("shape", [(4.0, 5.0), (4, "5"), (True, 5), np.float32([4, 5])], ids=str)
    def test_a_size_of_floats(self, shape):
        assert_refused(TypeError, "shape height width integers", pyacl.resize, IMAGE, shape)
        assert_refused(TypeError, "shape height width integers", pyacl.warp_affine, IMAGE, np.eye(3), shape=shape)
        assert_refused(TypeError, "src_shape height width integers", pyacl.center_crop_box, shape)

    @each(RESAMPLERS)
    def test_other_libraries_names(self, call):
        for name in ("bicubic", "BICUBIC"):
            with pytest.raises(ValueError, match="Pillow's bicubic is 'catmull_rom', and OpenCV's.* 'cubic'"):
                call(IMAGE, interpolation=name)
        assert_refused(ValueError, "Pillow OpenCV 'linear' antialias=False", call, IMAGE, interpolation="bilinear")

    @each(RESAMPLERS)
    @pytest.mark.parametrize(
        ("dtype", "fill"),
        [
            ("f2", 1e6),
            ("f2", (0, -65520, 0)),
            ("f4", 1e39),
            ("f8", 10**400),
            ("c8", 1e39j),
            ("c8", complex(np.inf, 1e39)),
        ],
        ids=lambda value: str(value)[:12],
    )
    def test_a_fill_beyond_a_float_type(self, call, dtype, fill):
        out = noise((*SHAPE, 3), dtype)
        assert_refused(
            ValueError, "fill range", call, noise(IMAGE.shape, dtype), interpolation="nearest", fill=fill, out=out
        )

    @pytest.mark.parametrize(
        ("name", "good", "bad"), [("bfloat16", 2.0**127, 1e39), ("float8_e4m3fn", 448, 999), ("int4", 7, 9)]
    )
    def test_a_fill_beyond_another_packages_type(self, name, good, bad):
        image = np.zeros((1, 1), getattr(pytest.importorskip("ml_dtypes"), name))
        assert pyacl.remap(image, [[9]], [[9]], interpolation="nearest", fill=good).item() == good
        assert_refused(ValueError, "fill", pyacl.remap, image, [[9]], [[9]], interpolation="nearest", fill=bad)

    def test_a_fill_that_rounds_to_the_largest_float(self):
        assert pyacl.remap(np.zeros((1, 1), "f2"), [[9]], [[9]], fill=65519).item() == 65504

    @pytest.mark.parametrize(
        "dtype", ["f4,,", "(-1,)f4", "(2", ("f4", 10**30), {"names": ["a"]}, [()], 3, None], ids=str
    )
    def test_what_names_no_dtype(self, dtype):
        assert_refused(ValueError, "dtype float32", TensorFormat, dtype=dtype)
        assert_refused(TypeError, "dtype float32", pyacl.from_tensor, np.zeros((1, 2, 2)), TensorFormat(), dtype=dtype)

    @each(
        {
            "scale": lambda huge: TensorFormat(scale=huge),
            "mean": lambda huge: TensorFormat(mean=huge),
            "std": lambda huge: TensorFormat(std=[1, huge]),
            "channels": lambda huge: pyacl.to_tensor(IMAGE, TensorFormat(channels=[huge])),
            "resize": lambda huge: pyacl.center_crop_box((5, 9), huge),
            "crop": lambda huge: pyacl.center_crop_box((5, 9), crop=huge),
            "shape": lambda huge: pyacl.resize(IMAGE, (huge, 1)),
            "box": lambda huge: pyacl.resize(IMAGE, SHAPE, box=(0, 0, huge, 1)),
            "angle": lambda huge: pyacl.rotation_matrix((0, 0), huge),
            "matrix": lambda huge: pyacl.warp_affine(IMAGE, [[huge, 0, 0], [0, 1, 0]]),
            "axes": lambda huge: pyacl.transpose(IMAGE, (0, 1, huge)),
            "groups": lambda huge: pyacl.channel_shuffle(IMAGE[None], huge),
            "axis": lambda huge: pyacl.channel_shuffle(IMAGE, 1, axis=huge),
            "n": pyacl.set_num_threads,
        }
    )
    @pytest.mark.parametrize("huge", [10**400, -(10**400)], ids=["positive", "negative"])
    def test_an_integer_beyond_every_float(self, call, huge):
        assert_refused((TypeError, ValueError), "but", call, huge)
