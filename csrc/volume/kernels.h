// The kernels on volumes. "Real" is float32 where a field says `single`, and float64 elsewhere.
#pragma once

#include "base/isa.h"
#include "image/filter.h"

enum {
    VOXEL_STEP = 16,    // kernels on points and cells work on whole multiples of this many voxels
    MOST_ROW = 512,     // voxels along a row of any tile
    BATCH_VOXELS = 512, // that are located and then sampled at a time, so that their cells stay in L1
    BATCH_ROOM = BATCH_VOXELS + 2 * VOXEL_STEP,
};

// ---- From coordinates to cells

// Nearest takes the cell floor(x + 1/2). The others take floor(x), and round x - floor(x) to their type.
typedef enum { NO_FRACTIONS, SINGLE_FRACTIONS, DOUBLE_FRACTIONS } FractionKind;

// Where a batch of voxels reads: the byte offset of each one's first tap, and its fraction along each axis.
typedef struct {
    LINE_ALIGNED int32_t offsets[BATCH_ROOM];
    LINE_ALIGNED union {
        float singles[BATCH_ROOM];
        double doubles[BATCH_ROOM];
    } fractions[3];
} Cells;

// A fixed-point coordinate has TERM_BITS below the point, of which a fraction keeps the top KEPT_BITS.
enum { TERM_BITS = 31, KEPT_BITS = 24, KEPT_MASK = INT32_MAX >> (TERM_BITS - KEPT_BITS) << (TERM_BITS - KEPT_BITS) };

// A fixed-point term of three coordinates: its whole parts times the strides, and what lies below its points.
typedef struct {
    uint32_t offset, fractions[3];
} RowTerm;

typedef struct {
    LINE_ALIGNED uint32_t offsets[MOST_ROW], fractions[3][MOST_ROW]; // filled to a whole step
} ColumnTerms;

// Each voxel's coordinates are a row's term plus a column's. Offsets wrap round until their sum is complete.
typedef struct {
    const RowTerm *rows;
    const ColumnTerms *columns;
    int height, width;
    uint32_t strides[3];
    FractionKind kind; // not DOUBLE_FRACTIONS
} TermSum;

// The coordinates of voxels, as an array of reals per axis.
typedef struct {
    const uint8_t *axes[3];
    int count;
    bool single;
} Points;

// Both ends are included, and are numbers of the points' type.
typedef struct {
    double lowest[3], highest[3];
} PointBounds;

// Points are first clamped to `bounds`. The cell `first` has the offset 0, and no other lies 2^23 from it.
typedef struct {
    PointBounds bounds;
    double first[3];
    int32_t strides[3];
    FractionKind kind; // DOUBLE_FRACTIONS needs float64 points
} PointSplit;

// x becomes the nearest multiple of 1 / scale, a half going up, if that lies within `radius`. Then `origin` is taken
// off.
typedef struct {
    double scale, radius, origin;
} Snap;

// ---- Sampling

// Voxels where a sampler can read them. The taps along the `run` axis lie side by side, and at least 4 bytes are read
// from the first of them. Nearest needs neither.
typedef struct {
    const uint8_t *base;
    ptrdiff_t strides[3];
    int run;
    pyacl_type type;
} Taps;

// Nearest and label give items like their taps. The others give float64 for float64 taps, and else float32.
typedef struct {
    Filter filter;
    ptrdiff_t item_bytes;  // of nearest's and label's taps
    const uint8_t *nodata; // a value of the results' type, or NULL
} Sampler;

// ---- Rows

typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t rows, src_stride, dst_stride;
    ptrdiff_t length; // of a row of dst: in bytes for a copy, and else in values
} Rows;

// A resize sums around its first tap p, and leaves out taps of weight zero:
//     (p + 0) + sum(w * (q - p)),   or sum(w * q) where that is not finite
// Adding zero turns -0 into 0, so that a kernel may add the zeros that such taps give.

