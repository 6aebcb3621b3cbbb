// The first stage: from a transform to the Positions of one tile.
#pragma once

#include "warp/sampling.h"

typedef struct {
    const SamplingKernels *kernels;
    const pyacl_transform *transform;
    Precision precision;
    bool far_is_outside; // a saturated cell is as good as the true one
    const BorderRule *rule_x, *rule_y;
    ptrdiff_t source_width, source_height;
} Locator;

typedef struct {
    int64_t x, y;
} Fixed;

typedef struct {
    const double *columns_of; // the matrix that `columns` was made for
    const double *band_of;    // likewise, and the first row, of the terms b*v + c in `band`
    double band_row;
    Fixed band[TILE_PIXELS];
    Ray rays[TILE_PIXELS / PIXEL_STEP];
    LINE_ALIGNED AffineTerms rows, columns;
    LINE_ALIGNED float float_x[TILE_ROOM], float_y[TILE_ROOM];
    LINE_ALIGNED double x[TILE_ROOM], y[TILE_ROOM];
} LocateScratch;

// An output is cut into tiles in the same way by a call and by a plan.
typedef struct {
    ptrdiff_t width, height; // of the output
    ptrdiff_t tile_width, tile_height, across, down;
    ptrdiff_t lead; // columns that the first tile lacks
} Tiling;

Tiling tile_output(const pyacl_transform *transform, ptrdiff_t width, ptrdiff_t height);
// Tiles are numbered row by row, and image by image.
Region tile_region(const Tiling *tiling, ptrdiff_t index);
INLINE Region tile_from(const Tiling *tiling, ptrdiff_t image, ptrdiff_t x, ptrdiff_t y) {
    return (Region){image, x, y, min_of(tiling->tile_width - (x ? 0 : tiling->lead), tiling->width - x),
                    min_of(tiling->tile_height, tiling->height - y)};
}

INLINE Region next_tile(const Tiling *tiling, const Region *tile) {
    if (tile->x + tile->width < tiling->width)
        return tile_from(tiling, tile->image, tile->x + tile->width, tile->y);
    if (tile->y + tile->height < tiling->height)
        return tile_from(tiling, tile->image, 0, tile->y + tile->height);
    return tile_from(tiling, tile->image + 1, 0, 0);
}

void locate_tile(const Locator *locator, Region tile, LocateScratch *scratch, Positions *positions);

// Adds what locating `tile` will read.
void add_upcoming_maps(const pyacl_transform *transform, const Region *tile, Upcoming *upcoming);

// ---- The routes behind locate_tile

// Reads a tile of maps into scratch->x and y, as they are or with each pixel's own position added.
void read_maps(const pyacl_transform *maps, Region tile, bool absolute, LocateScratch *scratch);
void locate_maps(const Locator *locator, const pyacl_transform *maps, Region tile, Region place, LocateScratch *scratch,
                 Positions *positions);
void locate_matrix(const Locator *locator, Region tile, LocateScratch *scratch, Positions *positions);
void locate_acl(const Locator *locator, Region tile, LocateScratch *scratch, Positions *positions);
void locate_planned(const Locator *locator, Region tile, LocateScratch *scratch, Positions *positions);

void add_upcoming_plan(const pyacl_plan *plan, Region tile, Upcoming *upcoming);

// From scratch->float_x and float_y, or from scratch->x and y.
void locate_floats(const Locator *locator, LocateScratch *scratch, Positions *positions);
void locate_doubles(const Locator *locator, LocateScratch *scratch, Positions *positions);
// Whether the result of a vector kernel can be used.
bool cells_hold(const Locator *locator, const Positions *positions);
// Sets the wide cell and the fraction of pixel i.
void place_pixel(const Locator *locator, Positions *positions, int i, double x, double y);
// Turns wide cells into 16-bit ones if they lie close enough together.
void narrow_cells(Positions *positions);
