#include "image/yuv.h"

INLINE int32_t fine_sample(pyacl_plane plane, ptrdiff_t x, ptrdiff_t y, bool is_fine) {
    const uint8_t *sample = sample_address(plane, x, y);
    return is_fine ? *(const int16_t *)sample : *sample << FINE_BITS;
}

void convert_yuv_scalar(const YuvRows *given) {
    const YuvRows rows = *given;
    const bool is_fine = rows.packing == FINE_PLANES;
    const ptrdiff_t pixel_stride = rows.plane_stride ? 1 : 3,
                    channel_stride = rows.plane_stride ? rows.plane_stride : 1;
    for (ptrdiff_t y = 0; y < rows.height; y++) {
        const ptrdiff_t chroma_y = (rows.top + y) >> rows.y_shift;
        for (ptrdiff_t x = 0; x < rows.width; x++) {
            const int32_t samples[3] = {
                (int32_t)max_of(fine_sample(rows.luma, x, y, is_fine), rows.darkest << FINE_BITS),
                fine_sample(rows.first, x >> rows.x_shift, chroma_y, is_fine),
                fine_sample(rows.third, x >> rows.x_shift, chroma_y, is_fine)};
            uint8_t *pixel = rows.dst + y * rows.dst_row_stride + x * pixel_stride;
            convert_yuv_pixel(&rows.factors, samples, pixel, channel_stride);
        }
    }
}

YuvKernels yuv_kernels[MAX_ISAS];

INSTALLER(yuv, scalar) { yuv_kernels[isa] = (YuvKernels){.convert = convert_yuv_scalar, .step = 2}; }
