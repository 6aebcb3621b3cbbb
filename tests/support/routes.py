"""Sees and steers the routes that a call takes. Each is named where the C chooses it, as in "warp.padded"."""

import re
from pathlib import Path

from pyacl import _core

CSRC = Path(__file__).parents[2] / "csrc"


def routes_named_in(folder):
    """Return the routes that the C of one folder names."""
    text = "".join(path.read_text() for path in (CSRC / folder).rglob("*.[ch]"))
    return set(re.findall(rf'"({folder}\.[a-z_0-9]+)"', text))


def routes_of(call, force=(), avoid=()):
    """Return the result of `call()`, and the set of routes that it took."""
    return _core._routes_of(call, force, avoid)


def by_route(route, call, avoid=()):
    """Return the result of `call()` with `route` forced, having checked that it was taken."""
    result, taken = routes_of(call, [route], avoid)
    assert route in taken, f"{route} is not among {sorted(taken)}"
    return result
