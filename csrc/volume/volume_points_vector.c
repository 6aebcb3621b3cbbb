// From coordinates to cells, a vector of voxels at a time.
#include "volume/reals_vector.h"

enum { DOUBLE_LANES = LANES / 2 };

// ---- Matrices in fixed point

INLINE void add_terms_as(const TermSum *given, Cells *cells, bool has_fractions) {
    const TermSum sum = *given;
    for (int y = 0; y < sum.height; y++) {
        const RowTerm row = sum.rows[y];
        for (int x = 0; x < sum.width; x += LANES) {
            const int i = y * sum.width + x;
            vi offset = vi_add32(vi_set32((int32_t)row.offset), vi_load(sum.columns->offsets + x));
            UNROLL for (int axis = 0; axis < 3; axis++) {
                const vi fraction =
                    vi_add32(vi_set32((int32_t)row.fractions[axis]), vi_load(sum.columns->fractions[axis] + x));
                const vi carry = vi_shift_signed32(fraction, TERM_BITS);
                offset = vi_add32(offset, vi_and(carry, vi_set32((int32_t)sum.strides[axis])));
                if (has_fractions)
                    vf_store(cells->fractions[axis].singles + i,
                             vf_mul(vf_from_int(vi_and(fraction, vi_set32(KEPT_MASK))), vf_set(0x1p-31f)));
            }
            vi_store(cells->offsets + i, offset);
        }
    }
}

static void add_terms(const TermSum *sum, Cells *cells) {
    if (sum->kind == NO_FRACTIONS)
        add_terms_as(sum, cells, false);
    else
        add_terms_as(sum, cells, true);
}

// ---- Rows of float64 coordinates

static void add_to_row(const double *terms, double first, double second, int count, double *dst) {
    for (int i = 0; i < count; i += DOUBLE_LANES)
        vd_store(dst + i, vd_add(vd_add(vd_load(terms + i), vd_set(first)), vd_set(second)));
}

static void mix_rows(const double *a, const double *b, double t, int count, double *dst) {
    for (int i = 0; i < count; i += DOUBLE_LANES) {
        const vd start = vd_load(a + i);
        vd_store(dst + i, vd_add(start, vd_mul(vd_set(t), vd_sub(vd_load(b + i), start))));
    }
}

static void snap(double *x, int count, Snap rule) {
    const vd scale = vd_set(rule.scale), step = vd_set(1 / rule.scale);
    const vi all_but_sign = vi_zip_low(vi_set32(-1), vi_set32(INT32_MAX), 4);
    for (int i = 0; i < count; i += DOUBLE_LANES) {
        const vd given = vd_load(x + i), near = vd_mul(vd_floor(vd_add(vd_mul(given, scale), vd_set(0.5))), step);
        const vd distance = vd_from_bits(vi_and(vd_bits(vd_sub(given, near)), all_but_sign));
        vd_store(x + i, vd_sub(vd_if_greater(distance, vd_set(rule.radius), given, near), vd_set(rule.origin)));
    }
}

// ---- Points

typedef struct {
    vr lowest[3], highest[3];
} LaneBounds;

INLINE LaneBounds lane_bounds(const PointBounds *bounds, bool single) {
    LaneBounds lanes;
    UNROLL for (int axis = 0; axis < 3; axis++) {
        lanes.lowest[axis] = vr_set(bounds->lowest[axis], single);
        lanes.highest[axis] = vr_set(bounds->highest[axis], single);
    }
    return lanes;
}

INLINE vr load_points(const Points *points, int axis, int i, bool single) {
    return vi_load(points->axes[axis] + i * (single ? 4 : 8));
}

INLINE vr clamped(vr x, const LaneBounds *bounds, int axis, bool single) {
    return reals_at_most(reals_at_least(x, bounds->lowest[axis], single), bounds->highest[axis], single);
}

// Returns all ones, which is a NaN, in the lanes that lie outside the limits, and widens `bounds` to hold the others.
INLINE vr survey_lanes(const Points *points, int i, const LaneBounds *limits, LaneBounds *bounds, bool single) {
    vr x[3], outside = vi_set32(0);
    UNROLL for (int axis = 0; axis < 3; axis++) {
        x[axis] = load_points(points, axis, i, single);
        outside = vr_if_equal(clamped(x[axis], limits, axis, single), x[axis], outside, vi_set32(-1), single);
    }
    UNROLL for (int axis = 0; axis < 3; axis++) {
        bounds->lowest[axis] = reals_at_most(vi_or(x[axis], outside), bounds->lowest[axis], single);
        bounds->highest[axis] = reals_at_least(vi_or(x[axis], outside), bounds->highest[axis], single);
    }
    return outside;
}

static double extreme_lane(vr v, bool largest, bool single) {
    Number lanes[DOUBLE_LANES];
    vi_store(lanes, v);
    double extreme = largest ? -INFINITY : INFINITY;
    for (int lane = 0; lane < real_lanes(single); lane++) {
        const double x = single ? load_number((const uint8_t *)lanes + 4 * lane, PYACL_F32) : lanes[lane].f64;
        extreme = largest ? (x > extreme ? x : extreme) : (x < extreme ? x : extreme);
    }
    return extreme;
}

