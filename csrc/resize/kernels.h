// The kernels of resize. "Across" filters along a row, and "down" sums rows. A value is one channel of one pixel.
//
// 8-bit values are summed in fixed point. All others are summed in floating point, around their first tap p:
//     total = p, and then for each other tap q that has a weight w:   total -= w * (p - q)
// So equal taps give exactly their value, and a NaN tap gives NaN. But an infinite p gives NaN too, and p - q may
// overflow, so a total that is not finite yields to the plain sum of w * q, unless that is NaN. A vector kernel has
// that last rule only if it is told to be careful. Without it, a result can be wrong only if the processor has flagged
// an overflow or an invalid operation, which the caller checks.
#pragma once

#include "base/isa.h"
#include "base/numbers.h"
#include "base/prefetch.h"

enum {
    ROWS_TOGETHER = 4,  // go across at once, and share the loads of the tables
    WIDEST_STEP = 64,   // values: what one step down takes on the widest instruction set
    ACROSS_SLACK = 128, // the most bytes that are read beyond the last tap of a row, or written beyond its last result
    PIXEL_GROUP = 16,   // the tables of a ColumnFilter are padded to a multiple of this many pixels
    EXTRA_BITS = 6,     // below the point, in 8-bit values that are not rounded between the passes
    MOST_FIXED_ROWS = 256, // of one sum down
    MOST_FLOAT_ROWS = 64,
    ARRANGED_BYTES = 104 << 10,
};

typedef struct ColumnFilter ColumnFilter;

// Filters ROWS_TOGETHER rows.
typedef void AcrossKernel(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst);

// Sets a filter's `across`, and whatever that kernel needs in `room`, which is ARRANGED_BYTES on a line boundary.
typedef void Arranger(ColumnFilter *filter, uint8_t *room);

// How each pixel of a strip is made from a row. Every pixel has `taps` taps, padded with weights of zero.
//
//   filter     source values     results    weights
//   nearest    any               the same   none; a pixel is `channels` bytes
//   bytes      uint8             int16      int16 [pixel][tap]; a result is (sum + half) >> shift
//   floats     16-bit, float32   float32    float32 [tap][pixel]
//              float64           float64    float64 [tap][pixel]
struct ColumnFilter {
    ptrdiff_t pixels, padded_pixels, channels;
    ptrdiff_t first_pixel; // a float filter may begin at any whole group
    bool careful;
    int taps; // even, except for nearest
    pyacl_type type;
    const int32_t *offsets; // of each pixel's first tap, in bytes
    const void *weights;
    int shift;
    bool saturates;  // byte results are whole levels, kept within 0..255; otherwise they have EXTRA_BITS
    bool blends_two; // two taps, whose weights have PLAIN_WEIGHT_BITS and are not negative
    double scale;    // source pixels per pixel
    double rows;     // about how many will use the filter

    ptrdiff_t
        read_bytes; // of each row: up to the end of the last tap, and the arranger adds what its kernel loads beyond

    AcrossKernel *across;
    bool stores_exactly;     // nothing beyond its last result
    const uint8_t *arranged; // vectors of shuffle controls and weights
    const void *places;      // where the windows of each step lie
    ptrdiff_t steps;
};

// dst = the weighted sum of `count` rows. Kernels touch exactly `values`, which are at least WIDEST_STEP.
typedef struct {
    const uint8_t *const *rows;
    int count;
    ptrdiff_t values;
    pyacl_type type, dst_type;
    uint8_t *dst;
    bool careful;
} RowSum;

// The running sums of a float64 filter whose rows come in batches. Each is an array of `values`.
typedef struct {
    const double *anchors; // p
    double *changes;       // the sum of w * (q - p)
    double *excess;        // what rounding has added to that, as in Kahan's summation
    double *plain;         // the sum of w * q
} LongSums;

// Each result is the mean of 2x2 values, with the bytes of the general kernels when floats go down first.
typedef struct {
    const uint8_t *top, *bottom;
    uint8_t *dst;
    ptrdiff_t pixels; // at least PIXEL_GROUP
    int channels;     // up to MOST_HALVED_CHANNELS
    pyacl_type type;  // uint8, 16-bit integers or float32
    bool careful;
} Halving;

enum { MOST_HALVED_CHANNELS = 4 };

typedef struct {
    Arranger *arrange_nearest, *arrange_bytes, *arrange_floats;

    // uint8 or int16 rows, an even count of them, to uint8: (sum + half) >> shift, saturated.
    void (*bytes_down)(const RowSum *sum, const int16_t *weights, int shift);
    // Two int16 rows a and b to uint8: a + (b - a) * weight / 2^15, rounded, and then rounded again by `extra_bits`.
    void (*blend_down)(const RowSum *sum, int16_t weight, int extra_bits);
    // float64 to float64, or between float32 and float32, a 16-bit integer or (as dst_type) float16. No weight is zero.
    void (*floats_down)(const RowSum *sum, const double *weights);
    // Adds a batch of float64 rows. Its `dst` is unused, and its `values` are a multiple of PIXEL_GROUP.
    void (*long_down)(const RowSum *batch, const double *weights, const LongSums *sums);

    // memcpy, for rows. The C library's is several times slower on some processors at some offsets between two rows.
    void (*copy_row)(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes);
    void (*halve)(const Halving *halving);
} ResizeKernels;

extern ResizeKernels resize_kernels[MAX_ISAS];

// Scalar kernels that the vector code uses too.
Arranger arrange_pixel_copies;
void halve_scalar(const Halving *halving);

// Asks for what a kernel that now touches `bytes` at `p` will touch a little later. Processors foresee the loads of a
// long row better than its stores.
INLINE void prefetch_ahead(const uint8_t *p, ptrdiff_t bytes) {
    enum { DISTANCE = 32 * CACHE_LINE }; // about as many misses as a core keeps in flight
    prefetch_range(((uintptr_t)p + DISTANCE) & ~(uintptr_t)(CACHE_LINE - 1), bytes);
}

// A weight of PLAIN_WEIGHT_BITS as one of 15 bits. One less than 2^15 still gives all of a difference below 2^14.
INLINE int16_t blend_weight(int16_t weight) { return (int16_t)min_of(2 * weight, INT16_MAX); }
