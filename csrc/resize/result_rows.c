#include "resize/result_rows.h"
#include "base/routes.h"
#include "resize/pairs.h"
#include "resize/source_rows.h"
#include "resize/weighing.h"

static void point_to_next_row(ResultRows *rows) {
    const Region held = rows->held;
    rows->next = writes_directly(rows) ? pixel_address(&rows->pass->output.images, held.image, held.x, held.y)
                                       : rows->buffer + held.height * rows->row_bytes;
}

void open_result_rows(ResultRows *rows, Region place, ResultTaker *taker) {
    const ResizeJob *job = rows->job;
    const pyacl_output *output = &rows->pass->output;
    const ptrdiff_t items = place.width * rows->pass->source.images.channels;
    const bool fits_exactly =
        items >= WIDEST_STEP || (!job->filters_planes && (job->halves || job->arithmetic == COPIED));
    const bool can_write = stores_plainly(output) && has_packed_pixels(&output->images) && fits_exactly &&
                           !job->reversed_channels && job->weighing == UNWEIGHED && !taker;
    rows->taker = taker;
    rows->held = place;
    rows->held.height = 0;
    rows->row_bytes =
        items * (job->weighing == WEIGHT_PAIRS ? 2 * type_bytes(job->value_type) : job->source.images.item_bytes);
    rows->capacity = can_write && take_route("resize.direct", true) ? 0 : max_of(ROW_BYTES / rows->row_bytes, 1);
    point_to_next_row(rows);
}

void flush_result_rows(ResultRows *rows) {
    if (rows->held.height == 0)
        return;
    pyacl_images block = rows->pass->source.images;
    block.width = rows->held.width;
    block.height = rows->held.height;
    block = packed_like(block, rows->buffer, false);
    if (rows->job->weighing == WEIGHT_PAIRS)
        unpair_results(rows->job, rows->buffer, block.height * block.width * block.channels);
    else if (rows->job->weighing == PREMULTIPLIED_BYTES)
        weighing_kernels[rows->job->source.isa].unpremultiply(rows->buffer, block.height * block.width);
    if (rows->job->reversed_channels) {
        block.data += (block.channels - 1) * block.channel_stride;
        block.channel_stride = -block.channel_stride;
    }
    if (rows->taker)
        rows->taker(rows, &block);
    else
        write_block(rows->job->source.isa, &block, true, &rows->pass->output, rows->held, rows->writer);
    rows->held.y += rows->held.height;
    rows->held.height = 0;
}

void keep_result_row(ResultRows *rows) {
    const ResizeJob *job = rows->job;
    if (job->arithmetic == FIXED_POINT && job->source.images.type == PYACL_I8)
        flip_signs(next_result_row(rows), rows->row_bytes);
    if (writes_directly(rows))
        rows->held.y++;
    else
        rows->held.height++;
    if (rows->held.height > 0 && rows->held.height == rows->capacity)
        flush_result_rows(rows);
    point_to_next_row(rows);
}

void take_back_result_rows(ResultRows *rows, ptrdiff_t count) {
    const ptrdiff_t held = min_of(count, rows->held.height);
    rows->held.height -= held;
    rows->held.y -= count - held;
    point_to_next_row(rows);
}
