// Operations that are made of the primitives alike on every instruction set. simd.h includes this.
#pragma once

#include "simd/zip.h"

INLINE void vi_store_interleaved(uint8_t *p, int channels, int width, const vi *planes) {
    vi_write_interleaved(p, channels, width, planes, false);
}

// Quad q is the 16 bytes at base + offsets[q * step].
INLINE vi vi_gather_quads(const uint8_t *base, const int32_t *offsets, int step) {
    const uint8_t *quads[QUADS];
    UNROLL for (int q = 0; q < QUADS; q++) quads[q] = base + offsets[q * step];
    return vi_load_quads(quads);
}

// Lane i of words[k] is the k-th 32-bit word at base + offsets[i], for 1, 2 or 4 words.
INLINE void gather_words(const uint8_t *base, const int32_t *offsets, int count, vi *words) {
    if (count == 1) {
        words[0] = vi_gather32(base, offsets);
    } else if (count == 2) {
        vi first = vi_gather64(base, offsets), second = vi_gather64(base, offsets + 2);
        words[0] = vi_even32(first, second);
        words[1] = vi_odd32(first, second);
    } else {
        UNROLL for (int k = 0; k < 4; k++) words[k] = vi_gather_quads(base, offsets + k, 4);
        zip_quads(words, 4, 4);
    }
}

// Brings a channel's two taps together:   r0 g0 b0 r1 g1 b1 . .  ->  r0 r1 g0 g1 b0 b1 . .
#define PAIR_TAPS(i, channels, run) (i / run * run + i % run / 2 + i % 2 * channels)
INLINE vi pairing(int channels) {
    static const uint8_t pair_taps[3][16] = {
        {BYTES16(PAIR_TAPS, 0, 2, 4)}, {BYTES16(PAIR_TAPS, 0, 3, 8)}, {BYTES16(PAIR_TAPS, 0, 4, 8)}};
    return vi_repeat_quad(pair_taps[channels - 2]);
}

// As vi_store_12_per_quad, but narrow vectors write 4 bytes of junk after the rest, which is cheaper.
INLINE void vi_store_12_and_junk(uint8_t *p, vi v) {
    if (QUADS <= 2)
        UNROLL for (int q = 0; q < QUADS; q++) vi_store_quad(p + 12 * q, v, q);
    else
        vi_store_12_per_quad(p, v);
}

// Stores the low 3 bytes of each 32-bit lane, packed, and if it `may_run_on` perhaps 4 bytes of junk.
INLINE void vi_store_triples(uint8_t *p, vi v, bool may_run_on) {
    static const uint8_t drop_fourth[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    const vi triples = vi_shuffle(v, vi_repeat_quad(drop_fourth));
    if (may_run_on)
        vi_store_12_and_junk(p, triples);
    else
        vi_store_12_per_quad(p, triples);
}

// Stores the low `bytes` (1 to 4) of each 32-bit lane, packed. With 1 or 2, the other bytes must be zero.
INLINE void vi_store_low_bytes(uint8_t *p, vi v, int bytes) {
    if (bytes == 1)
        vi_store_as_u8(p, v);
    else if (bytes == 2)
        vi_store_as_u16(p, v);
    else if (bytes == 3)
        vi_store_triples(p, v, false);
    else
        vi_store(p, v);
}
