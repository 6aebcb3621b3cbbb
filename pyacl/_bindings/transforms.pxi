# Maps and matrices, which say where in the source each output pixel reads.

cdef inline ptrdiff_t broadcast_length(ptrdiff_t a, ptrdiff_t b) noexcept:
    """Return -1 if they do not broadcast."""
    return b if a == 1 else a if b == 1 or a == b else -1


cdef inline Axes map_axes(int rank, bint paired) noexcept:
    """Return the axes of a map that broadcasts to (N, h, w). With `paired`, an axis of (x, y) follows those."""
    cdef int column = rank - 1 - paired
    return Axes(rank=rank, image=column - 2, row=column - 1, column=column, channel=column + 1 if paired else -1)


@cython.final
@cython.no_gc
cdef class _Transform:
    """A `pyacl_transform`, with what it points into and the lengths that it gives the result."""

    cdef c.pyacl_transform described
    cdef readonly tuple leading  # the lengths of the axes that count its matrices or maps
    cdef bint batched
    cdef ptrdiff_t count, height, width  # matrices have no height and width, and coarse maps those of their nodes
    cdef readonly cnp.ndarray map_x, map_y
    cdef readonly bint relative, coarse, antialias
    cdef double[9] one_matrix
    cdef cnp.ndarray many_matrices

    @property
    def fixed_point(self):
        return self.described.kind == c.PYACL_FIXED_POINT_MAPS

    @property
    def matrices(self):
        """(N, 3, 3), from output to source, or None for maps."""
        if self.described.kind != c.PYACL_MATRICES:
            return None
        return np.reshape(self.one_matrix, (1, 3, 3)) if self.count == 1 else self.many_matrices

    @property
    def front_only(self):
        return self.described.front_only

    def move_origins(self, *, source, output):
        """Say at which (y, x) of their whole images the source and the output of a chunk begin.

        Matrices and coarse maps describe the whole output, and the call's `shape` is the chunk's. Other maps are the
        chunk's part of the whole maps.
        """
        self.described.source_y, self.described.source_x = source
        self.described.output_y, self.described.output_x = output

    cdef int use_maps(self, cnp.ndarray x, cnp.ndarray y) except -1:
        cdef bint paired = self.described.kind == c.PYACL_FIXED_POINT_MAPS
        cdef int rank = max(x.ndim - paired, y.ndim)
        cdef c.pyacl_images *map_x = &self.described.map_x
        cdef c.pyacl_images *map_y = &self.described.map_y
        self.leading = () if rank <= 2 else broadcast_or_none(shape_of(x)[:-2 - paired], shape_of(y)[:-2])
        if rank >= 2 and self.leading is not None:
            describe(x, map_axes(x.ndim, paired), map_x)
            describe(y, map_axes(y.ndim, False), map_y)
            self.map_x, self.map_y, self.batched = x, y, rank > 2
            self.count = map_x.count = product_of(self.leading)
            self.height = map_x.height = broadcast_length(map_x.height, map_y.height)
            self.width = map_x.width = broadcast_length(map_x.width, map_y.width)
            if min(self.height, self.width) >= 0:
                return 0
        raise ValueError(
            f"map_x and map_y have shapes {shape_of(x)} and {shape_of(y)}, but must broadcast to (..., h, w), "
            "or be OpenCV's fixed-point pair: int16 (h, w, 2) with uint16 (h, w)"
        )

    cdef int stretch_over(self, shape) except -1:
        """Take maps of any other size than `shape` as the nodes of a grid over it."""
        cdef ptrdiff_t height, width
        height, width = read_size(shape, "shape")
        if height == self.height and width == self.width:
            return 0
        size = self.height, self.width
        if self.described.kind == c.PYACL_FIXED_POINT_MAPS:
            raise ValueError(f"the fixed-point maps have the size {size}, but must have that of shape, {height, width}")
        if 0 in size and height and width:
            raise ValueError(f"the maps have the size {size}, but need at least one node to cover {height, width}")
        self.described.kind = c.PYACL_RELATIVE_COARSE_MAPS if self.relative else c.PYACL_COARSE_MAPS
        self.described.whole_height, self.described.whole_width, self.coarse = height, width, True
        return 0

    cdef (ptrdiff_t, ptrdiff_t) result_size(self) noexcept:
        """Return the height and width that maps give their result."""
        if self.coarse:
            return self.described.whole_height, self.described.whole_width
        return self.height, self.width

    cdef int keep_apart_from(self, cnp.ndarray target) except -1:
        if self.map_x is not None and (may_overlap(self.map_x, target) or may_overlap(self.map_y, target)):
            self.use_maps(apart_from(self.map_x, target), apart_from(self.map_y, target))
        return 0

    cdef int flatten(self) except -1:
        """Give maps with several leading axes a single one, which may copy them."""
        cdef tuple flat = (self.count, self.height, self.width), full = (*self.leading, self.height, self.width)
        cdef tuple pair = (2,) * (self.described.kind == c.PYACL_FIXED_POINT_MAPS)
        if len(self.leading) > 1:
            self.use_maps(
                np.broadcast_to(self.map_x, full + pair).reshape(flat + pair),
                np.broadcast_to(self.map_y, full).reshape(flat),
            )
        return 0

    cdef int make_readable(self) except -1:
        """Turn relative fixed-point maps, which the engine does not take, into floats."""
        if self.relative and self.described.kind == c.PYACL_FIXED_POINT_MAPS:
            cells, fractions = self.map_x, self.map_y
            self.described.kind = c.PYACL_RELATIVE_MAPS
            self.use_maps(
                cells[..., 0] + (fractions & 31).astype(np.float32) / 32,
                cells[..., 1] + (fractions >> 5 & 31).astype(np.float32) / 32,
            )
        return 0


