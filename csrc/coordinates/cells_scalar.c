// The kernels that change the form of cells. The vector ones give the same taps, though their groups may be wider.
#include "coordinates/kernels.h"

static Cell clamp_cell(Cell cell, Bounds bounds) {
    return make_cell(clamp(cell_x(cell), cell_x(bounds.low), cell_x(bounds.high)),
                     clamp(cell_y(cell), cell_y(bounds.low), cell_y(bounds.high)));
}

static void mark_cells(const Cell *cells, int count, Bounds bounds, PixelSet *within) {
    *within = (PixelSet){0};
    for (int i = 0; i < count; i++)
        if (clamp_cell(cells[i], bounds) == cells[i])
            add_pixel(within, i);
}

static void cells_to_offsets(const Cell *cells, int count, Bounds bounds, bool clamps, int32_t pixel_stride,
                             int32_t row_stride, int32_t *offsets) {
    (void)clamps; // clamping changes no cell that lies within the bounds
    for (int i = 0; i < count; i++) {
        const Bounds from_low = {.low = bounds.low, .high = clamp_cell(cells[i], bounds)};
        offsets[i] = span_x(from_low) * pixel_stride + span_y(from_low) * row_stride;
    }
}

enum { WINDOW_BYTES = 16 };

static int32_t offset_of(const uint8_t corner[2], Cell strides) {
    return corner[0] * cell_x(strides) + corner[1] * cell_y(strides);
}

static Cell find_groups(const Grouping *grouping, GroupStore *store) {
    const int width = grouping->width, count = width * grouping->height, group = WINDOW_BYTES / grouping->lane_bytes;
    for (int pixel = 0; pixel < count; pixel++) {
        const Bounds from_low = {.low = grouping->bounds.low,
                                 .high = clamp_cell(grouping->cells[pixel], grouping->bounds)};
        uint8_t *place = store->places + 2 * place_index(pixel / width, pixel % width, width);
        place[0] = (uint8_t)span_x(from_low);
        place[1] = (uint8_t)span_y(from_low);
    }
    int64_t farthest[2] = {0, 0};
    for (int first = 0; first < count; first += group) {
        uint8_t *places = store->places + 2 * first, corner[2] = {UINT8_MAX, UINT8_MAX};
        for (int i = 0; i < 2 * group; i++)
            corner[i % 2] = (uint8_t)min_of(corner[i % 2], places[i]);
        for (int i = 0; i < 2 * group; i++) {
            places[i] -= corner[i % 2];
            farthest[i % 2] = max_of(farthest[i % 2], places[i]);
        }
        for (int i = first; i < first + group; i += BLOCK_WIDTH)
            store->corner_offsets[corner_index(i)] = offset_of(corner, grouping->strides);
    }
    return make_cell(farthest[0], farthest[1]);
}

static void corners_to_offsets(const uint8_t *corners, int count, Cell strides, int32_t *corner_offsets) {
    for (int i = 0; i < count; i += BLOCK_WIDTH)
        corner_offsets[corner_index(i)] = offset_of(corners + i / BLOCK_PIXELS * 2, strides);
}

static void groups_to_cells(const ReadyGroups *groups, int width, int height, Cell *cells) {
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column++)
            cells[row * width + column] = cell_in_groups(groups, place_index(row, column, width));
}

INSTALLER(cells, scalar) {
    CoordinateKernels *kernels = &coordinate_kernels[isa];
    kernels->mark_cells = mark_cells;
    kernels->cells_to_offsets = cells_to_offsets;
    kernels->window_bytes = WINDOW_BYTES;
    kernels->find_groups = find_groups;
    kernels->corners_to_offsets = corners_to_offsets;
    kernels->groups_to_cells = groups_to_cells;
}
