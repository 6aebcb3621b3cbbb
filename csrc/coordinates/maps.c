// Coordinates from maps of any type and stride.
#include "coordinates/maps.h"
#include "base/routes.h"

INLINE void read_row(const uint8_t *from, ptrdiff_t step, pyacl_type type, bool swapped, ptrdiff_t width, uint8_t *to,
                     pyacl_type to_type) {
    for (ptrdiff_t i = 0; i < width; i++)
        store_number(to + i * type_bytes(to_type), to_type, load_ordered(from + i * step, type, swapped));
}

// Separate and paired maps get loops with constant steps, which compilers vectorise.
INLINE void read_as(const pyacl_images *map, Region tile, pyacl_type type, void *values, pyacl_type to_type) {
    const ptrdiff_t step = map->pixel_stride, size = type_bytes(type);
    for (ptrdiff_t row = 0; row < tile.height; row++) {
        const uint8_t *from = pixel_address(map, tile.image, tile.x, tile.y + row);
        uint8_t *to = (uint8_t *)values + row * tile.width * type_bytes(to_type);
        if (step == size && !map->swapped)
            read_row(from, size, type, false, tile.width, to, to_type);
        else if (step == 2 * size && !map->swapped)
            read_row(from, 2 * size, type, false, tile.width, to, to_type);
        else
            read_row(from, step, type, map->swapped, tile.width, to, to_type);
    }
}

void read_floats(const pyacl_images *map, Region tile, float *values) {
#define READ_FLOATS(type) read_as(map, tile, type, values, PYACL_F32)
    SWITCH_SINGLE_TYPES(map->type, READ_FLOATS, assert(false))
}

static void read_doubles(const pyacl_images *map, Region tile, double *values) {
    if (map->type == PYACL_F32)
        read_as(map, tile, PYACL_F32, values, PYACL_F64);
    else if (map->type == PYACL_F64)
        read_as(map, tile, PYACL_F64, values, PYACL_F64);
    else
        read_as(map, tile, map->type, values, PYACL_F64);
}

// OpenCV's pair of maps. x + fx/32 and y + fy/32 are exact in float32.
static void read_fixed_point(const pyacl_transform *maps, Region tile, CoordinateScratch *scratch) {
    float fractions[TILE_PIXELS];
    const pyacl_images whole_y = channels_of(maps->map_x, 1, 1);
    read_floats(&maps->map_x, tile, scratch->float_x);
    read_floats(&whole_y, tile, scratch->float_y);
    read_floats(&maps->map_y, tile, fractions);
    for (ptrdiff_t i = 0; i < tile.width * tile.height; i++) {
        const int32_t bits = (int32_t)fractions[i];
        scratch->float_x[i] += (float)(bits & 31) / 32;
        scratch->float_y[i] += (float)(bits >> 5 & 31) / 32;
    }
}

void read_maps(const pyacl_transform *maps, Region tile, CoordinateScratch *scratch) {
    if (maps->kind != PYACL_FIXED_POINT_MAPS) {
        read_doubles(&maps->map_x, tile, scratch->x);
        read_doubles(&maps->map_y, tile, scratch->y);
        return;
    }
    read_fixed_point(maps, tile, scratch);
    for (ptrdiff_t i = 0; i < tile.width * tile.height; i++) {
        scratch->x[i] = scratch->float_x[i];
        scratch->y[i] = scratch->float_y[i];
    }
}

void add_own_places(Region tile, CoordinateScratch *scratch) {
    const int width = (int)tile.width;
    for (int row = 0; row < tile.height; row++) {
        double *x = scratch->x + row * width, *y = scratch->y + row * width;
        for (int i = 0; i < width; i++) {
            x[i] += (double)tile.x + i;
            y[i] += (double)(tile.y + row);
        }
    }
}

static bool are_paired(const pyacl_images *x, const pyacl_images *y) {
    return y->data == x->data + x->item_bytes && x->pixel_stride == 2 * x->item_bytes &&
           x->pixel_stride == y->pixel_stride && x->row_stride == y->row_stride && x->image_stride == y->image_stride;
}

