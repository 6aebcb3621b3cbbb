#include "convert/reorder.h"

ReorderKernel *reorder_kernels[MAX_ISAS];

static void reorder(const Reordering *reordering) {
    const Reordering r = *reordering;
    for (ptrdiff_t y = 0; y < r.height; y++) {
        for (ptrdiff_t x = 0; x < r.width; x++) {
            const uint8_t *src = r.src + y * r.src_row_stride + x * r.src_pixel_bytes;
            uint8_t pixel[16];
            for (int i = 0; i < r.dst_pixel_bytes; i++)
                pixel[i] = r.picks[i] == CONSTANT_BYTE ? r.constants[i] : src[r.picks[i]];
            memcpy(r.dst + y * r.dst_row_stride + x * r.dst_pixel_bytes, pixel, (size_t)r.dst_pixel_bytes);
        }
    }
}

INSTALLER(reorder, scalar) { reorder_kernels[isa] = reorder; }
