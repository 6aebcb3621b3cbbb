// Kernels that filter one channel of uint8 without rounding it to whole levels. A fine value is an int16 with
// EXTRA_BITS below the point. No weight is negative, so nothing saturates.
#pragma once

#include "resize/axis.h"

enum { MOST_FINE_WEIGHT_BITS = 17 }; // 255 * 2^(17 + EXTRA_BITS) fits int32

typedef struct {
    // An even count of uint8 rows to fine values. The weights sum to 2^bits. The next sum's rows lie `ahead` bytes on.
    void (*down)(const RowSum *sum, const int16_t *weights, int bits, ptrdiff_t ahead);
    // dst[i] = src[i * spacing], for a spacing of 2 or 4. It may go on as if `count` were a multiple of WIDEST_STEP.
    void (*take)(const int16_t *src, ptrdiff_t spacing, ptrdiff_t count, int16_t *dst);
    // For a filter from fine values to fine values, whose weights are laid out as for bytes.
    Arranger *arrange;
} FineKernels;

extern FineKernels fine_kernels[MAX_ISAS];
