# pyacl.cv2's cvtColor.

cdef object cv_reordered(bint strict, src, dst, bint from_grey, bint swaps, ptrdiff_t channels):
    """Make 3 or 4 channels of 1, 3 or 4, with red and blue changing places if `swaps`. A new alpha is opaque."""
    cdef c.pyacl_reordering call
    cdef cnp.ndarray array = cv_source(strict, src, CV_COLOURED, &call.source)
    cdef ptrdiff_t given = call.source.channels
    if not cv_type_bit(array) & CV_COLOURED:
        raise ValueError(f"src has dtype {array.descr}, which is not supported: it must be uint8, uint16 or float32")
    if given != 1 and (from_grey or not 3 <= given <= 4):
        raise ValueError(f"src has {given} channels, but this code needs {'1' if from_grey else '1, 3 or 4'}")
    cdef cnp.npy_intp[3] shape = [call.source.height, call.source.width, channels]
    out = cv_usable_dst(strict, dst, shape, array.descr)
    cdef cnp.ndarray result = cv_target(out, shape, array.descr, &call.output), written = result
    if cnp.PyArray_SIZE(result) == 0:
        return finished(result, out)

    # The kernel takes packed pixels, and can work in place.
    if not cv_is_packed(&call.output):
        written = cv_target(None, shape, array.descr, &call.output)
    cdef bint in_place = cv_is_in_place(&call.source, &call.output)
    if not cv_is_packed(&call.source) or (may_overlap(array, written) and not in_place):
        array = permuted_copy(array, NULL, None)
        cv_describe(array, &call.source)
    for i in range(3):
        call.channels[i] = 0 if given == 1 else 2 - i if swaps else i
    call.channels[3] = 3 if given == 4 else c.PYACL_CONSTANT_CHANNEL
    cv_store(1 if call.source.type == c.PYACL_F32 else 65535, call.source.type, call.source.item_bytes, call.constant)
    cdef bint succeeded
    resolve_threads()
    if cnp.PyArray_NBYTES(result) <= SMALL_CALL_BYTES:
        succeeded = c.pyacl_reorder(&call)
    else:
        with nogil:
            succeeded = c.pyacl_reorder(&call)
    require_memory(succeeded)
    if written is not result:
        copy_permuted(written, NULL, result, fresh=False)
    return finished(result, out)


cdef enum:
    CV_COLOUR, CV_GREY  # what a colour code reads
    CV_ANALOG  # (H, W, 3), in the factors of analogue television
    CV_PAIRS, CV_PLANES  # (H * 3 / 2, W): the luma, and then chroma that is halved both ways
    CV_LUMA_FIRST, CV_CHROMA_FIRST  # (H, W, 2), with chroma that is halved across


