"""Lanczos, "label", `nodata` and `dtype` in remaps, plans and warps."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import BLENDED_DTYPES, byte_swapped, noise, uniform, views
from support.checks import assert_refused, assert_same, between_guards, everywhere
from support.measuring import LOBES, assert_weighed, voted
from support.reference import warp_coordinates

import pyacl

BLENDS = ("linear", "cubic", "catmull_rom", *LOBES)
BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap")
LABEL_DTYPES = ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8")
TURN = np.array([[0.875, 0.25, -2.5], [-0.125, 1.0625, 1.75], [0, 0, 1]])  # whose coordinates are exact


def scattered(shape, size, seed=0, margin=6):
    """Maps that reach beyond every edge. A quarter of each map's coordinates are whole or halfway."""
    maps = [uniform(size, -margin, n + margin, "f4", seed + k) for k, n in enumerate(shape[1::-1])]
    return [np.where(uniform(size, 0, 4, seed=seed + 2 + k) < 1, np.rint(2 * m) / 2, m) for k, m in enumerate(maps)]


def with_holes(image, value, share=0.2, seed=9):
    image = image.copy()
    image[uniform(image.shape, 0, 1, seed=seed) < share] = value
    return image


def mask(shape, dtype, seed=0):
    """A few labels, with the extremes of the type among them, and neighbours that differ only in one word."""
    if dtype == "?":
        return noise(shape, dtype, seed)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    labels = np.array([low, high, 0, 1, high // 2 + 1, min(2**32, high), min(2**31, high - 1)], dtype)
    return labels[noise(shape, "u1", seed) % len(labels)]


def in_sixteenths(maps):
    """Coordinates whose weights are exact, and often tie."""
    return [np.rint(16 * m) / 16 for m in maps]


class TestLanczos:
    @pytest.mark.parametrize("interpolation", LOBES)
    @pytest.mark.parametrize("dtype", BLENDED_DTYPES)
    def test_accuracy_and_bytes(self, interpolation, dtype):
        for channels, border in zip((1, 2, 3, 4, 5, 19), (*BORDERS, "constant"), strict=True):
            image = noise((14, 23, channels), dtype)
            x, y = scattered(image.shape, (3, 37))
            options = {"interpolation": interpolation, "border": border, "fill": 7}
            result = between_guards(pyacl.remap, image, x, y, layout="HWC", places=("start", "end"), **options)
            assert_weighed(result, image, x, y, **options)

    @pytest.mark.parametrize("interpolation", LOBES)
    @pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f4", "f8"])
    def test_the_worst_taps_for_rounded_weights(self, interpolation, dtype):
        """Stripes of the type's extremes in every pattern, at fractions near 0 and 1 too."""
        top = 1 if dtype[0] == "f" else np.iinfo(dtype).max
        column = np.where(noise((300, 1, 1), "?"), top, 0).astype(dtype)
        along = np.append(uniform((2000,), 4, 295), 100 + np.array([-1e-12, 1e-12, -1e-7, 1e-7, -1e-4, 1e-4]))[None]
        for image, x, y in ((column, 0.3, along), (column.swapaxes(0, 1), along, 0.3)):
            options = {"interpolation": interpolation, "border": "edge"}
            assert_weighed(pyacl.remap(image, x, y, **options), image, x, y, **options)

    @pytest.mark.parametrize("interpolation", LOBES)
    @pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
    @pytest.mark.parametrize("channels", [1, 3, 6])
    def test_values_that_are_not_finite_or_huge(self, interpolation, dtype, channels):
        image = noise((20, 30, channels), dtype)
        image[:, 20:] = np.finfo(dtype).max * uniform((20, 10, channels), 0.5, 0.9)
        for seed, value in enumerate((np.nan, np.inf, -np.inf)):
            image = with_holes(image, value, 0.004, seed)
        x, y = scattered(image.shape, (5, 64), margin=0)
        result = everywhere(pyacl.remap, image, x, y, interpolation=interpolation, layout="HWC")
        assert_weighed(result, image, x, y, interpolation)
        rows, columns = np.indices(image.shape[:2])
        copy = everywhere(pyacl.remap, image, columns, rows, interpolation=interpolation, layout="HWC")
        assert_same(copy, image, any_nan=True)

    @pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
    def test_lanczos4_is_that_of_opencv(self, dtype):
        cv2 = pytest.importorskip("cv2")
        for seed in range(10):
            image = noise((40, 50, 3), "u1", seed).astype(dtype)
            x, y = (np.rint(32 * m) / 32 for m in scattered(image.shape, (30, 30), seed))  # OpenCV's own steps
            theirs = cv2.remap(image, x, y, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT_101)
            ours = pyacl.remap(image, x, y, interpolation="lanczos4", border="reflect")
            assert np.abs(ours.astype(float) - theirs).max() <= (0.01 if dtype == "f4" else 1)


class TestLabels:
    @pytest.mark.parametrize("dtype", LABEL_DTYPES)
    @pytest.mark.parametrize("nodata", [None, 1])
    def test_the_heaviest_value_wins(self, dtype, nodata):
        for channels, border in zip((1, 1, 2, 3, 5, 35), (*BORDERS, "constant"), strict=True):
            image = mask((9, 13, channels), dtype)
            x, y = in_sixteenths(scattered(image.shape, (5, 67), margin=2))
            options = {"border": border, "fill": 1, "nodata": nodata}
            expected = voted(image, x, y, **options)
            between_guards(pyacl.remap, image, x, y, expected=expected, interpolation="label", layout="HWC", **options)

    @pytest.mark.parametrize("dtype", ["u1", "i8"])
    def test_a_warp_of_large_regions(self, dtype):
        image = mask((4, 4, 1), dtype).repeat(20, 0).repeat(32, 1)
        expected = voted(image, *warp_coordinates(TURN, image.shape[:2]))
        for warp in (pyacl.warp_affine, pyacl.warp_perspective):
            everywhere(warp, image, TURN, inverse=True, interpolation="label", expected=expected, threads=True)

    def test_a_tie_goes_to_the_smallest_at_any_other_fraction(self):
        along = uniform((1, 500), 0, 1)
        for pair in ([-3, 2], [2, -3]):
            sides = np.array([pair, pair], np.int16)
            assert (everywhere(pyacl.remap, sides, 0.5, along, interpolation="label") == -3).all()
            assert (everywhere(pyacl.remap, sides.T, along, 0.5, interpolation="label") == -3).all()

    def test_every_dtype_picks_the_same_labels(self):
        image, matrix = noise((30, 40)) % 5, [[0.9, 0.31, 1.7], [-0.2, 1.1, 0.4], [1e-3, 2e-3, 1]]
        expected = pyacl.warp_perspective(image, matrix, interpolation="label")
        for dtype in LABEL_DTYPES[2:]:
            assert (pyacl.warp_perspective(image.astype(dtype), matrix, interpolation="label") == expected).all()

    def test_true_is_one_label_whichever_byte_holds_it(self):
        image = np.array([[2, 3], [0, 0]], np.uint8).view(bool)
        assert pyacl.remap(image, [[0.5]], [[0.4]], interpolation="label").view(np.uint8) == 1


class TestNodata:
    @pytest.mark.parametrize("interpolation", BLENDS)
    @pytest.mark.parametrize("dtype", BLENDED_DTYPES)
    def test_accuracy_and_bytes(self, interpolation, dtype):
        for channels, border in zip((1, 2, 3, 4, 5, 19), ("constant", *BORDERS), strict=True):
            for nodata in (100, np.nan) if dtype[0] == "f" else (100,):
                image = with_holes(noise((10, 17, channels), dtype), nodata, 0.3)
                x, y = scattered(image.shape, (2, 37), margin=3)
                options = {"interpolation": interpolation, "border": border, "nodata": nodata}
                options["fill"] = nodata if channels == 1 else 7
                result = everywhere(pyacl.remap, image, x, y, layout="HWC", **options)
                assert_weighed(result, image, x, y, **options)

    @pytest.mark.parametrize("interpolation", ["linear", "cubic", "lanczos3"])
    @pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "i4", "f4", "f8"])
    def test_nothing_outside_is_touched(self, interpolation, dtype):
        for channels in (1, 3, 5):
            image = with_holes(noise((9, 40, channels), dtype), 0)
            x, y = uniform((1, 64), 30, 39, "f4"), uniform((2, 64), 4, 8, "f4")
            between_guards(pyacl.remap, image, x, y, interpolation=interpolation, nodata=0, layout="HWC")

    @pytest.mark.parametrize("interpolation", ["linear", "cubic", "lanczos4"])
    @pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
    @pytest.mark.parametrize("channels", [1, 3, 6])
    def test_other_values_that_are_not_finite_or_huge(self, interpolation, dtype, channels):
        image = noise((12, 30, channels), dtype)
        image[:, 20:] = np.finfo(dtype).max * uniform((12, 10, channels), -0.6, 0.6)
        for seed, value in enumerate((np.nan, np.inf, -np.inf)):
            image = with_holes(image, value, 0.01, seed)
        x, y = scattered(image.shape, (3, 64), margin=0)
        for nodata in (np.nan, np.inf, -99):
            holed, options = with_holes(image, nodata), {"interpolation": interpolation, "nodata": nodata}
            assert_weighed(everywhere(pyacl.remap, holed, x, y, layout="HWC", **options), holed, x, y, **options)

    @pytest.mark.parametrize("interpolation", BLENDS)
    @pytest.mark.parametrize("dtype", ["u2", "f4", "f8"])
    def test_exact_cases(self, interpolation, dtype):
        level = np.array(54321.7).astype(dtype)
        flat, (x, y) = with_holes(np.full((12, 12), level), 0), scattered((12, 12), (8, 64))
        options = {"interpolation": interpolation, "nodata": 0}
        assert set(np.unique(pyacl.remap(flat, x, y, **options))) == {0, level.item()}
        image = with_holes(noise((12, 12), dtype), 0)
        assert_same(pyacl.remap(image, *np.indices(image.shape)[::-1], **options), image)
        # At the outline of an image, exactly half of the weight is left.
        outline = pyacl.remap(np.full((12, 12), level), [[-0.501], [-0.5]], uniform((1, 99), 4, 7), **options)
        assert (outline[0] == 0).all() and (outline[1] == level).all()

    def test_nearest_is_unchanged(self):
        image = with_holes(noise((9, 9), "c8"), np.nan)
        turned = pyacl.warp_affine(image, TURN, interpolation="nearest")
        assert_same(pyacl.warp_affine(image, TURN, interpolation="nearest", nodata=np.nan), turned, any_nan=True)

    def test_a_transparent_border_leaves_out_the_holes_of_out(self):
        out = np.array([[np.nan, np.nan, 30, 30]])
        pyacl.remap([[10.0]], [[0.75, 0.25, 0.25, 5]], 0, border="transparent", nodata=np.nan, out=out)
        np.testing.assert_array_equal(out, [[np.nan, 10, 15, 30]])


