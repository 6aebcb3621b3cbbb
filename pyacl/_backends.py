"""What `pyacl.dask` and `pyacl.opencl` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Sampling(NamedTuple):
    """The checked arguments of a geometry function."""

    layout: str
    matrices: NDArray[np.float64]  # (N, 3, 3), output to source; None for maps
    fixed_point_maps: bool
    interpolation: str
    border: tuple[str, str]  # y, x
    fill: NDArray[Any]  # one pixel of the source's dtype, in native byte order
    rules: bytes | None  # of `to`
    result_shape: tuple[int, ...]
    result_dtype: np.dtype[Any]
    result_layout: str


def missing_extra(extra: str, error: ImportError) -> ImportError:
    return ImportError(
        f'pyacl.{extra} needs the {extra} extra ({error}): run `pip install ".[{extra}]"` in a checkout of pyacl, or '
        f'`pip install "pyacl-simd[{extra}] @ git+<its URL>"`',
        name=error.name,
    )
