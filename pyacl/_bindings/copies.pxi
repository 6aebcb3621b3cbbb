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


cdef int copy_permuted(cnp.ndarray source, const int *order, cnp.ndarray target, bint fresh) except -1:
    """Copy `source` with its axes in `order`, or as they are for NULL. The two must not overlap."""
    cdef c.pyacl_axis[c.PYACL_MAX_AXES] axes
    cdef int i, rank = source.ndim
    for i in range(rank):
        axes[rank - 1 - i] = c.pyacl_axis(target.shape[i], source.strides[order[i] if order else i], target.strides[i])
    return copy_axes(source, target, axes, rank, fresh)


cdef inline cnp.ndarray apart_from(cnp.ndarray array, cnp.ndarray target):
    """Return `array`, or a copy of it if writing `target` could change it."""
    if not may_overlap(array, target):
        return array
    cdef cnp.ndarray copy = new_array(array.shape, array.ndim, array.descr)
    copy_permuted(array, NULL, copy, fresh=True)
    return copy
