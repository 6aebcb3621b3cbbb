"""pyacl.dask: the bytes of the in-memory calls, from no more of the source than they need."""

import doctest
import itertools
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.arrays import BLENDED_DTYPES, NUMBER_DTYPES, byte_swapped, noise
from support.checks import assert_refused, assert_same
from support.geometry import INTERPOLATIONS, LAYOUTS, in_layout, turn
from support.processes import linux_only, printed_by, python

import pyacl

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
lazy = pytest.importorskip("pyacl.dask")

BORDERS = ("constant", "edge", ("edge", "constant"), ("constant", "edge"))
SIZE = (61, 83)
TURN = turn(SIZE, SIZE, slope=0.3)
IDENTITY = np.eye(3)


def assert_as_in_memory(image, source_chunks, matrix, chunks=None, **options):
    result = lazy.warp_affine(da.from_array(image, source_chunks), matrix, chunks=chunks, **options)
    expected = pyacl.warp_affine(image, matrix, **options)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert_same(result.compute(scheduler="sync"), expected, any_nan=True)
    return result


def chunks_read(result):
    """Return the indices of the source chunks that each chunk depends on."""
    tasks = result.dask.layers[result.name]
    return {key[1:]: {source[1:] for source in task.dependencies} for key, task in tasks.items()}


class TestTranspose:
    @pytest.mark.parametrize("axes", [None, (-1, 0, 1), *itertools.permutations(range(3))])
    @pytest.mark.parametrize("dtype", ["u1", ">f4", "c16"])
    def test_blocks_are_contiguous(self, axes, dtype):
        volume = noise((9, 20, 13), dtype)
        result = lazy.transpose(da.from_array(volume, (4, 7, 5)), axes)
        expected = da.from_array(volume.transpose(axes), result.chunks)
        assert result.dtype == volume.dtype
        blocks = [dask.compute(*array.to_delayed().flat, scheduler="sync") for array in (result, expected)]
        for block, wanted in zip(*blocks, strict=True):
            assert block.flags.c_contiguous
            assert_same(block, wanted)

    @pytest.mark.parametrize("shape", [(), (5,), (0, 3)])
    def test_small_ranks_and_numpy_input(self, shape):
        assert_same(np.asarray(lazy.transpose(noise(shape)).compute()), noise(shape).T)

    def test_unknown_chunk_sizes(self):
        source = da.from_array(noise((9, 4)), 3)
        assert_same(lazy.transpose(source[source[:, 0] > 99]).compute(), source[source[:, 0] > 99].compute().T)

    def test_bad_input(self):
        assert_refused(ValueError, "axes permutation", lazy.transpose, da.zeros((2, 3)), (0, 0))
        assert_refused(TypeError, "objects", lazy.transpose, da.zeros((2, 3), dtype=object, chunks=2))
        assert_refused(TypeError, "masked", lazy.transpose, da.ma.masked_less(da.zeros((2, 3)), 1))


