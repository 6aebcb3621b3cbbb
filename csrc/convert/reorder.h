// Kernels that rearrange the bytes within each pixel.
#pragma once

#include "base/base.h"
#include "base/isa.h"

enum { CONSTANT_BYTE = 0x80 };

// A group is the pixels that fill 12 or 16 bytes of the output. Byte i of a group's output is byte picks[i] of its
// source, or constants[i] for CONSTANT_BYTE. Every other constant is zero.
typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t width, height, src_row_stride, dst_row_stride;
    int src_pixel_bytes, dst_pixel_bytes, group_pixels;
    uint8_t picks[16], constants[16];
} Reordering;

// Only the rows' own bytes are touched. A pixel is read before it is written, so `src` may be `dst`.
typedef void ReorderKernel(const Reordering *reordering);

extern ReorderKernel *reorder_kernels[MAX_ISAS];
