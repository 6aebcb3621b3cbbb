// The kernels of coarse maps. The vector ones give the same values.
#include "coordinates/split.h"

static void blend_nodes(const GridSegment *segment, GridLines *lines) {
    for (int i = 0; i < segment->count; i++) {
        const double share = (segment->lead + i * segment->gaps) * segment->per_extent;
        const double own_place[LINE_TERMS] = {
            [START_X] = segment->column + i, [START_Y] = segment->anchor, [SLOPE_Y] = 1};
        for (int term = 0; term < LINE_TERMS; term++) {
            const double left = segment->left[term];
            double value = share == 0 ? left : left + share * (segment->right[term] - left);
            if (segment->relative)
                value += own_place[term];
            lines->terms[term][segment->first + i] = segment->in_fixed_point ? floor(value * 65536 + 0.5) : value;
        }
    }
}

static double point_on_line(const GridRows *rows, int axis, int row, int column) {
    const double start = rows->lines->terms[START_X + axis][column], slope = rows->lines->terms[SLOPE_X + axis][column];
    const int steps = rows->first_step + row;
    return steps ? start + steps * slope : start;
}

static void follow_lines(const GridRows *rows, Precision precision, double *x, double *y) {
    for (int axis = 0; axis < 2; axis++) {
        double *values = (axis ? y : x) + rows->first_pixel;
        for (int row = 0; row < rows->height; row++) {
            for (int column = 0; column < rows->width; column++) {
                const double value = point_on_line(rows, axis, row, column);
                values[row * rows->width + column] =
                    precision == FIXED_FRACTION ? value * 0x1p-16 : snapped(value, precision);
            }
        }
    }
}

static Bounds step_lines(const GridRows *rows, PositionStore *store) {
    for (int row = 0; row < rows->height; row++) {
        for (int column = 0; column < rows->width; column++) {
            const int pixel = rows->first_pixel + row * rows->width + column;
            const int32_t x = (int32_t)point_on_line(rows, 0, row, column);
            const int32_t y = (int32_t)point_on_line(rows, 1, row, column);
            store->cells[pixel] = make_cell(x >> 16, y >> 16);
            store->fractions.fixed[pixel] = (uint32_t)make_cell(x, y);
        }
    }
    return coordinate_kernels[SCALAR_ISA].bound_cells(store->cells + rows->first_pixel, rows->width * rows->height);
}

INSTALLER(grid, scalar) {
    CoordinateKernels *kernels = &coordinate_kernels[isa];
    kernels->blend_nodes = blend_nodes;
    kernels->follow_lines = follow_lines;
    kernels->step_lines = step_lines;
}
