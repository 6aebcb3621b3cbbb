"""Queues, buffers and programs."""

from __future__ import annotations

import functools
import os
import threading
import warnings
from importlib import resources
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from pyacl import _core

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from numpy.typing import NDArray

_SOURCES = ("job.cl", "locate.cl", "pixels.cl", "sample.cl")
_LOCK = threading.Lock()  # a kernel object holds its arguments, so threads take turns with it


@functools.cache
def _first_user() -> int:
    return os.getpid()


@functools.cache
def _default_queue() -> cl.CommandQueue:
    try:
        return cl.CommandQueue(cl.create_some_context(interactive=False))
    except (cl.Error, RuntimeError) as error:
        raise ValueError(
            f"queue is None, and no OpenCL platform with a device was found ({error}); install your device's OpenCL "
            "driver, or PoCL for the CPU (Debian: `apt install pocl-opencl-icd`)"
        ) from error


def choose_queue(queue: object, arrays: Mapping[str, Array]) -> cl.CommandQueue:
    """Return `queue`, else that of the first device array that has one, else a default."""
    if queue is not None and not isinstance(queue, cl.CommandQueue):
        raise TypeError(f"queue must be a pyopencl.CommandQueue, not {queue!r}")
    if _first_user() != os.getpid():
        raise ValueError("OpenCL hangs in a process that was forked after using it; start workers with 'spawn'")
    queue = queue or next((array.queue for array in arrays.values() if array.queue), None)
    if queue is None and arrays:
        raise ValueError(f"{next(iter(arrays))} is a device array without a queue, so queue must be given")
    with _LOCK:
        queue = queue or _default_queue()
    if not queue.device.endian_little:
        raise ValueError(f"queue is on {queue.device.name}, but must be on a little-endian device")
    for name, array in arrays.items():
        if array.context != queue.context:
            raise ValueError(f"{name} belongs to another OpenCL context, but must share that of the queue")
    return queue


def check_array(array: Array, name: str) -> None:
    if array.dtype in (np.uint64, np.longdouble):
        raise ValueError(f"{name} has dtype {array.dtype}, but pyacl.opencl cannot read that on a device")
    if array.size and not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise ValueError(f"{name} is in shared virtual memory, but pyacl.opencl needs it in an OpenCL buffer")
    if not array.dtype.isnative or any(step % array.dtype.itemsize for step in (array.offset, *array.strides)):
        raise ValueError(f"{name} is misaligned or byte-swapped, but on a device it must be aligned and native")
    start, stop = View.of(array, array.base_data, array.offset).bounds()
    if array.size and not 0 <= start < stop <= array.base_data.size:  # type: ignore[operator, union-attr]
        raise ValueError(f"{name} spans bytes {start} to {stop}, but must lie within its buffer")


def check_writable(out: Array) -> None:
    if out.size and out.base_data.flags & cl.mem_flags.READ_ONLY:  # type: ignore[union-attr]
        raise ValueError("out is read-only, but must be writable")
    if out.size and _core._strides_overlap(out.shape, out.strides, out.dtype):
        raise ValueError(f"out has strides {out.strides}, but must keep its elements apart")


