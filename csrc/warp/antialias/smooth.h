// The one kernel of antialiasing: a symmetric filter over values that lie a fixed step apart. The step is a row or a
// pixel to blur an image, or a whole block to average probes, so the kernel need not know of channels.
#pragma once

#include "base/isa.h"
#include "base/numbers.h"

enum {
    LONGEST_RADIUS = 128,
    SMOOTHING_RUN_ON = 64, // bytes that may be read and written beyond a row
    // uint8 is summed in 16 bits up to this reach, where weights in 128ths are still fine enough, and else in 32.
    SHORT_REACH = 7,
    SHORT_BITS = 7,
    LONG_BITS = 15,
};

// A tent, with the taps from -reach to reach. A result is the sum over k of weight[k] * (tap[-k] + tap[k]), so the
// centre counts twice, and the weights sum to one half. They are rounded to fixed point for every type, so that all
// types get the same blur.
typedef struct {
    int reach;
    bool is_short; // its reach is at most SHORT_REACH, and its weights have SHORT_BITS
    double weights[LONGEST_RADIUS];
    int16_t fixed[LONGEST_RADIUS + 1]; // and then a zero
} Tent;

// uint8 is rounded half up. Reals are centre + sum(weight * (taps - centre)), which keeps a flat image flat, or where
// that is not finite, the plain sum.
typedef struct {
    const uint8_t *src; // the first tap of the first value
    uint8_t *dst;       // which may be `src`
    ptrdiff_t step, row_bytes, rows, src_stride, dst_stride;
    pyacl_type type; // uint8, float32 or float64
    const Tent *tent;
} Smoothing;

typedef void Smoother(const Smoothing *smoothing);

extern Smoother *smoothers[MAX_ISAS];
