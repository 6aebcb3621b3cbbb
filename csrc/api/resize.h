// Resizing.
#pragma once

#include "api/images.h"

// Along one axis, the source interval [start, stop) fills `length` outputs from `offset`; the others are padding.
typedef struct {
    double start, stop;
    ptrdiff_t offset, length;
} pyacl_span;

typedef struct {
    pyacl_source source;
    pyacl_span x, y;
    pyacl_interpolation interpolation;
    bool antialias;
    const uint8_t *fill;
    pyacl_output output;
} pyacl_resizing;

bool pyacl_resize(const pyacl_resizing *resizing);