class TestBytes:
    @pytest.mark.parametrize("border", BORDERS)
    @pytest.mark.parametrize("interpolation", INTERPOLATIONS)
    def test_every_dtype(self, interpolation, border):
        for dtype in NUMBER_DTYPES if interpolation == "nearest" else BLENDED_DTYPES:
            options = {"interpolation": interpolation, "border": border, "fill": (1, 0, 1)}
            assert_as_in_memory(noise((*SIZE, 3), dtype), (25, 31, 3), TURN, **options)

    @pytest.mark.parametrize("layout", LAYOUTS)
    @pytest.mark.parametrize("matrices", [None, 1, 3])
    @pytest.mark.parametrize("chunks", [None, 2, -1])
    def test_layouts_and_batches(self, layout, matrices, chunks):
        images = in_layout(noise((3, 9, 12, 5)), layout)
        turns = [turn((9, 12), (6, 7), slope) for slope in (0.1, -0.4, 2)]
        matrix = turns[0] if matrices is None else turns[:matrices]
        fill = range(5) if "C" in layout else 9
        source_chunks = tuple({"N": 2, "H": 5, "W": 7, "C": 3}[axis] for axis in layout)
        assert_as_in_memory(images, source_chunks, matrix, chunks, shape=(6, 7), layout=layout, fill=fill)

    def test_a_batch_of_one_broadcasts(self):
        assert_as_in_memory(noise((1, *SIZE, 1)), 30, [TURN, IDENTITY, TURN @ TURN], (2, 40, 40, 1))

    @given(
        st.lists(st.floats(-3, 3) | st.sampled_from([0, 1, -1, 0.5, 1 / 3]), min_size=4, max_size=4),
        st.lists(st.floats(-40, 90) | st.integers(-40, 90), min_size=2, max_size=2),
        st.tuples(st.integers(3, 40), st.integers(3, 50)),
        st.tuples(st.integers(7, 30), st.integers(7, 80)),
        st.sampled_from(INTERPOLATIONS),
        st.sampled_from(BORDERS),
        st.sampled_from(["u1", "i2", "f4", "f8"]),
    )
    def test_random_warps(self, linear, shift, source_chunks, chunks, interpolation, border, dtype):
        image = noise((37, 45), dtype)
        if image.dtype.kind == "f":
            image[::5, ::3], image[1::7, ::4], image[2::3, 1::2] = np.nan, np.inf, -0.0
        matrix = np.column_stack([np.reshape(linear, (2, 2)), shift])
        options = {"interpolation": interpolation, "border": border, "fill": 5, "inverse": True, "shape": (25, 75)}
        assert_as_in_memory(image, source_chunks, matrix, chunks, **options)

    @pytest.mark.parametrize("border", BORDERS[:2])
    @pytest.mark.parametrize("term", [3e4, -2e9, 1e18, 1e300, -1.7e308])
    def test_far_coordinates(self, term, border):
        for matrix in ([[1, 0, term], [0, 1, 0]], [[term, 0, 3.5], [0, 1, 0]], [[term, -term, 7], [0.5, 0, 1]]):
            assert_as_in_memory(noise(SIZE), 32, matrix, inverse=True, border=border, fill=9)

    def test_chunks_of_one_pixel_and_of_none(self):
        for interpolation in INTERPOLATIONS:
            assert_as_in_memory(noise((5, 6)), 1, turn((5, 6), (5, 6)), interpolation=interpolation)
            assert_as_in_memory(noise((5, 6)), ((2, 0, 3), (0, 4, 2, 0)), turn((5, 6), (5, 6)), border="edge")

    def test_big_endian(self):
        assert_as_in_memory(byte_swapped(noise(SIZE, "u2")), 20, TURN, fill=258)

    @pytest.mark.parametrize("shape", [(0, 5), (5, 0)])
    def test_empty_results(self, shape):
        assert_as_in_memory(noise(SIZE), 20, TURN, shape=shape)

    @pytest.mark.parametrize("border", BORDERS[:2])
    def test_a_large_window_is_taken_in_parts(self, border):
        size = (1900, 2100)
        assert_as_in_memory(
            noise(size), 700, turn(size, (90, 80), scale=24), -1, shape=(90, 80), inverse=True, border=border
        )

    def test_far_into_a_wide_image(self):
        matrix = [[0.99991, 0.3, -2.7], [1e-5, 1, 0.2]]
        assert_as_in_memory(noise((4, 200_000)), (3, 30_011), matrix)

    def test_numpy_input_and_threads(self):
        assert_same(lazy.warp_affine(noise(SIZE), TURN, chunks=16).compute(), pyacl.warp_affine(noise(SIZE), TURN))


