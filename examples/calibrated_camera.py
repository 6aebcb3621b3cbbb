"""Undistort every frame of a calibrated camera with one RemapPlan.

The calibration has OpenCV's form, so the numbers from ``cv2.calibrateCamera`` can be pasted in. The frames are
simulated: a chessboard that slides past the same lens.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
from PIL import Image

import pyacl

HEIGHT, WIDTH = 720, 1280
CAMERA = np.array([[910.0, 0, 645.2], [0, 905.0, 356.8], [0, 0, 1]])
K1, K2, P1, P2, K3 = -0.31, 0.11, 0.0008, -0.0005, -0.01


def distort(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Brown-Conrady model: where the lens shows the ray (x, y, 1)."""
    r2 = x * x + y * y
    radial = 1 + r2 * (K1 + r2 * (K2 + r2 * K3))
    return x * radial + 2 * P1 * x * y + P2 * (r2 + 2 * x * x), y * radial + P1 * (r2 + 2 * y * y) + 2 * P2 * x * y


def pixel_rays() -> tuple[np.ndarray, np.ndarray]:
    """The ray through each pixel of a perfect pinhole camera."""
    pixels = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1)
    rays = pyacl.transform_points(pixels, CAMERA, inverse=True)
    return rays[..., 0], rays[..., 1]


def undistortion_map() -> np.ndarray:
    """For each pixel of the corrected image, the (x, y) at which the real camera shows it."""
    return pyacl.transform_points(np.stack(distort(*pixel_rays()), axis=-1), CAMERA).astype(np.float32)


def simulated_frames(count: int) -> Iterator[np.ndarray]:
    x, y = seen_x, seen_y = pixel_rays()
    for _ in range(12):  # inverts `distort`
        shown_x, shown_y = distort(x, y)
        x, y = x + seen_x - shown_x, y + seen_y - shown_y
    squares = np.kron(np.eye(2, dtype=int), np.ones((80, 80), int))
    board = np.array([[30, 50, 90], [240, 235, 220]], np.uint8)[squares]
    for frame in range(count):
        yield pyacl.remap(board, 900 * x + 4 * frame, 900 * y, border="wrap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", default="calibrated_camera.png", help="where to write the last frame's picture")
    output = parser.parse_args().output

    undistort = pyacl.RemapPlan(undistortion_map(), src_shape=(HEIGHT, WIDTH))  # once per camera
    straight = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    seconds = []
    for frame in simulated_frames(30):
        start = time.perf_counter()
        undistort(frame, out=straight)  # once per frame. Add `to=` for a model's input instead
        seconds.append(time.perf_counter() - start)

    pair = pyacl.resize(np.stack([frame, straight]), (HEIGHT // 2, WIDTH // 2))
    Image.fromarray(np.hstack([pair[0], np.zeros((HEIGHT // 2, 8, 3), np.uint8), pair[1]])).save(output)
    print(f"{len(seconds)} frames of {WIDTH}x{HEIGHT}, {1e3 * np.median(seconds):.2f} ms each on {pyacl.get_isa()}")
    print(f"before and after: {output}")


if __name__ == "__main__":
    main()
