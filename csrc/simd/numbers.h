// base/numbers.h for vectors: between float lanes and the types that float32 holds exactly.
#pragma once

#include "base/numbers.h"
#include "simd/simd.h"

// As to_bfloat, in the low half of each lane.
INLINE vi vf_to_bfloat(vf v) {
    const vi odd = vi_and(vi_shift_right32(vf_bits(v), 16), vi_set32(1));
    const vf carried = vf_from_bits(vi_add32(vi_add32(vf_bits(v), vi_set32(0x7FFF)), odd));
    return vi_shift_right32(vf_bits(vf_if_equal(v, v, carried, vf_from_bits(vi_set32(BFLOAT_NAN << 16)))), 16);
}

// Item `index` of those that are packed in each 32-bit lane.
INLINE vf vf_decode(vi words, int index, pyacl_type type) {
    const int bits = 8 * type_bytes(type), below = index * bits, above = 32 - bits - below;
    if (type == PYACL_F32)
        return vf_from_bits(words);
    if (is_signed(type))
        return vf_from_int(vi_shift_signed32(above ? vi_shift_left32(words, above) : words, 32 - bits));
    vi item = below ? vi_shift_right32(words, below) : words;
    item = above ? vi_and(item, vi_set32((1 << bits) - 1)) : item;
    if (type == PYACL_BF16)
        return vf_from_bits(vi_shift_left32(item, 16));
    return type == PYACL_F16 ? vf_from_half(item) : vf_from_int(item);
}

// The bits of the nearest value of `type`, in the low bytes of each lane. `in_range` spares the saturation.
INLINE vi vf_encode(vf v, pyacl_type type, bool in_range) {
    if (is_float(type))
        return type == PYACL_F32 ? vf_bits(v) : type == PYACL_F16 ? vf_to_half(v) : vf_to_bfloat(v);
    const vf zero = vf_set(0), low = vf_set((float)lowest_value(type)), high = vf_set((float)highest_value(type));
    if (!in_range) { // each half turns NaN into 0
        const vf positive = vf_at_most(vf_at_least(v, zero), high);
        v = is_signed(type) ? vf_add(positive, vf_at_least(vf_at_most(v, zero), low)) : positive;
    }
    const vi whole = vf_round_to_int(v);
    return is_signed(type) ? vi_and(whole, vi_set32(type == PYACL_I8 ? 0xFF : 0xFFFF)) : whole;
}

INLINE vf vf_load_as(const uint8_t *p, pyacl_type type) {
    if (type == PYACL_BF16)
        return vf_from_bits(vi_shift_left32(vi_load_u16(p), 16));
    if (is_float(type))
        return type == PYACL_F32 ? vf_load(p) : vf_load_half(p);
    const vi items = type_bytes(type) == 1 ? vi_load_u8(p) : vi_load_u16(p);
    return is_signed(type) ? vf_decode(items, 0, type) : vf_from_int(items);
}

INLINE void vf_store_as(uint8_t *p, vf v, pyacl_type type) {
    if (type == PYACL_F16)
        vf_store_half(p, v);
    else
        vi_store_low_bytes(p, vf_encode(v, type, false), type_bytes(type));
}

// Two signed 16-bit values per lane.
INLINE vi vi_pair(vi low, vi high) { return vi_join_halves(low, vi_shift_left32(high, 16)); }

// 0, 1, 2, ...
INLINE vi vi_lane_numbers(void) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vi_load(numbers);
}

// Stays zero while every value is finite, and holds a NaN from then on. A double NaN's high half is a float NaN.
INLINE vf vf_watch(vf so_far, vf value) { return vf_from_bits(vi_or(vf_bits(so_far), vf_bits(vf_sub(value, value)))); }
INLINE vf vd_watch(vf so_far, vd value) { return vf_from_bits(vi_or(vf_bits(so_far), vd_bits(vd_sub(value, value)))); }
