// Where many pixels of a tile lie beyond an edge, it is cheaper to pad the source under the whole tile than to apply
// the border rule tap by tap. Samplers then see the same taps, and every pixel is inside.
#pragma once

#include "warp/borders.h"

enum { PADDING_STEP = 16 }; // bytes that are moved at a time, and the longest pixel

// Leaves each row room for a step that runs on, and spreads the rows over the cache's sets.
INLINE ptrdiff_t padded_pitch(ptrdiff_t row_bytes) {
    return ((ceil_div(row_bytes, PADDING_STEP) + 1) | 1) * PADDING_STEP;
}

// Copies `footprint`, which may lie anywhere, to `buffer`. The source's rows are packed, and a step long or more.
void pad_footprint(const Pass *pass, Region footprint, uint8_t *buffer);
