"""Build a Zarr pyramid of a volume of any size, on worker processes that each stay under 1 GiB.

    python examples/volume_pyramid.py scan.zarr pyramid.zarr

Level 0 is the source itself. Each array "1", "2", ... of the new group has half the sides of the level before it.
Without paths it works on generated shells in a temporary folder. It needs the dask extra, distributed and zarr.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import numpy as np
import zarr
from distributed import Client, LocalCluster

import pyacl.dask

CHUNK_SIDE = 128
BLOCK_CHUNKS = 4  # each way, of the blocks that are stored at a time


def build_pyramid(source: Path, target: Path) -> None:
    level, group = da.from_zarr(source), zarr.create_group(target)
    number = 0
    while max(level.shape[-3:]) > CHUNK_SIDE:
        number += 1
        start, shape = time.perf_counter(), [(side + 1) // 2 for side in level.shape[-3:]]
        halved = pyacl.dask.volume.resize(level, shape, interpolation="area", chunks=(CHUNK_SIDE,) * 3)
        stored = group.create_array(str(number), shape=halved.shape, chunks=halved.chunksize, dtype=halved.dtype)
        # Dask keeps a source chunk until its last reader has run. Block by block, that cannot grow with the volume.
        for block in da.core.slices_from_chunks(da.core.normalize_chunks(block_size(halved), halved.shape)):
            halved[block].store(stored, regions=block, lock=False)
        print(f"level {number}: {halved.shape} in {time.perf_counter() - start:.1f} s")
        level = da.from_zarr(stored)


def block_size(volume: da.Array) -> tuple[int, ...]:
    return volume.chunksize[:-3] + (BLOCK_CHUNKS * CHUNK_SIDE,) * 3


def write_shells(path: Path, side: int) -> None:
    squares = da.linspace(-1, 1, side, dtype=np.float32, chunks=CHUNK_SIDE) ** 2
    across = da.broadcast_to(squares, (side,) * 3, chunks=(CHUNK_SIDE, CHUNK_SIDE, *squares.chunks))
    shells = ((across + squares[:, None] + squares[:, None, None]) * 20).astype(np.uint16) % 2 * 4000
    stored = zarr.create_array(path, shape=shells.shape, chunks=shells.chunksize, dtype=shells.dtype)
    shells.store(stored, lock=False)
    print(f"generated {shells.shape}, {shells.nbytes / 2**30:.2f} GiB")


def peak_bytes() -> int:
    import psutil  # which distributed depends on

    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", nargs="?", type=Path, help="a Zarr array, whose last three axes are the volume")
    parser.add_argument("target", nargs="?", type=Path, help="where to create the group")
    parser.add_argument("--side", type=int, default=401, help="of the generated volume (default: %(default)s)")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.source and not arguments.target:
        parser.error("a source needs a target")
    cluster = LocalCluster(
        n_workers=arguments.workers, threads_per_worker=1, memory_limit="1GiB", host="127.0.0.1", dashboard_address=None
    )
    with tempfile.TemporaryDirectory() as folder, cluster, Client(cluster) as client:
        if not arguments.source:
            arguments.source, arguments.target = Path(folder, "shells.zarr"), Path(folder, "pyramid.zarr")
            write_shells(arguments.source, arguments.side)
        build_pyramid(arguments.source, arguments.target)
        print(f"no worker used more than {max(client.run(peak_bytes).values()) / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
