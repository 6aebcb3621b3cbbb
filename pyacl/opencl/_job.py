"""From checked arguments to the macros and the `Job` of job.cl."""

from __future__ import annotations

import math
import struct
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyopencl as cl

from pyacl._format import _RULE
from pyacl.opencl import _device

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from pyacl._core import _Sampling
    from pyacl.opencl._device import View

BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap")
MOST_CHANNELS = 4
LONGEST_SIDE = 1 << 29  # cells are 32-bit integers, and a mirrored period is twice a side

_MATRIX_BYTES = 72
_JOB = struct.Struct(f"<20q{_MATRIX_BYTES}s9i4f{'iff' * MOST_CHANNELS}4x")
_TYPES = {"B": "UCHAR", "b": "CHAR", "e": "HALF", "f": "FLOAT"}
_UNUSED = (0,) * 5


class Transform(NamedTuple):
    """The macros and the arguments that say where each pixel reads. Maps are NHWC views."""

    kind: dict[str, Any]
    first: View | None = None
    second: View | None = None
    matrix: bytes = b""
    relative: bool = False


def of_maps(map_x: View, map_y: View | None, fixed_point: bool, relative: bool) -> Transform:
    if fixed_point or map_y is None:
        map_x = map_x.as_images("NHWC"[-len(map_x.shape) :])
    else:
        map_x = map_x.as_images("NHW"[3 - len(map_x.shape) :])
    if map_y is None:
        map_y = map_x._replace(offset=map_x.offset + map_x.strides[3])
    else:
        map_y = map_y.as_images("NHW"[3 - len(map_y.shape) :])
    kind: dict[str, object] = {"TRANSFORM": "FIXED_POINT_MAPS"}
    if not fixed_point:
        kind = {"TRANSFORM": "MAPS", "READ_X": "read_" + map_x.dtype.name, "READ_Y": "read_" + map_y.dtype.name}
    return Transform(kind, map_x, map_y, relative=relative)


def of_matrices(queue: cl.CommandQueue, matrices: NDArray[np.float64], height: int, width: int) -> Transform:
    with np.errstate(all="ignore"):
        reach = (np.abs(matrices[:, :2]) * (width, height, 1)).sum(2).max()
        affine = reach < 2**30 and (matrices[:, 2] == (0, 0, 1)).all()
        packed = _in_fixed_point(matrices) if affine else _in_pairs(matrices)
    kind = {"TRANSFORM": "AFFINE" if affine else "PROJECTIVE", "MATRIX_PER_IMAGE": int(len(matrices) > 1)}
    if len(matrices) == 1:
        return Transform(kind, matrix=packed.tobytes())
    return Transform(kind, _device.upload(queue, packed, packed.dtype, "matrix").as_images("NC"))


