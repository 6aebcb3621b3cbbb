# Calls of the layout engine. Each describes its work as a length and two strides per axis.

cdef int copy_axes(cnp.ndarray source, cnp.ndarray target, c.pyacl_axis *axes, int rank, bint fresh) except -1:
    cdef ptrdiff_t item_bytes = cnp.PyArray_ITEMSIZE(source), total = item_bytes
    cdef const char *src = source.data
    cdef char *dst = target.data
    cdef bint succeeded
    for i in range(rank):
        total *= axes[i].length
    if total == 0:
        return 0
    resolve_threads()
    if total <= SMALL_CALL_BYTES:
        succeeded = c.pyacl_copy(src, dst, item_bytes, axes, rank, fresh)
    else:
        with nogil:
            succeeded = c.pyacl_copy(src, dst, item_bytes, axes, rank, fresh)
    return require_memory(succeeded)


cdef inline void permute_axes(cnp.ndarray source, const int *order, cnp.ndarray target, c.pyacl_axis *axes) noexcept:
    """Describe a copy of `source` with its axes in `order`, or as they are for NULL."""
    cdef int i, rank = source.ndim
    for i in range(rank):
        axes[rank - 1 - i] = c.pyacl_axis(target.shape[i], source.strides[order[i] if order else i], target.strides[i])


cdef int copy_permuted(cnp.ndarray source, const int *order, cnp.ndarray target, bint fresh) except -1:
    """The two must not overlap, unless `copies_in_place`."""
    cdef c.pyacl_axis[c.PYACL_MAX_AXES] axes
    permute_axes(source, order, target, axes)
    return copy_axes(source, target, axes, source.ndim, fresh)


cdef bint copies_in_place(cnp.ndarray source, const int *order, cnp.ndarray target) noexcept:
    """Whether `copy_permuted` can write `target` although it is the memory of `source`."""
    cdef c.pyacl_axis[c.PYACL_MAX_AXES] axes
    if source.data != target.data:
        return False
    permute_axes(source, order, target, axes)
    return c.pyacl_copies_in_place(cnp.PyArray_ITEMSIZE(source), axes, source.ndim)


cdef inline cnp.ndarray apart_from(cnp.ndarray array, cnp.ndarray target):
    """Return `array`, or a copy of it if writing `target` could change it."""
    if not may_overlap(array, target):
        return array
    cdef cnp.ndarray copy = new_array(array.shape, array.ndim, array.descr)
    copy_permuted(array, NULL, copy, fresh=True)
    return copy
