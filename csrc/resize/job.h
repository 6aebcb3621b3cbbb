// A resize is planned once, as a job, and then run in tiles, any range of which any thread may take.
//
// The image is cut into strips of output columns, narrow enough for every table and buffer to fit one thread's scratch,
// and into bands of output rows. A tile is one band of one strip of one pass of one image. Planning allocates nothing.
#pragma once

#include "image/passes.h"
#include "resize/axis.h"
#include "resize/kernels.h"

// How the values are summed. It depends on the type and the shapes alone, and so does the order of the two passes.
typedef enum { COPIED, FIXED_POINT, SINGLE_PRECISION, DOUBLE_PRECISION } Arithmetic;

// How taps are made to count for less, as resize/weighing.h has it.
typedef enum { UNWEIGHED, PREMULTIPLIED_BYTES, WEIGHT_PAIRS } Weighing;

// The sizes of a thread's buffers, which decide how wide a strip is.
enum {
    STAGING_BYTES = 248 << 10, // source rows that cannot be read in place
    RING_BYTES = 224 << 10,    // rows that have gone across
    SPAN_BYTES = 24 << 10,     // one source row of a strip, as it is between the passes
    ROW_BYTES = 16 << 10,      // one output row of a strip, likewise
};

enum {
    MOST_TABLE_TAPS = 320,      // across; a longer filter is "long", and has its weights computed as it goes
    LONG_BATCH_ROWS = 16,       // down, in float64; a longer filter is summed in batches of this many rows
    MOST_LONG_CHANNELS = 4,     // in a pass whose filter across is long
    MOST_PAIRED_CHANNELS = 256, // in a pass of pairs
};

typedef struct {
    const pyacl_resizing *call;
    Source source;
    ResizeAxis x, y;

    // Of the call's output: what is not padding, and the part of that which is filtered. The rest of it is fill.
    Region covered, part;
    pyacl_output output; // the part, upside down if it is mirrored so

    Arithmetic arithmetic;
    Weighing weighing;
    bool pairs_going_down;         // the sum down makes the pairs, so rows are staged as they are, if at all
    bool votes;                    // labels are copied across from both taps, and then voted on
    pyacl_type value_type;         // of what is filtered, before and after: the source's, or that of its pairs
    pyacl_type row_type, sum_type; // of the source rows that the kernels are given, and of what goes across
    bool down_first;
    bool rounds_between; // to whole 8-bit levels
    bool long_x, long_y;
    int x_bits, y_bits; // of fixed-point weights

    // `source` has been turned round, so that it can be read in place. The tables or the writer turn it back.
    bool reversed_columns, reversed_channels;

    bool source_is_cold;  // it is unlikely to be in the core's own caches
    bool copies;          // nothing is resized: the writer takes the source as it lies
    bool halves;          // the halving kernel does all of the filtering
    bool filters_planes;  // of a YUV frame, which frame_planes.c does
    ptrdiff_t block_rows; // of the source, that are staged at once
    Passes passes;
    ptrdiff_t strip_width, strips, bands;
} ResizeJob;

// The call has no crops. It must outlive the job, which has one band.
void plan_resize(const pyacl_resizing *call, Isa isa, ResizeJob *job);

// Gives a job of one band at least `tiles` tiles, if it has the rows for that.
void cut_into_bands(ResizeJob *job, ptrdiff_t tiles);

// A tile of an argmax has all of the passes.
INLINE ptrdiff_t tiled_passes(const ResizeJob *job) { return job->call->argmax ? 1 : job->passes.count; }

INLINE ptrdiff_t tile_count(const ResizeJob *job) {
    return job->strips * job->output.images.count * tiled_passes(job) * job->bands;
}

// Chooses the axes and the arithmetic alone, from the shapes and the type.
void plan_arithmetic(const pyacl_resizing *call, ResizeJob *job);

// Whether there is nothing but margins to write.
INLINE bool filters_nothing(const ResizeJob *job) { return job->part.width == 0 || job->part.height == 0; }

