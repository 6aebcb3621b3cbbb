// The general mover: item (row, column) goes from src + rows.src + columns.src to dst + rows.dst + columns.dst.
// It is plain C. Each instruction set compiles it again, so that long items move in its widest registers.
#pragma once

#include "layout/movers.h"
#ifdef ISA
#include "simd/simd.h"
#endif

// memcpy of a constant size, for which compilers use no more than half of an AVX2 register.
INLINE void move_bytes(uint8_t *dst, const uint8_t *src, ptrdiff_t size) {
#ifdef ISA
    if (size >= VECTOR_BYTES) {
        UNROLL for (ptrdiff_t at = 0; at < size; at += VECTOR_BYTES) vi_store(dst + at, vi_load(src + at));
        return;
    }
#endif
    memcpy(dst, src, (size_t)size);
}

// An item has `bytes`. The rest is constant: it takes one move of `size` bytes, or with `twice` two that overlap.
typedef struct {
    ptrdiff_t bytes, size;
    bool twice;
} ItemMoves;

INLINE void move_item(uint8_t *dst, const uint8_t *src, ItemMoves item) {
    if (!item.twice) {
        move_bytes(dst, src, item.size);
    } else if (item.size < CACHE_LINE) {
        move_bytes(dst, src, item.size);
        move_bytes(dst + item.bytes - item.size, src + item.bytes - item.size, item.size);
    } else if (item.bytes >= LONG_ITEM) {
        memcpy(dst, src, (size_t)item.bytes);
    } else {
        // Whole lines of the output, between two ends that overlap them.
        const ptrdiff_t last = item.bytes - CACHE_LINE;
        move_bytes(dst, src, CACHE_LINE);
        for (ptrdiff_t at = bytes_to_line(dst + 1) + 1; at < last; at += CACHE_LINE)
            move_bytes(dst + at, src + at, CACHE_LINE);
        move_bytes(dst + last, src + last, CACHE_LINE);
    }
}

INLINE void move_strided(uint8_t *dst, const uint8_t *src, TileSide side, ItemMoves item) {
    ptrdiff_t left = side.count;
    for (; item.size <= QUAD_BYTES && left >= 4; left -= 4) {
        UNROLL for (int pair = 0; pair < 2; pair++) {
            move_item(dst, src, item);
            move_item(dst + side.dst_stride, src + side.src_stride, item);
            dst += 2 * side.dst_stride;
            src = unforeseen(src + 2 * side.src_stride);
        }
    }
    NO_UNROLL for (; left > 0; left--) {
        move_item(dst, src, item);
        dst += side.dst_stride;
        src += side.src_stride;
    }
}

typedef enum { STRIDED, TABLED, FILLED } SideKind;

INLINE void move_side(uint8_t *dst, const uint8_t *src, TileSide side, SideKind kind, ItemMoves item) {
    if (kind == STRIDED) {
        move_strided(dst, src, side, item);
    } else if (kind == TABLED) {
        UNROLL_BY_4 for (ptrdiff_t i = 0; i < side.count; i++) move_item(dst + side.dst[i], src + side.src[i], item);
    } else if (item.size == 1) {
        memset(dst, *src, (size_t)side.count);
    } else { // compilers vectorise this
        uint8_t value[CACHE_LINE];
        memcpy(value, src, (size_t)item.size);
        for (ptrdiff_t i = 0; i < side.count; i++)
            memcpy(dst + i * item.size, value, (size_t)item.size);
    }
}

INLINE void move_sides(const Tile *tile, SideKind kind, ItemMoves item) {
    const TileSide inner = tile->across ? tile->columns : tile->rows;
    const TileSide outer = tile->across ? tile->rows : tile->columns;
    assert(outer.count <= MAX_SIDE && (inner.is_regular || inner.count <= MAX_SIDE));
    const ptrdiff_t side_bytes = inner.count * item.bytes;
    const ptrdiff_t batch = tile->prefetcher ? ceil_div(PACING_BYTES, side_bytes) : outer.count;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat];
        for (ptrdiff_t i = 0; i < outer.count;) {
            keep_pace(tile, batch * side_bytes);
            for (const ptrdiff_t end = min_of(i + batch, outer.count); i < end; i++)
                move_side(dst + outer.dst[i], src + outer.src[i], inner, kind, item);
        }
    }
}

INLINE void move_items_by(const Tile *tile, ItemMoves item) {
    const TileSide *inner = tile->across ? &tile->columns : &tile->rows;
    const bool is_fill = inner->src_stride == 0 && inner->dst_stride == item.size;
    if (!inner->is_regular)
        move_sides(tile, TABLED, item);
    else if (is_fill && !item.twice && item.size <= QUAD_BYTES)
        move_sides(tile, FILLED, item);
    else
        move_sides(tile, STRIDED, item);
}

// For items of `size` bytes, or of less than twice that.
INLINE void move_items_from(const Tile *tile, ptrdiff_t size) {
    if (size == 1 || tile->item_bytes == size)
        move_items_by(tile, (ItemMoves){.bytes = size, .size = size});
    else
        move_items_by(tile, (ItemMoves){.bytes = tile->item_bytes, .size = size, .twice = true});
}

// A function for each size keeps its loops in registers.
static void move_items_1(const Tile *tile) { move_items_from(tile, 1); }
static void move_items_2(const Tile *tile) { move_items_from(tile, 2); }
static void move_items_4(const Tile *tile) { move_items_from(tile, 4); }
static void move_items_8(const Tile *tile) { move_items_from(tile, 8); }
static void move_items_16(const Tile *tile) { move_items_from(tile, 16); }
static void move_items_32(const Tile *tile) { move_items_from(tile, 32); }
static void move_items_64(const Tile *tile) { move_items_from(tile, 64); }

static void move_items(const Tile *tile) {
    static Mover *const by_size[] = {move_items_1,  move_items_2,  move_items_4, move_items_8,
                                     move_items_16, move_items_32, move_items_64};
    int log_size = 0;
    while (2 << log_size <= min_of(tile->item_bytes, CACHE_LINE))
        log_size++;
    by_size[log_size](tile);
}
