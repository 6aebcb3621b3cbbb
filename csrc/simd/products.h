// A product of bytes.
#pragma once

#include "simd/simd.h"

// For the bytes (p, q) of each 16-bit lane: (p + q) * weight. Every byte of `weights` is that weight, from 0 to 64.
#ifdef ARCH_X86
INLINE vi vi_weigh_pairs(vi pairs, vi weights) { return MM(maddubs_epi16)(pairs, weights); }
#else
INLINE vi vi_weigh_pairs(vi pairs, vi weights) {
    return FROM(u16, vmulq_u16(vpaddlq_u8(AS(u8, pairs)), vshrq_n_u16(AS(u16, weights), 8)));
}
#endif
