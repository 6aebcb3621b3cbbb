// The coordinates of a matrix. Each is the sum of three terms, one for each of the voxel's indices in the whole output:
//
//     (m0 * z + m3)  +  m1 * y  +  m2 * x
//
// Unless fractions are float64, each term is first rounded to TERM_BITS below the point. Their sum is then exact, in
// fixed point and in doubles alike, so it does not matter which of the two a tile uses.
#include "volume/warp.h"

#define TERM_LIMIT 0x1p20 // three such terms, with their bits below the point, fit a double
#define ONE ((int64_t)1 << TERM_BITS)

// Adding a number whose last place is 2^-TERM_BITS rounds to that.
INLINE double rounded_term(double term) { return fabs(term) < TERM_LIMIT ? term + 0x1.8p21 - 0x1.8p21 : term; }

INLINE int64_t fixed_term(double term) { return (int64_t)(term * (double)ONE); }

void find_matrix_terms(WarpTile *tile) {
    const bool rounds = tile->job->fractions != DOUBLE_FRACTIONS;
    for (int along = 0; along < 3; along++) {
        const int64_t first = tile->job->call->volumes.output_origin[along] + tile->block.start[along];
        const int size = (int)tile->block.size[along];
        for (int axis = 0; axis < 3; axis++) {
            const double slope = tile->matrix[4 * axis + along], shift = along == 0 ? tile->matrix[4 * axis + 3] : 0;
            double *terms = tile->affine.terms[axis].axes[along];
            for (int i = 0; i < size; i++) {
                const double term = slope * (double)(first + i) + shift;
                terms[i] = rounds ? rounded_term(term) : term;
            }
            for (int i = size; i % VOXEL_STEP && along == tile->job->order.fast; i++)
                terms[i] = terms[size - 1];
        }
    }
}

// ---- In fixed point

enum { HALF_KEPT_PLACE = 1 << (TERM_BITS - KEPT_BITS - 1) }; // so that cutting a fraction rounds it

// Terms only rise or only fall, so those at the ends bound them.
bool bound_fixed_terms(const WarpTile *tile, PointBounds *bounds) {
    if (tile->job->fractions == DOUBLE_FRACTIONS)
        return false;
    for (int axis = 0; axis < 3; axis++) {
        int64_t low = HALF_KEPT_PLACE, high = HALF_KEPT_PLACE;
        for (int along = 0; along < 3; along++) {
            const double *terms = tile->affine.terms[axis].axes[along];
            const double first = terms[0], last = terms[tile->block.size[along] - 1];
            if (!(fabs(first) < TERM_LIMIT && fabs(last) < TERM_LIMIT))
                return false;
            low += min_of(fixed_term(first), fixed_term(last));
            high += max_of(fixed_term(first), fixed_term(last));
        }
        const double origin = snap_along(tile->job, axis).origin;
        bounds->lowest[axis] = (double)(low >> (TERM_BITS - KEPT_BITS)) / (1 << KEPT_BITS) - origin;
        bounds->highest[axis] = (double)(high >> (TERM_BITS - KEPT_BITS)) / (1 << KEPT_BITS) - origin;
    }
    return true;
}

INLINE RowTerm split_terms(const int64_t fixed[3], const uint32_t strides[3]) {
    RowTerm term = {0};
    UNROLL for (int axis = 0; axis < 3; axis++) {
        term.offset += (uint32_t)(fixed[axis] >> TERM_BITS) * strides[axis];
        term.fractions[axis] = (uint32_t)(fixed[axis] & (ONE - 1));
    }
    return term;
}

