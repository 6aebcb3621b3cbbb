// Coordinates from a RemapPlan.
#include "api/runtime.h"
#include "coordinates/plan.h"

INLINE const PlannedTile *stored_tile(const pyacl_transform *transform, Region tile) {
    const pyacl_plan *plan = transform->plan;
    const Tiling *tiling = &plan->tiling;
    const ptrdiff_t image = transform->first_planned + tile.image * transform->planned_step;
    const ptrdiff_t row = image * tiling->down + tile.y / tiling->tile_height;
    return &plan->tiles[row * tiling->across + tile.x / MAP_TILE_WIDTH];
}

INLINE ReadyGroups stored_groups(const pyacl_plan *plan, const PlannedTile *stored, Region tile) {
    const uint8_t *data = plan->data + stored->start;
    return (ReadyGroups){.places = data,
                         .corners = data + tile_parts(tile).corners,
                         .window_bytes = plan->window_bytes,
                         .farthest = make_cell(stored->extra_columns, stored->extra_rows)};
}

INLINE PackedFractions stored_fractions(const pyacl_plan *plan, const PlannedTile *stored, Region tile) {
    const uint8_t *data = plan->data + stored->start;
    const TileParts parts = tile_parts(tile);
    return (PackedFractions){.fixed = stored->form >= WITH_FIXED ? (const uint32_t *)(data + parts.fixed) : NULL,
                             .fine = stored->form >= WITH_FINE ? data + parts.fine : NULL,
                             .finest = stored->form == WITH_FINEST ? (const uint32_t *)(data + parts.finest) : NULL};
}

// Turns the positions of a plan for blends into those of nearest.
static void round_cells(const Coordinates *coordinates, const uint32_t *fixed, Positions *positions,
                        CoordinateScratch *scratch) {
    require_cells(coordinates, positions, scratch);
    for (int i = 0; i < positions->count; i++)
        scratch->store.cells[i] += (Cell)(fixed[i] >> 15) & make_cell(1, 1);
    positions->groups.places = NULL;
    positions->bounds.high += make_cell(1, 1);
}

static Positions *locate(const Coordinates *coordinates, Region tile, CoordinateScratch *scratch) {
    const pyacl_plan *plan = coordinates->transform->plan;
    const PlannedTile *stored = stored_tile(coordinates->transform, tile);
    if (stored->form >= RAW_FLOATS) {
        const pyacl_transform maps = raw_maps(plan, stored, tile);
        return locate_in_maps(coordinates, &maps, (Region){.width = tile.width, .height = tile.height}, tile, scratch);
    }
    Positions *positions =
        positions_in(&scratch->store, tile, (Bounds){.high = make_cell(stored->span_x, stored->span_y)});
    positions->origin_x = stored->origin_x;
    positions->origin_y = stored->origin_y;
    positions->cells = NULL;
    positions->groups = stored_groups(plan, stored, tile);
    const PackedFractions packed = stored_fractions(plan, stored, tile);
    if (coordinates->precision == FIXED_FRACTION)
        positions->fractions.fixed = packed.fixed;
    else if (coordinates->precision != NO_FRACTION)
        coordinates->kernels->unpack_fractions(&packed, positions->count, coordinates->precision,
                                               &scratch->store.fractions);
    else if (packed.fixed)
        round_cells(coordinates, packed.fixed, positions, scratch);
    return positions;
}

static bool enclose(const Coordinates *coordinates, const Region *tile, Box *box) {
    const PlannedTile *stored = stored_tile(coordinates->transform, *tile);
    *box = (Box){.x0 = stored->origin_x,
                 .y0 = stored->origin_y,
                 .x1 = stored->origin_x + stored->span_x,
                 .y1 = stored->origin_y + stored->span_y};
    return stored->form < RAW_FLOATS;
}

static int foresee(const Coordinates *coordinates, Region tile, Prefetcher prefetchers[MOST_MAP_PREFETCHERS]) {
    const pyacl_plan *plan = coordinates->transform->plan;
    const PlannedTile *stored = stored_tile(coordinates->transform, tile);
    const bool skips_fine_parts = coordinates->precision == FIXED_FRACTION && stored->form < RAW_FLOATS;
    const ptrdiff_t bytes = stored_bytes(skips_fine_parts ? WITH_FIXED : stored->form, tile);
    prefetchers[0] = prefetcher_over(plan->data + stored->start, 1, bytes, 0);
    return 1;
}

const CoordinateKind planned_coordinates = {
    .tile_width = MAP_TILE_WIDTH, .locate = locate, .enclose = enclose, .foresee = foresee};

// ---- Back to maps, for pickling

static double map_value(const pyacl_plan *plan, const PlannedTile *stored, Region tile, int pixel, int axis) {
    if (stored->form >= RAW_FLOATS) {
        const pyacl_transform maps = raw_maps(plan, stored, tile);
        const pyacl_images *map = axis ? &maps.map_y : &maps.map_x;
        return load_number(map->data + pixel * map->item_bytes, map->type);
    }
    const ReadyGroups groups = stored_groups(plan, stored, tile);
    const PackedFractions packed = stored_fractions(plan, stored, tile);
    const int stored_width = (int)in_blocks(tile.width, tile.height).width;
    const Cell cell = cell_in_groups(&groups, place_index(pixel / stored_width, pixel % stored_width, stored_width));
    const double whole = axis ? stored->origin_y + cell_y(cell) : stored->origin_x + cell_x(cell);
    const double coordinate = whole + (packed.fixed ? packed_fraction(&packed, pixel, axis) : 0);
    const ptrdiff_t own_place = axis ? tile.y + pixel / tile.width : tile.x + pixel % tile.width;
    return plan->relative ? coordinate - (double)own_place : coordinate;
}

void pyacl_plan_maps(const pyacl_plan *plan, double *map_x, double *map_y) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    const Tiling *tiling = &plan->tiling;
    for (ptrdiff_t number = 0; number < tile_count(plan); number++) {
        const Region tile = tile_numbered(tiling, number);
        for (int row = 0; row < tile.height; row++) {
            const ptrdiff_t first = (tile.image * tiling->height + tile.y + row) * tiling->width + tile.x;
            for (int column = 0; column < tile.width; column++) {
                const int pixel = row * (int)tile.width + column;
                map_x[first + column] = map_value(plan, &plan->tiles[number], tile, pixel, 0);
                map_y[first + column] = map_value(plan, &plan->tiles[number], tile, pixel, 1);
            }
        }
    }
    pyacl_restore_float_mode(float_mode);
}
