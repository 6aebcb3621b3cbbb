// Floats as doubles.
#pragma once

#include "simd/simd.h"

// The low half (0) or the high half (1) of the lanes. A pair of them is the inverse of vf_from_doubles.
INLINE vd vd_from_floats(vf v, int half) {
#if !defined(ARCH_X86)
    return half ? vcvt_high_f64_f32(v) : vcvt_f64_f32(vget_low_f32(v));
#elif VECTOR_BYTES == 64
    const __m256i bits = half ? _mm512_extracti64x4_epi64(vf_bits(v), 1) : _mm512_castsi512_si256(vf_bits(v));
    return _mm512_cvtps_pd(_mm256_castsi256_ps(bits));
#elif VECTOR_BYTES == 32
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v));
#else
    return _mm_cvtps_pd(half ? _mm_movehl_ps(v, v) : v);
#endif
}
