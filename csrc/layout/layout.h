// The layout engine copies items from one strided view to another. This header is what later layers see of it.
//
//   copy.c     simplifies the axes, and has the tuner choose a route
//   plan*.c    choose a mover, group the axes into a tile's sides, and cut them to suit the route
//   routes.c   the routes, which differ in how they treat the caches, and the first guess among them
//   walk.c     visits the tiles, and prefetches the next one; staging.c passes a tile through buffers
//   movers.h   the kernels, which move one tile
#pragma once

#include "api/layout.h"
#include "base/isa.h"
#include "base/numbers.h"
#include "base/prefetch.h"

enum { MAX_SIDE = 1024 }; // entries in the offset tables of a tile's side

// The offsets along one side of a tile.
typedef struct {
    ptrdiff_t filled;      // entries of a regular side that are ready: they serve every tile
    ptrdiff_t first, last; // the indices that the tables of any other side hold
    ptrdiff_t src[MAX_SIDE], dst[MAX_SIDE];
} OffsetTables;

typedef struct {
    OffsetTables rows, columns, repeats;
} CopyScratch;

// pyacl_copy for a block that the caches hold. It runs on the calling thread, and measures nothing.
void copy_block(Isa isa, const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank,
                CopyScratch *scratch);
