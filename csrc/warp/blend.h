// The arithmetic of every filter, one value at a time. blend_vector.h gives the same bytes.
#pragma once

#include "image/filter.h"

// ---- uint8, in integers. Values carry 6 extra bits from one axis to the other.

// p + f * (q - p), for a fraction of 16 bits, of which 15 count.
INLINE int lerp_u8(int p, int q, uint32_t fraction) { return p + (((q - p) * (int)(fraction >> 1) + (1 << 14)) >> 15); }

INLINE int tent_across_u8(int p, int q, uint32_t fraction) { return lerp_u8(64 * p, 64 * q, fraction); }
INLINE uint8_t tent_down_u8(int top, int bottom, uint32_t fraction) {
    return (uint8_t)((lerp_u8(top, bottom, fraction) + 32) >> 6);
}

// Keys' kernel at distances 1 + t, t, 1 - t and 2 - t. With `single`, every operation rounds to float32.
INLINE void keys_weights(double t, double a, bool single, double w[4]) {
    const double s = rounded(1 - t, single), ats = rounded(rounded(t * s, single) * a, single);
    w[0] = rounded(ats * s, single);
    w[3] = rounded(ats * t, single);
    w[2] = rounded(rounded(rounded(t * t, single) * rounded(3 - 2 * t, single), single) - w[0], single);
    w[1] = rounded(rounded(rounded(s * s, single) * rounded(3 - 2 * s, single), single) - w[3], single);
}

enum {
    KEYS_ONE = 1 << 14, // what fixed-point weights sum to
    // A half at bit 19 for the final shift, and another at bit 13 for what cutting the rows to 16 bits loses.
    KEYS_ROUNDING = (1 << 19) + (1 << 13),
};

INLINE void keys_weights_u8(uint32_t fraction, double a, int fixed[4]) {
    double w[4];
    keys_weights(fraction * 0x1p-16, a, true, w);
    for (int k = 0; k < 4; k++)
        fixed[k] = (int)lrint(w[k] * KEYS_ONE);
    fixed[1] = KEYS_ONE - fixed[0] - fixed[2] - fixed[3];
}

INLINE int keys_sum(const int v[4], const int w[4]) { return w[0] * v[0] + w[1] * v[1] + w[2] * v[2] + w[3] * v[3]; }
INLINE int keys_across_u8(const int v[4], const int w[4]) { return keys_sum(v, w) >> 8; }
INLINE uint8_t keys_down_u8(const int rows[4], const int w[4]) {
    return (uint8_t)clamp((keys_sum(rows, w) + KEYS_ROUNDING) >> 20, 0, 255);
}

// ---- Every other type: in float32 where that holds the type, else in float64

INLINE void real_weights(double fraction, const Filter *filter, int taps, bool single, double w[MAX_TAPS]) {
    if (taps == 4) {
        keys_weights(fraction, filter->keys_a, single, w);
        return;
    }
    w[0] = rounded(1 - fraction, single);
    w[1] = fraction;
}

// p + sum(w * (q - p)) around the tap p of the cell itself, which keeps equal taps exact.
// Where that is not finite, it is sum(w * q), in which a tap of weight zero counts for nothing.
INLINE double blend_reals(const double *v, const double *w, int taps, bool single) {
    const int own = taps_before(taps), first_other = own == 0;
    double change = rounded(w[first_other] * rounded(v[first_other] - v[own], single), single);
    for (int k = 2; k < taps; k++)
        change = rounded(change + rounded(w[k] * rounded(v[k] - v[own], single), single), single);
    const double value = rounded(v[own] + change, single);
    if (isfinite(value))
        return value;
    double sum = 0;
    for (int k = 0; k < taps; k++)
        sum = rounded(sum + (w[k] == 0 ? 0 : rounded(w[k] * v[k], single)), single);
    return sum;
}

// Negative lobes can carry a row of taps beyond the largest float, though the result lies within it. Taps that are
// this much smaller cannot overshoot so far.
enum { OVERSHOOT_ROOM = 4 };

INLINE bool may_overshoot_to_infinity(double tap, bool single) {
    return isfinite(tap) && !isfinite(rounded(tap * OVERSHOOT_ROOM, single));
}
