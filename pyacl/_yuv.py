"""Frames as cameras and decoders give them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias, TypeVar, overload

import numpy as np

from pyacl import _core

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike, DTypeLike, NDArray

_Matrix: TypeAlias = Literal["bt601", "bt709", "bt2020"]
_Range: TypeAlias = Literal["limited", "full"]
_Format: TypeAlias = Literal["nv12", "nv21", "i420", "yv12", "yuyv", "uyvy"]
_Out = TypeVar("_Out")

_BUFFER_FORMATS = ("nv12", "nv21", "i420", "yv12", "yuyv", "uyvy")


class _Samples(NamedTuple):
    """Where the samples of Y, U or V lie in the lines of one of FFmpeg's planes."""

    plane: int
    first: int = 0
    step: int = 1


class _AVFormat(NamedTuple):
    samples: tuple[_Samples, _Samples, _Samples]
    halves_height: bool
    halves_width: bool


_PLANAR = (_Samples(0), _Samples(1), _Samples(2))
_AV_FORMATS = {
    "nv12": _AVFormat((_Samples(0), _Samples(1, 0, 2), _Samples(1, 1, 2)), halves_height=True, halves_width=True),
    "nv21": _AVFormat((_Samples(0), _Samples(1, 1, 2), _Samples(1, 0, 2)), halves_height=True, halves_width=True),
    "yuyv422": _AVFormat(
        (_Samples(0, 0, 2), _Samples(0, 1, 4), _Samples(0, 3, 4)), halves_height=False, halves_width=True
    ),
    "uyvy422": _AVFormat(
        (_Samples(0, 1, 2), _Samples(0, 0, 4), _Samples(0, 2, 4)), halves_height=False, halves_width=True
    ),
    "yuv420p": _AVFormat(_PLANAR, halves_height=True, halves_width=True),
    "yuv422p": _AVFormat(_PLANAR, halves_height=False, halves_width=True),
    "yuv440p": _AVFormat(_PLANAR, halves_height=True, halves_width=False),
    "yuv444p": _AVFormat(_PLANAR, halves_height=False, halves_width=False),
}

# The code points of ITU-T H.273, which FFmpeg's AVColorSpace follows, and its AVColorRange for the full range.
_AV_MATRICES: dict[int, _Matrix] = {1: "bt709", 5: "bt601", 6: "bt601", 9: "bt2020"}
_AV_UNSPECIFIED_MATRIX = 2
_AV_FULL_RANGE = 2


