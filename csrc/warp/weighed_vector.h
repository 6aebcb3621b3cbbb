// The formulas of weighed.h, a vector at a time.
#pragma once

#include "warp/blend_vector.h"
#include "warp/kernels.h"
#include "warp/weighed.h"

INLINE vr vr_quotient(vr a, vr b, bool single) {
    return single ? vf_bits(vf_div(vf_from_bits(a), vf_from_bits(b)))
                  : vd_bits(vd_div(vd_from_bits(a), vd_from_bits(b)));
}

// ---- 32-bit integers, which are weighed as doubles

INLINE bool is_word(pyacl_type type) { return type == PYACL_U32 || type == PYACL_I32; }

// Converts the two low words of each quad. With the high word of 2^52 above it, a word is a double's last bits.
INLINE vr words_to_doubles(vi words, pyacl_type type) {
    const vi biased = is_signed(type) ? vi_add32(words, vi_set32(INT32_MIN)) : words;
    return vr_sub(vi_zip_low(biased, vi_set32(0x43300000), 4), vr_set(0x1p52 - lowest_value(type), false), false);
}

// Stores each lane, saturated and rounded, `stride` bytes after the one before.
INLINE void store_words(uint8_t *dst, ptrdiff_t stride, vr values, pyacl_type type) {
    const vd low = vd_set(lowest_value(type)), high = vd_set(highest_value(type));
    const vd raised = vd_if_greater(vd_from_bits(values), low, vd_from_bits(values), low);
    uint8_t lanes[VECTOR_BYTES];
    vd_store(lanes, vd_add(vd_if_greater(raised, high, high, raised), vd_set(0x1.8p52)));
    UNROLL for (int i = 0; i < real_lanes(false); i++) memcpy(dst + i * stride, lanes + 8 * i, 4);
}

// ---- Weights

// Of one vector of pixels.
typedef struct {
    vr across[MAX_LANCZOS_TAPS], down[MAX_LANCZOS_TAPS];
} Weights;

// The two axes take each stage side by side, which hides the time that a stage's result takes.
INLINE void lanczos_lanes(vr x, vr y, int lobes, bool single, Weights *weights) {
    const vr one = vr_set(1, single), near[2][2] = {{x, vr_sub(one, x, single)}, {y, vr_sub(one, y, single)}}; // t, s
    vr sincs[2][2], w[2][MAX_LANCZOS_TAPS], sines[2][MAX_LANCZOS_TAPS / 2], totals[2];
    UNROLL for (int i = 0; i < 4; i++) sincs[i / 2][i % 2] = vr_set(sinc_factor(sinc_terms(single) - 1, lobes), single);
    UNROLL for (int k = sinc_terms(single) - 2; k >= 0; k--) UNROLL for (int i = 0; i < 4; i++) {
        const vr square = vr_mul(near[i / 2][i % 2], near[i / 2][i % 2], single);
        sincs[i / 2][i % 2] =
            vr_add(vr_mul(sincs[i / 2][i % 2], square, single), vr_set(sinc_factor(k, lobes), single), single);
    }
    UNROLL for (int axis = 0; axis < 2; axis++) {
        const vr t = near[axis][0], s = near[axis][1], root = vr_set(SQRT_2, single);
        const vr first = vr_mul(t, sincs[axis][0], single), last = vr_mul(s, sincs[axis][1], single);
        sines[axis][0] = first;
        sines[axis][1] = vr_add(lobes == 4 ? vr_mul(first, root, single) : first, last, single);
        sines[axis][2] = lobes == 4 ? vr_add(vr_mul(last, root, single), first, single) : last;
        sines[axis][3] = last;
        w[axis][lobes - 1] = vr_mul(s, sincs[axis][0], single);
        w[axis][lobes] = vr_mul(t, sincs[axis][1], single);
        totals[axis] = vr_add(w[axis][lobes - 1], w[axis][lobes], single);
    }
    UNROLL for (int m = 1; m < lobes; m++) UNROLL for (int axis = 0; axis < 2; axis++) {
        const vr t = near[axis][0], s = near[axis][1], ts = vr_mul(t, s, single);
        const vr to_left = vr_add(t, vr_set(m, single), single), to_right = vr_add(s, vr_set(m, single), single);
        const vr left = vr_mul(to_left, to_left, single), right = vr_mul(to_right, to_right, single);
        const vr scale = vr_quotient(m % 2 ? vr_sub(vi_set32(0), ts, single) : ts, vr_mul(left, right, single), single);
        w[axis][lobes - 1 - m] = vr_mul(vr_mul(sines[axis][m], right, single), scale, single);
        w[axis][lobes + m] = vr_mul(vr_mul(sines[axis][lobes - 1 - m], left, single), scale, single);
        totals[axis] = vr_add(totals[axis], vr_add(w[axis][lobes - 1 - m], w[axis][lobes + m], single), single);
    }
    const vr share_x = vr_quotient(one, totals[0], single), share_y = vr_quotient(one, totals[1], single);
    UNROLL for (int k = 0; k < 2 * lobes; k++) {
        weights->across[k] = vr_mul(w[0][k], share_x, single);
        weights->down[k] = vr_mul(w[1][k], share_y, single);
    }
}

