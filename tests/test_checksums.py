"""Checksums of fixed cases, which hold x86 and Arm to the same bytes.

After a deliberate change to the arithmetic, ``python tests/test_checksums.py`` rewrites them.
"""

import hashlib
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from support.arrays import BLENDED_DTYPES, noise
from support.calls import resamplers
from support.checks import variants
from support.frames import COLOURS, SUBSAMPLINGS, noisy_planes
from support.geometry import BORDERS, INTERPOLATIONS, turn

import pyacl
from pyacl import volume

CHECKSUMS = Path(__file__).parent / "data" / "checksums.json"
CALLS = resamplers((23, 75), (17, 83))


def resampled(name, dtype):
    for index, (interpolation, channels) in enumerate(itertools.product(INTERPOLATIONS, (1, 3, 4, 9))):
        border = {} if name in ("resize", "letterbox") else {"border": BORDERS[index % 5]}
        image = noise((23, 75, channels), dtype)
        yield CALLS[name](image, interpolation=interpolation, fill=7, layout="HWC", **border)


def shrunk(dtype):
    for interpolation in (*INTERPOLATIONS, "area"):
        yield pyacl.resize(noise((61, 203, 3), dtype), (9, 37), interpolation=interpolation, box=(0.3, 1, 199.9, 60))
    for channels in (1, 2, 3, 4):
        yield pyacl.resize(noise((10, 202, channels), dtype), (5, 101), interpolation="area")


def coarse(dtype):
    nodes = noise((4, 6, 2)) / 17 - 7
    for interpolation in INTERPOLATIONS:
        options = {"relative": True, "interpolation": interpolation, "border": "cutoff"}
        yield pyacl.remap(noise((23, 75, 3), dtype), nodes, shape=(37, 83), **options)


def antialiased(dtype):
    image, stretch = noise((23, 75, 3), dtype), np.diag([3, 1, 1])
    for border, (scale, tilt) in zip(BORDERS, [(1.3, 0), (9, 0), (2, 0.01), (1, 0), (1.5, -0.11)]):
        matrix = turn((23, 75), (12, 20), scale=scale, tilt=(tilt / 8, tilt)) @ stretch
        yield pyacl.warp_perspective(image, matrix, shape=(12, 20), inverse=True, antialias=True, border=border)


def weighed_resizes(dtype):
    image, box = noise((61, 203, 4), dtype), (190.3, -4.5, -9, 60)
    image[::3, ::5] = 7
    for shape in [(9, 37), (70, 210)]:
        for options in [{}, {"premultiply": True}, {"nodata": 7}]:
            for interpolation in ("linear", "lanczos3"):
                yield pyacl.resize(image, shape, box=box, interpolation=interpolation, **options)
        yield pyacl.resize_argmax(image, shape)
        if image.dtype.kind != "f":
            yield pyacl.resize(image % 3, shape, box=box, interpolation="label")
    yield pyacl.resize(image, (2, 2), box=(-3000, -900, 1000, 80), interpolation="lanczos4", fill=1)


def measured(dtype):
    matrix = turn((23, 75), (17, 83))
    for channels in (1, 3, 9):
        image = noise((23, 75, channels), dtype)
        image[noise(image.shape, seed=1) < 40] = 0
        options = {"shape": (17, 83), "inverse": True, "layout": "HWC"}
        for interpolation in ("lanczos3", "lanczos4"):
            yield pyacl.warp_affine(image, matrix, interpolation=interpolation, **options)
        for interpolation in ("linear", "cubic", "lanczos3", "label" if dtype[0] != "f" else "lanczos4"):
            yield pyacl.warp_affine(image, matrix, interpolation=interpolation, nodata=0, **options)


def volumes(dtype):
    src, shape, nodes = noise((7, 9, 23), dtype), (6, 11, 19), noise((3, 2, 3, 4)) / 17 - 7
    matrix = np.eye(3, 4) + noise((3, 4)) / 1000 - 0.1
    methods = [{"interpolation": name} for name in ("nearest", "linear", "cubic", "bspline3")]
    methods += [{"nodata": src.flat[99]}] + [{"interpolation": "label"}] * (src.dtype.kind != "f")
    for border, method in zip(("wrap", "constant", "reflect", "edge", "cutoff", "symmetric"), methods):
        yield volume.warp_affine(src, matrix, inverse=False, shape=shape, border=border, **method)
        yield volume.remap(src, nodes, relative=True, shape=shape, border=border, **method)
        yield volume.resize(src, shape, **method)
    yield volume.resize(src.reshape(1, 3, -1), (2, 2, 2), interpolation="area")


def matrices():
    matrix, points = turn((23, 75), (17, 83), tilt=(1e-3, 2e-3)), noise((50, 4), "f8")
    for inverse in (False, True):
        yield pyacl.transform_points(points[:, :2], matrix, inverse=inverse)
        yield pyacl.transform_boxes(points, matrix, inverse=inverse)
    yield pyacl.resize_matrix((23, 75), (17, 83), fit="cover", box=(0.1, 0.2, 70.3, 20.4))


def rotations():
    for tenths in range(-3600, 3600, 37):
        yield pyacl.rotation_matrix((37.3, 11.1), tenths / 10, 1.1)


def tensors(dtype):
    fmt = pyacl.TensorFormat(dtype=dtype, scale=0.7, mean=(11.1, 22.2, 33.3), std=(0.9, 1.1, 1.3))
    yield (tensor := pyacl.to_tensor(noise((9, 83, 3)), fmt))
    yield pyacl.from_tensor(tensor, fmt)
    yield pyacl.from_tensor(tensor, fmt, dtype="float32")


def frames():
    for colours, subsampling in zip(COLOURS, itertools.cycle(SUBSAMPLINGS)):
        frame = pyacl.YUV(*noisy_planes((61, 203), subsampling), **colours)
        yield frame.to_rgb()
        yield pyacl.resize(frame, (9, 17))
        yield pyacl.resize(frame, (40, 77), antialias=False)


CASES = {
    **{f"{name} {dtype}": (resampled, name, dtype) for name in CALLS for dtype in BLENDED_DTYPES},
    **{f"shrunk {dtype}": (shrunk, dtype) for dtype in BLENDED_DTYPES},
    **{f"tensors {dtype}": (tensors, dtype) for dtype in ("float32", "float16", "uint8", "int8")},
    **{f"coarse {dtype}": (coarse, dtype) for dtype in ("u1", "f4", "f8")},
    **{f"antialiased {dtype}": (antialiased, dtype) for dtype in ("u1", "i2", "f4", "f8")},
    **{f"weighed resizes {dtype}": (weighed_resizes, dtype) for dtype in ("u1", "i2", "f4", "f8")},
    **{f"measured {dtype}": (measured, dtype) for dtype in BLENDED_DTYPES},
    "frames": (frames,),
    **{f"volumes {dtype}": (volumes, dtype) for dtype in ("u1", "i2", "i4", "f2", "f4", "f8")},
    "matrices": (matrices,),
    "rotations": (rotations,),
}


def checksum(results, *arguments):
    return hashlib.sha256(b"".join(result.tobytes() for result in results(*arguments))).hexdigest()[:16]


@pytest.mark.parametrize("name", CASES)
def test_same_bytes_on_every_cpu(name):
    expected = json.loads(CHECKSUMS.read_text())[name]
    for _ in variants():
        assert checksum(*CASES[name]) == expected, pyacl.get_isa()


if __name__ == "__main__":
    pyacl.set_isa("scalar")
    checksums = {name: checksum(*case) for name, case in CASES.items()}
    CHECKSUMS.write_text(json.dumps(checksums, indent=2) + "\n")
