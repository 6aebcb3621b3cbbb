// The kernels that make cells and fractions, and that change the form of cells.
// Vector kernels read and write up to a PIXEL_STEP beyond the count that they are given.
#pragma once

#include "base/isa.h"
#include "coordinates/positions.h"

// Rows of float32 coordinates, at least a PIXEL_STEP wide. Without `y`, `x` holds (x, y) pairs.
typedef struct {
    const uint8_t *x, *y;
    ptrdiff_t x_stride, y_stride;
    int width, height;
} FloatMaps;

// A matrix's coordinates are anchored at every multiple of this many columns, so changing it changes results.
enum { ANCHOR_SPACING = 64 };

// A point in fixed point, with FIXED_BITS of fraction.
typedef struct {
    int64_t x, y;
} FixedPoint;

enum { FIXED_BITS = 31 };

// One term of an affine coordinate, split. FIXED_FRACTION keeps 16 bits of both fractions, paired in `fraction_x`.
typedef struct {
    Cell cell;
    uint32_t fraction_x, fraction_y;
} AffineTerm;

INLINE AffineTerm split_term(int64_t x, int64_t y, Precision precision) {
    const uint32_t fraction_x = (uint32_t)x & INT32_MAX, fraction_y = (uint32_t)y & INT32_MAX;
    return (AffineTerm){.cell = make_cell(x >> FIXED_BITS, y >> FIXED_BITS),
                        .fraction_x =
                            precision == FIXED_FRACTION ? fraction_x >> 15 | fraction_y >> 15 << 16 : fraction_x,
                        .fraction_y = fraction_y};
}

// The terms of the columns after an anchor.
typedef struct {
    LINE_ALIGNED Cell cells[ANCHOR_SPACING + PIXEL_STEP];
    uint32_t fraction_x[ANCHOR_SPACING + PIXEL_STEP], fraction_y[ANCHOR_SPACING + PIXEL_STEP];
} ColumnTerms;

// Pixel (row, column) lies at split_term(anchor + rows[row]) + columns[first_column + column], modulo 2^16 cells.
typedef struct {
    FixedPoint anchor;
    const FixedPoint *rows;
    const ColumnTerms *columns;
    int first_column, width, height;
} AffineTile;

// One row of a perspective warp of uint8, in units of 2^-16 pixel and in float32:
//     x(d) = x + round(slope_x * (d / (1 + tilt * d))), for the column d after the anchor
typedef struct {
    int32_t x, y;
    float slope_x, slope_y, tilt;
} Ray;

INLINE FixedPoint point_on_ray(const Ray *ray, int column) {
    const float reach = (float)column / (1 + ray->tilt * (float)column);
    return (FixedPoint){.x = ray->x + lrintf(ray->slope_x * reach), .y = ray->y + lrintf(ray->slope_y * reach)};
}

// A warp's coordinate this near to a whole number, or for nearest to a half, is that number.
#define SNAP_DISTANCE 1e-9

// uint8 needs no snapping: it has no NaN to spread, and rounds the difference away.
INLINE double snapped(double x, Precision precision) {
    if (precision == NO_FRACTION)
        return x + SNAP_DISTANCE;
    if (precision == FIXED_FRACTION)
        return x;
    const double whole = floor(x + 0.5), distance = x - whole;
    return distance * distance > SNAP_DISTANCE * SNAP_DISTANCE ? x : whole;
}

// Along each column of a tile of coarse maps, x and y are a start plus a slope for each row after an anchor.
enum { START_X, START_Y, SLOPE_X, SLOPE_Y, LINE_TERMS };
enum { GRID_TILE_WIDTH = 64 };

typedef struct {
    LINE_ALIGNED double terms[LINE_TERMS][GRID_TILE_WIDTH + PIXEL_STEP];
} GridLines;

// Columns [first, first + count) of a tile, which lie between the same two nodes.
// The i-th has the terms left + share * (right - left), where share = (lead + i * gaps) * per_extent.
typedef struct {
    double left[LINE_TERMS], right[LINE_TERMS];
    double lead, gaps, per_extent;
    int first, count;
    bool relative; // the line then also follows its own pixels, from (column + i, anchor) down
    double column, anchor;
    bool in_fixed_point; // the terms are whole numbers of 2^-16 pixel
} GridSegment;

