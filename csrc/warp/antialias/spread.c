// A tent of radius r has the variance r^2 / 6, and variances add. So spreads add too, and are the squares of radii.
#include "warp/antialias/spread.h"

#define LARGEST_SHRINK 0x1p40 // more than any source's side, and its powers stay finite

Spread spread_at(const double m[9], double u, double v) {
    const double scale = 1 / row_at(m + 6, u, v), x = row_at(m, u, v) * scale, y = row_at(m + 3, u, v) * scale;
    const double xu = (m[0] - m[6] * x) * scale, xv = (m[1] - m[7] * x) * scale;
    const double yu = (m[3] - m[6] * y) * scale, yv = (m[4] - m[7] * y) * scale;
    const Spread spread = {.xx = xu * xu + xv * xv, .xy = xu * yu + xv * yv, .yy = yu * yu + yv * yv};
    const double largest = LARGEST_SHRINK * LARGEST_SHRINK;
    return spread.xx + spread.yy < largest ? spread : (Spread){.xx = largest, .yy = largest};
}

// Half of the difference between the eigenvalues.
static double half_gap(Spread s) { return sqrt((s.xx - s.yy) * (s.xx - s.yy) / 4 + s.xy * s.xy); }

Shrinks shrinks_of(Spread s) {
    const double mean = (s.xx + s.yy) / 2, gap = half_gap(s);
    return (Shrinks){.major = sqrt(mean + gap), .minor = sqrt(most(mean - gap, 0))};
}

Spread with_shrinks(Spread s, Shrinks shrinks) {
    const double major = shrinks.major * shrinks.major, minor = shrinks.minor * shrinks.minor;
    const double mean = (major + minor) / 2, gap = half_gap(s);
    const double stretch = gap > 0x1p-40 ? (major - minor) / 2 / gap : 0, lean = (s.xx - s.yy) / 2 * stretch;
    return (Spread){.xx = mean + lean, .xy = s.xy * stretch, .yy = mean - lean};
}

Spread limited(Spread spread, double largest) {
    const Shrinks given = shrinks_of(spread);
    if (given.minor >= 1 && given.major <= largest)
        return spread;
    return with_shrinks(spread, (Shrinks){.major = least(most(given.major, 1), largest),
                                          .minor = least(most(given.minor, 1), largest)});
}

// The eigenvalues of a / b are the roots of det(b) t^2 - 2 mixed t + det(a).
double mismatch(Spread a, Spread b) {
    const double det_a = a.xx * a.yy - a.xy * a.xy, det_b = b.xx * b.yy - b.xy * b.xy;
    const double mixed = (a.xx * b.yy + a.yy * b.xx) / 2 - a.xy * b.xy;
    return (mixed + sqrt(most(mixed * mixed - det_a * det_b, 0))) / least(det_a, det_b);
}

// ---- Blurs

// A spread whose correlation xy / sqrt(xx yy) is below this needs no probes: no radius is then off by a tenth.
#define SLIGHTEST_SLANT 0.15
// The rows' own tent must stop the stripes that their step would fold back, which this leaves it wide enough for.
#define RADIUS_PER_ROW_STEP 1.6
// The part of an interpolation's spread of 1 that is not asked of the probes. More would take more probes near an axis,
// and less would blur more across them.
#define INTERPOLATED_SPREAD 0.75

// Interpolating the finest stripes leaves echoes at other angles, and probes that run along an echo do not average it.
// With this much upright blur, under a quarter of the stripes' contrast is left in it.
#define LEAST_SPREAD_UNDER_PROBES 1.33

// Taps that round to nothing are left out, lest they spread a NaN.
static void make_tent(double radius, Tent *tent) {
    const int reach = (int)clamp((int64_t)radius, 0, LONGEST_RADIUS - 1);
    const double total = radius * (2 * reach + 1) - reach * (reach + 1);
    const double one = 1 << (reach <= SHORT_REACH ? SHORT_BITS : LONG_BITS);
    double outer = 0; // rounding the running sum keeps the total exact
    int32_t fixed_outer = 0;
    tent->fixed[reach + 1] = 0;
    tent->reach = 0;
    tent->is_short = reach <= SHORT_REACH;
    for (int k = reach; k >= 0; k--) {
        outer += (radius - k) * (k ? 1 : 0.5);
        tent->fixed[k] = (int16_t)((int32_t)(outer * one / total + 0.5) - fixed_outer);
        tent->weights[k] = tent->fixed[k] / one;
        fixed_outer += tent->fixed[k];
        if (tent->fixed[k] && !tent->reach)
            tent->reach = k;
    }
}

