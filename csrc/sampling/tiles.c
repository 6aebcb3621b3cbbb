// Drives the stages over the tiles of an output, and decides for each pixel: inside, on the border, or outside.
#include "runtime/dispatch.h"
#include "runtime/pool.h"
#include "sampling/borders.h"
#include "sampling/locate.h"

enum { FOOTPRINT_BYTES = 64 << 10, LONGEST_VECTOR = 64 };

typedef struct {
    const Kernels *kernels;
    const pyacl_sampling *call;
    pyacl_images source;
    pyacl_output output;
    Locator locator;
    Tiling tiling;
    BorderRule rule_x, rule_y;
    Sampler *sampler;
    int taps;
    Passes passes;
    bool in_place;                       // samplers can read the source where it lies
    bool deep;                           // the sampler has a channel per lane
    bool blends_fill;                    // ACL: even a pixel wholly outside goes through the blend
    ptrdiff_t spare_columns, spare_rows; // that the samplers' over-read covers
} Job;

typedef struct {
    Positions positions;
    LINE_ALIGNED int32_t offsets[TILE_ROOM];
    LocateScratch locate;
    BorderScratch border;
    WriterScratch writer;
    LINE_ALIGNED uint8_t footprint[FOOTPRINT_BYTES + LONGEST_VECTOR];
    LINE_ALIGNED uint8_t results[(TILE_PIXELS + 1) * MAX_PIXEL_BYTES], background[TILE_PIXELS * MAX_PIXEL_BYTES];
} Scratch;

_Static_assert(sizeof(Scratch) <= SCRATCH_BYTES, "a tile must fit a thread's scratch");

// Cells, inclusive, relative to the tile's origin.
typedef struct {
    int64_t x0, y0, x1, y1;
} Box;

// What every pass over a tile shares.
typedef struct {
    Region region;
    bool any_inside, all_inside;
    Region footprint; // the source under the inside pixels
    Cell low;         // the cell whose first tap is the footprint's corner
    uint32_t border[BIT_WORDS], outside[BIT_WORDS];
} TileWork;

static bool is_empty(Box box) { return box.x0 > box.x1 || box.y0 > box.y1; }

// The tile's cells that, with `lead` added, lie in [0, size) on both axes.
static Box cells_within(const Positions *positions, int64_t lead, int64_t width, int64_t height) {
    const int64_t x = -positions->origin_x - lead, y = -positions->origin_y - lead;
    return (Box){max_of(x, cell_x(positions->low)), max_of(y, cell_y(positions->low)),
                 min_of(x + width - 1, cell_x(positions->high)), min_of(y + height - 1, cell_y(positions->high))};
}

static bool holds_all(Box box, const Positions *positions) {
    return !is_empty(box) && make_cell(box.x0, box.y0) == positions->low &&
           make_cell(box.x1, box.y1) == positions->high;
}

static void mark_box(const Job *job, const Positions *positions, Box box, uint32_t *bits) {
    if (is_empty(box) || holds_all(box, positions))
        memset(bits, is_empty(box) ? 0 : 0xFF, BIT_WORDS * sizeof *bits);
    else
        job->kernels->sampling.mark(positions->cells, positions->count, make_cell(box.x0, box.y0),
                                    make_cell(box.x1, box.y1), bits);
}

// The cells whose taps, and what is over-read with them, can all be read from one base address.
static Box inside_box(const Job *job, const Positions *positions, TileWork *work) {
    const pyacl_images *source = &job->source;
    const int before = (job->taps - 1) / 2, extent = job->taps - 1;
    Box box = cells_within(positions, -before, source->width - extent, source->height - extent);
    if (positions->origin_y + box.y1 - before + extent >= source->height - job->spare_rows)
        box = cells_within(positions, -before, source->width - extent - job->spare_columns, source->height - extent);
    if (is_empty(box))
        return box;
    const Region footprint = {work->region.image, positions->origin_x + box.x0 - before,
                              positions->origin_y + box.y0 - before, box.x1 - box.x0 + job->taps,
                              box.y1 - box.y0 + job->taps};
    const bool reachable =
        job->in_place
            ? footprint.width * magnitude(source->pixel_stride) + footprint.height * magnitude(source->row_stride) <=
                  INT32_MAX
            : footprint.width * footprint.height * job->passes.channels * source->item_bytes <= FOOTPRINT_BYTES;
    work->footprint = footprint, work->low = make_cell(box.x0, box.y0);
    return reachable ? box : (Box){1, 1, 0, 0};
}

