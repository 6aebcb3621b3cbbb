// The formulas of blend.h, a vector at a time.
#pragma once

#include "simd/reals.h"
#include "warp/blend.h"

#include <float.h>

// ---- uint8 with a tent filter: 16-bit lanes, with fractions of 15 bits

INLINE vi lerp_lanes(vi p, vi q, vi f) { return vi_add16(p, vi_mul_q15(vi_sub16(q, p), f)); }

// Each lane of `pairs` has the left tap in its low byte and the right tap in its high one.
INLINE vi tent_across(vi pairs, vi f) {
    return vi_add16(vi_first_times64(pairs), vi_mul_q15(vi_rise_times64(pairs), f));
}

// Blends two rows that carry 6 extra bits, and rounds those away.
INLINE vi tent_down(vi top, vi bottom, vi f) { return vi_mul_q15(lerp_lanes(top, bottom, f), vi_set32(0x02000200)); }

INLINE vi tent_pairs(vi top, vi bottom, vi fx, vi fy) {
    return tent_down(tent_across(top, fx), tent_across(bottom, fx), fy);
}

INLINE vi load_fractions15(const uint32_t *fixed) { return vi_shift_right16(vi_load(fixed), 1); }

// ---- Reals

// Compilers drop the weight of the cell's own tap where it is not used.
INLINE void lane_weights(vr t, double keys_a, int taps, bool single, vr w[MAX_TAPS]) {
    const vr s = vr_sub(vr_set(1, single), t, single), three = vr_set(3, single);
    if (taps == 2) {
        w[0] = s;
        w[1] = t;
        return;
    }
    const vr ats = vr_mul(vr_mul(t, s, single), vr_set(keys_a, single), single);
    w[0] = vr_mul(ats, s, single);
    w[3] = vr_mul(ats, t, single);
    w[2] = vr_sub(vr_mul(vr_mul(t, t, single), vr_sub(three, vr_add(t, t, single), single), single), w[0], single);
    w[1] = vr_sub(vr_mul(vr_mul(s, s, single), vr_sub(three, vr_add(s, s, single), single), single), w[3], single);
}

// blend_reals. Unless it is `careful`, it is right only where its result is finite.
INLINE vr blend_lanes(const vr *v, const vr *w, int taps, bool single, bool careful) {
    const int own = taps_before(taps), first_other = own == 0;
    vr change = vr_mul(w[first_other], vr_sub(v[first_other], v[own], single), single);
    UNROLL for (int k = 2; k < taps; k++) change =
        vr_add(change, vr_mul(w[k], vr_sub(v[k], v[own], single), single), single);
    const vr value = vr_add(v[own], change, single), zero = vi_set32(0);
    if (!careful)
        return value;
    vr sum = zero;
    UNROLL for (int k = 0; k < taps; k++) sum =
        vr_add(sum, vr_if_equal(w[k], zero, zero, vr_mul(w[k], v[k], single), single), single);
    return vr_if_equal(vr_sub(value, value, single), zero, value, sum, single);
}

// A quick blend is right where its result is finite. With two taps it is also right where the result is not, unless a
// weight is zero or the first tap is huge, and a tolerant blend watches for those. A careful one is always right.
typedef enum { QUICK, TOLERANT, CAREFUL } Care;

INLINE bool can_be_tolerant(pyacl_type type, int taps) { return taps == 2 && (type == PYACL_F32 || type == PYACL_F64); }

// What a sampler has seen of the values that a quick blend gets wrong.
typedef struct {
    vf non_finite; // not finite once a result was not. A sum of float32 results may overflow, which is harmless
    vi largest;    // the top word of the largest tap that counts, moved up so that the others wrap around
} Watch;

INLINE Watch new_watch(void) { return (Watch){.non_finite = vf_set(0), .largest = vi_set32(0)}; }
INLINE int32_t exponent_unit(bool single) { return single ? 1 << 23 : 1 << 20; }

INLINE void watch_size(Watch *watch, vr tap, int32_t raise, bool single) {
    const vi size = vi_and(single ? tap : vi_odd32(tap, tap), vi_set32(INT32_MAX));
    watch->largest = vi_max32(watch->largest, vi_add32(size, vi_set32(raise)));
}

// Only finite taps count.
INLINE void watch_tap(Watch *watch, vr tap, bool single) { watch_size(watch, tap, exponent_unit(single), single); }

// Infinity counts too.
INLINE void watch_first_tap(Watch *watch, vr tap, bool single) {
    watch_size(watch, tap, exponent_unit(single) - 1, single);
}

