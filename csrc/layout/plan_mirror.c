// The family of mirrored rows of pixels. Its shuffle is a constant, so a row costs less to start on than a pick's.
#include "convert/reorder.h"
#include "layout/plan.h"

static void mirror(const Tile *tile) {
    const ptrdiff_t item = tile->item_bytes, row_bytes = tile->rows.count * item;
    RowMove move = {.row_bytes = row_bytes,
                    .height = tile->columns.count,
                    .src_row_stride = tile->columns.src_stride,
                    .dst_row_stride = tile->columns.dst_stride,
                    .pixel_bytes = item,
                    .reverses = true};
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        move.src = (uint8_t *)tile->src + tile->repeats.src[repeat] - (row_bytes - item);
        move.dst = tile->dst + tile->repeats.dst[repeat];
        reorder_kernels[tile->isa].move_rows(&move);
    }
}

static RouteSet mirror_routes(const Plan *plan) {
    (void)plan;
    return only_route(BLOCKS); // the kernel prefetches for itself
}

static RouteId guess_for_mirror(const Plan *plan, Residence where) {
    (void)plan;
    (void)where;
    return BLOCKS;
}

static void cut_mirror(Plan *plan, RouteId route) {
    (void)route;
    Walk *walk = &plan->walk;
    walk->move = mirror;
    walk->tile.isa = plan->copy.isa;
    walk->rows.needs_no_table = true;
    walk->columns.needs_no_table = true;
    cut_group(&walk->rows, walk->rows.length, 1);
    cut_group(&walk->columns, 2 * CALL_BYTES / (walk->rows.length * plan->copy.item_bytes), 1);
    repeat_tile(plan, 2 * CALL_BYTES / typical_tile_bytes(walk));
}

// Picks are as fast on longer rows, which they can also stream.
const Family *plan_mirror(Plan *plan) {
    static const Family family = {
        .name = "layout.mirror", .routes = mirror_routes, .guess = guess_for_mirror, .cut = cut_mirror};
    const Copy *copy = &plan->copy;
    const pyacl_axis first = copy->axes[0];
    const ptrdiff_t item = copy->item_bytes, row_bytes = first.length * item;
    if (copy->rank < 2 || first.src_stride != -item || first.dst_stride != item)
        return NULL;
    const bool fills_groups = QUAD_BYTES % item == 0 || 12 % item == 0;
    const bool is_long = row_bytes >= 2 * layout_kernels[copy->isa].vector_bytes;
    if (!fills_groups || !is_long || row_bytes >= STREAMED_ROW_BYTES)
        return NULL;
    clear_groups(plan);
    add_to_group(plan, &plan->walk.rows, 0);
    add_to_group(plan, &plan->walk.columns, 1);
    return &family;
}
