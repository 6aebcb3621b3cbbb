"""What `pyacl.volume` takes and refuses, and its rules for `out`."""

import numpy as np
import pytest
from support.arrays import byte_swapped, noise
from support.checks import assert_refused, assert_same
from support.processes import printed_by
from support.volumes import scattered, turn

from pyacl import volume

SHAPE = (4, 5, 6)
SRC, MATRIX, POINTS = noise(SHAPE, "i2"), turn(SHAPE), scattered(SHAPE, SHAPE, margin=0)
FLAT = np.diag([1, 1, 0, 1])
CALLS = {
    "warp_affine": lambda src, **options: volume.warp_affine(src, MATRIX, inverse=True, shape=SHAPE, **options),
    "remap": lambda src, **options: volume.remap(src, POINTS, **options),
    "reslice": lambda src, **options: volume.reslice(src, np.eye(4), MATRIX, SHAPE, **options),
    "resize": lambda src, **options: volume.resize(src, SHAPE, **options),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def test_importing_pyacl_leaves_it_out():
    assert printed_by("import sys, pyacl; print('pyacl.volume' in sys.modules)") == ["False"]


@each_call
@pytest.mark.parametrize(
    ("error", "words", "src", "options"),
    [
        (ValueError, "src (5, 6) 3 axes", SRC[0], {}),
        (ValueError, "src (0, 5, 6) voxel", SRC[:0], {}),
        (TypeError, "src masked", np.ma.array(SRC), {}),
        (TypeError, "src int64 nearest", SRC.astype("i8"), {}),
        (TypeError, "src object", SRC.astype(object), {"interpolation": "nearest"}),
        (TypeError, "src float32 label", SRC.astype("f4"), {"interpolation": "label"}),
        (ValueError, "interpolation lanczos3 bspline3", SRC, {"interpolation": "lanczos3"}),
        (ValueError, "dtype int16 float32", SRC, {"dtype": "int16"}),
        (ValueError, "dtype label", SRC, {"dtype": "float32", "interpolation": "label"}),
        (ValueError, "nodata nan int16", SRC, {"nodata": np.nan}),
        (ValueError, "nodata bspline3", SRC, {"nodata": 0, "interpolation": "bspline3"}),
        (ValueError, "out (4, 5, 7) (4, 5, 6)", SRC, {"out": np.zeros((4, 5, 7), "i2")}),
        (TypeError, "out float32 int16", SRC, {"out": np.zeros(SHAPE, "f4")}),
        (TypeError, "out list", SRC, {"out": SRC.tolist()}),
        (ValueError, "out read-only", SRC, {"out": np.broadcast_to(SRC, SHAPE)}),
    ],
)
def test_refusals_of_every_function(call, error, words, src, options):
    assert_refused(error, words, call, src, **{"out": np.ones(SHAPE, "i2"), **options})


@pytest.mark.parametrize(
    ("error", "words", "matrix", "options"),
    [
        (ValueError, "matrix (3, 3) 3x4 4x4 offset", np.eye(3), {}),
        (ValueError, "matrix (2, 3) 3x4", np.eye(2, 3), {}),
        (ValueError, "matrix (4,) 3x4", np.ones(4), {}),
        (ValueError, "matrix nan finite", MATRIX * np.nan, {}),
        (ValueError, "matrix (1.0, 1.0, 1.0, 1.0) (0, 0, 0, 1)", np.ones((2, 4, 4)), {}),
        (ValueError, "matrix singular", [np.eye(4), FLAT], {"inverse": False}),
        (TypeError, "matrix complex", MATRIX * 1j, {}),
        (TypeError, "inverse None True False", MATRIX, {"inverse": None}),
        (ValueError, "shape (5, 6) three", MATRIX, {"shape": (5, 6)}),
        (ValueError, "shape -1 from 0", MATRIX, {"shape": (-1, 5, 6)}),
        (TypeError, "shape 4.0 integers", MATRIX, {"shape": (4.0, 5, 6)}),
        (TypeError, "shape 4 three", MATRIX, {"shape": 4}),
        (ValueError, "border transparent cutoff", MATRIX, {"border": "transparent"}),
        (ValueError, "border three", MATRIX, {"border": ("edge", "wrap")}),
        (ValueError, "interpolation area", MATRIX, {"interpolation": "area"}),
        (ValueError, "fill 0.5 int16", MATRIX, {"fill": 0.5}),
        (ValueError, "fill one", MATRIX, {"fill": (1, 2, 3)}),
    ],
)
def test_refusals_of_a_warp(error, words, matrix, options):
    assert_refused(error, words, volume.warp_affine, SRC, matrix, **{"inverse": True, **options})


def test_other_refusals():
    pair = np.stack([SRC, SRC])
    assert_refused(TypeError, "inverse", volume.warp_affine, SRC, MATRIX)
    assert_refused(ValueError, "src (2,) matrix (3,) broadcast", volume.warp_affine, pair, [MATRIX] * 3, inverse=True)
    assert_refused(ValueError, "src_affine singular", volume.reslice, SRC, FLAT, np.eye(4), SHAPE)
    assert_refused(ValueError, "dst_affine singular", volume.reslice, SRC, np.eye(4), FLAT, SHAPE)
    assert_refused(ValueError, "dst_affine (3,) broadcast", volume.reslice, SRC, [MATRIX] * 2, [MATRIX] * 3, SHAPE)
    assert_refused(ValueError, "coordinates (4, 5, 6, 3) moveaxis", volume.remap, SRC, np.moveaxis(POINTS, 0, -1))
    assert_refused(ValueError, "coordinates 2 three", volume.remap, SRC, list(POINTS[:2]))
    assert_refused(ValueError, "coordinates (4, 5, 6) (2,) broadcast", volume.remap, SRC, [*POINTS[:2], [1, 2]])
    assert_refused(ValueError, "coordinates node", volume.remap, SRC, POINTS[:, :0], shape=SHAPE)
    assert_refused(TypeError, "relative 'yes'", volume.remap, SRC, POINTS, relative="yes")
    assert_refused(TypeError, "antialias None", volume.resize, SRC, SHAPE, antialias=None)
    assert_refused(ValueError, "scores (4, 5, 6) 4 axes", volume.resize_argmax, SRC, SHAPE)
    assert_refused(ValueError, "scores channel", volume.resize_argmax, pair[:0], SHAPE)
    assert_refused(ValueError, "dtype int8 129", volume.resize_argmax, np.zeros((129, 1, 1, 1)), SHAPE, dtype="int8")
    assert_refused(ValueError, "dtype float32 integer", volume.resize_argmax, pair, SHAPE, dtype="float32")


@each_call
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "label", "bspline3"])
def test_out_may_be_the_source_or_have_the_other_byte_order(call, interpolation):
    expected = call(SRC[::-1], interpolation=interpolation)
    out = SRC.copy()
    assert call(out[::-1], interpolation=interpolation, out=out) is out
    assert_same(out, expected)
    out = byte_swapped(SRC)
    assert call(SRC[::-1], interpolation=interpolation, out=out) is out
    assert (out == expected).all()


