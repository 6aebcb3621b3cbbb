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

// ---- The source of a turned tile
//
// A row of turned tiles reads a slanted strip of the source, and each tile adds some rows to it. Asking at a few of the
// tile's pixels would miss whole rows at some angles, so these rows are asked for one by one. Pixels of one byte
// lie close enough for any angle.

enum {
    FEWEST_STRIP_ROWS = 8, // a flatter tile has all of its source near its own pixels' rows
    STRIP_MARGIN = 2,      // pixels by which a tile may differ from a parallelogram
    SPARSEST_STRIP = 6,    // source pixels per output pixel, beyond which many rows are not read at all
};

typedef struct {
    float x, y;
} Move;

INLINE Move move_between(Cell from, Cell to) {
    return (Move){.x = (float)(cell_x(to) - cell_x(from)), .y = (float)(cell_y(to) - cell_y(from))};
}

// Returns false if the tile is not such a part of a strip.
static bool append_strip(const WarpJob *job, const LocatedTile *tile, ptrdiff_t channel_offset, BurstList *list) {
    const Positions *positions = tile->positions;
    const pyacl_images *source = &job->source.images;
    const Cell *cells = positions->cells;
    if (!job->in_place || !cells || positions->height < 2 || positions->width < PIXEL_STEP ||
        is_saturated(positions->bounds))
        return false;
    const Move across = move_between(cells[0], cells[positions->width - 1]);
    if (fabsf(across.y) < FEWEST_STRIP_ROWS)
        return false;
    const Move down = move_between(cells[0], cells[positions->count - positions->width]);
    const Move middle = move_between(cells[0], cells[positions->count - positions->width / 2]);
    const float slant = across.x / across.y, chord = down.x - down.y * slant;
    const float bend = fabsf(middle.x - down.x - across.x / 2) + fabsf(middle.y - down.y - across.y / 2);
    if (bend > 2 * STRIP_MARGIN || fabsf(chord * across.y) > (float)(SPARSEST_STRIP * positions->count))
        return false;

    // The rows that the tile before did not reach, counted from the first cell's.
    const int taps = job->filter->taps;
    const int64_t x = source_x_of(positions, 0), y = source_y_of(positions, 0);
    const int64_t lead = across.y > 0 ? max_of((int64_t)down.y, 0) + taps : min_of((int64_t)down.y, 0) - taps;
    const int64_t top = max_of(lead + min_of((int64_t)across.y, 0), -y);
    const int64_t bottom = min_of(lead + max_of((int64_t)across.y, 0), source->height - 1 - y);
    const float margin = STRIP_MARGIN + (float)taps * (1 + fabsf(slant)) / 2;
    const float run_bytes = (fabsf(chord) + 2 * margin) * (float)source->pixel_stride + CACHE_LINE;
    const ptrdiff_t per_row = (ptrdiff_t)(run_bytes / BURST_BYTES) + 1;
    if ((bottom - top + 1) * per_row > MOST_BURSTS - list->count)
        return false;

    // What a row's bursts have to spare goes to the side of the next strip.
    const float left =
        chord > 0 ? -margin : margin - (float)(per_row * BURST_BYTES - CACHE_LINE) / (float)source->pixel_stride;
    // In 256ths of a byte.
    const int64_t step = (int64_t)(slant * (float)source->pixel_stride * 256) + source->row_stride * 256;
    int64_t offset = top * step + (int64_t)(left * (float)source->pixel_stride * 256);
    const uintptr_t first = (uintptr_t)pixel_address(source, tile->region.image, 0, 0) +
                            (uintptr_t)(x * source->pixel_stride + y * source->row_stride + channel_offset);
    uintptr_t *burst = list->bursts + list->count;
    for (int64_t row = top; row <= bottom; row++) {
        for (ptrdiff_t i = 0; i < per_row; i++)
            burst[i] = first + (uintptr_t)((offset >> 8) + i * BURST_BYTES);
        burst += per_row;
        offset += step;
    }
    list->count = burst - list->bursts;
    return true;
}

// ---- The source of any other tile

// It is the lowest row of taps that is new, since the others are also those of the pixels above.
static void aim_at_source(const WarpJob *job, const LocatedTile *tile, ptrdiff_t channel_offset, bool is_listed,
                          Upcoming *upcoming) {
    static const int32_t no_offsets[SHARE_PIXELS] = {0};
    if (tile->plan.kind != LENT_FOOTPRINT || is_listed) {
        upcoming->source = (uintptr_t)no_offsets;
        upcoming->offsets = no_offsets;
        upcoming->offset_shift = 31;
        return;
    }
    const pyacl_images *source = &job->source.images;
    const Region *region = &tile->plan.region;
    const ptrdiff_t row = job->filter->taps - 1 + (tile->addresses.places ? tile->addresses.extra_rows : 0);
    upcoming->source = (uintptr_t)pixel_address(source, region->image, region->x, region->y) +
                       (uintptr_t)(row * source->row_stride + channel_offset);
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
    const ptrdiff_t channel_offset =
        first_channel(job->passes, coming_pass, &job->output) * job->source.images.channel_stride;
    const bool is_listed = pass_pixel_bytes(job) > 1 && append_strip(job, coming, channel_offset, &list);
    if (is_last_pass)
        append_maps(job, next->region, &list);
    append_output(job, coming->region, coming_pass, &list);
    Upcoming upcoming = {.bursts = bursts, .bursts_per_share = (size_t)ceil_div(list.count, SHARES)};
    for (size_t i = (size_t)list.count; i < SHARES * upcoming.bursts_per_share; i++)
        bursts[i] = (uintptr_t)bursts; // which is in the cache already
    aim_at_source(job, coming, channel_offset, is_listed, &upcoming);
    return upcoming;
}
