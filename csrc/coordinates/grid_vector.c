// The kernels of grid_scalar.c, a vector at a time.
#include "coordinates/locate_vector.h"

enum { DOUBLE_LANES = LANES / 2 };

static void blend_nodes(const GridSegment *segment, GridLines *restrict lines) {
    static const double lane_numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const vd zero = vd_set(0);
    vd numbers = vd_load(lane_numbers);
    for (int i = 0; i < segment->count; i += DOUBLE_LANES) {
        const vd lead = vd_add(vd_set(segment->lead), vd_mul(numbers, vd_set(segment->gaps)));
        const vd share = vd_mul(lead, vd_set(segment->per_extent));
        const vd own_place[LINE_TERMS] = {vd_add(vd_set(segment->column), numbers), vd_set(segment->anchor), zero,
                                          vd_set(1)};
        UNROLL for (int term = 0; term < LINE_TERMS; term++) {
            const vd left = vd_set(segment->left[term]), rise = vd_sub(vd_set(segment->right[term]), left);
            vd value = vd_if_equal(share, zero, left, vd_add(left, vd_mul(share, rise)));
            if (segment->relative)
                value = vd_add(value, own_place[term]);
            if (segment->in_fixed_point)
                value = vd_floor(vd_add(vd_mul(value, vd_set(65536)), vd_set(0.5)));
            vd_store(lines->terms[term] + segment->first + i, value);
        }
        numbers = vd_add(numbers, vd_set(DOUBLE_LANES));
    }
}

// Rows are stored in order, so what one writes beyond its end is overwritten by the next.
INLINE void follow_axis(GridRows rows, int axis, Precision precision, double *values) {
    const double *starts = rows.lines->terms[START_X + axis], *slopes = rows.lines->terms[SLOPE_X + axis];
    for (ptrdiff_t row = 0; row < rows.height; row++) {
        const ptrdiff_t steps = rows.first_step + row;
        const vd distance = vd_set((double)steps);
        for (ptrdiff_t column = 0; column < rows.width; column += DOUBLE_LANES) {
            vd value = vd_load(starts + column);
            if (steps)
                value = vd_add(value, vd_mul(distance, vd_load(slopes + column)));
            value = precision == FIXED_FRACTION ? vd_mul(value, vd_set(0x1p-16)) : snap(value, precision);
            vd_store(values + rows.first_pixel + row * rows.width + column, value);
        }
    }
}

static void follow_lines(const GridRows *rows, Precision precision, double *x, double *y) {
    for (int axis = 0; axis < 2; axis++) {
        double *values = axis ? y : x;
        switch (precision) {
        case NO_FRACTION: follow_axis(*rows, axis, NO_FRACTION, values); break;
        case FIXED_FRACTION: follow_axis(*rows, axis, FIXED_FRACTION, values); break;
        default: follow_axis(*rows, axis, FLOAT_FRACTION, values); // which snaps as DOUBLE_FRACTION does
        }
    }
}

INLINE vi load_term(const GridLines *lines, int term, int column) {
    const double *values = lines->terms[term] + column;
    return vd_whole_to_int(vd_load(values), vd_load(values + DOUBLE_LANES));
}

// Columns go from right to left, so what the last ones write beyond a row's end is overwritten by the first.
static Bounds step_lines(const GridRows *given, PositionStore *store) {
    const GridRows rows = *given;
    LaneBounds bounds = no_bounds();
    for (int column = (rows.width - 1) / LANES * LANES; column >= 0; column -= LANES) {
        const vi slope_x = load_term(rows.lines, SLOPE_X, column), slope_y = load_term(rows.lines, SLOPE_Y, column);
        vi x = vi_add32(load_term(rows.lines, START_X, column), vi_mul32(slope_x, vi_set32(rows.first_step)));
        vi y = vi_add32(load_term(rows.lines, START_Y, column), vi_mul32(slope_y, vi_set32(rows.first_step)));
        const int first = rows.first_pixel + column;
        vi cells = store_fixed(x, y, first, store);
        include_cells(&bounds, cells); // the ends of a line bound it
        for (int row = 1; row < rows.height; row++) {
            x = vi_add32(x, slope_x);
            y = vi_add32(y, slope_y);
            cells = store_fixed(x, y, first + row * rows.width, store);
        }
        include_cells(&bounds, cells);
    }
    return merge_lanes(bounds);
}

INSTALLER(grid, ISA) {
    CoordinateKernels *kernels = &coordinate_kernels[isa];
    kernels->blend_nodes = blend_nodes;
    kernels->follow_lines = follow_lines;
    kernels->step_lines = step_lines;
}
