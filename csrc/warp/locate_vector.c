#include "simd/numbers.h"
#include "warp/sampling.h"
#include "warp/unpack.h"

#define SWITCH_PRECISION(precision, action)                                                                            \
    switch (precision) {                                                                                               \
    case NO_FRACTION: action(NO_FRACTION); break;                                                                      \
    case FIXED_FRACTION: action(FIXED_FRACTION); break;                                                                \
    case FLOAT_FRACTION: action(FLOAT_FRACTION); break;                                                                \
    case DOUBLE_FRACTION: action(DOUBLE_FRACTION); break;                                                              \
    }

typedef struct {
    vi low, high;
} Bounds;

INLINE Bounds no_bounds(void) {
    return (Bounds){vi_set32(make_cell(INT16_MAX, INT16_MAX)), vi_set32(make_cell(INT16_MIN, INT16_MIN))};
}

INLINE void include_cells(Bounds *bounds, vi cells) {
    bounds->low = vi_min16(bounds->low, cells), bounds->high = vi_max16(bounds->high, cells);
}

INLINE void store_bounds(Bounds bounds, Positions *positions) {
    positions->low = vi_reduce_halves(bounds.low, false), positions->high = vi_reduce_halves(bounds.high, true);
}

// Each precision floors x times this.
INLINE float floor_scale(Precision precision) {
    return precision == NO_FRACTION ? 2 : precision == FIXED_FRACTION ? 65536 : 1;
}

