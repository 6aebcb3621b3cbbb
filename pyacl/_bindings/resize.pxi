# resize, and the geometry that takes points and boxes through it.

cdef tuple RESIZE_INTERPOLATIONS = (*INTERPOLATIONS, "area")
cdef tuple FITS = ("stretch", "contain", "cover")


cdef int fit_spans(ptrdiff_t height, ptrdiff_t width, box, fit, c.pyacl_span *y, c.pyacl_span *x) except -1:
    """Complete spans that have the output's lengths, for a source of `height` and `width`."""
    cdef str mode = FITS[option_index(fit, FITS, "fit")]
    x.start, y.start, x.stop, y.stop, x.offset, y.offset = 0, 0, width, height, 0, 0
    if box is not None:
        x.start, y.start, x.stop, y.stop = _as_finite_numbers(box, "box", 4, "four finite numbers (x0, y0, x1, y1)")
        if not (0 <= x.start < x.stop <= width and 0 <= y.start < y.stop <= height):
            raise ValueError(f"box is {box!r}, but must have x0 < x1 and y0 < y1 inside (0, 0, {width}, {height})")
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
        The region x0, y0, x1, y1 to resize, in pixel edges. It may be fractional, and taps may read beyond it.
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
    call.interpolation = <c.pyacl_interpolation>option_index(interpolation, RESIZE_INTERPOLATIONS, "interpolation")
    call.antialias = as_flag(antialias, "antialias")
    cdef cnp.ndarray source = as_image(src, call.interpolation)
    cdef int index = read_layout(source, layout)
    cdef c.pyacl_images like = describe(source, axes_of(index))
    cdef bytes pixel = read_fill(fill, source, like.channels)
    cdef ptrdiff_t height = like.height, width = like.width
    like.height, like.width = read_size(shape, "shape")
    call.y.length, call.x.length = like.height, like.width
    fit_spans(height, width, box, fit, &call.y, &call.x)
    cdef Result result = prepare_result(source, like, index, False, to, out)
    if cnp.PyArray_SIZE(result.array) == 0:
        return result.returned(out)

    source = apart_from(source, result.array)
    call.source.images, call.output = describe(source, axes_of(index)), result.output
    call.fill = <const uint8_t *><const char *>pixel
    require_pixels(&call.source.images, source)
    resolve_threads()
    if max(cnp.PyArray_SIZE(source), cnp.PyArray_SIZE(result.array)) <= SMALL_CALL_VALUES:
        succeeded = c.pyacl_resize(&call)
    else:
        with nogil:
            succeeded = c.pyacl_resize(&call)
    require_memory(succeeded)
    return result.returned(out)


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
        side = as_integer(resize, "resize")
        resize = (side, int(side * width / height)) if height <= width else (int(side * height / width), side)
    rows, columns = read_filled_size(resize, "resize")
    crop_rows, crop_columns = read_filled_size((crop, crop) if np.ndim(crop) == 0 else crop, "crop")
    if crop_rows > rows or crop_columns > columns:
        raise ValueError(f"crop is {crop!r}, but must fit in the resized image of {rows, columns}")
    top, left = round((rows - crop_rows) / 2), round((columns - crop_columns) / 2)
    right, bottom = left + crop_columns, top + crop_rows
    return left * width / columns, top * height / rows, right * width / columns, bottom * height / rows
