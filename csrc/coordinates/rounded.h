// The kernel that makes cells for nearest where exact halves go to the even pixel.
#pragma once

#include "coordinates/kernels.h"

// As `split_floats` with NO_FRACTION, but for that rule.
typedef Bounds RoundingKernel(const FloatMaps *maps, Cell *cells);

extern RoundingKernel *rounding_kernels[MAX_ISAS];

// Adding 2^23 leaves no bit for a fraction. From there on, and for NaN, a value stays as it is.
INLINE float round_to_even(float value) {
    const float shift = fabsf(value) < 0x1p23f ? copysignf(0x1p23f, value) : 0;
    return (value + shift) - shift;
}
