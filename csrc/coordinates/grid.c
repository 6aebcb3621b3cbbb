// Coordinates from coarse maps, which hold the nodes of an even grid over the whole output.
//
// Between two rows of nodes, a column's coordinate is a linear function of the row. A tile is therefore cut into runs
// of rows, and each column of a run gets a start and a slope, which are blended from the nodes to its left and right.
// A run begins at an anchor: a row of nodes, or a multiple of ANCHOR_ROWS. So tiles and chunks have no say.
#include "base/routes.h"
#include "coordinates/split.h"

enum { ANCHOR_ROWS = 16 }; // over which a slope of 16 fractional bits strays by under 2^-13 pixel

#define FARTHEST_STEPPED 32000.0 // keeps a cell within 16 bits

// One axis of the grid. Pixel i lies i * gaps / extent nodes along it.
typedef struct {
    double gaps, extent;
} GridAxis;

// A single node, or a single pixel, is constant.
INLINE GridAxis grid_axis(ptrdiff_t nodes, int64_t pixels) {
    return (GridAxis){.gaps = pixels > 1 ? (double)(nodes - 1) : 0, .extent = (double)max_of(pixels - 1, 1)};
}

// The pixels from one node up to the next.
typedef struct {
    ptrdiff_t node, next_node;
    int64_t end;
} Stretch;

INLINE int64_t ceiling(double value) { return (int64_t)value + ((double)(int64_t)value < value); }

INLINE int64_t first_pixel_from(GridAxis axis, ptrdiff_t node) {
    return node ? ceiling((double)node * axis.extent / axis.gaps) : 0;
}

INLINE Stretch stretch_at(GridAxis axis, int64_t pixel) {
    const ptrdiff_t last = (ptrdiff_t)axis.gaps, node = (ptrdiff_t)((double)pixel * axis.gaps / axis.extent);
    if (node >= last)
        return (Stretch){.node = last, .next_node = last, .end = INT64_MAX};
    return (Stretch){.node = node, .next_node = node + 1, .end = max_of(first_pixel_from(axis, node + 1), pixel + 1)};
}

// How far a pixel lies past a node, times the axis's extent. It is a whole number, and so exact.
INLINE double lead_over(GridAxis axis, ptrdiff_t node, int64_t pixel) {
    return (double)pixel * axis.gaps - (double)node * axis.extent;
}

// Rows that share their starts and slopes.
typedef struct {
    Stretch nodes;
    int64_t anchor, end;
    double share; // of the lower row of nodes, at the anchor
    double share_per_row;
} Run;

INLINE Run run_at(GridAxis axis, int64_t row) {
    const Stretch nodes = stretch_at(axis, row);
    const int64_t multiple = row - row % ANCHOR_ROWS;
    const int64_t anchor = clamp(first_pixel_from(axis, nodes.node), multiple, row);
    return (Run){.nodes = nodes,
                 .anchor = anchor,
                 .end = min_of(nodes.end, multiple + ANCHOR_ROWS),
                 .share = lead_over(axis, nodes.node, anchor) / axis.extent,
                 .share_per_row = axis.gaps / axis.extent};
}

INLINE double node_value(const pyacl_images *map, ptrdiff_t image, ptrdiff_t column, ptrdiff_t row) {
    const uint8_t *p = pixel_address(map, image, column, row);
    if (map->type == PYACL_F32 && !map->swapped)
        return load_number(p, PYACL_F32);
    return load_ordered(p, map->type, map->swapped);
}

// The lines of one column of nodes. A node of weight zero counts for nothing, even if it is NaN.
INLINE void lines_at(const pyacl_transform *grid, ptrdiff_t image, ptrdiff_t column, const Run *run,
                     double lines[LINE_TERMS]) {
    UNROLL for (int axis = 0; axis < 2; axis++) {
        const pyacl_images *map = axis ? &grid->map_y : &grid->map_x;
        const double upper = node_value(map, image, column, run->nodes.node);
        const double rise = node_value(map, image, column, run->nodes.next_node) - upper;
        lines[START_X + axis] = run->share == 0 ? upper : upper + run->share * rise;
        lines[SLOPE_X + axis] = run->share_per_row * rise;
    }
}

// No less than the size of a coordinate on these lines, or NaN.
INLINE double reach_of(const double lines[LINE_TERMS]) {
    return fabs(lines[START_X]) + fabs(lines[START_Y]) + ANCHOR_ROWS * (fabs(lines[SLOPE_X]) + fabs(lines[SLOPE_Y]));
}

