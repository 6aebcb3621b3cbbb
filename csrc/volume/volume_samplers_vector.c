// The samplers of volumes, a vector of voxels at a time.
//
// Linear has a kernel for each type, which keeps its taps in registers. Everything else goes in two steps, so that
// types and formulas add up instead of multiplying: one gathers the taps as reals, and the other blends them.
#include "volume/labels_vector.h"
#include "warp/blend_vector.h"

enum { MOST_TAPS = MAX_TAPS * MAX_TAPS * MAX_TAPS };

INLINE vr load_fractions(const Cells *cells, int axis, int i, bool single) {
    return single ? vi_load(cells->fractions[axis].singles + i) : vi_load(cells->fractions[axis].doubles + i);
}

// ---- Linear

INLINE vr mix(vr p, vr q, vr t, bool single) { return vr_add(p, vr_mul(t, vr_sub(q, p, single), single), single); }

// Returns false if a result is not finite, and may then be wrong.
INLINE bool sample_linear_of(const Taps *taps, const Cells *cells, int count, uint8_t *results, pyacl_type type) {
    const bool single = type != PYACL_F64;
    const int run = taps->run;
    Runs runs;
    find_runs(taps, 2, &runs);
    vf watch = vf_set(0);
    for (int i = 0; i < count; i += real_lanes(single)) {
        vr v[4][2], rows[4];
        UNROLL for (int k = 0; k < 4; k++) gather_run(runs.bases[k], cells->offsets + i, type, 2, v[k]);
        const vr x = load_fractions(cells, 2, i, single), y = load_fractions(cells, 1, i, single);
        if (run == 2) // the runs are (z, y)
            UNROLL for (int k = 0; k < 4; k++) rows[k] = mix(v[k][0], v[k][1], x, single);
        else if (run == 1) // (z, x)
            UNROLL for (int k = 0; k < 4; k++) rows[k] = mix(v[k / 2 * 2][k % 2], v[k / 2 * 2 + 1][k % 2], x, single);
        else // (y, x)
            UNROLL for (int k = 0; k < 4; k++) rows[k] = mix(v[k % 2 * 2][k / 2], v[k % 2 * 2 + 1][k / 2], x, single);
        const vr value = mix(mix(rows[0], rows[1], y, single), mix(rows[2], rows[3], y, single),
                             load_fractions(cells, 0, i, single), single);
        if (is_float(type))
            watch = watched(watch, value, single);
        vi_store(results + i * (single ? 4 : 8), value);
    }
    return !vf_nan_bits(watch);
}

static bool sample_linear(const Taps *taps, const Cells *cells, int count, uint8_t *results) {
#define SAMPLE_LINEAR(type) return sample_linear_of(taps, cells, count, results, type)
    SWITCH_SINGLE_TYPES(taps->type, SAMPLE_LINEAR, SAMPLE_LINEAR(PYACL_F64))
}

// ---- Gathering

INLINE void gather_taps_as(const Runs *runs, const int32_t *offsets, int n, vr *taps, pyacl_type type) {
    const int step = runs->tap_step;
    NO_UNROLL for (int k = 0; k < n * n; k++) {
        vr run[MAX_TAPS], *first = taps + runs->first_taps[k];
        gather_run(runs->bases[k], offsets, type, n, run);
        UNROLL for (int item = 0; item < n; item++) first[item * step] = run[item];
    }
}

static NOINLINE void gather_taps(const Runs *runs, const int32_t *offsets, int n, vr *taps, pyacl_type type) {
#define GATHER_TAPS(type)                                                                                              \
    n == 2 ? gather_taps_as(runs, offsets, 2, taps, type) : gather_taps_as(runs, offsets, 4, taps, type)
    SWITCH_SINGLE_TYPES(type, GATHER_TAPS, GATHER_TAPS(PYACL_F64))
}

// ---- Blending what was gathered

typedef struct {
    vr axes[3][MAX_TAPS];
} LaneWeights;

INLINE void spline_lane_weights(vr t, bool single, vr w[4]) {
    const vr distances[2] = {t, vr_sub(vr_set(1, single), t, single)};
    UNROLL for (int k = 0; k < 2; k++) {
        const vr square = vr_mul(distances[k], distances[k], single), cube = vr_mul(square, distances[k], single);
        w[1 + k] =
            vr_add(vr_sub(vr_set(2.0 / 3, single), square, single), vr_mul(cube, vr_set(0.5, single), single), single);
        w[3 - 3 * k] = vr_mul(cube, vr_set(1.0 / 6, single), single);
    }
}

INLINE vr blend_cube(const vr *taps, const LaneWeights *w, int n, bool single, bool careful) {
    vr planes[MAX_TAPS];
    NO_UNROLL for (int z = 0; z < n; z++) {
        vr rows[MAX_TAPS];
        UNROLL for (int y = 0; y < n; y++) rows[y] =
            blend_lanes(taps + (z * n + y) * n, w->axes[2], n, single, careful);
        planes[z] = blend_lanes(rows, w->axes[1], n, single, careful);
    }
    return blend_lanes(planes, w->axes[0], n, single, careful);
}

