// Decides what holds for a whole resize. Its arithmetic follows from the types and the whole shapes alone.
#include "api/runtime.h"
#include "volume/resize.h"

// ---- What decides the bytes

// The sums that passes in this order make, where a tap along the last axis costs more: it must be brought into a lane.
static double cost_of(const VolumeResize *job, const int order[3]) {
    // The middle axis is never the fastest in C or Fortran order, so it goes first where that is nearly as good.
    static const double tap_costs[3] = {1.25, 1, 3};
    double voxels = voxels_in(job->call->source_shape), cost = 0;
    for (int pass = 0; pass < 3; pass++) {
        const ResizeAxis *axis = &job->axes[order[pass]];
        voxels /= axis->scale;
        cost += axis->filter.kind == NEAREST_FILTER ? 0 : voxels * (tap_costs[order[pass]] * (double)axis->taps + 1);
    }
    return cost;
}

static void plan_passes(VolumeResize *job) {
    static const int orders[6][3] = {{2, 1, 0}, {1, 2, 0}, {1, 0, 2}, {0, 1, 2}, {2, 0, 1}, {0, 2, 1}};
    const int *best = orders[0];
    for (int i = 1; i < 6; i++)
        best = cost_of(job, orders[i]) < cost_of(job, best) ? orders[i] : best;
    for (int pass = 0; pass < 3; pass++) {
        job->pass_axes[job->passes] = best[pass];
        job->passes += job->axes[best[pass]].filter.kind != NEAREST_FILTER;
    }
}

static void plan_arithmetic(VolumeResize *job) {
    enum {
        MOST_SINGLE_TAPS = 64,         // of all passes: each float32 addition may cost uint16 a 512th of a level
        MOST_SINGLE_CHANNELS = 1 << 24 // whose indices float32 holds
    };
    const pyacl_volume_resize *call = job->call;
    const pyacl_volumes *volumes = &call->volumes;
    job->value_type = call->channels ? volumes->source.type : volumes->output.type;
    ptrdiff_t taps = 0;
    for (int axis = 0; axis < 3; axis++) {
        job->axes[axis] =
            volume_axis(call->source_shape[axis], call->output_shape[axis], volumes->interpolation, call->antialias);
        taps += job->axes[axis].taps;
    }
    plan_passes(job);
    job->picks = job->passes == 0;
    job->single = is_single(job->value_type) && taps <= MOST_SINGLE_TAPS && !volumes->nodata &&
                  call->channels <= MOST_SINGLE_CHANNELS;
    if (volumes->nodata && !job->picks)
        job->nodata = load_number(volumes->nodata, job->value_type);
}

// ---- What does not

// Buffers take the order of the larger side, so that only the smaller may have to be transposed.
static Order buffer_order(const VolumeResize *job) {
    const View *output = &job->call->volumes.output;
    return working_order(voxels_in(job->source.shape) > voxels_in(output->shape) ? &job->source : output);
}

static void plan_tiles(VolumeResize *job) {
    enum { MOST_SOURCE_VOXELS = 1 << 20 }; // of a tile, so that a strong shrink has tiles for several threads
    const pyacl_volumes *volumes = &job->call->volumes;
    const ptrdiff_t *shape = volumes->output.shape;
    const int result_buffers = job->call->channels || volumes->nodata ? 3 : 1;
    job->buffer_bytes = ARENA_BYTES / (PASS_BUFFERS + result_buffers) / CACHE_LINE * CACHE_LINE;
    const ptrdiff_t item_bytes =
        job->picks && !job->call->channels ? volumes->output.item_bytes : type_bytes(real_type(job->single));
    double voxels = (double)(job->buffer_bytes / item_bytes - VOXEL_STEP), shrink = 1;
    for (int axis = 0; axis < 3; axis++)
        shrink *= job->axes[axis].stretch;
    voxels = fmin(voxels, MOST_SOURCE_VOXELS / shrink);

    // Rows are as long as they can be, and the other two sides are alike, which leaves tiles the fewest shared taps.
    const Order order = job->order;
    const int shorter = shape[order.slow] < shape[order.middle] ? order.slow : order.middle;
    const int axes[3] = {order.fast, shorter, order.slow + order.middle - shorter};
    for (int i = 0; i < 3; i++) {
        const int axis = axes[i];
        const ptrdiff_t most = clamp((ptrdiff_t)(i == 1 ? sqrt(voxels) : voxels), 1, most_outputs(&job->axes[axis]));
        job->tile_size[axis] = ceil_div(shape[axis], ceil_div(shape[axis], most));
        voxels /= (double)job->tile_size[axis];
    }
    job->tiles = tiles_over(shape, job->tile_size);
}

void plan_volume_resize(const pyacl_volume_resize *call, View source, VolumeResize *job) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    *job = (VolumeResize){.call = call, .isa = active_isa(), .source = source, .channel_stride = call->channel_stride};
    job->kernels = &volume_kernels[job->isa];
    plan_arithmetic(job);
    job->order = buffer_order(job);
    plan_tiles(job);
    pyacl_restore_float_mode(float_mode);
}
