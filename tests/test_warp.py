"""Matrices: how the warps read them, and the functions that make and apply them."""

import numpy as np
import pytest
from support.arrays import noise, uniform
from support.checks import assert_refused, assert_same, between_guards, everywhere, variants
from support.geometry import BORDERS, INTERPOLATIONS, turn
from support.reference import assert_warped

import pyacl

IMAGE = noise((30, 41, 3))
AFFINE = turn((30, 41), (25, 50), scale=1.1)
PERSPECTIVE = turn((30, 41), (25, 50), tilt=(0.004, -0.003))
each_warp = pytest.mark.parametrize("warp", [pyacl.warp_affine, pyacl.warp_perspective])


def shift(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


@pytest.mark.parametrize(("warp", "matrix"), [(pyacl.warp_affine, AFFINE), (pyacl.warp_perspective, PERSPECTIVE)])
@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_a_matrix_maps_source_to_output(warp, matrix, dtype):
    image = noise(IMAGE.shape, dtype)
    assert_warped(everywhere(warp, image, matrix), image, np.linalg.inv(matrix))
    assert_warped(everywhere(warp, image, matrix, inverse=True), image, matrix)


@pytest.mark.parametrize("tilt", [(0, 0), (0.002, -0.001), (-0.01, 0.03)])
@pytest.mark.parametrize("border", ["constant", ("edge", "constant"), ("constant", "wrap")])
@pytest.mark.parametrize(
    ("dtype", "interpolation"), [("u1", "nearest"), pytest.param("f4", "cubic", marks=pytest.mark.slow)]
)
def test_a_small_image_on_a_wide_canvas(tilt, border, dtype, interpolation):
    image, options = noise(IMAGE.shape, dtype), {"interpolation": interpolation, "border": border, "fill": (1, 2, 3)}
    for angle, x, sign in [(0, 224.5, 1), (0, 1111, -1), (35, -10, 1), (120, 1290, -1)]:
        matrix = sign * np.vstack([pyacl.rotation_matrix((0, 0), angle)[:2], [*tilt, 1]]) @ shift(-x, -31.5)
        result = everywhere(
            pyacl.warp_perspective, image, matrix, shape=(75, 1301), inverse=True, threads=True, **options
        )
        assert_warped(result, image, matrix, **options)


def test_the_margins_of_a_canvas_in_a_tensor_and_left_transparent():
    matrix, shape, fmt = shift(700, 40), (100, 2100), pyacl.TensorFormat("CHW", scale=0.5, channels=(2, 0))
    expected = np.empty((*shape, 3), np.uint8)
    expected[...], expected[40:70, 700:741] = (1, 2, 3), IMAGE
    tensor = everywhere(pyacl.warp_affine, IMAGE, matrix, shape=shape, fill=(1, 2, 3), to=fmt)
    assert_same(tensor, pyacl.to_tensor(expected, fmt))
    canvas = noise((*shape, 3))
    expected[...], expected[40:70, 700:741] = canvas, IMAGE
    for _ in variants():
        assert_same(pyacl.warp_affine(IMAGE, matrix, border="transparent", out=canvas.copy()), expected)


def test_forms_of_a_matrix():
    matrix = np.array([[2, 1, -3], [-1, 2, 4], [0, 0, 1]])
    expected = pyacl.warp_affine(IMAGE, matrix.astype(float))
    for form in (matrix, matrix[:2], matrix.tolist(), matrix.astype(">f4"), np.asfortranarray(matrix[:2] * 1.0)):
        assert_same(pyacl.warp_affine(IMAGE, form), expected)


@each_warp
def test_shape_defaults_to_outs_and_then_the_sources(warp):
    assert warp(IMAGE, AFFINE).shape == (30, 41, 3)
    expected = warp(IMAGE, AFFINE, shape=(7, 9))
    assert expected.shape == (7, 9, 3)
    assert_same(warp(IMAGE, AFFINE, out=np.empty((7, 9, 3), "u1")), expected)
    assert_same(warp(IMAGE, AFFINE, shape=np.array([7, 9])), expected)
    planes = warp(IMAGE.transpose(2, 0, 1), AFFINE, layout="CHW", out=np.empty((3, 7, 9), "u1"))
    assert_same(planes, expected.transpose(2, 0, 1))


@each_warp
def test_shape_defaults_to_that_of_a_tensor(warp):
    fmt = pyacl.TensorFormat()
    expected = warp(IMAGE, AFFINE, shape=(7, 9), to=fmt)
    assert_same(warp(IMAGE, AFFINE, to=fmt, out=np.empty((1, 3, 7, 9), "f4")), expected)
    assert_same(warp(IMAGE, AFFINE, to=fmt, out=np.empty((3, 7, 9), "f4")), expected[0])


@each_warp
@pytest.mark.parametrize("shape", [(0, 5), (5, 0)], ids=str)
def test_an_empty_shape(warp, shape):
    assert warp(IMAGE, AFFINE, shape=shape).shape == (*shape, 3)


@each_warp
@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_whole_pixel_moves_are_exact_and_do_not_spread_a_nan(warp, interpolation, dtype):
    image = noise((70, 70, 3), dtype)
    if dtype != "u1":
        image[3, 66], image[40, 9] = np.nan, np.inf
    almost = np.array([[np.cos(np.pi / 2), 1, 0], [-1, np.cos(np.pi / 2), 69 + 3e-10], [0, 0, 1]])
    for matrix, expected in [
        (np.eye(3), image),
        (shift(-4e-10, 4e-10), image),
        (almost, np.rot90(image)),
        *[(pyacl.rotation_matrix((34.5, 34.5), 90 * k), np.rot90(image, k)) for k in (1, 2, 3)],
        ([[-1, 0, 69], [0, 1, 0], [0, 0, 1]], image[:, ::-1]),
        (shift(5, -3), np.pad(image[3:, :-5], ((0, 3), (5, 0), (0, 0)))),
    ]:
        assert_same(everywhere(warp, image, matrix, interpolation=interpolation), expected, any_nan=True)


@each_warp
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("zoom", [3, 7, 10])
def test_whole_coordinates_of_a_magnified_image_are_exact(warp, dtype, zoom):
    image = noise((6, 200), dtype)
    image[::2, ::2] = np.nan
    result = everywhere(warp, image, np.diag([zoom, zoom, 1]), shape=(6 * zoom, 200 * zoom))
    assert_same(result[::zoom, ::zoom], image, any_nan=True)


@each_warp
def test_an_exact_half_goes_up(warp):
    everywhere(warp, IMAGE, shift(0.5, 0.5), interpolation="nearest", expected=IMAGE)
    expected = np.roll(IMAGE, (-1, -1), (0, 1))
    everywhere(warp, IMAGE, shift(-0.5, -0.5), interpolation="nearest", border="wrap", expected=expected)


@pytest.mark.parametrize("border", BORDERS)
def test_a_zero_denominator_gives_the_fill(border):
    image, matrix = np.full((9, 9), 5, np.uint8), [[1, 0, -20], [0, 1, 0], [1, 0, -20]]
    result = everywhere(pyacl.warp_perspective, image, matrix, shape=(3, 70), inverse=True, border=border, fill=9)
    assert (result[:, 20] == 9).all() and (result[:, 21:] == 5).all()


@pytest.mark.parametrize("factor", [-1, 1e-150, 1e150, 3])
@pytest.mark.parametrize("inverse", [False, True])
def test_a_perspective_matrix_may_have_any_scale(factor, inverse):
    result = everywhere(pyacl.warp_perspective, IMAGE, PERSPECTIVE * factor, inverse=inverse)
    assert_warped(result, IMAGE, PERSPECTIVE if inverse else np.linalg.inv(PERSPECTIVE))


@each_warp
@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [1e-300, 3e4, 1e7, 3e9, 1e19, 1e300, 1.7e308])
def test_extreme_matrices_stay_inside_the_source(warp, border, size):
    image = np.full((9, 20, 3), 5, np.uint8)
    for matrix in ([[size, -size, 1], [1, size, 0], [0, 0, 1]], shift(size, -size)):
        options = {"inverse": True, "border": border, "fill": 5, "places": ("start", "end")}
        between_guards(warp, image, matrix, expected=image, **options)


