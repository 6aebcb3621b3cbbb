#include "resize/result_rows.h"
#include "base/routes.h"
#include "resize/source_rows.h"

static void point_to_next_row(ResultRows *rows) {
    const Region held = rows->held;
    rows->next = writes_directly(rows) ? pixel_address(&rows->pass->output.images, held.image, held.x, held.y)
                                       : rows->buffer + held.height * rows->row_bytes;
}

void open_result_rows(ResultRows *rows, Region place) {
    const pyacl_output *output = &rows->pass->output;
    const ptrdiff_t values = place.width * rows->pass->source.images.channels;
    const bool can_write = stores_plainly(output) && has_packed_pixels(&output->images) && values >= WIDEST_STEP &&
                           !rows->job->reversed_channels;
    rows->held = place;
    rows->held.height = 0;
    rows->row_bytes = values * rows->pass->source.images.item_bytes;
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
    if (rows->job->reversed_channels) {
        block.data += (block.channels - 1) * block.channel_stride;
        block.channel_stride = -block.channel_stride;
    }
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

// ---- Padding

// One row of the fill, as long as the buffer holds, as planes if the output has them. All rows of the view are it.
static pyacl_images fill_row(const ResultRows *rows) {
    const pyacl_images *target = &rows->job->output.images;
    const uint8_t *fill = rows->job->call->fill;
    pyacl_images row = rows->job->source.images;
    const ptrdiff_t item = row.item_bytes, fitting = ROW_BYTES / (row.channels * item);
    const bool planes = target->pixel_stride == target->item_bytes;
    row.height = 1;
    row.width = clamp(fitting, 1, target->width);
    row = packed_like(row, fitting ? rows->buffer : (uint8_t *)fill, planes);
    for (ptrdiff_t c = 0; fitting && c < (planes ? row.channels : 1); c++)
        repeat_pixel(row.data + c * row.channel_stride, fill + c * item, row.pixel_stride, row.width);
    row.row_stride = 0;
    return row;
}

void write_padding(const ResultRows *rows, ptrdiff_t image, ptrdiff_t band) {
    const ResizeJob *job = rows->job;
    const pyacl_images *target = &job->output.images;
    const pyacl_span x = job->x.span, y = job->y.span;
    if (x.length == target->width && y.length == target->height)
        return;
    const ptrdiff_t right = x.offset + x.length, bottom = y.offset + y.length;
    const Region margins[] = {
        {.width = target->width, .height = y.offset},
        {.y = y.offset, .width = x.offset, .height = y.length},
        {.x = right, .y = y.offset, .width = target->width - right, .height = y.length},
        {.y = bottom, .width = target->width, .height = target->height - bottom},
    };
    const pyacl_images row = fill_row(rows);
    for (size_t i = 0; i < sizeof margins / sizeof *margins; i++) {
        const Region margin = margins[i];
        const ptrdiff_t top = part_start(margin.height, band, job->bands);
        pyacl_images block = row;
        block.height = part_start(margin.height, band + 1, job->bands) - top;
        for (ptrdiff_t done = 0; done < margin.width && block.height > 0; done += row.width) {
            block.width = min_of(row.width, margin.width - done);
            const Region place = {.image = image,
                                  .x = margin.x + done,
                                  .y = margin.y + top,
                                  .width = block.width,
                                  .height = block.height};
            write_block(job->source.isa, &block, row.data == rows->buffer, &job->output, place, rows->writer);
        }
    }
}
