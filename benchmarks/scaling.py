"""Check how pyacl scales: two threads against one, ten times the pixels, and extra memory. Needs Linux.

python benchmarks/scaling.py
"""

import argparse
import math
import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from case import Call
from inputs import FULL_HD, Size, fisheye, imagenet_from_bgr, keystone, noise, turn
from results import table
from timing import take_turns
from tqdm import tqdm

import pyacl

TEN_TIMES: Size = (round(FULL_HD[0] * math.sqrt(10)), round(FULL_HD[1] * math.sqrt(10)))

# Each gives a function and its arguments, for an image of a size.
JOBS: dict[str, Callable[[Size], partial[np.ndarray]]] = {
    "`transpose`, float32": lambda size: partial(pyacl.transpose, noise(size, "float32")),
    "`nhwc_to_nchw`, RGB": lambda size: partial(pyacl.nhwc_to_nchw, rgb(size)),
    "`remap`, RGB": lambda size: partial(pyacl.remap, rgb(size), *fisheye(size)),
    "`RemapPlan`, RGB": lambda size: partial(pyacl.RemapPlan(*fisheye(size), src_shape=size), rgb(size)),
    "`warp_affine`, RGB": lambda size: partial(pyacl.warp_affine, rgb(size), turn(size, size, 30)),
    "`warp_perspective`, RGB": lambda size: partial(pyacl.warp_perspective, rgb(size), keystone(size)),
    "`resize` by a third, to a tensor": lambda size: partial(
        pyacl.resize, rgb(size), (size[0] // 3, size[1] // 3), to=imagenet_from_bgr()
    ),
}
COPIES = (pyacl.transpose, pyacl.nhwc_to_nchw)


def rgb(size: Size) -> np.ndarray:
    return noise((*size, 3), "uint8")


def on_threads(count: int, call: Call) -> Call:
    return lambda: (pyacl.set_num_threads(count), call())


def time_job(name: str, size: Size) -> dict[str, float]:
    job = JOBS[name](size)
    out = job()
    call = partial(job, out=out)
    contenders = {"one": on_threads(1, call), "two": on_threads(2, call)}
    if job.func in COPIES:
        contenders["memcpy"] = partial(np.copyto, out.reshape(job.args[0].shape), job.args[0])
    return take_turns(contenders, rounds=20 if size == FULL_HD else 5)


def data_kib(field: str) -> int:
    """Return the present (VmRSS) or peak (VmHWM) resident memory, less the pages that hold code."""
    status = dict(re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text()))
    return int(status[field]) - int(status["RssFile"])


def extra_kib(name: str, out_shape: tuple[int, ...], out_dtype: np.dtype) -> int:
    """Return how far one call raises the peak, in a process that has run no kernel yet."""
    job, out = JOBS[name](TEN_TIMES), np.ones(out_shape, out_dtype)
    pyacl.set_num_threads(1)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = data_kib("VmRSS")
    job(out=out)
    return max(data_kib("VmHWM") - before, 0)


def measure_memory(name: str) -> int:
    result = JOBS[name](TEN_TIMES)()
    os.environ["MALLOC_MMAP_THRESHOLD_"] = "16384"  # or glibc would serve the call from memory that is already resident
    with multiprocessing.get_context("spawn").Pool(1) as worker:
        return worker.apply(extra_kib, (name, result.shape, result.dtype))


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    rows = []
    for name in tqdm(JOBS, leave=False, disable=None):
        timed = {size: time_job(name, size) for size in (FULL_HD, TEN_TIMES)}
        per_pixel = [f"{1e9 * best['one'] / math.prod(size):.2f}" for size, best in timed.items()]
        gains = [f"{best['one'] / best['two']:.2f}x" for best in timed.values()]
        shares = [f"{best['memcpy'] / best['one']:.0%}" for best in timed.values() if "memcpy" in best]
        rows.append([name, *map(" / ".join, (per_pixel, shares, gains)), f"{measure_memory(name)} KiB"])
    print("Pairs are for {}x{} / {}x{} pixels.\n".format(*FULL_HD, *TEN_TIMES))
    print(table(["Job", "ns per pixel", "Of memcpy", "Two threads", "Extra memory"], rows))
    maps = fisheye(FULL_HD)
    share = sys.getsizeof(pyacl.RemapPlan(*maps, src_shape=FULL_HD)) / sum(array.nbytes for array in maps)
    print(f"\nThe smaller `RemapPlan` takes {share:.0%} of the memory of its two float32 maps.")


if __name__ == "__main__":
    main()
