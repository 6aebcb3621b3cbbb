"""What docs/volumes.md says about SciPy, SimpleITK, nibabel and PyTorch, over many inputs."""

import numpy as np
import pytest
from support.arrays import noise, uniform
from support.volumes import scattered, turn

from pyacl import volume

SCIPY_MODES = {
    "constant": "grid-constant",
    "edge": "nearest",
    "reflect": "mirror",
    "symmetric": "reflect",
    "wrap": "grid-wrap",
}
SCIPY_ORDERS = {"nearest": 0, "linear": 1, "bspline3": 3}
LARGEST = 300  # of noise


def cases(dtype="f4", count=6):
    """Yield a source, a matrix whose coordinates meet no ties, and an output's shape."""
    for seed in range(count):
        shape, output = (tuple(uniform((3,), 8, 20, "i8", seed + k).tolist()) for k in (10, 20))
        matrix = turn(shape, uniform((3,), -90, 90, seed=seed), 0.7 + seed / 6, output=output)
        yield noise(shape, dtype, seed), matrix + uniform((3, 4), 0, 1e-3, seed=seed), output


def assert_close(ours, theirs, share=1e-5):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=share * LARGEST)


@pytest.mark.parametrize("border", SCIPY_MODES)
@pytest.mark.parametrize("interpolation", SCIPY_ORDERS)
def test_scipy_warps(interpolation, border):
    ndimage = pytest.importorskip("scipy.ndimage")
    theirs = {"order": SCIPY_ORDERS[interpolation], "mode": SCIPY_MODES[border], "cval": 50}
    ours = {"interpolation": interpolation, "border": border, "fill": 50}
    for src, matrix, shape in cases():
        expected = ndimage.affine_transform(src, matrix[:, :3], matrix[:, 3], shape, **theirs)
        assert_close(volume.warp_affine(src, matrix, inverse=True, shape=shape, **ours), expected)
        points = scattered(shape, src.shape, margin=25)
        assert_close(volume.remap(src, points, **ours), ndimage.map_coordinates(src, points, **theirs))


@pytest.mark.parametrize("interpolation", ["linear", "bspline3"])
def test_scipy_zoom(interpolation):
    ndimage = pytest.importorskip("scipy.ndimage")
    for src, _, shape in cases():
        zoom = np.divide(shape, src.shape)
        expected = ndimage.zoom(src, zoom, order=SCIPY_ORDERS[interpolation], mode="nearest", grid_mode=True)
        assert_close(volume.resize(src, shape, interpolation=interpolation, antialias=False), expected)


@pytest.mark.parametrize(
    ("interpolation", "name", "border"),
    [
        ("nearest", "sitkNearestNeighbor", "cutoff"),
        ("linear", "sitkLinear", "cutoff"),
        ("label", "sitkLabelLinear", "cutoff"),
        ("bspline3", "sitkBSpline", "reflect"),
    ],
)
def test_simpleitk(interpolation, name, border):
    sitk = pytest.importorskip("SimpleITK")

    def affine_of(image):
        """From the indices of `GetArrayFromImage(image)` to the world."""
        steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
        return np.c_[steps[:, ::-1], image.GetOrigin()]

    for seed, (src, _, shape) in enumerate(cases()):
        src = (src % 4).astype("u1") if interpolation == "label" else src
        image, grid = sitk.GetImageFromArray(src), sitk.Image(shape[::-1], sitk.sitkUInt8)
        image.SetSpacing(uniform((3,), 0.8, 2, seed=seed).tolist())
        grid.SetOrigin(uniform((3,), -2, 2, seed=seed).tolist())
        grid.SetDirection(sitk.Euler3DTransform((0, 0, 0), 0.1 * seed, -0.2, 0.15).GetMatrix())
        expected = sitk.GetArrayFromImage(sitk.Resample(image, grid, sitk.Transform(), getattr(sitk, name), 9))
        arguments = affine_of(image), affine_of(grid), shape
        result = volume.reslice(src, *arguments, interpolation=interpolation, border=border, fill=9)
        inside = volume.reslice(np.ones(src.shape, bool), *arguments, interpolation="nearest")
        assert 0.05 < inside.mean() < 1
        assert_close(result if border == "cutoff" else np.where(inside, result, 9), expected)


def test_nibabel():
    nibabel = pytest.importorskip("nibabel")
    processing = pytest.importorskip("nibabel.processing")
    for src, matrix, shape in cases():
        affine = np.vstack([turn(src.shape, scale=2), [0, 0, 0, 1]])
        grid = affine @ np.vstack([matrix, [0, 0, 0, 1]])
        expected = processing.resample_from_to(nibabel.Nifti1Image(src, affine), (shape, grid), mode="grid-constant")
        assert_close(volume.reslice(src, affine, grid, shape, interpolation="bspline3"), expected.get_fdata())


@pytest.mark.parametrize(
    ("padding", "border"), [("zeros", "constant"), ("border", "edge"), ("reflection", "symmetric")]
)
def test_grid_sample(padding, border):
    torch = pytest.importorskip("torch")
    for src, _, shape in cases("f8"):
        grid = uniform((*shape, 3), -1.3, 1.3)
        tensors = torch.tensor(src)[None, None], torch.tensor(grid)[None]
        expected = torch.nn.functional.grid_sample(*tensors, padding_mode=padding, align_corners=False)[0, 0]
        coordinates = [((grid[..., 2 - axis] + 1) * n - 1) / 2 for axis, n in enumerate(src.shape)]
        assert_close(volume.remap(src, coordinates, border=border), expected.numpy(), 1e-12)


def test_interpolate():
    torch = pytest.importorskip("torch")
    for src, _, shape in cases("f8"):
        expected = torch.nn.functional.interpolate(torch.tensor(src)[None, None], shape, mode="trilinear")[0, 0]
        assert_close(volume.resize(src, shape, antialias=False), expected.numpy(), 1e-12)
