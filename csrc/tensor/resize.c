// Drives a separable resize row by row. 8-bit types go across and then down, through a ring of filtered rows.
// Other types do so only where they gain rows, and otherwise go down first, which leaves fewer rows to filter.
#include "runtime/dispatch.h"
#include "runtime/pool.h"
#include "tensor/weights.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    BAND_ROWS = 8,
    ROWS_TOGETHER = 4,      // that the horizontal kernel takes at once
    RING_BYTES = 256 << 10, // a filter taller than this has its rows computed again for each output row
    MOST_SINGLE_TAPS = 256, // a float32 sum of thousands drifts by whole levels of uint16
    RESIZE_CHANNELS = 4,    // per pass
};

typedef struct {
    const Kernels *kernels;
    const pyacl_resizing *call;
    pyacl_images source;
    pyacl_output output;
    Passes passes;
    ResizeAxis x, y;
    ColumnFilter columns;
    int weight_bits, extra_bits; // of uint8's vertical weights, and of the rows that they weigh
    bool single;                 // other types are summed in float32, else in float64
    ptrdiff_t bands, ring_rows;
    ptrdiff_t source_pitch, row_pitch, sums_bytes; // the sizes of a thread's buffers
    atomic_bool *out_of_memory;
} Job;

// One thread's state during one pass over one image.
typedef struct {
    const Job *job;
    ChannelPass pass;
    WriterScratch *writer;
    ptrdiff_t *ring_tags; // the source row in each slot
    uint8_t *ring, *staged, *sums, *filtered, *results, *padding;
} Rows;

static ptrdiff_t pixel_bytes(const Job *job) { return job->passes.channels * job->source.item_bytes; }
static ptrdiff_t row_values(const Job *job) { return job->x.span.length * job->passes.channels; }

INLINE bool filters_bytes(const Job *job) {
    return job->source.type <= PYACL_I8 && job->x.interpolation != PYACL_NEAREST;
}

// int8 is filtered as uint8, with 128 added on the way in and taken off on the way out.
static void flip_signs(uint8_t *bytes, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        bytes[i] ^= 0x80;
}

// The columns in use of a source row, packed. It is copied to staging slot `slot` unless it can be read in place,
// `overread` bytes beyond it included.
static const uint8_t *source_row(const Rows *rows, ptrdiff_t y, ptrdiff_t overread, int slot) {
    const Job *job = rows->job;
    const pyacl_images *source = &rows->pass.source;
    const pyacl_images row = crop(source, (Region){0, job->columns.first, y, job->columns.count, 1});
    const bool dense = source->row_stride == source->width * source->pixel_stride;
    const ptrdiff_t pixels_after =
        source->width - job->columns.first - row.width + (dense ? (source->height - 1 - y) * source->width : 0);
    const bool flips = filters_bytes(job) && source->type == PYACL_I8;
    if (!source->swapped && !flips && has_packed_pixels(source) && source->channels == job->passes.channels &&
        pixels_after * source->pixel_stride >= overread)
        return row.data;
    const pyacl_images room =
        packed_like(channels_of(row, 0, job->passes.channels), rows->staged + slot * job->source_pitch, false);
    const pyacl_images staged = channels_of(room, 0, row.channels);
    stage_image(job->kernels, &row, &staged, &rows->writer->copy);
    if (flips)
        flip_signs(staged.data, staged.row_stride);
    return staged.data;
}

// ---- uint8

static uint8_t *ring_row(const Rows *rows, ptrdiff_t y) {
    return rows->ring + (y & (rows->job->ring_rows - 1)) * rows->job->row_pitch;
}

// Makes sure that source rows [first, end) are in the ring. Where no row is skipped, it works a few rows ahead.
static void filter_rows(const Rows *rows, ptrdiff_t first, ptrdiff_t end) {
    const Job *job = rows->job;
    const bool skips_rows = job->y.stretch < job->y.scale && job->y.interpolation != PYACL_AREA;
    const ptrdiff_t limit = skips_rows ? end : rows->pass.source.height;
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
        job->kernels->tensor.bytes_across(&job->columns.bytes, src, dst, count);
    }
}

static void resize_bytes(const Rows *rows, const TapRange *range) {
    const Job *job = rows->job;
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
        const RowBatch batch = {
            taps, count + count % 2, row_values(job), done == 0, done + count == range->count, rows->sums, false};
        job->kernels->tensor.bytes_down(&batch, fixed, job->weight_bits + job->extra_bits, rows->results);
    }
    if (job->source.type == PYACL_I8)
        flip_signs(rows->results, row_values(job));
}

