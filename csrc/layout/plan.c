// Simplifies a copy's axes and chooses its family; and the steps that the families share.
#include "layout/plan.h"
#include "base/caches.h"
#include "base/routes.h"

// ---- Simplifying

// Walks an axis from its other end, which copies the same items.
static void flip(Copy *copy, pyacl_axis *axis) {
    copy->src += (axis->length - 1) * axis->src_stride;
    copy->dst += (axis->length - 1) * axis->dst_stride;
    axis->src_stride = -axis->src_stride;
    axis->dst_stride = -axis->dst_stride;
}

static void sort_axes(Copy *copy) {
    pyacl_axis *axes = copy->axes;
    int kept = 0;
    for (int i = 0; i < copy->rank; i++) {
        pyacl_axis axis = axes[i];
        if (axis.length == 1)
            continue;
        if (axis.dst_stride < 0)
            flip(copy, &axis);
        int at = kept;
        for (; at > 0 && axes[at - 1].dst_stride > axis.dst_stride; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
        kept++;
    }
    copy->rank = kept;
}

static void merge_axes(Copy *copy) {
    pyacl_axis *axes = copy->axes;
    int last = 0;
    for (int i = 1; i < copy->rank; i++) {
        const bool continues = axes[i].src_stride == axes[last].length * axes[last].src_stride &&
                               axes[i].dst_stride == axes[last].length * axes[last].dst_stride;
        if (continues) {
            axes[last].length *= axes[i].length;
        } else {
            last++;
            axes[last] = axes[i];
        }
    }
    copy->rank = (int)min_of(copy->rank, last + 1);
}

void simplify(Copy *copy) {
    enum { LONGEST_ITEM = 16 << 10 }; // a longer run stays an axis, so that threads can share it
    sort_axes(copy);
    merge_axes(copy);
    const pyacl_axis *first = copy->axes;
    const ptrdiff_t item = copy->item_bytes;
    if (copy->rank && first->src_stride == item && first->dst_stride == item && first->length * item <= LONGEST_ITEM) {
        copy->item_bytes *= first->length;
        copy->axes++;
        copy->rank--;
    }
    copy->bytes = copy->item_bytes;
    for (int i = 0; i < copy->rank; i++)
        copy->bytes *= copy->axes[i].length;
}

// ---- Choosing a family

// The axis other than the first that is contiguous in the source, or 0. It is flipped to run forwards there.
static int turn_source_axis_forwards(Copy *copy) {
    int across = 0;
    for (int i = 1; i < copy->rank; i++)
        if (magnitude(copy->axes[i].src_stride) == copy->item_bytes)
            across = i;
    if (across && copy->axes[across].src_stride < 0)
        flip(copy, &copy->axes[across]);
    return across;
}

// From the most particular to the most general. A pick is worth it for a short side if it takes in four items.
static const Family *plan_transposed(Plan *plan, int across, bool is_widest) {
    enum { ITEMS_PER_PICK = 4, MOST_PICKS = 8 };
    const Family *family = plan_channels(plan, across);
    if (!family)
        family = plan_transpose(plan, false);
    const ptrdiff_t item = plan->copy.item_bytes;
    if (!family && is_widest && plan->walk.rows.length * item < QUAD_BYTES)
        family =
            plan_picks(plan, (int)min_of(plan->walk.kernels->window_bytes / item / ITEMS_PER_PICK, MOST_PICKS), false);
    return family ? family : plan_transpose(plan, true);
}

// A side that is too short for the widest vectors may suit a narrower instruction set.
static const Family *plan_for_vectors(Plan *plan) {
    Copy *copy = &plan->copy;
    const ptrdiff_t item = copy->item_bytes;
    const pyacl_axis first = copy->axes[0];
    const bool is_fill = first.src_stride == 0 && first.length * item >= CACHE_LINE;
    if (first.dst_stride != item || item >= QUAD_BYTES || is_fill)
        return NULL;
    const int across = turn_source_axis_forwards(copy);
    for (Isa isa = copy->isa; across && is_lane_width(lane_bytes(item)) && isa >= narrowest_isa(copy); isa--) {
        plan->walk.kernels = &layout_kernels[isa];
        const Family *family = plan_transposed(plan, across, isa == copy->isa);
        if (family)
            return family;
    }
    return plan_any_picks(plan);
}

// Scalar code gains nothing from the shapes of vectors, and takes them only for a test.
static bool takes(const Copy *copy, const Family *family, bool is_for_vectors) {
    const bool is_preferred = !is_for_vectors || copy->isa != SCALAR_ISA;
    return family && (copy->is_block ? is_preferred : take_route(family->name, is_preferred));
}

static const Family *first_family_that_takes(Plan *plan) {
    const Family *family = plan_runs(plan);
    if (takes(&plan->copy, family, false))
        return family;
    family = plan_mirror(plan);
    if (takes(&plan->copy, family, true))
        return family;
    family = plan_reversed_channels(plan);
    if (takes(&plan->copy, family, true))
        return family;
    family = plan_for_vectors(plan);
    if (takes(&plan->copy, family, true))
        return family;
    plan->walk.kernels = &layout_kernels[plan->copy.isa];
    family = plan_item_matrix(plan);
    if (takes(&plan->copy, family, false))
        return family;
    family = plan_items(plan);
    if (!plan->copy.is_block)
        note_route(family->name);
    return family;
}

void choose_family(Plan *plan, const Copy *copy) {
    assert(copy->rank >= 1);
    plan->copy = *copy;
    plan->walk = (Walk){.kernels = &layout_kernels[copy->isa]};
    plan->family = first_family_that_takes(plan);
    plan->walk.tile.src = plan->copy.src;
    plan->walk.tile.dst = plan->copy.dst;
    plan->walk.tile.item_bytes = copy->item_bytes;
}

void cut_for_route(Plan *plan, RouteId route) {
    assert(has_route(plan->family->routes(plan), route));
    plan->walk.reading = layout_routes[route].reading;
    plan->walk.writing = layout_routes[route].writing;
    plan->walk.tile.streams = plan->walk.writing == WRITE_STREAMED;
    plan->family->cut(plan, route);
}

// ---- Shared steps

void clear_groups(Plan *plan) {
    AxisGroup *const groups[] = {&plan->walk.rows, &plan->walk.columns, &plan->walk.repeats};
    for (int i = 0; i < 3; i++)
        *groups[i] = (AxisGroup){.axes = plan->grouped[i], .length = 1, .block = 1, .blocks = 1};
    memset(plan->is_grouped, 0, sizeof plan->is_grouped);
}

int nearest_free_axis(const Plan *plan, bool either_side) {
    int nearest = -1;
    ptrdiff_t shortest = PTRDIFF_MAX;
    for (int i = 0; i < plan->copy.rank; i++) {
        const pyacl_axis axis = plan->copy.axes[i];
        const ptrdiff_t stride =
            min_of(magnitude(axis.src_stride), either_side ? magnitude(axis.dst_stride) : PTRDIFF_MAX);
        if (!plan->is_grouped[i] && stride < shortest) {
            nearest = i;
            shortest = stride;
        }
    }
    return nearest;
}

// Short staged runs must go on in the next repeat, or few of their lines would be whole.
static void repeat_along_output(Plan *plan) {
    enum { LONG_ENOUGH = 2048 };
    Walk *walk = &plan->walk;
    const ptrdiff_t column_bytes = typical_block(&walk->rows) * plan->copy.item_bytes;
    const bool is_packed = walk->columns.rank && walk->columns.axes->dst_stride == column_bytes;
    ptrdiff_t run = is_packed ? typical_tile_bytes(walk) : column_bytes;
    for (int i = 0; i < plan->copy.rank && run < LONG_ENOUGH; i++) {
        if (!plan->is_grouped[i] && plan->copy.axes[i].dst_stride == run) {
            add_to_group(plan, &walk->repeats, i);
            run *= plan->copy.axes[i].length;
        }
    }
}

void repeat_tile(Plan *plan, ptrdiff_t times) {
    if (plan->walk.writing == WRITE_STAGED)
        repeat_along_output(plan);
    for (int axis = nearest_free_axis(plan, true); axis >= 0; axis = nearest_free_axis(plan, true))
        add_to_group(plan, &plan->walk.repeats, axis);
    cut_group(&plan->walk.repeats, clamp(times, 1, MAX_SIDE), 1);
}

bool shares_alignment(const Plan *plan, bool columns) {
    ptrdiff_t strides = 0;
    for (int i = 0; i < plan->copy.rank; i++)
        strides |= plan->is_grouped[i] ? 0 : plan->copy.axes[i].dst_stride;
    for (int i = 0; columns && i < plan->walk.columns.rank; i++)
        strides |= plan->walk.columns.axes[i].dst_stride;
    const ptrdiff_t item = plan->copy.item_bytes;
    const bool fills_lines = item <= CACHE_LINE && (item & (item - 1)) == 0;
    return strides % CACHE_LINE == 0 && fills_lines && ((uintptr_t)plan->copy.dst & (uintptr_t)(item - 1)) == 0;
}

ptrdiff_t large_tile_bytes(void) {
    return clamp(cache_sizes().level2 / 4, SOURCE_STAGE_BYTES / 8, SOURCE_STAGE_BYTES / 4);
}
