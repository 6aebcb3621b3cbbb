// Drives the stages over a range of tiles.
#include "base/pool.h"
#include "warp/job.h"

// One thread's memory, and what it carries from tile to tile.
typedef struct {
    ptrdiff_t pass_index; // that `pass` is for
    Pass pass;
    Region unfilled; // neighbouring tiles that are all fill, and wait to be written as one
    LocatedTile tile;
    Leftovers leftovers;
    Upcoming upcoming;
    CoordinateScratch coordinates;
    AddressScratch addresses;
    PatchScratch patch;
    WriterScratch writer;
    FootprintScratch footprint;
    union { // pixels are cut off before there are any results
        LINE_ALIGNED uint8_t results[TILE_BYTES + MAX_PIXEL_BYTES];
        CoordinateScratch cutting;
    };
} Scratch;

_Static_assert(sizeof(Scratch) <= SCRATCH_BYTES, "a tile must fit a thread's scratch");

static const Pass *pass_numbered(const WarpJob *job, ptrdiff_t index, Scratch *scratch) {
    Pass *pass = &scratch->pass;
    if (index != scratch->pass_index) {
        begin_pass(job->passes, index, &job->source, &job->output, &pass->channels);
        const pyacl_images *source = &pass->channels.source.images;
        pass->pixel =
            (PixelType){.type = source->type, .channels = (int)source->channels, .item_bytes = (int)source->item_bytes};
        pass->fill = job->fill + pass->channels.first_channel * source->item_bytes;
        scratch->pass_index = index;
    }
    return pass;
}

// ---- Tiles that are all fill

INLINE bool is_all_fill(const WarpJob *job, Box cells) { return is_empty(overlap(cells, job->reaching)); }

static void write_unfilled(const WarpJob *job, Scratch *scratch) {
    for (ptrdiff_t index = 0; index < job->passes.count && scratch->unfilled.width && !job->transparent; index++)
        fill_region(job, pass_numbered(job, index, scratch), scratch->unfilled, scratch->results, &scratch->writer);
    scratch->unfilled.width = 0;
}

static void fill_later(const WarpJob *job, Region tile, Scratch *scratch) {
    Region *unfilled = &scratch->unfilled;
    if (unfilled->width && tile.x == unfilled->x + unfilled->width && tile.y == unfilled->y &&
        tile.image == unfilled->image) {
        unfilled->width += tile.width;
        return;
    }
    write_unfilled(job, scratch);
    *unfilled = tile;
}

// ---- One pass over one tile

// Whether the sampler can write to the output itself.
INLINE bool samples_into_output(const WarpJob *job, const Pass *pass, Region tile) {
    const pyacl_images *target = &pass->channels.output.images;
    if (!stores_plainly(&job->output) || job->transparent || tile.width % PIXEL_STEP)
        return false;
    if (!job->deep)
        return has_packed_pixels(target);
    const bool runs_on = job->filter->kind != NEAREST_FILTER && bytes_of(pass->pixel) < LONGEST_VECTOR;
    return !runs_on && target->channel_stride == target->item_bytes;
}

// The tile's pixels of one pass, packed in a buffer.
INLINE pyacl_images tile_buffer(const Pass *pass, Region tile, uint8_t *buffer) {
    return packed_like(crop(&pass->channels.source.images, (Region){.width = tile.width, .height = tile.height}),
                       buffer, false);
}

INLINE Results results_in_output(const Pass *pass, Region tile) {
    const pyacl_images *target = &pass->channels.output.images;
    return (Results){.first = pixel_address(target, tile.image, tile.x, tile.y),
                     .row_stride = target->row_stride,
                     .pixel_stride = target->pixel_stride,
                     .width = (int)tile.width,
                     .height = (int)tile.height};
}

INLINE Results results_in_buffer(const Pass *pass, Region tile, uint8_t *buffer) {
    const bool by_rows = tile.width % PIXEL_STEP == 0;
    const int width = (int)(by_rows ? tile.width : tile.width * tile.height);
    return (Results){.first = buffer,
                     .row_stride = width * bytes_of(pass->pixel),
                     .pixel_stride = bytes_of(pass->pixel),
                     .width = width,
                     .height = by_rows ? (int)tile.height : 1};
}

static Background background_of(const WarpJob *job, const Pass *pass, Region tile, Scratch *scratch) {
    if (!job->transparent)
        return (Background){.first = pass->fill};
    const pyacl_images target = crop(&pass->channels.output.images, tile),
                       copy = tile_buffer(pass, tile, scratch->footprint.background);
    copy_image(job->isa, &target, &copy, &scratch->writer.copy);
    return (Background){.first = copy.data, .step = copy.pixel_stride};
}

