// Coordinates by Arm Compute Library's conventions, in float32. The loops are written so that compilers vectorise them.
#include "coordinates/maps.h"

// Below 2^23 a float may have a fraction; from there on, and for NaN, it stays as it is.
static void round_down(float *values, ptrdiff_t count, bool toward_zero) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const bool small = fabsf(values[i]) < 0x1p23f;
        const float value = small ? values[i] : 0, truncated = (float)(int32_t)value;
        values[i] = small ? truncated - (float)(!toward_zero & (truncated > value)) : values[i];
    }
}

// To [-1, highest], where NaN becomes -1.
static void limit(float *values, ptrdiff_t count, float highest) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const float value = values[i] > -1 ? values[i] : -1;
        values[i] = value < highest ? value : highest;
    }
}

static void read_axis(const pyacl_images *map, Region tile, Precision precision, int64_t source_length, float *values) {
    read_floats(map, tile, values);
    if (precision == NO_FRACTION)
        round_down(values, tile.width * tile.height, true);
    else
        limit(values, tile.width * tile.height, (float)source_length);
}

static Positions *locate_by_maps(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const pyacl_transform *maps = coordinates->transform;
    read_axis(&maps->map_x, tile, coordinates->precision, coordinates->rule_x.length, scratch->float_x);
    read_axis(&maps->map_y, tile, coordinates->precision, coordinates->rule_y.length, scratch->float_y);
    return positions_from_floats(coordinates, tile, scratch);
}

// u*a + (v*b + c), for a row (a, b, c) of the matrix.
static void compute_axis(const double *row, Region tile, Precision precision, float *values) {
    const float a = (float)row[0], b = (float)row[1], c = (float)row[2];
    float columns[MAP_TILE_WIDTH];
    for (ptrdiff_t i = 0; i < tile.width; i++)
        columns[i] = (float)(tile.x + i) * a;
    for (ptrdiff_t v = 0; v < tile.height; v++) {
        const float start = (float)(tile.y + v) * b + c;
        for (ptrdiff_t i = 0; i < tile.width; i++)
            values[v * tile.width + i] = columns[i] + start;
    }
    if (precision == NO_FRACTION)
        round_down(values, tile.width * tile.height, false);
}

static Positions *locate_by_matrix(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const double *matrix = coordinates->transform->matrices;
    compute_axis(matrix, tile, coordinates->precision, scratch->float_x);
    compute_axis(matrix + 3, tile, coordinates->precision, scratch->float_y);
    return positions_from_floats(coordinates, tile, scratch);
}

const CoordinateKind acl_map_coordinates = {
    .tile_width = MAP_TILE_WIDTH, .locate = locate_by_maps, .enclose = cannot_enclose, .foresee = foresee_maps};

const CoordinateKind acl_matrix_coordinates = {
    .tile_width = MAP_TILE_WIDTH, .locate = locate_by_matrix, .enclose = cannot_enclose, .foresee = nothing_to_foresee};
