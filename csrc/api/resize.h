// Resizing.
#pragma once

#include "api/images.h"

// Along one axis, the source interval [start, stop) fills `length` outputs from `offset`; the others are padding.
typedef struct {
    double start, stop;
    ptrdiff_t offset, length;
    // NULL for even steps, or where each output lies. Centres never fall, lie in the source or within half a pixel of
    // its end, and keep to a band of one pixel around some even steps. With them, `stop` may pass the source's end.
    const double *centres;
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
