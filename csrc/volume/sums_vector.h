// A resize's sum, as kernels.h has it, a vector at a time. Unless it is `careful`, it is right only where it is finite.
#pragma once

#include "volume/reals_vector.h"

typedef struct {
    vr anchor, change, plain;
} LaneSum;

enum { LATER_TAP = 2 }; // any tap after the second

// `tap` is a constant. A sum has at least two.
INLINE void add_lane_tap(LaneSum *sum, int tap, vr value, vr weight, bool single, bool careful) {
    if (careful)
        sum->plain = vr_add(tap == 0 ? vi_set32(0) : sum->plain, weighed(weight, value, single), single);
    if (tap == 0) {
        sum->anchor = value;
        return;
    }
    const vr rise = vr_sub(value, sum->anchor, single);
    const vr term = careful ? weighed(weight, rise, single) : vr_mul(weight, rise, single);
    sum->change = tap == 1 ? term : vr_add(sum->change, term, single);
}

INLINE vr lane_sum_result(const LaneSum *sum, bool single, bool careful) {
    const vr value = vr_add(vr_add(sum->anchor, vi_set32(0), single), sum->change, single);
    return careful ? reals_if_finite(value, sum->plain, single) : value;
}

// Up to `count` rows from row y on.
INLINE Rows some_rows(const Rows *rows, ptrdiff_t y, ptrdiff_t count) {
    Rows some = *rows;
    some.src += y * rows->src_stride;
    some.dst += y * rows->dst_stride;
    some.rows = min_of(count, rows->rows - y);
    return some;
}
