"""The kernels of transform_points and transform_boxes, against the same arithmetic in NumPy."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import BLENDED_DTYPES, PLACES, byte_swapped, guarded, noise, uniform, views
from support.checks import assert_same, everywhere, variants
from support.geometry import turn
from support.routes import routes_of

import pyacl

TILTED = turn((200, 300), (100, 150), tilt=(-4e-3, 2e-3))  # its horizon runs through the rows below
MATRICES = np.array([TILTED, np.eye(3), -turn((9, 9), (9, 9), 2)])


def projected(x, y, matrix):
    across, down, depth = (row[0] * x + (row[1] * y + row[2]) for row in matrix)
    return across / depth, down / depth, depth


def reference(rows, matrix):
    rows = rows.astype("f8")
    with np.errstate(all="ignore"):
        if rows.shape[-1] == 2:
            return np.stack(projected(rows[..., 0], rows[..., 1], matrix)[:2], -1)
        x, y, depth = projected(rows[..., [0, 2, 0, 2]] - 0.5, rows[..., [1, 1, 3, 3]] - 0.5, matrix)
    boxes = np.stack([x.min(-1), y.min(-1), x.max(-1), y.max(-1)], -1) + 0.5
    boxes[(depth.min(-1) <= 0) & (depth.max(-1) >= 0)] = -np.inf, -np.inf, np.inf, np.inf
    return boxes


def moved(rows, matrix):
    return (pyacl.transform_points if rows.shape[-1] == 2 else pyacl.transform_boxes)(rows, matrix)


@pytest.mark.parametrize("length", [2, 4], ids=["points", "boxes"])
class TestRows:
    @pytest.mark.parametrize("dtype", ["f8", "f4"])
    def test_every_count_up_to_the_end_of_memory(self, length, dtype):
        for count in (*range(1, 20), 255, 256, 257, 600):
            rows = noise((count, length), dtype)
            for place in PLACES:
                everywhere(moved, guarded(rows, place), TILTED, expected=reference(rows, TILTED))

    @pytest.mark.parametrize("dtype", [*BLENDED_DTYPES, "i8", "u8"])
    def test_any_dtype_strides_and_byte_order(self, length, dtype):
        rows = noise((3, 19, length), dtype)
        for view in (rows, byte_swapped(rows), np.broadcast_to(rows[:1, :, :1], rows.shape), *views(rows)):
            assert_same(moved(view, TILTED), reference(np.array(view, order="C"), TILTED))

    @pytest.mark.parametrize("shape", [(), (21, 1), (1, 21), (3, 1, 7), (3, 2, 1, 5), (3, 0)], ids=str)
    def test_any_leading_axes(self, length, shape):
        rows = noise((*shape, 6), "f8")[..., :length]  # as detectors give them, before a score and a class
        for view in (rows, rows.copy()):
            everywhere(moved, view, TILTED, expected=reference(rows, TILTED))

    @pytest.mark.parametrize("shape", [(3,), (1,), (3, 11), (1, 11), (3, 2, 300), (1, 2, 5)], ids=str)
    @pytest.mark.parametrize("dtype", ["f8", "i2"])
    def test_a_matrix_for_each_of_the_first_axis(self, length, shape, dtype):
        rows = noise((*shape, length), dtype)
        expected = np.stack([reference(rows[n % len(rows)], matrix) for n, matrix in enumerate(MATRICES)])
        everywhere(moved, rows, MATRICES, expected=expected)
        assert_same(moved(rows, MATRICES[:1]), reference(rows, TILTED))
        assert moved(rows[:1], MATRICES[:0]).shape == (0, *rows.shape[1:])

    @pytest.mark.pool
    @pytest.mark.parametrize("dtype", ["f8", "f4"])
    def test_threads_split_the_rows_anywhere(self, length, dtype):
        rows = noise((3, 70_001, length), dtype)
        expected = np.stack([reference(*pair) for pair in zip(rows, MATRICES)])
        everywhere(moved, rows, MATRICES, expected=expected, threads=True)

    def test_routes(self, length):
        rows = noise((9, 1, length), "f8")
        assert routes_of(lambda: moved(rows, TILTED))[1] == {"coordinates.dense_rows"}
        for other in (rows[::2], rows.astype("f4"), byte_swapped(rows), guarded(rows, "odd")):
            assert routes_of(lambda other=other: moved(other, TILTED))[1] == {"coordinates.buffered_rows"}

    @given(
        special=st.lists(st.floats() | st.sampled_from([0.5, -0.0, 1.5]), min_size=1, max_size=12),
        terms=st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0, 1, -1]), min_size=9, max_size=9),
        seed=st.integers(0, 99),
    )
    def test_any_values(self, length, special, terms, seed):
        rows, matrix = uniform((19, length), -3, 3, seed=seed), np.reshape(terms, (3, 3)).astype("f8")
        rows.flat[noise((len(special),), seed=seed) % rows.size] = special
        for _ in variants():
            assert_same(moved(rows, matrix), reference(rows, matrix), any_nan=True)


def test_pickles_of_the_first_release_find_them():
    assert pickle.loads(b"cpyacl._matrices\ntransform_points\n.") is pyacl.transform_points
    assert pickle.loads(b"cpyacl._matrices\ntransform_boxes\n.") is pyacl.transform_boxes


@pytest.mark.slow
def test_opencv_moves_points_alike():
    cv2 = pytest.importorskip("cv2")
    for seed in range(50):
        points, matrix = uniform((seed + 1, 1, 2), 0, 999, seed=seed), np.eye(3) + uniform((3, 3), 0, 1, seed=seed)
        np.testing.assert_allclose(
            pyacl.transform_points(points, matrix), cv2.perspectiveTransform(points, matrix), 1e-12
        )
