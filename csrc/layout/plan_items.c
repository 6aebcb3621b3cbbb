// The families for what no vector mover takes: long runs, and any strides at all.
#include "layout/plan.h"

// ---- Runs that are too long to be items

static RouteSet run_routes(const Plan *plan) {
    (void)plan;
    return only_route(BLOCKS) | only_route(STREAMED);
}

static RouteId guess_for_runs(const Plan *plan, Residence where) {
    return where == IN_MEMORY && !plan->copy.is_fresh ? STREAMED : BLOCKS;
}

static void cut_runs(Plan *plan, RouteId route) {
    enum { MEMCPY_BYTES = 256 << 10 }; // at a time: enough for its fastest way, and few enough to share among threads
    Walk *walk = &plan->walk;
    const ptrdiff_t bytes = route == STREAMED ? 2 * CALL_BYTES : MEMCPY_BYTES;
    walk->move = route == STREAMED ? walk->kernels->stream_runs : walk->kernels->runs;
    walk->source_runs = COLUMN_RUNS;
    cut_group(&walk->rows, bytes / plan->copy.item_bytes, 1);
    repeat_tile(plan, bytes / typical_tile_bytes(walk));
}

const Family *plan_runs(Plan *plan) {
    static const Family family = {
        .name = "layout.runs", .routes = run_routes, .guess = guess_for_runs, .cut = cut_runs};
    const pyacl_axis first = plan->copy.axes[0];
    if (first.src_stride != plan->copy.item_bytes || first.dst_stride != plan->copy.item_bytes)
        return NULL;
    clear_groups(plan);
    add_to_group(plan, &plan->walk.rows, 0);
    return &family;
}

// ---- Any items

enum {
    WIDE_ITEM = CACHE_LINE / 2, // takes longer to move than to enter in a table
    FEW_ITEMS = 8,              // make too short a loop
    NARROW_SIDE = 256,          // narrow items that a side of several axes may have: it is then never cut
    COLUMN_BYTES = 2048,        // of a transposed tile; memory likes long runs of output better than of input
    ROW_BYTES = 1024,
    MOST_ROWS = 128, // of a transposed tile, whose lines must all stay in L1
    MOST_COLUMNS = 512,
};

// Long items go in the output's order, since no order of reading is better.
static bool is_transposed(const Copy *copy) {
    const ptrdiff_t first = magnitude(copy->axes[0].src_stride);
    ptrdiff_t shortest = first;
    for (int i = 1; i < copy->rank; i++)
        shortest = min_of(shortest, magnitude(copy->axes[i].src_stride));
    return copy->item_bytes < LONG_ITEM && shortest < first && shortest > 0;
}

static ptrdiff_t transposed_rows(ptrdiff_t item) { return clamp(COLUMN_BYTES / item, 4, MOST_ROWS); }
static ptrdiff_t transposed_columns(ptrdiff_t item) { return clamp(ROW_BYTES / item, 2, MOST_ROWS / 2); }

// Wide items stream best in long runs, which may span axes.
static bool may_join(const Copy *copy, const AxisGroup *group, int axis, ptrdiff_t block) {
    if (copy->item_bytes >= WIDE_ITEM)
        return group->length < block;
    return group->length < FEW_ITEMS && group->length * copy->axes[axis].length <= NARROW_SIDE;
}

static void group_items(Plan *plan) {
    const Copy *copy = &plan->copy;
    AxisGroup *rows = &plan->walk.rows, *columns = &plan->walk.columns;
    clear_groups(plan);
    add_to_group(plan, rows, 0);
    // With only a few rows the mover runs along the columns, which must then be near in the output too.
    const bool has_few_rows = rows->length * copy->item_bytes < WIDE_ITEM && copy->rank > 1 &&
                              rows->length * copy->axes[1].length > NARROW_SIDE / 2;
    if (has_few_rows)
        add_to_group(plan, columns, 1);
    else if (is_transposed(copy))
        add_to_group(plan, columns, nearest_free_axis(plan, false));
    for (int axis = 1; axis < copy->rank && !plan->is_grouped[axis]; axis++) {
        if (!may_join(copy, rows, axis, transposed_rows(copy->item_bytes)))
            break;
        add_to_group(plan, rows, axis);
    }
    for (int axis = nearest_free_axis(plan, false); axis >= 0; axis = nearest_free_axis(plan, false)) {
        if (columns->rank && !may_join(copy, columns, axis, transposed_columns(copy->item_bytes)))
            break;
        add_to_group(plan, columns, axis);
    }
}

typedef struct {
    ptrdiff_t rows, columns;
} TileSize;