class View(NamedTuple):
    """Elements of a buffer. The offset and the strides count elements, and an axis of length 1 has a stride of 0."""

    buffer: Any
    dtype: np.dtype[Any]
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def of(cls, array: Any, buffer: Any, offset: int = 0) -> View:
        size = array.dtype.itemsize
        strides = [step // size * (length > 1) for length, step in zip(array.shape, array.strides, strict=True)]
        return cls(buffer, array.dtype, offset // size, array.shape, tuple(strides))

    def as_images(self, layout: str) -> View:
        """Return the view as NHWC."""
        axes = [layout.find(axis) for axis in "NHWC"]
        shape, strides = (*self.shape, 1), (*self.strides, 0)
        return self._replace(shape=tuple([shape[i] for i in axes]), strides=tuple([strides[i] for i in axes]))

    def bounds(self) -> tuple[int, int]:
        """Return where its bytes start and stop."""
        reaches = [step * (length - 1) for length, step in zip(self.shape, self.strides, strict=True)]
        low, high = sum([reach for reach in reaches if reach < 0]), sum([reach for reach in reaches if reach > 0])
        return (self.offset + low) * self.dtype.itemsize, (self.offset + high + 1) * self.dtype.itemsize


def require_room(queue: cl.CommandQueue, size: int, name: str) -> None:
    if size > (limit := queue.device.max_mem_alloc_size):
        raise ValueError(f"{name} takes {size} bytes, but a buffer on {queue.device.name} may take at most {limit}")


def upload(queue: cl.CommandQueue, array: NDArray[Any], dtype: np.dtype[Any], name: str) -> View:
    """Copy a host array to the device as `dtype`. An axis that is broadcast stays so."""
    distinct = array[tuple([slice(None if step else 1) for step in array.strides])]
    require_room(queue, distinct.size * dtype.itemsize, name)
    dense = _core.ascontiguousarray(distinct).astype(dtype, copy=False)
    # A copy through the queue would wait for all the work that is already in it.
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=dense)
    return View.of(dense, buffer)._replace(shape=array.shape)


def events_before(queue: cl.CommandQueue, arrays: Iterable[Array]) -> list[cl.Event]:
    """Return the events of `arrays`. OpenCL lets `queue` wait for another queue only once that one is flushed."""
    events = [event for array in arrays for event in array.events]
    for other in {event.command_queue for event in events} - {None, queue}:
        other.flush()
    return events


def apart_from(queue: cl.CommandQueue, view: View, target: View, events: list[cl.Event]) -> View:
    """Return `view`, or a copy of it if writing `target` could change it. The copy's event joins `events`."""
    (parent, start, stop), (target_parent, target_start, target_stop) = _extent(view), _extent(target)
    if parent != target_parent or stop <= target_start or target_stop <= start:
        return view
    start, stop = view.bounds()
    copy = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY, stop - start)
    events.append(cl.enqueue_copy(queue, copy, view.buffer, byte_count=stop - start, src_offset=start, wait_for=events))
    return view._replace(buffer=copy, offset=view.offset - start // view.dtype.itemsize)


def _extent(view: View) -> tuple[int, int, int]:
    """Return the buffer that holds a view, looking through a sub-buffer, and the view's bounds in it."""
    parent = view.buffer.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT) or view.buffer
    origin = view.buffer.get_info(cl.mem_info.OFFSET)
    start, stop = view.bounds()
    return parent.int_ptr, origin + start, origin + stop


@functools.cache
def _kernel(context: cl.Context, kind: tuple[tuple[str, object], ...]) -> cl.Kernel:
    source = "\n".join(resources.files("pyacl.opencl").joinpath(name).read_text() for name in _SOURCES)
    options = ["-cl-std=CL1.2", *[f"-D{name}={value}" for name, value in kind]]
    with warnings.catch_warnings():
        # pyopencl warns of any build log, and NVIDIA's compiler writes a note on inlining for every kernel.
        warnings.simplefilter("ignore", cl.CompilerWarning)
        return cl.Kernel(cl.Program(context, source).build(options), "sample")


def largest_group(queue: cl.CommandQueue, kind: Mapping[str, object]) -> int:
    """Return how many work-items a group of this kernel may have. Its registers can keep that under the device's."""
    with _LOCK:
        kernel = _kernel(queue.context, tuple(kind.items()))
        return kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device)


def launch(
    queue: cl.CommandQueue,
    kind: Mapping[str, object],
    arguments: Iterable[Any],
    size: tuple[int, ...],
    group: tuple[int, ...],
    events: Sequence[cl.Event],
) -> cl.Event:
    """Enqueue the kernel for a kind of job, which is built on its first use in the queue's context."""
    with _LOCK:
        kernel = _kernel(queue.context, tuple(kind.items()))
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, argument)
        event = cl.enqueue_nd_range_kernel(queue, kernel, size, group, wait_for=events)
    queue.flush()  # so that other queues may wait for the event
    return event
