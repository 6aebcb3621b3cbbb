// A RemapPlan keeps its maps without loss, tile after tile, so that it serves images of every type.
// A smooth tile is stored located (PackedTile): uint8 images then read 6 bytes per pixel and convert nothing, and
// nearest reads 2. Any other tile keeps its coordinates as they came. None takes more room than its maps did.
#include "api/runtime.h"
#include "warp/locate.h"
#include "warp/sampling.h"
#include "warp/unpack.h"

#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

// The forms of a tile, by their bytes per pixel.
typedef enum { CELLS, WITH_FIXED, WITH_FINE, WITH_FINEST, RAW_FLOATS, RAW_DOUBLES } Form;
static const size_t form_bytes[] = {2, 6, 8, 16, 8, 16};

typedef struct {
    size_t start;
    int32_t x, y;
    uint8_t span_x, span_y, form;
} PlannedTile;

struct pyacl_plan {
    Tiling tiling;
    ptrdiff_t count;
    bool relative;
    PlannedTile *tiles;
    uint8_t *data;
    size_t data_bytes;
};

// Kernels read whole PIXEL_STEPs, and a tile's fractions are used in place as a `Fractions`.
enum { SLACK_BYTES = sizeof(Fractions) };

static PackedTile packed_parts(const pyacl_plan *plan, const PlannedTile *tile, size_t count) {
    const uint8_t *data = plan->data + tile->start;
    if (tile->form == CELLS)
        return (PackedTile){.cells = data};
    const uint8_t *cells = data + (tile->form == WITH_FINEST ? 12 : 4) * count;
    return (PackedTile){cells, (const uint32_t *)data, tile->form >= WITH_FINE ? cells + 2 * count : NULL,
                        tile->form == WITH_FINEST ? (const uint32_t *)data + count : NULL};
}

typedef struct {
    LocateScratch maps;
    int32_t cells[2][TILE_PIXELS];
    uint64_t fractions[2][TILE_PIXELS]; // of 2^56
} PlanScratch;

// Splits the tile's coordinates, and returns the smallest packed form that holds them, if one does.
static Form split_tile(PlanScratch *scratch, int count, bool nearest, PlannedTile *tile) {
    uint64_t bits = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double *values = axis ? scratch->maps.y : scratch->maps.x;
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (int i = 0; i < count; i++) {
            const double x = values[i];
            if (!(fabs(x) < 0x1p30))
                return RAW_DOUBLES;
            int32_t cell = (int32_t)x - (x < (int32_t)x);
            const double fraction = x - cell, scaled = fraction * 0x1p56;
            if (nearest)
                cell += fraction >= 0.5;
            else if (cell + fraction != x || (double)(int64_t)scaled != scaled)
                return RAW_DOUBLES;
            scratch->cells[axis][i] = cell;
            bits |= scratch->fractions[axis][i] = (uint64_t)(int64_t)scaled;
            low = cell < low ? cell : low, high = cell > high ? cell : high;
        }
        if ((int64_t)high - low > UINT8_MAX)
            return RAW_DOUBLES;
        *(axis ? &tile->y : &tile->x) = low, *(axis ? &tile->span_y : &tile->span_x) = (uint8_t)(high - low);
    }
    return nearest ? CELLS : bits << 32 ? WITH_FINEST : bits << 24 ? WITH_FINE : WITH_FIXED;
}

static void pack_tile(const PlanScratch *scratch, int count, const PlannedTile *tile, PackedTile parts) {
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < 2; axis++) {
            ((uint8_t *)parts.cells)[2 * i + axis] = (uint8_t)(scratch->cells[axis][i] - (axis ? tile->y : tile->x));
            if (parts.fine)
                ((uint8_t *)parts.fine)[2 * i + axis] = (uint8_t)(scratch->fractions[axis][i] >> 32);
            if (parts.finest)
                ((uint32_t *)parts.finest)[2 * i + axis] = (uint32_t)scratch->fractions[axis][i];
        }
        if (parts.fixed)
            ((uint32_t *)parts.fixed)[i] =
                (uint32_t)(scratch->fractions[0][i] >> 40 | scratch->fractions[1][i] >> 40 << 16);
    }
}

