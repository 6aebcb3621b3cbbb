// Resizes rows of wider types in floating point. An image that gains rows goes across into a ring, and then down.
// Any other goes down first, which leaves fewer rows to filter.
#include "resize/resize.h"

enum { CACHED_BYTES = 512 << 10 }; // a source that is no larger gains nothing from prefetches

// One result straight from the source, where a tap of weight zero counts for nothing.
static double resize_carefully(const ResizeRows *rows, const TapRange *down, ptrdiff_t x, ptrdiff_t channel) {
    const ResizeJob *job = rows->job;
    const pyacl_images plane = channels_of(rows->pass.source.images, channel, 1);
    const TapRange across = tap_range(&job->x, x);
    const double first = load_ordered(pixel_address(&plane, 0, across.first, down->first), plane.type, plane.swapped);
    double sum = 0, wx, wy;
    bool equal = true;
    for (ptrdiff_t j = 0; j < down->count && !isnan(sum); j++) {
        tap_weights(&job->y, down, j, 1, &wy);
        for (ptrdiff_t i = 0; i < across.count && wy != 0; i++) {
            const double tap =
                load_ordered(pixel_address(&plane, 0, across.first + i, down->first + j), plane.type, plane.swapped);
            tap_weights(&job->x, &across, i, 1, &wx);
            if (wx != 0)
                sum += wx * wy * tap, equal &= tap == first;
        }
    }
    return equal && isfinite(first) ? first : sum;
}

// Computes again the results of row `y` that are not finite.
static void mend_row(const ResizeRows *rows, ptrdiff_t y, uint8_t *results, pyacl_type type) {
    const TapRange range = tap_range(&rows->job->y, y);
    const ptrdiff_t channels = rows->job->passes.channels;
    for (ptrdiff_t i = 0; i < row_values(rows->job); i++, results += type_bytes(type))
        if (!isfinite(load_number(results, type)) && i % channels < rows->pass.source.images.channels)
            store_number(results, type, resize_carefully(rows, &range, i / channels, i % channels));
}

static pyacl_type sum_type_of(const ResizeJob *job) { return job->single ? PYACL_F32 : PYACL_F64; }

// The weighted sum of source rows, in rows->sums.
static void source_down(const ResizeRows *rows, const TapRange *range) {
    const ResizeJob *job = rows->job;
    const uint8_t *first_row = source_row(rows, range->first, 0, 0);
    const FloatRows ends = {first_row, job->source.images.type, sum_type_of(job), sum_type_of(job), rows->sums};
    const ptrdiff_t most = first_row == rows->staged ? ROWS_TOGETHER - 1 : MOST_FLOAT_ROWS;
    for (ptrdiff_t done = 1; done == 1 || done < range->count; done += most) {
        const int count = (int)min_of(most, range->count - done);
        const uint8_t *taps[MOST_FLOAT_ROWS];
        double weights[MOST_FLOAT_ROWS];
        for (int i = 0; i < count; i++)
            taps[i] = source_row(rows, range->first + done + i, 0, 1 + i);
        tap_weights(&job->y, range, done, count, weights);
        const RowBatch batch = {
            taps,      count, job->columns.count * job->passes.channels, done == 1, done + count == range->count,
            rows->sums};
        job->kernels->floats_down(&batch, weights, &ends);
    }
    if (range->count > most + 1) // sums were carried beyond the row, where taps of weight zero must find finite values
        memset(rows->sums + job->columns.count * job->passes.channels * type_bytes(ends.sum_type), 0, CACHE_LINE);
}

// Source rows [next, next + count) if they are worth prefetching, or only the first where gaps lie between them.
static NextBytes upcoming_rows(const ResizeRows *rows, ptrdiff_t next, ptrdiff_t count) {
    const pyacl_images *source = &rows->pass.source.images;
    const ptrdiff_t bytes = rows->job->columns.count * source->pixel_stride;
    const bool adjoin = source->row_stride > 0 && source->row_stride < 2 * bytes;
    count = min_of(min_of(count, source->height - next), adjoin ? ROWS_TOGETHER : 1);
    if (count <= 0 || !has_packed_pixels(source) || bytes <= CACHED_BYTES / source->height)
        return (NextBytes){0};
    return (NextBytes){(uintptr_t)pixel_address(source, 0, rows->job->columns.first, next),
                       (count - 1) * source->row_stride + bytes};
}

