// Filters rows of a tile, in either order:
//     across first:  source rows --across--> ring --down--> result row
//     down first:    source rows --down--> spans --across--> ring --(a sum of one row)--> result row
#include "base/routes.h"
#include "convert/convert.h"
#include "resize/ballots.h"
#include "resize/pairs.h"
#include "resize/tile.h"

// In fixed point the kernels round. float64 sums of 8-bit images need it done for them.
static bool needs_rounding(const ResizeJob *job) { return job->rounds_between && job->arithmetic == DOUBLE_PRECISION; }

static void round_to_levels(const ResizeTile *tile, uint8_t *row, ptrdiff_t values) {
    const pyacl_type type = tile->job->value_type;
    uint8_t levels[SPAN_BYTES / sizeof(double)];
    void (*const cast)(const Cast *) = convert_kernels[tile->job->source.isa].cast;
    cast(&(Cast){.src = row, .dst = levels, .values = values, .src_type = PYACL_F64, .dst_type = type});
    cast(&(Cast){.src = levels, .dst = row, .values = values, .src_type = type, .dst_type = PYACL_F64});
}

static void go_across(const ResizeTile *tile, ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    filter->careful = tile->careful;
    filter->across(filter, src, dst);
}

// ---- The ring

void open_ring(ResizeTile *tile) {
    const TapTable *table = &tile->table;
    Ring *ring = &tile->ring;
    ring->oldest = ring->next = PTRDIFF_MIN;
    ring->next_slot = 0;
    ring->keys_count_taps = is_sparse(&tile->job->y) && !tile->job->long_y;
    ring->end = tile->job->long_y       ? tile->job->source.images.height + tile->job->y.span.fills_after
                : ring->keys_count_taps ? table->outputs * table->most_taps
                                        : table->all.first + table->all.count;
}

static ptrdiff_t row_of_key(const ResizeTile *tile, ptrdiff_t key) {
    if (!tile->ring.keys_count_taps)
        return key;
    const uint32_t taps = (uint32_t)tile->table.most_taps;
    const TapRange range = tile->table.ranges[(uint32_t)key / taps];
    return range.first + min_of((uint32_t)key % taps, range.count - 1);
}

static void extend_ring(ResizeTile *tile) {
    Ring *ring = &tile->ring;
    ptrdiff_t rows[ROWS_TOGETHER];
    uint8_t *dst[ROWS_TOGETHER];
    for (int i = 0; i < ROWS_TOGETHER; i++) {
        rows[i] = row_of_key(tile, min_of(ring->next, ring->end - 1));
        dst[i] = tile->ring_room + ring->next_slot * ring->pitch;
        ring->rows[ring->next & (RING_KEYS - 1)] = dst[i];
        ring->next++;
        ring->next_slot = ring->next_slot + 1 == ring->capacity ? 0 : ring->next_slot + 1;
    }
    ring->oldest = max_of(ring->oldest, ring->next - ring->capacity);
    if (tile->job->long_x) {
        long_across(tile, rows, dst);
    } else {
        const uint8_t *src[ROWS_TOGETHER];
        for (int i = 0; i < ROWS_TOGETHER; i++)
            src[i] = source_row(&tile->source, rows[i]);
        go_across(tile, &tile->columns.filter, src, dst);
    }
    for (int i = 0; i < ROWS_TOGETHER && needs_rounding(tile->job); i++)
        round_to_levels(tile, dst[i], tile->values);
}

INLINE void rows_from_ring(ResizeTile *tile, ptrdiff_t first, ptrdiff_t count, const uint8_t **rows) {
    Ring *ring = &tile->ring;
    assert(count + ROWS_TOGETHER - 1 <= ring->capacity && first + count <= ring->end);
    if (first < ring->oldest || first > ring->next)
        ring->oldest = ring->next = first;
    while (ring->next < first + count)
        extend_ring(tile);
    for (ptrdiff_t i = 0; i < count; i++)
        rows[i] = ring->rows[(first + i) & (RING_KEYS - 1)];
}

INLINE void rows_from_source(ResizeTile *tile, ptrdiff_t first, ptrdiff_t count, const uint8_t **rows) {
    for (ptrdiff_t i = 0; i < count; i++)
        rows[i] = source_row(&tile->source, first + i);
}

