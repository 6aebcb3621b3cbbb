// The families of transposes: a tile's rows are runs in the source, and its columns are runs in the output.
// Items of up to eight bytes are transposed in registers, and wider ones are moved one by one.
#include "layout/plan.h"

enum {
    LONGEST_BLOCK = MAX_SIDE - 4 * CACHE_LINE, // leaves a side room for its lead, its remainder and its extra rows
    ALIGNED_LINES = 4,                         // a side of this many gains more from whole lines than its two ends cost
    PACKED_COLUMN_BYTES = 2048,                // a column up to this long is left whole if the next one adjoins it
};

// ---- Grouping

// Takes the axis that continues the group's run in the source or the output, if there is one.
static bool extend(Plan *plan, AxisGroup *group) {
    const bool in_source = group == &plan->walk.columns;
    for (int i = 0; i < plan->copy.rank; i++) {
        const pyacl_axis axis = plan->copy.axes[i];
        const ptrdiff_t stride = in_source ? axis.src_stride : axis.dst_stride;
        if (!plan->is_grouped[i] && stride == group->length * plan->copy.item_bytes) {
            add_to_group(plan, group, i);
            return true;
        }
    }
    return false;
}

// Grows both sides, the shorter first, for as long as they stay runs.
static void group_matrix(Plan *plan) {
    AxisGroup *rows = &plan->walk.rows, *columns = &plan->walk.columns;
    clear_groups(plan);
    extend(plan, rows);
    extend(plan, columns);
    for (bool has_grown = true; has_grown;) {
        const bool rows_are_shorter = rows->length <= columns->length;
        has_grown = extend(plan, rows_are_shorter ? rows : columns);
        if (!has_grown)
            has_grown = extend(plan, rows_are_shorter ? columns : rows);
    }
}

// Whether each column follows the last in the output, along the columns' first axis.
static bool has_packed_columns(const Plan *plan) {
    const ptrdiff_t rows = plan->walk.rows.length, column_bytes = rows * plan->copy.item_bytes;
    return plan->walk.columns.axes->dst_stride == column_bytes && column_bytes <= PACKED_COLUMN_BYTES &&
           rows <= LONGEST_BLOCK;
}

// Leaves the columns their first axis alone. The others become repeats.
static void keep_first_column_axis(Plan *plan) {
    AxisGroup *columns = &plan->walk.columns;
    for (int later = 1; later < columns->rank; later++)
        for (int i = 0; i < plan->copy.rank; i++)
            if (plan->copy.axes[i].dst_stride == columns->axes[later].dst_stride)
                plan->is_grouped[i] = false;
    columns->rank = 1;
    columns->length = columns->axes->length;
}

// ---- Cutting

// The items that a line holds, or at least one.
static ptrdiff_t line_items(const Plan *plan) { return max_of(CACHE_LINE / lane_bytes(plan->copy.item_bytes), 1); }

static bool has_squares(const Plan *plan) {
    const ptrdiff_t shorter = min_of(plan->walk.rows.length, plan->walk.columns.length);
    return is_lane_width(plan->copy.item_bytes) && shorter >= line_items(plan);
}

static bool rows_share_sets(const Plan *plan) { return shares_sets(plan->walk.rows.axes->src_stride); }

// The tile that a route would like.
typedef struct {
    ptrdiff_t rows, bytes;
    ptrdiff_t least_row_lines;
    bool rows_first;
} TileWish;

static ptrdiff_t longest_block(const AxisGroup *group, ptrdiff_t least) {
    return min_of(group->length, group->lead + group->block + least);
}

// What one repeat takes of the source's stage, when both sides have their longest blocks.
static ptrdiff_t staged_bytes(const Plan *plan, ptrdiff_t least) {
    const Walk *walk = &plan->walk;
    const ptrdiff_t rows = longest_block(&walk->rows, least) + walk->extra_rows;
    return rows * padded(longest_block(&walk->columns, least) * plan->copy.item_bytes);
}

