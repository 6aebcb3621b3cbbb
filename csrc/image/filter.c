#include "image/filter.h"

const Filter *filter_for(pyacl_interpolation interpolation) {
    static const Filter filters[] = {
        [PYACL_NEAREST] = {.kind = NEAREST_FILTER, .taps = 1},
        [PYACL_LINEAR] = {.kind = TENT_FILTER, .taps = 2},
        [PYACL_CUBIC] = {.kind = KEYS_FILTER, .taps = 4, .has_negative_lobes = true, .keys_a = -0.75},
        [PYACL_CATMULL_ROM] = {.kind = KEYS_FILTER, .taps = 4, .has_negative_lobes = true, .keys_a = -0.5},
        [PYACL_AREA] = {.kind = AREA_FILTER, .taps = 2},
    };
    assert((size_t)interpolation < sizeof filters / sizeof *filters);
    return &filters[interpolation];
}
