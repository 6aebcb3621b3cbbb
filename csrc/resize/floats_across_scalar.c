// The arithmetic of the horizontal pass in floating point. The vector kernels give the same bytes.
#include "resize/sums_scalar.h"

INLINE void filter_row(ColumnFilter filter, const uint8_t *src, uint8_t *dst, pyacl_type type) {
    const pyacl_type sum_type = type == PYACL_F64 ? PYACL_F64 : PYACL_F32;
    const ptrdiff_t size = type_bytes(type), sum_size = type_bytes(sum_type);
    for (ptrdiff_t i = filter.first_pixel; i < filter.pixels; i++) {
        const uint8_t *weights = (const uint8_t *)filter.weights + i * sum_size;
        for (ptrdiff_t c = 0; c < filter.channels; c++) {
            const uint8_t *taps = src + filter.offsets[i] + c * size;
            ScalarSum sum =
                begin_scalar_sum(load_number(taps, type), load_number(weights, sum_type), sum_type == PYACL_F32);
            for (ptrdiff_t tap = 1; tap < filter.taps; tap++)
                add_scalar_tap(&sum, load_number(taps + tap * filter.channels * size, type),
                               load_number(weights + tap * filter.padded_pixels * sum_size, sum_type));
            store_number(dst + (i * filter.channels + c) * sum_size, sum_type, scalar_sum_result(&sum));
        }
    }
}

static void floats_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    for (int row = 0; row < ROWS_TOGETHER; row++) {
        if (filter->type == PYACL_F32)
            filter_row(*filter, src[row], dst[row], PYACL_F32);
        else
            filter_row(*filter, src[row], dst[row], filter->type);
    }
}

static void arrange_floats(ColumnFilter *filter, uint8_t *room) {
    (void)room;
    filter->across = floats_across;
}

INSTALLER(floats_across, scalar) { resize_kernels[isa].arrange_floats = arrange_floats; }
