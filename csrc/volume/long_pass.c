// A pass whose filter is too long for a table, in float64. Each output adds up its taps as they come, some at a time.
#include "volume/resize.h"

// Of the sum in kernels.h, with weights that have yet to be divided by their total.
typedef struct {
    double *anchors, *changes, *plain;
} RunningSums;

enum { MOST_TAPS_AT_A_TIME = 1024 };

// The sums take under a half of the pass's buffer, and taps the rest.
ptrdiff_t long_block_voxels(const VolumeResize *job) { return job->buffer_bytes / (ptrdiff_t)(8 * sizeof(double)); }

// `taps` are packed in the job's order: `outer` blocks, each of `count` taps of `inner` values.
static void add_taps(RunningSums sums, const double *taps, const double *weights, ptrdiff_t outer, ptrdiff_t count,
                     ptrdiff_t inner, bool is_first) {
    for (ptrdiff_t block = 0; block < outer; block++) {
        double *restrict anchors = sums.anchors + block * inner;
        double *restrict changes = sums.changes + block * inner, *restrict plain = sums.plain + block * inner;
        for (ptrdiff_t i = 0; i < inner && is_first; i++) {
            anchors[i] = taps[i];
            changes[i] = plain[i] = 0;
        }
        for (ptrdiff_t k = 0; k < count; k++, taps += inner) {
            const double weight = weights[k];
            for (ptrdiff_t i = 0; i < inner && weight != 0; i++) {
                changes[i] += weight * (taps[i] - anchors[i]);
                plain[i] += weight * taps[i];
            }
        }
    }
}

// `block` has one output along the pass's axis.
static void sum_slice(VolumeTile *tile, int passes, Block block, View dst) {
    const VolumeResize *job = tile->job;
    const int axis = job->pass_axes[passes - 1];
    const ptrdiff_t output = block.start[axis], voxels = product_of(block.size);
    const TapRange range = tile->taps[axis].ranges[output - tile->taps[axis].first_output];
    double *buffer = (double *)buffer_of(tile, passes - 1), *taps = buffer + 3 * voxels;
    const RunningSums sums = {.anchors = buffer, .changes = buffer + voxels, .plain = buffer + 2 * voxels};
    const ptrdiff_t room = job->buffer_bytes / (ptrdiff_t)sizeof *buffer - 3 * voxels;
    double weights[MOST_TAPS_AT_A_TIME], total = 0;
    for (ptrdiff_t done = 0; done < range.count; done += block.size[axis]) {
        block.start[axis] = range.first + done;
        block.size[axis] = min_of(min_of(room / voxels, MOST_TAPS_AT_A_TIME), range.count - done);
        const View from = packed_reals(taps, block.size, job->order, false);
        run_passes(tile, passes - 1, block, from);
        long_weights(&job->axes[axis], output, (TapRange){.first = block.start[axis], .count = block.size[axis]},
                     weights);
        for (ptrdiff_t k = 0; k < block.size[axis]; k++) {
            weights[k] /= job->axes[axis].stretch; // so that no sum grows far beyond its taps
            total += weights[k];
        }
        const ptrdiff_t inner = from.strides[axis] / from.item_bytes;
        add_taps(sums, taps, weights, voxels / inner, block.size[axis], inner, done == 0);
    }
    for (ptrdiff_t i = 0; i < voxels; i++) {
        const double value = sums.anchors[i] + sums.changes[i] / total;
        taps[i] = isfinite(value) ? value : sums.plain[i] / total;
    }
    transfer(&tile->transfer, packed_reals(taps, dst.shape, job->order, false), dst);
}

void run_long_pass(VolumeTile *tile, int passes, Block block, View dst) {
    const int axis = tile->job->pass_axes[passes - 1];
    for (ptrdiff_t i = 0; i < block.size[axis]; i++) {
        Block slice = block;
        slice.start[axis] += i;
        slice.size[axis] = 1;
        sum_slice(tile, passes, slice, slice_of(dst, axis, i, 1));
    }
}
