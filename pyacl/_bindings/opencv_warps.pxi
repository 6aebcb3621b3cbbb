# pyacl.cv2's warpAffine, warpPerspective and remap.

cdef enum:
    CV_METHOD_BITS = 7
    CV_FILL_OUTLIERS = 8  # which changes nothing
    CV_INVERSE_MAP = 16
    CV_RELATIVE_MAP = 32
    CV_ISOLATED = 16  # a bit of a border, which changes nothing on a NumPy array


cdef c.pyacl_border[6] CV_BORDERS = [  # by the BORDER_ constants
    c.PYACL_CONSTANT, c.PYACL_EDGE, c.PYACL_SYMMETRIC, c.PYACL_WRAP, c.PYACL_REFLECT, c.PYACL_TRANSPARENT
]


cdef cnp.ndarray cv_begin_sampling(
    bint strict, c.pyacl_sampling *call, src, str name, ptrdiff_t flags, int known_flags, border_mode, hint
):
    """Start a call with its source, filter and border. Return the source."""
    cdef ptrdiff_t method = flags & CV_METHOD_BITS, border = _cv_integer(strict, border_mode, "borderMode", 0)
    if flags & ~(CV_METHOD_BITS | known_flags) or method > CV_LANCZOS4:
        raise ValueError(
            f"{name} is {flags}, which is not supported: it must be INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, "
            f"INTER_AREA or INTER_LANCZOS4, with or without WARP_{'INVERSE' if name == 'flags' else 'RELATIVE'}_MAP"
        )
    cv_leave_to_opencv(strict and border & CV_ISOLATED)
    if not 0 <= border & ~CV_ISOLATED < sizeof(CV_BORDERS) // sizeof(CV_BORDERS[0]):
        raise ValueError(f"borderMode is {border}, which is not supported: it must be one of the BORDER_ constants")
    _cv_integer(strict, hint, "hint", 0)
    memset(call, 0, sizeof(call[0]))
    call.interpolation = cv_filter(CV_LINEAR if method == CV_AREA else method)
    call.border_x = call.border_y = CV_BORDERS[border & ~CV_ISOLATED]
    cdef cnp.ndarray array = cv_sampled_source(strict, src, CV_WARPED, &call.source.images)
    if method != CV_NEAREST:
        cv_require_blending(strict, src, array)
    cv_leave_to_opencv(strict and call.source.images.channels > 4 and (method == CV_CUBIC or method == CV_LANCZOS4))
    return array


cdef object cv_finish_sampling(
    bint strict, c.pyacl_sampling *call, cnp.ndarray array, ptrdiff_t height, ptrdiff_t width, dst, border_value
):
    """Run a call that has its transform too."""
    cdef bytes fill = cv_fill(strict, border_value, array, &call.source.images)
    cdef cnp.npy_intp[3] shape = [height, width, call.source.images.channels]
    out = cv_usable_dst(strict, dst, shape, array.descr)
    cdef cnp.ndarray result = cv_target(out, shape, array.descr, &call.output.images)
    if out is not None:
        array = cv_apart_from(array, result, &call.source.images)
    elif call.border_x == c.PYACL_TRANSPARENT:  # where OpenCV leaves whatever the new memory held
        call.border_x = call.border_y = c.PYACL_CONSTANT
        fill = cv_fill(strict, None, array, &call.source.images)
    call.fill = <const uint8_t *><const char *>fill
    cdef bint succeeded
    resolve_threads()
    if cnp.PyArray_SIZE(result) <= SMALL_CALL_VALUES:
        succeeded = c.pyacl_sample(call)
    else:
        with nogil:
            succeeded = c.pyacl_sample(call)
    require_memory(succeeded)
    return finished(result, out)


# ---- Matrices

