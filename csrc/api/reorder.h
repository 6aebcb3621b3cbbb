// Reordering one image of packed pixels. Unlike a strided copy, these need no plan, and can work in place.
#pragma once

#include "api/images.h"

enum { PYACL_CONSTANT_CHANNEL = -1 };

// Both sides are one image of packed pixels, with items of 1, 2 or 4 bytes. The source has up to 4 channels, and the
// output 3 or 4. They may be the same memory if they have the same channel count and strides. A source of
// one channel goes to the first three, and a fourth is the constant.
typedef struct {
    pyacl_images source, output;
    int channels[4];     // for each of the output's, one of the source's or PYACL_CONSTANT_CHANNEL
    uint8_t constant[4]; // one item
} pyacl_reordering;

bool pyacl_reorder(const pyacl_reordering *reordering);

// Both sides are one image of packed pixels, with the same shape. They may be the same memory, with the same strides.
// Where columns are reversed, a pixel's bytes divide 12 or 16.
typedef struct {
    pyacl_images source, output;
    bool reverses_rows, reverses_columns;
} pyacl_flipping;

bool pyacl_flip(const pyacl_flipping *flipping);
