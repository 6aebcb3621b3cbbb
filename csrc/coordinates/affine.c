// An affine coordinate a*u + b*v + c is summed in fixed point, from three terms that are rounded separately:
//
//     a*u0  +  (b*v + c)  +  a*(u - u0)        where u0 is u rounded down to an anchor
//     anchor   row           column
#include "base/routes.h"
#include "coordinates/matrices.h"

#define ONE ((int64_t)1 << FIXED_BITS)
#define TERM_LIMIT 0x1p30 // a row of a tile with a larger term is computed in doubles instead

INLINE int64_t to_fixed(double term) { return llrint(term * (double)ONE); }

// Half of the last place that is kept, since fractions are then cut. Nearest adds a half and the snap distance.
INLINE int64_t bias(Precision precision) {
    if (precision == NO_FRACTION)
        return ONE / 2 + (int64_t)(SNAP_DISTANCE * (double)ONE);
    return precision == FIXED_FRACTION ? ONE >> 17 : ONE >> 25;
}

// FIXED_FRACTION keeps 16 bits of the column's term, and of the other two together.
INLINE int64_t cut(int64_t term, Precision precision) {
    return precision == FIXED_FRACTION ? term & -(ONE >> 16) : term;
}

INLINE bool terms_fit(const double *m, int64_t anchor, int64_t v) {
    const double farthest = (double)anchor + ANCHOR_SPACING;
    return fabs(m[0]) * farthest < TERM_LIMIT && fabs(m[1] * (double)v + m[2]) < TERM_LIMIT &&
           fabs(m[3]) * farthest < TERM_LIMIT && fabs(m[4] * (double)v + m[5]) < TERM_LIMIT;
}

INLINE FixedPoint anchor_term(const double *m, int64_t anchor, Precision precision) {
    return (FixedPoint){.x = to_fixed(m[0] * (double)anchor) + bias(precision),
                        .y = to_fixed(m[3] * (double)anchor) + bias(precision)};
}

INLINE FixedPoint row_term(const double *m, int64_t v) {
    return (FixedPoint){.x = to_fixed(m[1] * (double)v + m[2]), .y = to_fixed(m[4] * (double)v + m[5])};
}

INLINE FixedPoint column_term(const double *m, int column, Precision precision) {
    const int64_t rounding = precision == FIXED_FRACTION ? bias(precision) : 0;
    return (FixedPoint){.x = cut(to_fixed(m[0] * column) + rounding, precision),
                        .y = cut(to_fixed(m[3] * column) + rounding, precision)};
}

INLINE FixedPoint row_start(FixedPoint anchor, FixedPoint row, Precision precision) {
    return (FixedPoint){.x = cut(anchor.x + row.x, precision), .y = cut(anchor.y + row.y, precision)};
}

INLINE void update_cache(const double *m, Region tile, Precision precision, AffineCache *cache) {
    if (cache->matrix != m) {
        cache->matrix = m;
        cache->row_count = cache->column_count = 0;
    }
    const int columns = (int)min_of(tile.x % ANCHOR_SPACING + round_up(tile.width, PIXEL_STEP), ANCHOR_SPACING);
    for (int i = cache->column_count; i < columns; i++) {
        const FixedPoint point = column_term(m, i, precision);
        const AffineTerm term = split_term(point.x, point.y, precision);
        cache->columns.cells[i] = term.cell;
        cache->columns.fraction_x[i] = term.fraction_x;
        cache->columns.fraction_y[i] = term.fraction_y;
    }
    cache->column_count = (int)max_of(cache->column_count, columns);
    if (cache->row_count < tile.height || cache->first_row != tile.y) {
        for (int i = 0; i < tile.height; i++)
            cache->rows[i] = row_term(m, tile.y + i);
        cache->first_row = tile.y;
        cache->row_count = (int)tile.height;
    }
}