// From floor(scale * x) and floor(scale * y). Nearest uses floor(x + 1/2) = (floor(2x) + 1) >> 1, which is exact.
INLINE void store_cells(vi x, vi y, Precision precision, int i, Positions *positions, Bounds *bounds) {
    static const uint8_t pair_up[16] = {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
    vi cells;
    if (precision == FIXED_FRACTION) {
        cells = vi_join_halves(vi_shift_right32(x, 16), y);
        vi_store(positions->own_fractions.fixed + i, vi_pair(x, y));
    } else {
        if (precision == NO_FRACTION)
            x = vi_shift_signed32(vi_add32(x, vi_set32(1)), 1), y = vi_shift_signed32(vi_add32(y, vi_set32(1)), 1);
        cells = vi_shuffle(vi_pack_i16(x, y), vi_repeat_quad(pair_up));
    }
    vi_store(positions->cells + i, cells);
    include_cells(bounds, cells);
}

INLINE void locate_float_rows(FloatMaps maps, Precision precision, bool paired, Positions *positions) {
    const vf scale = vf_set(floor_scale(precision));
    Bounds bounds = no_bounds();
    for (int i = 0, row = 0; row < maps.height; row++) {
        const uint8_t *row_x = maps.x + row * maps.x_stride, *row_y = paired ? row_x : maps.y + row * maps.y_stride;
        for (int line = 0; line < maps.width; line += CACHE_LINE / 4) {
            UNROLL for (int k = 0; k < CACHE_LINE / 4; k += LANES, i += LANES) {
                vi xy[2];
                if (paired)
                    vi_load_interleaved(row_x + 8 * (line + k), 2, 4, xy);
                else
                    xy[0] = vi_load(row_x + 4 * (line + k)), xy[1] = vi_load(row_y + 4 * (line + k));
                vf x = vf_from_bits(xy[0]), y = vf_from_bits(xy[1]);
                if (precision == FLOAT_FRACTION) {
                    vf_store(positions->own_fractions.floats.x + i, vf_sub(x, vf_floor(x)));
                    vf_store(positions->own_fractions.floats.y + i, vf_sub(y, vf_floor(y)));
                } else {
                    x = vf_mul(x, scale), y = vf_mul(y, scale);
                }
                store_cells(vf_floor_to_int(x), vf_floor_to_int(y), precision, i, positions, &bounds);
            }
        }
    }
    store_bounds(bounds, positions);
}

static void locate_floats(const FloatMaps *maps, Precision precision, Positions *positions) {
#define FLOAT_ROWS(constant)                                                                                           \
    if (constant != DOUBLE_FRACTION)                                                                                   \
    maps->y ? locate_float_rows(*maps, constant, false, positions) : locate_float_rows(*maps, constant, true, positions)
    SWITCH_PRECISION(precision, FLOAT_ROWS)
}

// Floors LANES doubles, and stores their fractions at `floats` or `doubles`.
INLINE vi split_doubles(const double *values, Precision precision, float *floats, double *doubles) {
    vd whole[2], fraction[2];
    UNROLL for (int half = 0; half < 2; half++) {
        const vd v = vd_load(values + half * LANES / 2);
        whole[half] = vd_floor(precision < FLOAT_FRACTION ? vd_mul(v, vd_set(floor_scale(precision))) : v);
        fraction[half] = vd_sub(v, whole[half]);
        if (precision == DOUBLE_FRACTION)
            vd_store(doubles + half * LANES / 2, fraction[half]);
    }
    if (precision == FLOAT_FRACTION)
        vf_store(floats, vf_from_doubles(fraction[0], fraction[1]));
    return vd_whole_to_int(whole[0], whole[1]);
}

INLINE void locate_doubles_as(const double *x, const double *y, Precision precision, Positions *positions) {
    Fractions *fractions = &positions->own_fractions;
    Bounds bounds = no_bounds();
    for (int i = 0, count = positions->count; i < count; i += LANES)
        store_cells(split_doubles(x + i, precision, fractions->floats.x + i, fractions->doubles.x + i),
                    split_doubles(y + i, precision, fractions->floats.y + i, fractions->doubles.y + i), precision, i,
                    positions, &bounds);
    store_bounds(bounds, positions);
}

static void locate_doubles(const double *x, const double *y, Precision precision, Positions *positions) {
#define DOUBLES(constant) locate_doubles_as(x, y, constant, positions)
    SWITCH_PRECISION(precision, DOUBLES)
}

// The top 24 of a 31-bit fraction.
INLINE vf to_float_fraction(vi sum) { return vf_mul(vf_from_int(vi_and(sum, vi_set32(0x7FFFFF80))), vf_set(0x1p-31f)); }

// Rows are stored in order, so what one writes beyond its end is overwritten by the next.
INLINE void add_terms(const AffineTerms *rows, const AffineTerms *columns, int first, int width, int height,
                      Precision precision, Positions *positions) {
    Fractions *fractions = &positions->own_fractions;
    for (int row = 0; row < height; row++) {
        const vi row_cell = vi_set32(rows->cells[row]);
        const vi row_x = vi_set32((int32_t)rows->fraction_x[row]), row_y = vi_set32((int32_t)rows->fraction_y[row]);
        for (int column = 0, i = row * width; column < width; column += LANES, i += LANES) {
            const vi column_x = vi_load(columns->fraction_x + first + column);
            const vi cells = vi_add16(row_cell, vi_load(columns->cells + first + column));
            if (precision == FIXED_FRACTION) {
                vi_store(fractions->fixed + i, vi_add16(row_x, column_x));
                vi_store(positions->cells + i, vi_add_carry16(cells, column_x, row_x));
                continue;
            }
            const vi x = vi_add32(row_x, column_x), y = vi_add32(row_y, vi_load(columns->fraction_y + first + column));
            const vi carries = vi_shift_right16(vi_join_halves(vi_shift_right32(x, 16), y), 15);
            vi_store(positions->cells + i, vi_add16(cells, carries));
            if (precision == FLOAT_FRACTION) {
                vf_store(fractions->floats.x + i, to_float_fraction(x));
                vf_store(fractions->floats.y + i, to_float_fraction(y));
            }
        }
    }
}

static void locate_affine(const AffineTerms *rows, const AffineTerms *columns, int first_column, int width, int height,
                          Precision precision, Positions *positions) {
#define ADD_TERMS(constant)                                                                                            \
    if (constant != DOUBLE_FRACTION)                                                                                   \
    width == TILE_WIDTH ? add_terms(rows, columns, 0, TILE_WIDTH, height, constant, positions)                         \
                        : add_terms(rows, columns, first_column, width, height, constant, positions)
    SWITCH_PRECISION(precision, ADD_TERMS)
}

static void locate_rays(const Ray *rays, int width, int height, Positions *positions) {
    Bounds bounds = no_bounds();
    for (int row = 0; row < height; row++) {
        const Ray ray = rays[row];
        vf d = vf_from_int(vi_lane_numbers());
        for (int column = 0; column < width; column += LANES, d = vf_add(d, vf_set(LANES))) {
            const vf reach = vf_div(d, vf_add(vf_set(1), vf_mul(vf_set(ray.tilt), d)));
            store_cells(vi_add32(vi_set32(ray.x), vf_round_to_int(vf_mul(vf_set(ray.slope_x), reach))),
                        vi_add32(vi_set32(ray.y), vf_round_to_int(vf_mul(vf_set(ray.slope_y), reach))), FIXED_FRACTION,
                        row * width + column, positions, &bounds);
        }
    }
    store_bounds(bounds, positions);
}

INLINE vd snap(vd x, Precision precision) {
    if (precision == NO_FRACTION || precision == FIXED_FRACTION)
        return precision == NO_FRACTION ? vd_add(x, vd_set(SNAP_DISTANCE)) : x;
    const vd whole = vd_floor(vd_add(x, vd_set(0.5))), distance = vd_sub(x, whole);
    return vd_if_greater(vd_mul(distance, distance), vd_set(SNAP_DISTANCE * SNAP_DISTANCE), x, whole);
}

INLINE void project_as(const double *m, double u, double v, int width, int height, Precision precision, double *x,
                       double *y) {
    static const double steps[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const vd a = vd_set(m[0]), d = vd_set(m[3]), g = vd_set(m[6]);
    for (int row = 0; row < height; row++, x += width, y += width) {
        const double down = v + row;
        const vd row_x = vd_set(m[1] * down + m[2]), row_y = vd_set(m[4] * down + m[5]),
                 row_w = vd_set(m[7] * down + m[8]);
        vd across = vd_add(vd_set(u), vd_load(steps));
        for (int i = 0; i < width; i += LANES / 2, across = vd_add(across, vd_set(LANES / 2))) {
            const vd scale = vd_div(vd_set(1), vd_add(vd_mul(g, across), row_w));
            vd_store(x + i, snap(vd_mul(vd_add(vd_mul(a, across), row_x), scale), precision));
            vd_store(y + i, snap(vd_mul(vd_add(vd_mul(d, across), row_y), scale), precision));
        }
    }
}

static void project(const double m[9], double u, double v, int width, int height, Precision precision, double *x,
                    double *y) {
#define PROJECT(constant) project_as(m, u, v, width, height, constant, x, y)
    SWITCH_PRECISION(precision, PROJECT)
}

static void unpack(const PackedTile *packed, Precision precision, Positions *positions) {
    const PackedTile tile = *packed;
    const int count = positions->count;
    Fractions *fractions = &positions->own_fractions;
    if (precision == DOUBLE_FRACTION || tile.finest) {
        unpack_fractions(tile, count, precision, fractions);
    } else {
        const vi low_half = vi_set32(0xFFFF);
        for (int i = 0; i < count; i += LANES) {
            const vi fixed = vi_load(tile.fixed + i),
                     fine = tile.fine ? vi_load_u8_as16(tile.fine + 2 * i) : vi_set32(0);
            const vi x = vi_or(vi_shift_left32(vi_and(fixed, low_half), 8), vi_and(fine, low_half));
            const vi y = vi_or(vi_shift_left32(vi_shift_right32(fixed, 16), 8), vi_shift_right32(fine, 16));
            vf_store(fractions->floats.x + i, vf_mul(vf_from_int(x), vf_set(0x1p-24f)));
            vf_store(fractions->floats.y + i, vf_mul(vf_from_int(y), vf_set(0x1p-24f)));
        }
    }
}

static void widen_cells(const uint8_t *bytes, int count, Cell *cells) {
    for (int i = 0; i < count; i += PIXEL_STEP) {
        UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES)
            vi_store(cells + i + k, vi_load_u8_as16(bytes + 2 * (i + k)));
    }
}

static void bound_cells(Positions *positions) {
    Bounds bounds = no_bounds();
    for (int i = 0, count = positions->count; i < count; i += LANES)
        include_cells(&bounds, vi_load(positions->cells + i));
    store_bounds(bounds, positions);
}

INLINE void offsets_with(const Cell *cells, int count, Cell low, Cell high, int32_t pixel_stride, int32_t row_stride,
                         int32_t *offsets, bool short_strides) {
    for (int i = 0; i < count; i += PIXEL_STEP) {
        UNROLL for (int k = 0; k < PIXEL_STEP; k += LANES) {
            const vi limited = vi_min16(vi_max16(vi_load(cells + i + k), vi_set32(low)), vi_set32(high));
            const vi cell = vi_sub16(limited, vi_set32(low));
            if (short_strides)
                vi_store(offsets + i + k, vi_dot16(cell, vi_set32(make_cell(pixel_stride, row_stride))));
            else
                vi_store(offsets + i + k, vi_add32(vi_mul32(vi_and(cell, vi_set32(0xFFFF)), vi_set32(pixel_stride)),
                                                   vi_mul32(vi_shift_right32(cell, 16), vi_set32(row_stride))));
        }
    }
}

static void offsets_of(const Cell *cells, int count, Cell low, Cell high, int32_t pixel_stride, int32_t row_stride,
                       int32_t *offsets) {
    const int64_t largest = max_of(max_of(magnitude(pixel_stride), magnitude(row_stride)),
                                   max_of(cell_x(high) - cell_x(low), cell_y(high) - cell_y(low)));
    if (largest <= INT16_MAX)
        offsets_with(cells, count, low, high, pixel_stride, row_stride, offsets, true);
    else
        offsets_with(cells, count, low, high, pixel_stride, row_stride, offsets, false);
}

INSTALLER(locate, ISA) {
    SamplingKernels *sampling = &sampling_kernels[isa];
    sampling->locate_floats = locate_floats, sampling->locate_doubles = locate_doubles;
    sampling->locate_affine = locate_affine, sampling->project = project;
    sampling->locate_rays = locate_rays, sampling->widen_cells = widen_cells, sampling->unpack = unpack,
    sampling->offsets = offsets_of, sampling->bound_cells = bound_cells;
}
