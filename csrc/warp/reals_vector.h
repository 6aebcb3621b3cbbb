// Samplers for pixels of a few channels that are blended in floating point: a lane per pixel, a vector per channel.
#pragma once

#include "warp/blend_vector.h"
#include "warp/fetch_vector.h"
#include "warp/store_vector.h"

INLINE int words_per_row(pyacl_type type, int channels, int taps) {
    return (taps * channels * type_bytes(type) + 3) / 4;
}

// Blends one row of every channel's taps, into rows[channel][row].
INLINE void blend_words(const vi *words, pyacl_type type, int channels, int taps, const vr *wx, bool careful,
                        Watch *watch, vr (*rows)[MAX_TAPS], int row) {
    const int size = type_bytes(type);
    UNROLL for (int c = 0; c < channels; c++) {
        vr v[MAX_TAPS];
        UNROLL for (int j = 0; j < taps; j++) {
            const int byte = (j * channels + c) * size;
            v[j] = vf_bits(vf_decode(words[byte / 4], byte % 4 / size, type));
        }
        rows[c][row] = blend_taps(v, wx, taps, true, careful, watch);
    }
}

INLINE Watch singles_step(const Taps *t, Step step, pyacl_type type, int channels, int taps, bool windowed,
                          bool careful) {
    const int size = type_bytes(type), count = words_per_row(type, channels, taps);
    const double keys_a = t->filter->keys_a;
    Watch watch = new_watch();
    NO_UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
        vr wx[MAX_TAPS], wy[MAX_TAPS], rows[MAX_PACKED_CHANNELS][MAX_TAPS];
        vi words[2][MOST_WORDS], items[MAX_PACKED_CHANNELS];
        lane_weights(vi_load(t->fractions.float_x + step.pixel + k), keys_a, taps, true, wx);
        if (windowed)
            fetch_two_rows(t, step, k, size * channels, count, true, words);
        if (taps == 2) {
            UNROLL for (int row = 0; row < 2; row++) {
                if (!windowed)
                    gather_row(t, step.pixel + k, row, count, words[row]);
                blend_words(words[row], type, channels, taps, wx, careful, &watch, rows, row);
            }
        } else {
            NO_UNROLL for (int row = 0; row < taps; row++) {
                gather_row(t, step.pixel + k, row, count, words[0]);
                blend_words(words[0], type, channels, taps, wx, careful, &watch, rows, row);
            }
        }
        lane_weights(vi_load(t->fractions.float_y + step.pixel + k), keys_a, taps, true, wy);
        UNROLL for (int c = 0; c < channels; c++) {
            const vr value = blend_lanes(rows[c], wy, taps, true, careful);
            watch_result(&watch, value, true);
            items[c] = vf_encode(vf_from_bits(value), type, taps == 2);
        }
        store_channels(step.dst + k * channels * size, items, size, channels);
    }
    return watch;
}

// One channel of float64. A quad holds two taps of one pixel.
INLINE Watch doubles_step(const Taps *t, Step step, int taps, bool careful) {
    const double keys_a = t->filter->keys_a;
    Watch watch = new_watch();
    NO_UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES / 2) {
        const int32_t *offsets = t->addresses.offsets + step.pixel + k;
        vr wx[MAX_TAPS], wy[MAX_TAPS], rows[MAX_TAPS], v[MAX_TAPS];
        lane_weights(vi_load(t->fractions.double_x + step.pixel + k), keys_a, taps, false, wx);
        lane_weights(vi_load(t->fractions.double_y + step.pixel + k), keys_a, taps, false, wy);
        UNROLL for (int row = 0; row < taps; row++) {
            UNROLL for (int j = 0; j < taps; j += 2) {
                const vi even = vi_gather_quads(tap_row(t, row) + 8 * j, offsets, 2);
                const vi odd = vi_gather_quads(tap_row(t, row) + 8 * j, offsets + 1, 2);
                v[j] = vi_zip_low(even, odd, 8);
                v[j + 1] = vi_zip_high(even, odd, 8);
            }
            rows[row] = blend_taps(v, wx, taps, false, careful, &watch);
        }
        const vr value = blend_lanes(rows, wy, taps, false, careful);
        watch_result(&watch, value, false);
        vi_store(step.dst + 8 * k, value);
    }
    return watch;
}

INLINE Watch reals_step(const Taps *t, Step step, pyacl_type type, int channels, int taps, bool windowed,
                        bool careful) {
    prefetch_for_step(t, step, 1, channels * type_bytes(type), windowed);
    return type == PYACL_F64 ? doubles_step(t, step, taps, careful)
                             : singles_step(t, step, type, channels, taps, windowed, careful);
}

// Blends quickly up to the first step with a result that is not finite, and from there on carefully.
INLINE void reals_with(const Taps *given, pyacl_type type, int channels, int taps, bool windowed) {
    const Taps t = *given;
    const int pixel_bytes = channels * type_bytes(type);
    Step step = first_step(&t.results);
    for (; step.row < t.results.height; step = next_step(step, &t.results, pixel_bytes, 1)) {
        const Watch watch = reals_step(&t, step, type, channels, taps, windowed, false);
        if (is_float(type) && saw_non_finite(&watch))
            break;
    }
    for (; is_float(type) && step.row < t.results.height; step = next_step(step, &t.results, pixel_bytes, 1)) {
        const Watch watch = reals_step(&t, step, type, channels, taps, windowed, true);
        if (taps > 2 && saw_huge_tap(&watch, is_single(type)))
            sample_in_plain_c(given, step.row, step.column, (int)min_of(PIXEL_STEP, t.results.width - step.column));
    }
}

INLINE void sample_reals(const Taps *taps, pyacl_type type, int channels) {
    if (taps->filter->kind == KEYS_FILTER)
        reals_with(taps, type, channels, 4, false);
    else if (!taps->addresses.places || words_per_row(type, channels, 2) > 2 ||
             !has_windows_for(4 * words_per_row(type, channels, 2)))
        reals_with(taps, type, channels, 2, false);
    else
        reals_with(taps, type, channels, 2, true);
}
