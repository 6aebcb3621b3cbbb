cdef extern from "api/layout.h" nogil:
    enum:
        PYACL_MAX_AXES

    ctypedef struct pyacl_axis:
        ptrdiff_t length, src_stride, dst_stride

    bint pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bint fresh)
