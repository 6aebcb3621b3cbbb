// Samplers for pixels of five channels or more, and for float64 from two: one pixel at a time, a channel per lane.
#pragma once

#include "warp/blend_vector.h"

// The last vector of a pixel moves back to end with it. A pixel shorter than a vector runs on instead.
#define FOR_EACH_VECTOR(c, channels, lanes) for (int c = 0; c < (channels); c = (int)next_block(c, lanes, channels))

INLINE void deep_linear_u8(const Taps *t, int i, uint8_t *dst) {
    const uint8_t *p = t->base + t->offsets[i];
    const vi fractions = vi_shift_right16(vi_set32((int32_t)t->fractions->fixed[i]), 1);
    const vi fx = vi_splat_half(fractions, 0), fy = vi_splat_half(fractions, 1);
    FOR_EACH_VECTOR(c, t->channels, 2 * LANES) {
        vi rows[2];
        UNROLL for (int k = 0; k < 2; k++) {
            const uint8_t *left = p + k * t->row_stride + c;
            rows[k] = lerp_fixed(vi_shift_left32(vi_load_u8_as16(left), 6),
                                 vi_shift_left32(vi_load_u8_as16(left + t->pixel_stride), 6), fx);
        }
        vi_store16_as_u8(dst + c, finish_linear(rows[0], rows[1], fy));
    }
}

INLINE void deep_cubic_u8(const Taps *t, int i, uint8_t *dst, vf a) {
    const uint32_t fractions = t->fractions->fixed[i];
    const FixedWeights wx = fixed_keys_weights(vi_set32(fractions & 0xFFFF), a),
                       wy = fixed_keys_weights(vi_set32((int32_t)(fractions >> 16)), a);
    FOR_EACH_VECTOR(c, t->channels, LANES) {
        vi rows[4];
        UNROLL for (int k = 0; k < 4; k++) {
            vi v[4];
            UNROLL for (int j = 0; j < 4; j++) v[j] =
                vi_load_u8(t->base + t->offsets[i] + k * t->row_stride + j * t->pixel_stride + c);
            rows[k] = weigh(vi_pair(v[0], v[2]), vi_pair(v[1], v[3]), wx);
        }
        vi_store_as_u8(dst + c, saturate_u8(finish_cubic(rows, wy)));
    }
}

INLINE vf deep_floats(const Taps *t, int i, uint8_t *dst, vf a, pyacl_type type, int taps, vf watched) {
    const uint8_t *p = t->base + t->offsets[i];
    vf wx[MAX_TAPS], wy[MAX_TAPS];
    float_weights(vf_set(t->fractions->floats.x[i]), a, taps, wx);
    float_weights(vf_set(t->fractions->floats.y[i]), a, taps, wy);
    FOR_EACH_VECTOR(c, t->channels, LANES) {
        vf rows[MAX_TAPS], v[MAX_TAPS];
        UNROLL for (int k = 0; k < taps; k++) {
            UNROLL for (int j = 0; j < taps; j++) v[j] =
                vf_load_as(p + k * t->row_stride + j * t->pixel_stride + c * type_bytes(type), type);
            rows[k] = blend(v, wx, taps);
        }
        const vf value = blend(rows, wy, taps);
        watched = is_float(type) ? vf_watch(watched, value) : watched;
        vf_store_as(dst + c * type_bytes(type), value, type);
    }
    return watched;
}

INLINE vd blend_doubles(const vd *v, const double *w, int taps) {
    const int own = (taps - 1) / 2;
    vd change = vd_mul(vd_set(w[taps == 2]), vd_sub(v[taps == 2], v[own]));
    UNROLL for (int k = 2; k < taps; k++) change = vd_add(change, vd_mul(vd_set(w[k]), vd_sub(v[k], v[own])));
    return vd_add(v[own], change);
}

INLINE vf deep_doubles(const Taps *t, int i, uint8_t *dst, int taps, vf watched) {
    const uint8_t *p = t->base + t->offsets[i];
    double wx[MAX_TAPS] = {0, t->fractions->doubles.x[i]}, wy[MAX_TAPS] = {0, t->fractions->doubles.y[i]};
    if (taps == 4) {
        scalar_keys_weights(wx[1], keys_parameter(t->interpolation), false, wx);
        scalar_keys_weights(wy[1], keys_parameter(t->interpolation), false, wy);
    }
    FOR_EACH_VECTOR(c, t->channels, LANES / 2) {
        vd rows[MAX_TAPS], v[MAX_TAPS];
        UNROLL for (int k = 0; k < taps; k++) {
            UNROLL for (int j = 0; j < taps; j++) v[j] = vd_load(p + k * t->row_stride + j * t->pixel_stride + 8 * c);
            rows[k] = blend_doubles(v, wx, taps);
        }
        const vd value = blend_doubles(rows, wy, taps);
        watched = vd_watch(watched, value);
        vd_store(dst + 8 * c, value);
    }
    return watched;
}

INLINE void deep_with(const Taps *all, pyacl_type type, int taps) {
    const Taps t = *all;
    const vf a = vf_set((float)keys_parameter(t.interpolation));
    for (int row = 0; row < t.height; row++) {
        prefetch_for_row(&t, row);
        vf watched = vf_set(0);
        for (int column = 0, i = row * t.width; column < t.width; column++, i++) {
            uint8_t *dst = t.dst + row * t.dst_stride + column * t.dst_step;
            if (type == PYACL_F64)
                watched = deep_doubles(&t, i, dst, taps, watched);
            else if (type != PYACL_U8)
                watched = deep_floats(&t, i, dst, a, type, taps, watched);
            else if (taps == 2)
                deep_linear_u8(&t, i, dst);
            else
                deep_cubic_u8(&t, i, dst, a);
        }
        if (is_float(type) && vf_nan_bits(watched))
            repair_row(all, row);
    }
}