// A raw tile as the maps of an image of its own.
static pyacl_transform raw_maps(const pyacl_plan *plan, const PlannedTile *tile, Region region) {
    const pyacl_type type = tile->form == RAW_FLOATS ? PYACL_F32 : PYACL_F64;
    const pyacl_images shape = {.count = 1,
                                .height = region.height,
                                .width = region.width,
                                .channels = 2,
                                .item_bytes = type_bytes(type),
                                .type = type};
    const pyacl_images both = packed_like(shape, plan->data + tile->start, true);
    return (pyacl_transform){.kind = plan->relative ? PYACL_RELATIVE_MAPS : PYACL_MAPS,
                             .map_x = channels_of(both, 0, 1),
                             .map_y = channels_of(both, 1, 1)};
}

static void plan_tile(pyacl_plan *plan, const pyacl_transform *maps, Region region, bool nearest, Form raw,
                      PlanScratch *scratch, PlannedTile *tile) {
    const int count = (int)(region.width * region.height);
    read_maps(maps, region, true, &scratch->maps);
    const Form form = split_tile(scratch, count, nearest, tile);
    tile->form = (uint8_t)(form == RAW_DOUBLES || form_bytes[form] > form_bytes[raw] ? raw : form);
    tile->start = plan->data_bytes;
    plan->data_bytes += (size_t)round_up((int64_t)form_bytes[tile->form] * count, 8);
    if (tile->form != raw) {
        pack_tile(scratch, count, tile, packed_parts(plan, tile, (size_t)count));
        return;
    }
    read_maps(maps, region, false, &scratch->maps);
    const pyacl_transform stored = raw_maps(plan, tile, region);
    for (int i = 0; i < count; i++) {
        store_number(stored.map_x.data + i * stored.map_x.item_bytes, stored.map_x.type, scratch->maps.x[i]);
        store_number(stored.map_y.data + i * stored.map_y.item_bytes, stored.map_y.type, scratch->maps.y[i]);
    }
}

// Asks for huge pages, as NumPy does for the maps: a prefetch across small ones waits for the page tables.
static uint8_t *allocate_tiles(size_t bytes) {
    uint8_t *data = calloc(bytes, 1);
#ifdef __linux__
    const size_t page = 4096, lead = -(uintptr_t)data % page;
    if (data && bytes >= 4 << 20)
        madvise(data + lead, bytes - lead, MADV_HUGEPAGE);
#endif
    return data;
}

static ptrdiff_t tile_count(const pyacl_plan *plan) { return plan->count * plan->tiling.down * plan->tiling.across; }

pyacl_plan *pyacl_plan_create(const pyacl_transform *maps, pyacl_interpolation interpolation) {
    const pyacl_images *shape = &maps->map_x;
    const Form raw = is_single(shape->type) && is_single(maps->map_y.type) ? RAW_FLOATS : RAW_DOUBLES;
    pyacl_plan *plan = calloc(1, sizeof *plan);
    uint8_t *block = malloc(sizeof(PlanScratch) + CACHE_LINE);
    if (plan && block && (double)shape->count * (double)shape->height * (double)shape->width < 0x1p56) {
        *plan = (pyacl_plan){.tiling = tile_output(maps, shape->width, shape->height),
                             .count = shape->count,
                             .relative = maps->kind == PYACL_RELATIVE_MAPS};
        plan->tiles = calloc((size_t)tile_count(plan), sizeof *plan->tiles);
        plan->data =
            allocate_tiles((size_t)(shape->count * shape->height * shape->width) * form_bytes[raw] + SLACK_BYTES);
        plan->data_bytes = -(uintptr_t)plan->data % CACHE_LINE;
    }
    if (plan && plan->tiles && plan->data) {
        const uint64_t float_mode = pyacl_enter_float_mode();
        for (ptrdiff_t i = 0; i < tile_count(plan); i++)
            plan_tile(plan, maps, tile_region(&plan->tiling, i), interpolation == PYACL_NEAREST, raw,
                      line_aligned(block), &plan->tiles[i]);
        pyacl_restore_float_mode(float_mode);
        uint8_t *trimmed = realloc(plan->data, plan->data_bytes + SLACK_BYTES);
        plan->data = trimmed ? trimmed : plan->data;
    } else {
        pyacl_plan_destroy(plan);
        plan = NULL;
    }
    free(block);
    return plan;
}

