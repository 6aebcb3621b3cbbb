// Arm Compute Library's two bilinear blends of a plane of uint8: float32 in the order written, truncated.
#include "warp/kernels.h"

INLINE void sample_acl(const Taps *t, bool as_remap) {
    for (int row = 0; row < t->results.height; row++) {
        for (int column = 0; column < t->results.width; column++) {
            const uint8_t *top = first_tap(t, row, column), *bottom = top + t->footprint.row_stride;
            const int pixel = row * t->results.width + column;
            const float fx = t->fractions.float_x[pixel], fy = t->fractions.float_y[pixel], gx = 1 - fx, gy = 1 - fy;
            const float a = top[0], b = top[1], c = bottom[0], d = bottom[1];
            const float sum = as_remap ? ((a * (gx * gy) + b * (fx * gy)) + c * (gx * fy)) + d * (fx * fy)
                                       : (((a * gx) * gy + (b * fx) * gy) + (c * gx) * fy) + (d * fx) * fy;
            // A pixel whose sum is NaN gets the fill afterwards.
            t->results.first[row * t->results.row_stride + column] = sum > 0 && sum < 256 ? (uint8_t)sum : 0;
        }
    }
}

static void acl_remap(const Taps *taps) { sample_acl(taps, true); }
static void acl_affine(const Taps *taps) { sample_acl(taps, false); }

INSTALLER(acl, scalar) {
    warp_kernels[isa].acl_remap = acl_remap;
    warp_kernels[isa].acl_affine = acl_affine;
}
