// Halves each block of the output until one spread serves all of its pixels, and decides how it is sampled.
#include "warp/antialias/antialias.h"

// Shrinks below this are not worth a blur.
#define SLIGHTEST_SHRINK 1.01
// A corner's spread may be this many times the centre's, or that much less, in any direction. It keeps every radius
// within a fifth of the right one, which is about as far as the bounds on stripes allow.
#define SPREAD_TOLERANCE 1.4
// Around the source, a spread longer than this grows rounder, which lets it be read from a smaller level, and its
// blocks be larger. It is more than 32, the longest for which the bounds hold, with that tolerance.
#define LONGEST_EXACT_SHRINK 40.0
#define LOOSE_TOLERANCE 4.0
// A level serves a shrink of this many of its own pixels, or more.
#define LEAST_SHRINK_ON_LEVEL 1.25
// Blocks this small may read the source itself wherever they reach it.
enum { SMALL_BLOCK_PIXELS = 64 };

INLINE bool has_perspective(const double m[9]) { return m[6] != 0 || m[7] != 0; }

bool may_shrink(const double m[9]) {
    return has_perspective(m) || (m[8] != 0 && shrinks_of(spread_at(m, 0, 0)).major > SLIGHTEST_SHRINK);
}

void sample_serially(const pyacl_sampling *call, Workspace *work) {
    WarpJob job;
    plan_warp(call, &job);
    run_warp(&job, 0, job.tiling.down * job.tiling.across, work->engine);
}

// ---- Where a block lies

// What a block's corners say of it.
typedef struct {
    Region whole, shown; // the second is the part that lies in the output
    int corners_in_front, corners_behind;
    bool has_outline;
    Outline outline;
    Spread corners[4];
    double least_major, largest_major; // of the corners' shrinks
    bool misses_x, misses_y;           // its blur does not reach the source's columns, or rows
} Block;

// How far a blur and its interpolation reach, at most.
INLINE double reach_of(double major) { return 2 * least(major, LONGEST_RADIUS) + MAX_LANCZOS_TAPS; }

// For a block that may meet the horizon: whether |coordinate - middle| > distance at every pixel.
static bool stays_clear(const double *row, const double *depths, Region block, double middle, double distance) {
    Interval lead = {.low = INFINITY, .high = -INFINITY};
    double deepest = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double u = corner_u(block, corner), v = corner_v(block, corner), depth = row_at(depths, u, v);
        const double value = row_at(row, u, v) - middle * depth;
        lead = (Interval){.low = least(lead.low, value), .high = most(lead.high, value)};
        deepest = most(deepest, fabs(depth));
    }
    return most(lead.low, -lead.high) > distance * deepest;
}

static void survey(const pyacl_sampling *call, Block *block) {
    const double *m = call->transform.matrices;
    block->corners_in_front = block->corners_behind = 0;
    block->least_major = INFINITY;
    block->largest_major = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double u = corner_u(block->whole, corner), v = corner_v(block->whole, corner);
        block->corners_in_front += row_at(m + 6, u, v) > 0;
        block->corners_behind += row_at(m + 6, u, v) < 0;
        block->corners[corner] = spread_at(m, u, v);
        const double major = shrinks_of(block->corners[corner]).major;
        block->least_major = least(block->least_major, major);
        block->largest_major = most(block->largest_major, major);
    }
    const Outline *outline = &block->outline;
    const double last_x = (double)(call->source.images.width - 1), last_y = (double)(call->source.images.height - 1);
    block->has_outline = outline_of(m, block->whole, &block->outline);
    if (block->has_outline) {
        const double reach = reach_of(block->largest_major);
        block->misses_x = outline->high_x < -reach || outline->low_x > last_x + reach;
        block->misses_y = outline->high_y < -reach || outline->low_y > last_y + reach;
    } else {
        const double reach = reach_of(LONGEST_RADIUS);
        block->misses_x = stays_clear(m, m + 6, block->whole, last_x / 2, last_x / 2 + reach);
        block->misses_y = stays_clear(m + 3, m + 6, block->whole, last_y / 2, last_y / 2 + reach);
    }
}

// Whether all that the block's outline, widened by `margin`, covers lies in the source.
static bool lies_inside(const pyacl_sampling *call, const Block *block, double margin) {
    const Outline *outline = &block->outline;
    return block->has_outline && outline->low_x >= margin && outline->low_y >= margin &&
           outline->high_x <= (double)(call->source.images.width - 1) - margin &&
           outline->high_y <= (double)(call->source.images.height - 1) - margin;
}