@pytest.mark.parametrize(
    ("call", "in_memory"),
    [
        (lazy.transpose, pyacl.transpose),
        (lambda src: lazy.warp_affine(src, TURN), lambda src: pyacl.warp_affine(src, TURN)),
    ],
    ids=["transpose", "warp_affine"],
)
class TestSources:
    @pytest.mark.parametrize("view", [lambda a: a, np.asarray, lambda a: a[::-1, 5:], memoryview])
    def test_a_memory_map_stays_on_disk(self, call, in_memory, view, tmp_path):
        mapped = np.memmap(tmp_path / "image", "u1", "w+", shape=(2000, 2000))
        before = call(view(mapped))
        tracemalloc.start()
        result = call(view(mapped))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < mapped.nbytes / 10
        mapped[...] = noise(mapped.shape)  # only what has not been read yet can see this
        assert_same(result.compute(), in_memory(view(mapped)))
        assert result.name != before.name

    @pytest.mark.slow
    def test_a_torch_tensor(self, call, in_memory):
        tensor = pytest.importorskip("torch").from_numpy(noise((*SIZE, 3)))
        assert_same(call(tensor).compute(), in_memory(tensor))

    def test_a_pillow_image_or_a_list(self, call, in_memory):
        for src in (noise(SIZE, "f8").tolist(), pytest.importorskip("PIL.Image").fromarray(noise(SIZE))):
            assert_same(call(src).compute(), in_memory(src))

    def test_a_store_is_read_only_when_computed(self, call, in_memory):
        class Store:
            shape, dtype, ndim, pixels_read = SIZE, np.dtype("u1"), 2, 0

            def __getitem__(self, index):
                Store.pixels_read += noise(SIZE)[index].size
                return noise(SIZE)[index]

        result = call(Store())
        assert Store.pixels_read == 0
        assert_same(result.compute(), in_memory(noise(SIZE)))

    def test_masks_are_refused(self, call, in_memory):
        masked = np.ma.masked_less(noise(SIZE), 99)
        for src in (masked, list(masked), da.from_array(masked), list(da.from_array(masked))):
            assert_refused(TypeError, "mask", call, src)


@pytest.mark.slow
def test_expression_mode(tmp_path):
    script = """
        import sys, numpy as np, dask.array as da, pyacl, pyacl.dask as lazy
        image = np.memmap(sys.argv[1], "u1", "w+", shape=(60, 80, 3))
        image[...] = np.random.default_rng(0).integers(0, 256, image.shape)
        chunked = da.from_array(np.array(image), (25, 30, 2))
        turns = np.array([pyacl.rotation_matrix((40, 30), angle) for angle in (10, 70, 200)])
        for source in (chunked, ~~chunked, da.from_array(np.array(image), (1, 80, 3)), chunked.persist(), image):
            for matrix, options in [(turns[0], {}), (turns, {"chunks": 2 * (20,)}), (turns[1], {"shape": (0, 5)})]:
                result, expected = lazy.warp_affine(source, matrix, **options), pyacl.warp_affine(
                    image, matrix, shape=options.get("shape")
                )
                assert isinstance(result, da.Array) and hasattr(result, "expr")
                assert np.array_equal(result.compute(), expected)
                assert np.array_equal((~result[1:, 2:]).persist().compute(), ~expected[1:, 2:])
                assert np.array_equal(lazy.transpose(result).compute(), expected.T)
        twice = lazy.warp_affine(lazy.warp_affine(chunked, turns[0]), turns[0], fill=9)
        print(np.array_equal(twice.compute(), pyacl.warp_affine(pyacl.warp_affine(image, turns[0]), turns[0], fill=9)))
    """
    assert printed_by(script, tmp_path / "image", DASK_ARRAY__QUERY_PLANNING="True") == ["True"]


