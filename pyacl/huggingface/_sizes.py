"""The size that an image is resized to. Each formula keeps the order of transformers' operations, since one float that
rounds the other way moves a side by a pixel."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

Size = tuple[int, int]  # height, width

_MOST_PATCHED_ASPECT = 200  # Qwen2-VL refuses thinner images


class Sizing(Protocol):
    def __call__(self, height: int, width: int, /) -> Size: ...


class Unchanged(NamedTuple):
    def __call__(self, height: int, width: int) -> Size:
        return height, width


class Exactly(NamedTuple):
    height: int
    width: int

    def __call__(self, height: int, width: int) -> Size:
        return self.height, self.width


class ShortSide(NamedTuple):
    """The shorter side gets a length, and the other is in proportion, rounded down."""

    shortest_edge: int

    def __call__(self, height: int, width: int) -> Size:
        short, long = sorted((height, width))
        return _oriented(self.shortest_edge, int(self.shortest_edge * long / short), height, width)


class BothSides(NamedTuple):
    """As `ShortSide`, but smaller where the longer side would pass a limit."""

    shortest_edge: int
    longest_edge: int

    def __call__(self, height: int, width: int) -> Size:
        short, long = sorted((height, width))
        limited = long / short * self.shortest_edge > self.longest_edge
        side = self.longest_edge * short / long if limited else self.shortest_edge
        if round(side) == short:
            return height, width
        return _oriented(round(side), int(side * long / short), height, width)


class Within(NamedTuple):
    """The largest size of the image's proportions that fits a frame, rounded down."""

    max_height: int
    max_width: int

    def __call__(self, height: int, width: int) -> Size:
        zoom = min(self.max_height / height, self.max_width / width)
        return int(height * zoom), int(width * zoom)


class WholeBlocks(NamedTuple):
    """The nearest whole number of square blocks each way, scaled if need be to an area between two limits."""

    block: int
    least_pixels: int
    most_pixels: int

    def __call__(self, height: int, width: int) -> Size:
        sides = height, width
        if max(sides) / min(sides) > _MOST_PATCHED_ASPECT:
            raise ValueError(f"its size is {sides}, but no side may be over {_MOST_PATCHED_ASPECT} times the other")
        rows, columns = (round(side / self.block) for side in sides)
        area = rows * columns * self.block**2
        if area > self.most_pixels:
            shrink = math.sqrt(height * width / self.most_pixels)
            rows, columns = (max(math.floor(side / shrink / self.block), 1) for side in sides)
        elif area < self.least_pixels:
            zoom = math.sqrt(self.least_pixels / (height * width))
            rows, columns = (math.ceil(side * zoom / self.block) for side in sides)
        return rows * self.block, columns * self.block


def _oriented(short: int, long: int, height: int, width: int) -> Size:
    return (long, short) if width < height else (short, long)


class Cut(NamedTuple):
    """One axis after its centre crops: of `resized` pixels, those in `kept` lie from `offset` on, among `length`."""

    resized: int
    kept: range
    offset: int
    length: int

    @classmethod
    def whole(cls, resized: int) -> Cut:
        return cls(resized, range(resized), 0, resized)

    def centred(self, length: int) -> Cut:
        """Crop, or pad. An odd pixel is cropped from the end, and padded at the start."""
        start = self.offset - (self.length - length) // 2
        return Cut(self.resized, self.kept[max(-start, 0) : max(length - start, 0)], max(start, 0), length)

    @property
    def place(self) -> slice:
        return slice(self.offset, self.offset + len(self.kept))

    def edges(self, source_length: int) -> tuple[float, float]:
        """Return where the kept pixels begin and end in the source."""
        return self.kept.start * source_length / self.resized, self.kept.stop * source_length / self.resized
