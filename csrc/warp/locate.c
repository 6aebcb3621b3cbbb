// How coordinates become cells and fractions. The vector kernels give the same values wherever they apply.
#include "warp/locate.h"
enum { MAP_TILE_WIDTH = 128 }; // wider than a warp's, since the maps themselves are read along rows

Tiling tile_output(const pyacl_transform *transform, ptrdiff_t width, ptrdiff_t height) {
    Tiling tiling = {.width = width, .height = height, .lead = (ptrdiff_t)(transform->output_x % TILE_WIDTH)};
    tiling.tile_width = transform->kind == PYACL_MATRICES ? TILE_WIDTH : MAP_TILE_WIDTH;
    tiling.tile_height = TILE_PIXELS / min_of(width, tiling.tile_width);
    tiling.across = ceil_div(tiling.lead + width, tiling.tile_width);
    tiling.down = ceil_div(height, tiling.tile_height);
    return tiling;
}

Region tile_region(const Tiling *tiling, ptrdiff_t index) {
    const ptrdiff_t band = index / tiling->across, x = index % tiling->across * tiling->tile_width - tiling->lead;
    return tile_from(tiling, band / tiling->down, max_of(x, 0), band % tiling->down * tiling->tile_height);
}

// Returns the cell, and the exact fraction. A coordinate too large for 64 bits is whole, and moves nearer.
INLINE int64_t split_coordinate(double x, bool nearest, const BorderRule *rule, double *fraction) {
    if (!(fabs(x) < 0x1p60)) {
        *fraction = 0;
        return !isfinite(x) ? NOWHERE : (int64_t)(rule->period ? fmod(x, (double)rule->period) : copysign(0x1p60, x));
    }
    const int64_t cell = (int64_t)x - (x < (double)(int64_t)x);
    *fraction = x - (double)cell;
    return cell + (nearest && *fraction >= 0.5);
}

// floor(x * 2^16) mod 2^16. Just below zero, the fraction itself has been rounded.
INLINE uint32_t fixed_fraction(double x, double fraction) {
    const double scaled = (fabs(x) < 1 ? x : fraction) * 65536;
    return (uint32_t)((int32_t)scaled - (scaled < (int32_t)scaled)) & 0xFFFF;
}

INLINE void place(const Locator *locator, Positions *positions, int i, double x, double y) {
    const Precision precision = locator->precision;
    Fractions *fractions = &positions->own_fractions;
    double fx, fy;
    positions->wide_x[i] = split_coordinate(x, precision == NO_FRACTION, locator->rule_x, &fx);
    positions->wide_y[i] = split_coordinate(y, precision == NO_FRACTION, locator->rule_y, &fy);
    if (precision == FIXED_FRACTION)
        fractions->fixed[i] = fixed_fraction(x, fx) | fixed_fraction(y, fy) << 16;
    else if (precision == FLOAT_FRACTION)
        fractions->floats.x[i] = (float)fx, fractions->floats.y[i] = (float)fy;
    else if (precision == DOUBLE_FRACTION)
        fractions->doubles.x[i] = fx, fractions->doubles.y[i] = fy;
}

void place_pixel(const Locator *locator, Positions *positions, int i, double x, double y) {
    place(locator, positions, i, x, y);
}

void narrow_cells(Positions *positions) {
    int64_t low_x = INT64_MAX, low_y = INT64_MAX, high_x = INT64_MIN, high_y = INT64_MIN;
    memset(positions->holes, 0, sizeof positions->holes);
    for (int i = 0; i < positions->count; i++) {
        const int64_t x = positions->wide_x[i], y = positions->wide_y[i];
        if (x == NOWHERE || y == NOWHERE)
            positions->holes[i / 32] |= 1u << i % 32, positions->has_holes = true;
        else
            low_x = min_of(low_x, x), high_x = max_of(high_x, x), low_y = min_of(low_y, y), high_y = max_of(high_y, y);
    }
    positions->wide = low_x > high_x || max_of(high_x - low_x, high_y - low_y) >= INT16_MAX;
    if (positions->wide)
        return;
    positions->origin_x = low_x, positions->origin_y = low_y;
    positions->low = 0, positions->high = make_cell(high_x - low_x, high_y - low_y);
    for (int i = 0; i < positions->count; i++)
        positions->cells[i] =
            make_cell(max_of(positions->wide_x[i], low_x) - low_x, max_of(positions->wide_y[i], low_y) - low_y);
}

bool cells_hold(const Locator *locator, const Positions *positions) {
    return locator->far_is_outside || (min_of(cell_x(positions->low), cell_y(positions->low)) > INT16_MIN &&
                                       max_of(cell_x(positions->high), cell_y(positions->high)) < INT16_MAX);
}

