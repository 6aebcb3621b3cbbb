"""pyacl.cv2 beside OpenCV 5, over random calls of every function, dtype, channel count, flag and border.

Each call is made on the module and under `patch()`. Where OpenCV refuses it, so must the patched function.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import laid_out, noise, uniform
from support.checks import assert_same

import pyacl.cv2 as ours

cv2 = pytest.importorskip("cv2", minversion="5")

BLENDED = ("u1", "u1", "u1", "u1", "u2", "i2", "f4", "f8")
OTHERS = ("?", "i1", "u4", "i4", "f2")
CHANNELS = (None, None, 1, 2, 3, 3, 3, 4, 5, 9)
BORDERS = ("CONSTANT", "REPLICATE", "REFLECT", "WRAP", "REFLECT_101", "TRANSPARENT")
WARP_FILTERS = ("NEAREST", "LINEAR", "CUBIC", "AREA", "LANCZOS4")
BORDER_VALUES = (None, 0, 114, 114.5, 115.5, -3, 300.0, (7, 8), (1.5, 2.5, 250), [9, 80, 160, 240], (), True)
COLOUR_CODES = sorted({getattr(ours, name) for name in dir(ours) if name.startswith("COLOR_")})

calls = given(st.randoms(use_true_random=True))


def some_image(rng, dtypes=BLENDED + OTHERS, shape=None):
    """Noise from 0 to 255, or over all of a type that is only copied, with any strides."""
    if shape is None:
        channels = rng.choice(CHANNELS)
        shape = (*some_size(rng), *[channels] * (channels is not None))
    dtype, seed = rng.choice(dtypes), rng.randrange(1 << 30)
    image = noise(shape, seed=seed).astype(dtype) if dtype in BLENDED else noise(shape, dtype, seed)
    if rng.random() < 0.7:
        return image
    return laid_out(image, order=rng.sample(range(image.ndim), image.ndim), steps=rng.choices((1, 1, -1, 2), k=3))


def some_size(rng):
    return rng.randint(1, rng.choice((5, 40, 90))), rng.randint(1, rng.choice((5, 70, 150)))


def outcome(function, arguments, keywords):
    keywords = {name: value.copy() if name == "dst" else value for name, value in keywords.items()}
    try:
        result = function(*arguments, **keywords)
    except cv2.error:
        return None
    assert result is keywords.get("dst", result)
    return result


def compare(name, *arguments, levels=0, share=0.0, where=..., **keywords):
    """Require that at most `share` of the values, or of one pixel, differ from OpenCV's by more than `levels`."""
    expected = outcome(getattr(cv2, name), arguments, keywords)
    with ours.patch():
        patched = outcome(getattr(cv2, name), arguments, keywords)
    if expected is None:
        assert patched is None, "a call that OpenCV refuses did not reach it"
        return None
    result = outcome(getattr(ours, name), arguments, keywords)
    for actual in (result, patched):
        if levels == share == 0 and where is ...:
            assert_same(actual, expected)
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        wrong = np.abs(actual.astype(float) - expected)[where] > levels
        assert wrong.sum() <= share * wrong.size, f"on {arguments[0].dtype} {arguments[0].shape}"
    return result


def with_dst(rng, image, size, always=False):
    """Return a `dst` keyword or none. It is flat, so that what shows through a transparent border is smooth."""
    if not always and rng.random() < 0.7:
        return {}
    return {"dst": np.full((*size, *image.shape[2:]), 100, image.dtype)}


def rounding(image):
    return 0.05 if image.dtype.kind == "f" else 1


# ---- Copies


@calls
@pytest.mark.parametrize("name", ["flip", "transpose", "rotate"])
def test_copies(name, rng):
    image = some_image(rng)
    codes = {"flip": [rng.choice((-7, -1, 0, 1, np.int8(3)))], "transpose": [], "rotate": [rng.randrange(3)]}[name]
    turns = name == "transpose" or (name == "rotate" and codes != [cv2.ROTATE_180])
    compare(name, image, *codes, **with_dst(rng, image, image.shape[:2][:: -1 if turns else 1]))


