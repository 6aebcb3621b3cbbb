"""From a config to the steps that it asks for. What cannot be followed is refused here."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

from pyacl import TensorFormat
from pyacl.huggingface import _kinds
from pyacl.huggingface._sizes import BothSides, Exactly, ShortSide, Size, Sizing, Unchanged, WholeBlocks, Within

_SIZINGS = {frozenset(sizing._fields): sizing for sizing in (Exactly, ShortSide, BothSides, Within)}
_CONVNEXT_STRETCHES_FROM = 384
# Steps that touch only labels, or videos.
_HARMLESS_STEPS = ("do_convert_annotations", "do_reduce_labels", "do_sample_frames")
# Other settings that change pixels, with the one value of each that pyacl follows.
_FIXED = {
    "antialias": True,
    "data_format": "channels_first",
    "input_data_format": "channels_last",
    "keep_aspect_ratio": False,
    "rescale_offset": False,
    "size_divisor": None,
}


class Patches(NamedTuple):
    """Square patches, listed block by block. A still image is repeated to fill the frames of one."""

    side: int
    per_block: int  # each way
    frames: int


class Recipe(NamedTuple):
    """The steps, in their order."""

    on_white: bool  # transparent images are laid over white; otherwise their alpha is dropped
    keeps_grey: bool  # a batch of grey images has one channel
    sizing: Sizing
    interpolation: Any  # one of pyacl's names
    crops: tuple[Size, ...]
    format: TensorFormat
    pads: bool  # to `pad_size`, or else to the batch's largest sides
    pad_size: Size | None
    masks: bool
    patches: Patches | None


def read_recipe(config: Mapping[str, Any], kind: str) -> Recipe:
    # A null turns a step off. Any other null counts as missing.
    given: dict[str, Any] = {key: False for key in config if _is_step(key)}
    given |= {key: value for key, value in config.items() if value is not None}
    if kind == "detr" and "pad_and_return_pixel_mask" in given:
        given.setdefault("do_pad", given["pad_and_return_pixel_mask"])
    if kind == "detr" and "size" not in given:
        given.pop("max_size", None)
    if kind == "clip" and given.get("use_square_size"):  # transformers then ignores the config's size
        given["size"] = (_kinds.DEFAULTS[kind]["size"],) * 2
    _refuse_other_steps(given, kind)
    settings = _kinds.DEFAULTS[kind] | given

    patches = None
    if kind == "qwen2_vl":
        patches = Patches(*(_count(settings[key], key) for key in ("patch_size", "merge_size", "temporal_patch_size")))
    sizing, crops = _read_resize(settings, kind, patches) if settings["do_resize"] else (Unchanged(), ())
    if settings.get("do_center_crop"):
        crops += (_read_frame(settings.get("crop_size"), "crop_size"),)
    pads = bool(settings.get("do_pad"))
    fmt = _read_format(settings)
    one_channel_suits = not isinstance(fmt.mean, tuple) and not isinstance(fmt.std, tuple)
    return Recipe(
        on_white=bool(settings["do_convert_rgb"]),
        keeps_grey=one_channel_suits and not settings["do_convert_rgb"],
        sizing=sizing,
        interpolation=_read_interpolation(settings["resample"]) if settings["do_resize"] else "nearest",
        crops=crops,
        format=fmt,
        pads=pads,
        pad_size=_read_frame(settings["pad_size"], "pad_size") if pads and "pad_size" in settings else None,
        masks=pads and kind == "detr",
        patches=patches,
    )


def _is_step(key: Any) -> bool:
    return str(key).startswith("do_")


def _refuse_other_steps(given: Mapping[str, Any], kind: str) -> None:
    for key, value in given.items():
        if _is_step(key) and not (isinstance(value, numbers.Integral) and value in (0, 1)):
            raise ValueError(f"config has {key}={value!r}, but that must be true or false")
        is_other_step = _is_step(key) and key not in _kinds.DEFAULTS[kind] and key not in _HARMLESS_STEPS
        if (is_other_step and value) or (key in _FIXED and value != _FIXED[key]):
            raise ValueError(f"config has {key}={value!r}, but pyacl cannot follow that for the kind {kind!r}")


def _count(value: Any, key: str) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < 1:
        raise ValueError(f"config has {value!r} in {key}, but that must be a positive integer")
    return int(value)


def _read_interpolation(resample: Any) -> str:
    if not isinstance(resample, int) or resample not in _kinds.INTERPOLATIONS:
        raise ValueError(
            f"config has resample={resample!r}, but pyacl follows only 0 (nearest), 1 (Lanczos), 2 (bilinear) and "
            "3 (bicubic)"
        )
    return _kinds.INTERPOLATIONS[resample]


def _read_lengths(size: Any, key: str, square: bool) -> dict[str, int]:
    """Return any form of a size as a dict. `square` says what a single number stands for."""
    if isinstance(size, (list, tuple)) and len(size) == 2:
        size = {"height": size[0], "width": size[1]}
    elif not isinstance(size, Mapping):
        size = {"height": size, "width": size} if square else {"shortest_edge": size}
    return {name: _count(length, key) for name, length in size.items() if length is not None}


def _read_frame(size: Any, key: str) -> Size:
    lengths = _read_lengths(size, key, square=True)
    if set(lengths) != {"height", "width"}:
        raise ValueError(f"config has {key}={size!r}, but that must be a height and a width")
    return lengths["height"], lengths["width"]


def _read_resize(settings: Mapping[str, Any], kind: str, patches: Patches | None) -> tuple[Sizing, tuple[Size, ...]]:
    """Return the sizing, and the crop that belongs to it, if any."""
    size = settings["size"]
    lengths = _read_lengths(size, "size", square=bool(settings["default_to_square"]) and kind != "detr")
    if patches:
        return WholeBlocks(patches.side * patches.per_block, *_read_areas(settings, lengths)), ()
    if kind == "convnext":
        return _read_convnext(settings, lengths)
    if kind == "detr" and isinstance(size, numbers.Integral):
        lengths["longest_edge"] = _count(settings["max_size"], "max_size")
    if frozenset(lengths) not in _SIZINGS:
        forms = "; ".join(" and ".join(sizing._fields) for sizing in _SIZINGS.values())
        raise ValueError(f"config has size={size!r}, but its keys must be one of: {forms}")
    return _SIZINGS[frozenset(lengths)](**lengths), ()


def _read_areas(settings: Mapping[str, Any], lengths: Mapping[str, int]) -> list[int]:
    """Qwen2-VL's limits count pixels, even where they are called edges."""
    areas = []
    for key, alias in (("min_pixels", "shortest_edge"), ("max_pixels", "longest_edge")):
        area = settings.get(key, lengths.get(alias, lengths.get(key)))
        if area is None:
            raise ValueError(f"config has size={settings['size']!r}, but needs {alias} there, or {key}")
        areas.append(_count(area, key))
    return areas