// The spread is parted into an upright one and a line (slant_x, slant_y), which takes all of its xy.
void plan_blur(Spread spread, Blur *blur) {
    double slant_x = 0, slant_y = 0, least_upright = 1;
    if (spread.xy * spread.xy > SLIGHTEST_SLANT * SLIGHTEST_SLANT * spread.xx * spread.yy) {
        const double xx = spread.xx - INTERPOLATED_SPREAD, yy = spread.yy - INTERPOLATED_SPREAD;
        const double share = least(fabs(spread.xy) / sqrt(xx * yy), LONGEST_SLANT * LONGEST_SLANT / (xx + yy));
        slant_x = sqrt(share * xx);
        slant_y = copysign(sqrt(share * yy), spread.xy);
        least_upright = LEAST_SPREAD_UNDER_PROBES;
    }
    const double upright_x = most(spread.xx - slant_x * slant_x, least_upright);
    const double upright_y = most(spread.yy - slant_y * slant_y, least_upright);
    blur->row_step = (int)most(sqrt(upright_y) / RADIUS_PER_ROW_STEP, 1);
    make_tent(sqrt(upright_x), &blur->across);
    make_tent(sqrt(upright_y - blur->row_step * blur->row_step + 1), &blur->down);

    // Probes lie at most the upright tents' radius apart. A tent of whole radius n spreads over n^2 - 1 steps.
    const double length = slant_x * slant_x / upright_x + slant_y * slant_y / upright_y;
    const double radius = ceil(sqrt(1 + length)), steps = sqrt(most(radius * radius - 1, 1));
    make_tent(radius, &blur->along);
    blur->probe_x = slant_x / steps;
    blur->probe_y = slant_y / steps;
}

// ---- Outlines

#define LARGEST_TERMS 0x1p40 // whose rounding errors are about 2^-12

static double size_of_terms(const double *row, double u, double v) {
    return fabs(row[0] * u) + fabs(row[1] * v) + fabs(row[2]);
}

bool outline_of(const double m[9], Region block, Outline *outline) {
    const double first_depth = row_at(m + 6, corner_u(block, 0), corner_v(block, 0));
    outline->low_x = outline->low_y = INFINITY;
    outline->high_x = outline->high_y = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        const double u = corner_u(block, corner), v = corner_v(block, corner), depth = row_at(m + 6, u, v);
        const double scale = 1 / depth, x = row_at(m, u, v) * scale, y = row_at(m + 3, u, v) * scale;
        const double terms =
            size_of_terms(m, u, v) + size_of_terms(m + 3, u, v) + (fabs(x) + fabs(y)) * size_of_terms(m + 6, u, v);
        if ((depth > 0) != (first_depth > 0) || !(terms * fabs(scale) < LARGEST_TERMS))
            return false;
        outline->x[corner] = x;
        outline->y[corner] = y;
        outline->low_x = least(outline->low_x, x);
        outline->low_y = least(outline->low_y, y);
        outline->high_x = most(outline->high_x, x);
        outline->high_y = most(outline->high_y, y);
    }
    return true;
}

// An outline is convex, so the extremes lie at the ends of the parts of its sides that are within the rows.
Interval width_within(const Outline *outline, Interval rows) {
    Interval width = {.low = INFINITY, .high = -INFINITY};
    for (int from = 0; from < 4; from++) {
        const int to = (from + 1) % 4;
        const double from_x = outline->x[from], from_y = outline->y[from], rise = outline->y[to] - from_y;
        const double top = most(least(from_y, outline->y[to]), rows.low);
        const double bottom = least(most(from_y, outline->y[to]), rows.high);
        if (top > bottom)
            continue;
        const bool is_level = fabs(rise) < 1; // and is taken whole
        const double slope = is_level ? 0 : (outline->x[to] - from_x) / rise;
        const double first = from_x + (top - from_y) * slope;
        const double last = is_level ? outline->x[to] : from_x + (bottom - from_y) * slope;
        width = (Interval){.low = least(width.low, least(first, last)), .high = most(width.high, most(first, last))};
    }
    return width;
}
