// Samplers for uint8 pixels of one to four channels.
#pragma once

#include "warp/blend_vector.h"
#include "warp/fetch_vector.h"

// ---- A tent filter: a 16-bit lane for each channel of each pixel

// Grey from windows, two rows at a time.
INLINE void tent_grey_in_blocks(const Taps *given) {
    static const uint8_t x_then_y[16] = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    const Taps t = *given;
    for (Step step = first_step(&t.results); step.row < t.results.height; step = next_step(step, &t.results, 1, 2)) {
        prefetch_for_step(&t, step, 2, 1);
        UNROLL for (int k = 0; k < PIXEL_STEP; k += 2 * LANES) {
            vi pairs[2][2], levels[2];
            pick_taps(&t, step, k, 2, 2, 1, plain_order(2), 2, pairs);
            UNROLL for (int half = 0; half < 2; half++) {
                const uint32_t *fixed = t.fractions.fixed + step.pixel + k + half * LANES;
                const vi upper = vi_shuffle(load_fractions15(fixed), vi_repeat_quad(x_then_y));
                const vi lower = vi_shuffle(load_fractions15(fixed + t.results.width), vi_repeat_quad(x_then_y));
                levels[half] = tent_pairs(pairs[half][0], pairs[half][1], vi_zip_low(upper, lower, 8),
                                          vi_zip_high(upper, lower, 8));
            }
            store_blocks(step.dst + k, t.results.row_stride, levels[0], levels[1], 1);
        }
    }
}

INLINE void tent_grey_step(const Taps *t, Step step) {
    for (int k = 0; k < PIXEL_STEP; k += 2 * LANES) {
        const int32_t *offsets = t->addresses.offsets + step.pixel + k;
        vi fractions[2];
        vi_load_interleaved((const uint8_t *)(t->fractions.fixed + step.pixel + k), 2, 2, fractions);
        vi_store16_as_u8(step.dst + k,
                         tent_pairs(vi_gather16(tap_row(t, 0), offsets), vi_gather16(tap_row(t, 1), offsets),
                                    vi_shift_right16(fractions[0], 1), vi_shift_right16(fractions[1], 1)));
    }
}

INLINE void tent_two_channel_step(const Taps *t, Step step, bool windowed) {
    for (int k = 0; k < PIXEL_STEP; k += LANES) {
        vi rows[2][MOST_WORDS];
        fetch_two_rows(t, step, k, 2, 1, windowed, rows);
        const vi fractions = load_fractions15(t->fractions.fixed + step.pixel + k);
        vi_store16_as_u8(step.dst + 2 * k,
                         tent_pairs(vi_shuffle(rows[0][0], pairing(2)), vi_shuffle(rows[1][0], pairing(2)),
                                    vi_splat_half(fractions, 0), vi_splat_half(fractions, 1)));
    }
}

// LANES pixels of three or four channels, blended across. Each half has two pixels of every quad of `fractions`.
typedef struct {
    vi top[2], bottom[2], fractions;
} ColourRows;

// Gives all four lanes of a pixel its fraction: pixels 2 * half and 2 * half + 1 of a quad, along one axis.
#define SPREAD_FRACTION(i, half, axis) ((2 * half + (i) / 8) * 4 + 2 * axis + (i) % 2)
INLINE vi spread_fractions(vi fractions, int half, int axis) {
    static const uint8_t spread[2][2][16] = {
        {{BYTES16(SPREAD_FRACTION, 0, 0, 0)}, {BYTES16(SPREAD_FRACTION, 0, 0, 1)}},
        {{BYTES16(SPREAD_FRACTION, 0, 1, 0)}, {BYTES16(SPREAD_FRACTION, 0, 1, 1)}}};
    return vi_shuffle(fractions, vi_repeat_quad(spread[half][axis]));
}

// Windows give each half a run of neighbouring pixels instead, so the fractions are woven to match.
INLINE ColourRows colour_across(const Taps *t, Step step, int k, int channels, bool windowed) {
    const vi fractions = load_fractions15(t->fractions.fixed + step.pixel + k);
    ColourRows rows = {.fractions = windowed ? vi_weave(fractions) : fractions};
    vi pairs[2][2];
    if (windowed)
        pick_taps(t, step, k, 2, 8, channels, vi_and(pairing(channels), vi_set32(0x07070707)), 2, pairs);
    UNROLL for (int half = 0; half < 2; half++) {
        const int32_t *offsets = t->addresses.offsets + step.pixel + k + 2 * half;
        UNROLL for (int row = 0; row < 2; row++) {
            if (!windowed)
                pairs[half][row] = vi_shuffle(vi_gather64(tap_row(t, row), offsets), pairing(channels));
        }
        rows.top[half] = tent_across(pairs[half][0], spread_fractions(rows.fractions, half, 0));
        rows.bottom[half] = tent_across(pairs[half][1], spread_fractions(rows.fractions, half, 0));
    }
    return rows;
}

