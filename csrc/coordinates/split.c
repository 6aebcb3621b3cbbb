#include "coordinates/split.h"
#include "base/routes.h"

#define FARTHEST_CELL 0x1p60 // leaves room in 64 bits to add an origin and taps

typedef struct {
    int64_t cell;
    double fraction;
} Split;

INLINE Split split_coordinate(double x, bool nearest, int64_t period) {
    if (!isfinite(x))
        return (Split){.cell = NOWHERE};
    if (fabs(x) >= FARTHEST_CELL)
        return (Split){.cell = (int64_t)(period ? fmod(x, (double)period) : copysign(FARTHEST_CELL, x))};
    const int64_t whole = (int64_t)x - (x < (double)(int64_t)x);
    const double fraction = x - (double)whole;
    return (Split){.cell = whole + (nearest && fraction >= 0.5), .fraction = fraction};
}

// floor(x * 2^16) mod 2^16. Just below zero, the fraction itself has been rounded.
INLINE uint32_t fixed_fraction(double x, double fraction) {
    const double scaled = (fabs(x) < 1 ? x : fraction) * 65536;
    return (uint32_t)((int32_t)scaled - (scaled < (int32_t)scaled)) & 0xFFFF;
}

void split_pixel(double x, double y, Precision precision, int64_t period_x, int64_t period_y, int pixel,
                 PositionStore *store) {
    const Split across = split_coordinate(x, precision == NO_FRACTION, period_x);
    const Split down = split_coordinate(y, precision == NO_FRACTION, period_y);
    store->wide_x[pixel] = across.cell;
    store->wide_y[pixel] = down.cell;
    FractionStore *fractions = &store->fractions;
    if (precision == FIXED_FRACTION) {
        fractions->fixed[pixel] = fixed_fraction(x, across.fraction) | fixed_fraction(y, down.fraction) << 16;
    } else if (precision == FLOAT_FRACTION) {
        fractions->floats.x[pixel] = (float)across.fraction;
        fractions->floats.y[pixel] = (float)down.fraction;
    } else if (precision == DOUBLE_FRACTION) {
        fractions->doubles.x[pixel] = across.fraction;
        fractions->doubles.y[pixel] = down.fraction;
    }
}

Positions *positions_from_wide(Region tile, PositionStore *store) {
    Positions *positions = positions_in(store, tile, (Bounds){0});
    Box box = {.x0 = INT64_MAX, .y0 = INT64_MAX, .x1 = INT64_MIN, .y1 = INT64_MIN};
    store->holes = (PixelSet){0};
    for (int i = 0; i < positions->count; i++) {
        const int64_t x = store->wide_x[i], y = store->wide_y[i];
        if (x == NOWHERE || y == NOWHERE) {
            add_pixel(&store->holes, i);
            positions->holes = &store->holes;
        } else {
            box = (Box){
                .x0 = min_of(box.x0, x), .y0 = min_of(box.y0, y), .x1 = max_of(box.x1, x), .y1 = max_of(box.y1, y)};
        }
    }
    const bool fits = !is_empty(box) && max_of(box.x1 - box.x0, box.y1 - box.y0) < INT16_MAX;
    if (!fits || !take_route("coordinates.narrowed", true)) {
        note_route("coordinates.wide");
        positions->cells = NULL;
        positions->wide_x = store->wide_x;
        positions->wide_y = store->wide_y;
        return positions;
    }
    positions->origin_x = box.x0;
    positions->origin_y = box.y0;
    positions->bounds = bounds_of(positions, box);
    for (int i = 0; i < positions->count; i++) {
        const int64_t x = store->wide_x[i], y = store->wide_y[i];
        const bool hole = x == NOWHERE || y == NOWHERE;
        store->cells[i] = hole ? make_cell(0, 0) : make_cell(x - box.x0, y - box.y0);
    }
    return positions;
}

bool cells_hold(const Coordinates *coordinates, Bounds bounds) {
    return take_route("coordinates.kernel_cells", true) && (coordinates->far_is_outside || !is_saturated(bounds));
}

static bool is_finite_pixel(const CoordinateScratch *scratch, bool single, int pixel) {
    if (single)
        return isfinite(scratch->float_x[pixel]) && isfinite(scratch->float_y[pixel]);
    return isfinite(scratch->x[pixel]) && isfinite(scratch->y[pixel]);
}

