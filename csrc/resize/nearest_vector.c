// Nearest across, by shuffles.
#include "base/routes.h"
#include "resize/windows_vector.h"

INLINE void shuffle_pixels(ColumnFilter filter, RowPointers rows, bool full) {
    for (ptrdiff_t step = 0; step < filter.steps; step++) {
        const StepPlaces places = step_places(&filter)[step];
        const vi control = vi_load(filter.arranged + step * VECTOR_BYTES);
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row++)
            store_windows(rows.dst[row], &places, pick_lanes(rows.src[row], &places, control), full);
    }
}

static void full_windows_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    shuffle_pixels(*filter, row_pointers(src, dst, ROWS_TOGETHER), true);
}

static void partial_windows_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    shuffle_pixels(*filter, row_pointers(src, dst, ROWS_TOGETHER), false);
}

// A window costs about as much as copying two pixels, and arranging a byte as much as copying it in a dozen rows.
static bool windows_pay(const ColumnFilter *filter) {
    enum { ROWS_PER_ARRANGED_BYTE = 12 };
    return pixels_per_window(filter, filter->channels, filter->channels) > 2 &&
           filter->rows > ROWS_PER_ARRANGED_BYTE * (double)filter->channels;
}

static void arrange_nearest(ColumnFilter *filter, uint8_t *room) {
    filter->across = copy_pixels_across;
    if (!take_route("resize.nearest_windows", windows_pay(filter)))
        return;
    const Arrangement arrangement = arrange_windows(filter, room, ONE_BYTE);
    if (arrangement != TOO_MANY_WINDOWS)
        filter->across = arrangement == FULL_WINDOWS ? full_windows_across : partial_windows_across;
}

INSTALLER(nearest, ISA) { resize_kernels[isa].arrange_nearest = arrange_nearest; }
