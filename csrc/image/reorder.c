// Turns a choice of channels into one of bytes, and gives its rows to the pool.
#include "api/reorder.h"
#include "base/pool.h"
#include "convert/reorder.h"
#include "image/views.h"

enum { BYTES_PER_NANOSECOND = 30 }; // read and written, roughly

typedef struct {
    const ReorderKernels *kernels;
    bool reverses_three; // channels, into other memory
    Reordering whole;
} ReorderJob;

static void reorder_rows(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    (void)scratch;
    const ReorderJob *job = argument;
    Reordering part = job->whole;
    part.src += begin * part.src_row_stride;
    part.dst += begin * part.dst_row_stride;
    part.height = end - begin;
    if (part.src_row_stride == part.width * part.src_pixel_bytes &&
        part.dst_row_stride == part.width * part.dst_pixel_bytes) {
        part.width *= part.height;
        part.height = 1;
    }
    if (!job->reverses_three) {
        job->kernels->reorder(&part);
        return;
    }
    job->kernels->reverse_channels(&(RowMove){.src = (uint8_t *)part.src,
                                              .dst = part.dst,
                                              .row_bytes = part.width * part.dst_pixel_bytes,
                                              .height = part.height,
                                              .src_row_stride = part.src_row_stride,
                                              .dst_row_stride = part.dst_row_stride,
                                              .pixel_bytes = part.dst_pixel_bytes});
}

bool pyacl_reorder(const pyacl_reordering *call) {
    const pyacl_images *source = &call->source, *output = &call->output;
    assert(has_packed_pixels(source) && has_packed_pixels(output));
    const int item_bytes = (int)source->item_bytes;
    Reordering whole = {.src = source->data,
                        .dst = output->data,
                        .width = source->width,
                        .height = source->height,
                        .src_row_stride = source->row_stride,
                        .dst_row_stride = output->row_stride,
                        .src_pixel_bytes = (int)source->channels * item_bytes,
                        .dst_pixel_bytes = (int)output->channels * item_bytes,
                        .group_pixels = 4 / item_bytes,
                        .repeats_channel = source->channels == 1};
    for (int pixel = 0, at = 0; pixel < whole.group_pixels; pixel++) {
        for (int c = 0; c < output->channels; c++) {
            const bool is_constant = call->channels[c] == PYACL_CONSTANT_CHANNEL;
            const int first = pixel * whole.src_pixel_bytes + call->channels[c] * item_bytes;
            for (int byte = 0; byte < item_bytes; byte++, at++) {
                whole.picks[at] = is_constant ? CONSTANT_BYTE : (uint8_t)(first + byte);
                whole.constants[at] = is_constant ? call->constant[byte] : 0;
            }
        }
    }
    const bool is_reversal = call->channels[0] == 2 && call->channels[1] == 1 && call->channels[2] == 0;
    const ReorderJob job = {.kernels = &reorder_kernels[active_isa()],
                            .reverses_three = is_reversal && source->channels == 3 && output->channels == 3 &&
                                              source->data != output->data,
                            .whole = whole};
    const double bytes = (double)whole.height * (double)whole.width * (whole.src_pixel_bytes + whole.dst_pixel_bytes);
    return parallel_for(reorder_rows, &job, whole.height, bytes / BYTES_PER_NANOSECOND);
}
