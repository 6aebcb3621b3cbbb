// Plans for the vector movers, from the most particular to the most general: split or merge, transpose, pick.
#include "layout/planner.h"

enum {
    LONGEST_BLOCK = MAX_SIDE - 4 * CACHE_LINE, // leaves a side room for its lead and its remainder
    STAGED_BYTES = 20 << 20,                   // uint8 6001 x 7003 gains from it, and 3001 x 4001 does not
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
    // One core's streaming stores can fill the way to memory, whereas the cache takes more from each further core.
    const bool streams = pyacl_get_threads() > 1 ? beyond_cache(p) : streams_directly(p);
    if (aligned && along->length * stride >= 4096 && streams)
        walk->output = STREAMED;
    else if (beyond_cache(p))
        walk->output = STAGED, walk->looks_ahead = true;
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

// Staging costs a pass, so it pays only far beyond the cache, and not for new pages, which the system leaves in the
// cache as it clears them.
static Output transposed_output(const Planner *p, bool has_squares) {
    const Walk *walk = &p->walk;
    if (has_squares && streams_directly(p) && columns_share_alignment(p, true) &&
        (has_packed_columns(walk) || walk->rows.length * walk->item_bytes >= 256))
        return STREAMED;
    const bool stays_cached = has_squares && (p->fresh || p->bytes < STAGED_BYTES);
    return beyond_cache(p) && !stays_cached ? STAGED : CACHED;
}

// Squares pay where a line must be visited once: to stream it, or because rows share a few cache sets. In the cache,
// those of narrow items are too large for the registers to gain otherwise.
static bool squares_pay(const Planner *p) {
    const Walk *walk = &p->walk;
    if (walk->output != CACHED || (walk->rows.axes->src_stride % 512 == 0 && p->bytes > SMALL_COPY_BYTES))
        return true;
    return (walk->item_bytes >= 4 && beyond_cache(p)) ||
           (walk->item_bytes > 1 && columns_share_alignment(p, true) && has_packed_columns(walk));
}

// Memory likes long runs of output. Prefetchers follow only a few source rows, and rows a large power of two apart
// share a few cache sets (float32 4096 x 4096, RGB 1024 x 1024). Narrow items have many rows to a line.
static ptrdiff_t lines_per_column(const Planner *p, bool by_lines) {
    const Walk *walk = &p->walk;
    const ptrdiff_t item = walk->item_bytes, stride = walk->rows.axes->src_stride;
    if (walk->output == STAGED)
        return 16;
    if (item % 3 == 0)
        return stride % 512 ? 8 : 1;
    if (walk->output == STREAMED)
        return item >= 4 && stride % 4096 ? 16 : 4;
    if (!by_lines)
        return item <= 2 && p->bytes < DIRECTLY_STREAMED_BYTES ? 2 : 4;
    return walk->looks_ahead ? 8 : 16;
}

static void size_transposed_tile(Planner *p, bool by_lines) {
    Walk *walk = &p->walk;
    const ptrdiff_t item = walk->item_bytes, line = CACHE_LINE / (item % 3 ? item : item / 3 * 4);
    if (p->bytes <= SMALL_COPY_BYTES && max_of(walk->rows.length, walk->columns.length) <= MAX_SIDE) {
        walk->rows.block = walk->rows.length, walk->columns.block = walk->columns.length;
        return;
    }
    const bool shared = columns_share_alignment(p, true);
    walk->looks_ahead = walk->output != CACHED || beyond_cache(p);
    // Tiles that share output lines must follow each other.
    walk->rows_first = walk->output != STREAMED && (walk->looks_ahead || item % 3 == 0);
    walk->aligns = shared && walk->output != STAGED && (has_packed_columns(walk) || walk->rows.length >= 4 * line);
    if (shared)
        walk->rows.lead = items_to_boundary(walk->dst, item, CACHE_LINE);
    else if (walk->output == STAGED)
        walk->extra_rows = ceil_div(CACHE_LINE, item);
    if (by_lines)
        walk->columns.lead = items_to_boundary(walk->src, item, CACHE_LINE);
    ptrdiff_t rows = min_of(lines_per_column(p, by_lines) * line, LONGEST_BLOCK);
    // Where one side is short, the other makes up for it.
    const bool whole_columns = walk->rows.length <= min_of(by_lines ? 32 * line : 2 * rows, LONGEST_BLOCK);
    if (whole_columns)
        rows = walk->rows.length;
    const bool within_l1 = by_lines && (whole_columns || !walk->looks_ahead || (walk->output == STREAMED && item >= 4));
    const ptrdiff_t tile_items = (within_l1 ? 32 << 10 : 96 << 10) / item;
    ptrdiff_t columns = clamp(tile_items / min_of(rows, walk->rows.length) / line * line,
                              (walk->output == CACHED ? 1 : 4) * line, LONGEST_BLOCK);
    if (walk->columns.length < columns && rows < walk->rows.length)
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
    const bool has_squares = min_of(down, across) >= CACHE_LINE && item % 3;
    walk->output = transposed_output(p, has_squares);
    const bool by_lines = has_squares && squares_pay(p);
    size_transposed_tile(p, by_lines);
    repeat(p, by_lines ? kernels->transpose_lines : kernels->transpose, tile_bytes(walk), 16 << 10);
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
    program->ahead = walk->rows.axes->src_stride < 0 && walk->repeats.rank ? walk->repeats.axes->src_stride
                     : walk->output == STREAMED                            ? STREAM_AHEAD
                                                                           : 0;
    return true;
}

static bool plan_any_picks(Planner *p, const LayoutKernels *widest) {
    while (widest->vector_bytes > QUAD_BYTES && affordable_picks(p, widest) < 2)
        widest = widest - 1;
    const int window = widest->window_bytes;
    const LayoutKernels *one_window = widest;
    while (one_window->vector_bytes > window)
        one_window = one_window - 1;
    const bool streams_lines = beyond_cache(p) && window == CACHE_LINE; // which overlapping stores cannot
    return (!streams_lines && plan_picks(p, one_window, 1, true)) ||
           plan_picks(p, widest, (int)clamp(window / p->walk.item_bytes / 3, 1, 16), false);
}

bool plan_vectors(Planner *p, const LayoutKernels *widest) {
    const ptrdiff_t item = p->walk.item_bytes;
    if (!widest->vector_bytes || p->axes.axes->dst_stride != item || item >= QUAD_BYTES)
        return false;
    if (p->axes.axes->src_stride == 0 && p->axes.axes->length * item >= CACHE_LINE) // a fill, which moves nothing
        return false;
    int across = 0; // the axis that is contiguous in the source
    for (int i = 1; i < p->axes.rank; i++)
        if (magnitude(p->axes.axes[i].src_stride) == item)
            across = i;
    const int items_per_window = widest->window_bytes / (int)item;
    if (across && (item <= 4 || item == 6 || item == 8)) {
        if (p->axes.axes[across].src_stride < 0)
            flip(&p->walk, &p->axes.axes[across]);
        for (const LayoutKernels *set = widest; set->vector_bytes; set = set - 1) {
            if (plan_split_or_merge(p, set, across) || plan_transpose(p, set, false))
                return true;
            const bool few_rows = set == widest && p->walk.rows.length * item < QUAD_BYTES;
            if ((few_rows && plan_picks(p, set, (int)min_of(items_per_window / 4, 8), false)) ||
                plan_transpose(p, set, true))
                return true;
        }
    }
    return plan_any_picks(p, widest);
}
