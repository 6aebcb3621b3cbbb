// Kernels that scale numbers and change their type.
#pragma once

#include "base/isa.h"
#include "base/numbers.h"

// Rows of dst = src * scale + offset, in unfused float32. The output's items are contiguous.
typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t width, height, src_row_stride, dst_row_stride;
    ptrdiff_t src_step; // the item's size; for uint8 anything from 1 to 4
    pyacl_type src_type, dst_type;
    float scale, offset;
    bool swapped;
    bool padded; // a vector beyond the last item may be read
} Conversion;

// Three conversions that differ only in which byte of each uint8 pixel they take, where they put it, and their factors.
// `pixels` is where the first pixel begins. Sharing the loads makes them about twice as fast.
typedef struct {
    const uint8_t *pixels;
    Conversion channels[3];
} ColourConversion;

// A row of values in another type: any type as float32 or float64, or float64 as any type but the 64-bit integers.
// Each value is rounded once, half to even. Integers saturate, and must not be given NaN. The rows do not overlap.
typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t values;
    pyacl_type src_type, dst_type;
} Cast;

typedef struct {
    void (*convert)(const Conversion *conversion);
    void (*convert_colours)(const ColourConversion *conversion);
    void (*cast)(const Cast *cast);
} ConvertKernels;

extern ConvertKernels convert_kernels[MAX_ISAS];

// Any conversion, with any source step and byte order.
void convert_scalar(const Conversion *conversion);
void cast_scalar(const Cast *cast);