INLINE void colour_down(ColourRows rows, Step step, int k, int channels, bool windowed) {
    vi halves[2];
    UNROLL for (int half = 0; half < 2; half++) halves[half] =
        tent_down(rows.top[half], rows.bottom[half], spread_fractions(rows.fractions, half, 1));
    const vi packed = vi_pack_u8(halves[0], halves[1]), pixels = windowed ? vi_unweave(packed) : packed;
    if (channels == 3)
        vi_store_triples(step.dst + 3 * k, pixels, k + LANES < PIXEL_STEP);
    else
        vi_store(step.dst + 4 * k, pixels);
}

// Each vector's loads start before the last one's results are finished, which shortens the wait for them.
INLINE void tent_colour_step(const Taps *t, Step step, int channels, bool windowed) {
    ColourRows rows = colour_across(t, step, 0, channels, windowed);
    UNROLL for (int k = LANES; k < PIXEL_STEP; k += LANES) {
        const ColourRows next = colour_across(t, step, k, channels, windowed);
        colour_down(rows, step, k - LANES, channels, windowed);
        rows = next;
    }
    colour_down(rows, step, PIXEL_STEP - LANES, channels, windowed);
}

// ---- Keys' filter: a 32-bit lane for each pixel, and a vector for each channel

// Brings a channel's four taps together:   r0 g0 b0 r1 g1 b1 ...  ->  r0 r1 r2 r3 g0 g1 ...
#define GROUP_TAPS(i, channels, unused) ((i) % 4 * channels + (i) / 4)

// Lane i of words[c] has the four taps of channel c in one row of pixel i.
INLINE void gather_four_taps(const uint8_t *row, const int32_t *offsets, int channels, vi words[4]) {
    static const uint8_t group_taps[2][16] = {{BYTES16(GROUP_TAPS, 0, 3, 0)}, {BYTES16(GROUP_TAPS, 0, 4, 0)}};
    static const uint8_t group_two[16] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};
    if (channels == 1) {
        words[0] = vi_gather32(row, offsets);
    } else if (channels == 2) {
        const vi first = vi_shuffle(vi_gather64(row, offsets), vi_repeat_quad(group_two));
        const vi second = vi_shuffle(vi_gather64(row, offsets + 2), vi_repeat_quad(group_two));
        words[0] = vi_even32(first, second);
        words[1] = vi_odd32(first, second);
    } else {
        UNROLL for (int k = 0; k < 4; k++) words[k] =
            vi_shuffle(vi_gather_quads(row, offsets + k, 4), vi_repeat_quad(group_taps[channels - 3]));
        zip_quads(words, 4, 4);
    }
}

INLINE void keys_step(const Taps *t, Step step, int channels, double keys_a) {
    NO_UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
        const vi fractions = vi_load(t->fractions.fixed + step.pixel + k);
        const KeysWeights wx = lane_weights_u8(vi_and(fractions, vi_set32(0xFFFF)), keys_a);
        vi rows[MAX_PACKED_CHANNELS][4], pixel = vi_set32(0);
        NO_UNROLL for (int row = 0; row < 4; row++) {
            vi words[4];
            gather_four_taps(tap_row(t, row), t->addresses.offsets + step.pixel + k, channels, words);
            UNROLL for (int c = 0; c < channels; c++) rows[c][row] = keys_across(words[c], wx);
        }
        const KeysWeights wy = lane_weights_u8(vi_shift_right32(fractions, 16), keys_a);
        UNROLL for (int c = 0; c < channels; c++) pixel = vi_or(pixel, vi_shift_left32(keys_down(rows[c], wy), 8 * c));
        vi_store_low_bytes(step.dst + k * channels, pixel, channels);
    }
}

// ----

INLINE void bytes_in_rows(const Taps *given, int channels, FilterKind kind, bool windowed) {
    const Taps t = *given;
    const double keys_a = t.filter->keys_a;
    for (Step step = first_step(&t.results); step.row < t.results.height;
         step = next_step(step, &t.results, channels, 1)) {
        prefetch_for_step(&t, step, 1, channels);
        if (kind == KEYS_FILTER)
            keys_step(&t, step, channels, keys_a);
        else if (channels == 1)
            tent_grey_step(&t, step);
        else if (channels == 2)
            tent_two_channel_step(&t, step, windowed);
        else
            tent_colour_step(&t, step, channels, windowed);
    }
}

INLINE void sample_bytes(const Taps *taps, int channels) {
    if (taps->filter->kind == KEYS_FILTER)
        bytes_in_rows(taps, channels, KEYS_FILTER, false);
    else if (!taps->addresses.places || !has_windows_for(2 * channels))
        bytes_in_rows(taps, channels, TENT_FILTER, false);
    else if (channels == 1)
        tent_grey_in_blocks(taps);
    else
        bytes_in_rows(taps, channels, TENT_FILTER, true);
}
