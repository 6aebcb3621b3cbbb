// Positions here count pixel edges: source pixel j covers [j, j + 1).
#include "tensor/weights.h"

#include <stdlib.h>

// What rounding leaves of a weight that should be zero.
#define NEGLIGIBLE 1e-11

static double half_width(const ResizeAxis *axis) {
    if (axis->interpolation == PYACL_AREA)
        return (axis->scale + 1) / 2;
    return axis->stretch * (axis->interpolation == PYACL_LINEAR ? 1 : 2);
}

ResizeAxis resize_axis(pyacl_span span, ptrdiff_t size, pyacl_interpolation interpolation, bool antialias) {
    const double scale = (span.stop - span.start) / (double)span.length;
    ResizeAxis axis = {span, size, interpolation, antialias, scale, antialias && scale > 1 ? scale : 1, 1};
    if (interpolation != PYACL_NEAREST)
        axis.most_taps = min_of((ptrdiff_t)(2 * half_width(&axis)) + 2, size);
    return axis;
}

static double centre_of(const ResizeAxis *axis, ptrdiff_t output) {
    return axis->span.start +
           (double)(2 * output + 1) * (axis->span.stop - axis->span.start) / (double)(2 * axis->span.length);
}

ptrdiff_t nearest_tap(const ResizeAxis *axis, ptrdiff_t output) {
    const int64_t start = (int64_t)axis->span.start, size = (int64_t)axis->span.stop - start,
                  halves = 2 * axis->span.length;
    if ((double)start == axis->span.start && (double)(start + size) == axis->span.stop && size < INT64_MAX / halves)
        return start + (2 * output + 1) * size / halves;
    return min_of((ptrdiff_t)centre_of(axis, output), axis->size - 1);
}

