// Puts the source under a tile where a sampler can read it.
#include "warp/job.h"

Run run_from(int64_t index, int64_t most, const BorderRule *rule) {
    const int64_t first = fold_index(index, rule);
    if (!rule->period && (index < 0 || index >= rule->length))
        return (Run){.first = first, .length = index < 0 ? min_of(-index, most) : most};
    const int64_t step = rule->period ? fold_index(index + 1, rule) - first : 1;
    if (step == -1)
        return (Run){.first = first, .length = min_of(first + 1, most), .direction = -1};
    return (Run){.first = first, .length = step == 1 ? min_of(rule->length - first, most) : 1, .direction = 1};
}

// A run that covers all the indices that [index, index + count) fold to.
static Run folded_range(int64_t index, int64_t count, const BorderRule *rule) {
    int64_t low = rule->length, high = -1;
    for (int64_t done = 0; done < count;) {
        const Run run = run_from(index + done, count - done, rule);
        const int64_t last = run.first + (run.length - 1) * run.direction;
        if (run.first >= 0) {
            low = min_of(low, min_of(run.first, last));
            high = max_of(high, max_of(run.first, last));
        }
        done += run.length;
    }
    return high < 0 ? (Run){0} : (Run){.first = low, .length = high - low + 1, .direction = 1};
}

Region folded_region(const WarpJob *job, Region region) {
    const Run x = folded_range(region.x, region.width, &job->coordinates.rule_x);
    const Run y = folded_range(region.y, region.height, &job->coordinates.rule_y);
    return (Region){.image = region.image, .x = x.first, .y = y.first, .width = x.length, .height = y.length};
}

// Packed pixels of a region of the source.
typedef struct {
    const uint8_t *first;
    ptrdiff_t row_stride;
    Region region;
} Pixels;

// The next tile's source lies about as far from this one's as this one's does from the last's.
static void foresee_next(const Source *source, Region region, FootprintScratch *scratch) {
    Region next = region;
    next.x += region.x - scratch->last_fetched.x;
    next.y += region.y - scratch->last_fetched.y;
    scratch->last_fetched = region;
    if (next.x != region.x || next.y != region.y)
        foresee_fetch(source, next);
}

static Pixels fetch(const WarpJob *job, const Pass *pass, Region region, FootprintScratch *scratch, CopyScratch *copy) {
    const Source *source = &pass->channels.source;
    Pixels pixels = {.first = scratch->fetched, .row_stride = footprint_pitch(job, region.width), .region = region};
    if (!region.width || !region.height)
        return pixels;
    const Region wider = cheapest_around(source, region);
    pyacl_images fetched = packed_like(crop(&source->images, wider), scratch->fetched, false);
    fetched.pixel_stride = pass_pixel_bytes(job); // the last pass may have fewer channels
    fetched.row_stride = pixels.row_stride;
    fetch_region(source, wider, &fetched, copy);
    if (job->prefetches)
        foresee_next(source, region, scratch);
    pixels.first += (region.x - wider.x) * fetched.pixel_stride;
    return pixels;
}

static Pixels whole_image(const pyacl_images *source, ptrdiff_t image) {
    return (Pixels){.first = pixel_address(source, image, 0, 0),
                    .row_stride = source->row_stride,
                    .region = {.width = source->width, .height = source->height}};
}

// Writes the columns of `wanted` to some rows, whose source begins at column `first_column`.
static void pad_rows(const WarpJob *job, PaddedRows rows, Region wanted, int64_t first_column, const uint8_t *fill) {
    for (int64_t done = 0; done < wanted.width;) {
        const Run run = run_from(wanted.x + done, wanted.width - done, &job->coordinates.rule_x);
        if (run.first < 0)
            job->kernels->fill_columns(&rows, run.length, fill);
        else
            job->kernels->copy_columns(&rows, run.length, run.first - first_column, run.direction);
        rows.dst += run.length * rows.pixel_bytes;
        done += run.length;
    }
}

static void pad(const WarpJob *job, const Pass *pass, const TilePlan *plan, Pixels pixels, uint8_t *buffer) {
    const Region wanted = plan->region;
    const ptrdiff_t bytes = plan->pixel_stride;
    uint8_t fill[MAX_PIXEL_BYTES];
    copy_small(fill, pass->fill, bytes_of(pass->pixel));
    repeat_pixel(fill, fill, bytes, ceil_div(PADDING_STEP, bytes));
    for (int64_t done = 0; done < wanted.height;) {
        const Run run = run_from(wanted.y + done, wanted.height - done, &job->coordinates.rule_y);
        const PaddedRows rows = {
            .src = run.first < 0 ? NULL : pixels.first + (run.first - pixels.region.y) * pixels.row_stride,
            .dst = buffer + done * plan->row_stride,
            .src_stride = run.direction * pixels.row_stride,
            .dst_stride = plan->row_stride,
            .count = run.length,
            .src_bytes = pixels.region.width * bytes,
            .pixel_bytes = bytes};
        if (run.first < 0)
            job->kernels->fill_columns(&rows, wanted.width, fill);
        else
            pad_rows(job, rows, wanted, pixels.region.x, fill);
        done += run.length;
    }
}

const uint8_t *present_footprint(const WarpJob *job, const Pass *pass, const TilePlan *plan, FootprintScratch *scratch,
                                 CopyScratch *copy) {
    const pyacl_images *source = &pass->channels.source.images;
    const Region *region = &plan->region;
    if (plan->kind == LENT_FOOTPRINT) {
        note_route("warp.lent");
        return pixel_address(source, region->image, region->x, region->y);
    }
    if (plan->kind == FETCHED_FOOTPRINT) {
        note_route("warp.fetched");
        return fetch(job, pass, *region, scratch, copy).first;
    }
    if (pads_in_place(job))
        pad(job, pass, plan, whole_image(source, region->image), scratch->padded);
    else
        pad(job, pass, plan, fetch(job, pass, folded_region(job, *region), scratch, copy), scratch->padded);
    return scratch->padded;
}
