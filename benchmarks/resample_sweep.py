"""Time seeded random remaps, warps and resizes against OpenCV, and list those where pyacl is slower.

    python benchmarks/resample_sweep.py [remap] [affine] [perspective] [resize] [--jobs N] [--first SEED] [--isa NAME]

A job draws its sizes, dtype, channels, strides, filter, border, transform and share of NaN pixels. OpenCV gets the same
array, and so pays for the copy that it makes of an unusual one. `--first SEED --jobs 1` repeats one job.
"""

import argparse
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from results import table
from timing import take_turns
from tqdm import tqdm

import pyacl

FUNCTIONS = ["remap"] * 3 + ["affine"] * 3 + ["perspective"] + ["resize"] * 3
DTYPES = ["u1"] * 8 + ["f4"] * 5 + ["u2"] * 3 + ["i2", "f8"]
CHANNELS = [1] * 6 + [3] * 6 + [4, 4, 2, 6, 21]
VIEWS = ["dense"] * 12 + ["cropped", "cropped", "flipped", "mirrored", "channel-reversed", "Fortran"]
NAN_SHARES = [0] * 5 + [0.001, 0.05, 0.3]
FILTERS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC, "area": cv2.INTER_AREA}
BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "edge": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
    "symmetric": cv2.BORDER_REFLECT,
    "wrap": cv2.BORDER_WRAP,
}
SHORTEST_SIDE, LONGEST_SIDE, MOST_BYTES = 64, 1920, 12 << 20
LOSS, CLIFF = 0.9, 0.6
LEVELS = np.random.default_rng(0).integers(0, 256, MOST_BYTES, np.uint8)

Size = tuple[int, int]


@dataclass
class Job:
    seed: int
    families: list[str]
    sizes: str
    ours: Callable[[], object]
    theirs: Callable[[], object]


def random_size(rng: random.Random, pixel_bytes: int) -> Size:
    width = math.exp(rng.uniform(math.log(SHORTEST_SIDE), math.log(LONGEST_SIDE)))
    return limited((max(width * rng.choice([1, 1, 0.75, 0.5625, 1.33]), SHORTEST_SIDE), width), pixel_bytes)


def limited(size: tuple[float, float], pixel_bytes: int) -> Size:
    shrink = min(1, math.sqrt(MOST_BYTES / (size[0] * size[1] * pixel_bytes)))
    return max(int(size[0] * shrink), 1), max(int(size[1] * shrink), 1)


def random_image(size: Size, channels: int, dtype: str, nan_share: float, view: str) -> np.ndarray:
    image = LEVELS[: size[0] * size[1] * channels].reshape(*size, channels).astype(dtype)
    if nan_share:
        image[np.random.default_rng(1).random(size, np.float32) < nan_share] = np.nan
    arrange = {
        "dense": lambda: image,
        "cropped": lambda: np.pad(image, [(0, 0), (3, 4), (0, 0)])[:, 3:-4],
        "flipped": lambda: image[::-1],
        "mirrored": lambda: image[:, ::-1],
        "channel-reversed": lambda: image[..., ::-1],
        "Fortran": lambda: np.asfortranarray(image),
    }
    return arrange[view]()


def random_matrix(rng: random.Random, kind: str, src_size: Size, size: Size) -> np.ndarray:
    """Return a matrix from source to output that keeps the centres near each other."""
    scale = math.sqrt(size[0] * size[1] / (src_size[0] * src_size[1])) * math.exp(rng.uniform(-0.3, 0.3))
    linear = {
        "turn": pyacl.rotation_matrix((0, 0), rng.uniform(-180, 180), scale),
        "slight turn": pyacl.rotation_matrix((0, 0), rng.uniform(-10, 10), scale),
        "zoom": np.diag([scale, scale * rng.uniform(0.9, 1.1), 1]),
        "shear": np.array([[1, rng.uniform(-0.4, 0.4), 0], [0, 1, 0], [0, 0, 1]]),
        "shift": np.eye(3),
        "whole shift": np.eye(3),
        "flip": np.diag([-1.0, rng.choice([1, -1]), 1]),
        "quarter turn": pyacl.rotation_matrix((0, 0), rng.choice([90, 270])),
    }[kind]
    centre, target = np.array(src_size[::-1]) / 2, np.array([n * rng.uniform(0.42, 0.58) for n in size[::-1]])
    shift = target - linear[:2, :2] @ centre
    linear[:2, 2] = shift.round() if kind in ("whole shift", "flip", "quarter turn") else shift
    return linear


def random_maps(rng: random.Random, kind: str, src_size: Size, size: Size) -> list[np.ndarray]:
    v, u = (np.linspace(-1, 1, length, dtype=np.float32) for length in size)
    v, strength = v[:, None], rng.uniform(0.05, 0.3)
    if kind == "lens":
        gain = 1 + rng.choice([1, -1]) * strength * (u * u + v * v) / 2
        x, y = u * gain, v * gain
    elif kind == "flow":
        x, y = u + strength / 10 * np.sin(9 * v + 5 * u), v + strength / 10 * np.cos(11 * u - 4 * v)
    else:
        x, y = (v + 1) / 2 * np.cos(np.pi * u), (v + 1) / 2 * np.sin(np.pi * u)
    return [np.float32((t + 1) * (length - 1) / 2) for t, length in ((x, src_size[1]), (y, src_size[0]))]


