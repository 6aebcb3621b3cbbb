// How samplers with a pixel per lane store their results.
#pragma once

#include "simd/numbers.h"

#define SIX_OF_EIGHT(i, unused_a, unused_b) ((i) < 12 ? (i) / 6 * 8 + (i) % 6 : 0)

// Each channel's items are in the low `size` bytes of its lanes.
INLINE void store_channels(uint8_t *dst, const vi *items, int size, int channels) {
    if (size * channels <= 4) {
        vi pixel = items[0];
        UNROLL for (int c = 1; c < channels; c++) pixel = vi_or(pixel, vi_shift_left32(items[c], 8 * size * c));
        vi_store_low_bytes(dst, pixel, size * channels);
    } else if (size == 4) {
        vi_store_interleaved(dst, channels, 4, items);
    } else if (channels == 4) {
        const vi pairs[2] = {vi_pair(items[0], items[1]), vi_pair(items[2], items[3])};
        vi_store_interleaved(dst, 2, 4, pairs);
    } else { // four 16-bit channels, less the fourth
        static const uint8_t six_of_eight[16] = {BYTES16(SIX_OF_EIGHT, 0, 0, 0)};
        const vi pairs[2] = {vi_pair(items[0], items[1]), items[2]};
        uint8_t wide[2 * VECTOR_BYTES];
        vi_store_interleaved(wide, 2, 4, pairs);
        UNROLL for (int half = 0; half < 2; half++) vi_store_12_per_quad(
            dst + half * 3 * LANES, vi_shuffle(vi_load(wide + half * VECTOR_BYTES), vi_repeat_quad(six_of_eight)));
    }
}
