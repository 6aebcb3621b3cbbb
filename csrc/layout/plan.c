// Turns a strided copy into a Walk: simplify the axes, pick a mover, and size its tiles.
#include "runtime/dispatch.h"

enum {
    LONGEST_ITEM = 16 << 10,                   // a longer unmoved run stays an axis, so that threads can share it
    SMALL_COPY_BYTES = 32 << 10,               // fits L1, and is worth no planning beyond a mover
    STREAMED_BYTES = 8 << 20,                  // with its source, more than one core can count on in L3
    LONGEST_BLOCK = MAX_SIDE - 4 * CACHE_LINE, // leaves a side room for its lead and its remainder
    DIRECTLY_STREAMED_BYTES = 5 << 20,
    TINY_COPY_ITEMS = 128, // moved in less time than planning would take
};

// The axes that no group has taken yet, ordered by output stride.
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
    bool nested; // in another engine's tile, with no room to stage
    PickProgram program;
} Planner;

static void flip(Walk *walk, pyacl_axis *axis) {
    walk->src += (axis->length - 1) * axis->src_stride;
    walk->dst += (axis->length - 1) * axis->dst_stride;
    axis->src_stride = -axis->src_stride;
    axis->dst_stride = -axis->dst_stride;
}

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

// ---- Groups

static void clear_groups(Planner *p) {
    AxisGroup *groups[] = {&p->walk.rows, &p->walk.columns, &p->walk.repeats};
    for (int i = 0; i < 3; i++)
        *groups[i] = (AxisGroup){.axes = p->grouped[i], .length = 1, .block = 1, .blocks = 1};
    for (int i = 0; i < p->axes.rank; i++)
        p->taken[i] = false;
}

static void take(Planner *p, AxisGroup *group, int index) {
    p->taken[index] = true;
    group->axes[group->rank++] = p->axes.axes[index];
    group->length *= p->axes.axes[index].length;
}

// Takes the axis that continues the group's contiguous run in the source or the output, if there is one.
static bool extend(Planner *p, AxisGroup *group, bool in_source) {
    for (int i = 0; i < p->axes.rank; i++) {
        const pyacl_axis *axis = &p->axes.axes[i];
        if (!p->taken[i] && (in_source ? axis->src_stride : axis->dst_stride) == group->length * p->walk.item_bytes) {
            take(p, group, i);
            return true;
        }
    }
    return false;
}

