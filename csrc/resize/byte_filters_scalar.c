// The arithmetic of resize for 8-bit rows. The vector filters give the same bytes.
#include "resize/kernels.h"

static void bytes_across(const ByteFilter *filter, const uint8_t *const *src, int16_t *const *dst, int rows) {
    const ByteFilter f = *filter;
    for (int row = 0; row < rows; row++) {
        for (ptrdiff_t i = 0; i < f.steps; i++) {
            const uint8_t *taps = src[row] + f.windows[i];
            const int32_t *weights = f.table + i * (1 + f.pairs) + 1;
            int32_t sum = 1 << (f.shift - 1);
            for (int pair = 0; pair < f.pairs; pair++, taps += 2 * f.channels)
                sum += taps[0] * (int16_t)weights[pair] + taps[f.channels] * (weights[pair] >> 16);
            dst[row][i] = (int16_t)(f.saturates ? clamp(sum >> f.shift, 0, 255) : sum >> f.shift);
        }
    }
}

static void bytes_down(const RowBatch *batch, const int16_t *weights, int shift, uint8_t *dst) {
    int32_t *sums = batch->sums;
    for (ptrdiff_t i = 0; i < batch->values; i++) {
        int32_t sum = batch->first ? 1 << (shift - 1) : sums[i];
        for (int row = 0; row < batch->count; row++)
            sum += ((const int16_t *)batch->rows[row])[i] * weights[row];
        if (batch->last)
            dst[i] = (uint8_t)clamp(sum >> shift, 0, 255);
        else
            sums[i] = sum;
    }
}

static void halve_bytes(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, int channels, uint8_t *dst) {
    for (ptrdiff_t i = 0; i < values; i += channels, top += 2 * channels, bottom += 2 * channels)
        for (int c = 0; c < channels; c++)
            dst[i + c] = (uint8_t)((top[c] + top[channels + c] + bottom[c] + bottom[channels + c] + 2) >> 2);
}

ResizeKernels resize_kernels[MAX_ISAS];

INSTALLER(byte_filters, scalar) {
    ResizeKernels *kernels = &resize_kernels[isa];
    kernels->group_limit = kernels->windows_per_step = 1, kernels->window_bytes = 0;
    kernels->bytes_across = bytes_across, kernels->bytes_down = bytes_down, kernels->halve_bytes = halve_bytes;
}
