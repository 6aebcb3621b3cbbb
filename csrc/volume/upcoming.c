// Works out what the next tile of a warp will touch.
#include "volume/warp.h"

static void expect_block(WarpTile *tile, View view, int batches) {
    tile->upcoming[tile->upcoming_count] = block_prefetcher(&view, batches);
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
    double start[3];
    for (int axis = 0; axis < 3; axis++)
        start[axis] = (double)box.start[axis] + shift_to_next(tile, axis);
    if (place_inside(&tile->source, start, &box))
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
