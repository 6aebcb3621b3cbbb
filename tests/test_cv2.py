"""pyacl.cv2 by itself, and how `patch()` comes and goes. test_cv2_beside_opencv.py compares the results."""

import copy
import doctest
import functools
import inspect
import itertools
import pickle

import numpy as np
import pytest
from support.arrays import PLACES, assert_nothing_else_written, byte_swapped, guarded, laid_out, noise, views, wipe
from support.checks import assert_same, everywhere, variants
from support.processes import python

import pyacl
import pyacl.cv2 as ours

IMAGE = noise((40, 70, 3))
TURN = ours.getRotationMatrix2D((30, 20), 25, 1.2)
CAMERA = np.array([[60.0, 0, 35], [0, 60, 20], [0, 0, 1]])
MAP_X, MAP_Y = ours.initUndistortRectifyMap(CAMERA, [0.2, 0, 0, 0], None, CAMERA, (70, 40), ours.CV_32FC1)
CALLS = {
    "resize": ((90, 33),),
    "remap": (MAP_X, MAP_Y, ours.INTER_NEAREST),
    "warpAffine": (TURN, (50, 60)),
    "warpPerspective": (np.vstack([TURN, [1e-3, 0, 1]]), (50, 60)),
    "undistort": (CAMERA, np.array([0.2, 0, 0, 0])),
    "transpose": (),
    "flip": (1,),
    "rotate": (ours.ROTATE_90_CLOCKWISE,),
    "cvtColor": (ours.COLOR_BGR2RGB,),
}
FUNCTIONS = [name for name in ours.__all__ if callable(getattr(ours, name))]


@pytest.fixture
def cv2():
    opencv = pytest.importorskip("cv2", minversion="5")
    threads = opencv.getNumThreads()
    yield opencv
    opencv.setNumThreads(threads)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_examples(name):
    if name == "patch":
        pytest.importorskip("cv2")
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(getattr(ours, name), globs={"np": np}):
        runner.run(test)
    assert runner.tries > 0 and runner.failures == 0


@pytest.mark.slow
def test_imports_nothing_more_than_is_asked_for():
    script = (
        "import sys, pyacl; assert 'pyacl.cv2' not in sys.modules; import pyacl.cv2; assert 'cv2' not in sys.modules"
    )
    done = python("-c", script)
    assert done.returncode == 0, done.stderr


# ---- Arrays


@pytest.mark.parametrize("name", CALLS)
def test_any_source_and_any_dst(name):
    def call(image, **keywords):
        return getattr(ours, name)(image, *CALLS[name], **keywords)

    expected = everywhere(call, IMAGE, threads=True)
    for source, dst in zip(views(IMAGE), list(views(expected))[::-1]):
        wipe(dst)
        assert call(source, dst=dst) is dst
        assert_same(dst, expected)
        assert_nothing_else_written(dst)
    deep = IMAGE.astype("u2")
    assert_same(call(byte_swapped(deep)), call(deep))
    for ignored in (np.zeros((3, 3), "u1"), expected.astype("f4"), ours.INTER_AREA):
        assert_same(call(IMAGE, dst=ignored), expected)
    for shift in (0, 5):  # in place, and overlapping
        memory = np.zeros(2 * IMAGE.size + expected.size, "u1")
        source = memory[: IMAGE.size].reshape(IMAGE.shape)
        source[...] = IMAGE
        assert_same(call(source, dst=memory[shift : shift + expected.size].reshape(expected.shape)), expected)


def test_a_dst_that_is_a_map():
    image, map_x = IMAGE[..., 0].astype("f4"), MAP_X[::-1].copy()
    expected = ours.remap(image, map_x, MAP_Y, ours.INTER_LINEAR)
    assert_same(ours.remap(image, map_x, MAP_Y, ours.INTER_LINEAR, map_x[::-1]), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(("given", "made"), list(itertools.product((1, 3, 4), (3, 4))))
def test_channel_orders_at_every_width(dtype, given, made):
    for width, place in zip([*range(1, 24), 63, 64, 65, 90], itertools.cycle(PLACES)):
        image = guarded(laid_out(noise((2, width, given), dtype, width), gaps=[0, given * (width % 2), 0]), place)
        opaque = np.full((2, width, 1), 1 if dtype == "f4" else np.iinfo(dtype).max, dtype)
        colours = np.broadcast_to(image[..., :3], (2, width, 3))[..., ::-1]
        expected = np.dstack([colours, image[..., 3:] if given == 4 else opaque])[..., :made]
        dst = guarded(np.ascontiguousarray(expected), place)
        for _ in variants():
            wipe(dst)
            assert_same(ours.cvtColor(image, ours.COLOR_BGR2RGB, dst, made), expected)
            assert_nothing_else_written(dst)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 6, 8, 12, 16])
