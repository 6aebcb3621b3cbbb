// What the functions on images share, and the conversion to a tensor.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    PYACL_U8,
    PYACL_I8,
    PYACL_U16,
    PYACL_I16,
    PYACL_F16,
    PYACL_F32,
    PYACL_U32,
    PYACL_I32,
    PYACL_F64,
    PYACL_U64,
    PYACL_I64,
    PYACL_BF16,   // can be converted, but not interpolated
    PYACL_OPAQUE, // can be moved, but not computed with
} pyacl_type;

// A batch of images in any memory order. An axis that broadcasts has a stride of 0.
typedef struct {
    uint8_t *data;
    ptrdiff_t count, height, width, channels;
    ptrdiff_t image_stride, row_stride, pixel_stride, channel_stride;
    ptrdiff_t item_bytes;
    pyacl_type type;
    bool swapped; // not in native byte order
} pyacl_images;

// Where pixels come from. `images` has the shape and the type that an engine sees. Its address, strides and byte order
// are those of what is stored: of a frame, the luma plane, with a channel stride of 0.
typedef struct {
    pyacl_images images;
    bool casts; // the items are stored as `stored_type`, and read as float32 or float64
    pyacl_type stored_type;
    const struct pyacl_yuv *yuv; // NULL, or the frame that is read as uint8 RGB; api/yuv.h describes it
} pyacl_source;

// Output channel c is source channel `source`, times `scale`, plus `offset`, in unfused float32.
typedef struct {
    ptrdiff_t source;
    float scale, offset;
} pyacl_channel_rule;

// Where results go. With `rules` (one per channel of `images`) they are converted; without, they are copied.
typedef struct {
    pyacl_images images;
    const pyacl_channel_rule *rules;
} pyacl_output;

typedef enum {
    PYACL_NEAREST,
    PYACL_LINEAR,
    PYACL_CUBIC,
    PYACL_CATMULL_ROM,
    PYACL_AREA, // resize only
    PYACL_LANCZOS3,
    PYACL_LANCZOS4,
    PYACL_LABEL,
    PYACL_BSPLINE3, // volumes only
} pyacl_interpolation;

bool pyacl_convert(const pyacl_source *source, const pyacl_output *output);
