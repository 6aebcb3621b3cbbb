// The vector primitives that every *_vector.c file is written in. CMake compiles those files once per instruction
// set, with ISA set to its name and ISA_HEADER to its header. sse41.h and x86.h say what each primitive does.
//
//   vi, vf, vd   a vector of integers, floats or doubles; vm is a mask over 32-bit lanes
//   quad         16 bytes. "In each quad" means that no data crosses from one to the next, as on x86
//
// Widths and counts must be constants after inlining. No pointer needs alignment unless its primitive says so.
#pragma once

#include "base/base.h"

// An array initialiser of rule(i, a, b) for the bytes i of a vector.
#define BYTES4(rule, i, a, b) rule((i), a, b), rule((i + 1), a, b), rule((i + 2), a, b), rule((i + 3), a, b)
#define BYTES16(rule, i, a, b)                                                                                         \
    BYTES4(rule, i, a, b), BYTES4(rule, i + 4, a, b), BYTES4(rule, i + 8, a, b), BYTES4(rule, i + 12, a, b)
#define BYTES64(rule, a, b)                                                                                            \
    BYTES16(rule, 0, a, b), BYTES16(rule, 16, a, b), BYTES16(rule, 32, a, b), BYTES16(rule, 48, a, b)

enum { ZERO_BYTE = 0x80 }; // in a shuffle control

INLINE int log2_width(int width) { return width == 8 ? 3 : width / 2; }

INLINE int32_t read32(const uint8_t *p) {
    int32_t value;
    memcpy(&value, p, sizeof value);
    return value;
}

INLINE int16_t read16(const uint8_t *p) {
    int16_t value;
    memcpy(&value, p, sizeof value);
    return value;
}

#include ISA_HEADER

#include "simd/zip.h"

enum { LANES = VECTOR_BYTES / 4, QUADS = VECTOR_BYTES / 16 };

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

// Stores the low `bytes` (1 to 4) of each 32-bit lane, packed. With 1 or 2, the other bytes must be zero.
INLINE void vi_store_low_bytes(uint8_t *p, vi v, int bytes) {
    static const uint8_t drop_fourth[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    if (bytes == 1)
        vi_store_as_u8(p, v);
    else if (bytes == 2)
        vi_store_as_u16(p, v);
    else if (bytes == 3)
        vi_store_12_per_quad(p, vi_shuffle(v, vi_repeat_quad(drop_fourth)));
    else
        vi_store(p, v);
}
