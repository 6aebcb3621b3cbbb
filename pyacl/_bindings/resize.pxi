# resize, and the geometry that takes points and boxes through it.

cdef tuple RESIZE_INTERPOLATIONS = ("nearest", "linear", "cubic", "catmull_rom", "area")
cdef tuple FITS = ("stretch", "contain", "cover")
# In pixels. A box that came through a matrix, or through float32, can miss the image's edge by a rounding error.
cdef double BOX_TOLERANCE = 0.001


cdef double edge_within(double edge, ptrdiff_t length, str name) except? -1:
    if not -BOX_TOLERANCE <= edge <= length + BOX_TOLERANCE:
        raise ValueError(f"box has {name} = {edge!r}, but that must be from 0 to {length}, inside the image")
    return min(max(edge, 0), length)


cdef int read_edges(double start, double stop, ptrdiff_t length, str axis, c.pyacl_span *span) except -1:
    span.start, span.stop = edge_within(start, length, axis + "0"), edge_within(stop, length, axis + "1")
    if span.start >= span.stop:
        raise ValueError(
            f"box has {axis}0 = {start!r} and {axis}1 = {stop!r}, but must have {axis}0 < {axis}1 inside the image"
        )
    return 0


cdef int fit_spans(ptrdiff_t height, ptrdiff_t width, box, fit, c.pyacl_span *y, c.pyacl_span *x) except -1:
    """Complete spans that have the output's lengths, for a source of `height` and `width`."""
    cdef str mode = FITS[option_index(fit, FITS, "fit")]
    x.start, y.start, x.stop, y.stop, x.offset, y.offset = 0, 0, width, height, 0, 0
    x.centres = y.centres = NULL
    if box is not None:
        x0, y0, x1, y1 = _as_finite_numbers(box, "box", 4, "four finite numbers (x0, y0, x1, y1)")
        read_edges(x0, x1, width, "x", x)
        read_edges(y0, y1, height, "y", y)
    if mode == "stretch" or min(height, width, x.length, y.length) == 0:
        return 0
    # `slack` is the axis with room to spare in the output when the other, `tight`, just fits.
    cdef bint wide = (x.stop - x.start) * y.length >= (y.stop - y.start) * x.length
    cdef c.pyacl_span *tight = x if wide else y
    cdef c.pyacl_span *slack = y if wide else x
    cdef double tight_size = tight.stop - tight.start, slack_size = slack.stop - slack.start, margin
    cdef ptrdiff_t inner
    if mode == "contain":
        inner = min(max(round(slack_size * tight.length / tight_size), 1), slack.length)
        slack.offset, slack.length = (slack.length - inner) // 2, inner
    else:
        margin = max((tight_size - slack_size * tight.length / slack.length) / 2, 0)
        tight.start, tight.stop = tight.start + margin, tight.stop - margin
    return 0


cdef bint resize_stack(_Stack stack, const c.pyacl_resizing *call) noexcept:
    cdef bint succeeded = True
    with nogil:
        while succeeded and stack.advance():
            succeeded = c.pyacl_resize(call)
    return succeeded


def resize(
    src, shape, *, interpolation="linear", antialias=True, fit="stretch", box=None, fill=0, layout=None, to=None,
    out=None,
):
    """Resize an image, aligning pixel areas. Channels are independent: alpha is not premultiplied.

    Parameters
    ----------
    src : array_like
        An image or a batch, as in `remap`.
    shape : (int, int)
        The result's (height, width).
    interpolation : {"linear", "nearest", "cubic", "catmull_rom", "area"}
        Area is the mean over each output pixel's footprint. Of n pixels, nearest's output i of m reads
        ``(2i + 1) * n // (2m)``. Neither depends on `antialias`.
    antialias : bool
        Widen the filter by the shrink factor, as Pillow does. Without it, the result is plain interpolation with the
        edge border, as ``cv2.resize`` gives.
    fit : {"stretch", "contain", "cover"}
        Contain keeps the aspect ratio and pads evenly with `fill` (a letterbox); cover keeps it and crops evenly.
    box : (float, float, float, float), optional
        The region x0, y0, x1, y1 to resize, in pixel edges. It may be fractional, and taps may read beyond it. An
        edge up to 0.001 pixel outside the image is moved onto it.
    fill, layout, to, out
        As in `remap`.

    Returns
    -------
    ndarray
        The layout and dtype of `src`, or `out`.

    Examples
    --------
    >>> pyacl.resize(np.array([[240, 0, 0, 0]], np.uint8), (1, 1), interpolation="area")
    array([[60]], dtype=uint8)
    """
    cdef c.pyacl_resizing call
    cdef bint succeeded
    call.interpolation = read_interpolation(interpolation, RESIZE_INTERPOLATIONS)
    call.antialias = as_flag(antialias, "antialias")
    cdef _Source source = read_source(src, layout, call.interpolation)
    cdef bytes fill_bytes = read_fill(fill, source)
    cdef Extent extent = extent_of(source)
    extent.height, extent.width = read_size(shape, "shape")
    call.y.length, call.x.length = extent.height, extent.width
    fit_spans(source.described.images.height, source.described.images.width, box, fit, &call.y, &call.x)
    cdef _Result result = read_result(source, extent, to, out)
    if not result.begin(source):
        return result.finish()

    source.require_pixels()
    call.source, call.output, call.fill = source.described, result.described, <const uint8_t *><const char *>fill_bytes
    if result.leading is not None:
        succeeded = resize_stack(stack_over(source, result, &call.source.images, &call.output.images), &call)
    elif max(cnp.PyArray_SIZE(source.array), cnp.PyArray_SIZE(result.array)) <= SMALL_CALL_VALUES:
        succeeded = c.pyacl_resize(&call)
    else:
        with nogil:
            succeeded = c.pyacl_resize(&call)
    require_memory(succeeded)
    return result.finish()


