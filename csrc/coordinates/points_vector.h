// A 3x3 matrix and points, in vectors of doubles.
#pragma once

#include "simd/numbers.h"

enum { POINTS_PER_VECTOR = VECTOR_BYTES / sizeof(double) };

typedef struct {
    vd x, y;
} Points;

typedef struct {
    vd terms[3];
} MatrixRow;

typedef struct {
    MatrixRow x, y, depth;
} Projection;

INLINE MatrixRow matrix_row(const double *row) {
    return (MatrixRow){.terms = {vd_set(row[0]), vd_set(row[1]), vd_set(row[2])}};
}

INLINE Projection projection_of(const double *matrix) {
    return (Projection){.x = matrix_row(matrix), .y = matrix_row(matrix + 3), .depth = matrix_row(matrix + 6)};
}

// As row_times.
INLINE vd vd_row_times(const MatrixRow *row, Points points) {
    return vd_add(vd_mul(row->terms[0], points.x), vd_add(vd_mul(row->terms[1], points.y), row->terms[2]));
}
