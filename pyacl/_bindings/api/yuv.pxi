cdef extern from "api/yuv.h" nogil:
    ctypedef struct pyacl_plane:
        const uint8_t *data
        ptrdiff_t row_stride, step

    ctypedef enum pyacl_yuv_matrix:
        PYACL_BT601, PYACL_BT709, PYACL_BT2020, PYACL_ANALOG

    ctypedef struct pyacl_yuv:
        pyacl_plane y, u, v
        int x_shift, y_shift
        pyacl_yuv_matrix matrix
        bint full_range
        uint8_t darkest
