// Resizes 8-bit rows in fixed point: across into a ring of filtered rows, and then down.
#include "resize/resize.h"

// Makes sure that source rows [first, end) are in the ring. Where no row is skipped, it works a few rows ahead.
static void filter_rows(const ResizeRows *rows, ptrdiff_t first, ptrdiff_t end) {
    const ResizeJob *job = rows->job;
    const bool skips_rows = job->y.stretch < job->y.scale && job->y.interpolation != PYACL_AREA;
    const ptrdiff_t limit = skips_rows ? end : rows->pass.source.images.height;
    for (ptrdiff_t y = first; y < end;) {
        if (rows->ring_tags[y & (job->ring_rows - 1)] == y) {
            y++;
            continue;
        }
        const uint8_t *src[ROWS_TOGETHER];
        int16_t *dst[ROWS_TOGETHER];
        int count = 0;
        for (; count < ROWS_TOGETHER && y < limit; count++, y++) {
            src[count] = source_row(rows, y, job->columns.padding_bytes, count);
            dst[count] = (int16_t *)ring_row(rows, y), rows->ring_tags[y & (job->ring_rows - 1)] = y;
        }
        job->kernels->bytes_across(&job->columns.bytes, src, dst, count);
    }
}

static void across_then_down(const ResizeRows *rows, const TapRange *range, uint8_t *dst) {
    const ResizeJob *job = rows->job;
    const ptrdiff_t most = min_of(MAX_BATCH, job->ring_rows - ROWS_TOGETHER);
    WeightRounder rounder = {0};
    for (ptrdiff_t done = 0; done < range->count; done += most) {
        const int count = (int)min_of(most, range->count - done);
        const uint8_t *taps[MAX_BATCH + 1];
        double weights[MAX_BATCH];
        int16_t fixed[MAX_BATCH + 1];
        filter_rows(rows, range->first + done, range->first + done + count);
        tap_weights(&job->y, range, done, count, weights);
        for (int i = 0; i < count; i++)
            taps[i] = ring_row(rows, range->first + done + i),
            fixed[i] = round_weight(&rounder, weights[i], job->weight_bits);
        taps[count] = ring_row(rows, range->first + done), fixed[count] = 0;
        const RowBatch batch = {taps,      count + count % 2, row_values(job), done == 0, done + count == range->count,
                                rows->sums};
        job->kernels->bytes_down(&batch, fixed, job->weight_bits + job->extra_bits, dst);
    }
}

void resize_bytes(const ResizeRows *rows, ptrdiff_t y, uint8_t *dst) {
    const ResizeJob *job = rows->job;
    if (job->halves) {
        const ptrdiff_t top = (ptrdiff_t)job->y.span.start + 2 * y, overread = job->columns.padding_bytes;
        job->kernels->halve_bytes(source_row(rows, top, overread, 0), source_row(rows, top + 1, overread, 1),
                                  row_values(job), (int)job->passes.channels, dst);
    } else {
        const TapRange range = tap_range(&job->y, y);
        across_then_down(rows, &range, dst);
    }
    if (job->source.images.type == PYACL_I8)
        flip_signs(dst, row_values(job));
}
