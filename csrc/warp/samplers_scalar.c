// The arithmetic of every interpolation. Vector samplers give the same bytes.
#include "warp/sampling.h"

// ---- uint8, in integers. Pixels carry 6 extra bits between the two axes.

// p + f * (q - p), for a fraction of 15 bits.
INLINE int lerp_fixed(int p, int q, int f) { return p + (((q - p) * f + (1 << 14)) >> 15); }

INLINE uint8_t linear_u8(const uint8_t *p, ptrdiff_t right, ptrdiff_t down, uint32_t fraction) {
    const int fx = (fraction & 0xFFFF) >> 1, fy = (int)(fraction >> 17);
    const int top = lerp_fixed(64 * p[0], 64 * p[right], fx),
              bottom = lerp_fixed(64 * p[down], 64 * p[down + right], fx);
    return (uint8_t)((lerp_fixed(top, bottom, fy) + 32) >> 6);
}

// Weights of 14 bits that sum to one.
INLINE void fixed_keys_weights(uint32_t fraction, double a, int fixed[4]) {
    double w[4];
    scalar_keys_weights(fraction * 0x1p-16, a, true, w);
    for (int k = 0; k < 4; k++)
        fixed[k] = (int)lrint(w[k] * 16384);
    fixed[1] = 16384 - fixed[0] - fixed[2] - fixed[3];
}

INLINE uint8_t cubic_u8(const uint8_t *p, ptrdiff_t right, ptrdiff_t down, const int wx[4], const int wy[4]) {
    int sum = CUBIC_ROUNDING;
    for (int k = 0; k < 4; k++, p += down)
        sum += wy[k] * ((wx[0] * p[0] + wx[1] * p[right] + wx[2] * p[2 * right] + wx[3] * p[3 * right]) >> 8);
    return (uint8_t)clamp(sum >> 20, 0, 255);
}

static void sample_u8(const Taps *taps, int row) {
    const Taps t = *taps;
    for (int column = 0, i = row * t.width; column < t.width; column++, i++) {
        const uint8_t *p = t.base + t.offsets[i];
        uint8_t *dst = t.dst + row * t.dst_stride + column * t.dst_step;
        const uint32_t fraction = t.fractions->fixed[i];
        if (t.interpolation == PYACL_LINEAR) {
            for (int c = 0; c < t.channels; c++)
                dst[c] = linear_u8(p + c, t.pixel_stride, t.row_stride, fraction);
            continue;
        }
        int wx[4], wy[4];
        fixed_keys_weights(fraction & 0xFFFF, keys_parameter(t.interpolation), wx);
        fixed_keys_weights(fraction >> 16, keys_parameter(t.interpolation), wy);
        for (int c = 0; c < t.channels; c++)
            dst[c] = cubic_u8(p + c, t.pixel_stride, t.row_stride, wx, wy);
    }
}

// ---- Every other type: in float32 where that holds the type, else in float64

// p + sum(w * (q - p)) around the tap p of the cell itself, which keeps equal taps exact.
INLINE double blend(const double *v, const double *w, int taps, bool single) {
    const int own = (taps - 1) / 2;
    double change = rounded(w[taps == 2] * rounded(v[taps == 2] - v[own], single), single);
    for (int k = 2; k < taps; k++)
        change = rounded(change + rounded(w[k] * rounded(v[k] - v[own], single), single), single);
    return rounded(v[own] + change, single);
}

// For taps that are not finite, or whose difference is not: a tap of weight zero counts for nothing.
static double blend_carefully(const double *v, const double *w, int taps) {
    double sum = 0, first = 0;
    bool any = false, equal = true;
    for (int k = 0; k < taps; k++) {
        if (w[k] != 0) {
            first = any ? first : v[k], any = true;
            equal &= v[k] == first;
            sum += w[k] * v[k];
        }
    }
    return equal ? first : sum;
}

INLINE double blend_taps(const uint8_t *p, const Taps *t, pyacl_type type, int taps, const double *wx, const double *wy,
                         bool carefully) {
    double rows[MAX_TAPS], v[MAX_TAPS];
    UNROLL for (int k = 0; k < taps; k++) {
        UNROLL for (int j = 0; j < taps; j++) v[j] = load_number(p + k * t->row_stride + j * t->pixel_stride, type);
        rows[k] = carefully ? blend_carefully(v, wx, taps) : blend(v, wx, taps, is_single(type));
    }
    return carefully ? blend_carefully(rows, wy, taps) : blend(rows, wy, taps, is_single(type));
}

INLINE void weights_of(double fraction, pyacl_interpolation interpolation, int taps, bool single, double w[4]) {
    if (taps == 2)
        w[0] = 1 - fraction, w[1] = fraction;
    else
        scalar_keys_weights(fraction, keys_parameter(interpolation), single, w);
}

