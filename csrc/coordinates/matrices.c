#include "coordinates/matrices.h"
#include "base/routes.h"

// A ray is anchored in float64 and followed in float32. Within 170 pixels of the anchor, and away from the horizon, its
// few roundings stay below 2^-13 pixel. These limits see to that, and keep its cells within 16 bits.
#define STEEPEST_SLOPE 2.0
#define LARGEST_TILT (0.25 / ANCHOR_SPACING)
#define FARTHEST_ANCHOR 32000.0

// Returns false for a row that goes beyond those limits.
INLINE bool make_ray(const double *m, double u, double v, Ray *ray) {
    const double scale = 1 / (m[6] * u + (m[7] * v + m[8])), tilt = m[6] * scale;
    const double x = (m[0] * u + (m[1] * v + m[2])) * scale, slope_x = m[0] * scale - tilt * x;
    const double y = (m[3] * u + (m[4] * v + m[5])) * scale, slope_y = m[3] * scale - tilt * y;
    const bool is_gentle =
        fabs(tilt) < LARGEST_TILT && fabs(slope_x) < STEEPEST_SLOPE && fabs(slope_y) < STEEPEST_SLOPE;
    if (!(is_gentle && fabs(x) + fabs(y) < FARTHEST_ANCHOR))
        return false;
    *ray = (Ray){.x = (int32_t)lrint(x * 65536),
                 .y = (int32_t)lrint(y * 65536),
                 .slope_x = (float)(slope_x * 65536),
                 .slope_y = (float)(slope_y * 65536),
                 .tilt = (float)tilt};
    return true;
}

// Returns whether all of a tile's rows are rays.
INLINE bool make_rays(const double *m, Region tile, Ray *rays, bool *is_ray) {
    bool all_are_rays = true;
    for (int row = 0; row < tile.height; row++) {
        is_ray[row] = make_ray(m, (double)(tile.x - tile.x % ANCHOR_SPACING), (double)(tile.y + row), &rays[row]);
        all_are_rays &= is_ray[row];
    }
    return all_are_rays;
}

// A perspective warp of uint8. Each row decides for itself whether it is a ray, so that the tile's shape has no say.
static Positions *locate_by_rays(const Coordinates *coordinates, const double *m, Region tile,
                                 CoordinateScratch *scratch) {
    const int first_column = (int)(tile.x % ANCHOR_SPACING), width = (int)tile.width, height = (int)tile.height;
    bool is_ray[TILE_PIXELS];
    if (make_rays(m, tile, scratch->rays, is_ray) && take_route("coordinates.rays", true)) {
        const Bounds bounds =
            coordinates->kernels->follow_rays(scratch->rays, first_column, width, height, &scratch->store);
        return positions_in(&scratch->store, tile, bounds);
    }
    project_tile(coordinates, m, tile, scratch);
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width && is_ray[row]; column++) {
            const FixedPoint point = point_on_ray(&scratch->rays[row], first_column + column);
            scratch->x[row * width + column] = (double)point.x / 65536;
            scratch->y[row * width + column] = (double)point.y / 65536;
        }
    }
    return positions_from_doubles(coordinates, tile, scratch);
}

// ---- Nearest. A ray finds the cell that doubles would, except where it comes within its error of a pixel's edge.

enum {
    RAY_MARGIN = 16,  // twice that error, in 2^-16 pixel
    MOST_DOUBTS = 48, // in a tile, beyond which it is quicker to compute all of it in doubles
};

// Whether any of some fractions lies within the margin of zero. Compilers vectorise this.
INLINE bool has_doubts(const uint32_t *fixed, int pixels) {
    uint16_t halves[2 * PIXEL_STEP];
    memcpy(halves, fixed, (size_t)pixels * sizeof *fixed);
    int16_t least = INT16_MAX;
    for (int i = 0; i < 2 * pixels; i++) {
        const int16_t from_lowest = (int16_t)(halves[i] + RAY_MARGIN + INT16_MIN);
        least = from_lowest < least ? from_lowest : least;
    }
    return least < INT16_MIN + 2 * RAY_MARGIN;
}

