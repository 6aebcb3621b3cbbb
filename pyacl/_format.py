"""`TensorFormat`: what a model wants, and the per-channel rules that the kernels follow."""

from __future__ import annotations

import math
import numbers
import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pyacl import _bfloat16

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, DTypeLike

_LAYOUTS = ("CHW", "HWC", "NCHW", "NHWC")
_DTYPES = ("float32", "float16", "bfloat16", "uint8", "int8")
_RULE = np.dtype([("source", np.intp), ("scale", np.float32), ("offset", np.float32)])  # pyacl_channel_rule


@dataclass(frozen=True, init=False)
class TensorFormat:
    """The layout, dtype and normalisation of a model's input: ``(src[..., channels] * scale - mean) / std``.

    The arithmetic is ``x*a + b`` in unfused float32, where ``a = scale/std`` and ``b = -mean/std`` are computed in
    float64 and rounded once. The 16-bit floats round that value to nearest even. Integers round half to even and
    saturate, and NaN gives 0. A format is frozen, hashable and picklable.

    Parameters
    ----------
    layout : {"NCHW", "NHWC", "CHW", "HWC"}
        A single image gets N = 1 where the layout has an N.
    dtype : {"float32", "float16", "bfloat16", "uint8", "int8"}
        The tensor's dtype. For bfloat16, install ml_dtypes or pass a torch tensor as ``out``.
    scale : float
        Multiplies the source, as in ``1 / 255``.
    mean, std : float or sequence of float
        One number, or one per output channel.
    channels : sequence of int, optional
        Picks and orders source channels: ``(2, 1, 0)`` turns BGR or BGRA into RGB, ``(0, 0, 0)`` grey into three.

    Examples
    --------
    >>> fmt = pyacl.TensorFormat(scale=1 / 255, mean=0.5, std=0.5, channels=(2, 1, 0))
    >>> pyacl.to_tensor(np.array([[[0, 0, 255]]], np.uint8), fmt).ravel()
    array([ 1., -1., -1.], dtype=float32)
    """

    __module__ = "pyacl"

    layout: str
    dtype: np.dtype[Any]
    scale: float
    mean: float | tuple[float, ...]
    std: float | tuple[float, ...]
    channels: tuple[int, ...] | None

    def __init__(
        self,
        layout: str = "NCHW",
        dtype: DTypeLike = "float32",
        scale: float = 1.0,
        mean: ArrayLike = 0.0,
        std: ArrayLike = 1.0,
        channels: Sequence[int] | None = None,
    ) -> None:
        if not isinstance(layout, str) or layout not in _LAYOUTS:
            raise ValueError(f"layout is {layout!r}, but must be one of {', '.join(map(repr, _LAYOUTS))}")
        if np.ndim(scale):
            raise TypeError(f"scale is {scale!r}, but must be one number; mean and std can differ by channel")
        vars(self).update(
            layout=str(layout),
            dtype=read_dtype(dtype, _DTYPES),
            scale=_read_numbers(scale, "scale"),
            mean=_read_numbers(mean, "mean"),
            std=_read_numbers(std, "std"),
            channels=None if channels is None else _read_channels(channels),
            _known_rules={},
        )
        if not np.all(self.std):
            raise ValueError(f"std is {self.std}, but must not be zero")
        lists = {name: value for name in ("mean", "std", "channels") if isinstance(value := getattr(self, name), tuple)}
        if len({len(value) for value in lists.values()}) > 1:
            found = ", ".join(f"{name} has {len(value)}" for name, value in lists.items())
            raise ValueError(f"mean, std and channels must agree on the number of output channels, but {found}")

    def __reduce__(self) -> tuple[Any, ...]:
        # Format 1 is a call to the constructor, which every release keeps working.
        return type(self), (self.layout, _name_of(self.dtype), self.scale, self.mean, self.std, self.channels)

    def _rules(self, channels: int, inverse: bool) -> bytes:
        """Return a `_RULE` per channel of the result, for an image or with `inverse` a tensor of `channels`."""
        known: dict[tuple[int, bool], bytes] = vars(self)["_known_rules"]
        if (channels, inverse) not in known:
            with np.errstate(all="ignore"):
                known[channels, inverse] = self._inverse_rules(channels) if inverse else self._forward_rules(channels)
        return known[channels, inverse]

    def _forward_rules(self, channels: int) -> bytes:
        sources = range(channels) if self.channels is None else self.channels
        if not all(-channels <= source < channels for source in sources):
            raise ValueError(f"channels is {self.channels}, but src has only {channels} channels")
        mean, std = self._per_channel(len(sources))
        return self._pack([source % channels for source in sources], self.scale / std, -mean / std)

    def _inverse_rules(self, channels: int) -> bytes:
        order = [c + channels if c < 0 else c for c in self.channels or range(channels)]
        if sorted(order) != list(range(channels)):
            raise ValueError(f"channels is {self.channels}, but only a permutation of {channels} can be undone")
        if self.scale == 0:
            raise ValueError("scale is 0, but must not be for a format to be undone")
        mean, std = self._per_channel(channels)
        sources = np.argsort(order)
        return self._pack(sources, std[sources] / self.scale, mean[sources] / self.scale)

    def _per_channel(self, count: int) -> list[np.ndarray[Any, Any]]:
        for name, value in (("mean", self.mean), ("std", self.std)):
            if isinstance(value, tuple) and len(value) != count:
                raise ValueError(f"{name} is {value}, but must be one number, or one for each of {count} channels")
        return [np.full(count, value) for value in (self.mean, self.std)]

    def _pack(self, sources: ArrayLike, scales: np.ndarray[Any, Any], offsets: np.ndarray[Any, Any]) -> bytes:
        rules = np.zeros(len(scales), _RULE)
        rules["source"], rules["scale"], rules["offset"] = sources, scales, offsets
        if not (np.isfinite(rules["scale"]).all() and np.isfinite(rules["offset"]).all()):
            raise ValueError(f"scale, mean and std of {self} give factors beyond float32, but must stay within it")
        return rules.tobytes()