cdef void cv_find_planes(const c.pyacl_images *images, int packing, c.pyacl_yuv *yuv) noexcept:
    """Describe the planes of a frame, with U first. One of CV_PLANES must be dense."""
    cdef ptrdiff_t row = images.row_stride, step = images.pixel_stride, next_channel = images.channel_stride
    cdef const uint8_t *first = images.data
    cdef const uint8_t *below = first + images.height // 3 * 2 * row
    yuv.y = c.pyacl_plane(data=first, row_stride=row, step=step)
    yuv.x_shift, yuv.y_shift = packing != CV_ANALOG, packing == CV_PAIRS or packing == CV_PLANES
    if packing == CV_ANALOG:
        yuv.u = c.pyacl_plane(data=first + next_channel, row_stride=row, step=step)
        yuv.v = c.pyacl_plane(data=first + 2 * next_channel, row_stride=row, step=step)
    elif packing == CV_PLANES:
        yuv.u = c.pyacl_plane(data=below, row_stride=row // 2, step=1)
        yuv.v = c.pyacl_plane(data=below + images.height // 3 * (row // 2), row_stride=row // 2, step=1)
    else:
        if packing == CV_CHROMA_FIRST:
            yuv.y.data += next_channel
        first = below if packing == CV_PAIRS else first + next_channel if packing == CV_LUMA_FIRST else first
        yuv.u = c.pyacl_plane(data=first, row_stride=row, step=2 * step)
        yuv.v = c.pyacl_plane(data=first + step, row_stride=row, step=2 * step)


cdef object cv_from_yuv(bint strict, src, dst, int packing, bint v_first, bint to_bgr):
    cdef c.pyacl_images stored
    cdef cnp.ndarray array = cv_source(strict, src, CV_COLOURED, &stored)
    cdef bint is_stacked = packing == CV_PAIRS or packing == CV_PLANES
    if cnp.PyArray_TYPE(array) != cnp.NPY_UINT8:
        raise ValueError(f"src has dtype {array.descr}, which is not supported: YUV must be uint8")
    if packing == CV_ANALOG and stored.channels != 3:
        raise ValueError(f"src has shape {shape_of(array)}, but this code needs (H, W, 3)")
    cdef bint is_whole = stored.width % 2 == 0 and not (is_stacked and stored.height % 3)
    if packing != CV_ANALOG and not (is_whole and stored.channels == (1 if is_stacked else 2)):
        expected = "(H * 3 / 2, W), with H and W even" if is_stacked else "(H, W, 2), with W even"
        raise ValueError(f"src has shape {shape_of(array)}, but this code needs {expected}")
    cdef cnp.npy_intp[3] shape = [stored.height // 3 * 2 if is_stacked else stored.height, stored.width, 3]
    cdef c.pyacl_output output
    memset(&output, 0, sizeof(output))
    out = cv_usable_dst(strict, dst, shape, array.descr)
    cdef cnp.ndarray result = cv_target(out, shape, array.descr, &output.images)
    if cnp.PyArray_SIZE(result) == 0:
        return finished(result, out)
    cdef int[3] channels_first = [2, 0, 1]
    if packing == CV_ANALOG:  # the kernels want planes
        array = permuted_copy(array, channels_first, None)
        describe(array, axes_of(CHW), &stored)
    elif may_overlap(array, result) or (packing == CV_PLANES and not cnp.PyArray_IS_C_CONTIGUOUS(array)):
        array = permuted_copy(array, NULL, None)
        cv_describe(array, &stored)

    cdef c.pyacl_yuv yuv
    memset(&yuv, 0, sizeof(yuv))
    cv_find_planes(&stored, packing, &yuv)
    if v_first:
        yuv.u, yuv.v = yuv.v, yuv.u
    if packing == CV_ANALOG:
        yuv.matrix, yuv.full_range = c.PYACL_ANALOG, True
    else:  # OpenCV reads what is darker than black as black
        yuv.matrix, yuv.darkest = c.PYACL_BT601, 16
    if to_bgr:
        output.images.data += 2 * output.images.channel_stride
        output.images.channel_stride = -output.images.channel_stride
    cdef c.pyacl_source source
    memset(&source, 0, sizeof(source))
    source.images, source.yuv = stored, &yuv
    source.images.height, source.images.channels, source.images.channel_stride = shape[0], 3, 0
    cdef bint succeeded
    resolve_threads()
    if cnp.PyArray_SIZE(result) <= SMALL_CALL_BYTES:
        succeeded = c.pyacl_convert(&source, &output)
    else:
        with nogil:
            succeeded = c.pyacl_convert(&source, &output)
    require_memory(succeeded)
    return finished(result, out)


# For each COLOR_ code: what it reads, whether V comes before U, whether red and blue change places or YUV becomes BGR,
# and the channels that it makes.
cdef dict CV_CONVERSIONS = {
    0: (CV_COLOUR, False, False, 4),
    1: (CV_COLOUR, False, False, 3),
    2: (CV_COLOUR, False, True, 4),
    3: (CV_COLOUR, False, True, 3),
    4: (CV_COLOUR, False, True, 3),
    5: (CV_COLOUR, False, True, 4),
    8: (CV_GREY, False, False, 3),
    9: (CV_GREY, False, False, 4),
    84: (CV_ANALOG, False, True, 3),
    85: (CV_ANALOG, False, False, 3),
    90: (CV_PAIRS, False, False, 3),  # NV12
    91: (CV_PAIRS, False, True, 3),
    92: (CV_PAIRS, True, False, 3),  # NV21
    93: (CV_PAIRS, True, True, 3),
    98: (CV_PLANES, True, False, 3),  # YV12
    99: (CV_PLANES, True, True, 3),
    100: (CV_PLANES, False, False, 3),  # I420
    101: (CV_PLANES, False, True, 3),
    107: (CV_CHROMA_FIRST, False, False, 3),  # UYVY
    108: (CV_CHROMA_FIRST, False, True, 3),
    115: (CV_LUMA_FIRST, False, False, 3),  # YUYV
    116: (CV_LUMA_FIRST, False, True, 3),
    117: (CV_LUMA_FIRST, True, False, 3),  # YVYU
    118: (CV_LUMA_FIRST, True, True, 3),
}
_CV_COLOUR_CODES = frozenset(CV_CONVERSIONS)


def _cv_convert_colour(bint strict, /, src, code, dst=None, dstCn=None, hint=None):
    cdef tuple conversion = CV_CONVERSIONS.get(_cv_integer(strict, code, "code", 0))
    if conversion is None:
        raise ValueError(f"code {code} is not supported: it must reorder channels, or turn YUV into RGB or BGR")
    _cv_integer(strict, hint, "hint", 0)
    cdef int reads, usual_channels
    cdef bint v_first, swaps
    reads, v_first, swaps, usual_channels = conversion
    cdef ptrdiff_t channels = _cv_integer(strict, dstCn, "dstCn", 0)
    if channels <= 0:
        channels = usual_channels
    if not 3 <= channels <= (4 if reads <= CV_GREY else 3):
        raise ValueError(f"dstCn is {channels}, which is not supported: it must be 0, 3, or for a reorder 4")
    if reads <= CV_GREY:
        return cv_reordered(strict, src, dst, reads == CV_GREY, swaps, channels)
    return cv_from_yuv(strict, src, dst, reads, v_first, swaps)
