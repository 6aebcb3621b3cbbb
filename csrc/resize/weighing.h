// Resizes in which some taps count for less: those with little alpha, and those that hold nodata. Source rows are
// weighed as they are staged and results unweighed before they are written, so the filters in between know nothing of
// it.
//
//     uint8 RGBA, as in Pillow     (r, g, b, a) -> (r a / 255, g a / 255, b a / 255, a)
//     all else, in floats          each value v -> the pair (v w, w), whose filtered halves are then divided
#pragma once

#include "base/isa.h"
#include "base/numbers.h"

// `count` values of float32 or float64, and as many pairs. A value whose weight is zero gives (0, 0), whatever it is.
typedef struct {
    const uint8_t *values;
    const uint8_t *weights; // NULL for 0 where a value is `nodata`, which may be NaN, and 1 elsewhere
    uint8_t *pairs;
    ptrdiff_t count;
    double nodata;
    bool single;
} Pairing;

// Pairing by nodata and a sum down at once: each pair is (the sum of w v, the sum of w), row by row from the first,
// over the taps that are not `nodata`. No weight is zero.
typedef struct {
    const uint8_t *const *rows;
    const double *weights;
    int row_count;
    pyacl_type type; // of the rows: float32 or float64 for pairs of float64, or a narrower one for pairs of float32
    uint8_t *pairs;
    ptrdiff_t count;
    double nodata;
} PairedSum;

// The pair (s, w) gives s / w, or `missing` unless w is at least `least_weight`, which is positive.
typedef struct {
    const uint8_t *pairs;
    uint8_t *values;
    ptrdiff_t count;
    double least_weight, missing;
    bool single;
} Unpairing;

// Kernels touch exactly their items. Those on pixels of four bytes may work in place.
typedef struct {
    void (*pair)(const Pairing *pairing);
    void (*pair_down)(const PairedSum *sum);
    void (*unpair)(const Unpairing *unpairing);
    // Each colour c becomes c a / 255, rounded.
    void (*premultiply)(const uint8_t *src, uint8_t *dst, ptrdiff_t pixels);
    // Each colour c becomes 255 c / a, rounded down and saturated. Where a is 0, it stays.
    void (*unpremultiply)(uint8_t *pixels, ptrdiff_t count);
} WeighingKernels;

extern WeighingKernels weighing_kernels[MAX_ISAS];
