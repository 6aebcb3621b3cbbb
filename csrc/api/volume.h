// Warps and resizes of volumes. Every triple is in the array's axis order.
#pragma once

#include "api/warp.h"

// A three-dimensional array in any memory order.
typedef struct {
    uint8_t *data;
    ptrdiff_t shape[3], strides[3];
    ptrdiff_t item_bytes;
    pyacl_type type;
    bool swapped; // not in native byte order
} pyacl_volume;

// An axis before the last three. What broadcasts along it has a stride of 0.
typedef struct {
    ptrdiff_t length, source_stride, output_stride, matrix_stride;
} pyacl_leading_axis;

// What warps and resizes share. The output has native byte order, and the source's type, float32 or float64.
typedef struct {
    pyacl_volume source, output; // the first of each
    const pyacl_leading_axis *leading;
    int leading_rank;
    pyacl_interpolation interpolation;
    const uint8_t *nodata; // a value of the output's type, or NULL
    // For a part of a larger call: where the source and the output begin in their whole volumes. The source must hold
    // every tap that lies in the whole. Neither periodic borders nor B-splines can be done in parts.
    int64_t source_origin[3], output_origin[3];
} pyacl_volumes;

typedef struct {
    pyacl_volumes volumes;
    const double *matrices; // 3x4, row by row, output to source; or NULL for maps
    pyacl_volume maps[3];   // all of one shape, which is the output's unless they are a coarse grid
    bool relative;
    pyacl_border borders[3];
    const uint8_t *fill; // a value of the output's type
} pyacl_volume_warp;

bool pyacl_warp_volumes(const pyacl_volume_warp *warp);

typedef struct {
    pyacl_volumes volumes;
    ptrdiff_t source_shape[3], output_shape[3]; // of the whole volumes
    bool antialias;
    // With channels, the output is of any integer type, and gets the index of the channel with the largest result.
    ptrdiff_t channels, channel_stride;
} pyacl_volume_resize;

// Takes every interpolation but label, which is a warp.
bool pyacl_resize_volumes(const pyacl_volume_resize *resize);

// Along one axis that goes from `size` to `length`, output i reads the source from first[i] up to stop[i].
bool pyacl_volume_taps(ptrdiff_t size, ptrdiff_t length, pyacl_interpolation interpolation, bool antialias,
                       int64_t *first, int64_t *stop);
