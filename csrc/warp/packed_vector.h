// Samplers for packed pixels of one to four channels. Each pixel's taps come from one load per row.
#pragma once

#include "warp/windows_vector.h"

// Runs `body(&t, i, dst, ...)` for every `step`-th pixel i of a tile, with dst at its result.
#define FOR_EACH_STEP(t, step, pixel_bytes, body, ...)                                                                 \
    for (int row = 0; row < t.height; row++)                                                                           \
        for (int column = (prefetch_for_row(&t, row), 0); column < t.width; column += step)                            \
    body(&t, row *t.width + column, t.dst + row * t.dst_stride + column * (pixel_bytes), __VA_ARGS__)

// Row k of the taps. Hiding the sum leaves each load a base and an index, with no addition of its own.
INLINE const uint8_t *tap_row(const Taps *t, int k) { return k ? unforeseen(t->base + k * t->row_stride) : t->base; }

// ---- Nearest

#define SIX_OF_EIGHT(i, unused_a, unused_b) (i < 12 ? i / 6 * 8 + i % 6 : 0)

INLINE void nearest_step(const Taps *t, int i, uint8_t *dst, int bytes, bool windowed) {
    vi pixels;
    IF_WINDOWED(windowed, pixels = window_nearest(t, i, bytes))
    pixels = bytes <= 2 ? vi_gather16(t->base, t->offsets + i) : vi_gather32(t->base, t->offsets + i);
    if (bytes == 1)
        vi_store16_as_u8(dst, vi_and(pixels, vi_set32(0x00FF00FF)));
    else
        vi_store_low_bytes(dst, pixels, bytes == 3 ? 3 : 4);
}

INLINE void nearest_sized(const Taps *taps, int bytes) {
    const Taps t = *taps;
    if (has_windows(&t))
        FOR_EACH_STEP(t, bytes <= 2 ? 2 * LANES : LANES, bytes, nearest_step, bytes, true);
    else
        FOR_EACH_STEP(t, bytes <= 2 ? 2 * LANES : LANES, bytes, nearest_step, bytes, false);
}

// ---- uint8, linear

// Gives all four lanes of a pixel its fraction: pixels 2 * half and 2 * half + 1 of a quad, along one axis.
#define SPREAD_FRACTION(i, half, axis) ((2 * half + i / 8) * 4 + 2 * axis + i % 2)

// The fractions of 2 * LANES pixels, one per 16-bit lane.
INLINE void separate_fractions(const Fractions *fractions, int i, vi *fx, vi *fy) {
    vi axes[2];
    vi_load_interleaved((const uint8_t *)(fractions->fixed + i), 2, 2, axes);
    *fx = vi_shift_right16(axes[0], 1), *fy = vi_shift_right16(axes[1], 1);
}

// Three or four channels: each half of the work has two pixels of every quad.
INLINE void gather_colour(const Taps *t, int i, int channels, uint8_t *dst) {
    static const uint8_t spread[2][2][16] = {
        {{BYTES16(SPREAD_FRACTION, 0, 0, 0)}, {BYTES16(SPREAD_FRACTION, 0, 0, 1)}},
        {{BYTES16(SPREAD_FRACTION, 0, 1, 0)}, {BYTES16(SPREAD_FRACTION, 0, 1, 1)}}};
    const vi fractions = load_fractions15(t->fractions, i);
    vi halves[2];
    UNROLL for (int half = 0; half < 2; half++) {
        const int32_t *offsets = t->offsets + i + 2 * half;
        halves[half] = blend_pairs(vi_shuffle(vi_gather64(t->base, offsets), pairing(channels)),
                                   vi_shuffle(vi_gather64(tap_row(t, 1), offsets), pairing(channels)),
                                   vi_shuffle(fractions, vi_repeat_quad(spread[half][0])),
                                   vi_shuffle(fractions, vi_repeat_quad(spread[half][1])));
    }
    vi_store_low_bytes(dst, vi_pack_u8(halves[0], halves[1]), channels);
}

INLINE void gather_pairs(const Taps *t, int i, int channels, vi rows[2]) {
    UNROLL for (int k = 0; k < 2; k++) {
        const uint8_t *row = tap_row(t, k);
        rows[k] =
            channels == 1 ? vi_gather16(row, t->offsets + i) : vi_shuffle(vi_gather32(row, t->offsets + i), pairing(2));
    }
}

