// The work of a sampler, which blends taps. It knows the dtype, and nothing of borders or transforms.
#pragma once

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

// What the next tile or pass will touch. Tiles are too narrow for the hardware to foresee that, so a sampler asks for a
// share of it at each step. Its source and its results lie much as this one's do, only shifted.
typedef struct {
    ptrdiff_t source_shift, results_shift;
    const uintptr_t *chunks; // of any other memory, such as the maps
    int chunks_per_step;
} Upcoming;

enum { CHUNK_BYTES = 4 * CACHE_LINE };

// Vector samplers round the width up to a PIXEL_STEP, in what they read here and in what they write.
typedef struct {
    Footprint footprint;
    Addresses addresses;
    Fractions fractions;
    Results results;
    PixelType pixel;
    const Filter *filter;
    const uint8_t *nodata; // the item whose taps are left out, or NULL
    Upcoming upcoming;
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

// Asks for the share of one step that is `rows` high. The source is asked for at a few of its pixels, which move on
// from row to row, so that a steeply turned tile gets all of its source rows.
INLINE void prefetch_for_step(const Taps *t, Step step, int rows, ptrdiff_t pixel_bytes, bool windowed) {
    const Upcoming *upcoming = &t->upcoming;
    const uintptr_t source = (uintptr_t)t->footprint.base + (uintptr_t)upcoming->source_shift;
    const int spacing = pixel_bytes <= 2 && rows == 1 ? 16 : pixel_bytes <= 4 ? 8 : 4;
    if (windowed) {
        const int32_t *corners = t->addresses.offsets + (place_in_step(t, step, 0) >> 1) + (step.row & 2 ? 4 : 0);
        UNROLL for (int k = 0; k < PIXEL_STEP; k += 8) PREFETCH(source + (uintptr_t)corners[k]);
    } else {
        const int32_t *offsets = t->addresses.offsets + step.pixel + (step.row & (spacing - 1));
        UNROLL for (int k = 0; k < PIXEL_STEP; k += spacing) PREFETCH(source + (uintptr_t)offsets[k]);
    }
    UNROLL for (int row = 0; row < rows; row++) {
        const uintptr_t results =
            (uintptr_t)step.dst + (uintptr_t)(row * t->results.row_stride + upcoming->results_shift);
        for (ptrdiff_t at = 0; at < PIXEL_STEP * pixel_bytes; at += CACHE_LINE)
            PREFETCH(results + (uintptr_t)at + CACHE_LINE - 1);
    }
    const size_t steps_before = (size_t)(rows == 1 ? step.pixel : step.pixel + step.column) / PIXEL_STEP;
    const uintptr_t *chunks = upcoming->chunks + steps_before * (size_t)upcoming->chunks_per_step;
    NO_UNROLL for (int i = 0; i < rows * upcoming->chunks_per_step; i++)
        UNROLL for (uintptr_t at = 0; at < CHUNK_BYTES; at += CACHE_LINE) PREFETCH(chunks[i] + at);
}
