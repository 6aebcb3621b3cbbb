// Makes a RemapPlan from maps.
#include "coordinates/plan.h"
#include "api/runtime.h"
#include "base/memory.h"

#define FINEST_SCALE 0x1p56
#define FARTHEST_PLANNED 0x1p30 // so that an origin fits 32 bits

// One axis of a tile, split without loss.
typedef struct {
    int32_t cells[USUAL_TILE_PIXELS];
    uint64_t fractions[USUAL_TILE_PIXELS]; // times FINEST_SCALE
    int32_t low, high;
    uint64_t fraction_bits; // that any pixel has set
} SplitAxis;

typedef struct {
    CoordinateScratch maps;
    SplitAxis x, y;
    GroupStore groups;
} PlanScratch;

// Returns false if the coordinates have no located form.
static bool split_axis(const double *values, int count, bool nearest, SplitAxis *axis) {
    axis->low = INT32_MAX;
    axis->high = INT32_MIN;
    axis->fraction_bits = 0;
    for (int i = 0; i < count; i++) {
        const double x = values[i];
        if (!(fabs(x) < FARTHEST_PLANNED))
            return false;
        const int32_t whole = (int32_t)x - (x < (int32_t)x);
        const double fraction = x - whole, scaled = fraction * FINEST_SCALE;
        if (!nearest && (whole + fraction != x || (double)(int64_t)scaled != scaled))
            return false;
        axis->cells[i] = whole + (nearest && fraction >= 0.5);
        axis->fractions[i] = (uint64_t)(int64_t)scaled;
        axis->fraction_bits |= axis->fractions[i];
        axis->low = (int32_t)min_of(axis->low, axis->cells[i]);
        axis->high = (int32_t)max_of(axis->high, axis->cells[i]);
    }
    return (int64_t)axis->high - axis->low <= UINT8_MAX;
}

// Splits the coordinates in scratch->maps, and returns the smallest form that holds them.
static TileForm choose_form(Region tile, bool nearest, TileForm raw, PlanScratch *scratch) {
    const int count = (int)(tile.width * tile.height);
    if (!split_axis(scratch->maps.x, count, nearest, &scratch->x) ||
        !split_axis(scratch->maps.y, count, nearest, &scratch->y))
        return raw;
    if (nearest)
        return ONLY_GROUPS;
    const uint64_t bits = scratch->x.fraction_bits | scratch->y.fraction_bits;
    if (bits << 32)
        return raw == RAW_FLOATS ? raw : WITH_FINEST; // which would be twice the size of floats
    return bits << 24 ? WITH_FINE : WITH_FIXED;
}

static void store_groups(const CoordinateKernels *kernels, Region tile, PlanScratch *scratch, PlannedTile *stored,
                         uint8_t *data) {
    const SplitAxis *x = &scratch->x, *y = &scratch->y;
    const Region shape = in_blocks(tile.width, tile.height);
    const int count = (int)(tile.width * tile.height), padded_count = (int)(shape.width * shape.height);
    Cell *cells = scratch->maps.store.cells;
    for (int i = 0; i < padded_count; i++)
        cells[i] = i < count ? make_cell(x->cells[i] - x->low, y->cells[i] - y->low) : 0;
    const Bounds bounds = {.high = make_cell(x->high - x->low, y->high - y->low)};
    const Grouping grouping = {.cells = cells,
                               .width = (int)shape.width,
                               .height = (int)shape.height,
                               .bounds = bounds,
                               .lane_bytes = READY_LANE_BYTES,
                               .strides = make_cell(1, 256)}; // which makes an offset's low bytes the corner
    const Cell farthest = kernels->find_groups(&grouping, &scratch->groups);
    memcpy(data, scratch->groups.places, 2 * (size_t)padded_count);
    uint8_t *corners = data + tile_parts(tile).corners;
    for (int block = 0; block < padded_count / BLOCK_PIXELS; block++)
        memcpy(corners + 2 * block, &scratch->groups.corner_offsets[corner_index(block * BLOCK_PIXELS)], 2);
    stored->origin_x = x->low;
    stored->origin_y = y->low;
    stored->span_x = (uint8_t)span_x(bounds);
    stored->span_y = (uint8_t)span_y(bounds);
    stored->extra_columns = (uint8_t)cell_x(farthest);
    stored->extra_rows = (uint8_t)cell_y(farthest);
}

static void store_fractions(const SplitAxis *axis, int which, Region tile, TileForm form, uint8_t *data) {
    const TileParts parts = tile_parts(tile);
    for (int i = 0; i < tile.width * tile.height; i++) {
        const uint16_t fixed = (uint16_t)(axis->fractions[i] >> 40);
        const uint32_t finest = (uint32_t)axis->fractions[i];
        memcpy(data + parts.fixed + (2 * i + which) * sizeof fixed, &fixed, sizeof fixed);
        if (form >= WITH_FINE)
            data[parts.fine + 2 * i + which] = (uint8_t)(axis->fractions[i] >> 32);
        if (form == WITH_FINEST)
            memcpy(data + parts.finest + (2 * i + which) * sizeof finest, &finest, sizeof finest);
    }
}

