// The family of byte shuffles, which read their source in order.
#include "layout/picks.h"
#include "layout/plan.h"

static RouteSet pick_routes(const Plan *plan) {
    const PickProgram *program = &plan->program;
    const int vector = plan->walk.kernels->vector_bytes;
    const bool is_packed = program->rows * plan->walk.rows.axes->dst_stride == program->bytes;
    const bool fills_vectors = is_packed && program->advance == vector && program->bytes % vector == 0;
    const bool is_long = plan->walk.rows.length * plan->walk.rows.axes->dst_stride >= STREAMED_ROW_BYTES;
    return only_route(BLOCKS) | only_route(PREFETCHED) | route_if(fills_vectors && is_long, STREAMED);
}

// Hardware does not foresee the end of each row of a mirrored image.
static bool is_mirrored(const Walk *walk) { return walk->rows.axes->src_stride < 0; }

static RouteId guess_for_picks(const Plan *plan, Residence where) {
    if (where >= PARTLY_CACHED && has_route(pick_routes(plan), STREAMED))
        return STREAMED;
    const bool has_long_rows = plan->walk.rows.length * plan->walk.rows.axes->dst_stride >= LONG_RUN_BYTES;
    return where > IN_LEVEL2 && is_mirrored(&plan->walk) && has_long_rows ? PREFETCHED : BLOCKS;
}

static void cut_picks(Plan *plan, RouteId route) {
    enum { BYTES_AHEAD = 4096 };
    Walk *walk = &plan->walk;
    const PickProgram *program = &plan->program;
    const ptrdiff_t row_bytes = walk->rows.axes->dst_stride;
    walk->move = walk->kernels->pick;
    walk->tile.program = program;
    walk->rows.lead = items_to_boundary(plan->copy.dst, row_bytes, CACHE_LINE);
    cut_group(&walk->rows, ceil_div(2 * CALL_BYTES, program->bytes) * program->rows, program->rows);
    repeat_tile(plan, 2 * CALL_BYTES * program->rows / (typical_block(&walk->rows) * program->bytes));
    if (route == BLOCKS)
        return;
    const bool has_short_rows = walk->repeats.rank && walk->rows.blocks == 1;
    if (has_short_rows) {
        const ptrdiff_t row_extent = max_of(walk->rows.length * magnitude(walk->rows.axes->src_stride), CACHE_LINE);
        walk->tile.pick_ahead = ceil_div(BYTES_AHEAD, row_extent) * walk->repeats.axes->src_stride;
    } else {
        walk->tile.pick_ahead = is_mirrored(walk) ? -BYTES_AHEAD : BYTES_AHEAD;
    }
}

// For each byte of a vector, compiling a pick takes about as long as moving this many items one by one.
static ptrdiff_t affordable_picks(const Copy *copy, const LayoutKernels *kernels) {
    enum { ITEMS_PER_COMPILED_BYTE = 100 };
    return copy->bytes / (copy->item_bytes * kernels->vector_bytes * ITEMS_PER_COMPILED_BYTE);
}

// A stretch that takes in all of its axis becomes one row of the next, which spares each a pass through the mover.
static void run_along_next_axis(Plan *plan) {
    AxisGroup *rows = &plan->walk.rows;
    rows->rank = 0;
    rows->length = 1;
    add_to_group(plan, rows, nearest_free_axis(plan, true));
    plan->program.rows = 1;
}

const Family *plan_picks(Plan *plan, int most_picks, bool overlaps) {
    static const Family families[] = {
        {.name = "layout.picks", .routes = pick_routes, .guess = guess_for_picks, .cut = cut_picks},
        {.name = "layout.overlapping_picks", .routes = pick_routes, .guess = guess_for_picks, .cut = cut_picks}};
    const Copy *copy = &plan->copy;
    const PickRequest request = {.axes = copy->axes,
                                 .rank = copy->rank,
                                 .item_bytes = copy->item_bytes,
                                 .kernels = plan->walk.kernels,
                                 .most_picks = (int)min_of(most_picks, affordable_picks(copy, plan->walk.kernels)),
                                 .overlaps = overlaps};
    const int axis = request.most_picks ? compile_picks(&plan->program, &request) : -1;
    if (axis < 0)
        return NULL;
    clear_groups(plan);
    for (int i = 0; i < axis; i++)
        plan->is_grouped[i] = true;
    add_to_group(plan, &plan->walk.rows, axis);
    if (plan->program.rows == copy->axes[axis].length && axis + 1 < copy->rank)
        run_along_next_axis(plan);
    plan->walk.rows.needs_no_table = true;
    return &families[overlaps];
}

// Overlapping steps take one pick each, but cannot stream. Other picks must take in three items to beat the item mover.
const Family *plan_any_picks(Plan *plan) {
    enum { ITEMS_PER_PICK = 3, MOST_PICKS = 16 };
    const Copy *copy = &plan->copy;
    const LayoutKernels *widest = &layout_kernels[copy->isa], *narrowest = &layout_kernels[narrowest_isa(copy)];
    while (widest > narrowest && affordable_picks(copy, widest) < 2)
        widest--;
    const int window = widest->window_bytes;
    const bool prefers_whole_lines = window == CACHE_LINE && !copy->is_block && residence_of(copy->bytes) > IN_LEVEL2;
    const LayoutKernels *one_window = widest;
    while (one_window > narrowest && one_window->vector_bytes > window)
        one_window--;
    const int most_picks = (int)clamp(window / copy->item_bytes / ITEMS_PER_PICK, 1, MOST_PICKS);
    const Family *family = NULL;
    for (int attempt = 0; attempt < 2 && !family; attempt++) {
        const bool overlaps = attempt == prefers_whole_lines;
        plan->walk.kernels = overlaps ? one_window : widest;
        if (!overlaps || one_window->vector_bytes == window)
            family = plan_picks(plan, overlaps ? 1 : most_picks, overlaps);
    }
    return family;
}
