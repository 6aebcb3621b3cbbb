// The family of two to four channels, packed on one side and a vector long on the other.
#include "layout/plan.h"

enum { MOST_CHANNELS = 4 };

// The planes run down the columns of a split, and across the rows of a merge.
static bool splits(const Plan *plan) { return !plan->walk.tile.across; }

static RouteSet channel_routes(const Plan *plan) {
    enum { STREAMED_PLANE_BYTES = 4096 }; // the lines at a shorter one's ends, which are read, outweigh the gain
    const AxisGroup *along = splits(plan) ? &plan->walk.rows : &plan->walk.columns;
    const ptrdiff_t stride = along->axes->dst_stride;
    const uint8_t *first_line = plan->copy.dst + items_to_boundary(plan->copy.dst, stride, CACHE_LINE) * stride;
    const bool is_aligned_and_long = shares_alignment(plan, splits(plan)) && is_aligned(first_line, CACHE_LINE) &&
                                     along->length * stride >= STREAMED_PLANE_BYTES;
    return only_route(BLOCKS) | only_route(PREFETCHED) | route_if(is_aligned_and_long, STREAMED) |
           only_route(OUTPUT_STAGED);
}

// A split streams well only in halves of lines or more, since it takes turns among its planes.
static RouteId guess_for_channels(const Plan *plan, Residence where) {
    const bool streams_well = !splits(plan) || plan->walk.kernels->vector_bytes >= CACHE_LINE / 2;
    if (where < PARTLY_CACHED || !streams_well)
        return BLOCKS;
    if (has_route(channel_routes(plan), STREAMED))
        return STREAMED;
    return where == IN_MEMORY ? OUTPUT_STAGED : BLOCKS;
}

static void cut_channels(Plan *plan, RouteId route) {
    Walk *walk = &plan->walk;
    const ptrdiff_t item = plan->copy.item_bytes;
    AxisGroup *along = splits(plan) ? &walk->rows : &walk->columns;
    AxisGroup *channels = splits(plan) ? &walk->columns : &walk->rows;
    if (route == OUTPUT_STAGED && splits(plan))
        walk->extra_rows = CACHE_LINE / item;
    else
        along->lead = items_to_boundary(plan->copy.dst, along->axes->dst_stride, CACHE_LINE);
    const ptrdiff_t plane_bytes = route == BLOCKS ? CALL_BYTES : BAND_BYTES / MOST_CHANNELS;
    along->needs_no_table = true;
    cut_group(channels, MOST_CHANNELS, 1);
    cut_group(along, plane_bytes / item, CACHE_LINE);
    walk->source_runs = ROW_RUNS;
    walk->band_columns = walk->columns.length;
    repeat_tile(plan, CALL_BYTES / typical_tile_bytes(walk));
}

const Family *plan_channels(Plan *plan, int across) {
    static const Family family = {
        .name = "layout.channels", .routes = channel_routes, .guess = guess_for_channels, .cut = cut_channels};
    Walk *walk = &plan->walk;
    const ptrdiff_t item = plan->copy.item_bytes, vector = walk->kernels->vector_bytes;
    const pyacl_axis row = plan->copy.axes[0], column = plan->copy.axes[across];
    const bool is_split =
        column.length <= MOST_CHANNELS && row.src_stride == column.length * item && row.length * item >= vector;
    const bool is_merge =
        row.length <= MOST_CHANNELS && column.dst_stride == row.length * item && column.length * item >= vector;
    if ((!is_split && !is_merge) || is_widened(item))
        return NULL;
    clear_groups(plan);
    add_to_group(plan, &walk->rows, 0);
    add_to_group(plan, &walk->columns, across);
    walk->move = is_split ? walk->kernels->split : walk->kernels->merge;
    walk->tile.across = !is_split;
    return &family;
}