// Returns NULL if the tile must be computed in doubles.
static Positions *locate_nearest_by_rays(const Coordinates *coordinates, const double *m, Region tile,
                                         CoordinateScratch *scratch) {
    PositionStore *store = &scratch->store;
    const int width = (int)tile.width, height = (int)tile.height, count = width * height;
    bool is_ray[TILE_PIXELS];
    if (count < PIXEL_STEP || !make_rays(m, tile, scratch->rays, is_ray))
        return NULL;
    for (int row = 0; row < height; row++) {
        scratch->rays[row].x += 1 << 15;
        scratch->rays[row].y += 1 << 15;
    }
    Bounds bounds =
        coordinates->kernels->follow_rays(scratch->rays, (int)(tile.x % ANCHOR_SPACING), width, height, store);
    int doubts = 0;
    for (int first = 0; first < count; first = (int)next_block(first, PIXEL_STEP, count)) {
        if (!has_doubts(store->fractions.fixed + first, PIXEL_STEP))
            continue;
        for (int pixel = first; pixel < first + PIXEL_STEP; pixel++) {
            if (!has_doubts(store->fractions.fixed + pixel, 1))
                continue;
            doubts++;
            if (doubts > MOST_DOUBTS)
                return NULL;
            const Region one = {.x = tile.x + pixel % width, .y = tile.y + pixel / width, .width = 1, .height = 1};
            project_tile(coordinates, m, one, scratch);
            split_pixel(scratch->x[0], scratch->y[0], NO_FRACTION, 0, 0, 0, store);
            const int64_t x = store->wide_x[0], y = store->wide_y[0];
            store->cells[pixel] = make_cell(x, y);
            bounds.low = make_cell(min_of(x, cell_x(bounds.low)), min_of(y, cell_y(bounds.low)));
            bounds.high = make_cell(max_of(x, cell_x(bounds.high)), max_of(y, cell_y(bounds.high)));
        }
    }
    return take_route("coordinates.nearest_rays", true) ? positions_in(store, tile, bounds) : NULL;
}

INLINE Positions *locate_in_whole_source(const Coordinates *coordinates, const double *m, Region tile,
                                         CoordinateScratch *scratch) {
    if (is_affine(m) && coordinates->precision != DOUBLE_FRACTION)
        return locate_affine(coordinates, m, tile, scratch);
    if (coordinates->precision == FIXED_FRACTION)
        return locate_by_rays(coordinates, m, tile, scratch);
    Positions *nearest =
        coordinates->precision == NO_FRACTION ? locate_nearest_by_rays(coordinates, m, tile, scratch) : NULL;
    if (nearest)
        return nearest;
    Bounds bounds;
    if (coordinates->precision == FLOAT_FRACTION &&
        coordinates->kernels->project_to_cells(m, tile, &scratch->store, &bounds) && !is_saturated(bounds) &&
        take_route("coordinates.projected_cells", true))
        return positions_in(&scratch->store, tile, bounds);
    project_tile(coordinates, m, tile, scratch);
    return positions_from_doubles(coordinates, tile, scratch);
}

// ---- The horizon

// As `project` computes it. Each operation is monotonic, so a tile's corners hold its extremes.
INLINE bool is_in_front(const double *m, int64_t u, int64_t v) {
    return m[6] * (double)u + (m[7] * (double)v + m[8]) > 0;
}

static int corners_in_front(const double *m, Region tile) {
    int count = 0;
    for (int corner = 0; corner < 4; corner++)
        count += is_in_front(m, tile.x + corner % 2 * (tile.width - 1), tile.y + corner / 2 * (tile.height - 1));
    return count;
}