def _read_convnext(settings: Mapping[str, Any], lengths: Mapping[str, int]) -> tuple[Sizing, tuple[Size, ...]]:
    if "shortest_edge" not in lengths:
        raise ValueError(f"config has size={settings['size']!r}, but the kind 'convnext' needs a shortest_edge")
    side, share = lengths["shortest_edge"], settings["crop_pct"]
    if side >= _CONVNEXT_STRETCHES_FROM:
        return Exactly(side, side), ()
    if not (isinstance(share, (int, float)) and 0 < share <= side and math.isfinite(side / share)):
        raise ValueError(f"config has crop_pct={share!r}, but that must be a positive share of the side, such as 0.875")
    return ShortSide(int(side / share)), ((side, side),)


def _read_format(settings: Mapping[str, Any]) -> TensorFormat:
    scale = settings["rescale_factor"] if settings["do_rescale"] else 1
    mean, std = (settings["image_mean"], settings["image_std"]) if settings["do_normalize"] else (0, 1)
    try:
        fmt = TensorFormat(scale=scale, mean=mean, std=std)
        TensorFormat(mean=mean, std=std, channels=(0, 1, 2))
    except (TypeError, ValueError) as error:
        raise ValueError(f"config has a bad rescale_factor, image_mean or image_std: {error}") from None
    return fmt
