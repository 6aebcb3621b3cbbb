"""Each family and route of the layout engine, by name, and transposes in place."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import assert_nothing_else_written, guarded, laid_out, random_bytes, wipe
from support.checks import assert_same, variants
from support.routes import routes_named_in, routes_of

import pyacl
from pyacl import _core

CACHED = ["blocks", "squares", "prefetched", "source_staged"]
ROUTES = [*CACHED, "streamed", "streamed_squares", "output_staged", "both_staged"]
UNALIGNED = [route for route in ROUTES if not route.startswith("streamed")]
IN_ORDER = ["blocks", "prefetched", "streamed"]
SHORT_SIDE = ["blocks", "prefetched", "output_staged"]
STAGED = [*SHORT_SIDE, "source_staged", "both_staged"]


def items(shape, width):
    return random_bytes(shape, f"V{width}")


# Each has a view, its family, and the routes that it can take to an output whose items are aligned.
JOBS = {
    **{f"matrix of {w}": (lambda w=w: items((576, 1100 // w), w).T, "transpose", ROUTES) for w in (1, 2, 4, 8)},
    **{f"odd matrix of {w}": (lambda w=w: items((603, 900 // w), w).T, "transpose", UNALIGNED) for w in (1, 2, 4, 8)},
    **{f"pixels of {w}": (lambda w=w: items((531, 67), w).T, "transpose", STAGED) for w in (3, 6)},
    **{f"matrix of {w}": (lambda w=w: items((280, 37), w).T, "item_matrix", [*STAGED, "streamed"]) for w in (16, 48)},
    "matrix of 12": (lambda: items((281, 37), 12).T, "item_matrix", STAGED),
    "matrix of 1025": (lambda: items((11, 13), 1025).T, "item_matrix", [*IN_ORDER, "output_staged"]),
    "packed columns": (lambda: items((3, 48, 5, 40), 4).transpose(2, 0, 3, 1), "transpose", ROUTES),
    "sides of two axes": (lambda: items((24, 14, 9, 21), 4).T, "transpose", ROUTES),
    "quarter turn": (lambda: np.rot90(items((320, 150), 2)), "transpose", ROUTES),
    "3x3 weights": (lambda: items((64, 70, 3, 3), 4).transpose(2, 3, 1, 0), "transpose", ROUTES),
    **{f"split {c}": (lambda c=c: items((9001, c), 1).T, "transpose", SHORT_SIDE) for c in (7, 13)},
    "merge 13": (lambda: items((13, 9001), 1).T, "transpose", STAGED),
    "split 3": (lambda: items((2, 9024, 3), 2).transpose(0, 2, 1), "channels", [*IN_ORDER, "output_staged"]),
    "merge 4": (lambda: items((2, 4, 9024), 1).transpose(0, 2, 1), "channels", [*IN_ORDER, "output_staged"]),
    "short planes": (lambda: items((99, 150, 3), 1)[:, :131].transpose(2, 0, 1), "channels", SHORT_SIDE),
    "reversed": (lambda: items((40001,), 2)[::-1], "picks", IN_ORDER),
    "mirrored": (lambda: items((90, 501), 2)[:, ::-1], "picks", IN_ORDER[:2]),
    "short rows mirrored": (lambda: items((9, 301, 64), 1)[:, 1:, ::-1], "picks", IN_ORDER[:2]),
    **{
        f"mirrored pixels of {w}": (lambda w=w: items((3, 41, 131), w)[:, 1:, ::-1], "mirror", ["blocks"])
        for w in (1, 2, 3, 4, 6, 8, 12, 16)
    },
    "channels swapped": (lambda: items((30001, 3), 1)[:, ::-1], "overlapping_picks", IN_ORDER[:2]),
    **{
        f"{n} pixels of 3 x {w} swapped": (
            lambda w=w, n=n: items((5, n + 2, 3), w)[:, 2:, ::-1],
            "reversed_channels",
            ["blocks"],
        )
        for w in (1, 2, 4)
        for n in (43, 64, 101, 33001)
    },
    "long runs": (lambda: items((3, 2, 40001), 1).transpose(1, 0, 2), "runs", ["blocks", "streamed"]),
    "crop": (lambda: items((70, 1500), 1)[:, 3:1400], "items", IN_ORDER),
    "stepped": (lambda: items((40, 600), 16)[:, ::2], "items", IN_ORDER),
}
FAMILIES = {family for _, family, _ in JOBS.values()}


def named(routes):
    return [f"layout.{route}" for route in routes]


def copy_by(routes, view, out):
    """Check a copy with `routes` forced, and return those that it took. To force a family is to avoid the others."""
    avoided = FAMILIES - set(routes) if FAMILIES & set(routes) else []
    wipe(out)
    _, taken = routes_of(lambda: pyacl.ascontiguousarray(view, out=out), named(routes), named(avoided))
    assert_same(out, view, f"by {sorted(taken)}")
    assert_nothing_else_written(out)
    return taken


@pytest.mark.parametrize(("make_view", "family", "routes"), JOBS.values(), ids=JOBS)
def test_each_route_of_each_family(make_view, family, routes):
    if family == "overlapping_picks" and {"avx2", "sse41"} & set(pyacl.available_isas()) == {"avx2"}:
        pytest.skip("AVX2 borrows this mover from SSE4.1, which this build lacks")
    for place, offset in (("start", 16), ("end", 0)):
        view = guarded(make_view(), place)
        memory = np.empty(view.nbytes + 128, np.uint8)
        memory = np.frombuffer(memory.data[-memory.ctypes.data % 64 :], np.uint8)
        memory[:] = 0xA5
        out = np.ndarray(view.shape, view.dtype, memory, offset)
        for _ in variants():
            for route in routes:
                assert copy_by([family, route], view, out) == set(named([family, route])), pyacl.get_isa()


def test_every_name_is_tested():
    tested = {*ROUTES, *FAMILIES, "unplanned", "alone", "in_place"}
    assert set(named(tested)) == routes_named_in("layout")


def test_a_tiny_copy_is_not_planned():
    assert routes_of(lambda: pyacl.transpose(items((5, 6), 4)))[1] == {"layout.unplanned"}


@pytest.mark.parametrize("route", [*ROUTES, "alone"])
def test_each_route_on_threads(route):
    if route == "alone" and _core._cache_sizes()["last_level"] < 8 << 20:
        pytest.skip("no copy that is worth threads fits this cache")
    view = items((576, 601), 4).T
    pyacl.set_num_threads(3)
    assert f"layout.{route}" in copy_by(["transpose", route], view, laid_out(view))


@st.composite
def views_and_outs(draw):
    """A permuted view of 20 to 300 KB, with some axes flipped or cropped, and an `out` at any alignment."""
    width = draw(st.sampled_from([1, 1, 2, 3, 4, 4, 5, 6, 8, 12, 16, 40, 64, 200]))
    lengths = st.integers(2, 9) | st.integers(10, 140) | st.sampled_from([16, 32, 64, 128, 256, 512, 1024, 1030])
    shape, rest = [], draw(st.integers(20_000, 300_000)) // width
    for length in draw(st.lists(lengths, min_size=1, max_size=4)):
        if rest >= 2 * length:
            shape.append(length)
            rest //= length
    shape = draw(st.permutations([*shape, rest - rest % 16 if rest > 16 and draw(st.booleans()) else rest]))
    parts = st.sampled_from([np.s_[:]] * 6 + [np.s_[::-1], np.s_[1:], np.s_[::2]])
    view = items(shape, width)[tuple(draw(parts) for _ in shape)].transpose(draw(st.permutations(range(len(shape)))))
    gaps = [0] * (view.ndim - 1) + [draw(st.sampled_from([0, 0, 0, width, 64]))]
    out = laid_out(view, gaps=gaps, offset=draw(st.sampled_from([0, 0, 16, width, 1])))
    return guarded(view, draw(st.sampled_from(["start", "end"]))), out


@given(views_and_outs())
def test_every_route_gives_the_same_bytes(view_and_out):
    for _ in variants():
        for route in ROUTES:
            copy_by([route], *view_and_out)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 8, 12, 16])
@pytest.mark.parametrize("side", [16, 65, 129, 300])
def test_in_place(width, side):
    original = items((side, side), width)
    for place in ("start", "odd"):
        a = guarded(original, place)
        for _ in variants(threads=True):
            expected = a.T.copy()
            result, taken = routes_of(lambda a=a: pyacl.transpose(a, out=a))
            assert result is a and taken == {"layout.in_place"}
            assert_same(a, expected)
        assert_nothing_else_written(a)


@pytest.mark.parametrize(
    ("shape", "axes"), [((3, 150, 150), (0, 2, 1)), ((150, 150, 3), (1, 0, 2)), ((150, 3, 150), (2, 1, 0))], ids=str
)
@pytest.mark.parametrize(
    "layout", [{}, {"order": [2, 1, 0]}, {"steps": [-1, 1, -1]}, {"steps": [1, 2, 2]}, {"gaps": [0, 5, 3]}], ids=str
)
def test_in_place_with_any_strides(shape, axes, layout):
    original = items(shape, 4)
    a = laid_out(original, **layout)
    assert routes_of(lambda: pyacl.transpose(a, axes, out=a))[1] == {"layout.in_place"}
    assert_same(a, original.transpose(axes))
    assert_nothing_else_written(a)


@pytest.mark.parametrize(("shape", "axes"), [((20, 20, 20), (1, 2, 0)), ((50, 3, 3), (0, 2, 1)), ((20, 30), (0, 1))])
def test_other_permutations_onto_themselves(shape, axes):
    a = items(shape, 2)
    expected = a.transpose(axes).copy()
    assert_same(pyacl.transpose(a, axes, out=a), expected)


def test_a_rectangle_in_its_own_memory():
    a = items((40, 60), 4)
    expected = a.T.copy()
    assert_same(pyacl.transpose(a, out=a.reshape(60, 40)), expected)


def test_in_place_makes_no_copy():
    a = random_bytes((1100, 1100), "u4")
    expected = a.T.copy()
    pyacl.set_num_threads(3)
    tracemalloc.start()
    pyacl.transpose(a, out=a)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1 << 16
    assert_same(a, expected)


@pytest.mark.slow
@pytest.mark.parametrize("axes", [(1, 0, 2), (2, 1, 0), (0, 2, 1)], ids=str)
def test_a_very_large_copy_races_routes_on_its_slices(axes):
    size = max(2 * _core._cache_sizes()["last_level"], 64 << 20)
    if size > 256 << 20:
        pytest.skip("the cache is too large")
    a = random_bytes((size // (4 * 130 * 336) + 1, 130, 336), "u4")
    pyacl.set_num_threads(1)
    _core._restart_tuner()
    out = np.zeros(a.transpose(axes).shape, a.dtype)
    _, taken = routes_of(lambda: pyacl.transpose(a, axes, out=out))
    assert np.array_equal(out, a.transpose(axes))
    assert len(taken & set(named(ROUTES))) >= 3
