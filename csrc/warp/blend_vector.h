// The formulas of samplers_scalar.c, a vector at a time.
#pragma once

#include "simd/numbers.h"
#include "warp/sampling.h"

// ---- uint8, linear: 16-bit lanes, with fractions of 15 bits

INLINE vi lerp_fixed(vi p, vi q, vi f) { return vi_add16(p, vi_mul_q15(vi_sub16(q, p), f)); }

// Each lane of `pairs` has the left tap in its low byte and the right tap in its high one.
INLINE vi lerp_pairs(vi pairs, vi f) {
    return vi_add16(vi_first_times64(pairs), vi_mul_q15(vi_rise_times64(pairs), f));
}

// Blends two rows that carry 6 extra bits, and rounds those away.
INLINE vi finish_linear(vi top, vi bottom, vi fy) {
    return vi_mul_q15(lerp_fixed(top, bottom, fy), vi_set32(0x02000200));
}

INLINE vi blend_pairs(vi top, vi bottom, vi fx, vi fy) {
    return finish_linear(lerp_pairs(top, fx), lerp_pairs(bottom, fx), fy);
}

INLINE vi load_fractions15(const Fractions *fractions, int i) {
    return vi_shift_right16(vi_load(fractions->fixed + i), 1);
}

// ---- Cubic

// w[1] is left out: floats blend around that tap.
INLINE void keys_weights(vf t, vf a, vf w[4]) {
    const vf s = vf_sub(vf_set(1), t), ts = vf_mul(vf_mul(t, s), a);
    w[0] = vf_mul(ts, s), w[3] = vf_mul(ts, t);
    w[2] = vf_sub(vf_mul(vf_mul(t, t), vf_sub(vf_set(3), vf_add(t, t))), w[0]);
}

// 14-bit weights in pairs for vi_dot16: those of taps 0 and 2, and those of taps 1 and 3.
typedef struct {
    vi even, odd;
} FixedWeights;

INLINE FixedWeights fixed_keys_weights(vi fraction, vf a) {
    vf w[4];
    keys_weights(vf_mul(vf_from_int(fraction), vf_set(0x1p-16f)), a, w);
    const vf one = vf_set(16384);
    const vi w0 = vf_round_to_int(vf_mul(w[0], one)), w2 = vf_round_to_int(vf_mul(w[2], one)),
             w3 = vf_round_to_int(vf_mul(w[3], one));
    return (FixedWeights){vi_pair(w0, w2), vi_pair(vi_sub32(vi_sub32(vi_set32(16384), w0), vi_add32(w2, w3)), w3)};
}

INLINE vi weigh(vi even, vi odd, FixedWeights w) { return vi_add32(vi_dot16(even, w.even), vi_dot16(odd, w.odd)); }

// From four row sums of 14 extra bits to a level, not yet saturated.
INLINE vi finish_cubic(const vi rows[4], FixedWeights wy) {
    const vi even = vi_join_halves(vi_shift_right32(rows[0], 8), vi_shift_left32(rows[2], 8));
    const vi odd = vi_join_halves(vi_shift_right32(rows[1], 8), vi_shift_left32(rows[3], 8));
    return vi_shift_signed32(vi_add32(weigh(even, odd, wy), vi_set32(CUBIC_ROUNDING)), 20);
}

INLINE vi saturate_u8(vi v) { return vi_min32(vi_max32(v, vi_set32(0)), vi_set32(255)); }

// ---- Floats

INLINE void float_weights(vf fraction, vf a, int taps, vf w[4]) {
    if (taps == 2)
        w[1] = fraction;
    else
        keys_weights(fraction, a, w);
}

INLINE vf blend(const vf *v, const vf *w, int taps) {
    const int own = (taps - 1) / 2;
    vf change = vf_mul(w[taps == 2], vf_sub(v[taps == 2], v[own]));
    UNROLL for (int k = 2; k < taps; k++) change = vf_add(change, vf_mul(w[k], vf_sub(v[k], v[own])));
    return vf_add(v[own], change);
}