def test_flips_at_every_width_apart_and_in_place(channels):
    widths = {*range(1, 5), *(length // channels + k for length in (16, 32, 48, 64, 80, 96, 200) for k in (0, 1)), 999}
    for width, place, code in zip(sorted(widths), itertools.cycle(PLACES), itertools.cycle((1, -1, 0, 1))):
        image = laid_out(noise((width % 7 + 1, width, channels), seed=width), gaps=[0, width % 2, 0])
        expected = image[:: 1 if code > 0 else -1, :: -1 if code else 1].copy()
        source, dst = guarded(image, place), guarded(expected, place)
        for _ in variants():
            wipe(dst)
            source[...] = image
            assert_same(ours.flip(source, code, dst), expected)
            assert_same(ours.flip(source, code, source), expected)
            assert_nothing_else_written(dst)
            assert_nothing_else_written(source)


def test_flips_in_place_of_a_view_that_is_upside_down():
    for code, axes in ((0, 0), (1, 1), (-1, (0, 1))):
        view = IMAGE.copy()[::-1]
        assert_same(ours.flip(view, code, view), np.flip(IMAGE[::-1], axes))


def test_nearest_maps_round_halves_to_even_on_every_route():
    ramp = np.arange(40000, dtype="u2")[None]
    for width, farthest in itertools.product((31, 128), (200, 39000)):
        x = np.float32(np.linspace(-farthest, farthest, 3 * width).round() + [0.5, 0.49, np.nan] * width).reshape(3, -1)
        expected = np.where(np.isnan(x), 7, np.rint(x) % 40000).astype("u2")
        for maps in ((x, np.zeros_like(x)), (np.dstack([x, np.zeros_like(x)]), None)):
            everywhere(ours.remap, ramp, *maps, ours.INTER_NEAREST, None, ours.BORDER_WRAP, 7, expected=expected)


def test_a_large_reorder_in_place_on_several_threads():
    image = noise((501, 1001, 3))
    for _ in variants(threads=True):
        same = image.copy()
        assert_same(ours.cvtColor(same, ours.COLOR_BGR2RGB, same), image[..., ::-1])
        assert_same(ours.flip(same, -1, same), image[::-1, ::-1, ::-1])


@pytest.mark.parametrize("method", range(ours.INTER_NEAREST_EXACT + 1))
@pytest.mark.parametrize("factor", [1 / 5, 1 / 3, 0.5, 0.7, 1.5])
def test_a_factor_that_reaches_past_the_edge_reads_nothing_there(method, factor):
    """The size is rounded up, so the last output lies partly outside."""
    image = noise((23, 143, 3))
    expected = ours.resize(image, None, fx=factor, fy=factor, interpolation=method)
    for place in PLACES:
        everywhere(ours.resize, guarded(image, place), None, None, factor, factor, method, expected=expected)
    assert (ours.resize(image * 0 + 9, None, fx=factor, fy=factor, interpolation=method) == 9).all()


# ---- Habits


def test_nearest_rules():
    ramp = np.arange(7, dtype="u1")[None]
    assert ours.resize(ramp[:, :6], (2, 1), interpolation=ours.INTER_NEAREST).tolist() == [[0, 3]]
    assert ours.resize(ramp[:, :6], (2, 1), interpolation=ours.INTER_NEAREST_EXACT).tolist() == [[1, 4]]
    halves, shift = np.float32([[0.5, 1.5, 2.5, 3.5]]), np.array([[1, 0, -0.5], [0, 1, 0], [0, 0, 1]])
    for _ in variants():
        assert ours.remap(ramp, halves, 0 * halves, ours.INTER_NEAREST).tolist() == [[0, 2, 2, 4]]
        offsets = np.float32([[[0.5, 0]] * 4])
        assert ours.remap(ramp, offsets, None, ours.INTER_NEAREST | ours.WARP_RELATIVE_MAP).tolist() == [[0, 2, 2, 4]]
        assert ours.warpPerspective(ramp, shift, (4, 1), flags=ours.INTER_NEAREST).tolist() == [[0, 2, 2, 4]]
        assert ours.warpAffine(ramp, shift[:2], (4, 1), flags=ours.INTER_NEAREST).tolist() == [[1, 2, 3, 4]]


def test_area_spreads_pixels_when_it_enlarges():
    assert ours.resize(np.uint8([[0, 90]]), (5, 1), interpolation=ours.INTER_AREA).tolist() == [[0, 0, 45, 90, 90]]


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        ("u1", 114, [114, 0, 0, 0, 114]),
        ("u1", (-3, 0.5, 1.5, 300), [0, 0, 2, 255, 0]),
        ("u1", np.array([1, 2, 3]), [1, 2, 3, 0, 1]),
        ("i2", [np.uint8(7), -1e9, np.nan, np.inf], [7, -32768, 0, 32767, 7]),
        ("f4", np.float32(0.25), [0.25, 0, 0, 0, 0.25]),
        ("i8", -100, [-100, 0, 0, 0, -100]),
    ],
)
def test_border_values(dtype, value, expected):
    result = ours.warpAffine(np.ones((1, 1, 5), dtype), [[1, 0, 9], [0, 1, 0]], None, None, 0, 0, value)
    assert result.tolist() == [[expected]]


