// The arithmetic of the vertical pass. The vector kernels give the same bytes.
#include "resize/sums_scalar.h"

INLINE int32_t fixed_value(const uint8_t *row, ptrdiff_t i, pyacl_type type) {
    return type == PYACL_U8 ? row[i] : ((const int16_t *)row)[i];
}

static void bytes_down(const RowSum *sum, const int16_t *weights, int shift) {
    for (ptrdiff_t i = 0; i < sum->values; i++) {
        uint32_t total = 1u << (shift - 1); // wraps only in the values that pad a short row
        for (int row = 0; row < sum->count; row++)
            total += (uint32_t)(fixed_value(sum->rows[row], i, sum->type) * weights[row]);
        sum->dst[i] = (uint8_t)clamp((int32_t)total >> shift, 0, 255);
    }
}

static void blend_down(const RowSum *sum, int16_t weight, int extra_bits) {
    const int32_t half = (1 << extra_bits) / 2;
    for (ptrdiff_t i = 0; i < sum->values; i++) {
        const int32_t a = fixed_value(sum->rows[0], i, PYACL_I16), b = fixed_value(sum->rows[1], i, PYACL_I16);
        const int32_t blend = a + (((b - a) * weight + (1 << 14)) >> 15);
        sum->dst[i] = (uint8_t)clamp((blend + half) >> extra_bits, 0, 255);
    }
}

INLINE void floats_down_from(RowSum rows, const double *weights, pyacl_type type) {
    const ptrdiff_t size = type_bytes(type), dst_size = type_bytes(rows.dst_type);
    for (ptrdiff_t i = 0; i < rows.values; i++) {
        ScalarSum sum = begin_scalar_sum(load_number(rows.rows[0] + i * size, type), weights[0], type != PYACL_F64);
        for (int row = 1; row < rows.count; row++)
            add_scalar_tap(&sum, load_number(rows.rows[row] + i * size, type), weights[row]);
        store_number(rows.dst + i * dst_size, rows.dst_type, scalar_sum_result(&sum));
    }
}

static void floats_down(const RowSum *sum, const double *weights) {
    if (sum->type == PYACL_F32)
        floats_down_from(*sum, weights, PYACL_F32);
    else
        floats_down_from(*sum, weights, sum->type);
}

static void long_down(const RowSum *batch, const double *weights, const LongSums *sums) {
    for (ptrdiff_t i = 0; i < batch->values; i++) {
        double change = -sums->excess[i];
        for (int row = 0; row < batch->count; row++) {
            const double tap = load_number(batch->rows[row] + i * 8, PYACL_F64);
            change += weights[row] * (tap - sums->anchors[i]);
            sums->plain[i] += weights[row] * tap;
        }
        const double total = sums->changes[i] + change;
        sums->excess[i] = total - sums->changes[i] - change;
        sums->changes[i] = total;
    }
}

ResizeKernels resize_kernels[MAX_ISAS];

INSTALLER(down, scalar) {
    ResizeKernels *kernels = &resize_kernels[isa];
    kernels->bytes_down = bytes_down;
    kernels->blend_down = blend_down;
    kernels->floats_down = floats_down;
    kernels->long_down = long_down;
}
