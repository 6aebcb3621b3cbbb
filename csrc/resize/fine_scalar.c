#include "resize/fine.h"

static void down(const RowSum *sum, const int16_t *weights, int bits, ptrdiff_t ahead) {
    (void)ahead;
    const int shift = bits - EXTRA_BITS;
    for (ptrdiff_t i = 0; i < sum->values; i++) {
        int32_t total = 1 << (shift - 1);
        for (int row = 0; row < sum->count; row++)
            total += sum->rows[row][i] * weights[row];
        ((int16_t *)sum->dst)[i] = (int16_t)(total >> shift);
    }
}

static void take(const int16_t *src, ptrdiff_t spacing, ptrdiff_t count, int16_t *dst) {
    for (ptrdiff_t i = 0; i < count; i++)
        dst[i] = src[i * spacing];
}

static void across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    for (int row = 0; row < ROWS_TOGETHER; row++) {
        for (ptrdiff_t i = 0; i < filter->pixels; i++) {
            const int16_t *taps = (const int16_t *)(src[row] + filter->offsets[i]);
            const int16_t *weights = (const int16_t *)filter->weights + i * filter->taps;
            int32_t total = 1 << (filter->shift - 1);
            for (int tap = 0; tap < filter->taps; tap++)
                total += taps[tap] * weights[tap];
            ((int16_t *)dst[row])[i] = (int16_t)(total >> filter->shift);
        }
    }
}

static void arrange(ColumnFilter *filter, uint8_t *room) {
    (void)room;
    filter->across = across;
}

FineKernels fine_kernels[MAX_ISAS];

INSTALLER(fine, scalar) { fine_kernels[isa] = (FineKernels){.down = down, .take = take, .arrange = arrange}; }
