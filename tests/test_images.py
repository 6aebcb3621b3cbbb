"""Layouts, batches, strides, fills and options: what the geometry functions and `resize` have in common."""

import numpy as np
import pytest
from support.arrays import BLENDED_DTYPES, assert_nothing_else_written, byte_swapped, noise, views, wipe
from support.calls import each, resamplers, samplers
from support.checks import assert_refused, assert_same, everywhere, variants
from support.geometry import LAYOUTS, in_layout, scattered_maps, turn

import pyacl

SRC_SHAPE, SHAPE = (13, 38), (15, 35)
IMAGE = noise((*SRC_SHAPE, 3))
each_sampler, each_resampler = each(samplers(SRC_SHAPE, SHAPE)), each(resamplers(SRC_SHAPE, SHAPE))


@each_resampler
class TestLayouts:
    @pytest.mark.parametrize("layout", LAYOUTS)
    @pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 3), ("u2", 6), ("f4", 4), ("f4", 35)])
    def test_each_plane_comes_out_as_on_its_own(self, call, layout, dtype, channels):
        images, fill = noise((2, *SRC_SHAPE, channels), dtype), np.arange(channels if "C" in layout else 1) + 9
        planes = [[call(image[..., c].copy(), fill=value) for c, value in enumerate(fill)] for image in images]
        expected = in_layout(np.transpose(planes, (0, 2, 3, 1)), layout)
        everywhere(call, in_layout(images, layout), layout=layout, fill=fill, expected=expected)

    @pytest.mark.parametrize("channels", [1, 2, 3, 4])
    def test_channels_last_needs_no_layout(self, call, channels):
        images = noise((2, *SRC_SHAPE, channels))
        assert_same(call(images), call(images, layout="NHWC"))
        assert_same(call(images[1]), call(images[1], layout="HWC"))

    @pytest.mark.parametrize("shape", [(3, *SRC_SHAPE), (2, 3, *SRC_SHAPE), (*SRC_SHAPE, 5), (1, 1, 2, 2, 3), (9,), ()])
    def test_any_other_shape_needs_one(self, call, shape):
        assert_refused(ValueError, "layout", call, noise(shape))

    @pytest.mark.parametrize("layout", ["HW", "NHWC", "hwc", "WHC", ""])
    def test_a_layout_that_does_not_fit(self, call, layout):
        assert_refused(ValueError, f"layout {layout}", call, IMAGE, layout=layout, out=noise((*SHAPE, 3)))

    def test_no_images(self, call):
        assert call(noise((0, *SRC_SHAPE, 3))).shape == (0, *SHAPE, 3)

    @pytest.mark.parametrize("shape", [(0, 38), (13, 0, 3)], ids=str)
    def test_an_image_with_no_pixels(self, call, shape):
        assert_refused(ValueError, "src", call, noise(shape))


@each_resampler
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
class TestMemory:
    @pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 3), ("u2", 4), ("f4", 3)])
    def test_any_strides_on_either_side(self, call, interpolation, dtype, channels):
        image = noise((*SRC_SHAPE, channels), dtype)
        expected = call(image, interpolation=interpolation)
        for view, out in zip(views(image), reversed(list(views(expected))), strict=False):
            for _ in variants():
                wipe(out)
                assert_same(call(view, interpolation=interpolation, out=out), expected)
            assert_nothing_else_written(out)

    def test_broadcast_sources(self, call, interpolation):
        for part in (IMAGE[:1], IMAGE[:, :1], IMAGE[..., :1], IMAGE[0, 0, 0]):
            view = np.broadcast_to(part, (2, *IMAGE.shape))
            everywhere(call, view, interpolation=interpolation, expected=call(view.copy(), interpolation=interpolation))

    def test_the_other_byte_order_gives_a_native_result(self, call, interpolation):
        for dtype in BLENDED_DTYPES + (("i8", "c8", "c16") if interpolation == "nearest" else ()):
            image, options = noise(IMAGE.shape, dtype), {"interpolation": interpolation, "fill": 100}
            everywhere(call, byte_swapped(image), expected=call(image, **options), **options)


class TestBatches:
    IMAGES = noise((3, *SRC_SHAPE, 2))
    POINTS = np.stack(scattered_maps((3, *SHAPE), SRC_SHAPE), -1)
    MATRICES = np.stack([turn(SRC_SHAPE, SRC_SHAPE, slope) for slope in (0, 0.3, 2)])

    each_kind = pytest.mark.parametrize(
        ("function", "transforms"),
        [
            (pyacl.remap, POINTS),
            (lambda src, m, **options: pyacl.remap(src, m[..., 0], m[..., 1], **options), POINTS),
            (lambda src, m, **options: pyacl.RemapPlan(m, src_shape=SRC_SHAPE)(src, **options), POINTS),
            (pyacl.warp_affine, MATRICES),
            (pyacl.warp_affine, MATRICES[:, :2]),
            (pyacl.warp_perspective, MATRICES),
        ],
    )

    @each_kind
    @pytest.mark.parametrize("layout", LAYOUTS)
    @pytest.mark.parametrize(("images", "count"), [(3, 3), (1, 3), (3, 1), (1, 1)])
    def test_transforms_pair_with_images_or_broadcast(self, function, transforms, layout, images, count):
        images = images if "N" in layout else 1
        results = [function(self.IMAGES[i % images], transforms[i % count]) for i in range(max(images, count))]
        expected = in_layout(np.stack(results), "N" + layout.lstrip("N"))
        assert_same(function(in_layout(self.IMAGES[:images], layout), transforms[:count], layout=layout), expected)

    @each_kind
    def test_no_transforms(self, function, transforms):
        assert function(IMAGE, transforms[:0]).shape == (0, *function(IMAGE, transforms[0]).shape)

    @each_kind
    def test_counts_that_do_not_pair(self, function, transforms):
        assert_refused(ValueError, "2 3", function, self.IMAGES, transforms[:2])


