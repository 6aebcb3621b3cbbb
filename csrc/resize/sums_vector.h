// The floating-point sum of kernels.h, for a vector of values. Lanes are float64 if the taps are, else float32.
#pragma once

#include "resize/kernels.h"
#include "simd/numbers.h"

typedef struct {
    vi anchor, total;
    vi plain; // which only a careful kernel uses
} Sum;

INLINE ptrdiff_t sum_bytes(pyacl_type type) { return type == PYACL_F64 ? 8 : 4; }
INLINE ptrdiff_t sum_lanes(pyacl_type type) { return VECTOR_BYTES / sum_bytes(type); }

INLINE vi lanes_add(vi a, vi b, pyacl_type type) {
    return type == PYACL_F64 ? vd_bits(vd_add(vd_from_bits(a), vd_from_bits(b)))
                             : vf_bits(vf_add(vf_from_bits(a), vf_from_bits(b)));
}

INLINE vi lanes_sub(vi a, vi b, pyacl_type type) {
    return type == PYACL_F64 ? vd_bits(vd_sub(vd_from_bits(a), vd_from_bits(b)))
                             : vf_bits(vf_sub(vf_from_bits(a), vf_from_bits(b)));
}

INLINE vi lanes_mul(vi a, vi b, pyacl_type type) {
    return type == PYACL_F64 ? vd_bits(vd_mul(vd_from_bits(a), vd_from_bits(b)))
                             : vf_bits(vf_mul(vf_from_bits(a), vf_from_bits(b)));
}

INLINE vi lanes_magnitude(vi v, pyacl_type type) {
    const Number all_but_sign = {.i64 = INT64_MAX};
    return vi_and(v, type == PYACL_F64 ? vd_bits(vd_set(all_but_sign.f64)) : vi_set32(INT32_MAX));
}

// A vector of consecutive values.
INLINE vi load_lanes(const uint8_t *p, pyacl_type type) {
    return type == PYACL_F64 ? vi_load(p) : vf_bits(vf_load_as(p, type));
}

// The float32 or float64 at p, in every lane.
INLINE vi spread_weight(const uint8_t *p, pyacl_type type) {
    return type == PYACL_F64 ? vd_bits(vd_set(load_number(p, PYACL_F64))) : vi_set32(read32(p));
}

// `counts` has all bits set in the lanes whose tap counts. Zero times an integer is harmless, so those all do.
typedef struct {
    vi value, counts;
} Weight;

INLINE Weight nonzero_weight(vi value) { return (Weight){.value = value, .counts = vi_set32(-1)}; }

INLINE Weight any_weight(vi value, pyacl_type type) {
    const vi none = vi_set32(0), all = vi_set32(-1);
    Weight weight = nonzero_weight(value);
    if (type == PYACL_F32)
        weight.counts = vi_select(vi_equal32(value, none), none, all);
    if (type == PYACL_F64)
        weight.counts = vd_bits(vd_if_greater(vd_from_bits(lanes_magnitude(value, type)), vd_from_bits(none),
                                              vd_from_bits(all), vd_from_bits(none)));
    return weight;
}

INLINE Sum begin_sum(vi tap, vi weight, pyacl_type type) {
    return (Sum){.anchor = tap, .total = tap, .plain = lanes_mul(weight, tap, type)};
}

INLINE void add_tap(Sum *sum, vi tap, Weight weight, pyacl_type type) {
    const vi fall = lanes_mul(weight.value, lanes_sub(sum->anchor, tap, type), type);
    sum->total = lanes_sub(sum->total, vi_and(fall, weight.counts), type);
    sum->plain = lanes_add(sum->plain, vi_and(lanes_mul(weight.value, tap, type), weight.counts), type);
}

INLINE vi sum_result(Sum sum, bool careful, pyacl_type type) {
    if (!careful)
        return sum.total;
    const vi total_size = lanes_magnitude(sum.total, type), plain_size = lanes_magnitude(sum.plain, type);
    if (type == PYACL_F64) {
        const vd total = vd_from_bits(sum.total);
        const vd other = vd_if_greater(vd_from_bits(plain_size), vd_set(-1), vd_from_bits(sum.plain), total);
        return vd_bits(vd_if_greater(vd_set(INFINITY), vd_from_bits(total_size), total, other));
    }
    const vi infinity = vf_bits(vf_set(INFINITY)); // magnitudes are in the order of their bits, with NaN last
    const vi other = vi_select(vi_greater32(plain_size, infinity), sum.total, sum.plain);
    return vi_select(vi_greater32(infinity, total_size), sum.total, other);
}

// Two vectors of float32 as one of 16-bit integers, rounded and saturated. Each quad has half of each.
INLINE vi pack_as_integers(vi first, vi second, pyacl_type type) {
    const vi low = vf_round_to_int(vf_from_bits(first)), high = vf_round_to_int(vf_from_bits(second));
    return type == PYACL_U16 ? vi_pack_u16(low, high) : vi_pack_i16(low, high);
}