class TestGraph:
    @pytest.mark.parametrize("border", BORDERS[:2])
    @pytest.mark.parametrize("interpolation", INTERPOLATIONS)
    @pytest.mark.parametrize("scale", [0.4, 1, 11])
    def test_exactly_the_chunks_under_the_taps_are_read(self, scale, interpolation, border):
        matrix = turn(SIZE, SIZE, slope=0.4137, scale=scale)
        matrix[:2, 2] += 0.0371
        options = {"inverse": True, "interpolation": interpolation, "border": border, "chunks": (20, 30)}
        result = lazy.warp_affine(da.zeros(SIZE, chunks=7), matrix, **options)
        x, y = reference.warp_coordinates(matrix, SIZE)
        rows, columns = [reference.taps(*axis, interpolation, border)[0] for axis in zip((y, x), SIZE, strict=True)]
        rows, columns = np.broadcast_arrays(rows[:, None], columns[None])
        for (i, j), read in chunks_read(result).items():
            y, x = [taps[..., 20 * i : 20 * i + 20, 30 * j : 30 * j + 30] for taps in (rows, columns)]
            inside = (y < SIZE[0]) & (x < SIZE[1])
            assert read == set(zip(y[inside] // 7, x[inside] // 7, strict=True))

    def test_whole_pixel_moves_of_integers_read_no_neighbours(self):
        result = lazy.warp_affine(da.zeros((30, 30), dtype="u1", chunks=10), [[1, 0, 10], [0, 1, 0]])
        assert chunks_read(result) == {(i, j): {(i, j - 1)} if j else set() for i, j in np.ndindex(3, 3)}

    def test_nothing_is_read_early_or_outside_a_constant_border(self):
        def unreadable(block):
            raise AssertionError("the source was read")

        source = da.zeros(SIZE, dtype="u1", chunks=20).map_blocks(unreadable, meta=np.empty((0, 0), "u1"))
        lazy.transpose(source)
        result = lazy.warp_affine(source, [[1, 0, 50], [0, 1, 0]], fill=7)
        assert (result[:, :40].compute() == 7).all()
        with pytest.raises(AssertionError, match="was read"):
            result.compute()

    @pytest.mark.slow
    def test_a_corner_of_a_terapixel_image(self):
        source = da.full((10**6, 10**6), 3, dtype="u1", chunks=8192)
        result = lazy.warp_affine(source, pyacl.rotation_matrix((5e5, 5e5), 30), border="edge")
        assert max(map(len, chunks_read(result).values())) <= 7
        assert (result[-2:, -2:].compute() == 3).all()

    def test_chunks(self):
        source = da.zeros((50, 60, 3), chunks=(20, 25, 3))
        assert lazy.warp_affine(source, TURN).chunks == source.chunks
        assert lazy.warp_affine(source, TURN, shape=(45, 30)).chunks == ((20, 20, 5), (25, 5), (3,))
        assert lazy.warp_affine(source, TURN, chunks=(25, -1)).chunks == ((25, 25), (60,), (3,))
        assert lazy.warp_affine(source, TURN, chunks={0: 30}).chunks == ((30, 20), (60,), (3,))
        assert lazy.warp_affine(source, TURN, chunks="auto").numblocks == (1, 1, 1)

    def test_default_chunks_shrink_with_the_image(self):
        source = da.zeros((10**5, 10**5), dtype="u1", chunks=4096)
        with dask.config.set({"array.chunk-size": "128MiB"}):
            assert lazy.warp_affine(source, np.diag([0.01, 0.01, 1]), shape=(1000, 1000)).chunksize == (64, 64)

    @pytest.mark.parametrize("strips", [(1, 1000), (1000, 1), (16, 1000), (3, 250)])
    @pytest.mark.parametrize("angle", [3, 30, 90])
    def test_turned_strips_become_squares(self, strips, angle):
        source = da.zeros((1000, 1000), dtype="u1", chunks=strips)
        result = lazy.warp_affine(source, pyacl.rotation_matrix((500, 500), angle))
        assert result.chunksize == (max(strips),) * 2
        assert sum(map(len, chunks_read(result).values())) <= 4 * source.npartitions

    def test_strips_that_stay_level_are_kept(self):
        source = da.zeros((100, 1000), dtype="u1", chunks=(2, 1000))
        for matrix in (IDENTITY, [[1, 0.5, 7], [0, -1, 99.5]], pyacl.rotation_matrix((0, 0), 0.1)):
            assert lazy.warp_affine(source, matrix).chunks == source.chunks

    def test_the_strips_under_a_square_fit_in_memory(self):
        source = da.zeros((4000, 4000), dtype="u1", chunks=(8, 4000))
        with dask.config.set({"array.chunk-size": "4MiB"}):
            result = lazy.warp_affine(source, pyacl.rotation_matrix((2000, 2000), 45))
        assert 2**20 < max(map(len, chunks_read(result).values())) * 8 * 4000 <= 2**22

    def test_names_follow_the_arguments(self):
        source = da.from_array(noise(SIZE), 20)
        changes = [{}, {"fill": 1}, {"border": "edge"}, {"inverse": True}, {"chunks": 9}, {"interpolation": "cubic"}]
        names = [{lazy.warp_affine(source, TURN, **options).name for options in changes} for _ in range(2)]
        assert names[0] == names[1]
        assert len(names[0]) == len(changes)


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        (ValueError, "border constant edge", {"border": "wrap"}),
        (ValueError, "border constant edge", {"border": "transparent"}),
        (ValueError, "interpolation", {"interpolation": "area"}),
        (ValueError, "singular", {"matrix": np.zeros((2, 3))}),
        (ValueError, "fill 255", {"fill": 256}),
        (ValueError, "shape height", {"shape": (1, 2, 3)}),
        (ValueError, "chunks", {"chunks": (1, 2, 3)}),
        (ValueError, "chunks", {"chunks": ((5, 5), (83,))}),
        (ValueError, "chunks", {"chunks": 0}),
        (ValueError, "layout", {"src": da.zeros((3, 9, 9))}),
        (ValueError, "pixel", {"src": da.zeros((0, 9)), "shape": (2, 2)}),
        (ValueError, "compute_chunk_sizes", {"src": da.zeros((4, 4))[da.arange(4) > 1]}),
        (TypeError, "int64 nearest", {"src": da.zeros((4, 4), dtype="i8")}),
        (TypeError, "masked", {"src": np.ma.zeros((4, 4))}),
    ],
)
def test_bad_input_is_refused_at_once(error, words, options):
    arguments = {"src": da.zeros(SIZE, dtype="u1"), "matrix": IDENTITY} | options
    assert_refused(error, words, lazy.warp_affine, **arguments)


