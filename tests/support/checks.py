"""Comparisons across instruction sets, thread counts and places in memory."""

import numpy as np
import pytest

import pyacl
from support.arrays import PLACES, assert_nothing_else_written, guarded, wipe

ISAS = pyacl.available_isas()[::-1]  # scalar first
SEVERAL_THREADS = 3


def assert_same(actual, expected, note="", any_nan=False):
    """Same shape, dtype and bytes. With `any_nan`, one NaN is as good as another."""
    assert isinstance(actual, np.ndarray)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), note
    if actual.tobytes() == expected.tobytes():
        return
    differs = actual.view(f"V{actual.itemsize}") != expected.view(f"V{actual.itemsize}")
    if any_nan and actual.dtype.kind in "fc":
        differs &= ~(np.isnan(actual) & np.isnan(expected))
    if differs.any():
        first = tuple(np.argwhere(differs)[0].tolist())
        pytest.fail(
            f"{differs.sum()} of {actual.shape} {actual.dtype} differ on {pyacl.get_isa()} with "
            f"{pyacl.get_num_threads()} threads, first at {first}: {actual[first]!r} for {expected[first]!r} {note}"
        )


def variants(threads=False):
    """Select each instruction set in turn, on one thread and optionally on several."""
    for isa in ISAS:
        for count in (1, SEVERAL_THREADS) if threads else (1,):
            pyacl.set_isa(isa)
            pyacl.set_num_threads(count)
            yield


def everywhere(function, *args, expected=None, threads=False, **options):
    """Check that every variant gives the bytes of `expected`, or else of scalar code, and return those."""
    computed = expected is None or options.get("to") is not None
    for _ in variants(threads):
        result = function(*args, **options)
        if expected is None:
            expected = result.copy()
        assert_same(result, expected, any_nan=computed)
        if not np.may_share_memory(result, args[0]):
            wipe(result)  # or the next call could get this memory with the answer already in it
    return expected


def between_guards(function, *args, expected=None, places=PLACES, **options):
    """As `everywhere`, with each array argument and `out` next to pages that fault."""
    if expected is None:
        pyacl.set_isa("scalar")
        expected = function(*args, **options)
    for place in places:
        placed = [guarded(arg, place) if isinstance(arg, np.ndarray) else arg for arg in args]
        out = guarded(np.empty(expected.shape, expected.dtype), place)
        wipe(out)
        for _ in variants():
            assert function(*placed, out=out, **options) is out
            assert_same(out, expected, f"at the {place}")
            assert_nothing_else_written(out)
    return expected


def assert_refused(error, words, function, *args, **options):
    """The call raises `error` with all of `words` in its message, and leaves `out` as it was."""
    out = options.get("out")
    before = np.array(out) if isinstance(out, np.ndarray) else None
    with pytest.raises(error) as caught:
        function(*args, **options)
    for word in words.split():
        assert word in str(caught.value)
    if before is not None:
        assert_same(np.asarray(out), before)
