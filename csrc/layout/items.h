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
        for (ptrdiff_t i = 0; i < outer.count; i++) {
            look_ahead(tile, inner.count * bytes);
            move_side(dst + outer.dst[i], src + outer.src[i], inner, bytes, size, twice);
        }
    }
}

// For items of `size` bytes, or of less than twice that.
INLINE void move_items_from(const Tile *tile, ptrdiff_t size) {
    tile->item_bytes == size ? move_sized_items(tile, size, false) : move_sized_items(tile, size, true);
}

static void move_items(const Tile *tile) {
    const ptrdiff_t bytes = tile->item_bytes;
    if (bytes >= 16)
        bytes >= 64 ? move_items_from(tile, 64) : bytes >= 32 ? move_items_from(tile, 32) : move_items_from(tile, 16);
    else if (bytes >= 2)
        bytes >= 8 ? move_items_from(tile, 8) : bytes >= 4 ? move_items_from(tile, 4) : move_items_from(tile, 2);
    else
        move_sized_items(tile, 1, false);
}
