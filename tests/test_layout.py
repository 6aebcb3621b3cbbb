"""What the layout functions return, and what they refuse."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from support.arrays import assert_nothing_else_written, random_bytes, views, wipe
from support.checks import assert_refused, assert_same, everywhere, variants
from support.reference import shuffled

import pyacl

MAX_RANK = 64 if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else 32

# Each function on a 4-D array, beside NumPy's way to the same result.
MOVES = {
    "transpose": (lambda a, **out: pyacl.transpose(a, (3, 0, 2, 1), **out), lambda a: a.transpose(3, 0, 2, 1)),
    "nchw_to_nhwc": (pyacl.nchw_to_nhwc, lambda a: a.transpose(0, 2, 3, 1)),
    "nhwc_to_nchw": (pyacl.nhwc_to_nchw, lambda a: a.transpose(0, 3, 1, 2)),
    "channel_shuffle": (lambda a, **out: pyacl.channel_shuffle(a, 2, **out), lambda a: shuffled(a, 2, 1)),
    "ascontiguousarray": (lambda a, **out: pyacl.ascontiguousarray(a[:, ::-1], **out), lambda a: a[:, ::-1]),
}
each_move = pytest.mark.parametrize(("move", "reference"), MOVES.values(), ids=MOVES)


@pytest.mark.parametrize("shape", [(), (5,), (37, 70), (3, 33, 18), (2, 17, 1, 20), (2, 3, 4, 5, 6)], ids=str)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_every_permutation(shape, dtype):
    a = random_bytes(shape, dtype)
    for axes in (None, *itertools.permutations(range(a.ndim))):
        everywhere(pyacl.transpose, a, axes, expected=np.transpose(a, axes))


@pytest.mark.parametrize("axes", [(-1, 0, -2), [2, 0, 1], np.array([2, 0, 1]), np.uint8([2, 0, 1]), range(3)], ids=repr)
def test_axes_are_read_as_numpy_reads_them(axes):
    a = random_bytes((2, 3, 4))
    assert_same(pyacl.transpose(a, axes), np.transpose(a, axes))


@each_move
@pytest.mark.parametrize(
    "dtype", ["?", "f2", ">u2", ">f4", "f8", "c16", "g", "M8[ns]", "S3", "U5", "V100", "u1,>f4,i2", "(3,)u2,f8"]
)
def test_dtype_and_byte_order_are_kept(move, reference, dtype):
    a = random_bytes((2, 4, 9, 19), dtype)
    raw = a.view(f"V{a.itemsize}")  # NumPy would not copy a long double's padding
    assert_same(move(a).view(raw.dtype), reference(raw))
    assert move(a).dtype == a.dtype


def test_bfloat16():
    a = random_bytes((33, 47), pytest.importorskip("ml_dtypes").bfloat16)
    assert_same(pyacl.transpose(a), a.T)


def test_items_of_no_bytes():
    result = pyacl.transpose(np.empty((2, 3), []))
    assert (result.shape, result.dtype) == ((3, 2), np.dtype([]))


@each_move
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_any_strides_on_either_side(move, reference, dtype):
    a = random_bytes((2, 4, 19, 35), dtype)
    expected = reference(a)
    for view in views(a):
        everywhere(move, view, expected=expected)
    for out in views(expected):
        for _ in variants():
            wipe(out)
            assert move(a, out=out) is out
            assert_same(out, expected)
            assert_nothing_else_written(out)


@each_move
def test_broadcast_and_windowed_sources(move, reference):
    shape = (2, 4, 40, 70)
    for lengths in itertools.product(*[(1, length) for length in shape]):
        a = np.broadcast_to(random_bytes(lengths), shape)
        everywhere(move, a, expected=reference(a))
    windows = np.lib.stride_tricks.sliding_window_view(random_bytes((41, 73)), (40, 70))
    everywhere(move, windows, expected=reference(windows))


@each_move
def test_result_is_new_and_in_c_order(move, reference):
    a = random_bytes((1, 2, 1, 1))
    a.flags.writeable = False
    result = move(a)
    assert type(result) is np.ndarray and result.flags.c_contiguous and result.flags.writeable
    assert not np.shares_memory(result, a)
    assert_same(result, reference(a))


@each_move
@pytest.mark.parametrize("shape", [(0, 2, 3, 4), (1, 0, 3, 4), (1, 2, 0, 0)], ids=str)
def test_empty(move, reference, shape):
    expected = reference(np.empty(shape))
    assert_same(move(np.empty(shape)), expected)
    out = np.empty(expected.shape)
    assert move(np.empty(shape), out=out) is out


@each_move
@pytest.mark.parametrize("shift", [0, 1, -1, 2400, -2400, 4799, -4799])
def test_out_may_overlap_the_source(move, reference, shift):
    memory = random_bytes((3 * 4800,), "u2")
    a = memory[4800:9600].reshape(2, 6, 20, 20)
    expected = reference(a).copy()
    assert_same(move(a, out=memory[4800 + shift : 9600 + shift].reshape(expected.shape)), expected)


def test_out_whose_rows_interleave_without_meeting():
    out = as_strided(np.zeros(16, np.uint8), (3, 2), (2, 3))
    a = random_bytes((2, 3))
    assert_same(pyacl.transpose(a, out=out), a.T)


def test_numpys_full_rank():
    shape = (2, 1) * 10 + (1,) * (MAX_RANK - 21) + (4,)
    a = random_bytes(shape)
    everywhere(pyacl.transpose, a, expected=a.T)
    everywhere(pyacl.transpose, a, np.roll(range(MAX_RANK), 7), expected=a.transpose(np.roll(range(MAX_RANK), 7)))
    everywhere(pyacl.channel_shuffle, a, 2, axis=-1, expected=a.take([0, 2, 1, 3], -1))


@pytest.mark.parametrize("shape", [(3, 5, 7), (2, 3, 5, 7), (2, 3, 4, 5, 7)], ids=str)
def test_channel_moves_at_each_rank(shape):
    a = random_bytes(shape)
    last = np.moveaxis(a, 0 if a.ndim == 3 else 1, -1).copy()
    assert_same(pyacl.nchw_to_nhwc(a), last)
    assert_same(pyacl.nhwc_to_nchw(last), a)


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
@pytest.mark.parametrize("groups", [1, 2, 3, 4, 6, 12, np.int8(3)])
def test_channel_shuffle_along_any_axis(axis, groups):
    a = random_bytes((12, 24, 36), "u2")
    everywhere(pyacl.channel_shuffle, a, groups, axis=axis, expected=shuffled(a, groups, axis))


def test_channel_shuffle_by_hand():
    assert pyacl.channel_shuffle([[0, 1, 2, 3, 4, 5]], 2).tolist() == [[0, 3, 1, 4, 2, 5]]


def test_ascontiguousarray_copies_only_if_it_must():
    a = random_bytes((4, 5))
    assert pyacl.ascontiguousarray(a) is a
    out = np.zeros_like(a)
    assert pyacl.ascontiguousarray(a, out=out) is out
    assert_same(out, a)


@pytest.mark.parametrize("axes", [(0, 1), (0, 1, 2, 3), (0, 1, 1), (0, 1, 3), (0, 1, -4), (0, 2, -1), (0, 1, 2**70)])
def test_wrong_permutation(axes):
    assert_refused(ValueError, "axes permutation", pyacl.transpose, np.ones((2, 2, 2)), axes, out=np.zeros((2, 2, 2)))


@pytest.mark.parametrize("axes", [(0.0, 1.0), "01", 1.5, (None, 0)], ids=repr)
def test_axes_that_are_not_integers(axes):
    assert_refused(TypeError, "axes", pyacl.transpose, np.ones((2, 2)), axes, out=np.zeros((2, 2)))


@pytest.mark.parametrize("move", [pyacl.nchw_to_nhwc, pyacl.nhwc_to_nchw])
@pytest.mark.parametrize("rank", [0, 1, 2, 6])
def test_channel_moves_refuse_other_ranks(move, rank):
    assert_refused(ValueError, "shape 3 5", move, np.ones((1,) * rank), out=np.zeros((1,) * rank))


@pytest.mark.parametrize(
    ("shape", "groups", "axis", "error", "words"),
    [
        ((1, 6, 2, 2), 4, None, ValueError, "groups 4 6"),
        ((1, 6, 2, 2), 0, None, ValueError, "groups 0"),
        ((1, 6, 2, 2), -2, None, ValueError, "groups -2"),
        ((1, 6, 2, 2), 2**70, None, ValueError, "groups"),
        ((1, 6, 2, 2), 2.0, None, TypeError, "groups 2.0"),
        ((1, 6, 2, 2), 2, 4, ValueError, "axis 4"),
        ((1, 6, 2, 2), 2, 1.0, TypeError, "axis"),
        ((6, 6, 6), 2, None, ValueError, "axis CHW HWC"),
        ((6,), 2, None, ValueError, "axis"),
        ((), 1, 0, ValueError, "axis"),
    ],
)
def test_channel_shuffle_refuses(shape, groups, axis, error, words):
    assert_refused(error, words, pyacl.channel_shuffle, np.ones(shape), groups, axis=axis, out=np.zeros(shape))


@each_move
@pytest.mark.parametrize("dtype", ["O", "i4,O", *([np.dtypes.StringDType()] if MAX_RANK == 64 else [])], ids=str)
def test_dtypes_with_objects_are_refused(move, reference, dtype):
    assert_refused(TypeError, "dtype", move, np.zeros((2, 2, 2, 2), dtype))
