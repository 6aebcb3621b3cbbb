"""The contract's arithmetic in plain NumPy. Images here are (H, W, C)."""

import numpy as np

COORDINATE_BOUND = {"f8": 1e-7, "other": 2.0**-12}
FLOAT_BOUNDS = {2: 1e-3, 4: 1e-5, 8: 1e-12}  # by item size, relative to the largest tap
INTEGER_BOUND = 0.6
KEYS = {"cubic": -0.75, "catmull_rom": -0.5}
RADII = {"linear": 1, "cubic": 2, "catmull_rom": 2, "lanczos3": 3, "lanczos4": 4}


def shuffled(a, groups, axis):
    per_group = a.shape[axis] // groups
    source = np.empty(a.shape[axis], np.intp)
    for g in range(groups):
        source[np.arange(per_group) * groups + g] = g * per_group + np.arange(per_group)
    return a.take(source, axis)


def keys(distance, a):
    t = np.abs(distance)
    near, far = ((a + 2) * t - (a + 3)) * t * t + 1, a * (t - 1) * (t - 2) ** 2
    return np.where(t < 1, near, np.where(t < 2, far, 0))


def lanczos(distance, lobes):
    is_zero = (np.abs(distance) >= lobes) | ((distance == np.rint(distance)) & (distance != 0))
    return np.where(is_zero, 0, np.sinc(distance) * np.sinc(distance / lobes))


def kernel(distance, interpolation):
    if interpolation.startswith("lanczos"):
        return lanczos(distance, RADII[interpolation])
    return np.maximum(1 - np.abs(distance), 0) if interpolation == "linear" else keys(distance, KEYS[interpolation])


def fold(index, length, border):
    """Return the pixel that a whole coordinate reads, or `length` for the fill."""
    if border == "edge":
        index = np.clip(index, 0, length - 1)
    elif border == "wrap":
        index = index % length
    elif border == "reflect":
        index = index % max(2 * length - 2, 1)
        index = np.minimum(index, 2 * length - 2 - index)
    elif border == "symmetric":
        index = index % (2 * length)
        index = np.minimum(index, 2 * length - 1 - index)
    else:
        index = np.where((index >= 0) & (index < length), index, length)
    return index.astype(np.intp)


def taps(coordinate, length, interpolation, border):
    """Return indices and weights, with the taps along a new first axis."""
    whole = np.floor(coordinate)
    fraction = coordinate - whole
    if interpolation == "nearest":
        return fold(whole + (fraction >= 0.5), length, border)[None], np.ones((1, *whole.shape))
    offsets = np.arange(1 - RADII[interpolation], 1 + RADII[interpolation]).reshape(-1, *(1,) * whole.ndim)
    weights = kernel(fraction - offsets, interpolation)
    if interpolation.startswith("lanczos"):
        weights /= weights.sum(0)
    return fold(whole + offsets, length, border), weights


def sample(image, x, y, interpolation="linear", border="constant", fill=0):
    """Return the values at (x, y), unrounded, and the largest tap of each. `fill` may differ from pixel to pixel."""
    x, y = np.broadcast_arrays(np.asarray(x, np.float64), np.asarray(y, np.float64))
    border_y, border_x = (border, border) if isinstance(border, str) else border
    height, width, _ = image.shape
    lost = ~(np.isfinite(x) & np.isfinite(y))
    columns, across = taps(np.where(lost, 0, x), width, interpolation, border_x)
    rows, down = taps(np.where(lost, 0, y), height, interpolation, border_y)
    rows, fill = rows[:, None], np.asarray(fill).astype(image.dtype)
    outside = (rows == height) | (columns == width) | lost
    values = np.where(outside[..., None], fill, image[rows % height, columns % width])
    if interpolation == "nearest":
        return values[0, 0], 0
    weights = (down[:, None] * across)[..., None]
    values = values.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        blend = np.where(weights == 0, 0, values * weights).sum((0, 1))
    return np.where(lost[..., None], fill, blend), np.where(np.isfinite(values), np.abs(values), 0).max((0, 1))


