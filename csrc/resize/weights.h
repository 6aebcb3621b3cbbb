// The weights of a resize along one axis.
#pragma once

#include "api/resize.h"
#include "resize/kernels.h"

typedef struct {
    pyacl_span span;
    ptrdiff_t size; // of the source
    pyacl_interpolation interpolation;
    bool antialias;
    double scale;   // source pixels per output pixel
    double stretch; // of the filter
    ptrdiff_t most_taps;
} ResizeAxis;

// The taps of one output pixel, without zeros at either end. Their raw weights, times `norm`, sum to one.
typedef struct {
    ptrdiff_t first, count;
    double centre, norm;
    bool plain; // the filter is neither stretched nor cut, so the kernel alone gives the weights
} TapRange;

ResizeAxis resize_axis(pyacl_span span, ptrdiff_t size, pyacl_interpolation interpolation, bool antialias);
ptrdiff_t nearest_tap(const ResizeAxis *axis, ptrdiff_t output);

INLINE double centre_of(const ResizeAxis *axis, ptrdiff_t output) {
    return axis->span.start +
           (double)(2 * output + 1) * (axis->span.stop - axis->span.start) / (double)(2 * axis->span.length);
}

INLINE double filter_kernel(pyacl_interpolation interpolation, double distance) {
    const double d = fabs(distance), a = interpolation == PYACL_CUBIC ? -0.75 : -0.5;
    if (interpolation == PYACL_LINEAR)
        return d < 1 ? 1 - d : 0;
    return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

// tap_range and tap_weights for a range that is not plain.
TapRange weigh_range(const ResizeAxis *axis, double centre);
void weigh_taps(const ResizeAxis *axis, const TapRange *range, ptrdiff_t from, ptrdiff_t count, double *weights);

INLINE TapRange tap_range(const ResizeAxis *axis, ptrdiff_t output) {
    const double centre = centre_of(axis, output);
    if (axis->stretch == 1 && axis->interpolation != PYACL_AREA) {
        const ptrdiff_t left = (ptrdiff_t)(centre - 0.5), reach = axis->interpolation == PYACL_LINEAR ? 1 : 2;
        // Away from a pixel's centre, no weight is negligible.
        if (left >= reach - 1 && left + reach < axis->size && fabs(centre - 1 - (double)left) < 0.4999)
            return (TapRange){left + 1 - reach, 2 * reach, centre, 1, true};
    }
    return weigh_range(axis, centre);
}

// The weights of the range's taps [from, from + count).
INLINE void tap_weights(const ResizeAxis *axis, const TapRange *range, ptrdiff_t from, ptrdiff_t count,
                        double *weights) {
    if (!range->plain)
        weigh_taps(axis, range, from, count, weights);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            weights[i] = filter_kernel(axis->interpolation, (double)(range->first + from + i) + 0.5 - range->centre);
}

// The bits of a fixed-point weight: 14, and more as a shrink makes weights smaller, up to `most`.
int weight_bits(const ResizeAxis *axis, int most);

// Rounds the running total of the weights rather than each one, so that they sum to exactly one.
typedef struct {
    double total;
    int32_t rounded_total;
} WeightRounder;

INLINE int16_t round_weight(WeightRounder *rounder, double weight, int bits) {
    const int32_t before = rounder->rounded_total;
    rounder->total += weight;
    rounder->rounded_total = (int32_t)lrint(rounder->total * (1 << bits));
    return (int16_t)(rounder->rounded_total - before);
}
