// The coordinates of full maps.
#include "volume/warp.h"

void points_from_maps(WarpTile *tile) {
    const VolumeWarp *job = tile->job;
    for (int axis = 0; axis < 3; axis++) {
        const View points = packed_reals(tile->points[axis], tile->block.size, job->order, job->single_points);
        transfer(&tile->transfer, block_of(job->call->maps[axis], tile->block), points);
    }
}

void add_voxel_indices(WarpTile *tile) {
    const Order order = tile->job->order;
    const Block block = tile->block;
    const int width = (int)block.size[order.fast];
    double columns[MOST_ROW];
    for (int x = 0; x < width; x++)
        columns[x] = (double)(block.start[order.fast] + x);
    ptrdiff_t first = 0;
    for (ptrdiff_t z = 0; z < block.size[order.slow]; z++) {
        for (ptrdiff_t y = 0; y < block.size[order.middle]; y++, first += width) {
            const double plane = (double)(block.start[order.slow] + z), row = (double)(block.start[order.middle] + y);
            double *slow = tile->points[order.slow] + first, *middle = tile->points[order.middle] + first;
            double *fast = tile->points[order.fast] + first;
            for (int x = 0; x < width; x++) {
                slow[x] += plane;
                middle[x] += row;
                fast[x] += columns[x];
            }
        }
    }
}