def assert_accurate(result, exact, largest_tap, slack=0.0):
    """Hold a blend to the bound for its dtype, plus `slack`."""
    assert result.shape == exact.shape
    if result.dtype.kind == "f":
        limits = np.finfo(result.dtype)
        bound = FLOAT_BOUNDS[result.itemsize] * largest_tap + float(limits.smallest_subnormal)
    else:
        limits = np.iinfo(result.dtype)
        bound, exact = INTEGER_BOUND, np.clip(exact, limits.min, limits.max)
    result = result.astype(np.float64)
    with np.errstate(invalid="ignore"):
        right = (np.abs(result - exact) <= bound + slack) | (result == exact) | (np.isnan(result) & np.isnan(exact))
    if not right.all():
        first = tuple(np.argwhere(~right)[0].tolist())
        raise AssertionError(f"{(~right).sum()} of {right.shape} miss, at {first} {result[first]} for {exact[first]}")


def assert_sampled(result, image, x, y, interpolation="linear", **options):
    """Check a result against exact coordinates."""
    exact, largest_tap = sample(image, x, y, interpolation, **options)
    assert result.dtype == image.dtype.newbyteorder("=")
    if interpolation == "nearest":
        np.testing.assert_array_equal(result, exact)
    else:
        assert_accurate(result, exact, largest_tap)


def warp_coordinates(to_source, shape):
    v, u = np.indices(shape, np.float64)
    x, y, *w = [a * u + b * v + c for a, b, c in np.asarray(to_source, np.float64)]
    with np.errstate(all="ignore"):
        return (x / w[0], y / w[0]) if w else (x, y)


def assert_warped(result, image, to_source, interpolation="linear", **options):
    assert_near(result, image, *warp_coordinates(to_source, result.shape[:2]), interpolation, **options)


def assert_near(result, image, x, y, interpolation="linear", **options):
    """Check a result whose coordinates may be off by the bound, wherever the contract gives one."""
    bounded = ~(np.isfinite(x) & np.isfinite(y) & (np.maximum(abs(x), abs(y)) > 2**15 + min(image.shape[:2])))
    error = COORDINATE_BOUND["f8" if image.dtype == "f8" and interpolation != "nearest" else "other"]
    dx, dy = error * np.array([[0, -1, 1, -1, 1], [0, -1, -1, 1, 1]]).reshape(2, 5, 1, 1)
    around, largest_tap = sample(image, x + dx, y + dy, interpolation, **options)
    assert result.dtype == image.dtype.newbyteorder("=")
    if interpolation == "nearest":
        assert (result == around).all(-1).any(0)[bounded].all()
    else:
        slack = np.where(bounded[..., None], np.abs(around - around[0]).max(0) * 1.01, np.inf)
        assert_accurate(result, around[0], largest_tap.max(0), slack)


def resize_weights(length, count, start, stop, interpolation, antialias):
    """Return the (count, length) matrix that resizes the interval [start, stop) of one axis."""
    scale = (stop - start) / count
    pixels, outputs = np.arange(length), np.arange(count)[:, None]
    if interpolation == "area":
        low = start + outputs * scale
        weights = np.maximum(np.minimum(pixels + 1, low + scale) - np.maximum(pixels, low), 0)
    elif antialias:
        weights = kernel((pixels + 0.5 - start - (outputs + 0.5) * scale) / max(scale, 1), interpolation)
    else:
        indices, factors = taps(start + (outputs + 0.5) * scale - 0.5, length, interpolation, "edge")
        weights = ((indices == pixels) * factors).sum(0)
    return weights / weights.sum(1, keepdims=True)


def resized(image, shape, interpolation="linear", antialias=True, box=None):
    """Return the values unrounded, except between the two passes over an antialiased 8-bit image."""
    height, width, _ = image.shape
    x0, y0, x1, y1 = (0, 0, width, height) if box is None else box
    across = resize_weights(width, shape[1], x0, x1, interpolation, antialias) @ image.astype(np.float64)
    if antialias and image.itemsize == 1 and interpolation != "area":
        across = np.clip(np.floor(across + 0.5), np.iinfo(image.dtype).min, np.iinfo(image.dtype).max)
    return np.tensordot(resize_weights(height, shape[0], y0, y1, interpolation, antialias), across, 1)


