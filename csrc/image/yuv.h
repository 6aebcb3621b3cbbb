// Kernels that turn YUV into RGB.
//
// All of it is 16-bit arithmetic. Luma enters as 64 Y and chroma as 256 (C - 128), and each has a factor whose rounded
// Q15 product with it has SUM_BITS below the point:
//     channel = (luma term + chroma terms + offset) / 2^SUM_BITS, rounded and saturated
// Over all 2^24 inputs, that is within 0.6 of a level of the standard's formula.
#pragma once

#include "api/yuv.h"
#include "base/isa.h"
#include "image/views.h"

enum {
    SUM_BITS = 5,  // one more, and the bluest blue would overflow
    FINE_BITS = 6, // below the point, in luma as it enters and in the samples of FINE_PLANES
    LUMA_FACTOR_BITS = 15 + SUM_BITS - FINE_BITS,
    CHROMA_FACTOR_BITS = 15 + SUM_BITS - 8,
    WIDEST_YUV_STEP = 64,
};

// The two chroma planes are known by the channel that each alone colours: in RGB, V is the first and U the third.
typedef struct {
    int16_t luma, offset;
    int16_t first, first_green, third, third_green;
} YuvFactors;

// How the samples of a row lie in memory.
typedef enum {
    FULL_PLANES, // three runs of bytes, with chroma for every pixel
    HALF_PLANES, // three runs of bytes, with chroma for every two pixels
    PAIRED,      // luma, and a run of pairs of chroma, as in NV12
    PACKED,      // one run, with luma in every other byte, as in YUYV
    FINE_PLANES, // as FULL_PLANES, but int16 with FINE_BITS
    SCATTERED,   // in any other way, which only the scalar kernel takes
} Packing;

// Pixel (x, y) has the chroma at (x >> x_shift, (top + y) >> y_shift).
typedef struct {
    Packing packing;
    pyacl_plane luma, first, third;
    int x_shift, y_shift, top;
    YuvFactors factors;
    uint8_t darkest; // a lower luma is read as this. It is 0 for FINE_PLANES
    ptrdiff_t width, height;
    uint8_t *dst;
    ptrdiff_t dst_row_stride;
    ptrdiff_t plane_stride; // of the results, or 0 if they are packed pixels
} YuvRows;

typedef struct {
    // The width is at least `step`, and even if chroma is halved. Nothing but the rows' own bytes is touched.
    void (*convert)(const YuvRows *rows);
    ptrdiff_t step; // pixels
} YuvKernels;

extern YuvKernels yuv_kernels[MAX_ISAS];

// For any width and packing.
void convert_yuv_scalar(const YuvRows *rows);

// ---- One pixel

INLINE int32_t yuv_term(int32_t value, int16_t factor) { return (value * factor + (1 << 14)) >> 15; }

// The samples have FINE_BITS.
INLINE void convert_yuv_pixel(const YuvFactors *factors, const int32_t samples[3], uint8_t *dst, ptrdiff_t stride) {
    const int32_t first = samples[1] * (256 >> FINE_BITS) - 256 * 128,
                  third = samples[2] * (256 >> FINE_BITS) - 256 * 128;
    const int32_t grey = yuv_term(samples[0], factors->luma) + factors->offset + (1 << (SUM_BITS - 1));
    const int32_t colours[3] = {yuv_term(first, factors->first),
                                yuv_term(first, factors->first_green) + yuv_term(third, factors->third_green),
                                yuv_term(third, factors->third)};
    for (int c = 0; c < 3; c++)
        dst[c * stride] = (uint8_t)clamp((grey + colours[c]) >> SUM_BITS, 0, 255);
}

INLINE const uint8_t *sample_address(pyacl_plane plane, ptrdiff_t x, ptrdiff_t y) {
    return plane.data + y * plane.row_stride + x * plane.step;
}

INLINE ptrdiff_t plane_distance(pyacl_plane from, pyacl_plane to) {
    return (ptrdiff_t)((uintptr_t)to.data - (uintptr_t)from.data);
}
