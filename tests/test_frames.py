"""YUV frames: their colours, their formats, and what they refuse."""

import copy
import gc
import pickle

import numpy as np
import pytest
from support.arrays import assert_nothing_else_written, guarded, laid_out, views
from support.checks import assert_refused, assert_same, variants
from support.frames import COLOURS, SUBSAMPLINGS, buffer_of, exact_rgb, frames_of, noisy_planes

import pyacl
from pyacl import YUV

FORMATS = {"nv12": "420", "nv21": "420", "i420": "420", "yv12": "420", "yuyv": "422", "uyvy": "422"}


def scalar_rgb(planes, matrix="bt709"):
    pyacl.set_isa("scalar")
    return YUV(*planes, matrix=matrix).to_rgb()


def assert_accurate(planes, colours):
    error = YUV(*planes, **colours).to_rgb() - exact_rgb(*planes, **colours).clip(0, 255)
    assert np.abs(error).max() <= 0.6


@pytest.mark.parametrize("colours", COLOURS, ids=str)
@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_colours_follow_the_standard(colours, subsampling):
    for _ in variants():
        assert_accurate(noisy_planes((37, 131), subsampling), colours)


@pytest.mark.slow
@pytest.mark.parametrize("colours", COLOURS, ids=str)
def test_every_colour_follows_the_standard(colours):
    u, v = np.indices((256, 256), np.uint8)
    for level in range(256):
        assert_accurate((np.full_like(u, level), u, v), colours)


@pytest.mark.parametrize("colours", COLOURS, ids=str)
def test_greys_stay_grey_from_black_to_white(colours):
    y, neutral = np.arange(256, dtype=np.uint8)[None], np.full((1, 128), 128, np.uint8)
    rgb = YUV(y, neutral, neutral, **colours).to_rgb()[0]
    black, white = (16, 235) if colours["range"] == "limited" else (0, 255)
    assert (rgb == rgb[:, :1]).all()
    assert (rgb[black, 0], rgb[black + 1, 0], rgb[white - 1, 0], rgb[white, 0]) == (0, 1, 254, 255)


@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_kernels_at_every_width_between_guards(subsampling):
    for width in (*range(1, 4), *range(15, 19), *range(31, 35), *range(63, 68), 127, 130, 509, 513, 2051):
        planes = noisy_planes((1 + width % 4, width), subsampling, seed=width)
        expected, place = scalar_rgb(planes), ("start", "end")[width % 3 > 0]
        out = guarded(np.zeros_like(expected), place)
        for name, frame in frames_of(planes, place):
            for _ in variants():
                assert_same(frame.to_rgb(out=out), expected, f"{name}, {width} wide")
                assert_nothing_else_written(out)


@pytest.mark.parametrize("shape", [(5, 9), (35, 133)])
def test_out_with_any_strides(shape):
    planes = noisy_planes(shape)
    expected, frame = scalar_rgb(planes), YUV(*planes, matrix="bt709")
    for out in views(np.zeros_like(expected)):
        for _ in variants():
            assert frame.to_rgb(out=out) is out
            assert_same(out, expected, out.strides)
            assert_nothing_else_written(out)


def test_threads_share_a_frame():
    planes = noisy_planes((401, 1283))
    expected = scalar_rgb(planes)
    for _ in variants(threads=True):
        assert_same(YUV(*planes, matrix="bt709").to_rgb(), expected)


@pytest.mark.parametrize("plane", range(3))
def test_out_may_overlap_a_plane(plane):
    planes = list(noisy_planes((20, 140), "444"))
    expected = scalar_rgb(planes)
    out = np.zeros_like(expected)
    shared = out.reshape(60, 140)[20:40]
    shared[...] = planes[plane]
    planes[plane] = shared
    assert_same(YUV(*planes, matrix="bt709").to_rgb(out=out), expected)


@pytest.mark.parametrize("format", FORMATS)
def test_from_buffer(format):
    planes = noisy_planes((6, 70), FORMATS[format])  # a chroma plane of I420 then ends in the middle of a row
    data, expected = buffer_of(planes, format), scalar_rgb(planes)
    for view in (data, *views(data)):
        assert_same(YUV.from_buffer(view, format, matrix="bt709").to_rgb(), expected, view.strides)
    frame = YUV.from_buffer(data, format, matrix="bt709", range="full")
    data[...] = 128
    assert (frame.to_rgb() == 128).all(), "the frame is no view of the buffer"


