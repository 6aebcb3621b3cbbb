// What the vector kernels that make cells and fractions share.
#pragma once

#include "coordinates/kernels.h"
#include "simd/numbers.h"

// The bounds so far, lane by lane.
typedef struct {
    vi low, high;
} LaneBounds;

INLINE LaneBounds no_bounds(void) {
    return (LaneBounds){.low = vi_set32(make_cell(INT16_MAX, INT16_MAX)),
                        .high = vi_set32(make_cell(INT16_MIN, INT16_MIN))};
}

INLINE void include_cells(LaneBounds *bounds, vi cells) {
    bounds->low = vi_min16(bounds->low, cells);
    bounds->high = vi_max16(bounds->high, cells);
}

INLINE Bounds merge_lanes(LaneBounds bounds) {
    return (Bounds){.low = vi_reduce_halves(bounds.low, false), .high = vi_reduce_halves(bounds.high, true)};
}

// Stores the cells and fractions of coordinates in units of 2^-16, and returns the cells.
INLINE vi store_fixed(vi x, vi y, ptrdiff_t i, PositionStore *store) {
    const vi cells = vi_join_halves(vi_shift_right32(x, 16), y);
    vi_store(store->fractions.fixed + i, vi_pair(x, y));
    vi_store(store->cells + i, cells);
    return cells;
}

// As `snapped`.
INLINE vd snap(vd x, Precision precision) {
    if (precision == NO_FRACTION)
        return vd_add(x, vd_set(SNAP_DISTANCE));
    if (precision == FIXED_FRACTION)
        return x;
    const vd whole = vd_floor(vd_add(x, vd_set(0.5))), distance = vd_sub(x, whole);
    return vd_if_greater(vd_mul(distance, distance), vd_set(SNAP_DISTANCE * SNAP_DISTANCE), x, whole);
}
