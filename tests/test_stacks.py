"""The layouts "...HW" and "...HWC", which have any number of leading axes."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from support.checks import assert_refused, assert_same

import pyacl

SIZE = (5, 7)


def shuffled_in_memory(array, rng):
    """The same values, with the axes in a random order in memory, and some of them reversed."""
    order = rng.permutation(array.ndim)
    flips = tuple(slice(None, None, rng.choice([1, -1])) for _ in order)
    return array[flips].transpose(order).copy().transpose(np.argsort(order))[flips]


def one_by_one(function, src, image_rank, *operands):
    """Call `function` on each image. Every operand has two axes after its leading ones."""
    leading = np.broadcast_shapes(src.shape[:-image_rank], *(operand.shape[:-2] for operand in operands))
    src = np.broadcast_to(src, leading + src.shape[-image_rank:])
    operands = [np.broadcast_to(operand, leading + operand.shape[-2:]) for operand in operands]
    result = np.empty(leading + SIZE + src.shape[len(leading) + 2 :], src.dtype)
    for index in np.ndindex(leading):
        result[index] = function(src[index], *(operand[index] for operand in operands), layout="HWC"[:image_rank])
    return result


def planned(src, x, y, *, layout, **options):
    height, width = src.shape[-3:-1] if layout.endswith("C") else src.shape[-2:]
    plan = pickle.loads(pickle.dumps(pyacl.RemapPlan(x, y, src_shape=(height, width))))
    return plan(src, layout=layout, **options)


CALLS = {
    "affine": (lambda src, m, **options: pyacl.warp_affine(src, m[..., :2, :], shape=SIZE, **options), "matrix"),
    "perspective": (lambda src, m, **options: pyacl.warp_perspective(src, m, shape=SIZE, **options), "matrix"),
    "remap": (pyacl.remap, "maps"),
    "plan": (planned, "maps"),
    "resize": (lambda src, **options: pyacl.resize(src, SIZE, **options), "nothing"),
}


@pytest.mark.parametrize("name", CALLS)
@given(
    shapes=mutually_broadcastable_shapes(num_shapes=3, max_dims=4, min_side=1, max_side=3),
    channels=st.sampled_from([(), (1,), (3,), (6,)]),
    seed=st.integers(0, 2**32 - 1),
)
def test_a_stack_gives_the_bytes_of_its_images(name, shapes, channels, seed):
    rng = np.random.default_rng(seed)
    of_source, first, second = shapes.input_shapes
    src = rng.integers(0, 256, (*of_source, 6, 9, *channels), np.uint8)
    function, takes = CALLS[name]
    operands = {
        "matrix": [np.eye(3) + rng.uniform(-0.03, 0.03, (*first, 3, 3))],
        "maps": [rng.uniform(-1, 9, (*first, *SIZE)), rng.uniform(-1, 6, (*second, SIZE[0], 1))],
        "nothing": [],
    }[takes]
    expected = one_by_one(function, src, 2 + len(channels), *operands)
    layout = "...HWC" if channels else "...HW"
    assert_same(function(src, *operands, layout=layout), expected)
    out = shuffled_in_memory(np.zeros_like(expected), rng)
    function(*(shuffled_in_memory(array, rng) for array in (src, *operands)), layout=layout, out=out)
    assert_same(out, expected)


def test_every_form_of_map_has_leading_axes():
    rng = np.random.default_rng(0)
    src = rng.random((3, 1, 6, 9), np.float32)
    cells = rng.integers(0, 6, (2, 1, 4, *SIZE, 2), np.int16)
    fractions = rng.integers(0, 1024, cells.shape[:-1], np.uint16)
    points = cells + np.stack([fractions & 31, fractions >> 5], -1) / 32
    for relative in (False, True):
        expected = pyacl.remap(src, points[..., 0], points[..., 1], relative=relative, layout="...HW")
        assert expected.shape == (2, 3, 4, *SIZE)
        for maps in ((points,), (cells, fractions)):
            assert_same(pyacl.remap(src, *maps, relative=relative, layout="...HW"), expected)
            assert_same(pyacl.RemapPlan(*maps, src_shape=(6, 9), relative=relative)(src, layout="...HW"), expected)


def test_out_may_be_the_source():
    stack = np.random.default_rng(0).random((2, 3, 4, 8, 8))[:, ::-1]
    shifts = np.array([[[[1, 0, k / 2], [0, 1, 0]]] for k in range(3)])
    expected = pyacl.warp_affine(stack, shifts, layout="...HW")[::-1]
    pyacl.warp_affine(stack, shifts, layout="...HW", out=stack[::-1])
    assert_same(stack, expected)


def test_empty_and_full_rank():
    assert pyacl.warp_affine(np.zeros((2, 1, 4, 4)), np.zeros((0, 2, 3)), layout="...HW").shape == (2, 0, 4, 4)
    assert pyacl.resize(np.zeros((0, 2, 4, 4, 7)), (3, 3), layout="...HWC").shape == (0, 2, 3, 3, 7)
    rank = 64 if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else 32
    tall = np.arange(8.0).reshape(2, *(1,) * (rank - 3), 2, 2)
    assert_same(pyacl.warp_affine(tall, np.eye(3), layout="...HW"), tall)
    with pytest.raises(ValueError, match=r"axes|dimensions"):
        pyacl.warp_affine(np.zeros((2, 2, 3)), np.eye(3).reshape(*(1,) * (rank - 2), 3, 3), layout="...HWC")


def test_refusals():
    stack, out = np.ones((2, 3, 4, 4, 4)), np.zeros((2, 3, 4, 4, 4))
    matrices = np.tile(np.eye(3), (2, 3, 1, 1, 1))
    warp, fmt = pyacl.warp_affine, pyacl.TensorFormat()
    assert_refused(ValueError, "...HW", warp, stack, np.eye(3))
    assert_refused(ValueError, "leading broadcast", warp, stack, matrices[:, :, 0], layout="...HW", out=out)
    assert_refused(ValueError, "leading ...HW", warp, stack[0, 0], matrices, layout="NHW")
    assert_refused(ValueError, "layout shape", warp, stack[0, 0, 0], np.eye(3), layout="...HWC")
    assert_refused(ValueError, "layout tensor", warp, stack, np.eye(3), layout="...HW", to=fmt)
    assert_refused(ValueError, "layout tensor", pyacl.to_tensor, stack, fmt, layout="...HWC")
    matrices[1, 2, 0, 0, 0] = 0
    assert_refused(ValueError, "singular", warp, stack, matrices, layout="...HW", out=out)