def _in_fixed_point(matrices: NDArray[np.float64]) -> NDArray[Any]:
    """Return a `Matrix` of two `FixedRow` per line."""
    scaled = matrices[:, :2] * 2.0**32
    whole = np.rint(scaled)
    packed = np.zeros((len(matrices), _MATRIX_BYTES // 8), np.int64)
    rows = packed[:, :8].reshape(-1, 2, 4)
    rows[..., :3], rows.view(np.float32)[..., 6:] = whole, (scaled - whole)[..., :2]
    return packed


def _in_pairs(matrices: NDArray[np.float64]) -> NDArray[Any]:
    """Return a `Matrix` of three `PairRow` per line, scaled and limited so that no sum overflows float32."""
    _, exponents = np.frexp(np.abs(matrices[:, 2]).max(1))
    scaled = np.clip(np.ldexp(matrices.reshape(-1, 9), -exponents[:, None]), -(2.0**90), 2.0**90)
    packed = np.empty((len(matrices), 9, 2), np.float32)
    packed[..., 0] = scaled
    packed[..., 1] = scaled - packed[..., 0]
    return packed.reshape(-1, 18).view(np.int64)


class Tile(NamedTuple):
    """How many of a work-item's four pixels share a row, and the work-items of a group. All are powers of two."""

    run: int
    group_width: int
    group_height: int

    @property
    def items(self) -> int:
        return self.group_width * self.group_height

    def within(self, items: int, across: int, down: int) -> Tile:
        """Return the tile under these limits. The width gives way first, because no coordinate depends on it."""
        height = _power_of_two_below(min(self.group_height, down, items))
        return Tile(self.run, _power_of_two_below(min(self.group_width, across, items // height)), height)

    def macros(self) -> dict[str, int]:
        return {"RUN": self.run, "GROUP_WIDTH": self.group_width, "GROUP_HEIGHT": self.group_height}


def _power_of_two_below(limit: int) -> int:
    return 1 << (limit.bit_length() - 1)


def choose_tile(device: cl.Device, source: View) -> Tile:
    """The tile decides a coordinate's last bit, so `to` and `out` have no say in it."""
    if device.type & cl.device_type.CPU:
        return Tile(4, 128, 2)  # on PoCL, long rows read maps up to twice as fast as square groups
    # Neighbouring work-items store neighbouring words. These two shapes have not been timed.
    return Tile(4, 8, 16) if source.dtype.itemsize == 1 else Tile(1, 16, 8)


def _fitted(tile: Tile, queue: cl.CommandQueue, kind: dict[str, Any]) -> Tile:
    """Return the tile within the limits of the device, and of the kernel that is built for it."""
    across, down, *_ = queue.device.max_work_item_sizes
    tile = tile.within(queue.device.max_work_group_size, across, down)
    while (items := _device.largest_group(queue, kind | tile.macros())) < tile.items:
        tile = tile.within(items, across, down)
    return tile


def _order(view: View) -> str:
    (_, _, pixel, channel), channels = view.strides, view.shape[3]
    return "PACKED" if pixel == channels and (channel == 1 or channels == 1) else "PLANAR" if pixel == 1 else "STRIDED"


def _vector(view: View, order: str, run: int) -> int:
    """Return how many elements of every run of pixels can be moved as one aligned vector."""
    if order == "STRIDED" or view.shape[2] % run:
        return 1
    image, row, _, channel = view.strides
    return math.gcd(4, view.offset, image, row, *([run * view.shape[3]] if order == "PACKED" else [run, channel]))


def _axis(length: int, border: str) -> tuple[int, int, int]:
    periods = {"reflect": max(2 * length - 2, 1), "symmetric": 2 * length, "wrap": length}
    return length, BORDERS.index(border), periods.get(border, 0)


def enqueue(
    queue: cl.CommandQueue,
    call: _Sampling,
    source: View,
    transform: Transform,
    target: View,
    events: Sequence[cl.Event],
) -> cl.Event:
    """Start the kernel on NHWC views."""
    count, height, width, target_channels = target.shape
    views = source, target, transform.first, transform.second
    tile = choose_tile(queue.device, source)
    source_order, target_order = _order(source), _order(target)
    source_vector = _vector(source, source_order, 1)
    kind = transform.kind | {
        "LINEAR": int(call.interpolation == "linear"),
        "SOURCE": _TYPES[source.dtype.char],
        "TARGET": _TYPES[target.dtype.char],
        "CONVERT": int(call.result.rules is not None),
        "SOURCE_CHANNELS": source.shape[3],
        "TARGET_CHANNELS": target_channels,
        "SOURCE_ORDER": source_order,
        "TARGET_ORDER": target_order,
        "SOURCE_VECTOR": source_vector,
        "TARGET_VECTOR": _vector(target, target_order, tile.run),
        "Index": "long" if any(view and view.buffer.size >> 31 for view in views) else "int",
    }
    tile = _fitted(tile, queue, kind)
    rules = np.frombuffer(call.result.rules or b"", _RULE).tolist()
    job = _JOB.pack(
        *[number for view in views for number in ((view.offset, *view.strides) if view else _UNUSED)],
        transform.matrix,
        *_axis(source.shape[2], call.border[1]),
        *_axis(source.shape[1], call.border[0]),
        width,
        height,
        transform.relative,
        *(*call.fill.tolist(), *_UNUSED)[:MOST_CHANNELS],
        *[number for rule in (*rules, *[_UNUSED[:3]] * MOST_CHANNELS)[:MOST_CHANNELS] for number in rule],
    )
    across, down = -(-width // (tile.run * tile.group_width)), -(-height // (4 // tile.run * tile.group_height))
    size, group = (across * tile.group_width, down * tile.group_height, count), (tile.group_width, tile.group_height, 1)
    arguments = [job, *[view and view.buffer for view in views]]
    return _device.launch(queue, kind | tile.macros(), arguments, size, group, events)
