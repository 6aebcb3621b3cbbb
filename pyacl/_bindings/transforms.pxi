# Maps and matrices, as the sampling engine takes them.

cpdef cnp.ndarray _as_real_array(value, str name):
    cdef cnp.ndarray array = as_array(value, name)
    cdef int number = cnp.PyArray_TYPE(array)
    if not (cnp.PyTypeNum_ISINTEGER(number) or cnp.PyTypeNum_ISFLOAT(number)):
        raise TypeError(f"{name} has dtype {array.descr}, but must hold integers or floats")
    return array.astype(np.float64) if type_of(array) == c.PYACL_OPAQUE else array


cpdef list _as_finite_numbers(value, str name, int count, str expected):
    """Return `count` floats from a sequence, or with a count of 0 a single one."""
    cdef cnp.ndarray array = _as_real_array(value, name)
    if shape_of(array) == ((count,) if count else ()):
        numbers = [float(number) for number in array.ravel().tolist()]
        if all([isfinite(number) for number in numbers]):
            return numbers
    raise ValueError(f"{name} is {value!r}, but must be {expected}")


cpdef cnp.ndarray _as_matrices(matrix, bint affine, invert):
    """Return a new (3, 3) or (N, 3, 3) array of float64."""
    cdef bint inverting = as_flag(invert, "inverse")
    cdef cnp.ndarray given = _as_real_array(matrix, "matrix")
    cdef int rank = given.ndim
    if not (2 <= rank <= 3 and 2 <= given.shape[rank - 2] <= 3 and given.shape[rank - 1] == 3):
        raise ValueError(f"matrix has shape {shape_of(given)}, but must be 2x3 or 3x3, or N of those")
    if cnp.PyArray_TYPE(given) != cnp.NPY_FLOAT64 or not cnp.PyArray_ISCARRAY_RO(given):
        given = np.array(given, np.float64, order="C")
    cdef cnp.npy_intp[3] shape = [given.shape[0] if rank == 3 else 1, 3, 3]
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(rank, &shape[3 - rank], cnp.NPY_FLOAT64, 0)
    cdef ptrdiff_t n, i, size = 3 * given.shape[rank - 2]
    cdef double[9] m
    cdef double *target
    for n in range(shape[0]):
        target = <double *>result.data + 9 * n
        for i in range(9):
            target[i] = m[i] = (<const double *>given.data)[n * size + i] if i < size else i == 8
            if not isfinite(m[i]):
                raise ValueError(f"matrix holds {m[i]}, but must be finite")
        if affine and not (m[6] == 0 and m[7] == 0 and m[8] == 1):
            raise ValueError(
                f"matrix ends in the row {m[6], m[7], m[8]}, but must end in (0, 0, 1); see warp_perspective"
            )
        if inverting and not c.pyacl_invert(m, target):
            singular = given[n] if rank == 3 else given
            raise ValueError(f"matrix {singular.tolist()} is singular, but must have an inverse")
    return result


@cython.final
@cython.internal
cdef class Transform:
    """A `pyacl_transform`, with the arrays that it points into and the lengths that it gives the result."""

    cdef c.pyacl_transform described
    cdef cnp.ndarray first, second
    cdef bint batched
    cdef ptrdiff_t count, height, width  # only maps have a height and a width

    cdef int keep_apart_from(self, cnp.ndarray target) except -1:
        """Copy any map that writing `target` could change."""
        if self.second is not None and (may_overlap(self.first, target) or may_overlap(self.second, target)):
            self.use_maps(self.first.copy(), self.second.copy())
        return 0

    cdef int use_maps(self, cnp.ndarray x, cnp.ndarray y) except -1:
        cdef bint fixed = self.described.kind == c.PYACL_FIXED_POINT_MAPS
        cdef int rank_x = x.ndim - fixed, rank_y = y.ndim
        cdef c.pyacl_images *map_x = &self.described.map_x
        cdef c.pyacl_images *map_y = &self.described.map_y
        if 2 <= max(rank_x, rank_y) <= 3:
            map_x[0] = describe(x, Axes(0, rank_x - 3, rank_x - 2, rank_x - 1, rank_x if fixed else -1))
            map_y[0] = describe(y, Axes(0, rank_y - 3, rank_y - 2, rank_y - 1, -1))
            self.first, self.second, self.batched = x, y, max(rank_x, rank_y) == 3
            self.count = map_x.count = broadcast_length(map_x.count, map_y.count)
            self.height = map_x.height = broadcast_length(map_x.height, map_y.height)
            self.width = map_x.width = broadcast_length(map_x.width, map_y.width)
            if min(self.count, self.height, self.width) >= 0:
                return 0
        raise ValueError(
            f"map_x and map_y have shapes {shape_of(x)} and {shape_of(y)}, but must broadcast to (h, w) or (N, h, w), "
            "or be OpenCV's fixed-point pair: int16 (h, w, 2) with uint16 (h, w)"
        )


cdef inline ptrdiff_t broadcast_length(ptrdiff_t a, ptrdiff_t b) noexcept:
    """Return -1 if they do not broadcast."""
    return b if a == 1 else a if b == 1 or a == b else -1


cdef Transform read_matrices(matrix, bint affine, inverse):
    cdef Transform transform = Transform.__new__(Transform)
    transform.first = _as_matrices(matrix, affine, not as_flag(inverse, "inverse"))
    transform.batched = transform.first.ndim == 3
    transform.count = transform.first.shape[0] if transform.batched else 1
    transform.described.kind = c.PYACL_MATRICES
    transform.described.matrices = <const double *>transform.first.data
    transform.described.matrix_stride = 9 if transform.count > 1 else 0
    return transform


cdef bint is_fixed_point(cnp.ndarray x, cnp.ndarray y) except -1:
    return type_of(x) == c.PYACL_I16 and type_of(y) == c.PYACL_U16 and y.ndim >= 2 and shape_of(x) == (*shape_of(y), 2)


cdef Transform read_maps(map_x, map_y, relative):
    cdef Transform transform = Transform.__new__(Transform)
    cdef cnp.ndarray x = _as_real_array(map_x, "map_x"), y
    transform.described.kind = c.PYACL_RELATIVE_MAPS if as_flag(relative, "relative") else c.PYACL_MAPS
    if map_y is None:
        if not (3 <= x.ndim <= 4 and x.shape[x.ndim - 1] == 2):
            raise ValueError(f"map_x has shape {shape_of(x)}, but without map_y it must be (h, w, 2) or (N, h, w, 2)")
        x, y = x[..., 0], x[..., 1]
    else:
        y = _as_real_array(map_y, "map_y")
        if is_fixed_point(x, y) and relative:
            x, y = x[..., 0] + (y & 31).astype(np.float32) / 32, x[..., 1] + (y >> 5 & 31).astype(np.float32) / 32
        elif is_fixed_point(x, y):
            transform.described.kind = c.PYACL_FIXED_POINT_MAPS
    transform.use_maps(x, y)
    return transform