@calls
@pytest.mark.parametrize("code", [code for code in COLOUR_CODES if code < cv2.COLOR_YUV2BGR])
def test_channel_orders(code, rng):
    compare("cvtColor", some_image(rng, ("u1", "u1", "u2", "f4", "f8")), code, dstCn=rng.choice((0, 0, 0, 3, 4, 2)))


@calls
@pytest.mark.parametrize("code", [code for code in COLOUR_CODES if code >= cv2.COLOR_YUV2BGR])
def test_yuv(code, rng):
    height, width = some_size(rng)
    width = 2 * width + (rng.random() < 0.1)  # OpenCV refuses an odd one, if it has halved chroma
    if code <= cv2.COLOR_YUV2RGB:
        shape = height, width, 3
    else:
        shape = (height, width, 2) if code >= cv2.COLOR_YUV2RGB_UYVY else (3 * height, width)
    compare("cvtColor", some_image(rng, ["u1"], shape), code, levels=1)


# ---- resize


@calls
@pytest.mark.parametrize("method", [*WARP_FILTERS, "LINEAR_EXACT", "NEAREST_EXACT"])
def test_resize(method, rng):
    image = some_image(rng, BLENDED + OTHERS * ("NEAREST" in method))
    fx, fy = (rng.choice((0.25, 1 / 3, 0.5, 0.5, 1, 1.5, 2, 3, rng.uniform(0.1, 1), rng.uniform(1, 4))) for _ in "xy")
    fy = rng.choice((fx, fy))
    size = rng.choice((some_size(rng), (round(image.shape[0] * fy), round(image.shape[1] * fx))))
    keywords = {"interpolation": getattr(cv2, f"INTER_{method}"), "fx": fx, "fy": fy}
    if min(size) == 0 or rng.random() < 0.4:
        dsize = rng.choice((None, (0, 0)))
    else:
        dsize = rng.choice((tuple, list, np.array))(size[::-1])
        keywords |= with_dst(rng, image, size)
    if "NEAREST" in method:
        compare("resize", image, dsize, **keywords)
    else:
        compare("resize", image, dsize, levels=rounding(image), share=0.001, **keywords)


@calls
@pytest.mark.parametrize("method", [ours.INTER_NEAREST, ours.INTER_NEAREST_EXACT, ours.INTER_AREA])
def test_long_rows_and_columns(method, rng):
    before, after = sorted(rng.randint(1, 5000) for _ in "ab")
    if method != ours.INTER_AREA and rng.random() < 0.5:
        before, after = after, before
    step = rng.choice((1, -1))
    image = noise((2, before)[::step], seed=before)
    compare("resize", image, (after, 3)[::step], interpolation=method, levels=int(method == ours.INTER_AREA))


# ---- Remaps and warps


def snaps(image, method):
    """Whether OpenCV rounds the coordinates of this call to 1/32 pixel."""
    channels = image.shape[2] if image.ndim == 3 else 1
    has_new_kernel = image.dtype in ("u1", "u2", "f4") and channels in (1, 3, 4)
    return method == "LANCZOS4" or (method in ("LINEAR", "AREA") and not has_new_kernel)


