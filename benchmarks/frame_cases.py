"""From a decoder's YUV frame to a picture or a model's input."""

import numpy as np
from case import Case
from inputs import MEAN, STD, Size, fisheye, noise, turn
from peers import cv2
from tensor_cases import LEVEL, opencv_normaliser

import pyacl

IMAGENET = pyacl.TensorFormat("NCHW", "float32", 1 / 255, MEAN, STD)


class Video:
    """A frame of noise in which no colour saturates, as each library takes it."""

    def __init__(self, format: str, size: Size) -> None:
        height, width = size
        self.format, self.name = format, f"{format.upper()} {height}x{width}"
        self.data = 96 + noise((height, width, 2) if format == "yuyv" else (height * 3 // 2, width), "uint8") // 4
        self.converted = np.empty((*size, 3), np.uint8)

    def wrapped(self) -> pyacl.YUV:
        return pyacl.YUV.from_buffer(self.data, self.format, matrix="bt601")

    def by_opencv(self, order: str) -> np.ndarray:
        return cv2.cvtColor(self.data, getattr(cv2, f"COLOR_YUV2{order}_{self.format.upper()}"), self.converted)


def frame_to_rgb(format: str, size: Size) -> Case:
    video = Video(format, size)
    out = video.converted
    case = Case(f"{video.name} to RGB", out, lambda: video.wrapped().to_rgb(out=out), tolerance=1)
    if cv2:
        case.peers["OpenCV"] = lambda: video.by_opencv("RGB")
    return case


def frame_to_tensor(format: str, size: Size, result: Size, interpolation: str) -> Case:
    video, out = Video(format, size), np.empty((1, 3, *result), np.float32)
    options = {"interpolation": interpolation, "antialias": False, "to": IMAGENET, "out": out}
    name = f"{video.name} to a {result[0]}x{result[1]} tensor, {interpolation}"
    case = Case(name, out, lambda: pyacl.resize(video.wrapped(), result, **options), tolerance=3.5 * LEVEL)
    if cv2:
        normalise, method = opencv_normaliser(), getattr(cv2, f"INTER_{interpolation.upper()}")
        case.peers["OpenCV"] = lambda: normalise(
            [cv2.resize(video.by_opencv("BGR"), result[::-1], interpolation=method)]
        )
    return case


def frame_crop(format: str, size: Size, side: int, scale: float) -> Case:
    video, out = Video(format, size), np.empty((side, side, 3), np.uint8)
    matrix = turn(size, (side, side), 20, scale)[:2]
    name = f"{video.name}, a turned {side}x{side} crop at {scale:g}x"
    case = Case(name, out, lambda: pyacl.warp_affine(video.wrapped(), matrix, out=out), tolerance=2)
    if cv2:
        case.peers["OpenCV"] = lambda: cv2.warpAffine(video.by_opencv("RGB"), matrix, (side, side), out)
    return case


def frame_undistort(format: str, size: Size) -> Case:
    video, out, (x, y) = Video(format, size), np.empty((*size, 3), np.uint8), fisheye(size)
    plan = pyacl.RemapPlan(x, y, src_shape=size)
    case = Case(f"{video.name} undistorted by a plan", out, lambda: plan(video.wrapped(), out=out), tolerance=2)
    if cv2:
        case.peers["OpenCV"] = lambda: cv2.remap(video.by_opencv("RGB"), x, y, cv2.INTER_LINEAR, out)
    return case
