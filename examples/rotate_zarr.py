"""Rotate a Zarr image of any size into another Zarr array, a band at a time.

    python examples/rotate_zarr.py scan.zarr rotated.zarr --angle 30

Without paths it rotates a generated chequerboard in a temporary folder. It needs the dask extra, zarr and tqdm.
"""

import argparse
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
import zarr
from tqdm import tqdm

import pyacl
import pyacl.dask

BAND_CHUNKS = 4  # rows of chunks that are stored at a time


def rotate(source: Path, target: Path, angle: float) -> None:
    """Rotate an HW or HWC image counter-clockwise, on a canvas that holds all of it."""
    image = da.from_zarr(source)
    height, width = image.shape[:2]
    matrix = pyacl.rotation_matrix((0, 0), angle)
    x0, y0, x1, y1 = pyacl.transform_boxes([0, 0, width, height], matrix)
    matrix[:2, 2] -= x0, y0
    rotated = pyacl.dask.warp_affine(image, matrix, shape=(int(np.ceil(y1 - y0)), int(np.ceil(x1 - x0))))
    stored = zarr.create_array(target, shape=rotated.shape, chunks=rotated.chunksize, dtype=rotated.dtype)
    # Given the whole graph, Dask's scheduler would keep a sizeable share of the source in memory.
    band = BAND_CHUNKS * rotated.chunksize[0]
    for top in tqdm(range(0, len(rotated), band), unit="band"):
        rows = (slice(top, top + band),)
        rotated[rows].store(stored, regions=rows, lock=False)
    print(f"{source} {image.shape} -> {target} {rotated.shape}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", nargs="?", type=Path, help="a Zarr array, HW or HWC")
    parser.add_argument("target", nargs="?", type=Path, help="where to create the result")
    parser.add_argument("--angle", type=float, default=30, help="in degrees, counter-clockwise (default: 30)")
    arguments = parser.parse_args()
    if arguments.source and not arguments.target:
        parser.error("a source needs a target")
    if arguments.source:
        rotate(arguments.source, arguments.target, arguments.angle)
        return
    with tempfile.TemporaryDirectory() as folder:
        stripes = (np.arange(6000) // 250 % 2 * 255).astype(np.uint8)
        zarr.create_array(Path(folder, "board.zarr"), data=stripes[:, None] ^ stripes, chunks=(1024, 1024))
        rotate(Path(folder, "board.zarr"), Path(folder, "rotated.zarr"), arguments.angle)


if __name__ == "__main__":
    main()
