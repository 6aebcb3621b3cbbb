// Drives the stages over the tiles of an output.
#include "warp/tiles.h"
#include "base/pool.h"

enum {
    CACHED_VALUES = 64 << 10,             // a call this small finds its arrays in L2
    SPARSEST_FOOTPRINT = 12,              // source pixels per output pixel that are still worth prefetching
    LARGEST_PREFETCHED_OUTPUT = 16 << 20, // beyond this memory is the limit, and more requests only queue
};

typedef struct {
    Positions positions[2]; // of this tile and the next
    TileWork work;
    // The pass that was run last, of which only what depends on the tile is set again.
    ptrdiff_t pass_index;
    ChannelPass channels;
    Pass pass;
    bool target_suits; // samplers can write it directly
    LocateScratch locate;
    BorderScratch border;
    WriterScratch writer;
    LINE_ALIGNED uint8_t footprint[FOOTPRINT_BYTES + LONGEST_VECTOR];
    LINE_ALIGNED uint8_t results[(TILE_PIXELS + 1) * MAX_PIXEL_BYTES], background[TILE_PIXELS * MAX_PIXEL_BYTES];
} Scratch;

_Static_assert(sizeof(Scratch) <= SCRATCH_BYTES, "a tile must fit a thread's scratch");

static void prepare_pass(const Job *job, ptrdiff_t index, Scratch *scratch) {
    const pyacl_sampling *call = job->call;
    const pyacl_images *source = &scratch->channels.source.images, *target = &scratch->channels.output.images;
    Pass *pass = &scratch->pass;
    begin_pass(job->passes, scratch->pass_index = index, &job->pixels, &job->output, &scratch->channels);
    scratch->target_suits = !call->output.rules && call->border_x != PYACL_TRANSPARENT &&
                            (job->deep ? (job->taps == 1 || source->channels * source->item_bytes >= LONGEST_VECTOR) &&
                                             target->channel_stride == target->item_bytes
                                       : has_packed_pixels(target));
    pass->kernels = &sampling_kernels[job->isa], pass->rule_x = &job->rule_x, pass->rule_y = &job->rule_y;
    pass->sampler = job->sampler, pass->source = *source;
    pass->fill = call->fill + scratch->channels.first_channel * source->item_bytes, pass->fill_step = 0;
    pass->taps.channels = (int)source->channels, pass->taps.item_bytes = (int)source->item_bytes;
    pass->taps.type = source->type, pass->taps.interpolation = call->interpolation;

    pass->taps.offsets = scratch->work.offsets;
}

// Puts the source under a tile where samplers can read it: in place, padded, or for flipped, stepped and
// byte-swapped sources copied.
INLINE void present_footprint(const Job *job, Scratch *scratch) {
    const Region *place = &scratch->work.footprint;
    const pyacl_images *source = &scratch->channels.source.images;
    Taps *taps = &scratch->pass.taps;
    taps->base = scratch->footprint, taps->pixel_stride = source->pixel_stride;
    if (scratch->work.padded) {
        pad_footprint(&scratch->pass, *place, scratch->footprint);
        taps->row_stride = padded_pitch(place->width * source->pixel_stride);
    } else if (job->in_place) {
        taps->base = pixel_address(source, place->image, place->x, place->y), taps->row_stride = source->row_stride;
    } else {
        const pyacl_images footprint = crop(source, *place);
        const pyacl_images room =
            packed_like(channels_of(footprint, 0, job->passes.channels), scratch->footprint, false);
        const pyacl_images staged = channels_of(room, 0, footprint.channels);
        copy_to_native(job->isa, &footprint, &staged, &scratch->writer.copy);
        taps->row_stride = staged.row_stride, taps->pixel_stride = staged.pixel_stride;
    }
}

// The tile's pixels of this pass, packed in a buffer.
static pyacl_images tile_buffer(const Scratch *scratch, uint8_t *buffer) {
    pyacl_images shape = scratch->channels.source.images;
    shape.width = scratch->work.region.width, shape.height = scratch->work.region.height;
    return packed_like(shape, buffer, false);
}

