// Expands a tile of a RemapPlan. It is plain C that compilers vectorise, so each instruction set compiles it again.
#pragma once

#include "warp/sampling.h"

// The fraction of pixel i along one axis, exactly.
INLINE double packed_fraction(const PackedTile *tile, int i, int axis) {
    const int32_t leading =
        (int32_t)(tile->fixed[i] >> 16 * axis & 0xFFFF) << 8 | (tile->fine ? tile->fine[2 * i + axis] : 0);
    return leading * 0x1p-24 + (tile->finest ? tile->finest[2 * i + axis] * 0x1p-56 : 0);
}

INLINE void unpack_fractions(PackedTile tile, int count, Precision precision, Fractions *restrict fractions) {
    for (int i = 0; i < count; i++) {
        const double x = packed_fraction(&tile, i, 0), y = packed_fraction(&tile, i, 1);
        if (precision == FLOAT_FRACTION)
            fractions->floats.x[i] = (float)x, fractions->floats.y[i] = (float)y;
        else
            fractions->doubles.x[i] = x, fractions->doubles.y[i] = y;
    }
}
