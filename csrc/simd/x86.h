// The primitives that SSE4.1, AVX2 and AVX-512 spell alike. The including header defines the types, MM(name) for
// its intrinsics, and MM_SI(name) for those that end in the register's size.
#pragma once

INLINE vi vi_load(const void *p) { return MM_SI(loadu)((const vi *)p); }
INLINE void vi_store(void *p, vi v) { MM_SI(storeu)((vi *)p, v); }
INLINE void vi_stream(void *p, vi v) { MM_SI(stream)((vi *)p, v); }
INLINE void vi_write(void *p, vi v, bool stream) { stream ? vi_stream(p, v) : vi_store(p, v); }
INLINE void stream_quad(void *dst, const void *src) { _mm_stream_si128(dst, _mm_loadu_si128(src)); }
INLINE void stream_fence(void) { _mm_sfence(); }

INLINE vi vi_set32(int32_t value) { return MM(set1_epi32)(value); }
INLINE vi vi_and(vi a, vi b) { return MM_SI (and)(a, b); }
INLINE vi vi_or(vi a, vi b) { return MM_SI(or)(a, b); }

INLINE vi vi_add32(vi a, vi b) { return MM(add_epi32)(a, b); }
INLINE vi vi_sub32(vi a, vi b) { return MM(sub_epi32)(a, b); }
INLINE vi vi_mul32(vi a, vi b) { return MM(mullo_epi32)(a, b); }
INLINE vi vi_min32(vi a, vi b) { return MM(min_epi32)(a, b); }
INLINE vi vi_max32(vi a, vi b) { return MM(max_epi32)(a, b); }
INLINE vi vi_shift_left32(vi v, int bits) { return MM(slli_epi32)(v, bits); }
INLINE vi vi_shift_right32(vi v, int bits) { return MM(srli_epi32)(v, bits); }
INLINE vi vi_shift_signed32(vi v, int bits) { return MM(srai_epi32)(v, bits); }

INLINE vi vi_shift_count(int bits) { return vi_set32(bits); }
INLINE vi vi_shift_signed_by(vi v, vi count) {
#if VECTOR_BYTES == 16
    return _mm_sra_epi32(v, _mm_srli_si128(count, 12));
#else
    return MM(srav_epi32)(v, count);
#endif
}

INLINE vi vi_add16(vi a, vi b) { return MM(add_epi16)(a, b); }
INLINE vi vi_sub16(vi a, vi b) { return MM(sub_epi16)(a, b); }
INLINE vi vi_sub16_saturated(vi a, vi b) { return MM(subs_epi16)(a, b); }
INLINE vi vi_sub8(vi a, vi b) { return MM(sub_epi8)(a, b); }
INLINE vi vi_min_u8(vi a, vi b) { return MM(min_epu8)(a, b); }
INLINE vi vi_max_u8(vi a, vi b) { return MM(max_epu8)(a, b); }
INLINE vi vi_min16(vi a, vi b) { return MM(min_epi16)(a, b); }
INLINE vi vi_max16(vi a, vi b) { return MM(max_epi16)(a, b); }
INLINE vi vi_shift_right16(vi v, int bits) { return MM(srli_epi16)(v, bits); }
INLINE vi vi_mul_q15(vi a, vi b) { return MM(mulhrs_epi16)(a, b); }
INLINE vi vi_dot16(vi a, vi b) { return MM(madd_epi16)(a, b); }
INLINE vi vi_sum_pairs(vi pairs) { return MM(maddubs_epi16)(pairs, MM(set1_epi16)(0x0101)); }
INLINE vi vi_first_times64(vi pairs) { return MM(maddubs_epi16)(pairs, MM(set1_epi16)(0x0040)); }
INLINE vi vi_rise_times64(vi pairs) { return MM(maddubs_epi16)(pairs, MM(set1_epi16)(0x40C0)); }

INLINE vi vi_shuffle(vi v, vi control) { return MM(shuffle_epi8)(v, control); }