void pyacl_plan_destroy(pyacl_plan *plan) {
    if (plan)
        free(plan->tiles), free(plan->data);
    free(plan);
}

size_t pyacl_plan_bytes(const pyacl_plan *plan) {
    return plan->data_bytes + (size_t)tile_count(plan) * sizeof *plan->tiles;
}

static double planned_coordinate(const pyacl_plan *plan, const PlannedTile *tile, Region region, int i, int axis) {
    if (tile->form >= RAW_FLOATS) {
        const pyacl_transform maps = raw_maps(plan, tile, region);
        return load_number((axis ? maps.map_y : maps.map_x).data + i * maps.map_x.item_bytes, maps.map_x.type);
    }
    const PackedTile parts = packed_parts(plan, tile, (size_t)(region.width * region.height));
    const double whole = (axis ? tile->y : tile->x) + parts.cells[2 * i + axis];
    const ptrdiff_t own = !plan->relative ? 0 : axis ? region.y + i / region.width : region.x + i % region.width;
    return whole + (parts.fixed ? packed_fraction(&parts, i, axis) : 0) - (double)own;
}

void pyacl_plan_maps(const pyacl_plan *plan, double *map_x, double *map_y) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    for (ptrdiff_t index = 0; index < tile_count(plan); index++) {
        const Region region = tile_region(&plan->tiling, index);
        for (int i = 0, row = 0; row < region.height; row++) {
            ptrdiff_t at = (region.image * plan->tiling.height + region.y + row) * plan->tiling.width + region.x;
            for (int column = 0; column < region.width; column++, i++, at++) {
                map_x[at] = planned_coordinate(plan, &plan->tiles[index], region, i, 0);
                map_y[at] = planned_coordinate(plan, &plan->tiles[index], region, i, 1);
            }
        }
    }
    pyacl_restore_float_mode(float_mode);
}

static const PlannedTile *tile_at(const pyacl_plan *plan, Region region) {
    const Tiling *tiling = &plan->tiling;
    const ptrdiff_t band = (plan->count == 1 ? 0 : region.image * tiling->down) + region.y / tiling->tile_height;
    return &plan->tiles[band * tiling->across + region.x / tiling->tile_width];
}

void add_upcoming_plan(const pyacl_plan *plan, Region region, Upcoming *upcoming) {
    const PlannedTile *tile = tile_at(plan, region);
    const ptrdiff_t row_bytes = region.width * (ptrdiff_t)form_bytes[tile->form];
    add_upcoming(upcoming, plan->data + tile->start, row_bytes, row_bytes, region.height);
}

void locate_planned(const Locator *locator, Region region, LocateScratch *scratch, Positions *positions) {
    const pyacl_plan *plan = locator->transform->plan;
    const PlannedTile *tile = tile_at(plan, region);
    if (tile->form >= RAW_FLOATS) {
        const pyacl_transform maps = raw_maps(plan, tile, region);
        locate_maps(locator, &maps, (Region){0, 0, 0, region.width, region.height}, region, scratch, positions);
        return;
    }
    const PackedTile parts = packed_parts(plan, tile, (size_t)positions->count);
    positions->origin_x = tile->x, positions->origin_y = tile->y;
    positions->byte_cells = parts.cells;
    positions->low = 0, positions->high = make_cell(tile->span_x, tile->span_y);
    if (locator->precision == FIXED_FRACTION)
        positions->fractions = (const Fractions *)parts.fixed;
    else if (locator->precision != NO_FRACTION)
        locator->kernels->unpack(&parts, locator->precision, positions);
}
