"""Pixels that get the fill whatever their taps hold: under `border="cutoff"`, and behind a horizon."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.arrays import BLENDED_DTYPES, noise, uniform
from support.checks import assert_refused, assert_same, between_guards, everywhere
from support.geometry import BORDERS, INTERPOLATIONS, lens_maps, scattered_maps, turn

import pyacl


def lies_inside(x, length):
    return (x >= -0.5) & (x < length - 0.5)


def as_edge(border):
    return tuple("edge" if name == "cutoff" else name for name in border)


def some_borders(rng):
    return rng.choice([("cutoff", "cutoff"), ("cutoff", rng.choice(BORDERS)), (rng.choice(BORDERS), "cutoff")])


@given(st.randoms(use_true_random=False))
def test_maps_are_cut_off_at_the_outline(rng):
    src_shape, shape = (rng.randint(1, 30), rng.randint(1, 150)), (rng.randint(2, 20), rng.choice((5, 64, 128, 150)))
    image = noise((*src_shape, rng.randint(1, 4)), rng.choice(BLENDED_DTYPES))
    x, y = rng.choice((lens_maps, scattered_maps))(shape, src_shape, rng.choice(("f4", "f8")))
    if rng.random() < 0.5:
        x, y = (2 * x).round() / 2, (2 * y).round() / 2
    if rng.random() < 0.3:
        x[0, 0], y[1, 1] = rng.choice((np.nan, 1e6, -1e30)), rng.choice((np.inf, -4e4))
    border, interpolation = some_borders(rng), rng.choice(INTERPOLATIONS)
    expected = pyacl.remap(image, x, y, interpolation=interpolation, border=as_edge(border), fill=7)
    for name, along, length in zip(border, (y, x), src_shape):
        expected[(name == "cutoff") & ~lies_inside(along, length)] = 7
    everywhere(pyacl.remap, image, x, y, interpolation=interpolation, border=border, fill=7, expected=expected)
    plan = pyacl.RemapPlan(x, y, src_shape=src_shape, interpolation=interpolation, border=border)
    everywhere(pickle.loads(pickle.dumps(plan)), image, fill=7, expected=expected)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_the_limits_are_exact(dtype):
    x = np.array([[np.nextafter(-0.5, -1), -0.5, np.nextafter(2.5, 0), 2.5]])
    image, expected = np.array([[10, 20, 30]], dtype), np.array([[7, 10, 30, 7]], dtype)
    everywhere(pyacl.remap, image, x, [[0]], border="cutoff", fill=7, expected=expected)
    everywhere(pyacl.RemapPlan(x, [[0]], src_shape=(1, 3), border="cutoff"), image, fill=7, expected=expected)


@given(st.randoms(use_true_random=False))
def test_a_warp_loses_the_pixels_that_nearest_loses(rng):
    src_shape, shape = (rng.randint(1, 40), rng.randint(1, 90)), (rng.randint(1, 90), rng.randint(1, 150))
    image = noise((*src_shape, rng.randint(1, 4)), rng.choice(BLENDED_DTYPES))
    thirds = [[1 / 3, 0, -7 / 6], [0, 0.1, -0.8], [0, 0, 1]]  # some coordinates are -0.5, but for rounding
    matrix = rng.choice((thirds, turn(src_shape, shape), turn(src_shape, shape, 0.3, 0.7, (1e-3, -0.02))))
    if rng.random() < 0.7:
        warp = partial(pyacl.warp_perspective, matrix=matrix, shape=shape, inverse=True)
    else:
        warp = partial(pyacl.remap, map_x=uniform((3, 4, 2), -9, 60), shape=shape)
    border, interpolation = some_borders(rng), rng.choice(INTERPOLATIONS)
    outline = tuple("constant" if name == "cutoff" else "edge" for name in border)
    kept = warp(np.ones(src_shape, bool), interpolation="nearest", border=outline)
    expected = warp(image, interpolation=interpolation, border=as_edge(border), fill=7)
    expected[~kept] = 7
    everywhere(warp, image, interpolation=interpolation, border=border, fill=7, expected=expected)


def test_a_turned_flat_image_has_no_rim():
    image, matrix = np.full((50, 70, 3), 200, "u1"), turn((50, 70), (90, 128))
    result = between_guards(pyacl.warp_affine, image, matrix, shape=(90, 128), inverse=True, border="cutoff")
    x, y = reference.warp_coordinates(matrix, (90, 128))
    assert_same(result[..., 0], np.uint8(200) * (lies_inside(x, 70) & lies_inside(y, 50)))


# ---- front_only


@given(st.randoms(use_true_random=False))
def test_nothing_is_drawn_behind_the_horizon(rng):
    shape = rng.randint(1, 70), rng.randint(1, 200)
    image = noise((30, 40, rng.randint(1, 4)), rng.choice(BLENDED_DTYPES))
    matrix = turn((30, 40), shape, tilt=(rng.randint(-4, 4) / 128, rng.randint(-4, 4) / 32)) * rng.choice((1, -1, 0.25))
    border = rng.choice((*BORDERS, "cutoff"))
    options = {"shape": shape, "inverse": True, "interpolation": rng.choice(INTERPOLATIONS), "border": border}
    v, u = np.indices(shape)
    expected = pyacl.warp_perspective(image, matrix, fill=7, **options)
    expected[matrix[2, 0] * u + matrix[2, 1] * v + matrix[2, 2] <= 0] = 7
    everywhere(pyacl.warp_perspective, image, matrix, fill=7, front_only=True, expected=expected, **options)


def test_the_sign_is_that_of_the_true_inverse():
    image, mirror = noise((9, 12)), np.array([[-1, 0, 11], [0, 1, 0], [0, 0, 1]])
    result = pyacl.warp_perspective(image, [mirror, -mirror], front_only=True, fill=7, layout="HW")
    assert_same(result, np.stack([image[:, ::-1], np.full_like(image, 7)]))


def test_a_transparent_border_leaves_what_lies_behind():
    out, matrix = np.full((40, 70), 7, "u1"), [[0, 0, 0], [0, 0, 0], [0, -1, 20]]
    pyacl.warp_perspective(np.ones((3, 3), "u1"), matrix, inverse=True, front_only=True, border="transparent", out=out)
    assert (out[:20] == 1).all()
    assert (out[20:] == 7).all()


def test_front_only_is_a_flag():
    assert_refused(TypeError, "front_only", pyacl.warp_perspective, noise((3, 3)), np.eye(3), front_only="yes")


@pytest.mark.parametrize(
    ("words", "name", "transform", "options"),
    [
        ("cutoff", "warp_affine", np.eye(3), {"border": ("edge", "cutoff")}),
        ("front_only", "warp_perspective", np.eye(3), {"front_only": True}),
        ("coarse", "remap", np.zeros((2, 2, 2)), {"shape": (4, 4)}),
    ],
)
def test_opencl_refuses(words, name, transform, options):
    pytest.importorskip("pyopencl")
    function = getattr(pytest.importorskip("pyacl.opencl"), name)
    assert_refused(ValueError, f"pyacl.opencl {words}", function, noise((4, 4)), transform, **options)