static bool sums_across(const ResizeRows *rows, uint8_t *dst, NextBytes ahead) {
    return rows->job->kernels->floats_across(&rows->job->columns.floats, rows->sums, dst, ahead);
}

// These two return whether every result is finite.
static bool down_then_across(const ResizeRows *rows, ptrdiff_t y, const TapRange *range, uint8_t *dst) {
    source_down(rows, range);
    TapRange next = {.first = range->first + (ptrdiff_t)rows->job->y.scale, .count = range->count};
    if (range->plain) // cheap enough to know exactly, and it may skip rows
        next = tap_range(&rows->job->y, y + 1);
    const ptrdiff_t unread = max_of(next.first, range->first + range->count);
    return sums_across(rows, dst, upcoming_rows(rows, unread, next.first + next.count - unread));
}

// For a filter that is not stretched, whose few rows all fit the ring.
static bool across_then_down(const ResizeRows *rows, const TapRange *range, uint8_t *dst, pyacl_type dst_type) {
    const ResizeJob *job = rows->job;
    const uint8_t *taps[2 * ROWS_TOGETHER] = {0};
    double weights[2 * ROWS_TOGETHER];
    for (ptrdiff_t i = 0, y = range->first; i < range->count; i++, y++) {
        if (rows->ring_tags[y & (job->ring_rows - 1)] != y) {
            source_down(rows, &(TapRange){.first = y, .count = 1});
            sums_across(rows, ring_row(rows, y), upcoming_rows(rows, y + 1, 1));
        }
        rows->ring_tags[y & (job->ring_rows - 1)] = y, taps[i] = ring_row(rows, y);
    }
    tap_weights(&job->y, range, 1, range->count - 1, weights);
    const RowBatch batch = {taps + 1, (int)range->count - 1, row_values(job), true, true, NULL};
    const FloatRows ends = {taps[0], sum_type_of(job), sum_type_of(job), dst_type, dst};
    return job->kernels->floats_down(&batch, weights, &ends);
}

static void halve_row(const ResizeRows *rows, ptrdiff_t y, uint8_t *dst) {
    const ResizeJob *job = rows->job;
    const ptrdiff_t top = (ptrdiff_t)job->y.span.start + 2 * y, overread = job->columns.padding_bytes;
    if (!job->kernels->halve_floats(source_row(rows, top, overread, 0), source_row(rows, top + 1, overread, 1),
                                    row_values(job), job->source.images.type, dst))
        mend_row(rows, y, dst, job->source.images.type);
}

void resize_floats(const ResizeRows *rows, ptrdiff_t y, uint8_t *dst) {
    const ResizeJob *job = rows->job;
    const pyacl_type type = job->source.images.type, sum_type = sum_type_of(job);
    if (job->halves) {
        halve_row(rows, y, dst);
        return;
    }
    const TapRange range = tap_range(&job->y, y);
    if (job->ring_rows && job->single && !is_float(type)) { // nothing here can be infinite
        across_then_down(rows, &range, dst, type);
        return;
    }
    uint8_t *filtered = type == sum_type ? dst : rows->filtered;
    const ptrdiff_t values = row_values(job), size = type_bytes(sum_type);
    const bool finite = job->ring_rows ? across_then_down(rows, &range, filtered, sum_type)
                                       : down_then_across(rows, y, &range, filtered);
    if (!finite)
        mend_row(rows, y, filtered, sum_type);
    if (type != sum_type && sum_type == PYACL_F32)
        convert_kernels[job->isa].convert(
            &(Conversion){filtered, dst, values, 1, 0, 0, size, sum_type, type, 1, -0.0f, false, true});
    else if (type != sum_type)
        for (ptrdiff_t i = 0; i < values; i++)
            store_number(dst + i * type_bytes(type), type, load_number(filtered + i * size, sum_type));
}