static void finish_borders(const Job *job, Scratch *scratch) {
    const TileWork *work = &scratch->work;
    Pass *pass = &scratch->pass;
    if (job->call->border_x == PYACL_TRANSPARENT) {
        const pyacl_images target = crop(&scratch->channels.output.images, work->region),
                           background = tile_buffer(scratch, scratch->background);
        copy_image(job->isa, &target, &background, &scratch->writer.copy);
        pass->fill = background.data, pass->fill_step = background.pixel_stride;
    }
    fill_pixels(pass, work->positions->count, work->all_outside ? NULL : work->outside);
    if (!work->all_outside)
        sample_border_pixels(pass, work->positions, work->border, &scratch->border);
}

static void run_pass(const Job *job, Upcoming *upcoming, Scratch *scratch) {
    const TileWork *work = &scratch->work;
    const Region *tile = &work->region;
    const pyacl_images *target = &scratch->channels.output.images;
    Taps *taps = &scratch->pass.taps;
    if (work->all_outside && job->call->border_x == PYACL_TRANSPARENT)
        return;
    const bool by_rows = tile->width % PIXEL_STEP == 0; // else the tile is sampled as one long row
    const bool direct = scratch->target_suits && by_rows;
    taps->width = by_rows ? (int)tile->width : work->positions->count, taps->height = by_rows ? (int)tile->height : 1;
    taps->dst = direct ? pixel_address(target, tile->image, tile->x, tile->y) : scratch->results;
    taps->dst_step = direct ? target->pixel_stride : taps->channels * taps->item_bytes;
    taps->dst_stride = direct ? target->row_stride : taps->width * taps->dst_step;
    scratch->pass.source.data = pixel_address(&scratch->channels.source.images, tile->image, 0, 0);
    if (work->any_inside) {
        taps->fractions = work->positions->fractions, taps->upcoming = upcoming;
        taps->windows = work->windowed ? &work->windows : NULL,
        taps->extra_rows = work->windowed ? work->windows.extra_rows : 0;
        present_footprint(job, scratch);
        job->sampler(taps);
    }
    if (!work->all_inside)
        finish_borders(job, scratch);
    if (!direct) {
        const pyacl_images results = tile_buffer(scratch, scratch->results);
        write_block(job->isa, &results, true, &scratch->channels.output, *tile, &scratch->writer);
    }
}

// Adds the source and the output of one pass over a tile.
INLINE void add_upcoming_pass(const Job *job, Region tile, const Positions *positions, ptrdiff_t index,
                              Upcoming *upcoming) {
    const pyacl_images *source = &job->source, *target = &job->output.images;
    const bool all_planes = job->output.rules && !job->passes.per_rule && target->pixel_stride == target->item_bytes;
    for (ptrdiff_t c = 0; c < (all_planes ? min_of(target->channels, 4) : 1) && job->prefetches_output; c++)
        add_upcoming_image(upcoming, target, index * job->passes.channels + c, tile);
    if (positions->wide)
        return;
    const int before = (job->taps - 1) / 2, after = job->taps / 2;
    const int64_t x = max_of(positions->origin_x + cell_x(positions->low) - before, 0);
    const int64_t y = max_of(positions->origin_y + cell_y(positions->low) - before, 0);
    const int64_t width = min_of(positions->origin_x + cell_x(positions->high) + after + 1, source->width) - x;
    const int64_t height = min_of(positions->origin_y + cell_y(positions->high) + after + 1, source->height) - y;
    if (width > 0 && height > 0 && width * height <= SPARSEST_FOOTPRINT * positions->count)
        add_upcoming_image(upcoming, source, first_channel(job->passes, index, &job->output),
                           (Region){tile.image, x, y, width, height});
}

