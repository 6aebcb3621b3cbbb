#include "resize/columns.h"

#include <stdlib.h>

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
static int group_size(const TapRange *ranges, ptrdiff_t values, int channels, const ResizeKernels *kernels) {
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
                              double *weights, int channels, int extra_bits, const ResizeKernels *kernels) {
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

// The step that begins at output value `start`: as many values as have their first taps within one window.
static FilterStep next_step(const TapRange *ranges, int channels, ptrdiff_t start, ptrdiff_t values, ptrdiff_t lanes,
                            ptrdiff_t window) {
    ptrdiff_t pixel = start / channels, channel = start % channels, lowest = PTRDIFF_MAX, highest = 0, count = 0;
    for (; count < min_of(lanes, values - start); count++) {
        const ptrdiff_t first = ranges[pixel].first * channels + channel;
        if (max_of(highest, first) - min_of(lowest, first) >= window)
            break;
        lowest = min_of(lowest, first), highest = max_of(highest, first);
        if (++channel == channels)
            channel = 0, pixel++;
    }
    return (FilterStep){lowest, count};
}

// Returns false if memory runs out. It leaves no steps if they would fill too few of their lanes.
INLINE bool build_float_windows(ColumnFilter *filter, const ResizeAxis *axis, const TapRange *ranges, double *weights,
                                bool single, const ResizeKernels *kernels) {
    FloatFilter *f = &filter->floats;
    const ptrdiff_t size = single ? 4 : 8, bytes = kernels->vector_bytes, lanes = bytes / size,
                    values = f->width * f->channels;
    const ptrdiff_t most = ceil_div(values, lanes) * (single ? 3 : 8) / 2 + 1; // doubles have no vector gathers
    FilterStep *steps = filter->memory[2] = malloc((size_t)most * sizeof *steps);
    if (!steps)
        return false;
    ptrdiff_t count = 0;
    for (ptrdiff_t start = 0; start < values; start += steps[count++].count) {
        if (count == most)
            return true;
        steps[count] = next_step(ranges, f->channels, start, values, lanes, kernels->word_window_bytes / size);
    }
    if (!(filter->memory[1] = calloc((size_t)(count * f->taps + CACHE_LINE / bytes), (size_t)bytes)))
        return false;
    uint8_t *table = line_aligned(filter->memory[1]);
    f->step_count = count, f->steps = steps, f->weights = table;
    const pyacl_type type = single ? PYACL_F32 : PYACL_F64;
    const int channels = f->channels;
    int channel = 0;
    for (FilterStep *step = steps; step < steps + count; step++, table += f->taps * bytes) {
        const FilterStep now = *step;
        for (ptrdiff_t lane = 0; lane < lanes; lane++) { // a spare lane picks a whole item too, lest it look like NaN
            const ptrdiff_t item = lane < now.count ? ranges->first * channels + channel - now.window : 0;
            const uint64_t control = 0x0706050403020100 + 0x0101010101010101 * (uint64_t)(item * size);
            memcpy(table + lane * size, &control, (size_t)size);
            if (lane >= now.count)
                continue;
            if (channel == 0)
                tap_weights(axis, ranges, 1, ranges->count - 1, weights);
            for (ptrdiff_t tap = 1, taps = ranges->count; tap < taps; tap++)
                store_number(table + tap * bytes + lane * size, type, weights[tap - 1]);
            if (++channel == channels)
                channel = 0, ranges++;
        }
        step->window -= filter->first * f->channels;
    }
    return true;
}

static bool build_float_filter(ColumnFilter *filter, const ResizeAxis *axis, const TapRange *ranges, ptrdiff_t taps,
                               double *weights, int channels, bool single, const ResizeKernels *kernels) {
    const ptrdiff_t width = axis->span.length, blocks = ceil_div(width, FILTER_BLOCK), size = single ? 4 : 8;
    taps = round_up(taps, 2);
    filter->floats = (FloatFilter){.width = width, .taps = (int)taps, .channels = channels, .single = single};
    filter->padding_bytes = taps * channels * size;
    if (kernels->vector_bytes && !(single ? build_float_windows(filter, axis, ranges, weights, true, kernels)
                                          : build_float_windows(filter, axis, ranges, weights, false, kernels)))
        return false;
    if (filter->floats.steps)
        return true;
    ptrdiff_t *starts = filter->memory[0] = calloc((size_t)blocks, sizeof *starts + FILTER_BLOCK * sizeof(int32_t));
    uint8_t *table = filter->memory[1] = calloc((size_t)(blocks * taps), (size_t)(FILTER_BLOCK * size));
    if (!starts || !table || axis->scale * (double)(FILTER_BLOCK * channels * size) > INT32_MAX / 2)
        return false;
    int32_t *firsts = (int32_t *)(starts + blocks);
    filter->floats.firsts = firsts, filter->floats.blocks = starts, filter->floats.weights = table;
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
                         bool single, const ResizeKernels *kernels) {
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
                    : build_float_filter(filter, axis, ranges, taps, weights, (int)pass->channels, single, kernels);
    }
    free(ranges), free(weights);
    return built;
}

void free_column_filter(ColumnFilter *filter) {
    free(filter->memory[0]), free(filter->memory[1]), free(filter->memory[2]);
}