void rows_for_sum(ResizeTile *tile, ptrdiff_t first, ptrdiff_t count, const uint8_t **rows) {
    if (tile->job->down_first)
        rows_from_source(tile, first, count, rows);
    else
        rows_from_ring(tile, first, count, rows);
}

// ---- Down

// `rows` has room for one more than the sum's, which pads their count to an even one.
INLINE void sum_in_fixed_point(const ResizeTile *tile, RowSum *sum, const uint8_t **rows, const double *weights) {
    const ResizeJob *job = tile->job;
    const int extra_bits = job->rounds_between ? 0 : EXTRA_BITS, count = sum->count;
    const bool are_plain = job->y_bits == PLAIN_WEIGHT_BITS && !job->y.filter.has_negative_lobes;
    rows[count] = rows[0];
    if (sum->type == PYACL_I16 && (count == 1 || (count == 2 && are_plain))) {
        int16_t pair[2] = {0};
        round_weights(weights, count, PLAIN_WEIGHT_BITS, pair);
        tile->kernels->blend_down(sum, blend_weight(pair[1]), extra_bits);
        return;
    }
    int16_t fixed[MOST_FIXED_ROWS + 1];
    round_weights(weights, count, job->y_bits, fixed);
    fixed[count] = 0;
    sum->count += count % 2;
    tile->kernels->bytes_down(sum, fixed, job->y_bits + extra_bits);
}

// Leaves out the rows whose weight is zero.
INLINE void sum_in_floating_point(const ResizeTile *tile, RowSum *sum, const uint8_t **rows, const double *weights) {
    double counted[MOST_FLOAT_ROWS];
    int count = 0;
    for (int i = 0; i < sum->count; i++) {
        rows[count] = rows[i];
        counted[count] = weights[i];
        count += weights[i] != 0;
    }
    sum->count = count;
    sum->careful = tile->careful;
    tile->kernels->floats_down(sum, counted);
}

// Each row has the left taps and then the right.
static void vote_down(const ResizeTile *tile, const RowSum *sum, const double *weights) {
    const uint8_t *top = sum->rows[0], *bottom = sum->rows[sum->count - 1];
    const Ballots ballots = {.taps = {top, top + tile->results.row_bytes, bottom, bottom + tile->results.row_bytes},
                             .right = (const float *)tile->columns.weights,
                             .bottom = sum->count == 2 ? (float)weights[1] : 0,
                             .nodata = tile->job->call->nodata,
                             .dst = sum->dst,
                             .type = tile->job->value_type};
    ballot_kernels[tile->job->source.isa](&ballots, 0, tile->values);
}

INLINE void sum_down(const ResizeTile *tile, RowSum *sum, const uint8_t **rows, const double *weights, int count) {
    sum->rows = rows;
    sum->count = count;
    if (tile->job->votes)
        vote_down(tile, sum, weights);
    else if (tile->job->arithmetic == COPIED)
        tile->kernels->copy_row(sum->dst, rows[0], tile->results.row_bytes);
    else if (tile->job->arithmetic == FIXED_POINT)
        sum_in_fixed_point(tile, sum, rows, weights);
    else
        sum_in_floating_point(tile, sum, rows, weights);
}

// Sums the rows of output `y`. `sum` lacks only those.
INLINE void filter_down(ResizeTile *tile, ptrdiff_t y, RowSum *sum, bool from_ring) {
    if (tile->job->long_y) {
        long_down(tile, y, sum->values, (double *)sum->dst);
        return;
    }
    const ptrdiff_t index = y - tile->table.first_output;
    const TapRange range = tile->table.ranges[index];
    const double *weights = tile->table.weights + index * tile->job->y.taps;
    const uint8_t *rows[MOST_FIXED_ROWS + 1];
    if (tile->rows_ahead && index + tile->rows_ahead < tile->table.outputs)
        prefetch_source_rows(&tile->source, tile->table.ranges[index + tile->rows_ahead]);
    if (!from_ring && range.count == 2 && !tile->job->pairs_going_down) { // the usual count, as a constant
        rows_from_source(tile, range.first, 2, rows);
        sum_down(tile, sum, rows, weights, 2);
        return;
    }
    if (!from_ring) {
        rows_from_source(tile, range.first, range.count, rows);
        if (tile->job->pairs_going_down)
            pair_rows_down(tile->job, rows, weights, (int)range.count, sum->values / 2, sum->dst);
        else
            sum_down(tile, sum, rows, weights, (int)range.count);
        return;
    }
    const ptrdiff_t key = tile->ring.keys_count_taps ? index * tile->table.most_taps : range.first;
    if (range.count == 2) {
        rows_from_ring(tile, key, 2, rows);
        sum_down(tile, sum, rows, weights, 2);
    } else {
        rows_from_ring(tile, key, range.count, rows);
        sum_down(tile, sum, rows, weights, (int)range.count);
    }
}

