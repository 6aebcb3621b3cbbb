cdef extern from "api/volume.h" nogil:
    ctypedef struct pyacl_volume:
        uint8_t *data
        ptrdiff_t[3] shape
        ptrdiff_t[3] strides
        ptrdiff_t item_bytes
        pyacl_type type
        bint swapped

    ctypedef struct pyacl_leading_axis:
        ptrdiff_t length, source_stride, output_stride, matrix_stride

    ctypedef struct pyacl_volumes:
        pyacl_volume source, output
        const pyacl_leading_axis *leading
        int leading_rank
        pyacl_interpolation interpolation
        const uint8_t *nodata
        int64_t[3] source_origin
        int64_t[3] output_origin

    ctypedef struct pyacl_volume_warp:
        pyacl_volumes volumes
        const double *matrices
        pyacl_volume[3] maps
        bint relative
        pyacl_border[3] borders
        const uint8_t *fill

    ctypedef struct pyacl_volume_resize:
        pyacl_volumes volumes
        ptrdiff_t[3] source_shape
        ptrdiff_t[3] output_shape
        bint antialias
        ptrdiff_t channels, channel_stride

    bint pyacl_warp_volumes(const pyacl_volume_warp *warp)
    bint pyacl_resize_volumes(const pyacl_volume_resize *resize)
    bint pyacl_volume_taps(
        ptrdiff_t size, ptrdiff_t length, pyacl_interpolation interpolation, bint antialias, int64_t *first,
        int64_t *stop,
    )