// Finds the lines of a tile's columns, and repeats the last up to a whole step. Returns whether they can be stepped.
static bool find_lines(const Coordinates *coordinates, Region tile, const Run *run, GridLines *lines) {
    const pyacl_transform *grid = coordinates->transform;
    const GridAxis axis = grid_axis(grid->map_x.width, grid->whole_width);
    const bool relative = grid->kind == PYACL_RELATIVE_COARSE_MAPS;
    const int64_t end = tile.x + tile.width;
    const double farthest = FARTHEST_STEPPED - (relative ? (double)max_of(end, run->anchor) : 0);
    GridSegment segment = {.gaps = axis.gaps,
                           .per_extent = 1 / axis.extent,
                           .relative = relative,
                           .anchor = (double)run->anchor,
                           .in_fixed_point = coordinates->precision == FIXED_FRACTION};
    bool is_near = true;
    ptrdiff_t right_node = -1;
    for (int64_t column = tile.x; column < end;) {
        const Stretch stretch = stretch_at(axis, column);
        if (stretch.node == right_node)
            memcpy(segment.left, segment.right, sizeof segment.left);
        else
            lines_at(grid, tile.image, stretch.node, run, segment.left);
        right_node = stretch.next_node;
        lines_at(grid, tile.image, right_node, run, segment.right);
        is_near &= reach_of(segment.left) < farthest && reach_of(segment.right) < farthest;
        segment.lead = lead_over(axis, stretch.node, column);
        segment.column = (double)column;
        segment.first = (int)(column - tile.x);
        segment.count = (int)(min_of(stretch.end, end) - column);
        coordinates->kernels->blend_nodes(&segment, lines);
        column += segment.count;
    }
    for (ptrdiff_t i = tile.width; i % PIXEL_STEP; i++)
        for (int term = 0; term < LINE_TERMS; term++)
            lines->terms[term][i] = lines->terms[term][i - 1];
    return is_near;
}

INLINE GridRows rows_of(Region tile, const Run *run, int64_t row, const GridLines *lines) {
    return (GridRows){.lines = lines,
                      .first_step = (int)(row - run->anchor),
                      .width = (int)tile.width,
                      .height = (int)(min_of(run->end, tile.y + tile.height) - row),
                      .first_pixel = (int)((row - tile.y) * tile.width)};
}

INLINE Bounds bounds_of_both(Bounds a, Bounds b) {
    return (Bounds){.low = make_cell(min_of(cell_x(a.low), cell_x(b.low)), min_of(cell_y(a.low), cell_y(b.low))),
                    .high = make_cell(max_of(cell_x(a.high), cell_x(b.high)), max_of(cell_y(a.high), cell_y(b.high)))};
}

// For uint8, whose lines are in fixed point. Returns NULL if a cell might not fit 16 bits.
static Positions *locate_by_steps(const Coordinates *coordinates, GridAxis down, Region tile, PositionStore *store) {
    GridLines lines;
    Bounds bounds = {.low = make_cell(INT16_MAX, INT16_MAX), .high = make_cell(INT16_MIN, INT16_MIN)};
    for (int64_t row = tile.y; row < tile.y + tile.height;) {
        const Run run = run_at(down, row);
        if (!find_lines(coordinates, tile, &run, &lines))
            return NULL;
        const GridRows rows = rows_of(tile, &run, row, &lines);
        bounds = bounds_of_both(bounds, coordinates->kernels->step_lines(&rows, store));
        row += rows.height;
    }
    return positions_in(store, tile, bounds);
}

static Positions *locate_in_doubles(const Coordinates *coordinates, GridAxis down, Region tile,
                                    CoordinateScratch *scratch) {
    GridLines lines;
    for (int64_t row = tile.y; row < tile.y + tile.height;) {
        const Run run = run_at(down, row);
        find_lines(coordinates, tile, &run, &lines);
        const GridRows rows = rows_of(tile, &run, row, &lines);
        coordinates->kernels->follow_lines(&rows, coordinates->precision, scratch->x, scratch->y);
        row += rows.height;
    }
    return positions_from_doubles(coordinates, tile, scratch);
}

static Positions *locate(const Coordinates *coordinates, Region given, CoordinateScratch *scratch) {
    const pyacl_transform *grid = coordinates->transform;
    const GridAxis down = grid_axis(grid->map_x.height, grid->whole_height);
    const Region tile = in_whole_output(grid, given);
    Positions *positions = NULL;
    if (coordinates->precision == FIXED_FRACTION && take_route("coordinates.stepped_grid", true))
        positions = locate_by_steps(coordinates, down, tile, &scratch->store);
    if (!positions)
        positions = locate_in_doubles(coordinates, down, tile, scratch);
    return in_chunk_of_source(grid, positions);
}

const CoordinateKind grid_coordinates = {
    .tile_width = GRID_TILE_WIDTH, .locate = locate, .enclose = cannot_enclose, .foresee = nothing_to_foresee};
