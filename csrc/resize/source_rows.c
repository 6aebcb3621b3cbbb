#include "resize/source_rows.h"
#include "base/routes.h"
#include "convert/convert.h"
#include "resize/pairs.h"
#include "resize/weighing.h"

static bool lends_packed_rows(const Source *source) { return source->lends && has_packed_pixels(&source->images); }

// A processor follows a long run of memory by itself, but not short ones that lie apart, as the rows of a crop do.
static Prefetcher strip_to_prefetch(const Source *source, ptrdiff_t image, TapRange columns) {
    enum { LONG_RUN_BYTES = 2 << 10 }; // asking for more lines at once than a core keeps in flight would stall it
    const pyacl_images *images = &source->images;
    const ptrdiff_t left = clamp(columns.first, 0, images->width - 1);
    const ptrdiff_t width = min_of(columns.first + columns.count, images->width) - left;
    const ptrdiff_t bytes = width * images->pixel_stride;
    if (source->yuv || width < 1 || bytes > LONG_RUN_BYTES || magnitude(images->row_stride) < bytes + CACHE_LINE)
        return (Prefetcher){0};
    return prefetcher_over_region(images, (Region){.image = image, .x = left, .width = width, .height = 1});
}

void open_source_rows(SourceRows *rows, const Source *source, ptrdiff_t image, TapRange columns, ptrdiff_t overread) {
    const pyacl_images *images = &source->images;
    rows->source = source;
    rows->image = image;
    rows->columns = columns;
    rows->overread = overread;
    rows->blocks = rows->lent_top = rows->lent_rows = rows->asked_until = 0;
    rows->upcoming = rows->job->source_is_cold ? strip_to_prefetch(source, image, columns) : (Prefetcher){0};
    const bool are_inside = columns.first >= 0 && columns.first + columns.count <= images->width;
    if (!are_inside || !lends_packed_rows(source) || !filters_items(rows->job) || !take_route("resize.in_place", true))
        return;
    // What is read beyond a row must be the image's own memory: the rest of the row, or rows that adjoin it.
    const ptrdiff_t pixel_bytes = images->channels * images->item_bytes, whole_row = images->width * pixel_bytes;
    const ptrdiff_t beyond = overread - (images->width - columns.first - columns.count) * pixel_bytes;
    if (beyond > 0 && magnitude(images->row_stride) != whole_row)
        return;
    const ptrdiff_t last_in_memory = beyond > 0 ? ceil_div(beyond, whole_row) : 0;
    if (last_in_memory >= images->height)
        return;
    rows->lent_top = images->row_stride < 0 ? last_in_memory : 0;
    rows->lent_rows = images->height - last_in_memory;
    rows->first_lent = pixel_address(images, image, columns.first, rows->lent_top);
}

static ptrdiff_t row_items(const SourceRows *rows) { return rows->columns.count * rows->source->images.channels; }

// Of a row as the kernels get it.
static ptrdiff_t row_bytes(const SourceRows *rows) { return row_items(rows) * row_channel_bytes(rows->job); }

static Region inside_of(const pyacl_images *images, Region region) {
    const ptrdiff_t left = clamp(region.x, 0, images->width), top = clamp(region.y, 0, images->height);
    return (Region){.image = region.image,
                    .x = left,
                    .y = top,
                    .width = clamp(region.x + region.width, left, images->width) - left,
                    .height = clamp(region.y + region.height, top, images->height) - top};
}

static bool lies_inside(const pyacl_images *images, Region region) {
    return region.x >= 0 && region.x + region.width <= images->width && region.y >= 0 &&
           region.y + region.height <= images->height;
}

// fetch_region into packed rows, for a region that may lie anywhere.
static void fetch_with_fill(const SourceRows *rows, const Source *source, Region region, const pyacl_images *buffer) {
    if (lies_inside(&source->images, region)) {
        fetch_region(source, region, buffer, rows->copy);
        return;
    }
    const Region inside = inside_of(&source->images, region);
    const uint8_t *fill = rows->job->call->fill + source->first_channel * buffer->item_bytes;
    const ptrdiff_t left = inside.x - region.x, right = left + inside.width, pixel_bytes = buffer->pixel_stride;
    for (ptrdiff_t y = 0; y < region.height; y++) {
        uint8_t *row = buffer->data + y * buffer->row_stride;
        if (inside.width == 0 || region.y + y < 0 || region.y + y >= source->images.height) {
            repeat_pixel(row, fill, pixel_bytes, region.width);
            continue;
        }
        if (left > 0)
            repeat_pixel(row, fill, pixel_bytes, left);
        if (right < region.width)
            repeat_pixel(row + right * pixel_bytes, fill, pixel_bytes, region.width - right);
    }
    if (inside.width > 0 && inside.height > 0) {
        const Region place = {.x = left, .y = inside.y - region.y, .width = inside.width, .height = inside.height};
        const pyacl_images target = crop(buffer, place);
        fetch_region(source, inside, &target, rows->copy);
    }
}

// Gives a region as packed rows: where it lies if `may_borrow` and that is possible, or else fetched to `room`.
static pyacl_images packed_rows(const SourceRows *rows, const Source *source, Region region, uint8_t *room,
                                bool may_borrow) {
    if (may_borrow && lends_packed_rows(source) && lies_inside(&source->images, region))
        return crop(&source->images, region);
    pyacl_images buffer = source->images;
    buffer.count = 1;
    buffer.width = region.width;
    buffer.height = region.height;
    buffer = packed_like(buffer, room, false);
    buffer.row_stride = rows->pitch;
    fetch_with_fill(rows, source, region, &buffer);
    return buffer;
}

