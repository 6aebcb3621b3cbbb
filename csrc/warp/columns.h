// Builds the table by which a separable warp blends its source rows across.
#pragma once

#include "warp/job.h"

// Where the pixels along one axis of the output read.
typedef struct {
    int64_t *cells;
    double *fractions; // for uint8, in units of 2^-16
} AxisPositions;

// For `width` columns whose taps all lie in the source. Returns the table's memory, to be freed, or NULL if the taps
// lie too far apart, if a row is too short, or if memory runs out.
void *build_column_table(const WarpJob *job, AxisPositions columns, ptrdiff_t width, ColumnTable *table);