@pytest.mark.parametrize("stored", ["?", "u1", "i2", ">u2", "i4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_dtype_gives_the_call_on_a_cast_copy(stored, dtype):
    for channels, interpolation in zip((1, 3, 1, 4, 2, 7), ("nearest", *BLENDS), strict=True):
        image = noise((20, 70, channels), stored)
        options = {"interpolation": interpolation, "fill": np.nan, "layout": "HWC"}
        for nodata in (None, np.nan):
            expected = pyacl.warp_affine(image.astype(dtype), TURN, nodata=nodata, **options)
            result = everywhere(pyacl.warp_affine, image, TURN, nodata=nodata, dtype=dtype, **options)
            assert_same(result, expected, any_nan=True)


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        ("u1", {"interpolation": "lanczos4"}),
        ("f4", {"interpolation": "lanczos3"}),
        ("i2", {"interpolation": "label", "nodata": 1}),
        ("u2", {"nodata": 1}),
        ("i2", {"interpolation": "cubic", "nodata": 1, "dtype": "float32"}),
    ],
)
def test_strides_formats_and_every_kind_of_call_agree(stored, options):
    images = (noise((2, 24, 70, 3)) % 7).astype(stored)
    expected = everywhere(pyacl.warp_affine, images, TURN, inverse=True, threads=True, **options)
    assert_same(pyacl.warp_affine(images[1], TURN, inverse=True, **options), expected[1])
    for view in (*views(images), byte_swapped(images)):
        assert_same(pyacl.warp_affine(view, TURN, inverse=True, **options), expected)
    planes = pyacl.warp_affine(np.moveaxis(images, 3, 1).copy(), TURN, inverse=True, layout="...HW", **options)
    assert_same(np.moveaxis(planes, 1, 3), expected)
    fmt = pyacl.TensorFormat(scale=0.5, channels=(2, 0))
    assert_same(pyacl.warp_affine(images, TURN, inverse=True, to=fmt, **options), pyacl.to_tensor(expected, fmt))

    x, y = warp_coordinates(TURN, (24, 70))
    assert_same(pyacl.remap(images, x, y, **options), expected)
    per_call = {name: value for name, value in options.items() if name != "interpolation"}
    plan = pyacl.RemapPlan(x, y, src_shape=(24, 70), interpolation=options.get("interpolation", "linear"))
    assert_same(pickle.loads(pickle.dumps(plan))(images, **per_call), expected)
    nodes = [m[:: 24 - 1, :: 70 - 1] for m in warp_coordinates(np.diag([0.5, 0.75, 1]), (24, 70))]
    zoomed = pyacl.warp_affine(images, np.diag([0.5, 0.75, 1]), inverse=True, **options)
    coarse = pyacl.remap(images, *nodes, shape=(24, 70), **options)
    assert np.mean(np.abs(coarse.astype(float) - zoomed) > 1e-3) < 0.1  # its coordinates may be a rounding away

    inside = ((x >= -0.5) & (x < 69.5) & (y >= -0.5) & (y < 23.5))[..., None]
    edged = pyacl.remap(images, x, y, border="edge", **options)
    assert_same(pyacl.remap(images, x, y, border="cutoff", fill=9, **options), np.where(inside, edged, 9))