INLINE ptrdiff_t window_offset(const Taps *t, int i) {
    const int corner = t->windows->corners[i], place = t->windows->places[i];
    return ((corner >> 8) + (place >> 8)) * t->row_stride + (corner & 0xFF) * t->pixel_stride + (place & 0xFF);
}

INLINE void sample_floats_with(const Taps *taps_, int row, pyacl_type type, int taps, bool repairing) {
    const Taps t = *taps_;
    const bool single = is_single(type);
    const ptrdiff_t size = type_bytes(type);
    for (int column = 0, i = row * t.width; column < t.width; column++, i++) {
        uint8_t *dst = t.dst + row * t.dst_stride + column * t.dst_step;
        bool wanted = !repairing;
        for (int c = 0; repairing && c < t.channels; c++)
            wanted |= !isfinite(load_number(dst + c * size, type));
        if (!wanted)
            continue;
        double wx[MAX_TAPS], wy[MAX_TAPS];
        weights_of(single ? t.fractions->floats.x[i] : t.fractions->doubles.x[i], t.interpolation, taps, single, wx);
        weights_of(single ? t.fractions->floats.y[i] : t.fractions->doubles.y[i], t.interpolation, taps, single, wy);
        for (int c = 0; c < t.channels; c++) {
            const uint8_t *p = t.base + (repairing && t.windows ? window_offset(&t, i) : t.offsets[i]) + c * size;
            double value = blend_taps(p, &t, type, taps, wx, wy, false);
            if (is_float(type) && !isfinite(value))
                value = blend_taps(p, &t, type, taps, wx, wy, true);
            store_number(dst + c * size, type, value);
        }
    }
}

INLINE void sample_floats(const Taps *taps, int row, pyacl_type type, bool repairing) {
    if (taps->interpolation == PYACL_LINEAR)
        sample_floats_with(taps, row, type, 2, repairing);
    else
        sample_floats_with(taps, row, type, 4, repairing);
}

void repair_row(const Taps *taps, int row) {
    if (taps->type == PYACL_F32)
        sample_floats(taps, row, PYACL_F32, true);
    else if (taps->type == PYACL_F64)
        sample_floats(taps, row, PYACL_F64, true);
    else
        sample_floats(taps, row, PYACL_F16, true);
}

// ---- ACL: float32 in the order written, truncated

static void sample_acl(const Taps *t, int row) {
    for (int column = 0, i = row * t->width; column < t->width; column++, i++) {
        const uint8_t *top = t->base + t->offsets[i], *bottom = top + t->row_stride;
        const float fx = t->fractions->floats.x[i], fy = t->fractions->floats.y[i], gx = 1 - fx, gy = 1 - fy;
        const float a = top[0], b = top[1], c = bottom[0], d = bottom[1];
        const float sum = t->interpolation == PYACL_ACL_REMAP
                              ? ((a * (gx * gy) + b * (fx * gy)) + c * (gx * fy)) + d * (fx * fy)
                              : (((a * gx) * gy + (b * fx) * gy) + (c * gx) * fy) + (d * fx) * fy;
        t->dst[row * t->dst_stride + column] = sum > 0 && sum < 256 ? (uint8_t)sum : 0; // NaN is the fill's place
    }
}

// ---- Nearest

INLINE void copy_pixels(const Taps *taps, int row, ptrdiff_t bytes) {
    const Taps t = *taps;
    const int32_t *offsets = t.offsets + row * t.width;
    uint8_t *dst = t.dst + row * t.dst_stride;
    UNROLL_BY_4 for (int column = 0; column < t.width; column++, dst += t.dst_step)
        copy_small(dst, t.base + offsets[column], bytes);
}

void sample_scalar(const Taps *taps) {
#define COPY_PIXELS(bytes) copy_pixels(taps, row, bytes)
#define SAMPLE_FLOATS(type) sample_floats(taps, row, type, false)
    for (int row = 0; row < taps->height; row++) {
        prefetch_for_row(taps, row);
        if (taps->interpolation == PYACL_NEAREST)
            SWITCH_PIXEL_BYTES(taps->channels * taps->item_bytes, COPY_PIXELS)
        else if (taps->interpolation >= PYACL_ACL_REMAP)
            sample_acl(taps, row);
        else if (taps->type == PYACL_U8)
            sample_u8(taps, row);
        else
            SWITCH_TYPES(taps->type, SAMPLE_FLOATS)
    }
}

SamplingKernels sampling_kernels[MAX_ISAS];

INSTALLER(samplers, scalar) {
    sampling_kernels[isa].nearest = sampling_kernels[isa].packed = sampling_kernels[isa].deep = sample_scalar;
}
