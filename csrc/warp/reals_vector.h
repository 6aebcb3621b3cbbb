// Samplers for pixels of a few channels that are blended in floating point: a lane per pixel, a vector per channel.
#pragma once

#include "warp/blend_vector.h"
#include "warp/fetch_vector.h"
#include "warp/store_vector.h"

INLINE int words_per_row(pyacl_type type, int channels, int taps) {
    return (taps * channels * type_bytes(type) + 3) / 4;
}

// Blends one row of every channel's taps, into rows[channel][row].
INLINE void blend_words(const vi *words, pyacl_type type, int channels, int taps, const vr *wx, Care care, Watch *watch,
                        vr (*rows)[MAX_TAPS], int row) {
    const int size = type_bytes(type);
    UNROLL for (int c = 0; c < channels; c++) {
        vr v[MAX_TAPS];
        UNROLL for (int j = 0; j < taps; j++) {
            const int byte = (j * channels + c) * size;
            v[j] = vf_bits(vf_decode(words[byte / 4], byte % 4 / size, type));
        }
        rows[c][row] = blend_taps(v, wx, taps, true, care, watch);
    }
}

INLINE Watch singles_step(const Taps *t, Step step, int pixels, pyacl_type type, int channels, int taps, bool windowed,
                          Care care) {
    const int size = type_bytes(type), count = words_per_row(type, channels, taps);
    const double keys_a = t->filter->keys_a;
    Watch watch = new_watch();
    NO_UNROLL for (int k = 0; k < pixels; k += LANES) {
        vr wx[MAX_TAPS], wy[MAX_TAPS], rows[MAX_PACKED_CHANNELS][MAX_TAPS];
        vi words[2][MOST_WORDS], items[MAX_PACKED_CHANNELS];
        lane_weights(vi_load(t->fractions.float_x + step.pixel + k), keys_a, taps, true, wx);
        if (windowed)
            fetch_two_rows(t, step, k, size * channels, count, true, words);
        if (taps == 2) {
            UNROLL for (int row = 0; row < 2; row++) {
                if (!windowed)
                    gather_row(t, step.pixel + k, row, count, words[row]);
                blend_words(words[row], type, channels, taps, wx, care, &watch, rows, row);
            }
        } else {
            NO_UNROLL for (int row = 0; row < taps; row++) {
                gather_row(t, step.pixel + k, row, count, words[0]);
                blend_words(words[0], type, channels, taps, wx, care, &watch, rows, row);
            }
        }
        lane_weights(vi_load(t->fractions.float_y + step.pixel + k), keys_a, taps, true, wy);
        watch_weights(&watch, wx, wy, true, care);
        UNROLL for (int c = 0; c < channels; c++) {
            const vr value = blend_watched(rows[c], wy, taps, true, care, &watch);
            items[c] = vf_encode(vf_from_bits(value), type, taps == 2);
        }
        store_channels(step.dst + k * channels * size, items, size, channels);
    }
    return watch;
}

// Lane k of each quad, in all of that quad's lanes.
INLINE vr spread_lane(vr lanes, int k) { return vi_shuffle(lanes, vi_set32(0x03020100 + k * 0x04040404)); }

// Quad q of values[k] is pixel 4q + k. One of three channels runs on into the next, except for the last.
INLINE void store_quads(uint8_t *dst, const vr values[4], int channels) {
    UNROLL for (int pixel = 0; pixel < LANES; pixel++) {
        uint8_t last[16];
        const bool is_cut = channels == 3 && pixel == LANES - 1;
        vi_store_quad(is_cut ? last : dst + 4 * channels * pixel, values[pixel % 4], pixel / 4);
        if (is_cut)
            memcpy(dst + 12 * pixel, last, 12);
    }
}

// Three or four channels of float32. A quad holds one tap of one pixel, so nothing needs transposing.
INLINE Watch quads_step(const Taps *t, Step step, int pixels, int channels, int taps, Care care) {
    const double keys_a = t->filter->keys_a;
    Watch watch = new_watch();
    NO_UNROLL for (int k = 0; k < pixels; k += LANES) {
        vr lanes_x[MAX_TAPS], lanes_y[MAX_TAPS], values[4];
        lane_weights(vi_load(t->fractions.float_x + step.pixel + k), keys_a, taps, true, lanes_x);
        lane_weights(vi_load(t->fractions.float_y + step.pixel + k), keys_a, taps, true, lanes_y);
        watch_weights(&watch, lanes_x, lanes_y, true, care);
        UNROLL for (int pixel = 0; pixel < 4; pixel++) {
            const int32_t *offsets = t->addresses.offsets + step.pixel + k + pixel;
            vr w[MAX_TAPS], rows[MAX_TAPS], v[MAX_TAPS];
            UNROLL for (int j = 0; j < taps; j++) w[j] = spread_lane(lanes_x[j], pixel);
            UNROLL for (int row = 0; row < taps; row++) {
                UNROLL for (int j = 0; j < taps; j++) v[j] =
                    vi_gather_quads(tap_row(t, row) + 4 * channels * j, offsets, 4);
                rows[row] = blend_taps(v, w, taps, true, care, &watch);
            }
            UNROLL for (int j = 0; j < taps; j++) w[j] = spread_lane(lanes_y[j], pixel);
            values[pixel] = blend_watched(rows, w, taps, true, care, &watch);
        }
        store_quads(step.dst + 4 * channels * k, values, channels);
    }
    return watch;
}

