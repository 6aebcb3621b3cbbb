// What the vector kernels on volumes add to simd/reals.h.
#pragma once

#include "simd/reals.h"
#include "volume/kernels.h"

INLINE vr vr_div(vr a, vr b, bool single) {
    return single ? vf_bits(vf_div(vf_from_bits(a), vf_from_bits(b)))
                  : vd_bits(vd_div(vd_from_bits(a), vd_from_bits(b)));
}

INLINE vr doubles_if_greater(vr a, vr b, vr yes, vr no) {
    return vd_bits(vd_if_greater(vd_from_bits(a), vd_from_bits(b), vd_from_bits(yes), vd_from_bits(no)));
}

// Neither is NaN, and b has no sign bit.
INLINE vr reals_if_above(vr a, vr b, vr yes, vr no, bool single) {
    return single ? vi_select(vi_greater32(a, b), yes, no) : doubles_if_greater(a, b, yes, no);
}

// A NaN in v gives `limit`.
INLINE vr reals_at_least(vr v, vr limit, bool single) {
    return single ? vf_bits(vf_at_least(vf_from_bits(v), vf_from_bits(limit))) : doubles_if_greater(v, limit, v, limit);
}

INLINE vr reals_at_most(vr v, vr limit, bool single) {
    return single ? vf_bits(vf_at_most(vf_from_bits(v), vf_from_bits(limit))) : doubles_if_greater(limit, v, v, limit);
}

INLINE vr reals_if_finite(vr v, vr otherwise, bool single) {
    return vr_if_equal(vr_sub(v, v, single), vi_set32(0), v, otherwise, single);
}

// w * v, where a weight of zero counts for nothing.
INLINE vr weighed(vr w, vr v, bool single) {
    const vr zero = vi_set32(0);
    return vr_if_equal(w, zero, zero, vr_mul(w, v, single), single);
}

INLINE vf watched(vf so_far, vr value, bool single) {
    return single ? vf_watch(so_far, vf_from_bits(value)) : vd_watch(so_far, vd_from_bits(value));
}

// Lane i of run[k] is item k of the 2 or 4 at base + offsets[i]: a float64 as it is, and any other type as float32.
INLINE void gather_run(const uint8_t *base, const int32_t *offsets, pyacl_type type, int items, vr *run) {
    if (type == PYACL_F64) {
        UNROLL for (int k = 0; k < items; k += 2) {
            const vi even = vi_gather_quads(base + 8 * k, offsets, 2),
                     odd = vi_gather_quads(base + 8 * k, offsets + 1, 2);
            run[k] = vi_zip_low(even, odd, 8);
            run[k + 1] = vi_zip_high(even, odd, 8);
        }
        return;
    }
    const int per_word = 4 / type_bytes(type);
    vi words[4];
    gather_words(base, offsets, (items + per_word - 1) / per_word, words);
    UNROLL for (int k = 0; k < items; k++) run[k] = vf_bits(vf_decode(words[k / per_word], k % per_word, type));
}

// Where each run of a voxel's taps begins, and the numbers of its taps in C order.
typedef struct {
    const uint8_t *bases[MAX_TAPS * MAX_TAPS];
    int first_taps[MAX_TAPS * MAX_TAPS], tap_step;
} Runs;

INLINE void find_runs(const Taps *taps, int n, Runs *runs) {
    const int steps[3] = {n * n, n, 1}, outer = taps->run == 0, inner = taps->run == 2 ? 1 : 2;
    runs->tap_step = steps[taps->run];
    for (int run = 0; run < n * n; run++) {
        runs->bases[run] = taps->base + (run / n * taps->strides[outer] + run % n * taps->strides[inner]);
        runs->first_taps[run] = run / n * steps[outer] + run % n * steps[inner];
    }
}
