"""`TensorFormat`, `to_tensor`, `from_tensor`, and `to=`."""

import itertools
import pickle

import numpy as np
import pytest
from support import reference
from support.arrays import BLENDED_DTYPES, PLACES, assert_nothing_else_written, byte_swapped, noise, views, wipe
from support.calls import each, resamplers
from support.checks import assert_refused, assert_same, between_guards, everywhere, variants
from support.geometry import LAYOUTS, as_nhwc, in_layout

import pyacl
from pyacl import TensorFormat

TENSOR_LAYOUTS = ("CHW", "HWC", "NCHW", "NHWC")
TENSOR_DTYPES = ("float32", "float16", "uint8", "int8")
IMAGENET = {"scale": 1 / 255, "mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
IMAGE = noise((5, 71, 3))
each_dtype = pytest.mark.parametrize("dtype", TENSOR_DTYPES)


def a_format(layout, dtype, count, channels=None):
    """A format that differs by channel, and spreads 8-bit pixels a little beyond the range of an integer `dtype`."""
    mean = [(135 if dtype == "int8" else 11) + c / 3 for c in range(count)]
    return TensorFormat(layout, dtype, 1.01, mean, [0.9 + c / 70 for c in range(count)], channels)


def expected_tensor(image, fmt):
    tensor = reference.tensor(image[None], fmt)
    return tensor if "N" in fmt.layout else tensor[0]


class TestFormat:
    def test_defaults(self):
        assert TensorFormat() == TensorFormat("NCHW", "float32", 1.0, 0.0, 1.0, None)
        assert_same(pyacl.to_tensor(IMAGE, TensorFormat()), IMAGE.transpose(2, 0, 1)[None].astype("f4"))

    def test_is_a_value(self):
        mean = [1, 2, 3]
        fmt = TensorFormat(dtype=np.float16, mean=mean, std=np.array([4, 5, 6]), channels=[2, 1, 0])
        mean[0] = 9
        twin = TensorFormat(dtype="float16", mean=(1.0, 2.0, 3.0), std=(4, 5, 6), channels=(2, 1, 0))
        assert len({fmt, twin, pickle.loads(pickle.dumps(fmt))}) == 1
        assert fmt != TensorFormat(dtype="float16", mean=(1, 2, 3), std=(4, 5, 6))
        assert "float16" in repr(fmt)

    @pytest.mark.parametrize("field", ["layout", "dtype", "scale", "mean", "std", "channels"])
    def test_is_frozen(self, field):
        with pytest.raises(AttributeError):
            setattr(TensorFormat(), field, getattr(TensorFormat(), field))

    @pytest.mark.parametrize(
        ("field", "value"),
        [
            *[("layout", value) for value in ("HW", "nchw", None)],
            *[("dtype", value) for value in ("float64", "int16", "no such", ">f4", None)],
            *[("scale", value) for value in (np.nan, np.inf, "1", None)],
            *[("mean", value) for value in (np.nan, (), [[1, 2]], "1", np.ma.array([1, 2], mask=[0, 1]))],
            *[("std", value) for value in (0, -0.0, (1, 0, 1), np.nan)],
            *[("channels", value) for value in ((), (0.5,), "rgb")],
        ],
        ids=str,
    )
    def test_refuses(self, field, value):
        assert_refused((TypeError, ValueError), field, TensorFormat, **{field: value})

    def test_a_zero_std_is_a_value_error(self):
        assert_refused(ValueError, "std", TensorFormat, std=0)


class TestToTensor:
    @each_dtype
    @pytest.mark.parametrize("source_dtype", BLENDED_DTYPES)
    def test_arithmetic(self, dtype, source_dtype):
        for layout, channels in itertools.product(TENSOR_LAYOUTS, (1, 2, 3, 4, 7)):
            image, fmt = noise((3, 71, channels), source_dtype), a_format(layout, dtype, channels)
            expected = expected_tensor(image, fmt)
            everywhere(pyacl.to_tensor, image, fmt, layout="HWC", expected=expected)
            everywhere(pyacl.to_tensor, byte_swapped(image).transpose(2, 0, 1), fmt, layout="CHW", expected=expected)

    @each_dtype
    @pytest.mark.parametrize("source_dtype", ["f4", "f8"])
    def test_ties_limits_and_nan(self, dtype, source_dtype):
        halves = np.arange(-131, 259, 0.5)
        extremes = [np.nan, np.inf, 3e9, 3e38, 65504, 65519.9, 65520, 2049, 2051, 2.0**-24, 2.0**-25, 1e-7, 1e-40]
        image = np.concatenate([halves, extremes, np.negative(extremes)]).astype(source_dtype).reshape(1, -1, 1)
        fmt = TensorFormat(dtype=dtype)
        assert_same(everywhere(pyacl.to_tensor, image, fmt), expected_tensor(image, fmt), any_nan=True)

    def test_every_float16(self):
        image = np.arange(65536, dtype="u2").view("f2").reshape(256, 256, 1)
        for fmt in (TensorFormat(), TensorFormat(dtype="float16"), TensorFormat(dtype="float16", scale=1.5)):
            assert_same(everywhere(pyacl.to_tensor, image, fmt), expected_tensor(image, fmt), any_nan=True)

    @each_dtype
    @pytest.mark.parametrize(
        ("count", "channels"),
        [
            (3, (2, 1, 0)),
            (4, (2, 1, 0)),
            (1, (0, 0, 0)),
            (3, (1,)),
            (4, (-2, -4)),
            (4, (3, 0, 1, 2)),
            (9, (8, 2)),
            (2, (0, 1) * 9),
        ],
        ids=str,
    )
    def test_channels_pick_and_order(self, dtype, count, channels):
        for layout in ("CHW", "HWC"):
            image, fmt = noise((3, 71, count)), a_format(layout, dtype, len(channels), channels)
            between_guards(pyacl.to_tensor, image, fmt, layout="HWC", expected=expected_tensor(image, fmt))

    @pytest.mark.parametrize("source_dtype", ["u1", "f4", ">f8"])
    @pytest.mark.parametrize("channels", [257, 600, 2100])
    def test_hundreds_of_channels(self, source_dtype, channels):
        image = noise((2, 19, channels), source_dtype)
        for layout in ("CHW", "HWC"):
            fmt = a_format(layout, "float32", channels)
            between_guards(pyacl.to_tensor, image, fmt, layout="HWC", expected=expected_tensor(image, fmt))

    @pytest.mark.parametrize("layout", LAYOUTS)
    @pytest.mark.parametrize("tensor_layout", ["NCHW", "NHWC"])
    def test_source_layouts(self, layout, tensor_layout):
        src, fmt = in_layout(noise((2, 5, 37, 3)), layout), TensorFormat(tensor_layout, scale=0.1)
        everywhere(pyacl.to_tensor, src, fmt, layout=layout, expected=reference.tensor(as_nhwc(src, layout), fmt))

    @each_dtype
    def test_any_strides_on_either_side(self, dtype):
        images, fmt = noise((2, 5, 71, 3)), a_format("NCHW", dtype, 3)
        expected = reference.tensor(images, fmt)
        for view, out in zip(views(images), reversed(list(views(expected))), strict=False):
            for _ in variants():
                wipe(out)
                assert_same(pyacl.to_tensor(view, fmt, out=out), expected)
            assert_nothing_else_written(out)

    @each_dtype
    @pytest.mark.parametrize("channels", [1, 3, 4])
    @pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
    def test_every_size_there_and_back_between_guard_pages(self, dtype, channels, layout):
        fmt = a_format(layout, dtype, channels)
        for width in (*range(1, 35), 63, 64, 65, 127, 129):
            image, places = noise((1, width, channels)), [PLACES[width % 3]]
            tensor = between_guards(pyacl.to_tensor, image, fmt, expected=expected_tensor(image, fmt), places=places)
            between_guards(pyacl.from_tensor, tensor.copy(), fmt, places=places)

    @pytest.mark.parametrize("shape", [(300, 401), pytest.param((1440, 2561), marks=pytest.mark.slow)], ids=str)
    @pytest.mark.parametrize(("layout", "dtype"), [("NCHW", "float32"), ("NHWC", "float32"), ("NCHW", "float16")])
    def test_there_and_back_on_threads(self, shape, layout, dtype):
        image, fmt = noise((*shape, 3)), TensorFormat(layout, dtype, **IMAGENET, channels=(2, 1, 0))
        tensor = everywhere(pyacl.to_tensor, image, fmt, expected=expected_tensor(image, fmt).copy(), threads=True)
        everywhere(pyacl.from_tensor, tensor, fmt, expected=image[None], threads=True)

    def test_out_may_be_a_slot_of_a_batch(self):
        batch, fmt = np.zeros((3, 3, 5, 71), np.float32), TensorFormat(**IMAGENET)
        pyacl.to_tensor(IMAGE, fmt, out=batch[1])
        assert_same(batch[1:2], expected_tensor(IMAGE, fmt))
        assert not batch[::2].any()

    def test_empty(self):
        assert pyacl.to_tensor(noise((0, 5, 7, 3)), TensorFormat()).shape == (0, 3, 5, 7)
        assert pyacl.to_tensor(noise((5, 0, 3)), TensorFormat()).shape == (1, 3, 5, 0)

    def test_a_batch_needs_a_layout_with_an_n(self):
        assert_refused(ValueError, "CHW", pyacl.to_tensor, noise((2, 5, 7, 3)), TensorFormat("CHW"))

    def test_refuses(self):
        assert_refused(TypeError, "fmt TensorFormat", pyacl.to_tensor, IMAGE, "NCHW")
        assert_refused(ValueError, "layout", pyacl.to_tensor, noise((3, 8, 8)), TensorFormat())
        assert_refused(TypeError, "src complex", pyacl.to_tensor, noise((8, 8), "c8"), TensorFormat())


class TestFromTensor:
    @pytest.mark.parametrize("layout", TENSOR_LAYOUTS)
    @pytest.mark.parametrize("dtype", ["float32", "float16"])
    @pytest.mark.parametrize("channels", [None, (2, 1, 0), (1, -1, 0)], ids=str)
    def test_undoes_the_format(self, layout, dtype, channels):
        image = np.arange(256 * 3).astype(np.uint8).reshape(2, 128, 3)
        fmt = TensorFormat(layout, dtype, **IMAGENET, channels=channels)
        tensor = expected_tensor(image, fmt)
        for view in (tensor, byte_swapped(tensor), *views(tensor)):
            everywhere(pyacl.from_tensor, view, fmt, expected=image[None] if "N" in layout else image)

    def test_the_tensor_may_leave_n_out(self):
        fmt = TensorFormat(**IMAGENET)
        assert_same(pyacl.from_tensor(expected_tensor(IMAGE, fmt)[0], fmt), IMAGE)

    def test_out_may_leave_n_out(self):
        fmt = TensorFormat(**IMAGENET)
        assert_same(pyacl.from_tensor(expected_tensor(IMAGE, fmt), fmt, out=np.zeros_like(IMAGE)), IMAGE)

    def test_a_quantised_tensor(self):
        fmt = TensorFormat("HWC", "int8", mean=128)
        everywhere(pyacl.from_tensor, (IMAGE ^ 128).view("i1"), fmt, expected=IMAGE)

    @pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "float16", "float32"])
    def test_rounds_half_to_even_and_saturates(self, dtype):
        values = np.float32([*np.arange(-140, 270, 0.5), np.nan, np.inf, -np.inf, 3e9, -3e9, 40000, -40000])
        result = everywhere(pyacl.from_tensor, values.reshape(1, 1, -1), TensorFormat("CHW"), dtype=dtype)
        with np.errstate(over="ignore"):
            assert_same(result, reference.narrowed(values, dtype).reshape(1, -1, 1), any_nan=True)

    @pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
    def test_wide_integers_saturate(self, dtype):
        result = everywhere(pyacl.from_tensor, np.float32([[[1e30, -1e30, np.nan, 2.5]]]), TensorFormat(), dtype=dtype)
        assert result.ravel().tolist() == [np.iinfo(dtype).max, np.iinfo(dtype).min, 0, 2]

    @pytest.mark.parametrize("channels", [(0, 0, 0), (0, 1, 3), (0, 1)], ids=str)
    def test_channels_must_be_a_permutation(self, channels):
        tensor = noise((1, 3, 4, 5), "f4")
        assert_refused(ValueError, "channels", pyacl.from_tensor, tensor, TensorFormat(channels=channels))

    def test_refuses(self):
        tensor = noise((1, 3, 4, 5), "f4")
        assert_refused(ValueError, "tensor", pyacl.from_tensor, tensor[0, 0], TensorFormat())
        assert_refused(ValueError, "tensor", pyacl.from_tensor, tensor, TensorFormat("CHW"))
        assert_refused(ValueError, "mean 2 3", pyacl.from_tensor, tensor, TensorFormat(mean=(1, 2)))
        assert_refused((TypeError, ValueError), "dtype", pyacl.from_tensor, tensor, TensorFormat(), dtype="complex64")
        with pytest.raises(ValueError, match="scale"):
            pyacl.from_tensor(tensor, TensorFormat(scale=0))


