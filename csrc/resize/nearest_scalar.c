// Nearest across, pixel by pixel.
#include "resize/kernels.h"

// Each pixel is copied as `moved` bytes. What runs on is overwritten by the next pixel.
INLINE void copy_pixels(ColumnFilter filter, const uint8_t *const *src, uint8_t *const *dst, ptrdiff_t moved) {
    const uint8_t *from[ROWS_TOGETHER];
    uint8_t *to[ROWS_TOGETHER];
    memcpy(from, src, sizeof from);
    memcpy(to, dst, sizeof to);
    for (ptrdiff_t i = 0; i < filter.pixels; i++) {
        const ptrdiff_t offset = filter.offsets[i];
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++)
            copy_small(to[row] + i * filter.channels, from[row] + offset, moved);
    }
}

void copy_pixels_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    const ptrdiff_t bytes = filter->channels;
    if (bytes == 1)
        copy_pixels(*filter, src, dst, 1);
    else if (bytes == 2)
        copy_pixels(*filter, src, dst, 2);
    else if (bytes <= 4)
        copy_pixels(*filter, src, dst, 4);
    else if (bytes <= 8)
        copy_pixels(*filter, src, dst, 8);
    else if (bytes <= 16)
        copy_pixels(*filter, src, dst, 16);
    else if (bytes <= 32)
        copy_pixels(*filter, src, dst, 32);
    else
        copy_pixels(*filter, src, dst, bytes);
}

static void arrange_nearest(ColumnFilter *filter, uint8_t *room) {
    (void)room;
    filter->across = copy_pixels_across;
}

INSTALLER(nearest, scalar) { resize_kernels[isa].arrange_nearest = arrange_nearest; }