@given(
    shape=st.tuples(st.integers(1, 20), st.integers(1, 40), st.sampled_from([1, 1, 2, 3, 4, 6, 70])),
    size=st.tuples(st.integers(1, 4), st.integers(1, 70)),
    dtype=st.sampled_from(BLENDED_DTYPES),
    interpolation=st.sampled_from([*BLENDS, "label"]),
    border=st.sampled_from(BORDERS),
    nodata=st.sampled_from([None, 0, 5]),
    margin=st.sampled_from([0, 5, 100_000]),
    seed=st.integers(0, 1000),
)
def test_any_call_matches_the_reference(shape, size, dtype, interpolation, border, nodata, margin, seed):
    maps, options = scattered(shape, size, seed, margin), {"border": border, "fill": 5, "nodata": nodata}
    if interpolation == "label":
        image, maps = mask(shape, dtype.replace("f", "i"), seed), in_sixteenths(maps)
        expected = voted(image, *maps, **options)
        everywhere(pyacl.remap, image, *maps, interpolation="label", layout="HWC", expected=expected, **options)
    else:
        image = with_holes(noise(shape, dtype, seed), 0, seed=seed)
        result = everywhere(pyacl.remap, image, *maps, interpolation=interpolation, layout="HWC", **options)
        assert_weighed(result, image, *maps, interpolation, **options)


