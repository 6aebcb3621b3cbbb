// Asks for what the next tile will touch. Its rows are too short and too many for the processor to foresee.
#include "volume/warp.h"

// A tile's lines would not fit L1, and many more of them can be on their way to L2 at once.
INLINE void prefetch_to_level2(uintptr_t start, ptrdiff_t bytes) {
    for (uintptr_t line = start & ~(uintptr_t)(CACHE_LINE - 1); line < start + (uintptr_t)bytes; line += CACHE_LINE) {
#if defined(__GNUC__) || defined(__clang__)
        __builtin_prefetch((const void *)line, 0, 2);
#else
        _mm_prefetch((const char *)line, _MM_HINT_T1);
#endif
    }
}

static void expect_block(WarpTile *tile, View view, int batches) {
    const Order order = memory_order(&view);
    if (spacing_of(&view, order.fast) > CACHE_LINE)
        return;
    const ptrdiff_t reach = (view.shape[order.fast] - 1) * view.strides[order.fast];
    const uintptr_t first = (uintptr_t)(view.data + min_of(reach, 0));
    tile->upcoming[tile->upcoming_count] =
        (BlockPrefetcher){.plane = first,
                          .row = first,
                          .planes_left = view.shape[order.slow],
                          .rows_left = view.shape[order.middle],
                          .rows = view.shape[order.middle],
                          .row_bytes = magnitude(reach) + view.item_bytes,
                          .plane_stride = view.strides[order.slow],
                          .row_stride = view.strides[order.middle],
                          .share = ceil_div(view.shape[order.slow] * view.shape[order.middle], batches)};
    tile->upcoming_count++;
}

static double first_coordinate(const View *map, Block block) {
    return load_ordered(block_of(*map, block).data, map->type, map->swapped);
}

// About how far along a source axis the next tile reads from this one.
static double shift_to_next(const WarpTile *tile, int axis) {
    const pyacl_volume_warp *call = tile->job->call;
    double shift = 0;
    for (int along = 0; along < 3; along++) {
        const double slope = tile->matrix ? tile->matrix[4 * axis + along] : along == axis;
        shift += slope * (double)(tile->next.start[along] - tile->block.start[along]);
    }
    if (tile->matrix || tile->job->is_coarse || call->relative)
        return shift;
    return first_coordinate(&call->maps[axis], tile->next) - first_coordinate(&call->maps[axis], tile->block);
}

static void expect_source(WarpTile *tile, Block box, int batches) {
    enum { SPARSEST = 16 }; // voxels of the box for each of the tile. Most of a larger box is never read
    if (voxels_in(box.size) > SPARSEST * TILE_VOXELS)
        return;
    for (int axis = 0; axis < 3; axis++) {
        const double start = (double)box.start[axis] + shift_to_next(tile, axis);
        if (!(start > (double)-box.size[axis] && start < (double)tile->source.shape[axis]))
            return;
        const ptrdiff_t end = min_of((ptrdiff_t)start + box.size[axis], tile->source.shape[axis]);
        box.start[axis] = max_of((ptrdiff_t)start, 0);
        box.size[axis] = end - box.start[axis];
    }
    expect_block(tile, block_of(tile->source, box), batches);
}

void expect_next_tile(WarpTile *tile, const Block *box, int batches) {
    tile->upcoming_count = 0;
    if (!tile->has_next)
        return;
    expect_block(tile, block_of(tile->output, tile->next), batches);
    for (int axis = 0; axis < 3 && !tile->matrix && !tile->job->is_coarse; axis++)
        expect_block(tile, block_of(tile->job->call->maps[axis], tile->next), batches);
    if (box)
        expect_source(tile, *box, batches);
}

void prefetch_share(WarpTile *tile) {
    for (int i = 0; i < tile->upcoming_count; i++) {
        BlockPrefetcher block = tile->upcoming[i];
        for (ptrdiff_t asked = 0; asked < block.share && block.planes_left > 0; asked++) {
            prefetch_to_level2(block.row, block.row_bytes);
            block.row += (uintptr_t)block.row_stride;
            block.rows_left--;
            if (block.rows_left == 0) {
                block.plane += (uintptr_t)block.plane_stride;
                block.row = block.plane;
                block.rows_left = block.rows;
                block.planes_left--;
            }
        }
        tile->upcoming[i] = block;
    }
}
