# remap and the warps.

cdef tuple BORDERS = ("constant", "edge", "reflect", "symmetric", "wrap", "transparent")


cdef struct Method:
    c.pyacl_interpolation interpolation
    c.pyacl_border border_y, border_x


cdef Method read_method(interpolation, border) except *:
    cdef int kind = option_index(interpolation, INTERPOLATIONS, "interpolation"), y, x
    if not isinstance(border, (tuple, list)):
        y = x = option_index(border, BORDERS, "border")
    elif len(border) == 2:
        y, x = [option_index(name, BORDERS[:-1], "each of a pair in border") for name in border]
    else:
        raise ValueError(f"border is {border!r}, but must be one name or a (y, x) pair of names")
    return Method(<c.pyacl_interpolation>kind, <c.pyacl_border>y, <c.pyacl_border>x)


cdef ptrdiff_t paired_count(ptrdiff_t images, Transform transform) except -1:
    cdef ptrdiff_t count = broadcast_length(images, transform.count)
    if count < 0:
        what = "matrices in matrix" if transform.described.kind == c.PYACL_MATRICES else "maps in map_x"
        raise ValueError(f"src has {images} images for {transform.count} {what}, but they must pair up, or one be 1")
    return count


cdef int fit_to_transform(c.pyacl_images *like, int layout, Transform transform, shape) except -1:
    """Turn the source's lengths into the result's, and return the result's layout. `shape` is for warps."""
    like.count = paired_count(like.count, transform)
    if transform.described.kind != c.PYACL_MATRICES:
        like.height, like.width = transform.height, transform.width
    elif shape is not None:
        like.height, like.width = read_size(shape, "shape")
    return layout % NHW + NHW if transform.batched else layout


cdef object sample(cnp.ndarray source, int layout, Transform transform, shape, Method method, fill, to, out):
    """Check the remaining arguments, and run the sampling engine. `shape` is for warps."""
    cdef c.pyacl_sampling call
    cdef c.pyacl_images like = describe(source, axes_of(layout))
    cdef bint warp = transform.described.kind == c.PYACL_MATRICES, succeeded
    if method.border_x == c.PYACL_TRANSPARENT and (out is None or to is not None):
        raise ValueError("border='transparent' blends into out, so it needs out and cannot be used with to")
    cdef bytes pixel = read_fill(fill, source, like.channels)
    cdef int result_layout = fit_to_transform(&like, layout, transform, shape)
    cdef Result result = prepare_result(source, like, result_layout, warp and shape is None, to, out)
    if cnp.PyArray_SIZE(result.array) == 0:
        return result.returned(out)

    if out is not None:
        source = apart_from(source, result.array)
        transform.keep_apart_from(result.array)
    call.source.images = describe(source, axes_of(layout))
    require_pixels(&call.source.images, source)
    call.transform, call.output, call.fill = transform.described, result.output, <const uint8_t *><const char *>pixel
    call.interpolation, call.border_y, call.border_x = method.interpolation, method.border_y, method.border_x
    resolve_threads()
    if cnp.PyArray_SIZE(result.array) <= SMALL_CALL_VALUES:
        succeeded = c.pyacl_sample(&call)
    else:
        with nogil:
            succeeded = c.pyacl_sample(&call)
    require_memory(succeeded)
    return result.returned(out)


