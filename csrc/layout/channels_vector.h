// Splits packed rows of two to four items into a plane for each column, or merges a plane for each row.
#pragma once

#include "layout/movers.h"
#include "simd/simd.h"

// All but the planes' offsets are constants.
typedef struct {
    int channels, width;
    bool merges;
    ptrdiff_t planes[4];
} Interleaving;

// Moves a vector of each plane, from its item `at`.
INLINE void interleave_step(const Interleaving *how, const uint8_t *src, uint8_t *dst, ptrdiff_t at, bool streams) {
    const int channels = how->channels, width = how->width;
    vi v[4];
    if (how->merges) {
        UNROLL for (int c = 0; c < channels; c++) v[c] = vi_load(src + how->planes[c] + at * width);
        vi_write_interleaved(dst + at * channels * width, channels, width, v, streams);
    } else {
        vi_load_interleaved(src + at * channels * width, channels, width, v);
        UNROLL for (int c = 0; c < channels; c++) vi_write(dst + how->planes[c] + at * width, v[c], streams);
    }
}

// Whole steps from item `at` for as long as they end by `count`. Returns where it stopped.
INLINE ptrdiff_t interleave_steps(const Tile *tile, const Interleaving *how, const uint8_t *src, uint8_t *dst,
                                  ptrdiff_t at, ptrdiff_t count, bool streams) {
    const ptrdiff_t step = VECTOR_BYTES / how->width;
    const ptrdiff_t batch = tile->prefetcher ? 2 * CACHE_LINE / how->width : count;
    while (at + step <= count) {
        keep_pace(tile, 2 * CACHE_LINE * how->channels);
        NO_UNROLL for (const ptrdiff_t end = min_of(at + batch, count); at + step <= end; at += step)
            interleave_step(how, src, dst, at, streams);
    }
    return at;
}

// Rows of a few steps are worth no alignment, and leave no time for anything else.
INLINE void interleave_short_rows(const Tile *tile, const Interleaving *how, ptrdiff_t count) {
    const ptrdiff_t step = VECTOR_BYTES / how->width, last = count - step;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat];
        NO_UNROLL for (ptrdiff_t at = 0; at < count; at += step)
            interleave_step(how, src, dst, min_of(at, last), false);
    }
}

// The planes of a streamed split all begin at the same place in a line.
INLINE void interleave(const Tile *tile, int channels, int width, bool merges) {
    enum { STEPS_WORTH_ALIGNING = 8 }; // which costs one more
    const ptrdiff_t count = merges ? tile->columns.count : tile->rows.count, step = VECTOR_BYTES / width;
    const ptrdiff_t dst_stride = merges ? channels * width : width;
    assert(count >= step && channels == (merges ? tile->rows.count : tile->columns.count));
    assert(merges ? tile->columns.dst_stride == dst_stride : tile->rows.src_stride == channels * width);
    Interleaving how = {.channels = channels, .width = width, .merges = merges};
    UNROLL for (int c = 0; c < channels; c++) how.planes[c] = merges ? tile->rows.src[c] : tile->columns.dst[c];
    const Tile local = *tile; // which the stores cannot change
    if (count < STEPS_WORTH_ALIGNING * step && !local.prefetcher && !local.streams) {
        interleave_short_rows(&local, &how, count);
        return;
    }
    for (ptrdiff_t repeat = 0; repeat < local.repeats.count; repeat++) {
        const uint8_t *src = local.src + local.repeats.src[repeat];
        uint8_t *dst = local.dst + local.repeats.dst[repeat];
        ptrdiff_t at = count < STEPS_WORTH_ALIGNING * step ? 0 : items_to_boundary(dst, dst_stride, VECTOR_BYTES);
        if (at)
            interleave_step(&how, src, dst, 0, false);
        if (local.streams && is_aligned(dst + at * dst_stride, VECTOR_BYTES))
            at = interleave_steps(&local, &how, src, dst, at, count, true);
        else
            at = interleave_steps(&local, &how, src, dst, at, count, false);
        if (at < count)
            interleave_step(&how, src, dst, count - step, false);
    }
}

INLINE void interleave_width(const Tile *tile, int width, bool merges) {
    switch (merges ? tile->rows.count : tile->columns.count) {
    case 2: interleave(tile, 2, width, merges); break;
    case 3: interleave(tile, 3, width, merges); break;
    default: interleave(tile, 4, width, merges);
    }
}

// A function for each width keeps its loops in registers.
static void split_1(const Tile *tile) { interleave_width(tile, 1, false); }
static void split_2(const Tile *tile) { interleave_width(tile, 2, false); }
static void split_4(const Tile *tile) { interleave_width(tile, 4, false); }
static void split_8(const Tile *tile) { interleave_width(tile, 8, false); }
static void merge_1(const Tile *tile) { interleave_width(tile, 1, true); }
static void merge_2(const Tile *tile) { interleave_width(tile, 2, true); }
static void merge_4(const Tile *tile) { interleave_width(tile, 4, true); }
static void merge_8(const Tile *tile) { interleave_width(tile, 8, true); }

static void split(const Tile *tile) {
    static Mover *const by_width[] = {split_1, split_2, split_4, split_8};
    assert(is_lane_width(tile->item_bytes));
    by_width[log2_width((int)tile->item_bytes)](tile);
}

static void merge(const Tile *tile) {
    static Mover *const by_width[] = {merge_1, merge_2, merge_4, merge_8};
    assert(is_lane_width(tile->item_bytes));
    by_width[log2_width((int)tile->item_bytes)](tile);
}
