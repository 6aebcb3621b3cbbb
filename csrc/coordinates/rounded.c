// Coordinates for nearest that are computed in float32, and whose exact halves go to the even pixel.
// The loops are written so that compilers vectorise them.
#include "coordinates/rounded.h"
#include "coordinates/maps.h"

// Returns NULL if a cell does not fit 16 bits where that matters.
static Positions *round_rows(const Coordinates *coordinates, const FloatMaps *rows, Region tile,
                             CoordinateScratch *scratch) {
    const Isa isa = (Isa)(coordinates->kernels - coordinate_kernels);
    const Bounds bounds = rounding_kernels[isa](rows, scratch->store.cells);
    return cells_hold(coordinates, bounds) ? positions_in(&scratch->store, tile, bounds) : NULL;
}

// From the scratch's float coordinates.
static Positions *round_scratch(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    float *x = scratch->float_x, *y = scratch->float_y;
    int count = (int)(tile.width * tile.height);
    for (; count % PIXEL_STEP; count++) { // copies of the first pixel leave the bounds as they are
        x[count] = x[0];
        y[count] = y[0];
    }
    const FloatMaps row = {.x = (const uint8_t *)x, .y = (const uint8_t *)y, .width = count, .height = 1};
    Positions *positions = round_rows(coordinates, &row, tile, scratch);
    if (positions)
        return positions;
    for (int i = 0; i < count; i++) {
        x[i] = round_to_even(x[i]);
        y[i] = round_to_even(y[i]);
    }
    return positions_from_floats(coordinates, tile, scratch);
}

// ---- Maps

static Positions *round_in_place(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const pyacl_transform *maps = coordinates->transform;
    if (maps->kind != PYACL_ROUNDED_MAPS || !splits_in_place(coordinates, maps, tile))
        return NULL;
    const FloatMaps rows = rows_in_place(maps, tile);
    return round_rows(coordinates, &rows, tile, scratch);
}

static Positions *locate_by_maps(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const pyacl_transform *maps = coordinates->transform;
    Positions *positions = round_in_place(coordinates, tile, scratch);
    if (positions)
        return positions;
    read_floats(&maps->map_x, tile, scratch->float_x);
    read_floats(&maps->map_y, tile, scratch->float_y);
    const int width = (int)tile.width;
    for (int row = 0; row < tile.height && maps->kind == PYACL_ROUNDED_RELATIVE_MAPS; row++) {
        for (int i = 0; i < width; i++) {
            scratch->float_x[row * width + i] += (float)tile.x + (float)i;
            scratch->float_y[row * width + i] += (float)(tile.y + row);
        }
    }
    return round_scratch(coordinates, tile, scratch);
}

// ---- A matrix

// u*a + (v*b + c), for a row (a, b, c) of the matrix.
static void compute_axis(const double *row, Region tile, float *values) {
    const int width = (int)tile.width;
    const float a = (float)row[0], b = (float)row[1], c = (float)row[2];
    float columns[MAP_TILE_WIDTH];
    for (int i = 0; i < width; i++)
        columns[i] = ((float)tile.x + (float)i) * a;
    for (int v = 0; v < tile.height; v++) {
        const float start = (float)(tile.y + v) * b + c;
        for (int i = 0; i < width; i++)
            values[v * width + i] = columns[i] + start;
    }
}

static Positions *locate_by_matrix(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const double *matrix = coordinates->transform->matrices;
    compute_axis(matrix, tile, scratch->float_x);
    compute_axis(matrix + 3, tile, scratch->float_y);
    return round_scratch(coordinates, tile, scratch);
}

const CoordinateKind rounded_map_coordinates = {.tile_width = MAP_TILE_WIDTH,
                                                .is_flat = are_flat_maps,
                                                .locate = locate_by_maps,
                                                .enclose = cannot_enclose,
                                                .foresee = foresee_maps};

const CoordinateKind rounded_matrix_coordinates = {
    .tile_width = MAP_TILE_WIDTH, .locate = locate_by_matrix, .enclose = cannot_enclose, .foresee = nothing_to_foresee};
