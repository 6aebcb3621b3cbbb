"""Arrays beyond 32-bit offsets, outputs beyond memory, and the memory that a call uses."""

import gc
import mmap
import sys
import tracemalloc

import numpy as np
import pytest
from support import reference
from support.arrays import noise
from support.calls import each, kernels
from support.checks import assert_same, everywhere
from support.geometry import INTERPOLATIONS, lens_maps, scattered_maps
from support.processes import linux_only, printed_by

import pyacl
from pyacl import acl


def untouched_zeros(shape):
    """Zeros that cost memory only where they are written."""
    options = {"flags": mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0)} if hasattr(mmap, "MAP_PRIVATE") else {}
    return np.ndarray(shape, np.uint8, mmap.mmap(-1, int(np.prod(shape, dtype=np.int64)), **options))


@pytest.mark.huge
@pytest.mark.parametrize("shape", [(30000, 30000, 3), (70000, 70000, 1), (24, 200_000_000, 1)], ids=str)
class TestHugeSource:
    @pytest.fixture
    def image(self, shape):
        image = untouched_zeros(shape)
        image[:12, :90], image[-12:, -90:] = noise((2, 12, 90, shape[2]))
        return image

    @pytest.mark.parametrize("interpolation", INTERPOLATIONS[:3])
    def test_remap(self, image, interpolation):
        x, y = lens_maps((9, 70), (12, 90), "f8")
        x, y = x + (image.shape[1] - 90), y + (image.shape[0] - 12)
        x[-2:, ::2] -= image.shape[1] - 90  # both ends within one vector
        y[-2:, ::2] -= image.shape[0] - 12
        for view in (image, image[::-1, ::-1]):
            result = everywhere(pyacl.remap, view, x, y, interpolation=interpolation, border="wrap")
            reference.assert_sampled(result, view, x, y, interpolation, border="wrap")
            plan = pyacl.RemapPlan(x, y, src_shape=image.shape[:2], interpolation=interpolation, border="wrap")
            everywhere(plan, view, expected=result)

    @pytest.mark.parametrize("warp", [pyacl.warp_affine, pyacl.warp_perspective])
    def test_warps(self, image, warp):
        matrix = [[0.99, 0.01, image.shape[1] - 80.3], [0.02, 0.98, image.shape[0] - 10.6], [0, 0, 1]]
        result = everywhere(warp, image, matrix, shape=(12, 90), inverse=True)
        reference.assert_warped(result, image[-12:, -90:], [[0.99, 0.01, 9.7], [0.02, 0.98, 1.4]])

    def test_resize(self, image):
        height, width, _ = image.shape
        result = everywhere(pyacl.resize, image, (5, 40), box=(width - 80, height - 8, width, height))
        reference.assert_resized(result, image[-12:, -90:], box=(10, 4, 90, 12))

    def test_strides_of_gigabytes(self, image):
        corners = image[:: image.shape[0] - 1, -90:]
        everywhere(pyacl.nhwc_to_nchw, corners, expected=corners.transpose(2, 0, 1))
        everywhere(pyacl.to_tensor, corners, pyacl.TensorFormat("HWC"), expected=corners.astype("f4"))
        everywhere(pyacl.resize, corners, (3, 40), expected=pyacl.resize(corners.copy(), (3, 40)))
        plane, maps = corners[..., 0], scattered_maps((2, 70), (2, 90))
        everywhere(pyacl.remap, plane, *maps, expected=pyacl.remap(plane.copy(), *maps))
        everywhere(acl.remap, plane, *maps, "bilinear", expected=reference.acl_remap(plane, *maps, "bilinear"))


@pytest.mark.huge
@each(kernels((12, 20), (9, 17)))
def test_an_out_that_spans_more_than_4_gib(call):
    image = noise((12, 20, 3))
    expected = call(image)
    axis = 1 if len(expected) == 1 else 0
    strides = list(expected.strides)
    strides[axis] = 5 * 2**30 // (expected.shape[axis] - 1) // 4 * 4
    out = np.ndarray(expected.shape, expected.dtype, untouched_zeros((5 * 2**30 + 2**20,)), 0, strides)
    assert_same(call(image, out=out), expected)


@pytest.mark.huge
@pytest.mark.slow
def test_more_than_2_to_the_31_elements():
    side = 46349
    src, out = untouched_zeros((side, side)), np.empty((side, side), np.uint8)
    src[-70:, :90], src[-70:, -90:] = noise((2, 70, 90))
    pyacl.transpose(src, out=out)
    assert_same(out[:, -70:], src[-70:].T)
    assert np.count_nonzero(out) == np.count_nonzero(src[-70:])
    pyacl.warp_affine(src, [[1, 0, 0.25], [0, 1, 0.25]], interpolation="nearest", out=out)
    assert_same(out[-70:], src[-70:])
    assert not out[:90].any()