class YUV(_core._Frame):
    """A frame of 8-bit YUV, which `to_tensor`, `resize`, `remap`, a `RemapPlan` and the warps read as RGB.

    The planes are neither copied nor changed, so a frame shows whatever they hold when it is read.

    Parameters
    ----------
    y : array_like
        The luma: uint8, (H, W), with any strides.
    u, v : array_like
        Cb and Cr, of one shape. Each side is that of `y`, or half of it rounded up; a sample then serves two pixels.
    matrix : {"bt601", "bt709", "bt2020"}
        The standard that the frame was coded by. It has no default, since a wrong one shifts the colours unnoticed.
    range : {"limited", "full"}
        Whether black and white are at 16 and 235, as in most video, or at 0 and 255, as in JPEG.

    Examples
    --------
    >>> y, chroma = np.array([[16, 235]], np.uint8), np.array([[128]], np.uint8)
    >>> pyacl.YUV(y, chroma, chroma, matrix="bt709").to_rgb()
    array([[[  0,   0,   0],
            [255, 255, 255]]], dtype=uint8)
    """

    __slots__ = ()
    __module__ = "pyacl"

    def __init__(self, y: ArrayLike, u: ArrayLike, v: ArrayLike, *, matrix: _Matrix, range: _Range = "limited") -> None:
        """Do nothing: the base class has checked and stored the arguments."""

    @classmethod
    def from_buffer(cls, data: ArrayLike, format: _Format, *, matrix: _Matrix, range: _Range = "limited") -> Self:
        """Wrap a frame that lies in one array, in the shape that OpenCV gives it.

        Parameters
        ----------
        data : array_like
            uint8. (H * 3 / 2, W) for the first four formats, with H and W even, and (H, W, 2) for the last two, with W
            even. In I420 and YV12 each row holds two lines of chroma, so if there are gaps between the rows, the
            chroma is copied here.
        format : {"nv12", "nv21", "i420", "yv12", "yuyv", "uyvy"}
            The order of the samples.
        matrix, range
            As in `YUV`.

        Returns
        -------
        YUV
            Of views of `data`.

        Examples
        --------
        >>> pyacl.YUV.from_buffer(np.zeros((720, 640), np.uint8), "nv12", matrix="bt601").shape
        (480, 640, 3)
        """
        _core._option_index(format, _BUFFER_FORMATS, "format")
        array = _core._as_array(data, "data")
        if array.dtype != np.uint8:
            raise TypeError(f"data has dtype {array.dtype}, but a frame's samples must be uint8")
        split = _split_packed if format in ("yuyv", "uyvy") else _split_420
        return cls(*split(array, format), matrix=matrix, range=range)

    @classmethod
    def from_av(cls, frame: Any, *, matrix: _Matrix | None = None, range: _Range | None = None) -> Self:
        """Wrap a frame from PyAV, without copying it.

        Parameters
        ----------
        frame : av.VideoFrame
            In nv12, nv21, yuyv422, uyvy422, yuv420p, yuv422p, yuv440p or yuv444p, or a yuvj twin of the last four.
        matrix : {"bt601", "bt709", "bt2020"}, optional
            Overrules the frame's own. It is needed if the frame names none, as many do not.
        range : {"limited", "full"}, optional
            Overrules the frame's own, which is limited unless it says otherwise.

        Returns
        -------
        YUV
            Of views of the frame's planes, which it keeps alive.

        Examples
        --------
        >>> with av.open("clip.mp4") as clip:  # doctest: +SKIP
        ...     for frame in clip.decode(video=0):
        ...         small = pyacl.resize(pyacl.YUV.from_av(frame), (224, 224))
        """
        if not all(hasattr(frame, name) for name in ("format", "planes", "width", "height")):
            raise TypeError(f"frame must be a PyAV VideoFrame, not {type(frame).__name__}")
        name = frame.format.name
        layout = _AV_FORMATS.get(name.replace("yuvj", "yuv"))
        if layout is None:
            raise ValueError(
                f"frame has format {name!r}, but must have 8 bits, in one of {', '.join(_AV_FORMATS)}; "
                "frame.reformat(format='yuv420p') converts it"
            )
        if range is None:
            range = "full" if name.startswith("yuvj") or frame.color_range == _AV_FULL_RANGE else "limited"
        height, width, planes = frame.height, frame.width, frame.planes
        chroma = (-(-height // 2) if layout.halves_height else height, -(-width // 2) if layout.halves_width else width)
        shapes = ((height, width), chroma, chroma)
        views = [_view_of(planes[at.plane], at, shape) for at, shape in zip(layout.samples, shapes, strict=True)]
        return cls(*views, matrix=_matrix_of(frame) if matrix is None else matrix, range=range)

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of the RGB image: (H, W, 3)."""
        height, width = self._planes[0].shape
        return height, width, 3

    @overload
    def to_rgb(self, *, out: None = None) -> NDArray[np.uint8]: ...
    @overload
    def to_rgb(self, *, out: _Out) -> _Out: ...
    def to_rgb(self, *, out: Any = None) -> Any:
        """Convert the whole frame, as ``np.asarray(frame)`` does too.

        Each value is within 0.6 of a level of the standard's formula, saturated.

        Parameters
        ----------
        out : ndarray or torch.Tensor, optional
            Where to write the result. ``out=image[..., ::-1]`` leaves BGR in `image`, at the same speed.

        Returns
        -------
        ndarray
            uint8, (H, W, 3), or `out`.

        Examples
        --------
        >>> red = np.array([[[81, 90], [81, 240]]], np.uint8)
        >>> pyacl.YUV.from_buffer(red, "yuyv", matrix="bt601").to_rgb()[0, 0]
        array([254,   0,   0], dtype=uint8)
        """
        return _core._frame_to_rgb(self, out)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("copy is False, but a YUV frame becomes an array only by being converted")
        return np.asarray(self.to_rgb(), dtype)

    def __reduce__(self) -> tuple[Callable[..., YUV], tuple[Any, ...]]:
        return _restore, (type(self), self._planes, self._colours)

    def __repr__(self) -> str:
        colours = ", ".join(f"{name}={value!r}" for name, value in self._colours.items())
        return f"<pyacl.YUV of shape {self.shape}, with chroma of {self._planes[1].shape}, {colours}>"


def _restore(cls: type[YUV], planes: tuple[NDArray[np.uint8], ...], colours: dict[str, Any]) -> YUV:
    """Pickles call this by name."""
    return cls(*planes, **colours)


def _split_420(data: NDArray[np.uint8], format: str) -> tuple[NDArray[np.uint8], ...]:
    if data.ndim != 2 or data.shape[0] % 3 or data.shape[1] % 2:
        raise ValueError(f"data has shape {data.shape}, but {format} must be (H * 3 / 2, W), with H and W even")
    height, width = data.shape[0] // 3 * 2, data.shape[1]
    if format in ("nv12", "nv21"):
        first, second = data[height:, 0::2], data[height:, 1::2]
    else:
        first, second = data[height:].reshape(2, height // 2, width // 2)
    return (data[:height], first, second) if format in ("nv12", "i420") else (data[:height], second, first)


def _split_packed(data: NDArray[np.uint8], format: str) -> tuple[NDArray[np.uint8], ...]:
    if data.ndim != 3 or data.shape[2] != 2 or data.shape[1] % 2:
        raise ValueError(f"data has shape {data.shape}, but {format} must be (H, W, 2), with W even")
    luma, chroma = (0, 1) if format == "yuyv" else (1, 0)
    return data[:, :, luma], data[:, 0::2, chroma], data[:, 1::2, chroma]


def _view_of(plane: Any, samples: _Samples, shape: tuple[int, int]) -> NDArray[np.uint8]:
    line = plane.line_size
    top = max(-line, 0) * (shape[0] - 1)  # the lines of a flipped frame run backwards through its buffer
    memory = np.frombuffer(plane, np.uint8)
    if top and memory.ctypes.data + top != plane.buffer_ptr:
        raise ValueError(f"frame has a line size of {line}, but this version of PyAV cannot lend such a plane")
    return np.ndarray(shape, np.uint8, memory, top + samples.first, (line, samples.step))


def _matrix_of(frame: Any) -> _Matrix:
    code = int(frame.colorspace)
    if code not in _AV_MATRICES:
        found = "names no matrix" if code == _AV_UNSPECIFIED_MATRIX else f"has colorspace {code}, which is unsupported"
        raise ValueError(f"frame {found}; pass matrix='bt601', 'bt709' or 'bt2020'")
    return _AV_MATRICES[code]
