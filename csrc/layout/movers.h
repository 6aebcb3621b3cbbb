// The movers: kernels that each move one tile.
//
// A tile is a matrix in the source. Moving along a row changes the column, and is contiguous in the source where
// anything is. Moving down a column is contiguous in the output. All other axes repeat the tile.
//
//   item     the bytes that move together: an element, or a short stretch of them that is contiguous on both sides
//   run      a stretch of memory without gaps
//   stream   to store around the caches, so that the output's lines are not read first
#pragma once

#include "layout/layout.h"

enum {
    QUAD_BYTES = 16,
    LONG_ITEM = 2048,          // bytes that are worth a call to memcpy
    LONG_STREAMED_ITEM = 1024, // has enough whole lines to be streamed at any alignment
    MAX_PICK_BYTES = 8192,     // of shuffle controls in a program
    FEW_STEPS = 4,             // of a program whose stretch stays in registers
    NOT_PICKED = 0x80,         // in a shuffle control
    SHORT_SIDE_TAIL = 3,       // of the long side's items: a quad that began in one of these could leave the tile
    PACING_BYTES = 512,        // moved between prefetches: their burst must not fill the CPU's queue of misses
};

// Index i of a side lies at src[i] and dst[i]. A regular side also has strides, and beyond MAX_SIDE only those.
typedef struct {
    ptrdiff_t count;
    const ptrdiff_t *src, *dst;
    bool is_regular;
    ptrdiff_t src_stride, dst_stride;
} TileSide;

// Fills a stretch of `rows` consecutive rows of output with `steps` vectors, `advance` bytes apart. Each overlays
// `picks` shuffled source windows. Bytes of a vector beyond `advance` are junk for the next to overwrite.
typedef struct {
    ptrdiff_t rows, bytes;
    int steps, picks, advance;
    ptrdiff_t windows[MAX_PICK_BYTES / QUAD_BYTES];
    LINE_ALIGNED uint8_t controls[MAX_PICK_BYTES];
} PickProgram;

typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t item_bytes;
    TileSide rows, columns, repeats;
    Isa isa; // for a mover that calls another layer's kernel
    const PickProgram *program;
    ptrdiff_t pick_ahead; // from the source of a stretch to the one to prefetch, or 0
    bool aligns; // every column begins at the same place in a line, and is long enough to step to the next line first
    bool across; // the item mover's inner loop runs along a row
    bool reads_ahead;         // a transpose asks for the next line of each row
    bool streams;             // aligned stores may go around the caches
    PrefetchList *prefetcher; // of the next tile's source, or NULL
} Tile;

// How many items of `stride` bytes lie between an address and a multiple of `boundary`, a power of two up to a line.
// It is some smaller count if no number of items ends there.
INLINE ptrdiff_t items_to_boundary(const uint8_t *address, ptrdiff_t stride, ptrdiff_t boundary) {
    const int shift = lowest_bit((uint32_t)(stride | boundary));
    const uintptr_t odd = (uintptr_t)stride >> shift;
    const uintptr_t inverse = odd * (2 - odd * odd); // modulo 64
    return (ptrdiff_t)(((-(uintptr_t)address >> shift) * inverse) & (((uintptr_t)boundary >> shift) - 1));
}

INLINE ptrdiff_t bytes_to_line(const uint8_t *address) { return (ptrdiff_t)(-(uintptr_t)address % CACHE_LINE); }
INLINE bool is_aligned(const uint8_t *address, uintptr_t boundary) { return (uintptr_t)address % boundary == 0; }

// Items of 3 or 6 bytes are transposed as items of 4 or 8.
INLINE bool is_widened(ptrdiff_t item_bytes) { return item_bytes == 3 || item_bytes == 6; }
INLINE ptrdiff_t lane_bytes(ptrdiff_t item_bytes) { return is_widened(item_bytes) ? item_bytes / 3 * 4 : item_bytes; }
INLINE bool is_lane_width(ptrdiff_t bytes) { return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8; }

// Prefetches as much of the next tile as `bytes` of this one stand for. Misses overlap with the mover's own work only
// if they are spread evenly over it.
INLINE void keep_pace(const Tile *tile, ptrdiff_t bytes) {
    if (tile->prefetcher)
        prefetch_listed(tile->prefetcher, bytes);
}

// Writes exactly the tile's items. Each asserts the shapes that it takes.
typedef void Mover(const Tile *tile);

typedef struct {
    int vector_bytes, window_bytes; // scalar code takes the shapes of a quad
    Mover *items;                   // anything, one item at a time
    Mover *stream_items;            // the same around the caches
    Mover *runs, *stream_runs;      // one column, which is contiguous on both sides
    Mover *split, *merge;           // two to four channels
    Mover *transpose;               // a few columns at a time
    Mover *stream_transpose;        // the same around the caches, in whole lines
    Mover *transpose_squares;       // a line by a line at a time
    Mover *pick;                    // runs a PickProgram down the rows
    // Copies a run around the caches, at the tile's pace.
    void (*stream_run)(const Tile *tile, uint8_t *dst, const uint8_t *src, ptrdiff_t bytes);
    // Copies the rows of one repeat, which must be runs of a line or more, to a buffer.
    void (*stage_rows)(const Tile *tile, const uint8_t *src, uint8_t *buffer, ptrdiff_t pitch);
    // Lets other threads see what has been streamed.
    void (*fence)(void);
} LayoutKernels;

extern LayoutKernels layout_kernels[MAX_ISAS];