// Each row of dst is the weighted sum of a row of src and of those that lie `tap_stride` after it.
typedef struct {
    const double *weights;
    int taps;
    ptrdiff_t tap_stride;
    bool single;
} DownFilter;

// Value i of a row is the weighted sum of `taps` neighbours from offsets[i], in bytes.
typedef struct {
    const int32_t *offsets;
    const uint8_t *weights; // reals, [tap][value]
    int taps;               // 2, or a multiple of 4
    bool single;
} AcrossFilter;

enum { ACROSS_OVERREAD = 128 }; // bytes beyond the last tap of a row, padding included

// Item i of a row is copied from offsets[i], in bytes, which never fall. Nothing is read beyond the last of them.
typedef struct {
    const int32_t *offsets;
    const ptrdiff_t *row_offsets, *plane_offsets; // in the source. There are `rows` in each plane
    ptrdiff_t planes, dst_plane_stride;
    ptrdiff_t item_bytes;
} Picks;

// A recursive filter down `rows` rows of reals, in place: each becomes row + pole * (the row before it - row).
typedef struct {
    const uint8_t *before; // the first row
    uint8_t *first;
    ptrdiff_t rows, stride, values;
    double pole;
    bool single;
} Sweep;

// Where a score beats `best`, it replaces it, and `channel` replaces the index. A NaN beats all but a NaN.
typedef struct {
    const uint8_t *scores;
    uint8_t *best, *indices; // all three are reals, with room for a whole step
    ptrdiff_t values;
    double channel;
    bool single;
} Contest;

typedef struct {
    // Rows are packed, and may write a step beyond their end.
    void (*add_terms)(const TermSum *sum, Cells *cells);
    // dst = (terms + first) + second, and dst = a + t * (b - a). They work in whole steps.
    void (*add_to_row)(const double *terms, double first, double second, int count, double *dst);
    void (*mix_rows)(const double *a, const double *b, double t, int count, double *dst);
    void (*snap)(double *x, int count, Snap snap);
    // Marks the points that lie outside `limits`, a bit for each, and returns the bounds of the others.
    PointBounds (*survey)(const Points *points, const PointBounds *limits, uint16_t *marks);
    void (*split)(const Points *points, const PointSplit *split, Cells *cells);

    void (*sample)(const Sampler *sampler, const Taps *taps, const Cells *cells, int count, uint8_t *results);

    // These touch no byte beyond a row of dst.
    void (*copy_rows)(const Rows *rows);
    void (*sum_down)(const Rows *rows, const DownFilter *filter);
    void (*sum_across)(const Rows *rows, const AcrossFilter *filter);
    void (*pick_across)(const Rows *rows, const Picks *picks);
    void (*sweep)(const Sweep *sweep);
    void (*keep_best)(const Contest *contest);
} VolumeKernels;

extern VolumeKernels volume_kernels[MAX_ISAS];

// Scalar kernels that the vector code leaves short rows to.
void sum_down_scalar(const Rows *rows, const DownFilter *filter);
void sum_across_scalar(const Rows *rows, const AcrossFilter *filter);
void pick_across_scalar(const Rows *rows, const Picks *picks);
void sweep_scalar(const Sweep *sweep);

// Nearest's sampler. Plain loads and stores beat gathering into vectors.
void copy_taps(ptrdiff_t item_bytes, const Taps *taps, const Cells *cells, int count, uint8_t *results);

// ---- What the scalar and the vector samplers agree on

enum {
    VOTE_BITS = 30, // a label's weights are rounded to integers, whose sums do not depend on their order
    // Cubic weights can make a sum 1.375 times its largest tap on each axis, so taps that are this much smaller cannot
    // overflow on the way to a result that does not.
    VOLUME_OVERSHOOT = 4,
};

// A result needs taps that weigh one half. This is less by what rounding can take from a sum of exactly that.
INLINE double least_weight(bool single) { return 0.5 - (single ? 0x1p-20 : 0x1p-40); }
