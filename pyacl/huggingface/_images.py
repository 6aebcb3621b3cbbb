"""From what the caller passes to uint8 arrays of (H, W, C): grey, RGB, or RGB and a spare byte."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _core

if TYPE_CHECKING:
    from numpy.typing import NDArray


def listed(images: Any) -> list[Any]:
    """Return the images of a sequence or of an NHWC array, or else the one image."""
    is_array = hasattr(images, "__array__") or hasattr(images, "__array_interface__")
    if is_array and len(getattr(images, "shape", ())) != 4:
        return [images]
    if isinstance(images, (str, bytes)) or not isinstance(images, Iterable):
        raise TypeError(f"images is a {type(images).__name__}, but must be an image or a sequence of images")
    found = list(images)
    if not found:
        raise ValueError("images is empty, but must hold at least one image")
    return found


def pixels_of(image: Any, on_white: bool) -> NDArray[np.uint8]:
    pillow = sys.modules.get("PIL.Image")
    if pillow is not None and isinstance(image, pillow.Image):
        image = _rgb_or_grey(image, on_white, pillow)
        if image.mode == "RGB" and 0 not in image.size:  # Pillow keeps four bytes a pixel, and is slow to pack three
            return np.frombuffer(image.tobytes("raw", "RGBX"), np.uint8).reshape(image.height, image.width, 4)
    array: NDArray[Any] = _core._as_array(image, "it")
    if array.dtype != np.uint8:
        raise TypeError(f"it has dtype {array.dtype}, but must be a uint8 array, a YUV frame or a Pillow image")
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3))) or array.size == 0:
        raise ValueError(f"it has shape {array.shape}, but must be (H, W, 3) or (H, W), with at least one pixel")
    return array if array.ndim == 3 else array[..., None]


def _rgb_or_grey(image: Any, on_white: bool, pillow: Any) -> Any:
    if image.mode == "La":  # Pillow converts it to nothing else
        image = image.convert("LA")
    if on_white and (image.mode in ("RGBA", "LA", "PA") or image.info.get("transparency") is not None):
        image = pillow.alpha_composite(pillow.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode in ("RGB", "L") else image.convert("RGB")
