// Makes a block of a resize, pass by pass, or by picking voxels.
#include "base/routes.h"
#include "volume/resize.h"

// ---- Halving a block that is too large

// The axis whose halves repeat the least work, while rows stay long. The first `passes` passes have been applied.
static int axis_to_halve(const VolumeResize *job, int passes, Block block) {
    enum {
        ROW_WORTH = 16,
        UNSHARED_WORTH = 64
    }; // voxels along a row, and taps that halves do not share, count so much
    int best = -1;
    double most = 0;
    for (int axis = 0; axis < 3; axis++) {
        double length = (double)block.size[axis] * UNSHARED_WORTH;
        for (int pass = 0; pass < passes; pass++)
            if (job->pass_axes[pass] == axis)
                length = (double)block.size[axis] * job->axes[axis].scale / (double)job->axes[axis].taps;
        if (axis == job->order.fast)
            length = fmin(length, (double)block.size[axis] / (ROW_WORTH * ROW_WORTH));
        if (block.size[axis] > 1 && length > most) {
            best = axis;
            most = length;
        }
    }
    assert(best >= 0);
    return best;
}

typedef struct {
    Block block;
    View dst;
} Half;

static Half half_of(Block block, View dst, int axis, int half) {
    const ptrdiff_t start = half ? block.size[axis] / 2 : 0,
                    size = half ? block.size[axis] - start : block.size[axis] / 2;
    block.start[axis] += start;
    block.size[axis] = size;
    return (Half){.block = block, .dst = slice_of(dst, axis, start, size)};
}

// ---- Passes

// Whether the source's values must be rounded to float32, though the passes work in float64.
INLINE bool is_narrowed(const VolumeTile *tile) {
    return tile->job->value_type == PYACL_F32 && !tile->job->single && !is_single(tile->source.type);
}

// `dst` is packed.
static void read_source(VolumeTile *tile, Block block, View dst) {
    if (is_narrowed(tile)) {
        transfer(&tile->transfer, source_block(tile, block),
                 packed_reals(dst.data, block.size, tile->job->order, true));
        for (ptrdiff_t i = product_of(block.size) - 1; i >= 0; i--)
            store_number(dst.data + 8 * i, PYACL_F64, load_number(dst.data + 4 * i, PYACL_F32));
    } else {
        transfer(&tile->transfer, source_block(tile, block), dst);
    }
    if (tile->field != VALUES)
        take_field(tile, dst);
}

// The rows along `fast` of two views that follow each other along `axis`.
static Rows rows_along(const View *from, const View *to, int axis, int fast) {
    return (Rows){.src = from->data,
                  .dst = to->data,
                  .rows = to->shape[axis],
                  .src_stride = from->strides[axis],
                  .dst_stride = to->strides[axis],
                  .length = to->shape[fast]};
}

static void pass_across(VolumeTile *tile, Block block, View from, View to) {
    const Order order = tile->job->order;
    const AcrossFilter *filter = arrange_across(tile, block);
    Rows rows = rows_along(&from, &to, order.middle, order.fast);
    const bool planes_follow = to.strides[order.slow] == rows.rows * rows.dst_stride;
    const ptrdiff_t planes = planes_follow ? 1 : to.shape[order.slow];
    rows.rows *= to.shape[order.slow] / planes;
    for (ptrdiff_t plane = 0; plane < planes; plane++) {
        rows.src = from.data + plane * from.strides[order.slow];
        rows.dst = to.data + plane * to.strides[order.slow];
        tile->job->kernels->sum_across(&rows, filter);
    }
}

// `from` begins at `first_tap`.
static void pass_down(VolumeTile *tile, int axis, Block block, ptrdiff_t first_tap, View from, View to) {
    const VolumeResize *job = tile->job;
    const AxisTaps *taps = &tile->taps[axis];
    Rows rows = rows_along(&from, &to, 3 - axis - job->order.fast, job->order.fast);
    const ptrdiff_t row_bytes = rows.length * to.item_bytes;
    if (rows.src_stride == row_bytes && rows.dst_stride == row_bytes) {
        rows.length *= rows.rows;
        rows.rows = 1;
    }
    for (ptrdiff_t i = 0; i < block.size[axis]; i++) {
        const ptrdiff_t output = block.start[axis] + i - taps->first_output;
        const DownFilter filter = {.weights = taps->weights + output * job->axes[axis].taps,
                                   .taps = (int)taps->ranges[output].count,
                                   .tap_stride = from.strides[axis],
                                   .single = job->single};
        rows.src = from.data + (taps->ranges[output].first - first_tap) * from.strides[axis];
        rows.dst = to.data + i * to.strides[axis];
        if (axis == job->pass_axes[job->passes - 1])
            prefetch_share(&tile->upcoming);
        job->kernels->sum_down(&rows, &filter);
    }
}

