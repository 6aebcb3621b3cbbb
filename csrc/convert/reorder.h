// Kernels that rearrange the bytes within each pixel, or the pixels within each row.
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
    bool repeats_channel; // the source has one, which the picks copy to three, before a constant if there are four
} Reordering;

// Rows whose pixels keep their order, or with `reverses` change it. Such a pixel's bytes divide 12 or 16.
typedef struct {
    uint8_t *src, *dst;
    ptrdiff_t row_bytes, height, src_row_stride, dst_row_stride;
    ptrdiff_t pixel_bytes;
    bool reverses;
} RowMove;

// Only the rows' own bytes are touched.
typedef struct {
    void (*reorder)(const Reordering *reordering); // a pixel is read before it is written, so `src` may be `dst`
    void (*move_rows)(const RowMove *move);        // the two sides lie apart, or with `reverses` may be the same
    void (*swap_rows)(const RowMove *move);        // exchanges rows that lie apart, without `reverses`
    // BGR to RGB, for items of 1, 2 or 4 bytes. The two sides lie apart, and `reverses` is not read.
    void (*reverse_channels)(const RowMove *move);
} ReorderKernels;

extern ReorderKernels reorder_kernels[MAX_ISAS];

INLINE void reverse_pixel(const uint8_t *src, uint8_t *dst, ptrdiff_t item_bytes) {
    for (ptrdiff_t c = 0; c < 3; c++)
        copy_small(dst + c * item_bytes, src + (2 - c) * item_bytes, item_bytes);
}

void move_rows_scalar(const RowMove *move);
void swap_rows_scalar(const RowMove *move);
