"""Every resampling function of pyacl.dask: the in-memory bytes, from exactly the chunks under the taps."""

import doctest
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import byte_swapped, noise, uniform
from support.checks import assert_refused, assert_same
from support.geometry import LAYOUTS, in_layout, lens_maps, turn
from support.processes import printed_by

import pyacl
import pyacl.volume

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
lazy = pytest.importorskip("pyacl.dask")

SIZE, SHAPE = (37, 45), (25, 75)
VOLUME_SIZE, VOLUME_SHAPE = (11, 14, 19), (9, 13, 23)
TILT = turn(SIZE, SHAPE, slope=0.31, tilt=(0.004, -0.007))
NODES = lens_maps((4, 5), SIZE)
OBLIQUE = np.array([[0.91, 0.23, -0.11, 0.77], [-0.21, 0.93, 0.19, 1.13], [0.13, -0.17, 0.83, 0.41]])

# The arguments after src, for a source of SIZE or VOLUME_SIZE.
CALLS = {
    "warp_affine": ((turn(SIZE, SHAPE, slope=0.31),), {"shape": SHAPE, "inverse": True}),
    "warp_perspective": ((TILT,), {"shape": SHAPE, "inverse": True}),
    "remap": (NODES, {"shape": SHAPE}),
    "resize": ((SHAPE,), {}),
    "volume.warp_affine": ((OBLIQUE,), {"shape": VOLUME_SHAPE, "inverse": True}),
    "volume.resize": ((VOLUME_SHAPE,), {}),
}
each_function = pytest.mark.parametrize("name", CALLS)


def function(module, name):
    return getattr(module.volume if name.startswith("volume") else module, name.split(".")[-1])


def size_for(name):
    return VOLUME_SIZE if name.startswith("volume") else SIZE


def assert_as_in_memory(name, image, source_chunks, *arguments, chunks=None, **options):
    result = function(lazy, name)(da.from_array(image, source_chunks), *arguments, chunks=chunks, **options)
    expected = function(pyacl, name)(image, *arguments, **options)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert_same(result.compute(scheduler="sync"), expected, any_nan=True)
    return result


def chunks_read(result, source):
    """Return the indices of the source chunks that each chunk depends on."""
    tasks = {key: task for key, task in result.dask.layers[result.name].items() if key[0] == result.name}
    return {key[1:]: {read[1:] for read in task.dependencies if read[0] == source.name} for key, task in tasks.items()}


