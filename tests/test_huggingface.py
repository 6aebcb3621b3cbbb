"""pyacl.huggingface on its own. tests/test_huggingface_peer.py sets it beside transformers."""

import doctest
import json
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import noise, views
from support.checks import assert_refused, assert_same
from support.processes import printed_by

import pyacl
from pyacl.huggingface import ImageProcessor

KINDS = ("vit", "deit", "clip", "bit", "siglip", "convnext", "detr", "qwen2_vl")
RAW = {"do_rescale": False, "do_normalize": False}
SMALL = {
    **{kind: {"size": 20, "crop_size": 16} for kind in KINDS},
    "siglip": {"size": (20, 24)},
    "qwen2_vl": {"patch_size": 3, "min_pixels": 100, "max_pixels": 900},
}
IMAGE = noise((37, 53, 3))
each_kind = pytest.mark.parametrize("kind", KINDS)


def small(kind):
    return ImageProcessor(SMALL[kind], kind=kind)


def assert_same_inputs(actual, expected):
    assert list(actual) == list(expected)
    for key in expected:
        assert actual[key].flags.c_contiguous
        assert_same(actual[key], expected[key], key)


@given(
    source=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    size=st.tuples(st.integers(1, 30), st.integers(1, 30)),
    crop=st.tuples(st.integers(1, 30), st.integers(1, 30)),
)
def test_a_crop_is_that_of_the_whole_resized_image(source, size, crop):
    image = noise((*source, 3))
    result = ImageProcessor({"size": size, "crop_size": crop, **RAW}, kind="deit")(image)["pixel_values"]
    canvas = np.pad(pyacl.resize(image, size, interpolation="catmull_rom"), ((30, 30), (30, 30), (0, 0)))
    top, left = (30 + (whole - kept) // 2 for whole, kept in zip(size, crop))
    np.testing.assert_allclose(result[0].transpose(1, 2, 0), canvas[top:, left:][: crop[0], : crop[1]], atol=2)


def test_patches_are_listed_block_by_block():
    image = noise((8, 12, 3))
    config = {"do_resize": False, "patch_size": 2, "temporal_patch_size": 3, **RAW}
    inputs = ImageProcessor(config, kind="qwen2_vl")([image[:4, :4], image])
    assert_same(inputs["image_grid_thw"], np.array([[1, 2, 2], [1, 4, 6]], np.int64))
    corners = [(y + i, x + j) for y in (0, 4) for x in (0, 4, 8) for i in (0, 2) for j in (0, 2)]
    patches = [[[image[y : y + 2, x : x + 2, c]] * 3 for c in range(3)] for y, x in corners[:4] + corners]
    assert_same(inputs["pixel_values"], np.array(patches, np.float32).reshape(28, 36))


def test_padding_is_zero_after_normalising():
    inputs = ImageProcessor({"do_resize": False}, kind="detr")([IMAGE[:5, :9], IMAGE[:7, :4]])
    expected = np.zeros((2, 7, 9), np.int64)
    expected[0, :5], expected[1, :, :4] = 1, 1
    assert_same(inputs["pixel_mask"], expected)
    assert np.array_equal(inputs["pixel_values"].any(axis=1), expected)


@each_kind
def test_every_form_of_an_image(kind):
    processor = small(kind)
    expected = processor(IMAGE)
    for same in ([IMAGE], (IMAGE,), IMAGE[None], iter([IMAGE])):
        assert_same_inputs(processor(same), expected)
    for view in views(IMAGE):
        assert_same_inputs(processor(view), processor(view.copy()))
    grey = IMAGE[..., 1]
    assert_same_inputs(processor([grey, IMAGE]), processor([np.dstack([grey] * 3), IMAGE]))
    assert_same_inputs(processor(grey[..., None]), processor(np.dstack([grey] * 3)))


@each_kind
def test_frames(kind):
    frame = pyacl.YUV.from_buffer(noise((54, 50)), "nv12", matrix="bt709")
    assert_same_inputs(small(kind)(frame), small(kind)(frame.to_rgb()))
    assert_same_inputs(small(kind)([frame, IMAGE]), small(kind)([frame.to_rgb(), IMAGE]))


def test_every_mode_of_pillow():
    pillow = pytest.importorskip("PIL.Image")
    for mode in pillow.MODES:
        picture = pillow.new(mode, (9, 7))
        assert small("clip")(picture)["pixel_values"].shape == (1, 3, 16, 16), mode
    for mode in ("1", "L", "P", "I", "F", "LA", "RGBA", "CMYK", "YCbCr", "HSV"):
        picture = pillow.fromarray(IMAGE).convert(mode)
        for processor in (small("vit"), small("qwen2_vl")):
            assert_same_inputs(processor(picture), processor(np.asarray(picture.convert("RGB"))))


@each_kind
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_dtype(kind, dtype):
    if dtype == "bfloat16":
        pytest.importorskip("ml_dtypes")
    expected = small(kind)([IMAGE, IMAGE[:30]])
    expected["pixel_values"] = expected["pixel_values"].astype(dtype)
    assert_same_inputs(small(kind)([IMAGE, IMAGE[:30]], dtype=dtype), expected)


@each_kind
def test_pickles(kind):
    assert_same_inputs(pickle.loads(pickle.dumps(small(kind)))(IMAGE), small(kind)(IMAGE))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("vit", "ViTFeatureExtractor"),
        ("deit", "DeiTImageProcessorFast"),
        ("clip", "CLIPImageProcessorPil"),
        ("bit", "BitImageProcessor"),
        ("siglip", "SiglipImageProcessor"),
        ("convnext", "ConvNextFeatureExtractor"),
        ("detr", "DetrImageProcessor"),
        ("qwen2_vl", "Qwen2VLImageProcessor"),
        ("qwen2_vl", "Qwen2_5_VLImageProcessor"),
    ],
)
def test_the_config_names_the_kind(kind, name):
    key = "feature_extractor_type" if "Feature" in name else "image_processor_type"
    assert_same_inputs(ImageProcessor({key: name, **SMALL[kind]})(IMAGE), small(kind)(IMAGE))


