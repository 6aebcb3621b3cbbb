"""From a BGR frame to a model's input, and resizes."""

from collections.abc import Callable

import numpy as np
from case import Case
from inputs import MEAN, STD, Size, fisheye, imagenet_from_bgr, noise, turn
from peers import cv2, kornia_rs, pillow, torch

import pyacl

LEVEL = 1 / 255 / min(STD)  # one 8-bit level, once normalised
GAINS, OFFSETS = np.float32(1 / 255 / np.array(STD)), np.float32(-np.array(MEAN) / STD)


def opencv_normaliser() -> Callable[[list[np.ndarray]], np.ndarray]:
    settings = cv2.dnn.Image2BlobParams()
    settings.swapRB, settings.scalefactor, settings.mean = True, GAINS.tolist(), [255 * mean for mean in MEAN]
    return lambda images: cv2.dnn.blobFromImagesWithParams(images, settings)


def to_tensor(size: Size, dtype: str) -> Case:
    frame, fmt, out = noise((*size, 3), "uint8"), imagenet_from_bgr(dtype), np.empty((1, 3, *size), dtype)
    name = f"normalise {size[0]}x{size[1]} to {dtype} NCHW"
    case = Case(name, out, lambda: pyacl.to_tensor(frame, fmt, out=out), tolerance=LEVEL / 2)

    def with_numpy() -> None:
        for channel, plane in enumerate(out[0]):
            np.add(frame[..., 2 - channel] * GAINS[channel], OFFSETS[channel], out=plane)

    def with_torch() -> None:
        for channel, plane in enumerate(torch.from_numpy(out[0])):
            plane.copy_(torch.from_numpy(frame)[..., 2 - channel]).mul_(GAINS[channel]).add_(OFFSETS[channel])

    case.peers["NumPy"] = with_numpy
    if torch:
        case.peers["PyTorch"] = with_torch
    if cv2:
        normalise = opencv_normaliser()
        case.peers["OpenCV"] = lambda: normalise([frame]).astype(dtype, copy=False)
    return case


def letterbox(size: Size, side: int) -> Case:
    frame, fmt, out = noise((*size, 3), "uint8"), imagenet_from_bgr(), np.empty((1, 3, side, side), np.float32)
    case = Case(
        f"letterbox {size[0]}x{size[1]} to a {side}x{side} tensor",
        out,
        lambda: pyacl.resize(frame, (side, side), antialias=False, fit="contain", fill=114, to=fmt, out=out),
        tolerance=1.5 * LEVEL,
    )
    rows = round(side * size[0] / size[1])
    canvas = np.full((side, side, 3), 114, np.uint8)
    inner = canvas[(side - rows) // 2 :][:rows]

    def with_opencv() -> np.ndarray:
        cv2.resize(frame, (side, rows), inner)
        return normalise([canvas])

    if cv2:
        normalise, case.peers["OpenCV"] = opencv_normaliser(), with_opencv
    if kornia_rs:
        # On a CPU it leaves the channels in their order, so it gets the swap for free, as a view.
        fused = kornia_rs.Preprocessor(mode="letterbox", mean=MEAN[::-1], std=STD[::-1])
        case.peers["kornia-rs"] = lambda: fused.run(frame.ravel(), size[1], size[0], side, side).numpy()[:, ::-1]
    return case


def undistort(size: Size) -> Case:
    frame, fmt, out = noise((*size, 3), "uint8"), imagenet_from_bgr(), np.empty((1, 3, *size), np.float32)
    (x, y), straight = fisheye(size), np.empty_like(frame)
    name = f"undistort {size[0]}x{size[1]} to a tensor"
    case = Case(name, out, lambda: pyacl.remap(frame, x, y, to=fmt, out=out), tolerance=1.5 * LEVEL)
    if cv2:
        normalise = opencv_normaliser()
        case.peers["OpenCV"] = lambda: normalise([cv2.remap(frame, x, y, cv2.INTER_LINEAR, straight)])
    return case


def face_crops(size: Size, count: int, side: int) -> Case:
    frame, fmt, out = noise((*size, 3), "uint8"), imagenet_from_bgr(), np.empty((count, 3, side, side), np.float32)
    rng = np.random.default_rng(0)
    poses = rng.uniform((-30, 0.6), (30, 1.4), (count, 2))
    matrices = np.array([turn(size, (side, side), angle, scale)[:2] for angle, scale in poses])
    matrices[:, :, 2] += rng.uniform(-0.2, 0.2, (count, 2)) * size[::-1]
    name = f"{count} aligned {side}x{side} crops to a tensor"
    case = Case(name, out, lambda: pyacl.warp_affine(frame, matrices, to=fmt, out=out), tolerance=1.5 * LEVEL)
    if cv2:
        normalise = opencv_normaliser()
        case.peers["OpenCV"] = lambda: normalise([cv2.warpAffine(frame, matrix, (side, side)) for matrix in matrices])
    return case


def resize(
    job: str, size: Size, result: Size, interpolation: str = "linear", antialias: bool = True, dtype: str = "uint8"
) -> Case:
    frame, out = noise((*size, 3), dtype), np.empty((*result, 3), dtype)
    case = Case(
        f"{job}, {dtype} RGB {size[0]}x{size[1]} to {result[0]}x{result[1]}",
        out,
        lambda: pyacl.resize(frame, result, interpolation=interpolation, antialias=antialias, out=out),
        tolerance=1,
    )
    if cv2 and (interpolation == "area" or not antialias):
        method = getattr(cv2, f"INTER_{interpolation.upper()}")
        case.peers["OpenCV"] = lambda: cv2.resize(frame, result[::-1], out, interpolation=method)
    if pillow and interpolation == "linear" and antialias and dtype == "uint8":
        picture = pillow.fromarray(frame)
        case.peers["Pillow"] = lambda: picture.resize(result[::-1], pillow.Resampling.BILINEAR)
    if torch and interpolation == "linear" and dtype != "uint16":
        batch, interpolate = torch.from_numpy(frame)[None].permute(0, 3, 1, 2), torch.nn.functional.interpolate
        case.peers["PyTorch"] = lambda: interpolate(batch, result, mode="bilinear", antialias=antialias).movedim(1, 3)
    return case
