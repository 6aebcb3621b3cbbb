// The running argmax of some pixels, whose channels come a few at a time and in order. As in NumPy, the first of equal
// scores leads, and a NaN beats every number.
#pragma once

#include "base/isa.h"
#include "base/numbers.h"
#include "base/prefetch.h"

// Two arrays with a lane for each pixel, which hold nothing before channel 0 has been entered.
//
//   lanes     the scores are                 and are kept as     indices
//   narrow    a type that float32 holds      an order_key        int32
//   wide      any type                       their own type      int64
typedef struct {
    uint8_t *scores, *indices;
} Leaders;

// Channels [first_channel, first_channel + channels) of `pixels`, as planes.
typedef struct {
    const uint8_t *planes;
    ptrdiff_t plane_stride, channels, first_channel, pixels;
    pyacl_type type;
    bool wide;
} Entrants;

enum { BLENDS_TOGETHER = 4, BLENDED_PIXELS = 16 };

// Rows of float32 scores that are each top - weight * (top - bottom), as in a sum down. They are never stored.
// The leaders are narrow, but keep float32 scores. Pixels are a multiple of BLENDED_PIXELS.
typedef struct {
    const uint8_t *top, *bottom; // of the first channel
    ptrdiff_t plane_stride, channels, first_channel, pixels;
    int rows; // up to BLENDS_TOGETHER. Their leaders follow one another
    float weights[BLENDS_TOGETHER];
    Prefetcher upcoming; // a run for each row, or none, which is asked for in step with the pixels
} BlendedEntrants;

typedef struct {
    void (*enter)(const Entrants *entrants, Leaders leaders);
    // Returns false, with the leaders spoilt, if a score is not finite. It may also do so for scores near overflow.
    bool (*enter_blends)(const BlendedEntrants *entrants, Leaders leaders);
} LeaderKernels;

extern LeaderKernels leader_kernels[MAX_ISAS];

// An integer in the order of the floats, with both zeros alike and NaN last.
INLINE int32_t order_key(float score) {
    const Number number = {.f32 = score};
    const int32_t size = number.i32 & INT32_MAX;
    return isnan(score) ? INT32_MAX : number.i32 < 0 ? -size : size;
}
