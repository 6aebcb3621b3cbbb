// Plans for the vector movers, from the most particular to the most general: split or merge, transpose, pick.
#include "layout/planner.h"

enum {
    LONGEST_BLOCK = MAX_SIDE - 4 * CACHE_LINE, // leaves a side room for its lead and its remainder
    DIRECTLY_STREAMED_BYTES = 5 << 20,         // float32 8 x 64 x 56 x 56 gains from it, and 1008 x 1008 does not
};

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

static ptrdiff_t longest_block(const AxisGroup *group, ptrdiff_t least) {
    return min_of(group->length, group->lead + group->block + least);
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
    // Rows a multiple of 4 KiB apart share so few sets that L2 holds only half as many (float32 4096 x 4096).
    const bool long_runs = walk->output != CACHED || by_lines;
    const ptrdiff_t row_lines = long_runs ? (walk->rows.axes->src_stride % 4096 ? 16 : 8) : item % 3 ? 4 : 1;
    ptrdiff_t rows = min_of(row_lines * line, LONGEST_BLOCK), tile_items = (long_runs ? 32 << 10 : 96 << 10) / item;
    // Narrow items put more rows in a square, so their rows conflict at a smaller stride (uint8 4096 x 4096).
    walk->stage_source = !p->nested && p->bytes >= (2 << 20) &&
                         walk->rows.axes->src_stride % (item <= 2 ? 2048 : 32768) == 0 && walk->rows.length >= 32 &&
                         walk->columns.length * item >= 256;
    if (walk->stage_source) {
        rows = min_of(rows, 256), tile_items = rows * min_of(12 * line, LONGEST_BLOCK);
        walk->looks_ahead = false, walk->columns.lead = 0;
    } else if (walk->rows.length <= 2 * rows && walk->rows.length <= LONGEST_BLOCK) {
        rows = walk->rows.length;
    }
    ptrdiff_t columns = clamp(tile_items / min_of(rows, walk->rows.length) / line * line,
                              (walk->output == CACHED ? 1 : 4) * line, LONGEST_BLOCK);
    if (walk->columns.length < columns && rows < walk->rows.length && !walk->stage_source)
        rows = clamp(tile_items / walk->columns.length / line * line, rows, LONGEST_BLOCK);
    cut(&walk->rows, rows, min_of(line + 4, rows));
    // A staged tile must fit its buffer when both sides have their longest blocks, and each run its padding.
    const ptrdiff_t padding = 2 * CACHE_LINE / item + 1,
                    most_rows = longest_block(&walk->rows, line + 4) + walk->extra_rows;
    do
        cut(&walk->columns, columns, columns > line ? line + 4 : line);
    while ((most_rows + padding) * (longest_block(&walk->columns, line + 4) + padding) * item > STAGE_BYTES &&
           (columns -= line) >= line);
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

// For each byte of a vector, compiling a pick takes about as long as moving 100 items one by one.
static ptrdiff_t affordable_picks(const Planner *p, const LayoutKernels *kernels) {
    return p->bytes / (p->walk.item_bytes * kernels->vector_bytes * 100);
}

static bool plan_picks(Planner *p, const LayoutKernels *kernels, int max_picks, bool overlapping) {
    PickProgram *program = &p->program;
    Walk *walk = &p->walk;
    max_picks = (int)min_of(max_picks, affordable_picks(p, kernels));
    if (max_picks == 0)
        return false;
    const int inner =
        compile_picks(program, p->axes.axes, p->axes.rank, walk->item_bytes, max_picks, overlapping, kernels);
    if (inner < 0)
        return false;
    clear_groups(p);
    for (int i = 0; i < inner; i++)
        p->taken[i] = true;
    take(p, &walk->rows, inner);
    walk->program = program;
    const ptrdiff_t row_bytes = walk->rows.axes->dst_stride;
    if (beyond_cache(p) && !overlapping && program->bytes % CACHE_LINE == 0 && walk->rows.length * row_bytes >= 4096)
        walk->output = STREAMED;
    walk->rows.lead = items_to_boundary(walk->dst, row_bytes, CACHE_LINE);
    cut(&walk->rows, ceil_div(32 << 10, program->bytes) * program->rows, program->rows);
    repeat(p, kernels->pick, typical_block(&walk->rows) * row_bytes, 32 << 10);
    // Hardware does not foresee the end of each row of a mirrored image.
    program->ahead = walk->rows.axes->src_stride < 0 && walk->repeats.rank ? walk->repeats.axes->src_stride : 0;
    return true;
}

static bool plan_any_picks(Planner *p, const Kernels *widest) {
    while (widest->layout.vector_bytes > QUAD_BYTES && affordable_picks(p, &widest->layout) < 2)
        widest = widest->narrower;
    const int window = widest->layout.window_bytes;
    const Kernels *one_window = widest;
    while (one_window->layout.vector_bytes > window)
        one_window = one_window->narrower;
    const bool streams_lines = beyond_cache(p) && window == CACHE_LINE; // which overlapping stores cannot
    return (!streams_lines && plan_picks(p, &one_window->layout, 1, true)) ||
           plan_picks(p, &widest->layout, (int)clamp(window / p->walk.item_bytes / 3, 1, 16), false);
}

bool plan_vectors(Planner *p, const Kernels *widest) {
    const ptrdiff_t item = p->walk.item_bytes;
    if (!widest->layout.vector_bytes || p->axes.axes->dst_stride != item || item >= QUAD_BYTES)
        return false;
    if (p->axes.axes->src_stride == 0 && p->axes.axes->length * item >= CACHE_LINE) // a fill, which moves nothing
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
            if ((few_rows && plan_picks(p, &set->layout, (int)min_of(items_per_window / 4, 8), false)) ||
                plan_transpose(p, &set->layout, true))
                return true;
        }
    }
    return plan_any_picks(p, widest);
}
