"""Check on seeded random layout jobs that the route pyacl settles on is nearly the fastest that it has.

    python benchmarks/route_sweep.py [--jobs N] [--first SEED] [--isa NAME] [--threads N] [--largest MIB]

Each job is timed with every route forced. It then runs 12 times unforced, and the route of the next call is the settled
one. That is done again with the slowest route as the first guess, which stands in for a CPU that the guess does not suit.
"""

import argparse
import math
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from results import table
from sweep import DTYPES, VIEWS, random_shape, view_of
from timing import take_turns
from tqdm import tqdm

import pyacl
from pyacl import _core

SMALLEST = 256 << 10
TRIAL_CALLS = 12
TOLERANCE = 1.1
CACHED = ["blocks", "squares", "prefetched", "source_staged", "alone"]
ROUTES = {f"layout.{name}" for name in [*CACHED, "streamed", "streamed_squares", "output_staged", "both_staged"]}

Call = Callable[[], object]


@dataclass
class Outcome:
    job: str
    best: str
    routes: dict[str, str]  # by how they were chosen
    slowdowns: dict[str, float]


def random_view(seed: int, pool: np.ndarray, largest: int) -> np.ndarray:
    """Return a view that is not in C order."""
    rng = np.random.default_rng(seed)
    while True:
        dtype, kind = np.dtype(rng.choice(DTYPES)), rng.choice(VIEWS)
        shape = random_shape(rng, dtype.itemsize, SMALLEST, largest)
        size = math.prod(shape) * dtype.itemsize
        if SMALLEST <= size <= largest and (kind == "dense" or 3 * size <= pool.nbytes):
            view = view_of(pool, shape, dtype, kind, rng).transpose(rng.permutation(len(shape)))
            if not view.flags.c_contiguous:
                return view


def time_routes(call: Call, routes: set[str], rounds: int) -> dict[str, float]:
    return take_turns({route: lambda route=route: _core._routes_of(call, [route]) for route in sorted(routes)}, rounds)


def settled_route(call: Call, opening: str = "") -> str:
    _core._restart_tuner(opening)
    for _ in range(TRIAL_CALLS):
        call()
    (route,) = _core._routes_of(call)[1] & ROUTES
    return route


def try_job(seed: int, source_pool: np.ndarray, out_pool: np.ndarray) -> Outcome:
    view = random_view(seed, source_pool, out_pool.nbytes)
    out = np.ndarray(view.shape, view.dtype, out_pool)
    job = f"seed {seed}: {view.dtype.str[1:]} {view.shape}, strides {view.strides}"

    def call() -> None:
        pyacl.ascontiguousarray(view, out=out)

    possible = {route for route in ROUTES if route in _core._routes_of(call, [route])[1]}
    seconds = time_routes(call, possible, rounds=1)
    worst = max(seconds, key=seconds.__getitem__)
    routes = {"settled": settled_route(call), "settled from the worst": settled_route(call, worst)}
    if out[..., -1].tobytes() != view[..., -1].tobytes():
        sys.exit(f"wrong result for {job}")
    # The contenders are timed afresh, so that none keeps a lucky figure. An apparent miss gets a closer look.
    for rounds, margin in ((2, 1.3), (6, TOLERANCE)):
        close = {route for route in seconds if seconds[route] <= margin * min(seconds.values())} | {*routes.values()}
        seconds = time_routes(call, close, rounds) if len(close) > 1 else {route: seconds[route] for route in close}
        best = min(seconds, key=seconds.__getitem__)
        slowdowns = {way: seconds[route] / seconds[best] for way, route in routes.items()}
        if max(slowdowns.values()) <= TOLERANCE:
            break
    return Outcome(job, best, routes, slowdowns)


def summary(outcomes: list[Outcome]) -> str:
    rows = []
    for way in outcomes[0].routes:
        slowdowns = [outcome.slowdowns[way] for outcome in outcomes]
        share = sum(slowdown <= TOLERANCE for slowdown in slowdowns) / len(slowdowns)
        rows.append([way, f"{share:.1%}", f"{statistics.geometric_mean(slowdowns):.3f}x", f"{max(slowdowns):.2f}x"])
    winners = [outcome.best for outcome in outcomes]
    wins = [[route, str(winners.count(route))] for route in sorted(ROUTES)]
    header = ["Route", "Within 10% of the best", "Mean time", "Worst"]
    return f"{table(header, rows)}\n\n{table(['Route', 'Fastest on'], wins)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--isa", choices=pyacl.available_isas(), default=pyacl.get_isa())
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--largest", type=int, default=256, metavar="MIB")
    arguments = parser.parse_args()
    pyacl.set_isa(arguments.isa)
    pyacl.set_num_threads(arguments.threads)

    source_pool = np.arange(arguments.largest << 18, dtype=np.uint32).view(np.uint8)
    out_pool = source_pool.copy()
    outcomes = []
    for seed in tqdm(range(arguments.first, arguments.first + arguments.jobs), leave=False, disable=None):
        outcome = try_job(seed, source_pool, out_pool)
        outcomes.append(outcome)
        for way, slowdown in outcome.slowdowns.items():
            if slowdown > TOLERANCE:
                tqdm.write(f"{slowdown:.2f}x, {way} on {outcome.routes[way]} for {outcome.best}; {outcome.job}")
    print(summary(outcomes))


if __name__ == "__main__":
    main()
