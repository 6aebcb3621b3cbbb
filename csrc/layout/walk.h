// A walk is a copy that has been cut into tiles, with all that is needed to move them.
#pragma once

#include "layout/movers.h"

enum {
    SOURCE_STAGE_BYTES = 512 << 10,
    OUTPUT_STAGE_BYTES = 192 << 10,
    BAND_BYTES = 16 << 10, // of a tile that pass through the output's buffer at once: half of the smallest L1
};

// Axes, fastest first, seen as one index that is cut into blocks: [0, lead + block), then `block` at a time.
// The last block takes what remains.
typedef struct {
    int rank;
    pyacl_axis *axes;
    ptrdiff_t length, lead, block, blocks;
    bool needs_no_table; // it has one axis, of which the mover reads only the strides
} AxisGroup;

typedef enum {
    READ_PLAINLY,
    READ_AHEAD,  // each tile prefetches the next
    READ_STAGED, // the tile's rows are first copied to a buffer, where they share no cache sets
} Reading;

typedef enum {
    WRITE_PLAINLY,
    WRITE_STREAMED, // by the mover
    WRITE_STAGED,   // to a buffer, a band of columns at a time, and streamed from there in long runs
} Writing;

// Which stretches of a tile's source the prefetcher takes as its runs.
typedef enum { NO_RUNS, ROW_RUNS, COLUMN_RUNS, ITEM_RUNS } SourceRuns;

typedef struct {
    Tile tile; // all but its sides, with the addresses of the whole copy
    AxisGroup rows, columns, repeats;
    const LayoutKernels *kernels;
    Mover *move;
    Reading reading;
    Writing writing;
    SourceRuns source_runs;
    bool rows_first;        // tiles follow each other in the output, rather than in the source
    ptrdiff_t band_columns; // the fewest that the mover takes
    ptrdiff_t extra_rows;   // moved beyond a block, so that it can stream the line it shares with the next
} Walk;

INLINE ptrdiff_t block_start(const AxisGroup *group, ptrdiff_t block) {
    if (block == group->blocks)
        return group->length;
    return block == 0 ? 0 : group->lead + block * group->block;
}

// An odd number of lines, which spreads the rows of a buffer over all cache sets.
INLINE ptrdiff_t padded(ptrdiff_t bytes) { return (ceil_div(bytes, CACHE_LINE) | 1) * CACHE_LINE; }

// Returns false if memory runs out.
bool walk_on_pool(const Walk *walk, double nanoseconds);
// For a walk that reads and writes plainly.
void walk_here(const Walk *walk, CopyScratch *scratch);

// ---- staging.c

// A buffer, and the offsets of a tile's sides within it.
typedef struct {
    ptrdiff_t rows[MAX_SIDE], columns[MAX_SIDE], repeats[MAX_SIDE];
    LINE_ALIGNED uint8_t bytes[SOURCE_STAGE_BYTES];
} SourceStage;

typedef struct {
    ptrdiff_t rows[MAX_SIDE], columns[MAX_SIDE], repeats[MAX_SIDE];
    LINE_ALIGNED uint8_t bytes[OUTPUT_STAGE_BYTES];
} OutputStage;

// Copies the tile's source to the stage, and points the tile at it.
void stage_source(const Walk *walk, Tile *tile, SourceStage *stage);
// Moves a tile, which is the given block of the walk's rows, by way of the stage.
void move_through_stage(const Walk *walk, const Tile *tile, ptrdiff_t row_block, OutputStage *stage);