// ---- Results

// float64 sums are cast afterwards, and long ones run on beyond their row.
static bool sums_are_results(const ResizeJob *job) {
    return job->arithmetic != DOUBLE_PRECISION || (job->value_type == PYACL_F64 && !job->long_y);
}

// The sum that makes results from rows that have gone across.
static RowSum result_sum(const ResizeTile *tile) {
    const ResizeJob *job = tile->job;
    return (RowSum){.values = padded_values(job, tile->values),
                    .type = job->sum_type,
                    .dst_type = sums_are_results(job) ? job->value_type : PYACL_F64};
}

INLINE uint8_t *place_for_sum(ResizeTile *tile) {
    return sums_are_results(tile->job) ? next_result_row(&tile->results) : tile->last_sums;
}

static void cast_last_sums(const ResizeTile *tile) {
    const Cast cast = {.src = tile->last_sums,
                       .dst = next_result_row(&tile->results),
                       .values = tile->values,
                       .src_type = PYACL_F64,
                       .dst_type = tile->job->value_type};
    if (cast.dst_type == PYACL_F64)
        memcpy(cast.dst, cast.src, (size_t)tile->results.row_bytes);
    else
        convert_kernels[tile->job->source.isa].cast(&cast);
}

INLINE void keep_result(ResizeTile *tile, const RowSum *sum) {
    if (sum->dst == tile->last_sums)
        cast_last_sums(tile);
    keep_result_row(&tile->results);
}

// ---- The two orders

static void across_then_down(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    RowSum sum = result_sum(tile);
    for (ptrdiff_t y = top; y < bottom; y++) {
        sum.dst = place_for_sum(tile);
        filter_down(tile, y, &sum, true);
        keep_result(tile, &sum);
    }
}

// Makes `count` results from spans, through the ring.
static void finish_spans(ResizeTile *tile, const uint8_t *const *spans, ptrdiff_t count) {
    uint8_t *filtered[ROWS_TOGETHER];
    for (ptrdiff_t i = 0; i < ROWS_TOGETHER; i++)
        filtered[i] = tile->ring_room + i * tile->ring.pitch;
    go_across(tile, &tile->columns.filter, spans, filtered);
    RowSum sum = result_sum(tile);
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint8_t *rows[2] = {filtered[i]};
        sum.dst = place_for_sum(tile);
        sum_down(tile, &sum, rows, &(double){1}, 1);
        keep_result(tile, &sum);
    }
}

// The same for ROWS_TOGETHER results that need no conversion, straight in the output. Only the last pixels, whose
// stores would run on beyond their row, go through the ring.
static void finish_spans_in_place(ResizeTile *tile, const uint8_t *const *spans) {
    ColumnFilter head = tile->columns.filter, tail = head;
    head.pixels = tail.first_pixel = (tile->width / PIXEL_GROUP - 1) * PIXEL_GROUP;
    const ptrdiff_t head_bytes = head.pixels * head.channels * sum_item_bytes(tile->job);
    uint8_t *results[ROWS_TOGETHER], *ends[ROWS_TOGETHER];
    for (ptrdiff_t i = 0; i < ROWS_TOGETHER; i++) {
        results[i] = next_result_row(&tile->results);
        ends[i] = tile->ring_room + i * tile->ring.pitch;
        keep_result_row(&tile->results);
    }
    go_across(tile, &head, spans, results);
    go_across(tile, &tail, spans, ends);
    for (ptrdiff_t i = 0; i < ROWS_TOGETHER; i++)
        memcpy(results[i] + head_bytes, ends[i] + head_bytes, (size_t)(tile->results.row_bytes - head_bytes));
}

