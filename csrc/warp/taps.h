// The work of a sampler, which blends taps. It knows the dtype, and nothing of borders or transforms.
#pragma once

#include "base/prefetch.h"
#include "coordinates/positions.h"
#include "image/filter.h"

// Pixels that can be read by their offsets from `base`.
typedef struct {
    const uint8_t *base;
    ptrdiff_t row_stride, pixel_stride;
} Footprint;

// Where each pixel's first tap lies in a footprint. Without `places` it is at its own offset. With them, the offsets
// are those of the groups' corners, and the sampler picks its taps from windows.
typedef struct {
    const int32_t *offsets;
    const uint8_t *places;
    int extra_rows; // the largest y of the places
} Addresses;

// Where a tile's results go. A tile that is no whole number of steps wide is taken as one long row.
typedef struct {
    uint8_t *first;
    ptrdiff_t row_stride, pixel_stride;
    int width, height;
} Results;

typedef struct {
    pyacl_type type;
    int channels, item_bytes;
} PixelType;

INLINE int bytes_of(PixelType pixel) { return pixel.channels * pixel.item_bytes; }

enum { SHARE_PIXELS = 2 * PIXEL_STEP, BURST_BYTES = BURST_LINES * CACHE_LINE, MOST_STREAMS = 12 };

// Memory that a later tile will go through in order: the burst for a pixel is at first + column * across + row * down.
typedef struct {
    uintptr_t first;
    ptrdiff_t across, down;
} Stream;

// What later tiles will touch. Tiles jump about too much for the hardware to foresee that, so a sampler asks for a
// share of it with every SHARE_PIXELS.
typedef struct {
    uintptr_t source;      // a later tile reads at about the same offsets from here
    uintptr_t more_source; // 0, or the same for a second helping, where neighbouring pixels share few lines
    const Stream *end;     // of the streams
    Stream streams[MOST_STREAMS];
} Upcoming;

// Vector samplers round the width up to a PIXEL_STEP, in what they read here and in what they write.
typedef struct {
    Footprint footprint;
    Addresses addresses;
    Fractions fractions;
    Results results;
    PixelType pixel;
    const Filter *filter;
    const uint8_t *nodata;    // the item whose taps are left out, or NULL
    const Upcoming *upcoming; // or NULL
} Taps;

typedef void Sampler(const Taps *taps);

// A sampler's place in its tile: up to PIXEL_STEP pixels of one row.
typedef struct {
    int row, column;
    ptrdiff_t pixel; // the number of the first
    uint8_t *dst;
} Step;

INLINE Step first_step(const Results *results) { return (Step){.dst = results->first}; }

// Moves along a row, and from its end `rows` down.
INLINE Step next_step(Step step, const Results *results, ptrdiff_t pixel_stride, int rows) {
    if (step.column + PIXEL_STEP < results->width)
        return (Step){.row = step.row,
                      .column = step.column + PIXEL_STEP,
                      .pixel = step.pixel + PIXEL_STEP,
                      .dst = step.dst + PIXEL_STEP * pixel_stride};
    const int row = step.row + rows;
    return (Step){.row = row, .pixel = row * results->width, .dst = results->first + row * results->row_stride};
}

// Where one pixel's first tap lies, from either form of address.
INLINE const uint8_t *first_tap(const Taps *taps, int row, int column) {
    const Footprint *footprint = &taps->footprint;
    const Addresses *addresses = &taps->addresses;
    if (!addresses->places)
        return footprint->base + addresses->offsets[row * taps->results.width + column];
    const int index = place_index(row, column, taps->results.width);
    const uint8_t *place = addresses->places + 2 * index;
    return footprint->base + addresses->offsets[corner_index(index)] + place[1] * footprint->row_stride +
           place[0] * footprint->pixel_stride;
}

// The index among the places of the pixel `k` columns into a step, for a multiple of BLOCK_WIDTH.
INLINE ptrdiff_t place_in_step(const Taps *t, Step step, int k) {
    const ptrdiff_t row_in_block = step.row & 1;
    return step.pixel + step.column + 2 * k + row_in_block * (BLOCK_WIDTH - t->results.width);
}

// The source is asked for at a few pixels, which differ from turn to turn, so that a turned tile gets all of its rows.
INLINE void prefetch_source(const Taps *t, uintptr_t source, int turn, Step step, int rows, bool windowed,
                            ptrdiff_t pixel_bytes) {
    static const uint8_t scattered[16] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    const int spacing = pixel_bytes == 1 ? 16 : 4, columns = SHARE_PIXELS / rows;
    const ptrdiff_t phase = scattered[turn & 15] * spacing >> 4;
    const int32_t *offsets =
        t->addresses.offsets +
        (windowed ? corner_index(place_in_step(t, step, 0)) + (phase & -BLOCK_WIDTH) : step.pixel + phase);
    UNROLL for (int k = 0; k < columns; k += spacing) {
        PREFETCH(source + (uintptr_t)offsets[k]);
        if (rows == 2)
            PREFETCH(source + (uintptr_t)(offsets[k] + t->footprint.row_stride));
    }
}

// Asks for the share of a step and the next, or with `rows` = 2 of a step that is two rows high.
INLINE void prefetch_share(const Taps *t, Step step, int rows, bool windowed, ptrdiff_t pixel_bytes) {
    const Upcoming *upcoming = t->upcoming;
    if (!upcoming)
        return;
    prefetch_source(t, upcoming->source, step.row, step, rows, windowed, pixel_bytes);
    if (!windowed && upcoming->more_source)
        prefetch_source(t, upcoming->more_source, step.row ^ 1, step, rows, windowed, pixel_bytes);
    const ptrdiff_t row = step.row + (rows == 2 && step.column & PIXEL_STEP), column = step.column & -SHARE_PIXELS;
    NO_UNROLL for (const Stream *stream = upcoming->streams; stream < upcoming->end; stream++) {
        const uintptr_t burst = stream->first + (uintptr_t)(column * stream->across + row * stream->down);
        UNROLL for (uintptr_t at = 0; at < BURST_BYTES; at += CACHE_LINE) PREFETCH_TO_LEVEL2(burst + at);
    }
}

// A long pixel has lines of its own, which the few requests of a share would miss.
INLINE void prefetch_long_pixel(const Taps *t, ptrdiff_t pixel) {
    if (t->upcoming && bytes_of(t->pixel) >= CACHE_LINE / 2)
        prefetch_range(t->upcoming->source + (uintptr_t)t->addresses.offsets[pixel], bytes_of(t->pixel));
}

// For a sampler whose steps are `rows` (1 or 2) high.
INLINE void prefetch_for_step(const Taps *t, Step step, int rows, ptrdiff_t pixel_bytes) {
    if (rows == 2 || step.column % SHARE_PIXELS == 0)
        prefetch_share(t, step, rows, rows == 2 || t->addresses.places, pixel_bytes);
}
