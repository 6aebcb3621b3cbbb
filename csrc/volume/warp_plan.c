// Decides what holds for a whole warp: types, limits and the shape of its tiles.
#include "api/runtime.h"
#include "volume/spline.h"
#include "volume/warp.h"

#include <float.h>

// ---- Types

INLINE bool blends(const Filter *filter) { return filter->kind != NEAREST_FILTER && filter->kind != LABEL_FILTER; }

// Copies a value of the output's type to one of `type`.
static void cast_value(const View *output, const uint8_t *value, pyacl_type type, uint8_t *dst) {
    if (type == output->type)
        memcpy(dst, value, (size_t)output->item_bytes);
    else
        store_number(dst, type, load_number(value, output->type));
}

static Items items_of(const pyacl_volume_warp *call, pyacl_type type) {
    const View *output = &call->volumes.output;
    Items items = {.type = type, .bytes = type == output->type ? output->item_bytes : type_bytes(type)};
    cast_value(output, call->fill, type, items.fill);
    return items;
}

static void plan_types(VolumeWarp *job) {
    const pyacl_volumes *volumes = &job->call->volumes;
    const Filter *filter = filter_for(volumes->interpolation);
    const pyacl_type stored = job->source.type, wanted = volumes->output.type;
    const bool single = is_single(wanted) || filter->kind == LABEL_FILTER;
    const pyacl_type result = blends(filter) ? real_type(single) : wanted;
    const bool is_readable = stored == result || (blends(filter) && single && is_single(stored));
    job->results = items_of(job->call, result);
    job->brick = items_of(job->call, is_readable && stored == wanted ? stored : result);
    job->fractions = filter->kind == NEAREST_FILTER ? NO_FRACTIONS : single ? SINGLE_FRACTIONS : DOUBLE_FRACTIONS;
    job->sampler = (Sampler){.filter = *filter, .item_bytes = job->results.bytes};
    if (volumes->nodata) {
        cast_value(&volumes->output, volumes->nodata, result, job->nodata);
        job->sampler.nodata = job->nodata;
    }

    job->source_order = memory_order(&job->source);
    const ptrdiff_t item_bytes = job->source.item_bytes;
    const bool has_runs = filter->taps == 1 || job->source.strides[job->source_order.fast] == item_bytes;
    job->lends = is_readable && has_runs && !job->source.swapped;
    job->overread = filter->taps == 1 ? 0 : max_of(4 / item_bytes - filter->taps, 0);
}

// ---- Limits

// Sets one axis to the points from `low` up to `end`, which is left out.
static void limit_axis(PointBounds *bounds, int axis, double low, double end, bool single) {
    if (!single) {
        bounds->lowest[axis] = fmax(low, -DBL_MAX);
        bounds->highest[axis] = nextafter(end, -INFINITY);
        return;
    }
    const float lowest = (float)fmax(low, -FLT_MAX), highest = (float)end;
    bounds->lowest[axis] = lowest < low ? nextafterf(lowest, INFINITY) : lowest;
    bounds->highest[axis] = highest < end ? highest : nextafterf(highest, -INFINITY);
}

static void plan_limits(VolumeWarp *job) {
    const int taps = job->sampler.filter.taps;
    const double margin = job->sampler.filter.kind == BSPLINE_FILTER ? SPLINE_REACH : 0;
    const double before = taps == 1 ? -0.5 : taps_before(taps), after = taps == 1 ? 0.5 : taps_after(taps);
    for (int axis = 0; axis < 3; axis++) {
        const BorderRule rule = job->rules[axis] = border_rule(job->call->borders[axis], job->source.shape[axis]);
        const double length = (double)rule.length;
        const double overread = axis == job->source_order.fast ? (double)job->overread : 0;
        limit_axis(&job->interior, axis, before, length - after - overread, job->single_points);
        if (rule.cuts_off)
            limit_axis(&job->reach, axis, -0.5, length - 0.5, job->single_points);
        else if (leaves_outside(&rule))
            limit_axis(&job->reach, axis, -after - margin, length + before + margin, job->single_points);
        else
            limit_axis(&job->reach, axis, -INFINITY, INFINITY, job->single_points);
    }
}

INLINE bool is_negative_zero(double value) { return value == 0 && signbit(value); }

// A blend loses the sign of a zero, and negative lobes make NaN of infinity.
static bool blends_to_fill(const VolumeWarp *job) {
    if (!blends(&job->sampler.filter))
        return true;
    const double fill = load_number(job->results.fill, job->results.type);
    const bool has_odd_nodata = job->sampler.nodata && is_negative_zero(load_number(job->nodata, job->results.type));
    return !isinf(fill) && !is_negative_zero(fill) && !has_odd_nodata;
}

