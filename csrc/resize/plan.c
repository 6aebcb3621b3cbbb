// Chooses a job's arithmetic, the order of its passes, and its tiles.
#include "base/caches.h"
#include "base/routes.h"
#include "image/writer.h"
#include "resize/frame_planes.h"

// ---- What decides the bytes: the type and the shapes

enum {
    // The worst error of n fixed-point weights of b bits is 255 n / 2^(b + 1) levels, which must stay well under 0.1.
    MOST_WEIGHT_BITS = 22,    // 255 * 2^22, with a filter's overshoot, fits int32
    MOST_UNROUNDED_BITS = 17, // and so does 255 * 2^(17 + EXTRA_BITS), without overshoot
    MOST_UNROUNDED_ROWS = 64,
    // Each float32 addition may cost uint16 a 512th of a level.
    MOST_SINGLE_TAPS = MOST_FLOAT_ROWS,
};

INLINE bool has_few_taps(const ResizeJob *job) { return max_of(job->x.taps, job->y.taps) <= MOST_SINGLE_TAPS; }

// Pairs are more precise than the source, where a type allows that, so that equal taps still give exactly their value.
static void plan_weighing(ResizeJob *job) {
    const pyacl_resizing *call = job->call;
    const pyacl_images *images = &call->source.images;
    job->value_type = images->type;
    if (!(call->premultiply || call->nodata) || job->x.filter.kind == NEAREST_FILTER || job->votes)
        return;
    if (call->premultiply && images->type == PYACL_U8 && images->channels == 4 && has_few_taps(job)) {
        job->weighing = PREMULTIPLIED_BYTES;
        return;
    }
    job->weighing = WEIGHT_PAIRS;
    job->value_type = images->item_bytes <= 2 && has_few_taps(job) ? PYACL_F32 : PYACL_F64;
}

static Arithmetic arithmetic_of(const ResizeJob *job) {
    const pyacl_type type = job->value_type;
    if (job->x.filter.kind == NEAREST_FILTER || job->votes)
        return COPIED;
    if (type_bytes(type) == 1) {
        const ptrdiff_t most_rows = job->rounds_between ? MOST_FIXED_ROWS : MOST_UNROUNDED_ROWS;
        return job->x.taps <= MOST_TABLE_TAPS && job->y.taps <= most_rows ? FIXED_POINT : DOUBLE_PRECISION;
    }
    return is_single(type) && has_few_taps(job) ? SINGLE_PRECISION : DOUBLE_PRECISION;
}

// The source pixels that an axis's taps read.
static double pixels_read(const ResizeAxis *axis) {
    return is_sparse(axis) ? (double)axis->span.length * (double)axis->taps : axis->span.stop - axis->span.start + 1;
}

// Saturating between the passes shows their order, where the filter overshoots. Such a filter goes across first, as
// Pillow's does, unless that would take far longer than reading the source and writing the result.
static bool must_go_across_first(const ResizeJob *job) {
    enum { ALWAYS_AFFORDABLE = 1 << 24, AFFORDABLE_TIMES_BOTH = 64 }; // pixels between the passes
    const double width = (double)job->x.span.length, rows = pixels_read(&job->y);
    const double both = rows * pixels_read(&job->x) + (double)job->y.span.length * width;
    const bool affordable = rows * width <= ALWAYS_AFFORDABLE + AFFORDABLE_TIMES_BOTH * both;
    return job->rounds_between && job->x.filter.has_negative_lobes && affordable;
}

static bool goes_down_first(const ResizeJob *job) {
    enum { ACROSS_TAP = 5, DOWN_TAP = 2 }; // relative costs: going across must also bring its taps into lanes
    const bool keeps_extra_bits = job->arithmetic == FIXED_POINT && !job->rounds_between;
    if (job->arithmetic == COPIED || keeps_extra_bits || job->long_x || must_go_across_first(job))
        return false;
    const double width = (double)job->x.span.length, height = (double)job->y.span.length;
    const double across = ACROSS_TAP * (double)job->x.taps * width; // for one row
    const double down = DOWN_TAP * (double)job->y.taps * height;    // for one column
    const double across_first = across * pixels_read(&job->y) + down * width;
    const double final_copy = DOWN_TAP * width * height;
    const double down_first = down * (job->x.span.stop - job->x.span.start) + across * height + final_copy;
    return down_first < across_first || (only_halves(&job->x) && only_halves(&job->y));
}