cdef tuple read_filled_size(value, str name):
    size = read_size(value, name)
    if 0 in size:
        raise ValueError(f"{name} is {value!r}, but must have at least one pixel")
    return size


def resize_matrix(src_shape, shape, *, fit="stretch", box=None):
    """Return the matrix of a `resize`, for `transform_points` and `transform_boxes`.

    Parameters
    ----------
    src_shape, shape : (int, int)
        The (height, width) of the source and of the result.
    fit, box
        As in `resize`.

    Returns
    -------
    ndarray
        3x3, source to output.

    Examples
    --------
    >>> letterbox = pyacl.resize_matrix((720, 1280), (640, 640), fit="contain")
    >>> pyacl.transform_boxes([[0, 140, 320, 500]], letterbox, inverse=True)
    array([[  0.,   0., 640., 720.]])
    """
    cdef c.pyacl_span x, y
    height, width = read_filled_size(src_shape, "src_shape")
    y.length, x.length = read_filled_size(shape, "shape")
    fit_spans(height, width, box, fit, &y, &x)
    if x.stop == x.start or y.stop == y.start:
        raise ValueError(f"box is {box!r}, but must be large enough to tell its edges apart")
    cdef double across = x.length / (x.stop - x.start), down = y.length / (y.stop - y.start)
    return np.array([
        [across, 0, (0.5 - x.start) * across + x.offset - 0.5],
        [0, down, (0.5 - y.start) * down + y.offset - 0.5],
        [0, 0, 1],
    ])


def center_crop_box(src_shape, resize=256, crop=224):
    """Return the box of the source that torchvision's ``Resize(resize)`` and then ``CenterCrop(crop)`` keep.

    An odd margin is halved and rounded to even, as in torchvision. The image processors of transformers round it down,
    which moves their crop by one pixel for about a quarter of all sizes.

    Parameters
    ----------
    src_shape : (int, int)
        The source's (height, width).
    resize : int or (int, int)
        What the shorter side is resized to, or the (height, width).
    crop : int or (int, int)
        The side, or the (height, width), of the crop. It must fit in the resized image.

    Returns
    -------
    tuple of float
        x0, y0, x1, y1, for the `box` of `resize`.

    Examples
    --------
    >>> pyacl.center_crop_box((512, 1024))
    (288.0, 32.0, 736.0, 480.0)
    """
    height, width = read_filled_size(src_shape, "src_shape")
    if np.ndim(resize) == 0:
        side, _ = read_filled_size((resize, resize), "resize")
        resize = (side, int(side * width / height)) if height <= width else (int(side * height / width), side)
    rows, columns = read_filled_size(resize, "resize")
    crop_rows, crop_columns = read_filled_size((crop, crop) if np.ndim(crop) == 0 else crop, "crop")
    if crop_rows > rows or crop_columns > columns:
        raise ValueError(f"crop is {crop!r}, but must fit in the resized image of {rows, columns}")
    top, left = round((rows - crop_rows) / 2), round((columns - crop_columns) / 2)
    right, bottom = left + crop_columns, top + crop_rows
    return left * width / columns, top * height / rows, right * width / columns, bottom * height / rows
