// The kernels that make cells and fractions. The vector ones give the same values.
#include "coordinates/split.h"

CoordinateKernels coordinate_kernels[MAX_ISAS];

static Bounds bound_cells(const Cell *cells, int count) {
    Bounds bounds = {.low = cells[0], .high = cells[0]};
    for (int i = 1; i < count; i++) {
        const int x = cell_x(cells[i]), y = cell_y(cells[i]);
        bounds.low = make_cell(min_of(cell_x(bounds.low), x), min_of(cell_y(bounds.low), y));
        bounds.high = make_cell(max_of(cell_x(bounds.high), x), max_of(cell_y(bounds.high), y));
    }
    return bounds;
}

static void split_and_saturate(double x, double y, Precision precision, int pixel, PositionStore *store) {
    split_pixel(x, y, precision, 0, 0, pixel, store);
    store->cells[pixel] =
        make_cell(clamp(store->wide_x[pixel], INT16_MIN, INT16_MAX), clamp(store->wide_y[pixel], INT16_MIN, INT16_MAX));
}

static Bounds split_floats(const FloatMaps *maps, Precision precision, PositionStore *store) {
    for (int row = 0; row < maps->height; row++) {
        for (int column = 0; column < maps->width; column++) {
            const uint8_t *x = maps->x + row * maps->x_stride + column * (maps->y ? 4 : 8);
            const uint8_t *y = maps->y ? maps->y + row * maps->y_stride + column * 4 : x + 4;
            split_and_saturate(load_number(x, PYACL_F32), load_number(y, PYACL_F32), precision,
                               row * maps->width + column, store);
        }
    }
    return bound_cells(store->cells, maps->width * maps->height);
}

static Bounds split_doubles(const double *x, const double *y, int count, Precision precision, PositionStore *store) {
    for (int i = 0; i < count; i++)
        split_and_saturate(x[i], y[i], precision, i, store);
    return bound_cells(store->cells, count);
}

static Bounds follow_rays(const Ray *rays, int first_column, int width, int height, PositionStore *store) {
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            const FixedPoint point = point_on_ray(&rays[row], first_column + column);
            store->cells[row * width + column] = make_cell(point.x >> 16, point.y >> 16);
            store->fractions.fixed[row * width + column] = (uint32_t)make_cell(point.x, point.y);
        }
    }
    return bound_cells(store->cells, width * height);
}

// The top 24 bits of a fraction of FIXED_BITS.
static float float_fraction(uint32_t sum) { return (float)(sum & 0x7FFFFF80) * 0x1p-31f; }

static void add_terms(const AffineTile *tile, Precision precision, PositionStore *store) {
    const ColumnTerms *columns = tile->columns;
    const int bits = precision == FIXED_FRACTION ? 16 : FIXED_BITS;
    for (int row = 0; row < tile->height; row++) {
        const AffineTerm start =
            split_term(tile->anchor.x + tile->rows[row].x, tile->anchor.y + tile->rows[row].y, precision);
        for (int column = 0; column < tile->width; column++) {
            const int pixel = row * tile->width + column, at = tile->first_column + column;
            uint32_t x, y; // the sums of the fractions
            if (precision == FIXED_FRACTION) {
                x = (start.fraction_x & 0xFFFF) + (columns->fraction_x[at] & 0xFFFF);
                y = (start.fraction_x >> 16) + (columns->fraction_x[at] >> 16);
                store->fractions.fixed[pixel] = (uint32_t)make_cell(x, y);
            } else {
                x = start.fraction_x + columns->fraction_x[at];
                y = start.fraction_y + columns->fraction_y[at];
                store->fractions.floats.x[pixel] = float_fraction(x);
                store->fractions.floats.y[pixel] = float_fraction(y);
            }
            store->cells[pixel] = make_cell(cell_x(start.cell) + cell_x(columns->cells[at]) + (int)(x >> bits),
                                            cell_y(start.cell) + cell_y(columns->cells[at]) + (int)(y >> bits));
        }
    }
}

static void project(const double m[9], double u, double v, int width, int height, Precision precision, double *x,
                    double *y) {
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            const double across = u + column, down = v + row;
            const double scale = 1 / (m[6] * across + (m[7] * down + m[8]));
            x[row * width + column] = snapped((m[0] * across + (m[1] * down + m[2])) * scale, precision);
            y[row * width + column] = snapped((m[3] * across + (m[4] * down + m[5])) * scale, precision);
        }
    }
}

static bool project_to_cells(const double m[9], Region tile, PositionStore *store, Bounds *bounds) {
    for (int row = 0; row < tile.height; row++) {
        double x[ANCHOR_SPACING], y[ANCHOR_SPACING];
        project(m, (double)tile.x, (double)(tile.y + row), (int)tile.width, 1, FLOAT_FRACTION, x, y);
        for (int column = 0; column < tile.width; column++)
            split_and_saturate(x[column], y[column], FLOAT_FRACTION, row * (int)tile.width + column, store);
    }
    *bounds = bound_cells(store->cells, (int)(tile.width * tile.height));
    return true;
}

static void unpack_fractions(const PackedFractions *given, int count, Precision precision,
                             FractionStore *restrict fractions) {
    const PackedFractions packed = *given;
    for (int i = 0; i < count; i++) {
        const double x = packed_fraction(&packed, i, 0), y = packed_fraction(&packed, i, 1);
        if (precision == FLOAT_FRACTION) {
            fractions->floats.x[i] = (float)x;
            fractions->floats.y[i] = (float)y;
        } else {
            fractions->doubles.x[i] = x;
            fractions->doubles.y[i] = y;
        }
    }
}

INSTALLER(locate, scalar) {
    CoordinateKernels *kernels = &coordinate_kernels[isa];
    kernels->split_floats = split_floats;
    kernels->split_doubles = split_doubles;
    kernels->follow_rays = follow_rays;
    kernels->add_terms = add_terms;
    kernels->project = project;
    kernels->project_to_cells = project_to_cells;
    kernels->unpack_fractions = unpack_fractions;
    kernels->bound_cells = bound_cells;
}
