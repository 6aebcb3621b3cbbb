// Presents a box of the source to the sampler: where it lies, or in a brick, which has the borders applied.
#include "volume/spline.h"
#include "volume/warp.h"

#define FARTHEST_BOX 0x1p40 // leaves sums of indices and strides far from overflowing

INLINE ptrdiff_t cell_at(const VolumeWarp *job, double x) {
    const ptrdiff_t whole = (ptrdiff_t)x - (x < (double)(ptrdiff_t)x);
    return whole + (job->fractions == NO_FRACTIONS && x - (double)whole >= 0.5);
}

bool taps_within(const VolumeWarp *job, const PointBounds *bounds, Block *box) {
    const int taps = job->sampler.filter.taps;
    for (int axis = 0; axis < 3; axis++) {
        if (!(fabs(bounds->lowest[axis]) < FARTHEST_BOX && fabs(bounds->highest[axis]) < FARTHEST_BOX))
            return false;
        const ptrdiff_t first = cell_at(job, bounds->lowest[axis]);
        box->start[axis] = first - taps_before(taps);
        box->size[axis] = cell_at(job, bounds->highest[axis]) - first + taps;
    }
    return true;
}

// ---- In place

bool can_lend(const WarpTile *tile, Block box) {
    enum { LONGEST_SIDE = 1 << 23 }; // whose cells float32 counts
    const VolumeWarp *job = tile->job;
    ptrdiff_t span = 0;
    for (int axis = 0; axis < 3; axis++) {
        const ptrdiff_t overread = axis == job->source_order.fast ? job->overread : 0;
        const bool is_inside =
            box.start[axis] >= 0 && box.start[axis] + box.size[axis] + overread <= tile->source.shape[axis];
        if (!is_inside || box.size[axis] > LONGEST_SIDE)
            return false;
        span += (box.size[axis] - 1) * magnitude(tile->source.strides[axis]);
    }
    return job->lends && span <= INT32_MAX;
}

static Taps taps_in(const View *view, int run) {
    return (Taps){.base = view->data,
                  .strides = {view->strides[0], view->strides[1], view->strides[2]},
                  .run = run,
                  .type = view->type};
}

Taps lend(const WarpTile *tile, Block box) {
    const View view = block_of(tile->source, box);
    return taps_in(&view, tile->job->source_order.fast);
}

// ---- Bricks

// `length` places of a brick, from `place`, which hold the source from `index` on in steps of 1, 0 or -1.
typedef struct {
    ptrdiff_t place, length, index, step;
} Stretch;

enum { MOST_STRETCHES = 6 }; // more come only from many periods of a very short axis

// The parts of one axis of a box that the border rule takes from the source.
typedef struct {
    Stretch stretches[MOST_STRETCHES];
    int count;
    ptrdiff_t covered;
} FoldedAxis;

static bool fold_axis(const BorderRule *rule, ptrdiff_t start, ptrdiff_t size, FoldedAxis *axis) {
    axis->count = 0;
    axis->covered = 0;
    for (ptrdiff_t place = leaves_outside(rule) ? clamp(-start, 0, size) : 0; place < size;) {
        Stretch stretch = {.place = place, .length = 1, .index = fold_index(start + place, rule), .step = 1};
        if (stretch.index < 0)
            break;
        if (stretch.index == start + place) {
            stretch.length = min_of(size - place, rule->length - stretch.index);
        } else {
            stretch.step = clamp(fold_index(start + place + 1, rule) - stretch.index, -1, 1);
            while (place + stretch.length < size &&
                   fold_index(start + place + stretch.length, rule) == stretch.index + stretch.length * stretch.step)
                stretch.length++;
        }
        if (axis->count == MOST_STRETCHES)
            return false;
        axis->stretches[axis->count] = stretch;
        axis->count++;
        axis->covered += stretch.length;
        place += stretch.length;
    }
    return true;
}

double staging_cycles(const WarpTile *tile, Block box) {
    enum { PER_COPY = 200, PER_ROW = 4, BYTES_PER_CYCLE = 16 };
    const VolumeWarp *job = tile->job;
    const double voxels = voxels_in(box.size), bytes = voxels * (double)job->brick.bytes;
    if (bytes > BRICK_BYTES)
        return INFINITY;
    double copies = 1;
    for (int axis = 0; axis < 3; axis++) {
        FoldedAxis folded;
        if (!fold_axis(&job->rules[axis], box.start[axis], box.size[axis], &folded))
            return INFINITY;
        copies *= folded.count;
    }
    const double rows = voxels / (double)box.size[job->source_order.fast];
    return PER_COPY * copies + PER_ROW * rows + (job->lends ? bytes / BYTES_PER_CYCLE : voxels);
}

static void copy_stretches(WarpTile *tile, const View *brick, const Stretch *const stretches[3]) {
    View from = tile->source, to = *brick;
    for (int axis = 0; axis < 3; axis++) {
        from = slice_of(from, axis, stretches[axis]->index, stretches[axis]->length);
        from.strides[axis] *= stretches[axis]->step;
        to = slice_of(to, axis, stretches[axis]->place, stretches[axis]->length);
    }
    transfer(&tile->transfer, from, to);
}

static void fold_into_brick(WarpTile *tile, Block box, const View *brick) {
    const VolumeWarp *job = tile->job;
    FoldedAxis axes[3];
    bool has_outside = false;
    for (int axis = 0; axis < 3; axis++) {
        fold_axis(&job->rules[axis], box.start[axis], box.size[axis], &axes[axis]);
        has_outside = has_outside || axes[axis].covered < box.size[axis];
    }
    if (has_outside)
        repeat_item(brick->data, job->brick.fill, job->brick.bytes, product_of(box.size));
    for (int z = 0; z < axes[0].count; z++)
        for (int y = 0; y < axes[1].count; y++)
            for (int x = 0; x < axes[2].count; x++)
                copy_stretches(
                    tile, brick,
                    (const Stretch *[]){&axes[0].stretches[z], &axes[1].stretches[y], &axes[2].stretches[x]});
}

Taps stage(WarpTile *tile, Block box) {
    const VolumeWarp *job = tile->job;
    const bool is_spline = job->sampler.filter.kind == BSPLINE_FILTER;
    const Order order = is_spline ? C_ORDER : job->source_order;
    const View brick = packed_view(tile->brick, box.size, order, job->brick.type, job->brick.bytes);
    if (is_spline)
        extend_spline(&(Spline){.coefficients = &tile->source, .rules = job->rules, .fill = job->brick.fill}, box,
                      brick.data);
    else
        fold_into_brick(tile, box, &brick);
    return taps_in(&brick, order.fast);
}
