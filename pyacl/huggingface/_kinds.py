"""The table of processors: what each takes for a key that a config leaves out, and which models use it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping

_NEAREST, _LANCZOS, _BILINEAR, _BICUBIC = range(4)  # Pillow's numbers
INTERPOLATIONS = {_NEAREST: "nearest", _LANCZOS: "lanczos3", _BILINEAR: "linear", _BICUBIC: "catmull_rom"}

_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_OPENAI = {"image_mean": (0.48145466, 0.4578275, 0.40821073), "image_std": (0.26862954, 0.26130258, 0.27577711)}
_CROPPED = {"do_center_crop": True, "crop_size": 224}
_COMMON = {
    "do_convert_rgb": False,
    "do_resize": True,
    "default_to_square": False,  # whether a size of one number is both sides, or the shorter
    "resample": _BICUBIC,
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "image_mean": (0.5, 0.5, 0.5),
    "image_std": (0.5, 0.5, 0.5),
}
_PLAIN = _COMMON | {"do_center_crop": False, "do_pad": False}
_CLIP = _PLAIN | _CROPPED | _OPENAI | {"size": 224, "do_convert_rgb": True}

# A kind has the steps whose do_* keys it lists.
DEFAULTS: dict[str, dict[str, Any]] = {
    "vit": _PLAIN | {"size": 224, "default_to_square": True, "resample": _BILINEAR},
    "deit": _PLAIN | _CROPPED | {"size": 256, "default_to_square": True},
    "clip": _CLIP,
    "bit": _CLIP,
    "siglip": _PLAIN | {"size": (224, 224), "do_convert_rgb": True},
    "convnext": _COMMON | {"size": 384, "crop_pct": 224 / 256, "do_center_crop": False},
    "detr": _COMMON | _IMAGENET | {"size": 800, "max_size": 1333, "resample": _BILINEAR, "do_pad": True},
    "qwen2_vl": _COMMON
    | _OPENAI
    | {"size": {"shortest_edge": 56 * 56, "longest_edge": 1280 * 28 * 28}, "do_convert_rgb": True}
    | {"patch_size": 14, "merge_size": 2, "temporal_patch_size": 2},
}

_PROCESSOR_NAME = re.compile(r"(\w+?)(?:ImageProcessor|FeatureExtractor)(?:Fast|Pil)?")
_PROCESSORS = {kind.replace("_", ""): kind for kind in DEFAULTS} | {"qwen2_5_vl": "qwen2_vl"}

# By the model_type of config.json.
MODELS = {
    model: kind
    for kind, models in {
        "vit": "vit vit_mae vit_msn clipseg dinat ijepa mgp-str swiftformer swin swinv2 trocr",
        "deit": "deit",
        "clip": "clip aimv2 altclip git groupvit kosmos-2 metaclip_2 mlcd vipllava xclip",
        "bit": "bit dinov2 focalnet hiera",
        "siglip": "siglip colpali paligemma",
        "convnext": "convnext convnextv2 cvt regnet resnet",
        "detr": "detr table-transformer",
        "qwen2_vl": "qwen2_vl qwen2_5_vl qwen2_5_omni qwen3_vl colqwen2",
    }.items()
    for model in models.split()
}
LISTED = ", ".join(map(repr, DEFAULTS))


def processor_type(config: Mapping[str, Any]) -> Any:
    return config.get("image_processor_type") or config.get("feature_extractor_type")


def read_kind(config: Mapping[str, Any], kind: Any) -> str:
    if kind is not None:
        if not isinstance(kind, str) or kind not in DEFAULTS:
            raise ValueError(f"kind is {kind!r}, but must be one of {LISTED}")
        return kind
    name = processor_type(config)
    if name is None:
        raise ValueError(f"config has no image_processor_type, so kind must be given: one of {LISTED}")
    parts = _PROCESSOR_NAME.fullmatch(str(name))
    if parts is None or parts[1].lower() not in _PROCESSORS:
        raise ValueError(f"config is for {name!r}, but its kind must be one of {LISTED}")
    return _PROCESSORS[parts[1].lower()]