// Where the cells that a vector kernel could not hold all come from NaN or infinity, makes them holes that borrow the
// place of another pixel. `single` says which of the scratch's coordinates were located.
static bool make_holes(const Locator *locator, const LocateScratch *scratch, bool single, Positions *positions) {
    const int count = positions->count;
    uint32_t held[BIT_WORDS];
    locator->kernels->mark(positions->cells, count, make_cell(INT16_MIN + 1, INT16_MIN + 1),
                           make_cell(INT16_MAX - 1, INT16_MAX - 1), held);
    Cell borrowed = 0;
    for (int word = 0; 32 * word < count; word++)
        if (held[word] & first_bits(count - 32 * word))
            borrowed = positions->cells[32 * word + lowest_bit(held[word])];
    Fractions *fractions = &positions->own_fractions;
    for (int word = 0; 32 * word < count; word++) {
        for (uint32_t bits = positions->holes[word] = ~held[word]; bits; bits &= bits - 1) {
            const int i = 32 * word + lowest_bit(bits);
            if (single ? isfinite(scratch->float_x[i]) && isfinite(scratch->float_y[i])
                       : isfinite(scratch->x[i]) && isfinite(scratch->y[i]))
                return false;
            positions->cells[i] = borrowed;
            if (locator->precision == FLOAT_FRACTION)
                fractions->floats.x[i] = fractions->floats.y[i] = 0;
            else if (locator->precision == DOUBLE_FRACTION)
                fractions->doubles.x[i] = fractions->doubles.y[i] = 0;
        }
    }
    locator->kernels->bound_cells(positions);
    return positions->has_holes = true;
}

void locate_doubles(const Locator *locator, LocateScratch *scratch, Positions *positions) {
    const int count = positions->count;
    if (locator->kernels->locate_doubles) {
        for (int i = count; i % PIXEL_STEP; i++)
            scratch->x[i] = scratch->x[0], scratch->y[i] = scratch->y[0];
        locator->kernels->locate_doubles(scratch->x, scratch->y, locator->precision, positions);
        if (cells_hold(locator, positions) || make_holes(locator, scratch, false, positions))
            return;
    }
    for (int i = 0; i < count; i++)
        place(locator, positions, i, scratch->x[i], scratch->y[i]);
    narrow_cells(positions);
}

void locate_floats(const Locator *locator, LocateScratch *scratch, Positions *positions) {
    const int count = positions->count;
    if (locator->kernels->locate_floats && locator->precision != DOUBLE_FRACTION) {
        for (int i = count; i % PIXEL_STEP; i++)
            scratch->float_x[i] = scratch->float_x[0], scratch->float_y[i] = scratch->float_y[0];
        const FloatMaps maps = {.x = (const uint8_t *)scratch->float_x,
                                .y = (const uint8_t *)scratch->float_y,
                                .width = (int)round_up(count, PIXEL_STEP),
                                .height = 1};
        locator->kernels->locate_floats(&maps, locator->precision, positions);
        if (cells_hold(locator, positions) || make_holes(locator, scratch, true, positions))
            return;
    }
    for (int i = 0; i < count; i++)
        scratch->x[i] = scratch->float_x[i], scratch->y[i] = scratch->float_y[i];
    locate_doubles(locator, scratch, positions);
}

void locate_tile(const Locator *locator, Region tile, LocateScratch *scratch, Positions *positions) {
    positions->count = (int)(tile.width * tile.height);
    positions->wide = positions->has_holes = false, positions->origin_x = positions->origin_y = 0;
    positions->fractions = &positions->own_fractions, positions->byte_cells = NULL;
    switch (locator->transform->kind) {
    case PYACL_MATRICES: locate_matrix(locator, tile, scratch, positions); break;
    case PYACL_PLANNED: locate_planned(locator, tile, scratch, positions); break;
    case PYACL_ACL_MAPS:
    case PYACL_ACL_MATRIX: locate_acl(locator, tile, scratch, positions); break;
    default: locate_maps(locator, locator->transform, tile, tile, scratch, positions);
    }
}

void add_upcoming_maps(const pyacl_transform *transform, const Region *tile, Upcoming *upcoming) {
    if (transform->kind == PYACL_PLANNED) {
        add_upcoming_plan(transform->plan, *tile, upcoming);
    } else if (transform->kind != PYACL_MATRICES && transform->kind != PYACL_ACL_MATRIX) {
        add_upcoming_image(upcoming, &transform->map_x, 0, *tile);
        if (transform->map_y.data != transform->map_x.data + transform->map_x.item_bytes)
            add_upcoming_image(upcoming, &transform->map_y, 0, *tile);
    }
}