// A rough estimate for one image of a call, for the pool.
double image_nanoseconds(const pyacl_resizing *call, const pyacl_images *source, const pyacl_span *x,
                         const pyacl_span *y);

// Where part `index` of `parts` of `length` begins.
INLINE ptrdiff_t part_start(ptrdiff_t length, ptrdiff_t index, ptrdiff_t parts) {
    return index * (length / parts) + min_of(index, length % parts);
}

// Runs tiles [begin, end), with a thread's scratch from the pool.
void run_tiles(const ResizeJob *job, ptrdiff_t begin, ptrdiff_t end, void *scratch);

// ---- Sizes that both the planner and the buffers go by

// Of a value, as the kernels get it from the source and as they give it after going across.
INLINE ptrdiff_t row_item_bytes(const ResizeJob *job) {
    return job->arithmetic == COPIED ? job->source.images.item_bytes : type_bytes(job->row_type);
}
INLINE ptrdiff_t sum_item_bytes(const ResizeJob *job) {
    return job->arithmetic == COPIED ? (job->votes ? 2 : 1) * job->source.images.item_bytes : type_bytes(job->sum_type);
}

INLINE ptrdiff_t values_per_channel(const ResizeJob *job) { return job->weighing == WEIGHT_PAIRS ? 2 : 1; }

INLINE bool stages_pairs(const ResizeJob *job) { return job->weighing == WEIGHT_PAIRS && !job->pairs_going_down; }

// Of one channel of one pixel, as the kernels get it from the source.
INLINE ptrdiff_t row_channel_bytes(const ResizeJob *job) { return (stages_pairs(job) ? 2 : 1) * row_item_bytes(job); }

// Whether the kernels take the source's items as they are.
INLINE bool filters_items(const ResizeJob *job) {
    return job->row_type == job->source.images.type && (job->weighing == UNWEIGHED || job->pairs_going_down);
}

// Whether source items are cast to a wider type, or paired, before the kernels get them.
INLINE bool widens_rows(const ResizeJob *job) { return row_channel_bytes(job) > job->source.images.item_bytes; }

// For each channel of each pixel. A row that is widened is also held as it was fetched, and so is its alpha.
INLINE ptrdiff_t staged_channel_bytes(const ResizeJob *job) {
    const ptrdiff_t fetched = widens_rows(job) ? 1 + (job->weighing == WEIGHT_PAIRS && job->call->premultiply) : 0;
    return row_channel_bytes(job) + fetched * job->source.images.item_bytes;
}

INLINE bool may_hold_infinity(const ResizeJob *job) {
    return job->arithmetic != COPIED && is_float(job->source.images.type);
}

// The rows that one sum down needs at once.
INLINE ptrdiff_t rows_per_sum(const ResizeJob *job) { return job->long_y ? LONG_BATCH_ROWS : job->y.taps; }

// Rows go across ROWS_TOGETHER at a time, so the ring may run that far ahead of a sum, less one.
INLINE ptrdiff_t ring_rows(const ResizeJob *job) {
    return job->down_first ? ROWS_TOGETHER : rows_per_sum(job) + ROWS_TOGETHER - 1;
}

// The blocks that must be staged at once.
INLINE ptrdiff_t staged_blocks(const ResizeJob *job, ptrdiff_t block_rows) {
    if (job->down_first)
        return ceil_div(rows_per_sum(job) - 1, block_rows) + 1;
    return is_sparse(&job->y) || block_rows < ROWS_TOGETHER ? ROWS_TOGETHER : 2;
}

// An odd number of lines, so that the rows of a buffer do not compete for the same cache sets.
INLINE ptrdiff_t buffer_pitch(ptrdiff_t bytes) { return round_up(bytes, CACHE_LINE) | CACHE_LINE; }

enum { PITCH_SLACK = 2 * CACHE_LINE }; // the most that buffer_pitch adds