def compare_sampling(rng, name, image, arguments, x, y, method, flag, extra_flags=0):
    """`x` and `y` are the coordinates that the call reads at. `flag` is the name of its keyword for the filter."""
    border, value = rng.choice(BORDERS), rng.choice(BORDER_VALUES)
    keywords = {flag: getattr(cv2, f"INTER_{method}") | extra_flags, "borderMode": getattr(cv2, f"BORDER_{border}")}
    keywords |= with_dst(rng, image, x.shape, always=border == "TRANSPARENT")
    if value is not None:
        keywords["borderValue"] = value
    where = ...
    if border == "TRANSPARENT" and (
        snaps(image, method) or arguments[0].dtype == np.int16
    ):  # OpenCV then blends nothing into dst
        reach = {"LANCZOS4": 4, "CUBIC": 2}.get(method, 1)
        inside = (x > reach) & (x < image.shape[1] - 1 - reach) & (y > reach) & (y < image.shape[0] - 1 - reach)
        where = inside | (x < -reach) | (y < -reach)
    if border in ("REFLECT", "WRAP", "REFLECT_101") and method == "CUBIC":  # further out, OpenCV reads the wrong pixels
        height, width = image.shape[:2]
        where = (x > 2 - width) & (x < 2 * width - 3) & (y > 2 - height) & (y < 2 * height - 3)
    if (name, method, border) == ("warpAffine", "NEAREST", "CONSTANT"):  # OpenCV may count the far edge as inside
        where = (x != image.shape[1] - 0.5) & (y != image.shape[0] - 0.5)
    levels = 0 if method == "NEAREST" else rounding(image)
    return compare(name, image, *arguments, levels=levels, share=0.001, where=where, **keywords)


def away_from_halves(values):
    """On which side of a half such a coordinate falls is decided by OpenCV's rounding errors."""
    return np.abs(values % 1 - 0.5) > 2e-3


@calls
@pytest.mark.parametrize("method", WARP_FILTERS)
def test_remap(method, rng):
    image, size = some_image(rng, BLENDED + OTHERS * (method == "NEAREST")), some_size(rng)
    x, y = (uniform(size, -0.5 * n - 3, 1.5 * n + 3, "f4", rng.randrange(1 << 30)) for n in image.shape[1::-1])
    form, relative = rng.choice(("apart", "apart", "paired", "fixed", "whole")), rng.random() < 0.25
    if form == "whole" and method != "NEAREST":
        form = "apart"
    if snaps(image, method) or form == "fixed" or rng.random() < 0.5:  # so that nearest meets exact halves too
        x, y = np.round(x * 32) / 32, np.round(y * 32) / 32
    rows, columns = np.indices(size, np.float32) * relative
    across, down = x - columns, y - rows
    if relative and method == "NEAREST" and form != "fixed":  # OpenCV's older kernels round before they add
        across, down = (np.where(away_from_halves(t), t, np.floor(t)) for t in (across, down))
    maps = {
        "apart": lambda: (across, down),
        "paired": lambda: (np.dstack([across, down]), None),
        "fixed": lambda: cv2.convertMaps(across, down, cv2.CV_16SC2),
        "whole": lambda: (np.dstack([across, down]).astype(np.int16), None),
    }[form]()
    compare_sampling(rng, "remap", image, maps, x, y, method, "interpolation", cv2.WARP_RELATIVE_MAP * relative)


@calls
@pytest.mark.parametrize("method", WARP_FILTERS)
@pytest.mark.parametrize("name", ["warpAffine", "warpPerspective"])
def test_warps(name, method, rng):
    image, size = some_image(rng, BLENDED + OTHERS * (method == "NEAREST")), some_size(rng)
    dsize = rng.choice((size[::-1], size[::-1], None, (0, 0)))
    if dsize != size[::-1]:
        size = image.shape[:2]
    inverse = np.eye(3)
    on_a_grid = snaps(image, method) or method == "NEAREST" or rng.random() < 0.2
    if on_a_grid:  # whose inverse is exact too, and where nearest meets exact halves
        a, d = rng.choices((0.25, 0.5, 1, -1, 2), k=2)
        inverse[:2, :2] = np.roll([[a, rng.randint(-8, 8) / 8], [0, d]], rng.randrange(2), axis=0)
        inverse[:2, 2] = [rng.randint(-40, 8 * n) / 8 for n in image.shape[1::-1]]
    else:
        inverse[:2] = cv2.getRotationMatrix2D(image.shape[1::-1], rng.uniform(-40, 40), rng.uniform(0.3, 2))
        inverse[2, :2] = [rng.uniform(-0.3, 0.3) / n * (name == "warpPerspective") for n in size[::-1]]
    has_other_halves = min(*image.shape[:2], *size) == 1 or (name == "warpPerspective" and image.dtype in ("i2", "f4"))
    if method == "NEAREST" and has_other_halves:  # OpenCV chooses between kernels that break ties differently
        inverse[:2, 2] += 1 / 16
    flags = rng.choice((0, cv2.WARP_INVERSE_MAP)) | rng.choice((0, cv2.WARP_FILL_OUTLIERS))
    matrix = inverse if flags & cv2.WARP_INVERSE_MAP else np.linalg.inv(inverse)
    matrix = matrix[: 2 if name == "warpAffine" else 3].astype(rng.choice(("f4", "f8")), order=rng.choice("CF"))
    x, y, w = np.tensordot(inverse, [*np.indices(size)[::-1], np.ones(size)], 1)
    compare_sampling(rng, name, image, (matrix, dsize), x / w, y / w, method, "flags", flags)


