// Works out what a sampler should prefetch.
#include "warp/job.h"

// The pass over a tile that is asked for.
typedef struct {
    Region tile;
    ptrdiff_t pass_index;
} Coming;

INLINE Region tile_below(const Tiling *tiling, Region tile) {
    const bool is_last = tile.y + tile.height == tiling->height;
    return tile_from(tiling, tile.image + is_last, tile.x, is_last ? 0 : tile.y + tile.height);
}

INLINE Coming coming_after(const WarpJob *job, Region tile, ptrdiff_t pass_index) {
    if (job->prefetches_bands)
        return (Coming){.tile = tile_below(&job->tiling, tile), .pass_index = pass_index};
    if (pass_index + 1 < job->passes.count)
        return (Coming){.tile = tile, .pass_index = pass_index + 1};
    return (Coming){.tile = next_tile(&job->tiling, tile)};
}

// ---- Maps and output

// A stream that goes through the runs of the `coming` tile while a sampler goes through its `own`.
// A run begins with the first line that starts within it, since the run to its left has the one that they share.
INLINE Stream stream_over(const WarpJob *job, Prefetcher runs, Region own, Region coming) {
    Stream stream = {.first = runs.next_run + CACHE_LINE - 1};
    if (runs.runs == 1) {
        stream.across = ceil_div(runs.run_bytes, own.width * own.height);
        stream.down = stream.across * own.width;
        return stream;
    }
    stream.across = (int)runs.run_bytes / (int)coming.width;
    stream.down = runs.stride;
    // Memory delivers one long run faster than many short ones. So where the rows of a band of tiles adjoin, a tile
    // stands for an equal part of the band in the order of its addresses.
    if (job->prefetches_bands && runs.stride == stream.across * job->tiling.width) {
        stream.first += (uintptr_t)(coming.x * stream.across * (runs.runs - 1));
        stream.down = runs.run_bytes;
    }
    return stream;
}

// A share that is longer than a burst takes several streams. Returns their end.
INLINE Stream *append_streams(Stream stream, Stream *end, const Upcoming *upcoming) {
    const ptrdiff_t share_bytes = stream.across * SHARE_PIXELS;
    for (ptrdiff_t at = 0; at < share_bytes && end < upcoming->streams + MOST_STREAMS; at += BURST_BYTES) {
        *end++ = stream;
        stream.first += BURST_BYTES;
    }
    return end;
}

static const Stream *list_streams(const WarpJob *job, Region own, Coming coming, Upcoming *upcoming) {
    const pyacl_images *target = &job->output.images;
    Stream *end = upcoming->streams;
    if (coming.tile.image == target->count)
        return end;
    Prefetcher maps[MOST_MAP_PREFETCHERS];
    const int map_count = coming.pass_index ? 0 : job->coordinates.kind->foresee(&job->coordinates, coming.tile, maps);
    for (int i = 0; i < map_count; i++)
        if (maps[i].runs)
            end = append_streams(stream_over(job, maps[i], own, coming.tile), end, upcoming);

    const Prefetcher output = prefetcher_over_region(target, coming.tile);
    if (!output.runs)
        return end;
    const bool writes_all_planes =
        !stores_plainly(&job->output) && !job->passes.per_rule && target->pixel_stride == target->item_bytes;
    Stream plane = stream_over(job, output, own, coming.tile);
    plane.first += (uintptr_t)(coming.pass_index * job->passes.channels * target->channel_stride);
    for (ptrdiff_t c = 0; c < (writes_all_planes ? min_of(target->channels, MOST_STREAMS) : 1); c++) {
        end = append_streams(plane, end, upcoming);
        plane.first += (uintptr_t)target->channel_stride;
    }
    return end;
}

// ---- The source

INLINE ptrdiff_t offset_of(const LocatedTile *tile, ptrdiff_t row, ptrdiff_t column) {
    const int width = (int)tile->region.width;
    if (tile->addresses.places)
        return tile->addresses.offsets[corner_index(place_index((int)row, (int)column, width))];
    return tile->addresses.offsets[row * width + column];
}

// How far the source of a neighbouring tile lies from this one's, in bytes, if the transform goes on as it does here.
// It is the lowest row of taps that is new, since the others are also those of the pixels above.
static ptrdiff_t source_lead(const WarpJob *job, const LocatedTile *tile) {
    const ptrdiff_t width = tile->region.width, height = tile->region.height, row_stride = tile->plan.row_stride;
    const ptrdiff_t to_lowest_taps = (job->filter->taps - 1) * row_stride;
    if (!job->prefetches_bands)
        return offset_of(tile, height / 2, width - 1) - offset_of(tile, height / 2, 0) + to_lowest_taps;
    return offset_of(tile, height - 1, width / 2) - offset_of(tile, 0, width / 2) + 2 * row_stride + to_lowest_taps;
}

void foresee(const WarpJob *job, const LocatedTile *tile, ptrdiff_t pass_index, const uint8_t *base,
             Upcoming *upcoming) {
    const Coming coming = coming_after(job, tile->region, pass_index);
    upcoming->end = list_streams(job, tile->region, coming, upcoming);
    upcoming->source = (uintptr_t)base;
    upcoming->more_source = 0;
    if (tile->plan.kind != LENT_FOOTPRINT) // a copy is in the cache already
        return;
    const ptrdiff_t channels_on = first_channel(job->passes, coming.pass_index, &job->output) -
                                  first_channel(job->passes, pass_index, &job->output);
    upcoming->source += (uintptr_t)(channels_on * job->source.images.channel_stride);
    if (coming.pass_index <= pass_index)
        upcoming->source += (uintptr_t)source_lead(job, tile);
    if (job->reads_sparsely) // a blend that shrinks shares no row of taps with the pixels above
        upcoming->more_source = upcoming->source - (uintptr_t)(job->filter->taps > 1 ? tile->plan.row_stride : 0);
}
