# pyacl.cv2's flip, transpose and rotate.

cdef enum:
    # A bit for each size of pixel, in bytes, that OpenCV transposes. It takes none over 32.
    CV_SHORT_TRANSPOSED_PIXELS = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 6 | 1 << 8 | 1 << 12 | 1 << 16 | 1 << 24


cdef inline bint cv_transposes(ptrdiff_t pixel_bytes) noexcept:
    return pixel_bytes == 32 or (pixel_bytes < 32 and CV_SHORT_TRANSPOSED_PIXELS >> pixel_bytes & 1)


cdef object cv_turned_copy(bint strict, src, dst, bint transposes, bint reverses_rows, bint reverses_columns):
    """Transpose, and then reverse the order of the result's rows or columns."""
    cdef c.pyacl_images source, target
    cdef cnp.ndarray array = cv_source(strict, src, CV_COPIED, &source)
    cv_leave_to_opencv(strict and transposes and not cv_transposes(source.channels * source.item_bytes))
    cdef cnp.npy_intp[3] shape = [source.height, source.width, source.channels]
    if transposes:
        shape[0], shape[1] = source.width, source.height
    out = cv_usable_dst(strict, dst, shape, array.descr)
    cdef cnp.ndarray result = cv_target(out, shape, array.descr, &target)
    if out is not None:
        array = cv_apart_from(array, result, &source)
    if transposes:
        source.row_stride, source.pixel_stride = source.pixel_stride, source.row_stride
    cdef ptrdiff_t size = cnp.PyArray_NBYTES(result)
    if size == 0:
        return finished(result, out)
    if reverses_rows:
        source.data += (target.height - 1) * source.row_stride
        source.row_stride = -source.row_stride
    if reverses_columns:
        source.data += (target.width - 1) * source.pixel_stride
        source.pixel_stride = -source.pixel_stride
    cdef c.pyacl_axis[3] axes
    axes[0] = c.pyacl_axis(target.channels, source.channel_stride, target.channel_stride)
    axes[1] = c.pyacl_axis(target.width, source.pixel_stride, target.pixel_stride)
    axes[2] = c.pyacl_axis(target.height, source.row_stride, target.row_stride)
    cdef bint succeeded, fresh = out is None
    resolve_threads()
    if size <= SMALL_CALL_BYTES:
        succeeded = c.pyacl_copy(source.data, target.data, source.item_bytes, axes, 3, fresh)
    else:
        with nogil:
            succeeded = c.pyacl_copy(source.data, target.data, source.item_bytes, axes, 3, fresh)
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