// One channel of float64. A quad holds two taps of one pixel.
INLINE Watch doubles_step(const Taps *t, Step step, int pixels, int taps, Care care) {
    const double keys_a = t->filter->keys_a;
    Watch watch = new_watch();
    NO_UNROLL for (int k = 0; k < pixels; k += LANES / 2) {
        const int32_t *offsets = t->addresses.offsets + step.pixel + k;
        vr wx[MAX_TAPS], wy[MAX_TAPS], rows[MAX_TAPS], v[MAX_TAPS];
        lane_weights(vi_load(t->fractions.double_x + step.pixel + k), keys_a, taps, false, wx);
        lane_weights(vi_load(t->fractions.double_y + step.pixel + k), keys_a, taps, false, wy);
        watch_weights(&watch, wx, wy, false, care);
        UNROLL for (int row = 0; row < taps; row++) {
            UNROLL for (int j = 0; j < taps; j += 2) {
                const vi even = vi_gather_quads(tap_row(t, row) + 8 * j, offsets, 2);
                const vi odd = vi_gather_quads(tap_row(t, row) + 8 * j, offsets + 1, 2);
                v[j] = vi_zip_low(even, odd, 8);
                v[j + 1] = vi_zip_high(even, odd, 8);
            }
            rows[row] = blend_taps(v, wx, taps, false, care, &watch);
        }
        vi_store(step.dst + 8 * k, blend_watched(rows, wy, taps, false, care, &watch));
    }
    return watch;
}

// These samplers take a whole share as their step, since each step ends in a look at its results.
INLINE int pixels_of_share(Step step, const Results *results) {
    return (int)min_of(SHARE_PIXELS, results->width - step.column);
}

INLINE Step next_share(Step step, const Results *results, ptrdiff_t pixel_bytes) {
    step.column += PIXEL_STEP;
    step.pixel += PIXEL_STEP;
    step.dst += PIXEL_STEP * pixel_bytes;
    return next_step(step, results, pixel_bytes, 1);
}

INLINE Watch reals_step(const Taps *t, Step step, pyacl_type type, int channels, int taps, bool windowed, Care care) {
    const int pixels = pixels_of_share(step, &t->results);
    prefetch_share(t, step, 1, windowed, channels * type_bytes(type));
    if (type == PYACL_F64)
        return doubles_step(t, step, pixels, taps, care);
    if (type == PYACL_F32 && channels >= 3)
        return quads_step(t, step, pixels, channels, taps, care);
    return singles_step(t, step, pixels, type, channels, taps, windowed, care);
}

// Goes on from a step until one is in doubt, and returns that, or the step after the last.
INLINE Step reals_until_doubt(const Taps *t, Step step, pyacl_type type, int channels, int taps, bool windowed,
                              Care care) {
    for (; step.row < t->results.height; step = next_share(step, &t->results, channels * type_bytes(type))) {
        const Watch watch = reals_step(t, step, type, channels, taps, windowed, care);
        if (is_float(type) && is_in_doubt(&watch, is_single(type), care))
            break;
    }
    return step;
}

// Takes more care only from the step that needs it.
INLINE void reals_with(const Taps *given, pyacl_type type, int channels, int taps, bool windowed) {
    const Taps t = *given;
    Step step = reals_until_doubt(&t, first_step(&t.results), type, channels, taps, windowed, QUICK);
    if (can_be_tolerant(type, taps))
        step = reals_until_doubt(&t, step, type, channels, taps, windowed, TOLERANT);
    for (; is_float(type) && step.row < t.results.height;
         step = next_share(step, &t.results, channels * type_bytes(type))) {
        const Watch watch = reals_step(&t, step, type, channels, taps, windowed, CAREFUL);
        if (taps > 2 && saw_huge_tap(&watch, is_single(type)))
            sample_in_plain_c(given, step.row, step.column, pixels_of_share(step, &t.results));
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