def test_a_frame_is_an_array_like():
    planes = noisy_planes((3, 5))
    frame, expected = YUV(*planes, matrix="bt709"), scalar_rgb(planes)
    assert frame.shape == (3, 5, 3)
    assert_same(np.asarray(frame), expected)
    assert_same(np.asarray(frame, np.float32), expected.astype(np.float32))
    assert_same(pyacl.nhwc_to_nchw([frame, frame]), np.stack([expected.transpose(2, 0, 1)] * 2))
    assert_refused(ValueError, "copy converted", frame.__array__, copy=False)
    assert "(3, 5, 3)" in repr(frame) and "bt709" in repr(frame)


def test_a_frame_keeps_its_planes_as_they_were_given():
    planes = [plane.copy() for plane in noisy_planes((4, 6))]
    frame, expected = YUV(*planes, matrix="bt709"), scalar_rgb(planes)
    planes[0].resize((24, 1), refcheck=False)
    del planes
    gc.collect()
    assert_same(frame.to_rgb(), expected)


def test_pickles_and_copies():
    frame = YUV(*[laid_out(plane, steps=[2, -1]) for plane in noisy_planes((3, 5))], matrix="bt2020", range="full")
    for twin in (pickle.loads(pickle.dumps(frame)), copy.copy(frame), copy.deepcopy(frame)):
        assert type(twin) is YUV
        assert_same(twin.to_rgb(), frame.to_rgb())


@pytest.mark.parametrize("shape", [(0, 0), (0, 6), (4, 0)])
def test_empty_frames(shape):
    frame = YUV(*noisy_planes(shape), matrix="bt601")
    assert frame.to_rgb().shape == (*shape, 3)
    assert pyacl.to_tensor(frame, pyacl.TensorFormat()).shape == (1, 3, *shape)
    assert_refused(ValueError, "src pixel", pyacl.resize, frame, (2, 2))
    assert_refused(ValueError, "src pixel", pyacl.warp_affine, frame, np.eye(3), shape=(2, 2))


def test_refusals():
    y, u, v = noisy_planes((5, 7))
    with pytest.raises(TypeError, match="matrix"):
        YUV(y, u, v)
    assert_refused(ValueError, "matrix 'srgb' bt709", YUV, y, u, v, matrix="srgb")
    assert_refused(TypeError, "matrix None bt709", YUV, y, u, v, matrix=None)
    assert_refused(ValueError, "range 'tv' limited", YUV, y, u, v, matrix="bt601", range="tv")
    assert_refused(TypeError, "y uint16 uint8", YUV, y.astype("u2"), u, v, matrix="bt601")
    assert_refused(TypeError, "v masked", YUV, y, u, np.ma.array(v), matrix="bt601")
    assert_refused(ValueError, "u (3, 4, 1) two", YUV, y, u[..., None], v, matrix="bt601")
    assert_refused(ValueError, "(3, 4) (5, 7) same", YUV, y, u, y, matrix="bt601")
    assert_refused(ValueError, "(2, 4) (5, 7) half", YUV, y, u[:2], v[:2], matrix="bt601")
    assert_refused(ValueError, "(3, 3) (5, 7) half", YUV, y, u[:, :3], v[:, :3], matrix="bt601")
    frame = YUV(y, u, v, matrix="bt601")
    assert_refused(ValueError, "out (5, 7, 3)", frame.to_rgb, out=np.zeros((5, 7, 4), "u1"))
    assert_refused(TypeError, "out uint8", frame.to_rgb, out=np.zeros((5, 7, 3), "f4"))
    assert_refused(TypeError, "frame VideoFrame ndarray", YUV.from_av, y)


def test_refused_buffers():
    def wrap(shape, format, dtype="u1"):
        return YUV.from_buffer(np.zeros(shape, dtype), format, matrix="bt601")

    assert_refused(ValueError, "format 'p010' nv12", wrap, (6, 4), "p010")
    assert_refused(TypeError, "data uint16 uint8", wrap, (6, 4), "nv12", "u2")
    for shape in ((7, 4), (6, 5), (6, 4, 1), (24,)):
        assert_refused(ValueError, f"data {shape} i420", wrap, shape, "i420")
    for shape in ((4, 5, 2), (4, 8), (4, 4, 3)):
        assert_refused(ValueError, f"data {shape} uyvy", wrap, shape, "uyvy")


@pytest.mark.parametrize(("module", "needs"), [("pyacl.opencl", "pyopencl"), ("pyacl.dask", "dask.array")])
def test_other_back_ends_refuse_a_frame(module, needs):
    pytest.importorskip(needs)
    warp = pytest.importorskip(module).warp_affine
    assert_refused(ValueError, f"src YUV {module} to_rgb", warp, YUV(*noisy_planes((4, 4)), matrix="bt601"), np.eye(3))