def known_dtype(dtype: Any) -> np.dtype[Any] | None:
    """Return None for what names no dtype. NumPy takes None for float64, and its parser raises all of these."""
    try:
        return None if dtype is None else np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError, OverflowError, LookupError):
        return None


def _name_of(dtype: Any) -> str:
    """NumPy knows the name bfloat16 only once ml_dtypes has been imported."""
    if dtype is _bfloat16.SUBSTITUTE or (isinstance(dtype, str) and dtype == "bfloat16"):
        return "bfloat16"
    return str(known_dtype(dtype))


def read_dtype(dtype: Any, names: Sequence[str]) -> np.dtype[Any]:
    name = _name_of(dtype)
    if name not in names:
        raise ValueError(f"dtype is {dtype!r}, but must be one of {', '.join(map(repr, names))}")
    return _bfloat16.dtype() if name == "bfloat16" else np.dtype(name)


def _read_numbers(value: Any, name: str) -> float | tuple[float, ...]:
    parts = value if isinstance(value, (list, tuple)) else [value]
    if any(isinstance(getattr(part, "mask", None), (np.ndarray, np.generic)) for part in parts):
        raise TypeError(f"{name} is {value!r}, but must hold real numbers, and no mask")
    not_finite = f"{name} is {value!r}, but must be one finite number, or one per output channel"
    try:
        array = np.asarray(float(value) if isinstance(value, numbers.Real) else value)
    except (OverflowError, ValueError):  # beyond float64, or ragged
        raise ValueError(not_finite) from None
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} is {value!r}, but must hold real numbers")
    values = tuple(map(float, array.flat))
    if array.ndim > 1 or not values or not all(map(math.isfinite, values)):
        raise ValueError(not_finite)
    return values if len(values) > 1 else values[0]


def _read_channels(channels: Any) -> tuple[int, ...]:
    try:
        picked = tuple(map(operator.index, channels))
    except TypeError:
        raise TypeError(f"channels is {channels!r}, but must be a sequence of integers") from None
    if not picked:
        raise ValueError(f"channels is {channels!r}, but must name at least one channel")
    return picked