INLINE vi vi_zip_low(vi a, vi b, int width) {
    return width == 1   ? MM(unpacklo_epi8)(a, b)
           : width == 2 ? MM(unpacklo_epi16)(a, b)
           : width == 4 ? MM(unpacklo_epi32)(a, b)
                        : MM(unpacklo_epi64)(a, b);
}
INLINE vi vi_zip_high(vi a, vi b, int width) {
    return width == 1   ? MM(unpackhi_epi8)(a, b)
           : width == 2 ? MM(unpackhi_epi16)(a, b)
           : width == 4 ? MM(unpackhi_epi32)(a, b)
                        : MM(unpackhi_epi64)(a, b);
}

INLINE void vi_add_weighted_rows(vi sums[2], vi a, vi b, vi weights) {
    sums[0] = vi_add32(sums[0], vi_dot16(vi_zip_low(a, b, 2), weights));
    sums[1] = vi_add32(sums[1], vi_dot16(vi_zip_high(a, b, 2), weights));
}

INLINE vi vi_pack_u8(vi a, vi b) { return MM(packus_epi16)(a, b); }
INLINE vi vi_pack_i16(vi a, vi b) { return MM(packs_epi32)(a, b); }
INLINE vi vi_pack_u16(vi a, vi b) { return MM(packus_epi32)(a, b); }

INLINE vi vf_bits(vf v) { return MM_SI(castps)(v); }
INLINE vi vi_even32(vi a, vi b) { return vf_bits(MM(shuffle_ps)(vf_from_bits(a), vf_from_bits(b), 0x88)); }
INLINE vi vi_odd32(vi a, vi b) { return vf_bits(MM(shuffle_ps)(vf_from_bits(a), vf_from_bits(b), 0xDD)); }

INLINE vf vf_load(const void *p) { return MM(loadu_ps)((const float *)p); }
INLINE void vf_store(void *p, vf v) { MM(storeu_ps)((float *)p, v); }
INLINE vf vf_set(float value) { return MM(set1_ps)(value); }
INLINE vf vf_add(vf a, vf b) { return MM(add_ps)(a, b); }
INLINE vf vf_sub(vf a, vf b) { return MM(sub_ps)(a, b); }
INLINE vf vf_mul(vf a, vf b) { return MM(mul_ps)(a, b); }
INLINE vf vf_div(vf a, vf b) { return MM(div_ps)(a, b); }
INLINE vf vf_at_least(vf v, vf limit) { return MM(max_ps)(v, limit); }
INLINE vf vf_at_most(vf v, vf limit) { return MM(min_ps)(v, limit); }
INLINE vf vf_from_int(vi v) { return MM(cvtepi32_ps)(v); }
INLINE vi vf_round_to_int(vf v) { return MM(cvtps_epi32)(v); }
INLINE vi vf_truncate_to_int(vf v) { return MM(cvttps_epi32)(v); }

INLINE vi vd_bits(vd v) { return MM_SI(castpd)(v); }
INLINE vd vd_load(const void *p) { return MM(loadu_pd)((const double *)p); }
INLINE void vd_store(void *p, vd v) { MM(storeu_pd)((double *)p, v); }
INLINE vd vd_set(double value) { return MM(set1_pd)(value); }
INLINE vd vd_add(vd a, vd b) { return MM(add_pd)(a, b); }
INLINE vd vd_sub(vd a, vd b) { return MM(sub_pd)(a, b); }
INLINE vd vd_mul(vd a, vd b) { return MM(mul_pd)(a, b); }
INLINE vd vd_div(vd a, vd b) { return MM(div_pd)(a, b); }

#define SPLAT_LOW_HALF(i, unused_a, unused_b) (i / 4 * 4 + i % 2)
INLINE vi vi_splat_half(vi v, int half) {
    static const uint8_t low[16] = {BYTES16(SPLAT_LOW_HALF, 0, 0, 0)};
    return vi_shuffle(v, vi_add16(vi_repeat_quad(low), vi_set32(half * 0x02020202)));
}

INLINE __m128i quad_gather16(const uint8_t *base, const int32_t *offsets) {
    __m128i v = _mm_cvtsi32_si128(read32(base + offsets[0]));
    v = _mm_insert_epi16(v, read16(base + offsets[1]), 1);
    v = _mm_insert_epi16(v, read16(base + offsets[2]), 2);
    v = _mm_insert_epi16(v, read16(base + offsets[3]), 3);
    v = _mm_insert_epi16(v, read16(base + offsets[4]), 4);
    v = _mm_insert_epi16(v, read16(base + offsets[5]), 5);
    v = _mm_insert_epi16(v, read16(base + offsets[6]), 6);
    return _mm_insert_epi16(v, read16(base + offsets[7]), 7);
}

