#include "resize/argmax.h"
#include "base/routes.h"

// Indices need no conversion, so the leaders have the writer's buffers.
static Leaders leaders_of(WriterScratch *writer, ptrdiff_t first_byte) {
    return (Leaders){.scores = writer->split + first_byte, .indices = writer->converted + first_byte};
}

static bool has_wide_leaders(const ResizeJob *job) {
    return !is_single(job->source.images.type) || job->source.images.channels > INT32_MAX;
}

static ptrdiff_t leader_bytes(const ResizeJob *job) { return has_wide_leaders(job) ? 8 : 4; }

// ---- Indices

INLINE void store_indices(const uint8_t *restrict indices, int from, uint8_t *restrict dst, int to, ptrdiff_t stride,
                          ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint64_t index = from == 4 ? ((const uint32_t *)indices)[i] : ((const uint64_t *)indices)[i];
        const Number number = {.u64 = index};
        memcpy(dst + i * stride, &number, (size_t)to); // the low bytes come first
    }
}

static void store_index_row(const uint8_t *indices, int from, uint8_t *dst, const pyacl_images *to, ptrdiff_t count) {
    const bool is_usual = from == 4 && to->pixel_stride == to->item_bytes;
    if (is_usual && to->item_bytes == 8)
        store_indices(indices, 4, dst, 8, 8, count);
    else if (is_usual && to->item_bytes == 4)
        store_indices(indices, 4, dst, 4, 4, count);
    else if (is_usual && to->item_bytes == 2)
        store_indices(indices, 4, dst, 2, 2, count);
    else if (is_usual)
        store_indices(indices, 4, dst, 1, 1, count);
    else
        store_indices(indices, from, dst, (int)to->item_bytes, to->pixel_stride, count);
}

// The leaders' rows are `pitch` pixels apart.
static void write_indices(ResizeTile *tile, ptrdiff_t top, ptrdiff_t rows, ptrdiff_t pitch) {
    const pyacl_images *target = &tile->job->output.images;
    const ptrdiff_t size = leader_bytes(tile->job);
    for (ptrdiff_t y = 0; y < rows; y++)
        store_index_row(leaders_of(&tile->writer, y * pitch * size).indices, (int)size,
                        pixel_address(target, tile->image, tile->left, top + y), target, tile->width);
}

// ---- Any scores: the passes make result rows as usual

static void enter_results(const ResultRows *rows, const pyacl_images *block) {
    LINE_ALIGNED uint8_t room[RESULT_BYTES];
    const ResizeJob *job = rows->job;
    const pyacl_images planes = block->channels == 1 ? *block : packed_like(*block, room, true);
    if (block->channels > 1)
        copy_image(job->source.isa, block, &planes, &rows->writer->copy);
    const Entrants entrants = {.planes = planes.data,
                               .plane_stride = planes.channel_stride,
                               .channels = planes.channels,
                               .first_channel = rows->pass->first_channel,
                               .pixels = planes.width * planes.height,
                               .type = planes.type,
                               .wide = has_wide_leaders(job)};
    const ptrdiff_t done = rows->held.y * planes.width * leader_bytes(job);
    leader_kernels[job->source.isa].enter(&entrants, leaders_of(rows->writer, done));
}

static void enter_all_passes(ResizeTile *tile, ptrdiff_t top, ptrdiff_t rows, ptrdiff_t tiles) {
    for (ptrdiff_t pass = 0; pass < tile->job->passes.count; pass++) {
        begin_strip_pass(tile, pass, tiles);
        open_result_rows(&tile->results, (Region){.width = tile->width}, enter_results);
        filter_tile(tile, top, top + rows);
        flush_result_rows(&tile->results);
    }
}

// A score that has been entered cannot be taken back, so a fault means starting again, with care.
static ptrdiff_t elect_from_results(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t tiles) {
    const ptrdiff_t rows = min_of(bottom - top, WRITER_BYTES / leader_bytes(tile->job) / tile->width);
    take_float_faults();
    enter_all_passes(tile, top, rows, tiles);
    if (may_hold_infinity(tile->job) && !tile->careful && take_float_faults()) {
        tile->careful = true;
        enter_all_passes(tile, top, rows, tiles);
    }
    write_indices(tile, top, rows, tile->width);
    return rows;
}

// ---- Planes of float32 with two taps down, as most models' scores are: the sum down is part of the election

enum {
    MOST_BLENDED_ROWS = 16,  // of the source, that have gone across at once
    GROUP_BYTES = 128 << 10, // of those, for a group of channels: it stays in L2, and repays loading the leaders
};

_Static_assert((int)GROUP_BYTES <= (int)RING_BYTES, "a group lies in the ring's room");

static bool can_blend(const ResizeJob *job) {
    const bool is_plain = job->arithmetic == SINGLE_PRECISION && job->source.images.type == PYACL_F32;
    return is_plain && !job->down_first && job->y.taps <= 2 && job->passes.channels == 1 && !has_wide_leaders(job);
}

// Some rows of the table, and the source rows that they need.
typedef struct {
    ptrdiff_t rows, padded_width;
    TapRange source;
    ptrdiff_t pitch, plane_stride; // of the rows that have gone across
} Blending;