def test_singular_matrices():
    assert (ours.warpAffine(IMAGE, np.ones((2, 3)), (3, 3)) == IMAGE[0, 0]).all()
    assert (ours.warpPerspective(IMAGE, np.ones((3, 3)), (3, 3), borderValue=(1, 2, 3)) == (1, 2, 3)).all()
    assert not ours.invertAffineTransform(np.ones((2, 3))).any()
    assert not ours.getAffineTransform([[0, 0], [1, 1], [2, 2]], np.eye(3, 2)).any()


def test_what_opencv_caps_or_narrows():
    wide = np.zeros((2, 40000, 1), "u1")
    wide[:, 39000] = 77
    for method in (ours.INTER_NEAREST, ours.INTER_LINEAR):
        assert ours.remap(wide, np.float32([[39000]]), np.float32([[0]]), method).tolist() == [[77]]
        assert_same(ours.warpAffine(wide, np.eye(2, 3), None, flags=method), wide[..., 0])
    deep = noise((8, 9, 200))
    cubic = ours.warpAffine(deep, TURN, (30, 30), flags=ours.INTER_CUBIC)
    assert_same(cubic[..., 150], ours.warpAffine(deep[..., 150], TURN, (30, 30), flags=ours.INTER_CUBIC))
    assert ours.resize(np.full((2, 2), 2**40 + 5), (1, 1), interpolation=ours.INTER_NEAREST) == 2**40 + 5


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ours.resize(IMAGE, (5, 5), interpolation=7), "interpolation not supported"),
        (lambda: ours.resize(IMAGE, None), "fx dsize"),
        (lambda: ours.resize(IMAGE, None, fx=1, fy=np.nan), "fy dsize"),
        (lambda: ours.resize(IMAGE, (5, 5, 3)), "dsize"),
        (lambda: ours.resize(None, (5, 5)), "src NoneType not supported"),
        (lambda: ours.resize(IMAGE[None], (5, 5)), "src shape not supported"),
        (lambda: ours.resize(IMAGE[:0], (5, 5)), "src pixel"),
        (lambda: ours.resize(IMAGE > 0, (5, 5)), "bool not supported"),
        (lambda: ours.warpAffine(IMAGE, TURN, None, flags=ours.INTER_NEAREST_EXACT), "flags not supported"),
        (lambda: ours.warpAffine(IMAGE, TURN, None, flags=256), "flags not supported"),
        (lambda: ours.warpAffine(IMAGE, TURN, None, borderMode=6), "borderMode not supported"),
        (lambda: ours.warpAffine(IMAGE, TURN, None, borderMode=-1), "borderMode not supported"),
        (lambda: ours.warpAffine(IMAGE, TURN, None, borderValue=[1] * 5), "borderValue not supported"),
        (lambda: ours.warpAffine(IMAGE, CAMERA, None), "M 2x3"),
        (lambda: ours.warpPerspective(IMAGE, CAMERA * np.nan, None), "M finite"),
        (lambda: ours.remap(IMAGE, MAP_X, MAP_Y[1:], 1), "map1 map2"),
        (lambda: ours.remap(IMAGE, MAP_X, None, 1), "map1 map2"),
        (lambda: ours.remap(IMAGE, MAP_X, MAP_Y, ours.WARP_INVERSE_MAP), "interpolation not supported"),
        (lambda: ours.rotate(IMAGE, 3), "rotateCode not supported"),
        (lambda: ours.transpose(IMAGE, (1, 0)), "order not supported"),
        (lambda: ours.flip(IMAGE, 0, np.broadcast_to(IMAGE, IMAGE.shape)), "read-only"),
        (lambda: ours.cvtColor(IMAGE, 6), "code 6 not supported"),
        (lambda: ours.cvtColor(IMAGE, ours.COLOR_GRAY2BGR), "3 channels"),
        (lambda: ours.cvtColor(IMAGE / 2, ours.COLOR_BGR2RGB), "float64 not supported"),
        (lambda: ours.cvtColor(IMAGE[..., 0], ours.COLOR_YUV2RGB_NV12), "shape"),
        (lambda: ours.undistort(IMAGE, CAMERA, [0.1] * 6), "distCoeffs"),
        (lambda: ours.undistort(IMAGE, CAMERA * 0, None), "singular"),
        (lambda: ours.initUndistortRectifyMap(CAMERA, None, None, None, (5, 5), 6), "m1type not supported"),
        (lambda: ours.getPerspectiveTransform(np.eye(4, 2), np.eye(4, 2)), "src line not supported"),
        (lambda: ours.getAffineTransform(np.eye(4, 2), np.eye(3, 2)), "src 3 points"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError) as caught:
        call()
    assert all(word in str(caught.value) for word in words.split())


