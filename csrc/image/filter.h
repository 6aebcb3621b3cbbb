// A Filter is an interpolation as data: all that an engine may know about it.
#pragma once

#include "base/numbers.h"

// The formula of a filter's weights. Kernels are written for one of these, and never for an interpolation.
typedef enum {
    NEAREST_FILTER, // no weights: one tap is copied
    TENT_FILTER,
    KEYS_FILTER,
    AREA_FILTER,    // the overlap with an output pixel's footprint, which only resize knows
    LANCZOS_FILTER, // a windowed sinc, whose weights must be divided by their sum
    LABEL_FILTER,   // a tent's weights, as votes for the values of the taps
    BSPLINE_FILTER, // the cubic B-spline, whose taps are coefficients from a prefilter
} FilterKind;

typedef struct {
    FilterKind kind;
    int taps;                // along one axis, unless a shrink widens the filter
    bool has_negative_lobes; // so a result can overshoot its taps
    double keys_a;
} Filter;

enum {
    MAX_TAPS = 4, // of a filter whose weights are polynomials, which is any but Lanczos's
    MAX_LANCZOS_TAPS = 8,
};

const Filter *filter_for(pyacl_interpolation interpolation);

// The taps of a coordinate x run from floor(x) - taps_before to floor(x) + taps_after.
INLINE int taps_before(int taps) { return (taps - 1) / 2; }
INLINE int taps_after(int taps) { return taps / 2; }

// sinc(d) sinc(d / lobes) for 0 <= d < lobes, with the same bits on every platform. It is exactly 0 at 1, 2 and 3.
double lanczos_weight(double d, int lobes);

// The weight of a tap at `distance` pixels, for a filter that has such a function.
INLINE double filter_weight(const Filter *filter, double distance) {
    assert(filter->kind != NEAREST_FILTER && filter->kind != AREA_FILTER);
    const double d = fabs(distance), a = filter->keys_a;
    if (d >= filter->taps / 2)
        return 0;
    if (filter->kind == TENT_FILTER || filter->kind == LABEL_FILTER)
        return 1 - d;
    if (filter->kind == LANCZOS_FILTER)
        return lanczos_weight(d, filter->taps / 2);
    if (filter->kind == BSPLINE_FILTER)
        return d < 1 ? (0.5 * d - 1) * d * d + 2.0 / 3 : (2 - d) * (2 - d) * (2 - d) * (1.0 / 6);
    return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2);
}