static bool is_all_fill(const pyacl_sampling *call, const Block *block) {
    const bool is_hidden = !block->corners_in_front && (call->transform.front_only || !block->corners_behind);
    return is_hidden || (block->misses_x && ends_in_fill(call->border_x)) ||
           (block->misses_y && ends_in_fill(call->border_y));
}

// ---- The cutoff border

// Gives the fill to the pixels of a written block that nearest would read outside the source for.
static void cut_off_block(const pyacl_sampling *call, const Block *block, Workspace *work) {
    static const uint8_t one = 1, zero = 0;
    const Region shown = block->shown;
    if ((call->border_x != PYACL_CUTOFF && call->border_y != PYACL_CUTOFF) || lies_inside(call, block, 0))
        return;
    const pyacl_images *source = &call->source.images,
                       kept = dense_image(work->probed, shown.width, shown.height, 1, PYACL_U8);
    sample_serially(&(pyacl_sampling){.source = flat_source(source, 1, &one, PYACL_U8),
                                      .transform = call_for_block(call, shown).transform,
                                      .interpolation = PYACL_NEAREST,
                                      .border_x = call->border_x == PYACL_CUTOFF ? PYACL_CONSTANT : PYACL_EDGE,
                                      .border_y = call->border_y == PYACL_CUTOFF ? PYACL_CONSTANT : PYACL_EDGE,
                                      .fill = &zero,
                                      .output = {.images = kept}},
                    work);
    pyacl_images fill = dense_image(work->sums[VALUES], shown.width, 1, source->channels, source->type);
    repeat_pixel(fill.data, call->fill, fill.pixel_stride, shown.width);
    for (ptrdiff_t y = 0; y < shown.height; y++) {
        const uint8_t *row = pixel_address(&kept, 0, 0, y), *end = row + shown.width;
        for (const uint8_t *cut = memchr(row, 0, (size_t)shown.width); cut; cut = memchr(cut, 0, (size_t)(end - cut))) {
            const uint8_t *next_kept = memchr(cut, 1, (size_t)(end - cut));
            fill.width = (next_kept ? next_kept : end) - cut;
            const Region run = {.x = shown.x + (cut - row), .y = shown.y + y, .width = fill.width, .height = 1};
            write_block(work->isa, &fill, true, &call->output, run, work->engine);
            cut += fill.width;
        }
    }
}

// ---- Sampling a block

static void sample_plainly(const pyacl_sampling *call, Region shown, Workspace *work) {
    const pyacl_sampling part = call_for_block(call, shown);
    sample_serially(&part, work);
}

INLINE double level_shrink(int k) { return LEAST_SHRINK_ON_LEVEL * (double)((int64_t)1 << k); }

// Where a pixel spreads over more than the whole source, the last level is all there is to see.
static void sample_last_level(const pyacl_sampling *call, const Block *block, Workspace *work) {
    double m[9];
    const pyacl_sampling reduced = call_on_level(call, work->levels.last, m, work);
    sample_plainly(&reduced, block->shown, work);
    cut_off_block(call, block, work);
}

static void sample_with_spread(const pyacl_sampling *call, const Block *block, Spread spread, Workspace *work) {
    const Levels *levels = &work->levels;
    const double minor = shrinks_of(spread).minor;
    pyacl_sampling blurred = *call;
    double m[9];
    if ((block->misses_x || block->misses_y) && minor >= level_shrink(levels->first)) {
        int k = levels->first;
        while (k < levels->last && minor >= level_shrink(k + 1))
            k++;
        blurred = call_on_level(call, k, m, work);
        spread = spread_on_level(call, k, spread);
    }
    if (call->border_x == PYACL_TRANSPARENT && lies_inside(call, block, reach_of(block->largest_major)))
        blurred.border_x = blurred.border_y = PYACL_CONSTANT;
    Blur blur;
    plan_blur(limited(spread, LONGEST_RADIUS), &blur);
    sample_blurred(&blurred, &blur, block->shown, work);
    cut_off_block(call, block, work);
}

// The spread that a pixel of this block is to get.
static Spread wanted_spread(const Block *block, Spread spread) {
    const Shrinks given = shrinks_of(spread);
    if (!(block->misses_x || block->misses_y) || given.major <= LONGEST_EXACT_SHRINK)
        return limited(spread, LONGEST_RADIUS);
    const double roundness = least((given.major - LONGEST_EXACT_SHRINK) / (LONGEST_RADIUS - LONGEST_EXACT_SHRINK), 1);
    const double minor = most(most(given.minor, roundness * given.major), 1);
    return with_shrinks(spread, (Shrinks){.major = given.major, .minor = minor});
}

