// The kernels of resize for rows that are summed in floating point.
#include "resize/kernels.h"
#include "simd/numbers.h"

INLINE vf add_change(vf change, vf weight, vf tap, vf first) {
    return vf_add(change, vf_mul(weight, vf_sub(tap, first)));
}

// The same for either precision, on the bits of the lanes.
INLINE vi add_change_bits(vi change, vi weight, vi tap, vi first, bool single) {
    if (single)
        return vf_bits(add_change(vf_from_bits(change), vf_from_bits(weight), vf_from_bits(tap), vf_from_bits(first)));
    return vd_bits(
        vd_add(vd_from_bits(change), vd_mul(vd_from_bits(weight), vd_sub(vd_from_bits(tap), vd_from_bits(first)))));
}

INLINE vi add_bits(vi a, vi b, bool single) {
    return single ? vf_bits(vf_add(vf_from_bits(a), vf_from_bits(b)))
                  : vd_bits(vd_add(vd_from_bits(a), vd_from_bits(b)));
}

INLINE vf watch_bits(vf so_far, vi value, bool single) {
    return single ? vf_watch(so_far, vf_from_bits(value)) : vd_watch(so_far, vd_from_bits(value));
}

// ---- Down

INLINE vi load_bits(const uint8_t *row, ptrdiff_t i, pyacl_type type) {
    return type == PYACL_F64 ? vi_load(row + 8 * i) : vf_bits(vf_load_as(row + i * type_bytes(type), type));
}

// `together` vectors from value `at`, whose carried sums are at `slot`.
INLINE void down_step(const RowBatch *batch, const vi *weights, const FloatRows *ends, ptrdiff_t at, ptrdiff_t slot,
                      int together, vf *watched) {
    const bool single = ends->type != PYACL_F64;
    const ptrdiff_t size = single ? 4 : 8, lanes = VECTOR_BYTES / size;
    vi first[4], change[4];
    UNROLL for (int k = 0; k < together; k++) {
        first[k] = load_bits(ends->first_row, at + k * lanes, ends->type);
        change[k] = batch->first ? vi_set32(0) : vi_load((uint8_t *)batch->sums + (slot + k * lanes) * size);
    }
    for (int row = 0; row < batch->count; row++)
        UNROLL for (int k = 0; k < together; k++) change[k] = add_change_bits(
            change[k], weights[row], load_bits(batch->rows[row], at + k * lanes, ends->type), first[k], single);
    UNROLL for (int k = 0; k < together; k++) {
        const vi value = add_bits(first[k], change[k], single);
        uint8_t *dst = ends->dst + (at + k * lanes) * type_bytes(ends->dst_type);
        if (!batch->last)
            vi_store((uint8_t *)batch->sums + (slot + k * lanes) * size, change[k]);
        else if (single)
            vf_store_as(dst, vf_from_bits(value), ends->dst_type);
        else
            vi_store(dst, value);
        if (is_float(ends->type) && is_float(ends->dst_type))
            *watched = watch_bits(*watched, value, single);
    }
}

INLINE bool down_row(RowBatch batch, const vi *weights, FloatRows ends) {
    const ptrdiff_t lanes = ends.type == PYACL_F64 ? LANES / 2 : LANES;
    vf watched = vf_set(0);
    ptrdiff_t i = 0;
    for (; i + 4 * lanes <= batch.values; i += 4 * lanes)
        down_step(&batch, weights, &ends, i, i, 4, &watched);
    for (; i < batch.values; i += lanes) // the last vector steps back into the row
        down_step(&batch, weights, &ends, min_of(i, batch.values - lanes), i, 1, &watched);
    return !vf_nan_bits(watched);
}

INLINE bool floats_down_as(RowBatch batch, const double *weights, FloatRows ends, pyacl_type type,
                           pyacl_type dst_type) {
    vi spread[MOST_FLOAT_ROWS];
    for (int row = 0; row < batch.count; row++)
        spread[row] = type == PYACL_F64 ? vd_bits(vd_set(weights[row])) : vf_bits(vf_set((float)weights[row]));
    ends.type = type, ends.dst_type = dst_type;
    if (batch.count != 1 || !batch.first || !batch.last)
        return down_row(batch, spread, ends);
    const uint8_t *const second_row = batch.rows[0];
    const vi weight = spread[0];
    return down_row((RowBatch){&second_row, 1, batch.values, true, true, NULL}, &weight, ends);
}

static bool floats_down(const RowBatch *batch, const double *weights, const FloatRows *ends) {
#define DOWN(from, to)                                                                                                 \
    if (ends->type == from && ends->dst_type == to)                                                                    \
    return floats_down_as(*batch, weights, *ends, from, to)
    if (batch->values >= LANES) {
        DOWN(PYACL_F32, PYACL_F32);
        DOWN(PYACL_F64, PYACL_F64);
        DOWN(PYACL_F16, PYACL_F32);
        DOWN(PYACL_U16, PYACL_F32);
        DOWN(PYACL_I16, PYACL_F32);
        DOWN(PYACL_F32, PYACL_U16);
        DOWN(PYACL_F32, PYACL_I16);
    }
    return floats_down_scalar(batch, weights, ends);
}