TOO_LARGE = {
    "transpose": lambda side: pyacl.transpose(np.broadcast_to(np.uint8(0), (min(side, 2**31),) * 2)),
    "remap": lambda side: pyacl.remap(noise((4, 4)), *[np.broadcast_to(np.float32(0), (min(side, 2**30),) * 2)] * 2),
    "RemapPlan": lambda side: pyacl.RemapPlan(np.broadcast_to(0.0, (min(side, 2**29),) * 2), 0.0, src_shape=(4, 4)),
    "warp_affine": lambda side: pyacl.warp_affine(noise((4, 4)), np.eye(3), shape=(side, side)),
    "warp_perspective": lambda side: pyacl.warp_perspective(noise((4, 4, 4), "f8"), np.eye(3), shape=(side, side)),
    "resize": lambda side: pyacl.resize(noise((4, 4)), (side, side)),
    "acl.warp_affine": lambda side: acl.warp_affine(noise((4, 4)), [1, 0, 0, 1, 0, 0], "bilinear", shape=(side, side)),
}


@pytest.mark.slow  # a sanitizer's allocator ends the process instead
@each(TOO_LARGE)
@pytest.mark.parametrize("side", [2**29, 2**31, 2**32, 2**32 + 1, 2**63 - 1, 2**64])
def test_an_output_too_large_for_memory(call, side):
    with pytest.raises((MemoryError, ValueError)):
        call(side)


@each(kernels((12, 20), (9, 17)))
def test_calls_and_refusals_leak_nothing(call):
    image = noise((12, 20, 3))
    out, wrong = call(image.copy()), np.empty(1)

    def repeat(count):
        for _ in range(count):
            call(image), call(image, out=out)
            try:
                call(image, out=wrong)
            except ValueError:
                pass
        gc.collect(0)
        return [sys.getrefcount(kept) for kept in (image, out, wrong, image.dtype)], tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (references, size), (later_references, later_size) = repeat(30), repeat(100)
    finally:
        tracemalloc.stop()
    assert later_references == references
    assert later_size - size < 100 * 16  # the smallest object, for each round


PEAK_GROWTH = """
    import numpy as np, pyacl
    from support.geometry import lens_maps, turn

    def kib(field):
        return int(open("/proc/self/status").read().split(field + ":")[1].split()[0])

    def growth(call):
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        before = kib("VmRSS")
        result = call()
        return kib("VmHWM") - before

    pyacl.set_num_threads(1)
    shape, fmt = (2000, 1500), pyacl.TensorFormat(scale=1 / 255)
    src = np.ones((2010, 1510, 3), np.uint8)[5:-5, 5:-5]
    out, planes, tensor = np.ones((*shape, 3), np.uint8), np.ones((3, *shape), np.uint8), np.ones((3, *shape), "f4")
    squares, (x, y) = np.ones((2, 4096, 4096), np.uint8), lens_maps(shape, shape)
    points, matrix, plan = np.stack([x, y], -1, dtype="f8"), turn(shape, shape), pyacl.RemapPlan(x, y, src_shape=shape)
    for call in [
        lambda: pyacl.transpose(squares[0], out=squares[1]),
        lambda: pyacl.nhwc_to_nchw(src, out=planes),
        lambda: pyacl.remap(src, x, y, out=out),
        lambda: pyacl.remap(src[::-1, :, ::-1], points, relative=True, to=fmt, out=tensor),
        lambda: pyacl.remap(src, x[:1], y[:, :1], out=out),
        lambda: plan(src, to=fmt, out=tensor),
        lambda: pyacl.warp_affine(planes, matrix, layout="CHW", interpolation="cubic", to=fmt, out=tensor),
        lambda: pyacl.warp_perspective(src, matrix, border="transparent", out=out),
        lambda: pyacl.resize(src[:1900], shape, fit="contain", to=fmt, out=tensor),
        lambda: pyacl.resize(src, (30, 700), out=out[:30, :700]),
        lambda: pyacl.to_tensor(src, fmt, out=tensor),
        lambda: pyacl.from_tensor(tensor, fmt, out=out),
    ]:
        print(growth(call))
    print(growth(lambda: pyacl.RemapPlan(x, y, src_shape=shape)) - (x.nbytes + y.nbytes) // 1024)
"""


@pytest.mark.slow
@linux_only
def test_a_call_needs_under_a_mebibyte_and_a_plan_no_more_than_its_maps():
    kibibytes = [int(word) for word in printed_by(PEAK_GROWTH, MALLOC_MMAP_THRESHOLD_="65536")]
    assert len(kibibytes) == 13 and max(kibibytes) < 1024, kibibytes
