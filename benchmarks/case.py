"""One job, as pyacl and each peer would do it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

Call = Callable[[], object]

# Libraries differ at the image's edge and where nearest has a tie, so this share of an inexact result may be off.
OUTLIERS = 0.01


@dataclass
class Case:
    name: str
    out: np.ndarray  # of the result's shape. Every contender that can write into an array gets this one
    ours: Call
    peers: dict[str, Call] = field(default_factory=dict)  # a second way in one library is "Library (way)"
    tolerance: float = 0
    memcpy: Call | None = None

    def result_of(self, call: Call) -> np.ndarray:
        """A call returns its result, or None if that is in `out`."""
        self.out[...] = 0
        result = call()
        return np.array(self.out if result is None else np.asarray(result)).reshape(self.out.shape)

    def check(self) -> None:
        """Hold pyacl's result to every peer's, which also shows that all of them do the same job."""
        ours = self.result_of(self.ours)
        for peer, call in self.peers.items():
            theirs = self.result_of(call)
            close = np.abs(np.float32(ours) - theirs) <= self.tolerance if self.tolerance else ours == theirs
            if (off := 1 - close.mean()) > (OUTLIERS if self.tolerance else 0):
                raise SystemExit(f"{self.name}: pyacl and {peer} disagree on {100 * off:.3g}% of the values")
