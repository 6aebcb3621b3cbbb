"""Time seeded random layout jobs against NumPy, and list those of 4 KiB or more where pyacl is slower.

    python benchmarks/sweep.py [--jobs N] [--first SEED] [--isa NAME]

A job is a copy from a permuted, and often cropped, flipped or stepped, view into an `out` that may be strided too.
`--first SEED --jobs 1` repeats one job.
"""

import argparse
import math
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from results import table
from timing import take_turns
from tqdm import tqdm

import pyacl

SMALLEST, LARGEST = 4 << 10, 4 << 20
DTYPES = ["u1"] * 4 + ["f4"] * 4 + ["u2"] * 3 + ["f8"] * 2 + ["c16", "V3", "V6", "V12"]
SHORT_LENGTHS = [2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 13, 16]
VIEWS = ["dense"] * 5 + ["cropped", "cropped", "flipped", "stepped", "broadcast"]
OUTS = ["dense"] * 7 + ["cropped", "flipped", "stepped"]


@dataclass
class Job:
    seed: int
    families: list[str]
    source: np.ndarray
    out: np.ndarray

    def __str__(self) -> str:
        source, out = self.source, self.out
        return f"seed {self.seed}: {source.dtype.str[1:]} {source.shape}, strides {source.strides} to {out.strides}"


def random_shape(rng: np.random.Generator, itemsize: int, smallest: int, largest: int) -> list[int]:
    """Some axes are as short as channels are, and the others share what is left of a log-uniform size."""
    rank = rng.choice([2, 2, 3, 3, 3, 4, 4, 4, 5, 6])
    count = math.exp(rng.uniform(math.log(smallest), math.log(largest))) / itemsize
    shape = [int(length) for length in rng.choice(SHORT_LENGTHS, rng.integers(rank))]
    left = max(count / math.prod(shape), 2)
    for share in rng.dirichlet(np.full(rank - len(shape), 4)):
        length = math.ceil(left**share)
        shape.append(1 << (length - 1).bit_length() if rng.random() < 0.2 else length)
    return rng.permutation(shape).tolist()


def view_of(pool: np.ndarray, shape: list[int], dtype: np.dtype, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Return an array over the bytes of `pool`, of which one axis is as `kind` says."""
    axis = rng.integers(len(shape))
    length = shape[axis]
    whole_length, part = {
        "dense": (length, slice(None)),
        "cropped": (length + 3, slice(1, length + 1)),
        "flipped": (length, slice(None, None, -1)),
        "stepped": (2 * length, slice(None, None, 2)),
        "broadcast": (1, slice(None)),
    }[kind]
    whole = np.ndarray([*shape[:axis], whole_length, *shape[axis + 1 :]], dtype, pool)
    view = whole[(slice(None),) * axis + (part,)]
    return np.broadcast_to(view, shape) if kind == "broadcast" else view


def random_job(seed: int, source_pool: np.ndarray, out_pool: np.ndarray) -> Job:
    rng = np.random.default_rng(seed)
    dtype, view, out = np.dtype(rng.choice(DTYPES)), rng.choice(VIEWS), rng.choice(OUTS)
    while math.prod(shape := random_shape(rng, dtype.itemsize, SMALLEST, LARGEST)) * dtype.itemsize > 2 * LARGEST:
        pass
    source = view_of(source_pool, shape, dtype, view, rng).transpose(rng.permutation(len(shape)))
    families = [f"source {view}", f"`out` {out}", f"items of {dtype.itemsize:2} bytes"]
    return Job(seed, families, source, view_of(out_pool, list(source.shape), dtype, out, rng))


def is_loss(speed_up: float, tolerance: float) -> bool:
    return speed_up * (1 + tolerance) < 1


def time_job(job: Job, tolerance: float) -> float:
    source, out = job.source, job.out
    contenders = {"pyacl": lambda: pyacl.ascontiguousarray(source, out=out), "NumPy": lambda: np.copyto(out, source)}
    if contenders["pyacl"]().tobytes() != source.tobytes():
        sys.exit(f"wrong result for {job}")
    for rounds in (2, 15):  # an apparent loss gets a closer look
        best = take_turns(contenders, rounds, turn_seconds=2e-4)
        if not is_loss(best["NumPy"] / best["pyacl"], tolerance):
            break
    return best["NumPy"] / best["pyacl"]


def sweep(seeds: range, tolerance: float) -> list[tuple[float, Job]]:
    """Return each job with its speed-up over NumPy, slowest first."""
    source_pool = np.frombuffer(np.random.default_rng(0).bytes(8 * LARGEST), np.uint8).copy()
    out_pool = source_pool[::-1].copy()
    jobs = (random_job(seed, source_pool, out_pool) for seed in tqdm(seeds, leave=False, disable=None))
    return sorted(((time_job(job, tolerance), job) for job in jobs), key=lambda timed: timed[0])


def summary(timed: list[tuple[float, Job]], tolerance: float) -> str:
    families = defaultdict(list)
    for ratio, job in timed:
        for family in ("all", *job.families):
            families[family].append(ratio)
    rows = []
    for family, ratios in sorted(families.items()):
        losses = sum(is_loss(ratio, tolerance) for ratio in ratios)
        mean = statistics.geometric_mean(ratios)
        rows.append([family, str(len(ratios)), f"{mean:.1f}x", str(losses), f"{min(ratios):.2f}x"])
    return table(["Jobs", "Count", "Speed-up", f"Over {tolerance:.0%} slower", "Worst"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=3000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--isa", choices=pyacl.available_isas(), default=pyacl.get_isa())
    parser.add_argument("--tolerance", type=float, default=0.1, help="the share of NumPy's time that counts as a tie")
    arguments = parser.parse_args()
    pyacl.set_isa(arguments.isa)
    pyacl.set_num_threads(1)

    timed = sweep(range(arguments.first, arguments.first + arguments.jobs), arguments.tolerance)
    print(summary(timed, arguments.tolerance), end="\n\n")
    for ratio, job in timed:
        if is_loss(ratio, arguments.tolerance):
            print(f"{ratio:.2f}x  {job}")


if __name__ == "__main__":
    main()
