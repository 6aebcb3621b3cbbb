// Samplers for pixels of five channels or more, and for float64 from two: one pixel at a time, a channel per lane.
// The last vector of a pixel moves back to end with it. A pixel shorter than a vector runs on instead.
#pragma once

#include "warp/blend_vector.h"
#include "warp/kernels.h"

// Tap (row, column) of the channels from `at` bytes into a pixel.
INLINE const uint8_t *deep_tap(const Taps *t, ptrdiff_t pixel, int row, int column, ptrdiff_t at) {
    const Footprint *footprint = &t->footprint;
    return footprint->base + t->addresses.offsets[pixel] + row * footprint->row_stride +
           column * footprint->pixel_stride + at;
}

INLINE void deep_tent_u8(const Taps *t, ptrdiff_t pixel, uint8_t *dst) {
    const vi fractions = vi_shift_right16(vi_set32((int32_t)t->fractions.fixed[pixel]), 1);
    const vi fx = vi_splat_half(fractions, 0), fy = vi_splat_half(fractions, 1);
    for (ptrdiff_t c = 0; c < t->pixel.channels; c = next_block(c, 2 * LANES, t->pixel.channels)) {
        vi rows[2];
        UNROLL for (int row = 0; row < 2; row++) {
            const vi left = vi_load_u8_as16(deep_tap(t, pixel, row, 0, c)),
                     right = vi_load_u8_as16(deep_tap(t, pixel, row, 1, c));
            rows[row] = lerp_lanes(vi_shift_left32(left, 6), vi_shift_left32(right, 6), fx);
        }
        vi_store16_as_u8(dst + c, tent_down(rows[0], rows[1], fy));
    }
}

INLINE void deep_keys_u8(const Taps *t, ptrdiff_t pixel, double keys_a, uint8_t *dst) {
    const uint32_t fractions = t->fractions.fixed[pixel];
    const KeysWeights wx = lane_weights_u8(vi_set32(fractions & 0xFFFF), keys_a);
    const KeysWeights wy = lane_weights_u8(vi_set32((int32_t)(fractions >> 16)), keys_a);
    for (ptrdiff_t c = 0; c < t->pixel.channels; c = next_block(c, LANES, t->pixel.channels)) {
        vi rows[4], v[4];
        UNROLL for (int row = 0; row < 4; row++) {
            UNROLL for (int j = 0; j < 4; j++) v[j] = vi_load_u8(deep_tap(t, pixel, row, j, c));
            rows[row] = weigh_pairs(vi_pair(v[0], v[2]), vi_pair(v[1], v[3]), wx);
        }
        vi_store_as_u8(dst + c, keys_down(rows, wy));
    }
}

INLINE void deep_reals(const Taps *t, ptrdiff_t pixel, double keys_a, pyacl_type type, int taps, Care care,
                       Watch *watch, uint8_t *dst) {
    const bool single = is_single(type);
    const Fractions *fractions = &t->fractions;
    vr wx[MAX_TAPS], wy[MAX_TAPS];
    lane_weights(vr_set(single ? fractions->float_x[pixel] : fractions->double_x[pixel], single), keys_a, taps, single,
                 wx);
    lane_weights(vr_set(single ? fractions->float_y[pixel] : fractions->double_y[pixel], single), keys_a, taps, single,
                 wy);
    watch_weights(watch, wx, wy, single, care);
    for (ptrdiff_t c = 0; c < t->pixel.channels; c = next_block(c, real_lanes(single), t->pixel.channels)) {
        vr rows[MAX_TAPS], v[MAX_TAPS];
        UNROLL for (int row = 0; row < taps; row++) {
            UNROLL for (int j = 0; j < taps; j++) v[j] =
                vr_load_as(deep_tap(t, pixel, row, j, c * type_bytes(type)), type);
            rows[row] = blend_taps(v, wx, taps, single, care, watch);
        }
        vr_store_as(dst + c * type_bytes(type), blend_watched(rows, wy, taps, single, care, watch), type);
    }
}

// Lane k of each quad, in both of that quad's lanes.
INLINE vr spread_double(vr lanes, int k) { return k ? vi_zip_high(lanes, lanes, 8) : vi_zip_low(lanes, lanes, 8); }

