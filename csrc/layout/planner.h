// The state of planning one copy, and the steps that every kind of plan is made of.
#pragma once

#include "api/runtime.h"
#include "layout/layout.h"

enum {
    SMALL_COPY_BYTES = 32 << 10,       // fits L1, and is worth no planning beyond a mover
    DIRECTLY_STREAMED_BYTES = 9 << 19, // float32 640 x 640 x 3 gains from it, and 1008 x 1008 does not
    STREAMED_BYTES = 10 << 20,         // with its source, more than one core can count on in L3
};

// Ordered by output stride.
typedef struct {
    pyacl_axis *axes;
    int rank;
} Axes;

typedef struct {
    Walk walk;
    Axes axes;
    ptrdiff_t bytes;
    pyacl_axis grouped[3][PYACL_MAX_AXES];
    bool taken[PYACL_MAX_AXES];
    bool fresh;  // as in pyacl_copy
    bool nested; // in another engine's tile, with no room to stage
    PickProgram program;
} Planner;

static inline void flip(Walk *walk, pyacl_axis *axis) {
    walk->src += (axis->length - 1) * axis->src_stride;
    walk->dst += (axis->length - 1) * axis->dst_stride;
    axis->src_stride = -axis->src_stride;
    axis->dst_stride = -axis->dst_stride;
}

static inline void clear_groups(Planner *p) {
    AxisGroup *groups[] = {&p->walk.rows, &p->walk.columns, &p->walk.repeats};
    for (int i = 0; i < 3; i++)
        *groups[i] = (AxisGroup){.axes = p->grouped[i], .length = 1, .block = 1, .blocks = 1};
    for (int i = 0; i < p->axes.rank; i++)
        p->taken[i] = false;
}

static inline void take(Planner *p, AxisGroup *group, int index) {
    p->taken[index] = true;
    group->axes[group->rank++] = p->axes.axes[index];
    group->length *= p->axes.axes[index].length;
}

// The free axis with the shortest source stride, or with `either_side` the shortest stride at all. -1 if none.
static inline int nearest_free_axis(const Planner *p, bool either_side) {
    int best = -1;
    ptrdiff_t best_stride = PTRDIFF_MAX;
    for (int i = 0; i < p->axes.rank; i++) {
        ptrdiff_t stride = magnitude(p->axes.axes[i].src_stride);
        if (either_side)
            stride = min_of(stride, magnitude(p->axes.axes[i].dst_stride));
        if (!p->taken[i] && stride < best_stride)
            best = i, best_stride = stride;
    }
    return best;
}

// No block is shorter than `least`, unless the group is.
static inline void cut(AxisGroup *group, ptrdiff_t block, ptrdiff_t least) {
    group->block = max_of(block, least);
    group->blocks = 1;
    if (group->length > group->lead + group->block)
        group->blocks = 1 + (group->length - group->lead - least) / group->block;
}

static inline ptrdiff_t typical_block(const AxisGroup *group) { return min_of(group->length, group->block); }

// Repeats a tile over the remaining axes, nearest first, until a call to the mover has `bytes` to move.
static inline void repeat(Planner *p, Mover *move, ptrdiff_t tile_bytes, ptrdiff_t bytes) {
    Walk *walk = &p->walk;
    walk->move = move;
    // Short staged runs must go on in the next repeat, or few of their lines would be whole.
    const ptrdiff_t run = typical_block(&walk->rows) * walk->item_bytes,
                    columns_stride = walk->columns.rank ? walk->columns.axes->dst_stride : 0;
    ptrdiff_t reach = columns_stride == run ? tile_bytes : run;
    for (int axis = 0; axis < p->axes.rank && walk->output == STAGED && reach < 2048; axis++)
        if (!p->taken[axis] && p->axes.axes[axis].dst_stride == reach)
            take(p, &walk->repeats, axis), reach *= p->axes.axes[axis].length;
    for (int axis; (axis = nearest_free_axis(p, true)) >= 0;)
        take(p, &walk->repeats, axis);
    if (walk->repeats.rank)
        cut(&walk->repeats, clamp(bytes / tile_bytes, 1, MAX_SIDE), 1);
}

static inline ptrdiff_t tile_bytes(const Walk *walk) {
    return typical_block(&walk->rows) * typical_block(&walk->columns) * walk->item_bytes;
}

static inline bool beyond_cache(const Planner *p) {
    return !p->nested && p->walk.kernels->stream && p->bytes >= STREAMED_BYTES;
}

// Streaming whole lines straight from registers costs no pass, so it begins early.
static inline bool streams_directly(const Planner *p) {
    return !p->nested && p->walk.kernels->stream && p->bytes >= DIRECTLY_STREAMED_BYTES;
}

// Each completes the walk. The first returns false if no vector mover applies.
bool plan_vectors(Planner *p, const LayoutKernels *widest);
void plan_items(Planner *p);
