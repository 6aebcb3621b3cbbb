from collections.abc import Callable, Sequence
from typing import Any, Final, Literal, SupportsIndex, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import TypeVar

from pyacl._format import TensorFormat

# A result is `out` itself, which may be a torch tensor, or else a new array.
_Out = TypeVar("_Out", default=NDArray[Any])

_Isa: TypeAlias = Literal["avx512", "avx2", "sse41", "neon", "scalar"]
_Layout: TypeAlias = Literal["HW", "HWC", "CHW", "NHW", "NHWC", "NCHW", "...HW", "...HWC"]
_Interpolation: TypeAlias = Literal["nearest", "linear", "cubic", "catmull_rom"]
_WarpInterpolation: TypeAlias = _Interpolation | Literal["lanczos3", "lanczos4", "label"]
_Nodata: TypeAlias = float | np.number[Any] | np.bool_
_AxisBorder: TypeAlias = Literal["constant", "edge", "reflect", "symmetric", "wrap", "cutoff"]
_Border: TypeAlias = _AxisBorder | Literal["transparent"] | tuple[_AxisBorder, _AxisBorder]
_Fit: TypeAlias = Literal["stretch", "contain", "cover"]
_Anchor: TypeAlias = Literal["center", "top_left"]
_ResizeInterpolation: TypeAlias = _Interpolation | Literal["area", "lanczos3", "lanczos4", "label"]
_Integers: TypeAlias = Sequence[SupportsIndex] | NDArray[np.integer[Any]]

# ---- Runtime

def available_isas() -> tuple[_Isa, ...]: ...
def get_isa() -> _Isa: ...
def set_isa(name: _Isa) -> None: ...
def get_num_threads() -> int: ...
def set_num_threads(n: SupportsIndex) -> None: ...

# ---- Layout

def transpose(a: ArrayLike, axes: _Integers | None = None, *, out: _Out | None = None) -> _Out: ...
def nchw_to_nhwc(a: ArrayLike, *, out: _Out | None = None) -> _Out: ...
def nhwc_to_nchw(a: ArrayLike, *, out: _Out | None = None) -> _Out: ...
def channel_shuffle(
    a: ArrayLike, groups: SupportsIndex, *, axis: SupportsIndex | None = None, out: _Out | None = None
) -> _Out: ...
def ascontiguousarray(a: ArrayLike, *, out: _Out | None = None) -> _Out: ...

# ---- Geometry

def remap(
    src: ArrayLike,
    map_x: ArrayLike,
    map_y: ArrayLike | None = None,
    *,
    relative: bool = False,
    shape: _Integers | None = None,
    interpolation: _WarpInterpolation = "linear",
    border: _Border = "constant",
    fill: ArrayLike = 0,
    nodata: _Nodata | None = None,
    dtype: DTypeLike | None = None,
    layout: _Layout | None = None,
    to: TensorFormat | None = None,
    out: _Out | None = None,
) -> _Out: ...
def warp_affine(
    src: ArrayLike,
    matrix: ArrayLike,
    *,
    shape: _Integers | None = None,
    inverse: bool = False,
    antialias: bool = False,
    interpolation: _WarpInterpolation = "linear",
    border: _Border = "constant",
    fill: ArrayLike = 0,
    nodata: _Nodata | None = None,
    dtype: DTypeLike | None = None,
    layout: _Layout | None = None,
    to: TensorFormat | None = None,
    out: _Out | None = None,
) -> _Out: ...
def warp_perspective(
    src: ArrayLike,
    matrix: ArrayLike,
    *,
    shape: _Integers | None = None,
    inverse: bool = False,
    antialias: bool = False,
    front_only: bool = False,
    interpolation: _WarpInterpolation = "linear",
    border: _Border = "constant",
    fill: ArrayLike = 0,
    nodata: _Nodata | None = None,
    dtype: DTypeLike | None = None,
    layout: _Layout | None = None,
    to: TensorFormat | None = None,
    out: _Out | None = None,
) -> _Out: ...

@final
class RemapPlan:
    def __init__(
        self,
        map_x: ArrayLike,
        map_y: ArrayLike | None = None,
        *,
        src_shape: _Integers,
        relative: bool = False,
        shape: _Integers | None = None,
        interpolation: _WarpInterpolation = "linear",
        border: _Border = "constant",
    ) -> None: ...
    def __call__(
        self,
        src: ArrayLike,
        *,
        fill: ArrayLike = 0,
        nodata: _Nodata | None = None,
        dtype: DTypeLike | None = None,
        layout: _Layout | None = None,
        to: TensorFormat | None = None,
        out: _Out | None = None,
    ) -> _Out: ...

def transform_points(points: ArrayLike, matrix: ArrayLike, *, inverse: bool = False) -> NDArray[np.float64]: ...
def transform_boxes(boxes: ArrayLike, matrix: ArrayLike, *, inverse: bool = False) -> NDArray[np.float64]: ...

# ---- Tensors

