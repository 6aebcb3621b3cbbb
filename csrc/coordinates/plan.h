// A RemapPlan keeps its maps without loss, tile after tile, so that it serves images of every type.
// A smooth tile is stored located, as groups and fractions: uint8 images then read 6 bytes per pixel and convert
// nothing, and nearest reads 2. Any other tile keeps its coordinates as they came.
#pragma once

#include "coordinates/maps.h"

// Each of the first four has the parts of the one before it, and one more.
typedef enum { ONLY_GROUPS, WITH_FIXED, WITH_FINE, WITH_FINEST, RAW_FLOATS, RAW_DOUBLES } TileForm;

typedef struct {
    size_t start; // in the plan's data
    int32_t origin_x, origin_y;
    uint8_t span_x, span_y, extra_columns, extra_rows, form;
} PlannedTile;

struct pyacl_plan {
    Tiling tiling;
    ptrdiff_t count; // of images
    bool relative;
    int window_bytes; // of the instruction set that made it
    PlannedTile *tiles;
    uint8_t *data;
    size_t data_bytes;
};

// Where the parts of a located tile begin, from its start. The places come first.
typedef struct {
    ptrdiff_t corners, fixed, fine, finest, end;
} TileParts;

INLINE TileParts tile_parts(Region tile) {
    const Region shape = in_blocks(tile.width, tile.height);
    const ptrdiff_t pixels = shape.width * shape.height;
    TileParts parts = {.corners = 2 * pixels};
    parts.fixed = parts.corners + 2 * pixels / BLOCK_PIXELS;
    parts.fine = parts.fixed + 4 * pixels;
    parts.finest = parts.fine + 2 * pixels;
    parts.end = parts.finest + 8 * pixels;
    return parts;
}

INLINE ptrdiff_t stored_bytes(TileForm form, Region tile) {
    const TileParts parts = tile_parts(tile);
    switch (form) {
    case ONLY_GROUPS: return parts.fixed;
    case WITH_FIXED: return parts.fine;
    case WITH_FINE: return parts.finest;
    case WITH_FINEST: return parts.end;
    default: return tile.width * tile.height * (form == RAW_FLOATS ? 8 : 16);
    }
}

// A raw tile as the maps of an image of its own.
INLINE pyacl_transform raw_maps(const pyacl_plan *plan, const PlannedTile *stored, Region tile) {
    const pyacl_type type = stored->form == RAW_FLOATS ? PYACL_F32 : PYACL_F64;
    const pyacl_images shape = {.count = 1,
                                .height = tile.height,
                                .width = tile.width,
                                .channels = 2,
                                .item_bytes = type_bytes(type),
                                .type = type};
    const pyacl_images both = packed_like(shape, plan->data + stored->start, true);
    return (pyacl_transform){.kind = plan->relative ? PYACL_RELATIVE_MAPS : PYACL_MAPS,
                             .map_x = channels_of(both, 0, 1),
                             .map_y = channels_of(both, 1, 1)};
}

INLINE ptrdiff_t tile_count(const pyacl_plan *plan) { return plan->count * plan->tiling.down * plan->tiling.across; }
