// Pixels that are worked on in pairs: lane i of 16 bits holds pixel 2i in one vector, and pixel 2i + 1 in another.
#pragma once

#include "simd/simd.h"

typedef struct {
    vi even, odd;
} Pairs;

// 64 * q, for the bytes (p, q) of each lane.
INLINE vi vi_second_times64(vi pairs);

// Saturates three channels to bytes, and stores them as packed pixels.
INLINE void vi_store_pairs_packed(uint8_t *p, const Pairs channels[3]);

// Saturates signed lanes to bytes, in the order of their pixels.
INLINE vi vi_pack_pairs(Pairs pairs) {
    static const uint8_t weave[16] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
    return vi_shuffle(vi_pack_u8(pairs.even, pairs.odd), vi_repeat_quad(weave));
}

#ifdef ARCH_X86

INLINE vi vi_second_times64(vi pairs) { return MM(maddubs_epi16)(pairs, MM(set1_epi16)(0x4000)); }

// Two pixels are three words: r0 g0, b0 r1, g1 b1. Each quad of words[k] has the low bytes of word k of eight pairs,
// and then their high bytes.
INLINE void pack_words(const Pairs channels[3], vi words[3]) {
    words[0] = vi_pack_u8(channels[0].even, channels[1].even);
    words[1] = vi_pack_u8(channels[2].even, channels[0].odd);
    words[2] = vi_pack_u8(channels[1].odd, channels[2].odd);
}

#if VECTOR_BYTES == 64

#define PAIR_OF(i, k) ((64 * k + i) / 6)
#define WORD_SOURCE(i, k, unused)                                                                                      \
    (uint8_t)((64 * k + i) / 2 % 3 * 64 + PAIR_OF(i, k) / 8 * 16 + PAIR_OF(i, k) % 8 + i % 2 * 8)

INLINE void vi_store_pairs_packed(uint8_t *p, const Pairs channels[3]) {
    static const uint8_t sources[3][64] = {
        {BYTES64(WORD_SOURCE, 0, 0)}, {BYTES64(WORD_SOURCE, 1, 0)}, {BYTES64(WORD_SOURCE, 2, 0)}};
    vi words[3];
    pack_words(channels, words);
    UNROLL for (int k = 0; k < 3; k++) vi_store(p + 64 * k, permute_vectors(words, 3, sources[k]));
}

#else

// Word k of pair n belongs at place (3n + k) % 8 of some quad. As 3 * 3 % 8 = 1, place j takes pair 3 (j - k) % 8.
#define WORD_SOURCE(i, k, unused) (3 * (i / 2 + 8 - k) % 8 + i % 2 * 8)

// Blends of words take their masks as constants, and are cheaper than those of bytes.
INLINE vi blend_thirds(vi first, vi second, vi third) {
    return MM(blend_epi16)(MM(blend_epi16)(first, second, 0x92), third, 0x24);
}

INLINE void vi_store_pairs_packed(uint8_t *p, const Pairs channels[3]) {
    static const uint8_t sources[3][16] = {
        {BYTES16(WORD_SOURCE, 0, 0, 0)}, {BYTES16(WORD_SOURCE, 0, 1, 0)}, {BYTES16(WORD_SOURCE, 0, 2, 0)}};
    vi words[3];
    pack_words(channels, words);
    UNROLL for (int k = 0; k < 3; k++) words[k] = vi_shuffle(words[k], vi_repeat_quad(sources[k]));
    const vi quads[3] = {blend_thirds(words[0], words[1], words[2]), blend_thirds(words[2], words[0], words[1]),
                         blend_thirds(words[1], words[2], words[0])};
    store_by_quad(p, 3, quads, false);
}

#endif
#else

INLINE vi vi_second_times64(vi pairs) { return vi_shift_left32(vi_shift_right16(pairs, 8), 6); }

INLINE void vi_store_pairs_packed(uint8_t *p, const Pairs channels[3]) {
    const vi planes[3] = {vi_pack_pairs(channels[0]), vi_pack_pairs(channels[1]), vi_pack_pairs(channels[2])};
    vi_store_interleaved(p, 3, 1, planes);
}

#endif