@calls
@pytest.mark.parametrize("name", ["warpAffine", "warpPerspective"])
def test_masks_under_any_turn(name, rng):
    mask, border = noise((200, 300)), rng.randrange(cv2.BORDER_TRANSPARENT)
    matrix = cv2.getRotationMatrix2D((149.5, 99.5), rng.uniform(-180, 180), rng.uniform(0.5, 2))
    if name == "warpPerspective":
        matrix = np.vstack([matrix, [rng.uniform(-5e-4, 5e-4), rng.uniform(-5e-4, 5e-4), 1]])
    compare(name, mask, matrix, (300, 200), flags=cv2.INTER_NEAREST, borderMode=border, share=0.001)


@calls
@pytest.mark.parametrize("method", ["LINEAR", "LANCZOS4"])
def test_where_opencv_snaps_the_results_differ_by_no_more_than_that(method, rng):
    image = noise((40, 50, 2), seed=rng.randrange(1 << 30))
    matrix = cv2.getRotationMatrix2D((25, 20), rng.uniform(-180, 180), rng.uniform(0.5, 2))
    steepest = 255 * (1 if method == "LINEAR" else 2)
    flags = getattr(cv2, f"INTER_{method}")
    compare("warpAffine", image, matrix, None, flags=flags, levels=1 + steepest * 2 / 64)


# ---- Matrices and lenses


def assert_close(actual, expected, tolerance):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@calls
def test_matrices(rng):
    turn = (rng.uniform(-999, 999), rng.uniform(-999, 999)), rng.choice((90, rng.uniform(-720, 720))), rng.uniform(0, 3)
    assert_close(ours.getRotationMatrix2D(*turn), cv2.getRotationMatrix2D(*turn), 1e-9)
    square = np.float32([[0, 0], [500, 0], [0, 500], [500, 500]])
    before, after = (square + uniform((4, 2), -100, 100, "f4", rng.randrange(1 << 30)) for _ in "ab")
    shape = rng.choice(((-1, 2), (-1, 1, 2), (1, -1, 2)))
    points = before[:3].reshape(shape), after[:3].reshape(shape)
    assert_close(ours.getAffineTransform(*points), cv2.getAffineTransform(*points), 1e-9)
    matrix = cv2.getAffineTransform(*points).astype(rng.choice(("f4", "f8")))
    assert_close(ours.invertAffineTransform(matrix), cv2.invertAffineTransform(matrix), 1e-4)
    points = before.reshape(shape), after.reshape(shape)
    assert_close(ours.getPerspectiveTransform(*points), cv2.getPerspectiveTransform(*points), 1e-4)


def some_calibration(rng, size):
    focal = rng.uniform(1, 2) * max(size)
    camera = np.array([[focal, 0, size[1] * rng.uniform(0.4, 0.6)], [0, focal * 1.1, size[0] / 2], [0, 0, 1]])
    scales = np.array([0.3, 0.1, 0.01, 0.01, 0.05, 0.1, 0.05, 0.02, 0.01, 0.01, 0.01, 0.01, 0.05, 0.05])
    terms = (uniform((14,), -1, 1, seed=rng.randrange(1 << 30)) * scales)[: rng.choice((4, 5, 8, 12, 14))]
    distortion = rng.choice((terms, terms[None], terms[:, None], terms.astype("f4"), None))
    return camera.astype(rng.choice(("f4", "f8"))), distortion, rng.choice((None, camera * [0.8, 0.8, 1]))


