// The plan for what no vector mover takes: long items, and any strides at all.
#include "layout/planner.h"

static bool streams_by_quad(const Planner *p) {
    uintptr_t misalignment = (uintptr_t)p->walk.dst | (uintptr_t)p->walk.item_bytes;
    for (int i = 0; i < p->axes.rank; i++)
        misalignment |= (uintptr_t)p->axes.axes[i].dst_stride;
    return beyond_cache(p) && misalignment % QUAD_BYTES == 0 && p->axes.axes->dst_stride == p->walk.item_bytes &&
           p->walk.rows.length * p->walk.item_bytes >= 1024;
}

static bool is_contiguous(const AxisGroup *group, ptrdiff_t item, bool in_source) {
    for (ptrdiff_t i = 0, run = item; i < group->rank; run *= group->axes[i++].length)
        if ((in_source ? group->axes[i].src_stride : group->axes[i].dst_stride) != run)
            return false;
    return true;
}

// Items of up to a line seldom fill one, and streaming them in parts is slower than a pass through a buffer.
static bool pays_to_stage(const Planner *p) {
    const Walk *walk = &p->walk;
    const ptrdiff_t item = walk->item_bytes, rows = typical_block(&walk->rows),
                    most_rows = rows + ceil_div(CACHE_LINE, item);
    const bool fits =
        most_rows <= MAX_SIDE && (most_rows * item + 2 * CACHE_LINE) * typical_block(&walk->columns) <= STAGE_BYTES / 2;
    return item > 8 && item <= CACHE_LINE && beyond_cache(p) && is_contiguous(&walk->rows, item, false) &&
           rows * item >= 256 && fits;
}

// Long items stream best in long runs, which may span axes. For short ones a table costs as much as moving them, so
// a side spans axes only while it stays within one tile and its table never changes.
static bool may_join(const Planner *p, const AxisGroup *group, int axis, ptrdiff_t block) {
    if (p->walk.item_bytes >= CACHE_LINE / 2)
        return group->length < block;
    return group->length < 8 && group->length * p->axes.axes[axis].length <= 256;
}

void plan_items(Planner *p) {
    Walk *walk = &p->walk;
    const ptrdiff_t item = walk->item_bytes;
    ptrdiff_t row_block = item >= LONG_ITEM ? (64 << 10) / item + 1 : clamp(2048 / item, 4, 128),
              column_block = clamp(1024 / item, 2, 64);
    clear_groups(p);
    const int nearest = nearest_free_axis(p, false);
    take(p, &walk->rows, 0);
    const bool long_items = item >= LONG_ITEM; // go in the output's order, since no order of reading is better
    const bool transposed = !long_items && nearest != 0 && p->axes.axes[nearest].src_stride != 0;
    // With only a few rows the mover runs along the columns, which must then be near in the output too.
    const bool few_rows = walk->rows.length * item < CACHE_LINE / 2 && p->axes.rank > 1 &&
                          p->axes.axes[1].length > 128 / walk->rows.length;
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
    if (long_items)
        column_block = 1;
    else if (item >= CACHE_LINE / 2 && !transposed) // a crop, which goes in order on both sides
        row_block = min_of((32 << 10) / item, walk->rows.rank > 1 ? MAX_SIDE : PTRDIFF_MAX),
        column_block = clamp(row_block / walk->rows.length, 1, MAX_SIDE);
    cut(&walk->rows, row_block, 1);
    cut(&walk->columns, column_block, 1);
    const ptrdiff_t rows = typical_block(&walk->rows);
    walk->across = rows < 8 && typical_block(&walk->columns) > rows && rows * item < CACHE_LINE;
    walk->looks_ahead =
        transposed && is_contiguous(&walk->columns, item, true) && beyond_cache(p) && row_block <= MAX_SIDE;
    if (transposed && pays_to_stage(p))
        walk->output = STAGED, walk->extra_rows = ceil_div(CACHE_LINE, item), walk->rows_first = true;
    else if (streams_by_quad(p))
        walk->output = STREAMED;
    repeat(p, walk->output == STREAMED ? walk->kernels->stream_items : walk->kernels->items, tile_bytes(walk), 8 << 10);
}
