// Decides how each pixel of a tile meets the border. There are three mechanisms: a padded footprint under the whole
// tile, a patch of taps for single pixels, and the fill for pixels that have no tap in the source.
#include "warp/job.h"

// Rough costs, in moves of a PADDING_STEP.
enum {
    PATCH_SETUP_PER_TAP = 600, // patching any pixel of a tile at all
    FOLDING_PER_TAP = 6,       // a pixel whose taps are folded
    FILLING = 2,               // a pixel that is most likely filled
};

INLINE bool padding_pays(const WarpJob *job, const Positions *positions, Box sampled, Region padded) {
    const Box all = box_of(positions);
    const int taps = job->filter->taps;
    const bool fills = contains(job->distinct, job->reaching);
    const double share_beyond = 1 - (double)area_of(sampled) / (double)area_of(all);
    const double patching_cost =
        PATCH_SETUP_PER_TAP * taps + share_beyond * positions->count * (fills ? FILLING : FOLDING_PER_TAP * taps);
    const ptrdiff_t padding_cost = pitch_of_copy(padded.width * pass_pixel_bytes(job)) / PADDING_STEP * padded.height;
    return (double)padding_cost < patching_cost;
}

INLINE bool can_pad(const WarpJob *job, Region padded) {
    return !job->transparent && copy_fits(job, padded) &&
           (pads_in_place(job) || copy_fits(job, folded_region(job, padded)));
}

// Offsets have 32 bits.
INLINE bool can_address(const pyacl_images *source, Region region) {
    return region.width * magnitude(source->pixel_stride) + region.height * magnitude(source->row_stride) <= INT32_MAX;
}

INLINE void plan_footprint(const WarpJob *job, FootprintKind kind, ptrdiff_t image, Box cells, TilePlan *plan) {
    const Region region = under_cells(job, image, cells);
    const bool lent = kind == LENT_FOOTPRINT;
    plan->kind = kind;
    plan->cells = cells;
    plan->region = region;
    plan->pixel_stride = lent ? job->source.images.pixel_stride : pass_pixel_bytes(job);
    plan->row_stride = lent ? job->source.images.row_stride : footprint_pitch(job, region.width);
}

// The cells whose taps, and what is over-read with them, can all be read from one footprint without padding.
INLINE Box inside_cells(const WarpJob *job, Box all) {
    Box cells = overlap(all, job->inside);
    if (cells.y1 > job->last_safe_y)
        cells.x1 = min_of(cells.x1, job->last_safe_x);
    if (is_empty(cells) || route_wish("warp.patch") == ROUTE_FORCED)
        return NO_CELLS;
    const Region region = under_cells(job, 0, cells);
    return (job->in_place ? can_address(&job->source.images, region) : copy_fits(job, region)) ? cells : NO_CELLS;
}

// The part of `all` that is nearest to `box`. Unlike their overlap, it is never empty.
INLINE Box nearest_part(Box all, Box box) {
    return (Box){.x0 = clamp(box.x0, all.x0, all.x1),
                 .y0 = clamp(box.y0, all.y0, all.y1),
                 .x1 = clamp(box.x1, all.x0, all.x1),
                 .y1 = clamp(box.y1, all.y0, all.y1)};
}

void classify(const WarpJob *job, ptrdiff_t image, const Positions *positions, TilePlan *plan) {
    if (positions->wide_x) {
        plan->kind = NO_FOOTPRINT;
        plan->has_leftovers = true;
        return;
    }
    const Box all = box_of(positions), inside = inside_cells(job, all);
    const Box distinct = nearest_part(all, job->distinct);
    const bool inside_serves = contains(inside, distinct);
    if (!inside_serves || route_wish("warp.padded") == ROUTE_FORCED) {
        const Region padded = under_cells(job, image, distinct);
        if (can_pad(job, padded) && take_route("warp.padded", padding_pays(job, positions, inside, padded))) {
            // The fraction of a saturated cell may be NaN.
            const bool may_be_nan = job->coordinates.precision >= FLOAT_FRACTION && is_saturated(positions->bounds);
            const bool blends_wrongly = !job->blends_fill_exactly || may_be_nan;
            plan_footprint(job, PADDED_FOOTPRINT, image, distinct, plan);
            plan->has_leftovers = positions->holes || (blends_wrongly && !contains(job->reaching, all));
            return;
        }
    }
    const FootprintKind kind = job->in_place ? LENT_FOOTPRINT : FETCHED_FOOTPRINT;
    plan_footprint(job, is_empty(inside) ? NO_FOOTPRINT : kind, image, inside, plan);
    plan->has_leftovers = positions->holes || !inside_serves;
}

void find_leftovers(const WarpJob *job, const TilePlan *plan, const Positions *positions, Leftovers *leftovers) {
    PixelSet reaching, sampled = {0};
    mark_within(&job->coordinates, positions, job->reaching, &reaching);
    if (plan->kind == PADDED_FOOTPRINT)
        sampled = reaching;
    else if (plan->kind != NO_FOOTPRINT)
        mark_within(&job->coordinates, positions, plan->cells, &sampled);
    for (int word = 0; 32 * word < positions->count; word++) {
        const uint32_t present = first_bits(positions->count - 32 * word);
        const uint32_t reads = reaching.words[word] & ~(positions->holes ? positions->holes->words[word] : 0);
        leftovers->patched.words[word] = present & reads & ~sampled.words[word];
        leftovers->filled.words[word] = present & ~reads;
    }
}
