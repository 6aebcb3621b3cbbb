// Spreads the tiles of a resize over the pool, and takes each from the passes to the output.
#include "volume/resize.h"
#include "base/pool.h"
#include "base/routes.h"
#include "volume/spline.h"

_Static_assert(sizeof(VolumeTile) <= SCRATCH_BYTES, "a tile lives in the pool's scratch memory");

// Starts to ask for about the voxels of `source` under a block of the output, unless they would crowd the cache.
static void expect_source(VolumeTile *tile, View source, Block block) {
    const VolumeResize *job = tile->job;
    tile->upcoming = (BlockPrefetcher){0};
    if (job->picks)
        return;
    const ptrdiff_t shares = block.size[job->pass_axes[job->passes - 1]];
    double start[3];
    for (int axis = 0; axis < 3; axis++) {
        const ResizeAxis *along = &job->axes[axis];
        start[axis] = ((double)block.start[axis] + 0.5) * along->scale - (double)(along->taps - 1) / 2 -
                      (double)job->call->volumes.source_origin[axis];
        block.size[axis] = (ptrdiff_t)((double)(block.size[axis] - 1) * along->scale + 0.5) + along->taps;
    }
    const bool is_small = voxels_in(block.size) * (double)source.item_bytes <= (double)job->buffer_bytes;
    if (is_small && place_inside(&source, start, &block)) {
        const View under = block_of(source, block);
        tile->upcoming = block_prefetcher(&under, shares);
    }
}

// Whether a kernel can write to the output itself.
static bool writes_in_place(const VolumeResize *job, const View *output, pyacl_type type) {
    return output->type == type && has_packed_rows(output, job->order.fast) && take_route("volume.direct_output", true);
}

static void resize_block(VolumeTile *tile, Block block, View output) {
    const VolumeResize *job = tile->job;
    if (job->call->volumes.nodata && !job->picks) {
        transfer(&tile->transfer, resize_around_nodata(tile, block), output);
        return;
    }
    uint8_t *buffer = buffer_of(tile, PASS_BUFFERS);
    const View results = job->picks ? packed_view(buffer, block.size, job->order, output.type, output.item_bytes)
                                    : packed_reals(buffer, block.size, job->order, job->single);
    const bool is_direct = writes_in_place(job, &output, results.type);
    if (job->picks)
        pick_block(tile, block, is_direct ? output : results);
    else
        run_passes(tile, job->passes, block, is_direct ? output : results);
    if (!is_direct)
        transfer(&tile->transfer, results, output);
}

// ---- Argmax

// One channel's results, as the values that a resized volume would hold.
static void resize_channel(VolumeTile *tile, ptrdiff_t channel, Block block, View results) {
    const VolumeResize *job = tile->job;
    if (channel + 1 < job->call->channels)
        expect_source(tile, moved_by(tile->source, job->channel_stride), block);
    if (job->picks) {
        pick_block(tile, block, results);
        return;
    }
    run_passes(tile, job->passes, block, results);
    if (job->value_type != results.type) {
        const View stored =
            packed_view(buffer_of(tile, 0), block.size, job->order, job->value_type, type_bytes(job->value_type));
        transfer(&tile->transfer, results, stored);
        transfer(&tile->transfer, stored, results);
    }
}

INLINE void store_indices(const uint8_t *reals, uint8_t *dst, ptrdiff_t count, size_t bytes, bool single) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t index = single ? (int32_t)((const float *)reals)[i] : (int64_t)((const double *)reals)[i];
        memcpy(dst + (size_t)i * bytes, &index, bytes); // the low bytes come first
    }
}

static void write_indices(VolumeTile *tile, View indices, View output) {
    if (output.item_bytes < 4) {
        transfer(&tile->transfer, indices, output);
        return;
    }
    const View integers =
        packed_view(buffer_of(tile, 0), indices.shape, tile->job->order, output.type, output.item_bytes);
    if (output.item_bytes == 4)
        store_indices(indices.data, integers.data, product_of(indices.shape), 4, tile->job->single);
    else
        store_indices(indices.data, integers.data, product_of(indices.shape), 8, tile->job->single);
    transfer(&tile->transfer, integers, output);
}

