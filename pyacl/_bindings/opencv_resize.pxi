# pyacl.cv2's resize, with OpenCV's rules for where each output lies.

cdef enum:
    CV_NEAREST, CV_LINEAR, CV_CUBIC, CV_AREA, CV_LANCZOS4, CV_LINEAR_EXACT, CV_NEAREST_EXACT  # the INTER_ constants
    CV_SPREAD_AREA  # what OpenCV makes of INTER_AREA if either axis grows


cdef inline c.pyacl_interpolation cv_filter(ptrdiff_t method) noexcept:
    if method == CV_NEAREST or method == CV_NEAREST_EXACT:
        return c.PYACL_NEAREST
    if method == CV_CUBIC:
        return c.PYACL_CUBIC
    if method == CV_LANCZOS4:
        return c.PYACL_LANCZOS4
    return c.PYACL_AREA if method == CV_AREA else c.PYACL_LINEAR


cdef inline cnp.ndarray cv_sampled_source(bint strict, src, int opencv_types, c.pyacl_images *images):
    cdef cnp.ndarray array = cv_source(strict, src, opencv_types, images)
    if min(images.height, images.width, images.channels) == 0:
        raise ValueError(f"src has shape {shape_of(array)}, but needs at least one pixel to sample from")
    return array


cdef int cv_require_blending(bint strict, src, cnp.ndarray array) except -1:
    cv_leave_to_opencv(strict and not cv_type_bit(array) & CV_BLENDED)
    if type_of(array) > c.PYACL_F64 or cnp.PyArray_ISBOOL(array):
        raise ValueError(f"src has dtype {array.descr}, which is not supported except by INTER_NEAREST")
    if array is not src:
        refuse_blending(_pillow_modes(src), "INTER_NEAREST")
    return 0


cdef ptrdiff_t cv_scaled_length(ptrdiff_t size, double factor, str name) except -1:
    cdef double length = rint(size * factor)
    if not 1 <= length < 2.0**62:
        raise ValueError(f"{name} is {factor}, but without a dsize it must turn {size} pixels into at least one")
    return <ptrdiff_t>length


cdef cnp.ndarray cv_place_outputs(c.pyacl_span *span, ptrdiff_t size, double factor, ptrdiff_t method):
    """Complete a span that has its length. Return what its centres point into, if it has any.

    `factor` is fx or fy, or 0 if the size was given. Each formula rounds as OpenCV's does, which decides ties.
    """
    cdef cnp.npy_intp i, length = span.length
    cdef bint fills = factor == 0 or method == CV_NEAREST_EXACT
    if fills:
        factor = length / <double>size
    span.start, span.stop = 0, size if fills else length / factor
    if method != CV_NEAREST and method < CV_NEAREST_EXACT and span.stop <= size:
        return None
    cdef cnp.ndarray table = cnp.PyArray_EMPTY(1, &length, cnp.NPY_FLOAT64, 0)
    cdef double *centres = <double *>table.data
    cdef double step = 1 / factor, centre, left
    cdef float beyond
    span.centres = centres
    if method == CV_NEAREST:  # reads at each output's first edge
        for i in range(length):
            centres[i] = i * step
    elif method == CV_NEAREST_EXACT:
        step = size / <double>length
        centre = step / 2
        for i in range(length):
            centres[i] = centre
            centre += step
    elif method == CV_SPREAD_AREA:  # the next pixel weighs the fraction of the outputs' length that lies in it
        for i in range(length):
            left = <int64_t>(i * step)
            beyond = <float>max(i + 1 - (left + 1) * factor, 0)
            centres[i] = left + 0.5 + (beyond - <int64_t>beyond)
    else:
        for i in range(length):
            centres[i] = (i + 0.5) * step
    return table


def _cv_resize(bint strict, /, src, dsize, dst=None, fx=None, fy=None, interpolation=None):
    cdef ptrdiff_t method = _cv_integer(strict, interpolation, "interpolation", CV_LINEAR)
    if not 0 <= method <= CV_NEAREST_EXACT:
        raise ValueError(f"interpolation is {method}, which is not supported: it must be one of the INTER_ constants")
    cv_leave_to_opencv(strict and method == CV_LINEAR_EXACT)  # whose callers rely on every bit
    cdef c.pyacl_resizing call
    cdef c.pyacl_images *source = &call.source.images
    memset(&call, 0, sizeof(call))
    cdef cnp.ndarray array = cv_sampled_source(strict, src, CV_COPIED, source)
    cdef double across = _cv_real(fx, "fx"), down = _cv_real(fy, "fy")
    call.y.length, call.x.length = cv_size(strict, dsize, "dsize")
    if call.x.length:
        across = down = 0
    else:
        call.x.length = cv_scaled_length(source.width, across, "fx")
        call.y.length = cv_scaled_length(source.height, down, "fy")
    if call.x.length == source.width and call.y.length == source.height:  # whatever fx and fy say
        return cv_turned_copy(strict, array, dst, transposes=False, reverses_rows=False, reverses_columns=False)
    if cv_filter(method) != c.PYACL_NEAREST:
        cv_require_blending(strict, src, array)
    if method == CV_AREA and (max(across, down) > 1 or call.x.length > source.width or call.y.length > source.height):
        method = CV_SPREAD_AREA
    cv_leave_to_opencv(strict and method == CV_AREA and source.channels > 4)

    cdef cnp.npy_intp[3] shape = [call.y.length, call.x.length, source.channels]
    out = cv_usable_dst(strict, dst, shape, array.descr)
    cdef cnp.ndarray result = cv_target(out, shape, array.descr, &call.output.images)
    if out is not None:
        array = cv_apart_from(array, result, source)
    _centres = (
        cv_place_outputs(&call.x, source.width, across, method), cv_place_outputs(&call.y, source.height, down, method)
    )
    cdef bytes fill = cv_fill(strict, None, array, source)
    call.interpolation, call.fill = cv_filter(method), <const uint8_t *><const char *>fill
    cdef bint succeeded
    resolve_threads()
    if max(cnp.PyArray_SIZE(array), cnp.PyArray_SIZE(result)) <= SMALL_CALL_VALUES:
        succeeded = c.pyacl_resize(&call)
    else:
        with nogil:
            succeeded = c.pyacl_resize(&call)
    require_memory(succeeded)
    return finished(result, out)
