// Coordinates from matrices. They depend only on a pixel's place in the whole output, never on its tile or chunk.
#include "api/runtime.h"
#include "warp/locate.h"

// An affine coordinate a*u + b*v + c is summed in fixed point, from three terms that are rounded separately:
//     a*u0 + (b*v + c) + a*(u - u0), where u0 is u rounded down to a TILE_WIDTH
// A pixel with a term of TERM_LIMIT or more is computed in doubles instead.
enum { BITS = 31 };
#define ONE ((int64_t)1 << BITS)
#define TERM_LIMIT 0x1p30

INLINE int64_t to_fixed(double term) { return llrint(term * (double)ONE); }

// Half of the last place that is kept, since fractions are then cut. Nearest adds a half and the snap distance.
INLINE int64_t bias(Precision precision) {
    return precision == NO_FRACTION ? ONE / 2 + 2 : precision == FIXED_FRACTION ? ONE >> 17 : ONE >> 25;
}

// FIXED_FRACTION keeps 16 bits of the row's term and of the column's.
INLINE int64_t cut(int64_t term, Precision precision) {
    return precision == FIXED_FRACTION ? term & -(ONE >> 16) : term;
}

INLINE bool in_range(const double *m, double u0, double v) {
    return fabs(m[0]) * (u0 + TILE_WIDTH) < TERM_LIMIT && fabs(m[1] * v + m[2]) < TERM_LIMIT &&
           fabs(m[3]) * (u0 + TILE_WIDTH) < TERM_LIMIT && fabs(m[4] * v + m[5]) < TERM_LIMIT;
}

INLINE Fixed band_term(const double *m, double v) {
    return (Fixed){to_fixed(m[1] * v + m[2]), to_fixed(m[4] * v + m[5])};
}

INLINE Fixed anchor_term(const double *m, double u0, Precision precision) {
    return (Fixed){to_fixed(m[0] * u0) + bias(precision), to_fixed(m[3] * u0) + bias(precision)};
}

INLINE Fixed row_term(Fixed anchor, Fixed band, Precision precision) {
    return (Fixed){cut(anchor.x + band.x, precision), cut(anchor.y + band.y, precision)};
}

INLINE Fixed column_term(const double *m, int column, Precision precision) {
    const int64_t rounding = precision == FIXED_FRACTION ? bias(precision) : 0;
    return (Fixed){cut(to_fixed(m[0] * column) + rounding, precision),
                   cut(to_fixed(m[3] * column) + rounding, precision)};
}

INLINE void store_term(AffineTerms *terms, int i, Fixed term, Fixed origin, Precision precision) {
    const uint32_t x = (uint32_t)(term.x & (ONE - 1)), y = (uint32_t)(term.y & (ONE - 1));
    terms->cells[i] = make_cell((term.x >> BITS) - origin.x, (term.y >> BITS) - origin.y);
    terms->fraction_x[i] = precision == FIXED_FRACTION ? x >> 15 | y >> 15 << 16 : x;
    terms->fraction_y[i] = y;
}

INLINE bool misses_source(const BorderRule *rule, int64_t low, int64_t span) {
    return leaves_outside(rule) && (low + span < -MAX_TAPS || low > rule->length + MAX_TAPS);
}

