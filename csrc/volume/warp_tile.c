// Takes one tile of a warp from its coordinates to the output.
#include "base/routes.h"
#include "volume/warp.h"

INLINE bool holds_no_point(const PointBounds *bounds) { return bounds->lowest[0] > bounds->highest[0]; }

static void fill_tile(WarpTile *tile) {
    repeat_item(tile->results, tile->job->results.fill, tile->job->results.bytes, tile->count);
}

static void sample_batch(WarpTile *tile, const Taps *taps, int first, int count) {
    const VolumeWarp *job = tile->job;
    for (int i = 0; i < tile->upcoming_count; i++)
        prefetch_share(&tile->upcoming[i]);
    job->kernels->sample(&job->sampler, taps, &tile->cells, whole_steps(count),
                         tile->results + first * job->results.bytes);
}

// ---- A matrix in fixed point

static void sample_terms(WarpTile *tile, const Taps *taps, Block box) {
    const TermSum all = fix_terms(tile, taps, box.start);
    const int rows = BATCH_VOXELS / all.width;
    expect_next_tile(tile, &box, (int)ceil_div(all.height, rows));
    for (int y = 0; y < all.height; y += rows) {
        TermSum batch = all;
        batch.rows += y;
        batch.height = (int)min_of(rows, all.height - y);
        tile->job->kernels->add_terms(&batch, &tile->cells);
        const int count = batch.height * all.width;
        for (int spare = count; spare % VOXEL_STEP; spare++)
            tile->cells.offsets[spare] = 0;
        clear_spare_fractions(tile, count);
        sample_batch(tile, taps, y * all.width, count);
    }
}

// Returns false, having done nothing, for a tile that needs points.
static bool sample_by_terms(WarpTile *tile) {
    enum { POINT_CYCLES = 6 }; // what points cost a voxel beyond terms, with a few patches
    const VolumeWarp *job = tile->job;
    PointBounds bounds;
    Block box;
    if (!bound_fixed_terms(tile, &bounds) || !taps_within(job, &bounds, &box) || !take_route("volume.terms", true))
        return false;
    bool has_holes = false;
    for (int axis = 0; axis < 3; axis++) {
        const double lowest = job->reach.lowest[axis], highest = job->reach.highest[axis];
        if (bounds.highest[axis] < lowest || bounds.lowest[axis] > highest) {
            fill_tile(tile);
            return true;
        }
        const bool leaves_reach = bounds.lowest[axis] < lowest || bounds.highest[axis] > highest;
        has_holes = has_holes || (leaves_reach && (job->rules[axis].cuts_off || !job->blends_to_fill));
    }
    const bool in_place = can_lend(tile, box) && take_route("volume.in_place", true);
    if (!in_place) {
        const double cycles = staging_cycles(tile, box);
        const double otherwise = job->lends ? POINT_CYCLES * tile->count : patching_cycles(job, tile->count);
        if (!isfinite(cycles) || !take_route("volume.brick", cycles < otherwise))
            return false;
    }
    const Taps taps = in_place ? lend(tile, box) : stage(tile, box);
    sample_terms(tile, &taps, box);
    if (has_holes)
        fill_beyond_reach(tile);
    return true;
}

// ---- Points

static void locate_points(WarpTile *tile) {
    const VolumeWarp *job = tile->job;
    const ptrdiff_t size = type_bytes(real_type(job->single_points));
    if (tile->matrix)
        points_from_terms(tile);
    else if (job->is_coarse)
        points_from_grid(tile);
    else
        points_from_maps(tile);
    if (job->call->relative)
        add_voxel_indices(tile);
    for (int axis = 0; axis < 3; axis++) {
        uint8_t *points = (uint8_t *)tile->points[axis];
        for (int spare = tile->count; spare % VOXEL_STEP; spare++) // copies leave the bounds as they are
            copy_small(points + spare * size, points, size);
        if (tile->matrix || job->is_coarse)
            job->kernels->snap(tile->points[axis], whole_steps(tile->count), snap_along(job, axis));
    }
}

