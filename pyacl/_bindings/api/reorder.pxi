cdef extern from "api/reorder.h" nogil:
    enum: PYACL_CONSTANT_CHANNEL

    ctypedef struct pyacl_reordering:
        pyacl_images source, output
        int[4] channels
        uint8_t[4] constant

    bint pyacl_reorder(const pyacl_reordering *reordering)
