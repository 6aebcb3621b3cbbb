cdef extern from "api/reorder.h" nogil:
    enum: PYACL_CONSTANT_CHANNEL

    ctypedef struct pyacl_reordering:
        pyacl_images source, output
        int[4] channels
        uint8_t[4] constant

    bint pyacl_reorder(const pyacl_reordering *reordering)

    ctypedef struct pyacl_flipping:
        pyacl_images source, output
        bint reverses_rows, reverses_columns

    bint pyacl_flip(const pyacl_flipping *flipping)