// Blocks are whole lines, and where one side is short the other makes up for it.
static void cut_matrix(Plan *plan, TileWish wish) {
    Walk *walk = &plan->walk;
    const ptrdiff_t item = plan->copy.item_bytes, line = line_items(plan);
    walk->source_runs = ROW_RUNS;
    walk->rows_first = wish.rows_first;
    walk->band_columns = line + SHORT_SIDE_TAIL + 1;
    if (min_of(walk->rows.length, walk->columns.length) * item >= CACHE_LINE)
        walk->band_columns = line;
    if (shares_alignment(plan, true))
        walk->rows.lead = items_to_boundary(plan->copy.dst, item, CACHE_LINE);
    else if (walk->writing == WRITE_STAGED)
        walk->extra_rows = ceil_div(CACHE_LINE, item);

    const ptrdiff_t tile_items = wish.bytes / item, least = walk->band_columns;
    ptrdiff_t rows = clamp(wish.rows, line, LONGEST_BLOCK);
    if (walk->rows.length <= min_of(2 * rows, LONGEST_BLOCK))
        rows = walk->rows.length;
    ptrdiff_t columns = clamp(tile_items / rows / line * line, wish.least_row_lines * line, LONGEST_BLOCK);
    if (walk->columns.length < columns && rows < walk->rows.length)
        rows = clamp(tile_items / walk->columns.length / line * line, rows, LONGEST_BLOCK);
    if (walk->columns.length <= min_of(columns + columns / 2, LONGEST_BLOCK))
        columns = walk->columns.length;
    cut_group(&walk->rows, rows, min_of(least, walk->rows.length));
    cut_group(&walk->columns, columns, least);
    ptrdiff_t repeats = (walk->reading == READ_PLAINLY ? CALL_BYTES : wish.bytes) / typical_tile_bytes(walk);
    if (walk->reading == READ_STAGED) {
        while (staged_bytes(plan, least) > SOURCE_STAGE_BYTES)
            cut_group(&walk->columns, walk->columns.block - line, least);
        repeats = min_of(repeats, wish.bytes / staged_bytes(plan, least));
    }
    repeat_tile(plan, repeats);
}

// ---- Items that are transposed in registers

static RouteSet transpose_routes(const Plan *plan) {
    const ptrdiff_t item = plan->copy.item_bytes;
    const bool has_long_rows = plan->walk.columns.length * item >= CACHE_LINE;
    const bool has_long_runs = has_packed_columns(plan) || plan->walk.rows.length * item >= LONG_RUN_BYTES;
    const bool can_stream = has_squares(plan) && has_long_runs && shares_alignment(plan, true);
    return only_route(BLOCKS) | route_if(has_squares(plan), SQUARES) | only_route(PREFETCHED) |
           route_if(has_long_rows, SOURCE_STAGED) | route_if(can_stream, STREAMED) |
           route_if(can_stream, STREAMED_SQUARES) | only_route(OUTPUT_STAGED) | route_if(has_long_rows, BOTH_STAGED);
}

static RouteId guess_for_transpose(const Plan *plan, Residence where) {
    const bool blocks_thrash = lines_held(plan->walk.rows.axes->src_stride) <= 2 * line_items(plan);
    if (where < PARTLY_CACHED)
        return blocks_thrash && plan->copy.bytes > SMALL_COPY_BYTES ? SQUARES : BLOCKS;
    const bool can_stream = has_route(transpose_routes(plan), STREAMED);
    if (can_stream && plan->walk.kernels->vector_bytes == CACHE_LINE) // a square then takes few registers
        return STREAMED_SQUARES;
    if (crowds_sets(plan->walk.rows.axes->src_stride) &&
        plan->walk.columns.length * plan->copy.item_bytes >= CACHE_LINE)
        return where == IN_MEMORY && plan->copy.item_bytes >= 4 ? OUTPUT_STAGED : BOTH_STAGED;
    if (can_stream)
        return STREAMED;
    if (where == PARTLY_CACHED)
        return BLOCKS;
    // The system leaves new pages in the cache as it clears them.
    return plan->copy.is_fresh ? PREFETCHED : OUTPUT_STAGED;
}

