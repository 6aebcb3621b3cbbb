#include "runtime/dispatch.h"
#include "simd/values.h"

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

INLINE vf add_change(vf change, vf weight, vf tap, vf first) {
    return vf_add(change, vf_mul(weight, vf_sub(tap, first)));
}

// Does `together` vectors at a time from value `start`, and returns where it stopped.
INLINE ptrdiff_t floats_down_as(RowBatch batch, const uint8_t *first_row, const float *weights, pyacl_type type,
                                ptrdiff_t start, int together) {
    const ptrdiff_t size = type_bytes(type);
    for (; start + together * LANES <= batch.values; start += together * LANES) {
        float *sums = (float *)batch.sums + start;
        vf first[4], change[4];
        UNROLL for (int k = 0; k < together; k++) {
            first[k] = vf_load_as(first_row + (start + k * LANES) * size, type);
            change[k] = batch.first ? vf_set(0) : vf_load(sums + k * LANES);
        }
        for (int row = 0; row < batch.count; row++)
            UNROLL for (int k = 0; k < together; k++) change[k] =
                add_change(change[k], vf_set(weights[row]),
                           vf_load_as(batch.rows[row] + (start + k * LANES) * size, type), first[k]);
        UNROLL for (int k = 0; k < together; k++)
            vf_store(sums + k * LANES, batch.last ? vf_add(first[k], change[k]) : change[k]);
    }
    return start;
}

static void floats_down(const RowBatch *batch, const uint8_t *first_row, const double *weights, pyacl_type type) {
    float singles[MAX_BATCH];
    for (int row = 0; row < batch->count; row++)
        singles[row] = (float)weights[row];
    ptrdiff_t done = 0;
#define DOWN(constant)                                                                                                 \
    done = floats_down_as(*batch, first_row, singles, constant,                                                        \
                          floats_down_as(*batch, first_row, singles, constant, 0, 4), 1)
    if (batch->single)
        SWITCH_SINGLE_TYPES(type, DOWN, (void)0)
    floats_down_from(batch, first_row, weights, type, done);
}

INLINE vi gather_pixels(const uint8_t *src, const ptrdiff_t *firsts) {
    const uint8_t *quads[QUADS];
    UNROLL for (int q = 0; q < QUADS; q++) quads[q] = src + firsts[q];
    return vi_load_quads(quads);
}

// One channel: each quad loads four taps of a pixel, and a transpose gives each pixel a lane.
INLINE vf grey_across(const FloatFilter *f, const uint8_t *src, ptrdiff_t i) {
    vf first = vf_set(0), change = first;
    for (int four = 0; four < f->fours; four++) {
        vi taps[4], weights[4];
        UNROLL for (int k = 0; k < 4; k++) {
            taps[k] = gather_pixels(src + 16 * four, f->firsts + i + k * QUADS);
            weights[k] = vi_load((const float *)f->weights + 4 * (four * f->pitch + i + k * QUADS));
        }
        zip_quads(taps, 4, 4), zip_quads(weights, 4, 4);
        first = four ? first : vf_from_bits(taps[0]);
        UNROLL for (int k = 0; k < 4; k++) change =
            add_change(change, vf_from_bits(weights[k]), vf_from_bits(taps[k]), first);
    }
    return vf_from_bits(vi_transpose_lanes(vf_bits(vf_add(first, change))));
}

#define SPLAT_WORD(i, word, unused) (4 * word + i % 4)

// Two to four channels: a pixel per quad.
INLINE vf colour_across(const FloatFilter *f, const uint8_t *src, ptrdiff_t i) {
    static const uint8_t splat[4][16] = {{BYTES16(SPLAT_WORD, 0, 0, 0)},
                                         {BYTES16(SPLAT_WORD, 0, 1, 0)},
                                         {BYTES16(SPLAT_WORD, 0, 2, 0)},
                                         {BYTES16(SPLAT_WORD, 0, 3, 0)}};
    const vf first = vf_from_bits(gather_pixels(src, f->firsts + i));
    vf change = vf_set(0);
    for (int four = 0; four < f->fours; four++) {
        const vi weights = vi_load((const float *)f->weights + 4 * (four * f->pitch + i));
        UNROLL for (int k = 0; k < 4; k++, src += 4 * f->channels) change =
            add_change(change, vf_from_bits(vi_shuffle(weights, vi_repeat_quad(splat[k]))),
                       vf_from_bits(gather_pixels(src, f->firsts + i)), first);
    }
    return vf_add(first, change);
}

static bool floats_across(const FloatFilter *filter, const uint8_t *src, uint8_t *dst, bool single) {
    if (!single)
        return floats_across_scalar(filter, src, dst, false);
    const FloatFilter f = *filter;
    vf watched = vf_set(0); // stays zero while every value is finite
    for (ptrdiff_t i = 0; i < f.width; i += f.channels == 1 ? LANES : QUADS) {
        const vf value = f.channels == 1 ? grey_across(&f, src, i) : colour_across(&f, src, i);
        watched = vf_add(watched, vf_sub(value, value));
        if (f.channels == 1 || f.channels == 4)
            vf_store(dst + 4 * f.channels * i, value);
        else
            UNROLL for (int q = 0; q < QUADS; q++) vi_store_quad(dst + 4 * f.channels * (i + q), vf_bits(value), q);
    }
    return !vf_nan_bits(watched);
}

INSTALLER(filters, ISA) {
    TensorKernels *tensor = &kernels->tensor;
    tensor->group_limit = GROUP_LIMIT, tensor->windows_per_step = WINDOWS, tensor->window_bytes = WINDOW_BYTES;
    tensor->bytes_across = bytes_across, tensor->bytes_down = bytes_down;
    tensor->floats_down = floats_down, tensor->floats_across = floats_across;
}