// Both terms are monotonic, so the corners bound the cells. Cells are summed modulo 2^16.
static bool locate_affine(const Locator *locator, const double *m, double u0, double v0, int first_column, Region tile,
                          LocateScratch *scratch, Positions *positions) {
    const Precision precision = locator->precision;
    const int width = (int)tile.width, height = (int)tile.height;
    if (!locator->kernels->locate_affine || !in_range(m, u0, v0) || !in_range(m, u0, v0 + height - 1))
        return false;
    if (scratch->band_of != m || scratch->band_row != v0)
        for (int i = 0; i < height; i++)
            scratch->band[i] = band_term(m, v0 + i);
    scratch->band_of = m, scratch->band_row = v0;
    const Fixed anchor = anchor_term(m, u0, precision);
    const Fixed top = row_term(anchor, scratch->band[0], precision),
                bottom = row_term(anchor, scratch->band[height - 1], precision);
    const Fixed left = column_term(m, first_column, precision),
                right = column_term(m, first_column + width - 1, precision);
    const Fixed low = {(min_of(top.x, bottom.x) + min_of(left.x, right.x)) >> BITS,
                       (min_of(top.y, bottom.y) + min_of(left.y, right.y)) >> BITS};
    const Fixed span = {((max_of(top.x, bottom.x) + max_of(left.x, right.x)) >> BITS) - low.x,
                        ((max_of(top.y, bottom.y) + max_of(left.y, right.y)) >> BITS) - low.y};
    if (max_of(span.x, span.y) >= INT16_MAX)
        return false;
    positions->origin_x = low.x, positions->origin_y = low.y;
    positions->low = 0, positions->high = make_cell(span.x, span.y);
    if (misses_source(locator->rule_x, low.x - locator->transform->source_x, span.x) ||
        misses_source(locator->rule_y, low.y - locator->transform->source_y, span.y))
        return true; // the bounds alone show that the tile is all fill
    if (scratch->columns_of != m)
        for (int i = 0; i < TILE_WIDTH; i++)
            store_term(&scratch->columns, i, column_term(m, i, precision), (Fixed){0, 0}, precision);
    scratch->columns_of = m;
    for (int i = 0; i < height; i++)
        store_term(&scratch->rows, i, row_term(anchor, scratch->band[i], precision), low, precision);
    locator->kernels->locate_affine(&scratch->rows, &scratch->columns, first_column, width, height, precision,
                                    positions);
    return true;
}

// The same pixel by pixel, over coordinates that have been projected in doubles. Fractions keep 24 bits.
static void locate_affine_pixels(const Locator *locator, const double *m, double u0, double v0, int first_column,
                                 Region tile, LocateScratch *scratch, Positions *positions) {
    const Precision precision = locator->precision;
    Fractions *fractions = &positions->own_fractions;
    for (int i = 0, row = 0; row < tile.height; row++) {
        const bool fixed = in_range(m, u0, v0 + row);
        const Fixed start =
            fixed ? row_term(anchor_term(m, u0, precision), band_term(m, v0 + row), precision) : (Fixed){0, 0};
        for (int column = first_column; column < first_column + tile.width; column++, i++) {
            if (!fixed) {
                place_pixel(locator, positions, i, scratch->x[i], scratch->y[i]);
                continue;
            }
            const Fixed along = column_term(m, column, precision), sum = {start.x + along.x, start.y + along.y};
            const uint32_t x = (uint32_t)(sum.x & (ONE - 1)) >> 7, y = (uint32_t)(sum.y & (ONE - 1)) >> 7;
            positions->wide_x[i] = sum.x >> BITS, positions->wide_y[i] = sum.y >> BITS;
            if (precision == FIXED_FRACTION)
                fractions->fixed[i] = x >> 8 | y >> 8 << 16;
            else
                fractions->floats.x[i] = (float)x * 0x1p-24f, fractions->floats.y[i] = (float)y * 0x1p-24f;
        }
    }
    narrow_cells(positions);
}

// Anchors each row in float64 and steps along it in float32. Within 170 pixels of the anchor, and away from the
// horizon, the few roundings stay below 2^-13 pixel. Returns false for a tile that goes further.
static bool locate_rays(const Locator *locator, const double *m, double u, double v0, Region tile,
                        LocateScratch *scratch, Positions *positions) {
    const int width = (int)tile.width, height = (int)tile.height;
    for (int row = 0; row < height; row++) {
        const double v = v0 + row, scale = 1 / (m[6] * u + (m[7] * v + m[8])), tilt = m[6] * scale;
        const double x = (m[0] * u + (m[1] * v + m[2])) * scale, slope_x = m[0] * scale - tilt * x;
        const double y = (m[3] * u + (m[4] * v + m[5])) * scale, slope_y = m[3] * scale - tilt * y;
        if (!(fabs(tilt) < 0.25 / TILE_WIDTH && fabs(x) + fabs(y) < 32000 && fabs(slope_x) < 2 && fabs(slope_y) < 2))
            return false;
        scratch->rays[row] = (Ray){(int32_t)lrint(x * 65536), (int32_t)lrint(y * 65536), (float)(slope_x * 65536),
                                   (float)(slope_y * 65536), (float)tilt};
    }
    locator->kernels->locate_rays(scratch->rays, width, height, positions);
    return true;
}

