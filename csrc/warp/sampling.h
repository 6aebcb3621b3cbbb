// The sampling engine works on tiles of output pixels, in stages that meet in L1:
//
//     locate   transform -> a cell (the whole part of each coordinate) and a fraction per pixel
//     sample   taps at the cell, blended by the fraction
//     write    to the output, through the tensor writer if need be
//
// Samplers know no borders. The taps of a pixel near or beyond an edge are first copied to a patch (borders.c),
// or the source under its whole tile is padded (padding.c).
#pragma once

#include "warp/upcoming.h"

#define PYACL_ACL_REMAP ((pyacl_interpolation)5)
#define PYACL_ACL_AFFINE ((pyacl_interpolation)6)

enum {
    TILE_PIXELS = 1024,
    TILE_WIDTH = 64, // of a warp. Affine coordinates are anchored at its multiples, so changing it changes results
    PIXEL_STEP = 32, // kernels work on whole multiples of this many pixels
    TILE_ROOM = TILE_PIXELS + 2 * PIXEL_STEP,
};

// How a coordinate x is split. Each is what one family of samplers needs to hold the accuracy bounds.
typedef enum {
    NO_FRACTION,     // nearest: the cell is floor(x + 1/2)
    FIXED_FRACTION,  // uint8: the cell is floor(x), and the fraction is cut to 16 bits
    FLOAT_FRACTION,  // the other types that float32 holds: x - floor(x), rounded to float32
    DOUBLE_FRACTION, // the rest
} Precision;

// x in the low half and y in the high half, both signed. Fixed fractions are paired in the same way, unsigned.
typedef int32_t Cell;

INLINE Cell make_cell(int64_t x, int64_t y) { return (Cell)((uint32_t)y << 16 | ((uint32_t)x & 0xFFFF)); }
INLINE int cell_x(Cell cell) { return (int16_t)cell; }
INLINE int cell_y(Cell cell) { return cell >> 16; }

typedef union {
    uint32_t fixed[TILE_ROOM];
    struct {
        float x[TILE_ROOM], y[TILE_ROOM];
    } floats;
    struct {
        double x[TILE_ROOM], y[TILE_ROOM];
    } doubles;
} Fractions;

// Sets of pixels have a bit for each, in words of 32.
enum { BIT_WORDS = TILE_PIXELS / 32 };
INLINE uint32_t first_bits(int count) { return count >= 32 ? UINT32_MAX : (1u << count) - 1; }

// The cell of a NaN or infinite coordinate.
#define NOWHERE INT64_MIN

// Where the pixels of a tile read, row after row without gaps.
typedef struct {
    int count;
    bool wide;                  // the cells are too far apart for 16 bits, and are in wide_x and wide_y instead
    int64_t origin_x, origin_y; // cells count from here
    Cell low, high;             // bounds of the cells
    bool has_holes;             // pixels that read nowhere, though their cells lie within the bounds
    uint32_t holes[BIT_WORDS];
    const uint8_t *byte_cells;  // a plan's (x, y) bytes, which stand for the cells until widened, or NULL
    const Fractions *fractions; // the ones below, or a plan's
    LINE_ALIGNED Cell cells[TILE_ROOM];
    LINE_ALIGNED Fractions own_fractions;
    int64_t wide_x[TILE_PIXELS], wide_y[TILE_PIXELS];
} Positions;

// Rows of float32 coordinates, a whole number of PIXEL_STEPs wide. Without `y`, `x` holds (x, y) pairs.
typedef struct {
    const uint8_t *x, *y;
    ptrdiff_t x_stride, y_stride;
    int width, height;
} FloatMaps;

// An affine coordinate is the sum of a term for its tile's row and a term for its column within the tile.
// Both have the fraction in 16 bits for FIXED_FRACTION (x and y paired in fraction_x), else in 31.
typedef struct {
    Cell cells[TILE_ROOM];
    uint32_t fraction_x[TILE_ROOM], fraction_y[TILE_ROOM];
} AffineTerms;