INLINE void linear_u8_step(const Taps *t, int i, uint8_t *dst, int channels, bool windowed) {
    if (channels >= 3) {
        IF_WINDOWED(windowed, window_colour(t, i, channels, dst))
        gather_colour(t, i, channels, dst);
        return;
    }
    vi rows[2], fx, fy;
    IF_WINDOWED(windowed, window_pairs(t, i, channels, rows))
    gather_pairs(t, i, channels, rows);
    if (channels == 1)
        separate_fractions(t->fractions, i, &fx, &fy);
    else
        fx = vi_splat_half(load_fractions15(t->fractions, i), 0),
        fy = vi_splat_half(load_fractions15(t->fractions, i), 1);
    vi_store16_as_u8(dst, blend_pairs(rows[0], rows[1], fx, fy));
}

// ---- uint8, cubic

// Brings a channel's four taps together:   r0 g0 b0 r1 g1 b1 ...  ->  r0 r1 r2 r3 g0 g1 ...
#define GROUP_TAPS(i, channels, unused) (i % 4 * channels + i / 4)

// Lane i of words[c] has the four taps of channel c in one row of pixel i.
INLINE void gather_cubic_row(const uint8_t *row, const int32_t *offsets, int channels, vi words[4]) {
    static const uint8_t group_taps[2][16] = {{BYTES16(GROUP_TAPS, 0, 3, 0)}, {BYTES16(GROUP_TAPS, 0, 4, 0)}};
    static const uint8_t group_two[16] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};
    if (channels == 1) {
        words[0] = vi_gather32(row, offsets);
    } else if (channels == 2) {
        const vi first = vi_shuffle(vi_gather64(row, offsets), vi_repeat_quad(group_two));
        const vi second = vi_shuffle(vi_gather64(row, offsets + 2), vi_repeat_quad(group_two));
        words[0] = vi_even32(first, second), words[1] = vi_odd32(first, second);
    } else {
        UNROLL for (int k = 0; k < 4; k++) words[k] =
            vi_shuffle(vi_gather_quads(row, offsets + k, 4), vi_repeat_quad(group_taps[channels - 3]));
        zip_quads(words, 4, 4);
    }
}

INLINE void cubic_u8_step(const Taps *t, int i, uint8_t *dst, int channels, vf a) {
    const vi fractions = vi_load(t->fractions->fixed + i);
    const FixedWeights wx = fixed_keys_weights(vi_and(fractions, vi_set32(0xFFFF)), a);
    vi rows[4][4], pixel = vi_set32(0);
    NO_UNROLL for (int k = 0; k < 4; k++) {
        vi words[4];
        gather_cubic_row(tap_row(t, k), t->offsets + i, channels, words);
        UNROLL for (int c = 0; c < channels; c++) rows[c][k] =
            weigh(vi_and(words[c], vi_set32(0x00FF00FF)), vi_shift_right16(words[c], 8), wx);
    }
    const FixedWeights wy = fixed_keys_weights(vi_shift_right32(fractions, 16), a);
    UNROLL for (int c = 0; c < channels; c++) {
        const vi level = saturate_u8(finish_cubic(rows[c], wy));
        pixel = c ? vi_or(pixel, vi_shift_left32(level, 8 * c)) : level;
    }
    vi_store_low_bytes(dst, pixel, channels);
}

INLINE void packed_u8(const Taps *taps, int channels) {
    const Taps t = *taps;
    if (has_windows(&t))
        FOR_EACH_STEP(t, channels == 1 ? 2 * LANES : LANES, channels, linear_u8_step, channels, true);
    else if (t.interpolation == PYACL_LINEAR)
        FOR_EACH_STEP(t, channels == 1 ? 2 * LANES : LANES, channels, linear_u8_step, channels, false);
    else
        FOR_EACH_STEP(t, LANES, channels, cubic_u8_step, channels, vf_set((float)keys_parameter(t.interpolation)));
}

// ---- Through float32: a lane per pixel, a vector per channel

INLINE int words_per_row(pyacl_type type, int channels, int taps) {
    return (taps * channels * type_bytes(type) + 3) / 4;
}

