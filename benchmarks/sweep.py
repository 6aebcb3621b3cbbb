"""Time seeded random layout jobs against NumPy, and list those of 4 KiB or more where pyacl is slower.

    python benchmarks/sweep.py [--jobs N] [--first SEED] [--isa NAME]

A job is a copy from a permuted, and often cropped, flipped or stepped, view into an `out` that may be strided too.
`--first SEED --jobs 1` repeats one job. Exits with 1 if any job is slower by more than the tolerance.
"""

import argparse
import math
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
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
    family: str
    source: np.ndarray
    out: np.ndarray

    def __str__(self) -> str:
        source, out = self.source, self.out
        return f"seed {self.seed}: {source.dtype.str[1:]} {source.shape}, strides {source.strides} to {out.strides}"


def random_shape(rng: np.random.Generator, itemsize: int) -> list[int]:
    """Some axes are as short as channels are, and the others share what is left of a log-uniform size."""
    rank = rng.choice([2, 2, 3, 3, 3, 4, 4, 4, 5, 6])
    count = math.exp(rng.uniform(math.log(SMALLEST), math.log(LARGEST))) / itemsize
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
    while math.prod(shape := random_shape(rng, dtype.itemsize)) * dtype.itemsize > 2 * LARGEST:
        pass
    source = view_of(source_pool, shape, dtype, view, rng).transpose(rng.permutation(len(shape)))
    return Job(seed, f"{view} to {out}", source, view_of(out_pool, list(source.shape), dtype, out, rng))


def speed_up(job: Job, tolerance: float) -> float:
    source, out = job.source, job.out
    contenders = {"pyacl": lambda: pyacl.ascontiguousarray(source, out=out), "NumPy": lambda: np.copyto(out, source)}
    if contenders["pyacl"]().tobytes() != source.tobytes():
        sys.exit(f"wrong result for {job}")
    for rounds in (2, 15):  # an apparent loss gets a closer look
        best = take_turns(contenders, rounds, turn_seconds=2e-4)
        if best["pyacl"] < best["NumPy"] * (1 + tolerance):
            break
    return best["NumPy"] / best["pyacl"]


def sweep(seeds: range, tolerance: float) -> list[tuple[float, Job]]:
    """Return each job with its speed-up over NumPy, slowest first."""
    source_pool = np.frombuffer(np.random.default_rng(0).bytes(8 * LARGEST), np.uint8).copy()
    out_pool = source_pool[::-1].copy()
    jobs = (random_job(seed, source_pool, out_pool) for seed in tqdm(seeds, leave=False, disable=None))
    return sorted(((speed_up(job, tolerance), job) for job in jobs), key=lambda timed: timed[0])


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
    losses = [(ratio, job) for ratio, job in timed if ratio * (1 + arguments.tolerance) < 1]
    families = defaultdict(list)
    for ratio, job in timed:
        families[job.family].append(ratio)

    print("| Source to `out` | Jobs | Speed-up over NumPy | Slower jobs | Worst |\n|---|--:|--:|--:|--:|")
    for family, ratios in [*sorted(families.items()), ("all", [ratio for ratio, _ in timed])]:
        slower = sum(family in (job.family, "all") for _, job in losses)
        print(f"| {family} | {len(ratios)} | {statistics.geometric_mean(ratios):.1f}x | {slower} | {ratios[0]:.2f}x |")
    print()
    for ratio, job in losses:
        print(f"{ratio:.2f}x  {job}")
    sys.exit(bool(losses))


if __name__ == "__main__":
    main()
