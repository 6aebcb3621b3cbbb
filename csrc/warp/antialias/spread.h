// How far an output pixel spreads over the source, and the blur that covers it.
#pragma once

#include "image/views.h"
#include "warp/antialias/smooth.h"

// The product J J' of a warp's Jacobian. Its eigenvalues are the squares of the largest and the least shrink.
typedef struct {
    double xx, xy, yy;
} Spread;

typedef struct {
    double major, minor;
} Shrinks;

// At the output's point (u, v), whose denominator is not zero.
Spread spread_at(const double m[9], double u, double v);
Shrinks shrinks_of(Spread spread);
// The same directions with other shrinks.
Spread with_shrinks(Spread spread, Shrinks shrinks);
// With its shrinks moved to between 1 and `largest`.
Spread limited(Spread spread, double largest);
// The largest factor by which two limited spreads differ in any direction.
double mismatch(Spread a, Spread b);

// A spread as three tents in turn: down the source's columns, along its rows, and through some probes on a slanted
// line. Only every `row_step`-th row is made, and interpolating between those does its share of the blur.
typedef struct {
    Tent down, across, along;
    int row_step;
    double probe_x, probe_y; // from one probe to the next
} Blur;

enum { LONGEST_SLANT = 40 }; // pixels from the middle probe to the last; beyond that the other tents grow instead

// For a spread that is limited to LONGEST_RADIUS.
void plan_blur(Spread spread, Blur *blur);

// What a rectangle of the output covers in the source.
typedef struct {
    double x[4], y[4]; // of its corner pixels, clockwise
    double low_x, low_y, high_x, high_y;
} Outline;

INLINE double corner_u(Region block, int corner) {
    return (double)(block.x + (corner == 1 || corner == 2 ? block.width - 1 : 0));
}
INLINE double corner_v(Region block, int corner) { return (double)(block.y + (corner >= 2 ? block.height - 1 : 0)); }
INLINE double row_at(const double *row, double u, double v) { return row[0] * u + (row[1] * v + row[2]); }

// Returns false if the block meets the horizon, or rounding could move its coordinates by a good part of a pixel.
bool outline_of(const double m[9], Region block, Outline *outline);

typedef struct {
    double low, high;
} Interval;

// The x of the part of an outline whose y lies in `rows`. It is empty, with low > high, if there is none.
Interval width_within(const Outline *outline, Interval rows);

// For values that are not NaN. Unlike fmin and fmax, these are single instructions.
INLINE double least(double a, double b) { return a < b ? a : b; }
INLINE double most(double a, double b) { return a > b ? a : b; }
