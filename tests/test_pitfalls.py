"""Small inputs that image libraries are known to get wrong.

The pixel beyond byte 2^31 is in test_scale.py, and the forked child in test_concurrency.py.
"""

import numpy as np
import pytest
from support.arrays import NUMBER_DTYPES, noise
from support.checks import assert_same
from support.geometry import scattered_maps

import pyacl

IDENTITY = np.eye(3)
pytestmark = pytest.mark.usefixtures("isa")


@pytest.fixture(params=pyacl.available_isas())
def isa(request):
    pyacl.set_isa(request.param)


def test_a_side_over_32767():
    image = np.zeros((2, 40000), np.uint8)
    image[:, 39000] = 77
    assert pyacl.remap(image, [[39000.0]], [[0.0]]).tolist() == [[77]]


def test_one_fill_serves_every_channel():
    assert pyacl.remap(noise((4, 4, 3)), [[-9]], [[-9]], fill=114).tolist() == [[[114, 114, 114]]]


@pytest.mark.parametrize("channels", [5, 200])
def test_many_channels_with_cubic(channels):
    image, maps = noise((6, 7, channels)), scattered_maps((5, 9), (6, 7))
    planes = [pyacl.remap(image[..., c], *maps, interpolation="cubic") for c in range(channels)]
    assert_same(pyacl.remap(image, *maps, interpolation="cubic", layout="HWC"), np.stack(planes, -1))


def test_an_axis_of_length_one_is_kept():
    assert pyacl.warp_affine(noise((4, 6, 1)), IDENTITY).shape == (4, 6, 1)


def test_a_chw_tensor_is_not_misread():
    with pytest.raises(ValueError, match="layout"):
        pyacl.warp_affine(np.zeros((3, 224, 224), np.float32), IDENTITY)


def test_a_64_bit_label():
    assert pyacl.warp_affine(np.full((2, 2), 2**40 + 5), IDENTITY, interpolation="nearest")[0, 0] == 2**40 + 5


def test_big_endian():
    assert pyacl.remap(np.full((2, 2), 250, ">u2"), [[0.5]], [[0.5]]).tolist() == [[250]]


def test_fractions_are_not_quantised():
    assert pyacl.remap(np.float32([[0, 1000]]), np.float32([[0.01]]), [[0]])[0, 0] == pytest.approx(10, abs=1e-4)


@pytest.mark.parametrize("dtype", [dtype for dtype in NUMBER_DTYPES if dtype != "?"])
def test_nearest_does_not_round_to_even(dtype):
    result = pyacl.remap(np.arange(7).astype(dtype)[None], np.arange(6)[None] + 0.5, [[0]], interpolation="nearest")
    assert result.tolist() == [[1, 2, 3, 4, 5, 6]]


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_an_identity_keeps_one_nan(interpolation):
    image = np.ones((8, 8), np.float32)
    image[3, 4] = np.nan
    assert np.isnan(pyacl.warp_affine(image, IDENTITY, interpolation=interpolation)).sum() == 1


def test_a_nan_coordinate_under_the_edge_border():
    assert pyacl.remap(np.full((4, 4), 5, np.uint8), [[np.nan]], [[1]], border="edge", fill=9).tolist() == [[9]]


def test_cubic_wraps_several_periods_outside():
    image, (x, y) = noise((5, 6)), scattered_maps((9, 40), (5, 6), "f8", margin=20)
    x, y = np.round(x * 64) / 64, np.round(y * 64) / 64
    tiled = pyacl.remap(np.tile(image, (11, 11)), x + 30, y + 25, interpolation="cubic")
    assert_same(pyacl.remap(image, x, y, interpolation="cubic", border="wrap"), tiled)


def test_out_overlapping_the_source_by_half():
    memory, matrix = noise((60, 40)), pyacl.rotation_matrix((20, 20), 30)
    expected = pyacl.warp_affine(memory[:40], matrix)
    assert_same(pyacl.warp_affine(memory[:40], matrix, out=memory[20:]), expected)


def test_a_singular_matrix():
    with pytest.raises(ValueError, match="singular"):
        pyacl.warp_affine(noise((4, 4)), [[1, 1, 0], [1, 1, 0]])


def test_shrinking_does_not_alias():
    result = pyacl.resize(np.tile(np.uint8([240, 0, 0, 0]), (16, 16)), (4, 16))
    assert (result[:, 1:-1] == 60).all()


@pytest.mark.parametrize("per_group", [41, 49])
@pytest.mark.parametrize("groups", [2, 3, 8])
def test_channel_shuffle_divides_exactly(per_group, groups):
    result = pyacl.channel_shuffle(np.arange(groups * per_group)[None], groups)[0]
    assert all(result[k * groups + g] == g * per_group + k for g in range(groups) for k in range(per_group))


@pytest.mark.parametrize("interpolation", ["cubic", "catmull_rom"])
def test_float64_does_not_overflow_up_to_1e307(interpolation):
    image = np.where(noise((20, 30), "?"), 1e307, -1e307)
    assert np.isfinite(pyacl.remap(image, *scattered_maps((50, 60), (20, 30)), interpolation=interpolation)).all()
    for shape in ((7, 11), (50, 71)):
        assert np.isfinite(pyacl.resize(image, shape, interpolation=interpolation)).all()