// The free axis with the shortest source stride, or with `either_side` the shortest stride at all. -1 if none.
static int nearest_free_axis(const Planner *p, bool either_side) {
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
static void cut(AxisGroup *group, ptrdiff_t block, ptrdiff_t least) {
    group->block = max_of(block, least);
    group->blocks = 1;
    if (group->length > group->lead + group->block)
        group->blocks = 1 + (group->length - group->lead - least) / group->block;
}

static ptrdiff_t typical_block(const AxisGroup *group) { return min_of(group->length, group->block); }

// Repeats a tile over the remaining axes, nearest first, until a call to the mover has `bytes` to move.
static void repeat(Planner *p, Mover *move, ptrdiff_t tile_bytes, ptrdiff_t bytes) {
    Walk *walk = &p->walk;
    walk->move = move;
    for (int axis; (axis = nearest_free_axis(p, true)) >= 0;)
        take(p, &walk->repeats, axis);
    if (walk->repeats.rank)
        cut(&walk->repeats, clamp(bytes / tile_bytes, 1, MAX_SIDE), 1);
}

static ptrdiff_t tile_bytes(const Walk *walk) {
    return typical_block(&walk->rows) * typical_block(&walk->columns) * walk->item_bytes;
}

// ---- Movers, from the most particular to the most general

static bool beyond_cache(const Planner *p) {
    return !p->nested && p->walk.kernels->stream && p->bytes >= STREAMED_BYTES;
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

// Whether every repeat, and with `columns` every column, begins at the same place in an output line.
static bool columns_share_alignment(const Planner *p, bool columns) {
    ptrdiff_t strides = 0;
    for (int i = 0; i < p->axes.rank; i++)
        strides |= p->taken[i] ? 0 : p->axes.axes[i].dst_stride;
    for (int i = 0; columns && i < p->walk.columns.rank; i++)
        strides |= p->walk.columns.axes[i].dst_stride;
    const ptrdiff_t item = p->walk.item_bytes;
    return strides % CACHE_LINE == 0 && item % 3 != 0 && ((uintptr_t)p->walk.dst & (uintptr_t)(item - 1)) == 0;
}

// Two to four channels, packed on one side and a vector long on the other.
static bool plan_split_or_merge(Planner *p, const LayoutKernels *kernels, int across) {
    Walk *walk = &p->walk;
    const ptrdiff_t item = walk->item_bytes;
    const pyacl_axis *row = p->axes.axes, *column = row + across;
    const bool split =
        column->length <= 4 && row->src_stride == column->length * item && row->length * item >= kernels->vector_bytes;
    const bool merge =
        row->length <= 4 && column->dst_stride == row->length * item && column->length * item >= kernels->vector_bytes;
    if ((!split && !merge) || item % 3 == 0)
        return false;
    clear_groups(p);
    take(p, &walk->rows, 0);
    take(p, &walk->columns, across);
    AxisGroup *along = split ? &walk->rows : &walk->columns;
    const ptrdiff_t stride = along->axes->dst_stride;
    along->lead = items_to_boundary(walk->dst, stride, CACHE_LINE);
    const bool aligned =
        columns_share_alignment(p, split) && (uintptr_t)(walk->dst + along->lead * stride) % CACHE_LINE == 0;
    if (beyond_cache(p))
        walk->output = aligned && along->length * stride >= 4096 ? STREAMED : STAGED;
    if (walk->output == STAGED && split)
        along->lead = 0, walk->extra_rows = CACHE_LINE / item;
    cut(split ? &walk->columns : &walk->rows, 4, 1);
    cut(along, (walk->output == STAGED ? 4096 : 16384) / item, CACHE_LINE);
    repeat(p, split ? kernels->split : kernels->merge, tile_bytes(walk), 16 << 10);
    return true;
}

// Grows both sides of a transposed tile, the shorter first, for as long as they stay contiguous.
static void group_for_transpose(Planner *p) {
    Walk *walk = &p->walk;
    clear_groups(p);
    extend(p, &walk->rows, false);
    extend(p, &walk->columns, true);
    for (bool grown = true; grown;) {
        if (walk->rows.length <= walk->columns.length)
            grown = extend(p, &walk->rows, false) || extend(p, &walk->columns, true);
        else
            grown = extend(p, &walk->columns, true) || extend(p, &walk->rows, false);
    }
}

// Whether each column follows the last in the output, and is short enough to be whole in a tile.
static bool has_packed_columns(const Walk *walk) {
    return walk->columns.rank == 1 && walk->columns.axes->dst_stride == walk->rows.length * walk->item_bytes &&
           walk->rows.length <= min_of(LONGEST_BLOCK, 2048 / walk->item_bytes);
}

static void size_transposed_tile(Planner *p, bool by_lines) {
    Walk *walk = &p->walk;
    const ptrdiff_t item = walk->item_bytes, line = CACHE_LINE / (item % 3 ? item : item / 3 * 4);
    if (p->bytes <= SMALL_COPY_BYTES && max_of(walk->rows.length, walk->columns.length) <= MAX_SIDE) {
        walk->rows.block = walk->rows.length, walk->columns.block = walk->columns.length;
        return;
    }
    const bool shared = columns_share_alignment(p, true), packed = has_packed_columns(walk);
    // Streaming whole lines straight from registers costs nothing, so it begins earlier than staging.
    if (by_lines && shared && (packed || walk->rows.length * item >= 1024) && !p->nested &&
        p->bytes >= DIRECTLY_STREAMED_BYTES)
        walk->output = STREAMED;
    else if (beyond_cache(p))
        walk->output = STAGED;
    walk->looks_ahead = walk->output != CACHED;
    walk->aligns = shared && walk->output != STAGED && (packed || walk->rows.length >= 4 * line);
    if (shared)
        walk->rows.lead = items_to_boundary(walk->dst, item, CACHE_LINE);
    else if (walk->output == STAGED)
        walk->extra_rows = ceil_div(CACHE_LINE, item);
    if (by_lines)
        walk->columns.lead = items_to_boundary(walk->src, item, CACHE_LINE);
    // Memory likes long runs on both sides. Within the caches, a few long source rows are what prefetchers follow.
    // Where one side is short, the other makes up for it.
    const ptrdiff_t row_lines = walk->output != CACHED || by_lines ? 16 : item % 3 ? 4 : 1;
    ptrdiff_t rows = min_of(row_lines * line, LONGEST_BLOCK),
              tile_items = (row_lines == 16 ? 32 << 10 : 96 << 10) / item;
    walk->stage_source = !p->nested && p->bytes >= (2 << 20) &&
                         walk->rows.axes->src_stride % (item <= 2 ? 2048 : 32768) == 0 && walk->rows.length >= 32 &&
                         walk->columns.length * item >= 256;
    if (walk->stage_source) {
        tile_items = rows * min_of(12 * line, LONGEST_BLOCK);
        walk->looks_ahead = false, walk->columns.lead = 0;
    } else if (walk->rows.length <= 2 * rows && walk->rows.length <= LONGEST_BLOCK) {
        rows = walk->rows.length;
    }
    const ptrdiff_t columns = clamp(tile_items / min_of(rows, walk->rows.length) / line * line,
                                    (walk->output == CACHED ? 1 : 4) * line, LONGEST_BLOCK);
    if (walk->columns.length < columns && rows < walk->rows.length && !walk->stage_source)
        rows = clamp(tile_items / walk->columns.length / line * line, rows, LONGEST_BLOCK);
    cut(&walk->rows, rows, min_of(line + 4, rows));
    cut(&walk->columns, columns, columns > line ? line + 4 : line);
}

// See transpose_vector.h for the shapes that it takes.
static bool plan_transpose(Planner *p, const LayoutKernels *kernels, bool allow_short_side) {
    Walk *walk = &p->walk;
    group_for_transpose(p);
    const ptrdiff_t item = walk->item_bytes, vector = kernels->vector_bytes;
    const ptrdiff_t down = walk->rows.length * item, across = walk->columns.length * item;
    const bool tall = down >= vector && across >= QUAD_BYTES;
    const bool tall_at_half = vector > 32 && down >= vector / 2; // the next set down takes it with fewer stores
    const bool wide = across >= vector && down >= QUAD_BYTES && item % 3 && !tall_at_half;
    const bool few_columns = down >= vector + 4 * item && walk->rows.rank == 1 && across >= 5 && item % 3 &&
                             walk->rows.axes->src_stride >= across;
    const bool few_rows = across >= vector + 4 * item && walk->columns.rank == 1 && down >= 5 && item % 3 &&
                          walk->columns.axes->dst_stride == down;
    if (!tall && !wide && !(allow_short_side && (few_columns || few_rows)))
        return false;
    // Squares pay where a line must be visited once: to stream it, or because rows share a few cache sets.
    const bool lines_pay = beyond_cache(p) || (walk->rows.axes->src_stride % 512 == 0 && p->bytes > SMALL_COPY_BYTES) ||
                           (columns_share_alignment(p, true) &&
                            (p->bytes >= DIRECTLY_STREAMED_BYTES || (item > 1 && has_packed_columns(walk))));
    const bool by_lines = min_of(down, across) >= CACHE_LINE && item % 3 && lines_pay;
    size_transposed_tile(p, by_lines);
    repeat(p, by_lines ? kernels->transpose_lines : kernels->transpose, tile_bytes(walk),
           walk->stage_source ? 0 : 16 << 10);
    return true;
}

static bool plan_picks(Planner *p, int max_picks) {
    PickProgram *program = &p->program;
    Walk *walk = &p->walk;
    // Compiling a pick takes about as long as moving 2000 items one by one.
    max_picks = (int)min_of(max_picks, p->bytes / walk->item_bytes / 2000);
    if (max_picks == 0)
        return false;
    const int inner = compile_picks(program, p->axes.axes, p->axes.rank, walk->item_bytes, max_picks, walk->kernels);
    if (inner < 0)
        return false;
    clear_groups(p);
    for (int i = 0; i < inner; i++)
        p->taken[i] = true;
    take(p, &walk->rows, inner);
    walk->program = program;
    const ptrdiff_t row_bytes = walk->rows.axes->dst_stride;
    if (beyond_cache(p) && program->bytes % CACHE_LINE == 0 && walk->rows.length * row_bytes >= 4096)
        walk->output = STREAMED;
    walk->rows.lead = items_to_boundary(walk->dst, row_bytes, CACHE_LINE);
    cut(&walk->rows, ceil_div(32 << 10, program->bytes) * program->rows, program->rows);
    repeat(p, walk->kernels->pick, typical_block(&walk->rows) * row_bytes, 32 << 10);
    return true;
}

static bool plan_vectors(Planner *p, const Kernels *widest) {
    const ptrdiff_t item = p->walk.item_bytes;
    if (!widest->layout.vector_bytes || p->axes.axes->dst_stride != item || item >= QUAD_BYTES)
        return false;
    int across = 0; // the axis that is contiguous in the source
    for (int i = 1; i < p->axes.rank; i++)
        if (magnitude(p->axes.axes[i].src_stride) == item)
            across = i;
    const int items_per_window = widest->layout.window_bytes / (int)item;
    if (across && (item <= 4 || item == 6 || item == 8)) {
        if (p->axes.axes[across].src_stride < 0)
            flip(&p->walk, &p->axes.axes[across]);
        for (const Kernels *set = widest; set->layout.vector_bytes; set = set->narrower) {
            if (plan_split_or_merge(p, &set->layout, across) || plan_transpose(p, &set->layout, false))
                return true;
            const bool few_rows = set == widest && p->walk.rows.length * item < QUAD_BYTES;
            if ((few_rows && plan_picks(p, (int)min_of(items_per_window / 4, 8))) ||
                plan_transpose(p, &set->layout, true))
                return true;
        }
    }
    return plan_picks(p, (int)clamp(items_per_window * 2 / 3, 1, 16));
}

static bool streams_by_quad(const Planner *p) {
    uintptr_t misalignment = (uintptr_t)p->walk.dst | (uintptr_t)p->walk.item_bytes;
    for (int i = 0; i < p->axes.rank; i++)
        misalignment |= (uintptr_t)p->axes.axes[i].dst_stride;
    return beyond_cache(p) && misalignment % QUAD_BYTES == 0 && p->axes.axes->dst_stride == p->walk.item_bytes &&
           p->walk.rows.length * p->walk.item_bytes >= 1024;
}

// Long items stream best in long runs, which may span axes. For short ones a table costs as much as moving them, so
// a side spans axes only while it stays within one tile and its table never changes.
static bool may_join(const Planner *p, const AxisGroup *group, int axis, ptrdiff_t block) {
    if (p->walk.item_bytes >= CACHE_LINE / 2)
        return group->length < block;
    return group->length < 16 && group->length * p->axes.axes[axis].length <= 128;
}

static void plan_items(Planner *p) {
    Walk *walk = &p->walk;
    const ptrdiff_t item = walk->item_bytes;
    ptrdiff_t row_block = clamp(2048 / item, 4, 128), column_block = clamp(1024 / item, 2, 64);
    clear_groups(p);
    const int nearest = nearest_free_axis(p, false);
    take(p, &walk->rows, 0);
    const bool transposed = nearest != 0 && p->axes.axes[nearest].src_stride != 0;
    // With only a few rows the mover runs along the columns, which must then be near in the output too.
    const bool few_rows =
        walk->rows.length * item < QUAD_BYTES && p->axes.rank > 1 && p->axes.axes[1].length > 128 / walk->rows.length;
    if (transposed || few_rows)
        take(p, &walk->columns, few_rows ? 1 : nearest);
    for (int i = 1; i < p->axes.rank && !p->taken[i] && may_join(p, &walk->rows, i, row_block); i++)
        take(p, &walk->rows, i);
    for (int i; (i = nearest_free_axis(p, false)) >= 0 &&
                (!walk->columns.rank || may_join(p, &walk->columns, i, column_block));)
        take(p, &walk->columns, i);
    if (item < CACHE_LINE / 2) { // where one side is short, or nothing is transposed, the other is long
        const ptrdiff_t stride = max_of(magnitude(walk->rows.axes->src_stride), item);
        if (!transposed || p->bytes <= SMALL_COPY_BYTES || stride <= CACHE_LINE)
            row_block = max_of((16 << 10) / min_of(stride, CACHE_LINE), 128);
        else if (stride % 512 == 0) // such rows share a few cache sets
            row_block = 32;
        column_block = walk->rows.length < 16
                           ? 512
                           : clamp(4096 / min_of(walk->rows.length, row_block), transposed ? column_block : 1, 512);
        if (walk->columns.rank > 1)
            column_block = walk->columns.length;
        if (walk->rows.rank > 1)
            row_block = walk->rows.length;
    }
    if (walk->columns.length * item <= 4096)
        column_block = max_of(column_block, min_of(walk->columns.length, 512));
    cut(&walk->rows, row_block, 1);
    cut(&walk->columns, column_block, 1);
    bool contiguous_rows = transposed;
    for (ptrdiff_t i = 0, run = item; i < walk->columns.rank; run *= walk->columns.axes[i++].length)
        contiguous_rows &= walk->columns.axes[i].src_stride == run;
    walk->looks_ahead = contiguous_rows && beyond_cache(p) && row_block <= MAX_SIDE;
    walk->output = streams_by_quad(p) ? STREAMED : CACHED;
    repeat(p, walk->output == STREAMED ? walk->kernels->stream_items : walk->kernels->items, tile_bytes(walk), 8 << 10);
}

static void plan_copy(Planner *p, const Kernels *kernels, const void *src, void *dst, ptrdiff_t item_bytes,
                      pyacl_axis *axes, int rank) {
    p->walk = (Walk){.src = src, .dst = dst, .item_bytes = item_bytes, .kernels = &kernels->layout};
    p->axes = simplify(&p->walk, axes, rank);
    p->bytes = p->walk.item_bytes;
    for (int i = 0; i < p->axes.rank; i++)
        p->bytes *= p->axes.axes[i].length;
    clear_groups(p);
    if (p->axes.rank == 0)
        p->walk.move = kernels->layout.runs;
    else if (!plan_runs(p) && !plan_vectors(p, kernels))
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

bool pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank) {
    ptrdiff_t items = 1;
    for (int i = 0; i < rank; i++)
        items *= axes[i].length;
    if (rank && items <= TINY_COPY_ITEMS && item_bytes <= QUAD_BYTES) {
        copy_tiny(src, dst, item_bytes, axes, rank - 1);
        return true;
    }
    Planner p;
    p.nested = false;
    plan_copy(&p, active_kernels(), src, dst, item_bytes, axes, rank);
    return walk_on_pool(&p.walk, (double)p.bytes / 30);
}

void copy_block(const Kernels *kernels, const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank,
                CopyScratch *scratch) {
    Planner p;
    p.nested = true;
    plan_copy(&p, kernels, src, dst, item_bytes, axes, rank);
    walk_here(&p.walk, scratch);
}
