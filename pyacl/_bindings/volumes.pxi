# What pyacl.volume takes from the bindings: the rules that it shares with images, and the calls of its engine.

cdef void describe_volume(cnp.ndarray array, c.pyacl_volume *volume) noexcept:
    """Describe the last three axes."""
    for axis in range(3):
        volume.shape[axis] = array.shape[array.ndim - 3 + axis]
        volume.strides[axis] = stride_at(array, array.ndim - 3 + axis)
    volume.data = <uint8_t *>array.data
    volume.item_bytes = cnp.PyArray_ITEMSIZE(array)
    volume.type = type_of(array)
    volume.swapped = not cnp.PyArray_ISNOTSWAPPED(array)


@cython.final
cdef class _Volumes:
    """A source of volumes, and how it is read. No voxel has been read yet, so a `_StandIn` will do."""

    cdef _Source source
    cdef c.pyacl_interpolation method
    cdef object dtype_keyword
    cdef bytes nodata

    def __init__(self, cnp.ndarray src, interpolation, tuple interpolations, dtype, nodata):
        self.method = read_interpolation(interpolation, interpolations)
        self.source = read_source(src, "...HW", self.method, dtype)
        self.dtype_keyword = dtype
        self.nodata = read_nodata(nodata, self.source.seen_dtype())

    @property
    def array(self):
        return self.source.array

    @property
    def dtype(self):
        return self.source.seen_dtype()

    @property
    def interpolation(self):
        return INTERPOLATIONS[self.method]

    def fill(self, fill):
        return read_fill(fill, self.source)[:self.dtype.itemsize]

    def readable(self, cnp.ndarray window, cnp.ndarray target, bint as_numbers):
        """Return the source or a part of it, or else a copy that the engine reads rightly while it fills `target`."""
        cdef _Source source = read_source(window, "...HW", self.method, self.dtype_keyword)
        source.make_readable(as_numbers)
        return apart_from(source.array, target)

    cdef int describe(
        self, cnp.ndarray window, source_origin, cnp.ndarray target, output_origin, c.pyacl_leading_axis *leading,
        c.pyacl_volumes *volumes,
    ) except -1:
        """`window` begins with as many leading axes as `target` has. Those of length 1 broadcast."""
        describe_volume(window, &volumes.source)
        describe_volume(target, &volumes.output)
        volumes.leading, volumes.leading_rank = leading, target.ndim - 3
        for axis in range(volumes.leading_rank):
            leading[axis] = c.pyacl_leading_axis(
                length=target.shape[axis], source_stride=stride_at(window, axis), output_stride=target.strides[axis],
                matrix_stride=0,
            )
        volumes.interpolation = self.method
        volumes.nodata = NULL
        if self.nodata is not None:
            volumes.nodata = <const uint8_t *><const char *>self.nodata
        for axis in range(3):
            volumes.source_origin[axis], volumes.output_origin[axis] = source_origin[axis], output_origin[axis]
        return resolve_threads()

    def warp(
        self, cnp.ndarray window, source_origin, cnp.ndarray target, output_origin, cnp.ndarray matrices, tuple maps,
        bint relative, tuple borders, bytes fill,
    ):
        """`matrices` are None, or aligned float64 with the leading axes of `target` and then a packed 3x4."""
        cdef c.pyacl_leading_axis[c.PYACL_MAX_AXES] leading
        cdef c.pyacl_volume_warp call
        cdef bint succeeded
        self.describe(window, source_origin, target, output_origin, leading, &call.volumes)
        call.matrices = NULL
        if matrices is not None:
            call.matrices = <const double *>matrices.data
            for axis in range(target.ndim - 3):
                leading[axis].matrix_stride = stride_at(matrices, axis)
        for axis in range(len(maps)):
            describe_volume(maps[axis], &call.maps[axis])
        for axis in range(3):
            call.borders[axis] = <c.pyacl_border><int>BORDERS.index(borders[axis])
        call.relative, call.fill = relative, <const uint8_t *><const char *>fill
        with nogil:
            succeeded = c.pyacl_warp_volumes(&call)
        require_memory(succeeded)

    def resize(
        self, cnp.ndarray window, source_origin, cnp.ndarray target, output_origin, source_shape, shape, bint antialias,
    ):
        """A `window` with one more axis than `target` has channels, of which the largest is found."""
        cdef c.pyacl_leading_axis[c.PYACL_MAX_AXES] leading
        cdef c.pyacl_volume_resize call
        cdef bint succeeded
        self.describe(window, source_origin, target, output_origin, leading, &call.volumes)
        for axis in range(3):
            call.source_shape[axis], call.output_shape[axis] = source_shape[axis], shape[axis]
        call.antialias = antialias
        call.channels = window.shape[window.ndim - 4] if window.ndim > target.ndim else 0
        call.channel_stride = window.strides[window.ndim - 4] if call.channels else 0
        with nogil:
            succeeded = c.pyacl_resize_volumes(&call)
        require_memory(succeeded)

    def taps(self, ptrdiff_t size, ptrdiff_t length, bint antialias):
        """Return the source indices [first, stop) that each of `length` outputs of a resize reads."""
        cdef cnp.ndarray first = np.empty(length, np.int64), stop = np.empty(length, np.int64)
        if length:
            require_memory(
                c.pyacl_volume_taps(size, length, self.method, antialias, <int64_t *>first.data, <int64_t *>stop.data)
            )
        return first, stop


def _read_flag(value, str name):
    return as_flag(value, name)


def _volume_out(out, tuple shape, cnp.dtype dtype):
    """Return a view of `out` for the engine. With a `shape`, it must be that of a result of `dtype`."""
    cdef cnp.npy_intp[c.PYACL_MAX_AXES] lengths
    cdef cnp.ndarray array = as_writable(out)
    if shape is None:
        return array
    for axis in range(len(shape)):
        lengths[axis] = shape[axis]
    return matching(array, lengths, len(shape), dtype)


def _finished(cnp.ndarray target, out):
    return finished(target, out)


def _inverses(cnp.ndarray matrices):
    """Invert (..., 3, 3) matrices with the same bits on every CPU. A singular one gives NaN."""
    cdef cnp.ndarray given = as_doubles(matrices), inverses = np.empty(shape_of(matrices))
    cdef ptrdiff_t first
    for first in range(0, cnp.PyArray_SIZE(given), 9):
        if not c.pyacl_invert(<const double *>given.data + first, <double *>inverses.data + first):
            (<object>inverses).flat[first:first + 9] = np.nan
    return inverses