// Some rows of a tile. The first lies `first_step` rows after the lines' anchor.
typedef struct {
    const GridLines *lines;
    int first_step, width, height, first_pixel;
} GridRows;

// The fractions of one tile of a RemapPlan: fixed / 2^16 + fine / 2^24 + finest / 2^56. All hold (x, y) pairs.
typedef struct {
    const uint32_t *fixed;
    const uint8_t *fine;    // or NULL
    const uint32_t *finest; // or NULL
} PackedFractions;

INLINE double packed_fraction(const PackedFractions *packed, int pixel, int axis) {
    const int32_t fixed = packed->fixed[pixel] >> 16 * axis & 0xFFFF;
    const int32_t leading = fixed << 8 | (packed->fine ? packed->fine[2 * pixel + axis] : 0);
    return leading * 0x1p-24 + (packed->finest ? packed->finest[2 * pixel + axis] * 0x1p-56 : 0);
}

// Cells on their way into groups. They count from the low corner of `bounds`.
typedef struct {
    const Cell *cells;
    int width, height;
    Bounds bounds;
    bool clamps;    // some cells may lie beyond the bounds, and are taken as the nearest within them
    int lane_bytes; // that a pixel's taps take in one row: 2, 4, or with windows of 64 bytes 8
    Cell strides;
} Grouping;

typedef struct {
    // These three return the bounds of their cells. One beyond 16 bits, or NaN, becomes -32768 or 32767.
    Bounds (*split_floats)(const FloatMaps *maps, Precision precision, PositionStore *store); // not DOUBLE_FRACTION
    Bounds (*split_doubles)(const double *x, const double *y, int count, Precision precision, PositionStore *store);
    Bounds (*follow_rays)(const Ray *rays, int first_column, int width, int height, PositionStore *store);

    void (*add_terms)(const AffineTile *tile, Precision precision, PositionStore *store); // not DOUBLE_FRACTION
    // The coordinates of output pixels [u, u + width) x [v, v + height).
    void (*project)(const double matrix[9], double u, double v, int width, int height, Precision precision, double *x,
                    double *y);
    // `project` and `split_doubles` at once, for FLOAT_FRACTION. It may give up where a coordinate needs snapping.
    bool (*project_to_cells)(const double matrix[9], Region tile, PositionStore *store, Bounds *bounds);
    void (*blend_nodes)(const GridSegment *segment, GridLines *lines);
    // The lines are in fixed point for FIXED_FRACTION, and only then.
    void (*follow_lines)(const GridRows *rows, Precision precision, double *x, double *y);
    Bounds (*step_lines)(const GridRows *rows, PositionStore *store); // in fixed point, with cells that fit
    void (*unpack_fractions)(const PackedFractions *packed, int count, Precision precision, FractionStore *fractions);

    Bounds (*bound_cells)(const Cell *cells, int count);
    // Finds the pixels whose cells lie within `bounds`. Bits beyond `count` are junk.
    void (*mark_cells)(const Cell *cells, int count, Bounds bounds, PixelSet *within);
    // (cell - low) . (pixel_stride, row_stride), with each cell first clamped to `bounds` if it `clamps`.
    void (*cells_to_offsets)(const Cell *cells, int count, Bounds bounds, bool clamps, int32_t pixel_stride,
                             int32_t row_stride, int32_t *offsets);

    // These take tiles that divide into blocks. An offset is a corner's dot product with `strides`.
    int window_bytes;
    // Returns the largest x and y of the places, which saturate at 255.
    Cell (*find_groups)(const Grouping *grouping, GroupStore *store);
    void (*corners_to_offsets)(const uint8_t *corners, int count, Cell strides, int32_t *corner_offsets);
    void (*groups_to_cells)(const ReadyGroups *groups, int width, int height, Cell *cells);
} CoordinateKernels;

extern CoordinateKernels coordinate_kernels[MAX_ISAS];
