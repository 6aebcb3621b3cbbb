// The tables of the horizontal filters.
#pragma once

#include "resize/weights.h"

// What every row of a resize shares: the source columns that it reads, and its filter for the source's type.
typedef struct {
    ptrdiff_t first, count;
    ptrdiff_t padding_bytes; // that the filter may read beyond those columns
    ByteFilter bytes;
    FloatFilter floats;
    const ptrdiff_t *nearest; // byte offsets
    void *memory[3];
} ColumnFilter;

// `extra_bits` are kept in the results of an 8-bit filter; any other is in float32 if `single`, else in float64.
// Returns false if memory runs out.
bool build_column_filter(ColumnFilter *filter, const ResizeAxis *axis, const pyacl_images *pass, int extra_bits,
                         bool single, const ResizeKernels *kernels);
void free_column_filter(ColumnFilter *filter);
