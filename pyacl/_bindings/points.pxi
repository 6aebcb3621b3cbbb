# Points and boxes under a matrix, and the engine's side of undistort_maps.

cdef cnp.ndarray read_rows(value, str name, int length, str meaning):
    cdef cnp.ndarray rows = _as_real_array(value, name)
    if rows.ndim == 1 and rows.shape[0] == 0:  # an empty list of detections
        return rows.reshape(0, length)
    if rows.ndim == 0 or rows.shape[rows.ndim - 1] != length:
        raise ValueError(f"{name} has shape {shape_of(rows)}, but must have shape (..., {length}) of {meaning}")
    return rows


cdef cnp.ndarray new_rows(cnp.ndarray rows, _Transform transform, str name):
    """Return the array for the moved rows."""
    cdef cnp.npy_intp[c.PYACL_MAX_AXES] shape
    memcpy(shape, rows.shape, rows.ndim * sizeof(cnp.npy_intp))
    if transform.batched:
        shape[0] = broadcast_length(rows.shape[0], transform.count)
        if rows.ndim < 2 or shape[0] < 0:
            raise ValueError(f"{name} must have a first axis of length 1 or {transform.count}, one per matrix")
    return cnp.PyArray_EMPTY(rows.ndim, shape, cnp.NPY_FLOAT64, 0)


cdef cnp.ndarray moved_rows(cnp.ndarray rows, str name, matrix, inverse):
    cdef _Transform transform = read_matrices(matrix, affine=False, invert=as_flag(inverse, "inverse"))
    cdef cnp.ndarray moved = new_rows(rows, transform, name)
    cdef ptrdiff_t values = cnp.PyArray_SIZE(moved)
    if values == 0:
        return moved

    # The engine takes (images, rows of an image, numbers of a row), with a matrix per image.
    if rows.ndim > 3:
        rows = rows.reshape(rows.shape[0], -1, rows.shape[rows.ndim - 1])
    cdef int last = rows.ndim - 1, image = 0 if transform.batched or rows.ndim == 3 else -1
    cdef int column = last - 1 if last - 1 > image else -1
    cdef c.pyacl_moving call
    describe(rows, Axes(rank=rows.ndim, image=image, row=-1, column=column, channel=last), &call.rows)
    call.rows.count = broadcast_length(call.rows.count, transform.count)
    call.matrices, call.matrix_stride = transform.described.matrices, transform.described.matrix_stride
    call.moved = <double *>moved.data

    cdef bint succeeded
    resolve_threads()
    if values <= SMALL_CALL_VALUES:
        succeeded = c.pyacl_move(&call)
    else:
        with nogil:
            succeeded = c.pyacl_move(&call)
    require_memory(succeeded)
    return moved


def transform_points(points, matrix, *, inverse=False):
    """Move points as a warp with the same matrix moves pixels.

    Parameters
    ----------
    points : array_like
        (..., 2) of (x, y). The centre of the pixel in row i, column j is (j, i).
    matrix : array_like
        2x3 or 3x3. N matrices pair with a first axis of `points` that has length N or 1.
    inverse : bool
        Apply the matrix's inverse.

    Returns
    -------
    ndarray
        (..., 2) of float64.

    Examples
    --------
    >>> pyacl.transform_points([[2, 1]], pyacl.rotation_matrix((1, 1), 90))
    array([[1., 0.]])
    """
    return moved_rows(read_rows(points, "points", 2, "(x, y)"), "points", matrix, inverse)


def transform_boxes(boxes, matrix, *, inverse=False):
    """Return the upright boxes around boxes that a matrix has moved.

    Parameters
    ----------
    boxes : array_like
        (..., 4) of x0, y0, x1, y1. Boxes count pixel edges: the whole image is (0, 0, W, H).
    matrix : array_like
        2x3 or 3x3. N matrices pair with a first axis of `boxes` that has length N or 1.
    inverse : bool
        Apply the matrix's inverse.

    Returns
    -------
    ndarray
        (..., 4) of float64. A box that a perspective's horizon cuts has no bounds, and comes back infinite.

    Examples
    --------
    >>> pyacl.transform_boxes([[0, 0, 2, 1]], pyacl.rotation_matrix((1, 1), 90))
    array([[0., 1., 1., 3.]])
    """
    return moved_rows(read_rows(boxes, "boxes", 4, "(x0, y0, x1, y1)"), "boxes", matrix, inverse)


def _inverse(matrix):
    """Return the inverse of nine numbers, with the same bits on every CPU, or None if they are singular."""
    cdef double[9] given = matrix, inverse
    return inverse if c.pyacl_invert(given, inverse) else None


def _lens_maps(shape, *, to_ray, to_pixel, fisheye, k, p, prism):
    """Return the maps of a lens with these fields of `pyacl_lens`."""
    cdef c.pyacl_lens lens
    lens.to_ray, lens.to_pixel, lens.fisheye = to_ray, to_pixel, fisheye
    lens.k, lens.p, lens.prism = k, p, prism
    cdef ptrdiff_t height, width
    height, width = read_size(shape, "shape")
    cdef cnp.ndarray map_x = np.empty((height, width), np.float32), map_y = np.empty_like(map_x)
    cdef float *x = <float *>map_x.data
    cdef float *y = <float *>map_y.data
    cdef bint succeeded = True
    if height and width:
        resolve_threads()
        with nogil:
            succeeded = c.pyacl_lens_maps(&lens, height, width, x, y)
    require_memory(succeeded)
    return map_x, map_y
