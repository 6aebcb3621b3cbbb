# pyacl.cv2's undistort and initUndistortRectifyMap. They read a calibration in a small share of the time that
# `undistort_maps` takes, which would outweigh the maps of a small image.

cdef enum:
    CV_COEFFICIENTS = 14  # k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tau_x, tau_y


cdef inline bint cv_is_absent(value) except -1:
    return value is None or (cnp.PyArray_Check(value) and cnp.PyArray_SIZE(value) == 0)


cdef void cv_multiply(const double *left, const double *right, double *product) noexcept:
    cdef int row, column
    for row in range(3):
        for column in range(3):
            product[3 * row + column] = (
                left[3 * row] * right[column] + left[3 * row + 1] * right[3 + column]
                + left[3 * row + 2] * right[6 + column]
            )


cdef int cv_coefficients(bint strict, value, double *terms) except -1:
    memset(terms, 0, CV_COEFFICIENTS * sizeof(double))
    if cv_is_absent(value):
        return 0
    cdef cnp.ndarray given = _as_real_array(cv_array(strict, value, "distCoeffs"), "distCoeffs")
    cdef ptrdiff_t count = cnp.PyArray_SIZE(given)
    cv_leave_to_opencv(strict and (given.ndim > 2 or not cnp.PyArray_ISFLOAT(given) or type_of(given) == c.PYACL_F16))
    if count not in (4, 5, 8, 12, 14) or count not in shape_of(given):
        raise ValueError(f"distCoeffs has shape {shape_of(given)}, but must be a row or column of 4, 5, 8, 12 or 14")
    given = as_doubles(given)
    memcpy(terms, given.data, count * sizeof(double))
    for i in range(count):
        if not isfinite(terms[i]):
            raise ValueError(f"distCoeffs holds {terms[i]}, but must be finite")
    return 0


cdef int cv_lens(bint strict, const double *camera, const double *view, distortion, c.pyacl_lens *lens) except -1:
    """`view` takes a ray of the camera to a pixel of the corrected image."""
    cdef double[CV_COEFFICIENTS] terms
    cdef double[9] upright = [camera[0], 0, camera[2], 0, camera[4], camera[5], 0, 0, 1]
    cdef double[9] tilt = [1, 0, 0, 0, 1, 0, 0, 0, 1]
    cv_coefficients(strict, distortion, terms)
    if not c.pyacl_invert(view, lens.to_ray):
        raise ValueError("the camera matrix of the corrected image is singular, but must have an inverse")
    if terms[12] or terms[13]:
        from pyacl._lenses import _tilt

        tilt = _tilt(terms[12], terms[13]).ravel().tolist()
    cv_multiply(upright, tilt, lens.to_pixel)
    lens.fisheye = False
    memcpy(lens.k, terms, 2 * sizeof(double))
    memcpy(lens.p, terms + 2, sizeof(lens.p))
    memcpy(&lens.k[2], terms + 4, 4 * sizeof(double))
    memcpy(lens.prism, terms + 8, sizeof(lens.prism))
    return 0


cdef cnp.ndarray cv_lens_maps(const c.pyacl_lens *lens, ptrdiff_t height, ptrdiff_t width):
    cdef cnp.npy_intp[3] shape = [2, height, width]
    cdef cnp.ndarray maps = cnp.PyArray_EMPTY(3, shape, cnp.NPY_FLOAT32, 0)
    cdef float *x = <float *>maps.data
    cdef bint succeeded
    resolve_threads()
    with nogil:
        succeeded = c.pyacl_lens_maps(lens, height, width, x, x + height * width)
    require_memory(succeeded)
    return maps


cdef int cv_new_camera(bint strict, value, double *matrix) except -1:
    cdef cnp.ndarray given = cv_array(strict, value, "newCameraMatrix")
    cdef bint is_projection = given.ndim == 2 and given.shape[1] == 4
    cv_leave_to_opencv(strict and is_projection)
    return cv_matrix(strict, given[:, :3] if is_projection else given, "newCameraMatrix", 3, matrix)


