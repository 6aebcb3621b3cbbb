// Plans a call for the tile driver.
#include "warp/job.h"
#include "base/caches.h"

enum { SAFE_SIDE = 16000 }; // every cell that reaches a source of this size lies well within 16 bits

static bool is_acl(const pyacl_transform *transform) {
    return transform->kind == PYACL_ACL_MAPS || transform->kind == PYACL_ACL_MATRIX;
}

static Precision precision_for(const WarpJob *job, bool acl) {
    const pyacl_type type = job->source.images.type;
    if (job->filter->kind == NEAREST_FILTER)
        return NO_FRACTION;
    if (type == PYACL_U8 && !acl && !weighs_each_tap(job))
        return FIXED_FRACTION;
    // Labels of every type get the same votes, so that masks stay aligned with each other.
    return is_single(type) || job->filter->kind == LABEL_FILTER ? FLOAT_FRACTION : DOUBLE_FRACTION;
}

// A single tap is cut off exactly where it lies outside.
static BorderRule rule_for(pyacl_border border, int64_t length, const Filter *filter) {
    return border_rule(border == PYACL_CUTOFF && filter->kind == NEAREST_FILTER ? PYACL_CONSTANT : border, length);
}

static void choose_sampler(const pyacl_transform *transform, WarpJob *job) {
    const pyacl_images pass = channels_of(job->source.images, 0, job->passes.channels);
    const bool nearest = job->filter->kind == NEAREST_FILTER;
    job->deep = pass.channels > (pass.type == PYACL_F64 && !nearest ? 1 : MAX_PACKED_CHANNELS);
    if (nearest)
        job->sampler = job->kernels->nearest;
    else if (job->filter->kind == LABEL_FILTER)
        job->sampler = job->kernels->labels;
    else if (weighs_each_tap(job))
        job->sampler = job->deep ? job->kernels->weighed_deep : job->kernels->weighed_packed;
    else if (is_acl(transform))
        job->sampler = transform->kind == PYACL_ACL_MAPS ? job->kernels->acl_remap : job->kernels->acl_affine;
    else
        job->sampler = job->deep ? job->kernels->deep : job->kernels->packed;
    const bool strides_suit = job->deep ? pass.channel_stride == pass.item_bytes : has_packed_pixels(&pass);
    job->in_place = job->source.lends && pass.pixel_stride > 0 && strides_suit;
}

static int lane_bytes_for(const WarpJob *job) {
    const Precision precision = job->coordinates.precision;
    const ptrdiff_t row_of_taps = job->filter->taps * pass_pixel_bytes(job);
    const ptrdiff_t longest =
        min_of(precision == NO_FRACTION ? 4 : 8, job->coordinates.kernels->window_bytes / BLOCK_WIDTH);
    if (job->deep || weighs_each_tap(job) || job->filter->taps > 2 || precision == DOUBLE_FRACTION ||
        row_of_taps > longest)
        return 0;
    return row_of_taps <= 2 && precision != FLOAT_FRACTION ? 2 : (int)round_up(row_of_taps, 4);
}

// The cells within `margin` of those whose taps reach the source, along the axes that are `bounded`.
static Box around_source(const WarpJob *job, int margin, bool bounded_x, bool bounded_y) {
    const int64_t before = taps_after(job->filter->taps) + margin, after = taps_before(job->filter->taps) + margin;
    return (Box){.x0 = bounded_x ? -before : -ENDLESS,
                 .y0 = bounded_y ? -before : -ENDLESS,
                 .x1 = bounded_x ? job->source.images.width - 1 + after : ENDLESS,
                 .y1 = bounded_y ? job->source.images.height - 1 + after : ENDLESS};
}

static bool gives_fill(const BorderRule *rule) { return leaves_outside(rule) || rule->cuts_off; }

static void find_boxes(WarpJob *job, bool blends_fill) {
    const pyacl_images *source = &job->source.images;
    const BorderRule *x = &job->coordinates.rule_x, *y = &job->coordinates.rule_y;
    job->inside = around_source(job, 1 - job->filter->taps, true, true);
    job->reaching = around_source(job, 0, gives_fill(x) && !blends_fill, gives_fill(y) && !blends_fill);
    const bool clamps_one_tap = job->filter->taps == 1 && x->clamps && y->clamps;
    job->distinct = around_source(job, clamps_one_tap ? 0 : 1, !x->period, !y->period);
    job->last_safe_x = job->last_safe_y = ENDLESS;
    if (job->in_place) {
        // An over-read may run on into the next row only where that follows without a gap.
        const int packed_overread = weighs_each_tap(job) ? WEIGHED_OVERREAD : PACKED_OVERREAD;
        const ptrdiff_t columns = ceil_div(job->deep ? LONGEST_VECTOR : packed_overread, source->pixel_stride);
        job->last_safe_x = job->inside.x1 - columns;
        job->last_safe_y = has_adjoining_rows(source) ? job->inside.y1 - ceil_div(columns, source->width) : -1;
    }
}

// A blend adds zero to equal taps, which changes -0 and turns infinity into NaN.
static bool blends_fill_exactly(const WarpJob *job) {
    const pyacl_images *source = &job->source.images;
    if (job->coordinates.precision < FLOAT_FRACTION)
        return true;
    for (ptrdiff_t c = 0; c < source->channels && is_float(source->type); c++) {
        const double fill = load_number(job->fill + c * source->item_bytes, source->type);
        if (!isfinite(fill) || (fill == 0 && signbit(fill)))
            return false;
    }
    return !weighs_each_tap(job);
}

