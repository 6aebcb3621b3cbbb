// The layout engine: plan.c describes a copy as three groups of axes and picks a mover, and walk.c feeds it tiles.
//
// A tile is a matrix in the source. Moving along a row changes the column, and is contiguous in the source where
// anything is. Moving down a column is contiguous in the output. All other axes repeat the tile.
#pragma once

#include "api/layout.h"
#include "base/isa.h"
#include "base/numbers.h"
#include "base/prefetch.h"
#include "layout/lookahead.h"

enum {
    MAX_SIDE = 640,          // entries in the offset tables of a tile's side
    STAGE_BYTES = 384 << 10, // of the buffer that a tile can pass through
    MAX_PICK_BYTES = 8192,   // of shuffle controls in a program
    LONG_ITEM = 2048,        // bytes that are worth a call to memcpy
    FEW_STEPS = 4,           // of a program whose stretch stays in registers
    STREAM_AHEAD = 12 << 10, // how far ahead a mover that streams in order prefetches its source
    QUAD_BYTES = 16,
};

// Index i of a side lies at src[i] and dst[i]. A regular side also has strides, and beyond MAX_SIDE only those.
typedef struct {
    ptrdiff_t count;
    const ptrdiff_t *src, *dst;
    bool regular;
    ptrdiff_t src_stride, dst_stride;
} TileSide;

// Fills a stretch of `rows` consecutive rows of output with `steps` vectors, `advance` bytes apart. Each overlays
// `picks` shuffled source windows. Bytes of a vector beyond `advance` are junk for the next to overwrite.
typedef struct {
    ptrdiff_t rows, bytes;
    ptrdiff_t ahead; // from a stretch's source to the one to prefetch, or 0
    int steps, picks, advance;
    ptrdiff_t windows[MAX_PICK_BYTES / QUAD_BYTES];
    LINE_ALIGNED uint8_t controls[MAX_PICK_BYTES];
} PickProgram;

typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t item_bytes;
    TileSide rows, columns, repeats;
    const PickProgram *program;
    bool aligns; // every column begins at the same place in a line, and is long enough to step to the next line first
    bool across; // the item mover's inner loop runs along a row
    bool stream; // aligned stores may go around the cache
    Lookahead *lookahead; // over the next tile's source, or NULL
    int lookahead_shift;
} Tile;

// How many items of `stride` bytes lie between an address and a multiple of `boundary`, a power of two up to a line.
// It is some smaller count if no number of items ends there.
INLINE ptrdiff_t items_to_boundary(const uint8_t *address, ptrdiff_t stride, ptrdiff_t boundary) {
    const int shift = lowest_bit((uint32_t)(stride | boundary));
    const uintptr_t odd = (uintptr_t)stride >> shift, inverse = odd * (2 - odd * odd); // modulo 64
    return (ptrdiff_t)(((-(uintptr_t)address >> shift) * inverse) & (((uintptr_t)boundary >> shift) - 1));
}

// Prefetches as much of the next tile as `bytes` of this one stand for. Misses overlap with the mover's own work only
// if they are spread evenly over it.
INLINE void look_ahead(const Tile *tile, ptrdiff_t bytes) {
    if (tile->lookahead)
        advance_lookahead(tile->lookahead, bytes >> tile->lookahead_shift);
}

// Movers write exactly the tile's items. The planner holds the conditions under which each applies.
typedef void Mover(const Tile *tile);

typedef struct {
    int vector_bytes, window_bytes; // 0 for scalar
    Mover *items;                   // anything, one item at a time
    Mover *runs;                    // columns that are contiguous on both sides
    Mover *stream_items;            // items of whole aligned quads, around the cache
    Mover *transpose_lines, *transpose, *split, *merge, *pick;
    // A copy whose whole output lines go around the cache, and the fence that publishes them.
    void (*stream)(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes);
    void (*fence)(void);
} LayoutKernels;

extern LayoutKernels layout_kernels[MAX_ISAS];

// Axes, fastest first, seen as one index that is cut into blocks: [0, lead + block), then `block` at a time.
// The last block takes what remains.
typedef struct {
    int rank;
    pyacl_axis *axes;
    ptrdiff_t length, lead, block, blocks;
} AxisGroup;

// An output beyond the cache is streamed, so that its lines are not read first.
typedef enum {
    CACHED,
    STREAMED, // by the mover
    STAGED,   // from a buffer, where the mover's stores would not fill aligned lines
} Output;

typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t item_bytes;
    AxisGroup rows, columns, repeats;
    const LayoutKernels *kernels;
    Mover *move;
    const PickProgram *program;
    Output output;
    bool aligns, across; // as in Tile
    bool rows_first;     // tiles follow each other in the output, rather than in the source
    bool looks_ahead;
    ptrdiff_t extra_rows; // moved beyond a block, so that it can stream the line it shares with the next
} Walk;

// The offset tables of one block of a group.
typedef struct {
    ptrdiff_t filled;      // entries of a regular group that are ready: they serve every block
    ptrdiff_t first, last; // the index range that the tables of any other group hold
    ptrdiff_t src[MAX_SIDE], dst[MAX_SIDE];
} OffsetTables;

// What a walk that stages nothing needs: tables for this tile and the next.
typedef struct {
    OffsetTables rows[2], columns[2], repeats[2];
} CopyScratch;

bool walk_on_pool(const Walk *walk, double nanoseconds);
void walk_here(const Walk *walk, CopyScratch *scratch);

// pyacl_copy for the other engines: a cached block, on the calling thread.
void copy_block(Isa isa, const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank,
                CopyScratch *scratch);

// Compiles `program` for the leading axes, and returns how many of them lie wholly inside one of its rows.
// Returns -1 if a vector would take more than `max_picks`. Steps can overlap only where a vector is one window.
int compile_picks(PickProgram *program, const pyacl_axis *axes, int rank, ptrdiff_t item_bytes, int max_picks,
                  bool overlapping, const LayoutKernels *kernels);
