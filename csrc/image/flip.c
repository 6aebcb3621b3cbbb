// Flips an image of packed pixels, by giving ranges of its rows to the pool.
#include "api/reorder.h"
#include "base/pool.h"
#include "convert/reorder.h"
#include "image/views.h"

enum {
    BYTES_PER_NANOSECOND = 15, // of the image, roughly
    BLOCK_BYTES = 8 << 10,     // two blocks stay in any L1
    SHORT_ROW_BYTES = 256,     // a few vectors. Longer rows are mirrored one by one, which reads each next one ahead
};

typedef struct {
    const ReorderKernels *kernels;
    const pyacl_flipping *call;
} Flip;

// The output's rows [top, top + height), and the source's rows for them. `upwards` counts those from the bottom.
static RowMove rows_of(const pyacl_flipping *call, ptrdiff_t top, ptrdiff_t height, bool upwards, bool reverses) {
    const pyacl_images *source = &call->source, *output = &call->output;
    const ptrdiff_t pixel_bytes = output->channels * output->item_bytes;
    return (RowMove){.src = pixel_address(source, 0, 0, upwards ? source->height - 1 - top : top),
                     .dst = pixel_address(output, 0, 0, top),
                     .row_bytes = output->width * pixel_bytes,
                     .height = height,
                     .src_row_stride = upwards ? -source->row_stride : source->row_stride,
                     .dst_row_stride = output->row_stride,
                     .pixel_bytes = pixel_bytes,
                     .reverses = reverses};
}

static void flip_rows(const void *job, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    (void)scratch;
    const Flip *flip = job;
    RowMove rows = rows_of(flip->call, begin, end - begin, flip->call->reverses_rows, flip->call->reverses_columns);
    const ptrdiff_t continuing = rows.reverses ? -rows.row_bytes : rows.row_bytes;
    const bool are_one_row = rows.dst_row_stride == rows.row_bytes && rows.src_row_stride == continuing;
    const bool pays = !rows.reverses || rows.row_bytes < SHORT_ROW_BYTES;
    if (are_one_row && pays && rows.src != rows.dst) {
        rows.src += rows.reverses ? (rows.height - 1) * rows.src_row_stride : 0;
        rows.row_bytes *= rows.height;
        rows.height = 1;
    }
    flip->kernels->move_rows(&rows);
}

// In place. The range is of the upper half's rows, with any middle one.
static void exchange_rows(const void *job, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    (void)scratch;
    const Flip *flip = job;
    const pyacl_flipping *call = flip->call;
    const pyacl_images *image = &call->output;
    const ptrdiff_t block_rows = max_of(BLOCK_BYTES / (image->width * image->channels * image->item_bytes), 1);
    for (ptrdiff_t y = begin; y < end; y += block_rows) {
        const ptrdiff_t height = min_of(block_rows, end - y), pairs = min_of(height, image->height / 2 - y);
        const RowMove both = rows_of(call, y, pairs, true, false);
        flip->kernels->swap_rows(&both);
        if (!call->reverses_columns)
            continue;
        const RowMove upper = rows_of(call, y, height, false, true);
        const RowMove lower = rows_of(call, image->height - y - pairs, pairs, false, true);
        flip->kernels->move_rows(&upper);
        flip->kernels->move_rows(&lower);
    }
}

bool pyacl_flip(const pyacl_flipping *call) {
    const pyacl_images *output = &call->output;
    const Flip flip = {.kernels = &reorder_kernels[active_isa()], .call = call};
    const double bytes = (double)output->height * (double)(output->width * output->channels * output->item_bytes);
    const bool in_place = call->source.data == output->data;
    const double nanoseconds = bytes / BYTES_PER_NANOSECOND;
    if (in_place && call->reverses_rows) {
        RowMove all = rows_of(call, 0, 1, false, true);
        if (!call->reverses_columns || all.dst_row_stride != all.row_bytes || threads_for(nanoseconds) > 1)
            return parallel_for(exchange_rows, &flip, (output->height + 1) / 2, nanoseconds);
        all.row_bytes *= output->height; // a half turn mirrors the image as one long row
        flip.kernels->move_rows(&all);
        return true;
    }
    if (in_place && !call->reverses_columns)
        return true;
    return parallel_for(flip_rows, &flip, output->height, nanoseconds);
}
