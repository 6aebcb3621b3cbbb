"""Seeded images, maps and matrices. No kernel's speed depends on the pixel values, so images are noise."""

import numpy as np

import pyacl

Size = tuple[int, int]
Maps = tuple[np.ndarray, np.ndarray]

HD: Size = (720, 1280)
FULL_HD: Size = (1080, 1920)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def noise(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8).astype(dtype, copy=False)


def imagenet_from_bgr(dtype: str = "float32") -> pyacl.TensorFormat:
    return pyacl.TensorFormat("NCHW", dtype, 1 / 255, MEAN, STD, channels=(2, 1, 0))


def grid(size: Size) -> Maps:
    return np.arange(size[1], dtype=np.float32), np.arange(size[0], dtype=np.float32)[:, None]


def fisheye(size: Size) -> Maps:
    """Straighten an equidistant lens."""
    (x, y), (height, width) = grid(size), size
    x, y = x - (width - 1) / 2, y - (height - 1) / 2
    tangent = np.hypot(x, y) / (0.65 * width) + 1e-9
    gain = np.arctan(tangent) / tangent
    return x * gain + (width - 1) / 2, y * gain + (height - 1) / 2


def flow(size: Size) -> Maps:
    """A smooth displacement of up to nine pixels."""
    x, y = grid(size)
    return x + 9 * np.sin(y / 47) * np.cos(x / 83), y + 9 * np.sin(x / 59 + y / 131)


def scatter(size: Size) -> Maps:
    """Every pixel reads a random place, so that nothing is gained from locality."""
    x, y = np.random.default_rng(0).random((2, *size), np.float32)
    return x * (size[1] - 1), y * (size[0] - 1)


def turn(source: Size, result: Size, angle: float, scale: float = 1.0) -> np.ndarray:
    """Turn about the source's middle, which lands in the result's middle."""
    middle = (np.array(source[::-1]) - 1) / 2
    matrix = pyacl.rotation_matrix(middle, angle, scale)
    matrix[:2, 2] += (np.array(result[::-1]) - 1) / 2 - middle
    return matrix


def keystone(size: Size) -> np.ndarray:
    """Rectify a page that was photographed from below."""
    height, width = size
    return np.array([[1.2, -0.12, -0.1 * width], [0.02, 1.05, -0.05 * height], [0.02 / width, -0.15 / height, 1.1]])
