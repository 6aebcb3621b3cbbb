"""Many boxes or images into one batch, Pillow's other resizes, and scores back to labels."""

import numpy as np
from augmentation_cases import soft_picture
from case import Case
from inputs import Size, imagenet_from_bgr, noise
from peers import cv2, pillow, torch
from tensor_cases import LEVEL, opencv_normaliser

import pyacl


def scattered_boxes(size: Size, count: int, least: int, most: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    sides = rng.integers(least, most, (count, 2))
    corners = rng.integers(0, np.array(size[::-1]) - sides)
    return np.hstack([corners, corners + sides])


def detections(size: Size, count: int, side: int) -> Case:
    frame, fmt, out = soft_picture(size), imagenet_from_bgr(), np.empty((count, 3, side, side), np.float32)
    boxes = scattered_boxes(size, count, side // 2, 2 * side)
    case = Case(
        f"{count} boxes to a {side}x{side} batch",
        out,
        lambda: pyacl.resize(frame, (side, side), box=boxes, antialias=False, to=fmt, out=out),
        tolerance=2.5 * LEVEL,
    )
    if cv2:
        normalise, crops = opencv_normaliser(), [frame[y0:y1, x0:x1] for x0, y0, x1, y1 in boxes]
        case.peers["OpenCV"] = lambda: normalise([cv2.resize(crop, (side, side)) for crop in crops])
    return case


def photographs(count: int, side: int) -> Case:
    images = [
        soft_picture((height, width)) for height, width in np.random.default_rng(0).integers(333, 700, (count, 2))
    ]
    fmt, out = imagenet_from_bgr(), np.empty((count, 3, side, side), np.float32)
    name = f"{count} photographs to a {side}x{side} batch"
    case = Case(name, out, lambda: pyacl.resize_batch(images, (side, side), to=fmt, out=out), tolerance=2.5 * LEVEL)
    if cv2:
        normalise, area = opencv_normaliser(), cv2.INTER_AREA
        case.peers["OpenCV"] = lambda: normalise([cv2.resize(a, (side, side), interpolation=area) for a in images])
    return case


def lanczos(size: Size, result: Size) -> Case:
    frame, out = soft_picture(size), np.empty((*result, 3), np.uint8)
    name = f"Lanczos, uint8 RGB {size[0]}x{size[1]} to {result[0]}x{result[1]}"
    case = Case(name, out, lambda: pyacl.resize(frame, result, interpolation="lanczos3", out=out), tolerance=1)
    if pillow:
        picture = pillow.fromarray(frame)
        case.peers["Pillow"] = lambda: picture.resize(result[::-1], pillow.Resampling.LANCZOS)
    return case


def transparent(size: Size, result: Size) -> Case:
    sprite, out = noise((*size, 4), "uint8"), np.empty((*result, 4), np.uint8)
    name = f"with alpha, uint8 RGBA {size[0]}x{size[1]} to {result[0]}x{result[1]}"
    case = Case(name, out, lambda: pyacl.resize(sprite, result, premultiply=True, out=out), tolerance=4)
    if pillow:
        picture = pillow.fromarray(sprite)
        case.peers["Pillow"] = lambda: picture.resize(result[::-1], pillow.Resampling.BILINEAR)
    return case


def segmentation(classes: int, size: Size, result: Size) -> Case:
    scores, out = np.random.default_rng(0).random((classes, *size), np.float32), np.empty(result, np.int64)
    name = f"argmax of {classes} classes, {size[0]}x{size[1]} to {result[0]}x{result[1]}"
    # With a tolerance, a few near ties may fall the other way.
    case = Case(name, out, lambda: pyacl.resize_argmax(scores, result, layout="CHW", out=out), tolerance=0.5)
    if torch:
        batch = torch.from_numpy(scores)[None].contiguous(memory_format=torch.channels_last)
        enlarge = torch.nn.functional.interpolate
        case.peers["PyTorch"] = lambda: enlarge(batch, result, mode="bilinear")[0].movedim(0, 2).numpy().argmax(2)
    return case
