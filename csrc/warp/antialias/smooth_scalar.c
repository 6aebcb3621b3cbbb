#include "warp/antialias/smooth.h"
#include "warp/weighed.h"

Smoother *smoothers[MAX_ISAS];

static uint8_t smooth_byte(const uint8_t *centre, ptrdiff_t step, const Tent *tent) {
    const int bits = tent->is_short ? SHORT_BITS : LONG_BITS;
    int32_t sum = 1 << (bits - 1);
    for (int k = 0; k <= tent->reach; k++)
        sum += tent->fixed[k] * (centre[-k * step] + centre[k * step]);
    return (uint8_t)(sum >> bits);
}

INLINE double smooth_real(const uint8_t *centre, ptrdiff_t step, const Tent *tent, pyacl_type type) {
    const bool single = type == PYACL_F32;
    const double own = load_number(centre, type);
    double change = 0;
    for (int k = 1; k <= tent->reach; k++) {
        const double before = sum_of(load_number(centre - k * step, type), -own, single);
        const double after = sum_of(load_number(centre + k * step, type), -own, single);
        change = sum_of(change, product_of(tent->weights[k], sum_of(before, after, single), single), single);
    }
    const double value = sum_of(own, change, single);
    if (isfinite(value))
        return value;
    double sum = 0;
    for (int k = 0; k <= tent->reach; k++) {
        sum = sum_of(sum, product_of(tent->weights[k], load_number(centre - k * step, type), single), single);
        sum = sum_of(sum, product_of(tent->weights[k], load_number(centre + k * step, type), single), single);
    }
    return sum;
}

INLINE void smooth_as(Smoothing s, pyacl_type type) {
    for (ptrdiff_t row = 0; row < s.rows; row++) {
        const uint8_t *centres = s.src + row * s.src_stride + s.tent->reach * s.step;
        uint8_t *dst = s.dst + row * s.dst_stride;
        for (ptrdiff_t at = 0; at < s.row_bytes; at += type_bytes(type)) {
            if (type == PYACL_U8)
                dst[at] = smooth_byte(centres + at, s.step, s.tent);
            else
                store_number(dst + at, type, smooth_real(centres + at, s.step, s.tent, type));
        }
    }
}

static void smooth(const Smoothing *smoothing) {
    switch (smoothing->type) {
    case PYACL_U8: smooth_as(*smoothing, PYACL_U8); break;
    case PYACL_F32: smooth_as(*smoothing, PYACL_F32); break;
    default: smooth_as(*smoothing, PYACL_F64);
    }
}

INSTALLER(smooth, scalar) { smoothers[isa] = smooth; }
