"""estimate_matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import uniform
from support.checks import assert_refused

import pyacl
from pyacl import estimate_matrix, transform_points

LEAST = {"similarity": 2, "affine": 3, "perspective": 4}
SQUARE = np.array([[0, 0], [100, 0], [100, 100], [0, 100]])
each_kind = pytest.mark.parametrize("kind", LEAST)


def some_matrix(kind, rng):
    matrix = pyacl.rotation_matrix(rng.uniform(0, 100, 2), rng.uniform(0, 360), rng.uniform(0.3, 3))
    if kind != "similarity":
        matrix = matrix @ [[rng.choice([-1, 1]), rng.uniform(-1, 1), 0], [0, rng.uniform(0.5, 2), 0], [0, 0, 1]]
    if kind == "perspective":
        matrix[2, :2] = rng.uniform(-3e-3, 3e-3, 2)
    return matrix


def some_points(count, rng):
    """Near the corners of a square first, so that no few of them are close to a line."""
    return np.vstack([SQUARE + rng.uniform(-20, 20, (4, 2)), rng.uniform(0, 100, (count, 2))])[:count]


def noisy_pairs(kind, seed):
    rng = np.random.default_rng(seed)
    points = some_points(rng.integers(LEAST[kind] + 1, 40), rng)
    return points, transform_points(points, some_matrix(kind, rng)) + rng.normal(0, 1, points.shape)


def cost(matrix, source, target):
    return np.square(transform_points(source, matrix) - target).sum()


@each_kind
class TestFits:
    @given(seed=st.integers(0, 2**32), extra=st.integers(0, 9))
    def test_exact_pairs_give_their_matrix(self, kind, seed, extra):
        rng = np.random.default_rng(seed)
        matrix, points = some_matrix(kind, rng), some_points(LEAST[kind] + extra, rng)
        found = estimate_matrix(points, transform_points(points, matrix), kind)
        np.testing.assert_allclose(found, matrix, 1e-8, 1e-8)
        assert found[2, 2] == 1 and (kind == "perspective" or not found[2, :2].any())

    def test_no_matrix_nearby_is_better(self, kind):
        for seed in range(20):
            source, target = noisy_pairs(kind, seed)
            found, rng = estimate_matrix(source, target, kind), np.random.default_rng(seed)
            for _ in range(10):
                nudge = 1e-5 * (some_matrix(kind, rng) - np.diag([0, 0, 1]))
                assert min(cost(found + step, source, target) for step in (nudge, -nudge)) > cost(found, source, target)

    @pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e100, 0), (1, 5e6)])
    def test_any_units_and_origin(self, kind, scale, shift):
        source, target = noisy_pairs(kind, 0)
        expected = transform_points(source, estimate_matrix(source, target, kind))
        source, target = source * scale + shift, target * scale + shift
        moved = transform_points(source, estimate_matrix(source, target, kind))
        np.testing.assert_allclose((moved - shift) / scale, expected, 0, 1e-4)

    def test_leading_axes_broadcast(self, kind):
        five = np.vstack([SQUARE, [40, 60]])
        source, target = five + uniform((3, 1, 5, 2), -9, 9), five + uniform((4, 5, 2), -9, 9, seed=1)
        found = estimate_matrix(source, target, kind)
        assert (found.shape, found.dtype) == ((3, 4, 3, 3), np.float64)
        for i, j in np.ndindex(3, 4):
            np.testing.assert_allclose(found[i, j], estimate_matrix(source[i, 0], target[j], kind), 1e-6, 1e-6)
        assert estimate_matrix(source[:0], target, kind).shape == (0, 4, 3, 3)

    @pytest.mark.parametrize("dtype", ["u1", ">i4", "f2", "f4"])
    def test_any_real_dtype(self, kind, dtype):
        found = estimate_matrix(SQUARE.astype(dtype), (SQUARE * 2 + 7).tolist(), kind)
        np.testing.assert_allclose(found, [[2, 0, 7], [0, 2, 7], [0, 0, 1]], atol=1e-12)


def test_a_similarity_never_mirrors():
    for seed in range(20):
        points = uniform((5, 2), 0, 100, seed=seed)
        (a, b), (c, d) = estimate_matrix(points, points * (-1, 1), "similarity")[:2, :2]
        assert a == d and b == -c


@pytest.mark.parametrize("origin", [-1, 0, 1e-3])
@pytest.mark.parametrize("count", [4, 9])
def test_denominators_are_positive_wherever_the_horizon_is(origin, count):
    points = some_points(count, np.random.default_rng(0)) + 200
    target = transform_points(points, [[1, 0, 5], [0, 1, 9], [0.01, 0, origin]])
    found = estimate_matrix(points, target, "perspective")
    assert (points @ found[2, :2] + found[2, 2] > 0).all()
    np.testing.assert_allclose(transform_points(points, found), target, 1e-9)


class TestRefusals:
    @each_kind
    def test_too_few_points(self, kind):
        for count in (0, LEAST[kind] - 1):
            assert_refused(
                ValueError, f"{kind} least {LEAST[kind]}", estimate_matrix, SQUARE[:count], SQUARE[:count], kind
            )

    @pytest.mark.parametrize("dtype", ["f8", "f4"])
    @pytest.mark.parametrize(
        ("kind", "points"),
        [
            *[(kind, np.full((4, 2), 0.1)) for kind in LEAST],
            *[(kind, SQUARE * [[1], [1], [np.nan], [1]]) for kind in LEAST],
            *[(kind, np.outer([0, 1, 2.3, 7], [0.1, 0.7]) + 1000.1) for kind in ("affine", "perspective")],
            ("perspective", [[0.1, 0.7], [0.2, 1.4], [0.3, 2.1], [5, 0]]),
            ("perspective", SQUARE[[0, 1, 2, 2]]),
            ("perspective", SQUARE[[0, 1, 3, 2]]),
            ("affine", SQUARE[[0, 1, 3, 2]]),
            ("similarity", SQUARE[::-1]),
        ],
    )
    def test_degenerate_points_on_either_side(self, kind, points, dtype):
        batch = np.array([[SQUARE] * 3] * 2, dtype)
        batch[1, 2] = points
        for place, given_points in (("index (1, 2)", batch), ("index 2", batch[1]), ("", batch[1, 2])):
            assert_refused(ValueError, f"src_points {place}", estimate_matrix, given_points, SQUARE, kind)
            assert_refused(ValueError, f"dst_points {place}", estimate_matrix, SQUARE, given_points, kind)

    def test_a_line_and_one_point_fix_no_homography(self):
        points = [[0, 0], [1, 1], [2, 2], [3, 3], [5, 0]]
        assert_refused(ValueError, "degenerate line", estimate_matrix, points, points, "perspective")

    @pytest.mark.parametrize(
        ("error", "words", "arguments"),
        [
            (ValueError, "kind 'rigid' affine similarity perspective", (SQUARE, SQUARE, "rigid")),
            (ValueError, "src_points (4, 3) K", (np.ones((4, 3)), SQUARE)),
            (ValueError, "dst_points (2,) K", (SQUARE, [1, 2])),
            (ValueError, "(4, 2) (1, 2) same number", (SQUARE, SQUARE[:1])),
            (ValueError, "broadcast", ([SQUARE] * 2, [SQUARE] * 3)),
            (ValueError, "range", (SQUARE * 1e-300, SQUARE * 1e300)),
            (TypeError, "src_points complex", (SQUARE * 1j, SQUARE)),
            (TypeError, "dst_points masked", (SQUARE, np.ma.array(SQUARE))),
        ],
    )
    def test_bad_input(self, error, words, arguments):
        assert_refused(error, words, estimate_matrix, *arguments)


@pytest.mark.slow
class TestPeers:
    def test_opencv_on_the_fewest_points(self):
        cv2 = pytest.importorskip("cv2")
        for seed in range(200):
            source, target = (some_points(4, np.random.default_rng([seed, side])).astype("f4") for side in (0, 1))
            expected = cv2.getAffineTransform(source[:3], target[:3])
            np.testing.assert_allclose(estimate_matrix(source[:3], target[:3])[:2], expected, 1e-7, 1e-7)
            expected = cv2.getPerspectiveTransform(source, target)
            np.testing.assert_allclose(estimate_matrix(source, target, "perspective"), expected, 1e-4, 1e-4)

    def test_opencv_finds_no_better_homography(self):
        cv2 = pytest.importorskip("cv2")
        for seed in range(200):
            source, target = noisy_pairs("perspective", seed)
            ours, theirs = estimate_matrix(source, target, "perspective"), cv2.findHomography(source, target)[0]
            assert cost(ours, source, target) <= cost(theirs, source, target) * (1 + 1e-9)
            np.testing.assert_allclose(transform_points(source, ours), transform_points(source, theirs), 0, 0.01)

    def test_scikit_image_finds_the_same_similarity(self):
        transform = pytest.importorskip("skimage.transform")
        for seed in range(200):
            source, target = noisy_pairs("affine", seed)
            expected = transform.estimate_transform("similarity", source, target).params
            np.testing.assert_allclose(estimate_matrix(source, target, "similarity"), expected, 1e-8, 1e-8)
