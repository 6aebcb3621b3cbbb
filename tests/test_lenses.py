"""undistort_maps."""

import hashlib

import numpy as np
import pytest
from support.arrays import uniform
from support.checks import assert_refused, assert_same, variants

import pyacl

CAMERA = np.array([[91.0, 0, 64.2], [0, 90.5, 35.8], [0, 0, 1]])
SHAPE = (72, 127)
LARGEST_TERMS = np.array([0.3, 0.1, 0.01, 0.01, 0.02, 0.1, 0.03, 0.01, 0.01, 0.003, 0.01, 0.003, 0.05, 0.05])
each_lens = pytest.mark.parametrize(("model", "count"), [*[("pinhole", n) for n in (4, 5, 8, 12, 14)], ("fisheye", 4)])


def coefficients(count, seed=0):
    return (uniform((14,), -1, 1, seed=seed) * LARGEST_TERMS)[:count]


def maps(camera=CAMERA, distortion=(0.1, 0, 0, 0), shape=SHAPE, **options):
    return np.stack(pyacl.undistort_maps(camera, distortion, shape, **options))


def test_the_maps_are_plain_float32_arrays():
    for shape in (SHAPE, (1, 1), (0, 5), (5, 0)):
        for one in pyacl.undistort_maps(CAMERA, np.zeros(5), shape):
            assert (type(one), one.shape, one.dtype, one.flags.c_contiguous) == (np.ndarray, shape, np.float32, True)


def test_no_distortion_moves_nothing():
    np.testing.assert_allclose(maps(distortion=np.zeros(14)), np.indices(SHAPE)[::-1], atol=1e-12)


def test_the_pinhole_formula():
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = distortion = coefficients(12)
    y, x = (np.indices(SHAPE) - np.reshape([35.8, 64.2], (2, 1, 1))) / np.reshape([90.5, 91], (2, 1, 1))
    r2 = x**2 + y**2
    radial = (1 + k1 * r2 + k2 * r2**2 + k3 * r2**3) / (1 + k4 * r2 + k5 * r2**2 + k6 * r2**3)
    across = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x**2) + s1 * r2 + s2 * r2**2
    down = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y**2) + s3 * r2 + s4 * r2**2
    np.testing.assert_allclose(maps(distortion=distortion), [91 * across + 64.2, 90.5 * down + 35.8], 1e-7, 1e-9)


@pytest.mark.parametrize("focal", [1e6, 50, 1e-3])
def test_the_fisheye_formula_at_every_angle(focal):
    terms, view = coefficients(4), [[focal, 0, 60], [0, focal, 30], [0, 0, 1]]
    y, x = (np.indices(SHAPE) - np.reshape([30, 60], (2, 1, 1))) / focal
    angle, direction = np.arctan(np.hypot(x, y)), np.arctan2(y, x)
    radius = angle * np.polyval([*terms[::-1], 1], angle**2)
    expected = [91 * radius * np.cos(direction) + 64.2, 90.5 * radius * np.sin(direction) + 35.8]
    np.testing.assert_allclose(maps(distortion=terms, model="fisheye", new_camera_matrix=view), expected, 1e-7, 1e-7)


def test_what_is_behind_a_fisheye_reads_the_fill():
    x, y = maps(model="fisheye", rotation=(0, np.pi / 2, 0))
    result = pyacl.remap(np.ones((9, 9), "u1"), x, y, border="edge", fill=7)
    assert (result[:, :65] == 7).all() and (result[:, 65:] == 1).all()


@pytest.mark.pool
@each_lens
@pytest.mark.parametrize("rotation", [None, (0.1, 1.2, -0.3)])
def test_the_same_bytes_everywhere(model, count, rotation):
    options = {"distortion": coefficients(count), "model": model, "rotation": rotation}
    pyacl.set_isa("scalar")
    whole = maps(shape=(400, 419), **options)
    for _ in variants(threads=True):
        for height, width in ((400, 419), (2, 1), (3, 16), (1, 39)):
            assert_same(maps(shape=(height, width), **options), whole[:, :height, :width].copy(), any_nan=True)


