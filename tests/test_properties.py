"""Properties of every public function, over random shapes, strides, dtypes, byte orders, overlaps and options.

A property takes a `random.Random`. Hypothesis supplies one whose choices it can steer and shrink; for a long run,
any seeded one will do.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.arrays import BLENDED_DTYPES, NUMBER_DTYPES, laid_out, noise, random_bytes, uniform
from support.checks import ISAS, assert_same
from support.geometry import BORDERS, INTERPOLATIONS, LAYOUTS, as_nhwc, in_layout, lens_maps, scattered_maps, turn

import pyacl
from pyacl import acl

EXTREMES = (
    0.0,
    -0.0,
    0.5,
    -0.5,
    -1.0,
    1e-40,
    -1e-9,
    32767.5,
    -32768.0,
    65536.0,
    2.0**24,
    2.0**31,
    -(2.0**31),
    1e19,
    -3e38,
)
ITEM_DTYPES = ("u1", "u1", "u2", ">u2", "V3", "f4", "V6", "f8", "V12", "c16", "V35")


def seed(rng):
    return rng.randrange(1 << 30)


def real(rng, low, high):
    return low + (high - low) * rng.randrange(10007) / 10006


def some_sides(rng, least=1):
    short, long = rng.randint(least, 6), rng.randint(least, rng.choice((8, 40, 140)))
    if rng.randrange(8) == 7:  # whole vectors, and more than one tile
        short, long = rng.choice((1, 2, 17)), rng.choice((32, 64, 96, 160))
    return (long, short) if rng.randrange(4) == 0 else (short, long)


def some_items(rng, least_rank=0, most_rank=6):
    shape, room = [], rng.choice((300, 6000, 20000))
    for _ in range(rng.randint(least_rank, most_rank)):
        shape.append(rng.randint(0 if rng.randrange(30) == 29 else 1, min(room, rng.choice((4, 4, 18, 70, 300)))))
        room //= max(shape[-1], 1)
    return random_bytes(rng.sample(shape, len(shape)), rng.choice(ITEM_DTYPES), seed(rng))


def restrided(rng, array):
    axes = range(array.ndim)
    if rng.randrange(3) == 0:
        return array
    order = rng.sample(axes, array.ndim) if rng.randrange(2) else None
    steps = [rng.choice((1, 1, 1, -1, 2)) for _ in axes] if rng.randrange(2) else None
    gaps = [rng.choice((0, 0, array.itemsize, 1)) for _ in axes] if rng.randrange(2) else None
    return laid_out(array, order, steps, gaps, rng.choice((0, 0, 1, 8)))


def disguised(rng, array):
    """The same numbers, with any strides and byte order."""
    return restrided(rng, array.astype(array.dtype.newbyteorder()) if rng.randrange(8) == 7 else array)


def check_variant(rng, expected, function, src, *args, **options):
    """Any instruction set gives `expected`: as a new array, in a strided `out`, or over the source."""
    pyacl.set_isa(rng.choice(ISAS[::-1]))
    pyacl.set_num_threads(rng.choice((1, 3)))
    out, mode = None, rng.randrange(4)
    if mode == 2:
        out = restrided(rng, np.zeros(expected.shape, expected.dtype))
    elif mode == 3:
        memory, original = np.zeros(src.nbytes + expected.nbytes, np.uint8), src
        src = np.ndarray(src.shape, src.dtype, memory, rng.randint(0, expected.nbytes))
        src[...] = original
        out = np.ndarray(expected.shape, expected.dtype, memory, rng.randint(0, src.nbytes))
    result = function(src, *args, out=out, **options)
    assert out is None or result is out
    assert_same(result, expected, any_nan="layout" in options)


def some_images(rng, interpolation):
    dtype = rng.choice(("u1", "f4", "u2", rng.choice(NUMBER_DTYPES if interpolation == "nearest" else BLENDED_DTYPES)))
    layout = rng.choice(LAYOUTS)
    count = rng.randint(1, 2) if "N" in layout else 1
    channels = rng.choice((1, 3, 3, 3, 4, 4, 2, 5, rng.randint(6, 70))) if "C" in layout else 1
    return in_layout(noise((count, *some_sides(rng), channels), dtype, seed(rng)), layout), layout


def some_format(rng, count, permutation=False):
    if permutation:
        channels = rng.choice((None, rng.sample(range(count), count)))
    else:
        channels = rng.choice((None, [rng.randrange(count) for _ in range(rng.randint(1, 5))]))
    mean = uniform((len(channels or range(count)),), -1, 2, seed=seed(rng))
    dtype = rng.choice(("float32", "float16") if permutation else ("float32", "float16", "uint8", "int8"))
    return pyacl.TensorFormat(
        rng.choice(("NCHW", "NHWC")), dtype, rng.choice((1, 1 / 255)), mean, real(rng, 0.2, 2), channels
    )


def check_resampler(rng, function, src, layout, *args, **options):
    """Return scalar code's result as (N, H, W, C), once a variant has given the same, perhaps through `to`."""
    pyacl.set_isa("scalar")
    result = function(src, *args, layout=layout, **options)
    images = as_nhwc(result, layout)
    fmt = some_format(rng, images.shape[-1]) if rng.randrange(4) == 3 and src.dtype.str[1:] in BLENDED_DTYPES else None
    expected = result if fmt is None else reference.tensor(images, fmt)
    args = [disguised(rng, arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    check_variant(rng, expected, function, disguised(rng, src), *args, layout=layout, to=fmt, **options)
    return images


def some_sampling(rng):
    interpolation = rng.choice(INTERPOLATIONS)
    border = rng.choice((rng.choice(BORDERS), (rng.choice(BORDERS), rng.choice(BORDERS))))
    return *some_images(rng, interpolation), {
        "interpolation": interpolation,
        "border": border,
        "fill": rng.randrange(2),
    }


def some_maps(rng, src_shape, dtype):
    """Return maps, and whether they hold coordinates too far outside for the accuracy bounds."""
    shape, kind = some_sides(rng, least=0), rng.randrange(4)
    if kind == 0:
        return *lens_maps(shape, src_shape, dtype, real(rng, -0.3, 0.5)), False
    x, y = scattered_maps(shape, src_shape, dtype, rng.choice((0, 2, 300)), seed(rng))
    if kind == 2:
        x, y = np.round(x * 2) / 2, np.round(y * 2) / 2
    if kind == 3:
        for coordinates in (x, y):
            coordinates.flat[rng.randrange(5) :: rng.randint(1, 9)] = rng.choice((*EXTREMES, np.nan, np.inf, -np.inf))
    return x, y, kind == 3


def transpose(rng):
    a = some_items(rng)
    axes = rng.sample(range(a.ndim), a.ndim)
    check_variant(rng, a.transpose(axes), pyacl.transpose, restrided(rng, a), axes)


def channel_moves(rng):
    a = some_items(rng, 3, 5)
    first = 0 if a.ndim == 3 else 1
    move, axes = rng.choice(((pyacl.nchw_to_nhwc, (first, -1)), (pyacl.nhwc_to_nchw, (-1, first))))
    check_variant(rng, np.moveaxis(a, *axes), move, restrided(rng, a))


def channel_shuffle(rng):
    a = some_items(rng, 1, 4)
    axis = rng.randrange(-a.ndim, a.ndim)
    groups = rng.choice([g for g in range(1, 20) if a.shape[axis] % g == 0])
    check_variant(rng, reference.shuffled(a, groups, axis), pyacl.channel_shuffle, restrided(rng, a), groups, axis=axis)


def ascontiguousarray(rng):
    a = restrided(rng, some_items(rng, 1))
    if rng.randrange(2):
        a = np.broadcast_to(a[(slice(None),) * rng.randrange(a.ndim) + (slice(1),)], a.shape)
    check_variant(rng, a.copy(), pyacl.ascontiguousarray, a)


def remap(rng, planned=False):
    src, layout, options = some_sampling(rng)
    image, relative = as_nhwc(src, layout)[-1], rng.randrange(4) == 3
    x, y, far = some_maps(rng, image.shape[:2], rng.choice(("f4", "f4", "f8")))
    maps = rng.choice(((x, y), (np.stack([x, y], -1),)))
    result = check_resampler(rng, pyacl.remap, src, layout, *maps, relative=relative, **options)
    if planned:
        fill = options.pop("fill")
        plan = pyacl.RemapPlan(*maps, src_shape=image.shape[:2], relative=relative, **options)
        assert_same(check_resampler(rng, plan, src, layout, fill=fill), result)
    elif not far:
        rows, columns = np.indices(x.shape) * relative
        reference.assert_sampled(result[-1], image, x + columns, y + rows, **options)


def remap_plan(rng):
    remap(rng, planned=True)


def warp_affine(rng, function=pyacl.warp_affine):
    src, layout, options = some_sampling(rng)
    image, shape = as_nhwc(src, layout)[-1], some_sides(rng, least=0)
    rows = 2 if function is pyacl.warp_affine else 3
    tilt = [real(rng, -0.003, 0.003) * (rows - 2) for _ in range(2)]
    matrix = turn(
        image.shape[:2], shape, rng.choice((0, 1, real(rng, -3, 3))), rng.choice((1, real(rng, 0.1, 4))), tilt
    )
    if extreme := rng.randrange(3) == 2:
        for _ in range(rng.randint(1, 4)):
            matrix[rng.randrange(rows), rng.randrange(3)] = rng.choice((*EXTREMES, 1e308, -1e308, 5e-324))
    inverse = extreme or rng.randrange(2) == 0
    given = matrix if inverse else np.linalg.inv(matrix)
    result = check_resampler(rng, function, src, layout, given[:rows], shape=shape, inverse=inverse, **options)
    if not extreme:
        reference.assert_warped(result[-1], image, matrix, **options)


def warp_perspective(rng):
    warp_affine(rng, pyacl.warp_perspective)


def resize(rng):
    interpolation = rng.choice((*INTERPOLATIONS, "area"))
    src, layout = some_images(rng, interpolation)
    image, shape = as_nhwc(src, layout)[-1], some_sides(rng)
    box, fit = None, rng.choice(("stretch", "stretch", "contain", "cover"))
    if rng.randrange(2):
        fractions = [real(rng, 0, 0.49), real(rng, 0, 0.49), real(rng, 0.5, 1), real(rng, 0.5, 1)]
        box = tuple(np.minimum(fractions, 1) * (image.shape[1::-1] * 2))
    options = {"interpolation": interpolation, "antialias": rng.randrange(2) == 0, "box": box}
    result = check_resampler(rng, pyacl.resize, src, layout, shape, fit=fit, fill=1, **options)
    if fit == "stretch" and not (box and interpolation == "nearest"):
        reference.assert_resized(result[-1], image, **options)


def to_tensor(rng):
    src, layout = some_images(rng, "linear")
    images = as_nhwc(src, layout)
    fmt = some_format(rng, images.shape[-1])
    check_variant(rng, reference.tensor(images, fmt), pyacl.to_tensor, disguised(rng, src), fmt, layout=layout)


def from_tensor(rng):
    images = noise((rng.randint(1, 2), *some_sides(rng), rng.randint(1, 6)), seed=seed(rng))
    fmt = some_format(rng, images.shape[-1], permutation=True)
    check_variant(rng, images, pyacl.from_tensor, disguised(rng, reference.tensor(images, fmt)), fmt)


def points_and_boxes(rng):
    matrix = pyacl.rotation_matrix((real(rng, -99, 99), real(rng, -99, 99)), real(rng, -720, 720), real(rng, 0.1, 9))
    low = uniform((*some_sides(rng, least=0), 2), -99, 99, seed=seed(rng))
    moved = pyacl.transform_points(disguised(rng, low), matrix)
    assert np.allclose(pyacl.transform_points(moved, matrix, inverse=True), low)
    boxes = pyacl.transform_boxes(disguised(rng, np.concatenate([low, low + 1], -1)), matrix)
    assert np.allclose((boxes[..., :2] + boxes[..., 2:]) / 2, moved + 0.5)  # the box of a pixel surrounds its centre


def centre_crops(rng):
    (height, width), size = (rng.randint(1, 5000), rng.randint(1, 5000)), rng.randint(1, 600)
    crop = rng.randint(1, size)
    x0, y0, x1, y1 = box = pyacl.center_crop_box((height, width), size, crop)
    assert 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height
    matrix = pyacl.resize_matrix((height, width), (crop, crop), box=box)
    assert np.allclose(pyacl.transform_boxes(box, matrix), [0, 0, crop, crop], atol=1e-6)


def some_planes(rng):
    planes = noise((*rng.choice(((), (2,), (2, 2))), *some_sides(rng)), seed=seed(rng))
    return planes | np.uint8(rng.choice((0, 255))), rng.choice(("nearest_neighbor", "bilinear"))


def acl_remap(rng):
    planes, policy = some_planes(rng)
    arguments = *some_maps(rng, planes.shape[-2:], "f4")[:2], policy, "constant", rng.randrange(256)
    check_variant(rng, reference.acl_remap(planes, *arguments), acl.remap, restrided(rng, planes), *arguments)


def acl_warp_affine(rng):
    (planes, policy), shape = some_planes(rng), some_sides(rng, least=0)
    matrix = turn(planes.shape[-2:], shape, real(rng, -3, 3), real(rng, 0.1, 3))[:2].T.ravel()
    if rng.randrange(2):
        matrix[rng.randrange(6)] = rng.choice(EXTREMES[:-1])
    arguments = matrix, policy, rng.choice(("constant", "replicate")), rng.randrange(256)
    expected = reference.acl_warp_affine(planes, *arguments, shape)
    check_variant(rng, expected, acl.warp_affine, restrided(rng, planes), *arguments, shape=shape)


def acl_permute(rng):
    a = some_items(rng)
    perm = rng.sample(range(a.ndim), a.ndim)
    check_variant(rng, a.T.transpose(perm).T, acl.permute, restrided(rng, a), perm)


PROPERTIES = [
    *(transpose, channel_moves, channel_shuffle, ascontiguousarray),
    *(remap, remap_plan, warp_affine, warp_perspective, points_and_boxes),
    *(resize, to_tensor, from_tensor, centre_crops),
    *(acl_remap, acl_warp_affine, acl_permute),
]


@pytest.mark.parametrize("holds", PROPERTIES)
@given(rng=st.randoms(note_method_calls=False))
def test_property(holds, rng):
    holds(rng)