// ---- Tiles

enum {
    WIDEST_TILE = 512,
    LONGEST_LIGHT_PIXEL = 16, // bytes, up to which a tile may have TILE_PIXELS
};

_Static_assert(TILE_PIXELS *LONGEST_LIGHT_PIXEL <= TILE_BYTES, "a tile's results must fit their buffer");

// Equal tiles of whole steps. What is not a whole step goes into a narrow tile of its own, since that needs a buffer.
static ptrdiff_t flat_tile_width(ptrdiff_t width) {
    const ptrdiff_t steps = width / PIXEL_STEP, across = ceil_div(steps, WIDEST_TILE / PIXEL_STEP);
    return (width % PIXEL_STEP ? (steps - 1) / across : ceil_div(steps, across)) * PIXEL_STEP;
}

// Where rows of the output follow those of the source, low and wide tiles read and write memory in long runs.
static Tiling choose_tiling(const WarpJob *job) {
    const pyacl_transform *transform = job->coordinates.transform;
    const CoordinateKind *kind = job->coordinates.kind;
    const Region output = {.width = job->output.images.width, .height = job->output.images.height};
    if (!job->in_place || pass_pixel_bytes(job) > LONGEST_LIGHT_PIXEL || transform->kind == PYACL_PLANNED)
        return tile_output(output.width, output.height, kind->tile_width, USUAL_TILE_PIXELS, transform->output_x);
    const bool may_be_flat = kind->is_flat && output.width > kind->tile_width + PIXEL_STEP;
    if (may_be_flat && take_route("warp.flat_tiles", kind->is_flat(transform, output)))
        return tile_output(output.width, output.height, flat_tile_width(output.width), TILE_PIXELS, 0);
    return tile_output(output.width, output.height, kind->tile_width, TILE_PIXELS, transform->output_x);
}

// The source pixels that an output pixel stands for. A map is taken to cover all of the source.
static double source_density(const WarpJob *job) {
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    const double *m = job->coordinates.transform->matrices;
    if (job->coordinates.transform->kind == PYACL_MATRICES)
        return fabs(m[0] * m[4] - m[1] * m[3]) / (m[8] * m[8]);
    return (double)source->width * (double)source->height / ((double)target->width * (double)target->height);
}

static bool reads_sparsely(const WarpJob *job) {
    const bool is_large = job->bytes > 4 * (double)cache_sizes().level2;
    return is_large && (pass_pixel_bytes(job) > 8 || source_density(job) >= 2);
}

static void plan_tiles(WarpJob *job) {
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    const double pixels = (double)target->count * (double)(target->height * target->width);
    const double pixel_bytes = (double)(source->channels * source->item_bytes);
    const double source_bytes = (double)source->height * (double)source->width * pixel_bytes;
    const double output_bytes = pixels * (double)(target->channels * target->item_bytes);
    job->bytes = source_bytes + output_bytes;
    // A call that fits in a core's own cache probably finds its arrays there.
    job->prefetches = take_route("warp.prefetch", job->bytes > (double)cache_sizes().level2);
    job->reads_sparsely = reads_sparsely(job);
    job->tiling = choose_tiling(job);
    const double band_bytes = output_bytes / (double)(target->count * job->tiling.down);
    const bool band_fits = 8 * band_bytes <= (double)cache_sizes().level2; // twice, with its source and maps
    job->prefetches_bands = take_route("warp.prefetch_bands", band_fits || has_flat_tiles(job));
    job->nanoseconds = pixels * (0.3 + 0.05 * job->filter->taps * pixel_bytes);
}

void plan_warp(const pyacl_sampling *call, WarpJob *job) {
    const pyacl_transform *transform = &call->transform;
    job->isa = active_isa();
    job->kernels = &warp_kernels[job->isa];
    job->source = open_source(job->isa, &call->source);
    job->output = call->output;
    job->output.images = tidy_strides(call->output.images);
    job->fill = call->fill;
    job->transparent = call->border_x == PYACL_TRANSPARENT;
    job->filter = filter_for(call->interpolation);
    job->nodata = job->filter->kind == NEAREST_FILTER ? NULL : call->nodata;

    const pyacl_images *source = &job->source.images;
    const bool acl_blend = is_acl(transform) && job->filter->kind != NEAREST_FILTER;
    const bool blends_fill = acl_blend && call->fill[0] != 0; // ACL's weights do not sum to one
    const BorderRule rule_x = rule_for(call->border_x, source->width, job->filter),
                     rule_y = rule_for(call->border_y, source->height, job->filter);
    const int64_t farthest = max_of(transform->source_x + source->width, transform->source_y + source->height);
    job->coordinates = (Coordinates){.kind = kind_of(transform),
                                     .transform = transform,
                                     .kernels = &coordinate_kernels[job->isa],
                                     .precision = precision_for(job, acl_blend),
                                     .rule_x = rule_x,
                                     .rule_y = rule_y,
                                     .far_is_outside = leaves_outside(&rule_x) && leaves_outside(&rule_y) &&
                                                       !blends_fill && farthest < SAFE_SIDE};
    job->passes = plan_passes(&job->source, &job->output, acl_blend ? 1 : MAX_PIXEL_BYTES / source->item_bytes);
    choose_sampler(transform, job);
    job->lane_bytes = lane_bytes_for(job);
    find_boxes(job, blends_fill);
    job->blends_fill_exactly = blends_fill_exactly(job);
    plan_tiles(job);
}
