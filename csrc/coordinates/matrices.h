// Coordinates from matrices. They depend only on a pixel's place in the whole output, never on its tile or chunk.
#pragma once

#include "coordinates/split.h"

INLINE const double *matrix_of(const pyacl_transform *transform, ptrdiff_t image) {
    return transform->matrices + image * transform->matrix_stride;
}

INLINE bool is_affine(const double m[9]) { return m[6] == 0 && m[7] == 0 && m[8] == 1; }

// `tile` counts from the whole output's corner, and has no anchor but in its first column.
// Puts its coordinates, computed in doubles, in scratch->x and y.
INLINE void project_tile(const Coordinates *coordinates, const double m[9], Region tile, CoordinateScratch *scratch) {
    coordinates->kernels->project(m, (double)tile.x, (double)tile.y, (int)tile.width, (int)tile.height,
                                  coordinates->precision, scratch->x, scratch->y);
}

// For such a tile, and any precision but DOUBLE_FRACTION.
Positions *locate_affine(const Coordinates *coordinates, const double m[9], Region tile, CoordinateScratch *scratch);
