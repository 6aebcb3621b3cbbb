// Coordinates from maps of any type and stride, and from ACL's conventions.
#include "warp/locate.h"

// A tile of one map, to a buffer of floats or of doubles.
INLINE void read_as(const pyacl_images *map, Region tile, pyacl_type type, void *buffer, bool single) {
    const ptrdiff_t step = map->pixel_stride, size = type_bytes(type);
    for (ptrdiff_t row = 0; row < tile.height; row++) {
        const uint8_t *from = pixel_address(map, tile.image, tile.x, tile.y + row);
        uint8_t *to = (uint8_t *)buffer + row * tile.width * (single ? 4 : 8);
        const pyacl_type target = single ? PYACL_F32 : PYACL_F64;
        if (step == size && !map->swapped) // the usual case, which compilers vectorise
            for (ptrdiff_t i = 0; i < tile.width; i++)
                store_number(to + i * type_bytes(target), target, load_number(from + i * size, type));
        else if (step == 2 * size && !map->swapped)
            for (ptrdiff_t i = 0; i < tile.width; i++)
                store_number(to + i * type_bytes(target), target, load_number(from + 2 * i * size, type));
        else
            for (ptrdiff_t i = 0; i < tile.width; i++)
                store_number(to + i * type_bytes(target), target, load_ordered(from + i * step, type, map->swapped));
    }
}

static void read_floats(const pyacl_images *map, Region tile, float *buffer) {
#define READ_FLOATS(type) read_as(map, tile, type, buffer, true)
    SWITCH_SINGLE_TYPES(map->type, READ_FLOATS, (void)0)
}

static void read_doubles(const pyacl_images *map, Region tile, double *buffer) {
    if (map->type == PYACL_F32)
        read_as(map, tile, PYACL_F32, buffer, false);
    else if (map->type == PYACL_F64)
        read_as(map, tile, PYACL_F64, buffer, false);
    else
        read_as(map, tile, map->type, buffer, false);
}

// x + fx/32 and y + fy/32 are exact in float32.
static void read_fixed_point(const pyacl_transform *maps, Region tile, LocateScratch *scratch) {
    float fractions[TILE_PIXELS];
    const pyacl_images whole_y = channels_of(maps->map_x, 1, 1);
    read_floats(&maps->map_x, tile, scratch->float_x);
    read_floats(&whole_y, tile, scratch->float_y);
    read_floats(&maps->map_y, tile, fractions);
    for (ptrdiff_t i = 0; i < tile.width * tile.height; i++) {
        const int32_t bits = (int32_t)fractions[i];
        scratch->float_x[i] += (float)(bits & 31) / 32, scratch->float_y[i] += (float)(bits >> 5 & 31) / 32;
    }
}

static void add_positions(Region place, LocateScratch *scratch) {
    const int width = (int)place.width;
    for (int row = 0; row < place.height; row++) {
        double *x = scratch->x + row * width, *y = scratch->y + row * width;
        for (int i = 0; i < width; i++)
            x[i] += (double)place.x + i, y[i] += (double)(place.y + row);
    }
}

void read_maps(const pyacl_transform *maps, Region tile, bool absolute, LocateScratch *scratch) {
    if (maps->kind == PYACL_FIXED_POINT_MAPS) {
        read_fixed_point(maps, tile, scratch);
        for (ptrdiff_t i = 0; i < tile.width * tile.height; i++)
            scratch->x[i] = scratch->float_x[i], scratch->y[i] = scratch->float_y[i];
        return;
    }
    read_doubles(&maps->map_x, tile, scratch->x);
    read_doubles(&maps->map_y, tile, scratch->y);
    if (absolute && maps->kind == PYACL_RELATIVE_MAPS)
        add_positions(tile, scratch);
}

