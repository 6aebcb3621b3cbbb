// For ROWS_TOGETHER output rows at a time:
//     runs of bytes --down--> spans --take--> one plane --across--> filtered planes --convert--> result rows
// Going down cares nothing for the order of the bytes, so interleaved samples are taken apart only once there are few.
// From the spans on, values are fine. Rounding them to levels would shift a colour by up to one and a half.
#include "resize/frame_planes.h"
#include "image/frames.h"
#include "resize/fine.h"

enum { Y, U, V, PLANES };

enum {
    MOST_SPAN_PIXELS = 4096, // of the source, under one strip
    // Rows of a buffer have room for the taps that pad a filter, and for what a kernel reads or writes beyond those.
    PLANE_ROOM = MOST_SPAN_PIXELS + MOST_TABLE_TAPS + ACROSS_SLACK + CACHE_LINE / 2,
    RESULT_ROOM = TABLE_OUTPUTS + ACROSS_SLACK + CACHE_LINE / 2,
    GATHERED_BYTES = 32 << 10,
};

typedef struct {
    LINE_ALIGNED int16_t spans[ROWS_TOGETHER][2 * PLANE_ROOM]; // a run has at most two bytes for each pixel
    LINE_ALIGNED int16_t plane[ROWS_TOGETHER][PLANE_ROOM];
    LINE_ALIGNED int16_t filtered[PLANES][ROWS_TOGETHER][RESULT_ROOM];
    LINE_ALIGNED uint8_t gathered[GATHERED_BYTES];
} PlaneBuffers;

// The tile's staging room and ring are otherwise idle.
_Static_assert(sizeof(PlaneBuffers) <= RING_BYTES && sizeof(Columns) <= STAGING_BYTES, "they must fit");
_Static_assert(GATHERED_BYTES / MOST_FIXED_ROWS >= WIDEST_STEP, "a sum down takes at least one step");
_Static_assert((int)FINE_BITS == (int)EXTRA_BITS, "the conversion takes what going across gives");

INLINE PlaneBuffers *buffers_of(ResizeTile *tile) { return (PlaneBuffers *)tile->ring_room; }
INLINE Columns *columns_of(ResizeTile *tile, int plane) { return plane == Y ? &tile->columns : (Columns *)tile->stage; }

// ---- Planning

// Where a filter overshoots, the RGB image saturates between the passes, which planes cannot imitate. An enlargement
// has more results to convert than source pixels, and exact halving has kernels that are faster still.
bool plan_frame_planes(ResizeJob *job) {
    const bool halves = only_halves(&job->x) && only_halves(&job->y);
    const bool shrinks = job->x.scale >= 1 && job->y.scale >= 1 && !halves;
    const bool is_wide = job->source.images.width >= 2 * WIDEST_STEP; // so that a row of chroma fills a step down
    const bool only_averages = job->arithmetic == FIXED_POINT && !job->x.filter.has_negative_lobes;
    if (!job->source.yuv || !only_averages || !shrinks || !is_wide || has_fill(&job->x) || has_fill(&job->y))
        return false;
    const double by_span = 1 + (double)(MOST_SPAN_PIXELS - job->x.taps - 2) / job->x.scale;
    const ptrdiff_t widest = min_of((ptrdiff_t)by_span, table_capacity(&job->x));
    job->filters_planes = job->down_first = true;
    job->rounds_between = false;
    job->row_type = PYACL_I16;
    job->x_bits = weight_bits(&job->x, MOST_FINE_WEIGHT_BITS);
    job->y_bits = weight_bits(&job->y, MOST_FINE_WEIGHT_BITS);
    job->passes = (Passes){.channels = PLANES, .count = 1};
    job->strips = ceil_div(job->x.length, widest);
    job->strip_width = ceil_div(job->x.length, job->strips);
    return true;
}

// ---- The taps of chroma

// A sample that serves two pixels has the weights of both. Returns the samples' range.
static TapRange pair_up(TapRange pixels, double *weights) {
    const ptrdiff_t first = pixels.first / 2, count = (pixels.first + pixels.count - 1) / 2 - first + 1;
    for (ptrdiff_t i = 0; i < count; i++) {
        const ptrdiff_t left = 2 * (first + i) - pixels.first;
        weights[i] = (left >= 0 ? weights[left] : 0) + (left + 1 < pixels.count ? weights[left + 1] : 0);
    }
    return (TapRange){.first = first, .count = count};
}

// Weights that are twice as large leave a bit less below the point.
INLINE int paired_bits(int bits) { return (int)max_of(bits - 1, PLAIN_WEIGHT_BITS); }

static void pair_up_table(TapTable *table, ptrdiff_t taps) {
    const ptrdiff_t first = table->all.first / 2, last = (table->all.first + table->all.count - 1) / 2;
    table->all = (TapRange){.first = first, .count = last - first + 1};
    table->most_taps = 1;
    for (ptrdiff_t i = 0; i < table->outputs; i++) {
        table->ranges[i] = pair_up(table->ranges[i], table->weights + i * taps);
        table->most_taps = (int)max_of(table->most_taps, table->ranges[i].count);
    }
}