static void store_raw(const double *values, const pyacl_images *map) {
    for (ptrdiff_t i = 0; i < map->width * map->height; i++)
        store_number(map->data + i * map->item_bytes, map->type, values[i]);
}

static TileForm raw_form(const pyacl_transform *maps) {
    return is_single(maps->map_x.type) && is_single(maps->map_y.type) ? RAW_FLOATS : RAW_DOUBLES;
}

static void append_tile(pyacl_plan *plan, const CoordinateKernels *kernels, const pyacl_transform *maps, bool nearest,
                        ptrdiff_t number, PlanScratch *scratch) {
    const Region tile = tile_numbered(&plan->tiling, number);
    read_maps(maps, tile, &scratch->maps);
    if (plan->relative)
        add_own_places(tile, &scratch->maps);
    const TileForm form = choose_form(tile, nearest, raw_form(maps), scratch);
    PlannedTile *stored = &plan->tiles[number];
    *stored = (PlannedTile){.start = plan->data_bytes, .form = (uint8_t)form};
    uint8_t *data = plan->data + stored->start;
    plan->data_bytes += (size_t)stored_bytes(form, tile);
    if (form >= RAW_FLOATS) {
        const pyacl_transform raw = raw_maps(plan, stored, tile);
        read_maps(maps, tile, &scratch->maps);
        store_raw(scratch->maps.x, &raw.map_x);
        store_raw(scratch->maps.y, &raw.map_y);
        return;
    }
    store_groups(kernels, tile, scratch, stored, data);
    if (form >= WITH_FIXED) {
        store_fractions(&scratch->x, 0, tile, form, data);
        store_fractions(&scratch->y, 1, tile, form, data);
    }
}

// Takes room for the largest form of every tile. Pages that stay untouched cost nothing, and are given back.
static bool allocate(pyacl_plan *plan, TileForm raw) {
    const Tiling *tiling = &plan->tiling;
    const Region largest = {.width = min_of(tiling->tile_width, tiling->width),
                            .height = min_of(tiling->tile_height, tiling->height)};
    const ptrdiff_t tile_bytes = stored_bytes(raw == RAW_FLOATS ? WITH_FINE : WITH_FINEST, largest);
    const double bytes = (double)plan->count * (double)tiling->down * (double)tiling->across * (double)tile_bytes;
    if (bytes >= (double)PTRDIFF_MAX)
        return false;
    plan->tiles = calloc((size_t)tile_count(plan), sizeof *plan->tiles);
    plan->data = allocate_large((size_t)(tile_count(plan) * tile_bytes) + CACHE_LINE);
    plan->data_bytes = -(uintptr_t)plan->data % CACHE_LINE;
    return plan->tiles && plan->data;
}

static bool fill_plan(pyacl_plan *plan, const pyacl_transform *maps, bool nearest, PlanScratch *scratch) {
    const pyacl_images *shape = &maps->map_x;
    const CoordinateKernels *kernels = &coordinate_kernels[active_isa()];
    *plan = (pyacl_plan){.tiling = tile_output(shape->width, shape->height, MAP_TILE_WIDTH, USUAL_TILE_PIXELS, 0),
                         .count = shape->count,
                         .relative = maps->kind == PYACL_RELATIVE_MAPS,
                         .window_bytes = kernels->window_bytes};
    if (!allocate(plan, raw_form(maps)))
        return false;
    const uint64_t float_mode = pyacl_enter_float_mode();
    for (ptrdiff_t number = 0; number < tile_count(plan); number++)
        append_tile(plan, kernels, maps, nearest, number, scratch);
    pyacl_restore_float_mode(float_mode);
    uint8_t *trimmed = realloc(plan->data, plan->data_bytes);
    if (trimmed)
        plan->data = trimmed;
    return true;
}

pyacl_plan *pyacl_plan_create(const pyacl_transform *maps, pyacl_interpolation interpolation) {
    pyacl_plan *plan = calloc(1, sizeof *plan);
    void *block = malloc(sizeof(PlanScratch) + CACHE_LINE);
    if (!plan || !block || !fill_plan(plan, maps, interpolation == PYACL_NEAREST, line_aligned(block))) {
        pyacl_plan_destroy(plan);
        plan = NULL;
    }
    free(block);
    return plan;
}

void pyacl_plan_destroy(pyacl_plan *plan) {
    if (plan) {
        free(plan->tiles);
        free(plan->data);
    }
    free(plan);
}

size_t pyacl_plan_bytes(const pyacl_plan *plan) {
    return plan->data_bytes + (size_t)tile_count(plan) * sizeof *plan->tiles;
}
