"""Antialiased warps and coarse maps, beside the several steps that they take in OpenCV."""

import numpy as np
from case import Case
from inputs import Size, noise, turn
from peers import cv2

import pyacl


def soft_picture(size: Size) -> np.ndarray:
    """RGB without fine detail, on which different filters agree."""
    return pyacl.resize(noise((size[0] // 64, size[1] // 64, 3), "uint8"), size, interpolation="catmull_rom")


def antialiased_turn(size: Size, result: Size, shrink: int) -> Case:
    source, out = soft_picture(size), np.empty((*result, 3), "uint8")
    matrix = turn(size, result, 25, 1 / shrink)
    name = f"antialiased 25° turn, uint8 RGB {size[0]}x{size[1]} to {result[0]}x{result[1]}"
    case = Case(name, out, lambda: pyacl.warp_affine(source, matrix, antialias=True, border="edge", out=out), {}, 3)
    small = size[0] // shrink, size[1] // shrink
    from_small = (matrix @ pyacl.resize_matrix(small, size))[:2]

    def shrink_then_turn() -> np.ndarray:
        reduced = cv2.resize(source, small[::-1], interpolation=cv2.INTER_AREA)
        return np.asarray(
            cv2.warpAffine(reduced, from_small, result[::-1], out, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        )

    if cv2:
        case.peers["OpenCV"] = shrink_then_turn
    return case


def elastic(size: Size, nodes: int) -> Case:
    source, out = soft_picture(size), np.empty((*size, 3), "uint8")
    offsets = np.random.default_rng(0).normal(0, 4, (nodes, nodes, 2)).astype(np.float32)
    offsets[:2] = offsets[-2:] = offsets[:, :2] = offsets[:, -2:] = 0
    name = f"elastic, {nodes}x{nodes} nodes, uint8 RGB {size[0]}x{size[1]}"
    case = Case(name, out, lambda: pyacl.remap(source, offsets, relative=True, shape=size, out=out), {}, 2)
    to_nodes = np.diag([(nodes - 1) / (size[1] - 1), (nodes - 1) / (size[0] - 1), 1])[:2]

    def enlarge_then_remap() -> np.ndarray:
        flow = cv2.warpAffine(offsets, to_nodes, size[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        return np.asarray(cv2.remap(source, flow, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, out))

    if cv2:
        case.peers["OpenCV"] = enlarge_then_remap
    return case