static void plan_axes(ResizeJob *job, const Filter *filter) {
    const pyacl_resizing *call = job->call;
    const pyacl_window *window = call->window;
    job->x = resize_axis(&call->x, window ? window->whole_width : call->source.images.width, filter, call->antialias);
    job->y = resize_axis(&call->y, window ? window->whole_height : call->source.images.height, filter, call->antialias);
    job->x.origin = window ? window->x : 0;
    job->y.origin = window ? window->y : 0;
}

void plan_arithmetic(const pyacl_resizing *call, ResizeJob *job) {
    const Filter *filter = filter_for(call->interpolation);
    job->call = call;
    plan_axes(job, filter);
    if (only_picks(&job->x) && only_picks(&job->y))
        plan_axes(job, filter_for(PYACL_NEAREST));
    job->votes = job->x.filter.kind == LABEL_FILTER;
    plan_weighing(job);
    job->rounds_between = type_bytes(job->value_type) == 1 && call->antialias && filter->kind != AREA_FILTER;
    job->arithmetic = arithmetic_of(job);
    job->row_type = job->sum_type = job->value_type;
    if (job->arithmetic == FIXED_POINT) {
        job->row_type = PYACL_U8; // int8 has 128 added on the way in, and taken off on the way out
        job->sum_type = PYACL_I16;
        job->y_bits = weight_bits(&job->y, job->rounds_between ? MOST_WEIGHT_BITS : MOST_UNROUNDED_BITS);
        job->x_bits = weight_bits(&job->x, MOST_WEIGHT_BITS);
    } else if (job->arithmetic == SINGLE_PRECISION) {
        job->row_type = is_float(job->value_type) ? PYACL_F32 : job->value_type;
        job->sum_type = PYACL_F32;
    } else if (job->arithmetic == DOUBLE_PRECISION) {
        job->row_type = job->sum_type = PYACL_F64;
    }
    job->long_x = job->x.taps > MOST_TABLE_TAPS / values_per_channel(job);
    job->long_y = job->arithmetic == DOUBLE_PRECISION && job->y.taps > LONG_BATCH_ROWS;
    job->down_first = goes_down_first(job);
    job->pairs_going_down = job->weighing == WEIGHT_PAIRS && call->nodata && job->down_first && has_few_taps(job);
    if (job->pairs_going_down) {
        job->row_type = is_single(call->source.images.type) ? call->source.images.type : PYACL_F64;
        job->long_y = false;
    }
}

// ---- What does not: buffers and tiles

enum {
    MOST_PASS_CHANNELS = 1024,
    MOST_BLOCK_ROWS = 32,      // enough to repay planning a copy
    NARROWEST_STRIP = 16,      // that is worth keeping many channels in one pass for
    WIDEST_ARGMAX_STRIP = 256, // which leaves its leaders enough rows to repay starting each pass
    SHORTEST_BAND = 16,        // each band computes its weights, and its first rows across, afresh
};

// Mirrored columns are taken in the opposite order by the tables, and mirrored rows are written from the bottom up.
static void plan_part(ResizeJob *job) {
    const pyacl_images whole = job->call->output.images;
    const OutputRange across = covered_outputs(&job->x.span, whole.width);
    const OutputRange down = covered_outputs(&job->y.span, whole.height);
    const OutputRange x = choose_part(&job->x, whole.width), y = choose_part(&job->y, whole.height);
    job->covered = (Region){.x = across.first, .y = down.first, .width = across.count, .height = down.count};
    job->part = (Region){.x = x.first, .y = y.first, .width = x.count, .height = y.count};
    job->x.descends = job->x.span.mirrored;
    job->output = job->call->output;
    if (filters_nothing(job))
        return;
    pyacl_images part = crop(&whole, job->part);
    part.count = whole.count;
    if (job->y.span.mirrored) {
        part.data += (part.height - 1) * part.row_stride;
        part.row_stride = -part.row_stride;
    }
    job->output.images = tidy_strides(part);
    if (job->call->argmax) // every pass has the one channel of indices
        job->output.images.channel_stride = 0;
}

INLINE bool reads_fill(const ResizeJob *job) { return has_fill(&job->x) || has_fill(&job->y); }

