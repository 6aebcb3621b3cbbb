# Which part of a source a resize reads, and where in the output it goes: `box`, `fit` and `anchor`.

cdef tuple FITS = ("stretch", "contain", "cover")
cdef tuple ANCHORS = ("center", "top_left")
# In pixels. A box that came through a matrix, or through float32, can miss the image's edge by a rounding error.
cdef double BOX_TOLERANCE = 0.001
cdef double FARTHEST_EDGE = 2.0**48  # beyond which float64 no longer tells parts of a pixel apart


cdef enum:
    STRETCH, CONTAIN, COVER  # indices into FITS


cdef inline double snapped(double edge, ptrdiff_t length) noexcept:
    return 0 if -BOX_TOLERANCE <= edge <= 0 else length if length <= edge <= length + BOX_TOLERANCE else edge


cdef inline bint read_edges(double first, double second, ptrdiff_t length, c.pyacl_span *span) noexcept:
    """Return False if they are not two different, usable numbers."""
    span.mirrored = second < first
    span.start, span.stop = snapped(min(first, second), length), snapped(max(first, second), length)
    span.fills_before, span.fills_after = span.start < 0, span.stop > length
    return fabs(first) <= FARTHEST_EDGE and fabs(second) <= FARTHEST_EDGE and span.start < span.stop


cdef int keep_aspect(c.pyacl_crop *crop, int fit, bint centred) except -1:
    cdef c.pyacl_span *x = &crop.x
    cdef c.pyacl_span *y = &crop.y
    # `slack` is the axis with room to spare in the output when the other, `tight`, just fits.
    cdef bint wide = (x.stop - x.start) * y.length >= (y.stop - y.start) * x.length
    cdef c.pyacl_span *tight = x if wide else y
    cdef c.pyacl_span *slack = y if wide else x
    cdef double tight_size = tight.stop - tight.start, slack_size = slack.stop - slack.start
    cdef double kept = min(slack_size * tight.length / slack.length, tight_size), margin = (tight_size - kept) / 2
    cdef ptrdiff_t inner
    if fit == CONTAIN:
        inner = min(max(round(slack_size * tight.length / tight_size), 1), slack.length)
        slack.offset, slack.length = (slack.length - inner) // 2 if centred else 0, inner
    elif centred:
        tight.start, tight.stop = tight.start + margin, tight.stop - margin
    elif tight.mirrored:
        tight.start = max(tight.stop - kept, tight.start)
    else:
        tight.stop = min(tight.start + kept, tight.stop)
    return 0


@cython.final
@cython.no_gc
cdef class _Crops:
    """The boxes of a call, and the `pyacl_crop`s that are made from them."""

    cdef ptrdiff_t height, width  # of the output
    cdef int fit
    cdef bint centred
    cdef cnp.ndarray boxes  # float64 in C order, or None for whole images
    cdef tuple leading  # the lengths of the axes that count the boxes
    cdef ptrdiff_t count  # of the boxes; whole images count as one
    cdef c.pyacl_crop *described  # in one of the next two
    cdef c.pyacl_crop one
    cdef cnp.ndarray many

    cdef int reserve(self, ptrdiff_t count) except -1:
        self.described = &self.one
        if count > 1:
            self.many = np.zeros(count * sizeof(c.pyacl_crop), np.uint8)
            self.described = <c.pyacl_crop *>self.many.data
        return 0

    cdef int place(self, ptrdiff_t n, ptrdiff_t height, ptrdiff_t width) except -1:
        """Make crop n, for a source of `height` and `width`."""
        cdef c.pyacl_crop *crop = &self.described[n]
        cdef ptrdiff_t index = n if self.count > 1 else 0
        cdef const double *box
        crop.y.length, crop.x.length = self.height, self.width
        crop.y.stop, crop.x.stop = height, width
        if self.boxes is not None:
            box = <const double *>self.boxes.data + 4 * index
            if not read_edges(box[0], box[2], width, &crop.x):
                self.refuse(index, "x0 and x1 must leave it a width, and be finite and within 2**48 pixels")
            if not read_edges(box[1], box[3], height, &crop.y):
                self.refuse(index, "y0 and y1 must leave it a height, and be finite and within 2**48 pixels")
        if self.fit != STRETCH and min(height, width, self.height, self.width) > 0:
            keep_aspect(crop, self.fit, self.centred)
        return 0

    cdef int place_all(self, ptrdiff_t height, ptrdiff_t width) except -1:
        """Make a crop of each box, for sources of one size."""
        cdef ptrdiff_t n
        self.reserve(self.count)
        for n in range(self.count):
            self.place(n, height, width)
        return 0

    cdef int refuse(self, ptrdiff_t index, str reason) except -1:
        name = f"box[{', '.join(map(str, np.unravel_index(index, self.leading)))}]" if self.leading else "box"
        raise ValueError(f"{name} is {tuple(self.boxes.reshape(-1, 4)[index].tolist())}, but {reason}")


