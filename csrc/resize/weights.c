// Positions here count pixel edges: source pixel j covers [j, j + 1).
#include "resize/weights.h"

// What rounding leaves of a weight that should be zero.
#define NEGLIGIBLE 1e-11

static double half_width(const ResizeAxis *axis) {
    if (axis->interpolation == PYACL_AREA)
        return (axis->scale + 1) / 2;
    return axis->stretch * (axis->interpolation == PYACL_LINEAR ? 1 : 2);
}

ResizeAxis resize_axis(pyacl_span span, ptrdiff_t size, pyacl_interpolation interpolation, bool antialias) {
    const double scale = (span.stop - span.start) / (double)span.length;
    ResizeAxis axis = {span, size, interpolation, antialias, scale, antialias && scale > 1 ? scale : 1, 1};
    if (interpolation != PYACL_NEAREST)
        axis.most_taps = min_of((ptrdiff_t)(2 * half_width(&axis)) + 2, size);
    return axis;
}

ptrdiff_t nearest_tap(const ResizeAxis *axis, ptrdiff_t output) {
    const int64_t start = (int64_t)axis->span.start, size = (int64_t)axis->span.stop - start,
                  halves = 2 * axis->span.length;
    if ((double)start == axis->span.start && (double)(start + size) == axis->span.stop && size < INT64_MAX / halves)
        return start + (2 * output + 1) * size / halves;
    return min_of((ptrdiff_t)centre_of(axis, output), axis->size - 1);
}

INLINE double raw_weight(const ResizeAxis *axis, double centre, ptrdiff_t tap) {
    const double distance = (double)tap + 0.5 - centre;
    double weight;
    if (axis->interpolation == PYACL_AREA) { // the overlap, as a share of the shorter of pixel and footprint
        const double overlap = ((axis->scale + 1) / 2 - fabs(distance)) / (axis->scale < 1 ? axis->scale : 1);
        weight = overlap < 0 ? 0 : overlap < 1 ? overlap : 1;
    } else if (axis->antialias) {
        weight = filter_kernel(axis->interpolation, distance * (1 / axis->stretch));
    } else { // the edge pixels also stand for the taps beyond them
        weight = filter_kernel(axis->interpolation, distance);
        for (int beyond = 1; beyond <= 2 && tap == 0; beyond++)
            weight += filter_kernel(axis->interpolation, distance - beyond);
        for (int beyond = 1; beyond <= 2 && tap == axis->size - 1; beyond++)
            weight += filter_kernel(axis->interpolation, distance + beyond);
    }
    return fabs(weight) > NEGLIGIBLE ? weight : 0;
}

TapRange weigh_range(const ResizeAxis *axis, double centre) {
    const double reach = half_width(axis);
    const ptrdiff_t low = max_of((ptrdiff_t)(centre - reach + 0.5), 0),
                    high = min_of((ptrdiff_t)(centre + reach + 0.5), axis->size);
    TapRange range = {min_of((ptrdiff_t)centre, axis->size - 1), 0, centre, 0, false};
    double total = 0;
    for (ptrdiff_t tap = low; tap < high; tap++) {
        const double weight = raw_weight(axis, centre, tap);
        if (weight != 0) {
            range.first = range.count ? range.first : tap;
            range.count = tap - range.first + 1, total += weight;
        }
    }
    range.norm = range.count > 1 ? 1 / total : 0;
    range.count = max_of(range.count, 1);
    return range;
}

void weigh_taps(const ResizeAxis *axis, const TapRange *range, ptrdiff_t from, ptrdiff_t count, double *weights) {
    for (ptrdiff_t i = 0; i < count; i++)
        weights[i] = range->count == 1 ? 1 : raw_weight(axis, range->centre, range->first + from + i) * range->norm;
}

// At an edge, where half of the filter is dropped, a weight is about 2 / scale.
int weight_bits(const ResizeAxis *axis, int most) {
    int bits = 14;
    for (double shrink = axis->interpolation == PYACL_AREA ? axis->scale : axis->stretch; shrink >= 4 && bits < most;
         shrink /= 2)
        bits++;
    return bits;
}
