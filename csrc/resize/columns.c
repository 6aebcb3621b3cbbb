#include "resize/columns.h"
#include "resize/fine.h"

static void lay_out_offsets(Columns *columns, const ResizeJob *job, const TapTable *table, ptrdiff_t pixel_bytes) {
    const ptrdiff_t first = table->all.first, end = first + table->all.count;
    columns->source = table->all;
    if (job->reversed_columns)
        columns->source.first = job->source.images.width - end;
    ptrdiff_t furthest = 0;
    for (ptrdiff_t i = 0; i < table->outputs; i++) {
        const TapRange range = table->ranges[i];
        const ptrdiff_t pixel = job->reversed_columns ? end - range.first - range.count : range.first - first;
        columns->offsets[i] = (int32_t)(pixel * pixel_bytes);
        furthest = max_of(furthest, pixel);
    }
    columns->filter.read_bytes = (furthest + columns->filter.taps) * pixel_bytes;
    for (ptrdiff_t i = table->outputs; i < columns->filter.padded_pixels; i++)
        columns->offsets[i] = 0;
}

static void reverse_weights(int16_t *weights, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count / 2; i++) {
        const int16_t weight = weights[i];
        weights[i] = weights[count - 1 - i];
        weights[count - 1 - i] = weight;
    }
}

static void lay_out_fixed_weights(Columns *columns, const ResizeJob *job, const TapTable *table) {
    const ptrdiff_t taps = columns->filter.taps;
    int16_t *weights = (int16_t *)columns->weights;
    memset(weights, 0, (size_t)(table->outputs * taps) * sizeof *weights);
    for (ptrdiff_t i = 0; i < table->outputs; i++) {
        round_weights(table->weights + i * job->x.taps, table->ranges[i].count, job->x_bits, weights + i * taps);
        if (job->reversed_columns)
            reverse_weights(weights + i * taps, table->ranges[i].count);
    }
}

INLINE void lay_out_float_weights(Columns *columns, const ResizeJob *job, const TapTable *table, pyacl_type type) {
    const ptrdiff_t size = type_bytes(type), pitch = columns->filter.padded_pixels * size, given_taps = job->x.taps;
    uint8_t *weights = (uint8_t *)columns->weights;
    memset(weights, 0, (size_t)(columns->filter.taps * pitch));
    for (ptrdiff_t i = 0; i < table->outputs; i++) {
        const ptrdiff_t count = table->ranges[i].count;
        for (ptrdiff_t tap = 0; tap < count; tap++)
            store_number(weights + tap * pitch + i * size, type, table->weights[i * given_taps + tap]);
    }
}

// The filter copies each pixel's left tap, and then each one's right. The weights are the right one's, for each value.
static void lay_out_ballots(Columns *columns, const TapTable *table, ptrdiff_t channels, ptrdiff_t pixel_bytes) {
    ColumnFilter *filter = &columns->filter;
    float *weights = (float *)columns->weights;
    for (ptrdiff_t i = 0; i < table->outputs; i++) {
        const bool has_two = table->ranges[i].count == 2;
        columns->offsets[table->outputs + i] = columns->offsets[i] + (int32_t)(has_two ? pixel_bytes : 0);
        for (ptrdiff_t c = 0; c < channels; c++)
            weights[i * channels + c] = has_two ? (float)table->weights[2 * i + 1] : 0;
    }
    filter->pixels = 2 * table->outputs;
    filter->padded_pixels = round_up(filter->pixels, PIXEL_GROUP);
    filter->read_bytes = table->all.count * pixel_bytes;
    for (ptrdiff_t i = filter->pixels; i < filter->padded_pixels; i++)
        columns->offsets[i] = 0;
}

void build_columns(Columns *columns, const ResizeJob *job, const TapTable *table, ptrdiff_t channels, double rows) {
    const ResizeKernels *kernels = &resize_kernels[job->source.isa];
    const bool takes_sums = job->down_first && job->arithmetic != FIXED_POINT;
    const ptrdiff_t pixel_bytes = channels * (takes_sums ? sum_item_bytes(job) : row_item_bytes(job));
    ColumnFilter *filter = &columns->filter;
    *filter = (ColumnFilter){.pixels = table->outputs,
                             .padded_pixels = round_up(table->outputs, PIXEL_GROUP),
                             .channels = channels,
                             .taps = job->arithmetic == COPIED ? 1 : (int)round_up(table->most_taps, 2),
                             .type = takes_sums ? job->sum_type : job->row_type,
                             .offsets = columns->offsets,
                             .weights = columns->weights,
                             .scale = job->x.scale,
                             .rows = rows};
    lay_out_offsets(columns, job, table, pixel_bytes);
    if (job->votes)
        lay_out_ballots(columns, table, channels, pixel_bytes);
    if (job->arithmetic == COPIED) {
        filter->channels = pixel_bytes;
        kernels->arrange_nearest(filter, columns->arranged);
    } else if (job->filters_planes) {
        filter->shift = job->x_bits;
        lay_out_fixed_weights(columns, job, table);
        fine_kernels[job->source.isa].arrange(filter, columns->arranged);
    } else if (job->arithmetic == FIXED_POINT) {
        filter->saturates = job->rounds_between;
        filter->shift = job->x_bits - (job->rounds_between ? 0 : EXTRA_BITS);
        filter->blends_two = filter->taps == 2 && job->x_bits == PLAIN_WEIGHT_BITS && !job->x.filter.has_negative_lobes;
        lay_out_fixed_weights(columns, job, table);
        kernels->arrange_bytes(filter, columns->arranged);
    } else {
        if (job->sum_type == PYACL_F32)
            lay_out_float_weights(columns, job, table, PYACL_F32);
        else
            lay_out_float_weights(columns, job, table, PYACL_F64);
        kernels->arrange_floats(filter, columns->arranged);
    }
    columns->overread = filter->read_bytes - table->all.count * pixel_bytes;
    assert(columns->overread >= 0 && columns->overread <= (filter->taps - 1) * pixel_bytes + ACROSS_SLACK);
}