TermSum fix_terms(WarpTile *tile, const Taps *taps, const ptrdiff_t first_tap[3]) {
    const VolumeWarp *job = tile->job;
    const Order order = job->order;
    const ptrdiff_t *size = tile->block.size;
    const MatrixTerms *terms = tile->affine.terms;
    TermSum sum = {.rows = tile->affine.rows,
                   .columns = &tile->affine.columns,
                   .height = (int)(size[order.slow] * size[order.middle]),
                   .width = (int)size[order.fast],
                   .kind = job->fractions};
    int64_t bias[3], fixed[3];
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first_cell =
            job->call->volumes.source_origin[axis] + first_tap[axis] + taps_before(job->sampler.filter.taps);
        bias[axis] = HALF_KEPT_PLACE + (job->fractions == NO_FRACTIONS ? ONE / 2 : 0) - first_cell * ONE;
        sum.strides[axis] = (uint32_t)taps->strides[axis];
    }
    for (int x = 0; x < whole_steps(sum.width); x++) {
        UNROLL for (int axis = 0; axis < 3; axis++) fixed[axis] = fixed_term(terms[axis].axes[order.fast][x]);
        const RowTerm column = split_terms(fixed, sum.strides);
        tile->affine.columns.offsets[x] = column.offset;
        UNROLL for (int axis = 0; axis < 3; axis++) tile->affine.columns.fractions[axis][x] = column.fractions[axis];
    }
    RowTerm *row = tile->affine.rows;
    for (ptrdiff_t z = 0; z < size[order.slow]; z++) {
        for (ptrdiff_t y = 0; y < size[order.middle]; y++, row++) {
            UNROLL for (int axis = 0; axis < 3; axis++) fixed[axis] =
                bias[axis] + fixed_term(terms[axis].axes[order.slow][z] + terms[axis].axes[order.middle][y]);
            *row = split_terms(fixed, sum.strides);
        }
    }
    return sum;
}

// The voxels of a row that lie within reach are neighbours, so the others are found from its ends.
void fill_beyond_reach(WarpTile *tile) {
    const VolumeWarp *job = tile->job;
    const Order order = job->order;
    const ptrdiff_t *size = tile->block.size, width = size[order.fast], bytes = job->results.bytes;
    const MatrixTerms *terms = tile->affine.terms;
    // A sum is within reach, once rounded, from `low` up to `end`.
    double low[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        const double shift = snap_along(job, axis).origin - 0.5 / (1 << KEPT_BITS);
        low[axis] = job->reach.lowest[axis] + shift;
        end[axis] = nextafter(job->reach.highest[axis], INFINITY) + shift;
    }
    uint8_t fills[MOST_ROW * LARGEST_ITEM], *row = tile->results;
    repeat_item(fills, job->results.fill, bytes, width);
    for (ptrdiff_t z = 0; z < size[order.slow]; z++) {
        for (ptrdiff_t y = 0; y < size[order.middle]; y++, row += width * bytes) {
            ptrdiff_t first = 0, last = width - 1;
            for (int axis = 0; axis < 3; axis++) {
                const double *columns = terms[axis].axes[order.fast];
                const double start = terms[axis].axes[order.slow][z] + terms[axis].axes[order.middle][y];
                const double least = low[axis] - start, beyond = end[axis] - start;
                while (first <= last && (columns[first] < least || columns[first] >= beyond))
                    first++;
                while (first <= last && (columns[last] < least || columns[last] >= beyond))
                    last--;
            }
            copy_small(row, fills, first * bytes);
            copy_small(row + (last + 1) * bytes, fills, (width - 1 - last) * bytes);
        }
    }
}

// ---- As points

// The terms are added in the formula's order, whichever axis the rows run along.
void points_from_terms(WarpTile *tile) {
    const VolumeWarp *job = tile->job;
    const Order order = job->order;
    const ptrdiff_t *size = tile->block.size;
    const int width = (int)size[order.fast];
    for (int axis = 0; axis < 3; axis++) {
        const MatrixTerms *terms = &tile->affine.terms[axis];
        double *row = tile->points[axis];
        for (ptrdiff_t z = 0; z < size[order.slow]; z++) {
            for (ptrdiff_t y = 0; y < size[order.middle]; y++, row += width) {
                const double slow = terms->axes[order.slow][z], middle = terms->axes[order.middle][y];
                const double first = order.fast == 2 ? slow + middle : order.slow == 2 ? middle : slow;
                const double second = order.fast == 2 ? 0 : order.slow == 2 ? slow : middle;
                job->kernels->add_to_row(terms->axes[order.fast], first, second, whole_steps(width), row);
            }
        }
    }
}