static void down_then_across(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    const ResizeJob *job = tile->job;
    const ptrdiff_t values = tile->columns.source.count * pass_channels(tile);
    RowSum span = {.values = job->pairs_going_down ? values : padded_values(job, values),
                   .type = job->row_type,
                   .dst_type = tile->columns.filter.type};
    const ptrdiff_t span_bytes = span.values * type_bytes(span.dst_type);
    const ptrdiff_t span_pitch = buffer_pitch(span_bytes + tile->columns.overread);
    uint8_t *const span_room = tile->ring_room + SPANS_OFFSET;
    assert(SPANS_OFFSET + ROWS_TOGETHER * span_pitch <= RING_BYTES);
    for (ptrdiff_t i = 0; i < ROWS_TOGETHER && may_hold_infinity(job); i++) // or what is left there might call for care
        memset(span_room + i * span_pitch + span_bytes, 0, (size_t)tile->columns.overread);
    const bool in_place = job->sum_type == job->value_type && writes_directly(&tile->results) &&
                          tile->width >= WIDEST_STEP && take_route("resize.across_in_place", true);
    for (ptrdiff_t y = top; y < bottom; y += ROWS_TOGETHER) {
        const ptrdiff_t count = min_of(ROWS_TOGETHER, bottom - y);
        const uint8_t *spans[ROWS_TOGETHER];
        for (ptrdiff_t i = 0; i < count; i++) {
            span.dst = span_room + i * span_pitch;
            filter_down(tile, y + i, &span, false);
            if (needs_rounding(job))
                round_to_levels(tile, span.dst, values);
        }
        for (ptrdiff_t i = 0; i < ROWS_TOGETHER; i++)
            spans[i] = span_room + min_of(i, count - 1) * span_pitch;
        if (in_place && count == ROWS_TOGETHER)
            finish_spans_in_place(tile, spans);
        else
            finish_spans(tile, spans, count);
    }
}

// Nearest, straight into the output. A row that repeats the one above is copied from that.
static void pick_in_place(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    const TapRange *ranges = tile->table.ranges;
    const ptrdiff_t end = bottom - tile->table.first_output, stride = tile->pass.output.images.row_stride;
    for (ptrdiff_t first = top - tile->table.first_output, next; first < end; first = next) {
        const uint8_t *src[ROWS_TOGETHER];
        uint8_t *dst[ROWS_TOGETHER];
        next = first;
        for (int i = 0; i < ROWS_TOGETHER; i++) {
            src[i] = next < end ? source_row(&tile->source, ranges[next].first) : src[0];
            dst[i] = next < end ? next_result_row(&tile->results) + (next - first) * stride : dst[0];
            const ptrdiff_t picked = next;
            while (next < end && ranges[next].first == ranges[picked].first)
                next++;
        }
        go_across(tile, &tile->columns.filter, src, dst);
        for (ptrdiff_t i = first; i < next; i++) {
            uint8_t *row = next_result_row(&tile->results);
            if (i > first && ranges[i].first == ranges[i - 1].first)
                tile->kernels->copy_row(row, row - stride, tile->results.row_bytes);
            keep_result_row(&tile->results);
        }
    }
}

static void halve_rows(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    const ResizeJob *job = tile->job;
    Halving halving = {
        .pixels = tile->width, .channels = (int)pass_channels(tile), .type = job->row_type, .careful = tile->careful};
    for (ptrdiff_t y = top; y < bottom; y++) {
        halving.top = source_row(&tile->source, whole_tap(&job->y, y));
        halving.bottom = source_row(&tile->source, whole_tap(&job->y, y) + 1);
        halving.dst = next_result_row(&tile->results);
        tile->kernels->halve(&halving);
        keep_result_row(&tile->results);
    }
}

void filter_rows(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    if (tile->job->halves)
        halve_rows(tile, top, bottom);
    else if (tile->job->arithmetic == COPIED && !tile->job->votes && tile->columns.filter.stores_exactly &&
             writes_directly(&tile->results) && take_route("resize.nearest_in_place", true))
        pick_in_place(tile, top, bottom);
    else if (tile->job->down_first)
        down_then_across(tile, top, bottom);
    else
        across_then_down(tile, top, bottom);
}