// Ends where the source rows make whole steps across, unless the table's rows are the last.
static Blending plan_blending(const ResizeTile *tile, bool are_last) {
    const TapTable *table = &tile->table;
    const ptrdiff_t whole_steps = max_of(table->all.count / ROWS_TOGETHER, 1) * ROWS_TOGETHER;
    const ptrdiff_t most = min_of(are_last ? table->all.count : whole_steps, MOST_BLENDED_ROWS);
    Blending plan = {.padded_width = round_up(tile->width, BLENDED_PIXELS), .source.first = table->all.first};
    for (; plan.rows < table->outputs; plan.rows++) {
        const TapRange range = table->ranges[plan.rows];
        if (range.first + range.count - plan.source.first > most)
            break;
        plan.source.count = max_of(plan.source.count, range.first + range.count - plan.source.first);
    }
    plan.pitch = buffer_pitch(plan.padded_width * (ptrdiff_t)sizeof(float) + ACROSS_SLACK);
    plan.plane_stride = round_up(plan.source.count, ROWS_TOGETHER) * plan.pitch + CACHE_LINE;
    return plan;
}

// Each channel gives only a few short rows, far from those of the last.
static void prefetch_later_channel(const SourceRows *rows, TapRange range) {
    enum { CHANNELS_AHEAD = 2 };
    Prefetcher later = rows->upcoming;
    later.next_run +=
        (uintptr_t)(CHANNELS_AHEAD * rows->job->source.images.channel_stride + range.first * later.stride);
    later.runs = range.count;
    prefetch_runs(&later, later.runs);
}

static void go_across(ResizeTile *tile, const Blending *plan, ptrdiff_t channel, uint8_t *plane) {
    const Source source = source_channels(&tile->job->source, channel, 1);
    ColumnFilter *filter = &tile->columns.filter;
    filter->careful = false;
    open_source_rows(&tile->source, &source, tile->image, tile->columns.source, tile->columns.overread);
    if (prefetches_source(&tile->source))
        prefetch_later_channel(&tile->source, plan->source);
    for (ptrdiff_t done = 0; done < plan->source.count; done += ROWS_TOGETHER) {
        const uint8_t *src[ROWS_TOGETHER];
        uint8_t *dst[ROWS_TOGETHER];
        for (int i = 0; i < ROWS_TOGETHER; i++) {
            src[i] = source_row(&tile->source, plan->source.first + min_of(done + i, plan->source.count - 1));
            dst[i] = plane + (done + i) * plan->pitch;
        }
        filter->across(filter, src, dst);
        for (int i = 0; i < ROWS_TOGETHER && tile->width < plan->padded_width; i++) // which must be finite
            memset((float *)dst[i] + tile->width, 0, (size_t)(plan->padded_width - tile->width) * sizeof(float));
    }
}

// Enters the channels that are in the ring's room. Rows that have the same taps go together.
static bool enter_group(ResizeTile *tile, const Blending *plan, ptrdiff_t first_channel, ptrdiff_t channels) {
    const TapTable *table = &tile->table;
    BlendedEntrants entrants = {.plane_stride = plan->plane_stride,
                                .channels = channels,
                                .first_channel = first_channel,
                                .pixels = plan->padded_width};
    for (ptrdiff_t y = 0; y < plan->rows; y += entrants.rows) {
        const TapRange taps = table->ranges[y];
        entrants.top = tile->ring_room + (taps.first - plan->source.first) * plan->pitch;
        entrants.bottom = entrants.top + (taps.count - 1) * plan->pitch;
        for (entrants.rows = 0; entrants.rows < min_of(BLENDS_TOGETHER, plan->rows - y); entrants.rows++) {
            const ptrdiff_t row = y + entrants.rows;
            if (table->ranges[row].first != taps.first || table->ranges[row].count != taps.count)
                break;
            entrants.weights[entrants.rows] = taps.count == 2 ? (float)table->weights[2 * row + 1] : 0;
        }
        const Region place = {.image = tile->image,
                              .x = tile->left,
                              .y = table->first_output + y,
                              .width = tile->width,
                              .height = entrants.rows};
        if (first_channel + channels == tile->job->source.images.channels)
            entrants.upcoming = prefetcher_over_region(&tile->job->output.images, place);
        const Leaders leaders = leaders_of(&tile->writer, y * plan->padded_width * (ptrdiff_t)sizeof(float));
        if (!leader_kernels[tile->job->source.isa].enter_blends(&entrants, leaders))
            return false;
    }
    return true;
}

// Returns no rows if a score is not finite.
static ptrdiff_t elect_from_blends(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t tiles) {
    const ResizeJob *job = tile->job;
    const ptrdiff_t fitting = WRITER_BYTES / (ptrdiff_t)sizeof(float) / round_up(tile->width, BLENDED_PIXELS);
    begin_strip_pass(tile, 0, tiles);
    fill_tap_table(&tile->table, &job->y, top, min_of(fitting, bottom - top));
    const Blending plan = plan_blending(tile, bottom - top <= fitting);
    const ptrdiff_t all = job->source.images.channels;
    const ptrdiff_t group = ceil_div(all, ceil_div(all, GROUP_BYTES / plan.plane_stride));
    for (ptrdiff_t first = 0; first < all; first += group) {
        const ptrdiff_t channels = min_of(group, all - first);
        for (ptrdiff_t c = 0; c < channels; c++)
            go_across(tile, &plan, first + c, tile->ring_room + c * plan.plane_stride);
        if (!enter_group(tile, &plan, first, channels))
            return 0;
    }
    write_indices(tile, top, plan.rows, plan.padded_width);
    return plan.rows;
}

void argmax_tile(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t tiles) {
    const bool blends = can_blend(tile->job) && take_route("resize.argmax_blends", true);
    tile->careful = false;
    for (ptrdiff_t y = top; y < bottom;) {
        const ptrdiff_t rows = blends && !tile->careful ? elect_from_blends(tile, y, bottom, tiles) : 0;
        y += rows ? rows : elect_from_results(tile, y, bottom, tiles);
    }
}
