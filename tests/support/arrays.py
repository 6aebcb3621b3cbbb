"""Inputs, and the places and orders in memory that they can have."""

import ctypes
import math
import mmap
import os

import numpy as np

CANARY = 0xA5
PLACES = ("start", "end", "odd")

BLENDED_DTYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8")
NUMBER_DTYPES = (*BLENDED_DTYPES, "?", "u8", "i8", "c8", "c16")


def random_bytes(shape, dtype="u1", seed=0):
    """Any bit patterns. PCG64's raw stream, unlike `Generator`, is the same in every version of NumPy."""
    dtype = np.dtype(dtype)
    words = np.random.PCG64(seed).random_raw(math.prod(shape) * dtype.itemsize // 8 + 1)
    return np.ndarray(shape, dtype, words)


def uniform(shape, low, high, dtype="f8", seed=0):
    return ((random_bytes(shape, "u8", seed) >> np.uint64(11)) * 2.0**-53 * (high - low) + low).astype(dtype)


def noise(shape, dtype="u1", seed=0):
    """Pixels: the whole range of an integer type, or finite floats of both signs."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return random_bytes(shape, dtype, seed)
    if dtype.kind == "c":
        return (uniform(shape, -100, 300, seed=seed) + 1j * uniform(shape, -1, 1, seed=seed + 1)).astype(dtype)
    return random_bytes(shape, seed=seed) > 127 if dtype.kind == "b" else uniform(shape, -100, 300, dtype, seed)


def byte_swapped(array):
    return array.astype(array.dtype.newbyteorder())


def _extent(shape, strides, itemsize):
    """Return the bytes that a view spans, and how many of them lie before its first element."""
    if not all(shape):
        return 0, 0
    reaches = [stride * (length - 1) for length, stride in zip(shape, strides, strict=False)]
    return sum(map(abs, reaches)) + itemsize, -sum(reach for reach in reaches if reach < 0)


def laid_out(array, order=None, steps=None, gaps=None, offset=0):
    """Copy `array` to memory full of canaries.

    `order` lists the axes, slowest first. Each axis has a step, which may be negative, and a gap of bytes after it.
    """
    strides, reach = [0] * array.ndim, array.itemsize
    for axis in reversed(range(array.ndim) if order is None else order):
        strides[axis] = reach * (steps[axis] if steps else 1)
        reach = abs(strides[axis]) * max(array.shape[axis], 1) + (gaps[axis] if gaps else 0)
    span, lead = _extent(array.shape, strides, array.itemsize)
    view = np.ndarray(array.shape, array.dtype, np.full(offset + span, CANARY, np.uint8), offset + lead, strides)
    view[...] = array
    return view


def views(array):
    """Yield copies of `array` with every kind of stride."""
    rank = array.ndim
    yield laid_out(array, order=range(rank)[::-1])
    yield laid_out(array, order=np.roll(range(rank), 1))
    yield laid_out(array, order=np.roll(range(rank), -1))
    yield laid_out(array, steps=[-1] * rank)
    yield laid_out(array, steps=[2] * rank)
    yield laid_out(array, offset=1)
    yield laid_out(array, gaps=[1] * rank)
    for axis in range(rank):
        yield laid_out(array, steps=[-1 if i == axis else 1 for i in range(rank)])
        yield laid_out(array, gaps=[array.itemsize * (i == axis) for i in range(rank)])


def guarded(array, place):
    """Copy `array`, with its strides, between two pages that fault when touched (on Windows they do not).

    It lies against the page at its "start" or "end", or for "odd" one byte short of the end, hence misaligned.
    """
    page = mmap.PAGESIZE
    span, lead = _extent(array.shape, array.strides, array.itemsize)
    room = (span // page + 1) * page
    pages = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    if os.name == "posix":
        address = pages.ctypes.data
        assert _mprotect(address, page, 0) == 0 and _mprotect(address + page + room, page, 0) == 0
    memory = np.frombuffer(pages.data[page:-page], np.uint8)
    memory[:] = CANARY
    offset = {"start": 0, "end": room - span, "odd": room - span - 1}[place]
    view = np.ndarray(array.shape, array.dtype, memory, offset + lead, array.strides)
    view[...] = array
    return view


if os.name == "posix":
    _mprotect = ctypes.CDLL(None).mprotect
    _mprotect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


def wipe(view):
    """Fill a view with canaries."""
    view.view(f"V{view.itemsize}")[...] = bytes([CANARY]) * view.itemsize


def assert_nothing_else_written(view):
    """Wipe a view from `laid_out` or `guarded`, and check the memory around and between its elements."""
    wipe(view)
    assert (view.base == CANARY).all(), "bytes outside out were written"
