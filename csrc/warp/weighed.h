// The arithmetic of the weighed samplers, one value at a time. They serve Lanczos's filters, and every blend with
// nodata. Unlike the others they go down each column of taps first, and then across. weighed_vector.h gives the same
// bytes.
#pragma once

#include "warp/blend.h"

// In float32 if `single`. These cast their operands and not their results, as `rounded` would: GCC 12 can drop a
// rounding to float and back when it vectorises two at once.
INLINE double sum_of(double a, double b, bool single) { return single ? (float)a + (float)b : a + b; }
INLINE double product_of(double a, double b, bool single) { return single ? (float)a * (float)b : a * b; }
INLINE double quotient_of(double a, double b, bool single) { return single ? (float)a / (float)b : a / b; }

// ---- Lanczos's weights
//
// With n lobes and an angle of a = pi / n, the tap at a distance of t + m has a weight that is proportional to
//
//     (-1)^m sin(pi t) sin(a (t + m)) / (t + m)^2
//
// and its partner on the right has the same with s = 1 - t in place of t. The sum is divided out, so sin(pi t) can give
// way to t s / a, which has the same zeros. All the other sines are sums of sin(a t) and sin(a s).

// Enough of Taylor's series for angles up to pi / 3: the next terms are under 4e-8 and 2e-17.
INLINE int sinc_terms(bool single) { return single ? 5 : 9; }

// The factor of x^2k in sin(a x) / (a x).
INLINE double sinc_factor(int k, int lobes) {
    const double angle = 3.141592653589793 / lobes;
    double factor = 1;
    UNROLL for (int i = 1; i <= k; i++) factor *= -angle * angle / (2 * i * (2 * i + 1));
    return factor;
}

#define SQRT_2 1.4142135623730951 // 2 cos(pi / 4)

INLINE double window_sinc(double x, int lobes, bool single) {
    const double square = product_of(x, x, single);
    double sum = sinc_factor(sinc_terms(single) - 1, lobes);
    UNROLL for (int k = sinc_terms(single) - 2; k >= 0; k--) sum =
        sum_of(product_of(sum, square, single), sinc_factor(k, lobes), single);
    return sum;
}

INLINE void lanczos_weights(double t, int lobes, bool single, double w[MAX_LANCZOS_TAPS]) {
    const double s = sum_of(1, -t, single), ts = product_of(t, s, single);
    const double sinc_t = window_sinc(t, lobes, single), sinc_s = window_sinc(s, lobes, single);
    const double first = product_of(t, sinc_t, single), last = product_of(s, sinc_s, single);
    double sines[MAX_LANCZOS_TAPS / 2] = {first, sum_of(first, last, single), last, last}; // sin(a (t + m)) / a
    if (lobes == 4) {
        sines[1] = sum_of(product_of(first, SQRT_2, single), last, single);
        sines[2] = sum_of(product_of(last, SQRT_2, single), first, single);
    }
    w[lobes - 1] = product_of(s, sinc_t, single);
    w[lobes] = product_of(t, sinc_s, single);
    double total = sum_of(w[lobes - 1], w[lobes], single);
    for (int m = 1; m < lobes; m++) { // two partners share a division
        const double to_left = sum_of(t, m, single), to_right = sum_of(s, m, single);
        const double left = product_of(to_left, to_left, single), right = product_of(to_right, to_right, single);
        const double scale = quotient_of(m % 2 ? 0 - ts : ts, product_of(left, right, single), single);
        w[lobes - 1 - m] = product_of(product_of(sines[m], right, single), scale, single);
        w[lobes + m] = product_of(product_of(sines[lobes - 1 - m], left, single), scale, single);
        total = sum_of(total, sum_of(w[lobes - 1 - m], w[lobes + m], single), single);
    }
    const double share = quotient_of(1, total, single);
    for (int k = 0; k < 2 * lobes; k++)
        w[k] = product_of(w[k], share, single);
}

// Without nodata, the weights down a column of uint8 are whole multiples of 1 / BYTE_WEIGHT_ONE. The column's blend is
// then exact in float32, so a kernel may as well do it in integers. It costs under 0.1 of a level.
enum { BYTE_WEIGHT_ONE = 1 << 14 };

// ---- Taps that are left out

// Some taps, whose mean is anchor + change / weight. The anchor is one of them, which keeps equal taps exact.
typedef struct {
    double anchor, change, weight;
} Mean;

// While the weights sum to zero, the change does not depend on the anchor, which is then free to move on.
INLINE Mean joined_means(Mean a, Mean b, bool single) {
    const double anchor = a.weight == 0 ? b.anchor : a.anchor;
    const double shift = product_of(b.weight, sum_of(b.anchor, -anchor, single), single);
    return (Mean){.anchor = anchor,
                  .change = sum_of(a.change, sum_of(shift, b.change, single), single),
                  .weight = sum_of(a.weight, b.weight, single)};
}

// The weight below which a result is nodata. Halfway between two pixels, one side has exactly a half, which a longer
// filter's rounded weights may just miss.
INLINE double least_weight(int taps, bool single) { return taps == 2 ? 0.5 : 0.5 - (single ? 0x1p-21 : 0x1p-50); }

// Taps that are this much smaller cannot overflow on the way to a result.
enum { WEIGHING_ROOM = 64 };
