// The taps and weights of a volume's resize. But for the B-spline's, they are those of an image.
#include "api/runtime.h"
#include "base/pool.h"
#include "volume/resize.h"
#include "volume/spline.h"

ResizeAxis volume_axis(ptrdiff_t size, ptrdiff_t length, pyacl_interpolation interpolation, bool antialias) {
    const pyacl_span span = {.start = 0, .stop = (double)size, .length = length};
    const Filter *filter = filter_for(size == length ? PYACL_NEAREST : interpolation);
    return resize_axis(&span, size, filter, antialias && interpolation != PYACL_BSPLINE3);
}

ptrdiff_t most_outputs(const ResizeAxis *axis) {
    return is_long(axis) ? MOST_ROW : min_of(MOST_ROW, AXIS_WEIGHTS / axis->taps);
}

// The edge repeats, so a coefficient beyond it is a mix of the last two, which take its weight.
static TapRange weigh_spline(const ResizeAxis *axis, ptrdiff_t output, double *weights) {
    const double x = (double)(2 * output + 1) * (double)axis->size / (double)(2 * axis->span.length) - 0.5;
    const ptrdiff_t first_tap = (ptrdiff_t)floor(x) - taps_before(MAX_TAPS);
    const TapRange range = {.first = clamp(first_tap, 0, axis->size - axis->taps), .count = axis->taps};
    memset(weights, 0, (size_t)range.count * sizeof *weights);
    for (ptrdiff_t tap = first_tap; tap < first_tap + MAX_TAPS; tap++) {
        const ptrdiff_t edge = clamp(tap, 0, axis->size - 1), inward = clamp(tap < 0 ? 1 : edge - 1, 0, axis->size - 1);
        const double weight = filter_weight(&axis->filter, (double)tap - x);
        const double share = spline_share(magnitude(tap - edge), true);
        weights[edge - range.first] += weight * (1 - share);
        if (tap != edge)
            weights[inward - range.first] += weight * share;
    }
    return range;
}

void find_axis_taps(const ResizeAxis *axis, ptrdiff_t first_output, ptrdiff_t outputs, TapTable *room, AxisTaps *taps) {
    assert(outputs <= most_outputs(axis));
    if (taps->first_output == first_output && taps->outputs == outputs)
        return;
    taps->first_output = first_output;
    taps->outputs = outputs;
    if (is_long(axis) || axis->filter.kind == BSPLINE_FILTER) {
        for (ptrdiff_t i = 0; i < outputs; i++)
            taps->ranges[i] = is_long(axis) ? long_range(axis, first_output + i)
                                            : weigh_spline(axis, first_output + i, taps->weights + i * axis->taps);
        return;
    }
    fill_tap_table(room, axis, first_output, outputs);
    memcpy(taps->ranges, room->ranges, (size_t)outputs * sizeof *taps->ranges);
    if (axis->filter.kind != NEAREST_FILTER)
        memcpy(taps->weights, room->weights, (size_t)(outputs * axis->taps) * sizeof *taps->weights);
}

Block taps_of_block(const VolumeTile *tile, Block block, int axis) {
    const TapRange *ranges = tile->taps[axis].ranges + (block.start[axis] - tile->taps[axis].first_output);
    ptrdiff_t first = PTRDIFF_MAX, end = 0;
    for (ptrdiff_t i = 0; i < block.size[axis]; i++) {
        first = min_of(first, ranges[i].first);
        end = max_of(end, ranges[i].first + ranges[i].count);
    }
    block.start[axis] = first;
    block.size[axis] = end - first;
    return block;
}

const AcrossFilter *arrange_across(VolumeTile *tile, Block block) {
    const int axis = tile->job->order.fast;
    const AxisTaps *taps = &tile->taps[axis];
    AcrossTaps *across = &tile->across;
    const ptrdiff_t outputs = block.size[axis], skipped = block.start[axis] - taps->first_output;
    if (across->first_output == block.start[axis] && across->outputs == outputs)
        return &across->filter;
    across->first_output = block.start[axis];
    across->outputs = outputs;
    const pyacl_type type = real_type(tile->job->single);
    const ptrdiff_t most = tile->job->axes[axis].taps, first = taps_of_block(tile, block, axis).start[axis];
    uint8_t *weights = (uint8_t *)across->weights;
    across->filter = (AcrossFilter){.offsets = across->offsets,
                                    .weights = weights,
                                    .taps = most <= 2 ? 2 : (int)round_up(most, 4),
                                    .single = tile->job->single};
    for (ptrdiff_t i = 0; i < outputs; i++) {
        const TapRange range = taps->ranges[skipped + i];
        across->offsets[i] = (int32_t)((range.first - first) * type_bytes(type));
        for (ptrdiff_t tap = 0; tap < across->filter.taps; tap++)
            store_number(weights + (tap * outputs + i) * type_bytes(type), type,
                         tap < range.count ? taps->weights[(skipped + i) * most + tap] : 0);
    }
    return &across->filter;
}

// ---- For callers that resize in parts

typedef struct {
    ResizeAxis axis;
    int64_t *first, *stop;
} TapListing;

static void list_taps(const void *shared, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const TapListing *listing = shared;
    VolumeTile *tile = scratch;
    AxisTaps *taps = &tile->taps[0];
    taps->outputs = 0;
    for (ptrdiff_t first = begin; first < end; first += taps->outputs) {
        find_axis_taps(&listing->axis, first, min_of(most_outputs(&listing->axis), end - first), &tile->table, taps);
        for (ptrdiff_t i = 0; i < taps->outputs; i++) {
            listing->first[first + i] = taps->ranges[i].first;
            listing->stop[first + i] = taps->ranges[i].first + taps->ranges[i].count;
        }
    }
}

bool pyacl_volume_taps(ptrdiff_t size, ptrdiff_t length, pyacl_interpolation interpolation, bool antialias,
                       int64_t *first, int64_t *stop) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    const TapListing listing = {
        .axis = volume_axis(size, length, interpolation, antialias), .first = first, .stop = stop};
    pyacl_restore_float_mode(float_mode);
    return parallel_for(list_taps, &listing, length, 0);
}
