// Kernels that move points and boxes with a 3x3 matrix.
#pragma once

#include "base/base.h"
#include "base/isa.h"

// `rows` and `moved` each hold `count` points or boxes, densely.
typedef void MoveRows(const double *matrix, const double *rows, ptrdiff_t count, double *moved);

typedef struct {
    MoveRows *points, *boxes;
} PointKernels;

extern PointKernels point_kernels[MAX_ISAS];

MoveRows move_points_scalar, move_boxes_scalar;

// Boxes count pixel edges, and matrices pixel centres.
#define EDGE_TO_CENTRE 0.5

// One row of a matrix times (x, y, 1). Every kernel adds in this order.
INLINE double row_times(const double *row, double x, double y) { return row[0] * x + (row[1] * y + row[2]); }
