// Reordering the channels of packed pixels, which is not always a strided copy.
#pragma once

#include "api/images.h"

enum { PYACL_CONSTANT_CHANNEL = -1 };

// Both sides are one image of packed pixels, with items of 1, 2 or 4 bytes. The source has up to 4 channels, and the
// output 3 or 4. They may be the same memory if they have the same channel count and strides.
typedef struct {
    pyacl_images source, output;
    int channels[4];     // for each of the output's, one of the source's or PYACL_CONSTANT_CHANNEL
    uint8_t constant[4]; // one item
} pyacl_reordering;

bool pyacl_reorder(const pyacl_reordering *reordering);
