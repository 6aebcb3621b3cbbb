// Enlarges a source whose rows cross those of the output, as a Fortran array's do. A tile would take only a few items
// from each cache line, so whole slabs of the source are transposed first, and each is resized as a part of the call.
#include "base/memory.h"
#include "base/routes.h"
#include "volume/resize.h"

enum { SLAB_BYTES = 4 << 20 }; // well within the 16 MiB that a call may use

// At least the source voxels that `outputs` neighbours read along an axis. The extra ones are for rounding.
static ptrdiff_t slab_length(const VolumeResize *job, int axis, ptrdiff_t outputs) {
    const ResizeAxis *along = &job->axes[axis];
    return min_of((ptrdiff_t)((double)(outputs - 1) * along->scale + 2 * along->reach) + 3, job->source.shape[axis]);
}

static double slab_bytes(const VolumeResize *job, const ptrdiff_t size[3]) {
    double bytes = (double)(job->source.item_bytes * max_of(job->call->channels, 1));
    for (int axis = 0; axis < 3; axis++)
        bytes *= (double)slab_length(job, axis, size[axis]);
    return bytes;
}

// The rows of both sides stay whole for as long as they can. Those of the source run along `run`.
static int axis_to_cut(const VolumeResize *job, int run, const ptrdiff_t size[3]) {
    enum { THINNEST = 16 }; // outputs, below which neighbouring slabs would share much of their source
    const int other = 3 - run - job->order.fast;
    if (size[other] > THINNEST)
        return other;
    const bool keeps_lines =
        size[run] > 1 && slab_length(job, run, size[run] / 2) * job->source.item_bytes >= CACHE_LINE;
    return keeps_lines ? run : job->order.fast;
}

bool plan_slabs(const VolumeResize *job, ptrdiff_t size[3]) {
    const int run = memory_order(&job->source).fast;
    if (run == job->order.fast)
        return false;
    memcpy(size, job->call->volumes.output.shape, 3 * sizeof *size);
    const bool outgrows_cache = slab_bytes(job, size) > ARENA_BYTES;
    while (slab_bytes(job, size) > SLAB_BYTES) {
        const int axis = axis_to_cut(job, run, size);
        if (size[axis] == 1)
            return false;
        size[axis] = ceil_div(size[axis], 2);
    }
    return take_route("volume.slabs", outgrows_cache);
}

// Where in the job's source the slab for a block of the output lies.
static Block slab_under(const VolumeResize *job, Block block) {
    const pyacl_volumes *volumes = &job->call->volumes;
    for (int axis = 0; axis < 3; axis++) {
        const ResizeAxis *along = &job->axes[axis];
        const double centre = ((double)(volumes->output_origin[axis] + block.start[axis]) + 0.5) * along->scale;
        const ptrdiff_t first = (ptrdiff_t)(centre - along->reach - 0.5) - volumes->source_origin[axis];
        block.size[axis] = slab_length(job, axis, block.size[axis]);
        block.start[axis] = clamp(first, 0, job->source.shape[axis] - block.size[axis]);
    }
    return block;
}

static bool resize_slab(const VolumeResize *job, VolumeOffsets offsets, Block block, uint8_t *room) {
    const Block slab = slab_under(job, block);
    const View from = block_of(moved_by(job->source, offsets.source), slab);
    pyacl_volume_resize part = *job->call;
    View *to = &part.volumes.source;
    *to = packed_view(room, slab.size, job->order, from.type, from.item_bytes);
    to->swapped = from.swapped;
    part.channel_stride = product_of(slab.size) * from.item_bytes;
    part.volumes.output = block_of(moved_by(part.volumes.output, offsets.output), block);
    part.volumes.leading_rank = 0;
    pyacl_axis axes[4] = {[3] = {.length = max_of(part.channels, 1),
                                 .src_stride = job->channel_stride,
                                 .dst_stride = part.channel_stride}};
    for (int axis = 0; axis < 3; axis++) {
        axes[axis] =
            (pyacl_axis){.length = slab.size[axis], .src_stride = from.strides[axis], .dst_stride = to->strides[axis]};
        part.volumes.source_origin[axis] += slab.start[axis];
        part.volumes.output_origin[axis] += block.start[axis];
    }
    VolumeResize part_job;
    plan_volume_resize(&part, *to, &part_job);
    return pyacl_copy(from.data, room, from.item_bytes, axes, 4, false) && run_volume_resize(&part_job, 1);
}

bool resize_by_slabs(const VolumeResize *job, const ptrdiff_t size[3]) {
    const pyacl_volumes *volumes = &job->call->volumes;
    const ptrdiff_t slabs = tiles_over(volumes->output.shape, size);
    uint8_t *room = allocate_large((size_t)slab_bytes(job, size) + CACHE_LINE);
    bool succeeded = room != NULL;
    for (ptrdiff_t i = 0; succeeded && i < slabs * volume_count(volumes); i++) {
        const Block block = tile_at(volumes->output.shape, size, job->order, i % slabs);
        succeeded = resize_slab(job, volume_offsets(volumes, i / slabs), block, line_aligned(room));
    }
    free(room);
    return succeeded;
}