@calls
def test_lens_maps(rng):
    size = some_size(rng)
    camera, distortion, view = some_calibration(rng, size)
    rotation = rng.choice((None, cv2.Rodrigues(np.array([0.05, -0.03, 0.1]))[0]))
    if view is not None and rng.random() < 0.3:
        view = np.hstack([view, [[5], [0], [0]]])
    arguments = (
        camera,
        distortion,
        rotation,
        view,
        size[::-1],
        rng.choice((cv2.CV_32FC1, cv2.CV_32FC2, cv2.CV_16SC2, 0)),
    )
    actual, expected = ours.initUndistortRectifyMap(*arguments), cv2.initUndistortRectifyMap(*arguments)
    for one, other in zip(actual, expected, strict=True):
        assert (one is None and other is None) or (one.shape, one.dtype) == (other.shape, other.dtype)
    if actual[0].dtype == np.int16:  # a coordinate at a half of 1/32 may go either way
        distance = np.abs(np.subtract(*(cv2.convertMaps(*maps, cv2.CV_32FC1) for maps in (actual, expected))))
        assert distance.max() <= 1 / 32 and np.count_nonzero(distance) <= 0.01 * distance.size + max(size)
    else:
        assert all(one is None or np.abs(one - other).max() < 1e-3 for one, other in zip(actual, expected))


@calls
def test_undistort(rng):
    """OpenCV snaps these coordinates, so the tight bound is against its own float maps."""
    image = some_image(rng, BLENDED)
    camera, distortion, view = some_calibration(rng, image.shape[:2])
    keywords = {"newCameraMatrix": view, **with_dst(rng, image, image.shape[:2])}
    result = compare("undistort", image, camera, distortion, levels=1 + 255 * 2 / 64, **keywords)
    if not snaps(image, "LINEAR"):
        view = camera if view is None else view
        maps = cv2.initUndistortRectifyMap(camera, distortion, None, view, image.shape[1::-1], cv2.CV_32FC1)
        assert np.abs(result.squeeze().astype(float) - cv2.remap(image, *maps, cv2.INTER_LINEAR).squeeze()).max() <= 1


def test_constants():
    names = [name for name in ours.__all__ if not callable(getattr(ours, name))]
    assert {name: getattr(ours, name) for name in names} == {name: getattr(cv2, name) for name in names}


# ---- What docs/porting.md says of OpenCV, where the tests above look away


@pytest.mark.parametrize("seed", range(8))
def test_opencvs_side_of_the_differences(seed):
    image, same = noise((20 + seed, 30, 3), seed=seed), np.eye(2, 3)
    x, y = uniform((2, 9, 9), 70, 300, "f4", seed)
    for border in (cv2.BORDER_REFLECT, cv2.BORDER_WRAP, cv2.BORDER_REFLECT_101):
        results = [library.remap(image, x, y, cv2.INTER_CUBIC, borderMode=border) for library in (cv2, ours)]
        assert np.abs(results[0].astype(int) - results[1]).mean() > 10
    assert (cv2.remap(image, x * np.nan, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE, (9, 9, 9)) != 9).any()
    assert not cv2.warpAffine(image, same + [[0, 0, 99], [0, 0, 0]], (1, 1), borderValue=2.0 ** (33 + seed)).any()
    holed = image.astype("f4")
    holed[9, 9 + seed] = np.nan
    rows, columns = np.indices(image.shape[:2], np.float32)
    spread = [np.isnan(library.remap(holed, columns, rows, cv2.INTER_LINEAR)).sum() for library in (cv2, ours)]
    assert spread[0] > spread[1] == 3
    assert cv2.flip(image.astype("i8"), 0).dtype == np.int32
    with pytest.raises(cv2.error):
        cv2.remap(np.zeros((1, 32768 + seed), "u1"), x, y, cv2.INTER_LINEAR)