@pytest.mark.parametrize(
    ("model", "count", "checksum"), [("pinhole", 14, "c3fec497c900fae4"), ("fisheye", 4, "48d2838e0e290ca3")]
)
def test_the_same_bytes_on_every_platform(model, count, checksum):
    result = maps(distortion=coefficients(count), model=model, rotation=(0.1, 0.2, -0.3))
    assert hashlib.sha256(result.tobytes()).hexdigest()[:16] == checksum


def test_the_forms_of_the_arguments():
    terms, expected = coefficients(5), maps(distortion=coefficients(5))
    for distortion in (terms.tolist(), terms[None], terms[:, None], terms.astype(">f8"), [*terms, 0, 0, 0]):
        assert_same(maps(distortion=distortion), expected)
    for view in (CAMERA, np.column_stack([CAMERA, (-40, 0, 0)])):
        for rotation in (np.eye(3), np.zeros((3, 1))):
            assert_same(maps(distortion=terms, new_camera_matrix=view, rotation=rotation), expected)


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        *[(ValueError, f"distortion ({n},) 4 5 8 12 14", {"distortion": np.zeros(n)}) for n in (0, 3, 6, 15)],
        (ValueError, "distortion (5,) 4 fisheye", {"distortion": np.zeros(5), "model": "fisheye"}),
        (ValueError, "distortion row", {"distortion": np.zeros((2, 4))}),
        (ValueError, "distortion finite", {"distortion": [0, np.nan, 0, 0]}),
        (ValueError, "distortion angle", {"distortion": [1e308] * 14}),
        (TypeError, "distortion", {"distortion": None}),
        (TypeError, "distortion masked", {"distortion": np.ma.zeros(4)}),
        (ValueError, "model 'equirect' pinhole fisheye", {"model": "equirect"}),
        (ValueError, "camera_matrix 3x3", {"camera": CAMERA[:2]}),
        (ValueError, "camera_matrix fx", {"camera": CAMERA.T}),
        (ValueError, "camera_matrix fx", {"camera": np.diag([0, 1, 1])}),
        (ValueError, "camera_matrix finite", {"camera": CAMERA + np.inf}),
        (ValueError, "new_camera_matrix 3x4", {"new_camera_matrix": np.eye(4)}),
        (ValueError, "new_camera_matrix inverse", {"new_camera_matrix": np.ones((3, 3))}),
        (ValueError, "rotation 3x3 vector", {"rotation": np.eye(2)}),
        (ValueError, "rotation inverse", {"rotation": np.zeros((3, 3))}),
        (ValueError, "rotation angle", {"rotation": (1e200, 0, 0)}),
        (ValueError, "shape height", {"shape": (72, 127, 3)}),
        (TypeError, "shape integers", {"shape": (72.0, 127.0)}),
    ],
)
def test_bad_input(error, words, options):
    assert_refused(error, words, maps, **options)


@pytest.mark.slow
@each_lens
def test_beside_opencv(model, count):
    cv2 = pytest.importorskip("cv2")
    peer = cv2.fisheye.initUndistortRectifyMap if model == "fisheye" else cv2.initUndistortRectifyMap
    for seed in range(60):
        rng = np.random.default_rng(seed)
        height, width = (2160, 3840) if seed == 0 else rng.integers(1, 500, 2).tolist()
        camera, view = np.eye(3), np.eye(3, 3 + seed % 2)
        for matrix in (camera, view):
            focal = max(height, width) * rng.uniform(0.7, 1.5)
            matrix[0, :3] = focal, rng.uniform(-1, 1), width * rng.uniform(0.4, 0.6)
            matrix[1, 1:3] = focal * rng.uniform(0.9, 1.1), height * rng.uniform(0.4, 0.6)
        axis = rng.uniform(-1, 1, 3) * (1.5 if model == "fisheye" else 0.1) * (seed % 3 > 0)
        rotation, distortion = cv2.Rodrigues(axis)[0], coefficients(count, seed)
        expected = peer(camera, distortion, rotation, view, (width, height), cv2.CV_32FC1)
        options = {"model": model, "new_camera_matrix": view, "rotation": axis if seed % 4 else rotation}
        np.testing.assert_allclose(maps(camera, distortion, (height, width), **options), expected, 0, 0.001)