def calls(
    rng: random.Random, function: str, image: np.ndarray, out: np.ndarray, interpolation: str, border: str
) -> tuple[str, Callable[[], object], Callable[[], object]]:
    """Return the kind of transform, pyacl's call and OpenCV's."""
    src_size, size, flag = image.shape[:2], out.shape[:2], FILTERS[interpolation]
    options = {"interpolation": interpolation, "layout": "HWC", "out": out}
    if function == "resize":
        return (
            "enlarged" if out.size > image.size else "shrunk",
            lambda: pyacl.resize(image, size, antialias=False, **options),
            lambda: cv2.resize(image, size[::-1], out, interpolation=flag),
        )
    if function == "remap":
        kind = rng.choice(["lens", "lens", "flow", "polar"])
        x, y = random_maps(rng, kind, src_size, size)
        return (
            kind,
            lambda: pyacl.remap(image, x, y, border=border, **options),
            lambda: cv2.remap(image, x, y, flag, out, BORDERS[border]),
        )
    special = ["zoom", "zoom", "shear", "shift", "whole shift", "flip", "quarter turn"] * (function == "affine")
    kind = rng.choice(["turn", "slight turn"] * 3 + special)
    matrix = random_matrix(rng, kind, src_size, size)
    if function == "affine":
        ours, theirs, matrix = pyacl.warp_affine, cv2.warpAffine, matrix[:2]
    else:
        ours, theirs = pyacl.warp_perspective, cv2.warpPerspective
        matrix[2, :2] = [rng.uniform(-0.2, 0.2) / length for length in src_size[::-1]]
    return (
        kind,
        lambda: ours(image, matrix, border=border, **options),
        lambda: theirs(image, matrix, size[::-1], out, flag, BORDERS[border]),
    )


def random_job(seed: int, functions: list[str]) -> Job | None:
    """Return None if the seed draws another function."""
    rng = random.Random(seed)
    function, dtype, channels, view = (rng.choice(choices) for choices in (FUNCTIONS, DTYPES, CHANNELS, VIEWS))
    if function not in functions:
        return None
    nan_share = rng.choice(NAN_SHARES) if dtype[0] == "f" else 0
    pixel_bytes = channels * np.dtype(dtype).itemsize
    src_size = random_size(rng, pixel_bytes)
    keeps_size = function != "resize" and rng.random() < 0.6
    factor = 1 if keeps_size else max(math.exp(rng.uniform(-1.5, 1)), SHORTEST_SIDE / min(src_size))
    size = limited((src_size[0] * factor, src_size[1] * factor), pixel_bytes)
    filters = ["linear"] * 4 + ["nearest"] * 2 + ["cubic"] * (channels <= 4)
    interpolation = rng.choice(filters + ["area"] * (function == "resize" and factor < 1 and channels <= 4))
    border = rng.choice(["constant"] * 5 + ["edge", "edge", "reflect", "reflect", "symmetric", "wrap"])
    image, out = random_image(src_size, channels, dtype, nan_share, view), np.empty((*size, channels), dtype)
    kind, ours, theirs = calls(rng, function, image, out, interpolation, border)
    families = [f"{function}, {kind}", f"dtype {dtype}", f"channels {channels:2}", f"filter {interpolation}"]
    families += [f"source {view}", *[f"border {border}"] * (function != "resize"), *["with NaN"] * (nan_share > 0)]
    return Job(seed, families, f"{src_size} to {size}", ours, theirs)


def speed_up(job: Job) -> float:
    for rounds in (1, 5):  # an apparent loss gets a closer look
        best = take_turns({"pyacl": job.ours, "OpenCV": job.theirs}, rounds, turn_seconds=2e-4)
        if best["OpenCV"] > best["pyacl"]:
            break
    return best["OpenCV"] / best["pyacl"]


def summary(families: dict[str, list[float]]) -> str:
    rows = []
    for family, ratios in sorted(families.items()):
        under = [str(sum(ratio < limit for ratio in ratios)) for limit in (LOSS, CLIFF)]
        rows.append(
            [family, str(len(ratios)), f"{statistics.geometric_mean(ratios):.1f}x", *under, f"{min(ratios):.2f}x"]
        )
    return table(["Jobs", "Count", "Speed-up", f"Under {LOSS}x", f"Under {CLIFF}x", "Worst"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("functions", nargs="*", default=FUNCTIONS)
    parser.add_argument("--jobs", type=int, default=3000, help="seeds to draw, of which other functions' are skipped")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--isa", choices=pyacl.available_isas(), default=pyacl.get_isa())
    arguments = parser.parse_args()
    pyacl.set_isa(arguments.isa)
    pyacl.set_num_threads(1)
    cv2.setNumThreads(1)

    families, losses = defaultdict(list), []
    for seed in tqdm(range(arguments.first, arguments.first + arguments.jobs), leave=False, disable=None):
        if job := random_job(seed, arguments.functions):
            ratio = speed_up(job)
            for family in ("all", *job.families):
                families[family].append(ratio)
            if ratio < LOSS:
                losses.append(f"{ratio:.2f}x  seed {seed}: {job.sizes}; {'; '.join(job.families)}")
    print(summary(families), "", *sorted(losses), sep="\n")


if __name__ == "__main__":
    main()