@each_warp
def test_a_singular_matrix_that_needs_no_inverting(warp):
    result = warp(IMAGE, [[0, 0, 7], [0, 0, 4], [0, 0, 1]], inverse=True)
    assert (result == IMAGE[4, 7]).all()


@each_warp
def test_a_small_determinant_is_not_singular(warp):
    assert_same(warp(IMAGE, np.diag([1e-9, 1e-9, 1]), shape=(1, 1)), IMAGE[:1, :1])


@each_warp
@pytest.mark.parametrize(
    ("matrix", "error", "words"),
    [
        ([[1, 2, 0], [2, 4, 0], [0, 0, 1]], ValueError, "matrix singular"),
        ([[0.1, 0.2, 0], [0.3, 0.6, 0], [0, 0, 1]], ValueError, "matrix singular"),
        ([np.eye(3), np.diag([0, 1, 1])], ValueError, "matrix singular"),
        (shift(np.nan, 0), ValueError, "matrix finite"),
        (shift(0, np.inf), ValueError, "matrix finite"),
        (np.eye(2), ValueError, "matrix 2 3"),
        (np.eye(4), ValueError, "matrix 4 3"),
        (np.ones(6), ValueError, "matrix 6"),
        (np.eye(3)[None, None], ValueError, "matrix"),
        (np.eye(3) + 0j, TypeError, "matrix complex"),
        (np.ma.array(np.eye(3)), TypeError, "matrix masked"),
        (None, (TypeError, ValueError), "matrix"),
    ],
)
def test_matrices_that_are_refused(warp, matrix, error, words):
    assert_refused(error, words, warp, IMAGE, matrix, out=IMAGE.copy())


def test_each_warp_refuses_the_others_matrix():
    assert_refused(ValueError, "matrix row", pyacl.warp_affine, IMAGE, PERSPECTIVE)
    assert_refused(ValueError, "matrix 3", pyacl.warp_perspective, IMAGE, AFFINE[:2])