void build_plane_columns(ResizeTile *tile, double rows) {
    ResizeJob chroma = *tile->job;
    build_columns(columns_of(tile, Y), tile->job, &tile->table, 1, rows);
    if (chroma.source.yuv->x_shift) {
        pair_up_table(&tile->table, chroma.x.taps);
        chroma.x.scale /= 2;
        chroma.x_bits = paired_bits(chroma.x_bits);
    }
    build_columns(columns_of(tile, U), &chroma, &tile->table, 1, 2 * rows);
}

// ---- Runs

// Bytes of each row that go down together. They hold the strip's samples of one plane, or of several that interleave.
typedef struct {
    pyacl_plane bytes;
    ptrdiff_t count;
    bool is_paired;                          // a row serves two rows of pixels
    int first_plane, end_plane;              // that it holds
    ptrdiff_t starts[PLANES], steps[PLANES]; // of their samples, in a span
} Run;

typedef struct {
    int count;
    Run runs[PLANES];
} Strip;

// The run of planes [first, end). It takes in its neighbours if it would be shorter than a step down.
static Run run_of(ResizeTile *tile, int first, int end) {
    const pyacl_yuv *yuv = tile->job->source.yuv;
    const pyacl_plane planes[PLANES] = {yuv->y, yuv->u, yuv->v};
    const ptrdiff_t width = tile->job->source.images.width;
    const bool is_alone = end == first + 1;
    Run run = {.bytes = planes[first], .is_paired = first != Y && yuv->y_shift, .first_plane = first, .end_plane = end};
    // Places in a row count from the first plane's first sample: in samples if it is alone, and else in bytes.
    ptrdiff_t low = PTRDIFF_MAX, high = 0, row_high = 0;
    for (int p = first; p < end; p++) {
        const TapRange wanted = columns_of(tile, p)->source;
        const ptrdiff_t origin = plane_distance(planes[first], planes[p]);
        const ptrdiff_t last_sample = (width - 1) >> (p == Y ? 0 : yuv->x_shift);
        run.steps[p] = is_alone ? 1 : planes[p].step;
        run.starts[p] = origin + wanted.first * run.steps[p];
        low = min_of(low, run.starts[p]);
        high = max_of(high, run.starts[p] + (wanted.count - 1) * run.steps[p] + 1);
        row_high = max_of(row_high, origin + last_sample * run.steps[p] + 1);
    }
    run.count = max_of(high - low, WIDEST_STEP);
    low = min_of(low, row_high - run.count);
    run.bytes.step = is_alone ? run.bytes.step : 1;
    run.bytes.data = sample_address(run.bytes, low, 0);
    for (int p = first; p < end; p++)
        run.starts[p] -= low;
    return run;
}

static Strip strip_of(ResizeTile *tile) {
    const Packing packing = packing_of(tile->job->source.yuv);
    Strip strip = {0};
    for (int first = Y; first < PLANES; strip.count++) {
        const int end = packing == PACKED || (packing == PAIRED && first == U) ? PLANES : first + 1;
        strip.runs[strip.count] = run_of(tile, first, end);
        first = end;
    }
    return strip;
}

// ---- Down

typedef struct {
    TapRange rows;
    ptrdiff_t rows_to_next; // from these to the taps of the next output
    int bits;
    int16_t weights[MOST_FIXED_ROWS + 1];
} RowTaps;

static void weigh_rows(const ResizeTile *tile, ptrdiff_t index, bool paired, RowTaps *taps) {
    const ResizeJob *job = tile->job;
    const TapRange range = tile->table.ranges[index];
    double weights[MOST_FIXED_ROWS];
    memcpy(weights, tile->table.weights + index * job->y.taps, (size_t)range.count * sizeof *weights);
    taps->rows = paired ? pair_up(range, weights) : range;
    const ptrdiff_t next = tile->table.ranges[min_of(index + 1, tile->table.outputs - 1)].first;
    taps->rows_to_next = (paired ? next / 2 : next) - taps->rows.first;
    taps->bits = paired ? paired_bits(job->y_bits) : job->y_bits;
    round_weights(weights, taps->rows.count, taps->bits, taps->weights);
    taps->weights[taps->rows.count] = 0;
}

// The plane's first rows are the taps, and have a step of 1.
static void sum_rows(const ResizeTile *tile, pyacl_plane plane, ptrdiff_t values, const RowTaps *taps, int16_t *dst) {
    const ptrdiff_t count = taps->rows.count;
    const uint8_t *rows[MOST_FIXED_ROWS + 1];
    for (ptrdiff_t i = 0; i < count; i++)
        rows[i] = sample_address(plane, 0, i);
    rows[count] = rows[0]; // pads the count to an even one
    const RowSum sum = {.rows = rows,
                        .count = (int)round_up(count, 2),
                        .values = values,
                        .type = PYACL_U8,
                        .dst_type = PYACL_I16,
                        .dst = (uint8_t *)dst};
    fine_kernels[tile->job->source.isa].down(&sum, taps->weights, taps->bits, taps->rows_to_next * plane.row_stride);
}