// blend_lanes for taps of the source.
INLINE vr blend_taps(const vr *v, const vr *w, int taps, bool single, Care care, Watch *watch) {
    if (care == TOLERANT)
        watch_first_tap(watch, v[0], single);
    if (care == CAREFUL && taps > 2)
        UNROLL for (int k = 0; k < taps; k++) watch_tap(watch, v[k], single);
    return blend_lanes(v, w, taps, single, care == CAREFUL);
}

INLINE void watch_result(Watch *watch, vr value, bool single) {
    watch->non_finite =
        single ? vf_add(watch->non_finite, vf_from_bits(value)) : vd_watch(watch->non_finite, vd_from_bits(value));
}

// blend_lanes for the last blend of a step, whose result is watched.
INLINE vr blend_watched(const vr *rows, const vr *w, int taps, bool single, Care care, Watch *watch) {
    const vr value = blend_lanes(rows, w, taps, single, care == CAREFUL);
    if (care == TOLERANT)
        watch_first_tap(watch, rows[0], single);
    else
        watch_result(watch, value, single);
    return value;
}

// A tolerant blend takes a weight of zero as a result that is not finite.
INLINE void watch_weights(Watch *watch, const vr *wx, const vr *wy, bool single, Care care) {
    const vr product = vr_mul(vr_mul(wx[0], wx[1], single), vr_mul(wy[0], wy[1], single), single), zero = vi_set32(0);
    if (care == TOLERANT)
        watch_result(watch, vr_if_equal(product, zero, vi_set32(-1), zero, single), single);
}

INLINE bool saw_non_finite(const Watch *watch) {
    return vf_nan_bits(vf_sub(watch->non_finite, watch->non_finite)) != 0;
}

// may_overshoot_to_infinity: the two highest finite exponents.
INLINE bool saw_huge_tap(const Watch *watch, bool single) {
    return vm_bits(vi_greater32(watch->largest, vi_set32(INT32_MAX - 2 * exponent_unit(single)))) != 0;
}

// Whether a quick or a tolerant blend may have gone wrong. A difference can overflow only if the first tap is more than
// half a unit in the last place of the largest number.
INLINE bool is_in_doubt(const Watch *watch, bool single, Care care) {
    const int32_t huge = INT32_MAX - (single ? FLT_MANT_DIG + 3 : DBL_MANT_DIG + 3) * exponent_unit(single);
    return saw_non_finite(watch) || (care == TOLERANT && vm_bits(vi_greater32(watch->largest, vi_set32(huge))) != 0);
}

// ---- uint8 with Keys' filter: 32-bit lanes

// Weights in pairs for vi_dot16: those of taps 0 and 2, and those of taps 1 and 3.
typedef struct {
    vi even, odd;
} KeysWeights;

INLINE KeysWeights lane_weights_u8(vi fraction, double keys_a) {
    vr w[MAX_TAPS];
    vi fixed[4];
    lane_weights(vf_bits(vf_mul(vf_from_int(fraction), vf_set(0x1p-16f))), keys_a, 4, true, w);
    UNROLL for (int k = 0; k < 4; k++) fixed[k] = vf_round_to_int(vf_mul(vf_from_bits(w[k]), vf_set(KEYS_ONE)));
    fixed[1] = vi_sub32(vi_sub32(vi_set32(KEYS_ONE), fixed[0]), vi_add32(fixed[2], fixed[3]));
    return (KeysWeights){.even = vi_pair(fixed[0], fixed[2]), .odd = vi_pair(fixed[1], fixed[3])};
}

INLINE vi weigh_pairs(vi even, vi odd, KeysWeights w) { return vi_add32(vi_dot16(even, w.even), vi_dot16(odd, w.odd)); }

// Each lane has its four taps as bytes. The sum keeps all of its 14 extra bits.
INLINE vi keys_across(vi taps, KeysWeights w) {
    return weigh_pairs(vi_and(taps, vi_set32(0x00FF00FF)), vi_shift_right16(taps, 8), w);
}

INLINE vi keys_down(const vi rows[4], KeysWeights w) {
    const vi even = vi_join_halves(vi_shift_right32(rows[0], 8), vi_shift_left32(rows[2], 8));
    const vi odd = vi_join_halves(vi_shift_right32(rows[1], 8), vi_shift_left32(rows[3], 8));
    const vi level = vi_shift_signed32(vi_add32(weigh_pairs(even, odd, w), vi_set32(KEYS_ROUNDING)), 20);
    return vi_min32(vi_max32(level, vi_set32(0)), vi_set32(255));
}