INLINE double kernel(pyacl_interpolation interpolation, double distance) {
    const double d = fabs(distance), a = interpolation == PYACL_CUBIC ? -0.75 : -0.5;
    if (interpolation == PYACL_LINEAR)
        return d < 1 ? 1 - d : 0;
    return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

INLINE double raw_weight(const ResizeAxis *axis, double centre, ptrdiff_t tap) {
    const double distance = (double)tap + 0.5 - centre;
    double weight;
    if (axis->interpolation == PYACL_AREA) { // the overlap, as a share of the shorter of pixel and footprint
        const double overlap = ((axis->scale + 1) / 2 - fabs(distance)) / (axis->scale < 1 ? axis->scale : 1);
        weight = overlap < 0 ? 0 : overlap < 1 ? overlap : 1;
    } else if (axis->antialias) {
        weight = kernel(axis->interpolation, distance * (1 / axis->stretch));
    } else { // the edge pixels also stand for the taps beyond them
        weight = kernel(axis->interpolation, distance);
        for (int beyond = 1; beyond <= 2 && tap == 0; beyond++)
            weight += kernel(axis->interpolation, distance - beyond);
        for (int beyond = 1; beyond <= 2 && tap == axis->size - 1; beyond++)
            weight += kernel(axis->interpolation, distance + beyond);
    }
    return fabs(weight) > NEGLIGIBLE ? weight : 0;
}

TapRange tap_range(const ResizeAxis *axis, ptrdiff_t output) {
    const double centre = centre_of(axis, output), reach = half_width(axis);
    const ptrdiff_t low = max_of((ptrdiff_t)(centre - reach + 0.5), 0),
                    high = min_of((ptrdiff_t)(centre + reach + 0.5), axis->size);
    TapRange range = {min_of((ptrdiff_t)centre, axis->size - 1), 0, centre, 0};
    double total = 0;
    for (ptrdiff_t tap = low; tap < high; tap++) {
        const double weight = raw_weight(axis, centre, tap);
        if (weight != 0) {
            range.first = range.count ? range.first : tap;
            range.count = tap - range.first + 1, total += weight;
        }
    }
    range.norm = range.count > 1 ? 1 / total : 0;
    range.count = max_of(range.count, 1);
    return range;
}

void tap_weights(const ResizeAxis *axis, const TapRange *range, ptrdiff_t from, ptrdiff_t count, double *weights) {
    for (ptrdiff_t i = 0; i < count; i++)
        weights[i] = range->count == 1 ? 1 : raw_weight(axis, range->centre, range->first + from + i) * range->norm;
}

// At an edge, where half of the filter is dropped, a weight is about 2 / scale.
int weight_bits(const ResizeAxis *axis, int most) {
    int bits = 14;
    for (double shrink = axis->interpolation == PYACL_AREA ? axis->scale : axis->stretch; shrink >= 4 && bits < most;
         shrink /= 2)
        bits++;
    return bits;
}

// ---- The tables of the horizontal filters

// The offsets of the first taps of output values [start, start + count), from the lowest of them.
static ptrdiff_t first_taps(const TapRange *ranges, int channels, ptrdiff_t start, int count, ptrdiff_t *offsets) {
    ptrdiff_t pixel = start / channels, channel = start % channels, lowest = PTRDIFF_MAX;
    for (int i = 0; i < count; i++) {
        offsets[i] = ranges[pixel].first * channels + channel;
        lowest = min_of(lowest, offsets[i]);
        if (++channel == channels)
            channel = 0, pixel++;
    }
    for (int i = 0; i < count; i++)
        offsets[i] -= lowest;
    return lowest;
}

// The largest group whose pairs of taps always fit a window.
static int group_size(const TapRange *ranges, ptrdiff_t values, int channels, const TensorKernels *kernels) {
    int group = kernels->group_limit;
    for (ptrdiff_t start = 0; start < values;) {
        const int count = (int)min_of(group, values - start);
        ptrdiff_t offsets[CACHE_LINE / 4], highest = 0;
        first_taps(ranges, channels, start, count, offsets);
        for (int i = 0; i < count; i++)
            highest = max_of(highest, offsets[i]);
        if (group > 1 && highest + channels >= kernels->window_bytes)
            group--, start = 0;
        else
            start += group;
    }
    return group;
}

static bool build_byte_filter(ColumnFilter *filter, const ResizeAxis *axis, const TapRange *ranges, ptrdiff_t taps,
                              double *weights, int channels, int extra_bits, const TensorKernels *kernels) {
    const ptrdiff_t width = axis->span.length, values = width * channels;
    const int bits = weight_bits(axis, 22), pairs = (int)ceil_div(taps, 2),
              group = group_size(ranges, values, channels, kernels);
    const int per_step = kernels->windows_per_step, lanes = kernels->group_limit * per_step;
    const ptrdiff_t steps = ceil_div(values, group * per_step), step_words = (1 + pairs) * (ptrdiff_t)lanes;
    ptrdiff_t *windows = filter->memory[0] = calloc((size_t)(steps * per_step), sizeof *windows);
    filter->memory[1] = calloc((size_t)(steps * step_words + CACHE_LINE + pairs), sizeof(int32_t));
    if (!windows || !filter->memory[1])
        return false;
    int32_t *table = line_aligned(filter->memory[1]), *paired = table + steps * step_words;
    filter->bytes = (ByteFilter){steps, group, pairs, channels, bits - extra_bits, extra_bits == 0, windows, table};
    filter->padding_bytes = 2 * pairs * channels + kernels->window_bytes;

    ptrdiff_t pixel = 0;
    int channel = 0;
    for (ptrdiff_t index = 0, start = 0; start < values; index++, start += group) {
        const int count = (int)min_of(group, values - start);
        ptrdiff_t offsets[CACHE_LINE / 4];
        windows[index] = first_taps(ranges, channels, start, count, offsets) - filter->first * channels;
        int32_t *lane = table + index / per_step * step_words + index % per_step * kernels->group_limit;
        for (int i = 0; i < count; i++, lane++) {
            if (channel == 0) {
                WeightRounder rounder = {0};
                tap_weights(axis, &ranges[pixel], 0, ranges[pixel].count, weights);
                for (int pair = 0, tap = 0; pair < pairs; pair++, tap += 2) {
                    const uint16_t low = tap < ranges[pixel].count ? round_weight(&rounder, weights[tap], bits) : 0;
                    const uint16_t high =
                        tap + 1 < ranges[pixel].count ? round_weight(&rounder, weights[tap + 1], bits) : 0;
                    paired[pair] = (int32_t)((uint32_t)high << 16 | low);
                }
            }
            lane[0] = (int32_t)(0x80008000 | (uint32_t)(offsets[i] + channels) << 16 | (uint32_t)offsets[i]);
            for (int pair = 0; pair < pairs; pair++)
                lane[(1 + pair) * lanes] = paired[pair];
            if (++channel == channels)
                channel = 0, pixel++;
        }
    }
    return true;
}

static bool build_float_filter(ColumnFilter *filter, const ResizeAxis *axis, const TapRange *ranges, ptrdiff_t taps,
                               double *weights, int channels, bool single) {
    const ptrdiff_t width = axis->span.length, blocks = ceil_div(width, FILTER_BLOCK), size = single ? 4 : 8;
    taps = round_up(taps, 2);
    ptrdiff_t *starts = filter->memory[0] = calloc((size_t)blocks, sizeof *starts + FILTER_BLOCK * sizeof(int32_t));
    uint8_t *table = filter->memory[1] = calloc((size_t)(blocks * taps), (size_t)(FILTER_BLOCK * size));
    if (!starts || !table || axis->scale * (double)(FILTER_BLOCK * channels * size) > INT32_MAX / 2)
        return false;
    int32_t *firsts = (int32_t *)(starts + blocks);
    filter->floats = (FloatFilter){width, (int)taps, channels, firsts, starts, table};
    filter->padding_bytes = taps * channels * size;
    for (ptrdiff_t i = 0; i < width; i++) {
        const ptrdiff_t block = i / FILTER_BLOCK, offset = (ranges[i].first - filter->first) * channels * size;
        starts[block] = i % FILTER_BLOCK ? starts[block] : offset;
        firsts[i] = (int32_t)(offset - starts[block]);
        tap_weights(axis, &ranges[i], 0, ranges[i].count, weights);
        for (ptrdiff_t tap = 0; tap < ranges[i].count; tap++)
            store_number(table + ((block * taps + tap) * FILTER_BLOCK + i % FILTER_BLOCK) * size,
                         single ? PYACL_F32 : PYACL_F64, weights[tap]);
    }
    return true;
}

static bool build_nearest(ColumnFilter *filter, const ResizeAxis *axis, ptrdiff_t pixel_bytes) {
    const ptrdiff_t width = axis->span.length;
    ptrdiff_t *offsets = filter->memory[0] = calloc((size_t)width, sizeof *offsets);
    filter->first = nearest_tap(axis, 0), filter->count = nearest_tap(axis, width - 1) - filter->first + 1;
    for (ptrdiff_t i = 0; offsets && i < width; i++)
        offsets[i] = (nearest_tap(axis, i) - filter->first) * pixel_bytes;
    return (filter->nearest = offsets) != NULL;
}

bool build_column_filter(ColumnFilter *filter, const ResizeAxis *axis, const pyacl_images *pass, int extra_bits,
                         bool single, const TensorKernels *kernels) {
    *filter = (ColumnFilter){.first = PTRDIFF_MAX};
    if (axis->interpolation == PYACL_NEAREST)
        return build_nearest(filter, axis, pass->channels * pass->item_bytes);
    TapRange *ranges = calloc((size_t)axis->span.length, sizeof *ranges);
    double *weights = calloc((size_t)axis->most_taps, sizeof *weights);
    bool built = ranges && weights && axis->most_taps < INT32_MAX / 64;
    if (built) {
        ptrdiff_t taps = 0, end = 0;
        for (ptrdiff_t i = 0; i < axis->span.length; i++) {
            ranges[i] = tap_range(axis, i);
            taps = max_of(taps, ranges[i].count), end = max_of(end, ranges[i].first + ranges[i].count);
            filter->first = min_of(filter->first, ranges[i].first);
        }
        filter->count = end - filter->first;
        built = pass->type <= PYACL_I8
                    ? build_byte_filter(filter, axis, ranges, taps, weights, (int)pass->channels, extra_bits, kernels)
                    : build_float_filter(filter, axis, ranges, taps, weights, (int)pass->channels, single);
    }
    free(ranges), free(weights);
    return built;
}

void free_column_filter(ColumnFilter *filter) { free(filter->memory[0]), free(filter->memory[1]); }
