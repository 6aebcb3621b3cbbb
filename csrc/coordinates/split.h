// How coordinates, whatever made them, become cells and fractions.
#pragma once

#include "coordinates/coordinates.h"

// Stores the fraction of one pixel, and gives its cell. This is the rule that the kernels follow.
// A coordinate too large for 64 bits is whole, and moves nearer by whole periods of its border, if that has any.
void split_pixel(double x, double y, Precision precision, int64_t period_x, int64_t period_y, int pixel,
                 PositionStore *store);

// The positions of a tile whose wide cells are in `store`, narrowed to 16 bits if they lie close enough together.
Positions *positions_from_wide(Region tile, PositionStore *store);

// Whether cells that a kernel may have saturated can be used.
bool cells_hold(const Coordinates *coordinates, Bounds bounds);

// From scratch->float_x and float_y, or from scratch->x and y.
Positions *positions_from_floats(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch);
Positions *positions_from_doubles(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch);
