// A frame of 8-bit YUV, which a pyacl_source can stand for.
#pragma once

#include "api/images.h"

typedef struct {
    const uint8_t *data;
    ptrdiff_t row_stride, step;
} pyacl_plane;

typedef enum {
    PYACL_BT601,
    PYACL_BT709,
    PYACL_BT2020,
    PYACL_ANALOG, // PAL's U and V, as OpenCV's COLOR_YUV2RGB takes them. It has only the full range
} pyacl_yuv_matrix;

// Pixel (x, y) has the chroma at (x >> x_shift, y >> y_shift). Each shift is 0 or 1.
typedef struct pyacl_yuv {
    pyacl_plane y, u, v;
    int x_shift, y_shift;
    pyacl_yuv_matrix matrix;
    bool full_range;
    uint8_t darkest; // a lower luma is read as this, as OpenCV does with 16. Only pyacl_convert may be given one
} pyacl_yuv;
