// Spreads the tiles of a warp over the pool.
#include "volume/warp.h"
#include "base/pool.h"
#include "volume/spline.h"

_Static_assert(sizeof(WarpTile) <= SCRATCH_BYTES, "a tile lives in the pool's scratch memory");

static void warp_tiles(const void *shared, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const VolumeWarp *job = shared;
    const pyacl_volumes *volumes = &job->call->volumes;
    // Volumes that share maps take each tile in turn, and read its maps once.
    const bool by_place = !job->call->matrices && job->volumes > 1;
    const bool has_coefficients = job->sampler.filter.kind == BSPLINE_FILTER;
    WarpTile *tile = scratch;
    tile->job = job;
    tile->transfer.isa = job->isa;
    for (ptrdiff_t item = begin; item < end; item++) {
        const ptrdiff_t volume = by_place ? item % job->volumes : item / job->tiles;
        const ptrdiff_t place = by_place ? item / job->volumes : item % job->tiles;
        const VolumeOffsets offsets = volume_offsets(volumes, job->first_volume + volume);
        tile->source = moved_by(job->source, has_coefficients ? 0 : offsets.source);
        tile->output = moved_by(volumes->output, offsets.output);
        tile->matrix = job->call->matrices ? job->call->matrices + offsets.matrix / (ptrdiff_t)sizeof(double) : NULL;
        tile->block = tile_at(tile->output.shape, job->tile_size, job->tile_order, place);
        tile->count = (int)product_of(tile->block.size);
        tile->has_next = place + 1 < job->tiles;
        if (tile->has_next)
            tile->next = tile_at(tile->output.shape, job->tile_size, job->tile_order, place + 1);
        warp_tile(tile, by_place && volume > 0 && item > begin);
    }
}

static bool run_warp(const pyacl_volume_warp *call, View source, ptrdiff_t first_volume, ptrdiff_t volumes) {
    VolumeWarp job;
    plan_volume_warp(call, source, &job);
    job.first_volume = first_volume;
    job.volumes = volumes;
    const int taps = job.sampler.filter.taps;
    const double nanoseconds =
        voxels_in(call->volumes.output.shape) * (double)volumes * (0.5 + taps * taps * taps / 12.0);
    return parallel_for(warp_tiles, &job, job.tiles * volumes, nanoseconds);
}

// One volume at a time, so that there is one copy of coefficients.
static bool warp_splines(const pyacl_volume_warp *call) {
    const pyacl_volumes *volumes = &call->volumes;
    Prefilter prefilter = {.fill = load_number(call->fill, volumes->output.type)};
    for (int axis = 0; axis < 3; axis++) {
        prefilter.rules[axis] = border_rule(call->borders[axis], volumes->source.shape[axis]);
        prefilter.filters[axis] = true;
    }
    uint8_t *block =
        allocate_coefficients(&volumes->source, 1, is_single(volumes->output.type), &prefilter.coefficients);
    bool succeeded = block != NULL;
    for (ptrdiff_t volume = 0; succeeded && volume < volume_count(volumes); volume++) {
        const View source = moved_by(volumes->source, volume_offsets(volumes, volume).source);
        const bool is_ready = source.data == prefilter.source.data;
        prefilter.source = source;
        succeeded = (is_ready || run_prefilter(&prefilter)) && run_warp(call, prefilter.coefficients, volume, 1);
    }
    free(block);
    return succeeded;
}

bool pyacl_warp_volumes(const pyacl_volume_warp *call) {
    if (call->volumes.interpolation == PYACL_BSPLINE3)
        return warp_splines(call);
    return run_warp(call, call->volumes.source, 0, volume_count(&call->volumes));
}
