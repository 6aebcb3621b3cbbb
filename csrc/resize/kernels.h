// The kernels of resize.
#pragma once

#include "base/isa.h"
#include "image/views.h"

// The horizontal filter of uint8 rows. Output values are taken in groups whose taps lie close enough together that
// one shuffle of a window of the row picks a pair of taps for each. The next pair is two pixels further on.
// For the scalar kernel a group is one value.
typedef struct {
    ptrdiff_t steps; // vectors per row
    int group, pairs, channels;
    int shift;                // from the sums to the results
    bool saturates;           // to 0..255
    const ptrdiff_t *windows; // where each group's window begins
    const int32_t *table;     // per step: a vector of shuffle controls, then a vector of paired weights per pair
} ByteFilter;

// Up to a vector of output values, whose first taps lie in the window that begins at source value `window`.
typedef struct {
    ptrdiff_t window, count;
} FilterStep;

// The horizontal filter of float rows. Every pixel has `taps` taps, padded with weights of zero.
// Taps that lie close together are picked from windows, and others are gathered.
typedef struct {
    ptrdiff_t width;
    int taps, channels; // taps are even
    bool single;        // the rows and the weights are float32, else float64
    // With windows, per step: a vector of shuffle controls, then a vector for each tap but the first.
    // With gathers, [block][tap][pixel].
    const void *weights;
    const FilterStep *steps; // NULL with gathers
    ptrdiff_t step_count;
    const int32_t *firsts;   // the byte offset of each pixel's first tap from that of its block of 16 pixels
    const ptrdiff_t *blocks; // those, from the start of the row
} FloatFilter;

enum { FILTER_BLOCK = 16 };

// What a horizontal filter prefetches while it works.
typedef struct {
    uintptr_t start;
    ptrdiff_t bytes;
} NextBytes;

// Some of the rows that one output row is a weighted sum of. `sums` carries the total from one batch to the next.
typedef struct {
    const uint8_t *const *rows;
    int count;
    ptrdiff_t values;
    bool first, last;
    void *sums;
} RowBatch;

// The rest of what a sum of float rows needs. The last batch writes `dst`, which may be its `sums`.
typedef struct {
    const uint8_t *first_row;
    pyacl_type type, sum_type, dst_type; // dst_type is sum_type, or float32 rows go to a 16-bit integer
    uint8_t *dst;
} FloatRows;

typedef struct {
    // uint8, across and then down. These write up to FILTER_SLACK bytes beyond their rows, and read that much and a
    // ColumnFilter's padding_bytes.
    int group_limit, window_bytes, windows_per_step;
    void (*bytes_across)(const ByteFilter *filter, const uint8_t *const *src, int16_t *const *dst, int rows);
    // The batch has an even count.
    void (*bytes_down)(const RowBatch *batch, const int16_t *weights, int shift, uint8_t *dst);
    // Each value is the mean of 2x2, with halves rounded up. Reads up to 2 * FILTER_SLACK bytes beyond its rows.
    void (*halve_bytes)(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, int channels, uint8_t *dst);

    // Other types, as p + sum(w * (q - p)) around the first tap p. They return false if a result may not be finite.
    int vector_bytes, word_window_bytes; // 0 for the scalar kernels, which take no windows
    bool (*floats_down)(const RowBatch *batch, const double *weights, const FloatRows *ends);
    // Goes as far beyond its rows as bytes_across.
    bool (*floats_across)(const FloatFilter *filter, const uint8_t *src, uint8_t *dst, NextBytes ahead);
    // As halve_bytes, for one channel of a type that float32 holds. It gives the bytes of floats_down and
    // floats_across.
    bool (*halve_floats)(const uint8_t *top, const uint8_t *bottom, ptrdiff_t values, pyacl_type type, uint8_t *dst);
} ResizeKernels;

extern ResizeKernels resize_kernels[MAX_ISAS];

enum { FILTER_SLACK = 320, MAX_BATCH = 64, MOST_FLOAT_ROWS = 16 };

// The scalar filters, which also take what the vector ones leave.
bool floats_down_scalar(const RowBatch *batch, const double *weights, const FloatRows *ends);
bool floats_across_scalar(const FloatFilter *filter, const uint8_t *src, uint8_t *dst, NextBytes ahead);