// Alpha is fetched apart, after the pass's own channels, since the pass may lack it.
static void pair_block(const SourceRows *rows, Region region, const pyacl_images *fetched, uint8_t *place) {
    const ResizeJob *job = rows->job;
    pyacl_images alpha = {0};
    if (job->call->premultiply) {
        const Source last = source_channels(&job->source, job->source.images.channels - 1, 1);
        const ptrdiff_t used = row_bytes(rows) + rows->overread + row_items(rows) * fetched->item_bytes;
        alpha = packed_rows(rows, &last, region, place + used, true);
    }
    for (ptrdiff_t y = 0; y < region.height; y++)
        pair_row(job, rows->source, fetched->data + y * fetched->row_stride,
                 alpha.data ? alpha.data + y * alpha.row_stride : NULL, region.width, place + y * rows->pitch);
}

// A row that is widened is fetched into the end of its place, and cast into the beginning.
static void stage_block(const SourceRows *rows, ptrdiff_t top, uint8_t *place) {
    const ResizeJob *job = rows->job;
    const pyacl_images *images = &rows->source->images;
    const ptrdiff_t values = row_items(rows);
    const ptrdiff_t rows_left = job->y.span.fills_after ? job->block_rows : images->height - top;
    const Region region = {.image = rows->image,
                           .x = rows->columns.first,
                           .y = top,
                           .width = rows->columns.count,
                           .height = clamp(rows_left, 1, job->block_rows)};
    const bool only_lacks_room_beyond =
        filters_items(job) && lends_packed_rows(rows->source) && lies_inside(images, region);
    if (only_lacks_room_beyond && job->block_rows == 1) {
        const uint8_t *row = pixel_address(images, rows->image, rows->columns.first, top);
        resize_kernels[rows->source->isa].copy_row(place, row, values * images->item_bytes);
        return;
    }
    uint8_t *const room = place + (widens_rows(job) ? row_bytes(rows) + rows->overread : 0);
    const bool may_borrow = widens_rows(job) || job->weighing == PREMULTIPLIED_BYTES;
    const pyacl_images fetched = packed_rows(rows, rows->source, region, room, may_borrow);
    if (stages_pairs(job)) {
        pair_block(rows, region, &fetched, place);
        return;
    }
    for (ptrdiff_t y = 0; y < region.height; y++) {
        uint8_t *row = place + y * rows->pitch;
        if (job->weighing == PREMULTIPLIED_BYTES)
            weighing_kernels[rows->source->isa].premultiply(fetched.data + y * fetched.row_stride, row, region.width);
        else if (widens_rows(job))
            convert_kernels[rows->source->isa].cast(&(Cast){.src = fetched.data + y * fetched.row_stride,
                                                            .dst = row,
                                                            .values = values,
                                                            .src_type = images->type,
                                                            .dst_type = job->row_type});
        else if (job->row_type != images->type)
            flip_signs(row, values);
    }
}

static void begin_staging(SourceRows *rows) {
    const ResizeJob *job = rows->job;
    note_route("resize.staged");
    rows->pitch = buffer_pitch(row_items(rows) * staged_channel_bytes(job) + rows->overread);
    rows->blocks = staged_blocks(job, job->block_rows);
    rows->newest = 0;
    assert(rows->blocks <= MOST_FIXED_ROWS && rows->blocks * job->block_rows * rows->pitch <= STAGING_BYTES);
    // What an earlier job has left beyond the rows might look like infinities, and call for care.
    for (ptrdiff_t y = 0; y < rows->blocks * job->block_rows && may_hold_infinity(job); y++)
        memset(rows->stage + y * rows->pitch + row_bytes(rows), 0, (size_t)rows->overread);
    for (ptrdiff_t slot = 0; slot < rows->blocks; slot++)
        rows->block_tops[slot] = PTRDIFF_MIN;
}

// Going down first, neighbouring blocks are read again and again, and each has its slot. Going across first, blocks
// are read once and in order, but maybe with gaps, and take the slots in turn.
static ptrdiff_t slot_for(const SourceRows *rows, ptrdiff_t block) {
    if (rows->job->down_first)
        return (block % rows->blocks + rows->blocks) % rows->blocks; // the fill above the image has negative ones
    return rows->newest + 1 < rows->blocks ? rows->newest + 1 : 0;
}

const uint8_t *staged_row(SourceRows *rows, ptrdiff_t y) {
    if (rows->blocks == 0)
        begin_staging(rows);
    const ptrdiff_t block_rows = rows->job->block_rows;
    const ptrdiff_t block = block_rows == 1 ? y : (y < 0 ? y - block_rows + 1 : y) / block_rows;
    const ptrdiff_t top = block * block_rows;
    if (rows->block_tops[rows->newest] != top)
        rows->newest = slot_for(rows, block);
    uint8_t *place = rows->stage + rows->newest * block_rows * rows->pitch;
    if (rows->block_tops[rows->newest] != top) {
        stage_block(rows, top, place);
        rows->block_tops[rows->newest] = top;
    }
    return place + (y - top) * rows->pitch;
}