// The cells with a tap that is not the fill.
static Box reaching_box(const Job *job, const Positions *positions) {
    const Box all = {cell_x(positions->low), cell_y(positions->low), cell_x(positions->high), cell_y(positions->high)};
    Box box =
        cells_within(positions, job->taps / 2, job->source.width + job->taps - 1, job->source.height + job->taps - 1);
    if (!leaves_outside(&job->rule_x) || job->blends_fill)
        box.x0 = all.x0, box.x1 = all.x1;
    if (!leaves_outside(&job->rule_y) || job->blends_fill)
        box.y0 = all.y0, box.y1 = all.y1;
    return box;
}

static bool reaches(const Job *job, int64_t cell, const BorderRule *rule) {
    return cell != NOWHERE && (!leaves_outside(rule) || job->blends_fill ||
                               (cell >= -(job->taps / 2) && cell - (job->taps - 1) / 2 < rule->length));
}

static void classify(const Job *job, Scratch *scratch, TileWork *work) {
    const Positions *positions = &scratch->positions;
    uint32_t inside[BIT_WORDS] = {0}, reaching[BIT_WORDS] = {0};
    work->any_inside = work->all_inside = false;
    if (positions->wide) {
        for (int i = 0; i < positions->count; i++)
            if (reaches(job, positions->wide_x[i], &job->rule_x) && reaches(job, positions->wide_y[i], &job->rule_y))
                reaching[i / 32] |= 1u << i % 32;
    } else {
        const Box box = inside_box(job, positions, work);
        work->any_inside = !is_empty(box), work->all_inside = holds_all(box, positions);
        if (work->any_inside) {
            const ptrdiff_t step =
                job->in_place ? job->source.pixel_stride : job->passes.channels * job->source.item_bytes;
            const ptrdiff_t pitch = job->in_place ? job->source.row_stride : step * work->footprint.width;
            job->kernels->sampling.offsets(positions->cells, positions->count, work->low, make_cell(box.x1, box.y1),
                                           (int32_t)step, (int32_t)pitch, scratch->offsets);
        }
        if (work->all_inside)
            return;
        mark_box(job, positions, box, inside);
        mark_box(job, positions, reaching_box(job, positions), reaching);
    }
    uint32_t any_inside = 0;
    for (int i = 0; 32 * i < positions->count; i++) {
        const uint32_t present = positions->count - 32 * i >= 32 ? UINT32_MAX : (1u << positions->count % 32) - 1;
        work->border[i] = reaching[i] & ~inside[i] & present, work->outside[i] = ~reaching[i] & present;
        any_inside |= inside[i] & present;
    }
    work->any_inside = any_inside;
}

// Copies the source under a tile to a buffer that samplers can read: for flipped, stepped and byte-swapped sources.
static pyacl_images stage_footprint(const Job *job, const pyacl_images *footprint, Scratch *scratch) {
    pyacl_images room = *footprint;
    room.channels = job->passes.channels;
    const pyacl_images staged = channels_of(packed_like(room, scratch->footprint, false), 0, footprint->channels);
    stage_image(job->kernels, footprint, &staged, &scratch->writer.copy);
    return staged;
}

