// The kernel of smooth_scalar.c, a vector at a time.
#include "simd/products.h"
#include "simd/reals.h"
#include "warp/antialias/smooth.h"

// ---- uint8

INLINE vi smooth_short(const uint8_t *centre, ptrdiff_t step, int reach, const vi *weights) {
    const vi own = vi_load(centre);
    vi low = vi_weigh_pairs(vi_zip_low(own, own, 1), weights[0]);
    vi high = vi_weigh_pairs(vi_zip_high(own, own, 1), weights[0]);
    UNROLL for (int k = 1; k <= reach; k++) {
        const vi before = vi_load(centre - k * step), after = vi_load(centre + k * step);
        low = vi_add16(low, vi_weigh_pairs(vi_zip_low(before, after, 1), weights[k]));
        high = vi_add16(high, vi_weigh_pairs(vi_zip_high(before, after, 1), weights[k]));
    }
    const vi rounding_shift = vi_set32(0x00010001 << (15 - SHORT_BITS));
    return vi_pack_u8(vi_mul_q15(low, rounding_shift), vi_mul_q15(high, rounding_shift));
}

INLINE void short_rows(Smoothing s, int reach) {
    vi weights[SHORT_REACH + 1];
    UNROLL for (int k = 0; k <= reach; k++) weights[k] = vi_set32(s.tent->fixed[k] * 0x01010101);
    for (ptrdiff_t row = 0; row < s.rows; row++) {
        const uint8_t *centres = s.src + row * s.src_stride + reach * s.step;
        uint8_t *dst = s.dst + row * s.dst_stride;
        for (ptrdiff_t at = 0; at < s.row_bytes; at += VECTOR_BYTES)
            vi_store(dst + at, smooth_short(centres + at, s.step, reach, weights));
    }
}

// The sums of the taps at -k and k, in 16 bits: the low half of each quad, and the high half.
INLINE void sum_taps(const uint8_t *centre, ptrdiff_t distance, vi sums[2]) {
    const vi before = vi_load(centre - distance), after = vi_load(centre + distance);
    sums[0] = vi_sum_pairs(vi_zip_low(before, after, 1));
    sums[1] = vi_sum_pairs(vi_zip_high(before, after, 1));
}

INLINE vi smooth_long(const uint8_t *centre, ptrdiff_t step, const Tent *tent) {
    const vi half = vi_set32(1 << (LONG_BITS - 1));
    vi sums[2][2] = {{half, half}, {half, half}}, words[2];
    for (int k = 0; k <= tent->reach; k += 2) {
        int32_t both_weights;
        memcpy(&both_weights, tent->fixed + k, sizeof both_weights);
        vi first[2], second[2];
        sum_taps(centre, k * step, first);
        sum_taps(centre, min_of(k + 1, tent->reach) * step, second);
        UNROLL for (int i = 0; i < 2; i++) vi_add_weighted_rows(sums[i], first[i], second[i], vi_set32(both_weights));
    }
    UNROLL for (int i = 0; i < 2; i++) words[i] =
        vi_pack_i16(vi_shift_right32(sums[i][0], LONG_BITS), vi_shift_right32(sums[i][1], LONG_BITS));
    return vi_pack_u8(words[0], words[1]);
}

static void long_rows(Smoothing s) {
    for (ptrdiff_t row = 0; row < s.rows; row++) {
        const uint8_t *centres = s.src + row * s.src_stride + s.tent->reach * s.step;
        for (ptrdiff_t at = 0; at < s.row_bytes; at += VECTOR_BYTES)
            vi_store(s.dst + row * s.dst_stride + at, smooth_long(centres + at, s.step, s.tent));
    }
}

// ---- Reals

INLINE vr weight_at(const void *weights, int k, bool single) {
    return single ? vf_bits(vf_set(((const float *)weights)[k])) : vd_bits(vd_set(((const double *)weights)[k]));
}

INLINE vr smooth_reals(const uint8_t *centre, ptrdiff_t step, int reach, const void *weights, bool single) {
    const vr own = vi_load(centre), zero = vr_set(0, single);
    vr change = zero;
    for (int k = 1; k <= reach; k++) {
        const vr before = vr_sub(vi_load(centre - k * step), own, single);
        const vr after = vr_sub(vi_load(centre + k * step), own, single);
        change = vr_add(change, vr_mul(weight_at(weights, k, single), vr_add(before, after, single), single), single);
    }
    const vr value = vr_add(own, change, single), zero_if_finite = vr_sub(value, value, single);
    if (!vf_nan_bits(vf_from_bits(zero_if_finite)))
        return value;
    vr sum = zero;
    for (int k = 0; k <= reach; k++) {
        const vr weight = weight_at(weights, k, single);
        sum = vr_add(sum, vr_mul(weight, vi_load(centre - k * step), single), single);
        sum = vr_add(sum, vr_mul(weight, vi_load(centre + k * step), single), single);
    }
    return vr_if_equal(zero_if_finite, zero, value, sum, single);
}

INLINE void real_rows(Smoothing s, bool single) {
    const int reach = s.tent->reach;
    float floats[LONGEST_RADIUS];
    for (int k = 0; k <= reach && single; k++)
        floats[k] = (float)s.tent->weights[k];
    const void *weights = single ? (const void *)floats : s.tent->weights;
    for (ptrdiff_t row = 0; row < s.rows; row++) {
        const uint8_t *centres = s.src + row * s.src_stride + reach * s.step;
        for (ptrdiff_t at = 0; at < s.row_bytes; at += VECTOR_BYTES)
            vi_store(s.dst + row * s.dst_stride + at, smooth_reals(centres + at, s.step, reach, weights, single));
    }
}

static void smooth(const Smoothing *s) {
    _Static_assert(VECTOR_BYTES <= SMOOTHING_RUN_ON, "a row's last vector runs on");
    if (s->type == PYACL_F32) {
        real_rows(*s, true);
    } else if (s->type == PYACL_F64) {
        real_rows(*s, false);
    } else if (!s->tent->is_short) {
        long_rows(*s);
    } else {
        UNROLL for (int reach = 0; reach <= SHORT_REACH; reach++) {
            if (reach == s->tent->reach)
                short_rows(*s, reach);
        }
    }
}

INSTALLER(smooth, ISA) { smoothers[isa] = smooth; }