@each({name: call for name, call in resamplers(SRC_SHAPE, SHAPE).items() if name != "resize"})
class TestFill:
    @pytest.mark.parametrize(
        ("dtype", "fill"),
        [
            ("u1", 255),
            ("u1", 114.0),
            ("u1", (1, 2, 3)),
            ("u1", np.float32([1, 2, 3])),
            ("i1", -128),
            ("u4", 2**32 - 1),
            ("i8", -(2**63)),
            ("i8", 2**62 + 1),
            ("u8", 2**64 - 1),
            ("u8", (2**64 - 1, 2**53 + 1, 0)),
            ("?", True),
            ("?", (1, 0, 1)),
            ("f2", 0.1),
            ("f4", np.nan),
            ("f4", (-0.0, 0.5, -np.inf)),
            ("f4", (3, 0.1, 1e-40)),
            ("f4", 2**24 + 1),
            ("f8", (-np.inf, 0.1, 1e300)),
            ("c8", 1 + 2j),
        ],
        ids=str,
    )
    def test_arrives_exactly(self, call, dtype, fill):
        outside = ~call(np.ones(SRC_SHAPE, bool), interpolation="nearest")
        filled = call(noise(IMAGE.shape, dtype), interpolation="nearest", fill=fill)[outside]
        assert outside.any()
        assert_same(filled, np.broadcast_to(np.array(fill, dtype), filled.shape), any_nan=True)

    @pytest.mark.parametrize(
        ("dtype", "fill"),
        [
            *[
                ("u1", fill)
                for fill in (256, -1, 0.5, np.nan, np.inf, (0, 0, 300), (0, 0.5, 0), (1, 2), (1, 2, 3, 4), [[1, 2, 3]])
            ],
            ("i1", 128),
            ("i8", 2**63),
            ("i8", 2.0**63),
            ("u8", -1),
            ("u8", 2**64),
            ("?", 2),
        ],
        ids=str,
    )
    def test_that_does_not_fit(self, call, dtype, fill):
        image, out = noise(IMAGE.shape, dtype), noise((*SHAPE, 3), dtype)
        assert_refused(ValueError, "fill", call, image, interpolation="nearest", fill=fill, out=out)

    @pytest.mark.parametrize("fill", ["7", None, 1j])
    @pytest.mark.parametrize("dtype", ["u1", "f4"])
    def test_that_is_no_real_number(self, call, fill, dtype):
        assert_refused((TypeError, ValueError), "fill", call, noise(IMAGE.shape, dtype), fill=fill)


@each_resampler
class TestOptions:
    @pytest.mark.parametrize(("name", "error"), [("bilinear", ValueError), (1, (TypeError, ValueError))])
    def test_an_unknown_interpolation(self, call, name, error):
        words = f"interpolation {name} nearest linear cubic catmull_rom"
        assert_refused(error, words, call, IMAGE, interpolation=name, out=noise((*SHAPE, 3)))

    @pytest.mark.parametrize("dtype", ["bool", "int64", "uint64", "complex64"])
    def test_dtypes_that_only_nearest_takes(self, call, dtype):
        assert_refused((TypeError, ValueError), f"{dtype} nearest", call, noise(IMAGE.shape, dtype))

    @pytest.mark.parametrize("dtype", ["O", "U1", "M8[s]", "u1,u1"])
    def test_dtypes_that_are_no_numbers(self, call, dtype):
        assert_refused(TypeError, "src dtype", call, np.zeros(SRC_SHAPE, dtype), interpolation="nearest")

    def test_none_is_not_sent_to_another_interpolation(self, call):
        assert_refused(TypeError, "src numbers", call, None)

    def test_to_must_be_a_format(self, call):
        assert_refused(TypeError, "to TensorFormat", call, IMAGE, to="NCHW")


@each_sampler
class TestBorders:
    @pytest.mark.parametrize(
        "border", ["replicate", ("edge", "mirror"), ("edge",), ("edge",) * 3, ("transparent", "edge"), 0, None], ids=str
    )
    def test_unknown(self, call, border):
        assert_refused((TypeError, ValueError), "border", call, IMAGE, border=border, out=noise((*SHAPE, 3)))

    def test_area_is_for_resize(self, call):
        assert_refused(ValueError, "interpolation area", call, IMAGE, interpolation="area")

    def test_transparent_needs_out_and_excludes_to(self, call):
        assert_refused(ValueError, "transparent out", call, IMAGE, border="transparent")
        fmt, out = pyacl.TensorFormat(), noise((1, 3, *SHAPE), "f4")
        assert_refused(ValueError, "transparent to", call, IMAGE, border="transparent", to=fmt, out=out)

    @pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
    def test_transparent_over_one_colour_is_constant(self, call, interpolation):
        expected = call(IMAGE, fill=(10, 20, 30), interpolation=interpolation)
        for out in views(np.tile(np.uint8([10, 20, 30]), (*SHAPE, 1))):
            assert_same(call(IMAGE, border="transparent", interpolation=interpolation, out=out), expected)

    def test_transparent_onto_its_own_source(self, call):
        canvas = noise((15, 38, 3))
        src, out = canvas[:13], canvas[:, :35]
        expected = call(src.copy(), border="transparent", out=out.copy())
        assert_same(call(src, border="transparent", out=out), expected)
