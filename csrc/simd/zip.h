// The one shuffle network behind every transpose and merge.
#pragma once

// In each quad, interleaves the `width`-byte items of n vectors, for n a power of two. With n = 16/width, that is
// the transpose of a square. Each of the log2(n) rounds zips vector i with vector i + n/2:
//     a0 a1 a2 a3        a0 c0 a1 c1        a0 b0 c0 d0
//     b0 b1 b2 b3   ->   a2 c2 a3 c3   ->   a1 b1 c1 d1
//     c0 c1 c2 c3        b0 d0 b1 d1        a2 b2 c2 d2
//     d0 d1 d2 d3        b2 d2 b3 d3        a3 b3 c3 d3
INLINE void zip_round(vi *v, int n, int width) {
    vi zipped[16];
    UNROLL for (int i = 0; i < n / 2; i++) {
        zipped[2 * i] = vi_zip_low(v[i], v[i + n / 2], width);
        zipped[2 * i + 1] = vi_zip_high(v[i], v[i + n / 2], width);
    }
    UNROLL for (int i = 0; i < n; i++) v[i] = zipped[i];
}

INLINE void zip_quads(vi *v, int n, int width) {
    const int rounds = n == 16 ? 4 : log2_width(n);
    UNROLL for (int round = 0; round < rounds; round++) zip_round(v, n, width);
}
