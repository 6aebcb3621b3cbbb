"""Coarse maps: `shape=` on `remap` and `RemapPlan`."""

import pickle
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.arrays import BLENDED_DTYPES, byte_swapped, noise, uniform
from support.checks import assert_refused, assert_same, between_guards, everywhere, variants
from support.geometry import BORDERS, INTERPOLATIONS
from support.routes import routes_of

import pyacl
from pyacl import _core


def expanded(nodes, shape):
    """The full map, by `np.interp`."""
    for axis, length in enumerate(shape):
        places = np.linspace(0, length - 1, nodes.shape[axis])
        along = partial(np.interp, np.arange(length), places) if length > 1 else lambda values: values[:1]
        nodes = np.apply_along_axis(along, axis, nodes.astype(np.float64))
    return nodes


def coordinates(x, y, shape, relative):
    v, u = np.indices(shape) * relative
    return expanded(x, shape) + u, expanded(y, shape) + v


def some_nodes(grid, src_shape, relative, seed=0):
    if relative:
        return [uniform(grid, -6, 6, "f4", seed + axis) for axis in range(2)]
    return [uniform(grid, -3, length + 2, "f4", seed + length) for length in src_shape[::-1]]


@given(st.randoms(use_true_random=False))
def test_a_pixel_reads_at_the_blend_of_its_nodes(rng):
    src_shape, shape = (rng.randint(1, 30), rng.randint(1, 90)), (rng.randint(1, 40), rng.randint(1, 150))
    grid, relative = (rng.choice((1, 2, 3, 9, 50)), rng.choice((1, 2, 5, 33, 170))), rng.random() < 0.5
    image = noise((*src_shape, rng.randint(1, 5)), rng.choice(BLENDED_DTYPES), rng.randrange(99))
    nodes = some_nodes(grid, src_shape, relative, rng.randrange(99))
    interpolation, border = rng.choice(INTERPOLATIONS), rng.choice(BORDERS)
    options = {"shape": shape, "relative": relative, "interpolation": interpolation, "border": border}
    result = everywhere(pyacl.remap, image, *nodes, layout="HWC", **options)
    reference.assert_near(result, image, *coordinates(*nodes, shape, relative), interpolation, border=border)
    assert_same(pyacl.RemapPlan(*nodes, src_shape=src_shape, **options)(image, layout="HWC"), result)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("width", [1, 7, 17, 33, 64, 83])
def test_nothing_is_touched_beyond_the_arrays(dtype, width):
    nodes = np.stack(some_nodes((3, 4), (20, 30), False), -1)
    between_guards(pyacl.remap, noise((20, 30, 3), dtype), nodes, shape=(19, width))


@pytest.mark.parametrize("shift", [0, 31990, -1e5, 3e9])
def test_stepping_gives_the_bytes_of_doubles(shift):
    x, y = some_nodes((4, 6), (20, 30), True)
    call = partial(pyacl.remap, noise((20, 30)), np.float64(x) + shift, y, shape=(37, 90), relative=True, border="wrap")
    for _ in variants():
        stepped, taken = routes_of(call)
        assert "coordinates.stepped_grid" in taken
        assert_same(stepped, routes_of(call, avoid=["coordinates.stepped_grid"])[0])
    exact = coordinates(np.float64(x) + shift, y, (37, 90), True)
    reference.assert_near(stepped[..., None], noise((20, 30))[..., None], *exact, border="wrap")


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_the_corners_alone_give_the_identity(dtype):
    image = noise((47, 131), dtype)
    if image.dtype.kind == "f":
        image[::5, ::7] = np.nan
    assert_same(pyacl.remap(image, [[0, 130]], [[0], [46]], shape=image.shape), image, any_nan=True)
    assert_same(pyacl.remap(image, np.zeros((3, 5, 2)), shape=image.shape, relative=True), image, any_nan=True)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_nan_node_reaches_only_the_pixels_that_it_weighs_in(dtype):
    nodes = np.zeros((5, 5, 2))
    nodes[2, 1, 0] = np.nan
    expected = np.ones((41, 81), dtype)
    expected[11:30, 1:40] = 7
    options = {"shape": (41, 81), "relative": True, "border": "edge", "fill": 7}
    assert_same(everywhere(pyacl.remap, np.ones((41, 81), dtype), nodes, **options), expected)


def test_nodes_of_any_dtype_and_order_and_in_batches():
    images, nodes = noise((3, 20, 30, 3)), uniform((3, 4, 5, 2), 0, 20).round()
    expected = np.stack([pyacl.remap(image, one, shape=(200, 170)) for image, one in zip(images, nodes)])
    everywhere(pyacl.remap, images, nodes, shape=(200, 170), expected=expected, threads=True)
    for stored in nodes.astype("i2"), nodes.astype("f2"), byte_swapped(nodes.astype("f4")), np.asfortranarray(nodes):
        assert_same(pyacl.remap(images, stored, shape=(200, 170)), expected)
    assert_same(pyacl.remap(images[1], nodes, shape=(200, 170))[1], expected[1])