static void go_down(ResizeTile *tile, const Run *run, const RowTaps *taps, int16_t *dst) {
    pyacl_plane plane = run->bytes;
    plane.data = sample_address(plane, 0, taps->rows.first);
    if (plane.step == 1) {
        sum_rows(tile, plane, run->count, taps, dst);
        return;
    }
    const ptrdiff_t piece = min_of(GATHERED_BYTES / taps->rows.count, run->count);
    const pyacl_plane gathered = {.data = buffers_of(tile)->gathered, .row_stride = piece, .step = 1};
    const pyacl_images to = plane_view(gathered, (Region){.width = piece, .height = taps->rows.count});
    for (ptrdiff_t x = 0; x < run->count; x = next_block(x, piece, run->count)) {
        const pyacl_images from = plane_view(plane, (Region){.x = x, .width = piece, .height = to.height});
        copy_image(tile->job->source.isa, &from, &to, &tile->writer.copy);
        sum_rows(tile, gathered, piece, taps, dst + x);
    }
}

// ---- Across

// From the first `count` spans of a run.
static void go_across(ResizeTile *tile, const Run *run, int plane, ptrdiff_t count) {
    PlaneBuffers *buffers = buffers_of(tile);
    const Columns *columns = columns_of(tile, plane);
    const uint8_t *src[ROWS_TOGETHER];
    uint8_t *dst[ROWS_TOGETHER];
    for (ptrdiff_t i = 0; i < count; i++) {
        const int16_t *samples = buffers->spans[i] + run->starts[plane];
        const bool is_spaced = run->steps[plane] > 1;
        if (is_spaced)
            fine_kernels[tile->job->source.isa].take(samples, run->steps[plane], columns->source.count,
                                                     buffers->plane[i]);
        src[i] = (const uint8_t *)(is_spaced ? buffers->plane[i] : samples);
    }
    for (ptrdiff_t i = 0; i < ROWS_TOGETHER; i++) {
        src[i] = src[min_of(i, count - 1)];
        dst[i] = (uint8_t *)buffers->filtered[plane][i];
    }
    columns->filter.across(&columns->filter, src, dst);
}

static void convert_row(ResizeTile *tile, ptrdiff_t row) {
    const PlaneBuffers *buffers = buffers_of(tile);
    const YuvKernels *kernels = &yuv_kernels[tile->job->source.isa];
    const YuvRows rows = {.packing = FINE_PLANES,
                          .luma = {.data = (const uint8_t *)buffers->filtered[Y][row], .step = sizeof(int16_t)},
                          .first = {.data = (const uint8_t *)buffers->filtered[V][row], .step = sizeof(int16_t)},
                          .third = {.data = (const uint8_t *)buffers->filtered[U][row], .step = sizeof(int16_t)},
                          .factors = factors_of(tile->job->source.yuv),
                          .width = tile->width,
                          .height = 1,
                          .dst = next_result_row(&tile->results)};
    (rows.width >= kernels->step ? kernels->convert : convert_yuv_scalar)(&rows);
    keep_result_row(&tile->results);
}

// Makes `count` rows of the table. It goes run by run, so that the spans stay in L1.
static void make_rows(ResizeTile *tile, const Strip *strip, ptrdiff_t first, ptrdiff_t count) {
    RowTaps taps[ROWS_TOGETHER];
    for (const Run *run = strip->runs; run < strip->runs + strip->count; run++) {
        const bool has_new_taps = run == strip->runs || run->is_paired != run[-1].is_paired;
        for (ptrdiff_t i = 0; i < count; i++) {
            if (has_new_taps)
                weigh_rows(tile, first + i, run->is_paired, &taps[i]);
            go_down(tile, run, &taps[i], buffers_of(tile)->spans[i]);
        }
        for (int plane = run->first_plane; plane < run->end_plane; plane++)
            go_across(tile, run, plane, count);
    }
    for (ptrdiff_t i = 0; i < count; i++)
        convert_row(tile, i);
}

void filter_frame_planes(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    const Strip strip = strip_of(tile);
    const ptrdiff_t most_rows = table_capacity(&tile->job->y);
    for (ptrdiff_t y = top; y < bottom; y += most_rows) {
        fill_tap_table(&tile->table, &tile->job->y, y, min_of(most_rows, bottom - y));
        for (ptrdiff_t first = 0; first < tile->table.outputs; first += ROWS_TOGETHER)
            make_rows(tile, &strip, first, min_of(ROWS_TOGETHER, tile->table.outputs - first));
    }
}
