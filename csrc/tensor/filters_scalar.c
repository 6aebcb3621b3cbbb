// The arithmetic of resize. The vector filters give the same bytes.
#include "runtime/dispatch.h"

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

INLINE double add_change(double change, double weight, double tap, double first, bool single) {
    return rounded(change + rounded(rounded(weight, single) * rounded(tap - first, single), single), single);
}

INLINE bool floats_down_as(RowBatch batch, const uint8_t *first_row, const double *weights, pyacl_type type,
                           ptrdiff_t start, bool single) {
    const pyacl_type sum_type = single ? PYACL_F32 : PYACL_F64;
    bool finite = true;
    for (ptrdiff_t i = start; i < batch.values; i++) {
        uint8_t *sum = (uint8_t *)batch.sums + i * type_bytes(sum_type);
        const double first = load_number(first_row + i * type_bytes(type), type);
        double change = batch.first ? 0 : load_number(sum, sum_type);
        for (int row = 0; row < batch.count; row++)
            change = add_change(change, weights[row], load_number(batch.rows[row] + i * type_bytes(type), type), first,
                                single);
        store_number(sum, sum_type, batch.last ? first + change : change);
        finite &= isfinite(load_number(sum, sum_type)) != 0;
    }
    return finite;
}

bool floats_down_from(const RowBatch *batch, const uint8_t *first_row, const double *weights, pyacl_type type,
                      ptrdiff_t start) {
#define DOWN(constant)                                                                                                 \
    return floats_down_as(*batch, first_row, weights, constant, start, is_single(constant) && batch->single)
    SWITCH_TYPES(type, DOWN)
}

static bool floats_down(const RowBatch *batch, const uint8_t *first_row, const double *weights, pyacl_type type) {
    return floats_down_from(batch, first_row, weights, type, 0);
}

INLINE bool floats_across_as(FloatFilter f, const uint8_t *src, uint8_t *dst, pyacl_type type, int taps) {
    const ptrdiff_t size = type_bytes(type);
    bool finite = true;
    for (size_t i = 0; i < (size_t)f.width; i++) {
        const uint8_t *pixel = src + f.blocks[i / FILTER_BLOCK] + f.firsts[i];
        const uint8_t *weights =
            (const uint8_t *)f.weights + (i / FILTER_BLOCK * taps * FILTER_BLOCK + i % FILTER_BLOCK) * size;
        for (int c = 0; c < f.channels; c++, dst += size) {
            const double first = load_number(pixel + c * size, type);
            double change = 0;
            for (ptrdiff_t k = 1; k < taps; k++)
                change = add_change(change, load_number(weights + k * FILTER_BLOCK * size, type),
                                    load_number(pixel + (k * f.channels + c) * size, type), first, type == PYACL_F32);
            const double value = rounded(first + change, type == PYACL_F32);
            store_number(dst, type, value);
            finite &= isfinite(value) != 0;
        }
    }
    return finite;
}

bool floats_across_scalar(const FloatFilter *filter, const uint8_t *src, uint8_t *dst, bool single) {
    if (single)
        return floats_across_as(*filter, src, dst, PYACL_F32, filter->taps);
    return filter->taps == 2 ? floats_across_as(*filter, src, dst, PYACL_F64, 2)
                             : floats_across_as(*filter, src, dst, PYACL_F64, filter->taps);
}

INSTALLER(filters, scalar) {
    TensorKernels *tensor = &kernels->tensor;
    tensor->group_limit = tensor->windows_per_step = 1, tensor->window_bytes = 0;
    tensor->bytes_across = bytes_across, tensor->bytes_down = bytes_down;
    tensor->floats_down = floats_down, tensor->floats_across = floats_across_scalar;
}