def _cv_undistort(bint strict, /, src, cameraMatrix, distCoeffs, dst=None, newCameraMatrix=None):
    cdef c.pyacl_images source
    cdef c.pyacl_lens lens
    cdef double[9] camera, view
    array = cv_sampled_source(strict, src, CV_BLENDED, &source)
    cv_require_blending(strict, src, array)
    cv_leave_to_opencv(strict and dst is src)  # which OpenCV refuses
    cv_matrix(strict, cameraMatrix, "cameraMatrix", 3, camera)
    cv_new_camera(strict, cameraMatrix if cv_is_absent(newCameraMatrix) else newCameraMatrix, view)
    cv_lens(strict, camera, view, distCoeffs, &lens)
    maps = cv_lens_maps(&lens, source.height, source.width)
    return _cv_remap(strict, array, maps[0], maps[1], CV_LINEAR, dst)


def _cv_rectifying_maps(cameraMatrix, distCoeffs, R, newCameraMatrix, size):
    """Return the maps of x and of y, as one float32 array of (2, h, w)."""
    cdef c.pyacl_lens lens
    cdef double[9] camera, new_camera, view
    cdef double[9] rotation = [1, 0, 0, 0, 1, 0, 0, 0, 1]
    cdef ptrdiff_t height, width
    height, width = cv_size(False, size, "size")
    if width == 0:
        raise ValueError(f"size is {size!r}, but must be a positive (width, height)")
    cv_matrix(False, cameraMatrix, "cameraMatrix", 3, camera)
    if cv_is_absent(newCameraMatrix):  # the same camera, looking at the middle of the image
        memcpy(new_camera, camera, sizeof(camera))
        new_camera[2], new_camera[5] = (width - 1) / 2.0, (height - 1) / 2.0
    else:
        cv_new_camera(False, newCameraMatrix, new_camera)
    if not cv_is_absent(R):
        cv_matrix(False, R, "R", 3, rotation)
    cv_multiply(new_camera, rotation, view)
    cv_lens(False, camera, view, distCoeffs, &lens)
    return cv_lens_maps(&lens, height, width)


cdef inline int cv_in_32nds(float coordinate) noexcept nogil:
    """Round half to even, within what int16 cells hold. NaN gives either end."""
    # Adding 1.5 * 2^23 leaves the whole number in the low bits. Limiting those as integers lets compilers vectorise.
    cdef float shifted = coordinate * <float>32 + <float>(1.5 * 2**23)
    cdef int bits, zero = 0x4B400000, reach = 32768 * 32
    memcpy(&bits, &shifted, sizeof(bits))
    return min(max(bits, zero - reach), zero + reach - 1) - zero


def _cv_fixed_point_maps(cnp.ndarray maps):
    """Return OpenCV's pair for the result of `_cv_rectifying_maps`."""
    cdef cnp.npy_intp[3] shape = [maps.shape[1], maps.shape[2], 2]
    cdef cnp.ndarray whole = cnp.PyArray_EMPTY(3, shape, cnp.NPY_INT16, 0)
    cdef cnp.ndarray parts = cnp.PyArray_EMPTY(2, shape, cnp.NPY_UINT16, 0)
    cdef const float *x = <const float *>maps.data
    cdef const float *y = x + shape[0] * shape[1]
    cdef short *cells = <short *>whole.data
    cdef short *fractions = <short *>parts.data
    cdef ptrdiff_t i, count = shape[0] * shape[1]
    cdef int across, down
    with nogil:
        for i in range(count):
            across, down = cv_in_32nds(x[i]), cv_in_32nds(y[i])
            cells[2 * i], cells[2 * i + 1] = across >> 5, down >> 5
            fractions[i] = (down & 31) << 5 | (across & 31)
    return whole, parts