FUSED = resamplers((13, 38), (15, 71))


@each(FUSED)
class TestFused:
    @each_dtype
    @pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
    def test_gives_the_bytes_of_two_steps(self, call, dtype, interpolation):
        for source_dtype, layout, tensor_layout, count, channels in [
            ("u1", "HWC", "NCHW", 3, (2, 1, 0)),
            ("u1", "NHWC", "NHWC", 4, (2, 1, 0)),
            ("u1", "HW", "CHW", 1, (0, 0, 0)),
            ("u1", "NCHW", "NHWC", 3, None),
            ("u2", "CHW", "HWC", 5, (4, 0, 0)),
            ("f2", "HWC", "NCHW", 3, None),
            ("f4", "NHWC", "NCHW", 70, (69, 17, 1)),
            ("f8", "HWC", "HWC", 3, None),
        ]:
            src, fmt = (
                in_layout(noise((2, 13, 38, count), source_dtype), layout),
                a_format(tensor_layout, dtype, 3, channels),
            )
            options = {"interpolation": interpolation, "layout": layout, "fill": np.arange(count) + 114}
            expected = pyacl.to_tensor(call(src, **options), fmt, layout=layout)
            everywhere(call, src, to=fmt, expected=expected, **options)

    def test_into_a_slot_between_guard_pages(self, call):
        image, fmt = noise((13, 38, 3)), TensorFormat(**IMAGENET)
        between_guards(call, image, to=fmt, expected=expected_tensor(call(image), fmt)[0])


@each(FUSED | {"to_tensor": lambda src, to, out: pyacl.to_tensor(src, to, out=out)})
@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"mean": (1, 2)}, "mean 2 3"),
        ({"std": (1, 2, 3, 4)}, "std 4 3"),
        ({"channels": (0, 1, 3)}, "channels 3"),
        ({"channels": (0, 1, -4)}, "channels"),
        ({"channels": (0, 1), "mean": (1, 2, 3)}, "mean 2 3"),
    ],
    ids=str,
)
def test_a_format_that_does_not_fit_the_image(call, fields, words):
    def convert(out):
        call(noise((13, 38, 3)), to=TensorFormat(**fields), out=out)

    assert_refused(ValueError, words, convert, out=noise((1, 3, 15, 71), "f4"))