def test_other_names_point_to_patch():
    with pytest.raises(AttributeError, match="imread.*patch"):
        _ = ours.imread


# ---- patch()


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "patch"])
def test_the_parameters_are_opencvs(name, cv2):
    documented = getattr(cv2, name).__doc__.partition("(")[2].partition(")")[0]
    assert list(inspect.signature(getattr(ours, name)).parameters) == documented.translate({91: "", 93: ""}).split(", ")


@pytest.fixture
def reached(cv2, monkeypatch):
    """Patch an OpenCV whose functions record their calls."""
    calls = []

    def record(original, *arguments, **keywords):
        calls.append((arguments, keywords))
        return original(*arguments, **keywords)

    for name in CALLS:
        monkeypatch.setattr(cv2, name, functools.partial(record, getattr(cv2, name)))
    with ours.patch():
        yield calls


@pytest.mark.parametrize("name", CALLS)
def test_a_supported_call_stays_with_pyacl(name, cv2, reached):
    expected = getattr(ours, name)(IMAGE, *CALLS[name])
    by_keyword = dict(zip(inspect.signature(getattr(ours, name)).parameters, (IMAGE, *CALLS[name])))
    assert_same(getattr(cv2, name)(IMAGE, *CALLS[name]), expected)
    assert getattr(cv2, name)(**by_keyword, dst=expected) is expected
    assert not reached
    assert isinstance(getattr(cv2, name)(cv2.UMat(IMAGE), *CALLS[name]), cv2.UMat)


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("cvtColor", (IMAGE, 6), {}),
        ("cvtColor", (IMAGE,), {"code": 40}),
        ("resize", (IMAGE, (5, 5)), {"interpolation": ours.INTER_LINEAR_EXACT}),
        ("resize", (IMAGE.astype("i8"), (5, 5)), {"interpolation": ours.INTER_NEAREST}),
        ("resize", (IMAGE, (5, 5), np.zeros((2, 2))), {}),
        ("flip", (IMAGE[0, :, 0], 1), {}),
        ("transpose", (IMAGE, (1, 0)), {}),
    ],
)
def test_other_calls_reach_opencv_unchanged(name, arguments, keywords, cv2, reached):
    getattr(cv2, name)(*arguments, **keywords)
    ((passed, passed_keywords),) = reached
    assert list(map(id, passed)) == list(map(id, arguments)) and passed_keywords == keywords


