"""One call: check it, bring its arrays to the device, run it, and hand back the result."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from pyacl import _core
from pyacl.opencl import _device, _job
from pyacl.opencl._device import View

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def device_arrays(**arguments: Any) -> dict[str, Array]:
    """Return those arguments that are on a device, checked."""
    found = {name: value for name, value in arguments.items() if isinstance(value, Array)}
    for name, array in found.items():
        _device.check_array(array, name)
    if "out" in found:
        _device.check_writable(found["out"])
    return found


def checkable(value: Any) -> Any:
    """Return what the CPU's rules can be applied to: `value`, or for a device array its stand-in."""
    return _core._StandIn(value.shape, value.dtype) if isinstance(value, Array) else value


def on_host(matrix: Any) -> Any:
    if isinstance(matrix, Array):
        raise TypeError("matrix is a device array, but must be on the host; pass matrix.get()")
    return matrix


def refuse(**options: Any) -> None:
    """Refuse keywords of the CPU's functions that these kernels lack, unless they are None."""
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"{name} is {value!r}, but pyacl.opencl does not take it; the functions of pyacl do")


def check(src: Any, transform: _core._Transform, *, out: Any, **options: Any) -> _core._Sampling:
    """Apply the CPU's rules, and then the limits of these kernels."""
    if isinstance(src, _core._Frame):
        raise ValueError("src is a YUV frame, but pyacl.opencl needs an array: src.to_rgb()")  # noqa: TRY004
    call = _core._check_sampling(checkable(src), transform, out=checkable(out), **options)
    if call.interpolation not in ("nearest", "linear"):
        raise ValueError(f"interpolation is {call.interpolation!r}, but pyacl.opencl takes only 'nearest' and 'linear'")
    if call.source.layout.startswith("..."):
        raise ValueError(f"layout is {call.source.layout!r}, but pyacl.opencl takes at most one leading axis, named N")
    for border in call.border:
        if border not in _job.BORDERS:
            raise ValueError(f"border is {border!r}, but pyacl.opencl takes only {', '.join(_job.BORDERS)}")
    if transform.coarse:
        raise ValueError("shape is not the size of the maps, but pyacl.opencl takes no coarse maps; use pyacl.remap")
    if transform.front_only or transform.antialias:
        name = "front_only" if transform.front_only else "antialias"
        raise ValueError(f"{name} is true, but pyacl.opencl does not take it; the warps of pyacl itself do")
    if call.source.array.dtype.char not in "Bf":
        raise ValueError(f"src has dtype {call.source.array.dtype}, but pyacl.opencl takes only uint8 and float32")
    if call.result.dtype.char not in "Bbef":
        raise ValueError("to has dtype bfloat16, but pyacl.opencl writes only float32, float16, uint8 and int8")
    _require_shape("src", call.source.array.shape, call.source.layout)
    _require_shape("the result", call.result.shape, call.result.layout)
    return call


def _require_shape(name: str, shape: tuple[int, ...], layout: str) -> None:
    if "C" in layout and shape[layout.index("C")] > _job.MOST_CHANNELS:
        raise ValueError(f"{name} has shape {shape} as {layout}, but pyacl.opencl takes at most 4 channels")
    if max(shape) > _job.LONGEST_SIDE:
        raise ValueError(f"{name} has shape {shape}, but pyacl.opencl takes no axis over {_job.LONGEST_SIDE}")


def run(call: _core._Sampling, on_device: dict[str, Array], queue: Any) -> Any:
    """Return what the function returns. `on_device` has the arrays that `call` holds stand-ins for."""
    queue = _device.choose_queue(queue, on_device)
    try:
        result = _compute(queue, call, on_device)
        stays = "out" in on_device or ("src" in on_device and call.result.array is None)
        return result if stays else _download(result, call.result)
    except cl.MemoryError as error:
        raise ValueError(f"the arrays do not fit the free memory of {queue.device.name}: {error}") from error


def _compute(queue: cl.CommandQueue, call: _core._Sampling, on_device: dict[str, Array]) -> Array:
    shape, dtype = call.result.shape, call.result.dtype
    _device.require_room(queue, math.prod(shape) * dtype.itemsize, "the result")
    result = on_device.get("out")
    if result is None:
        result = Array(queue, shape, dtype, allocator=on_device["src"].allocator if "src" in on_device else None)
    if result.size:
        _enqueue(queue, call, on_device, result)
    return result


def _enqueue(queue: cl.CommandQueue, call: _core._Sampling, on_device: dict[str, Array], result: Array) -> None:
    target = View.of(result, result.base_data, result.offset).as_images(call.result.layout)
    events = _device.events_before(queue, on_device.values())
    given = call.transform

    def place(name: str, checked: Any) -> View:
        if (array := on_device.get(name)) is not None:
            view = View.of(array, array.base_data, array.offset)
            return _device.apart_from(queue, view, target, events) if "out" in on_device else view
        dtype = checked.dtype.newbyteorder("=")
        if name != "src" and not given.fixed_point:
            dtype = _FLOAT32 if np.can_cast(dtype, _FLOAT32) else _FLOAT64
        return _device.upload(queue, checked, dtype, name)

    source = place("src", call.source.array).as_images(call.source.layout)
    if given.map_x is None:
        transform = _job.of_matrices(queue, given.matrices, *target.shape[1:3])
    else:
        map_x = place("map_x", given.map_x)
        holds_both = len(map_x.shape) > given.map_x.ndim  # one device array of (x, y)
        map_y = None if holds_both else place("map_y", given.map_y)
        transform = _job.of_maps(map_x, map_y, given.fixed_point, given.relative)
    result.add_event(_job.enqueue(queue, call, source, transform, target, events))


def _download(computed: Array, result: _core._Result) -> Any:
    if result.array is None:
        return computed.get()
    if result.array.flags.c_contiguous:
        computed.get(ary=result.array)
    else:
        _core.ascontiguousarray(computed.get(), out=result.array)
    return result.finish()