@st.composite
def sources(draw, size, shape, interpolations):
    """Return an image, its chunks, and the keywords that all functions share."""
    interpolation = draw(st.sampled_from(["nearest", "linear", "cubic", "label", *interpolations]))
    image = noise(size, draw(st.sampled_from(["u1", "i2"] if interpolation == "label" else ["u1", "i2", "f4", "f8"])))
    if interpolation == "label":
        image %= 4
    image[..., 1::4, ::3] = 3
    if image.dtype.kind == "f":
        image[..., ::5, ::7], image[..., 1::7, ::9], image[..., 2::3, 1::2] = np.nan, np.inf, -0.0
    options = {
        "interpolation": interpolation,
        "nodata": draw(st.sampled_from([None, None, np.nan if image.dtype.kind == "f" else 3])),
        "dtype": None if interpolation == "label" else draw(st.sampled_from([None, None, "float32", "float64"])),
        "chunks": tuple(draw(st.integers(length // 3, length)) for length in shape),
    }
    return image, tuple(draw(st.integers(max(length // 6, 1), length)) for length in size), options


def borders(axes):
    return st.tuples(*[st.sampled_from(["constant", "edge", "cutoff"])] * axes)


def terms(count, limit):
    plain = st.sampled_from([0, 1, -1, 0.5, 1 / 3])
    return st.lists(st.floats(-limit, limit) | plain, min_size=count, max_size=count).map(np.array)


IMAGES = sources(SIZE, SHAPE, ["lanczos3", "lanczos4"])
FILLS = st.sampled_from([3, 5])


class TestBytes:
    @given(IMAGES, terms(4, 3), terms(2, 50), borders(2), FILLS)
    def test_affine(self, source, linear, shift, border, fill):
        *source, options = source
        matrix = np.column_stack([linear.reshape(2, 2), shift])
        options |= {"shape": SHAPE, "inverse": True, "border": border, "fill": fill}
        assert_as_in_memory("warp_affine", *source, matrix, **options)

    @given(IMAGES, terms(4, 3), terms(2, 50), terms(2, 1), borders(2), st.booleans())
    def test_perspective(self, source, linear, shift, tilt, border, front_only):
        *source, options = source
        matrix = np.vstack([np.column_stack([linear.reshape(2, 2), shift]), [*tilt / 16, 1]])
        options |= {"shape": SHAPE, "inverse": True, "border": border, "fill": 5, "front_only": front_only}
        assert_as_in_memory("warp_perspective", *source, matrix, **options)

    @given(
        IMAGES,
        st.just(SHAPE) | st.tuples(st.integers(1, 30), st.integers(1, 90)),
        st.sampled_from([0, 0.7, 30, 1e9]),
        st.sampled_from(["f4", "f8", "i4"]),
        st.booleans(),
        borders(2),
    )
    def test_maps(self, source, nodes, scatter, dtype, relative, border):
        *source, options = source
        maps = (np.stack(lens_maps(nodes, SIZE), -1) + uniform((*nodes, 2), -scatter, scatter)).astype(dtype)
        if dtype != "i4":
            maps[1::5, 2::7, 0], maps[2::6, 1::9, 1] = np.nan, -np.inf
        options |= {"shape": SHAPE, "relative": relative, "border": border, "fill": 5}
        assert_as_in_memory("remap", *source, maps / 3 if relative else maps, **options)

    @given(
        st.data(),
        st.tuples(st.integers(3, 60), st.integers(3, 90)),
        st.none() | st.permutations([-7.5, 0, 4.25, 20, 37, 45, 60]).map(lambda edges: edges[:4]),
        st.sampled_from(["stretch", "contain", "cover"]),
        st.booleans(),
    )
    def test_resize(self, data, shape, box, fit, antialias):
        *source, options = data.draw(sources(SIZE, shape, ["area", "lanczos3"]))
        assert_as_in_memory("resize", *source, shape, box=box, fit=fit, antialias=antialias, fill=5, **options)

    @given(sources(VOLUME_SIZE, VOLUME_SHAPE, ["catmull_rom"]), terms(9, 2), terms(3, 12), borders(3), FILLS)
    def test_volume_warp(self, source, linear, shift, border, fill):
        *source, options = source
        matrix = np.column_stack([linear.reshape(3, 3), shift])
        options |= {"shape": VOLUME_SHAPE, "inverse": True, "border": border, "fill": fill}
        assert_as_in_memory("volume.warp_affine", *source, matrix, **options)

    @given(st.data(), st.tuples(*[st.integers(3, 25)] * 3), st.booleans())
    def test_volume_resize(self, data, shape, antialias):
        *source, options = data.draw(sources(VOLUME_SIZE, shape, ["area", "catmull_rom"]))
        assert_as_in_memory("volume.resize", *source, shape, antialias=antialias, **options)

    @each_function
    def test_odd_sources_and_chunks(self, name):
        (arguments, options), size = CALLS[name], size_for(name)
        gaps = tuple((0, 5, 0, length - 5) for length in size)
        assert_as_in_memory(name, byte_swapped(noise(size, "u2")), gaps, *arguments, **options)
        shape = options.get("shape") or arguments[0]
        gaps = tuple((4, 0, length - 4) for length in shape)
        assert_as_in_memory(name, noise(size, "?"), 9, *arguments, chunks=gaps, interpolation="label", **options)

    @each_function
    def test_empty_results(self, name):
        (arguments, options), size = CALLS[name], size_for(name)
        stack = {} if name.startswith("volume") else {"layout": "...HW"}
        assert_as_in_memory(name, noise((2, 0, *size)), 9, *arguments, **options, **stack)
        shape = (0, *size[1:])
        arguments, options = ((shape,), {}) if "resize" in name else (arguments, options | {"shape": shape})
        assert_as_in_memory(name, noise(size), 9, *arguments, **options)

    @each_function
    def test_a_large_window_is_taken_in_parts(self, name, monkeypatch):
        monkeypatch.setattr(lazy._task, "_WINDOW_PIXELS", 150)
        arguments, options = CALLS[name]
        assert_as_in_memory(name, noise(size_for(name)), 8, *arguments, chunks=-1, **options)

    @pytest.mark.parametrize("layout", [*LAYOUTS, "...HW", "...HWC"])
    @pytest.mark.parametrize("name", ["warp_affine", "warp_perspective", "remap", "resize"])
    def test_layouts_with_a_transform_for_each_image(self, name, layout):
        if layout.startswith("..."):
            images, leading = noise((3, 1, 9, 12, 5)[: len(layout) - 1]), (2, 1, 3)
        else:
            images, leading = in_layout(noise((3, 9, 12, 5)), layout), (3,)
        shifts = uniform((*leading, 1, 1), -4, 4)
        options = {"shape": (6, 7), "layout": layout, "fill": range(5) if "C" in layout else 9}
        if name == "resize":
            arguments, options = (), options | {"box": shifts[..., 0] + (0, 0, 12, 9), "fit": "contain"}
            options["pad_value"] = options["fill"]
        elif name == "remap":
            arguments = shifts + [[0, 11]], np.array([[0], [8]])
        else:
            arguments = (np.eye(3) + shifts * [[0, 0.1, 1], [0, 0, 1], [0, 0, 0]],)
        source_chunks = tuple({9: 5, 12: 7}.get(length, 2) for length in images.shape)
        assert_as_in_memory(name, images, source_chunks, *arguments, **options)

    def test_leading_axes_of_volumes(self):
        volumes, matrices = noise((3, 1, 5, 6, 7)), OBLIQUE + uniform((2, 1, 3, 3, 4), -0.3, 0.3)
        assert_as_in_memory("volume.warp_affine", volumes, (2, 1, 3, 4, 4), matrices, inverse=False)
        assert_as_in_memory("volume.resize", volumes, (2, 1, 3, 4, 4), (4, 4, 9), chunks=(1, 1, 2, 4, 5))

    @pytest.mark.parametrize("interpolation", ["nearest", "linear"])
    @pytest.mark.parametrize("relative", [False, True])
    def test_forms_of_maps(self, interpolation, relative):
        options = {"interpolation": interpolation, "relative": relative, "chunks": (9, 20)}
        fixed_point = uniform((*SHAPE, 2), -3, 40, "i2"), noise(SHAPE, "u2")
        columns, rows = np.linspace(-2, 40, 75), np.linspace(30, 3, 25)[:, None]
        for maps in (fixed_point, (columns, rows), (rows + columns, 3.5)):
            assert_as_in_memory("remap", noise(SIZE), 16, *maps, **options)

    def test_chunks_beside_the_image(self):
        for box in ((-20, 3, 9, 35), (5, 50, 40, 25)):
            options = {"box": box, "fill": 3, "dtype": "float32", "interpolation": "cubic"}
            assert_as_in_memory("resize", noise((*SIZE, 3)), 20, (20, 21), chunks=(3, 2), **options)

    def test_premultiply_with_chunks_that_part_the_channels(self):
        result = assert_as_in_memory("resize", noise((*SIZE, 4)), (20, 20, 3), SHAPE, premultiply=True)
        assert result.chunks[2] == (3, 1)

    def test_later_changes_to_the_arguments_do_not_count(self):
        (x, y), fill = lens_maps(SHAPE, (60, 60)), [1, 2]
        expected, result = (module.remap(noise((*SIZE, 2)), x, y, fill=fill) for module in (pyacl, lazy))
        x[...], fill[0] = 0, 9
        assert_same(result.compute(), expected)


class TestGraph:
    @each_function
    @pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
    def test_exactly_the_chunks_that_can_change_a_chunk_are_read(self, name, interpolation):
        (arguments, options), size = CALLS[name], size_for(name)
        options = options | {"interpolation": interpolation}
        source = da.zeros(size, chunks=6)
        result = function(lazy, name)(source, *arguments, chunks=8, **options)
        changed = {index: set() for index in np.ndindex(result.numblocks)}
        for chunk in np.ndindex(source.numblocks):
            image = np.zeros(size)
            image[tuple(slice(6 * i, 6 * i + 6) for i in chunk)] = np.nan
            spoiled = np.isnan(function(pyacl, name)(image, *arguments, **options))
            for index in np.unique(np.argwhere(spoiled) // 8, axis=0).tolist():
                changed[tuple(index)].add(chunk)
        assert chunks_read(result, source) == changed

    def test_slices_between_the_taps_are_not_read(self):
        source = da.zeros((40, 50_000, 50_000), dtype="u1", chunks=(1, -1, -1))
        resized = lazy.volume.resize(source, (10, 9000, 9000), interpolation="nearest", chunks=-1)
        matrix = [[4, 0, 0, 2], [0, 0.8, 0.6, 0], [0, -0.6, 0.8, 0]]
        warped = lazy.volume.warp_affine(source, matrix, inverse=True, chunks=-1)
        for result in (resized, warped):
            assert chunks_read(result, source) == {(0, 0, 0): {(z, 0, 0) for z in range(2, 40, 4)}}

    def test_nothing_is_read_beyond_a_cutoff_or_a_horizon(self):
        source = da.zeros((100, 100), chunks=10)
        shifted = lazy.warp_affine(source, [[1, 0, 10], [0, 1, 0]], border="cutoff", interpolation="cubic")
        assert not chunks_read(shifted, source)[3, 0]
        matrix = [[-1, 0, 0], [0, -1, 0], [0, -1 / 32, 1]]
        for front_only in (False, True):
            result = lazy.warp_perspective(source, matrix, inverse=True, front_only=front_only)
            assert bool(chunks_read(result, source)[9, 3]) != front_only
            assert not chunks_read(result, source)[3, 9]

    def test_tasks_share_coarse_maps_and_divide_full_ones(self):
        source = da.zeros(SIZE, chunks=15)
        coarse, full = lazy.remap(source, *NODES, shape=SIZE), lazy.remap(source, *lens_maps(SIZE, SIZE))
        assert len(coarse.dask.layers[coarse.name]) == coarse.npartitions + 1
        for task in full.dask.layers[full.name].values():
            assert task.args[0].reaches.item().maps[0].size <= 15 * 15

    def test_default_chunks(self):
        assert lazy.resize(da.zeros((10, 10), dtype="u1"), (5000, 5000)).chunksize == (640, 640)
        assert lazy.resize(da.zeros((9000, 9000), dtype="u1", chunks=1000), (4500, 4500)).chunksize == (1000, 1000)
        slices = da.zeros((64, 64, 64), dtype="u1", chunks=(1, 64, 64))
        assert lazy.volume.warp_affine(slices, OBLIQUE, inverse=True).chunksize == (64, 64, 64)
        assert lazy.volume.warp_affine(slices, np.eye(4), inverse=True).chunks == slices.chunks
        scan = da.zeros((10**5, 10**5), dtype="u1", chunks=4096)
        with dask.config.set({"array.chunk-size": "128MiB"}):
            for result in (
                lazy.resize(scan, (1000, 1000)),
                lazy.remap(scan, [[0, 99_900]], [[0], [99_900]], shape=(1000, 1000)),
                lazy.warp_perspective(scan, np.diag([1, 1, 100]), shape=(1000, 1000)),
            ):
                assert result.chunksize == (64, 64)

    def test_names_follow_the_arguments(self):
        source, (x, y) = da.zeros(SIZE, chunks=20), NODES

        def names():
            yield from (
                lazy.resize(source, shape, box=box).name for shape in (SIZE, SHAPE) for box in (None, (0, 0, 9, 9))
            )
            yield from (lazy.warp_perspective(source, TILT, front_only=flag).name for flag in (False, True))
            for maps, relative, nodata in itertools.product([(x, y), (y, x)], (False, True), (None, 0)):
                yield lazy.remap(source, *maps, relative=relative, nodata=nodata).name

        assert list(names()) == list(names())
        assert len(set(names())) == 14


@pytest.mark.parametrize(
    ("name", "error", "words", "changes"),
    [
        ("warp_affine", ValueError, "antialias resize", {"antialias": True}),
        ("warp_perspective", ValueError, "border cutoff", {"border": "reflect"}),
        ("remap", ValueError, "border cutoff", {"border": ("edge", "wrap")}),
        ("remap", ValueError, "nodata", {"nodata": np.nan}),
        ("resize", ValueError, "box", {"box": (1, 1, 1, 1)}),
        ("resize", ValueError, "dtype", {"dtype": "int8"}),
        ("resize", ValueError, "interpolation", {"interpolation": "bspline3"}),
        ("volume.warp_affine", ValueError, "border cutoff", {"border": "wrap"}),
        ("volume.warp_affine", ValueError, "bspline3", {"interpolation": "bspline3"}),
        ("volume.resize", ValueError, "bspline3", {"interpolation": "bspline3"}),
        ("volume.resize", ValueError, "chunks", {"chunks": (4, 4)}),
    ],
)
def test_bad_input_is_refused_at_once(name, error, words, changes):
    arguments, options = CALLS[name]
    source = da.zeros(size_for(name), dtype="u1")
    assert_refused(error, words, function(lazy, name), source, *arguments, **options | changes)


@pytest.mark.slow
def test_two_worker_processes():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        for name, (arguments, options) in [*CALLS.items(), ("remap", (lens_maps(SHAPE, SIZE), {}))]:
            image, options = noise(size_for(name)), options | {"nodata": 7, "dtype": "float32"}
            result = function(lazy, name)(da.from_array(image, 10), *arguments, **options)
            assert_same(result.compute(), function(pyacl, name)(image, *arguments, **options))


@pytest.mark.slow
def test_expression_mode():
    script = """
        import test_dask_resampling as t
        for name, (arguments, options) in t.CALLS.items():
            print(hasattr(t.assert_as_in_memory(name, t.noise(t.size_for(name)), 10, *arguments, **options), "expr"))
    """
    assert printed_by(script, DASK_ARRAY__QUERY_PLANNING="True") == ["True"] * len(CALLS)


@pytest.mark.slow
def test_the_pyramid_example(tmp_path):
    zarr = pytest.importorskip("zarr")
    pytest.importorskip("distributed")
    level = noise((70, 301, 280), "u2")
    zarr.create_array(tmp_path / "in.zarr", data=level, chunks=(32, 100, 100))
    printed_by(Path(__file__).parents[1] / "examples" / "volume_pyramid.py", tmp_path / "in.zarr", tmp_path / "out")
    for name, shape in (("1", (35, 151, 140)), ("2", (18, 76, 70))):
        level = pyacl.volume.resize(level, shape, interpolation="area")
        assert_same(zarr.open_group(tmp_path / "out")[name][...], level)


def test_docstring_examples():
    failed, attempted = doctest.testmod(lazy.volume, extraglobs={"np": np})
    assert attempted and not failed
