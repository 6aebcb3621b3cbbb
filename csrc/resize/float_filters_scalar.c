// The arithmetic of resize in floating point. The vector filters give the same bytes.
#include "resize/kernels.h"

INLINE double add_change(double change, double weight, double tap, double first, bool single) {
    return rounded(change + rounded(rounded(weight, single) * rounded(tap - first, single), single), single);
}

INLINE bool floats_down_as(RowBatch batch, const double *weights, FloatRows ends, pyacl_type type, bool single) {
    const pyacl_type sum_type = single ? PYACL_F32 : PYACL_F64;
    const ptrdiff_t size = type_bytes(type), sum_size = type_bytes(sum_type);
    bool finite = true;
    for (ptrdiff_t i = 0; i < batch.values; i++) {
        const double first = load_number(ends.first_row + i * size, type);
        double change = batch.first ? 0 : load_number((uint8_t *)batch.sums + i * sum_size, sum_type);
        for (int row = 0; row < batch.count; row++)
            change = add_change(change, weights[row], load_number(batch.rows[row] + i * size, type), first, single);
        const double value = batch.last ? rounded(first + change, single) : change;
        if (ends.dst_type != sum_type && batch.last)
            store_number(ends.dst + i * type_bytes(ends.dst_type), ends.dst_type, value);
        else
            store_number((batch.last ? ends.dst : (uint8_t *)batch.sums) + i * sum_size, sum_type, value);
        finite &= isfinite(value) != 0;
    }
    return finite;
}

bool floats_down_scalar(const RowBatch *batch, const double *weights, const FloatRows *ends) {
#define DOWN(constant)                                                                                                 \
    return floats_down_as(*batch, weights, *ends, constant, is_single(constant) && ends->sum_type == PYACL_F32)
    SWITCH_TYPES(ends->type, DOWN)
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

bool floats_across_scalar(const FloatFilter *filter, const uint8_t *src, uint8_t *dst, NextBytes ahead) {
    (void)ahead;
    if (filter->single)
        return floats_across_as(*filter, src, dst, PYACL_F32, filter->taps);
    return filter->taps == 2 ? floats_across_as(*filter, src, dst, PYACL_F64, 2)
                             : floats_across_as(*filter, src, dst, PYACL_F64, filter->taps);
}

INLINE double halfway(double first, double second) {
    return rounded(first + add_change(0, 0.5, second, first, true), true);
}

static bool halve_floats(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, pyacl_type type, uint8_t *dst) {
    const ptrdiff_t size = type_bytes(type);
    bool finite = true;
    for (ptrdiff_t at = 0; at < 2 * values * size; at += 2 * size, dst += size) {
        const double left = halfway(load_number(top + at, type), load_number(bottom + at, type));
        const double right = halfway(load_number(top + at + size, type), load_number(bottom + at + size, type));
        store_number(dst, type, halfway(left, right));
        finite &= isfinite(halfway(left, right)) != 0;
    }
    return finite;
}

INSTALLER(float_filters, scalar) {
    ResizeKernels *kernels = &resize_kernels[isa];
    kernels->vector_bytes = kernels->word_window_bytes = 0;
    kernels->floats_down = floats_down_scalar, kernels->floats_across = floats_across_scalar,
    kernels->halve_floats = halve_floats;
}