# ---- Beside OpenCV and PyAV


@pytest.mark.parametrize("format", FORMATS)
def test_opencv_agrees_within_a_level(format):
    cv2 = pytest.importorskip("cv2")
    y, u, v = noisy_planes((240, 320), FORMATS[format])
    data = buffer_of((np.maximum(y, 16), u, v), format)  # OpenCV raises darker luma to black before it adds the chroma
    theirs = cv2.cvtColor(data, getattr(cv2, f"COLOR_YUV2RGB_{format.upper()}"))
    assert np.abs(YUV.from_buffer(data, format, matrix="bt601").to_rgb().astype(int) - theirs).max() <= 1


AV_FORMATS = {"nv12": "420", "nv21": "420", "yuyv422": "422", "uyvy422": "422"} | {
    f"{family}{subsampling}p": subsampling for family in ("yuv", "yuvj") for subsampling in SUBSAMPLINGS
}


def av_frame(name, planes, **attributes):
    """Return a frame that FFmpeg has allocated, with its padded lines."""
    av = pytest.importorskip("av")
    y, u, v = planes
    frame = av.VideoFrame(y.shape[1], y.shape[0], name)
    if name.startswith("nv"):
        planes = [y, np.stack([u, v] if name == "nv12" else [v, u], -1)]
    elif name.endswith("422"):
        planes = [buffer_of((np.pad(y, [(0, 0), (0, y.shape[1] % 2)]), u, v), name[:4])]
    for plane, samples in zip(frame.planes, planes, strict=True):
        lines = samples.reshape(len(samples), -1)
        np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : lines.shape[1]] = lines
    for key, value in attributes.items():
        setattr(frame, key, value)
    return frame


@pytest.mark.parametrize("name", AV_FORMATS)
@pytest.mark.parametrize("shape", [(1, 1), (37, 131), (48, 64)])
def test_from_av_finds_the_planes(name, shape):
    planes = noisy_planes(shape, AV_FORMATS[name])
    frame = YUV.from_av(av_frame(name, planes), matrix="bt601")
    gc.collect()
    assert_same(frame.to_rgb(), YUV(*planes, matrix="bt601", range="full" if "j" in name else "limited").to_rgb())


@pytest.mark.parametrize(("code", "matrix"), [(1, "bt709"), (5, "bt601"), (6, "bt601"), (9, "bt2020")])
@pytest.mark.parametrize(("range_code", "levels"), [(0, "limited"), (1, "limited"), (2, "full")])
def test_from_av_reads_the_colours_as_pyav_does(code, matrix, range_code, levels):
    planes = [plane.clip(16, 235) for plane in noisy_planes((64, 96), "444")]
    frame = av_frame("yuv444p", planes, colorspace=code, color_range=range_code)
    ours = YUV.from_av(frame).to_rgb()
    assert_same(ours, YUV(*planes, matrix=matrix, range=levels).to_rgb())
    overruled = {"matrix": "bt2020", "range": "full"}
    assert_same(YUV.from_av(frame, **overruled).to_rgb(), YUV(*planes, **overruled).to_rgb())
    unsaturated = (np.abs(exact_rgb(*planes, matrix, levels) - 127.5) < 127.5).all(-1)
    assert np.abs(ours.astype(int) - frame.to_ndarray(format="rgb24"))[unsaturated].max() <= 1


def test_from_av_reads_a_flipped_frame():
    av, planes = pytest.importorskip("av"), noisy_planes((10, 70))
    graph = av.filter.Graph()
    source = graph.add_buffer(width=70, height=10, format="yuv420p", time_base=1)
    graph.link_nodes(source, graph.add("vflip"), graph.add("buffersink")).configure()
    graph.push(av_frame("yuv420p", planes))
    flipped = graph.pull()
    assert flipped.planes[0].line_size < 0
    assert_same(YUV.from_av(flipped, matrix="bt709").to_rgb(), scalar_rgb(planes)[::-1])


def test_from_av_refusals():
    av, planes = pytest.importorskip("av"), noisy_planes((4, 4))
    assert_refused(ValueError, "no matrix bt709", YUV.from_av, av_frame("yuv420p", planes))
    assert_refused(ValueError, "colorspace 7 matrix", YUV.from_av, av_frame("yuv420p", planes, colorspace=7))
    for name in ("yuv420p10le", "p010le", "rgb24", "gray", "yuv411p", "yuva420p"):
        assert_refused(ValueError, f"{name} 8 bits reformat", YUV.from_av, av.VideoFrame(16, 16, name), matrix="bt709")
