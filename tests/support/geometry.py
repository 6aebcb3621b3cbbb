"""Maps, matrices and image layouts. Only exactly rounded operations go into them, so they are equal everywhere."""

import numpy as np

from support.arrays import uniform

BLENDS = ("linear", "cubic", "catmull_rom")
INTERPOLATIONS = ("nearest", *BLENDS)
BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap")
LAYOUTS = ("HW", "HWC", "CHW", "NHW", "NHWC", "NCHW")


def lens_maps(shape, src_shape, dtype="f4", strength=0.15):
    """Smooth maps whose corners leave the source."""
    v, u = [(2 * index + 1) / length - 1 for index, length in zip(np.indices(shape), shape, strict=False)]
    bulge = 0.9 + strength * (u * u + v * v)
    return tuple(
        (((t * bulge + 1) * length - 1) / 2).astype(dtype) for t, length in zip((u, v), src_shape[::-1], strict=False)
    )


def scattered_maps(shape, src_shape, dtype="f4", margin=3.0, seed=0):
    """Random points, up to `margin` pixels beyond the outer centres."""
    return tuple(uniform(shape, -margin, n - 1 + margin, dtype, 2 * seed + i) for i, n in enumerate(src_shape[::-1]))


def mixed_maps(src_shape, dtype="f4", width=83):
    """Rows of each kind that a kernel treats apart: smooth, inside, across the edge, far, exact, and not finite."""
    height = src_shape[0]
    kinds = [
        [m[[0, 1, height // 2, -1]] for m in lens_maps((height, width), src_shape, "f8")],
        scattered_maps((1, width), src_shape, "f8", margin=-min(2, (min(src_shape) - 1) / 2)),
        scattered_maps((2, width), src_shape, "f8", seed=1),
        scattered_maps((1, width), src_shape, "f8", margin=4 * max(src_shape), seed=2),
        [np.round(m * 2) / 2 for m in scattered_maps((2, width), src_shape, "f8", seed=3)],
    ]
    x, y = [np.concatenate(rows).astype(dtype) for rows in zip(*kinds, strict=False)]
    x[-1, ::7], y[-1, 3::11], x[-1, 5::13] = np.nan, np.inf, -np.inf
    return x, y


def turn(src_shape, shape, slope=0.15, scale=1.0, tilt=(0.0, 0.0)):
    """An output-to-source matrix that turns by 2 atan(slope) about the centres, with perspective for a `tilt`."""
    cos, sin = scale * (1 - slope * slope) / (1 + slope * slope), scale * 2 * slope / (1 + slope * slope)
    (y, x), (v, u) = [[(length - 1) / 2 for length in sides] for sides in (src_shape, shape)]
    return np.array([[cos, -sin, x - cos * u + sin * v], [sin, cos, y - sin * u - cos * v], [*tilt, 1]])


def in_layout(images, layout):
    """Return (N, H, W, C) images in C order in `layout`, keeping the first of any axis that it lacks."""
    kept = images[tuple(slice(None) if axis in layout else 0 for axis in "NHWC")]
    present = [axis for axis in "NHWC" if axis in layout]
    return kept.transpose([present.index(axis) for axis in layout]).copy()


def as_nhwc(array, layout):
    moved = array.transpose([layout.index(axis) for axis in "NHWC" if axis in layout])
    return moved[tuple(slice(None) if axis in layout else None for axis in "NHWC")]