// Locates one tile ahead of the one that it samples, and prefetches the maps of the tile after that.
static void sample_tiles(const Job *job, ptrdiff_t begin, ptrdiff_t end, Scratch *scratch) {
    const Tiling *tiling = &job->tiling;
    TileWork *work = &scratch->work;
    if (begin == end)
        return;
    Region tiles[4]; // a ring
    tiles[begin & 3] = tile_region(tiling, begin), tiles[(begin + 1) & 3] = next_tile(tiling, &tiles[begin & 3]);
    locate_tile(&job->locator, tiles[begin & 3], &scratch->locate, &scratch->positions[begin & 1]);
    for (ptrdiff_t index = begin; index < end; index++) {
        const Region *next = &tiles[(index + 1) & 3];
        Positions *next_positions = &scratch->positions[~index & 1];
        tiles[(index + 2) & 3] = next_tile(tiling, next);
        work->region = tiles[index & 3], work->positions = &scratch->positions[index & 1];
        classify(job, work);
        if (index + 1 < end)
            locate_tile(&job->locator, *next, &scratch->locate, next_positions);
        for (ptrdiff_t pass = 0; pass < job->passes.count; pass++) {
            Upcoming upcoming;
            upcoming.count = 0;
            if (job->prefetches && pass + 1 < job->passes.count)
                add_upcoming_pass(job, work->region, work->positions, pass + 1, &upcoming);
            else if (job->prefetches && index + 1 < end)
                add_upcoming_pass(job, *next, next_positions, 0, &upcoming);
            if (job->prefetches && pass == 0 && index + 2 < end)
                add_upcoming_maps(&job->call->transform, &tiles[(index + 2) & 3], &upcoming);
            if (pass != scratch->pass_index)
                prepare_pass(job, pass, scratch);
            run_pass(job, upcoming.count ? &upcoming : NULL, scratch);
        }
    }
}

static void fill_margin(const Job *job, Region margin, Scratch *scratch) {
    for (ptrdiff_t pass = 0; pass < job->passes.count && margin.width && job->call->border_x != PYACL_TRANSPARENT;
         pass++) {
        if (pass != scratch->pass_index)
            prepare_pass(job, pass, scratch);
        pyacl_images block = scratch->channels.source.images;
        block.width = min_of(margin.width, TILE_PIXELS), block.height = margin.height;
        block = packed_like(block, scratch->results, false), block.row_stride = 0;
        repeat_pixel(block.data, scratch->pass.fill, block.pixel_stride, block.width);
        for (ptrdiff_t x = 0; x < margin.width; x += block.width) {
            block.width = min_of(block.width, margin.width - x);
            write_block(job->isa, &block, true, &scratch->channels.output,
                        (Region){margin.image, margin.x + x, margin.y, block.width, margin.height}, &scratch->writer);
        }
    }
}

// Where a warp leaves tiles empty at the ends of a row, they are filled as one region, and never located.
static void sample_range(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *memory) {
    const Job *job = argument;
    Scratch *scratch = memory;
    scratch->locate.columns_of = scratch->locate.band_of = NULL;
    scratch->pass_index = -1, scratch->work.tiles_until_windows = 0;
    const ptrdiff_t across = job->tiling.across;
    const bool may_have_margins = job->call->transform.kind == PYACL_MATRICES && across >= 4 &&
                                  (leaves_outside(&job->rule_x) || leaves_outside(&job->rule_y));
    for (ptrdiff_t row = begin, row_end; row < end && may_have_margins; row = row_end) {
        row_end = min_of((row / across + 1) * across, end);
        const Margins margins = find_margins(job, row, row_end);
        if (margins.end - margins.begin + 2 >= row_end - row) // too few to be worth a break in the prefetches
            continue;
        sample_tiles(job, begin, row, scratch);
        fill_margin(job, margins.left, scratch);
        sample_tiles(job, margins.begin, margins.end, scratch);
        fill_margin(job, margins.right, scratch);
        begin = row_end;
    }
    sample_tiles(job, begin, end, scratch);
}

