"""Follows a recipe, with pyacl's public functions."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import pyacl
from pyacl import _bfloat16
from pyacl.huggingface._images import pixels_of
from pyacl.huggingface._sizes import Cut, Size

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from pyacl.huggingface._recipe import Patches, Recipe


class Item(NamedTuple):
    """An image, and what becomes of its rows and columns."""

    pixels: NDArray[np.uint8]
    rows: Cut
    columns: Cut

    @property
    def size(self) -> Size:
        return self.rows.length, self.columns.length

    @property
    def kept_size(self) -> Size:
        return len(self.rows.kept), len(self.columns.kept)

    @property
    def box(self) -> tuple[float, float, float, float]:
        (top, bottom), (left, right) = self.rows.edges(self.pixels.shape[0]), self.columns.edges(self.pixels.shape[1])
        return left, top, right, bottom


def process(images: Sequence[Any], recipe: Recipe, dtype: np.dtype[Any]) -> dict[str, NDArray[Any]]:
    if dtype is _bfloat16.SUBSTITUTE:
        raise TypeError("dtype is 'bfloat16', which needs ml_dtypes: pip install ml_dtypes")
    items = []
    for index, image in enumerate(images):
        try:
            items.append(_item_of(image, recipe))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"images[{index}]: {error}") from error
    grey = recipe.keeps_grey and all(item.pixels.shape[2] == 1 for item in items)
    channels = 1 if grey else 3
    if recipe.patches:
        return _patches(items, recipe, recipe.patches, channels, dtype)
    return _planes(items, recipe, channels, dtype)


def _item_of(image: Any, recipe: Recipe) -> Item:
    pixels = pixels_of(image, recipe.on_white)
    resized = recipe.sizing(*pixels.shape[:2])
    if 0 in resized:
        raise ValueError(f"it has shape {pixels.shape}, which is so thin that the config resizes it to {resized}")
    rows, columns = map(Cut.whole, resized)
    for height, width in recipe.crops:
        rows, columns = rows.centred(height), columns.centred(width)
    item = Item(pixels, rows, columns)
    if recipe.pad_size and (rows.length > recipe.pad_size[0] or columns.length > recipe.pad_size[1]):
        raise ValueError(f"it comes to {item.size}, but must fit the config's pad_size of {recipe.pad_size}")
    block = recipe.patches.side * recipe.patches.per_block if recipe.patches else 1
    if rows.length % block or columns.length % block:
        raise ValueError(f"its size is {item.size}, but without do_resize the sides must be multiples of {block}")
    return item


@functools.lru_cache(maxsize=64)
def _format_for(fmt: pyacl.TensorFormat, dtype: np.dtype[Any], have: int, wanted: int) -> pyacl.TensorFormat:
    """Return `fmt` for images that `have` so many channels. It is cached, since a format works out its rules once."""
    return dataclasses.replace(fmt, dtype=dtype, channels=(0,) * wanted if have == 1 else (0, 1, 2))


def _resize(item: Item, interpolation: Any, **output: Any) -> Any:
    """Make only the pixels that the crops keep."""
    pixels, rows, columns = item
    height, width = pixels.shape[:2]
    if interpolation == "nearest" and (rows.resized, columns.resized) != (height, width):
        x, y = _nearest_pixels(columns, width), _nearest_pixels(rows, height)
        return pyacl.remap(pixels, x[None, :], y[:, None], interpolation="nearest", **output)
    return pyacl.resize(pixels, item.kept_size, interpolation=interpolation, box=item.box, **output)


def _nearest_pixels(cut: Cut, source_length: int) -> NDArray[np.float64]:
    """Pillow adds up its steps in floats, which decides the centres that lie exactly between two pixels."""
    steps = np.full(cut.kept.stop, source_length / cut.resized)
    steps[0] /= 2
    picked: NDArray[np.float64] = np.floor(np.cumsum(steps))
    return picked[cut.kept.start :]


# ---- A batch of planes


def _planes(items: Sequence[Item], recipe: Recipe, channels: int, dtype: np.dtype[Any]) -> dict[str, NDArray[Any]]:
    size = _batch_size(items, recipe)
    batch = np.empty((len(items), channels, *size), dtype)
    formats = [_format_for(recipe.format, dtype, item.pixels.shape[2], channels) for item in items]
    alike = len({item.pixels.shape[2] for item in items}) == 1 and all(item.kept_size == size for item in items)
    if alike and recipe.interpolation != "nearest":
        images, boxes = [item.pixels for item in items], [item.box for item in items]
        pyacl.resize_batch(images, size, interpolation=recipe.interpolation, box=boxes, to=formats[0], out=batch)
    else:
        for item, fmt, planes in zip(items, formats, batch, strict=True):
            _fill_planes(planes, item, recipe.interpolation, fmt)
    if not recipe.masks:
        return {"pixel_values": batch}
    masks = np.empty((len(items), *size), np.int64)
    for item, mask in zip(items, masks, strict=True):
        mask[: item.rows.length, : item.columns.length] = 1
        _clear_beyond(mask, item.size)
    return {"pixel_values": batch, "pixel_mask": masks}


def _fill_planes(planes: NDArray[Any], item: Item, interpolation: Any, fmt: pyacl.TensorFormat) -> None:
    height, width = item.size
    if item.kept_size != item.size:  # a crop that is too large is padded with black
        planes[:, :height, :width] = pyacl.to_tensor(np.zeros_like(item.pixels[:1, :1]), fmt)[0]
    if 0 not in item.kept_size:
        _resize(item, interpolation, to=fmt, out=planes[:, item.rows.place, item.columns.place])
    _clear_beyond(planes, item.size)


def _batch_size(items: Sequence[Item], recipe: Recipe) -> Size:
    if recipe.pads:
        return recipe.pad_size or (max(item.rows.length for item in items), max(item.columns.length for item in items))
    for index, item in enumerate(items):
        if item.size != items[0].size:
            raise ValueError(
                f"images[{index}] comes to {item.size} and images[0] to {items[0].size}, but a config that does not "
                "pad needs one size; pass them one at a time"
            )
    return items[0].size


def _clear_beyond(planes: NDArray[Any], size: Size) -> None:
    height, width = size
    planes[..., height:, :] = 0
    planes[..., :height, width:] = 0


# ---- A list of patches


def _patches(
    items: Sequence[Item], recipe: Recipe, patches: Patches, channels: int, dtype: np.dtype[Any]
) -> dict[str, NDArray[Any]]:
    side, per_block, frames = patches
    grids = [(1, item.rows.length // side, item.columns.length // side) for item in items]
    ends = list(itertools.accumulate(rows * columns for _, rows, columns in grids))
    values = np.empty((ends[-1], channels, 1, frames * side * side), dtype)
    for item, (_, rows, columns), end in zip(items, grids, ends, strict=True):
        image, count = _resize(item, recipe.interpolation), rows * columns
        # The axes are: block row, patch row in it, pixel row in that, and the same for columns.
        nested = image.reshape(rows // per_block, per_block, side, columns // per_block, per_block, -1)
        in_order = pyacl.transpose(nested, (0, 3, 1, 4, 2, 5)).reshape(count, 1, side * side, -1)
        # Patches are split into planes and repeated while they are bytes, so that the floats are written in long runs.
        planes = pyacl.nhwc_to_nchw(np.broadcast_to(in_order, (count, frames, *in_order.shape[2:])))
        fmt = _format_for(recipe.format, dtype, image.shape[2], channels)
        pyacl.to_tensor(planes.reshape(count, image.shape[2], 1, -1), fmt, layout="NCHW", out=values[end - count : end])
    return {"pixel_values": values.reshape(len(values), -1), "image_grid_thw": np.array(grids, np.int64)}
