"""Rotate a large Zarr image into another Zarr array on two worker processes, with pyacl.dask and with dask-image.

    python benchmarks/dask_rotation.py [--side 40000] [--band ROWS] [--folder DIR] [--without-peer] [--default-malloc]

It needs the dask extra, distributed, zarr, and three times the image's bytes of free disk. It runs on Linux.
"""

import argparse
import importlib.util
import logging
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import zarr
from distributed import Client, LocalCluster

import pyacl
import pyacl.dask

CHUNK = 2000
ANGLE = 30
# Dask's workers tell glibc to hand back freed memory at once, so that every chunk is faulted in anew. This keeps it.
MALLOC_SETTINGS = {"MALLOC_MMAP_THRESHOLD_": 32 << 20, "MALLOC_TRIM_THRESHOLD_": 128 << 20}
Warp = Callable[[da.Array, np.ndarray], da.Array]


def with_pyacl(image: da.Array, to_source: np.ndarray) -> da.Array:
    return pyacl.dask.warp_affine(image, to_source, inverse=True)


def with_dask_image(image: da.Array, to_source: np.ndarray) -> da.Array:
    from dask_image.ndinterp import affine_transform

    in_rows_and_columns = {"matrix": to_source[1::-1, 1::-1], "offset": to_source[1::-1, 2]}
    return affine_transform(image, **in_rows_and_columns, order=1, output_chunks=image.chunksize)


def new_image(path: Path, side: int) -> zarr.Array:
    """Without compression or a search for empty chunks, so that the figures do not depend on the picture."""
    return zarr.create_array(
        path,
        shape=(side, side),
        chunks=(CHUNK, CHUNK),
        dtype="u1",
        compressors=None,
        config={"write_empty_chunks": True},
        overwrite=True,
    )


def write_noise(path: Path, side: int) -> None:
    image, band = new_image(path, side), np.random.default_rng(0).integers(0, 256, (CHUNK, side), np.uint8)
    for top in range(0, side, CHUNK):
        image[top : top + CHUNK] = np.roll(band, top // CHUNK, 1)[: side - top]


def peak_mebibytes() -> int:
    """Return this process's highest resident memory so far."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def measure(name: str, warp: Warp, source: Path, target: Path, band: int) -> float:
    """Time building the graph and storing its result, on new workers that have run the warp once.

    Workers have no memory limit, so that nothing is spilled to disk.
    """
    image = da.from_zarr(source)
    to_source = pyacl.rotation_matrix((image.shape[1] / 2, image.shape[0] / 2), ANGLE)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, memory_limit=None, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster) as client,
    ):
        client.run(lambda: warp(da.from_zarr(source)[:9, :9], np.eye(3)).compute(scheduler="sync"))
        start = time.perf_counter()
        result, stored = warp(image, to_source), new_image(target, len(image))
        for top in range(0, len(image), band):
            rows = np.s_[top : top + band, :]
            result[rows].store(stored, regions=rows, lock=False)
        seconds = time.perf_counter() - start
        peak = max(client.run(peak_mebibytes).values())
    print(f"{name}: {seconds:.1f} s, at most {peak} MiB per worker")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--side", type=int, default=40_000, help="of the square uint8 image (default: 40000)")
    parser.add_argument("--band", type=int, help="store this many rows of chunks at a time (default: all at once)")
    parser.add_argument("--folder", help="where the temporary arrays go")
    parser.add_argument("--without-peer", action="store_true", help="leave dask-image out")
    parser.add_argument("--default-malloc", action="store_true", help="leave the workers' malloc as Dask sets it")
    arguments = parser.parse_args()
    band = arguments.band * CHUNK if arguments.band else arguments.side
    if not arguments.default_malloc:
        dask.config.set({f"distributed.nanny.pre-spawn-environ.{name}": size for name, size in MALLOC_SETTINGS.items()})
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        source, ours, theirs = [Path(folder, name + ".zarr") for name in ("source", "pyacl", "dask-image")]
        print(f"{arguments.side} x {arguments.side} uint8 in chunks of {CHUNK}, turned by {ANGLE} degrees", flush=True)
        write_noise(source, arguments.side)
        measure("a plain copy", lambda image, _: image, source, ours, band)
        seconds = measure("pyacl.dask", with_pyacl, source, ours, band)
        if not arguments.without_peer and importlib.util.find_spec("dask_image"):
            ratio = measure("dask-image", with_dask_image, source, theirs, band) / seconds
            middle = (slice(arguments.side // 3, arguments.side // 3 + min(arguments.side // 3, 2 * CHUNK)),) * 2
            a, b = [zarr.open_array(path)[middle].astype(np.int16) for path in (ours, theirs)]
            print(f"pyacl.dask is {ratio:.1f} times as fast; near the middle they differ by {abs(a - b).max()} at most")


if __name__ == "__main__":
    main()