@each_warp
@pytest.mark.parametrize("shape", [(30, 41, 3), (30,), 30, (-1, 41), (30.0, 41.5), "ab", (2**70, 1)], ids=str)
def test_shape_is_exactly_height_and_width(warp, shape):
    assert_refused((TypeError, ValueError), "shape", warp, IMAGE, AFFINE, shape=shape, out=IMAGE.copy())


class TestRotationMatrix:
    def test_turns_counter_clockwise_about_the_centre(self):
        matrix = pyacl.rotation_matrix((10, 20), 30, 2)
        assert (matrix.shape, matrix.dtype) == ((3, 3), np.float64)
        np.testing.assert_allclose(matrix @ [10, 20, 1], [10, 20, 1])
        np.testing.assert_allclose(matrix @ [11, 20, 1], [10 + 3**0.5, 19, 1])  # y points down

    @pytest.mark.parametrize("turns", [*range(-5, 6), 4 * 10**9 + 1])
    def test_is_exact_at_quarter_turns(self, turns):
        expected = np.linalg.matrix_power(np.array([[0, 1, -1], [-1, 0, 4], [0, 0, 1]]), turns % 4)
        assert pyacl.rotation_matrix((1.5, 2.5), 90.0 * turns).tolist() == expected.tolist()

    @pytest.mark.parametrize(
        ("arguments", "name"),
        [(((1, 2, 3), 0), "center"), ((5, 0), "center"), (((0, 0), np.nan), "angle"), (((0, 0), 0, np.inf), "scale")],
    )
    def test_refuses(self, arguments, name):
        assert_refused((TypeError, ValueError), name, pyacl.rotation_matrix, *arguments)


class TestPointsAndBoxes:
    @pytest.mark.parametrize("matrix", [AFFINE, AFFINE[:2], PERSPECTIVE])
    @pytest.mark.parametrize("shape", [(2,), (5, 2), (3, 4, 2), (0, 2)], ids=str)
    def test_points(self, matrix, shape):
        points = uniform(shape, 0, 40)
        moved = points @ matrix[:, :2].T + matrix[:, 2]
        expected = moved[..., :2] / moved[..., 2:] if len(matrix) == 3 else moved
        np.testing.assert_allclose(pyacl.transform_points(points, matrix), expected, atol=1e-12)
        np.testing.assert_allclose(pyacl.transform_points(expected, matrix, inverse=True), points, atol=1e-11)

    def test_integer_points_are_not_rounded(self):
        assert pyacl.transform_points([[1, 2]], shift(0.5, 0.25)).tolist() == [[1.5, 2.25]]

    def test_a_point_and_a_box_follow_their_pixels(self):
        image, matrix = np.zeros((9, 14), np.uint8), pyacl.rotation_matrix((4, 4), 90)
        image[2:4, 1:7] = 1
        rows, columns = np.nonzero(pyacl.warp_affine(image, matrix))
        box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert pyacl.transform_boxes([1, 2, 7, 4], matrix).tolist() == box
        assert pyacl.transform_boxes([box], matrix, inverse=True).tolist() == [[1, 2, 7, 4]]
        assert pyacl.transform_points([6, 2], matrix).tolist() == box[:2]

    def test_a_box_surrounds_all_four_corners(self):
        boxes = pyacl.transform_boxes(np.tile([0, 0, 11, 11], (2, 3, 1)), pyacl.rotation_matrix((5, 5), 45))
        np.testing.assert_allclose(boxes, np.tile(5.5 + 5.5 * 2**0.5 * np.array([-1, -1, 1, 1]), (2, 3, 1)))

    def test_a_box_across_the_horizon_has_no_bounds(self):
        box = pyacl.transform_boxes([0, 0, 40, 10], [[1, 0, 0], [0, 1, 0], [1, 0, -20]])
        assert box.tolist() == [-np.inf, -np.inf, np.inf, np.inf]

    def test_matrices_pair_with_the_first_axis(self):
        points, matrices = uniform((2, 5, 2), 0, 40), np.stack([AFFINE, PERSPECTIVE])
        expected = np.stack([pyacl.transform_points(points[i], matrices[i]) for i in range(2)])
        assert_same(pyacl.transform_points(points, matrices), expected)
        assert_refused(ValueError, "points 2", pyacl.transform_points, np.ones((3, 5, 2)), matrices)

    def test_no_boxes(self):
        assert pyacl.transform_boxes(np.empty((0, 4)), AFFINE).shape == (0, 4)

    @pytest.mark.parametrize(("name", "length"), [("points", 2), ("boxes", 4)])
    def test_refuses(self, name, length):
        function, good = getattr(pyacl, f"transform_{name}"), np.ones((5, length))
        assert_refused(ValueError, f"{name} 3 {length}", function, np.ones((5, 3)), AFFINE)
        assert_refused(TypeError, f"{name} masked", function, np.ma.array(good), AFFINE)
        assert_refused(ValueError, "matrix", function, good, np.eye(4))
        assert_refused(ValueError, "matrix finite", function, good, shift(np.nan, 0))
        assert_refused(ValueError, "matrix singular", function, good, np.diag([1, 0, 1]), inverse=True)
