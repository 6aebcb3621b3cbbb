# pyacl.cv2's flip, transpose and rotate.

cdef enum:
    CV_STREAMED_BYTES = 8 << 20  # from about here on, the layout engine gains by storing around the caches
    # A bit for each size of pixel, in bytes, that OpenCV transposes. It takes none over 32.
    CV_SHORT_TRANSPOSED_PIXELS = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 6 | 1 << 8 | 1 << 12 | 1 << 16 | 1 << 24


cdef inline bint cv_transposes(ptrdiff_t pixel_bytes) noexcept:
    return pixel_bytes == 32 or (pixel_bytes < 32 and CV_SHORT_TRANSPOSED_PIXELS >> pixel_bytes & 1)


cdef bint cv_flips_directly(const c.pyacl_flipping *call, bint overlaps) noexcept:
    """Whether pyacl_flip can do a call, and is better at it than the layout engine, which must plan and cannot swap."""
    cdef ptrdiff_t pixel_bytes = call.source.channels * call.source.item_bytes
    if not (cv_is_packed(&call.source) and cv_is_packed(&call.output)):
        return False
    if call.reverses_columns and 16 % pixel_bytes and 12 % pixel_bytes:
        return False
    if overlaps:
        return cv_is_in_place(&call.source, &call.output)
    return call.reverses_columns or call.source.height * call.source.width * pixel_bytes < CV_STREAMED_BYTES


cdef bint cv_flip_by_strides(c.pyacl_flipping call, bint fresh) noexcept nogil:
    """`call` is a copy. Of its source, only the address and the strides count."""
    cdef c.pyacl_images *source = &call.source
    cdef c.pyacl_images *output = &call.output
    if call.reverses_rows:
        source.data += (output.height - 1) * source.row_stride
        source.row_stride = -source.row_stride
    if call.reverses_columns:
        source.data += (output.width - 1) * source.pixel_stride
        source.pixel_stride = -source.pixel_stride
    cdef c.pyacl_axis[3] axes
    axes[0] = c.pyacl_axis(output.channels, source.channel_stride, output.channel_stride)
    axes[1] = c.pyacl_axis(output.width, source.pixel_stride, output.pixel_stride)
    axes[2] = c.pyacl_axis(output.height, source.row_stride, output.row_stride)
    return c.pyacl_copy(source.data, output.data, output.item_bytes, axes, 3, fresh)


cdef object cv_turned_copy(bint strict, src, dst, bint transposes, bint reverses_rows, bint reverses_columns):
    """Transpose, and then reverse the order of the result's rows or columns."""
    cdef c.pyacl_flipping call
    cdef c.pyacl_images *source = &call.source
    call.reverses_rows, call.reverses_columns = reverses_rows, reverses_columns
    cdef cnp.ndarray array = cv_source(strict, src, CV_COPIED, source)
    cv_leave_to_opencv(strict and transposes and not cv_transposes(source.channels * source.item_bytes))
    cdef cnp.npy_intp[3] shape = [source.height, source.width, source.channels]
    if transposes:
        shape[0], shape[1] = source.width, source.height
    out = cv_usable_dst(strict, dst, shape, array.descr)
    cdef cnp.ndarray result = cv_target(out, shape, array.descr, &call.output)
    cdef ptrdiff_t size = cnp.PyArray_NBYTES(result)
    if size == 0:
        return finished(result, out)
    cdef bint succeeded, overlaps = out is not None and may_overlap(array, result)
    cdef bint directly = not transposes and cv_flips_directly(&call, overlaps)
    if overlaps and not directly:
        array = cv_apart_from(array, result, source)
    if transposes:
        source.row_stride, source.pixel_stride = source.pixel_stride, source.row_stride
    cdef bint fresh = out is None
    resolve_threads()
    if size <= SMALL_CALL_BYTES:
        succeeded = c.pyacl_flip(&call) if directly else cv_flip_by_strides(call, fresh)
    else:
        with nogil:
            succeeded = c.pyacl_flip(&call) if directly else cv_flip_by_strides(call, fresh)
    require_memory(succeeded)
    return finished(result, out)


def _cv_flip(bint strict, /, src, flipCode, dst=None):
    cdef ptrdiff_t code = _cv_integer(strict, flipCode, "flipCode", 0)
    return cv_turned_copy(strict, src, dst, transposes=False, reverses_rows=code <= 0, reverses_columns=code != 0)


def _cv_transpose(bint strict, /, src, dst=None):
    if dst is not None and isinstance(dst, (tuple, list)):
        raise ValueError(f"an order of axes, {dst}, is not supported: pyacl.transpose takes one")
    return cv_turned_copy(strict, src, dst, transposes=True, reverses_rows=False, reverses_columns=False)


def _cv_rotate(bint strict, /, src, rotateCode, dst=None):
    cdef ptrdiff_t quarters = _cv_integer(strict, rotateCode, "rotateCode", 0)  # clockwise, less one
    if not 0 <= quarters <= 2:
        raise ValueError(f"rotateCode is {quarters}, which is not supported: it must be one of the ROTATE_ constants")
    return cv_turned_copy(
        strict, src, dst, transposes=quarters != 1, reverses_rows=quarters >= 1, reverses_columns=quarters <= 1
    )
