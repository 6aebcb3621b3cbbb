"""Agreement with SciPy, OpenCV, Pillow and PyTorch on photographs. test_peer_claims.py sweeps sizes."""

import numpy as np
import pytest
from support.checks import assert_same
from support.geometry import lens_maps, turn

import pyacl

pytestmark = pytest.mark.slow
each_size = pytest.mark.parametrize("shape", [(224, 224), (97, 211), (33, 40), (640, 777)], ids=str)
OPENCV_BORDERS = {
    "constant": "BORDER_CONSTANT",
    "edge": "BORDER_REPLICATE",
    "reflect": "BORDER_REFLECT_101",
    "symmetric": "BORDER_REFLECT",
    "wrap": "BORDER_WRAP",
}
SCIPY_BORDERS = dict(zip(OPENCV_BORDERS, ("grid-constant", "nearest", "mirror", "reflect", "grid-wrap"), strict=False))


@pytest.fixture(scope="module", params=["astronaut", "camera", "coffee"])
def photo(request):
    return getattr(pytest.importorskip("skimage.data"), request.param)()


@pytest.fixture
def cv2():
    return pytest.importorskip("cv2")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def distance(a, b):
    assert a.shape == np.shape(b)
    return np.abs(a.astype(np.float64) - b)


def as_nchw(photo):
    return np.atleast_3d(photo).transpose(2, 0, 1)[None].astype(np.float32)


@pytest.mark.parametrize("border", SCIPY_BORDERS)
def test_scipy_map_coordinates(photo, border):
    plane = as_nchw(photo)[0, 0].astype(np.float64)
    x, y = lens_maps((100, 150), plane.shape, "f8", strength=0.6)
    map_coordinates = pytest.importorskip("scipy.ndimage").map_coordinates
    expected = map_coordinates(plane, [y, x], order=1, mode=SCIPY_BORDERS[border], cval=7)
    assert distance(pyacl.remap(plane, x, y, border=border, fill=7), expected).max() < 1e-9


@pytest.mark.parametrize("border", OPENCV_BORDERS)
def test_opencv_remap(photo, cv2, border):
    # OpenCV before version 5 rounds coordinates to 32nds.
    x, y = [np.round(m * 32) / 32 for m in lens_maps((200, 300), photo.shape[:2])]
    expected = cv2.remap(photo, x, y, cv2.INTER_LINEAR, borderMode=getattr(cv2, OPENCV_BORDERS[border]))
    result = pyacl.remap(photo, x, y, border=border)
    assert distance(result, expected).max() <= 1
    assert_same(pyacl.remap(photo, *cv2.convertMaps(x, y, cv2.CV_16SC2), border=border), result)


def test_opencv_warps(photo, cv2):
    affine = cv2.getRotationMatrix2D((200, 180), 17, 1.1)
    np.testing.assert_allclose(pyacl.rotation_matrix((200, 180), 17, 1.1)[:2], affine)
    tilted = turn(photo.shape[:2], (300, 400), tilt=(2e-4, -1e-4))
    tolerance = 1 if int(cv2.__version__.split(".")[0]) >= 5 else 8
    for warp, peer, matrix in [
        (pyacl.warp_affine, cv2.warpAffine, affine),
        (pyacl.warp_perspective, cv2.warpPerspective, tilted),
    ]:
        assert distance(warp(photo, matrix, shape=(300, 400)), peer(photo, matrix, (400, 300))).max() <= tolerance


@pytest.mark.parametrize(("interpolation", "mode"), [("linear", "bilinear"), ("cubic", "bicubic")])
def test_torch_grid_sample(photo, torch, interpolation, mode):
    src, (height, width) = as_nchw(photo).astype(np.float64), photo.shape[:2]
    points = np.stack(lens_maps((100, 150), (height, width), "f8"), -1)[None]
    grid = torch.from_numpy((2 * points + 1) / (width, height) - 1)
    expected = torch.nn.functional.grid_sample(torch.from_numpy(src), grid, mode, align_corners=False)
    assert distance(pyacl.remap(src, points, interpolation=interpolation, layout="NCHW"), expected.numpy()).max() < 1e-9


def test_torch_channel_shuffle(torch):
    a = torch.arange(2 * 12 * 15.0).reshape(2, 12, 3, 5)
    assert_same(pyacl.channel_shuffle(a, 3), torch.nn.functional.channel_shuffle(a, 3).numpy())


@each_size
@pytest.mark.parametrize(("interpolation", "resample"), [("linear", "BILINEAR"), ("catmull_rom", "BICUBIC")])
@pytest.mark.parametrize("box", [None, (30.5, 20.25, 399, 350.75)], ids=str)
def test_pillow_resize(photo, shape, interpolation, resample, box):
    pillow = pytest.importorskip("PIL.Image")
    expected = np.asarray(pillow.fromarray(photo).resize(shape[::-1], pillow.Resampling[resample], box))
    errors = distance(pyacl.resize(photo, shape, interpolation=interpolation, box=box), expected)
    assert errors.max() <= 2 and (errors <= 1).mean() >= 0.999


@each_size
@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_opencv_resize(photo, cv2, shape, interpolation):
    expected = cv2.resize(photo, shape[::-1], interpolation=getattr(cv2, f"INTER_{interpolation.upper()}"))
    assert distance(pyacl.resize(photo, shape, interpolation=interpolation, antialias=False), expected).max() <= 1


@pytest.mark.parametrize("shape", [(256, 256), (200, 300), (97, 211), (33, 40)], ids=str)
def test_opencv_area(photo, cv2, shape):
    expected = cv2.resize(photo, shape[::-1], interpolation=cv2.INTER_AREA)
    assert distance(pyacl.resize(photo, shape, interpolation="area"), expected).max() <= 1


def test_pillow_resize_then_center_crop(photo):
    image = photo[:333, :447]
    scaled = pytest.importorskip("PIL.Image").fromarray(image).resize((343, 256), 2)  # bilinear, short side to 256
    result = pyacl.resize(image, (224, 224), box=pyacl.center_crop_box((333, 447)))
    errors = distance(result, np.asarray(scaled)[16:240, 60:284])
    assert errors.max() <= 2 and (errors <= 1).mean() >= 0.999