INLINE __m128i quad_gather32(const uint8_t *base, const int32_t *offsets) {
    __m128i v = _mm_cvtsi32_si128(read32(base + offsets[0]));
    v = _mm_insert_epi32(v, read32(base + offsets[1]), 1);
    v = _mm_insert_epi32(v, read32(base + offsets[2]), 2);
    return _mm_insert_epi32(v, read32(base + offsets[3]), 3);
}

INLINE int64_t read64(const uint8_t *p) {
    int64_t value;
    memcpy(&value, p, sizeof value);
    return value;
}

INLINE __m128i quad_gather64(const uint8_t *base, const int32_t *offsets) {
    return _mm_insert_epi64(_mm_cvtsi64_si128(read64(base + offsets[0])), read64(base + offsets[1]), 1);
}

// Plain loads stand in for the gather instructions, which are slower on AMD and on patched Intel chips.
INLINE vi vi_gather16(const uint8_t *base, const int32_t *offsets) {
    __m128i quads[VECTOR_BYTES / 16];
    UNROLL for (int q = 0; q < VECTOR_BYTES / 16; q++) quads[q] = quad_gather16(base, offsets + 8 * q);
    return vi_join_quads(quads);
}

#if VECTOR_BYTES == 32

// A load that broadcasts and a blend keep off the shuffle ports, which an insert needs.
INLINE vi blend_quarters(const vi v[4]) {
    return _mm256_blend_epi32(_mm256_blend_epi32(v[0], v[1], 0xCC), _mm256_blend_epi32(v[2], v[3], 0xCC), 0xF0);
}

INLINE vi vi_gather32(const uint8_t *base, const int32_t *offsets) {
    vi v[4];
    UNROLL for (int i = 0; i < 4; i++) v[i] =
        _mm256_blend_epi32(vi_set32(read32(base + offsets[2 * i])), vi_set32(read32(base + offsets[2 * i + 1])), 0xAA);
    return blend_quarters(v);
}

INLINE vi vi_gather64(const uint8_t *base, const int32_t *offsets) {
    vi v[4];
    UNROLL for (int i = 0; i < 4; i++) v[i] = _mm256_set1_epi64x(read64(base + offsets[i / 2 * 4 + i % 2]));
    return blend_quarters(v);
}

#else

INLINE vi vi_gather32(const uint8_t *base, const int32_t *offsets) {
    __m128i quads[VECTOR_BYTES / 16];
    UNROLL for (int q = 0; q < VECTOR_BYTES / 16; q++) quads[q] = quad_gather32(base, offsets + 4 * q);
    return vi_join_quads(quads);
}

INLINE vi vi_gather64(const uint8_t *base, const int32_t *offsets) {
    __m128i quads[VECTOR_BYTES / 16];
    UNROLL for (int q = 0; q < VECTOR_BYTES / 16; q++) quads[q] = quad_gather64(base, offsets + 4 * q);
    return vi_join_quads(quads);
}

#endif

INLINE vi vi_load_quads(const uint8_t *const *addresses) {
    __m128i quads[VECTOR_BYTES / 16];
    UNROLL for (int q = 0; q < VECTOR_BYTES / 16; q++) quads[q] = _mm_loadu_si128((const __m128i *)addresses[q]);
    return vi_join_quads(quads);
}

INLINE void vi_store_quad(void *p, vi v, int quad) { _mm_storeu_si128((__m128i *)p, vi_quad(v, quad)); }

INLINE int32_t vi_reduce_halves(vi v, bool largest) {
    __m128i best = vi_quad(v, 0);
    UNROLL for (int step = 1; step < VECTOR_BYTES / 16 + 2; step++) {
        __m128i other = step < VECTOR_BYTES / 16    ? vi_quad(v, step)
                        : step == VECTOR_BYTES / 16 ? _mm_shuffle_epi32(best, 0x4E)
                                                    : _mm_shuffle_epi32(best, 0xB1);
        best = largest ? _mm_max_epi16(best, other) : _mm_min_epi16(best, other);
    }
    return _mm_cvtsi128_si32(best);
}
