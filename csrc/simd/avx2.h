// AVX2 with F16C: two quads per vector.
#pragma once

#include <immintrin.h>

#define VECTOR_BYTES 32
#define MM(name) _mm256_##name
#define MM_SI(name) _mm256_##name##_si256

typedef __m256i vi;
typedef __m256 vf;
typedef __m256d vd;

INLINE __m128i load_quad(const void *p) { return _mm_loadu_si128((const __m128i *)p); }

INLINE vf vf_from_bits(vi v) { return _mm256_castsi256_ps(v); }
INLINE vd vd_from_bits(vi v) { return _mm256_castsi256_pd(v); }
INLINE vi vi_repeat_quad(const void *p) { return _mm256_broadcastsi128_si256(load_quad(p)); }
INLINE vi vi_join_quads(const __m128i *quads) { return _mm256_set_m128i(quads[1], quads[0]); }
INLINE __m128i vi_quad(vi v, int quad) { return quad ? _mm256_extracti128_si256(v, 1) : _mm256_castsi256_si128(v); }

#include "simd/x86.h"

INLINE vd greater_doubles(vd a, vd b) { return _mm256_cmp_pd(a, b, _CMP_GT_OQ); }
INLINE vd equal_doubles(vd a, vd b) { return _mm256_cmp_pd(a, b, _CMP_EQ_OQ); }
INLINE vf equal_floats(vf a, vf b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
INLINE vi join_converted(__m128i first, __m128i second) { return _mm256_set_m128i(second, first); }

// The low quads of `count` vectors are consecutive in memory, and the high quads follow them.
INLINE void load_by_quad(const uint8_t *p, int count, vi *v) {
    UNROLL for (int i = 0; i < count; i++) v[i] =
        _mm256_set_m128i(load_quad(p + 16 * (count + i)), load_quad(p + 16 * i));
}
INLINE void store_by_quad(uint8_t *p, int count, const vi *v, bool stream) {
    UNROLL for (int i = 0; i < 2 * count; i += 2) {
        vi a = v[i % count], b = v[(i + 1) % count];
        vi_write(p + 16 * i,
                 i + 1 < count ? _mm256_permute2x128_si256(a, b, 0x20)
                 : i < count   ? _mm256_blend_epi32(a, b, 0xF0)
                               : _mm256_permute2x128_si256(a, b, 0x31),
                 stream);
    }
}

#include "simd/x86_narrow.h"

enum { WORD_WINDOW_BYTES = 32 };
INLINE vi vi_pick_words(const uint8_t *p, vi control) {
    return _mm256_permutevar8x32_epi32(vi_load(p), vi_shift_right32(control, 2));
}

INLINE vi vi_unweave(vi v) { return _mm256_permute4x64_epi64(v, 0xD8); }
INLINE vi vi_weave(vi v) { return vi_unweave(v); }

INLINE void vi_transpose_quads(vi *v) {
    const vi low = _mm256_permute2x128_si256(v[0], v[1], 0x20);
    v[1] = _mm256_permute2x128_si256(v[0], v[1], 0x31);
    v[0] = low;
}
INLINE void vi_store_low_half(uint8_t *p, vi v) { vi_store_quad(p, v, 0); }

INLINE vi vi_load_u8(const uint8_t *p) { return _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(read64(p))); }
INLINE vi vi_load_u16(const uint8_t *p) { return _mm256_cvtepu16_epi32(load_quad(p)); }
INLINE vi vi_load_u8_as16(const uint8_t *p) { return _mm256_cvtepu8_epi16(load_quad(p)); }

INLINE __m128i narrow_to_u16(vi v) { return _mm_packus_epi32(vi_quad(v, 0), vi_quad(v, 1)); }
INLINE void store_low_half(uint8_t *p, __m128i v) {
    int64_t bytes = _mm_cvtsi128_si64(v);
    memcpy(p, &bytes, sizeof bytes);
}

INLINE void vi_store_as_u8(uint8_t *p, vi v) {
    store_low_half(p, _mm_packus_epi16(narrow_to_u16(v), _mm_setzero_si128()));
}
INLINE void vi_store_as_u16(uint8_t *p, vi v) { _mm_storeu_si128((__m128i *)p, narrow_to_u16(v)); }
INLINE void vi_store16_as_u8(uint8_t *p, vi v) {
    _mm_storeu_si128((__m128i *)p, _mm_packus_epi16(vi_quad(v, 0), vi_quad(v, 1)));
}

INLINE void vi_store_block_rows(uint8_t *top, uint8_t *bottom, vi v) {
    const vi rows = _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 4, 2, 6, 1, 5, 3, 7));
    vi_store_quad(top, rows, 0);
    vi_store_quad(bottom, rows, 1);
}

INLINE void vi_store_12_per_quad(uint8_t *p, vi v) {
    const vi overlapping = _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 1, 2, 4, 2, 4, 5, 6));
    vi_store_quad(p, overlapping, 0);
    vi_store_quad(p + 8, overlapping, 1);
}

INLINE unsigned vf_nan_bits(vf v) { return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(v, v, _CMP_UNORD_Q)); }

INLINE vf vf_from_doubles(vd first, vd second) {
    return _mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first));
}

INLINE vf vf_from_half(vi half) { return _mm256_cvtph_ps(narrow_to_u16(half)); }
INLINE vi vf_to_half(vf v) { return _mm256_cvtepu16_epi32(_mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT)); }
INLINE vf vf_load_half(const uint8_t *p) { return _mm256_cvtph_ps(load_quad(p)); }
INLINE void vf_store_half(uint8_t *p, vf v) {
    _mm_storeu_si128((__m128i *)p, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}
