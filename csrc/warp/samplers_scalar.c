// Every sampler, in plain C.
#include "warp/blend.h"
#include "warp/kernels.h"

WarpKernels warp_kernels[MAX_ISAS];

static void blend_u8(const Taps *t, const uint8_t *first, uint32_t fraction, uint8_t *dst) {
    const ptrdiff_t right = t->footprint.pixel_stride, down = t->footprint.row_stride;
    const uint32_t fx = fraction & 0xFFFF, fy = fraction >> 16;
    if (t->filter->kind == TENT_FILTER) {
        for (int c = 0; c < t->pixel.channels; c++) {
            const uint8_t *p = first + c;
            dst[c] = tent_down_u8(tent_across_u8(p[0], p[right], fx), tent_across_u8(p[down], p[down + right], fx), fy);
        }
        return;
    }
    int wx[4], wy[4];
    keys_weights_u8(fx, t->filter->keys_a, wx);
    keys_weights_u8(fy, t->filter->keys_a, wy);
    for (int c = 0; c < t->pixel.channels; c++) {
        int rows[4];
        for (int k = 0; k < 4; k++) {
            const uint8_t *p = first + k * down + c;
            rows[k] = keys_across_u8((int[]){p[0], p[right], p[2 * right], p[3 * right]}, wx);
        }
        dst[c] = keys_down_u8(rows, wy);
    }
}

// Across, and then down, with each tap divided by `divisor`.
INLINE double blend_channel(const Footprint *footprint, const uint8_t *first, pyacl_type type, int taps,
                            const double *wx, const double *wy, double divisor) {
    double rows[MAX_TAPS], v[MAX_TAPS];
    UNROLL for (int k = 0; k < taps; k++) {
        const uint8_t *row = first + k * footprint->row_stride;
        UNROLL for (int j = 0; j < taps; j++) v[j] = load_number(row + j * footprint->pixel_stride, type) / divisor;
        rows[k] = blend_reals(v, wx, taps, is_single(type));
    }
    return blend_reals(rows, wy, taps, is_single(type)) * divisor;
}

INLINE void blend_pixel(const Taps *t, const uint8_t *first, int pixel, pyacl_type type, int taps, uint8_t *dst) {
    const bool single = is_single(type);
    double wx[MAX_TAPS], wy[MAX_TAPS];
    real_weights(single ? t->fractions.float_x[pixel] : t->fractions.double_x[pixel], t->filter, taps, single, wx);
    real_weights(single ? t->fractions.float_y[pixel] : t->fractions.double_y[pixel], t->filter, taps, single, wy);
    for (ptrdiff_t at = 0; at < bytes_of(t->pixel); at += type_bytes(type)) {
        double value = blend_channel(&t->footprint, first + at, type, taps, wx, wy, 1);
        if (is_float(type) && taps > 2 && !isfinite(value))
            value = blend_channel(&t->footprint, first + at, type, taps, wx, wy, OVERSHOOT_ROOM);
        store_number(dst + at, type, value);
    }
}

INLINE void blend_pixels(const Taps *t, int row, int first, int count, pyacl_type type) {
    for (int column = first; column < first + count; column++) {
        const int pixel = row * t->results.width + column;
        uint8_t *dst = t->results.first + row * t->results.row_stride + column * t->results.pixel_stride;
        if (type == PYACL_U8)
            blend_u8(t, first_tap(t, row, column), t->fractions.fixed[pixel], dst);
        else if (t->filter->kind == TENT_FILTER)
            blend_pixel(t, first_tap(t, row, column), pixel, type, 2, dst);
        else
            blend_pixel(t, first_tap(t, row, column), pixel, type, 4, dst);
    }
}

INLINE void copy_pixels(const Taps *t, int row, int first, int count, ptrdiff_t bytes) {
    uint8_t *dst = t->results.first + row * t->results.row_stride;
    for (int column = first; column < first + count; column++)
        copy_small(dst + column * t->results.pixel_stride, first_tap(t, row, column), bytes);
}

void sample_in_plain_c(const Taps *taps, int row, int column, int count) {
    const Taps t = *taps;
#define COPY_PIXELS(bytes) copy_pixels(&t, row, column, count, bytes)
#define BLEND_PIXELS(type) blend_pixels(&t, row, column, count, type)
    if (t.filter->kind == NEAREST_FILTER) {
        SWITCH_PIXEL_BYTES(bytes_of(t.pixel), COPY_PIXELS)
    } else {
        SWITCH_TYPES(t.pixel.type, BLEND_PIXELS)
    }
}

static void sample(const Taps *taps) {
    const Results *results = &taps->results;
    for (Step step = first_step(results); step.row < results->height;
         step = next_step(step, results, results->pixel_stride, 1)) {
        prefetch_for_step(taps, step, 1, bytes_of(taps->pixel));
        sample_in_plain_c(taps, step.row, step.column, (int)min_of(PIXEL_STEP, results->width - step.column));
    }
}

INSTALLER(samplers, scalar) { warp_kernels[isa].nearest = warp_kernels[isa].packed = warp_kernels[isa].deep = sample; }