def remap(
    src, map_x, map_y=None, *, relative=False, interpolation="linear", border="constant", fill=0, layout=None, to=None,
    out=None,
):
    """Resample an image at the positions that maps give: ``result[i, j] = src(map_x[i, j], map_y[i, j])``.

    The centre of the pixel in row i, column j is at x = j, y = i. A NaN or infinite coordinate gives `fill`.

    Parameters
    ----------
    src : array_like
        An image or a batch. Nearest takes bool and every number type; the other interpolations take 8-, 16- and
        32-bit integers, float16, float32 and float64.
    map_x, map_y : array_like
        Two real arrays that broadcast to (h, w) or (N, h, w); or `map_x` alone, (h, w, 2) or (N, h, w, 2) of (x, y);
        or OpenCV's fixed-point pair. N maps pair with N images, or cut N results out of one.
    relative : bool
        The maps are offsets from each output pixel's own position, as optical flow is.
    interpolation : {"linear", "nearest", "cubic", "catmull_rom"}
        Nearest rounds an exact half up. Cubic is Keys' kernel with a = -0.75, and Catmull-Rom with a = -0.5.
    border : {"constant", "edge", "reflect", "symmetric", "wrap", "transparent"} or a (y, x) pair
        What lies beyond the image, as `np.pad` names it. Transparent takes the pixel already in `out` as the fill.
    fill : number or sequence of numbers
        The constant border: one value, or one per source channel.
    layout : {"HW", "HWC", "CHW", "NHW", "NHWC", "NCHW"}, optional
        Needed unless `src` has 2 axes, or a last axis of at most 4 channels.
    to : TensorFormat, optional
        Gives ``to_tensor(result, to)`` in the same pass.
    out : ndarray or torch.Tensor, optional
        Where to write the result.

    Returns
    -------
    ndarray
        The layout and dtype of `src` at the maps' size, or `out`.

    Examples
    --------
    >>> pyacl.remap(np.array([[0, 100]], np.uint8), [[0.25, 1, 5]], [[0]], fill=7)
    array([[ 25, 100,   7]], dtype=uint8)
    """
    cdef Method method = read_method(interpolation, border)
    cdef cnp.ndarray source = as_image(src, method.interpolation)
    return sample(source, read_layout(source, layout), read_maps(map_x, map_y, relative), None, method, fill, to, out)


def warp_affine(
    src, matrix, *, shape=None, inverse=False, interpolation="linear", border="constant", fill=0, layout=None, to=None,
    out=None,
):
    """Rotate, scale, shear or shift an image. It does not antialias; `resize` does.

    Parameters
    ----------
    src : array_like
        An image or a batch, as in `remap`.
    matrix : array_like
        2x3, or 3x3 with a last row of (0, 0, 1), from source (x, y) to output (x, y). N matrices pair with N images,
        or cut N results out of one.
    shape : (int, int), optional
        The result's (height, width). By default that of `out`, else that of `src`.
    inverse : bool
        `matrix` maps output to source instead.
    interpolation, border, fill, layout, to, out
        As in `remap`.

    Returns
    -------
    ndarray
        The layout and dtype of `src`, or `out`.

    Examples
    --------
    >>> pyacl.warp_affine(np.array([[1, 2, 3]], np.uint8), [[1, 0, 1], [0, 1, 0]], border="wrap")
    array([[3, 1, 2]], dtype=uint8)
    """
    cdef Method method = read_method(interpolation, border)
    cdef cnp.ndarray source = as_image(src, method.interpolation)
    cdef int index = read_layout(source, layout)
    return sample(source, index, read_matrices(matrix, True, inverse), shape, method, fill, to, out)


def warp_perspective(
    src, matrix, *, shape=None, inverse=False, interpolation="linear", border="constant", fill=0, layout=None, to=None,
    out=None,
):
    """Apply a homography to an image. A pixel whose denominator is zero gets `fill`.

    Parameters
    ----------
    src : array_like
        An image or a batch, as in `remap`.
    matrix : array_like
        3x3, from source (x, y, 1) to output. N matrices pair with N images, or cut N results out of one.
    shape, inverse
        As in `warp_affine`.
    interpolation, border, fill, layout, to, out
        As in `remap`.

    Returns
    -------
    ndarray
        The layout and dtype of `src`, or `out`.

    Examples
    --------
    >>> ramp = np.array([[0, 60, 120]], np.uint8)
    >>> pyacl.warp_perspective(ramp, [[1, 0, 0], [0, 1, 0], [0.5, 0, 1]], inverse=True)
    array([[ 0, 40, 60]], dtype=uint8)
    """
    cdef Method method = read_method(interpolation, border)
    cdef cnp.ndarray source = as_image(src, method.interpolation)
    return sample(source, read_layout(source, layout), read_homographies(matrix, inverse), shape, method, fill, to, out)


cdef Transform read_homographies(matrix, inverse):
    cdef cnp.ndarray given = _as_real_array(matrix, "matrix")
    if not (2 <= given.ndim <= 3 and given.shape[given.ndim - 2] == given.shape[given.ndim - 1] == 3):
        raise ValueError(f"matrix has shape {shape_of(given)}, but must be 3x3, or N of those")
    return read_matrices(given, False, inverse)
