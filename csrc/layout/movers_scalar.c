#include "layout/items.h"
#include "layout/layout.h"

static void move_runs(const Tile *tile) {
    for (ptrdiff_t i = 0; i < tile->repeats.count; i++)
        memcpy(tile->dst + tile->repeats.dst[i], tile->src + tile->repeats.src[i],
               (size_t)(tile->rows.count * tile->item_bytes));
}

LayoutKernels layout_kernels[MAX_ISAS];

INSTALLER(movers, scalar) { layout_kernels[isa] = (LayoutKernels){.items = move_items, .runs = move_runs}; }
