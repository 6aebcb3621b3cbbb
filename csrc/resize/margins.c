#include "resize/margins.h"

// One pixel, and how it is written.
typedef struct {
    const uint8_t *pixel;
    const pyacl_images *like; // has its type and channels
    pyacl_output output;
} Paint;

typedef struct {
    const ResizeJob *job;
    ptrdiff_t image, band;
    uint8_t *buffer;
    WriterScratch *writer;
} Margins;

// One row of the paint, as long as the buffer holds, as planes if the output has them. All rows of the view are it.
static pyacl_images painted_row(const Paint *paint, uint8_t *buffer) {
    const pyacl_images *target = &paint->output.images;
    pyacl_images row = *paint->like;
    const ptrdiff_t item = row.item_bytes, fitting = ROW_BYTES / (row.channels * item);
    const bool planes = target->pixel_stride == target->item_bytes;
    row.height = 1;
    row.width = clamp(fitting, 1, target->width);
    row = packed_like(row, fitting ? buffer : (uint8_t *)paint->pixel, planes);
    for (ptrdiff_t c = 0; fitting && c < (planes ? row.channels : 1); c++)
        repeat_pixel(row.data + c * row.channel_stride, paint->pixel + c * item, row.pixel_stride, row.width);
    row.row_stride = 0;
    return row;
}

// Paints what lies in `outer` but not in `inner`, which lies in it or is empty.
static void paint_frame(const Margins *margins, const Paint *paint, Region outer, Region inner) {
    if (inner.width == outer.width && inner.height == outer.height)
        return;
    if (inner.width == 0 || inner.height == 0)
        inner = (Region){.x = outer.x, .y = outer.y};
    const ptrdiff_t right = inner.x + inner.width, bottom = inner.y + inner.height;
    const Region sides[] = {
        {.x = outer.x, .y = outer.y, .width = outer.width, .height = inner.y - outer.y},
        {.x = outer.x, .y = inner.y, .width = inner.x - outer.x, .height = inner.height},
        {.x = right, .y = inner.y, .width = outer.x + outer.width - right, .height = inner.height},
        {.x = outer.x, .y = bottom, .width = outer.width, .height = outer.y + outer.height - bottom},
    };
    const ResizeJob *job = margins->job;
    const pyacl_images row = painted_row(paint, margins->buffer);
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        const Region side = sides[i];
        const ptrdiff_t top = part_start(side.height, margins->band, job->bands);
        pyacl_images block = row;
        block.height = part_start(side.height, margins->band + 1, job->bands) - top;
        for (ptrdiff_t done = 0; done < side.width && block.height > 0; done += row.width) {
            block.width = min_of(row.width, side.width - done);
            const Region place = {.image = margins->image,
                                  .x = side.x + done,
                                  .y = side.y + top,
                                  .width = block.width,
                                  .height = block.height};
            write_block(job->source.isa, &block, row.data == margins->buffer, &paint->output, place, margins->writer);
        }
    }
}

void write_margins(const ResizeJob *job, ptrdiff_t image, ptrdiff_t band, uint8_t *buffer, WriterScratch *writer) {
    const pyacl_resizing *call = job->call;
    const Region whole = {.width = call->output.images.width, .height = call->output.images.height};
    if (job->part.width == whole.width && job->part.height == whole.height)
        return;
    const Margins margins = {.job = job, .image = image, .band = band, .buffer = buffer, .writer = writer};
    const pyacl_images target = tidy_strides(call->output.images);
    const Paint fill = {
        .pixel = call->fill, .like = &job->source.images, .output = {.images = target, .rules = call->output.rules}};
    const Paint padding = {.pixel = call->padding, .like = &target, .output = {.images = target}};
    paint_frame(&margins, call->padding ? &padding : &fill, whole, job->covered);
    paint_frame(&margins, call->argmax ? &padding : &fill, job->covered, job->part);
}
