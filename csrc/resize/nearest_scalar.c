// Nearest across, pixel by pixel.
#include "resize/kernels.h"

// A pixel is copied as `moved` bytes, and what runs on is overwritten by the next. The last few are copied exactly.
INLINE void copy_pixels(ColumnFilter filter, const uint8_t *const *src, uint8_t *const *dst, ptrdiff_t moved) {
    const uint8_t *from[ROWS_TOGETHER];
    uint8_t *to[ROWS_TOGETHER];
    memcpy(from, src, sizeof from);
    memcpy(to, dst, sizeof to);
    for (ptrdiff_t i = 0; i < filter.steps; i++) {
        const ptrdiff_t offset = filter.offsets[i];
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++)
            memcpy(to[row] + i * filter.channels, from[row] + offset, (size_t)moved);
    }
    for (ptrdiff_t i = filter.steps; i < filter.pixels; i++) {
        for (int row = 0; row < ROWS_TOGETHER; row++)
            copy_small(to[row] + i * filter.channels, from[row] + filter.offsets[i], filter.channels);
    }
}

// Row by row, since a long pixel's offset is little of the work, and in moves whose last ends with the pixel.
static void copy_long_pixels(ColumnFilter filter, const uint8_t *const *src, uint8_t *const *dst) {
    enum { MOVE = 32 };
    const ptrdiff_t last = filter.channels - MOVE;
    for (int row = 0; row < ROWS_TOGETHER; row++) {
        for (ptrdiff_t i = 0; i < filter.pixels; i++) {
            const uint8_t *from = src[row] + filter.offsets[i];
            uint8_t *to = dst[row] + i * filter.channels;
            prefetch_ahead(to, filter.channels);
            for (ptrdiff_t at = 0; at < last; at += MOVE)
                memcpy(to + at, unforeseen(from + at), MOVE);
            memcpy(to + last, from + last, MOVE);
        }
    }
}

// The size of the fewest moves that cover a pixel. A long one is copied exactly.
static ptrdiff_t moved_bytes(ptrdiff_t bytes) {
    return bytes <= 2 || bytes > 48 ? bytes : bytes <= 4 ? 4 : bytes <= 8 ? 8 : round_up(bytes, 16);
}

static void copy_pixels_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    const ptrdiff_t moved = moved_bytes(filter->channels);
    switch (moved) {
    case 1: copy_pixels(*filter, src, dst, 1); break;
    case 2: copy_pixels(*filter, src, dst, 2); break;
    case 4: copy_pixels(*filter, src, dst, 4); break;
    case 8: copy_pixels(*filter, src, dst, 8); break;
    case 16: copy_pixels(*filter, src, dst, 16); break;
    case 32: copy_pixels(*filter, src, dst, 32); break;
    case 48: copy_pixels(*filter, src, dst, 48); break;
    default: copy_long_pixels(*filter, src, dst);
    }
}

void arrange_pixel_copies(ColumnFilter *filter, uint8_t *room) {
    (void)room;
    filter->across = copy_pixels_across;
    filter->stores_exactly = true;
    // Where offsets rise, those that would read too far are the last, and are copied exactly.
    const ptrdiff_t moved = moved_bytes(filter->channels);
    filter->steps = filter->pixels - (moved > filter->channels);
    while (filter->steps > 0 && filter->offsets[filter->steps - 1] + moved > filter->read_bytes)
        filter->steps--;
    for (ptrdiff_t i = 0; i < filter->steps && moved > filter->channels; i++)
        filter->read_bytes = max_of(filter->read_bytes, filter->offsets[i] + moved);
}

static void copy_row(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes) { memcpy(dst, src, (size_t)bytes); }

INSTALLER(nearest, scalar) {
    resize_kernels[isa].arrange_nearest = arrange_pixel_copies;
    resize_kernels[isa].copy_row = copy_row;
}