// A sum across reads beyond its rows, and so never reads the source itself.
static bool reads_in_place(const VolumeTile *tile, int axis, pyacl_type type) {
    const VolumeResize *job = tile->job;
    const bool holds_field = tile->source.type == type && tile->field == VALUES && !is_narrowed(tile);
    return holds_field && axis != job->order.fast && has_packed_rows(&tile->source, job->order.fast) &&
           take_route("volume.rows_in_place", true);
}

void run_passes(VolumeTile *tile, int passes, Block block, View dst) {
    const VolumeResize *job = tile->job;
    if (passes == 0) {
        read_source(tile, block, dst);
        return;
    }
    const int axis = job->pass_axes[passes - 1];
    const bool has_long_filter = is_long(&job->axes[axis]);
    const Block needed = taps_of_block(tile, block, axis);
    const bool in_place = passes == 1 && reads_in_place(tile, axis, dst.type);
    const bool fits = has_long_filter
                          ? product_of(block.size) <= long_block_voxels(job)
                          : in_place || voxels_in(needed.size) * (double)dst.item_bytes <= (double)job->buffer_bytes;
    if (!fits) {
        note_route("volume.halved");
        const int halved = axis_to_halve(job, passes, block);
        for (int i = 0; i < 2; i++) {
            const Half half = half_of(block, dst, halved, i);
            run_passes(tile, passes, half.block, half.dst);
        }
    } else if (has_long_filter) {
        note_route("volume.long_filter");
        run_long_pass(tile, passes, block, dst);
    } else {
        const View from = in_place ? source_block(tile, needed)
                                   : packed_reals(buffer_of(tile, passes - 1), needed.size, job->order, job->single);
        if (!in_place)
            run_passes(tile, passes - 1, needed, from);
        if (axis == job->order.fast)
            pass_across(tile, block, from, dst);
        else
            pass_down(tile, axis, block, needed.start[axis], from, dst);
    }
}

// ---- Nearest

// `from` holds the block `needed` of the source.
static void pick_rows(VolumeTile *tile, Block block, Block needed, View from, View to) {
    const Order order = tile->job->order;
    ptrdiff_t offsets[3][MOST_ROW];
    int32_t columns[MOST_ROW];
    for (int axis = 0; axis < 3; axis++) {
        const TapRange *ranges = tile->taps[axis].ranges + (block.start[axis] - tile->taps[axis].first_output);
        for (ptrdiff_t i = 0; i < block.size[axis]; i++)
            offsets[axis][i] = (ranges[i].first - needed.start[axis]) * from.strides[axis];
    }
    for (ptrdiff_t x = 0; x < block.size[order.fast]; x++)
        columns[x] = (int32_t)offsets[order.fast][x];
    const Picks picks = {.offsets = columns,
                         .row_offsets = offsets[order.middle],
                         .plane_offsets = offsets[order.slow],
                         .planes = block.size[order.slow],
                         .dst_plane_stride = to.strides[order.slow],
                         .item_bytes = to.item_bytes};
    const Rows rows = rows_along(&from, &to, order.middle, order.fast);
    tile->job->kernels->pick_across(&rows, &picks);
}

void pick_block(VolumeTile *tile, Block block, View dst) {
    const VolumeResize *job = tile->job;
    Block needed = block;
    for (int axis = 0; axis < 3; axis++)
        needed = taps_of_block(tile, needed, axis);
    const View source = source_block(tile, needed);
    const bool is_readable = source.type == dst.type && has_packed_rows(&source, job->order.fast) &&
                             needed.size[job->order.fast] * source.item_bytes <= INT32_MAX;
    if (is_readable && take_route("volume.rows_in_place", true)) {
        pick_rows(tile, block, needed, source, dst);
    } else if (voxels_in(needed.size) * (double)dst.item_bytes <= (double)(PASS_BUFFERS * job->buffer_bytes)) {
        const View staged = packed_view(buffer_of(tile, 0), needed.size, job->order, dst.type, dst.item_bytes);
        transfer(&tile->transfer, source, staged);
        pick_rows(tile, block, needed, staged, dst);
    } else {
        const int halved = axis_to_halve(job, 0, block);
        for (int i = 0; i < 2; i++) {
            const Half half = half_of(block, dst, halved, i);
            pick_block(tile, half.block, half.dst);
        }
    }
}