// A few channels of float64 would leave half of a vector idle, or more. So each quad takes two channels of another
// pixel.
INLINE Watch double_pairs_step(const Taps *t, Step step, int taps, Care care) {
    const double keys_a = t->filter->keys_a;
    const int pixels = (int)min_of(PIXEL_STEP, t->results.width - step.column), channels = t->pixel.channels;
    Watch watch = new_watch();
    NO_UNROLL for (int k = 0; k < pixels; k += LANES / 2) {
        vr lanes_x[MAX_TAPS], lanes_y[MAX_TAPS];
        lane_weights(vi_load(t->fractions.double_x + step.pixel + k), keys_a, taps, false, lanes_x);
        lane_weights(vi_load(t->fractions.double_y + step.pixel + k), keys_a, taps, false, lanes_y);
        watch_weights(&watch, lanes_x, lanes_y, false, care);
        UNROLL for (int pixel = 0; pixel < 2; pixel++) {
            const int32_t *offsets = t->addresses.offsets + step.pixel + k + pixel;
            NO_UNROLL for (ptrdiff_t c = 0; c < channels; c = next_block(c, 2, channels)) {
                vr w[MAX_TAPS], rows[MAX_TAPS], v[MAX_TAPS];
                UNROLL for (int j = 0; j < taps; j++) w[j] = spread_double(lanes_x[j], pixel);
                UNROLL for (int row = 0; row < taps; row++) {
                    const uint8_t *first = t->footprint.base + row * t->footprint.row_stride + 8 * c;
                    UNROLL for (int j = 0; j < taps; j++) v[j] =
                        vi_gather_quads(first + j * t->footprint.pixel_stride, offsets, 2);
                    rows[row] = blend_taps(v, w, taps, false, care, &watch);
                }
                UNROLL for (int j = 0; j < taps; j++) w[j] = spread_double(lanes_y[j], pixel);
                const vr value = blend_watched(rows, w, taps, false, care, &watch);
                UNROLL for (int q = 0; q < QUADS; q++)
                    vi_store_quad(step.dst + (k + 2 * q + pixel) * t->results.pixel_stride + 8 * c, value, q);
            }
        }
    }
    return watch;
}

INLINE Watch deep_step(const Taps *t, Step step, pyacl_type type, int taps, Care care) {
    const double keys_a = t->filter->keys_a;
    Watch watch = new_watch();
    prefetch_for_step(t, step, 1, bytes_of(t->pixel));
    if (type == PYACL_F64 && t->pixel.channels >= 2 && t->pixel.channels <= LANES / 4)
        return double_pairs_step(t, step, taps, care);
    for (ptrdiff_t k = 0; k < min_of(PIXEL_STEP, t->results.width - step.column); k++) {
        uint8_t *dst = step.dst + k * t->results.pixel_stride;
        prefetch_long_pixel(t, step.pixel + k);
        if (type != PYACL_U8)
            deep_reals(t, step.pixel + k, keys_a, type, taps, care, &watch, dst);
        else if (taps == 2)
            deep_tent_u8(t, step.pixel + k, dst);
        else
            deep_keys_u8(t, step.pixel + k, keys_a, dst);
    }
    return watch;
}

// As reals_until_doubt and reals_with.
INLINE Step deep_until_doubt(const Taps *t, Step step, pyacl_type type, int taps, Care care) {
    for (; step.row < t->results.height; step = next_step(step, &t->results, t->results.pixel_stride, 1)) {
        const Watch watch = deep_step(t, step, type, taps, care);
        if (is_float(type) && is_in_doubt(&watch, is_single(type), care))
            break;
    }
    return step;
}

INLINE void deep_with(const Taps *given, pyacl_type type, int taps) {
    const Taps t = *given;
    Step step = deep_until_doubt(&t, first_step(&t.results), type, taps, QUICK);
    if (can_be_tolerant(type, taps))
        step = deep_until_doubt(&t, step, type, taps, TOLERANT);
    for (; is_float(type) && step.row < t.results.height;
         step = next_step(step, &t.results, t.results.pixel_stride, 1)) {
        const Watch watch = deep_step(&t, step, type, taps, CAREFUL);
        if (taps > 2 && saw_huge_tap(&watch, is_single(type)))
            sample_in_plain_c(given, step.row, step.column, (int)min_of(PIXEL_STEP, t.results.width - step.column));
    }
}

INLINE void deep_as(const Taps *taps, pyacl_type type) {
    if (taps->filter->kind == KEYS_FILTER)
        deep_with(taps, type, 4);
    else
        deep_with(taps, type, 2);
}

static void deep(const Taps *taps) {
    assert(!taps->addresses.places);
#define DEEP(type) deep_as(taps, type)
    if (taps->pixel.type == PYACL_F64) {
        deep_as(taps, PYACL_F64);
    } else {
        SWITCH_SINGLE_TYPES(taps->pixel.type, DEEP, warp_kernels[SCALAR_ISA].deep(taps))
    }
}
