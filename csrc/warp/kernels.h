// The kernels of the warp engine.
#pragma once

#include "base/isa.h"
#include "image/border.h"
#include "warp/separable.h"
#include "warp/taps.h"

// Samplers with a pixel per lane need packed pixels of a few channels, and read a little beyond a row of taps.
// Those with a channel per lane take any pixel stride, and read and write a whole vector where a pixel is shorter.
enum { MAX_PACKED_CHANNELS = 4, PACKED_OVERREAD = 4, WEIGHED_OVERREAD = 32, LONGEST_VECTOR = 64 };

// A folded tap that takes the fill value.
#define OUTSIDE INT32_MIN

// One axis of some cells' taps, on their way through a border rule. Indices and the rule's length are below 2^22.
typedef struct {
    const Cell *cells;
    int count, taps;
    bool y_axis;
    int32_t first_tap; // of a cell of 0
    int32_t stride;
    const BorderRule *rule;
} Folding;

// Rows of packed pixels on their way to a padded footprint. Nothing is read beyond the `src_bytes` of a row.
typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t src_stride, dst_stride, count, src_bytes, pixel_bytes;
} PaddedRows;

enum { PADDING_STEP = 16 }; // bytes that are moved at a time

typedef struct {
    Sampler *nearest, *packed, *deep; // `deep` takes no windows, and `packed` only with a tent filter
    Sampler *acl_remap, *acl_affine;
    // These take no windows, and fractions that are floats or doubles.
    Sampler *weighed_packed, *weighed_deep; // for Lanczos, and for any blend with nodata
    Sampler *labels;                        // for pixels of any depth and stride

    // offsets[k][i] = stride * fold(first_tap + cell i + k), or OUTSIDE.
    void (*fold)(const Folding *folding, int32_t (*offsets)[TILE_ROOM]);
    // Both write `width` pixels to each row, and junk up to a step beyond. The first takes source columns first,
    // first + direction, ...; the second repeats `pixels`, which holds a step of them or more.
    void (*copy_columns)(const PaddedRows *rows, ptrdiff_t width, ptrdiff_t first, int direction);
    void (*fill_columns)(const PaddedRows *rows, ptrdiff_t width, const uint8_t *pixels);

    SeparableKernels separable;
} WarpKernels;

extern WarpKernels warp_kernels[MAX_ISAS];

// The scalar sampler, for `count` pixels of one row.
void sample_in_plain_c(const Taps *taps, int row, int column, int count);
// The scalar weighed sampler, for one pixel.
void weigh_pixel(const Taps *taps, ptrdiff_t pixel, uint8_t *dst);
