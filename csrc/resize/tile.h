// One thread's state while it runs tiles. It lies in the thread's scratch.
#pragma once

#include "base/pool.h"
#include "resize/columns.h"
#include "resize/result_rows.h"
#include "resize/source_rows.h"

// The rows that have gone across, or the last few of them. Each has a key, and they are made in the order of their
// keys. A key is the row's number in the source, unless the filter down is sparse: then the keys count the taps of the
// table.
enum { RING_KEYS = 512 }; // a power of two, above the most rows that the ring holds

typedef struct {
    ptrdiff_t oldest, next, end; // it holds keys [oldest, next), and there are none from `end`
    bool keys_count_taps;
    ptrdiff_t pitch, capacity, next_slot;
    uint8_t *rows[RING_KEYS]; // by key
} Ring;

typedef struct {
    const ResizeJob *job;
    const ResizeKernels *kernels;
    ChannelPass pass;
    ptrdiff_t image, left, width;       // the strip, within the resized image
    ptrdiff_t values;                   // in one of its output rows
    ptrdiff_t built_left, built_values; // what `columns` is for
    ptrdiff_t rows_ahead;               // of the table, whose taps are asked for while a row is made; or 0
    bool careful;                       // of infinities

    SourceRows source;
    Ring ring;
    ResultRows results;
    TapTable table; // the strip's taps while `columns` is built, and then those of some rows
    Columns columns;
    WriterScratch writer;

    // Kernels may load from beyond the rows in these, and discard it.
    LINE_ALIGNED uint8_t stage[STAGING_BYTES];
    LINE_ALIGNED uint8_t ring_room[RING_BYTES];
    LINE_ALIGNED uint8_t result_room[RESULT_BYTES], last_sums[RESULT_BYTES];
    LINE_ALIGNED double long_room[3][SPAN_BYTES / sizeof(double)];
} ResizeTile;

_Static_assert(sizeof(ResizeTile) <= SCRATCH_BYTES, "a tile's buffers must fit a thread's scratch");

// Going down first, the ring needs only ROWS_TOGETHER rows. The rest of its room is for the rows that have gone down.
enum { SPANS_OFFSET = ROWS_TOGETHER * (ROW_BYTES + ACROSS_SLACK + PITCH_SLACK) };

_Static_assert(SPANS_OFFSET + ROWS_TOGETHER * (SPAN_BYTES + 4 * CACHE_LINE + ACROSS_SLACK + PITCH_SLACK) <= RING_BYTES,
               "they must fit");

// The values that a kernel going down takes for a row of `values`.
INLINE ptrdiff_t padded_values(const ResizeJob *job, ptrdiff_t values) {
    return max_of(job->long_y ? round_up(values, PIXEL_GROUP) : values, WIDEST_STEP);
}

// The values of one pixel, which the kernels take for its channels.
INLINE ptrdiff_t pass_channels(const ResizeTile *tile) {
    return tile->pass.source.images.channels * values_per_channel(tile->job);
}

// Turns to a pass of the tile's strip, and builds its tables if need be. About `tiles` of the job will use those.
void begin_strip_pass(ResizeTile *tile, ptrdiff_t pass, ptrdiff_t tiles);

// Whether the processor has flagged an overflow or an invalid operation since this was last asked.
bool take_float_faults(void);

// Makes output rows [top, bottom) of the resized image.
void filter_tile(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom);

// Empties the ring, for the outputs of the table.
void open_ring(ResizeTile *tile);

// Makes some of the rows of the table, which are the next for `results`.
void filter_rows(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom);

// Gives the rows [first, first + count) that a sum down takes: those of the source, or the ring's.
void rows_for_sum(ResizeTile *tile, ptrdiff_t first, ptrdiff_t count, const uint8_t **rows);

// The two passes, for filters that are too long for a table. Both give float64.
void long_across(ResizeTile *tile, const ptrdiff_t rows[ROWS_TOGETHER], uint8_t *const *dst);
void long_down(ResizeTile *tile, ptrdiff_t y, ptrdiff_t values, double *dst);
