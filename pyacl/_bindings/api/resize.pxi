cdef extern from "api/resize.h" nogil:
    ctypedef struct pyacl_span:
        double start, stop
        ptrdiff_t offset, length
        const double *centres
        bint mirrored, fills_before, fills_after

    ctypedef struct pyacl_crop:
        pyacl_span x, y

    ctypedef struct pyacl_window:
        ptrdiff_t x, y, whole_width, whole_height

    ctypedef struct pyacl_resizing:
        pyacl_source source
        pyacl_span x, y
        pyacl_interpolation interpolation
        bint antialias, premultiply, argmax
        const uint8_t *nodata
        const uint8_t *fill
        const uint8_t *padding
        const pyacl_window *window
        pyacl_output output
        const pyacl_crop *crops
        ptrdiff_t first_crop, crop_step
        const pyacl_source *sources

    bint pyacl_resize(const pyacl_resizing *resizing)
    bint pyacl_resize_taps(const pyacl_resizing *resizing, bint rows, int64_t *first, int64_t *stop)
