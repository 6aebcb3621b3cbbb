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

static int32_t offset_of(int x, int y, Cell strides) { return x * cell_x(strides) + y * cell_y(strides); }

// The inverse of place_index, for the clamped cell.
static Cell cell_at_place(const Grouping *grouping, int place) {
    const int width = grouping->width, in_rows = place % (2 * width);
    const int row = place / (2 * width) * 2 + in_rows / BLOCK_WIDTH % 2;
    const int column = in_rows / BLOCK_PIXELS * BLOCK_WIDTH + in_rows % BLOCK_WIDTH;
    return clamp_cell(grouping->cells[row * width + column], grouping->bounds);
}

static Cell find_groups(const Grouping *grouping, GroupStore *store) {
    const int count = grouping->width * grouping->height, group = WINDOW_BYTES / grouping->lane_bytes;
    int64_t farthest_x = 0, farthest_y = 0;
    for (int first = 0; first < count; first += group) {
        Cell corner = grouping->bounds.high;
        for (int i = first; i < first + group; i++) {
            const Cell cell = cell_at_place(grouping, i);
            corner = make_cell(min_of(cell_x(corner), cell_x(cell)), min_of(cell_y(corner), cell_y(cell)));
        }
        const Bounds to_corner = {.low = grouping->bounds.low, .high = corner};
        for (int i = first; i < first + group; i++) {
            const Bounds from_corner = {.low = corner, .high = cell_at_place(grouping, i)};
            uint8_t *place = store->places + 2 * i;
            place[0] = (uint8_t)min_of(span_x(from_corner), UINT8_MAX);
            place[1] = (uint8_t)min_of(span_y(from_corner), UINT8_MAX);
            farthest_x = max_of(farthest_x, place[0]);
            farthest_y = max_of(farthest_y, place[1]);
            store->corner_offsets[corner_index(i)] = offset_of(span_x(to_corner), span_y(to_corner), grouping->strides);
        }
    }
    return make_cell(farthest_x, farthest_y);
}

static void corners_to_offsets(const uint8_t *corners, int count, Cell strides, int32_t *corner_offsets) {
    for (int i = 0; i < count; i += BLOCK_WIDTH) {
        const uint8_t *corner = corners + i / BLOCK_PIXELS * 2;
        corner_offsets[corner_index(i)] = offset_of(corner[0], corner[1], strides);
    }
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
