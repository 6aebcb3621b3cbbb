// Blurs the source under an outline, a band of rows at a time: first down, from where the source lies or from a staged
// copy, and then across, in place.
#include "convert/convert.h"
#include "warp/antialias/antialias.h"

enum {
    BAND_ROWS = 8,     // few enough to follow a slanted outline, and enough that staged bands overlap little
    SPARE_COLUMNS = 4, // on the right, so that no sampler has to mind its over-read
};

INLINE ptrdiff_t pixel_bytes_of(const BlurRun *run) {
    return run->call->source.images.channels * type_bytes(run->type);
}

// How far from an outline its probes' taps reach, with a pixel for rounding: in columns, and in blurred rows.
INLINE double tap_reach(const BlurRun *run) { return filter_for(run->call->interpolation)->taps / 2 + 1; }
INLINE double reach_x(const BlurRun *run) { return run->blur->along.reach * fabs(run->blur->probe_x) + tap_reach(run); }
INLINE double reach_y(const BlurRun *run) {
    return run->blur->along.reach * fabs(run->blur->probe_y) / run->blur->row_step + tap_reach(run);
}

INLINE bool repeats(pyacl_border border) { return border_rule(border, 1).period != 0; }

Region blurred_region(const BlurRun *run, const Outline *outline) {
    const pyacl_sampling *call = run->call;
    const Blur *blur = run->blur;
    Box box = {.x0 = (int64_t)(outline->low_x - reach_x(run)) - 1,
               .y0 = (int64_t)(outline->low_y / blur->row_step - reach_y(run)) - 1,
               .x1 = (int64_t)(outline->high_x + reach_x(run)) + 1 + SPARE_COLUMNS,
               .y1 = (int64_t)(outline->high_y / blur->row_step + reach_y(run)) + 1};
    // Beyond a border that does not repeat, all is alike from where the blur no longer reaches the source.
    if (!repeats(call->border_x)) {
        const int64_t first = -blur->across.reach - 1, last = call->source.images.width + blur->across.reach;
        box.x0 = clamp(box.x0, first, last);
        box.x1 = clamp(box.x1, first, last);
    }
    if (!repeats(call->border_y)) {
        const int64_t first = -ceil_div(blur->down.reach + 1, blur->row_step);
        const int64_t last = ceil_div(call->source.images.height + blur->down.reach, blur->row_step);
        box.y0 = clamp(box.y0, first, last);
        box.y1 = clamp(box.y1, first, last);
    }
    return (Region){.x = box.x0, .y = box.y0, .width = box.x1 - box.x0 + 1, .height = box.y1 - box.y0 + 1};
}

bool sees_only_fill(const BlurRun *run, const Outline *outline, pyacl_border border_x, pyacl_border border_y) {
    const pyacl_images *source = &run->call->source.images;
    const double x = reach_x(run) + run->blur->across.reach;
    const double y = reach_y(run) * run->blur->row_step + run->blur->down.reach;
    return (ends_in_fill(border_x) && (outline->high_x < -x || outline->low_x > (double)source->width + x)) ||
           (ends_in_fill(border_y) && (outline->high_y < -y || outline->low_y > (double)source->height + y));
}

// A row first holds the taps of the blur across. An odd number of lines spreads the rows over the cache's sets.
static ptrdiff_t pitch_of(const BlurRun *run, Region region) {
    const ptrdiff_t row_bytes = (region.width + 2 * run->blur->across.reach) * pixel_bytes_of(run) + SMOOTHING_RUN_ON;
    return (ceil_div(row_bytes, CACHE_LINE) | 1) * CACHE_LINE;
}

bool blurred_fits(const BlurRun *run, Region region) { return region.height <= BLURRED_BYTES / pitch_of(run, region); }

// ---- Staging

INLINE bool lies_within(Region region, const pyacl_images *source) {
    return region.x >= 0 && region.y >= 0 && region.x + region.width <= source->width &&
           region.y + region.height <= source->height;
}

// A shift by whole pixels takes a region through the borders.
static void fetch_with_borders(const pyacl_sampling *call, Region region, const pyacl_images *buffer, Workspace *work) {
    if (lies_within(region, &call->source.images)) {
        const Source source = open_source(work->isa, &call->source);
        fetch_region(&source, region, buffer, work->engine);
        return;
    }
    const double shift[9] = {1, 0, (double)region.x, 0, 1, (double)region.y, 0, 0, 1};
    sample_serially(&(pyacl_sampling){.source = call->source,
                                      .transform = {.kind = PYACL_MATRICES, .matrices = shift},
                                      .interpolation = PYACL_NEAREST,
                                      .border_x = call->border_x,
                                      .border_y = call->border_y,
                                      .fill = call->fill,
                                      .output = {.images = *buffer}},
                    work);
}

INLINE void leave_out(uint8_t *values, ptrdiff_t count, pyacl_type type, double nodata, Quantity quantity) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const double value = load_number(values + i * type_bytes(type), type);
        const bool missing = isnan(nodata) ? isnan(value) : value == nodata;
        store_number(values + i * type_bytes(type), type, missing ? 0 : quantity == VALUES ? value : 1);
    }
}

