// The floating-point sum of kernels.h, for one value. Rounding each step to float32 gives float32 arithmetic.
#pragma once

#include "resize/kernels.h"

typedef struct {
    double anchor, total, plain;
    bool single;
} ScalarSum;

INLINE ScalarSum begin_scalar_sum(double tap, double weight, bool single) {
    const double plain = rounded(rounded(weight, single) * tap, single);
    return (ScalarSum){.anchor = tap, .total = tap, .plain = plain, .single = single};
}

INLINE void add_scalar_tap(ScalarSum *sum, double tap, double weight) {
    const bool single = sum->single;
    if (weight == 0)
        return;
    const double w = rounded(weight, single);
    sum->total = rounded(sum->total - rounded(w * rounded(sum->anchor - tap, single), single), single);
    sum->plain = rounded(sum->plain + rounded(w * tap, single), single);
}

INLINE double scalar_sum_result(const ScalarSum *sum) {
    return isfinite(sum->total) || isnan(sum->plain) ? sum->total : sum->plain;
}
