"""Warps and resizes of volumes. No peer but SciPy writes into an array, so every contender allocates its result."""

import numpy as np
from case import Case
from inputs import noise
from peers import ndimage, simpleitk, torch

import pyacl
from pyacl import volume

Shape = tuple[int, int, int]
SCIPY_ORDERS = {"nearest": 0, "linear": 1, "bspline3": 3}
ITK_NAMES = {"nearest": "sitkNearestNeighbor", "linear": "sitkLinear", "label": "sitkLabelLinear"}


def name_of(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def tilt(shape: Shape) -> np.ndarray:
    """12 degrees about one axis and 25 about another, through the centre."""
    first, second = np.eye(3), np.eye(3)
    first[:2, :2] = pyacl.rotation_matrix((0, 0), 12)[:2, :2]
    second[1:, 1:] = pyacl.rotation_matrix((0, 0), 25)[:2, :2]
    centre = (np.array(shape) - 1) / 2
    return np.c_[first @ second, centre - first @ second @ centre]


def tilted_volume(dtype: str, shape: Shape, interpolation: str = "linear", order: str = "C") -> Case:
    src, matrix = noise(shape, "uint8"), tilt(shape)
    if interpolation == "label":
        src = volume.resize(src[:12, :12, :12] % 4, shape, interpolation="nearest")  # SimpleITK slows with each label
    src = src.astype(dtype, order)
    border, mode = ("reflect", "mirror") if interpolation == "bspline3" else ("cutoff", None)
    case = Case(
        f"tilt {dtype} {name_of(shape)}, {order} order, {interpolation}",
        np.empty(shape, dtype),
        lambda: volume.warp_affine(src, matrix, inverse=True, interpolation=interpolation, border=border),
        tolerance=1,
    )
    if mode and ndimage:
        case.peers["SciPy"] = lambda: ndimage.affine_transform(
            src, matrix, order=SCIPY_ORDERS[interpolation], mode=mode
        )
    if not mode and simpleitk:  # which counts its axes from the fastest, and gets them so, without a copy
        simpleitk.ProcessObject.SetGlobalDefaultNumberOfThreads(pyacl.get_num_threads())
        axes = [2, 1, 0] if order == "C" else [0, 1, 2]
        image = simpleitk.GetImageFromArray(src.transpose(axes[::-1]))
        transform = simpleitk.AffineTransform(matrix[np.ix_(axes, axes)].ravel().tolist(), matrix[axes, 3].tolist())
        kept = []  # a view does not keep its image alive

        def with_simpleitk() -> np.ndarray:
            kept[:] = [simpleitk.Resample(image, transform, getattr(simpleitk, ITK_NAMES[interpolation]))]
            return simpleitk.GetArrayViewFromImage(kept[0]).transpose(axes[::-1])

        case.peers["SimpleITK"] = with_simpleitk
    return case


def deformed_volume(shape: Shape) -> Case:
    src = noise(shape, "uint8").astype(np.float32)
    offsets = volume.resize(np.random.default_rng(1).normal(0, 3, (3, 6, 6, 6)), shape, dtype="float32")
    points = np.indices(shape, np.float32) + offsets
    case = Case(
        f"deform float32 {name_of(shape)}", np.empty_like(src), lambda: volume.remap(src, points), tolerance=0.1
    )
    if ndimage:
        case.peers["SciPy"] = lambda: ndimage.map_coordinates(src, points, order=1, mode="grid-constant")
    if torch:
        grid = np.stack([(2 * points[axis] + 1) / shape[axis] - 1 for axis in (2, 1, 0)], -1)
        tensors = torch.from_numpy(src)[None, None], torch.from_numpy(grid)[None]
        case.peers["PyTorch"] = lambda: torch.nn.functional.grid_sample(*tensors, align_corners=False)
    return case


def zoomed_volume(dtype: str, shape: Shape, size: Shape, order: str = "C") -> Case:
    src = noise(shape, "uint8").astype(dtype, order)
    name = f"resize {dtype} {name_of(shape)} to {name_of(size)}, {order} order"
    case = Case(name, np.empty(size, dtype), lambda: volume.resize(src, size, antialias=False), tolerance=1)
    if torch:
        tensor = torch.from_numpy(src)[None, None]
        case.peers["PyTorch"] = lambda: torch.nn.functional.interpolate(tensor.float(), size, mode="trilinear")
    return case


def volume_labels(channels: int, shape: Shape, size: Shape) -> Case:
    scores = np.random.default_rng(2).random((channels, *shape), np.float32)
    name = f"argmax of {name_of(scores.shape)} at {name_of(size)}"
    case = Case(name, np.empty(size, np.int64), lambda: volume.resize_argmax(scores, size), tolerance=0.5)
    if torch:
        tensor = torch.from_numpy(scores)[None]
        case.peers["PyTorch"] = lambda: torch.nn.functional.interpolate(tensor, size, mode="trilinear").max(1).indices
    return case
