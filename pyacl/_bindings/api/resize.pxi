cdef extern from "api/resize.h" nogil:
    ctypedef struct pyacl_span:
        double start, stop
        ptrdiff_t offset, length
        const double *centres

    ctypedef struct pyacl_resizing:
        pyacl_source source
        pyacl_span x, y
        pyacl_interpolation interpolation
        bint antialias
        const uint8_t *fill
        pyacl_output output

    bint pyacl_resize(const pyacl_resizing *resizing)
