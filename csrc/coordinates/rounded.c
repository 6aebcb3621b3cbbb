// Coordinates for nearest that are computed in float32, and whose exact halves go to the even pixel.
// The loops are written so that compilers vectorise them.
#include "coordinates/maps.h"

// Adding 2^23 leaves no bit for a fraction. From there on, and for NaN, a value stays as it is.
INLINE float round_to_even(float value) {
    const float shift = fabsf(value) < 0x1p23f ? copysignf(0x1p23f, value) : 0;
    return (value + shift) - shift;
}

// Adds `across` times each pixel's column and `down` times its row, which are each 0 or 1.
static void read_axis(const pyacl_images *map, Region tile, float across, float down, float *values) {
    const int width = (int)tile.width;
    const bool in_place = map->type == PYACL_F32 && map->pixel_stride == sizeof(float) && !map->swapped;
    if (!in_place)
        read_floats(map, tile, values);
    for (int row = 0; row < tile.height; row++) {
        float *to = values + row * width;
        const uint8_t *from = in_place ? pixel_address(map, tile.image, tile.x, tile.y + row) : (const uint8_t *)to;
        const float start = across * (float)tile.x + down * (float)(tile.y + row);
        for (int i = 0; i < width; i++) {
            float value;
            memcpy(&value, from + i * sizeof value, sizeof value);
            to[i] = round_to_even(value + (start + across * (float)i));
        }
    }
}

static Positions *locate_by_maps(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const pyacl_transform *maps = coordinates->transform;
    const float own_place = maps->kind == PYACL_ROUNDED_RELATIVE_MAPS;
    read_axis(&maps->map_x, tile, own_place, 0, scratch->float_x);
    read_axis(&maps->map_y, tile, 0, own_place, scratch->float_y);
    return positions_from_floats(coordinates, tile, scratch);
}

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
            values[v * width + i] = round_to_even(columns[i] + start);
    }
}

static Positions *locate_by_matrix(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const double *matrix = coordinates->transform->matrices;
    compute_axis(matrix, tile, scratch->float_x);
    compute_axis(matrix + 3, tile, scratch->float_y);
    return positions_from_floats(coordinates, tile, scratch);
}

const CoordinateKind rounded_map_coordinates = {
    .tile_width = MAP_TILE_WIDTH, .locate = locate_by_maps, .enclose = cannot_enclose, .foresee = foresee_maps};

const CoordinateKind rounded_matrix_coordinates = {
    .tile_width = MAP_TILE_WIDTH, .locate = locate_by_matrix, .enclose = cannot_enclose, .foresee = nothing_to_foresee};