void locate_matrix(const Locator *locator, Region tile, LocateScratch *scratch, Positions *positions) {
    const pyacl_transform *transform = locator->transform;
    const double *m = transform->matrices + tile.image * transform->matrix_stride;
    const int64_t u = transform->output_x + tile.x;
    const int first_column = (int)(u % TILE_WIDTH);
    const double u0 = (double)(u - first_column), v0 = (double)(transform->output_y + tile.y);
    const bool fixed_point = m[6] == 0 && m[7] == 0 && m[8] == 1 && locator->precision != DOUBLE_FRACTION;
    const bool located = fixed_point ? locate_affine(locator, m, u0, v0, first_column, tile, scratch, positions)
                                     : locator->precision == FIXED_FRACTION && tile.width % PIXEL_STEP == 0 &&
                                           locate_rays(locator, m, (double)u, v0, tile, scratch, positions);
    if (!located) {
        locator->kernels->project(m, (double)u, v0, (int)tile.width, (int)tile.height, locator->precision, scratch->x,
                                  scratch->y);
        if (fixed_point)
            locate_affine_pixels(locator, m, u0, v0, first_column, tile, scratch, positions);
        else
            locate_doubles(locator, scratch, positions);
    }
    if (!positions->wide) {
        positions->origin_x -= transform->source_x, positions->origin_y -= transform->source_y;
        return;
    }
    for (int i = 0; i < positions->count; i++) {
        positions->wide_x[i] -= positions->wide_x[i] == NOWHERE ? 0 : transform->source_x;
        positions->wide_y[i] -= positions->wide_y[i] == NOWHERE ? 0 : transform->source_y;
    }
}

// The adjugate over the determinant. Scaling each row by a power of two first loses nothing, and keeps the products
// in range. A determinant within the rounding error of its own terms counts as zero.
static NOINLINE bool invert(const double matrix[9], double inverse[9]) {
    const bool affine = matrix[6] == 0 && matrix[7] == 0;
    double m[3][3], cofactors[3][3], determinant = 0, size = 0;
    int exponents[3];
    for (int i = 0; i < 3; i++) {
        const double *row = matrix + 3 * i;
        frexp(fmax(fmax(fabs(row[0]), fabs(row[1])), affine && i < 2 ? 0 : fabs(row[2])), &exponents[i]);
        exponents[i] = magnitude(exponents[i]) > 64 ? exponents[i] : 0;
        for (int j = 0; j < 3; j++)
            m[i][j] = exponents[i] ? ldexp(row[j], -exponents[i]) : row[j];
    }
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            const double plus = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3];
            const double minus = m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
            cofactors[i][j] = plus - minus;
            if (i == 2)
                determinant += m[i][j] * cofactors[i][j], size += fabs(m[i][j]) * (fabs(plus) + fabs(minus));
        }
    }
    bool regular = fabs(determinant) > size * 0x1p-51;
    for (int i = 0; i < 9 && regular; i++) {
        const double entry = cofactors[i % 3][i / 3] / determinant;
        inverse[i] = exponents[i % 3] ? ldexp(entry, -exponents[i % 3]) : entry;
        regular = isfinite(inverse[i]);
    }
    return regular;
}

bool pyacl_invert(const double matrix[9], double inverse[9]) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    const bool regular = invert(matrix, inverse);
    pyacl_restore_float_mode(float_mode);
    return regular;
}