// A flipped view is often an ordinary image turned round. Integer sums can take their taps in any order, and the
// writer can put channels back in theirs, which is the lesser work unless the result is the larger.
static void turn_source_round(ResizeJob *job) {
    pyacl_images view = job->source.images;
    const bool columns = view.pixel_stride < 0, channels = view.channel_stride < 0;
    if (!job->source.lends || !(columns || channels) || view.channels > MOST_LONG_CHANNELS)
        return;
    if (reads_fill(job) || job->weighing != UNWEIGHED || job->votes || job->call->argmax)
        return;
    if (columns) {
        view.data += (view.width - 1) * view.pixel_stride;
        view.pixel_stride = -view.pixel_stride;
    }
    if (channels) {
        view.data += (view.channels - 1) * view.channel_stride;
        view.channel_stride = -view.channel_stride;
    }
    const double results = (double)job->x.span.length * (double)job->y.span.length;
    const bool pays = !channels || !stores_plainly(&job->output) ||
                      results < pixels_read(&job->y) * (job->x.span.stop - job->x.span.start);
    const bool any_tap_order = job->arithmetic == COPIED || job->arithmetic == FIXED_POINT;
    // With few taps, a pass always has room for a few channels.
    const bool one_pass = job->arithmetic != DOUBLE_PRECISION && has_few_taps(job);
    if (has_packed_pixels(&view) && (!columns || any_tap_order) && one_pass && take_route("resize.turned", pays)) {
        job->source.images = tidy_strides(view);
        job->reversed_columns = columns;
        job->reversed_channels = channels;
    }
}

// The most output columns whose tables and rows fit the buffers. It may be under one.
static ptrdiff_t widest_strip(const ResizeJob *job, ptrdiff_t channels, ptrdiff_t block_rows) {
    const ptrdiff_t ring_bytes = min_of(ROW_BYTES, RING_BYTES / ring_rows(job) - ACROSS_SLACK - PITCH_SLACK);
    const ptrdiff_t values = channels * values_per_channel(job); // of a pixel
    const ptrdiff_t longest = job->call->argmax ? min_of(job->x.length, WIDEST_ARGMAX_STRIP) : job->x.length;
    const ptrdiff_t width = min_of(ring_bytes / (values * sum_item_bytes(job)), longest);
    if (job->long_x)
        return width;
    const ptrdiff_t staged_rows = staged_blocks(job, block_rows) * block_rows;
    const ptrdiff_t staged_bytes = STAGING_BYTES / staged_rows - ACROSS_SLACK - PITCH_SLACK;
    ptrdiff_t span_pixels = staged_bytes / (channels * staged_channel_bytes(job));
    if (job->down_first)
        span_pixels =
            min_of(span_pixels, SPAN_BYTES / (values * (job->arithmetic == FIXED_POINT ? 1 : sum_item_bytes(job))));
    const ptrdiff_t spare_pixels = span_pixels - 2 * job->x.taps - 2; // the taps that pad a filter are read beyond it
    if (spare_pixels < 0)
        return 0;
    const double by_span = 1 + (double)spare_pixels / job->x.scale;
    const ptrdiff_t by_table = table_capacity(&job->x) / (job->votes ? 2 : 1);
    return min_of(by_span < (double)width ? (ptrdiff_t)by_span : width, by_table);
}

// Rows that are read in place, or that lie far apart, are staged one by one.
static ptrdiff_t best_block_rows(const ResizeJob *job) {
    const pyacl_images *images = &job->source.images;
    const bool by_columns = magnitude(images->row_stride) < magnitude(images->pixel_stride);
    const bool in_place = job->source.lends && has_packed_pixels(images) && filters_items(job);
    const bool skips_most = job->y.scale >= 2 * (double)job->y.taps;
    if (job->long_x)
        return 1;
    if (by_columns) // a transpose should use all of each line that it loads
        return max_of(MOST_BLOCK_ROWS, CACHE_LINE / images->item_bytes);
    enum { BLOCK_BYTES = 32 << 10 };
    const double row_bytes = (double)images->width * (double)(images->channels * row_item_bytes(job));
    return in_place || skips_most ? 1 : clamp((ptrdiff_t)(BLOCK_BYTES / row_bytes), 1, MOST_BLOCK_ROWS);
}

static Passes passes_of(const ResizeJob *job, ptrdiff_t most_channels) {
    const ptrdiff_t all = job->source.images.channels;
    if (job->weighing == PREMULTIPLIED_BYTES)
        return (Passes){.channels = all, .count = 1};
    if (!job->call->argmax)
        return plan_passes(&job->source, &job->output, most_channels);
    const ptrdiff_t channels = stores_planes(&job->source) ? 1 : min_of(all, most_channels);
    return (Passes){.channels = channels, .count = ceil_div(all, channels)};
}

