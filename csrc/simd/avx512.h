// AVX-512 F, BW, DQ, VL and VBMI: four quads per vector, and byte permutes across all of them.
#pragma once

#include <immintrin.h>

#define VECTOR_BYTES 64
#define MM(name) _mm512_##name
#define MM_SI(name) _mm512_##name##_si512

typedef __m512i vi;
typedef __m512 vf;
typedef __m512d vd;
typedef __mmask16 vm;

INLINE __m256i load_half_vector(const void *p) { return _mm256_loadu_si256((const __m256i *)p); }
INLINE void store_half_vector(void *p, __m256i v) { _mm256_storeu_si256((__m256i *)p, v); }
INLINE vi join_half_vectors(__m256i low, __m256i high) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

INLINE vf vf_from_bits(vi v) { return _mm512_castsi512_ps(v); }
INLINE vd vd_from_bits(vi v) { return _mm512_castsi512_pd(v); }
INLINE vi vi_repeat_quad(const void *p) { return _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)p)); }
INLINE vi vi_join_quads(const __m128i *quads) {
    vi low = _mm512_castsi256_si512(_mm256_set_m128i(quads[1], quads[0]));
    return _mm512_inserti32x4(_mm512_inserti32x4(low, quads[2], 2), quads[3], 3);
}
INLINE __m128i vi_quad(vi v, int quad) {
    return quad == 0   ? _mm512_castsi512_si128(v)
           : quad == 1 ? _mm512_extracti32x4_epi32(v, 1)
           : quad == 2 ? _mm512_extracti32x4_epi32(v, 2)
                       : _mm512_extracti32x4_epi32(v, 3);
}

#include "simd/x86.h"

INLINE vm vi_greater32(vi a, vi b) { return _mm512_cmpgt_epi32_mask(a, b); }
INLINE vm vi_equal32(vi a, vi b) { return _mm512_cmpeq_epi32_mask(a, b); }
INLINE vi vi_select(vm mask, vi yes, vi no) { return _mm512_mask_blend_epi32(mask, no, yes); }
INLINE vi vi_if_negative8(vi v, vi yes, vi no) { return _mm512_mask_blend_epi8(_mm512_movepi8_mask(v), no, yes); }
INLINE unsigned vm_bits(vm mask) { return mask; }

INLINE vi vi_join_halves(vi a, vi b) { return _mm512_ternarylogic_epi32(a, b, vi_set32(0xFFFF), 0xE4); }
INLINE vi vi_add_carry16(vi v, vi a, vi b) {
    const vi ones = vi_set32(-1);
    return _mm512_mask_sub_epi16(v, _mm512_cmpgt_epu16_mask(a, _mm512_xor_si512(b, ones)), v, ones);
}

INLINE vf vf_floor(vf v) { return _mm512_floor_ps(v); }
INLINE vd vd_floor(vd v) { return _mm512_floor_pd(v); }
INLINE vd vd_if_greater(vd a, vd b, vd yes, vd no) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), no, yes);
}
INLINE vd vd_if_equal(vd a, vd b, vd yes, vd no) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ), no, yes);
}
INLINE vf vf_if_equal(vf a, vf b, vf yes, vf no) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ), no, yes);
}
INLINE vi vf_floor_to_int(vf v) { return _mm512_cvt_roundps_epi32(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
INLINE vi vd_whole_to_int(vd first, vd second) {
    return join_half_vectors(_mm512_cvttpd_epi32(first), _mm512_cvttpd_epi32(second));
}

enum { WINDOW_BYTES = 64 };

INLINE vi vi_load_windows(const uint8_t *base, const ptrdiff_t *offsets) { return vi_load(base + offsets[0]); }
INLINE vi vi_pick_bytes(vi windows, vi control) { return _mm512_permutexvar_epi8(control, windows); }

INLINE vi vi_pick(vi so_far, const uint8_t *base, const ptrdiff_t *offsets, vi control) {
    return _mm512_mask_permutexvar_epi8(so_far, _mm512_testn_epi8_mask(control, vi_set32((int32_t)0x80808080)), control,
                                        vi_load(base + offsets[0]));
}

INLINE vi vi_pick_only(const uint8_t *base, const ptrdiff_t *offsets, vi control) {
    return vi_pick(vi_set32(0), base, offsets, control);
}

enum { WORD_WINDOW_BYTES = 128 };
INLINE vi vi_pick_words(const uint8_t *p, vi control) {
    return _mm512_permutex2var_epi32(vi_load(p), vi_shift_right32(control, 2), vi_load(p + 64));
}

// Byte i is byte index[i] of `count` (2 to 4) vectors. The index's top bit tells the second pair from the first.
INLINE vi permute_vectors(const vi *v, int count, const uint8_t *indices) {
    vi index = vi_load(indices), low = _mm512_permutex2var_epi8(v[0], index, v[1]);
    __mmask64 high = _mm512_movepi8_mask(index);
    return count == 2   ? low
           : count == 3 ? _mm512_mask_permutexvar_epi8(low, high, index, v[2])
                        : _mm512_mask_blend_epi8(high, low, _mm512_permutex2var_epi8(v[2], index, v[3]));
}

// Where byte i of vector k comes from; `shape` is 4 * channels + k.
#define SPLIT_SOURCE(i, width, shape) (uint8_t)((i / width * (shape / 4) + shape % 4) * width + i % width)
#define MERGED_ITEM(i, width, shape) ((shape % 4 * 64 + i) / width)
#define MERGE_SOURCE(i, width, shape)                                                                                  \
    (uint8_t)(MERGED_ITEM(i, width, shape) % (shape / 4) * 64 + MERGED_ITEM(i, width, shape) / (shape / 4) * width +   \
              i % width)
#define PER_SHAPE(rule, width)                                                                                         \
    {                                                                                                                  \
        {{BYTES64(rule, width, 8)}, {BYTES64(rule, width, 9)}},                                                        \
            {{BYTES64(rule, width, 12)}, {BYTES64(rule, width, 13)}, {BYTES64(rule, width, 14)}}, {                    \
            {BYTES64(rule, width, 16)}, {BYTES64(rule, width, 17)}, {BYTES64(rule, width, 18)}, {                      \
                BYTES64(rule, width, 19)                                                                               \
            }                                                                                                          \
        }                                                                                                              \
    }
#define PER_WIDTH(rule) {PER_SHAPE(rule, 1), PER_SHAPE(rule, 2), PER_SHAPE(rule, 4), PER_SHAPE(rule, 8)}

INLINE void vi_load_interleaved(const uint8_t *p, int channels, int width, vi *planes) {
    static const uint8_t sources[4][3][4][64] = PER_WIDTH(SPLIT_SOURCE);
    vi in[4];
    UNROLL for (int k = 0; k < channels; k++) in[k] = vi_load(p + 64 * k);
    UNROLL for (int k = 0; k < channels; k++) planes[k] =
        permute_vectors(in, channels, sources[log2_width(width)][channels - 2][k]);
}

INLINE void vi_write_interleaved(uint8_t *p, int channels, int width, const vi *planes, bool stream) {
    static const uint8_t sources[4][3][4][64] = PER_WIDTH(MERGE_SOURCE);
    UNROLL for (int k = 0; k < channels; k++)
        vi_write(p + 64 * k, permute_vectors(planes, channels, sources[log2_width(width)][channels - 2][k]), stream);
}

INLINE vi vi_unweave(vi v) { return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), v); }
INLINE vi vi_weave(vi v) { return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), v); }