static void choose_sampler(Job *job) {
    const pyacl_images *source = &job->source;
    const SamplingKernels *kernels = &sampling_kernels[job->isa];
    const pyacl_images pass = channels_of(*source, 0, job->passes.channels);
    const bool nearest = job->taps == 1;
    job->deep = pass.channels > (source->type == PYACL_F64 && !nearest ? 1 : MAX_PACKED_CHANNELS);
    job->sampler = nearest ? kernels->nearest : job->deep ? kernels->deep : kernels->packed;
    job->in_place = !source->swapped && source->pixel_stride > 0 &&
                    (job->deep ? pass.channel_stride == pass.item_bytes : has_packed_pixels(&pass));
    if (job->in_place) {
        // An over-read may run on into the next row only where that follows without a gap.
        job->spare_columns = ceil_div(job->deep ? LONGEST_VECTOR : PACKED_OVERREAD, source->pixel_stride);
        const bool dense = source->row_stride == source->width * source->pixel_stride;
        job->spare_rows = dense ? ceil_div(job->spare_columns, source->width) : source->height;
    }
}

// Blending equal taps gives their value back, unless that is not finite or is a negative zero.
static bool fill_survives_blending(const Job *job) {
    const pyacl_images *source = &job->source;
    for (ptrdiff_t c = 0; c < source->channels && job->taps > 1 && is_float(source->type); c++) {
        const double value = load_number(job->call->fill + c * source->item_bytes, source->type);
        if (!isfinite(value) || (value == 0 && signbit(value)))
            return false;
    }
    return true;
}

static bool may_pad(const Job *job) {
    const pyacl_images *source = &job->source;
    return sampling_kernels[job->isa].copy_columns && job->in_place && job->call->border_x != PYACL_TRANSPARENT &&
           source->pixel_stride == job->passes.channels * source->item_bytes && source->pixel_stride <= PADDING_STEP &&
           source->width * source->pixel_stride >= PADDING_STEP && fill_survives_blending(job);
}

bool pyacl_sample(const pyacl_sampling *given) {
    pyacl_sampling adapted = *given, *call = &adapted;
    if (call->transform.kind >= PYACL_ACL_MAPS && call->interpolation == PYACL_LINEAR)
        call->interpolation = call->transform.kind == PYACL_ACL_MAPS ? PYACL_ACL_REMAP : PYACL_ACL_AFFINE;
    const Isa isa = active_isa();
    Job job = {.isa = isa,
               .pixels = open_source(isa, &call->source),
               .call = call,
               .source = tidy_strides(call->source.images),
               .output = {tidy_strides(call->output.images), call->output.rules}};
    const pyacl_images *source = &job.source, *target = &job.output.images;
    job.taps = taps_per_axis(call->interpolation);
    job.rule_x = border_rule(call->border_x, source->width), job.rule_y = border_rule(call->border_y, source->height);
    job.blends_fill = call->interpolation >= PYACL_ACL_REMAP && call->fill[0] != 0;
    const bool far_is_outside =
        leaves_outside(&job.rule_x) && leaves_outside(&job.rule_y) && !job.blends_fill &&
        max_of(call->transform.source_x + source->width, call->transform.source_y + source->height) < 16000;
    job.locator = (Locator){&sampling_kernels[job.isa],
                            &call->transform,
                            precision_for(source->type, call->interpolation),
                            far_is_outside,
                            &job.rule_x,
                            &job.rule_y,
                            source->width,
                            source->height};
    job.tiling = tile_output(&call->transform, target->width, target->height);
    job.passes = plan_passes(&job.pixels, &job.output,
                             call->interpolation >= PYACL_ACL_REMAP ? 1 : MAX_PIXEL_BYTES / source->item_bytes);
    choose_sampler(&job);
    job.may_pad = may_pad(&job);
    const double values = (double)target->count * (double)(target->height * target->width) * (double)target->channels;
    job.prefetches = (double)(source->height * source->width) + values > CACHED_VALUES;
    job.prefetches_output = values * (double)target->item_bytes < LARGEST_PREFETCHED_OUTPUT;
    const double pixels = (double)target->count * (double)(target->height * target->width);
    return parallel_for(sample_range, &job, target->count * job.tiling.down * job.tiling.across,
                        pixels * (0.3 + 0.05 * job.taps * (double)(source->channels * source->item_bytes)));
}