cdef _Crops read_crops(shape, box, fit, anchor):
    cdef _Crops crops = _Crops.__new__(_Crops)
    cdef cnp.ndarray boxes
    crops.height, crops.width = read_size(shape, "shape")
    crops.fit = option_index(fit, FITS, "fit")
    crops.centred = option_index(anchor, ANCHORS, "anchor") == 0
    crops.leading, crops.count = (), 1
    if box is None:
        return crops
    boxes = _as_real_array(box, "box")
    if boxes.ndim == 1 and boxes.shape[0] == 0:  # an empty list of boxes
        boxes = boxes.reshape(0, 4)
    if boxes.ndim == 0 or boxes.shape[boxes.ndim - 1] != 4:
        raise ValueError(f"box has shape {shape_of(boxes)}, but must be four numbers (x0, y0, x1, y1), or N of those")
    crops.boxes, crops.leading, crops.count = as_doubles(boxes), shape_of(boxes)[:-1], cnp.PyArray_SIZE(boxes) // 4
    return crops


cdef tuple read_filled_size(value, str name):
    size = read_size(value, name)
    if 0 in size:
        raise ValueError(f"{name} is {value!r}, but must have at least one pixel")
    return size


cdef (double, double) scale_and_shift(const c.pyacl_span *span) noexcept:
    """Return the line that takes a coordinate of the source to one of the output."""
    cdef double scale = span.length / (span.stop - span.start) * (-1 if span.mirrored else 1)
    return scale, (0.5 - (span.stop if span.mirrored else span.start)) * scale + span.offset - 0.5


def resize_matrix(src_shape, shape, *, fit="stretch", box=None, anchor="center"):
    """Return the matrix of a `resize`, for `transform_points` and `transform_boxes`.

    Parameters
    ----------
    src_shape, shape : (int, int)
        The (height, width) of the source and of the result.
    fit, box, anchor
        As in `resize`.

    Returns
    -------
    ndarray
        3x3, source to output. N boxes give (N, 3, 3).

    Examples
    --------
    >>> letterbox = pyacl.resize_matrix((720, 1280), (640, 640), fit="contain")
    >>> pyacl.transform_boxes([[0, 140, 320, 500]], letterbox, inverse=True)
    array([[  0.,   0., 640., 720.]])
    """
    height, width = read_filled_size(src_shape, "src_shape")
    cdef _Crops crops = read_crops(read_filled_size(shape, "shape"), box, fit, anchor)
    cdef cnp.ndarray matrices = np.zeros((*crops.leading, 3, 3))
    cdef double *matrix
    cdef ptrdiff_t n
    crops.place_all(height, width)
    for n in range(crops.count):
        matrix = <double *>matrices.data + 9 * n
        matrix[0], matrix[2] = scale_and_shift(&crops.described[n].x)
        matrix[4], matrix[5] = scale_and_shift(&crops.described[n].y)
        matrix[8] = 1
        if not (isfinite(matrix[2]) and isfinite(matrix[5])):
            crops.refuse(n, "must be large enough to tell its edges apart")
    return matrices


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
