// The kernels of resize for 8-bit rows.
#include "resize/kernels.h"
#include "simd/numbers.h"

enum { WINDOWS = VECTOR_BYTES / WINDOW_BYTES, GROUP_LIMIT = WINDOW_BYTES / 4 };

// Stores each window's group of 16-bit values. What runs on is overwritten by the next group.
INLINE void store_groups(int16_t *dst, vi packed, int group) {
    if (WINDOWS == 1 || group == GROUP_LIMIT)
        vi_store_low_half((uint8_t *)dst, vi_unweave(packed));
    else
        UNROLL for (int q = 0; q < WINDOWS; q++) vi_store_quad(dst + q * group, packed, q);
}

// Several rows at once share the loads of the table. `pairs` is 0 where it is not a constant.
INLINE void bytes_across_rows(ByteFilter f, const uint8_t *const *sources, int16_t *const *targets, int rows,
                              int pairs) {
    const uint8_t *src[4];
    int16_t *dst[4];
    UNROLL for (int row = 0; row < rows; row++) src[row] = sources[row], dst[row] = targets[row];
    const vi half = vi_set32(1 << (f.shift - 1)), shift = vi_shift_count(f.shift);
    const vi lowest = vi_set32(f.saturates ? 0 : (int32_t)0x80008000),
             highest = vi_set32(f.saturates ? 0x00FF00FF : 0x7FFF7FFF);
    const int32_t *table = f.table;
    for (ptrdiff_t step = 0; step < f.steps; step++) {
        const vi control = vi_load(table);
        ptrdiff_t windows[WINDOWS];
        UNROLL for (int q = 0; q < WINDOWS; q++) windows[q] = f.windows[step * WINDOWS + q];
        vi sums[4];
        UNROLL for (int row = 0; row < rows; row++) sums[row] = half;
        table += LANES;
        for (ptrdiff_t pair = 0, at = 0; pair < (pairs ? pairs : f.pairs); pair++, at += 2 * f.channels, table += LANES)
            UNROLL for (int row = 0; row < rows; row++) sums[row] =
                vi_add32(sums[row], vi_dot16(vi_pick_only(src[row] + at, windows, control), vi_load(table)));
        UNROLL for (int row = 0; row < rows; row++) {
            const vi results = vi_shift_signed_by(sums[row], shift);
            store_groups(dst[row] + step * WINDOWS * f.group,
                         vi_min16(vi_max16(vi_pack_i16(results, results), lowest), highest), f.group);
        }
    }
}

static void bytes_across(const ByteFilter *filter, const uint8_t *const *src, int16_t *const *dst, int rows) {
    UNROLL for (int power = 2; power >= 0; power--) {
        const int together = 1 << power;
        for (; rows >= together; rows -= together, src += together, dst += together) {
            if (filter->pairs == 1)
                bytes_across_rows(*filter, src, dst, together, 1);
            else
                bytes_across_rows(*filter, src, dst, together, 0);
        }
    }
}

// A vector of results takes four of sums. The packs undo the order that the zips make.
static void bytes_down(const RowBatch *all, const int16_t *weights, int shift, uint8_t *dst) {
    const RowBatch batch = *all;
    const vi count = vi_shift_count(shift);
    for (ptrdiff_t i = 0; i < batch.values; i += VECTOR_BYTES) {
        int32_t *carried = (int32_t *)batch.sums + i;
        vi sums[4];
        UNROLL for (int k = 0; k < 4; k++) sums[k] =
            batch.first ? vi_set32(1 << (shift - 1)) : vi_load(carried + k * LANES);
        for (int row = 0; row < batch.count; row += 2) {
            const vi pair = vi_set32(read32((const uint8_t *)(weights + row)));
            UNROLL for (int k = 0; k < 2; k++) {
                const ptrdiff_t at = 2 * i + k * VECTOR_BYTES;
                vi_add_weighted_rows(sums + 2 * k, vi_load(batch.rows[row] + at), vi_load(batch.rows[row + 1] + at),
                                     pair);
            }
        }
        if (!batch.last) {
            UNROLL for (int k = 0; k < 4; k++) vi_store(carried + k * LANES, sums[k]);
            continue;
        }
        UNROLL for (int k = 0; k < 4; k++) sums[k] = vi_shift_signed_by(sums[k], count);
        vi_store(dst + i, vi_unweave(vi_pack_u8(vi_pack_i16(sums[0], sums[1]), vi_pack_i16(sums[2], sums[3]))));
    }
}

// The means of the byte pairs of two vectors from each row.
INLINE vi mean_of_pairs(const vi top[2], const vi bottom[2]) {
    vi means[2];
    UNROLL for (int k = 0; k < 2; k++) means[k] =
        vi_mul_q15(vi_add16(vi_sum_pairs(top[k]), vi_sum_pairs(bottom[k])), vi_set32(0x20002000));
    return vi_unweave(vi_pack_u8(means[0], means[1]));
}

INLINE void halve_with(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, int channels, uint8_t *dst) {
    const int planes = channels == 3 ? 3 : 1;
    for (ptrdiff_t i = 0; i < values; i += planes * VECTOR_BYTES) {
        vi taps[3][2][2], means[3];
        UNROLL for (int k = 0; k < 4; k++) {
            const uint8_t *src = (k / 2 ? bottom : top) + 2 * i + k % 2 * planes * VECTOR_BYTES;
            vi in[3];
            if (channels == 3)
                vi_load_interleaved(src, 3, 1, in);
            else
                in[0] = channels == 1 ? vi_load(src) : vi_shuffle(vi_load(src), pairing(channels));
            UNROLL for (int c = 0; c < planes; c++) taps[c][k / 2][k % 2] = in[c];
        }
        UNROLL for (int c = 0; c < planes; c++) means[c] = mean_of_pairs(taps[c][0], taps[c][1]);
        channels == 3 ? vi_store_interleaved(dst + i, 3, 1, means) : vi_store(dst + i, means[0]);
    }
}

static void halve_bytes(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, int channels, uint8_t *dst) {
    UNROLL for (int constant = 1; constant <= 4; constant++) if (channels == constant)
        halve_with(top, bottom, values, constant, dst);
}

INSTALLER(byte_filters, ISA) {
    ResizeKernels *kernels = &resize_kernels[isa];
    kernels->group_limit = GROUP_LIMIT, kernels->windows_per_step = WINDOWS, kernels->window_bytes = WINDOW_BYTES;
    kernels->bytes_across = bytes_across, kernels->bytes_down = bytes_down, kernels->halve_bytes = halve_bytes;
}