def assert_resized(result, image, interpolation="linear", antialias=True, box=None):
    assert result.dtype == image.dtype.newbyteorder("=")
    if interpolation == "nearest":
        rows, columns = [
            (2 * np.arange(m) + 1) * n // (2 * m) for m, n in zip(result.shape[:2], image.shape, strict=False)
        ]
        np.testing.assert_array_equal(result, image[rows][:, columns])
        return
    exact = resized(image, result.shape[:2], interpolation, antialias, box)
    # Between two rounded passes, a value near a half may round either way, and a cubic then magnifies that.
    slack = 0 if image.dtype.kind == "f" else 1.4 if antialias and image.itemsize == 1 else 0.4
    assert_accurate(result, exact, np.abs(image.astype(np.float64)).max(), slack)


def tensor(images, fmt):
    """Return (N, H, W, C) images in a `TensorFormat`, with the N axis."""
    picked = images if fmt.channels is None else images[..., list(fmt.channels)]
    mean, std = np.asarray(fmt.mean, np.float64), np.asarray(fmt.std, np.float64)
    with np.errstate(all="ignore"):
        values = picked.astype(np.float32) * np.float32(fmt.scale / std) + np.float32(-mean / std)
        values = narrowed(values, fmt.dtype)
    return values.transpose(0, 3, 1, 2) if "CHW" in fmt.layout else values


def narrowed(values, dtype):
    if np.dtype(dtype).kind in "iu":
        values = np.clip(np.rint(np.where(np.isnan(values), 0, values)), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)


def acl_pixels(planes, i, j, border_mode, value):
    height, width = planes.shape[-2:]
    inside = (i >= 0) & (i < width) & (j >= 0) & (j < height)
    rows, columns = [np.clip(np.nan_to_num(k), 0, n - 1).astype(np.intp) for k, n in ((j, height), (i, width))]
    return np.where(inside | (border_mode == "replicate"), planes[..., rows, columns], value).astype(np.float32)


def acl_corners(planes, x, y, border_mode, value):
    i, j = np.floor(x), np.floor(y)
    corners = [acl_pixels(planes, i + di, j + dj, border_mode, value) for dj in (0, 1) for di in (0, 1)]
    return *corners, x - i, 1 - (x - i), y - j, 1 - (y - j)


def acl_remap(planes, x, y, policy, border_mode="constant", value=0):
    if policy == "nearest_neighbor":
        return acl_pixels(planes, np.trunc(x), np.trunc(y), border_mode, value).astype(np.uint8)
    height, width = planes.shape[-2:]
    x, y = [np.clip(np.where(np.isnan(k), np.float32(-1), k), -1, n) for k, n in ((x, width), (y, height))]
    p, q, r, s, fx, gx, fy, gy = acl_corners(planes, x, y, border_mode, value)
    return (((p * (gx * gy) + q * (fx * gy)) + r * (gx * fy)) + s * (fx * fy)).astype(np.uint8)


def acl_warp_affine(planes, matrix, policy, border_mode="constant", value=0, shape=None):
    a, d, b, e, c, f = [np.float32(f"{float(np.float32(number)):g}") for number in matrix[:6]]
    v, u = np.indices(planes.shape[-2:] if shape is None else shape).astype(np.float32)
    x, y = u * a + (v * b + c), u * d + (v * e + f)
    if policy == "nearest_neighbor":
        return acl_pixels(planes, np.floor(x), np.floor(y), border_mode, value).astype(np.uint8)
    p, q, r, s, fx, gx, fy, gy = acl_corners(planes, x, y, border_mode, value)
    return ((((p * gx) * gy + (q * fx) * gy) + (r * gx) * fy) + (s * fx) * fy).astype(np.uint8)
