// Alpha and nodata. What is left of a row after its whole vectors goes to the scalar kernel.
#include "resize/weighing.h"
#include "simd/reals.h"
#include "simd/widening.h"

// ---- Pairs

typedef enum { GIVEN_WEIGHTS, NODATA_NUMBER, NODATA_NAN } WeightRule;

// All bits in the lanes that are not nodata, and none in the others.
INLINE vi kept_lanes(vr values, vr nodata, WeightRule rule, bool single) {
    const vi all = vi_set32(-1), none = vi_set32(0);
    return rule == NODATA_NAN ? vr_if_equal(values, values, all, none, single)
                              : vr_if_equal(values, nodata, none, all, single);
}

INLINE void pair_by(Pairing p, WeightRule rule, bool single) {
    const int size = single ? 4 : 8;
    const ptrdiff_t whole = p.count / real_lanes(single) * real_lanes(single);
    const vr zero = vr_set(0, single), one = vr_set(1, single), nodata = vr_set(p.nodata, single);
    for (ptrdiff_t at = 0; at < whole * size; at += VECTOR_BYTES) {
        const vr values = vi_load(p.values + at);
        vi pair[2];
        if (rule == GIVEN_WEIGHTS) {
            pair[1] = vi_load(p.weights + at);
            pair[0] = vr_mul(vr_if_equal(pair[1], zero, zero, values, single), pair[1], single);
        } else {
            const vi kept = kept_lanes(values, nodata, rule, single);
            pair[0] = vi_and(values, kept);
            pair[1] = vi_and(one, kept);
        }
        vi_store_interleaved(p.pairs + 2 * at, 2, size, pair);
    }
    p.values += whole * size;
    p.weights = rule == GIVEN_WEIGHTS ? p.weights + whole * size : NULL;
    p.pairs += 2 * whole * size;
    p.count -= whole;
    weighing_kernels[SCALAR_ISA].pair(&p);
}

INLINE void pair_in(const Pairing *pairing, bool single) {
    if (pairing->weights)
        pair_by(*pairing, GIVEN_WEIGHTS, single);
    else if (isnan(pairing->nodata))
        pair_by(*pairing, NODATA_NAN, single);
    else
        pair_by(*pairing, NODATA_NUMBER, single);
}

static void pair(const Pairing *pairing) {
    if (pairing->single)
        pair_in(pairing, true);
    else
        pair_in(pairing, false);
}

// A step takes LANES values, which are two vectors of float64.
INLINE void pair_down_by(PairedSum s, pyacl_type type, WeightRule rule) {
    const bool single = type_bytes(type) <= 2;
    const int parts = single ? 1 : 2, size = single ? 4 : 8;
    const vr nodata = vr_set(s.nodata, single), zero = vr_set(0, single);
    for (ptrdiff_t i = 0; i < s.count; i = next_block(i, LANES, s.count)) {
        vi pairs[2][2] = {{zero, zero}, {zero, zero}};
        for (int row = 0; row < s.row_count; row++) {
            const uint8_t *taps = s.rows[row] + i * type_bytes(type);
            const vr weight = vr_set(s.weights[row], single);
            UNROLL for (int k = 0; k < parts; k++) {
                const vr values = type == PYACL_F32 ? vd_bits(vd_from_floats(vf_load(taps), k))
                                                    : vr_load_as(taps + k * VECTOR_BYTES, type);
                const vi kept = kept_lanes(values, nodata, rule, single);
                pairs[k][0] = vr_add(pairs[k][0], vi_and(vr_mul(weight, values, single), kept), single);
                pairs[k][1] = vr_add(pairs[k][1], vi_and(weight, kept), single);
            }
        }
        UNROLL for (int k = 0; k < parts; k++)
            vi_store_interleaved(s.pairs + 2 * (i * size + k * VECTOR_BYTES), 2, size, pairs[k]);
    }
}

INLINE void pair_down_from(const PairedSum *sum, pyacl_type type) {
    if (is_float(type) && isnan(sum->nodata))
        pair_down_by(*sum, type, NODATA_NAN);
    else
        pair_down_by(*sum, type, NODATA_NUMBER);
}

static void pair_down(const PairedSum *sum) {
#define FROM_TYPE(type) pair_down_from(sum, type)
    if (sum->count < LANES)
        weighing_kernels[SCALAR_ISA].pair_down(sum);
    else
        SWITCH_SINGLE_TYPES(sum->type, FROM_TYPE, FROM_TYPE(PYACL_F64))
}

