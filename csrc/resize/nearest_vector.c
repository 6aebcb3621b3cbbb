// Nearest across, by shuffles.
#include "base/routes.h"
#include "resize/windows_vector.h"

INLINE void shuffle_pixels(ColumnFilter filter, RowPointers rows, bool full) {
    const ptrdiff_t row_bytes = filter.pixels * filter.channels;
    ptrdiff_t direct_steps = filter.steps;
    while (direct_steps > 0 && step_places(&filter)[direct_steps - 1].dst[0] + VECTOR_BYTES > row_bytes)
        direct_steps--;
    for (ptrdiff_t step = 0; step < direct_steps; step++) {
        const StepPlaces places = step_places(&filter)[step];
        const vi control = vi_load(filter.arranged + step * VECTOR_BYTES);
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++)
            store_windows(rows.dst[row], &places, pick_lanes(rows.src[row], &places, control), full);
    }
    if (direct_steps == filter.steps)
        return;
    // The steps that would run on beyond the row go through a buffer.
    const int32_t start = step_places(&filter)[direct_steps].dst[0];
    uint8_t endings[ROWS_TOGETHER][2 * CACHE_LINE];
    for (ptrdiff_t step = direct_steps; step < filter.steps; step++) {
        StepPlaces places = step_places(&filter)[step];
        UNROLL for (int w = 0; w < WINDOWS; w++) places.dst[w] -= start;
        const vi control = vi_load(filter.arranged + step * VECTOR_BYTES);
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++)
            store_windows(endings[row], &places, pick_lanes(rows.src[row], &places, control), full);
    }
    UNROLL for (int row = 0; row < ROWS_TOGETHER; row++)
        copy_small(rows.dst[row] + start, endings[row], row_bytes - start);
}

static void full_windows_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    shuffle_pixels(*filter, row_pointers(src, dst, ROWS_TOGETHER), true);
}

static void partial_windows_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    shuffle_pixels(*filter, row_pointers(src, dst, ROWS_TOGETHER), false);
}

// A window costs about as much as copying two pixels, and arranging a byte as much as copying it in two dozen rows.
static bool windows_pay(const ColumnFilter *filter) {
    enum { ROWS_PER_ARRANGED_BYTE = 24 };
    return pixels_per_window(filter, filter->channels, filter->channels) > 2 &&
           filter->rows > ROWS_PER_ARRANGED_BYTE * (double)filter->channels;
}

static void arrange_nearest(ColumnFilter *filter, uint8_t *room) {
    const bool by_windows = take_route("resize.nearest_windows", windows_pay(filter));
    const Arrangement arrangement = by_windows ? arrange_windows(filter, room, ONE_BYTE) : NOT_ARRANGED;
    if (arrangement == NOT_ARRANGED) {
        arrange_pixel_copies(filter, room);
        return;
    }
    filter->across = arrangement == FULL_WINDOWS ? full_windows_across : partial_windows_across;
    filter->stores_exactly = true;
}

INLINE void copy_line(uint8_t *dst, const uint8_t *src) {
    UNROLL for (int at = 0; at < CACHE_LINE; at += VECTOR_BYTES) vi_store(dst + at, vi_load(src + at));
}

static void copy_row(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes) {
    const ptrdiff_t last = bytes - CACHE_LINE;
    if (last < 0) {
        copy_small(dst, src, bytes);
        return;
    }
    copy_line(dst, src);
    for (ptrdiff_t at = CACHE_LINE - (ptrdiff_t)((uintptr_t)dst % CACHE_LINE); at < last; at += CACHE_LINE) {
        prefetch_ahead(dst + at, CACHE_LINE);
        copy_line(dst + at, src + at);
    }
    copy_line(dst + last, src + last);
}

INSTALLER(nearest, ISA) {
    resize_kernels[isa].arrange_nearest = arrange_nearest;
    resize_kernels[isa].copy_row = copy_row;
}
