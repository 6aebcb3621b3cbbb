// The general mover: item (row, column) goes from src + rows.src + columns.src to dst + rows.dst + columns.dst.
// It is plain C. Each instruction set compiles it again, so that long items move in its widest registers.
#pragma once

#include "layout/layout.h"

// `size` is a constant: the item's own size, or with `twice` the size of two moves that overlap to cover it.
INLINE void move_item(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes, ptrdiff_t size, bool twice) {
    if (!twice) {
        memcpy(dst, src, (size_t)size);
    } else if (size < CACHE_LINE) {
        copy_ends(dst, src, bytes, size);
    } else if (bytes >= LONG_ITEM) {
        memcpy(dst, src, (size_t)bytes);
    } else {
        // Whole lines of the output, between two ends that overlap them.
        copy_ends(dst, src, bytes, size);
        for (ptrdiff_t at = size - (ptrdiff_t)((uintptr_t)dst % CACHE_LINE); at < bytes - size; at += size)
            memcpy(dst + at, src + at, (size_t)size);
    }
}

typedef enum { STRIDED, TABLED, FILLED } SideKind;

INLINE void move_side(uint8_t *dst, const uint8_t *src, TileSide side, SideKind kind, ptrdiff_t bytes, ptrdiff_t size,
                      bool twice) {
    if (kind == TABLED) {
        UNROLL_BY_4 for (ptrdiff_t i = 0; i < side.count; i++)
            move_item(dst + side.dst[i], src + side.src[i], bytes, size, twice);
    } else if (kind == FILLED && size == 1) {
        memset(dst, *src, (size_t)side.count);
    } else if (kind == FILLED) { // which compilers vectorise
        uint8_t item[CACHE_LINE];
        memcpy(item, src, (size_t)size);
        for (ptrdiff_t i = 0; i < side.count; i++)
            memcpy(dst + i * size, item, (size_t)size);
    } else {
        ptrdiff_t left = side.count;
        for (; size <= 16 && left >= 4; left -= 4) {
            UNROLL for (int k = 0; k < 2; k++) {
                move_item(dst, src, bytes, size, twice);
                move_item(dst + side.dst_stride, src + side.src_stride, bytes, size, twice);
                dst += 2 * side.dst_stride, src = unforeseen(src + 2 * side.src_stride);
            }
        }
        NO_UNROLL for (; left > 0; left--, dst += side.dst_stride, src += side.src_stride)
            move_item(dst, src, bytes, size, twice);
    }
}

INLINE void move_sides(const Tile *tile, const TileSide *outer_side, const TileSide *inner_side, SideKind kind,
                       ptrdiff_t size, bool twice) {
    const TileSide inner = *inner_side, outer = *outer_side;
    const ptrdiff_t bytes = twice ? tile->item_bytes : size;
    // Prefetching after every few outer steps keeps it out of the loop that does the work.
    const ptrdiff_t batch = tile->lookahead ? ceil_div(512, inner.count * bytes) : outer.count;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat];
        for (ptrdiff_t i = 0; i < outer.count;) {
            look_ahead(tile, batch * inner.count * bytes);
            for (const ptrdiff_t end = min_of(i + batch, outer.count); i < end; i++)
                move_side(dst + outer.dst[i], src + outer.src[i], inner, kind, bytes, size, twice);
        }
    }
}

INLINE void move_sized_items(const Tile *tile, ptrdiff_t size, bool twice) {
    const TileSide *rows = &tile->rows, *columns = &tile->columns;
    const bool across = tile->across;
    const TileSide *inner = across ? columns : rows, *outer = across ? rows : columns;
    if (!inner->regular)
        move_sides(tile, outer, inner, TABLED, size, twice);
    else if (!twice && size <= 16 && inner->src_stride == 0 && inner->dst_stride == size)
        move_sides(tile, outer, inner, FILLED, size, false);
    else
        move_sides(tile, outer, inner, STRIDED, size, twice);
}

// For items of `size` bytes, or of less than twice that. One function each keeps its loops in registers.
#define ITEM_MOVER(size)                                                                                               \
    static NOINLINE void move_items_##size(const Tile *tile) {                                                         \
        size == 1 || tile->item_bytes == size ? move_sized_items(tile, size, false)                                    \
                                              : move_sized_items(tile, size, true);                                    \
    }
ITEM_MOVER(1)
ITEM_MOVER(2)
ITEM_MOVER(4)
ITEM_MOVER(8)
ITEM_MOVER(16)
ITEM_MOVER(32)
ITEM_MOVER(64)

static void move_items(const Tile *tile) {
    const ptrdiff_t bytes = tile->item_bytes;
    if (bytes >= 16)
        bytes >= 64 ? move_items_64(tile) : bytes >= 32 ? move_items_32(tile) : move_items_16(tile);
    else if (bytes >= 2)
        bytes >= 8 ? move_items_8(tile) : bytes >= 4 ? move_items_4(tile) : move_items_2(tile);
    else
        move_items_1(tile);
}