static pyacl_images stage(const BlurRun *run, Region region, Workspace *work) {
    const pyacl_sampling *call = run->call;
    const pyacl_images *source = &call->source.images;
    const bool casts = source->type != run->type;
    const ptrdiff_t count = region.width * region.height * source->channels;
    const pyacl_images staged = dense_image(work->staged, region.width, region.height, source->channels, run->type);
    const pyacl_images fetched =
        casts ? dense_image(work->fetched, region.width, region.height, source->channels, source->type) : staged;
    fetch_with_borders(call, region, &fetched, work);
    if (casts)
        convert_kernels[work->isa].cast(&(Cast){
            .src = fetched.data, .dst = staged.data, .values = count, .src_type = fetched.type, .dst_type = run->type});
    if (call->nodata && run->type == PYACL_F32)
        leave_out(staged.data, count, PYACL_F32, load_number(call->nodata, source->type), run->quantity);
    else if (call->nodata)
        leave_out(staged.data, count, PYACL_F64, load_number(call->nodata, source->type), run->quantity);
    return staged;
}

// Whether the kernel can read a region where it lies, and run on beyond its rows.
static bool can_read_in_place(const BlurRun *run, Region region, Isa isa) {
    const Source source = open_source(isa, &run->call->source);
    region.width += ceil_div(SMOOTHING_RUN_ON, pixel_bytes_of(run));
    return source.lends && source.images.type == run->type && !run->call->nodata && has_packed_pixels(&source.images) &&
           lies_within(region, &source.images);
}

// ---- Blurring

// Blurs `taps` down into the rows of `band`.
static void blur_down(const BlurRun *run, const pyacl_images *taps, const pyacl_images *band, Isa isa) {
    smoothers[isa](&(Smoothing){.src = taps->data,
                                .dst = band->data,
                                .step = taps->row_stride,
                                .row_bytes = taps->width * band->pixel_stride,
                                .rows = band->height,
                                .src_stride = run->blur->row_step * taps->row_stride,
                                .dst_stride = band->row_stride,
                                .type = run->type,
                                .tent = &run->blur->down});
}

// `place` is the region of the blurred source that `band` is to hold.
static void blur_band(const BlurRun *run, Region place, const pyacl_images *band, Workspace *work) {
    const Blur *blur = run->blur;
    const Region taps = {.x = place.x - blur->across.reach,
                         .y = place.y * blur->row_step - blur->down.reach,
                         .width = place.width + 2 * blur->across.reach,
                         .height = (place.height - 1) * blur->row_step + 2 * blur->down.reach + 1};
    if (can_read_in_place(run, taps, work->isa) && take_route("warp.blur_in_place", true)) {
        const pyacl_images lent = crop(&run->call->source.images, taps);
        blur_down(run, &lent, band, work->isa);
    } else {
        const ptrdiff_t widest = STAGED_BYTES / (taps.height * band->pixel_stride);
        for (ptrdiff_t x = 0; x < taps.width; x += widest) {
            const Region strip = {
                .x = taps.x + x, .y = taps.y, .width = min_of(widest, taps.width - x), .height = taps.height};
            const pyacl_images staged = stage(run, strip, work);
            const pyacl_images part = crop(band, (Region){.x = x, .width = strip.width, .height = band->height});
            blur_down(run, &staged, &part, work->isa);
        }
    }
    if (blur->across.reach)
        smoothers[work->isa](&(Smoothing){.src = band->data,
                                          .dst = band->data,
                                          .step = band->pixel_stride,
                                          .row_bytes = band->width * band->pixel_stride,
                                          .rows = band->height,
                                          .src_stride = band->row_stride,
                                          .dst_stride = band->row_stride,
                                          .type = run->type,
                                          .tent = &blur->across});
}

// The columns that are read in some rows of the region, counted from its corner. Its first and last rows and columns
// also serve all that lies beyond them.
static Region read_part(const BlurRun *run, const Outline *outline, Region region, ptrdiff_t y, ptrdiff_t height) {
    const double step = run->blur->row_step, top = (double)(region.y + y), bottom = top + (double)(height - 1);
    const Interval rows = {.low = y == 0 ? -INFINITY : (top - reach_y(run)) * step,
                           .high = y + height == region.height ? INFINITY : (bottom + reach_y(run)) * step};
    const Interval width = width_within(outline, rows);
    if (width.low > width.high)
        return (Region){0};
    const int64_t first = clamp((int64_t)(width.low - reach_x(run) - (double)region.x), 0, region.width - 1);
    const int64_t last = clamp((int64_t)(width.high + reach_x(run) - (double)region.x), 0, region.width - 1);
    return (Region){.x = first, .y = y, .width = last - first + 1, .height = height};
}

pyacl_images make_blurred(const BlurRun *run, const Outline *outline, Region region, Workspace *work) {
    assert(blurred_fits(run, region));
    pyacl_images blurred =
        dense_image(work->blurred, region.width, region.height, run->call->source.images.channels, run->type);
    blurred.row_stride = pitch_of(run, region);
    for (ptrdiff_t y = 0; y < region.height; y += BAND_ROWS) {
        Region part = read_part(run, outline, region, y, min_of(BAND_ROWS, region.height - y));
        if (!part.width)
            continue;
        const pyacl_images band = crop(&blurred, part);
        part.x += region.x;
        part.y += region.y;
        blur_band(run, part, &band, work);
    }
    return blurred;
}
