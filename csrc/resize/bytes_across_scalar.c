// The arithmetic of the horizontal pass over 8-bit rows. The vector kernels give the same bytes.
#include "resize/kernels.h"

static void filter_row(ColumnFilter filter, const uint8_t *src, int16_t *dst) {
    for (ptrdiff_t i = 0; i < filter.pixels; i++) {
        const int16_t *weights = (const int16_t *)filter.weights + i * filter.taps;
        for (ptrdiff_t c = 0; c < filter.channels; c++) {
            const uint8_t *taps = src + filter.offsets[i] + c;
            int32_t sum = 1 << (filter.shift - 1);
            for (ptrdiff_t tap = 0; tap < filter.taps; tap++)
                sum += taps[tap * filter.channels] * weights[tap];
            const int32_t result = sum >> filter.shift;
            dst[i * filter.channels + c] = (int16_t)(filter.saturates ? clamp(result, 0, 255) : result);
        }
    }
}

static void bytes_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    for (int row = 0; row < ROWS_TOGETHER; row++)
        filter_row(*filter, src[row], (int16_t *)dst[row]);
}

static void arrange_bytes(ColumnFilter *filter, uint8_t *room) {
    (void)room;
    filter->across = bytes_across;
}

INSTALLER(bytes_across, scalar) { resize_kernels[isa].arrange_bytes = arrange_bytes; }
