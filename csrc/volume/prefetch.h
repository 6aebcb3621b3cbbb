// Asks for a block of a volume, a share at a time. Its rows are too short and too many for the processor to foresee.
#pragma once

#include "volume/views.h"

// A zeroed one asks for nothing.
typedef struct {
    uintptr_t plane;
    ptrdiff_t planes_left, row, rows, row_bytes, plane_stride, row_stride;
    ptrdiff_t share; // rows
} BlockPrefetcher;

BlockPrefetcher block_prefetcher(const View *block, ptrdiff_t shares);
void prefetch_share(BlockPrefetcher *prefetcher);

// Cuts `block`, moved to about `start`, down to what lies in the volume. Returns false if nothing does.
bool place_inside(const View *volume, const double start[3], Block *block);