cdef void cv_invert_affine(double *m) noexcept:
    """Invert two rows in place. A singular matrix gives zeros."""
    cdef double determinant = m[0] * m[4] - m[1] * m[3], scale = 1 / determinant if determinant else 0
    cdef double x = m[2], y = m[5]
    m[0], m[1], m[3], m[4] = m[4] * scale, -m[1] * scale, -m[3] * scale, m[0] * scale
    m[2], m[5] = -m[0] * x - m[1] * y, -m[3] * x - m[4] * y


def _cv_invert_affine(M):
    cdef double[6] matrix
    cv_matrix(False, M, "M", 2, matrix)
    cv_invert_affine(matrix)
    return matrix


cdef inline bint cv_is_half(double coordinate) noexcept:
    cdef double rounder = 1.5 * 2.0**52, shifted = coordinate + 0.5
    return fabs(shifted - ((shifted + rounder) - rounder)) < 1e-6  # allows for a matrix that came as float32


cdef bint cv_has_many_halves(const double *m) noexcept:
    """Whether an affine matrix reads between two pixels time and again, as a shift by a half or a doubling does.

    Such halves recur along the first row or column. Stray ones are too few to be worth a slower way of locating.
    """
    cdef int step, longest_period = 32
    cdef bint found = False
    for step in range(1, longest_period + 1):
        found |= cv_is_half(m[0] * step + m[2]) | cv_is_half(m[1] * step + m[2])
        found |= cv_is_half(m[3] * step + m[5]) | cv_is_half(m[4] * step + m[5])
    return found


cdef inline bint cv_affine_halves_go_to_even(const c.pyacl_sampling *call, cnp.ndarray array) noexcept:
    """In OpenCV for x86-64 they go up, except in its newer kernels under a border other than constant or edge."""
    cdef ptrdiff_t channels = call.source.images.channels
    cdef bint has_newer_kernel = cv_type_bit(array) & CV_COLOURED and channels <= 4 and channels != 2
    return has_newer_kernel and call.border_x != c.PYACL_CONSTANT and call.border_x != c.PYACL_EDGE


cdef object cv_warp(bint strict, bint affine, src, matrix, dsize, dst, flags, border_mode, border_value, hint):
    cdef c.pyacl_sampling call
    cdef ptrdiff_t height, width, bits = _cv_integer(strict, flags, "flags", CV_LINEAR)
    cdef int known = CV_FILL_OUTLIERS | CV_INVERSE_MAP
    cdef cnp.ndarray array = cv_begin_sampling(strict, &call, src, "flags", bits, known, border_mode, hint)
    cdef double[9] m = [0, 0, 0, 0, 0, 0, 0, 0, 1]
    cdef double[9] forward
    cv_matrix(strict, matrix, "M", 2 if affine else 3, m)
    if affine and not bits & CV_INVERSE_MAP:
        cv_invert_affine(m)
    elif not bits & CV_INVERSE_MAP:
        memcpy(forward, m, sizeof(m))
        if not c.pyacl_invert(forward, m):  # every denominator is then zero, which gives the border value
            cv_leave_to_opencv(strict)
            memset(m, 0, sizeof(m))
    for i in range(9):
        if not isfinite(m[i]):
            raise ValueError(f"M is {matrix!r}, but must have a finite inverse")
    call.transform.kind, call.transform.matrices = c.PYACL_MATRICES, m

    cdef bint to_even = cv_affine_halves_go_to_even(&call, array) if affine else m[6] == m[7] == 0 and m[8] != 0
    if call.interpolation == c.PYACL_NEAREST and to_even:
        for i in range(6):
            forward[i] = m[i] / m[8]
        if cv_has_many_halves(forward):
            call.transform.kind, call.transform.matrices = c.PYACL_ROUNDED_MATRIX, forward
    height, width = cv_size(strict, dsize, "dsize")
    if width == 0:
        height, width = call.source.images.height, call.source.images.width
    return cv_finish_sampling(strict, &call, array, height, width, dst, border_value)


def _cv_warp_affine(bint strict, /, src, M, dsize, dst=None, flags=None, borderMode=None, borderValue=None, hint=None):
    return cv_warp(strict, True, src, M, dsize, dst, flags, borderMode, borderValue, hint)


