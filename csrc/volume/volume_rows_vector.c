// The kernels on rows of a volume, a vector at a time.
#include "volume/across_vector.h"

static void copy_rows(const Rows *given) {
    const Rows rows = *given;
    const ptrdiff_t last = rows.length - VECTOR_BYTES;
    for (ptrdiff_t y = 0; y < rows.rows; y++) {
        const uint8_t *src = rows.src + y * rows.src_stride;
        uint8_t *dst = rows.dst + y * rows.dst_stride;
        if (last < 0) {
            copy_small(dst, src, rows.length);
            continue;
        }
        for (ptrdiff_t at = 0; at < last; at += VECTOR_BYTES)
            vi_store(dst + at, vi_load(unforeseen(src + at))); // or the compiler would call memcpy
        vi_store(dst + last, vi_load(src + last));
    }
}

// ---- Sums of rows

typedef struct {
    vr first[4]; // the weights that stay in registers
    const double *weights;
    ptrdiff_t tap_stride;
} DownLanes;

// `taps` is a constant where it is at most 4. A single tap is its own second, whose weight is zero.
INLINE vr sum_lanes_down(const uint8_t *src, const DownLanes *filter, int taps, int unrolled, bool single,
                         bool careful) {
    LaneSum sum = {0};
    UNROLL for (int k = 0; k < unrolled; k++)
        add_lane_tap(&sum, k, vi_load(src + k * filter->tap_stride), filter->first[k], single, careful);
    for (int k = unrolled; k < taps; k++)
        add_lane_tap(&sum, LATER_TAP, vi_load(src + k * filter->tap_stride), vr_set(filter->weights[k], single), single,
                     careful);
    return lane_sum_result(&sum, single, careful);
}

INLINE bool sum_down_as(Rows rows, const DownFilter *filter, int taps, int unrolled, bool single, bool careful) {
    const ptrdiff_t last = rows.length * (single ? 4 : 8) - VECTOR_BYTES;
    DownLanes lanes = {.weights = filter->weights, .tap_stride = filter->taps > 1 ? filter->tap_stride : 0};
    UNROLL for (int k = 0; k < unrolled; k++) lanes.first[k] =
        vr_set(k < filter->taps ? filter->weights[k] : 0, single);
    vf watch = vf_set(0);
    for (ptrdiff_t y = 0; y < rows.rows; y++) {
        const uint8_t *src = rows.src + y * rows.src_stride;
        uint8_t *dst = rows.dst + y * rows.dst_stride;
        for (ptrdiff_t at = 0; at < last + VECTOR_BYTES; at += VECTOR_BYTES) {
            const ptrdiff_t from = min_of(at, last);
            const vr value = sum_lanes_down(src + from, &lanes, taps, unrolled, single, careful);
            watch = watched(watch, value, single);
            vi_store(dst + from, value);
        }
    }
    return !vf_nan_bits(watch);
}

INLINE void sum_down_in(const Rows *rows, const DownFilter *filter, bool single) {
    const bool is_finite = filter->taps <= 2   ? sum_down_as(*rows, filter, 2, 2, single, false)
                           : filter->taps == 4 ? sum_down_as(*rows, filter, 4, 4, single, false)
                                               : sum_down_as(*rows, filter, filter->taps, 3, single, false);
    if (!is_finite)
        sum_down_as(*rows, filter, filter->taps, 2, single, true);
}

static void sum_down(const Rows *rows, const DownFilter *filter) {
    if (rows->length < real_lanes(filter->single))
        sum_down_scalar(rows, filter);
    else if (filter->single)
        sum_down_in(rows, filter, true);
    else
        sum_down_in(rows, filter, false);
}

// ---- The prefilter's sweep

// Returns how many values of each row it has done.
INLINE ptrdiff_t sweep_as(Sweep sweep, bool single) {
    const ptrdiff_t vectors = sweep.values / real_lanes(single);
    const vr pole = vr_set(sweep.pole, single);
    for (ptrdiff_t y = 0; y < sweep.rows; y++) {
        uint8_t *row = sweep.first + y * sweep.stride;
        for (ptrdiff_t at = 0; at < vectors * VECTOR_BYTES; at += VECTOR_BYTES) {
            const vr value = vi_load(row + at), gap = vr_sub(vi_load(sweep.before + at), value, single);
            vi_store(row + at, vr_add(value, vr_mul(pole, gap, single), single));
        }
        sweep.before = row;
    }
    return vectors * real_lanes(single);
}

static void sweep(const Sweep *given) {
    Sweep rest = *given;
    const ptrdiff_t done = given->single ? sweep_as(rest, true) : sweep_as(rest, false);
    rest.before += done * (given->single ? 4 : 8);
    rest.first += done * (given->single ? 4 : 8);
    rest.values -= done;
    if (rest.values)
        sweep_scalar(&rest);
}

// ---- Argmax

INLINE void keep_best_as(Contest contest, bool single) {
    const vr channel = vr_set(contest.channel, single);
    for (ptrdiff_t at = 0; at < contest.values * (single ? 4 : 8); at += VECTOR_BYTES) {
        const vr score = vi_load(contest.scores + at), best = vi_load(contest.best + at);
        const vr index = vi_load(contest.indices + at);
        // A score that does not beat the best is the lower of the two. A best that is NaN stays in either case.
        const vr lower = reals_at_most(score, best, single), held = vr_if_equal(best, best, score, best, single);
        vi_store(contest.best + at, vr_if_equal(lower, score, best, held, single));
        vi_store(contest.indices + at,
                 vr_if_equal(lower, score, index, vr_if_equal(best, best, channel, index, single), single));
    }
}

static void keep_best(const Contest *contest) {
    if (contest->single)
        keep_best_as(*contest, true);
    else
        keep_best_as(*contest, false);
}

INSTALLER(volume_rows, ISA) {
    VolumeKernels *kernels = &volume_kernels[isa];
    kernels->copy_rows = copy_rows;
    kernels->sum_down = sum_down;
    kernels->sum_across = sum_across;
    kernels->pick_across = pick_across;
    kernels->sweep = sweep;
    kernels->keep_best = keep_best;
}