# ---- Maps

cdef bint is_fixed_point(cnp.ndarray x, cnp.ndarray y) except -1:
    return type_of(x) == c.PYACL_I16 and type_of(y) == c.PYACL_U16 and y.ndim >= 2 and shape_of(x) == (*shape_of(y), 2)


cpdef _Transform _read_maps(map_x, map_y, relative, shape=None):
    cdef _Transform transform = _Transform.__new__(_Transform)
    cdef cnp.ndarray x = _as_real_array(map_x, "map_x"), y
    transform.relative = as_flag(relative, "relative")
    transform.described.kind = c.PYACL_RELATIVE_MAPS if transform.relative else c.PYACL_MAPS
    if map_y is None:
        if not (x.ndim >= 3 and x.shape[x.ndim - 1] == 2):
            raise ValueError(f"map_x has shape {shape_of(x)}, but without map_y it must be (..., h, w, 2)")
        x, y = x[..., 0], x[..., 1]
    else:
        y = _as_real_array(map_y, "map_y")
        if is_fixed_point(x, y):
            transform.described.kind = c.PYACL_FIXED_POINT_MAPS
    transform.use_maps(x, y)
    if shape is not None:
        transform.stretch_over(shape)
    return transform


# ---- Matrices

cdef int complete_matrix(const double *given, ptrdiff_t rows, bint affine, double *matrix) except -1:
    """Copy a matrix of 2 or 3 rows to one of 3."""
    cdef ptrdiff_t i
    matrix[6], matrix[7], matrix[8] = 0, 0, 1
    for i in range(3 * rows):
        if not isfinite(given[i]):
            raise ValueError(f"matrix holds {given[i]}, but must be finite")
        matrix[i] = given[i]
    if affine and not (matrix[6] == 0 and matrix[7] == 0 and matrix[8] == 1):
        last_row = matrix[6], matrix[7], matrix[8]
        raise ValueError(f"matrix ends in the row {last_row}, but must end in (0, 0, 1); see warp_perspective")
    return 0


cdef _Transform read_matrices(matrix, bint affine, bint invert):
    cdef cnp.ndarray given = _as_real_array(matrix, "matrix")
    cdef int rank = given.ndim
    if not (rank >= 2 and 2 <= given.shape[rank - 2] <= 3 and given.shape[rank - 1] == 3):
        raise ValueError(f"matrix has shape {shape_of(given)}, but must be 2x3 or 3x3, or N of those")
    given = as_doubles(given)

    cdef _Transform transform = _Transform.__new__(_Transform)
    cdef double *kept = transform.one_matrix
    transform.batched = rank > 2
    transform.leading = shape_of(given)[:-2] if transform.batched else ()
    transform.count = product_of(transform.leading)
    if transform.count != 1:
        transform.many_matrices = np.empty((transform.count, 3, 3))
        transform.described.matrix_stride = 9
        kept = <double *>transform.many_matrices.data
    transform.described.kind, transform.described.matrices = c.PYACL_MATRICES, kept

    cdef ptrdiff_t n, rows = given.shape[rank - 2]
    cdef double[9] forward
    for n in range(transform.count):
        complete_matrix(<const double *>given.data + n * rows * 3, rows, affine, forward)
        if not invert:
            memcpy(kept + 9 * n, forward, sizeof(forward))
        elif not c.pyacl_invert(forward, kept + 9 * n):
            singular = given.reshape(-1, rows, 3)[n]
            raise ValueError(f"matrix {singular.tolist()} is singular, but must have an inverse")
    return transform


cpdef _Transform _read_affine(matrix, inverse, antialias=False):
    cdef _Transform transform = read_matrices(matrix, affine=True, invert=not as_flag(inverse, "inverse"))
    transform.antialias = as_flag(antialias, "antialias")
    return transform


cpdef _Transform _read_perspective(matrix, inverse, front_only=False, antialias=False):
    cdef cnp.ndarray given = _as_real_array(matrix, "matrix")
    if not (given.ndim >= 2 and given.shape[given.ndim - 2] == given.shape[given.ndim - 1] == 3):
        raise ValueError(f"matrix has shape {shape_of(given)}, but must be 3x3, or N of those")
    cdef _Transform transform = read_matrices(given, affine=False, invert=not as_flag(inverse, "inverse"))
    transform.described.front_only = as_flag(front_only, "front_only")
    transform.antialias = as_flag(antialias, "antialias")
    return transform
