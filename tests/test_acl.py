"""Arm Compute Library's conventions and arithmetic."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from support import reference
from support.arrays import PLACES, noise, views
from support.checks import assert_refused, assert_same, between_guards, everywhere
from support.geometry import lens_maps, mixed_maps, scattered_maps

from pyacl import acl

VECTORS = json.loads((Path(__file__).parent / "data" / "acl_vectors.json").read_text())
PLANES = noise((2, 23, 75))
X, Y = mixed_maps((23, 75))
MATRIX = (0.87654321, 0.3123456789, -0.29876543, 0.91234567, 3.14159265, -7.7654321)
each_policy = pytest.mark.parametrize("policy", ["nearest_neighbor", "bilinear"])


@pytest.mark.parametrize("case", VECTORS, ids=[case["function"] for case in VECTORS])
def test_known_results(case):
    options = {name: np.float32(value) if name.startswith("map") else value for name, value in case.items()}
    function, src, expected = getattr(acl, options.pop("function")), options.pop("src"), options.pop("expected")
    everywhere(function, np.uint8(src), expected=np.uint8(expected), **options)


@each_policy
class TestRemap:
    @pytest.mark.parametrize("border_mode", ["constant", "undefined"])
    def test_arithmetic(self, policy, border_mode):
        x, y = X.copy(), Y.copy()
        x[0, :8], y[1, :8] = [[-0.9, -1, -1e-30, 3e9, -3e9, 1e38, 2**31, 65536]] * 2
        expected = reference.acl_remap(PLANES, x, y, policy, value=7)
        everywhere(acl.remap, PLANES, x, y, policy, border_mode, 7, expected=expected)

    def test_a_flat_image_on_threads(self, policy):
        flat, maps = np.full((50, 60), 255, np.uint8), scattered_maps((200, 500), (50, 60), margin=0)
        expected = reference.acl_remap(flat, *maps, policy)
        assert policy != "bilinear" or 0.08 < (expected == 254).mean() < 0.17
        everywhere(acl.remap, flat, *maps, policy, expected=expected, threads=True)

    @pytest.mark.parametrize("leading", [(2,), (2, 3), (2, 1, 2)], ids=str)
    def test_a_map_per_plane(self, policy, leading):
        planes, (x, y) = noise((*leading, 9, 11)), scattered_maps((*leading, 5, 21), (9, 11))
        expected = [reference.acl_remap(planes[i], x[i], y[i], policy) for i in np.ndindex(leading)]
        everywhere(acl.remap, planes, x, y, policy, expected=np.reshape(expected, x.shape))

    def test_any_strides(self, policy):
        planes = noise((2, 3, 23, 75))
        expected = reference.acl_remap(planes, X, Y, policy)
        for view, out, x in zip(views(planes), reversed(list(views(expected))), itertools.cycle(views(X))):
            out[...] = 0
            assert_same(acl.remap(view, x, Y, policy, out=out), expected)

    def test_every_size_between_guard_pages(self, policy):
        for width in range(70):
            plane, maps = noise((4, width + 1)), lens_maps((5, width), (4, width + 1))
            expected = reference.acl_remap(plane, *maps, policy)
            between_guards(acl.remap, plane, *maps, policy, expected=expected, places=[PLACES[width % 3]])

    def test_a_side_beyond_16_bits(self, policy):
        plane, maps = noise((2, 70000)), scattered_maps((3, 100), (2, 70000), margin=0.5)
        everywhere(acl.remap, plane, *maps, policy, expected=reference.acl_remap(plane, *maps, policy))


@each_policy
@pytest.mark.parametrize("border_mode", ["constant", "replicate", "undefined"])
class TestWarpAffine:
    @pytest.mark.parametrize(
        "matrix", [MATRIX, (*MATRIX, 5, 6, 7), (1, 0, 0, 1, 0, 0), (0,) * 6, (1e9, 0, 0.5, 1, -3e9, 0.25)]
    )
    def test_arithmetic(self, policy, border_mode, matrix):
        for planes in (PLANES, np.full((40, 90), 255, np.uint8)):
            expected = reference.acl_warp_affine(planes, matrix, policy, border_mode, 200)
            everywhere(acl.warp_affine, planes, matrix, policy, border_mode, 200, expected=expected)

    def test_on_threads(self, policy, border_mode):
        arguments = noise((300, 400)), MATRIX, policy, border_mode
        expected = reference.acl_warp_affine(*arguments, shape=(200, 701))
        everywhere(acl.warp_affine, *arguments, shape=(200, 701), expected=expected, threads=True)

    def test_every_size_between_guard_pages(self, policy, border_mode):
        for width in range(35):
            arguments = noise((4, width + 1)), (0.7, 0.01, 0.02, 0.9, -0.5, -0.5), policy, border_mode
            expected = reference.acl_warp_affine(*arguments, shape=(6, 2 * width))
            between_guards(acl.warp_affine, *arguments, expected=expected, shape=(6, 2 * width), places=PLACES[:2])


def test_warp_affine_takes_its_shape_from_out():
    expected = reference.acl_warp_affine(PLANES, MATRIX, "bilinear", shape=(5, 6))
    assert_same(acl.warp_affine(PLANES, MATRIX, "bilinear", out=np.empty((2, 5, 6), np.uint8)), expected)


@pytest.mark.parametrize(
    ("shape", "perm", "axes"),
    [
        ((2, 3, 4, 5), (2, 0, 1), (0, 2, 3, 1)),  # NCHW to NHWC
        ((2, 3, 4, 5), (1, 2, 0), (0, 3, 1, 2)),
        ((2, 3, 4, 5), (1, 0), (0, 1, 3, 2)),
        ((2, 3, 4, 5), (3, 2, 0, 1), (2, 3, 1, 0)),
        ((2, 3, 4, 5, 6), (4, 0, 1, 2, 3), (1, 2, 3, 4, 0)),
        ((4, 5), (2, 0, 1), (1, 2, 0)),
        ((4, 5), (), (0, 1)),
    ],
)
def test_permute_numbers_dimensions_from_the_fastest(shape, perm, axes):
    a = noise(shape, "f8")
    assert_same(acl.permute(a, perm), a.reshape((1,) * (len(axes) - a.ndim) + shape).transpose(axes))


@pytest.mark.parametrize("perm", [(0, 0), (1, 2), (-1, 0), (0.0, 1.0), 1], ids=str)
def test_permute_refuses(perm):
    assert_refused((TypeError, ValueError), "perm", acl.permute, PLANES, perm)


@pytest.mark.parametrize(("function", "transform"), [(acl.remap, (X, Y)), (acl.warp_affine, (MATRIX,))])
@pytest.mark.parametrize(
    ("src", "options", "error", "words"),
    [
        (PLANES, ("area",), ValueError, "policy area bilinear"),
        (PLANES, ("linear",), ValueError, "policy linear nearest_neighbor"),
        (PLANES, ("bilinear", "edge"), ValueError, "border_mode edge constant"),
        (PLANES, ("bilinear", "constant", 256), ValueError, "constant_border_value 256"),
        (PLANES, ("bilinear", "constant", 0.5), (TypeError, ValueError), "constant_border_value"),
        (PLANES.astype("f4"), ("bilinear",), TypeError, "src float32 uint8"),
        (PLANES[0, 0], ("bilinear",), ValueError, "src"),
        (PLANES[:, :0], ("bilinear",), ValueError, "src"),
    ],
)
def test_refusals(function, transform, src, options, error, words):
    assert_refused(error, words, function, src, *transform, *options, out=noise((2, *X.shape)))


def test_remap_refuses_replicate_and_maps_that_do_not_fit():
    assert_refused(ValueError, "replicate pyacl.remap edge", acl.remap, PLANES, X, Y, "bilinear", "replicate")
    assert_refused(ValueError, "map_x map_y", acl.remap, PLANES, X, Y[1:], "bilinear")
    assert_refused(ValueError, "map", acl.remap, PLANES, np.stack([X] * 3), np.stack([Y] * 3), "bilinear")


@pytest.mark.parametrize("matrix", [MATRIX[:5], (*MATRIX, 0), np.eye(3), np.eye(2, 3), (np.nan, *MATRIX[1:])], ids=str)
def test_warp_affine_takes_a_flat_finite_matrix(matrix):
    assert_refused(ValueError, "matrix", acl.warp_affine, PLANES, matrix, "bilinear")