bool splits_in_place(const Coordinates *coordinates, const pyacl_transform *maps, Region part) {
    const pyacl_images *x = &maps->map_x, *y = &maps->map_y;
    const bool native_floats = x->type == PYACL_F32 && y->type == PYACL_F32 && !x->swapped && !y->swapped;
    const bool separate = x->pixel_stride == x->item_bytes && y->pixel_stride == y->item_bytes;
    return native_floats && (separate || are_paired(x, y)) && part.width >= PIXEL_STEP &&
           coordinates->precision != DOUBLE_FRACTION;
}

FloatMaps rows_in_place(const pyacl_transform *maps, Region part) {
    const pyacl_images *x = &maps->map_x, *y = &maps->map_y;
    return (FloatMaps){.x = pixel_address(x, part.image, part.x, part.y),
                       .y = are_paired(x, y) ? NULL : pixel_address(y, part.image, part.x, part.y),
                       .x_stride = x->row_stride,
                       .y_stride = y->row_stride,
                       .width = (int)part.width,
                       .height = (int)part.height};
}

Positions *locate_in_maps(const Coordinates *coordinates, const pyacl_transform *maps, Region part, Region tile,
                          CoordinateScratch *scratch) {
    if (maps->kind == PYACL_FIXED_POINT_MAPS) {
        read_fixed_point(maps, part, scratch);
        return positions_from_floats(coordinates, tile, scratch);
    }
    if (maps->kind == PYACL_RELATIVE_MAPS || !is_single(maps->map_x.type) || !is_single(maps->map_y.type)) {
        read_maps(maps, part, scratch);
        if (maps->kind == PYACL_RELATIVE_MAPS)
            add_own_places(tile, scratch);
        return positions_from_doubles(coordinates, tile, scratch);
    }
    if (splits_in_place(coordinates, maps, part) && take_route("coordinates.maps_in_place", true)) {
        const FloatMaps rows = rows_in_place(maps, part);
        const Bounds bounds = coordinates->kernels->split_floats(&rows, coordinates->precision, &scratch->store);
        if (cells_hold(coordinates, bounds))
            return positions_in(&scratch->store, tile, bounds);
    }
    read_floats(&maps->map_x, part, scratch->float_x);
    read_floats(&maps->map_y, part, scratch->float_y);
    return positions_from_floats(coordinates, tile, scratch);
}

static Positions *locate(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const pyacl_transform *maps = coordinates->transform;
    return in_chunk_of_source(maps, locate_in_maps(coordinates, maps, tile, in_whole_output(maps, tile), scratch));
}

// A guess from a few short runs of the y map.
bool are_flat_maps(const pyacl_transform *maps, Region output) {
    enum { PROBES = 3, RUN = 128, STEEPEST_RISE = RUN / 4 };
    const pyacl_images y = maps->kind == PYACL_FIXED_POINT_MAPS ? channels_of(maps->map_x, 1, 1) : maps->map_y;
    if (output.width <= RUN)
        return false;
    for (int probe = 0; probe < PROBES * PROBES; probe++) {
        const ptrdiff_t row = output.height * (2 * (probe / PROBES) + 1) / (2 * PROBES);
        const ptrdiff_t column = (output.width - RUN) * (2 * (probe % PROBES) + 1) / (2 * PROBES);
        const double left = load_ordered(pixel_address(&y, 0, column, row), y.type, y.swapped);
        const double right = load_ordered(pixel_address(&y, 0, column + RUN, row), y.type, y.swapped);
        if (fabs(right - left) > STEEPEST_RISE)
            return false;
    }
    return true;
}

int foresee_maps(const Coordinates *coordinates, Region tile, Prefetcher prefetchers[MOST_MAP_PREFETCHERS]) {
    const pyacl_images *x = &coordinates->transform->map_x, *y = &coordinates->transform->map_y;
    prefetchers[0] = prefetcher_over_region(x, tile);
    prefetchers[1] = prefetcher_over_region(y, tile);
    return are_paired(x, y) ? 1 : 2;
}

const CoordinateKind map_coordinates = {.tile_width = MAP_TILE_WIDTH,
                                        .is_flat = are_flat_maps,
                                        .locate = locate,
                                        .enclose = cannot_enclose,
                                        .foresee = foresee_maps};