// A NaN gives `limit`.
INLINE vr at_least(vr v, vr limit, bool single) {
    if (single)
        return vf_bits(vf_at_least(vf_from_bits(v), vf_from_bits(limit)));
    return vd_bits(vd_if_greater(vd_from_bits(v), vd_from_bits(limit), vd_from_bits(v), vd_from_bits(limit)));
}

INLINE vr quotient(vr a, vr b, bool single) {
    return single ? vf_bits(vf_div(vf_from_bits(a), vf_from_bits(b)))
                  : vd_bits(vd_div(vd_from_bits(a), vd_from_bits(b)));
}

INLINE void unpair_in(Unpairing u, bool single) {
    const int size = single ? 4 : 8;
    const ptrdiff_t whole = u.count / real_lanes(single) * real_lanes(single);
    const vr least = vr_set(u.least_weight, single), missing = vr_set(u.missing, single), one = vr_set(1, single);
    for (ptrdiff_t at = 0; at < whole * size; at += VECTOR_BYTES) {
        vi pair[2];
        vi_load_interleaved(u.pairs + 2 * at, 2, size, pair);
        const vr raised = at_least(pair[1], least, single);
        const vr sum = vr_if_equal(raised, pair[1], pair[0], missing, single);
        vi_store(u.values + at, quotient(sum, vr_if_equal(raised, pair[1], raised, one, single), single));
    }
    u.pairs += 2 * whole * size;
    u.values += whole * size;
    u.count -= whole;
    weighing_kernels[SCALAR_ISA].unpair(&u);
}

static void unpair(const Unpairing *unpairing) {
    if (unpairing->single)
        unpair_in(*unpairing, true);
    else
        unpair_in(*unpairing, false);
}

// ---- Bytes

// For the byte c in each half of a lane: t = c a + 128 and t + t / 256, whose high byte is c a / 255, rounded.
INLINE vi scaled_halves(vi bytes, vi alpha) {
    const vi product = vi_add16(vi_mul32(bytes, alpha), vi_set32(0x00800080));
    return vi_add16(product, vi_shift_right16(product, 8));
}

static void premultiply(const uint8_t *src, uint8_t *dst, ptrdiff_t pixels) {
    const ptrdiff_t whole = pixels / LANES * LANES;
    for (ptrdiff_t at = 0; at < 4 * whole; at += VECTOR_BYTES) {
        const vi rgba = vi_load(src + at), alpha = vi_shift_right32(rgba, 24);
        const vi red_blue = scaled_halves(vi_and(rgba, vi_set32(0x00FF00FF)), alpha);
        const vi green_alpha = scaled_halves(vi_or(vi_shift_right16(rgba, 8), vi_set32(0x00FF0000)), alpha);
        vi_store(dst + at, vi_or(vi_shift_right16(red_blue, 8), vi_and(green_alpha, vi_set32((int32_t)0xFF00FF00))));
    }
    weighing_kernels[SCALAR_ISA].premultiply(src + 4 * whole, dst + 4 * whole, pixels - whole);
}

// A quotient that is not whole lies at least 1/255 below the next whole number, so half of that covers all rounding.
static void unpremultiply(uint8_t *pixels, ptrdiff_t count) {
    const ptrdiff_t whole = count / LANES * LANES;
    const vf full = vf_set(255), nudge = vf_set(1.0f / 512);
    for (ptrdiff_t at = 0; at < 4 * whole; at += VECTOR_BYTES) {
        const vi rgba = vi_load(pixels + at);
        const vf alpha = vf_decode(rgba, 3, PYACL_U8);
        const vf gain = vf_div(full, vf_if_equal(alpha, vf_set(0), full, alpha));
        vi colours[3];
        UNROLL for (int c = 0; c < 3; c++) colours[c] =
            vf_truncate_to_int(vf_at_most(vf_add(vf_mul(vf_decode(rgba, c, PYACL_U8), gain), nudge), full));
        const vi red_green = vi_or(colours[0], vi_shift_left32(colours[1], 8));
        const vi blue_alpha = vi_or(vi_shift_left32(colours[2], 16), vi_and(rgba, vi_set32((int32_t)0xFF000000)));
        vi_store(pixels + at, vi_or(red_green, blue_alpha));
    }
    weighing_kernels[SCALAR_ISA].unpremultiply(pixels + 4 * whole, count - whole);
}

INSTALLER(weighing, ISA) {
    weighing_kernels[isa] = (WeighingKernels){.pair = pair,
                                              .pair_down = pair_down,
                                              .unpair = unpair,
                                              .premultiply = premultiply,
                                              .unpremultiply = unpremultiply};
}
