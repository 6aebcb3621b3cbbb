// Turns a strided copy into a Walk: simplifies the axes, and picks the kind of plan.
#include "layout/planner.h"

enum {
    LONGEST_ITEM = 16 << 10, // a longer unmoved run stays an axis, so that threads can share it
    TINY_COPY_ITEMS = 128,   // within both limits, a copy takes less time than planning it would
    TINY_COPY_BYTES = 2048,
};

// Drops unit axes, orders the rest by output stride, merges neighbours, and folds an unmoved run into the item.
static Axes simplify(Walk *walk, pyacl_axis *axes, int rank) {
    int kept = 0;
    for (int i = 0; i < rank; i++) {
        pyacl_axis axis = axes[i];
        if (axis.length == 1)
            continue;
        if (axis.dst_stride < 0)
            flip(walk, &axis);
        int at = kept++;
        for (; at > 0 && axes[at - 1].dst_stride > axis.dst_stride; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    int merged = 0;
    for (int i = 0; i < kept; i++) {
        pyacl_axis *last = &axes[merged ? merged - 1 : 0];
        if (merged && axes[i].src_stride == last->length * last->src_stride &&
            axes[i].dst_stride == last->length * last->dst_stride)
            last->length *= axes[i].length;
        else
            axes[merged++] = axes[i];
    }
    const ptrdiff_t item = walk->item_bytes;
    if (merged && axes->src_stride == item && axes->dst_stride == item && axes->length * item <= LONGEST_ITEM) {
        walk->item_bytes *= axes->length;
        return (Axes){axes + 1, merged - 1};
    }
    return (Axes){axes, merged};
}

static bool plan_runs(Planner *p) {
    Walk *walk = &p->walk;
    const pyacl_axis *first = p->axes.axes;
    if (first->src_stride != walk->item_bytes || first->dst_stride != walk->item_bytes)
        return false;
    take(p, &walk->rows, 0);
    cut(&walk->rows, (256 << 10) / walk->item_bytes, 1);
    repeat(p, walk->kernels->runs, tile_bytes(walk), 64 << 10);
    return true;
}

static void describe_copy(Planner *p, const LayoutKernels *kernels, const void *src, void *dst, ptrdiff_t item_bytes,
                          pyacl_axis *axes, int rank) {
    p->walk = (Walk){.src = src, .dst = dst, .item_bytes = item_bytes, .kernels = kernels};
    p->axes = simplify(&p->walk, axes, rank);
    p->bytes = p->walk.item_bytes;
    for (int i = 0; i < p->axes.rank; i++)
        p->bytes *= p->axes.axes[i].length;
}

static void plan_copy(Planner *p, const LayoutKernels *kernels, bool fresh, bool nested) {
    p->fresh = fresh, p->nested = nested;
    clear_groups(p);
    if (!plan_runs(p) && !plan_vectors(p, kernels))
        plan_items(p);
}

static void copy_tiny(const uint8_t *src, uint8_t *dst, ptrdiff_t item_bytes, const pyacl_axis *axes, int last) {
    const pyacl_axis axis = axes[last];
#define COPY_AXIS(bytes)                                                                                               \
    for (ptrdiff_t i = 0; i < axis.length; i++)                                                                        \
    memcpy(dst + i * axis.dst_stride, src + i * axis.src_stride, (size_t)bytes)
    if (last == 0)
        SWITCH_PIXEL_BYTES(item_bytes, COPY_AXIS)
    else
        for (ptrdiff_t i = 0; i < axis.length; i++)
            copy_tiny(src + i * axis.src_stride, dst + i * axis.dst_stride, item_bytes, axes, last - 1);
}

// Returns whether the copy was so small that it is done.
static bool copied_unplanned(const Planner *p) {
    const Walk *walk = &p->walk;
    if (p->axes.rank == 0)
        memcpy(walk->dst, walk->src, (size_t)walk->item_bytes);
    else if (p->bytes <= min_of(TINY_COPY_ITEMS * walk->item_bytes, TINY_COPY_BYTES))
        copy_tiny(walk->src, walk->dst, walk->item_bytes, p->axes.axes, p->axes.rank - 1);
    else
        return false;
    return true;
}

bool pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bool fresh) {
    const LayoutKernels *kernels = &layout_kernels[active_isa()];
    Planner p;
    describe_copy(&p, kernels, src, dst, item_bytes, axes, rank);
    if (copied_unplanned(&p))
        return true;
    plan_copy(&p, kernels, fresh, false);
    return walk_on_pool(&p.walk, (double)p.bytes / 30);
}

void copy_block(Isa isa, const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank,
                CopyScratch *scratch) {
    const LayoutKernels *kernels = &layout_kernels[isa];
    Planner p;
    describe_copy(&p, kernels, src, dst, item_bytes, axes, rank);
    if (copied_unplanned(&p))
        return;
    plan_copy(&p, kernels, false, true);
    walk_here(&p.walk, scratch);
}