static void hide_back(const double *m, Region tile, PixelSet *holes) {
    for (int row = 0; row < tile.height; row++)
        for (int column = 0; column < tile.width; column++)
            if (!is_in_front(m, tile.x + column, tile.y + row))
                add_pixel(holes, row * (int)tile.width + column);
}

static Positions *locate(const Coordinates *coordinates, Region given, CoordinateScratch *scratch) {
    const pyacl_transform *transform = coordinates->transform;
    const double *m = matrix_of(transform, given.image);
    const Region tile = in_whole_output(transform, given);
    const int shown_corners = transform->front_only ? corners_in_front(m, tile) : 4;
    if (shown_corners == 0)
        return positions_in(&scratch->store, tile, (Bounds){.low = make_cell(1, 1)}); // which hold no cell
    Positions *positions = locate_in_whole_source(coordinates, m, tile, scratch);
    if (shown_corners < 4)
        hide_back(m, tile, holes_of(positions, &scratch->store));
    return in_chunk_of_source(transform, positions);
}

// ---- Enclosing a tile

// The values of one row of a matrix over a tile.
typedef struct {
    double low, high;
    double size; // of the terms, to which rounding errors are proportional
} Range;

INLINE double lesser(double a, double b) { return a < b ? a : b; }
INLINE double greater(double a, double b) { return a > b ? a : b; }

INLINE Range range_over(const double *row, Region tile) {
    const double left = row[0] * (double)tile.x, right = row[0] * (double)(tile.x + tile.width - 1);
    const double top = row[1] * (double)tile.y, bottom = row[1] * (double)(tile.y + tile.height - 1);
    return (Range){.low = lesser(left, right) + lesser(top, bottom) + row[2],
                   .high = greater(left, right) + greater(top, bottom) + row[2],
                   .size = fabs(right) + fabs(bottom) + fabs(row[2])};
}

// Within these limits, rounding moves a coordinate by far less than the half pixel that the box has to spare.
#define LARGEST_TERMS 0x1p28
#define LARGEST_CANCELLATION 0x1p16

// A denominator of one sign keeps the tile convex, so its corners enclose it.
static bool enclose(const Coordinates *coordinates, const Region *given, Box *box) {
    const pyacl_transform *transform = coordinates->transform;
    const double *m = matrix_of(transform, given->image);
    const Region tile = in_whole_output(transform, *given);
    Range x = range_over(m, tile), y = range_over(m + 3, tile);
    const Range depth = range_over(m + 6, tile);
    const double least_depth = greater(depth.low, -depth.high);
    if (!(depth.size < least_depth * LARGEST_CANCELLATION && x.size + y.size < least_depth * LARGEST_TERMS &&
          isnormal(least_depth * least_depth)))
        return false;
    if (!is_affine(m)) {
        x = y = (Range){.low = INFINITY, .high = -INFINITY};
        for (int corner = 0; corner < 4; corner++) {
            const double u = (double)(tile.x + corner % 2 * (tile.width - 1));
            const double v = (double)(tile.y + corner / 2 * (tile.height - 1));
            const double scale = 1 / (m[6] * u + m[7] * v + m[8]);
            const double across = (m[0] * u + m[1] * v + m[2]) * scale, down = (m[3] * u + m[4] * v + m[5]) * scale;
            x = (Range){.low = lesser(x.low, across), .high = greater(x.high, across)};
            y = (Range){.low = lesser(y.low, down), .high = greater(y.high, down)};
        }
    }
    *box = (Box){.x0 = llrint(x.low) - 1 - transform->source_x,
                 .y0 = llrint(y.low) - 1 - transform->source_y,
                 .x1 = llrint(x.high) + 1 - transform->source_x,
                 .y1 = llrint(y.high) + 1 - transform->source_y};
    return true;
}

const CoordinateKind matrix_coordinates = {
    .tile_width = ANCHOR_SPACING, .locate = locate, .enclose = enclose, .foresee = nothing_to_foresee};
