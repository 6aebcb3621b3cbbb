"""How the tuner chooses, on imaginary costs; and what it knows of the machine."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import random_bytes
from support.checks import assert_same
from support.processes import posix_only, printed_by
from support.routes import routes_of

import pyacl
from pyacl import _core

pytestmark = pytest.mark.skipif(os.environ.get("PYACL_TUNE") == "0", reason="the tuner is off")

TRIAL_CALLS = 12
NAMES = [f"test.{letter}".encode() for letter in "abcdefghij"]


@pytest.fixture(autouse=True)
def restarted():
    _core._restart_tuner()
    yield
    _core._restart_tuner()


def turns(count, costs, key=1, **options):
    return [_core._take_turn(key, NAMES[: len(costs)], costs.__getitem__, **options) for _ in range(count)]


@given(st.lists(st.integers(100, 1000), min_size=1, max_size=9, unique=True), st.integers(0, 9))
def test_it_settles_on_the_cheapest_route(costs, first_late):
    _core._restart_tuner()
    trials = turns(TRIAL_CALLS, costs, late_routes=1023 >> first_late << first_late)
    assert trials[0] == 0 and set(trials) == set(range(len(costs)))
    assert set(turns(16, costs)) == {costs.index(min(costs))}


def test_the_first_call_is_not_held_against_the_first_guess():
    turns(1, [100, 2])
    assert turns(TRIAL_CALLS, [1, 2])[-1] == 0


def test_the_trials_change_kind_once():
    is_late = [route >= 2 for route in turns(TRIAL_CALLS, [1, 2, 3, 4], late_routes=0b1100)[1:]]
    assert is_late == sorted(is_late) and sum(is_late) > len(is_late) / 2


def turns_on_a_slow_cache(count, costs, streaming, history):
    """The cached routes, which are the late ones, reach their cost only after three turns of their kind."""

    def cost_of(route):
        history.append(route)
        return costs[route] * (1 if route in streaming else 1 + sum(r in streaming for r in history[-4:]) / 2)

    late = sum(1 << route for route in range(len(costs)) if route not in streaming)
    for _ in range(count):
        timed = len(history)
        route = _core._take_turn(1, NAMES[: len(costs)], cost_of, late_routes=late)
        history[timed:] = [route]
    return history[-count:]


@pytest.mark.parametrize("best", range(4))
def test_a_route_is_not_judged_on_cold_caches(best):
    costs = [1 if route == best else 1.2 for route in range(4)] + [1.3] * 4
    assert turns_on_a_slow_cache(TRIAL_CALLS + 1, costs, range(4, 8), [4] * 3)[-1] == best


def test_a_rival_has_the_time_to_warm_the_caches():
    history = [1] * 3
    assert turns_on_a_slow_cache(TRIAL_CALLS + 1, [2, 1.3], [1], history)[-1] == 1
    assert turns_on_a_slow_cache(30, [1, 1.3], [1], history)[-1] == 0


@pytest.mark.parametrize("noisy_call", range(3 * TRIAL_CALLS))
def test_one_noisy_call_does_not_fix_a_bad_choice(noisy_call):
    costs = [1.5, 1, 2]
    turns(noisy_call, costs)
    turns(1, [10 * cost for cost in costs])
    assert turns(200, costs)[-100:].count(1) >= 94


def test_it_follows_a_machine_that_changes():
    turns(5000, [1, 2, 3])
    assert turns(1500, [3, 2, 1])[-100:].count(2) >= 94


def test_rematches_become_rare():
    assert turns(20_000, [1, 2, 3]).count(0) > 0.99 * 20_000


def test_the_slices_of_a_first_call_count_for_that_call_alone():
    assert turns(16, [10, 20], slices=16).count(0) > 12
    assert turns(3 * 16 + 1, [2, 1], slices=16)[-1] == 1


def test_jobs_are_kept_apart_and_the_stalest_are_forgotten():
    turns(TRIAL_CALLS, [2, 1], key=1)
    turns(TRIAL_CALLS, [2, 3, 1], key=2)
    assert turns(1, [2, 1], key=1) + turns(1, [2, 3, 1], key=2) == [1, 2]
    for key in range(3, 2000):
        turns(1, [1, 1], key=key)
    assert turns(1, [2, 1], key=1) == [0]


def test_the_opening_route_can_be_chosen():
    _core._restart_tuner("test.c")
    trials = turns(TRIAL_CALLS + 1, [2, 1, 3])
    assert (trials[0], trials[-1]) == (2, 1)


def test_forced_and_avoided_routes_come_first():
    assert routes_of(lambda: turns(20, [1, 2, 3]), force=["test.c"]) == ([2] * 20, {"test.c"})
    assert routes_of(lambda: turns(20, [1, 3, 2]), avoid=["test.a"]) == ([1] * 20, {"test.b"})


def routes_by_call(shape):
    a = random_bytes(shape, "u4")
    out = a.T.copy()
    return [frozenset(routes_of(lambda: pyacl.transpose(a, out=out))[1]) for _ in range(TRIAL_CALLS + 8)]


def test_a_copy_that_repeats_tries_routes_and_settles():
    taken = routes_by_call((300, 320))
    assert len(set(taken[:TRIAL_CALLS])) >= 4 and len(set(taken[TRIAL_CALLS:])) == 1


def test_a_small_copy_keeps_its_first_guess():
    assert len(set(routes_by_call((100, 110)))) == 1


COUNT_ROUTES = """
    import os, numpy as np, pyacl
    a = np.arange(96000, dtype="u4").reshape(300, 320)
    def count_routes():
        _, taken = pyacl._core._routes_of(lambda: [pyacl.transpose(a) for _ in range(12)])
        return len(taken - {"layout.transpose", "layout.item_matrix"})
"""


@pytest.mark.parametrize(("setting", "tunes"), [("0", False), ("1", True)])
def test_the_setting(setting, tunes):
    (count,) = printed_by(COUNT_ROUTES + "    print(count_routes())", PYACL_TUNE=setting)
    assert (int(count) > 1) == tunes


@posix_only
def test_a_forked_child_tunes():
    script = """
    pyacl.transpose(a)
    if os.fork() == 0:
        os._exit(count_routes())
    print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert int(printed_by(COUNT_ROUTES + script)[0]) > 1


def test_threads_share_a_contest():
    a = random_bytes((300, 320), "u4")
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(pyacl.transpose, [a] * 200):
            assert_same(result, a.T)


def test_cache_sizes():
    sizes = _core._cache_sizes()
    assert 4 << 10 <= sizes["level1"] <= sizes["level2"] <= sizes["last_level"] <= 4 << 30


@pytest.mark.parametrize(
    ("release", "is_safe"),
    [("19.6.0", False), ("21.2.0", False), ("21", False), ("", False), ("21.3.0", True), ("22.0.0", True)],
)
def test_avx512_needs_darwin_21_3(release, is_safe):
    assert _core._darwin_keeps_mask_registers(release) == is_safe
