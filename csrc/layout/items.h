// The general mover: item (row, column) goes from src + rows.src + columns.src to dst + rows.dst + columns.dst.
// It is plain C. Each instruction set compiles it again, so that long items move in its widest registers.
#pragma once

#include "layout/layout.h"

// `size` is a constant: the item's own size, or with `twice` the size of two moves that overlap to cover it.
INLINE void move_item(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes, ptrdiff_t size, bool twice) {
    if (!twice) {
        memcpy(dst, src, (size_t)size);
    } else if (size < CACHE_LINE) {
        memcpy(dst, src, (size_t)size);
        memcpy(dst + bytes - size, src + bytes - size, (size_t)size);
    } else if (bytes > 1024) {
        memcpy(dst, src, (size_t)bytes);
    } else {
        for (ptrdiff_t at = 0; at < bytes; at = next_block(at, size, bytes))
            memcpy(dst + at, src + at, (size_t)size);
    }
}

INLINE void move_side(uint8_t *dst, const uint8_t *src, TileSide side, ptrdiff_t bytes, ptrdiff_t size, bool twice) {
    ptrdiff_t i = 0;
    if (!side.regular) {
        for (; i < side.count; i++)
            move_item(dst + side.dst[i], src + side.src[i], bytes, size, twice);
        return;
    }
    for (; size <= 16 && i + 4 <= side.count; i += 4)
        UNROLL for (ptrdiff_t k = i; k < i + 4; k++)
            move_item(dst + k * side.dst_stride, src + k * side.src_stride, bytes, size, twice);
    for (; i < side.count; i++)
        move_item(dst + i * side.dst_stride, src + i * side.src_stride, bytes, size, twice);
}

INLINE void move_sized_items(const Tile *tile, ptrdiff_t size, bool twice) {
    const bool across = tile->rows.count < 8 && tile->columns.count > tile->rows.count && size < CACHE_LINE;
    const TileSide inner = across ? tile->columns : tile->rows, outer = across ? tile->rows : tile->columns;
    const ptrdiff_t bytes = tile->item_bytes;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat];
        for (ptrdiff_t i = 0; i < outer.count; i++)
            move_side(dst + outer.dst[i], src + outer.src[i], inner, bytes, size, twice);
    }
}

static void move_items(const Tile *tile) {
    const ptrdiff_t bytes = tile->item_bytes;
    UNROLL for (ptrdiff_t size = CACHE_LINE; size >= 1; size /= 2) {
        if (bytes >= size) {
            if (bytes == size || size == 1)
                move_sized_items(tile, size, false);
            else
                move_sized_items(tile, size, true);
            return;
        }
    }
}
