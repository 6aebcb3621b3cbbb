"""Warps with Lanczos, missing data and labels."""

import numpy as np
from case import Case
from geometry_cases import warp
from inputs import Size, noise, turn
from peers import cv2

import pyacl


def turn_lanczos(dtype: str, colour: str, size: Size) -> Case:
    case = warp("30° turn", turn(size, size, 30), dtype, colour, size, "lanczos4")
    case.tolerance = 6  # OpenCV rounds Lanczos's coordinates to 1/32 pixel
    return case


def turn_around_holes(size: Size) -> Case:
    """One pixel in twenty is missing. Without `nodata`, it takes one warp of the values and one of their mask."""
    nodata, matrix = -9999, turn(size, size, 30)[:2]
    source = np.where(np.random.default_rng(1).random(size) < 0.05, np.float32(nodata), noise(size, "float32"))
    out = np.empty_like(source)
    name = f"30° turn, float32 grey {size[0]}x{size[1]}, nodata"
    case = Case(name, out, lambda: pyacl.warp_affine(source, matrix, fill=nodata, nodata=nodata, out=out), tolerance=1)

    def with_a_mask() -> None:
        present = (source != nodata).astype(np.float32)
        weight = cv2.warpAffine(present, matrix, size[::-1])
        out.fill(nodata)
        np.divide(cv2.warpAffine(source * present, matrix, size[::-1]), weight, out=out, where=weight >= 0.5)

    if cv2:
        case.peers["OpenCV"] = with_a_mask
    return case


def turn_labels(size: Size, classes: int) -> Case:
    """Without "label", it takes a warp of each class's indicator."""
    blocks = np.random.default_rng(0).integers(0, classes, (size[0] // 16, size[1] // 16), np.uint8)
    source, matrix = blocks.repeat(16, 0).repeat(16, 1), turn(size, size, 30)[:2]
    out = np.empty_like(source)
    name = f"30° turn, uint8 mask {size[0]}x{size[1]}, {classes} labels"
    case = Case(name, out, lambda: pyacl.warp_affine(source, matrix, interpolation="label", border="edge", out=out))
    case.tolerance = 0.5  # the indicators are rounded, so near ties differ

    def class_by_class() -> None:
        most = np.zeros(size, np.uint8)
        for label in range(classes):
            indicator = cv2.compare(source, label, cv2.CMP_EQ)
            share = cv2.warpAffine(indicator, matrix, size[::-1], borderMode=cv2.BORDER_REPLICATE)
            np.copyto(out, label, where=share > most)
            cv2.max(share, most, most)

    if cv2:
        case.peers["OpenCV"] = class_by_class
    return case
