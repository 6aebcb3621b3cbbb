// Plans a separable resize, and drives it row by row.
#include "resize/resize.h"
#include "api/runtime.h"
#include "base/pool.h"

#include <stdlib.h>

enum {
    BAND_ROWS = 8,
    RING_BYTES = 256 << 10, // a filter taller than this has its rows computed again for each output row
    MOST_SINGLE_TAPS = 256, // a float32 sum of thousands drifts by whole levels of uint16
    RESIZE_CHANNELS = 4,    // per pass
};

const uint8_t *source_row(const ResizeRows *rows, ptrdiff_t y, ptrdiff_t overread, int slot) {
    const ResizeJob *job = rows->job;
    const pyacl_images *source = &rows->pass.source.images;
    const pyacl_images row = crop(source, (Region){0, job->columns.first, y, job->columns.count, 1});
    const bool dense = source->row_stride == source->width * source->pixel_stride;
    const ptrdiff_t pixels_after =
        source->width - job->columns.first - row.width + (dense ? (source->height - 1 - y) * source->width : 0);
    const bool flips = filters_bytes(job) && source->type == PYACL_I8;
    if (rows->pass.source.lends && !flips && has_packed_pixels(source) && source->channels == job->passes.channels &&
        pixels_after * source->pixel_stride >= overread)
        return row.data;
    const pyacl_images room =
        packed_like(channels_of(row, 0, job->passes.channels), rows->staged + slot * job->source_pitch, false);
    const pyacl_images staged = channels_of(room, 0, row.channels);
    fetch_region(&rows->pass.source, (Region){0, job->columns.first, y, job->columns.count, 1}, &staged,
                 &rows->writer->copy);
    if (flips)
        flip_signs(staged.data, staged.row_stride);
    return staged.data;
}

INLINE void pick_pixels(const uint8_t *src, const ptrdiff_t *offsets, ptrdiff_t count, uint8_t *dst, ptrdiff_t bytes) {
    UNROLL_BY_4 for (ptrdiff_t i = 0; i < count; i++) copy_small(dst + i * bytes, src + offsets[i], bytes);
}

// Writes one packed row to every row of a region of the output.
static void write_rows(const ResizeRows *rows, uint8_t *row, Region region) {
    if (region.width <= 0 || region.height <= 0)
        return;
    pyacl_images block = channels_of(rows->pass.source.images, 0, rows->job->passes.channels);
    block.width = region.width, block.height = region.height;
    block = channels_of(packed_like(block, row, false), 0, rows->pass.source.images.channels);
    block.row_stride = 0;
    write_block(rows->job->isa, &block, true, &rows->pass.output, region, rows->writer);
}

static void write_padding(const ResizeRows *rows, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t inner_top,
                          ptrdiff_t inner_bottom) {
    const ResizeJob *job = rows->job;
    const ptrdiff_t width = rows->pass.output.images.width, left = job->x.span.offset,
                    right = left + job->x.span.length;
    if (left == 0 && right == width && top == inner_top && bottom == inner_bottom)
        return;
    memcpy(rows->padding, job->call->fill + rows->pass.first_channel * job->source.images.item_bytes,
           (size_t)(rows->pass.source.images.channels * job->source.images.item_bytes));
    repeat_pixel(rows->padding, rows->padding, pass_pixel_bytes(job), width);
    write_rows(rows, rows->padding, (Region){0, 0, top, width, inner_top - top});
    write_rows(rows, rows->padding, (Region){0, 0, inner_top, left, inner_bottom - inner_top});
    write_rows(rows, rows->padding, (Region){0, right, inner_top, width - right, inner_bottom - inner_top});
    write_rows(rows, rows->padding, (Region){0, 0, inner_bottom, width, bottom - inner_bottom});
}

static void resize_rows(const ResizeRows *rows, ptrdiff_t top, ptrdiff_t bottom) {
    const ResizeJob *job = rows->job;
    const pyacl_span *span = &job->y.span;
    const ptrdiff_t inner_top = clamp(span->offset, top, bottom),
                    inner_bottom = clamp(span->offset + span->length, top, bottom);
    write_padding(rows, top, bottom, inner_top, inner_bottom);
    for (ptrdiff_t slot = 0; slot < job->ring_rows; slot++)
        rows->ring_tags[slot] = -1;
    const pyacl_images *target = &rows->pass.output.images;
    uint8_t *row = rows->results;
    for (ptrdiff_t y = inner_top, picked = -1; y < inner_bottom; y++) {
        // What a kernel writes beyond a row may land in the later rows that this thread is about to write.
        uint8_t *const place = target->data + y * target->row_stride;
        const bool in_place = job->direct && (inner_bottom - 1 - y) * target->row_stride >= FILTER_SLACK;
        uint8_t *const dst = in_place ? place : rows->results;
        if (job->y.interpolation != PYACL_NEAREST) {
            (filters_bytes(job) ? resize_bytes : resize_floats)(rows, y - span->offset, row = dst);
        } else if (picked != nearest_tap(&job->y, y - span->offset)) {
            picked = nearest_tap(&job->y, y - span->offset), row = dst;
#define PICK(bytes) pick_pixels(source_row(rows, picked, 0, 0), job->columns.nearest, job->x.span.length, row, bytes)
            SWITCH_PIXEL_BYTES(pass_pixel_bytes(job), PICK)
        }
        if (row != place)
            write_rows(rows, row, (Region){0, job->x.span.offset, y, job->x.span.length, 1});
    }
}

