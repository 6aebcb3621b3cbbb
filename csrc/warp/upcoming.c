// Works out what a sampler should prefetch.
#include "warp/job.h"

enum { SHARES = TILE_PIXELS / SHARE_PIXELS };

typedef struct {
    uintptr_t *bursts;
    ptrdiff_t count;
} BurstList;

// Appends a prefetcher's runs, as far as there is room. A run begins with the first line that starts within it, since
// the run to its left has the one that they share.
INLINE void append_runs(BurstList *list, Prefetcher runs) {
    const ptrdiff_t per_run = ceil_div(runs.run_bytes, BURST_BYTES);
    for (ptrdiff_t run = 0; run < runs.runs; run++) {
        const uintptr_t first = runs.next_run + (uintptr_t)(run * runs.stride) + CACHE_LINE - 1;
        const ptrdiff_t count = min_of(per_run, MOST_BURSTS - list->count);
        for (ptrdiff_t i = 0; i < count; i++)
            list->bursts[list->count + i] = first + (uintptr_t)i * BURST_BYTES;
        list->count += count;
    }
}

// Memory delivers one long run faster than many short ones. So where the rows of a band of tiles adjoin, a tile stands
// for an equal part of the band in the order of its addresses.
INLINE Prefetcher as_part_of_band(Prefetcher rows, Region tile, ptrdiff_t band_width) {
    if (rows.runs < 2 || rows.stride * tile.width != rows.run_bytes * band_width)
        return rows;
    const ptrdiff_t bytes_to_the_left = tile.x * (rows.run_bytes / tile.width);
    return (Prefetcher){.next_run = rows.next_run + (uintptr_t)(bytes_to_the_left * (rows.runs - 1)),
                        .runs = 1,
                        .run_bytes = rows.runs * rows.run_bytes};
}

INLINE Region tile_below(const Tiling *tiling, Region tile) {
    const bool is_last = tile.y + tile.height == tiling->height;
    return tile_from(tiling, tile.image + is_last, tile.x, is_last ? 0 : tile.y + tile.height);
}

// The next tile has been located, so its own maps are no longer needed.
static void append_maps(const WarpJob *job, Region next, BurstList *list) {
    const bool by_bands = job->prefetches_bands;
    const Region tile = by_bands ? tile_below(&job->tiling, next) : next_tile(&job->tiling, next);
    if (tile.image == job->output.images.count)
        return;
    Prefetcher maps[MOST_MAP_PREFETCHERS];
    const int count = job->coordinates.kind->foresee(&job->coordinates, tile, maps);
    for (int i = 0; i < count; i++)
        append_runs(list, by_bands ? as_part_of_band(maps[i], tile, job->tiling.width) : maps[i]);
}

// A tensor's planes are each a stretch of their own.
static void append_output(const WarpJob *job, Region next, ptrdiff_t pass_index, BurstList *list) {
    const pyacl_images *target = &job->output.images;
    const bool by_bands = job->prefetches_bands;
    const Region tile = by_bands ? tile_below(&job->tiling, next) : next;
    const bool writes_all_planes =
        !stores_plainly(&job->output) && !job->passes.per_rule && target->pixel_stride == target->item_bytes;
    if (tile.image == target->count)
        return;
    for (ptrdiff_t c = 0; c < (writes_all_planes ? target->channels : 1) && list->count < MOST_BURSTS; c++) {
        Prefetcher plane = prefetcher_over_region(target, tile);
        plane.next_run += (uintptr_t)((pass_index * job->passes.channels + c) * target->channel_stride);
        append_runs(list, by_bands ? as_part_of_band(plane, tile, job->tiling.width) : plane);
    }
}

// It is the lowest row of taps that is new, since the others are also those of the pixels above.
static void aim_at_source(const WarpJob *job, const LocatedTile *tile, ptrdiff_t pass_index, Upcoming *upcoming) {
    static const int32_t no_offsets[SHARE_PIXELS] = {0};
    if (tile->plan.kind != LENT_FOOTPRINT) {
        upcoming->source = (uintptr_t)no_offsets;
        upcoming->offsets = no_offsets;
        upcoming->offset_shift = 31;
        return;
    }
    const pyacl_images *source = &job->source.images;
    const Region *region = &tile->plan.region;
    const ptrdiff_t row = job->filter->taps - 1 + (tile->addresses.places ? tile->addresses.extra_rows : 0);
    upcoming->source = (uintptr_t)pixel_address(source, region->image, region->x, region->y) +
                       (uintptr_t)(row * source->row_stride +
                                   first_channel(job->passes, pass_index, &job->output) * source->channel_stride);
    upcoming->offsets = tile->addresses.offsets;
    upcoming->offset_shift = tile->addresses.places ? 1 : 0;
}

Upcoming foresee(const WarpJob *job, const LocatedTile *tile, ptrdiff_t pass_index, const LocatedTile *next,
                 uintptr_t bursts[MOST_BURSTS]) {
    const bool is_last_pass = pass_index + 1 == job->passes.count;
    if (!job->prefetches || (is_last_pass && !next))
        return (Upcoming){0};
    const LocatedTile *coming = is_last_pass ? next : tile;
    const ptrdiff_t coming_pass = is_last_pass ? 0 : pass_index + 1;
    BurstList list = {.bursts = bursts};
    if (is_last_pass)
        append_maps(job, next->region, &list);
    append_output(job, coming->region, coming_pass, &list);
    Upcoming upcoming = {.bursts = bursts, .bursts_per_share = (size_t)ceil_div(list.count, SHARES)};
    for (size_t i = (size_t)list.count; i < SHARES * upcoming.bursts_per_share; i++)
        bursts[i] = (uintptr_t)bursts; // which is in the cache already
    aim_at_source(job, coming, coming_pass, &upcoming);
    return upcoming;
}
