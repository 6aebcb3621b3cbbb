cdef extern from "api/warp.h" nogil:
    ctypedef enum pyacl_border:
        PYACL_CONSTANT, PYACL_EDGE, PYACL_REFLECT, PYACL_SYMMETRIC, PYACL_WRAP, PYACL_CUTOFF, PYACL_TRANSPARENT

    ctypedef enum pyacl_transform_kind:
        PYACL_MAPS, PYACL_RELATIVE_MAPS, PYACL_FIXED_POINT_MAPS, PYACL_COARSE_MAPS, PYACL_RELATIVE_COARSE_MAPS
        PYACL_MATRICES, PYACL_PLANNED, PYACL_ACL_MAPS, PYACL_ACL_MATRIX
        PYACL_ROUNDED_MAPS, PYACL_ROUNDED_RELATIVE_MAPS, PYACL_ROUNDED_MATRIX

    ctypedef struct pyacl_plan

    ctypedef struct pyacl_transform:
        pyacl_transform_kind kind
        pyacl_images map_x, map_y
        const double *matrices
        ptrdiff_t matrix_stride
        bint front_only
        const pyacl_plan *plan
        ptrdiff_t first_planned, planned_step
        int64_t whole_width, whole_height
        int64_t output_x, output_y, source_x, source_y

    ctypedef struct pyacl_sampling:
        pyacl_source source
        pyacl_transform transform
        pyacl_interpolation interpolation
        bint antialias
        pyacl_border border_x, border_y
        const uint8_t *fill
        const uint8_t *nodata
        pyacl_output output

    bint pyacl_sample(const pyacl_sampling *sampling)
    bint pyacl_invert(const double *matrix, double *inverse)
    pyacl_plan *pyacl_plan_create(const pyacl_transform *maps, pyacl_interpolation interpolation)
    void pyacl_plan_destroy(pyacl_plan *plan)
    size_t pyacl_plan_bytes(const pyacl_plan *plan)
    void pyacl_plan_maps(const pyacl_plan *plan, double *map_x, double *map_y)
