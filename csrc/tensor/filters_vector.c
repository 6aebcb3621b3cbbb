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
                                ptrdiff_t start, int together, vf *watched) {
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
        UNROLL for (int k = 0; k < together; k++) {
            const vf value = batch.last ? vf_add(first[k], change[k]) : change[k];
            *watched = is_float(type) ? vf_watch(*watched, value) : *watched;
            vf_store(sums + k * LANES, value);
        }
    }
    return start;
}

// The same for rows of doubles.
static ptrdiff_t doubles_down(RowBatch batch, const uint8_t *first_row, const double *weights, vf *watched) {
    ptrdiff_t i = 0;
    for (; i + LANES / 2 <= batch.values; i += LANES / 2) {
        double *sums = (double *)batch.sums + i;
        const vd first = vd_load(first_row + 8 * i);
        vd change = batch.first ? vd_set(0) : vd_load(sums);
        for (int row = 0; row < batch.count; row++)
            change = vd_add(change, vd_mul(vd_set(weights[row]), vd_sub(vd_load(batch.rows[row] + 8 * i), first)));
        const vd value = batch.last ? vd_add(first, change) : change;
        *watched = vd_watch(*watched, value);
        vd_store(sums, value);
    }
    return i;
}

static bool floats_down(const RowBatch *batch, const uint8_t *first_row, const double *weights, pyacl_type type) {
    float singles[MAX_BATCH];
    for (int row = 0; row < batch->count; row++)
        singles[row] = (float)weights[row];
    ptrdiff_t done = 0;
    vf watched = vf_set(0);
#define DOWN(constant)                                                                                                 \
    done = floats_down_as(*batch, first_row, singles, constant,                                                        \
                          floats_down_as(*batch, first_row, singles, constant, 0, 4, &watched), 1, &watched)
    if (type == PYACL_F64)
        done = doubles_down(*batch, first_row, weights, &watched);
    else if (batch->single)
        SWITCH_SINGLE_TYPES(type, DOWN, (void)0)
    return floats_down_from(batch, first_row, weights, type, done) && !vf_nan_bits(watched);
}

// One channel: a lane per pixel, and a load per pixel for every two or four taps.
INLINE vf grey_across(const uint8_t *src, const int32_t *firsts, const float *weights, int taps) {
    vi words[4];
    vf first = vf_set(0), change = first;
    for (int tap = 0, count; tap < taps; tap += count) {
        count = taps - tap >= 4 ? 4 : 2;
        count == 4 ? gather_words(src + 4 * tap, firsts, 4, words) : gather_words(src + 4 * tap, firsts, 2, words);
        first = tap ? first : vf_from_bits(words[0]);
        UNROLL for (int k = 0; k < 4; k++) {
            if (k < count && tap + k > 0)
                change = add_change(change, vf_load(weights + (tap + k) * FILTER_BLOCK), vf_from_bits(words[k]), first);
        }
    }
    return vf_add(first, change);
}

#define SPLAT_WORD(i, word, unused) (4 * word + i % 4)

// Two to four channels: quad q of values[k] is pixel 4q + k.
INLINE void colour_across(const uint8_t *src, const int32_t *firsts, const float *weights, int taps, int channels,
                          vf values[4]) {
    static const uint8_t splat[4][16] = {{BYTES16(SPLAT_WORD, 0, 0, 0)},
                                         {BYTES16(SPLAT_WORD, 0, 1, 0)},
                                         {BYTES16(SPLAT_WORD, 0, 2, 0)},
                                         {BYTES16(SPLAT_WORD, 0, 3, 0)}};
    UNROLL for (int k = 0; k < 4; k++) {
        const vf first = vf_from_bits(vi_gather_quads(src, firsts + k, 4));
        vf change = vf_set(0);
        for (int tap = 1; tap < taps; tap++)
            change = add_change(
                change, vf_from_bits(vi_shuffle(vi_load(weights + tap * FILTER_BLOCK), vi_repeat_quad(splat[k]))),
                vf_from_bits(vi_gather_quads(src + 4 * channels * tap, firsts + k, 4)), first);
        values[k] = vf_add(first, change);
    }
}

INLINE bool floats_across_with(FloatFilter f, const uint8_t *src, uint8_t *dst, bool grey, int taps) {
    vf watched = vf_set(0);
    for (size_t i = 0; i < (size_t)f.width; i += LANES) {
        const uint8_t *block = src + f.blocks[i / FILTER_BLOCK];
        const float *weights = (const float *)f.weights + i / FILTER_BLOCK * taps * FILTER_BLOCK + i % FILTER_BLOCK;
        vf values[4];
        if (grey) {
            vf_store(dst + 4 * i, values[0] = grey_across(block, f.firsts + i, weights, taps));
            watched = vf_watch(watched, values[0]);
            continue;
        }
        colour_across(block, f.firsts + i, weights, taps, f.channels, values);
        watched = vf_watch(watched, vf_add(vf_add(values[0], values[1]), vf_add(values[2], values[3])));
        UNROLL for (int pixel = 0; pixel < LANES; pixel++) // in order, since each store runs on into the next pixel
            vi_store_quad(dst + 4 * f.channels * (i + pixel), vf_bits(values[pixel % 4]), pixel / 4);
    }
    return !vf_nan_bits(watched);
}

static bool floats_across(const FloatFilter *filter, const uint8_t *src, uint8_t *dst, bool single) {
    if (!single)
        return floats_across_scalar(filter, src, dst, false);
    const int taps = filter->taps;
    if (filter->channels > 1)
        return taps == 2 ? floats_across_with(*filter, src, dst, false, 2)
                         : floats_across_with(*filter, src, dst, false, taps);
    return taps == 2   ? floats_across_with(*filter, src, dst, true, 2)
           : taps == 4 ? floats_across_with(*filter, src, dst, true, 4)
                       : floats_across_with(*filter, src, dst, true, taps);
}

INSTALLER(filters, ISA) {
    TensorKernels *tensor = &kernels->tensor;
    tensor->group_limit = GROUP_LIMIT, tensor->windows_per_step = WINDOWS, tensor->window_bytes = WINDOW_BYTES;
    tensor->bytes_across = bytes_across, tensor->bytes_down = bytes_down;
    tensor->floats_down = floats_down, tensor->floats_across = floats_across;
}