static NOINLINE void finish_leftovers(const WarpJob *job, const Pass *pass, const Results *results, Scratch *scratch) {
    const LocatedTile *tile = &scratch->tile;
    const TilePass rest = {.job = job,
                           .pass = pass,
                           .image = tile->region.image,
                           .positions = tile->positions,
                           .background = background_of(job, pass, tile->region, scratch),
                           .results = *results};
    fill_pixels(&rest, &scratch->leftovers.filled);
    patch_pixels(&rest, &scratch->leftovers.patched, &scratch->patch);
}

static void run_pass(const WarpJob *job, ptrdiff_t index, Scratch *scratch) {
    const LocatedTile *tile = &scratch->tile;
    const Pass *pass = pass_numbered(job, index, scratch);
    const bool direct = samples_into_output(job, pass, tile->region) && take_route("warp.into_output", true);
    Taps taps;
    taps.results =
        direct ? results_in_output(pass, tile->region) : results_in_buffer(pass, tile->region, scratch->results);
    if (tile->plan.kind != NO_FOOTPRINT) {
        taps.addresses = tile->addresses;
        taps.fractions = tile->positions->fractions;
        taps.pixel = pass->pixel;
        taps.filter = job->filter;
        taps.nodata = job->nodata;
        taps.footprint.base = present_footprint(job, pass, &tile->plan, &scratch->footprint, &scratch->writer.copy);
        taps.footprint.row_stride = tile->plan.row_stride;
        taps.footprint.pixel_stride = tile->plan.pixel_stride;
        taps.upcoming = job->prefetches ? &scratch->upcoming : NULL;
        if (job->prefetches)
            foresee(job, tile, index, taps.footprint.base, &scratch->upcoming);
        job->sampler(&taps);
    }
    if (tile->plan.has_leftovers)
        finish_leftovers(job, pass, &taps.results, scratch);
    if (!direct) {
        const pyacl_images block = tile_buffer(pass, tile->region, scratch->results);
        write_block(job->isa, &block, true, &pass->channels.output, tile->region, &scratch->writer);
    }
}

// ---- Tiles

// Returns false if the tile is all fill.
static bool locate_tile(const WarpJob *job, const Region *region, Scratch *scratch) {
    const Coordinates *coordinates = &job->coordinates;
    Positions *positions = coordinates->kind->locate(coordinates, *region, &scratch->coordinates);
    if (!positions->wide_x && is_all_fill(job, box_of(positions)))
        return false;
    if (coordinates->rule_x.cuts_off || coordinates->rule_y.cuts_off)
        cut_off(coordinates, *region, positions, &scratch->coordinates.store, &scratch->cutting);
    LocatedTile *tile = &scratch->tile;
    tile->region = *region;
    tile->positions = positions;
    classify(job, region->image, positions, &tile->plan);
    if (!address_ready_groups(job, &tile->plan, positions, &scratch->addresses, &tile->addresses)) {
        require_cells(coordinates, positions, &scratch->coordinates);
        if (tile->plan.kind != NO_FOOTPRINT)
            address_cells(job, &tile->plan, positions, &scratch->coordinates.store, &scratch->addresses,
                          &tile->addresses);
    }
    if (tile->plan.has_leftovers)
        find_leftovers(job, &tile->plan, positions, &scratch->leftovers);
    return true;
}

static bool is_known_to_be_fill(const WarpJob *job, const Region *tile) {
    Box box;
    const bool is_enclosed = job->coordinates.kind->enclose(&job->coordinates, tile, &box);
    return is_enclosed && is_all_fill(job, box) && take_route("warp.unlocated_fill", true);
}

void run_warp(const void *planned, ptrdiff_t begin, ptrdiff_t end, void *memory) {
    const WarpJob *job = planned;
    Scratch *scratch = memory;
    scratch->pass_index = -1;
    scratch->unfilled.width = 0;
    scratch->footprint.last_fetched = (Region){0};
    scratch->addresses.tiles_until_windows = 0;
    begin_locating(&scratch->coordinates);
    bool follows_fill = false; // only then is it worth asking before the tile is located
    Region tile = tile_numbered(&job->tiling, begin);
    for (ptrdiff_t number = begin; number < end; number++) {
        const bool skipped = follows_fill && is_known_to_be_fill(job, &tile);
        follows_fill = skipped || !locate_tile(job, &tile, scratch);
        if (follows_fill)
            fill_later(job, tile, scratch);
        for (ptrdiff_t index = 0; index < job->passes.count && !follows_fill; index++)
            run_pass(job, index, scratch);
        tile = next_tile(&job->tiling, tile);
    }
    write_unfilled(job, scratch);
}
