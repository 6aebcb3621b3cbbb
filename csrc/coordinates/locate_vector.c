// The kernels of locate_scalar.c, a vector at a time.
#include "coordinates/locate_vector.h"

static Bounds bound_cells(const Cell *cells, int count) {
    assert(count >= LANES);
    LaneBounds bounds = no_bounds();
    for (int i = 0; i < count; i += LANES)
        include_cells(&bounds, vi_load(cells + min_of(i, count - LANES)));
    return merge_lanes(bounds);
}

// Stores and returns the cells of whole coordinates.
INLINE vi store_whole(vi x, vi y, ptrdiff_t i, PositionStore *store) {
    static const uint8_t pair_up[16] = {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
    const vi cells = vi_shuffle(vi_pack_i16(x, y), vi_repeat_quad(pair_up));
    vi_store(store->cells + i, cells);
    return cells;
}

// floor(x + 1/2) = (floor(2x) + 1) >> 1, which rounds nothing.
INLINE vi nearest_from_doubled(vi doubled) { return vi_shift_signed32(vi_add32(doubled, vi_set32(1)), 1); }

// ---- Floats

// With `positive`, a cheaper conversion gives the same for every x whose cell is above zero, and no such cell
// otherwise.
INLINE vi split_float(vf x, Precision precision, bool positive, float *fractions) {
    const float just_under_half = 0x1.fffffep-2f; // a half would round the float below it up to 1
    if (precision == FLOAT_FRACTION) {
        vf_store(fractions, vf_sub(x, vf_floor(x)));
        return vf_floor_to_int(x);
    }
    if (precision == FIXED_FRACTION)
        return positive ? vf_truncate_to_int(vf_mul(x, vf_set(65536))) : vf_floor_to_int(vf_mul(x, vf_set(65536)));
    return positive ? vf_truncate_to_int(vf_add(x, vf_set(just_under_half)))
                    : nearest_from_doubled(vf_floor_to_int(vf_add(x, x)));
}

// A step of one row, whose coordinates begin at `xs` and `ys`, and whose first pixel is number `first`.
INLINE void split_float_step(const uint8_t *xs, const uint8_t *ys, ptrdiff_t first, Precision precision, bool paired,
                             bool positive, LaneBounds *bounds, PositionStore *store) {
    UNROLL for (ptrdiff_t k = 0; k < PIXEL_STEP; k += LANES) {
        const ptrdiff_t i = first + k;
        vi both[2];
        if (paired) {
            vi_load_interleaved(xs + 8 * k, 2, 4, both);
        } else {
            both[0] = vi_load(xs + 4 * k);
            both[1] = vi_load(ys + 4 * k);
        }
        const vi x = split_float(vf_from_bits(both[0]), precision, positive, store->fractions.floats.x + i);
        const vi y = split_float(vf_from_bits(both[1]), precision, positive, store->fractions.floats.y + i);
        include_cells(bounds, precision == FIXED_FRACTION ? store_fixed(x, y, i, store) : store_whole(x, y, i, store));
    }
}

INLINE Bounds split_float_rows(FloatMaps maps, Precision precision, bool paired, bool positive, PositionStore *store) {
    const ptrdiff_t last = maps.width - PIXEL_STEP, pixel_bytes = paired ? 8 : 4;
    LaneBounds bounds = no_bounds();
    for (ptrdiff_t row = 0; row < maps.height; row++) {
        const uint8_t *xs = maps.x + row * maps.x_stride, *ys = paired ? xs : maps.y + row * maps.y_stride;
        for (ptrdiff_t column = 0;; column = min_of(column + PIXEL_STEP, last)) {
            split_float_step(xs + pixel_bytes * column, ys + pixel_bytes * column, row * maps.width + column, precision,
                             paired, positive, &bounds, store);
            if (column == last)
                break;
        }
    }
    return merge_lanes(bounds);
}

// A guess from two opposite corners, which the bounds then confirm.
INLINE bool looks_positive(const FloatMaps *maps) {
    const uint8_t *y = maps->y ? maps->y : maps->x + 4;
    const ptrdiff_t last_column = (maps->width - 1) * (maps->y ? 4 : 8), last_row = maps->height - 1;
    return load_number(maps->x, PYACL_F32) > 2 && load_number(y, PYACL_F32) > 2 &&
           load_number(maps->x + last_row * maps->x_stride + last_column, PYACL_F32) > 2 &&
           load_number(y + last_row * maps->y_stride + last_column, PYACL_F32) > 2;
}

INLINE Bounds split_floats_with(const FloatMaps *maps, Precision precision, bool paired, PositionStore *store) {
    if (precision != FLOAT_FRACTION && looks_positive(maps)) {
        const Bounds bounds = split_float_rows(*maps, precision, paired, true, store);
        if (cell_x(bounds.low) > 0 && cell_y(bounds.low) > 0)
            return bounds;
    }
    return split_float_rows(*maps, precision, paired, false, store);
}

INLINE Bounds split_floats_as(const FloatMaps *maps, Precision precision, PositionStore *store) {
    return maps->y ? split_floats_with(maps, precision, false, store) : split_floats_with(maps, precision, true, store);
}

static Bounds split_floats(const FloatMaps *maps, Precision precision, PositionStore *store) {
    assert(maps->width >= PIXEL_STEP && precision != DOUBLE_FRACTION);
    switch (precision) {
    case NO_FRACTION: return split_floats_as(maps, NO_FRACTION, store);
    case FIXED_FRACTION: return split_floats_as(maps, FIXED_FRACTION, store);
    default: return split_floats_as(maps, FLOAT_FRACTION, store);
    }
}

// ---- Doubles

// Splits LANES doubles, and stores their fractions at `floats` or `doubles`.
INLINE vi split_double(const double *values, Precision precision, float *floats, double *doubles) {
    vd whole[2], fraction[2];
    UNROLL for (int half = 0; half < 2; half++) {
        const vd x = vd_load(values + half * LANES / 2);
        whole[half] =
            vd_floor(precision >= FLOAT_FRACTION ? x : vd_mul(x, vd_set(precision == NO_FRACTION ? 2 : 65536)));
        fraction[half] = vd_sub(x, whole[half]);
        if (precision == DOUBLE_FRACTION)
            vd_store(doubles + half * LANES / 2, fraction[half]);
    }
    if (precision == FLOAT_FRACTION)
        vf_store(floats, vf_from_doubles(fraction[0], fraction[1]));
    const vi floored = vd_whole_to_int(whole[0], whole[1]);
    return precision == NO_FRACTION ? nearest_from_doubled(floored) : floored;
}

INLINE Bounds split_doubles_as(const double *all_x, const double *all_y, int count, Precision precision,
                               PositionStore *store) {
    FractionStore *fractions = &store->fractions;
    LaneBounds bounds = no_bounds();
    for (int i = 0; i < count; i += LANES) {
        const vi x = split_double(all_x + i, precision, fractions->floats.x + i, fractions->doubles.x + i);
        const vi y = split_double(all_y + i, precision, fractions->floats.y + i, fractions->doubles.y + i);
        include_cells(&bounds, precision == FIXED_FRACTION ? store_fixed(x, y, i, store) : store_whole(x, y, i, store));
    }
    return merge_lanes(bounds);
}

static Bounds split_doubles(const double *x, const double *y, int count, Precision precision, PositionStore *store) {
    assert(count % PIXEL_STEP == 0);
    switch (precision) {
    case NO_FRACTION: return split_doubles_as(x, y, count, NO_FRACTION, store);
    case FIXED_FRACTION: return split_doubles_as(x, y, count, FIXED_FRACTION, store);
    case FLOAT_FRACTION: return split_doubles_as(x, y, count, FLOAT_FRACTION, store);
    default: return split_doubles_as(x, y, count, DOUBLE_FRACTION, store);
    }
}

// ---- Matrices. Rows are stored in order, so what one writes beyond its end is overwritten by the next.

INLINE vf float_fraction(vi sum) { return vf_mul(vf_from_int(vi_and(sum, vi_set32(0x7FFFFF80))), vf_set(0x1p-31f)); }

INLINE void add_terms_with(AffineTile tile, Precision precision, PositionStore *store) {
    const ColumnTerms *columns = tile.columns;
    for (ptrdiff_t row = 0; row < tile.height; row++) {
        const AffineTerm start =
            split_term(tile.anchor.x + tile.rows[row].x, tile.anchor.y + tile.rows[row].y, precision);
        const vi row_cell = vi_set32(start.cell);
        const vi row_x = vi_set32((int32_t)start.fraction_x), row_y = vi_set32((int32_t)start.fraction_y);
        for (ptrdiff_t column = 0; column < tile.width; column += LANES) {
            const ptrdiff_t i = row * tile.width + column, at = tile.first_column + column;
            const vi column_x = vi_load(columns->fraction_x + at);
            const vi cells = vi_add16(row_cell, vi_load(columns->cells + at));
            if (precision == FIXED_FRACTION) {
                vi_store(store->fractions.fixed + i, vi_add16(row_x, column_x));
                vi_store(store->cells + i, vi_add_carry16(cells, column_x, row_x));
                continue;
            }
            const vi x = vi_add32(row_x, column_x), y = vi_add32(row_y, vi_load(columns->fraction_y + at));
            const vi carries = vi_shift_right16(vi_join_halves(vi_shift_right32(x, 16), y), 15);
            vi_store(store->cells + i, vi_add16(cells, carries));
            if (precision == FLOAT_FRACTION) {
                vf_store(store->fractions.floats.x + i, float_fraction(x));
                vf_store(store->fractions.floats.y + i, float_fraction(y));
            }
        }
    }
}

// Whole tiles get a loop of constant length.
INLINE void add_terms_as(const AffineTile *tile, Precision precision, PositionStore *store) {
    const AffineTile whole = {.anchor = tile->anchor,
                              .rows = tile->rows,
                              .columns = tile->columns,
                              .width = ANCHOR_SPACING,
                              .height = tile->height};
    if (tile->width == ANCHOR_SPACING)
        add_terms_with(whole, precision, store);
    else
        add_terms_with(*tile, precision, store);
}

static void add_terms(const AffineTile *tile, Precision precision, PositionStore *store) {
    assert(tile->first_column + tile->width <= ANCHOR_SPACING && precision != DOUBLE_FRACTION);
    switch (precision) {
    case NO_FRACTION: add_terms_as(tile, NO_FRACTION, store); break;
    case FIXED_FRACTION: add_terms_as(tile, FIXED_FRACTION, store); break;
    default: add_terms_as(tile, FLOAT_FRACTION, store);
    }
}

static Bounds follow_rays(const Ray *rays, int first_column, int width, int height, PositionStore *store) {
    assert(first_column + width <= ANCHOR_SPACING);
    // Lanes beyond a row repeat its last column, which leaves the bounds as they are.
    vf columns[ANCHOR_SPACING / LANES];
    for (int column = 0; column < width; column += LANES) {
        const vi numbers = vi_add32(vi_lane_numbers(), vi_set32(first_column + column));
        columns[column / LANES] = vf_from_int(vi_min32(numbers, vi_set32(first_column + width - 1)));
    }
    LaneBounds bounds = no_bounds();
    for (int row = 0; row < height; row++) {
        const Ray ray = rays[row];
        for (int k = 0; k * LANES < width; k++) {
            const vf reach = vf_div(columns[k], vf_add(vf_set(1), vf_mul(vf_set(ray.tilt), columns[k])));
            const vi x = vi_add32(vi_set32(ray.x), vf_round_to_int(vf_mul(vf_set(ray.slope_x), reach)));
            const vi y = vi_add32(vi_set32(ray.y), vf_round_to_int(vf_mul(vf_set(ray.slope_y), reach)));
            include_cells(&bounds, store_fixed(x, y, row * width + k * LANES, store));
        }
    }
    return merge_lanes(bounds);
}

INLINE void project_as(const double *m, double u, double v, int width, int height, Precision precision, double *x,
                       double *y) {
    static const double lane_numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const vd a = vd_set(m[0]), d = vd_set(m[3]), g = vd_set(m[6]);
    for (ptrdiff_t row = 0; row < height; row++) {
        const double down = v + (double)row;
        const vd row_x = vd_set(m[1] * down + m[2]), row_y = vd_set(m[4] * down + m[5]);
        const vd row_depth = vd_set(m[7] * down + m[8]);
        vd across = vd_add(vd_set(u), vd_load(lane_numbers));
        for (ptrdiff_t i = row * width; i < (row + 1) * width; i += LANES / 2) {
            const vd scale = vd_div(vd_set(1), vd_add(vd_mul(g, across), row_depth));
            vd_store(x + i, snap(vd_mul(vd_add(vd_mul(a, across), row_x), scale), precision));
            vd_store(y + i, snap(vd_mul(vd_add(vd_mul(d, across), row_y), scale), precision));
            across = vd_add(across, vd_set(LANES / 2));
        }
    }
}

static void project(const double m[9], double u, double v, int width, int height, Precision precision, double *x,
                    double *y) {
    switch (precision) {
    case NO_FRACTION: project_as(m, u, v, width, height, NO_FRACTION, x, y); break;
    case FIXED_FRACTION: project_as(m, u, v, width, height, FIXED_FRACTION, x, y); break;
    default: project_as(m, u, v, width, height, FLOAT_FRACTION, x, y); // which snaps as DOUBLE_FRACTION does
    }
}

// What a row of a matrix makes of each column of a tile. Columns beyond it repeat the last, which keeps the bounds.
typedef struct {
    vd terms[2 * ANCHOR_SPACING / LANES];
} ColumnProducts;

INLINE void multiply_columns(double factor, Region tile, ColumnProducts *products) {
    double terms[ANCHOR_SPACING];
    for (int column = 0; column < ANCHOR_SPACING; column++)
        terms[column] = factor * ((double)tile.x + (column < (int)tile.width ? column : (int)tile.width - 1));
    memcpy(products->terms, terms, sizeof terms);
}

// Snapping changes only fractions that are next to 0 or 1, so it is enough to watch for those.
static bool project_to_cells(const double m[9], Region tile, PositionStore *store, Bounds *bounds) {
    assert(tile.width <= ANCHOR_SPACING);
    ColumnProducts columns[3];
    UNROLL for (int axis = 0; axis < 3; axis++) multiply_columns(m[3 * axis], tile, &columns[axis]);
    LaneBounds cells = no_bounds();
    vi least = vf_bits(vf_set(1)), most = vi_set32(0); // fractions are in the order of their bits
    for (ptrdiff_t row = 0; row < tile.height; row++) {
        vd starts[3];
        UNROLL for (int axis = 0; axis < 3; axis++) starts[axis] =
            vd_set(m[3 * axis + 1] * (double)(tile.y + row) + m[3 * axis + 2]);
        for (ptrdiff_t k = 0; k * LANES < tile.width; k++) {
            const ptrdiff_t i = row * tile.width + k * LANES;
            vd scales[2];
            UNROLL for (int half = 0; half < 2; half++) scales[half] =
                vd_div(vd_set(1), vd_add(columns[2].terms[2 * k + half], starts[2]));
            vi whole[2];
            UNROLL for (int axis = 0; axis < 2; axis++) {
                double values[LANES];
                UNROLL for (int half = 0; half < 2; half++)
                    vd_store(values + half * LANES / 2,
                             vd_mul(vd_add(columns[axis].terms[2 * k + half], starts[axis]), scales[half]));
                float *fractions = (axis ? store->fractions.floats.y : store->fractions.floats.x) + i;
                whole[axis] = split_double(values, FLOAT_FRACTION, fractions, NULL);
                least = vi_min32(least, vi_load(fractions));
                most = vi_max32(most, vi_load(fractions));
            }
            include_cells(&cells, store_whole(whole[0], whole[1], i, store));
        }
    }
    *bounds = merge_lanes(cells);
    const vi lowest_safe = vf_bits(vf_set(2 * (float)SNAP_DISTANCE)), highest_safe = vf_bits(vf_set(0x1.fffffep-1f));
    return !(vm_bits(vi_greater32(lowest_safe, least)) | vm_bits(vi_greater32(most, highest_safe)));
}

// ---- Plans

static void unpack_fractions(const PackedFractions *given, int count, Precision precision, FractionStore *fractions) {
    const PackedFractions packed = *given;
    if (precision == DOUBLE_FRACTION || packed.finest) {
        coordinate_kernels[SCALAR_ISA].unpack_fractions(given, count, precision, fractions);
        return;
    }
    const vi low_half = vi_set32(0xFFFF);
    for (int i = 0; i < count; i += LANES) {
        const vi fixed = vi_load(packed.fixed + i);
        const vi fine = packed.fine ? vi_load_u8_as16(packed.fine + 2 * i) : vi_set32(0);
        const vi x = vi_or(vi_shift_left32(vi_and(fixed, low_half), 8), vi_and(fine, low_half));
        const vi y = vi_or(vi_shift_left32(vi_shift_right32(fixed, 16), 8), vi_shift_right32(fine, 16));
        vf_store(fractions->floats.x + i, vf_mul(vf_from_int(x), vf_set(0x1p-24f)));
        vf_store(fractions->floats.y + i, vf_mul(vf_from_int(y), vf_set(0x1p-24f)));
    }
}

INSTALLER(locate, ISA) {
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