static ptrdiff_t buffer_bytes(const ResizeJob *job) {
    return round_up(job->ring_rows * (ptrdiff_t)sizeof(ptrdiff_t), CACHE_LINE) + job->ring_rows * job->row_pitch +
           ROWS_TOGETHER * job->source_pitch + job->sums_bytes + 3 * job->row_pitch;
}

static void resize_bands(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const ResizeJob *job = argument;
    const ptrdiff_t needed = buffer_bytes(job);
    const bool fits = needed + CACHE_LINE <= SCRATCH_BYTES - (ptrdiff_t)sizeof(WriterScratch);
    void *block = fits ? NULL : malloc((size_t)needed + CACHE_LINE);
    if (!fits && !block) {
        atomic_store(job->out_of_memory, true);
        return;
    }
    ResizeRows rows = {
        .job = job, .writer = scratch, .ring_tags = line_aligned(fits ? (WriterScratch *)scratch + 1 : block)};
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
        rows.pass.source.images.data += image * job->source.images.image_stride,
            rows.pass.output.images.data += image * rows.pass.output.images.image_stride;
        resize_rows(&rows, band * BAND_ROWS, min_of((band + count) * BAND_ROWS, rows.pass.output.images.height));
        begin += count;
    }
    free(block);
}

static void size_buffers(ResizeJob *job) {
    const bool bytes = filters_bytes(job), nearest = job->x.interpolation == PYACL_NEAREST;
    const ptrdiff_t widest = nearest ? job->source.images.item_bytes : bytes ? 2 : job->single ? 4 : 8;
    const ptrdiff_t slack = job->columns.padding_bytes + FILTER_SLACK, channels = job->passes.channels;
    job->source_pitch = round_up(job->columns.count * pass_pixel_bytes(job) + slack, CACHE_LINE);
    job->row_pitch = round_up(job->output.images.width * channels * widest + FILTER_SLACK, CACHE_LINE);
    job->sums_bytes = nearest ? 0
                      : bytes ? 2 * job->row_pitch
                              : round_up(job->columns.count * channels * widest + slack, CACHE_LINE);
    job->ring_rows = bytes || (!nearest && job->y.scale < 1) ? 2 * ROWS_TOGETHER : 0;
    while (bytes && job->ring_rows < job->y.most_taps - 1 + ROWS_TOGETHER &&
           (job->ring_rows < 16 || 2 * job->ring_rows * job->row_pitch <= RING_BYTES))
        job->ring_rows *= 2;
}

// Whether each output pixel weighs two source pixels of its own, equally.
static bool is_halved(const ResizeAxis *axis) {
    return axis->scale == 2 && axis->span.start == floor(axis->span.start) &&
           (axis->interpolation == PYACL_AREA || (axis->interpolation == PYACL_LINEAR && !axis->antialias));
}

static NOINLINE bool plan_resize(ResizeJob *job) {
    const pyacl_resizing *call = job->call;
    job->x = resize_axis(call->x, job->source.images.width, call->interpolation, call->antialias);
    job->y = resize_axis(call->y, job->source.images.height, call->interpolation, call->antialias);
    // Antialiased uint8 rows are rounded between the passes, as Pillow's are. Sums must stay within 2^31.
    const bool rounds_between = call->antialias && call->interpolation != PYACL_AREA;
    job->weight_bits = weight_bits(&job->y, rounds_between ? 22 : 18);
    job->extra_bits = rounds_between ? 0 : (int)min_of(6, 22 - job->weight_bits);
    job->single = is_single(job->source.images.type) && max_of(job->x.most_taps, job->y.most_taps) <= MOST_SINGLE_TAPS;
    const pyacl_images pass = channels_of(job->source.images, 0, job->passes.channels), *target = &job->output.images;
    const pyacl_images target_pass = channels_of(*target, 0, pass.channels);
    job->direct = !job->output.rules && target->channels % pass.channels == 0 && has_packed_pixels(&target_pass) &&
                  target->width == job->x.span.length && target->row_stride == target->width * pass_pixel_bytes(job);
    job->halves =
        (filters_bytes(job) || (job->single && pass.channels == 1)) && is_halved(&job->x) && is_halved(&job->y);
    if (job->halves) {
        job->columns = (ColumnFilter){
            .first = (ptrdiff_t)call->x.start, .count = 2 * call->x.length, .padding_bytes = 2 * FILTER_SLACK};
        return true;
    }
    return build_column_filter(&job->columns, &job->x, &pass, job->extra_bits, job->single, job->kernels);
}

bool pyacl_resize(const pyacl_resizing *call) {
    atomic_bool out_of_memory = false;
    const Isa isa = active_isa();
    ResizeJob job = {.isa = isa,
                     .kernels = &resize_kernels[isa],
                     .call = call,
                     .source = open_source(isa, &call->source),
                     .output = {tidy_strides(call->output.images), call->output.rules},
                     .out_of_memory = &out_of_memory};
    const pyacl_images *target = &job.output.images;
    if (max_of(job.source.images.width, target->width) > (int64_t)1 << 48) // only a broadcast row is that long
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
        const double values = (read + 3 * (double)(target->height * target->width)) *
                              (double)(target->count * job.source.images.channels);
        done = parallel_for(resize_bands, &job, target->count * job.passes.count * job.bands,
                            values * (double)job.source.images.item_bytes / 30);
    }
    free_column_filter(&job.columns);
    return done && !atomic_load(&out_of_memory);
}
