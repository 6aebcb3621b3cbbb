#include "layout/items.h"
#include "runtime/dispatch.h"

static void move_runs(const Tile *tile) {
    for (ptrdiff_t i = 0; i < tile->repeats.count; i++)
        memcpy(tile->dst + tile->repeats.dst[i], tile->src + tile->repeats.src[i],
               (size_t)(tile->rows.count * tile->item_bytes));
}

INSTALLER(movers, scalar) { kernels->layout = (LayoutKernels){.items = move_items, .runs = move_runs}; }
