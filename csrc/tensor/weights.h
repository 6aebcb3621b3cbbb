// The weights of a resize along one axis.
#pragma once

#include "tensor/tensor.h"

typedef struct {
    pyacl_span span;
    ptrdiff_t size; // of the source
    pyacl_interpolation interpolation;
    bool antialias;
    double scale;   // source pixels per output pixel
    double stretch; // of the filter
    ptrdiff_t most_taps;
} ResizeAxis;

// The taps of one output pixel, without zeros at either end. Their raw weights, times `norm`, sum to one.
typedef struct {
    ptrdiff_t first, count;
    double centre, norm;
} TapRange;

ResizeAxis resize_axis(pyacl_span span, ptrdiff_t size, pyacl_interpolation interpolation, bool antialias);
ptrdiff_t nearest_tap(const ResizeAxis *axis, ptrdiff_t output);
TapRange tap_range(const ResizeAxis *axis, ptrdiff_t output);
// The weights of the range's taps [from, from + count).
void tap_weights(const ResizeAxis *axis, const TapRange *range, ptrdiff_t from, ptrdiff_t count, double *weights);

// The bits of a fixed-point weight: 14, and more as a shrink makes weights smaller, up to `most`.
int weight_bits(const ResizeAxis *axis, int most);

// Rounds the running total of the weights rather than each one, so that they sum to exactly one.
typedef struct {
    double total;
    int32_t rounded_total;
} WeightRounder;

INLINE int16_t round_weight(WeightRounder *rounder, double weight, int bits) {
    const int32_t before = rounder->rounded_total;
    rounder->total += weight;
    rounder->rounded_total = (int32_t)lrint(rounder->total * (1 << bits));
    return (int16_t)(rounder->rounded_total - before);
}

// What every row of a resize shares: the source columns that it reads, and its filter for the source's type.
typedef struct {
    ptrdiff_t first, count;
    ptrdiff_t padding_bytes; // that the filter may read beyond those columns
    ByteFilter bytes;
    FloatFilter floats;
    const ptrdiff_t *nearest; // byte offsets
    void *memory[2];
} ColumnFilter;

// `extra_bits` are kept in the results of an 8-bit filter; any other is in float32 if `single`, else in float64.
// Returns false if memory runs out.
bool build_column_filter(ColumnFilter *filter, const ResizeAxis *axis, const pyacl_images *pass, int extra_bits,
                         bool single, const TensorKernels *kernels);
void free_column_filter(ColumnFilter *filter);