def _cv_warp_perspective(
    bint strict, /, src, M, dsize, dst=None, flags=None, borderMode=None, borderValue=None, hint=None
):
    return cv_warp(strict, False, src, M, dsize, dst, flags, borderMode, borderValue, hint)


# ---- Maps

cdef cnp.ndarray cv_map(bint strict, value, str name, dst, c.pyacl_images *images):
    """Return a map of float32 or 16-bit integers that writing `dst` cannot change, and describe it."""
    cdef cnp.ndarray array = _as_real_array(cv_array(strict, value, name), name)
    if not 2 <= array.ndim <= 3 or cnp.PyArray_SIZE(array) == 0:
        raise ValueError(f"{name} has shape {shape_of(array)}, but must be (h, w) or (h, w, 2), and not empty")
    if type_of(array) not in (c.PYACL_F32, c.PYACL_I16, c.PYACL_U16):
        cv_leave_to_opencv(strict)
        array = array.astype(np.float32)
    if dst is not None and type(dst) is not int and type(dst) is not float:
        array = apart_from(array, as_writable(dst))
    cv_describe(array, images)
    return array


def _cv_remap(bint strict, /, src, map1, map2, interpolation, dst=None, borderMode=None, borderValue=None, hint=None):
    cdef c.pyacl_sampling call
    cdef ptrdiff_t bits = _cv_integer(strict, interpolation, "interpolation", CV_NEAREST)
    cdef cnp.ndarray array = cv_begin_sampling(
        strict, &call, src, "interpolation", bits, CV_RELATIVE_MAP, borderMode, hint
    )
    cdef c.pyacl_images *x = &call.transform.map_x
    cdef c.pyacl_images *y = &call.transform.map_y
    cdef bint relative = bits & CV_RELATIVE_MAP, nearest = call.interpolation == c.PYACL_NEAREST, is_fixed
    cdef cnp.ndarray first = cv_map(strict, map1, "map1", dst, x), second = None
    if map2 is None or (not strict and cnp.PyArray_Check(map2) and cnp.PyArray_SIZE(map2) == 0):
        if x.channels != 2:
            raise ValueError(f"map1 has shape {shape_of(first)}, but without map2 it must be (h, w, 2)")
        cv_leave_to_opencv(strict and x.type != c.PYACL_F32 and not (x.type == c.PYACL_I16 and nearest))
        x.channels = 1
        y[0] = x[0]
        y.data += x.channel_stride
    else:
        second = cv_map(strict, map2, "map2", dst, y)
        is_fixed = x.type == c.PYACL_I16 and x.channels == 2 and y.item_bytes == 2
        if x.height != y.height or x.width != y.width or x.channels != 1 + is_fixed or y.channels != 1:
            raise ValueError(
                f"map1 and map2 have shapes {shape_of(first)} and {shape_of(second)}, but must both be (h, w), "
                "or be int16 (h, w, 2) and uint16 (h, w)"
            )
        cv_leave_to_opencv(strict and not is_fixed and not x.type == y.type == c.PYACL_F32)

    cdef bint to_even = nearest and x.type == c.PYACL_F32
    if x.channels == 2 and relative:  # which the engine does not take in fixed point
        fractions = second.reshape(y.height, y.width)
        first, second = [first[..., k] + (fractions >> 5 * k & 31) / np.float32(32) for k in range(2)]
        cv_describe(first, x)
        cv_describe(second, y)
    if x.channels == 2:
        call.transform.kind, y.type = c.PYACL_FIXED_POINT_MAPS, c.PYACL_U16
    elif to_even:
        call.transform.kind = c.PYACL_ROUNDED_RELATIVE_MAPS if relative else c.PYACL_ROUNDED_MAPS
    else:
        call.transform.kind = c.PYACL_RELATIVE_MAPS if relative else c.PYACL_MAPS
    return cv_finish_sampling(strict, &call, array, x.height, x.width, dst, borderValue)
