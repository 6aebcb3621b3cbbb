cdef extern from "api/images.h" nogil:
    ctypedef enum pyacl_type:
        PYACL_U8, PYACL_I8, PYACL_U16, PYACL_I16, PYACL_F16, PYACL_F32
        PYACL_U32, PYACL_I32, PYACL_F64, PYACL_U64, PYACL_I64, PYACL_BF16, PYACL_OPAQUE

    ctypedef struct pyacl_images:
        uint8_t *data
        ptrdiff_t count, height, width, channels
        ptrdiff_t image_stride, row_stride, pixel_stride, channel_stride
        ptrdiff_t item_bytes
        pyacl_type type
        bint swapped

    ctypedef struct pyacl_source:
        pyacl_images images
        bint casts
        pyacl_type stored_type
        const void *yuv

    ctypedef struct pyacl_channel_rule:
        ptrdiff_t source
        float scale, offset

    ctypedef struct pyacl_output:
        pyacl_images images
        const pyacl_channel_rule *rules

    ctypedef enum pyacl_interpolation:
        PYACL_NEAREST, PYACL_LINEAR, PYACL_CUBIC, PYACL_CATMULL_ROM, PYACL_AREA
        PYACL_LANCZOS3, PYACL_LANCZOS4, PYACL_LABEL, PYACL_BSPLINE3

    bint pyacl_convert(const pyacl_source *source, const pyacl_output *output)
