// Resizing.
#pragma once

#include "api/images.h"

// Along one axis, the source interval [start, stop) fills `length` outputs from `offset`; the others are padding.
// The output may be a part of a larger one, so those outputs may run past either of its ends.
typedef struct {
    double start, stop;
    ptrdiff_t offset, length;
    // NULL for even steps, or where each output lies. Centres never fall, lie in the source or within half a pixel of
    // its end, and keep to a band of one pixel around some even steps. With them, `stop` may pass the source's end.
    const double *centres;
    bool mirrored;                  // the outputs come in the opposite order
    bool fills_before, fills_after; // the source goes on with the fill on that side, and the interval may too
} pyacl_span;

typedef struct {
    pyacl_span x, y;
} pyacl_crop;

// A source that is a window of a larger one, in whose pixels the spans count. It must hold every tap of the output.
typedef struct {
    ptrdiff_t x, y, whole_width, whole_height;
} pyacl_window;

// Each field that is zero or NULL asks for nothing special.
typedef struct {
    pyacl_source source;
    pyacl_span x, y;
    pyacl_interpolation interpolation;
    bool antialias;
    bool premultiply;       // the last of several channels is alpha
    bool argmax;            // the output is one channel of integers, which `padding` must give as 0
    const uint8_t *nodata;  // an item of the source, which excludes the two above
    const uint8_t *fill;    // a pixel of the source
    const uint8_t *padding; // a pixel of the output, which pads in place of the fill
    const pyacl_window *window;
    pyacl_output output;

    // With crops, output image n has crops[first_crop + n * crop_step] in place of `x` and `y`.
    const pyacl_crop *crops;
    ptrdiff_t first_crop, crop_step;
    const pyacl_source *sources; // one for each output image and crop, in place of `source`
} pyacl_resizing;

bool pyacl_resize(const pyacl_resizing *resizing);

// Gives each output column, or row, the source pixels [first, stop) that it reads. The call has no crops and no window,
// and only the shapes of its images count.
bool pyacl_resize_taps(const pyacl_resizing *resizing, bool rows, int64_t *first, int64_t *stop);
