"""Time every kind of call of pyacl.cv2, by itself and under patch(), against OpenCV, and list those that are slower.

    python benchmarks/cv2_sweep.py [-k TEXT] [--sides 64 224 ...] [--isa NAME]

Both libraries get the same arguments, allocate their own results, and use one thread.
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from inputs import fisheye, keystone, noise, turn
from results import table
from timing import take_turns

import pyacl
import pyacl.cv2

FORMATS = [("u1", 1), ("u1", 3), ("u1", 4), ("u2", 1), ("i4", 1), ("f4", 1), ("f4", 3)]
FILTERS = {name: getattr(cv2, f"INTER_{name.upper()}") for name in ("nearest", "linear", "cubic", "lanczos4")}
LOSS = 0.9

Call = tuple[str, str, tuple[object, ...]]  # the function, what is special, and the arguments


def copies(image: np.ndarray) -> Iterator[Call]:
    yield "transpose", "", (image,)
    for code in (0, 1, -1):
        yield "flip", f"code {code}", (image, code)
        yield "flip", f"code {code} in place", (scratch := image.copy(), code, scratch)
    for name in ("90_CLOCKWISE", "180", "90_COUNTERCLOCKWISE"):
        yield "rotate", name, (image, getattr(cv2, f"ROTATE_{name}"))


def colours(image: np.ndarray) -> Iterator[Call]:
    height, width, channels = np.atleast_3d(image).shape
    names = {1: "GRAY2BGR GRAY2BGRA", 3: "BGR2RGB BGR2BGRA BGR2GRAY", 4: "BGRA2BGR BGRA2RGBA"}[channels].split()
    for name in names:
        yield "cvtColor", name, (image, getattr(cv2, f"COLOR_{name}"))
    if channels == 3:
        yield "cvtColor", "BGR2RGB in place", (scratch := image.copy(), cv2.COLOR_BGR2RGB, scratch)
    if channels == 3 and image.dtype == np.uint8:
        stacked, packed = noise((height * 3 // 2, width), "u1"), noise((height, width, 2), "u1")
        for name, frame in (("RGB", image), ("BGR_NV12", stacked), ("RGB_I420", stacked), ("BGR_YUYV", packed)):
            yield "cvtColor", f"YUV2{name}", (frame, getattr(cv2, f"COLOR_YUV2{name}"))


def resizes(image: np.ndarray) -> Iterator[Call]:
    height, width = image.shape[:2]
    for name, flag in {**FILTERS, "area": cv2.INTER_AREA, "nearest_exact": cv2.INTER_NEAREST_EXACT}.items():
        for factor in (0.25, 0.5, 0.7, 1.3, 2):
            dsize = round(width * factor), round(height * factor)
            yield "resize", f"{name} by {factor}", (image, dsize, None, 0, 0, flag)
    yield "resize", "to the same size", (image, (width, height))


def warps(image: np.ndarray) -> Iterator[Call]:
    size, dsize = image.shape[:2], image.shape[1::-1]
    maps = [np.float32(axis) for axis in fisheye(size)]
    forms = {"float": maps, "paired": (np.dstack(maps), None), "fixed": cv2.convertMaps(*maps, cv2.CV_16SC2)}
    matrices = {"turn": turn(size, size, 20), "zoom": turn(size, size, 0, 1.3), "doubling": np.diag([2.0, 2, 1])}
    for name, flag in FILTERS.items():
        for border in ("CONSTANT", "REFLECT_101"):
            rest = None, flag, getattr(cv2, f"BORDER_{border}"), (114, 114, 114)
            for kind, matrix in matrices.items():
                yield "warpAffine", f"{name} {border} {kind}", (image, matrix[:2], dsize, *rest)
            yield "warpPerspective", f"{name} {border}", (image, keystone(size), dsize, *rest)
        for form, pair in forms.items():
            yield "remap", f"{name} {form}", (image, *pair, flag)


def lenses(image: np.ndarray) -> Iterator[Call]:
    height, width = image.shape[:2]
    camera = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    distortion = np.array([-0.2, 0.05, 0.001, 0.001, 0])
    yield "undistort", "", (image, camera, distortion)
    for name in ("32FC1", "32FC2", "16SC2") * (image.dtype == np.uint8 and image.ndim == 2):
        form = getattr(cv2, f"CV_{name}")
        yield "initUndistortRectifyMap", name, (camera, distortion, None, camera, (width, height), form)


def speed_ups(contenders: dict[str, partial[object]]) -> dict[str, float]:
    for rounds in (1, 7):  # an apparent loss gets a closer look
        best = take_turns(contenders, rounds, turn_seconds=2e-4)
        if max(best.values()) == best["OpenCV"]:
            break
    return {way: best["OpenCV"] / seconds for way, seconds in best.items() if way != "OpenCV"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-k", default="", metavar="TEXT", help="only the calls whose description has all these words")
    parser.add_argument("--sides", type=int, nargs="+", default=[64, 100, 224, 512, 1080], help="even heights")
    parser.add_argument("--isa", choices=pyacl.available_isas(), default=pyacl.get_isa())
    options = parser.parse_args()
    pyacl.set_isa(options.isa)
    pyacl.set_num_threads(1)
    cv2.setNumThreads(1)
    with pyacl.cv2.patch():
        libraries = {"patched": dict(vars(cv2))}
    libraries |= {"module": vars(pyacl.cv2), "OpenCV": vars(cv2)}

    ratios, losses = defaultdict(list), []
    for side, (dtype, channels) in ((side, pair) for side in options.sides for pair in FORMATS):
        image = noise((side, side, channels), dtype).squeeze()
        for name, special, arguments in (
            call for kind in (copies, colours, resizes, warps, lenses) for call in kind(image)
        ):
            description = f"{name} {special}, {side}x{side}x{channels} {image.dtype}"
            if not all(word in description for word in options.k.split()):
                continue
            contenders = {way: partial(library[name], *arguments) for way, library in libraries.items()}
            try:
                contenders["OpenCV"]()
                contenders["module"]()
            except cv2.error:
                continue
            except ValueError:  # patch() passes it on, which must cost little too
                del contenders["module"]
            worst = min(speed_ups(contenders).values())
            ratios[name].append(worst)
            if worst < LOSS:
                losses.append(f"{worst:.2f}x  {description}")
    ratios["all"] = [ratio for some in ratios.values() for ratio in some]
    rows = [
        [
            name,
            str(len(some)),
            f"{statistics.geometric_mean(some):.1f}x",
            str(sum(r < LOSS for r in some)),
            f"{min(some):.2f}x",
        ]
        for name, some in ratios.items()
    ]
    print(table(["Function", "Calls", "Speed-up", f"Under {LOSS}x", "Worst"], rows), "", *sorted(losses), sep="\n")


if __name__ == "__main__":
    main()
