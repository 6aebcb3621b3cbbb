"""A YUV frame as `src` gives the bytes of its RGB image, and `resize` comes within its bounds of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.checks import ISAS, assert_refused, assert_same, variants
from support.frames import COLOURS, SUBSAMPLINGS, frames_of, noisy_planes, unsaturated_planes
from support.geometry import BORDERS, INTERPOLATIONS, lens_maps, mixed_maps, scattered_maps, turn
from support.processes import linux_only, printed_by

import pyacl
from pyacl import YUV

SOURCE, RESULT = (71, 301), (37, 171)
FORMATS = (
    pyacl.TensorFormat(scale=1 / 255, mean=(0.4, 0.5, 0.6), std=0.2),
    pyacl.TensorFormat("NHWC", "float16", channels=(2, 1, 0)),
    pyacl.TensorFormat("CHW", "uint8", channels=(1,)),
)


def assert_as_rgb(call, planes, threads=False, place="end"):
    """In every arrangement on the best instruction set, and in some on the others."""
    pyacl.set_isa("scalar")
    expected = call(YUV(*planes, matrix="bt709").to_rgb())
    for name, frame in frames_of(planes, place):
        pyacl.set_isa(ISAS[-1])
        for _ in variants(threads) if name in ("planar", "vu", "uyvy") else [None]:
            assert_same(call(frame), expected, name)


@pytest.mark.parametrize("fmt", FORMATS)
@pytest.mark.parametrize(("shape", "subsampling"), [((3, 5), "420"), ((33, 131), "422"), ((5, 4099), "420")])
def test_to_tensor(fmt, shape, subsampling):
    assert_as_rgb(lambda src: pyacl.to_tensor(src, fmt), noisy_planes(shape, subsampling))


MATRICES = {
    "turn": turn(SOURCE, RESULT, 0.3, 1.1),
    "tilt": turn(SOURCE, RESULT, 0.05, tilt=(5e-4, -1e-3)),
    "enlargement": turn(SOURCE, RESULT, 0.1, 0.1),
    "shrink": turn(SOURCE, RESULT, 0.1, 9),
    "upright": turn(SOURCE, RESULT, 0, 1.7),
    "whole shift": np.array([[1, 0, 141], [0, 1, -3], [0, 0, 1]]),
    "quarter turn": np.array([[0, 1, 7], [-1, 0, 90], [0, 0, 1]]),
}


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("subsampling", ["420", "422"])
def test_warps(name, subsampling):
    for index, interpolation in enumerate(INTERPOLATIONS[:3]):
        border = BORDERS[(index + len(name)) % len(BORDERS)]
        options = {"shape": RESULT, "inverse": True, "interpolation": interpolation, "border": border}
        assert_as_rgb(
            lambda src, options=options: pyacl.warp_perspective(src, MATRICES[name], fill=(9, 99, 199), **options),
            noisy_planes(SOURCE, subsampling),
            place=("start", "end")[index % 2],
        )


@pytest.mark.parametrize("maps", [lens_maps(RESULT, SOURCE), scattered_maps(RESULT, SOURCE), mixed_maps(SOURCE)])
@pytest.mark.parametrize("border", ["constant", "reflect"])
def test_remaps_and_plans(maps, border):
    plan = pyacl.RemapPlan(*maps, src_shape=SOURCE, border=border)
    assert_as_rgb(lambda src: pyacl.remap(src, *maps, border=border, fill=7), noisy_planes(SOURCE, "444"))
    assert_as_rgb(lambda src: plan(src, to=FORMATS[0]), noisy_planes(SOURCE))


def test_crops_on_several_threads():
    matrices = np.stack([turn((300, 400), (112, 112), slope, 1 + slope) for slope in np.linspace(0, 1.5, 9)])
    options = {"shape": (112, 112), "inverse": True, "to": FORMATS[0]}
    assert_as_rgb(lambda src: pyacl.warp_affine(src, matrices, **options), noisy_planes((300, 400)), threads=True)


def test_a_transparent_border():
    def paste(src):
        return pyacl.warp_affine(src, MATRICES["turn"], border="transparent", out=np.full((*SOURCE, 3), 50, "u1"))

    assert_as_rgb(paste, noisy_planes(SOURCE))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_float_results(dtype):
    planes, maps = noisy_planes(SOURCE), mixed_maps(SOURCE)
    assert_as_rgb(lambda src: pyacl.remap(src, *maps, dtype=dtype), planes)
    assert_as_rgb(lambda src: pyacl.warp_affine(src, MATRICES["turn"], dtype=dtype), planes)
    assert_as_rgb(lambda src: pyacl.resize(src, (20, 50), dtype=dtype), planes)


LENS, TURN = lens_maps(RESULT, SOURCE), {"matrix": MATRICES["turn"], "inverse": True}
OTHER_OPTIONS = {
    "lanczos": lambda src: pyacl.remap(src, *mixed_maps(SOURCE), interpolation="lanczos4"),
    "label": lambda src: pyacl.remap(src, *LENS, interpolation="label"),
    "nodata": lambda src: pyacl.warp_affine(src, **TURN, nodata=255),
    "cutoff": lambda src: pyacl.warp_affine(src, **TURN, border="cutoff"),
    "coarse maps": lambda src: pyacl.remap(src, *lens_maps((5, 7), SOURCE), shape=RESULT),
    "leading axes": lambda src: pyacl.warp_affine(src, np.tile(MATRICES["turn"], (2, 2, 1, 1)), layout="...HWC"),
    "antialiased turn": lambda src: pyacl.warp_affine(src, turn(SOURCE, (30, 30), 0.3, 0.2), antialias=True),
    "antialiased shrink": lambda src: pyacl.warp_affine(src, turn(SOURCE, SOURCE, 0, 0.3), antialias=True),
    "antialiased tilt": lambda src: pyacl.warp_perspective(
        src, turn(SOURCE, SOURCE, 0.1, 0.6, (3e-3, 0)), antialias=True
    ),
    "resize with nodata": lambda src: pyacl.resize(src, (20, 50), nodata=255),
    "resize of labels": lambda src: pyacl.resize(src, (20, 50), interpolation="label"),
    "resize with overshoot": lambda src: pyacl.resize(src, (20, 50), interpolation="lanczos3"),
    "resize past an edge": lambda src: pyacl.resize(src, (20, 50), box=(-31, -9, 200, 80), fill=(1, 2, 3)),
}


@pytest.mark.parametrize("name", OTHER_OPTIONS)
def test_other_options(name):
    assert_as_rgb(OTHER_OPTIONS[name], noisy_planes(SOURCE))


def test_layouts():
    frame = YUV(*noisy_planes((4, 6)), matrix="bt601")
    for layout in ("HWC", "CHW", "NHW"):
        assert_same(pyacl.resize(frame, (8, 9), layout=layout), pyacl.resize(frame.to_rgb(), (8, 9), layout=layout))
    assert_refused(ValueError, "layout (4, 6, 3)", pyacl.to_tensor, frame, FORMATS[0], layout="HW")


# ---- resize


def assert_near(result, expected):
    difference = np.abs(result.astype(int) - expected)
    assert difference.max() <= 3
    assert difference.mean() <= 0.75 or difference.size < 1000


RESIZES = {
    "thumbnail": {"shape": (17, 67)},
    "halved": {"shape": (35, 150), "antialias": False, "box": (1, 1, 301, 71)},
    "a third": {"shape": (23, 100), "antialias": False, "box": (0, 0, 300, 69)},
    "sparse": {"shape": (17, 71), "antialias": False},
    "slight": {"shape": (50, 231)},
    "area": {"shape": (20, 77), "interpolation": "area"},
    "letterbox": {"shape": (96, 96), "fit": "contain", "fill": (1, 2, 3), "antialias": False},
    "cover": {"shape": (20, 20), "fit": "cover"},
    "corner": {"shape": (9, 11), "box": (260.3, 40.5, 301, 71)},
    "mirrored": {"shape": (17, 67), "box": (300, 70, 3, 1)},
    "mirrored and sparse": {"shape": (17, 67), "box": (300, 0, 3, 71), "antialias": False},
    "boxes": {"shape": (8, 30), "box": [(1, 2, 99, 50), (150, 0, 301, 71), (7, 7, 12, 12)]},
    "one pixel": {"shape": (1, 1)},
    "wider": {"shape": (10, 400)},
    "enlarged": {"shape": (90, 400)},
    "cubic": {"shape": (17, 67), "interpolation": "cubic"},
    "nearest": {"shape": (17, 67), "interpolation": "nearest"},
}


@pytest.mark.parametrize("name", RESIZES)
@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_resize_is_near_that_of_rgb_and_the_same_for_all_strides(name, subsampling):
    planes, options = unsaturated_planes(SOURCE, subsampling), RESIZES[name]
    pyacl.set_isa("scalar")
    frame = YUV(*planes, matrix="bt709")
    expected = pyacl.resize(frame, **options)
    assert_near(expected, pyacl.resize(frame.to_rgb(), **options))
    for _ in variants():
        assert_same(pyacl.resize(frame, to=FORMATS[0], **options), pyacl.to_tensor(expected, FORMATS[0]))
    for arrangement, arranged in frames_of(planes, ("start", "end")[len(name) % 2]):
        assert_same(pyacl.resize(arranged, **options), expected, arrangement)


@pytest.mark.parametrize(
    "options", [{"shape": (60, 3000)}, {"shape": (3, 100)}, {"shape": (70, 4001), "antialias": False}]
)
def test_resize_in_strips_and_bands(options):
    planes = unsaturated_planes((150, 9001))
    frames = dict(frames_of(planes))
    expected = pyacl.resize(frames["planar"], **options)
    assert_near(expected, pyacl.resize(frames["planar"].to_rgb(), **options))
    pyacl.set_num_threads(3)
    for name, frame in frames.items():
        assert_same(pyacl.resize(frame, **options), expected, name)


@pytest.mark.parametrize("options", RESIZES.values(), ids=RESIZES)
def test_resize_argmax_follows_resize(options):
    frame = YUV(*noisy_planes(SOURCE), matrix="bt601")
    options = {name: value for name, value in options.items() if name not in ("fit", "fill")}
    assert_same(pyacl.resize_argmax(frame, **options), pyacl.resize(frame, **options).argmax(-1).astype(np.int64))


@pytest.mark.parametrize("subsampling", ["420", "444"])
@pytest.mark.parametrize("shape", [(48, 256), (24, 64), (16, 32), (12, 32)])
def test_resize_of_ramps_whose_means_are_all_ties(subsampling, shape):
    planes = [100 + np.indices(plane.shape, np.uint8)[0] % 48 for plane in noisy_planes((96, 256), subsampling)]
    frame = YUV(*planes, matrix="bt2020")
    assert_near(
        pyacl.resize(frame, shape, interpolation="area"), pyacl.resize(frame.to_rgb(), shape, interpolation="area")
    )


def test_resize_batch_takes_frames_among_arrays():
    frames = [YUV(*noisy_planes(shape), matrix="bt601") for shape in (SOURCE, (200, 131), (9, 9))]
    images = [*frames, frames[0].to_rgb()]
    options = {"shape": (32, 32), "fit": "contain", "to": FORMATS[0]}
    for _ in variants(threads=True):
        assert_same(pyacl.resize_batch(images, **options), np.vstack([pyacl.resize(src, **options) for src in images]))


@pytest.mark.parametrize("colours", COLOURS, ids=str)
def test_resize_keeps_a_flat_colour(colours):
    for samples in np.transpose(noisy_planes((1, 8), "444"))[:, 0]:
        frame = YUV(
            *(np.full(shape, level) for shape, level in zip([(40, 200), (20, 100), (20, 100)], samples, strict=True)),
            **colours,
        )
        assert (pyacl.resize(frame, (9, 47)) == frame.to_rgb()[0, 0]).all()


@st.composite
def frames(draw, planes):
    shape = draw(st.integers(1, 70)), draw(st.integers(1, 400))
    drawn = planes(shape, draw(st.sampled_from(list(SUBSAMPLINGS))), draw(st.integers(0, 99)))
    pyacl.set_isa(draw(st.sampled_from(ISAS)))
    return draw(st.sampled_from([frame for _, frame in frames_of(drawn, **draw(st.sampled_from(COLOURS)))]))


SHAPES = st.tuples(st.integers(1, 40), st.integers(1, 150))


@given(frames(noisy_planes), SHAPES, st.floats(-3, 3), st.floats(0.1, 12), st.data())
def test_any_warp(frame, shape, slope, scale, data):
    options = {
        "matrix": turn(frame.shape[:2], shape, slope, scale),
        "interpolation": data.draw(st.sampled_from(INTERPOLATIONS)),
        "border": data.draw(st.sampled_from(BORDERS)),
        "to": data.draw(st.sampled_from([None, *FORMATS])),
    }
    expected = pyacl.warp_affine(frame.to_rgb(), shape=shape, inverse=True, **options)
    assert_same(pyacl.warp_affine(frame, shape=shape, inverse=True, **options), expected)


@given(frames(unsaturated_planes), SHAPES, st.sampled_from([*INTERPOLATIONS, "area"]), st.booleans(), st.data())
def test_any_resize(frame, shape, interpolation, antialias, data):
    height, width = frame.shape[:2]
    x0, y0, x1, y1 = (data.draw(st.floats(0, 0.45)) for _ in range(4))
    box = (x0 * width, y0 * height, (1 - x1) * width, (1 - y1) * height)
    options = {"interpolation": interpolation, "antialias": antialias, "box": box}
    assert_near(pyacl.resize(frame, shape, **options), pyacl.resize(frame.to_rgb(), shape, **options))


# ---- Memory

PEAK_GROWTH = """
    import numpy as np, pyacl

    def kib(field):
        return int(open("/proc/self/status").read().split(field + ":")[1].split()[0])

    pyacl.set_num_threads(1)
    frame = pyacl.YUV.from_buffer(np.ones((3240, 3840), np.uint8), "nv12", matrix="bt709")
    out, tensor, fmt = np.ones(frame.shape, np.uint8), np.ones((3, 2160, 3840), np.float32), pyacl.TensorFormat()
    maps = pyacl.undistort_maps([[2000, 0, 1920], [0, 2000, 1080], [0, 0, 1]], [-0.2, 0, 0, 0], (2160, 3840))
    plan, small = pyacl.RemapPlan(*maps, src_shape=(2160, 3840)), out[:540, :960]
    for call in [
        lambda: frame.to_rgb(out=out),
        lambda: pyacl.to_tensor(frame, fmt, out=tensor),
        lambda: pyacl.remap(frame, *maps, out=out),
        lambda: plan(frame, to=fmt, out=tensor),
        lambda: pyacl.warp_affine(frame, pyacl.rotation_matrix((1920, 1080), 30), out=out),
        lambda: pyacl.warp_affine(frame, np.diag([0.25, 0.25, 1]), antialias=True, out=small),
        lambda: pyacl.warp_affine(frame, pyacl.rotation_matrix((0, 0), 10, 0.3), antialias=True, out=small),
        lambda: pyacl.warp_perspective(frame, [[0.9, 0, 0], [0, 0.9, 0], [3e-4, 0, 1]], antialias=True, out=out),
        lambda: pyacl.resize(frame, (2000, 3000), out=out[:2000, :3000]),
        lambda: pyacl.resize(frame, (540, 960), interpolation="cubic", out=small),
        lambda: pyacl.resize_batch([frame], (540, 960), out=small[None]),
    ]:
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        before = kib("VmRSS")
        call()
        print(kib("VmHWM") - before)
"""


@pytest.mark.slow
@linux_only
def test_a_4k_frame_needs_under_two_mebibytes():
    kibibytes = [int(word) for word in printed_by(PEAK_GROWTH, MALLOC_MMAP_THRESHOLD_="65536")]
    assert len(kibibytes) == 11 and max(kibibytes) < 2048, kibibytes