INLINE void gather_row(const Taps *t, int i, int k, int count, vi *words) {
    UNROLL for (int at = 0; at < count; at += 4)
        gather_words(tap_row(t, k) + 4 * at, t->offsets + i, count - at > 2 ? 4 : count - at, words + at);
}

// Blends row k of every channel's taps.
INLINE void blend_float_row(const vi *words, pyacl_type type, int channels, int taps, const vf *wx,
                            vf (*rows)[MAX_TAPS], int k) {
    const int size = type_bytes(type);
    UNROLL for (int c = 0; c < channels; c++) {
        vf v[MAX_TAPS];
        UNROLL for (int j = 0; j < taps; j++) {
            const int byte = (j * channels + c) * size;
            v[j] = vf_decode(words[byte / 4], byte % 4 / size, type);
        }
        rows[c][k] = blend(v, wx, taps);
    }
}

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

INLINE void packed_floats_with(const Taps *all, pyacl_type type, int channels, int taps, bool windowed) {
    const Taps t = *all;
    const int count = words_per_row(type, channels, taps);
    const vf a = vf_set((float)keys_parameter(t.interpolation));
    for (int row = 0; row < t.height; row++) {
        prefetch_for_row(&t, row);
        vf watched = vf_set(0);
        for (int column = 0, i = row * t.width; column < t.width; column += LANES, i += LANES) {
            vf wx[MAX_TAPS], wy[MAX_TAPS], rows[MAX_PACKED_CHANNELS][MAX_TAPS];
            float_weights(vf_load(t.fractions->floats.x + i), a, taps, wx);
            vi words[2][16];
            if (taps == 2) {
                UNROLL for (int k = 0; k < 2; k++) {
                    IF_WINDOWED(windowed, k ? (void)0 : window_words(&t, i, count, words[0], words[1]))
                    gather_row(&t, i, k, count, words[k]);
                    blend_float_row(words[k], type, channels, 2, wx, rows, k);
                }
            } else {
                NO_UNROLL for (int k = 0; k < 4; k++) {
                    gather_row(&t, i, k, count, words[0]);
                    blend_float_row(words[0], type, channels, 4, wx, rows, k);
                }
            }
            float_weights(vf_load(t.fractions->floats.y + i), a, taps, wy);
            vi items[MAX_PACKED_CHANNELS];
            UNROLL for (int c = 0; c < channels; c++) {
                const vf value = blend(rows[c], wy, taps);
                watched = is_float(type) ? vf_watch(watched, value) : watched;
                items[c] = vf_encode(value, type, taps == 2);
            }
            store_channels(t.dst + row * t.dst_stride + column * channels * type_bytes(type), items, type_bytes(type),
                           channels);
        }
        if (is_float(type) && vf_nan_bits(watched))
            repair_row(all, row);
    }
}

INLINE void packed_typed(const Taps *taps, pyacl_type type, int channels) {
    if (type == PYACL_U8)
        packed_u8(taps, channels);
    else if (words_per_row(type, channels, 2) <= 2 && has_windows(taps))
        packed_floats_with(taps, type, channels, 2, true);
    else if (taps->interpolation == PYACL_LINEAR)
        packed_floats_with(taps, type, channels, 2, false);
    else
        packed_floats_with(taps, type, channels, 4, false);
}

// ---- ACL

INLINE void acl_step(const Taps *t, int i, uint8_t *dst, bool remap) {
    vi rows[2];
    IF_WINDOWED(t->windows, window_words(t, i, 1, rows, rows + 1))
    rows[0] = vi_gather32(t->base, t->offsets + i), rows[1] = vi_gather32(tap_row(t, 1), t->offsets + i);
    const vf fx = vf_load(t->fractions->floats.x + i), fy = vf_load(t->fractions->floats.y + i);
    const vf wx[2] = {vf_sub(vf_set(1), fx), fx}, wy[2] = {vf_sub(vf_set(1), fy), fy};
    vf sum = vf_set(0);
    UNROLL for (int tap = 0; tap < 4; tap++) {
        const vf value = vf_decode(rows[tap / 2], tap % 2, PYACL_U8), x = wx[tap % 2], y = wy[tap / 2];
        const vf term = remap ? vf_mul(value, vf_mul(x, y)) : vf_mul(vf_mul(value, x), y);
        sum = tap ? vf_add(sum, term) : term;
    }
    vi_store_as_u8(dst, vf_truncate_to_int(sum));
}
