"""Each mover of the layout engine, at every small size and at the sizes where tiling and streaming begin."""

import itertools
import random

import numpy as np
import pytest
from support.arrays import PLACES, assert_nothing_else_written, guarded, laid_out, random_bytes, wipe
from support.checks import assert_same, between_guards, everywhere, variants

import pyacl

WIDTHS = (1, 2, 3, 4, 6, 8)  # the items that have vector transposes
LONGEST_VECTOR = 64


def items(shape, width):
    return random_bytes(shape, f"u{width}" if width in (1, 2, 4, 8) else f"V{width}")


def copy_between_guards(view, places=PLACES):
    between_guards(pyacl.ascontiguousarray, view, expected=view, places=places)


@pytest.mark.parametrize("width", WIDTHS)
def test_matrices_around_each_vector_length(width):
    lengths = {max(size // width + extra, 0) for size in (0, 16, 32, 64) for extra in (-1, 0, 1, 4)}
    for index, shape in enumerate(itertools.product(sorted(lengths), repeat=2)):
        copy_between_guards(items(shape, width).T, [PLACES[index % 3]])


@pytest.mark.slow
@pytest.mark.parametrize("width", WIDTHS)
def test_every_small_matrix(width):
    for shape in itertools.product(range(LONGEST_VECTOR // width + 6), repeat=2):
        copy_between_guards(items(shape, width).T, ("start", "end"))


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 15])
def test_split_and_merge_at_every_length(width, channels):
    for length in range(2 * LONGEST_VECTOR // width + 6):
        places = [PLACES[length % 3]]
        copy_between_guards(items((length, channels), width).T, places)
        copy_between_guards(items((channels, length), width).T, places)


@pytest.mark.parametrize("width", WIDTHS)
def test_long_planes_of_every_channel_count(width):
    for channels in range(2, 19):
        copy_between_guards(items((2, 1201, channels), width).transpose(0, 2, 1), ("start", "end"))
        copy_between_guards(items((2, channels, 1201), width).transpose(0, 2, 1), ("end", "odd"))


def test_items_of_every_size():
    for width in (*range(1, 132), 1024, 1025, 16384, 16385):
        copy_between_guards(items((5, 9), width).T, ["end"])


SHUFFLES = {
    "reversed": lambda a: a.reshape(-1)[::-1],
    "mirrored": lambda a: a[:, ::-1],
    "channels swapped": lambda a: a[..., ::-1],
    "last channel dropped": lambda a: a[..., :-1],
    "swapped, last dropped": lambda a: a[..., -2::-1],
    "one channel": lambda a: a[..., -1],
    "every other pixel": lambda a: a[:, ::2],
    "planes, swapped": lambda a: a[..., ::-1].transpose(2, 0, 1),
    "planes, last dropped": lambda a: a[..., :-1].transpose(2, 0, 1),
    "grey repeated": lambda a: np.broadcast_to(a.reshape(-1, 1), (a.size, 3)),
    "quarter turn": np.rot90,
    "short rows": lambda a: a.reshape(-1, 3, a.shape[-1]).transpose(0, 2, 1),
}


@pytest.mark.parametrize("shuffle", SHUFFLES.values(), ids=SHUFFLES)
@pytest.mark.parametrize("width", [1, 2, 4, 8])
def test_byte_shuffles(shuffle, width):
    for channels, (rows, columns) in itertools.product((2, 3, 4, 7), [(300, 11), (36, 67), (3, 1031)]):
        view = shuffle(items((rows, columns, channels), width))
        copy_between_guards(view, ("start", "end"))


@pytest.mark.parametrize("shuffle", ["mirrored", "channels swapped", "swapped, last dropped"])
def test_overlapping_stores_leave_the_gaps_of_out_alone(shuffle):
    for channels, columns in itertools.product((3, 4, 5), range(250, 340, 7)):
        view = SHUFFLES[shuffle](items((30, columns, channels), 1))
        out = laid_out(view, gaps=[0, 1, 0])
        for _ in variants():
            wipe(out)
            assert_same(pyacl.ascontiguousarray(view, out=out), view.copy())
            assert_nothing_else_written(out)


# A shape whose first axis can be multiplied, and a permutation.
JOBS = {
    "power-of-two matrix": ((256, 1024), (1, 0)),
    "odd matrix": ((259, 1021), (1, 0)),
    "split 3": ((80001, 3), (1, 0)),
    "split 4, batched": ((3, 20011, 4), (0, 2, 1)),
    "merge 3": ((2, 3, 40001), (0, 2, 1)),
    "split 7": ((36001, 7), (1, 0)),
    "merge 11": ((1, 11, 23003), (0, 2, 1)),
    "deep features to last": ((1, 96, 2809), (0, 2, 1)),
    "deep features to first": ((1, 2809, 96), (0, 2, 1)),
    "attention heads": ((3, 111, 12, 64), (0, 2, 1, 3)),
    "patches": ((2, 3, 13, 16, 13, 16), (0, 2, 4, 1, 3, 5)),
    "pixel shuffle": ((3, 2, 2, 141, 151), (0, 3, 1, 4, 2)),
    "pixel unshuffle": ((3, 141, 2, 151, 2), (0, 2, 4, 1, 3)),
    "convolution weights": ((150, 190, 3, 3), (2, 3, 1, 0)),
    "axes of length 2": ((2,) * 18, (5, 17, 0, 11, 3, 14, 8, 1, 16, 6, 12, 2, 9, 15, 4, 10, 13, 7)),
    "volume": ((61, 63, 67), (2, 1, 0)),
    "rgb pixels": ((281, 307, 3), (1, 0, 2)),
    "long runs": ((3, 5, 17001), (1, 0, 2)),
}


@pytest.mark.parametrize(("shape", "axes"), JOBS.values(), ids=JOBS)
@pytest.mark.parametrize("width", [1, 4])
def test_many_tiles_on_threads(shape, axes, width):
    a = items((shape[0] * (5 if width == 1 else 2), *shape[1:]), width)
    everywhere(pyacl.transpose, a, axes, expected=a.transpose(axes).copy(), threads=True)


def check_streamed(shape, axes, width, offset):
    """Outputs beyond the cache take other routes, which depend on how `out` lies in cache lines."""
    a = items((shape[0] * -(-96 // width), *shape[1:]), width)
    assert a.nbytes > 20 << 20
    expected = a.transpose(axes).copy().view(np.uint8)
    memory = np.zeros(a.nbytes + 192, np.uint8)
    start = -memory.ctypes.data % 64 + 64 + offset
    out = memory[start : start + a.nbytes].reshape(expected.shape)
    for _ in variants(threads=True):
        if pyacl.get_isa() != "scalar" or pyacl.get_num_threads() == 1:
            pyacl.transpose(a, axes, out=out.view(a.dtype))
            assert np.array_equal(out, expected), pyacl.get_isa()
            out[...] = 0
    assert not memory.any()


@pytest.mark.parametrize(
    ("job", "width", "offset"), [("odd matrix", 4, 4), ("split 3", 2, 1), ("attention heads", 4, 16)]
)
def test_streaming(job, width, offset):
    check_streamed(*JOBS[job], width, offset)


@pytest.mark.parametrize(
    ("job", "width", "offset"), [("odd matrix", 12, 1), ("volume", 48, 16), ("pixel unshuffle", 1, 3)]
)
def test_staging_long_items_and_short_runs(job, width, offset):
    check_streamed(*JOBS[job], width, offset)


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_streaming_every_job(job):
    index = list(JOBS).index(job)
    check_streamed(*JOBS[job], WIDTHS[index % 6], offset=(0, 16, 1)[index % 3])
    check_streamed(*JOBS[job], (4, 8, 1, 2, 16)[index % 5], offset=(16, 0)[index % 2])


@pytest.mark.slow
@pytest.mark.parametrize("out_layout", [{"gaps": [0, 20]}, {"steps": [-1, 1]}, {"steps": [1, -1]}, {"steps": [1, 2]}])
def test_streaming_to_a_strided_out(out_layout):
    a = items((2051, 2048), 4)
    expected = a.T.copy()
    out = laid_out(expected, **out_layout)
    for _ in variants():
        wipe(out)
        assert_same(pyacl.transpose(a, out=out), expected)
    assert_nothing_else_written(out)


@pytest.mark.slow
@pytest.mark.parametrize("width", WIDTHS)
def test_the_longest_blocks_fit_the_staging_buffer(width):
    """The last block of each side takes a remainder of up to a line."""
    line = 64 // (width if width % 3 else width // 3 * 4)
    for block in (192, 256, 384):
        columns = 4 * block + line + 3
        a = items((((21 << 20) // (columns * width * 768) + 1) * 768 + line + 3, columns), width)
        assert_same(pyacl.transpose(a, out=np.empty(a.shape[::-1], a.dtype)), a.T.copy())


@pytest.mark.parametrize("width", [1, 2, 4, 8])
def test_streamed_columns_that_begin_and_end_within_lines(width):
    a = items((320 // width, 17000), width)
    for offset in (width, 16, 64 - width):
        out = laid_out(a.T, gaps=[0, 64], offset=offset)
        for _ in variants():
            wipe(out)
            assert_same(pyacl.transpose(a, out=out), a.T.copy())
            assert_nothing_else_written(out)


def random_job(rng, memory):
    """A permuted view of 3 to 23 MB that ends with `memory`."""
    width = rng.choice((1, 1, 2, 3, 4, 4, 6, 8, 12, 16, 40, 64))
    shape, rest = [], (rng.choice((3, 6, 11, 22)) << 20) // width
    for _ in range(rng.randint(1, 4)):
        length = rng.choice((rng.randint(2, 4), rng.randint(5, 140), rng.randint(140, 3000), 2 ** rng.randint(4, 11)))
        if rest >= 2 * length:
            shape, rest = [*shape, length], rest // length
    shape.append(rest - rest % 16 if rest > 16 and rng.randrange(2) else rest)
    rng.shuffle(shape)
    a = memory[-np.prod(shape) * width :].view(f"V{width}").reshape(shape)
    if rng.randrange(3) == 0:
        a = a[tuple(rng.choice(np.s_[:, :, ::-1, 1:]) for _ in shape)]
    return a.transpose(rng.sample(range(a.ndim), a.ndim))


@pytest.mark.slow
def test_random_large_jobs_against_guard_pages():
    source, target = guarded(random_bytes((23 << 20,)), "end"), guarded(np.zeros(24 << 20, np.uint8), "end")
    for seed in range(100):
        rng = random.Random(seed)
        view = random_job(rng, source)
        gap = rng.choice((0, 1, view.itemsize, -view.nbytes % 64, -view.nbytes % 64 + 16))
        expected = np.pad(view.copy().reshape(-1).view(np.uint8), (256, gap))
        memory = target[-len(expected) :]
        for _ in variants():
            memory[:] = 0
            pyacl.set_num_threads(rng.choice((1, 3)))
            pyacl.ascontiguousarray(view, out=np.ndarray(view.shape, view.dtype, memory, 256))
            assert np.array_equal(memory, expected), (seed, pyacl.get_isa())
