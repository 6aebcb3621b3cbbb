#include <math.h>

#include "coordinates/points.h"

void move_points_scalar(const double *matrix, const double *rows, ptrdiff_t count, double *moved) {
    for (ptrdiff_t i = 0; i < 2 * count; i += 2) {
        const double x = rows[i], y = rows[i + 1];
        const double depth = row_times(matrix + 6, x, y);
        moved[i] = row_times(matrix, x, y) / depth;
        moved[i + 1] = row_times(matrix + 3, x, y) / depth;
    }
}

typedef struct {
    double low, high;
} Bounds;

// A NaN stays in both bounds.
static Bounds widened(Bounds bounds, double value) {
    return (Bounds){.low = value < bounds.low || isnan(value) ? value : bounds.low,
                    .high = value > bounds.high || isnan(value) ? value : bounds.high};
}

void move_boxes_scalar(const double *matrix, const double *rows, ptrdiff_t count, double *moved) {
    const Bounds empty = {.low = INFINITY, .high = -INFINITY};
    for (ptrdiff_t i = 0; i < 4 * count; i += 4) {
        Bounds across = empty, down = empty, depths = empty;
        for (int corner = 0; corner < 4; corner++) {
            const double x = rows[i + corner % 2 * 2] - EDGE_TO_CENTRE;
            const double y = rows[i + corner / 2 * 2 + 1] - EDGE_TO_CENTRE;
            const double depth = row_times(matrix + 6, x, y);
            across = widened(across, row_times(matrix, x, y) / depth);
            down = widened(down, row_times(matrix + 3, x, y) / depth);
            depths = widened(depths, depth);
        }
        const bool meets_horizon = depths.low <= 0 && depths.high >= 0;
        moved[i] = meets_horizon ? -INFINITY : across.low + EDGE_TO_CENTRE;
        moved[i + 1] = meets_horizon ? -INFINITY : down.low + EDGE_TO_CENTRE;
        moved[i + 2] = meets_horizon ? INFINITY : across.high + EDGE_TO_CENTRE;
        moved[i + 3] = meets_horizon ? INFINITY : down.high + EDGE_TO_CENTRE;
    }
}

PointKernels point_kernels[MAX_ISAS];

INSTALLER(points, scalar) {
    point_kernels[isa] = (PointKernels){.points = move_points_scalar, .boxes = move_boxes_scalar};
}
