"""Undistort a photograph, reorder it to NCHW and make a model's input of it, timed beside SciPy and NumPy.

Without a path it takes a sample from scikit-image (a launch photograph by SpaceX, in the public domain), and first
bends it as a wide-angle lens would.
"""

import argparse
import timeit
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage
from skimage import data

import pyacl

# OpenCV's k1, k2, p1, p2 and k3. The lens shows a point at radius r at r * (1 + k1 r^2), where r is 1 in the corners.
BARREL = (-0.13, 0, 0, 0, 0)
PINCUSHION = (0.13, 0.0507, 0, 0, 0.05)  # nearly its inverse
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def lens_maps(shape: tuple[int, ...], distortion: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the maps that undo a lens in the middle of the picture, whose focal length is half the diagonal."""
    height, width = shape[:2]
    focal = np.hypot(height, width) / 2
    camera = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
    return pyacl.undistort_maps(camera, distortion, (height, width))


def load_photograph(path: str | None) -> np.ndarray:
    if path is None:
        sample = data.rocket()
        return pyacl.remap(sample, *lens_maps(sample.shape, PINCUSHION), interpolation="cubic")
    with Image.open(path) as picture:
        return np.asarray(ImageOps.exif_transpose(picture).convert("RGB"))


def compare(job: str, ours: Callable[[], np.ndarray], peer: str, theirs: Callable[[], np.ndarray]) -> None:
    difference = np.abs(np.float32(ours()) - theirs()).max()
    our_time, their_time = (1e3 * min(timeit.repeat(call, number=1, repeat=5)) for call in (ours, theirs))
    print(f"{job:22}{our_time:8.2f} ms{peer:>16}{their_time:9.2f} ms{their_time / our_time:8.1f}x{difference:14.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", help="an image file")
    parser.add_argument("--output", default="quickstart.png", help="where to write the before-and-after picture")
    arguments = parser.parse_args()
    try:
        photo = load_photograph(arguments.photograph)
    except OSError as error:
        parser.error(str(error))

    map_x, map_y = lens_maps(photo.shape, BARREL)
    imagenet = pyacl.TensorFormat("NCHW", "float32", scale=1 / 255, mean=MEAN, std=STD)

    straight = pyacl.remap(photo, map_x, map_y)
    planes = pyacl.nhwc_to_nchw(straight[None])
    tensor = pyacl.remap(photo, map_x, map_y, to=imagenet)  # undistorts, reorders and normalises in one pass

    def undistort_with_scipy() -> np.ndarray:
        channels = [ndimage.map_coordinates(photo[..., c], (map_y, map_x), order=1) for c in range(3)]
        return np.stack(channels, axis=-1)

    def reorder_with_numpy(image: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(image[None].transpose(0, 3, 1, 2))

    print(f"pyacl {pyacl.__version__}, instruction set {pyacl.get_isa()}, threads: {pyacl.get_num_threads()}\n")
    print(f"{'':22}{'pyacl':>11}{'':28}{'speed-up':>9}{'largest gap':>14}")
    compare("undistort", lambda: pyacl.remap(photo, map_x, map_y), "SciPy", undistort_with_scipy)
    compare("NHWC to NCHW", lambda: pyacl.nhwc_to_nchw(straight[None]), "NumPy", lambda: reorder_with_numpy(straight))
    compare(
        "photograph to tensor",
        lambda: pyacl.remap(photo, map_x, map_y, to=imagenet),
        "SciPy + NumPy",
        lambda: reorder_with_numpy((undistort_with_scipy() / np.float32(255) - MEAN) / STD),
    )

    gap = np.full((len(photo), 8, 3), 255, np.uint8)
    Image.fromarray(np.hstack([photo, gap, straight])).save(arguments.output)
    print(f"\nphotograph {photo.shape} -> NCHW {planes.shape} -> model input {tensor.shape} {tensor.dtype}")
    print(f"before and after: {arguments.output}")


if __name__ == "__main__":
    main()
