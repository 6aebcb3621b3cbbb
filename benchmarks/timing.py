"""Timing that holds up on a busy machine."""

import math
import time
from collections.abc import Callable, Mapping


def seconds_per_call(call: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls


def take_turns(
    contenders: Mapping[str, Callable[[], object]], rounds: int, turn_seconds: float = 2e-3, pause_seconds: float = 0
) -> dict[str, float]:
    """Return each contender's best time per call, in seconds.

    Contenders alternate, so that a slow spell of the machine hits them all. A turn begins with one call that brings
    the contender's own data back into the caches. A pause lets another library's spinning threads fall asleep.
    """
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, call in contenders.items():
            if pause_seconds:
                time.sleep(pause_seconds)
            first = min(best[name], seconds_per_call(call, 1))
            calls = math.ceil(turn_seconds / max(first, 1e-7))
            best[name] = min(first, seconds_per_call(call, calls))
    return best