// ---- Tiles

// The cache lines under a box, wherever it begins.
static double lines_under(const View *view, const double size[3]) {
    const Order order = memory_order(view);
    const double spacing = (double)min_of(spacing_of(view, order.fast), CACHE_LINE);
    return size[order.slow] * size[order.middle] * (1 + (size[order.fast] - 1) * spacing / CACHE_LINE);
}

// How far a source coordinate moves with a step along an output axis. Maps are taken to bend the identity a little.
static double slope_of(const VolumeWarp *job, int source_axis, int axis) {
    return job->call->matrices ? fabs(job->call->matrices[4 * source_axis + axis]) : source_axis == axis ? 1 : 0.1;
}

static double lines_per_voxel(const VolumeWarp *job, const ptrdiff_t size[3]) {
    double tile[3], box[3];
    for (int axis = 0; axis < 3; axis++) {
        tile[axis] = (double)size[axis];
        box[axis] = job->sampler.filter.taps;
        for (int along = 0; along < 3; along++)
            box[axis] += slope_of(job, axis, along) * (double)(size[along] - 1);
        box[axis] = fmin(box[axis], (double)job->source.shape[axis]);
    }
    double lines = lines_under(&job->source, box) + lines_under(&job->call->volumes.output, tile);
    for (int axis = 0; axis < 3 && !job->call->matrices && !job->is_coarse; axis++)
        lines += lines_under(&job->call->maps[axis], tile);
    return lines / voxels_in(size);
}

// Under a matrix, a tile's rows run as nearly along the source's as they can. Rows that crossed many planes would meet
// in a few sets of the cache, which costs more than transposing the results.
static Order voxel_order(const VolumeWarp *job) {
    const View *output = &job->call->volumes.output;
    const int run = job->source_order.fast;
    int fast = job->tile_order.fast;
    double along = 2 * slope_of(job, run, fast); // another axis must be clearly better
    for (int axis = 0; axis < 3 && job->call->matrices; axis++) {
        if (slope_of(job, run, axis) > along && output->shape[axis] >= VOXEL_STEP) {
            fast = axis;
            along = slope_of(job, run, axis);
        }
    }
    if (fast == job->tile_order.fast)
        return job->tile_order;
    return (Order){.slow = job->tile_order.fast, .middle = 3 - fast - job->tile_order.fast, .fast = fast};
}

// Doubles a tile along whichever axis leaves it the fewest cache lines per voxel.
static void plan_tiles(VolumeWarp *job) {
    const ptrdiff_t *shape = job->call->volumes.output.shape;
    ptrdiff_t *size = job->tile_size;
    size[0] = size[1] = size[2] = 1;
    const bool streams_maps = !job->call->matrices && !job->is_coarse; // which long rows do at less cost
    size[job->order.fast] = min_of((streams_maps ? 4 : 2) * VOXEL_STEP, shape[job->order.fast]);
    for (int best = 0; best >= 0;) {
        best = -1;
        double fewest = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            ptrdiff_t grown[3] = {size[0], size[1], size[2]};
            grown[axis] = min_of(2 * size[axis], min_of(shape[axis], MOST_ROW));
            const bool fits = grown[axis] > size[axis] && product_of(grown) <= TILE_VOXELS;
            const double lines = fits ? lines_per_voxel(job, grown) : INFINITY;
            best = lines < fewest ? axis : best;
            fewest = fmin(lines, fewest);
        }
        if (best >= 0)
            size[best] = min_of(2 * size[best], min_of(shape[best], MOST_ROW));
    }
    job->tiles = tiles_over(shape, size);
}

void plan_volume_warp(const pyacl_volume_warp *call, View source, VolumeWarp *job) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    const View *output = &call->volumes.output;
    *job = (VolumeWarp){.call = call, .isa = active_isa(), .source = source};
    job->kernels = &volume_kernels[job->isa];
    plan_types(job);
    if (!call->matrices) {
        job->is_coarse = memcmp(call->maps[0].shape, output->shape, sizeof output->shape) != 0;
        job->single_points = !job->is_coarse && !call->relative && job->fractions != DOUBLE_FRACTIONS;
        for (int axis = 0; axis < 3; axis++)
            job->single_points = job->single_points && is_single(call->maps[axis].type);
    }
    plan_limits(job);
    job->blends_to_fill = blends_to_fill(job);
    job->tile_order = job->is_coarse ? C_ORDER : working_order(output);
    job->order = voxel_order(job);
    plan_tiles(job);
    pyacl_restore_float_mode(float_mode);
}