// Native float32 maps, separate or paired, are located where they lie.
static bool locate_in_place(const Locator *locator, const pyacl_transform *maps, Region tile, Positions *positions) {
    const pyacl_images *x = &maps->map_x, *y = &maps->map_y;
    if (!locator->kernels->locate_floats || locator->precision == DOUBLE_FRACTION || tile.width % PIXEL_STEP ||
        x->type != PYACL_F32 || y->type != PYACL_F32 || x->swapped || y->swapped || x->pixel_stride != y->pixel_stride)
        return false;
    FloatMaps rows = {pixel_address(x, tile.image, tile.x, tile.y),
                      pixel_address(y, tile.image, tile.x, tile.y),
                      x->row_stride,
                      y->row_stride,
                      (int)tile.width,
                      (int)tile.height};
    if (x->pixel_stride == 8 && rows.y == rows.x + 4 && x->row_stride == y->row_stride)
        rows.y = NULL;
    else if (x->pixel_stride != 4)
        return false;
    locator->kernels->locate_floats(&rows, locator->precision, positions);
    return cells_hold(locator, positions);
}

// `tile` is the part of the maps to read, and `place` the part of the output that it is for.
void locate_maps(const Locator *locator, const pyacl_transform *maps, Region tile, Region place, LocateScratch *scratch,
                 Positions *positions) {
    if (maps->kind == PYACL_FIXED_POINT_MAPS) {
        read_fixed_point(maps, tile, scratch);
        locate_floats(locator, scratch, positions);
    } else if (maps->kind == PYACL_RELATIVE_MAPS || !is_single(maps->map_x.type) || !is_single(maps->map_y.type)) {
        read_maps(maps, tile, false, scratch);
        if (maps->kind == PYACL_RELATIVE_MAPS)
            add_positions(place, scratch);
        locate_doubles(locator, scratch, positions);
    } else if (!locate_in_place(locator, maps, tile, positions)) {
        read_floats(&maps->map_x, tile, scratch->float_x);
        read_floats(&maps->map_y, tile, scratch->float_y);
        locate_floats(locator, scratch, positions);
    }
}

// ---- ACL. These loops are written so that compilers vectorise them.

// Below 2^23 a float may have a fraction; from there on, and for NaN, it stays as it is.
static void round_down(float *values, int count, bool toward_zero) {
    for (int i = 0; i < count; i++) {
        const bool small = fabsf(values[i]) < 0x1p23f;
        const float value = small ? values[i] : 0, truncated = (float)(int32_t)value;
        values[i] = small ? truncated - (float)(!toward_zero & (truncated > value)) : values[i];
    }
}

// NaN becomes -1.
static void limit(float *values, int count, float highest) {
    for (int i = 0; i < count; i++) {
        const float value = values[i] > -1 ? values[i] : -1;
        values[i] = value < highest ? value : highest;
    }
}

// u*a + (v*b + c), in float32.
static void apply_row(const double *row, Region tile, float *values) {
    const float a = (float)row[0], b = (float)row[1], c = (float)row[2];
    float columns[TILE_PIXELS];
    for (ptrdiff_t i = 0; i < tile.width; i++)
        columns[i] = (float)(tile.x + i) * a;
    for (ptrdiff_t v = 0; v < tile.height; v++) {
        const float start = (float)(tile.y + v) * b + c;
        for (ptrdiff_t i = 0; i < tile.width; i++)
            values[v * tile.width + i] = columns[i] + start;
    }
}

void locate_acl(const Locator *locator, Region tile, LocateScratch *scratch, Positions *positions) {
    const pyacl_transform *transform = locator->transform;
    const bool from_maps = transform->kind == PYACL_ACL_MAPS;
    for (int axis = 0; axis < 2; axis++) {
        float *values = axis ? scratch->float_y : scratch->float_x;
        if (from_maps)
            read_floats(axis ? &transform->map_y : &transform->map_x, tile, values);
        else
            apply_row(transform->matrices + 3 * axis, tile, values);
        if (locator->precision == NO_FRACTION)
            round_down(values, positions->count, from_maps);
        else if (from_maps)
            limit(values, positions->count, (float)(axis ? locator->source_height : locator->source_width));
    }
    locate_floats(locator, scratch, positions);
}