INLINE PointBounds survey_as(Points points, const PointBounds *given_limits, uint16_t *marks, bool single) {
    PointBounds found = {.lowest = {INFINITY, INFINITY, INFINITY}, .highest = {-INFINITY, -INFINITY, -INFINITY}};
    const LaneBounds limits = lane_bounds(given_limits, single);
    LaneBounds bounds = lane_bounds(&found, single);
    for (int step = 0; step < points.count; step += VOXEL_STEP) {
        unsigned bits = 0;
        for (int lane = 0; lane < VOXEL_STEP; lane += LANES) {
            vr outside = survey_lanes(&points, step + lane, &limits, &bounds, single);
            if (!single)
                outside = vi_unweave(
                    vi_even32(outside, survey_lanes(&points, step + lane + DOUBLE_LANES, &limits, &bounds, false)));
            bits |= vf_nan_bits(vf_from_bits(outside)) << lane;
        }
        marks[step / VOXEL_STEP] = (uint16_t)bits;
    }
    UNROLL for (int axis = 0; axis < 3; axis++) {
        found.lowest[axis] = extreme_lane(bounds.lowest[axis], false, single);
        found.highest[axis] = extreme_lane(bounds.highest[axis], true, single);
    }
    return found;
}

static PointBounds survey(const Points *points, const PointBounds *limits, uint16_t *marks) {
    return points->single ? survey_as(*points, limits, marks, true) : survey_as(*points, limits, marks, false);
}

// Each returns the cells of LANES points along one axis, and stores their fractions.
INLINE vi split_singles(vf x, vf first, FractionKind kind, float *fractions) {
    const vf whole = vf_floor(x), fraction = vf_sub(x, whole);
    const vi cell = vf_truncate_to_int(vf_sub(whole, first));
    if (kind == NO_FRACTIONS) // the difference of the bits is negative for fractions from one half up
        return vi_sub32(cell, vi_shift_signed32(vi_sub32(vf_bits(vf_set(0x1.fffffep-2f)), vf_bits(fraction)), 31));
    vf_store(fractions, fraction);
    return cell;
}

INLINE vi split_doubles(const vd x[2], vd first, FractionKind kind, Cells *cells, int axis, int i) {
    vd cell[2], fraction[2];
    UNROLL for (int half = 0; half < 2; half++) {
        const vd whole = vd_floor(x[half]);
        fraction[half] = vd_sub(x[half], whole);
        cell[half] = vd_sub(whole, first);
        if (kind == NO_FRACTIONS)
            cell[half] = vd_if_greater(vd_set(0.5), fraction[half], cell[half], vd_add(cell[half], vd_set(1)));
        else if (kind == DOUBLE_FRACTIONS)
            vd_store(cells->fractions[axis].doubles + i + half * DOUBLE_LANES, fraction[half]);
    }
    if (kind == SINGLE_FRACTIONS)
        vf_store(cells->fractions[axis].singles + i, vf_from_doubles(fraction[0], fraction[1]));
    return vd_whole_to_int(cell[0], cell[1]);
}

INLINE void split_as(Points points, const PointSplit *rule, Cells *cells, FractionKind kind, bool single) {
    const LaneBounds bounds = lane_bounds(&rule->bounds, single);
    vr first[3];
    vi strides[3];
    UNROLL for (int axis = 0; axis < 3; axis++) {
        first[axis] = vr_set(rule->first[axis], single);
        strides[axis] = vi_set32(rule->strides[axis]);
    }
    for (int i = 0; i < points.count; i += LANES) {
        vi offset = vi_set32(0);
        UNROLL for (int axis = 0; axis < 3; axis++) {
            const vr x = clamped(load_points(&points, axis, i, single), &bounds, axis, single);
            vi cell;
            if (single) {
                cell =
                    split_singles(vf_from_bits(x), vf_from_bits(first[axis]), kind, cells->fractions[axis].singles + i);
            } else {
                const vr more = clamped(load_points(&points, axis, i + DOUBLE_LANES, false), &bounds, axis, false);
                const vd halves[2] = {vd_from_bits(x), vd_from_bits(more)};
                cell = split_doubles(halves, vd_from_bits(first[axis]), kind, cells, axis, i);
            }
            offset = vi_add32(offset, vi_mul32(cell, strides[axis]));
        }
        vi_store(cells->offsets + i, offset);
    }
}

static void split(const Points *points, const PointSplit *rule, Cells *cells) {
    if (!points->single)
        split_as(*points, rule, cells, rule->kind, false);
    else if (rule->kind == NO_FRACTIONS)
        split_as(*points, rule, cells, NO_FRACTIONS, true);
    else
        split_as(*points, rule, cells, SINGLE_FRACTIONS, true);
}

INSTALLER(volume_points, ISA) {
    VolumeKernels *kernels = &volume_kernels[isa];
    kernels->add_terms = add_terms;
    kernels->add_to_row = add_to_row;
    kernels->mix_rows = mix_rows;
    kernels->snap = snap;
    kernels->survey = survey;
    kernels->split = split;
}
