// Vectors of reals, for code that is written once for both precisions: float32 lanes if `single`, else float64.
#pragma once

#include "simd/numbers.h"

typedef vi vr; // the lanes' bits

INLINE int real_lanes(bool single) { return single ? LANES : LANES / 2; }

INLINE vr vr_set(double value, bool single) { return single ? vf_bits(vf_set((float)value)) : vd_bits(vd_set(value)); }

INLINE vr vr_add(vr a, vr b, bool single) {
    return single ? vf_bits(vf_add(vf_from_bits(a), vf_from_bits(b)))
                  : vd_bits(vd_add(vd_from_bits(a), vd_from_bits(b)));
}

INLINE vr vr_sub(vr a, vr b, bool single) {
    return single ? vf_bits(vf_sub(vf_from_bits(a), vf_from_bits(b)))
                  : vd_bits(vd_sub(vd_from_bits(a), vd_from_bits(b)));
}

INLINE vr vr_mul(vr a, vr b, bool single) {
    return single ? vf_bits(vf_mul(vf_from_bits(a), vf_from_bits(b)))
                  : vd_bits(vd_mul(vd_from_bits(a), vd_from_bits(b)));
}

INLINE vr vr_if_equal(vr a, vr b, vr yes, vr no, bool single) {
    if (single)
        return vf_bits(vf_if_equal(vf_from_bits(a), vf_from_bits(b), vf_from_bits(yes), vf_from_bits(no)));
    return vd_bits(vd_if_equal(vd_from_bits(a), vd_from_bits(b), vd_from_bits(yes), vd_from_bits(no)));
}

// For float64, and the types that float32 holds.
INLINE vr vr_load_as(const uint8_t *p, pyacl_type type) {
    return type == PYACL_F64 ? vi_load(p) : vf_bits(vf_load_as(p, type));
}

INLINE void vr_store_as(uint8_t *p, vr v, pyacl_type type) {
    if (type == PYACL_F64)
        vi_store(p, v);
    else
        vf_store_as(p, vf_from_bits(v), type);
}
