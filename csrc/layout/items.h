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

INLINE void move_side(uint8_t *dst, const uint8_t *src, TileSide side, ptrdiff_t bytes, ptrdiff_t size, bool twice) {
    ptrdiff_t i = 0;
    if (!side.regular) {
        for (; i < side.count; i++)
            move_item(dst + side.dst[i], src + side.src[i], bytes, size, twice);
        return;
    }
    if (!twice && size <= 16 && side.src_stride == 0 && side.dst_stride == size) { // a broadcast, which vectorises
        uint8_t item[16];
        memcpy(item, src, (size_t)size);
        if (size == 1)
            memset(dst, *item, (size_t)side.count);
        for (; size > 1 && i < side.count; i++)
            memcpy(dst + i * size, item, (size_t)size);
        return;
    }
    for (; size <= 16 && i + 4 <= side.count; i += 4, dst += 4 * side.dst_stride, src += 4 * side.src_stride) {
        UNROLL for (ptrdiff_t k = 0; k < 4; k++)
            move_item(dst + k * side.dst_stride, src + k * side.src_stride, bytes, size, twice);
    }
    for (; i < side.count; i++, dst += side.dst_stride, src += side.src_stride)
        move_item(dst, src, bytes, size, twice);
}

INLINE void move_sized_items(const Tile *tile, ptrdiff_t size, bool twice) {
    const bool across =
        tile->rows.count < 8 && tile->columns.count > tile->rows.count && tile->rows.count * size < CACHE_LINE;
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
