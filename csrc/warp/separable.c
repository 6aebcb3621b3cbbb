// Drives the kernels of separable.h over the interior of a warp.
#include "base/pool.h"
#include "warp/columns.h"
#include "warp/shortcuts.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    STRIP_BYTES = 128 << 10, // of a row that has been blended across; a wider interior is cut into strips
    BAND_ROWS = 16,          // a thread's least share, which bounds the source rows that two threads both blend
    LONGEST_PIXEL = 24,      // bytes; a longer one fills the vectors of a deep sampler, which needs no table
    FEWEST_ROWS = 48,        // over which building a table pays
};

typedef struct {
    WriterScratch writer;
    int64_t source_rows[MAX_TAPS]; // that `blended` holds; row y has slot y % taps
    LINE_ALIGNED uint8_t blended[(MAX_TAPS + 1) * (STRIP_BYTES + 2 * CACHE_LINE)]; // and then a row of results
} Scratch;

_Static_assert(sizeof(Scratch) <= SCRATCH_BYTES, "a strip must fit a thread's scratch");

typedef struct {
    const WarpJob *job;
    Region place;       // in the output
    AxisPositions rows; // from the place's first
    ColumnTable table;
    ptrdiff_t bands, pitch; // of the scratch's rows
    atomic_bool *needs_samplers;
} Strip;

static uint8_t *scratch_row(const Strip *strip, int64_t slot, Scratch *scratch) {
    return scratch->blended + slot * strip->pitch;
}

// The samplers scale taps that could overshoot to infinity, which a blend of whole rows cannot.
static bool may_have_overshot(const Strip *strip, const pyacl_images *source, ptrdiff_t image, int64_t first_row) {
    if (!strip->job->filter->has_negative_lobes || source->type == PYACL_F16)
        return false;
    for (int k = 0; k < strip->job->filter->taps; k++)
        if (strip->job->kernels->separable.may_overshoot(pixel_address(source, image, 0, first_row + k),
                                                         source->width * source->channels, is_single(source->type)))
            return true;
    return false;
}

static void make_row(const Strip *strip, const pyacl_images *source, ptrdiff_t image, ptrdiff_t y, uint8_t *dst,
                     Scratch *scratch) {
    const SeparableKernels *kernels = &strip->job->kernels->separable;
    const int taps = strip->job->filter->taps;
    const int64_t first_row = strip->rows.cells[y] - taps_before(taps);
    if (taps == 1) {
        kernels->pick_row(&strip->table, pixel_address(source, image, 0, first_row), dst);
        return;
    }
    RowsDown down = {.fraction = strip->rows.fractions[y]};
    for (int64_t row = first_row; row < first_row + taps; row++) {
        const int64_t slot = row & (taps - 1);
        uint8_t *blended = scratch_row(strip, slot, scratch);
        if (scratch->source_rows[slot] != row)
            kernels->blend_across(&strip->table, pixel_address(source, image, 0, row), blended);
        scratch->source_rows[slot] = row;
        down.rows[row - first_row] = blended;
    }
    const bool finite = kernels->blend_down(&strip->table, &down, dst);
    if (!finite && may_have_overshot(strip, source, image, first_row))
        atomic_store(strip->needs_samplers, true);
}

static void run_rows(const Strip *strip, const ChannelPass *pass, ptrdiff_t image, ptrdiff_t top, ptrdiff_t bottom,
                     Scratch *scratch) {
    const pyacl_images *source = &pass->source.images, *target = &pass->output.images;
    const bool direct = stores_plainly(&pass->output) && has_packed_pixels(target);
    const Region row = {.width = strip->place.width, .height = 1};
    const pyacl_images buffer = packed_like(crop(source, row), scratch_row(strip, MAX_TAPS, scratch), false);
    memset(scratch->source_rows, -1, sizeof scratch->source_rows);
    for (ptrdiff_t y = top; y < bottom; y++) {
        const Region place = {
            .image = image, .x = strip->place.x, .y = strip->place.y + y, .width = row.width, .height = 1};
        make_row(strip, source, image, y, direct ? pixel_address(target, image, place.x, place.y) : buffer.data,
                 scratch);
        if (!direct)
            write_block(strip->job->isa, &buffer, true, &pass->output, place, &scratch->writer);
    }
}

// Bands are numbered by image, then by pass, then from the top.
static void run_bands(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Strip *strip = argument;
    const WarpJob *job = strip->job;
    while (begin < end) {
        const ptrdiff_t plane = begin / strip->bands, band = begin % strip->bands,
                        count = min_of(end - begin, strip->bands - band);
        ChannelPass pass;
        begin_pass(job->passes, plane % job->passes.count, &job->source, &job->output, &pass);
        run_rows(strip, &pass, plane / job->passes.count, band * BAND_ROWS,
                 min_of((band + count) * BAND_ROWS, strip->place.height), scratch);
        begin += count;
    }
}

// ---- Planning

typedef struct {
    const WarpJob *job;
    AxisPositions columns, rows;
} Axes;

static double fraction_of(const Positions *positions, Precision precision, int pixel, bool y_axis) {
    const Fractions *fractions = &positions->fractions;
    switch (precision) {
    case NO_FRACTION: return 0;
    case FIXED_FRACTION: return fractions->fixed[pixel] >> 16 * y_axis & 0xFFFF;
    case FLOAT_FRACTION: return y_axis ? fractions->float_y[pixel] : fractions->float_x[pixel];
    default: return y_axis ? fractions->double_y[pixel] : fractions->double_x[pixel];
    }
}