def to_tensor(src: ArrayLike, fmt: TensorFormat, *, layout: _Layout | None = None, out: _Out | None = None) -> _Out: ...
def from_tensor(
    tensor: ArrayLike, fmt: TensorFormat, *, dtype: DTypeLike = "uint8", out: _Out | None = None
) -> _Out: ...
def resize(
    src: ArrayLike,
    shape: _Integers,
    *,
    interpolation: _ResizeInterpolation = "linear",
    antialias: bool = True,
    fit: _Fit = "stretch",
    box: ArrayLike | None = None,
    anchor: _Anchor = "center",
    fill: ArrayLike = 0,
    pad_value: ArrayLike | None = None,
    premultiply: bool = False,
    nodata: ArrayLike | None = None,
    dtype: DTypeLike | None = None,
    layout: _Layout | None = None,
    to: TensorFormat | None = None,
    out: _Out | None = None,
) -> _Out: ...
def resize_batch(
    images: Sequence[ArrayLike] | NDArray[Any],
    shape: _Integers,
    *,
    interpolation: _ResizeInterpolation = "linear",
    antialias: bool = True,
    fit: _Fit = "stretch",
    box: ArrayLike | None = None,
    anchor: _Anchor = "center",
    fill: ArrayLike = 0,
    pad_value: ArrayLike | None = None,
    premultiply: bool = False,
    nodata: ArrayLike | None = None,
    dtype: DTypeLike | None = None,
    layout: Literal["HW", "HWC", "CHW"] | None = None,
    to: TensorFormat | None = None,
    out: _Out | None = None,
) -> _Out: ...
def resize_argmax(
    scores: ArrayLike,
    shape: _Integers,
    *,
    interpolation: _ResizeInterpolation = "linear",
    antialias: bool = True,
    box: ArrayLike | None = None,
    layout: _Layout | None = None,
    dtype: DTypeLike = "int64",
    out: _Out | None = None,
) -> _Out: ...
def resize_matrix(
    src_shape: _Integers,
    shape: _Integers,
    *,
    fit: _Fit = "stretch",
    box: ArrayLike | None = None,
    anchor: _Anchor = "center",
) -> NDArray[np.float64]: ...
def center_crop_box(
    src_shape: _Integers, resize: SupportsIndex | _Integers = 256, crop: SupportsIndex | _Integers = 224
) -> tuple[float, float, float, float]: ...

# ---- For the package's own modules

def _forget_default_threads() -> None: ...
def _as_movable(a: object, name: str) -> NDArray[Any]: ...
def _as_real_array(value: object, name: str) -> NDArray[Any]: ...
def _as_finite_numbers(value: object, name: str, count: int, expected: str) -> list[float]: ...
def _inverse(matrix: Sequence[float]) -> list[float] | None: ...
def _lens_maps(
    shape: object,
    *,
    to_ray: Sequence[float],
    to_pixel: Sequence[float],
    fisheye: bool,
    k: Sequence[float],
    p: Sequence[float],
    prism: Sequence[float],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
def _option_index(value: object, options: tuple[str, ...], name: str) -> int: ...
def _acl_planes(src: object, policy: str) -> NDArray[np.uint8]: ...
def _acl_sample(
    planes: NDArray[np.uint8],
    first: NDArray[Any],
    second: NDArray[np.float32] | None,
    shape: _Integers | None,
    policy: str,
    border_mode: str,
    value: int,
    out: _Out | None,
) -> _Out: ...
def _as_array(value: object, name: str) -> NDArray[Any]: ...
def _refuse_masks(value: object, name: str) -> None: ...
def _pillow_modes(value: object) -> tuple[str, ...]: ...
def _strides_overlap(shape: tuple[int, ...], strides: tuple[int, ...], dtype: DTypeLike) -> bool: ...
def _as_permutation(axes: object, rank: int) -> tuple[int, ...]: ...
def _serially(function: Callable[..., _Out], arguments: tuple[object, ...]) -> _Out: ...

# ---- The checked description of a call, for pyacl.opencl and pyacl.dask

@final
class _StandIn:
    def __init__(self, shape: Sequence[float], dtype: DTypeLike, modes: tuple[str, ...] = ()) -> None: ...

class _Frame:
    _planes: Final[tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.uint8]]]
    @property
    def _colours(self) -> dict[str, str]: ...

def _frame_to_rgb(frame: _Frame, out: Any) -> Any: ...

@final
class _Source:
    array: Final[NDArray[Any]]
    dtype: Final[np.dtype[Any]]  # that the engines see
    layout: Final[str]

@final
class _Transform:
    matrices: Final[NDArray[np.float64]]  # (N, 3, 3), output to source; None for maps
    map_x: Final[NDArray[Any] | None]
    map_y: Final[NDArray[Any] | None]
    leading: Final[tuple[int, ...]]
    fixed_point: Final[bool]
    relative: Final[bool]
    coarse: Final[bool]
    antialias: Final[bool]
    front_only: Final[bool]
    def move_origins(self, *, source: tuple[int, int], output: tuple[int, int]) -> None: ...

