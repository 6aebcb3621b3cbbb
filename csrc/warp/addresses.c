// Chooses how a sampler finds its taps in a footprint: by windows where a tile is smooth enough, else by offsets.
#include "warp/job.h"

enum { TILES_AFTER_A_MISS = 3 }; // that do not look for windows

// Windows read up to their extra rows below the footprint, and a whole window to the right of it. Returns how many
// rows there is room for, or -1.
static ptrdiff_t rows_to_spare(const WarpJob *job, const TilePlan *plan) {
    if (plan->kind != LENT_FOOTPRINT)
        return MOST_EXTRA_ROWS;
    const pyacl_images *source = &job->source.images;
    const ptrdiff_t window_bytes = job->coordinates.kernels->window_bytes;
    const ptrdiff_t rows_below = min_of(source->height - plan->region.y - plan->region.height, MOST_EXTRA_ROWS + 1);
    if ((source->width - plan->region.x - plan->region.width) * source->pixel_stride >= window_bytes)
        return rows_below;
    return has_adjoining_rows(source) && source->row_stride >= window_bytes ? rows_below - 1 : -1;
}

static bool could_take_windows(const WarpJob *job, const TilePlan *plan, const Positions *positions) {
    return job->lane_bytes && divides_into_blocks(positions->width, positions->height) &&
           magnitude(plan->row_stride) <= INT16_MAX;
}

// Each further row of windows costs about what gathering two pixels' taps does. Nearest has less to gather.
static bool windows_pay(const WarpJob *job, int extra_rows) {
    const int group = job->coordinates.kernels->window_bytes / job->lane_bytes;
    const int affordable_rows = job->filter->taps == 1 ? group / 2 - 1 : group * 3 / 4 - 1;
    return job->isa != SCALAR_ISA && extra_rows <= (job->lane_bytes == 8 ? group / 4 : affordable_rows);
}

static bool take_windows(const WarpJob *job, const TilePlan *plan, Cell farthest, const char *route) {
    const bool fit =
        (cell_x(farthest) + job->filter->taps) * plan->pixel_stride <= job->coordinates.kernels->window_bytes &&
        cell_y(farthest) <= rows_to_spare(job, plan);
    return fit && take_route(route, windows_pay(job, cell_y(farthest)));
}

bool address_ready_groups(const WarpJob *job, const TilePlan *plan, const Positions *positions, AddressScratch *scratch,
                          Addresses *addresses) {
    const CoordinateKernels *kernels = job->coordinates.kernels;
    const ReadyGroups *groups = &positions->groups;
    const bool suit = groups->places && job->lane_bytes == READY_LANE_BYTES &&
                      groups->window_bytes == kernels->window_bytes && !plan->has_leftovers &&
                      contains(plan->cells, box_of(positions));
    if (!suit || !could_take_windows(job, plan, positions) ||
        !take_windows(job, plan, groups->farthest, "warp.ready_windows"))
        return false;
    kernels->corners_to_offsets(groups->corners, positions->count, make_cell(plan->pixel_stride, plan->row_stride),
                                scratch->groups.corner_offsets);
    *addresses = (Addresses){
        .offsets = scratch->groups.corner_offsets, .places = groups->places, .extra_rows = cell_y(groups->farthest)};
    return true;
}

static bool address_new_groups(const WarpJob *job, const TilePlan *plan, const Positions *positions,
                               AddressScratch *scratch, Addresses *addresses) {
    if (!could_take_windows(job, plan, positions))
        return false;
    const RouteWish wish = route_wish("warp.windows");
    if (wish == ROUTE_AVOIDED || (wish == ROUTE_FREE && scratch->tiles_until_windows > 0)) {
        scratch->tiles_until_windows--;
        return false;
    }
    const Grouping grouping = {.cells = positions->cells,
                               .width = positions->width,
                               .height = positions->height,
                               .bounds = bounds_of(positions, plan->cells),
                               .clamps = !contains(plan->cells, box_of(positions)),
                               .lane_bytes = job->lane_bytes,
                               .strides = make_cell(plan->pixel_stride, plan->row_stride)};
    const Cell farthest = job->coordinates.kernels->find_groups(&grouping, &scratch->groups);
    if (!take_windows(job, plan, farthest, "warp.windows")) {
        scratch->tiles_until_windows = TILES_AFTER_A_MISS;
        return false;
    }
    *addresses = (Addresses){
        .offsets = scratch->groups.corner_offsets, .places = scratch->groups.places, .extra_rows = cell_y(farthest)};
    return true;
}

void address_cells(const WarpJob *job, const TilePlan *plan, const Positions *positions, PositionStore *store,
                   AddressScratch *scratch, Addresses *addresses) {
    if (address_new_groups(job, plan, positions, scratch, addresses))
        return;
    note_route("warp.offsets");
    int32_t *offsets = plan->has_leftovers ? scratch->offsets : store->cells; // which leaves more of L1 to the source
    job->coordinates.kernels->cells_to_offsets(positions->cells, positions->count, bounds_of(positions, plan->cells),
                                               !contains(plan->cells, box_of(positions)), (int32_t)plan->pixel_stride,
                                               (int32_t)plan->row_stride, offsets);
    *addresses = (Addresses){.offsets = offsets};
}