INLINE void vi_transpose_quads(vi *v) {
    UNROLL for (int round = 0; round < 2; round++) { // even quads, then odd quads
        const vi first = _mm512_shuffle_i32x4(v[0], v[1], 0x88), third = _mm512_shuffle_i32x4(v[0], v[1], 0xDD);
        v[1] = _mm512_shuffle_i32x4(v[2], v[3], 0x88);
        v[3] = _mm512_shuffle_i32x4(v[2], v[3], 0xDD);
        v[0] = first;
        v[2] = third;
    }
}
INLINE void vi_store_low_half(uint8_t *p, vi v) { store_half_vector(p, _mm512_castsi512_si256(v)); }

INLINE vi vi_load_u8(const uint8_t *p) { return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)p)); }
INLINE vi vi_load_u16(const uint8_t *p) { return _mm512_cvtepu16_epi32(load_half_vector(p)); }
INLINE vi vi_load_u8_as16(const uint8_t *p) { return _mm512_cvtepu8_epi16(load_half_vector(p)); }

INLINE void vi_store_as_u8(uint8_t *p, vi v) { _mm_storeu_si128((__m128i *)p, _mm512_cvtepi32_epi8(v)); }
INLINE void vi_store_as_u16(uint8_t *p, vi v) { store_half_vector(p, _mm512_cvtepi32_epi16(v)); }
INLINE void vi_store16_as_u8(uint8_t *p, vi v) { store_half_vector(p, _mm512_cvtepi16_epi8(v)); }

INLINE void vi_store_block_rows(uint8_t *top, uint8_t *bottom, vi v) {
    const vi rows =
        _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 2, 6, 10, 14, 1, 5, 9, 13, 3, 7, 11, 15), v);
    vi_store_low_half(top, rows);
    store_half_vector(bottom, _mm512_extracti64x4_epi64(rows, 1));
}

INLINE void vi_store_12_per_quad(uint8_t *p, vi v) {
    vi packed = _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0), v);
    _mm512_mask_storeu_epi32(p, 0x0FFF, packed);
}

INLINE unsigned vf_nan_bits(vf v) { return _mm512_cmp_ps_mask(v, v, _CMP_UNORD_Q); }

INLINE vf vf_from_doubles(vd first, vd second) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(first)), _mm512_cvtpd_ps(second), 1);
}

INLINE __m256i round_to_halves(vf v) { return _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }
INLINE vf vf_from_half(vi half) { return _mm512_cvtph_ps(_mm512_cvtepi32_epi16(half)); }
INLINE vi vf_to_half(vf v) { return _mm512_cvtepu16_epi32(round_to_halves(v)); }
INLINE vf vf_load_half(const uint8_t *p) { return _mm512_cvtph_ps(load_half_vector(p)); }
INLINE void vf_store_half(uint8_t *p, vf v) { store_half_vector(p, round_to_halves(v)); }