// Memory likes columns of a kilobyte, but a line from each row must stay in L1 while its quads are taken in turn.
static TileWish wish_for_transpose(const Plan *plan, RouteId route) {
    enum { TALL_LINES = 16, SHORT_LINES = 4, MOST_ROWS = 256, LONG_ROW_LINES = 4, PAGE_BYTES = 4096 };
    enum { BLOCK_ROWS = 64 }; // each may have a page of its own, and a first-level TLB holds about this many
    const ptrdiff_t item = plan->copy.item_bytes, line = line_items(plan);
    TileWish wish = {.rows = min_of(TALL_LINES * line, MOST_ROWS),
                     .bytes = large_tile_bytes(),
                     .least_row_lines = layout_routes[route].reading == READ_PLAINLY ? 1 : LONG_ROW_LINES,
                     .rows_first = route == PREFETCHED}; // tiles that share lines of output follow each other
    if (route == BLOCKS) {
        wish.rows = min_of(BLOCK_ROWS, lines_held(plan->walk.rows.axes->src_stride));
        wish.rows_first = is_widened(item);
    } else if (route == SQUARES) {
        wish.rows = TALL_LINES * line;
        wish.bytes = SMALL_COPY_BYTES;
    } else if (route == STREAMED_SQUARES) {
        // Narrow items have many rows to a line, and rows that are whole pages apart share one set.
        const bool is_short = item < 4 || plan->walk.rows.axes->src_stride % PAGE_BYTES == 0;
        wish.rows = (is_short ? SHORT_LINES : TALL_LINES) * line;
        wish.bytes = item < 4 ? wish.bytes : SMALL_COPY_BYTES;
    }
    return wish;
}

static Mover *transposer(const Plan *plan, RouteId route) {
    const LayoutKernels *kernels = plan->walk.kernels;
    if (route == STREAMED)
        return kernels->stream_transpose;
    bool by_squares = route == SQUARES || route == STREAMED_SQUARES;
    if (route == PREFETCHED || route == OUTPUT_STAGED)
        by_squares = rows_share_sets(plan);
    if (route == PREFETCHED || route == SOURCE_STAGED)
        by_squares |= shares_sets(plan->walk.columns.axes->dst_stride);
    return by_squares && has_squares(plan) ? kernels->transpose_squares : kernels->transpose;
}

// Hardware follows fewer rows than a block has.
static bool gains_by_reading_ahead(const Plan *plan) {
    const Copy *copy = &plan->copy;
    const bool has_long_rows = plan->walk.columns.length * copy->item_bytes >= LONG_RUN_BYTES;
    return has_long_rows && !copy->is_block && residence_of(copy->bytes) > IN_LEVEL2;
}

static void cut_transpose(Plan *plan, RouteId route) {
    Walk *walk = &plan->walk;
    const ptrdiff_t line = line_items(plan);
    walk->move = transposer(plan, route);
    if (route == BLOCKS && plan->copy.bytes <= SMALL_COPY_BYTES &&
        max_of(walk->rows.length, walk->columns.length) <= MAX_SIDE) {
        walk->rows.block = walk->rows.length;
        walk->columns.block = walk->columns.length;
        repeat_tile(plan, MAX_SIDE);
        return;
    }
    // The line that two packed columns share is streamed whole only along one axis.
    if (walk->tile.streams && has_packed_columns(plan) && walk->columns.axes->length > line)
        keep_first_column_axis(plan);
    const bool is_worth_aligning = has_packed_columns(plan) || walk->rows.length >= ALIGNED_LINES * line;
    walk->tile.aligns = walk->writing != WRITE_STAGED && is_worth_aligning && shares_alignment(plan, true);
    if (route != BLOCKS && has_squares(plan) && walk->columns.length > ALIGNED_LINES * line)
        walk->columns.lead = items_to_boundary(plan->copy.src, plan->copy.item_bytes, CACHE_LINE);
    TileWish wish = wish_for_transpose(plan, route);
    walk->tile.reads_ahead = route == BLOCKS && gains_by_reading_ahead(plan);
    if (walk->tile.streams && has_packed_columns(plan))
        wish.rows = walk->rows.length;
    cut_matrix(plan, wish);
}

