// The sampler that copies the nearest pixel.
#pragma once

#include "warp/fetch_vector.h"

// Pixels of one or two bytes from windows, two rows at a time.
INLINE void nearest_in_blocks(const Taps *given, int bytes) {
    const Taps t = *given;
    for (Step step = first_step(&t.results); step.row < t.results.height;
         step = next_step(step, &t.results, bytes, 2)) {
        prefetch_for_step(&t, step, 2, bytes);
        UNROLL for (int k = 0; k < PIXEL_STEP; k += 2 * LANES) {
            const vi wanted = vi_set32(bytes == 1 ? 0x00FF00FF : -1);
            vi taps[2][2];
            pick_taps(&t, step, k, 2, 2, bytes, plain_order(2), 1, taps);
            store_blocks(step.dst + k * bytes, t.results.row_stride, vi_and(taps[0][0], wanted),
                         vi_and(taps[1][0], wanted), bytes);
        }
    }
}

// A pixel of more than 4 bytes is a move of its own. One of 6 or 12 runs on into the next, except at a step's end.
INLINE void move_pixels(const Taps *t, Step step, int bytes) {
    const int32_t *offsets = t->addresses.offsets + step.pixel;
    UNROLL_BY_4 for (int k = 0; k < PIXEL_STEP - 4; k++)
        memcpy(step.dst + k * bytes, t->footprint.base + offsets[k], (size_t)round_up(bytes, 8));
    UNROLL for (int k = PIXEL_STEP - 4; k < PIXEL_STEP; k++)
        memcpy(step.dst + k * bytes, t->footprint.base + offsets[k], (size_t)bytes);
}

INLINE void gather_pixels(const Taps *t, Step step, int bytes, bool windowed) {
    const int lanes = bytes <= 2 ? 2 * LANES : LANES;
    UNROLL for (int k = 0; k < PIXEL_STEP; k += lanes) {
        vi taps[2];
        if (windowed)
            pick_taps(t, step, k, 1, 4, bytes, plain_order(4), 1, &taps);
        else if (bytes <= 2)
            taps[0] = vi_gather16(t->footprint.base, t->addresses.offsets + step.pixel + k);
        else
            taps[0] = vi_gather32(t->footprint.base, t->addresses.offsets + step.pixel + k);
        if (bytes == 1)
            vi_store16_as_u8(step.dst + k, vi_and(taps[0], vi_set32(0x00FF00FF)));
        else if (bytes == 3)
            vi_store_triples(step.dst + 3 * k, taps[0], k + lanes < PIXEL_STEP);
        else
            vi_store(step.dst + k * bytes, taps[0]);
    }
}

INLINE void nearest_in_rows(const Taps *given, int bytes, bool windowed) {
    const Taps t = *given;
    for (Step step = first_step(&t.results); step.row < t.results.height;
         step = next_step(step, &t.results, bytes, 1)) {
        prefetch_for_step(&t, step, 1, bytes);
        if (bytes <= 4)
            gather_pixels(&t, step, bytes, windowed);
        else
            move_pixels(&t, step, bytes);
    }
}

INLINE void nearest_sized(const Taps *taps, int bytes) {
    if (!taps->addresses.places || bytes > 4)
        nearest_in_rows(taps, bytes, false);
    else if (bytes <= 2)
        nearest_in_blocks(taps, bytes);
    else
        nearest_in_rows(taps, bytes, true);
}

// Pixels of any length from `size` bytes, in moves of that size. The last moves back to end with the pixel.
INLINE void nearest_long(const Taps *given, ptrdiff_t size) {
    const Taps t = *given;
    const ptrdiff_t last = bytes_of(t.pixel) - size, step_bytes = t.results.pixel_stride;
    for (Step step = first_step(&t.results); step.row < t.results.height;
         step = next_step(step, &t.results, step_bytes, 1)) {
        prefetch_for_step(&t, step, 1, size);
        for (ptrdiff_t k = 0; k < min_of(PIXEL_STEP, t.results.width - step.column); k++) {
            const uint8_t *src = t.footprint.base + t.addresses.offsets[step.pixel + k];
            uint8_t *dst = step.dst + k * step_bytes;
            prefetch_long_pixel(&t, step.pixel + k);
            for (ptrdiff_t at = 0; at < last && size == VECTOR_BYTES; at += size)
                vi_store(dst + at, vi_load(src + at));
            if (size == VECTOR_BYTES)
                vi_store(dst + last, vi_load(src + last));
            else
                copy_ends(dst, src, last + size, size);
        }
    }
}

static void nearest_unpacked(const Taps *taps) {
    const int bytes = bytes_of(taps->pixel);
    if (bytes >= VECTOR_BYTES)
        nearest_long(taps, VECTOR_BYTES);
    else if (bytes >= 32)
        nearest_long(taps, 32);
    else if (bytes >= 16)
        nearest_long(taps, 16);
    else if (bytes >= 8)
        nearest_long(taps, 8);
    else if (bytes >= 4 && !taps->addresses.places)
        nearest_long(taps, 4);
    else
        warp_kernels[SCALAR_ISA].nearest(taps);
}

static void nearest(const Taps *taps) {
    const int bytes = bytes_of(taps->pixel);
    const bool packed = taps->results.pixel_stride == bytes && taps->pixel.channels <= MAX_PACKED_CHANNELS;
    switch (packed ? bytes : 0) {
    case 1: nearest_sized(taps, 1); break;
    case 2: nearest_sized(taps, 2); break;
    case 3: nearest_sized(taps, 3); break;
    case 4: nearest_sized(taps, 4); break;
    case 6: nearest_sized(taps, 6); break;
    case 8: nearest_sized(taps, 8); break;
    case 12: nearest_sized(taps, 12); break;
    case 16: nearest_sized(taps, 16); break;
    case 24: nearest_sized(taps, 24); break;
    case 32: nearest_sized(taps, 32); break;
    default: nearest_unpacked(taps);
    }
}