// Voxels outside `bounds` get some result, which is then replaced.
static void sample_points(WarpTile *tile, const Taps *taps, Block box, const PointBounds *bounds) {
    const VolumeWarp *job = tile->job;
    PointSplit split = {.bounds = *bounds, .kind = job->fractions};
    for (int axis = 0; axis < 3; axis++) {
        split.first[axis] = (double)(box.start[axis] + taps_before(job->sampler.filter.taps));
        split.strides[axis] = (int32_t)taps->strides[axis];
    }
    expect_next_tile(tile, &box, (int)ceil_div(tile->count, BATCH_VOXELS));
    for (int first = 0; first < tile->count; first += BATCH_VOXELS) {
        const int count = (int)min_of(BATCH_VOXELS, tile->count - first);
        const Points points = points_of(tile, first, whole_steps(count));
        job->kernels->split(&points, &split, &tile->cells);
        sample_batch(tile, taps, first, count);
    }
}

// Takes the holes, and any voxels beyond the tile's last, out of the leftovers. Returns how many remain.
static int count_leftovers(WarpTile *tile) {
    int count = 0;
    for (int first = 0; first < tile->count; first += VOXEL_STEP) {
        uint16_t *bits = &tile->leftovers[first / VOXEL_STEP];
        *bits &= (uint16_t)(~tile->holes[first / VOXEL_STEP] & ((1 << min_of(tile->count - first, VOXEL_STEP)) - 1));
        for (unsigned rest = *bits; rest; rest &= rest - 1)
            count++;
    }
    return count;
}

// For a tile that cannot be sampled in place as a whole. `box` is NULL if it is too far out.
static void sample_near_borders(WarpTile *tile, const Block *box, const PointBounds *bounds) {
    const VolumeWarp *job = tile->job;
    const Points points = points_of(tile, 0, whole_steps(tile->count));
    PointBounds inner = {0};
    Block inner_box;
    bool lends_part = job->lends;
    if (lends_part) {
        inner = job->kernels->survey(&points, &job->interior, tile->leftovers);
        lends_part = !holds_no_point(&inner) && taps_within(job, &inner, &inner_box) && can_lend(tile, inner_box) &&
                     take_route("volume.in_place", true);
    }
    if (!lends_part)
        memset(tile->leftovers, 0xFF, sizeof tile->leftovers);
    const double patching = patching_cycles(job, count_leftovers(tile));
    const double staging = box ? staging_cycles(tile, *box) : INFINITY;
    if (isfinite(staging) && take_route("volume.brick", staging < patching)) {
        const Taps taps = stage(tile, *box);
        sample_points(tile, &taps, *box, bounds);
        return;
    }
    if (lends_part) {
        const Taps taps = lend(tile, inner_box);
        sample_points(tile, &taps, inner_box, &inner);
    }
    note_route("volume.patches");
    sample_leftovers(tile);
}

INLINE void fill_holes_of(WarpTile *tile, ptrdiff_t bytes) {
    const Items results = tile->job->results;
    for (int first = 0; first < tile->count; first += VOXEL_STEP)
        for (uint32_t bits = tile->holes[first / VOXEL_STEP]; bits; bits &= bits - 1)
            memcpy(tile->results + (first + lowest_bit(bits)) * bytes, results.fill, (size_t)bytes);
}

static void sample_by_points(WarpTile *tile) {
    const VolumeWarp *job = tile->job;
    const Points points = points_of(tile, 0, whole_steps(tile->count));
    const PointBounds bounds = job->kernels->survey(&points, &job->reach, tile->holes);
    if (holds_no_point(&bounds)) {
        fill_tile(tile);
        return;
    }
    Block box;
    const bool has_box = taps_within(job, &bounds, &box);
    if (has_box && can_lend(tile, box) && take_route("volume.in_place", true)) {
        const Taps taps = lend(tile, box);
        sample_points(tile, &taps, box, &bounds);
    } else {
        sample_near_borders(tile, has_box ? &box : NULL, &bounds);
    }
#define FILL_HOLES(bytes) fill_holes_of(tile, bytes)
    SWITCH_PIXEL_BYTES(job->results.bytes, FILL_HOLES)
}

void warp_tile(WarpTile *tile, bool has_points) {
    const VolumeWarp *job = tile->job;
    if (tile->matrix)
        find_matrix_terms(tile);
    const bool is_sampled = tile->matrix && sample_by_terms(tile);
    if (!is_sampled) {
        if (!has_points)
            locate_points(tile);
        sample_by_points(tile);
    }
    const View results =
        packed_view(tile->results, tile->block.size, job->order, job->results.type, job->results.bytes);
    transfer(&tile->transfer, results, block_of(tile->output, tile->block));
}
