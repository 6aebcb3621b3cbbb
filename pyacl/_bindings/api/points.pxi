cdef extern from "api/points.h" nogil:
    ctypedef struct pyacl_moving:
        pyacl_images rows
        const double *matrices
        ptrdiff_t matrix_stride
        double *moved

    bint pyacl_move(const pyacl_moving *moving)

    ctypedef struct pyacl_lens:
        double[9] to_ray, to_pixel
        bint fisheye
        double[6] k
        double[2] p
        double[4] prism

    bint pyacl_lens_maps(const pyacl_lens *lens, ptrdiff_t height, ptrdiff_t width, float *map_x, float *map_y)