def test_a_missing_extra_names_the_install_command():
    done = python("-c", "import sys; sys.modules['dask'] = None; import pyacl.dask")
    assert "ImportError" in done.stderr
    assert 'pip install ".[dask]"' in done.stderr


@linux_only
@pytest.mark.slow
def test_tasks_leave_the_thread_pool_alone():
    script = """
        import os, numpy as np, dask.array as da, pyacl, pyacl.dask
        pyacl.set_num_threads(4)
        image, matrix = np.ones((2000, 2000), "u1"), pyacl.rotation_matrix((0, 0), 5)
        threads = lambda: len(os.listdir("/proc/self/task"))
        before = threads()
        pyacl.dask.transpose(pyacl.dask.warp_affine(da.from_array(image, 1500), matrix)).compute(scheduler="sync")
        print(threads() - before)
        pyacl.warp_affine(image, matrix)
        print(threads() - before)
    """
    assert printed_by(script) == ["0", "3"]


@pytest.mark.slow
def test_two_worker_processes():
    distributed = pytest.importorskip("distributed")
    image = noise((700, 900, 3))
    matrix = pyacl.rotation_matrix((450, 350), 33)
    result = lazy.transpose(lazy.warp_affine(da.from_array(image, (200, 256, 3)), matrix, fill=114), (2, 0, 1))
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        assert_same(result.compute(), pyacl.nhwc_to_nchw(pyacl.warp_affine(image, matrix, fill=114)))
        assert list(client.run(pyacl.get_num_threads).values()) == [1, 1]


@pytest.mark.slow
def test_the_zarr_example(tmp_path):
    zarr = pytest.importorskip("zarr")
    image = noise((300, 400, 3))
    zarr.create_array(tmp_path / "in.zarr", data=image, chunks=(128, 128, 3))
    example = Path(__file__).parents[1] / "examples" / "rotate_zarr.py"
    printed_by(example, tmp_path / "in.zarr", tmp_path / "out.zarr", "--angle", "90")
    assert_same(zarr.open_array(tmp_path / "out.zarr")[...], np.rot90(image))


def test_docstring_examples():
    failed, attempted = doctest.testmod(lazy, extraglobs={"np": np})
    assert attempted and not failed
