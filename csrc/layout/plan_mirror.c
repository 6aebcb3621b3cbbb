// The families of mirrored rows of pixels, and of mirrored channels. Their shuffles are constants, so a row costs less
// to start on than a pick's.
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
    return only_route(BLOCKS); // the kernels read in order, or prefetch for themselves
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

// ---- BGR to RGB

static void reverse_channels(const Tile *tile) {
    const ptrdiff_t item = tile->item_bytes;
    RowMove move = {.row_bytes = tile->rows.count * 3 * item, .height = 1, .pixel_bytes = 3 * item};
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        move.src = (uint8_t *)tile->src + tile->repeats.src[repeat] - 2 * item;
        move.dst = tile->dst + tile->repeats.dst[repeat];
        reorder_kernels[tile->isa].reverse_channels(&move);
    }
}

static void cut_reversed_channels(Plan *plan, RouteId route) {
    (void)route;
    Walk *walk = &plan->walk;
    walk->move = reverse_channels;
    walk->tile.isa = plan->copy.isa;
    walk->rows.needs_no_table = true;
    cut_group(&walk->rows, 2 * CALL_BYTES / plan->copy.item_bytes, CACHE_LINE);
    repeat_tile(plan, CALL_BYTES / typical_tile_bytes(walk));
}

// Picks are for copies that should stream.
const Family *plan_reversed_channels(Plan *plan) {
    static const Family family = {.name = "layout.reversed_channels",
                                  .routes = mirror_routes,
                                  .guess = guess_for_mirror,
                                  .cut = cut_reversed_channels};
    const Copy *copy = &plan->copy;
    const ptrdiff_t item = copy->item_bytes;
    if (copy->rank < 2 || item == 3 || item > 4 || residence_of(copy->bytes) == IN_MEMORY)
        return NULL;
    const pyacl_axis channels = copy->axes[0], pixels = copy->axes[1];
    if (channels.length != 3 || channels.src_stride != -item || channels.dst_stride != item ||
        pixels.src_stride != 3 * item || pixels.dst_stride != 3 * item || pixels.length * 3 * item < 2 * CACHE_LINE)
        return NULL;
    clear_groups(plan);
    plan->is_grouped[0] = true;
    add_to_group(plan, &plan->walk.rows, 1);
    return &family;
}