@final
class _Result:
    array: Final[NDArray[Any] | None]  # a view of `out`
    shape: Final[tuple[int, ...]]
    dtype: Final[np.dtype[Any]]
    layout: Final[str]
    rules: Final[bytes | None]  # of `to`
    def finish(self) -> Any: ...

@final
class _Sampling:
    source: Final[_Source]
    transform: Final[_Transform]
    result: Final[_Result]
    interpolation: Final[str]
    border: Final[tuple[str, str]]  # y, x
    fill: Final[NDArray[Any]]
    nodata: Final[np.generic | None]
    def run(self) -> Any: ...

def _read_maps(map_x: object, map_y: object, relative: object, shape: object = None) -> _Transform: ...
def _read_affine(matrix: object, inverse: object, antialias: object = False) -> _Transform: ...
def _read_perspective(
    matrix: object, inverse: object, front_only: object = False, antialias: object = False
) -> _Transform: ...
def _check_sampling(
    src: object,
    transform: _Transform,
    shape: object = None,
    interpolation: object = "linear",
    border: object = "constant",
    fill: object = 0,
    layout: object = None,
    to: object = None,
    out: object = None,
    nodata: object = None,
    dtype: object = None,
) -> _Sampling: ...

@final
class _Resizing:
    source: Final[_Source]
    result: Final[_Result]
    def taps(self, axis: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
    def run_part(
        self, window: NDArray[Any], source_origin: Sequence[int], out: NDArray[Any], output_origin: Sequence[int]
    ) -> NDArray[Any]: ...

def _check_resize(
    src: object,
    shape: object,
    interpolation: object = "linear",
    antialias: object = True,
    fit: object = "stretch",
    box: object = None,
    anchor: object = "center",
    fill: object = 0,
    pad_value: object = None,
    premultiply: object = False,
    nodata: object = None,
    dtype: object = None,
    layout: object = None,
    to: object = None,
    out: object = None,
) -> _Resizing: ...

# ---- For pyacl.cv2. Each function takes `strict`, and then OpenCV's arguments.

_CV_COLOUR_CODES: Final[frozenset[int]]
_cv_resize: Callable[..., NDArray[Any]]
_cv_remap: Callable[..., NDArray[Any]]
_cv_warp_affine: Callable[..., NDArray[Any]]
_cv_warp_perspective: Callable[..., NDArray[Any]]
_cv_undistort: Callable[..., NDArray[Any]]
_cv_transpose: Callable[..., NDArray[Any]]
_cv_flip: Callable[..., NDArray[Any]]
_cv_rotate: Callable[..., NDArray[Any]]
_cv_convert_colour: Callable[..., NDArray[Any]]

class _Patched:
    def __init__(self, ours: object, original: object, name: str, codes: frozenset[int] | None = None) -> None: ...

def _limit_threads(limit: int) -> None: ...
def _cv_integer(strict: bool, value: object, name: str, usual: int) -> int: ...
def _cv_real(value: object, name: str) -> float: ...
def _cv_invert_affine(M: ArrayLike) -> list[float]: ...
def _cv_rectifying_maps(
    cameraMatrix: ArrayLike, distCoeffs: object, R: object, newCameraMatrix: object, size: object
) -> NDArray[np.float32]: ...
def _cv_fixed_point_maps(maps: NDArray[np.float32]) -> tuple[NDArray[np.int16], NDArray[np.uint16]]: ...

@final
class _Volumes:
    def __init__(
        self, src: NDArray[Any], interpolation: object, interpolations: tuple[str, ...], dtype: object, nodata: object
    ) -> None: ...
    @property
    def array(self) -> NDArray[Any]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def interpolation(self) -> str: ...
    def fill(self, fill: object) -> bytes: ...
    def readable(self, window: NDArray[Any], target: NDArray[Any], as_numbers: bool) -> NDArray[Any]: ...
    def warp(
        self,
        window: NDArray[Any],
        source_origin: Sequence[int],
        target: NDArray[Any],
        output_origin: Sequence[int],
        matrices: NDArray[np.float64] | None,
        maps: tuple[NDArray[Any], ...],
        relative: bool,
        borders: tuple[str, ...],
        fill: bytes,
    ) -> None: ...
    def resize(
        self,
        window: NDArray[Any],
        source_origin: Sequence[int],
        target: NDArray[Any],
        output_origin: Sequence[int],
        source_shape: Sequence[int],
        shape: Sequence[int],
        antialias: bool,
    ) -> None: ...
    def taps(self, size: int, length: int, antialias: bool) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...

def _read_flag(value: object, name: str) -> bool: ...
def _volume_out(out: object, shape: tuple[int, ...] | None, dtype: np.dtype[Any] | None) -> NDArray[Any]: ...
def _finished(target: NDArray[Any], out: object) -> NDArray[Any]: ...
def _inverses(matrices: NDArray[np.float64]) -> NDArray[np.float64]: ...