def test_out_may_be_a_map_and_gives_the_shape():
    src, points = SRC.astype("f4"), POINTS.copy()
    assert_same(volume.remap(src, points, out=points[1, ::-1]), volume.remap(src, POINTS))
    expected = volume.warp_affine(SRC, MATRIX, inverse=True)[:2, :3, :4].copy()
    assert_same(volume.warp_affine(SRC, MATRIX, inverse=True, out=np.empty_like(expected)), expected)


@each_call
def test_torch_tensors(call):
    torch = pytest.importorskip("torch")
    out = torch.zeros(SHAPE, dtype=torch.int16)
    assert call(torch.from_numpy(SRC.copy()), out=out) is out
    assert_same(out.numpy(), call(SRC))


@each_call
def test_any_number_of_leading_axes(call):
    assert call(np.empty((3, 0, *SHAPE), "i2")).shape == (3, 0, *SHAPE)
    up_to_full_rank = (None,) * (29 if np.__version__.startswith("1.") else 61)
    assert_same(call(SRC[up_to_full_rank]), call(SRC)[up_to_full_rank])
    assert_same(call(np.broadcast_to(SRC, (2, *SHAPE)))[1], call(SRC))


def test_empty_results():
    assert volume.resize(SRC[:0], (0, 2, 2)).shape == (0, 2, 2)
    assert volume.remap(SRC, POINTS[:, :, :0]).shape == (4, 0, 6)
    assert volume.warp_affine(SRC, np.empty((0, 4, 4)), inverse=False).shape == (0, *SHAPE)
    assert volume.resize_argmax(SRC[None], (2, 0, 2)).shape == (2, 0, 2)


@each_call
def test_true_is_one_in_any_byte_and_complex_numbers_in_either_order(call):
    odd = (noise(SHAPE) % 3).view(bool)
    plain = odd.view("u1") != 0
    assert_same(call(odd, interpolation="label"), call(plain, interpolation="label"))
    assert_same(call(odd, dtype="float32"), call(plain, dtype="float32"))
    numbers = noise(SHAPE, "c8")
    assert_same(call(byte_swapped(numbers), interpolation="nearest"), call(numbers, interpolation="nearest"))
