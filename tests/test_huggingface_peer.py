"""pyacl.huggingface beside the Pillow back end of transformers' own processors."""

import functools
import json

import numpy as np
import pytest

from pyacl.huggingface import ImageProcessor, _kinds

pytestmark = pytest.mark.slow

NAMES = dict(zip(_kinds.DEFAULTS, ["ViT", "DeiT", "CLIP", "Bit", "Siglip", "ConvNext", "Detr", "Qwen2VL"], strict=True))
MOST_MEAN_LEVELS = 0.25
USUAL_SIZES = [(480, 640), (640, 427), (333, 500), (224, 224), (225, 223), (1080, 1920), (150, 113), (61, 97)]
ODD_SIZES = [(1, 1), (2, 3), (7, 5), (1, 40), (40, 1), (3, 500), (700, 4), (2, 401), (1500, 30)]
SETTINGS = [
    ("vit", {"size": 96, "resample": 3, "image_mean": [0.4, 0.5, 0.6], "do_reduce_labels": True}),
    ("vit", {"size": [70, 112], "resample": 0, "do_normalize": False}),
    ("vit", {"size": 64, "resample": 1, "rescale_factor": 1 / 127.5, "do_normalize": None}),
    ("vit", {"size": {"max_height": 90, "max_width": 120}, "do_pad": True}),
    ("vit", {"size": 50, "do_pad": True, "pad_size": {"height": 64, "width": 70}}),
    ("deit", {"size": 60, "crop_size": {"height": 75, "width": 41}}),
    ("deit", {"do_resize": False, "crop_size": 201, "do_rescale": False}),
    ("clip", {"size": 336, "crop_size": 336}),
    ("clip", {"size": 70, "crop_size": 61, "resample": 0}),
    ("clip", {"use_square_size": True}),
    ("bit", {"size": {"shortest_edge": 256}, "crop_size": {"height": 224, "width": 224}}),
    ("siglip", {"size": {"height": 384, "width": 384}}),
    ("convnext", {"size": 224, "crop_pct": 0.875}),
    ("convnext", {"size": 100, "crop_pct": 1.2, "do_center_crop": True, "crop_size": 91}),
    ("detr", {"size": 200, "max_size": 290}),
    ("detr", {"size": {"max_height": 200, "max_width": 240}, "pad_size": {"height": 200, "width": 240}}),
    ("detr", {"size": {"height": 99, "width": 77}, "pad_and_return_pixel_mask": False}),
    ("qwen2_vl", {"min_pixels": 40_000, "max_pixels": 90_000}),
    ("qwen2_vl", {"size": {"shortest_edge": 9999, "longest_edge": 70_000}, "patch_size": 16, "merge_size": 3}),
]


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers", "5.27")


@pytest.fixture(scope="module")
def pillow():
    return pytest.importorskip("PIL.Image")


@pytest.fixture(scope="module")
def photograph(pillow):
    data = pytest.importorskip("skimage.data")
    originals = [pillow.fromarray(load()) for load in (data.astronaut, data.chelsea, data.coffee)]

    @functools.cache
    def of_size(height, width):
        return originals[(height + width) % 3].resize((width, height), pillow.Resampling.LANCZOS)

    return of_size


@pytest.fixture
def compare(transformers):
    def compare(kind, config, images, odd=False):
        theirs = getattr(transformers, f"{NAMES[kind]}ImageProcessorPil").from_dict(json.loads(json.dumps(config)))
        ours = ImageProcessor(config, kind=kind)
        try:
            expected = theirs(images, return_tensors="np")
        except ValueError:
            assert odd
            with pytest.raises(ValueError, match="images"):
                ours(images)
            return
        actual = ours(images)
        assert {key: value.shape for key, value in actual.items()} == {k: v.shape for k, v in expected.items()}
        for key in actual.keys() - {"pixel_values"}:
            np.testing.assert_array_equal(actual[key], expected[key], strict=True)
        level = theirs.rescale_factor if theirs.do_rescale else 1
        level /= np.max(theirs.image_std) if theirs.do_normalize else 1
        assert np.abs(actual["pixel_values"] - expected["pixel_values"]).mean() < MOST_MEAN_LEVELS * level, images

    return compare


@pytest.mark.parametrize("kind", NAMES)
def test_defaults(compare, photograph, kind):
    for size in USUAL_SIZES:
        compare(kind, {}, photograph(*size))
    for size in ODD_SIZES:
        compare(kind, {}, photograph(*size), odd=True)


@pytest.mark.parametrize(("kind", "config"), SETTINGS)
def test_settings(compare, photograph, kind, config):
    compare(kind, config, [photograph(*size) for size in USUAL_SIZES])


def test_the_formulas_of_sizes(transformers):
    from transformers import image_transforms, image_utils
    from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import smart_resize

    from pyacl.huggingface import _sizes

    random = np.random.default_rng(0)
    for height, width in np.exp(random.uniform(0, 8.5, (20_000, 2))).astype(int).tolist():
        size, image = (height, width), np.broadcast_to(0, (3, height, width))
        shorter = image_transforms.get_resize_output_image_size(image, 256, False, input_data_format="channels_first")
        assert _sizes.ShortSide(256)(*size) == shorter
        assert _sizes.BothSides(800, 1333)(*size) == image_transforms.get_size_with_aspect_ratio(size, 800, 1333)
        assert _sizes.Within(600, 700)(*size) == image_utils.get_image_size_for_max_height_width(size, 600, 700)
        if max(size) <= 200 * min(size):
            assert _sizes.WholeBlocks(28, 3136, 10**5)(*size) == smart_resize(*size, 28, 3136, 10**5)


def test_transparency_and_grey(compare, photograph):
    translucent = photograph(150, 113).copy()
    translucent.putalpha(translucent.getchannel("G"))
    for mode in ("RGBA", "LA", "P", "L", "CMYK"):
        compare("clip", {}, translucent.convert(mode))
    compare("vit", {"image_mean": [0.3], "image_std": [0.2]}, translucent.convert("L"))


def test_the_table_of_models(transformers):
    from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES

    for model, kind in _kinds.MODELS.items():
        assert IMAGE_PROCESSOR_MAPPING_NAMES[model]["pil"] == f"{NAMES[kind]}ImageProcessorPil"