static void argmax_block(VolumeTile *tile, Block block, View output) {
    const VolumeResize *job = tile->job;
    const View scores = packed_reals(buffer_of(tile, PASS_BUFFERS), block.size, job->order, job->single);
    const View best = moved_by(scores, job->buffer_bytes), indices = moved_by(best, job->buffer_bytes);
    Contest contest = {.scores = scores.data,
                       .best = best.data,
                       .indices = indices.data,
                       .values = product_of(block.size),
                       .single = job->single};
    resize_channel(tile, 0, block, best);
    memset(indices.data, 0, (size_t)(contest.values * indices.item_bytes));
    for (ptrdiff_t channel = 1; channel < job->call->channels; channel++) {
        tile->source.data += job->channel_stride;
        resize_channel(tile, channel, block, scores);
        contest.channel = (double)channel;
        job->kernels->keep_best(&contest);
    }
    write_indices(tile, indices, output);
}

// ---- The pool

static void resize_tiles(const void *shared, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const VolumeResize *job = shared;
    const pyacl_volumes *volumes = &job->call->volumes;
    const bool has_coefficients = volumes->interpolation == PYACL_BSPLINE3;
    VolumeTile *tile = scratch;
    tile->job = job;
    tile->field = VALUES;
    tile->transfer.isa = job->isa;
    tile->taps[0].outputs = tile->taps[1].outputs = tile->taps[2].outputs = tile->across.outputs = 0;
    for (ptrdiff_t item = begin; item < end; item++) {
        const VolumeOffsets offsets = volume_offsets(volumes, job->first_volume + item / job->tiles);
        Block block = tile_at(volumes->output.shape, job->tile_size, job->order, item % job->tiles);
        const View output = block_of(moved_by(volumes->output, offsets.output), block);
        tile->source = moved_by(job->source, has_coefficients ? 0 : offsets.source);
        for (int axis = 0; axis < 3; axis++) {
            block.start[axis] += volumes->output_origin[axis];
            find_axis_taps(&job->axes[axis], block.start[axis], block.size[axis], &tile->table, &tile->taps[axis]);
        }
        Block next = tile_at(volumes->output.shape, job->tile_size, job->order, (item + 1) % job->tiles);
        for (int axis = 0; axis < 3; axis++)
            next.start[axis] += volumes->output_origin[axis];
        expect_source(tile, tile->source, next);
        if (job->call->channels)
            argmax_block(tile, block, output);
        else
            resize_block(tile, block, output);
    }
}

bool run_volume_resize(const VolumeResize *job, ptrdiff_t volumes) {
    const double voxels = voxels_in(job->source.shape) + voxels_in(job->call->volumes.output.shape);
    const double nanoseconds = voxels * (double)(volumes * max_of(job->call->channels, 1)) / (job->picks ? 16 : 4);
    return parallel_for(resize_tiles, job, job->tiles * volumes, nanoseconds);
}

// One volume at a time, with all of its channels.
static bool resize_splines(const pyacl_volume_resize *call) {
    const pyacl_volumes *volumes = &call->volumes;
    const ptrdiff_t channels = max_of(call->channels, 1);
    const bool single = is_single(call->channels ? volumes->source.type : volumes->output.type);
    View coefficients;
    uint8_t *block = allocate_coefficients(&volumes->source, channels, single, &coefficients);
    if (!block)
        return false;
    VolumeResize job;
    plan_volume_resize(call, coefficients, &job);
    job.channel_stride = product_of(coefficients.shape) * coefficients.item_bytes;
    Prefilter prefilter = {0};
    for (int axis = 0; axis < 3; axis++) {
        prefilter.rules[axis] = border_rule(PYACL_EDGE, coefficients.shape[axis]);
        prefilter.filters[axis] = job.axes[axis].filter.kind == BSPLINE_FILTER;
    }
    bool succeeded = true;
    for (; succeeded && job.first_volume < volume_count(volumes); job.first_volume++) {
        const ptrdiff_t offset = volume_offsets(volumes, job.first_volume).source;
        for (ptrdiff_t channel = 0; succeeded && channel < channels; channel++) {
            prefilter.source = moved_by(volumes->source, offset + channel * call->channel_stride);
            prefilter.coefficients = moved_by(coefficients, channel * job.channel_stride);
            succeeded = run_prefilter(&prefilter);
        }
        succeeded = succeeded && run_volume_resize(&job, 1);
    }
    free(block);
    return succeeded;
}

bool pyacl_resize_volumes(const pyacl_volume_resize *call) {
    if (call->volumes.interpolation == PYACL_BSPLINE3)
        return resize_splines(call);
    VolumeResize job;
    plan_volume_resize(call, call->volumes.source, &job);
    ptrdiff_t slab_size[3];
    if (plan_slabs(&job, slab_size))
        return resize_by_slabs(&job, slab_size);
    return run_volume_resize(&job, volume_count(&call->volumes));
}
