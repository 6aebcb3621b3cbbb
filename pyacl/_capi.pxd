# csrc/pyacl.h, which documents these.
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint8_t, uint64_t


cdef extern from "pyacl.h" nogil:
    void pyacl_init()
    const char *pyacl_isa_name(int index)
    int pyacl_get_isa()
    void pyacl_set_isa(int index)
    int pyacl_get_threads()
    void pyacl_set_threads(int count)
    void pyacl_set_serial(bint serial)
    uint64_t pyacl_enter_float_mode()
    void pyacl_restore_float_mode(uint64_t previous)

    enum:
        PYACL_MAX_AXES

    ctypedef struct pyacl_axis:
        ptrdiff_t length, src_stride, dst_stride

    bint pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bint fresh)

    ctypedef enum pyacl_type:
        PYACL_U8, PYACL_I8, PYACL_U16, PYACL_I16, PYACL_F16, PYACL_F32
        PYACL_U32, PYACL_I32, PYACL_F64, PYACL_U64, PYACL_I64, PYACL_OPAQUE

    ctypedef struct pyacl_images:
        uint8_t *data
        ptrdiff_t count, height, width, channels
        ptrdiff_t image_stride, row_stride, pixel_stride, channel_stride
        ptrdiff_t item_bytes
        pyacl_type type
        bint swapped

    ctypedef struct pyacl_channel_rule:
        ptrdiff_t source
        float scale, offset

    ctypedef struct pyacl_output:
        pyacl_images images
        const pyacl_channel_rule *rules

    ctypedef enum pyacl_interpolation:
        PYACL_NEAREST, PYACL_LINEAR, PYACL_CUBIC, PYACL_CATMULL_ROM, PYACL_AREA, PYACL_ACL_REMAP, PYACL_ACL_AFFINE

    ctypedef enum pyacl_border:
        PYACL_CONSTANT, PYACL_EDGE, PYACL_REFLECT, PYACL_SYMMETRIC, PYACL_WRAP, PYACL_TRANSPARENT

    ctypedef enum pyacl_transform_kind:
        PYACL_MAPS, PYACL_RELATIVE_MAPS, PYACL_FIXED_POINT_MAPS, PYACL_MATRICES, PYACL_PLANNED
        PYACL_ACL_MAPS, PYACL_ACL_MATRIX

    ctypedef struct pyacl_plan

    ctypedef struct pyacl_transform:
        pyacl_transform_kind kind
        pyacl_images map_x, map_y
        const double *matrices
        ptrdiff_t matrix_stride
        const pyacl_plan *plan
        int64_t output_x, output_y, source_x, source_y

    ctypedef struct pyacl_sampling:
        pyacl_images source
        pyacl_transform transform
        pyacl_interpolation interpolation
        pyacl_border border_x, border_y
        const uint8_t *fill
        pyacl_output output

    bint pyacl_sample(const pyacl_sampling *sampling)
    bint pyacl_invert(const double *matrix, double *inverse)
    pyacl_plan *pyacl_plan_create(const pyacl_transform *maps, pyacl_interpolation interpolation)
    void pyacl_plan_destroy(pyacl_plan *plan)
    size_t pyacl_plan_bytes(const pyacl_plan *plan)
    void pyacl_plan_maps(const pyacl_plan *plan, double *map_x, double *map_y)

    bint pyacl_convert(const pyacl_images *source, const pyacl_output *output)

    ctypedef struct pyacl_span:
        double start, stop
        ptrdiff_t offset, length

    ctypedef struct pyacl_resizing:
        pyacl_images source
        pyacl_span x, y
        pyacl_interpolation interpolation
        bint antialias
        const uint8_t *fill
        pyacl_output output

    bint pyacl_resize(const pyacl_resizing *resizing)
