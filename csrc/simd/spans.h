// A span is two quads that are neighbours in memory. One load of a span costs a CPU less than two loads of its quads.
// QUADS spans fill two vectors, numbered 0 and 1, in an order that depends on the instruction set:
//
//     one quad     a0            a1
//     two quads    a0 a1         b0 b1
//     four quads   a0 a1 b0 b1   c0 c1 d0 d1
#pragma once

#include "simd/simd.h"

// One of the two vectors, where span q is at base + offsets[q].
INLINE vi vi_load_spans(const uint8_t *base, const ptrdiff_t *offsets, int vector);
// One of the two vectors, where span q has quad q of v twice.
INLINE vi vi_quads_to_spans(vi v, int vector);
// Gives v[0] the first quad of every span, and v[1] the second.
INLINE void vi_split_spans(vi v[2]);

#if VECTOR_BYTES == 64

INLINE vi vi_load_spans(const uint8_t *base, const ptrdiff_t *offsets, int vector) {
    return join_half_vectors(load_half_vector(base + offsets[2 * vector]),
                             load_half_vector(base + offsets[2 * vector + 1]));
}

INLINE vi vi_quads_to_spans(vi v, int vector) {
    return vector ? _mm512_shuffle_i32x4(v, v, 0xFA) : _mm512_shuffle_i32x4(v, v, 0x50);
}

INLINE void vi_split_spans(vi v[2]) {
    const vi firsts = _mm512_shuffle_i32x4(v[0], v[1], 0x88);
    v[1] = _mm512_shuffle_i32x4(v[0], v[1], 0xDD);
    v[0] = firsts;
}

#elif VECTOR_BYTES == 32

INLINE vi vi_load_spans(const uint8_t *base, const ptrdiff_t *offsets, int vector) {
    return vi_load(base + offsets[vector]);
}

INLINE vi vi_quads_to_spans(vi v, int vector) {
    return vector ? _mm256_permute2x128_si256(v, v, 0x11) : _mm256_permute2x128_si256(v, v, 0x00);
}

INLINE void vi_split_spans(vi v[2]) { vi_transpose_quads(v); }

#else

INLINE vi vi_load_spans(const uint8_t *base, const ptrdiff_t *offsets, int vector) {
    return vi_load(base + offsets[0] + 16 * vector);
}

INLINE vi vi_quads_to_spans(vi v, int vector) {
    (void)vector;
    return v;
}

INLINE void vi_split_spans(vi v[2]) { (void)v; }

#endif
