// What the files of resize share: the job, and one thread's buffers.
#pragma once

#include "convert/convert.h"
#include "image/passes.h"
#include "image/writer.h"
#include "resize/columns.h"

#include <stdatomic.h>

enum { ROWS_TOGETHER = 4 }; // that the horizontal kernel takes at once

typedef struct {
    Isa isa;
    const ResizeKernels *kernels;
    const pyacl_resizing *call;
    Source source;
    pyacl_output output;
    Passes passes;
    ResizeAxis x, y;
    ColumnFilter columns;
    int weight_bits, extra_bits; // of uint8's vertical weights, and of the rows that they weigh
    bool single;                 // other types are summed in float32, else in float64
    bool halves;                 // each result is the mean of 2x2 values, and a kernel does just that
    bool direct;                 // the output's rows are packed, unconverted and adjoining
    ptrdiff_t bands, ring_rows;
    ptrdiff_t source_pitch, row_pitch, sums_bytes; // the sizes of a thread's buffers
    atomic_bool *out_of_memory;
} ResizeJob;

// One thread's state during one pass over one image.
typedef struct {
    const ResizeJob *job;
    ChannelPass pass;
    WriterScratch *writer;
    ptrdiff_t *ring_tags; // the source row in each slot
    uint8_t *ring, *staged, *sums, *filtered, *results, *padding;
} ResizeRows;

INLINE ptrdiff_t pass_pixel_bytes(const ResizeJob *job) { return job->passes.channels * job->source.images.item_bytes; }
INLINE ptrdiff_t row_values(const ResizeJob *job) { return job->x.span.length * job->passes.channels; }

INLINE bool filters_bytes(const ResizeJob *job) {
    return job->source.images.type <= PYACL_I8 && job->x.interpolation != PYACL_NEAREST;
}

INLINE uint8_t *ring_row(const ResizeRows *rows, ptrdiff_t y) {
    return rows->ring + (y & (rows->job->ring_rows - 1)) * rows->job->row_pitch;
}

// int8 is filtered as uint8, with 128 added on the way in and taken off on the way out.
INLINE void flip_signs(uint8_t *bytes, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        bytes[i] ^= 0x80;
}

// The columns in use of a source row, packed. It is copied to staging slot `slot` unless it can be read in place,
// `overread` bytes beyond it included.
const uint8_t *source_row(const ResizeRows *rows, ptrdiff_t y, ptrdiff_t overread, int slot);

// Each writes packed row `y` of the resized image to `dst`, and up to FILTER_SLACK bytes beyond it.
void resize_bytes(const ResizeRows *rows, ptrdiff_t y, uint8_t *dst);
void resize_floats(const ResizeRows *rows, ptrdiff_t y, uint8_t *dst);
