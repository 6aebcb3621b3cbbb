"""Take a NIfTI scan to isotropic voxels along the world's axes, and draw three views through its middle.

Without a path, it takes the tilted functional scan that nibabel ships for its tests.
"""

import argparse
import itertools
import time
from pathlib import Path

import nibabel
import numpy as np
from PIL import Image

from pyacl import volume

SAMPLE = Path(nibabel.__file__).parent / "tests" / "data" / "example4d.nii.gz"
LONGEST_SIDE = 400  # voxels, unless a spacing is given


def isotropic_grid(shape: tuple[int, ...], affine: np.ndarray, spacing: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the affine and the shape of a grid along the world's axes that holds the whole scan."""
    corners = np.array(list(itertools.product(*[(-0.5, n - 0.5) for n in shape]))) @ affine[:3, :3].T + affine[:3, 3]
    extent = np.ptp(corners, axis=0)
    spacing = spacing or extent.max() / LONGEST_SIDE
    grid = np.diag([spacing, spacing, spacing, 1])
    grid[:3, 3] = corners.min(0) + spacing / 2
    return grid, np.maximum(np.round(extent / spacing), 1).astype(int)


def three_views(scan: np.ndarray) -> Image.Image:
    """NIfTI's world runs to the right, the front and the top, so each view is turned to stand upright."""
    views = [np.rot90(scan.take(length // 2, axis)) for axis, length in enumerate(scan.shape)]
    dark, bright = np.nanpercentile(np.concatenate([view.ravel() for view in views]), [0, 99.8])
    gap = 8
    picture = Image.new("L", (sum(view.shape[1] + gap for view in views) - gap, max(map(len, views))), 60)
    left = 0
    for view in views:
        grey = np.nan_to_num(np.interp(view, [dark, bright], [0, 255]), nan=60).astype(np.uint8)
        picture.paste(Image.fromarray(grey), (left, (picture.height - len(view)) // 2))
        left += view.shape[1] + gap
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", nargs="?", default=SAMPLE, help="a .nii or .nii.gz file; of a series, its first volume")
    parser.add_argument("--spacing", type=float, help=f"in mm (default: {LONGEST_SIDE} voxels on the longest side)")
    parser.add_argument("--output", default="reslice_scan.png", help="where to write the picture")
    arguments = parser.parse_args()

    image = nibabel.load(arguments.scan)
    scan = np.asarray(image.dataobj[(...,) + (0,) * (image.ndim - 3)])  # in Fortran order, and read as it is
    grid, shape = isotropic_grid(scan.shape, image.affine, arguments.spacing)
    start = time.perf_counter()
    isotropic = volume.reslice(
        scan, image.affine, grid, shape, interpolation="bspline3", border="cutoff", fill=np.nan, dtype="float32"
    )
    seconds = time.perf_counter() - start

    three_views(isotropic).save(arguments.output)
    spacings = " x ".join(f"{length:.2g}" for length in image.header.get_zooms()[:3])
    print(f"{scan.shape} at {spacings} mm -> {isotropic.shape} at {grid[0, 0]:.2g} mm, in {1e3 * seconds:.0f} ms")
    print(f"sagittal, coronal and axial views: {arguments.output}")


if __name__ == "__main__":
    main()