// The terms are monotonic, so a tile's corners bound its cells.
static Box corner_cells(const double *m, const AffineTile *tile, Precision precision) {
    const FixedPoint top = row_start(tile->anchor, tile->rows[0], precision);
    const FixedPoint bottom = row_start(tile->anchor, tile->rows[tile->height - 1], precision);
    const FixedPoint left = column_term(m, tile->first_column, precision);
    const FixedPoint right = column_term(m, tile->first_column + tile->width - 1, precision);
    return (Box){.x0 = (min_of(top.x, bottom.x) + min_of(left.x, right.x)) >> FIXED_BITS,
                 .y0 = (min_of(top.y, bottom.y) + min_of(left.y, right.y)) >> FIXED_BITS,
                 .x1 = (max_of(top.x, bottom.x) + max_of(left.x, right.x)) >> FIXED_BITS,
                 .y1 = (max_of(top.y, bottom.y) + max_of(left.y, right.y)) >> FIXED_BITS};
}

// The top 24 bits of the fraction, which a float holds exactly.
INLINE double fraction_of(int64_t sum) { return (double)((sum & (ONE - 1)) >> 7) * 0x1p-24; }

// The same sums pixel by pixel, for a tile whose cells lie far apart or whose terms do not all fit.
static Positions *locate_pixels(const Coordinates *coordinates, const double *m, Region tile,
                                CoordinateScratch *scratch) {
    const Precision precision = coordinates->precision;
    const int first_column = (int)(tile.x % ANCHOR_SPACING);
    const int64_t anchor = tile.x - first_column;
    PositionStore *store = &scratch->store;
    project_tile(coordinates, m, tile, scratch);
    for (int pixel = 0; pixel < tile.width * tile.height; pixel++) {
        const int64_t v = tile.y + pixel / tile.width;
        if (!terms_fit(m, anchor, v)) {
            split_pixel(scratch->x[pixel], scratch->y[pixel], precision, coordinates->rule_x.period,
                        coordinates->rule_y.period, pixel, store);
            continue;
        }
        const FixedPoint start = row_start(anchor_term(m, anchor, precision), row_term(m, v), precision);
        const FixedPoint along = column_term(m, first_column + (int)(pixel % tile.width), precision);
        const FixedPoint sum = {.x = start.x + along.x, .y = start.y + along.y};
        split_pixel(fraction_of(sum.x), fraction_of(sum.y), precision, 0, 0, pixel, store);
        store->wide_x[pixel] = sum.x >> FIXED_BITS;
        store->wide_y[pixel] = sum.y >> FIXED_BITS;
    }
    return positions_from_wide(tile, store);
}

Positions *locate_affine(const Coordinates *coordinates, const double m[9], Region tile, CoordinateScratch *scratch) {
    const Precision precision = coordinates->precision;
    const int first_column = (int)(tile.x % ANCHOR_SPACING);
    const int64_t anchor = tile.x - first_column;
    if (!terms_fit(m, anchor, tile.y) || !terms_fit(m, anchor, tile.y + tile.height - 1))
        return locate_pixels(coordinates, m, tile, scratch);
    update_cache(m, tile, precision, &scratch->affine);
    AffineTile terms = {.anchor = anchor_term(m, anchor, precision),
                        .rows = scratch->affine.rows,
                        .columns = &scratch->affine.columns,
                        .first_column = first_column,
                        .width = (int)tile.width,
                        .height = (int)tile.height};
    const Box box = corner_cells(m, &terms, precision);
    const bool fits_16_bits = max_of(box.x1 - box.x0, box.y1 - box.y0) < INT16_MAX;
    if (!fits_16_bits || !take_route("coordinates.affine_terms", true))
        return locate_pixels(coordinates, m, tile, scratch);
    terms.anchor.x -= box.x0 * ONE;
    terms.anchor.y -= box.y0 * ONE;
    coordinates->kernels->add_terms(&terms, precision, &scratch->store);
    Positions *positions =
        positions_in(&scratch->store, tile, (Bounds){.high = make_cell(box.x1 - box.x0, box.y1 - box.y0)});
    positions->origin_x = box.x0;
    positions->origin_y = box.y0;
    return positions;
}
