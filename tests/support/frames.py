"""YUV frames in every arrangement, and the standards' formula in float64."""

import numpy as np

import pyacl
from support.arrays import guarded, laid_out, noise, uniform

WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}  # of red and blue in luma
COLOURS = [{"matrix": matrix, "range": levels} for matrix in WEIGHTS for levels in ("limited", "full")]
SUBSAMPLINGS = {"420": (2, 2), "422": (1, 2), "440": (2, 1), "444": (1, 1)}  # pixels per chroma sample: down, across


def chroma_shape(shape, subsampling):
    return tuple(-(-length // step) for length, step in zip(shape, SUBSAMPLINGS[subsampling], strict=True))


def noisy_planes(shape, subsampling="420", seed=0):
    """Any samples at all, so that most pixels saturate."""
    chroma = chroma_shape(shape, subsampling)
    return noise(shape, seed=seed), noise(chroma, seed=seed + 1), noise(chroma, seed=seed + 2)


def unsaturated_planes(shape, subsampling="420", seed=0):
    """Noise that no matrix or range takes beyond 0..255."""
    chroma = chroma_shape(shape, subsampling)
    return uniform(shape, 80, 172, "u1", seed), *(uniform(chroma, 95, 162, "u1", seed + k) for k in (1, 2))


def exact_rgb(y, u, v, matrix, range="limited"):
    """Neither rounded nor saturated."""
    rows, columns = (np.arange(n) // (1 if n == m else 2) for n, m in zip(y.shape, u.shape, strict=True))
    black, luma_levels, chroma_levels = (16, 219, 224) if range == "limited" else (0, 255, 255)
    luma = (y - float(black)) / luma_levels
    cb, cr = ((plane[rows][:, columns] - 128.0) / chroma_levels for plane in (u, v))
    kr, kb = WEIGHTS[matrix]
    red, blue = luma + 2 * (1 - kr) * cr, luma + 2 * (1 - kb) * cb
    return 255 * np.stack([red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue], -1)


def arrangements(planes, place="end"):
    """Yield a name and the same samples in each order in memory, next to pages that fault."""
    y, u, v = planes
    yield "planar", [guarded(plane, place) for plane in planes]
    yield "padded", [guarded(laid_out(plane, gaps=[0, 5]), place) for plane in planes]
    yield "bottom up", [guarded(laid_out(plane, steps=[-1, 1]), place) for plane in planes]
    yield "scattered", [laid_out(y, order=[1, 0]), laid_out(u, steps=[1, -1]), laid_out(v, steps=[2, 3])]
    for name, order in {"uv": (0, 1), "vu": (1, 0)}.items():
        pairs = guarded(np.stack([(u, v)[i] for i in order], -1), place)
        yield name, [guarded(y, place), pairs[..., order[0]], pairs[..., order[1]]]
    if u.shape == y.shape:
        yield "yuv", list(np.moveaxis(guarded(np.stack(planes, -1), place), -1, 0))
        yield "vuy", list(np.moveaxis(guarded(np.stack(planes[::-1], -1), place), -1, 0))[::-1]
    if u.shape[0] == y.shape[0] and u.shape[1] < y.shape[1]:
        for name in ("yuyv", "yvyu", "uyvy", "vyuy"):
            run = guarded(np.zeros((len(y), 4 * u.shape[1]), np.uint8), place)
            views = [run[:, name.index("y") :: 2][:, : y.shape[1]], *(run[:, name.index(c) :: 4] for c in "uv")]
            for view, plane in zip(views, planes, strict=True):
                view[...] = plane
            yield name, views


def frames_of(planes, place="end", matrix="bt709", **options):
    for name, arranged in arrangements(planes, place):
        yield name, pyacl.YUV(*arranged, matrix=matrix, **options)


def buffer_of(planes, format):
    """Return the planes in OpenCV's shape for `format`."""
    y, u, v = planes
    first, second = (v, u) if format in ("nv21", "yv12") else (u, v)
    if format in ("i420", "yv12"):
        return np.concatenate([y, first, second], axis=None).reshape(-1, y.shape[1])
    chroma = np.stack([first, second], -1).reshape(-1, y.shape[1])
    if format in ("nv12", "nv21"):
        return np.vstack([y, chroma])
    return np.stack([y, chroma] if format == "yuyv" else [chroma, y], -1)
