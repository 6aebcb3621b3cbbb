"""Pillow's modes whose numbers are not amounts of red, green and blue. An array of them looks like any other."""

import sys
import warnings
from collections.abc import Iterable

_PALETTES = ("P", "PA")
_OTHER_COLOURS = ("CMYK", "YCbCr", "LAB", "HSV")
_WHY_NOT_BLENDED = {
    **dict.fromkeys(_PALETTES, "indices into a palette"),
    "LAB": "signed numbers, stored as unsigned bytes",
    "HSV": "hues, which wrap around",
}


def refuse_blending(modes: Iterable[str], nearest: str = "interpolation='nearest'") -> None:
    for mode in modes:
        if mode in _WHY_NOT_BLENDED:
            raise ValueError(
                f"src is a Pillow image of mode {mode!r}, which cannot be blended: it holds {_WHY_NOT_BLENDED[mode]}; "
                f'pass src.convert("RGB"), or {nearest} to keep its values'
            )


def warn_of_tensor(modes: Iterable[str], channels: int) -> None:
    """Warn of a tensor that a model would take for RGB. One channel of a palette image is a label mask."""
    for mode in modes:
        if mode in _OTHER_COLOURS or (mode in _PALETTES and channels > 1):
            warnings.warn(
                f"src is a Pillow image of mode {mode!r}, so the tensor does not hold red, green and blue; "
                'pass src.convert("RGB"), or np.asarray(src) if its own values are meant',
                UserWarning,
                stacklevel=_level_of_caller(),
            )
            return


def _level_of_caller() -> int:
    """Return the `stacklevel` of the nearest frame outside pyacl, for a warning by the function that calls this."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pyacl."):
        level, frame = level + 1, frame.f_back
    return level
