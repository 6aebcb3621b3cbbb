// Works out what a sampler should prefetch.
#include "warp/job.h"

// Appends a prefetcher's runs to a list of chunks, as far as there is room. A chunk begins with the first line that
// starts within it, since the tile before has touched the one that it shares.
INLINE int append_chunks(Prefetcher prefetcher, uintptr_t *chunks, int count) {
    for (ptrdiff_t run = 0; run < prefetcher.runs; run++) {
        const uintptr_t first = prefetcher.next_run + (uintptr_t)(run * prefetcher.stride) + CACHE_LINE - 1;
        for (ptrdiff_t at = 0; at < prefetcher.run_bytes && count < MOST_CHUNKS; at += CHUNK_BYTES)
            chunks[count++] = first + (uintptr_t)at;
    }
    return count;
}

// A tensor's planes are each a stretch of their own.
static int append_output(const WarpJob *job, const Region *tile, ptrdiff_t pass_index, uintptr_t *chunks, int count) {
    const pyacl_images *target = &job->output.images;
    const bool writes_all_planes =
        !stores_plainly(&job->output) && !job->passes.per_rule && target->pixel_stride == target->item_bytes;
    for (ptrdiff_t c = 0; c < (writes_all_planes ? target->channels : 1) && count < MOST_CHUNKS; c++) {
        Prefetcher plane = prefetcher_over_region(target, *tile);
        plane.next_run += (uintptr_t)((pass_index * job->passes.channels + c) * target->channel_stride);
        count = append_chunks(plane, chunks, count);
    }
    return count;
}

// The next tile's source lies about as far from this one's as this one's right end does from its left. The shift
// leads to the lowest row of taps, since the others are also those of the pixels above.
static ptrdiff_t shift_to_next_tile(const WarpJob *job, const LocatedTile *tile) {
    const int32_t *offsets = tile->addresses.offsets;
    const int last_column = tile->positions->width - 1;
    const ptrdiff_t last = tile->addresses.places ? corner_index(place_index(0, last_column, 0)) : last_column;
    const ptrdiff_t across = (ptrdiff_t)offsets[last] - offsets[0];
    return across + (job->filter->taps - 1) * tile->plan.row_stride;
}

Upcoming foresee(const WarpJob *job, const LocatedTile *tile, ptrdiff_t pass_index, const Region *next, bool direct,
                 uintptr_t chunks[MOST_CHUNKS]) {
    Upcoming upcoming = {.chunks = chunks};
    const bool is_last_pass = pass_index + 1 == job->passes.count;
    if (!job->prefetches || (is_last_pass && !next))
        return upcoming;
    const Region *region = is_last_pass ? next : &tile->region;
    const ptrdiff_t next_index = is_last_pass ? 0 : pass_index + 1;
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    if (tile->plan.kind == LENT_FOOTPRINT) {
        const ptrdiff_t channels =
            first_channel(job->passes, next_index, &job->output) - first_channel(job->passes, pass_index, &job->output);
        upcoming.source_shift = channels * source->channel_stride + (is_last_pass ? shift_to_next_tile(job, tile) : 0);
    }
    int count = 0;
    if (is_last_pass) {
        Prefetcher maps[MOST_MAP_PREFETCHERS];
        const int map_count = job->coordinates.kind->foresee(&job->coordinates, *next, maps);
        for (int i = 0; i < map_count; i++)
            count = append_chunks(maps[i], chunks, count);
    }
    if (direct) {
        const uint8_t *here = pixel_address(target, tile->region.image, tile->region.x, tile->region.y);
        upcoming.results_shift = pixel_address(target, region->image, region->x, region->y) - here +
                                 (next_index - pass_index) * job->passes.channels * target->channel_stride;
    } else {
        count = append_output(job, region, next_index, chunks, count);
    }
    enum { STEPS = TILE_PIXELS / PIXEL_STEP };
    upcoming.chunks_per_step = (int)ceil_div(count, STEPS);
    for (int i = count; i < STEPS * upcoming.chunks_per_step; i++)
        chunks[i] = chunks[count - 1];
    return upcoming;
}