@pytest.mark.parametrize(
    ("error", "words", "stored", "options"),
    [
        (TypeError, "label integers float32", "f4", {"interpolation": "label"}),
        (ValueError, "label dtype", "u1", {"interpolation": "label", "dtype": "float32"}),
        (TypeError, "int64", "i8", {"interpolation": "lanczos3"}),
        (ValueError, "bspline3 lanczos3", "f4", {"interpolation": "bspline3"}),
        (ValueError, "nodata nan uint8", "u1", {"nodata": np.nan}),
        (ValueError, "nodata -9999 uint16", "u2", {"nodata": -9999}),
        (ValueError, "nodata 0.5", "u1", {"nodata": 0.5, "interpolation": "nearest"}),
        (ValueError, "nodata range", "f2", {"nodata": 1e9}),
        (ValueError, "nodata one", "u1", {"nodata": (1, 2, 3)}),
        (TypeError, "nodata", "f4", {"nodata": "nan"}),
        (ValueError, "dtype float32", "u1", {"dtype": "uint16"}),
        (TypeError, "dtype float32", "u1", {"dtype": "real"}),
        (TypeError, "complex64", "c8", {"dtype": "float32"}),
        (TypeError, "out float64", "u1", {"dtype": "float64"}),
    ],
)
def test_refusals(error, words, stored, options):
    image = np.ones((4, 4, 3), stored)
    assert_refused(error, words, pyacl.warp_affine, image, TURN, out=np.zeros_like(image), **options)


@pytest.mark.parametrize(
    "options",
    [
        {"nodata": 0},
        {"dtype": "float32"},
        {"layout": "...HW"},
        {"interpolation": "label"},
        {"interpolation": "lanczos3"},
    ],
    ids=str,
)
def test_opencl_refuses_them(options):
    pytest.importorskip("pyopencl")
    from pyacl import opencl

    image, words = np.ones((4, 4), np.uint8), f"pyacl.opencl {next(iter(options))}"
    assert_refused(ValueError, words, opencl.warp_affine, image, TURN, **options)
    assert_refused(ValueError, words, opencl.warp_perspective, image, TURN, **options)
    assert_refused(ValueError, words, opencl.remap, image, [[0]], [[0]], **options)


@pytest.mark.parametrize("interpolation", [*LOBES, "label"])
def test_dask_reads_all_the_taps(interpolation):
    da = pytest.importorskip("dask.array")
    import pyacl.dask

    image = noise((30, 40))
    lazy = pyacl.dask.warp_affine(da.from_array(image, chunks=9), TURN, interpolation=interpolation)
    assert_same(lazy.compute(scheduler="synchronous"), pyacl.warp_affine(image, TURN, interpolation=interpolation))
