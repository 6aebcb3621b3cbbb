// Walks over a rectangle in pieces that fit a buffer, row by row.
#pragma once

#include "image/views.h"

typedef struct {
    ptrdiff_t width, height, most_width, most_height;
    Region piece; // counted from the rectangle's corner
} Pieces;

INLINE void move_to_piece(Pieces *pieces, ptrdiff_t x, ptrdiff_t y) {
    pieces->piece = (Region){.x = x,
                             .y = y,
                             .width = min_of(pieces->most_width, pieces->width - x),
                             .height = min_of(pieces->most_height, pieces->height - y)};
}

INLINE Pieces pieces_of(ptrdiff_t width, ptrdiff_t height, ptrdiff_t most_width, ptrdiff_t most_height) {
    Pieces pieces = {.width = width, .height = height, .most_width = most_width, .most_height = most_height};
    move_to_piece(&pieces, 0, 0);
    return pieces;
}

INLINE bool has_piece(const Pieces *pieces) { return pieces->piece.width > 0 && pieces->piece.height > 0; }

INLINE void next_piece(Pieces *pieces) {
    const Region last = pieces->piece;
    const bool ends_row = last.x + last.width == pieces->width;
    move_to_piece(pieces, ends_row ? 0 : last.x + last.width, ends_row ? last.y + last.height : last.y);
}

// The piece as a part of an image, where the rectangle is `region`.
INLINE Region piece_in(Region region, const Pieces *pieces) {
    Region piece = pieces->piece;
    piece.image = region.image;
    piece.x += region.x;
    piece.y += region.y;
    return piece;
}