// ---- Across

INLINE void prefetch_up_to(uintptr_t *at, uintptr_t end) {
    for (; *at < end; *at += CACHE_LINE)
        PREFETCH(*at);
}

INLINE bool windows_across(FloatFilter f, const uint8_t *src, uint8_t *dst, NextBytes ahead, bool single, int taps) {
    const ptrdiff_t size = single ? 4 : 8, share = ceil_div(ahead.bytes, f.step_count);
    const uint8_t *table = f.weights;
    uintptr_t reached = ahead.start;
    vf watched = vf_set(0);
    for (const FilterStep *step = f.steps; step < f.steps + f.step_count; step++, table += taps * VECTOR_BYTES) {
        prefetch_up_to(&ahead.start, reached += (uintptr_t)share);
        const uint8_t *window = src + step->window * size;
        const vi control = vi_load(table), first = vi_pick_words(window, control);
        vi change = vi_set32(0);
        for (int tap = 1; tap < taps; tap++)
            change = add_change_bits(change, vi_load(table + tap * VECTOR_BYTES),
                                     vi_pick_words(window + tap * f.channels * size, control), first, single);
        const vi value = add_bits(first, change, single);
        vi_store(dst, value);
        dst += step->count * size, watched = watch_bits(watched, value, single);
    }
    return !vf_nan_bits(watched);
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

INLINE bool gathers_across(FloatFilter f, const uint8_t *src, uint8_t *dst, NextBytes ahead, bool grey, int taps) {
    vf watched = vf_set(0);
    const ptrdiff_t share = ceil_div(ahead.bytes, ceil_div(f.width, LANES));
    uintptr_t reached = ahead.start;
    for (size_t i = 0; i < (size_t)f.width; i += LANES) {
        prefetch_up_to(&ahead.start, reached += (uintptr_t)share);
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

static bool floats_across(const FloatFilter *filter, const uint8_t *src, uint8_t *dst, NextBytes ahead) {
    const int taps = filter->taps;
#define WITH_TAPS(across, kind)                                                                                        \
    (taps == 2   ? across(*filter, src, dst, ahead, kind, 2)                                                           \
     : taps == 4 ? across(*filter, src, dst, ahead, kind, 4)                                                           \
                 : across(*filter, src, dst, ahead, kind, taps))
    if (filter->steps)
        return filter->single ? WITH_TAPS(windows_across, true) : WITH_TAPS(windows_across, false);
    if (!filter->single)
        return floats_across_scalar(filter, src, dst, ahead);
    return filter->channels == 1 ? WITH_TAPS(gathers_across, true) : WITH_TAPS(gathers_across, false);
}

// ---- Both at once

// The mean of floats, by the steps of the general filters. For integers the sum, which is exact and cheaper.
INLINE vi mean_or_sum(vi first, vi second, pyacl_type type) {
    return add_bits(first,
                    is_float(type) ? add_change_bits(vi_set32(0), vf_bits(vf_set(0.5f)), second, first, true) : second,
                    true);
}

INLINE bool halve_floats_as(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, pyacl_type type,
                            uint8_t *dst) {
    const ptrdiff_t size = type_bytes(type);
    vf watched = vf_set(0);
    for (ptrdiff_t i = 0; i < values; i += LANES) {
        vi columns[2];
        UNROLL for (int k = 0; k < 2; k++) columns[k] =
            mean_or_sum(load_bits(top, 2 * i + k * LANES, type), load_bits(bottom, 2 * i + k * LANES, type), type);
        const vi sums =
            vi_unweave(mean_or_sum(vi_even32(columns[0], columns[1]), vi_odd32(columns[0], columns[1]), type));
        vf_store_as(dst + i * size, is_float(type) ? vf_from_bits(sums) : vf_mul(vf_from_bits(sums), vf_set(0.25f)),
                    type);
        watched = is_float(type) ? watch_bits(watched, sums, true) : watched;
    }
    return !vf_nan_bits(watched);
}

static bool halve_floats(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, pyacl_type type, uint8_t *dst) {
#define HALVE(constant) return halve_floats_as(top, bottom, values, constant, dst)
    SWITCH_SINGLE_TYPES(type, HALVE, return false)
}

INSTALLER(float_filters, ISA) {
    ResizeKernels *kernels = &resize_kernels[isa];
    kernels->vector_bytes = VECTOR_BYTES, kernels->word_window_bytes = WORD_WINDOW_BYTES;
    kernels->floats_down = floats_down, kernels->floats_across = floats_across, kernels->halve_floats = halve_floats;
}