def test_maps_of_the_given_size_are_ordinary_maps():
    image, (x, y) = noise((20, 30)), some_nodes((9, 11), (20, 30), False)
    assert_same(pyacl.remap(image, x, y, shape=(9, 11)), pyacl.remap(image, x, y))
    fixed_point = np.full((9, 11, 2), 3, "i2"), np.full((9, 11), 77, "u2")
    assert_same(pyacl.remap(image, *fixed_point, shape=(9, 11)), pyacl.remap(image, *fixed_point))


def test_nodes_that_lie_in_out():
    image, out = noise((20, 30), "f4"), uniform((40, 70), 0, 19, "f4")
    expected = pyacl.remap(image, out[:3, :4], out[3:6, :4], shape=(40, 70))
    assert_same(pyacl.remap(image, out[:3, :4], out[3:6, :4], shape=(40, 70), out=out), expected)


def test_refusals_and_empty_results():
    image, nodes, out = noise((20, 30)), np.zeros((3, 3, 2)), np.zeros((8, 8), "u1")
    fixed_point = np.zeros((3, 3, 2), "i2"), np.zeros((3, 3), "u2")
    assert_refused(ValueError, "fixed-point (3, 3) (8, 8)", pyacl.remap, image, *fixed_point, shape=(8, 8), out=out)
    assert_refused(ValueError, "fixed-point", pyacl.RemapPlan, *fixed_point, src_shape=(20, 30), shape=(8, 8))
    assert_refused(ValueError, "node", pyacl.remap, image, nodes[:0], shape=(8, 8), out=out)
    assert_refused(ValueError, "shape", pyacl.remap, image, nodes, shape=(8, -1))
    assert_refused(ValueError, "out", pyacl.remap, image, nodes, shape=(8, 9), out=out)
    assert pyacl.remap(image, nodes, shape=(0, 5)).shape == (0, 5)
    assert pyacl.RemapPlan(nodes, src_shape=(0, 0), shape=(5, 0))(image[:0, :0]).shape == (5, 0)


def test_no_full_map_is_built():
    out = np.empty((500, 500), "u1")
    tracemalloc.start()
    pyacl.remap(out[:9, :9].copy(), np.zeros((3, 3, 2)), shape=out.shape, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000
    assert pyacl.RemapPlan(np.zeros((3, 3, 2)), src_shape=(9, 9), shape=(10**5, 10**5)).__sizeof__() < 20_000


def test_a_plan_keeps_its_own_nodes_and_pickles():
    image, nodes = noise((20, 30, 3)), np.stack(some_nodes((4, 5), (20, 30), True), -1)
    options = {"shape": (25, 35), "relative": True, "border": ("edge", "wrap")}
    expected, plan = pyacl.remap(image, nodes, **options), pyacl.RemapPlan(nodes, src_shape=(20, 30), **options)
    nodes[:] = 0
    assert_same(plan(image), expected)
    assert_same(pickle.loads(pickle.dumps(plan))(image), expected)
    assert_same(pickle.loads((Path(__file__).parent / "data" / "remap_plan_2.pickle").read_bytes())(image), expected)
    assert "of shape (25, 35)" in repr(plan)


@pytest.mark.parametrize("border", ["constant", "cutoff"])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("kind", ["coarse", "relative coarse", "full", "relative full", "perspective"])
def test_a_chunk_has_the_bytes_of_the_whole(kind, dtype, border):
    image, relative = noise((60, 200), dtype), "relative" in kind
    rows, columns, window = slice(21, 58), slice(70, 200), np.s_[9:, 50:]
    x, y = some_nodes((4, 7), (60, 200), True)
    if not relative:
        x, y = x + np.linspace(0, 199, 7), y + np.linspace(0, 59, 4)[:, None]
    if kind == "perspective":
        whole = part = _core._read_perspective([[1, 0.1, 0.3], [0, 1.2, 0], [1e-4, 1e-3, 1]], True)
    elif "coarse" in kind:
        whole = part = _core._read_maps(x, y, relative, (60, 200))
    else:
        x, y = expanded(x, (60, 200)), expanded(y, (60, 200))
        whole, part = _core._read_maps(x, y, relative), _core._read_maps(x[rows, columns], y[rows, columns], relative)
    expected = _core._check_sampling(image, whole, border=border).run()[rows, columns]
    part.move_origins(source=(9, 50), output=(21, 70))
    assert_same(_core._check_sampling(image[window], part, shape=expected.shape, border=border).run(), expected)
