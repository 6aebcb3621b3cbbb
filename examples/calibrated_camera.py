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
DISTORTION = np.array([-0.31, 0.11, 0.0008, -0.0005, -0.01])  # k1, k2, p1, p2, k3


def seen_through_lens() -> tuple[np.ndarray, np.ndarray]:
    """For each pixel of the real camera, the (x, y) at which a perfect one would show it."""
    margin = 250  # the lens sees more than the perfect camera does
    wider = CAMERA + [[0, 0, margin], [0, 0, margin], [0, 0, 0]]
    shape = HEIGHT + 2 * margin, WIDTH + 2 * margin
    shown = np.dstack(pyacl.undistort_maps(CAMERA, DISTORTION, shape, new_camera_matrix=wider))
    guess = pixels = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
    for _ in range(20):  # inverts the maps
        guess = guess + pixels - pyacl.remap(shown, guess + margin, border="edge")
    return guess[..., 0], guess[..., 1]


def simulated_frames(count: int) -> Iterator[np.ndarray]:
    x, y = seen_through_lens()
    squares = np.kron(np.eye(2, dtype=int), np.ones((80, 80), int))
    board = np.array([[30, 50, 90], [240, 235, 220]], np.uint8)[squares]
    for frame in range(count):
        yield pyacl.remap(board, x + 4 * frame, y, border="wrap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", default="calibrated_camera.png", help="where to write the last frame's picture")
    output = parser.parse_args().output

    maps = pyacl.undistort_maps(CAMERA, DISTORTION, (HEIGHT, WIDTH))
    undistort = pyacl.RemapPlan(*maps, src_shape=(HEIGHT, WIDTH))  # once per camera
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
