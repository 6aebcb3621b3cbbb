// Coordinates say where in the source each output pixel reads. The warp engine sees only this interface, behind which
// are maps, coarse maps, matrices, plans and ACL's conventions.
#pragma once

#include "base/prefetch.h"
#include "coordinates/kernels.h"
#include "coordinates/tiling.h"
#include "image/border.h"

#define ENDLESS ((int64_t)1 << 62) // beyond every cell

typedef struct CoordinateKind CoordinateKind;

typedef struct {
    const CoordinateKind *kind;
    const pyacl_transform *transform;
    const CoordinateKernels *kernels;
    Precision precision;
    BorderRule rule_x, rule_y;
    bool far_is_outside; // a cell that has saturated at 16 bits is as good as the true one
} Coordinates;

// The terms that neighbouring tiles of an affine warp share.
typedef struct {
    const double *matrix; // that they were made for, or NULL
    int64_t first_row;
    int row_count, column_count;
    FixedPoint rows[TILE_PIXELS];
    ColumnTerms columns;
} AffineCache;

// One thread's memory. Positions point into it, and hold until the next tile is located.
typedef struct {
    PositionStore store;
    LINE_ALIGNED float float_x[TILE_ROOM], float_y[TILE_ROOM];
    LINE_ALIGNED double x[TILE_ROOM], y[TILE_ROOM];
    Ray rays[TILE_PIXELS];
    AffineCache affine;
} CoordinateScratch;

INLINE void begin_locating(CoordinateScratch *scratch) { scratch->affine.matrix = NULL; }

enum { MOST_MAP_PREFETCHERS = 2 };

struct CoordinateKind {
    int tile_width;
    // Whether rows of a whole output seem to follow those of the source. NULL if tiles may be no wider.
    bool (*is_flat)(const pyacl_transform *transform, Region output);
    Positions *(*locate)(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch);
    // Finds a box that holds all of a tile's cells without locating it. Returns false if it cannot.
    bool (*enclose)(const Coordinates *coordinates, const Region *tile, Box *box);
    // Describes the memory that locating a tile will read, and returns how many prefetchers that took.
    int (*foresee)(const Coordinates *coordinates, Region tile, Prefetcher prefetchers[MOST_MAP_PREFETCHERS]);
};

extern const CoordinateKind map_coordinates, grid_coordinates, matrix_coordinates, planned_coordinates;
extern const CoordinateKind acl_map_coordinates, acl_matrix_coordinates;
extern const CoordinateKind rounded_map_coordinates, rounded_matrix_coordinates;

INLINE const CoordinateKind *kind_of(const pyacl_transform *transform) {
    switch (transform->kind) {
    case PYACL_COARSE_MAPS:
    case PYACL_RELATIVE_COARSE_MAPS: return &grid_coordinates;
    case PYACL_MATRICES: return &matrix_coordinates;
    case PYACL_PLANNED: return &planned_coordinates;
    case PYACL_ACL_MAPS: return &acl_map_coordinates;
    case PYACL_ACL_MATRIX: return &acl_matrix_coordinates;
    case PYACL_ROUNDED_MAPS:
    case PYACL_ROUNDED_RELATIVE_MAPS: return &rounded_map_coordinates;
    case PYACL_ROUNDED_MATRIX: return &rounded_matrix_coordinates;
    default: return &map_coordinates;
    }
}

// For a chunk of a larger call: a tile's place in the whole output, and positions in the whole source as the chunk's.
INLINE Region in_whole_output(const pyacl_transform *transform, Region tile) {
    tile.x += transform->output_x;
    tile.y += transform->output_y;
    return tile;
}

INLINE Positions *in_chunk_of_source(const pyacl_transform *transform, Positions *positions) {
    positions->origin_x -= transform->source_x;
    positions->origin_y -= transform->source_y;
    return positions;
}

// For kinds that cannot enclose a tile, or that read no memory.
INLINE bool cannot_enclose(const Coordinates *coordinates, const Region *tile, Box *box) {
    (void)coordinates;
    (void)tile;
    (void)box;
    return false;
}

INLINE int nothing_to_foresee(const Coordinates *coordinates, Region tile,
                              Prefetcher prefetchers[MOST_MAP_PREFETCHERS]) {
    (void)coordinates;
    (void)tile;
    (void)prefetchers;
    return 0;
}

// A plan's tile of any shape is stored as if it had this one, which divides into blocks.
INLINE Region in_blocks(ptrdiff_t width, ptrdiff_t height) {
    if (divides_into_blocks(width, height))
        return (Region){.width = width, .height = height};
    return (Region){.width = PIXEL_STEP, .height = round_up(ceil_div(width * height, PIXEL_STEP), 2)};
}

// Gives positions that have only ready-made groups their cells too.
INLINE void require_cells(const Coordinates *coordinates, Positions *positions, CoordinateScratch *scratch) {
    if (!positions->groups.places)
        return;
    const Region shape = in_blocks(positions->width, positions->height);
    coordinates->kernels->groups_to_cells(&positions->groups, (int)shape.width, (int)shape.height,
                                          scratch->store.cells);
    positions->cells = scratch->store.cells;
}

// Finds the pixels whose cells, or wide cells, lie in a box. Bits beyond the positions' count are junk.
void mark_within(const Coordinates *coordinates, const Positions *positions, Box box, PixelSet *within);

// The holes of positions that lie in `store`, as a set that can take more.
INLINE PixelSet *holes_of(Positions *positions, PositionStore *store) {
    if (!positions->holes)
        store->holes = (PixelSet){0};
    positions->holes = &store->holes;
    return &store->holes;
}

// Makes holes of the pixels of a tile that a border cuts off. The positions have fractions, and lie in `store`.
void cut_off(const Coordinates *coordinates, Region tile, Positions *positions, PositionStore *store,
             CoordinateScratch *spare);
