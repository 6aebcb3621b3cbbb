"""Remaps and warps."""

from collections.abc import Callable

import numpy as np
from case import Call, Case
from inputs import Maps, Size, noise
from peers import cv2, kornia_rs, ndimage, torch

import pyacl
from pyacl import acl

CHANNELS = {"grey": (), "RGB": (3,), "RGBA": (4,)}


def opencv_options(interpolation: str, border: str) -> tuple[int, int]:
    borders = {"constant": cv2.BORDER_CONSTANT, "edge": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT_101}
    return getattr(cv2, f"INTER_{interpolation.upper()}"), borders[border]


def title(job: str, source: np.ndarray, colour: str, *options: str) -> str:
    unusual = [option for option in options if option not in ("linear", "constant", "")]
    return ", ".join([job, f"{source.dtype} {colour} {source.shape[0]}x{source.shape[1]}", *unusual])


def with_grid_sample(planes: np.ndarray, x: np.ndarray, y: np.ndarray) -> Call:
    height, width = planes.shape[-2:]
    batch = torch.from_numpy(planes).reshape(1, -1, height, width)
    grid = torch.from_numpy(np.stack([2 * x / (width - 1) - 1, 2 * y / (height - 1) - 1], axis=-1)[None])
    return lambda: torch.nn.functional.grid_sample(batch, grid, align_corners=True)


def remap(
    maps: Callable[[Size], Maps], dtype: str, colour: str, size: Size, interpolation: str = "linear", plan: bool = False
) -> Case:
    source, (x, y) = noise(size + CHANNELS[colour], dtype), maps(size)
    out = np.empty_like(source)
    name = title(maps.__name__, source, colour, interpolation, "RemapPlan" * plan)
    case = Case(name, out, lambda: pyacl.remap(source, x, y, interpolation=interpolation, out=out), tolerance=1)
    if cv2:
        method, border = opencv_options(interpolation, "constant")
        case.peers["OpenCV"] = lambda: cv2.remap(source, x, y, method, out, border)
    if plan:
        planned = pyacl.RemapPlan(x, y, src_shape=size, interpolation=interpolation)
        case.ours = lambda: planned(source, out=out)
    if plan and cv2:
        whole, fractions = cv2.convertMaps(x, y, cv2.CV_16SC2)
        case.peers["OpenCV (fixed point)"] = lambda: cv2.remap(source, whole, fractions, method, out, border)
        case.tolerance = 5  # those maps are rounded to 1/32 pixel
    if ndimage and colour == "grey" and interpolation == "linear":
        rows_and_columns = np.stack([y, x])
        case.peers["SciPy"] = lambda: ndimage.map_coordinates(source, rows_and_columns, out, 1, "grid-constant")
    if torch and (dtype, colour, interpolation) == ("float32", "grey", "linear"):
        case.peers["PyTorch"] = with_grid_sample(source, x, y)
    return case


def remap_features(maps: Callable[[Size], Maps], channels: int, size: Size) -> Case:
    source, (x, y) = noise((channels, *size), "float32"), maps(size)
    out = np.empty_like(source)
    name = f"{maps.__name__}, float32 CHW {channels}x{size[0]}x{size[1]}"
    case = Case(name, out, lambda: pyacl.remap(source, x, y, layout="CHW", out=out), tolerance=1)

    def plane_by_plane() -> None:
        for plane, target in zip(source, out, strict=True):
            cv2.remap(plane, x, y, cv2.INTER_LINEAR, target)

    if cv2:
        case.peers["OpenCV"] = plane_by_plane
    if torch:
        case.peers["PyTorch"] = with_grid_sample(source, x, y)
    return case


def acl_remap(maps: Callable[[Size], Maps], size: Size) -> Case:
    source, (x, y) = noise(size, "uint8"), maps(size)
    out = np.empty_like(source)
    name = title(f"acl.remap, {maps.__name__}", source, "grey")
    case = Case(name, out, lambda: acl.remap(source, x, y, "bilinear", out=out), tolerance=1)
    if cv2:
        case.peers["OpenCV"] = lambda: cv2.remap(source, x, y, cv2.INTER_LINEAR, out)
    return case


def warp(
    job: str,
    matrix: np.ndarray,
    dtype: str,
    colour: str,
    size: Size,
    interpolation: str = "linear",
    border: str = "constant",
    result: Size | None = None,
) -> Case:
    source, (height, width) = noise(size + CHANNELS[colour], dtype), result or size
    out = np.empty((height, width, *CHANNELS[colour]), dtype)
    affine = not matrix[2, :2].any()
    ours, matrix = (pyacl.warp_affine, matrix[:2]) if affine else (pyacl.warp_perspective, matrix)
    name = title(job, source, colour, interpolation, border)
    case = Case(name, out, lambda: ours(source, matrix, interpolation=interpolation, border=border, out=out), {}, 1)
    if cv2:
        theirs, (method, mode) = (
            cv2.warpAffine if affine else cv2.warpPerspective,
            opencv_options(interpolation, border),
        )
        case.peers["OpenCV"] = lambda: theirs(source, matrix, (width, height), out, method, mode)
    if dtype == "float64":
        case.tolerance = 5  # OpenCV rounds the coordinates of this type to 1/32 pixel
    if kornia_rs and affine and (dtype, colour, interpolation, border) == ("uint8", "RGB", "linear", "constant"):
        numbers = matrix.ravel().tolist()
        case.peers["kornia-rs"] = lambda: kornia_rs.imgproc.warp_affine(source, numbers, (height, width), "bilinear")
        case.tolerance = 4  # its coordinates are coarser
    return case
