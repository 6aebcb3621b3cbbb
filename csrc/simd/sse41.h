// SSE4.1: one quad per vector.
#pragma once

#include <smmintrin.h>

#define VECTOR_BYTES 16
#define MM(name) _mm_##name
#define MM_SI(name) _mm_##name##_si128

typedef __m128i vi;
typedef __m128 vf;
typedef __m128d vd;

INLINE vf vf_from_bits(vi v) { return _mm_castsi128_ps(v); }
INLINE vd vd_from_bits(vi v) { return _mm_castsi128_pd(v); }
INLINE vi vi_repeat_quad(const void *p) { return _mm_loadu_si128((const vi *)p); }
INLINE vi vi_join_quads(const __m128i *quads) { return quads[0]; }
INLINE __m128i vi_quad(vi v, int quad) { return (void)quad, v; }

#include "simd/x86.h"

INLINE vd greater_doubles(vd a, vd b) { return _mm_cmpgt_pd(a, b); }
INLINE vd equal_doubles(vd a, vd b) { return _mm_cmpeq_pd(a, b); }
INLINE vf equal_floats(vf a, vf b) { return _mm_cmpeq_ps(a, b); }
INLINE vi join_converted(__m128i first, __m128i second) { return _mm_unpacklo_epi64(first, second); }
INLINE void load_by_quad(const uint8_t *p, int count, vi *v) {
    UNROLL for (int i = 0; i < count; i++) v[i] = vi_load(p + 16 * i);
}
INLINE void store_by_quad(uint8_t *p, int count, const vi *v, bool stream) {
    UNROLL for (int i = 0; i < count; i++) vi_write(p + 16 * i, v[i], stream);
}

#include "simd/x86_narrow.h"

enum { WORD_WINDOW_BYTES = 16 };
INLINE vi vi_pick_words(const uint8_t *p, vi control) { return vi_shuffle(vi_load(p), control); }

INLINE vi vi_unweave(vi v) { return v; }
INLINE vi vi_weave(vi v) { return v; }

INLINE void vi_transpose_quads(vi *v) { (void)v; }

INLINE vi vi_load_u8(const uint8_t *p) { return _mm_cvtepu8_epi32(_mm_cvtsi32_si128(read32(p))); }
INLINE vi vi_load_u16(const uint8_t *p) { return _mm_cvtepu16_epi32(_mm_cvtsi64_si128(read64(p))); }
INLINE vi vi_load_u8_as16(const uint8_t *p) { return _mm_cvtepu8_epi16(_mm_cvtsi64_si128(read64(p))); }

INLINE void vi_store_as_u8(uint8_t *p, vi v) {
    int32_t bytes = _mm_cvtsi128_si32(_mm_shuffle_epi8(v, _mm_cvtsi32_si128(0x0C080400)));
    memcpy(p, &bytes, sizeof bytes);
}
INLINE void vi_store_low_half(uint8_t *p, vi v) {
    int64_t bytes = _mm_cvtsi128_si64(v);
    memcpy(p, &bytes, sizeof bytes);
}
INLINE void vi_store_as_u16(uint8_t *p, vi v) { vi_store_low_half(p, vi_pack_u16(v, v)); }
INLINE void vi_store16_as_u8(uint8_t *p, vi v) { vi_store_low_half(p, vi_pack_u8(v, v)); }

INLINE void vi_store_block_rows(uint8_t *top, uint8_t *bottom, vi v) {
    vi_store_low_half(top, _mm_shuffle_epi32(v, 0x08));
    vi_store_low_half(bottom, _mm_shuffle_epi32(v, 0x0D));
}

INLINE void vi_store_12_per_quad(uint8_t *p, vi v) {
    int32_t third = _mm_extract_epi32(v, 2);
    vi_store_low_half(p, v);
    memcpy(p + 8, &third, sizeof third);
}

INLINE unsigned vf_nan_bits(vf v) { return (unsigned)_mm_movemask_ps(_mm_cmpunord_ps(v, v)); }

INLINE vf vf_from_doubles(vd first, vd second) { return _mm_movelh_ps(_mm_cvtpd_ps(first), _mm_cvtpd_ps(second)); }

// Scaling by 2^112 moves the exponent's bias.
INLINE vf vf_from_half(vi half) {
    vi size = vi_and(half, vi_set32(0x7FFF));
    vi finite = vf_bits(vf_mul(vf_from_bits(vi_shift_left32(size, 13)), vf_set(0x1p112f)));
    vi special = vi_and(vi_greater32(size, vi_set32(0x7BFF)), vi_set32(0x7F800000));
    return vf_from_bits(vi_or(vi_or(finite, special), vi_shift_left32(vi_sub32(half, size), 16)));
}

// Adding 2^13 times the value's power of two makes the adder drop the excess bits,
// and leaves the significand, with its leading one, in the low bits of the sum.
INLINE vi vf_to_half(vf v) {
    vi size = vi_and(vf_bits(v), vi_set32(INT32_MAX));
    vi limited = vi_min32(size, vf_bits(vf_set(65536.0f)));
    vi power = vi_max32(vi_and(limited, vi_set32(0x7F800000)), vf_bits(vf_set(0x1p-14f)));
    vi rounder = vi_add32(power, vi_set32(13 << 23));
    vi significand = vi_sub32(vf_bits(vf_add(vf_from_bits(limited), vf_from_bits(rounder))), rounder);
    vi half = vi_add32(significand, vi_sub32(vi_shift_right32(power, 13), vi_set32(113 << 10)));
    vi nan = vi_and(vi_greater32(size, vi_set32(0x7F800000)), vi_set32(0x200));
    return vi_or(vi_or(half, nan), vi_shift_right32(vi_sub32(vf_bits(v), size), 16));
}

INLINE vf vf_load_half(const uint8_t *p) { return vf_from_half(vi_load_u16(p)); }
INLINE void vf_store_half(uint8_t *p, vf v) { vi_store_as_u16(p, vf_to_half(v)); }