// Whether the kernels of transpose_vector.h take these sides. A short side has less than a quad.
static bool has_vector_sides(const Plan *plan, bool with_short_side) {
    const AxisGroup *rows = &plan->walk.rows, *columns = &plan->walk.columns;
    const ptrdiff_t item = plan->copy.item_bytes, vector = plan->walk.kernels->vector_bytes;
    const ptrdiff_t down = rows->length * item, across = columns->length * item;
    if (down >= vector && across >= QUAD_BYTES)
        return true;
    if (is_widened(item))
        return false;
    const bool is_tall_for_half = vector > 2 * QUAD_BYTES && down >= vector / 2; // the next set down stores less
    if (across >= vector && down >= QUAD_BYTES && !is_tall_for_half)
        return true;
    // A quad that begins on a short side must end within the tail of the long one.
    const ptrdiff_t shortest = QUAD_BYTES / (SHORT_SIDE_TAIL + 1) + 1, longest = vector + (SHORT_SIDE_TAIL + 1) * item;
    const bool has_few_columns =
        down >= longest && across >= shortest && rows->rank == 1 && rows->axes->src_stride >= across;
    const bool has_few_rows =
        across >= longest && down >= shortest && columns->rank == 1 && columns->axes->dst_stride == down;
    return with_short_side && (has_few_columns || has_few_rows);
}

const Family *plan_transpose(Plan *plan, bool with_short_side) {
    static const Family family = {
        .name = "layout.transpose", .routes = transpose_routes, .guess = guess_for_transpose, .cut = cut_transpose};
    group_matrix(plan);
    return has_vector_sides(plan, with_short_side) ? &family : NULL;
}

// ---- Other items

static RouteSet item_matrix_routes(const Plan *plan) {
    const bool is_narrow = plan->copy.item_bytes <= 2 * CACHE_LINE; // wider items are long runs as they are
    return only_route(BLOCKS) | only_route(PREFETCHED) | route_if(is_narrow, SOURCE_STAGED) |
           route_if(can_stream_items(plan), STREAMED) | only_route(OUTPUT_STAGED) | route_if(is_narrow, BOTH_STAGED);
}

static RouteId guess_for_item_matrix(const Plan *plan, Residence where) {
    if (where < PARTLY_CACHED)
        return BLOCKS;
    if (can_stream_items(plan) && plan->copy.item_bytes >= CACHE_LINE)
        return STREAMED;
    return where == IN_MEMORY ? OUTPUT_STAGED : PREFETCHED;
}

static void cut_item_matrix(Plan *plan, RouteId route) {
    enum { COLUMN_BYTES = 2048, LEAST_ROWS = 4, MOST_ROWS = 128 };
    Walk *walk = &plan->walk;
    const ptrdiff_t item = plan->copy.item_bytes;
    const bool thrashes = item < CACHE_LINE / 2 && rows_share_sets(plan) && walk->reading != READ_STAGED;
    const ptrdiff_t rows = clamp(COLUMN_BYTES / item, LEAST_ROWS, thrashes ? MOST_ROWS / 4 : MOST_ROWS);
    walk->move = route == STREAMED ? walk->kernels->stream_items : walk->kernels->items;
    cut_matrix(plan,
               (TileWish){.rows = rows, .bytes = large_tile_bytes() / (route == BLOCKS ? 2 : 1), .least_row_lines = 2});
}

const Family *plan_item_matrix(Plan *plan) {
    enum { SHORTEST_SIDE = 8 }; // the general family has loops for shorter ones
    static const Family family = {.name = "layout.item_matrix",
                                  .routes = item_matrix_routes,
                                  .guess = guess_for_item_matrix,
                                  .cut = cut_item_matrix};
    const ptrdiff_t item = plan->copy.item_bytes;
    if (item >= LONG_ITEM || plan->copy.bytes <= SMALL_COPY_BYTES)
        return NULL;
    group_matrix(plan);
    const ptrdiff_t shorter = min_of(plan->walk.rows.length, plan->walk.columns.length);
    return shorter >= SHORTEST_SIDE && shorter * item >= CACHE_LINE ? &family : NULL;
}