@pytest.mark.parametrize(
    "call",
    [
        lambda cv2: cv2.resize(IMAGE, (5.0, 5.0)),
        lambda cv2: cv2.resize(IMAGE, (0, 0)),
        lambda cv2: cv2.resize(IMAGE, iter((5, 5))),
        lambda cv2: cv2.resize(IMAGE),
        lambda cv2: cv2.resize(IMAGE, (5, 5), flags=1),
        lambda cv2: cv2.resize(IMAGE.tolist(), (5, 5)),
        lambda cv2: cv2.resize(None, (5, 5)),
        lambda cv2: cv2.resize(IMAGE.astype("f2"), (5, 5)),
        lambda cv2: cv2.resize(noise((9, 9, 129)), (5, 5)),
        lambda cv2: cv2.flip(IMAGE, True),
        lambda cv2: cv2.flip(IMAGE, 0, IMAGE.copy()[::-1]),
        lambda cv2: cv2.flip(IMAGE, 0, IMAGE.copy("F")),
        lambda cv2: cv2.warpAffine(IMAGE, TURN.tolist(), None),
        lambda cv2: cv2.warpAffine(IMAGE, TURN.astype(int), None),
        lambda cv2: cv2.warpAffine(IMAGE, TURN, None, borderValue=np.array([1, 2, 3])),
        lambda cv2: cv2.warpAffine(IMAGE, TURN, None, borderValue=(np.uint8(1), 2)),
        lambda cv2: cv2.remap(IMAGE, MAP_X.astype("f8"), MAP_Y.astype("f8"), 1),
        lambda cv2: cv2.remap(IMAGE, MAP_X.astype("i2"), MAP_Y.astype("i2"), 0),
        lambda cv2: cv2.undistort(IMAGE, CAMERA, [0.1, 0, 0, 0]),
    ],
)
def test_what_opencv_refuses_is_refused_in_its_words(call, cv2):
    with pytest.raises(cv2.error) as expected:
        call(cv2)
    with ours.patch(), pytest.raises(cv2.error) as caught:
        call(cv2)
    assert str(caught.value) == str(expected.value) and caught.value.__context__ is None


def test_patches_nest_and_end_in_any_order(cv2):
    before = dict(vars(cv2))
    first, second = ours.patch(), ours.patch()
    patched = cv2.flip
    for _ in range(2):
        first.undo()
        assert cv2.flip is patched is not before["flip"]
    second.undo()
    assert dict(vars(cv2)) == before
    assert_same(patched(IMAGE, 0), IMAGE[::-1])
    with pytest.raises(KeyError), ours.patch():
        raise KeyError
    assert dict(vars(cv2)) == before


def test_a_patched_function_passes_for_a_built_in_one(cv2):
    documentation = cv2.flip.__doc__
    with ours.patch():
        holder = type("Transform", (), {"flip": cv2.flip})()
        assert_same(holder.flip(IMAGE, 0), IMAGE[::-1])
        assert (cv2.flip.__name__, cv2.flip.__doc__) == ("flip", documentation)
        assert copy.deepcopy(cv2.flip) is cv2.flip
        stored = pickle.dumps(cv2.flip)
    assert pickle.loads(stored) is cv2.flip


def test_opencvs_thread_count_is_a_limit(cv2):
    pyacl.set_num_threads(3)
    cv2.setNumThreads(-1)
    with ours.patch():
        assert pyacl.get_num_threads() == 3
        for count, expected in ((0, 1), (np.int64(2), 2), (4, 3), (1, 1), (-1, 3), (1, 1)):
            cv2.setNumThreads(count)
            assert pyacl.get_num_threads() == expected
        assert cv2.getNumThreads() == 1
    assert pyacl.get_num_threads() == 3
    with ours.patch():  # OpenCV's count was set before
        assert pyacl.get_num_threads() == (1 if cv2.getNumberOfCPUs() > 1 else 3)
        pyacl.set_num_threads(2)
        assert pyacl.get_num_threads() == 2
