// Moves a block of voxels between views of any strides, byte order and type, on the calling thread.
#pragma once

#include "layout/layout.h"
#include "volume/kernels.h"
#include "volume/views.h"

enum { TRANSFER_BYTES = 32 << 10 };

typedef struct {
    Isa isa;
    CopyScratch copy;
    LINE_ALIGNED uint8_t buffer[TRANSFER_BYTES];
} Transfer;

// The views have one shape, and `to` has native byte order. Where their types differ, one of them is float32 or
// float64. Values are rounded to the nearest, and integers saturate.
void transfer(Transfer *room, View from, View to);

// Puts one item in each of `count` places side by side.
void repeat_item(uint8_t *dst, const uint8_t *item, ptrdiff_t item_bytes, ptrdiff_t count);