// One row of a tile of a perspective warp of uint8, in units of 2^-16 pixel and in float32:
//     x(d) = x + round(slope_x * (d / (1 + tilt * d))), for the column d from the tile's first
typedef struct {
    int32_t x, y;
    float slope_x, slope_y, tilt;
} Ray;

// What is done to the coordinates of a projective warp, so that rounding errors do not cross a whole or a half.
#define SNAP_DISTANCE 1e-9

// One tile of a RemapPlan. A coordinate is low + cell + fraction / 2^16 + fine / 2^24 + finest / 2^56.
typedef struct {
    const uint8_t *cells;   // (x, y) bytes
    const uint32_t *fixed;  // as in Fractions
    const uint8_t *fine;    // (x, y) bytes, or NULL
    const uint32_t *finest; // (x, y) words, or NULL
} PackedTile;

// Folds an index i into [0, length): r = i mod period, then min(r, mirror - r).
// Without a period, it is clamped if `clamps`, and else lies outside.
typedef struct {
    int64_t length, period, mirror;
    bool clamps;
} BorderRule;

INLINE bool leaves_outside(const BorderRule *rule) { return !rule->period && !rule->clamps; }

// A tap that takes the fill value.
#define OUTSIDE INT32_MIN

// Rows of packed pixels on their way to a padded footprint. Nothing is read beyond the `src_bytes` of a row.
typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t src_stride, dst_stride, count, src_bytes, pixel_bytes;
} PaddedRows;

// Takes the place of offsets where groups of neighbouring pixels each read a few rows of one vector's width.
typedef struct {
    int extra_rows;                           // the most that any cell lies below its group's corner
    LINE_ALIGNED uint16_t corners[TILE_ROOM]; // the (x, y) bytes of a group's lowest cells, at each of its pixels
    uint16_t places[TILE_ROOM];               // each pixel's byte within its window's row, and that row
} Windows;

enum { WINDOW_OVERREAD = 64, MOST_EXTRA_ROWS = 16 };

// The work of a sampler. Pixel i has its first tap at base + offsets[i]. Vector samplers round `width` up to a
// PIXEL_STEP, in what they read here and in what they write.
typedef struct {
    const uint8_t *base;
    ptrdiff_t row_stride, pixel_stride;
    const int32_t *offsets;
    const Windows *windows; // or NULL
    int extra_rows;
    const Fractions *fractions;
    uint8_t *dst;
    ptrdiff_t dst_stride, dst_step; // between rows and between pixels
    int width, height, channels;
    int item_bytes;
    pyacl_type type;
    pyacl_interpolation interpolation;
    Upcoming *upcoming; // or NULL
} Taps;

// Short rows prefetch for four at once, which spares calls. For longer ones so large a burst would stall.
INLINE void prefetch_for_row(const Taps *taps, int row) {
    const int shift = taps->width * taps->dst_step <= 2 * TILE_WIDTH && taps->width <= TILE_WIDTH ? 2 : 0;
    if (taps->upcoming && row >> shift << shift == row)
        prefetch_share(taps->upcoming, ((taps->height - row - 1) >> shift) + 1);
}

typedef void Sampler(const Taps *taps);

// Kernels with a pixel per lane need packed pixels of up to four channels, and read up to 4 bytes beyond a row of
// taps. Kernels with a channel per lane take any pixel stride, and read and write a vector where a pixel is shorter.
enum { PACKED_OVERREAD = 4, MAX_PACKED_CHANNELS = 4 };