// Where one side is short, or nothing is transposed, the other is long.
static TileSize size_for_narrow_items(const Plan *plan) {
    enum { TILE_ITEMS = 4096 };
    const Copy *copy = &plan->copy;
    const AxisGroup *rows = &plan->walk.rows, *columns = &plan->walk.columns;
    const ptrdiff_t item = copy->item_bytes, stride = max_of(magnitude(rows->axes->src_stride), item);
    const bool transposes = is_transposed(copy);
    TileSize size = {.rows = transposed_rows(item)};
    if (!transposes || copy->bytes <= SMALL_COPY_BYTES || stride <= CACHE_LINE)
        size.rows = CALL_BYTES / min_of(stride, CACHE_LINE);
    else if (shares_sets(stride))
        size.rows = MOST_ROWS / 4;
    const ptrdiff_t least_columns = transposes ? transposed_columns(item) : 1;
    size.columns = clamp(TILE_ITEMS / min_of(rows->length, size.rows), least_columns, MOST_COLUMNS);
    const bool takes_all_columns = rows->length < 2 * FEW_ITEMS || columns->length * item <= 4 * ROW_BYTES;
    if (takes_all_columns || columns->rank > 1)
        size.columns = MOST_COLUMNS;
    if (rows->rank > 1)
        size.rows = rows->length;
    return size;
}

static TileSize size_for_wide_items(const Plan *plan) {
    const ptrdiff_t item = plan->copy.item_bytes, all_columns = plan->walk.columns.length;
    if (is_transposed(&plan->copy))
        return (TileSize){.rows = transposed_rows(item),
                          .columns = all_columns * item <= 4 * ROW_BYTES ? all_columns : transposed_columns(item)};
    const ptrdiff_t rows = clamp(2 * CALL_BYTES / item, 1, MAX_SIDE);
    return (TileSize){.rows = rows, .columns = clamp(rows / plan->walk.rows.length, 1, MAX_SIDE)};
}

static bool is_contiguous_in_source(const AxisGroup *group, ptrdiff_t item) {
    ptrdiff_t run = item;
    for (int i = 0; i < group->rank; i++) {
        if (group->axes[i].src_stride != run)
            return false;
        run *= group->axes[i].length;
    }
    return group->rank > 0;
}

static SourceRuns source_runs_of_items(const Plan *plan) {
    const AxisGroup *rows = &plan->walk.rows;
    const ptrdiff_t item = plan->copy.item_bytes;
    if (rows->rank == 1 && magnitude(rows->axes->src_stride) <= max_of(item, CACHE_LINE))
        return rows->length * magnitude(rows->axes->src_stride) >= CACHE_LINE ? COLUMN_RUNS : NO_RUNS;
    if (is_contiguous_in_source(&plan->walk.columns, item))
        return ROW_RUNS;
    return item >= WIDE_ITEM ? ITEM_RUNS : NO_RUNS;
}

static RouteSet item_routes(const Plan *plan) {
    return only_route(BLOCKS) | route_if(source_runs_of_items(plan) != NO_RUNS, PREFETCHED) |
           route_if(can_stream_items(plan), STREAMED);
}

static RouteId guess_for_items(const Plan *plan, Residence where) {
    if (where < PARTLY_CACHED)
        return BLOCKS;
    if (can_stream_items(plan) && !plan->copy.is_fresh)
        return STREAMED;
    return source_runs_of_items(plan) == COLUMN_RUNS ? BLOCKS : PREFETCHED;
}

static void cut_items(Plan *plan, RouteId route) {
    Walk *walk = &plan->walk;
    const ptrdiff_t item = plan->copy.item_bytes;
    const TileSize size = item < WIDE_ITEM ? size_for_narrow_items(plan) : size_for_wide_items(plan);
    walk->move = route == STREAMED ? walk->kernels->stream_items : walk->kernels->items;
    walk->source_runs = source_runs_of_items(plan);
    const bool needs_row_table = route == STREAMED || (route == PREFETCHED && walk->source_runs != COLUMN_RUNS);
    cut_group(&walk->rows, needs_row_table ? min_of(size.rows, MAX_SIDE) : size.rows, 1);
    cut_group(&walk->columns, size.columns, 1);
    const ptrdiff_t rows = typical_block(&walk->rows);
    walk->tile.across = rows < FEW_ITEMS && typical_block(&walk->columns) > rows && rows * item < CACHE_LINE;
    walk->rows.needs_no_table = walk->rows.rank == 1 && !needs_row_table && !walk->tile.across;
    repeat_tile(plan, CALL_BYTES / typical_tile_bytes(walk));
}

// Items that are not whole aligned quads leave part of a line at each end to ordinary stores, and must be long.
bool can_stream_items(const Plan *plan) {
    const Copy *copy = &plan->copy;
    uintptr_t misalignment = (uintptr_t)copy->dst | (uintptr_t)copy->item_bytes;
    for (int i = 0; i < copy->rank; i++)
        misalignment |= (uintptr_t)copy->axes[i].dst_stride;
    const bool has_long_runs =
        copy->axes->dst_stride == copy->item_bytes && plan->walk.rows.length * copy->item_bytes >= LONG_RUN_BYTES;
    return copy->item_bytes >= LONG_STREAMED_ITEM || (misalignment % QUAD_BYTES == 0 && has_long_runs);
}

const Family *plan_items(Plan *plan) {
    static const Family family = {
        .name = "layout.items", .routes = item_routes, .guess = guess_for_items, .cut = cut_items};
    group_items(plan);
    return &family;
}