static void plan_strips(ResizeJob *job) {
    const ptrdiff_t length = job->x.length;
    const ptrdiff_t most_channels = job->weighing == WEIGHT_PAIRS ? MOST_PAIRED_CHANNELS : MOST_PASS_CHANNELS;
    job->passes = passes_of(job, job->long_x ? MOST_LONG_CHANNELS / values_per_channel(job) : most_channels);
    job->block_rows = best_block_rows(job);
    ptrdiff_t width = widest_strip(job, job->passes.channels, job->block_rows);
    while (width < 1 || (width < min_of(length, NARROWEST_STRIP) && job->passes.channels > MOST_LONG_CHANNELS)) {
        assert(job->passes.channels > 1 || job->block_rows > 1);
        if (job->passes.channels > MOST_LONG_CHANNELS || job->block_rows == 1)
            job->passes = passes_of(job, ceil_div(job->passes.channels, 2));
        else
            job->block_rows /= 2;
        width = widest_strip(job, job->passes.channels, job->block_rows);
    }
    assert(job->passes.count == 1 || !job->reversed_channels);
    job->strips = ceil_div(length, width);
    job->strip_width = ceil_div(length, job->strips);
}

static bool can_halve(const ResizeJob *job) {
    const bool in_own_type = job->arithmetic == FIXED_POINT || (!widens_rows(job) && job->weighing == UNWEIGHED);
    const ptrdiff_t last_strip = job->x.length - (job->strips - 1) * job->strip_width;
    return only_halves(&job->x) && only_halves(&job->y) && in_own_type && job->arithmetic != DOUBLE_PRECISION &&
           job->passes.channels <= MOST_HALVED_CHANNELS && last_strip >= PIXEL_GROUP && !job->reversed_columns &&
           !job->x.descends;
}

static bool can_copy(const ResizeJob *job) {
    return only_copies(&job->x) && only_copies(&job->y) && job->source.lends && !reads_fill(job) && !job->x.descends &&
           !job->call->argmax;
}

static double source_bytes(const pyacl_images *images) {
    const double pixels = (double)images->count * (double)images->height * (double)images->width;
    return pixels * (double)(images->channels * images->item_bytes);
}

void plan_resize(const pyacl_resizing *call, Isa isa, ResizeJob *job) {
    *job = (ResizeJob){.source = open_source(isa, &call->source), .bands = 1};
    plan_arithmetic(call, job);
    plan_part(job);
    job->copies = can_copy(job) && take_route("resize.copy", true);
    if (job->copies || filters_nothing(job)) {
        job->passes = (Passes){.channels = job->source.images.channels, .count = 1};
        job->strips = 1;
        job->strip_width = job->x.length;
        return;
    }
    if (plan_frame_planes(job))
        return;
    job->source_is_cold = source_bytes(&job->source.images) > (double)cache_sizes().level2;
    turn_source_round(job);
    plan_strips(job);
    job->halves = can_halve(job) && take_route("resize.halve", true);
}

void cut_into_bands(ResizeJob *job, ptrdiff_t tiles) {
    assert(job->bands == 1);
    const double rows = (double)job->y.length * (job->y.scale > 1 ? job->y.scale : 1);
    const ptrdiff_t bands = (ptrdiff_t)(rows / (SHORTEST_BAND + (double)job->y.taps));
    job->bands = min_of(ceil_div(tiles, tile_count(job)), max_of(min_of(bands, job->y.length), 1));
}

// About how many source pixels are read along an axis of `size`.
static double pixels_visited(const pyacl_resizing *call, const pyacl_span *span, ptrdiff_t size) {
    const Filter *filter = filter_for(call->interpolation);
    const bool widens = filter->kind == AREA_FILTER || (call->antialias && filter->kind != NEAREST_FILTER);
    const double extent = span->stop - span->start + 1, taps = (double)span->length * filter->taps;
    const double most = widens || extent < taps ? extent : taps;
    return most < (double)size ? most : (double)size;
}

double image_nanoseconds(const pyacl_resizing *call, const pyacl_images *source, const pyacl_span *x,
                         const pyacl_span *y) {
    enum { BYTES_PER_NANOSECOND = 20 };
    const pyacl_images *target = &call->output.images;
    const double pixels = pixels_visited(call, x, source->width) * pixels_visited(call, y, source->height);
    const double read = pixels * (double)(source->channels * source->item_bytes);
    const double results = (double)target->height * (double)target->width;
    const ptrdiff_t sum_bytes = source->channels * 2 * source->item_bytes;
    return (read + results * (double)(sum_bytes + target->channels * target->item_bytes)) / BYTES_PER_NANOSECOND;
}