typedef struct {
    // Locating. A cell beyond 16 bits, or NaN, becomes -32768 or 32767. The scalar table has none of the first
    // three: locate.c spells their rules out, and also falls back on that for what they cannot represent.
    void (*locate_floats)(const FloatMaps *maps, Precision precision, Positions *positions);
    void (*locate_doubles)(const double *x, const double *y, Precision precision, Positions *positions);
    void (*locate_affine)(const AffineTerms *rows, const AffineTerms *columns, int first_column, int width, int height,
                          Precision precision, Positions *positions);
    // For FIXED_FRACTION, and rows of whole PIXEL_STEPs.
    void (*locate_rays)(const Ray *rays, int width, int height, Positions *positions);
    // The coordinates of output pixels [u, u + width) x [v, v + height). May write a PIXEL_STEP too many.
    void (*project)(const double matrix[9], double u, double v, int width, int height, Precision precision, double *x,
                    double *y);
    // A plan's fractions as floats or doubles, and its cells in 16 bits.
    void (*unpack)(const PackedTile *tile, Precision precision, Positions *positions);
    void (*widen_cells)(const uint8_t *bytes, int count, Cell *cells);
    // (cell - low) . (pixel_stride, row_stride), with each cell first clamped to [low, high].
    void (*offsets)(const Cell *cells, int count, Cell low, Cell high, int32_t pixel_stride, int32_t row_stride,
                    int32_t *offsets);

    // The same as windows, for rows that are whole PIXEL_STEPs. False if they do not fit or pay; NULL without any.
    bool (*find_windows)(const Positions *positions, Cell low, Cell high, int pixel_bytes, int taps,
                         Precision precision, Windows *windows);

    // Sets the bounds from the cells. The scalar table has none.
    void (*bound_cells)(Positions *positions);
    // Sets bit i of `bits` where cell i lies in [low, high].
    void (*mark)(const Cell *cells, int count, Cell low, Cell high, uint32_t *bits);
    // Along one axis, offsets[k][i] = stride * fold(first + cell i + k), or OUTSIDE, for k below `taps`.
    // Indices and the rule's length are below 2^22.
    void (*fold)(const Cell *cells, int count, bool y_axis, int32_t first, int taps, const BorderRule *rule,
                 int32_t stride, int32_t (*offsets)[TILE_ROOM]);

    // Both write `width` pixels to each row, and junk up to a quad beyond. The first takes source columns first,
    // first + direction, ...; the second repeats a quad of pixels. The scalar table has neither.
    void (*copy_columns)(const PaddedRows *rows, ptrdiff_t width, ptrdiff_t first, int direction);
    void (*fill_columns)(const PaddedRows *rows, ptrdiff_t width, const uint8_t *pixels);

    Sampler *nearest, *packed, *deep;
} SamplingKernels;

extern SamplingKernels sampling_kernels[MAX_ISAS];

INLINE int taps_per_axis(pyacl_interpolation interpolation) {
    return interpolation == PYACL_NEAREST                                       ? 1
           : interpolation == PYACL_CUBIC || interpolation == PYACL_CATMULL_ROM ? 4
                                                                                : 2;
}

INLINE Precision precision_for(pyacl_type type, pyacl_interpolation interpolation) {
    if (interpolation == PYACL_NEAREST)
        return NO_FRACTION;
    return type == PYACL_U8 && interpolation < PYACL_ACL_REMAP ? FIXED_FRACTION
           : is_single(type)                                   ? FLOAT_FRACTION
                                                               : DOUBLE_FRACTION;
}

INLINE double keys_parameter(pyacl_interpolation interpolation) { return interpolation == PYACL_CUBIC ? -0.75 : -0.5; }

// Keys' kernel at distances 1 + t, t, 1 - t and 2 - t. Only the careful blend uses the second weight.
INLINE void scalar_keys_weights(double t, double a, bool single, double w[4]) {
    const double s = rounded(1 - t, single), ts = rounded(rounded(t * s, single) * a, single);
    w[0] = rounded(ts * s, single), w[3] = rounded(ts * t, single);
    w[2] = rounded(rounded(rounded(t * t, single) * rounded(3 - 2 * t, single), single) - w[0], single);
    w[1] = s * s * (3 - 2 * s) - w[3];
}

// A half at bit 19 for the final shift, and another at bit 13 for what cutting the row sums to 16 bits loses.
enum { CUBIC_ROUNDING = (1 << 19) + (1 << 13) };

// Any sampling, in plain C.
void sample_scalar(const Taps *taps);
// Computes again, with the zero-weight rule, the results in one row that are not finite.
void repair_row(const Taps *taps, int row);
