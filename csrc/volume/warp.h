// A warp of volumes: what is decided once, and the stages that take a tile through it.
//
//   locate    affine.c, maps.c and coarse.c give each voxel its coordinates, as fixed-point terms or as points
//   present   bricks.c lends the source under the tile, or copies it to a brick with the borders applied
//   sample    warp_tile.c goes through the tile in batches. patches.c does the voxels that were left over
#pragma once

#include "image/border.h"
#include "volume/prefetch.h"
#include "volume/transfer.h"

enum {
    TILE_VOXELS = 4096, // a turned tile reads a box of about five times as many, which must fit L2
    TILE_VOXEL_ROOM = TILE_VOXELS + 2 * VOXEL_STEP,
    BRICK_BYTES = 320 << 10,
    LARGEST_ITEM = 32, // bytes of a complex long double
};

// How a buffer holds values, and the fill in that form.
typedef struct {
    pyacl_type type;
    ptrdiff_t bytes;
    uint8_t fill[LARGEST_ITEM];
} Items;

typedef struct {
    const pyacl_volume_warp *call;
    Isa isa;
    const VolumeKernels *kernels;
    View source; // the first volume, or a B-spline's coefficients
    ptrdiff_t first_volume, volumes;

    Sampler sampler;
    FractionKind fractions;
    Items brick, results;
    uint8_t nodata[LARGEST_ITEM];

    BorderRule rules[3];
    bool is_coarse, single_points;
    PointBounds reach;    // beyond it, a voxel gets the fill
    PointBounds interior; // within it, a voxel can be sampled in place
    bool blends_to_fill;  // taps that all hold the fill give its bits, so voxels beyond reach need not be told apart

    bool lends; // the sampler can read the source where it lies
    Order source_order;
    ptrdiff_t overread; // items along the source's fastest axis

    Order order, tile_order; // of the voxels in a tile, and of the tiles
    ptrdiff_t tile_size[3], tiles;
} VolumeWarp;

enum { MOST_PREFETCHED = 5 }; // a source, an output and three maps

// The terms of a matrix's row, for each index along each axis of a tile.
typedef struct {
    double axes[3][MOST_ROW + VOXEL_STEP];
} MatrixTerms;

// A thread's scratch memory. Its tile's voxels are numbered in the job's order, without gaps.
typedef struct {
    const VolumeWarp *job;
    View source, output; // whole volumes
    const double *matrix;
    Block block;
    int count;

    BlockPrefetcher upcoming[MOST_PREFETCHED];
    int upcoming_count;
    bool has_next;
    Block next; // the tile after this one

    Cells cells;
    uint16_t holes[TILE_VOXELS / VOXEL_STEP], leftovers[TILE_VOXELS / VOXEL_STEP];
    LINE_ALIGNED double points[3][TILE_VOXEL_ROOM]; // or float32, if the job has single points
    LINE_ALIGNED uint8_t results[TILE_VOXEL_ROOM * LARGEST_ITEM];
    union {
        struct {
            MatrixTerms terms[3];
            ColumnTerms columns;
            RowTerm rows[TILE_VOXELS];
        } affine;
        struct {
            double rows[2][MOST_ROW], planes[2][TILE_VOXEL_ROOM];
        } coarse;
    };
    LINE_ALIGNED uint8_t brick[BRICK_BYTES + CACHE_LINE];
    Transfer transfer;
} WarpTile;

INLINE int whole_steps(int count) { return (int)round_up(count, VOXEL_STEP); }

INLINE Points points_of(const WarpTile *tile, int first, int count) {
    Points points = {.count = count, .single = tile->job->single_points};
    for (int axis = 0; axis < 3; axis++)
        points.axes[axis] = (const uint8_t *)tile->points[axis] + first * type_bytes(real_type(points.single));
    return points;
}

// Gives the cells from `count` to the end of their step fractions that are harmless to compute with.
INLINE void clear_spare_fractions(WarpTile *tile, int count) {
    const size_t size = tile->job->fractions == DOUBLE_FRACTIONS ? sizeof(double) : sizeof(float);
    for (int axis = 0; axis < 3 && count % VOXEL_STEP; axis++)
        memset((uint8_t *)&tile->cells.fractions[axis] + (size_t)count * size, 0, VOXEL_STEP * size);
}

// How the coordinates of a matrix or a coarse grid are rounded, so that one within 1e-9 of a whole number is that
// number. Single precision keeps the bits that fixed point does, and nearest does so for every type.
INLINE Snap snap_along(const VolumeWarp *job, int axis) {
    const double origin = (double)job->call->volumes.source_origin[axis];
    if (job->fractions == DOUBLE_FRACTIONS)
        return (Snap){.scale = 2, .radius = 1e-9, .origin = origin};
    return (Snap){.scale = 1 << KEPT_BITS, .radius = 1, .origin = origin};
}

// ---- warp_plan.c

void plan_volume_warp(const pyacl_volume_warp *call, View source, VolumeWarp *job);

// ---- affine.c

void find_matrix_terms(WarpTile *tile);
// The bounds of the tile's coordinates. Returns false if fixed point cannot hold its terms.
bool bound_fixed_terms(const WarpTile *tile, PointBounds *bounds);
// Describes the whole tile, for `taps` that begin at `first_tap` in the source.
TermSum fix_terms(WarpTile *tile, const Taps *taps, const ptrdiff_t first_tap[3]);
// Puts the fill in the results of voxels that such terms take beyond the job's reach.
void fill_beyond_reach(WarpTile *tile);
void points_from_terms(WarpTile *tile);

// ---- maps.c and coarse.c

void points_from_maps(WarpTile *tile);
void points_from_grid(WarpTile *tile);
// Adds to each point the index of its voxel.
void add_voxel_indices(WarpTile *tile);

// ---- bricks.c

// The taps of all coordinates within `bounds`. Returns false if they lie too far out to be counted.
bool taps_within(const VolumeWarp *job, const PointBounds *bounds, Block *box);
bool can_lend(const WarpTile *tile, Block box);
Taps lend(const WarpTile *tile, Block box);
// About how many cycles staging takes, or infinity if it cannot be done.
double staging_cycles(const WarpTile *tile, Block box);
Taps stage(WarpTile *tile, Block box);

// ---- patches.c

double patching_cycles(const VolumeWarp *job, int voxels);
// Samples the tile's leftovers, at any finite coordinates. It uses the brick.
void sample_leftovers(WarpTile *tile);

// ---- upcoming.c

// Starts to ask for what the next tile will touch, given the `box` of source that this one reads, or NULL.
void expect_next_tile(WarpTile *tile, const Block *box, int batches);

// ---- warp_tile.c

// `has_points` says that the last tile lay at the same place, and so left the points of the same maps.
void warp_tile(WarpTile *tile, bool has_points);
