// A border as data. Scalar and vector code both read the rule, so a border of this form needs no kernel.
#pragma once

#include "api/warp.h"
#include "base/base.h"

// Folds an index i into [0, length): r = i mod period, then min(r, mirror - r).
// Without a period, it is clamped if `clamps`, and else lies outside.
typedef struct {
    int64_t length, period, mirror;
    bool clamps;
    bool cuts_off; // whatever its taps hold, a coordinate outside [-1/2, length - 1/2) gets the fill
} BorderRule;

INLINE BorderRule border_rule(pyacl_border border, int64_t length) {
    switch (border) {
    case PYACL_EDGE: return (BorderRule){.length = length, .clamps = true};
    case PYACL_CUTOFF: return (BorderRule){.length = length, .clamps = true, .cuts_off = true};
    case PYACL_REFLECT:
        return (BorderRule){.length = length, .period = max_of(2 * length - 2, 1), .mirror = 2 * length - 2};
    case PYACL_SYMMETRIC: return (BorderRule){.length = length, .period = 2 * length, .mirror = 2 * length - 1};
    case PYACL_WRAP: return (BorderRule){.length = length, .period = length, .mirror = 2 * length};
    default: return (BorderRule){.length = length};
    }
}

INLINE bool leaves_outside(const BorderRule *rule) { return !rule->period && !rule->clamps; }

// The index that `index` folds to, or -1 if it lies outside.
INLINE int64_t fold_index(int64_t index, const BorderRule *rule) {
    if (index >= 0 && index < rule->length)
        return index;
    if (!rule->period)
        return rule->clamps ? clamp(index, 0, rule->length - 1) : -1;
    const int64_t remainder = magnitude(index) < rule->period ? index : index % rule->period;
    const int64_t phase = remainder < 0 ? remainder + rule->period : remainder;
    return min_of(phase, rule->mirror - phase);
}
