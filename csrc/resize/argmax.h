// The index of each pixel's largest channel. A tile keeps the leaders of a few rows while every pass goes over them,
// so the resized scores are never held.
#pragma once

#include "resize/leaders.h"
#include "resize/tile.h"

// Writes the indices of output rows [top, bottom) of the tile's strip. `tiles` is as for begin_strip_pass.
void argmax_tile(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t tiles);
