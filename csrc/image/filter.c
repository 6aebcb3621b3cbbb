#include "image/filter.h"
#include "image/lanczos.h"

const Filter *filter_for(pyacl_interpolation interpolation) {
    static const Filter filters[] = {
        [PYACL_NEAREST] = {.kind = NEAREST_FILTER, .taps = 1},
        [PYACL_LINEAR] = {.kind = TENT_FILTER, .taps = 2},
        [PYACL_CUBIC] = {.kind = KEYS_FILTER, .taps = 4, .has_negative_lobes = true, .keys_a = -0.75},
        [PYACL_CATMULL_ROM] = {.kind = KEYS_FILTER, .taps = 4, .has_negative_lobes = true, .keys_a = -0.5},
        [PYACL_AREA] = {.kind = AREA_FILTER, .taps = 2},
        [PYACL_LANCZOS3] = {.kind = LANCZOS_FILTER, .taps = 6, .has_negative_lobes = true},
        [PYACL_LANCZOS4] = {.kind = LANCZOS_FILTER, .taps = 8, .has_negative_lobes = true},
        [PYACL_LABEL] = {.kind = LABEL_FILTER, .taps = 2},
        [PYACL_BSPLINE3] = {.kind = BSPLINE_FILTER, .taps = 4},
    };
    assert((size_t)interpolation < sizeof filters / sizeof *filters);
    return &filters[interpolation];
}

// sin(pi x) / (pi x) for x >= 0. The C library's sine differs between platforms in its last bit, so this is Taylor's
// series about the nearest whole number, whose next term is under 1e-18. It has no branch, so that compilers
// vectorise a loop over it.
INLINE double sinc(double x) {
    static const double terms[] = {
        // (-pi^2)^k / (2k + 1)!
        1.0,
        -1.6449340668482264,
        0.8117424252833535,
        -0.1907518241220842,
        0.02614784781765479,
        -0.0023460810354558226,
        0.00014842879303107092,
        -6.975873661656377e-06,
        2.531217404137026e-07,
        -7.304711822217769e-09,
        1.7165384749821422e-10,
    };
    const int whole = (int)(x + 0.5);
    const double rest = x - whole, square = rest * rest;
    double sum = 0;
    UNROLL for (int k = sizeof terms / sizeof *terms - 1; k >= 0; k--) sum = sum * square + terms[k];
    const int sign = 1 - 2 * (whole & 1), is_far = whole > 0; // near zero, rest / x is 1, even at 0
    return (rest * (sign * is_far) + (1 - is_far)) * sum / (x * is_far + (1 - is_far));
}

double lanczos_weight(double d, int lobes) { return sinc(d) * sinc(d / lobes); }

void weigh_by_lanczos(double *distances, ptrdiff_t count, int lobes) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const double d = fabs(distances[i]), within = d < lobes ? d : lobes; // where the weight is zero
        distances[i] = sinc(within) * sinc(within / lobes);
    }
}