INLINE vi byte_weight(vr weight) { return vf_round_to_int(vf_mul(vf_from_bits(weight), vf_set(BYTE_WEIGHT_ONE))); }

// ---- A line of taps that all count

// A blend_line on its way. Unless it is `careful`, it is right only where its result is finite.
typedef struct {
    vr anchor, sum;
    vr change, other_change; // which change places after each tap
} Line;

INLINE Line begin_line(vr own_tap, bool single) {
    return (Line){
        .anchor = own_tap, .change = vr_set(-0.0, single), .other_change = vr_set(-0.0, single), .sum = vi_set32(0)};
}

INLINE void extend_line(Line *line, vr tap, vr weight, bool is_own, bool careful, bool single) {
    const vr zero = vi_set32(0);
    const vr rise = vr_sub(tap, line->anchor, single);
    const vr change = is_own ? line->change : vr_add(line->change, vr_mul(weight, rise, single), single);
    line->change = line->other_change;
    line->other_change = change;
    if (careful)
        line->sum = vr_add(line->sum, vr_if_equal(weight, zero, zero, vr_mul(weight, tap, single), single), single);
}

INLINE vr end_line(Line line, bool careful, bool single) {
    const vr value = vr_add(line.anchor, vr_add(line.change, line.other_change, single), single);
    return careful ? vr_if_equal(vr_sub(value, value, single), vi_set32(0), value, line.sum, single) : value;
}

// ---- Taps that are left out

typedef struct {
    vr value;
    bool is_nan;
} Nodata;

INLINE Nodata nodata_of(const Taps *t, bool single) {
    const double value = t->nodata ? load_number(t->nodata, t->pixel.type) : 0;
    return (Nodata){.value = vr_set(value, single), .is_nan = isnan(value)};
}

INLINE vr if_present(vr tap, vr value, Nodata nodata, bool single) {
    const vr zero = vi_set32(0);
    return nodata.is_nan ? vr_if_equal(tap, tap, value, zero, single)
                         : vr_if_equal(tap, nodata.value, zero, value, single);
}

typedef struct {
    vr anchor, change, weight;
} Means;

INLINE Means means_of_tap(vr tap, vr weight, Nodata nodata, bool single) {
    return (Means){.anchor = if_present(tap, tap, nodata, single),
                   .change = vr_set(-0.0, single), // which leaves every sum as it is
                   .weight = if_present(tap, weight, nodata, single)};
}

INLINE Means joined_lanes(Means a, Means b, bool single) {
    const vr anchor = vr_if_equal(a.weight, vi_set32(0), b.anchor, a.anchor, single);
    const vr shift = vr_mul(b.weight, vr_sub(b.anchor, anchor, single), single);
    return (Means){.anchor = anchor,
                   .change = vr_add(a.change, vr_add(shift, b.change, single), single),
                   .weight = vr_add(a.weight, b.weight, single)};
}

INLINE Means weighted_means(Means means, vr weight, bool single) {
    means.change = vr_mul(weight, means.change, single);
    means.weight = vr_mul(weight, means.weight, single);
    return means;
}

// The bits of floats are in the order of their values, if either of two is positive.
INLINE vr if_too_light(vr weight, int taps, vr yes, vr no, bool single) {
    const vr least = vr_set(least_weight(taps, single), single);
    if (single)
        return vi_select(vi_greater32(least, weight), yes, no);
    return vd_bits(vd_if_greater(vd_from_bits(least), vd_from_bits(weight), vd_from_bits(yes), vd_from_bits(no)));
}

// It is right only in the lanes in which `watch` sees a finite value.
INLINE vr end_means(Means means, int taps, Nodata nodata, Watch *watch, bool single) {
    const vr value = vr_add(means.anchor, vr_quotient(means.change, means.weight, single), single);
    watch_result(watch, if_too_light(means.weight, taps, vi_set32(0), value, single), single);
    return if_too_light(means.weight, taps, nodata.value, value, single);
}

// A bit for each 32-bit lane in which `watch` saw a value that is not finite.
INLINE uint32_t non_finite_lanes(const Watch *watch) {
    return vf_nan_bits(vf_sub(watch->non_finite, watch->non_finite));
}

// Has plain C do the pixels of one vector again, where `watch` saw a value that is not finite.
INLINE void mend_pixels(const Taps *t, ptrdiff_t first, const Watch *watch, bool single, uint8_t *dst) {
    for (uint32_t lanes = non_finite_lanes(watch); lanes; lanes &= lanes - 1) {
        const int i = single ? lowest_bit(lanes) : lowest_bit(lanes) / 2;
        weigh_pixel(t, first + i, dst + i * t->results.pixel_stride);
    }
}