def folder_with(path, **files):
    for name, content in files.items():
        (path / f"{name}.json").write_text(json.dumps(content))
    return path


def test_folders(tmp_path):
    assert_refused(ValueError, "preprocessor_config.json", ImageProcessor.from_pretrained, tmp_path)
    folder_with(tmp_path, preprocessor_config=SMALL["convnext"], config={"model_type": "beit"})
    assert_refused(ValueError, "beit kind", ImageProcessor.from_pretrained, tmp_path)
    folder_with(tmp_path, config={"model_type": "resnet"})
    assert_same_inputs(ImageProcessor.from_pretrained(str(tmp_path))(IMAGE), small("convnext")(IMAGE))
    folder_with(tmp_path, preprocessor_config={"image_processor_type": "BeitImageProcessor"})
    assert_refused(ValueError, "BeitImageProcessor", ImageProcessor.from_pretrained, tmp_path)
    nested = {"image_processor": {"image_processor_type": "CLIPImageProcessor", **SMALL["clip"]}}
    folder_with(tmp_path, processor_config=nested)
    assert_same_inputs(ImageProcessor.from_pretrained(tmp_path)(IMAGE), small("clip")(IMAGE))


def test_a_name_goes_to_the_hub(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    folder_with(tmp_path, preprocessor_config=SMALL["vit"], config={"model_type": "vit"})

    def download(name, file):
        if name != "maker/model" or not (tmp_path / file).exists():
            raise hub.errors.EntryNotFoundError(file)
        return str(tmp_path / file)

    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert_same_inputs(ImageProcessor.from_pretrained("maker/model")(IMAGE), small("vit")(IMAGE))


def test_a_name_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert_refused(ImportError, "[huggingface]", ImageProcessor.from_pretrained, "maker/model")


@pytest.mark.parametrize(
    ("kind", "config", "words"),
    [
        (None, {}, "kind"),
        ("beit", {}, "kind beit"),
        (None, {"image_processor_type": "Siglip2ImageProcessor"}, "Siglip2ImageProcessor"),
        ("vit", {"resample": 4}, "resample"),
        ("vit", {"resample": "bilinear"}, "resample"),
        ("vit", {"do_flip_channel_order": True}, "do_flip_channel_order"),
        ("vit", {"do_resize": "false"}, "do_resize"),
        ("vit", {"data_format": "channels_last"}, "data_format"),
        ("vit", {"size": {"longest_edge": 9}}, "size shortest_edge"),
        ("vit", {"size": 0}, "size positive"),
        ("vit", {"size": 22.4}, "size integer"),
        ("vit", {"do_center_crop": True}, "crop_size"),
        ("vit", {"image_mean": [1, 2]}, "image_mean"),
        ("vit", {"image_std": 0}, "image_std"),
        ("convnext", {"size": [9, 9]}, "shortest_edge"),
        ("convnext", {"size": 9, "crop_pct": 0}, "crop_pct"),
        ("detr", {"do_center_crop": True, "crop_size": 9}, "do_center_crop detr"),
        ("qwen2_vl", {"size": {"shortest_edge": 9}}, "max_pixels"),
        ("qwen2_vl", {"merge_size": 0}, "merge_size"),
    ],
)
def test_a_config_that_cannot_be_followed_is_refused(kind, config, words):
    assert_refused(ValueError, words, ImageProcessor, config, kind=kind)


@pytest.mark.parametrize(
    ("kind", "config", "image", "error", "words"),
    [
        ("vit", {}, IMAGE / 255, TypeError, "float64 uint8"),
        ("vit", {}, "cat.jpg", TypeError, "uint8"),
        ("vit", {}, np.ma.array(IMAGE), TypeError, "mask"),
        ("vit", {}, IMAGE.transpose(2, 0, 1), ValueError, "(3, 37, 53)"),
        ("vit", {}, IMAGE[:0], ValueError, "pixel"),
        ("vit", {"do_resize": False}, IMAGE, ValueError, "one size"),
        ("detr", {}, np.zeros((1, 3000), np.uint8), ValueError, "thin"),
        ("detr", {"do_resize": False, "pad_size": 30}, IMAGE, ValueError, "pad_size"),
        ("qwen2_vl", {}, np.zeros((1, 201), np.uint8), ValueError, "200"),
        ("qwen2_vl", {"do_resize": False}, IMAGE, ValueError, "multiples 28"),
    ],
)
def test_a_bad_image_is_named(kind, config, image, error, words):
    assert_refused(error, f"images[1] {words}", ImageProcessor(config, kind=kind), [IMAGE[:28, :28], image])


def test_other_bad_arguments():
    assert_refused(TypeError, "config from_pretrained", ImageProcessor, "maker/model")
    assert_refused(TypeError, "images", small("vit"), None)
    assert_refused(ValueError, "images empty", small("vit"), [])
    assert_refused(ValueError, "dtype float32", small("vit"), IMAGE, dtype="uint8")


def test_docstrings():
    failed, attempted = doctest.testmod(pyacl.huggingface, extraglobs={"np": np})
    assert attempted and not failed


@pytest.mark.slow
def test_nothing_heavy_is_imported():
    script = """
        import sys, numpy, pyacl
        print("pyacl.huggingface" in sys.modules)
        import pyacl.huggingface
        pyacl.huggingface.ImageProcessor({}, kind="vit")(numpy.zeros((9, 9), "uint8"))
        print(*{"transformers", "huggingface_hub", "torch", "PIL"}.intersection(sys.modules))
    """
    assert printed_by(script) == ["False"]