// ---- Other types

// One result straight from the source, where a tap of weight zero counts for nothing.
static double resize_carefully(const Rows *rows, const TapRange *down, ptrdiff_t x, ptrdiff_t channel) {
    const Job *job = rows->job;
    const pyacl_images plane = channels_of(rows->pass.source, channel, 1);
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

static pyacl_type sum_type_of(const Job *job) { return job->single ? PYACL_F32 : PYACL_F64; }

// The weighted sum of source rows, in rows->sums.
static void source_down(const Rows *rows, const TapRange *range) {
    const Job *job = rows->job;
    const uint8_t *first_row = source_row(rows, range->first, 0, 0);
    const ptrdiff_t most = first_row == rows->staged ? ROWS_TOGETHER - 1 : 16;
    for (ptrdiff_t done = 1; done == 1 || done < range->count; done += most) {
        const int count = (int)min_of(most, range->count - done);
        const uint8_t *taps[MAX_BATCH];
        double weights[MAX_BATCH];
        for (int i = 0; i < count; i++)
            taps[i] = source_row(rows, range->first + done + i, 0, 1 + i);
        tap_weights(&job->y, range, done, count, weights);
        const RowBatch batch = {
            taps,       count,      job->columns.count * job->passes.channels, done == 1, done + count == range->count,
            rows->sums, job->single};
        job->kernels->tensor.floats_down(&batch, first_row, weights, job->source.type);
    }
}

// For a filter that is not stretched, whose few rows all fit the ring. Returns whether every result is finite.
static bool across_then_down(const Rows *rows, const TapRange *range, uint8_t *filtered) {
    const Job *job = rows->job;
    const uint8_t *taps[MAX_BATCH] = {0};
    double weights[MAX_BATCH];
    for (ptrdiff_t i = 0, y = range->first; i < range->count; i++, y++) {
        if (rows->ring_tags[y & (job->ring_rows - 1)] != y) {
            source_down(rows, &(TapRange){.first = y, .count = 1});
            job->kernels->tensor.floats_across(&job->columns.floats, rows->sums, ring_row(rows, y), job->single);
        }
        rows->ring_tags[y & (job->ring_rows - 1)] = y, taps[i] = ring_row(rows, y);
    }
    tap_weights(&job->y, range, 0, range->count, weights);
    const RowBatch batch = {taps + 1, (int)range->count - 1, row_values(job), true, true, filtered, job->single};
    return job->kernels->tensor.floats_down(&batch, taps[0], weights + 1, sum_type_of(job));
}

static void resize_floats(const Rows *rows, const TapRange *range) {
    const Job *job = rows->job;
    const TensorKernels *kernels = &job->kernels->tensor;
    const pyacl_type type = job->source.type, sum_type = sum_type_of(job);
    uint8_t *filtered = type == sum_type ? rows->results : rows->filtered;
    const ptrdiff_t values = row_values(job), channels = job->passes.channels, size = type_bytes(sum_type);
    const bool finite = job->ring_rows
                            ? across_then_down(rows, range, filtered)
                            : (source_down(rows, range),
                               kernels->floats_across(&job->columns.floats, rows->sums, filtered, job->single));
    for (ptrdiff_t i = 0; i < values && !finite; i++)
        if (!isfinite(load_number(filtered + i * size, sum_type)) && i % channels < rows->pass.source.channels)
            store_number(filtered + i * size, sum_type, resize_carefully(rows, range, i / channels, i % channels));
    if (type != sum_type && sum_type == PYACL_F32)
        kernels->convert(
            &(Conversion){filtered, rows->results, values, 1, 0, 0, size, sum_type, type, 1, -0.0f, false, true});
    else if (type != sum_type)
        for (ptrdiff_t i = 0; i < values; i++)
            store_number(rows->results + i * type_bytes(type), type, load_number(filtered + i * size, sum_type));
}

// ---- Rows of output

INLINE void pick_pixels(const uint8_t *src, const ptrdiff_t *offsets, ptrdiff_t count, uint8_t *dst, ptrdiff_t bytes) {
    UNROLL_BY_4 for (ptrdiff_t i = 0; i < count; i++) copy_small(dst + i * bytes, src + offsets[i], bytes);
}

// Writes one packed row to every row of a region of the output.
static void write_rows(const Rows *rows, uint8_t *row, Region region) {
    if (region.width <= 0 || region.height <= 0)
        return;
    pyacl_images block = channels_of(rows->pass.source, 0, rows->job->passes.channels);
    block.width = region.width, block.height = region.height;
    block = channels_of(packed_like(block, row, false), 0, rows->pass.source.channels);
    block.row_stride = 0;
    const pyacl_images target = crop(&rows->pass.target, region);
    write_block(rows->job->kernels, &block, true, &target, rows->pass.rules, rows->writer);
}

static void write_padding(const Rows *rows, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t inner_top,
                          ptrdiff_t inner_bottom) {
    const Job *job = rows->job;
    const ptrdiff_t width = rows->pass.target.width, left = job->x.span.offset, right = left + job->x.span.length;
    if (left == 0 && right == width && top == inner_top && bottom == inner_bottom)
        return;
    memcpy(rows->padding, job->call->fill + rows->pass.first_channel * job->source.item_bytes,
           (size_t)(rows->pass.source.channels * job->source.item_bytes));
    for (ptrdiff_t done = pixel_bytes(job), all = width * done; done < all; done *= 2)
        memcpy(rows->padding + done, rows->padding, (size_t)min_of(done, all - done));
    write_rows(rows, rows->padding, (Region){0, 0, top, width, inner_top - top});
    write_rows(rows, rows->padding, (Region){0, 0, inner_top, left, inner_bottom - inner_top});
    write_rows(rows, rows->padding, (Region){0, right, inner_top, width - right, inner_bottom - inner_top});
    write_rows(rows, rows->padding, (Region){0, 0, inner_bottom, width, bottom - inner_bottom});
}

static void resize_rows(const Rows *rows, ptrdiff_t top, ptrdiff_t bottom) {
    const Job *job = rows->job;
    const pyacl_span *span = &job->y.span;
    const ptrdiff_t inner_top = clamp(span->offset, top, bottom),
                    inner_bottom = clamp(span->offset + span->length, top, bottom);
    write_padding(rows, top, bottom, inner_top, inner_bottom);
    for (ptrdiff_t slot = 0; slot < job->ring_rows; slot++)
        rows->ring_tags[slot] = -1;
    for (ptrdiff_t y = inner_top, picked = -1; y < inner_bottom; y++) {
        if (job->y.interpolation != PYACL_NEAREST) {
            const TapRange range = tap_range(&job->y, y - span->offset);
            (filters_bytes(job) ? resize_bytes : resize_floats)(rows, &range);
        } else if (picked != nearest_tap(&job->y, y - span->offset)) {
            picked = nearest_tap(&job->y, y - span->offset);
#define PICK(bytes)                                                                                                    \
    pick_pixels(source_row(rows, picked, 0, 0), job->columns.nearest, job->x.span.length, rows->results, bytes)
            SWITCH_PIXEL_BYTES(pixel_bytes(job), PICK)
        }
        write_rows(rows, rows->results, (Region){0, job->x.span.offset, y, job->x.span.length, 1});
    }
}

static ptrdiff_t buffer_bytes(const Job *job) {
    return round_up(job->ring_rows * (ptrdiff_t)sizeof(ptrdiff_t), CACHE_LINE) + job->ring_rows * job->row_pitch +
           ROWS_TOGETHER * job->source_pitch + job->sums_bytes + 3 * job->row_pitch;
}

static void resize_bands(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Job *job = argument;
    const ptrdiff_t needed = buffer_bytes(job);
    const bool fits = needed + CACHE_LINE <= SCRATCH_BYTES - (ptrdiff_t)sizeof(WriterScratch);
    void *block = fits ? NULL : malloc((size_t)needed + CACHE_LINE);
    if (!fits && !block) {
        atomic_store(job->out_of_memory, true);
        return;
    }
    Rows rows = {.job = job, .writer = scratch, .ring_tags = line_aligned(fits ? (WriterScratch *)scratch + 1 : block)};
    rows.ring = line_aligned(rows.ring_tags + job->ring_rows);
    rows.staged = rows.ring + job->ring_rows * job->row_pitch,
    rows.sums = rows.staged + ROWS_TOGETHER * job->source_pitch;
    rows.filtered = rows.sums + job->sums_bytes, rows.results = rows.filtered + job->row_pitch;
    rows.padding = rows.results + job->row_pitch;
    if (!filters_bytes(job) && job->sums_bytes) // taps of weight zero, and unused channels, must be finite
        memset(rows.staged, 0, (size_t)(rows.filtered - rows.staged));
    while (begin < end) {
        const ptrdiff_t plane = begin / job->bands, band = begin % job->bands,
                        count = min_of(end - begin, job->bands - band);
        const ptrdiff_t image = plane / job->passes.count;
        begin_pass(job->passes, plane % job->passes.count, &job->source, &job->output, &rows.pass);
        rows.pass.source.data += image * job->source.image_stride,
            rows.pass.target.data += image * rows.pass.target.image_stride;
        resize_rows(&rows, band * BAND_ROWS, min_of((band + count) * BAND_ROWS, rows.pass.target.height));
        begin += count;
    }
    free(block);
}

static void size_buffers(Job *job) {
    const bool bytes = filters_bytes(job), nearest = job->x.interpolation == PYACL_NEAREST;
    const ptrdiff_t widest = nearest ? job->source.item_bytes : bytes ? 2 : job->single ? 4 : 8;
    const ptrdiff_t slack = job->columns.padding_bytes + FILTER_SLACK, channels = job->passes.channels;
    job->source_pitch = round_up(job->columns.count * pixel_bytes(job) + slack, CACHE_LINE);
    job->row_pitch = round_up(job->output.images.width * channels * widest + FILTER_SLACK, CACHE_LINE);
    job->sums_bytes = nearest ? 0
                      : bytes ? 2 * job->row_pitch
                              : round_up(job->columns.count * channels * widest + slack, CACHE_LINE);
    job->ring_rows = bytes || (!nearest && job->y.scale < 1) ? 2 * ROWS_TOGETHER : 0;
    while (bytes && job->ring_rows < job->y.most_taps - 1 + ROWS_TOGETHER &&
           (job->ring_rows < 16 || 2 * job->ring_rows * job->row_pitch <= RING_BYTES))
        job->ring_rows *= 2;
}

static NOINLINE bool plan_resize(Job *job) {
    const pyacl_resizing *call = job->call;
    job->x = resize_axis(call->x, job->source.width, call->interpolation, call->antialias);
    job->y = resize_axis(call->y, job->source.height, call->interpolation, call->antialias);
    // Antialiased uint8 rows are rounded between the passes, as Pillow's are. Sums must stay within 2^31.
    const bool rounds_between = call->antialias && call->interpolation != PYACL_AREA;
    job->weight_bits = weight_bits(&job->y, rounds_between ? 22 : 18);
    job->extra_bits = rounds_between ? 0 : (int)min_of(6, 22 - job->weight_bits);
    job->single = is_single(job->source.type) && max_of(job->x.most_taps, job->y.most_taps) <= MOST_SINGLE_TAPS;
    const pyacl_images pass = channels_of(job->source, 0, job->passes.channels);
    return build_column_filter(&job->columns, &job->x, &pass, job->extra_bits, job->single, &job->kernels->tensor);
}

bool pyacl_resize(const pyacl_resizing *call) {
    atomic_bool out_of_memory = false;
    Job job = {.kernels = active_kernels(),
               .call = call,
               .source = tidy_strides(call->source),
               .output = {tidy_strides(call->output.images), call->output.rules},
               .out_of_memory = &out_of_memory};
    const pyacl_images *target = &job.output.images;
    if (max_of(job.source.width, target->width) > (int64_t)1 << 48) // only a broadcast row is that long
        return false;
    job.passes = plan_passes(&job.source, &job.output, call->interpolation == PYACL_NEAREST ? 256 : RESIZE_CHANNELS);
    job.bands = ceil_div(target->height, BAND_ROWS);
    const uint64_t float_mode = pyacl_enter_float_mode();
    bool done = plan_resize(&job);
    pyacl_restore_float_mode(float_mode);
    if (done) {
        size_buffers(&job);
        const double read =
            (double)job.columns.count * (call->antialias ? call->y.stop - call->y.start : (double)call->y.length);
        const double values =
            (read + 3 * (double)(target->height * target->width)) * (double)(target->count * job.source.channels);
        done = parallel_for(resize_bands, &job, target->count * job.passes.count * job.bands,
                            values * (double)job.source.item_bytes / 30);
    }
    free_column_filter(&job.columns);
    return done && !atomic_load(&out_of_memory);
}
