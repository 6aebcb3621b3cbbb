#include <math.h>

#include "coordinates/points.h"
#include "coordinates/points_vector.h"

// In each quad:   x0 y0   ->   x0 x1   and back.
//                 x1 y1        y0 y1
INLINE Points from_pairs(vi first, vi second) {
    return (Points){.x = vd_from_bits(vi_zip_low(first, second, 8)), .y = vd_from_bits(vi_zip_high(first, second, 8))};
}
INLINE vi first_pairs(Points points) { return vi_zip_low(vd_bits(points.x), vd_bits(points.y), 8); }
INLINE vi second_pairs(Points points) { return vi_zip_high(vd_bits(points.x), vd_bits(points.y), 8); }

INLINE Points projected(const Projection *projection, Points points, vd depth) {
    return (Points){.x = vd_div(vd_row_times(&projection->x, points), depth),
                    .y = vd_div(vd_row_times(&projection->y, points), depth)};
}

static void move_points(const double *matrix, const double *rows, ptrdiff_t count, double *moved) {
    const Projection projection = projection_of(matrix);
    ptrdiff_t i = 0;
    for (; i + POINTS_PER_VECTOR <= count; i += POINTS_PER_VECTOR) {
        const Points points = from_pairs(vi_load(rows + 2 * i), vi_load(rows + 2 * i + POINTS_PER_VECTOR));
        const Points result = projected(&projection, points, vd_row_times(&projection.depth, points));
        vi_store(moved + 2 * i, first_pairs(result));
        vi_store(moved + 2 * i + POINTS_PER_VECTOR, second_pairs(result));
    }
    move_points_scalar(matrix, rows + 2 * i, count - i, moved + 2 * i);
}

// ---- Boxes

// Loads the same corner of consecutive boxes, as a pixel centre.
INLINE Points load_corners(const double *first) {
    const uint8_t *quads[2 * QUADS];
    UNROLL for (int box = 0; box < 2 * QUADS; box++) quads[box] = (const uint8_t *)(first + 4 * box);
    const Points edges = from_pairs(vi_load_quads(quads), vi_load_quads(quads + QUADS));
    return (Points){.x = vd_sub(edges.x, vd_set(EDGE_TO_CENTRE)), .y = vd_sub(edges.y, vd_set(EDGE_TO_CENTRE))};
}

INLINE void store_corners(double *first, Points edges) {
    UNROLL for (int q = 0; q < QUADS; q++) {
        vi_store_quad((uint8_t *)(first + 4 * q), first_pairs(edges), q);
        vi_store_quad((uint8_t *)(first + 4 * (QUADS + q)), second_pairs(edges), q);
    }
}

typedef struct {
    vd low, high;
} Bounds;

// For values that are not NaN.
INLINE Bounds bounds_of(const vd *corners) {
    Bounds bounds = {.low = corners[0], .high = corners[0]};
    UNROLL for (int i = 1; i < 4; i++) {
        bounds.low = vd_if_greater(bounds.low, corners[i], corners[i], bounds.low);
        bounds.high = vd_if_greater(corners[i], bounds.high, corners[i], bounds.high);
    }
    return bounds;
}

// The edge at a pixel centre, or `unbounded` for a box that meets the horizon.
INLINE vd edge_at(vd centre, Bounds depths, double unbounded) {
    const vd edge = vd_add(centre, vd_set(EDGE_TO_CENTRE)), zero = vd_set(0);
    return vd_if_greater(depths.low, zero, edge, vd_if_greater(zero, depths.high, edge, vd_set(unbounded)));
}

// Returns false, having written nothing, if a corner lands on a coordinate that is not finite.
INLINE bool move_finite_boxes(const Projection *projection, const double *rows, double *moved) {
    const Points start = load_corners(rows), stop = load_corners(rows + 2);
    vd x[4], y[4], depth[4];
    vf watch = vf_set(0);
    UNROLL for (int i = 0; i < 4; i++) {
        const Points corner = {.x = i % 2 ? stop.x : start.x, .y = i / 2 ? stop.y : start.y};
        depth[i] = vd_row_times(&projection->depth, corner);
        const Points result = projected(projection, corner, depth[i]);
        x[i] = result.x;
        y[i] = result.y;
        watch = vd_watch(watch, vd_add(x[i], y[i]));
    }
    if (vf_nan_bits(watch))
        return false;
    const Bounds across = bounds_of(x), down = bounds_of(y), depths = bounds_of(depth);
    store_corners(moved, (Points){edge_at(across.low, depths, -INFINITY), edge_at(down.low, depths, -INFINITY)});
    store_corners(moved + 2, (Points){edge_at(across.high, depths, INFINITY), edge_at(down.high, depths, INFINITY)});
    return true;
}

static void move_boxes(const double *matrix, const double *rows, ptrdiff_t count, double *moved) {
    const Projection projection = projection_of(matrix);
    ptrdiff_t i = 0;
    for (; i + POINTS_PER_VECTOR <= count; i += POINTS_PER_VECTOR) {
        const bool done = move_finite_boxes(&projection, rows + 4 * i, moved + 4 * i);
        if (!done)
            move_boxes_scalar(matrix, rows + 4 * i, POINTS_PER_VECTOR, moved + 4 * i);
    }
    move_boxes_scalar(matrix, rows + 4 * i, count - i, moved + 4 * i);
}

INSTALLER(points, ISA) { point_kernels[isa] = (PointKernels){.points = move_points, .boxes = move_boxes}; }