static void run_pass(const Job *job, const TileWork *work, ptrdiff_t index, Scratch *scratch) {
    const pyacl_sampling *call = job->call;
    ChannelPass channels;
    begin_pass(job->passes, index, &job->source, &job->output, &channels);
    const pyacl_channel_rule *rules = channels.rules;
    const pyacl_images source = channels.source, target = crop(&channels.target, work->region);
    pyacl_images results = target;
    const bool transparent = call->border_x == PYACL_TRANSPARENT;
    const bool direct = !rules && !transparent && target.width % PIXEL_STEP == 0 &&
                        (job->deep ? source.channels >= PIXEL_STEP && target.channel_stride == target.item_bytes
                                   : has_packed_pixels(&target));
    results.channels = source.channels, results.item_bytes = source.item_bytes, results.type = source.type;
    results = direct ? target : packed_like(results, scratch->results, false);

    const int count = scratch->positions.count;
    Pass pass = {&job->kernels->sampling,
                 &job->rule_x,
                 &job->rule_y,
                 job->sampler,
                 source,
                 {.offsets = scratch->offsets,
                  .fractions = scratch->positions.fractions,
                  .dst = results.data,
                  .dst_stride = results.row_stride,
                  .dst_step = results.pixel_stride,
                  .width = direct ? (int)target.width : count,
                  .height = direct ? (int)target.height : 1,
                  .channels = (int)source.channels,
                  .item_bytes = (int)source.item_bytes,
                  .type = source.type,
                  .interpolation = call->interpolation},
                 call->fill + channels.first_channel * source.item_bytes,
                 0};
    if (work->any_inside) {
        pyacl_images footprint = crop(&source, work->footprint);
        if (!job->in_place)
            footprint = stage_footprint(job, &footprint, scratch);
        pass.taps.base = footprint.data, pass.taps.row_stride = footprint.row_stride,
        pass.taps.pixel_stride = footprint.pixel_stride;
        job->sampler(&pass.taps);
    }
    if (!work->all_inside) {
        if (transparent) {
            const pyacl_images background = packed_like(results, scratch->background, false);
            copy_image(job->kernels, &target, &background, &scratch->writer.copy);
            pass.fill = background.data, pass.fill_step = background.pixel_stride;
        }
        pass.source.data = pixel_address(&source, work->region.image, 0, 0);
        fill_pixels(&pass, count, work->outside);
        sample_border_pixels(&pass, &scratch->positions, work->border, &scratch->border);
    }
    if (!direct)
        write_block(job->kernels, &results, true, &target, rules, &scratch->writer);
}

static void sample_tiles(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *memory) {
    const Job *job = argument;
    const Tiling *tiling = &job->tiling;
    Scratch *scratch = memory;
    scratch->locate.columns_of = NULL;
    ptrdiff_t column = begin % tiling->across, row = begin / tiling->across % tiling->down;
    ptrdiff_t image = begin / tiling->across / tiling->down;
    for (; begin < end; begin++) {
        TileWork work;
        work.region = tile_region(tiling, image, row, column);
        locate_tile(&job->locator, work.region, &scratch->locate, &scratch->positions);
        classify(job, scratch, &work);
        for (ptrdiff_t pass = 0; pass < job->passes.count; pass++)
            run_pass(job, &work, pass, scratch);
        if (++column == tiling->across && (column = 0, ++row == tiling->down))
            row = 0, image++;
    }
}

static void choose_sampler(Job *job) {
    const pyacl_images *source = &job->source;
    const SamplingKernels *kernels = &job->kernels->sampling;
    const pyacl_images pass = channels_of(*source, 0, job->passes.channels);
    const bool nearest = job->taps == 1;
    job->deep = pass.channels > MAX_PACKED_CHANNELS;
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

bool pyacl_sample(const pyacl_sampling *call) {
    Job job = {.kernels = active_kernels(),
               .call = call,
               .source = tidy_strides(call->source),
               .output = {tidy_strides(call->output.images), call->output.rules}};
    const pyacl_images *source = &job.source, *target = &job.output.images;
    job.taps = taps_per_axis(call->interpolation);
    job.rule_x = border_rule(call->border_x, source->width), job.rule_y = border_rule(call->border_y, source->height);
    job.blends_fill = call->interpolation >= PYACL_ACL_REMAP && call->fill[0] != 0;
    const bool far_is_outside =
        leaves_outside(&job.rule_x) && leaves_outside(&job.rule_y) && !job.blends_fill &&
        max_of(call->transform.source_x + source->width, call->transform.source_y + source->height) < 16000;
    job.locator = (Locator){&job.kernels->sampling, &call->transform, precision_for(source->type, call->interpolation),
                            far_is_outside,         &job.rule_x,      &job.rule_y,
                            source->width,          source->height};
    job.tiling = tile_output(&call->transform, target->width, target->height);
    job.passes = plan_passes(source, &job.output,
                             call->interpolation >= PYACL_ACL_REMAP ? 1 : MAX_PIXEL_BYTES / source->item_bytes);
    choose_sampler(&job);
    const double pixels = (double)target->count * (double)(target->height * target->width);
    return parallel_for(sample_tiles, &job, target->count * job.tiling.down * job.tiling.across,
                        pixels * (0.3 + 0.05 * job.taps * (double)(source->channels * source->item_bytes)));
}