// Locates the output's first row (item 0) or its first column (item 1), just as tiles would be.
static void locate_axes(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Axes *axes = argument;
    const Coordinates *coordinates = &axes->job->coordinates;
    const pyacl_images *target = &axes->job->output.images;
    begin_locating(scratch);
    for (ptrdiff_t item = begin; item < end; item++) {
        const bool y_axis = item == 1;
        const AxisPositions axis = y_axis ? axes->rows : axes->columns;
        const Tiling tiling = tile_output(y_axis ? 1 : target->width, y_axis ? target->height : 1, ANCHOR_SPACING,
                                          USUAL_TILE_PIXELS, coordinates->transform->output_x);
        for (Region tile = tile_numbered(&tiling, 0); tile.image == 0; tile = next_tile(&tiling, tile)) {
            const Positions *positions = coordinates->kind->locate(coordinates, tile, scratch);
            for (int i = 0; i < positions->count; i++) {
                axis.cells[tile.x + tile.y + i] = y_axis ? source_y_of(positions, i) : source_x_of(positions, i);
                axis.fractions[tile.x + tile.y + i] = fraction_of(positions, coordinates->precision, i, y_axis);
            }
        }
    }
}

static AxisPositions skipping(AxisPositions axis, ptrdiff_t count) {
    return (AxisPositions){.cells = axis.cells + count, .fractions = axis.fractions + count};
}

// The length of the first run of cells within [low, high], which begins at *first.
static ptrdiff_t run_within(const int64_t *cells, ptrdiff_t count, int64_t low, int64_t high, ptrdiff_t *first) {
    ptrdiff_t begin = 0;
    while (begin < count && (cells[begin] < low || cells[begin] > high))
        begin++;
    ptrdiff_t end = begin;
    while (end < count && cells[end] >= low && cells[end] <= high)
        end++;
    *first = begin;
    return end - begin;
}

static bool run_strip(const Axes *axes, Region place) {
    const WarpJob *job = axes->job;
    atomic_bool needs_samplers = false;
    Strip strip = {.job = job,
                   .place = place,
                   .rows = skipping(axes->rows, place.y),
                   .bands = ceil_div(place.height, BAND_ROWS),
                   .needs_samplers = &needs_samplers};
    void *table = build_column_table(job, skipping(axes->columns, place.x), place.width, &strip.table);
    strip.pitch = round_up(strip.table.vectors * job->kernels->separable.vector_bytes, CACHE_LINE) + CACHE_LINE;
    const bool goes_up = strip.rows.cells[place.height - 1] < strip.rows.cells[0];
    strip.table.source_ahead = goes_up ? -job->source.images.row_stride : job->source.images.row_stride;
    strip.table.results_ahead = stores_plainly(&job->output) ? job->output.images.row_stride : 0;
    const double share =
        (double)place.width * (double)place.height / ((double)job->tiling.width * (double)job->tiling.height);
    const bool done =
        table && parallel_for(run_bands, &strip, job->output.images.count * job->passes.count * strip.bands,
                              share * job->nanoseconds / 2);
    free(table);
    return done && !atomic_load(&needs_samplers);
}

static Region run_strips(const Axes *axes) {
    const WarpJob *job = axes->job;
    Region interior = {0};
    interior.width = run_within(axes->columns.cells, job->tiling.width, job->inside.x0, job->inside.x1, &interior.x);
    interior.height = run_within(axes->rows.cells, job->tiling.height, job->inside.y0, job->inside.y1, &interior.y);
    if (!interior.width || !interior.height)
        return (Region){0};
    const ptrdiff_t blended_pixel_bytes = job->passes.channels * max_of(job->source.images.item_bytes, 4);
    const ptrdiff_t strips = ceil_div(interior.width, STRIP_BYTES / blended_pixel_bytes),
                    width = ceil_div(interior.width, strips);
    Region done = interior;
    for (done.width = 0; done.width < interior.width;) {
        const Region place = {.x = done.x + done.width,
                              .y = done.y,
                              .width = min_of(width, interior.width - done.width),
                              .height = done.height};
        if (!run_strip(axes, place))
            break;
        done.width += place.width;
    }
    if (done.width)
        note_route("warp.separable");
    return done;
}

#define LARGEST_TERM 0x1p29 // so that both axes keep their usual arithmetic, wherever the other lies

Region blend_interior(const WarpJob *job, const double m[9]) {
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    const pyacl_transform *transform = job->coordinates.transform;
    const double terms = fabs(m[0]) * (double)(transform->output_x + target->width + ANCHOR_SPACING) + fabs(m[2]) +
                         fabs(m[4]) * (double)(transform->output_y + target->height) + fabs(m[5]);
    const bool has_kernels =
        job->filter->kind == NEAREST_FILTER || is_single(source->type) || source->type == PYACL_F64;
    if (m[1] != 0 || m[3] != 0 || !(terms < LARGEST_TERM) || !has_kernels || !pads_in_place(job))
        return (Region){0};
    // A run that is given up is done again by tiles, which a transparent border allows too: the interior has no fill.
    const bool pays = job->isa != SCALAR_ISA && pass_pixel_bytes(job) <= LONGEST_PIXEL &&
                      target->count * job->passes.count * target->height >= FEWEST_ROWS;
    const RouteWish wish = route_wish("warp.separable");
    if (wish == ROUTE_AVOIDED || (wish == ROUTE_FREE && !pays))
        return (Region){0};
    const size_t count = (size_t)(target->width + target->height);
    const AxisPositions both = {.cells = malloc(count * sizeof(int64_t)), .fractions = malloc(count * sizeof(double))};
    Region done = {0};
    if (both.cells && both.fractions) {
        const Axes axes = {.job = job, .columns = both, .rows = skipping(both, target->width)};
        if (parallel_for(locate_axes, &axes, 2, 0))
            done = run_strips(&axes);
    }
    free(both.cells);
    free(both.fractions);
    return done;
}
