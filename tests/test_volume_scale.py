"""Volumes beyond 32-bit offsets and counts, and the memory that a call uses."""

import numpy as np
import pytest
from support import volumes as reference
from support.arrays import noise
from support.checks import assert_same, everywhere
from support.processes import linux_only, printed_by
from support.volumes import assert_accurate, scattered, turn
from test_scale import untouched_zeros

from pyacl import volume

CORNER = (8, 10, 40)
FAR_CORNER = np.s_[-8:, -10:, -40:]


@pytest.mark.huge
@pytest.mark.parametrize("shape", [(1700, 1700, 1700), (8, 25000, 25000), (8, 10, 60_000_000)], ids=str)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "label"])
def test_a_source_of_more_than_4_gib(interpolation, order, shape):
    src = untouched_zeros(shape) if order == "C" else untouched_zeros(shape[::-1]).T
    src[:8, :10, :40], src[FAR_CORNER] = noise((2, *CORNER))
    far = np.subtract(shape, CORNER)
    matrix = turn(CORNER, (3, 2, 5), 0.4)
    expected = volume.warp_affine(src[FAR_CORNER].copy(), matrix, inverse=True, interpolation=interpolation)
    matrix[:, 3] += far
    options = {"inverse": True, "shape": CORNER, "interpolation": interpolation}
    everywhere(volume.warp_affine, src, matrix, expected=expected, **options)

    points = np.round(scattered((2, 3, 40), CORNER, margin=-2, dtype="f8") * 16) / 16
    ends = [
        volume.remap(part.copy(), points, interpolation=interpolation) for part in (src[:8, :10, :40], src[FAR_CORNER])
    ]
    points[..., ::2] += far[:, None, None, None]  # both ends within one vector
    expected = np.where(np.arange(40) % 2, *ends)
    everywhere(volume.remap, src, points, interpolation=interpolation, expected=expected)


@pytest.mark.huge
@pytest.mark.slow
def test_more_than_2_to_the_31_voxels():
    side = 1292
    src, out = untouched_zeros((side,) * 3), np.empty((side,) * 3, np.uint8)
    src[FAR_CORNER] = corner = noise(CORNER)
    volume.warp_affine(src, np.c_[np.eye(3), [0.25] * 3], inverse=True, interpolation="nearest", out=out)
    assert_same(out[-9:], src[-9:])
    halved = volume.resize(src, (side // 2,) * 3, interpolation="area")
    assert_accurate(halved[-4:, -5:, -20:], reference.resize(corner, (4, 5, 20), "area"), corner)
    volume.resize(halved, out.shape, interpolation="nearest", out=out)
    assert_same(out[-9::2, 1::2, ::2], halved[-5:])


@pytest.mark.slow  # a sanitizer's allocator ends the process instead
@pytest.mark.parametrize("side", [2**20, 2**32, 2**63 - 1, 2**64])
def test_a_call_too_large_for_memory(side):
    with pytest.raises((MemoryError, ValueError)):
        volume.resize(noise((2, 2, 2)), (side,) * 3)
    with pytest.raises(MemoryError):
        volume.resize(np.broadcast_to(np.uint8(0), (min(side, 2**21 - 1),) * 3), (2, 2, 2), interpolation="bspline3")


PEAK_GROWTH = """
    import sys, numpy as np, pyacl
    from pyacl import volume
    from support.volumes import turn

    def kibibytes(field):
        return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field))

    pyacl.set_num_threads(1)
    src, line = np.ones((256, 256, 256), "i2", order="F"), np.ones((1, 1, 2**24), "i2")
    out, matrix = np.ones((260, 260, 260), "f4"), turn(src.shape)
    labels = out.view("u4")
    before = kibibytes("VmRSS")
    exec(sys.argv[1])
    print(kibibytes("VmHWM") - before)
"""


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "copies"),
    [
        ("volume.warp_affine(src, matrix, inverse=True, dtype='f4', nodata=0, out=out)", 0),
        ("volume.remap(src, np.ones((3, 4, 4, 4)), relative=True, shape=out.shape, dtype='f4', out=out)", 0),
        ("volume.resize(src, out.shape, dtype='f4', out=out); volume.resize(src, (2, 3, 4), nodata=0)", 0),
        ("volume.resize(line, (2, 2, 3)); volume.resize(line[..., :9], line.shape, out=src.T.reshape(line.shape))", 0),
        ("volume.resize_argmax(src.reshape(4, 64, 256, 256, order='F'), out.shape, dtype='u4', out=labels)", 0),
        ("volume.warp_affine(src, matrix, inverse=True, interpolation='bspline3', dtype='f4', out=out)", 1),
        ("volume.resize(line, (1, 1, 99), interpolation='bspline3')", 1),
    ],
)
def test_memory_beyond_the_result(call, copies):
    (growth,) = printed_by(PEAK_GROWTH, call)
    assert int(growth) < 16 * 1024 + copies * 64 * 1024