// Changes the taps.
INLINE vr blend_carefully(vr *taps, const LaneWeights *w, int n, bool single) {
    vr values[2];
    NO_UNROLL for (int attempt = 0; attempt < 2; attempt++) {
        values[attempt] = blend_cube(taps, w, n, single, true);
        NO_UNROLL for (int tap = 0; tap < n * n * n; tap++) taps[tap] =
            vr_mul(taps[tap], vr_set(1.0 / VOLUME_OVERSHOOT, single), single);
    }
    return reals_if_finite(values[0], vr_mul(values[1], vr_set(VOLUME_OVERSHOOT, single), single), single);
}

INLINE vr blend_around_nodata(const vr *taps, const LaneWeights *w, int n, double nodata, bool single) {
    const vr zero = vi_set32(0), missing = vr_set(nodata, single);
    vr weights[MOST_TAPS], total = zero, heaviest = zero, anchor = zero;
    NO_UNROLL for (int row = 0; row < n * n; row++) {
        const vr of_row = vr_mul(w->axes[0][row / n], w->axes[1][row % n], single);
        UNROLL for (int x = 0; x < n; x++) {
            const vr tap = taps[row * n + x], full = vr_mul(of_row, w->axes[2][x], single);
            const vr weight = isnan(nodata) ? vr_if_equal(tap, tap, full, zero, single)
                                            : vr_if_equal(tap, missing, zero, full, single);
            weights[row * n + x] = weight;
            total = vr_add(total, weight, single);
            anchor = reals_if_above(weight, heaviest, tap, anchor, single);
            heaviest = reals_if_above(weight, heaviest, weight, heaviest, single);
        }
    }
    vr change = zero, plain = zero;
    NO_UNROLL for (int tap = 0; tap < n * n * n; tap++) {
        change = vr_add(change, weighed(weights[tap], vr_sub(taps[tap], anchor, single), single), single);
        plain = vr_add(plain, weighed(weights[tap], taps[tap], single), single);
    }
    const vr value =
        reals_if_finite(vr_add(anchor, vr_div(change, total, single), single), vr_div(plain, total, single), single);
    return reals_if_above(vr_set(least_weight(single), single), reals_at_least(total, vr_set(0.25, single), single),
                          missing, value, single);
}

INLINE void sample_gathered(const Sampler *sampler, const Taps *taps, const Cells *cells, int count, uint8_t *results,
                            int n, bool single) {
    const double nodata = sampler->nodata ? load_number(sampler->nodata, single ? PYACL_F32 : PYACL_F64) : 0;
    Runs runs;
    find_runs(taps, n, &runs);
    for (int i = 0; i < count; i += real_lanes(single)) {
        vr gathered[MOST_TAPS];
        gather_taps(&runs, cells->offsets + i, n, gathered, taps->type);
        LaneWeights weights;
        NO_UNROLL for (int axis = 0; axis < 3; axis++) {
            const vr t = load_fractions(cells, axis, i, single);
            if (n == 4 && sampler->filter.kind == BSPLINE_FILTER)
                spline_lane_weights(t, single, weights.axes[axis]);
            else
                lane_weights(t, sampler->filter.keys_a, n, single, weights.axes[axis]);
        }
        vr value = sampler->nodata ? blend_around_nodata(gathered, &weights, n, nodata, single)
                                   : blend_cube(gathered, &weights, n, single, false);
        if (!sampler->nodata && vf_nan_bits(watched(vf_set(0), value, single)))
            value = blend_carefully(gathered, &weights, n, single);
        vi_store(results + i * (single ? 4 : 8), value);
    }
}

static void sample_blends(const Sampler *sampler, const Taps *taps, const Cells *cells, int count, uint8_t *results) {
    const bool single = taps->type != PYACL_F64;
    if (sampler->filter.taps == 2 && single)
        sample_gathered(sampler, taps, cells, count, results, 2, true);
    else if (sampler->filter.taps == 2)
        sample_gathered(sampler, taps, cells, count, results, 2, false);
    else if (single)
        sample_gathered(sampler, taps, cells, count, results, 4, true);
    else
        sample_gathered(sampler, taps, cells, count, results, 4, false);
}

static void sample(const Sampler *sampler, const Taps *taps, const Cells *cells, int count, uint8_t *results) {
    const FilterKind kind = sampler->filter.kind;
    if (kind == NEAREST_FILTER) {
        copy_taps(sampler->item_bytes, taps, cells, count, results);
    } else if (kind == LABEL_FILTER) {
        sample_labels(sampler, taps, cells, count, results);
    } else {
        const bool is_done = kind == TENT_FILTER && !sampler->nodata && sample_linear(taps, cells, count, results);
        if (!is_done)
            sample_blends(sampler, taps, cells, count, results);
    }
}

INSTALLER(volume_samplers, ISA) { volume_kernels[isa].sample = sample; }