// If every cell that a kernel saturated comes from NaN or infinity, makes those pixels holes, which borrow the cell of
// another. `count` is in whole steps. `single` says which of the scratch's coordinates were split.
static bool make_holes(const Coordinates *coordinates, int count, bool single, CoordinateScratch *scratch) {
    PositionStore *store = &scratch->store;
    const Bounds unsaturated = {.low = make_cell(INT16_MIN + 1, INT16_MIN + 1),
                                .high = make_cell(INT16_MAX - 1, INT16_MAX - 1)};
    PixelSet held;
    coordinates->kernels->mark_cells(store->cells, count, unsaturated, &held);
    Cell borrowed = 0;
    for (int word = 0; word < count / 32; word++)
        if (held.words[word])
            borrowed = store->cells[32 * word + lowest_bit(held.words[word])];
    for (int word = 0; word < count / 32; word++) {
        store->holes.words[word] = ~held.words[word];
        for (uint32_t bits = ~held.words[word]; bits; bits &= bits - 1) {
            const int pixel = 32 * word + lowest_bit(bits);
            if (is_finite_pixel(scratch, single, pixel))
                return false;
            split_pixel(0, 0, coordinates->precision, 0, 0, pixel, store); // for a fraction that is not NaN
            store->cells[pixel] = borrowed;
        }
    }
    return take_route("coordinates.holes", true);
}

// Completes the work of a kernel that has split the scratch's coordinates.
static Positions *settle(const Coordinates *coordinates, Region tile, Bounds bounds, bool single,
                         CoordinateScratch *scratch) {
    PositionStore *store = &scratch->store;
    const int count = (int)(tile.width * tile.height), padded_count = (int)round_up(count, PIXEL_STEP);
    if (cells_hold(coordinates, bounds))
        return positions_in(store, tile, bounds);
    if (make_holes(coordinates, padded_count, single, scratch)) {
        Positions *positions = positions_in(store, tile, coordinates->kernels->bound_cells(store->cells, padded_count));
        positions->holes = &store->holes;
        return positions;
    }
    for (int i = 0; i < count; i++) {
        const double x = single ? scratch->float_x[i] : scratch->x[i], y = single ? scratch->float_y[i] : scratch->y[i];
        split_pixel(x, y, coordinates->precision, coordinates->rule_x.period, coordinates->rule_y.period, i, store);
    }
    return positions_from_wide(tile, store);
}

Positions *positions_from_doubles(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    int count = (int)(tile.width * tile.height);
    for (; count % PIXEL_STEP; count++) { // copies of the first pixel leave the bounds as they are
        scratch->x[count] = scratch->x[0];
        scratch->y[count] = scratch->y[0];
    }
    const Bounds bounds =
        coordinates->kernels->split_doubles(scratch->x, scratch->y, count, coordinates->precision, &scratch->store);
    return settle(coordinates, tile, bounds, false, scratch);
}

Positions *positions_from_floats(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    int count = (int)(tile.width * tile.height);
    if (coordinates->precision == DOUBLE_FRACTION) {
        for (int i = 0; i < count; i++) {
            scratch->x[i] = scratch->float_x[i];
            scratch->y[i] = scratch->float_y[i];
        }
        return positions_from_doubles(coordinates, tile, scratch);
    }
    for (; count % PIXEL_STEP; count++) {
        scratch->float_x[count] = scratch->float_x[0];
        scratch->float_y[count] = scratch->float_y[0];
    }
    const FloatMaps row = {
        .x = (const uint8_t *)scratch->float_x, .y = (const uint8_t *)scratch->float_y, .width = count, .height = 1};
    const Bounds bounds = coordinates->kernels->split_floats(&row, coordinates->precision, &scratch->store);
    return settle(coordinates, tile, bounds, true, scratch);
}

// ---- Sets of pixels

static void mark_box(const Coordinates *coordinates, const Positions *positions, Box box, PixelSet *within) {
    const Box all = box_of(positions), part = overlap(all, box);
    if (is_empty(part) || contains(part, all))
        memset(within, is_empty(part) ? 0 : 0xFF, sizeof *within);
    else
        coordinates->kernels->mark_cells(positions->cells, positions->count, bounds_of(positions, part), within);
}

static void mark_wide(const Positions *positions, Box box, PixelSet *within) {
    *within = (PixelSet){0};
    for (int i = 0; i < positions->count; i++) {
        if (positions->wide_x[i] == NOWHERE || positions->wide_y[i] == NOWHERE)
            continue;
        const int64_t x = source_x_of(positions, i), y = source_y_of(positions, i);
        if (contains(box, (Box){.x0 = x, .y0 = y, .x1 = x, .y1 = y}))
            add_pixel(within, i);
    }
}

void mark_within(const Coordinates *coordinates, const Positions *positions, Box box, PixelSet *within) {
    if (positions->wide_x)
        mark_wide(positions, box, within);
    else
        mark_box(coordinates, positions, box, within);
}
