"""One call: check it, bring its arrays to the device, run it, and hand back the result."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from pyacl import _core
from pyacl._backends import Sampling
from pyacl.opencl import _device, _job
from pyacl.opencl._device import View

_Options = tuple[object, object, object, object, object, object]  # shape, interpolation, border, fill, layout, to
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def sample(function: str, arrays: dict[str, Any], arguments: tuple[Any, ...], options: _Options, queue: Any) -> Any:
    """Run a geometry function.

    `arrays` has "src", "out" and any maps. `arguments` is (relative,) or (matrix, inverse).
    """
    given = {name: value for name, value in arrays.items() if value is not None or name in ("src", "map_x")}
    on_device = {name: value for name, value in given.items() if isinstance(value, Array)}
    seen = {name: _as_seen_by_rules(value, name) for name, value in given.items()}
    if function == "remap":
        arguments = seen["map_x"], seen.get("map_y"), *arguments
    elif isinstance(arguments[0], Array):
        raise TypeError("matrix is a device array, but must be on the host; pass matrix.get()")
    call = Sampling(**_core._check_sampling(function, seen["src"], arguments, *options, seen.get("out")))
    _require_support(call, seen["src"], on_device)
    queue = _device.choose_queue(queue, on_device)
    try:
        result = _run(queue, call, seen, on_device, bool(arguments[-1]))
    except cl.MemoryError as error:
        raise ValueError(f"the arrays do not fit the free memory of {queue.device.name}: {error}") from error
    return given.get("out", result)


def _as_seen_by_rules(value: Any, name: str) -> Any:
    """Return a host array: `value`, or for a device array its stand-in."""
    if not isinstance(value, Array):
        read = _core._as_array if name == "src" else _core._as_real_array
        return _core._as_writable(value) if name == "out" else read(value, name)
    stand_in = _device.stand_in(value, name)
    if name == "out" and value.size:
        if value.base_data.flags & cl.mem_flags.READ_ONLY:  # type: ignore[union-attr]
            raise ValueError("out is read-only, but must be writable")
        if _core._strides_overlap(value.shape, value.strides, value.dtype):
            raise ValueError(f"out has strides {value.strides}, but must keep its elements apart")
    return stand_in


def _require_support(call: Sampling, source: Any, on_device: dict[str, Array]) -> None:
    if call.interpolation not in ("nearest", "linear"):
        raise ValueError(f"interpolation is {call.interpolation!r}, but pyacl.opencl takes only 'nearest' and 'linear'")
    if call.border[0] not in _job.BORDERS:
        raise ValueError(f"border is {call.border[0]!r}, but pyacl.opencl takes only {', '.join(_job.BORDERS)}")
    if source.dtype.char not in "Bf":
        raise ValueError(f"src has dtype {source.dtype}, but pyacl.opencl takes only uint8 and float32")
    for name, shape, layout in (
        ("src", source.shape, call.layout),
        ("the result", call.result_shape, call.result_layout),
    ):
        if "C" in layout and shape[layout.index("C")] > _job.MOST_CHANNELS:
            raise ValueError(f"{name} has shape {shape} as {layout}, but pyacl.opencl takes at most 4 channels")
        if max(shape) > _job.LONGEST_SIDE:
            raise ValueError(f"{name} has shape {shape}, but pyacl.opencl takes no axis over {_job.LONGEST_SIDE}")
    for name, array in on_device.items():
        if array.dtype in (np.uint64, np.longdouble):
            raise ValueError(f"{name} has dtype {array.dtype}, but pyacl.opencl cannot read that on a device")


def _run(
    queue: cl.CommandQueue, call: Sampling, seen: dict[str, Any], on_device: dict[str, Array], relative: bool
) -> Any:
    shape, dtype = call.result_shape, call.result_dtype
    _device.require_room(queue, math.prod(shape) * dtype.itemsize, "the result")
    result = on_device.get("out")
    if result is None:
        result = Array(queue, shape, dtype, allocator=on_device["src"].allocator if "src" in on_device else None)
    if result.size:
        _enqueue(queue, call, seen, on_device, relative, result)
    if "out" in on_device or ("src" in on_device and "out" not in seen):
        return result
    out = seen.get("out")
    if out is None or out.flags.c_contiguous:
        return result.get(ary=out)
    return _core.ascontiguousarray(result.get(), out=out)


def _enqueue(
    queue: cl.CommandQueue,
    call: Sampling,
    seen: dict[str, Any],
    on_device: dict[str, Array],
    relative: bool,
    result: Array,
) -> None:
    target = View.of(result, result.base_data, result.offset).as_images(call.result_layout)
    events = [event for array in on_device.values() for event in array.events]

    def place(name: str) -> View:
        if (array := on_device.get(name)) is not None:
            view = View.of(array, array.base_data, array.offset)
            return _device.apart_from(queue, view, target, events) if "out" in on_device else view
        dtype = seen[name].dtype.newbyteorder("=")
        if name != "src" and not call.fixed_point_maps:
            dtype = _FLOAT32 if np.can_cast(dtype, _FLOAT32) else _FLOAT64
        return _device.upload(queue, seen[name], dtype, name)

    source = place("src").as_images(call.layout)
    if "map_x" in seen:
        map_y = place("map_y") if "map_y" in seen else None
        transform = _job.of_maps(place("map_x"), map_y, call.fixed_point_maps, relative)
    else:
        transform = _job.of_matrices(queue, call.matrices, *target.shape[1:3])
    result.add_event(_job.enqueue(queue, call, source, transform, target, events))
