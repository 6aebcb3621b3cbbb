// How an output is cut into tiles. A call and a RemapPlan must agree on it.
#pragma once

#include "coordinates/positions.h"

typedef struct {
    ptrdiff_t width, height; // of the output
    ptrdiff_t tile_width, tile_height, across, down;
    ptrdiff_t lead; // columns that the first tile of a row lacks
} Tiling;

// For an output that begins at column `first_column` of a larger one, whose tiles it shares.
INLINE Tiling tile_output(ptrdiff_t width, ptrdiff_t height, ptrdiff_t tile_width, ptrdiff_t tile_pixels,
                          int64_t first_column) {
    Tiling tiling = {.width = width, .height = height, .tile_width = tile_width, .lead = first_column % tile_width};
    tiling.tile_height = tile_pixels / min_of(width, tile_width) / 2 * 2; // even, for blocks
    tiling.across = ceil_div(tiling.lead + width, tile_width);
    tiling.down = ceil_div(height, tiling.tile_height);
    return tiling;
}

INLINE Region tile_from(const Tiling *tiling, ptrdiff_t image, ptrdiff_t x, ptrdiff_t y) {
    return (Region){.image = image,
                    .x = x,
                    .y = y,
                    .width = min_of(tiling->tile_width - (x ? 0 : tiling->lead), tiling->width - x),
                    .height = min_of(tiling->tile_height, tiling->height - y)};
}

// Tiles are numbered row by row, and image by image.
INLINE Region tile_numbered(const Tiling *tiling, ptrdiff_t number) {
    const ptrdiff_t row = number / tiling->across, x = number % tiling->across * tiling->tile_width - tiling->lead;
    return tile_from(tiling, row / tiling->down, max_of(x, 0), row % tiling->down * tiling->tile_height);
}

INLINE Region next_tile(const Tiling *tiling, Region tile) {
    if (tile.x + tile.width < tiling->width)
        return tile_from(tiling, tile.image, tile.x + tile.width, tile.y);
    if (tile.y + tile.height < tiling->height)
        return tile_from(tiling, tile.image, 0, tile.y + tile.height);
    return tile_from(tiling, tile.image + 1, 0, 0);
}
