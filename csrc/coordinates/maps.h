// What the other kinds of coordinates take from maps.c.
#pragma once

#include "coordinates/split.h"

enum { MAP_TILE_WIDTH = 128 }; // wider than a matrix's tiles, since the maps themselves are read along rows

// Reads a tile of one map whose type float32 holds.
void read_floats(const pyacl_images *map, Region tile, float *values);

// Reads a tile of maps into scratch->x and y. Relative maps stay relative.
void read_maps(const pyacl_transform *maps, Region tile, CoordinateScratch *scratch);

// Adds to scratch->x and y each pixel's own place in the output.
void add_own_places(Region tile, CoordinateScratch *scratch);

// Native float32 maps, separate or paired, can be split where they lie.
bool splits_in_place(const Coordinates *coordinates, const pyacl_transform *maps, Region part);
FloatMaps rows_in_place(const pyacl_transform *maps, Region part);

// `part` is the region of the maps to read, and `tile` the region of the output that it is for.
Positions *locate_in_maps(const Coordinates *coordinates, const pyacl_transform *maps, Region part, Region tile,
                          CoordinateScratch *scratch);

bool are_flat_maps(const pyacl_transform *maps, Region output);
int foresee_maps(const Coordinates *coordinates, Region tile, Prefetcher prefetchers[MOST_MAP_PREFETCHERS]);