// Whether most of a block lies around the source, where a level would serve it if it were smaller.
static bool strays(const pyacl_sampling *call, const Block *block, Spread spread, const Levels *levels) {
    const Outline *outline = &block->outline;
    const double margin = reach_of(block->largest_major);
    const bool strays_x = outline->high_x - outline->low_x > 2 * ((double)call->source.images.width + margin);
    const bool strays_y = outline->high_y - outline->low_y > 2 * ((double)call->source.images.height + margin);
    return !block->misses_x && !block->misses_y && block->whole.width * block->whole.height > SMALL_BLOCK_PIXELS &&
           ((strays_x && !ends_in_fill(call->border_x)) || (strays_y && !ends_in_fill(call->border_y))) &&
           shrinks_of(spread).minor >= level_shrink(levels->first);
}

typedef enum { SAMPLED, HALVE_WIDTH, HALVE_HEIGHT } Verdict;

// Halves the side along which more changes, or else the longer.
static Verdict halving(Region block, double change_across, double change_down) {
    const bool across = change_across == change_down ? block.width > block.height : change_across > change_down;
    return block.height == 1 || (across && block.width > 1) ? HALVE_WIDTH : HALVE_HEIGHT;
}

static Verdict try_with_outline(const pyacl_sampling *call, const Block *block, Workspace *work) {
    const double *m = call->transform.matrices;
    const Region whole = block->whole;
    const double u = (corner_u(whole, 0) + corner_u(whole, 2)) / 2, v = (corner_v(whole, 0) + corner_v(whole, 2)) / 2;
    const Spread centre = wanted_spread(block, spread_at(m, u, v));
    if (has_perspective(m) && whole.width * whole.height > 1) {
        const bool is_loose = block->least_major > LONGEST_EXACT_SHRINK;
        Spread corners[4];
        double worst = 0;
        for (int corner = 0; corner < 4; corner++) {
            corners[corner] = wanted_spread(block, block->corners[corner]);
            worst = most(worst, mismatch(corners[corner], centre));
        }
        if (worst > (is_loose ? LOOSE_TOLERANCE : SPREAD_TOLERANCE))
            return halving(whole, mismatch(corners[0], corners[1]) + mismatch(corners[3], corners[2]),
                           mismatch(corners[0], corners[3]) + mismatch(corners[1], corners[2]));
    }
    if (strays(call, block, centre, &work->levels))
        return halving(whole, 0, 0);
    // Every block with a pixel that does not shrink is plain. None of its pixels then shrinks by as much as the square
    // root of 2, which it takes for the source to hold stripes of a cycle per output pixel.
    const double major = shrinks_of(centre).major;
    if (has_perspective(m) && major * major <= SPREAD_TOLERANCE * SLIGHTEST_SHRINK)
        sample_plainly(call, block->shown, work);
    else
        sample_with_spread(call, block, centre, work);
    return SAMPLED;
}

static Verdict try_block(const pyacl_sampling *call, Block *block, Workspace *work) {
    const double *m = call->transform.matrices;
    survey(call, block);
    const Region whole = block->whole;
    const bool meets_horizon = block->corners_in_front != 4 && block->corners_behind != 4;
    const bool is_beyond_detail = (block->misses_x || block->misses_y) &&
                                  block->least_major >= most(LONGEST_RADIUS, level_shrink(work->levels.last));
    if (is_all_fill(call, block))
        sample_plainly(call, block->shown, work);
    else if (is_beyond_detail)
        sample_last_level(call, block, work);
    else if (block->has_outline)
        return try_with_outline(call, block, work);
    else if (meets_horizon)
        return halving(whole, fabs(m[6]) * (double)(whole.width - 1), fabs(m[7]) * (double)(whole.height - 1));
    else if (whole.width * whole.height > SMALL_BLOCK_PIXELS)
        return halving(whole, 0, 0);
    else // its coordinates are too large to be precise
        sample_plainly(call, block->shown, work);
    return SAMPLED;
}

void sample_block(const pyacl_sampling *call, Region whole, Workspace *work) {
    Block block;
    block.whole = block.shown = whole;
    block.shown.width = min_of(whole.width, call->output.images.width - whole.x);
    block.shown.height = min_of(whole.height, call->output.images.height - whole.y);
    if (block.shown.width <= 0 || block.shown.height <= 0)
        return;
    const Verdict verdict = try_block(call, &block, work);
    if (verdict == SAMPLED)
        return;
    Region first = whole, second = whole;
    if (verdict == HALVE_WIDTH) {
        first.width = second.width = whole.width / 2;
        second.x += first.width;
    } else {
        first.height = second.height = whole.height / 2;
        second.y += first.height;
    }
    sample_block(call, first, work);
    sample_block(call, second, work);
}
