// Finds the tiles of a warp that are all fill, from the matrix alone.
#include "warp/tiles.h"

typedef struct {
    double left, top, right, bottom; // in the whole output
} Corners;

// Whether p * first + q * second is positive all over a tile, by far more than rounding could change.
// Both are rows of a matrix, so that the sum is linear and has its least value at a corner.
INLINE bool stays_positive(double p, const double *first, double q, const double *second, Corners tile) {
    const double far[3] = {tile.right, tile.bottom, 1}, near[3] = {tile.left, tile.top, 1};
    double least = 0, size = 0;
    UNROLL for (int i = 0; i < 3; i++) {
        const double slope = p * first[i] + q * second[i];
        least += slope * (slope < 0 ? far[i] : near[i]), size += (fabs(p * first[i]) + fabs(q * second[i])) * far[i];
    }
    return least > size * 0x1p-30 + 0x1p-900;
}

// With a denominator w of one sign, x = n / w is below `low` where sign * (low * w - n) is positive.
static bool is_all_fill(const Job *job, Region tile) {
    const pyacl_transform *transform = &job->call->transform;
    const double *m = transform->matrices + tile.image * transform->matrix_stride, *w = m + 6;
    const double u = (double)(transform->output_x + tile.x), v = (double)(transform->output_y + tile.y);
    const Corners corners = {u, v, u + (double)tile.width, v + (double)tile.height};
    const double sign = copysign(1, w[0] * u + w[1] * v + w[2]);
    for (int axis = 0; axis < 2; axis++) {
        const BorderRule *rule = axis ? &job->rule_y : &job->rule_x;
        const int64_t start = axis ? transform->source_y : transform->source_x;
        const double low = (double)(start - MAX_TAPS), high = (double)(start + rule->length + MAX_TAPS),
                     *n = m + 3 * axis;
        if (leaves_outside(rule) &&
            (stays_positive(sign * low, w, -sign, n, corners) || stays_positive(-sign * high, w, sign, n, corners)))
            return stays_positive(sign, w, 0, w, corners);
    }
    return false;
}

Margins find_margins(const Job *job, ptrdiff_t begin, ptrdiff_t end) {
    const Tiling *tiling = &job->tiling;
    const Region first = tile_region(tiling, begin), last = tile_region(tiling, end - 1);
    Margins margins = {begin, end, first, last};
    Region tile = first;
    for (; margins.begin < end && is_all_fill(job, tile); tile = next_tile(tiling, &tile))
        margins.begin++;
    margins.left.width = (margins.begin < end ? tile.x : last.x + last.width) - first.x;
    margins.right.x = last.x + last.width;
    for (tile = last; margins.end > margins.begin + 1 && is_all_fill(job, tile); margins.end--) {
        margins.right.x = tile.x;
        tile.x -= tile.width = tiling->tile_width;
    }
    margins.right.width = last.x + last.width - margins.right.x;
    return margins;
}
