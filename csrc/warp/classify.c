// Decides for each pixel of a tile whether its taps can be read in place, need the border rule, or are all fill.
#include "warp/tiles.h"

// Cells, inclusive, relative to the tile's origin.
typedef struct {
    int64_t x0, y0, x1, y1;
} Box;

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
        sampling_kernels[job->isa].mark(positions->cells, positions->count, make_cell(box.x0, box.y0),
                                        make_cell(box.x1, box.y1), bits);
}

static Box all_cells(const Positions *positions) {
    return (Box){cell_x(positions->low), cell_y(positions->low), cell_x(positions->high), cell_y(positions->high)};
}

static int64_t area(Box box) { return is_empty(box) ? 0 : (box.x1 - box.x0 + 1) * (box.y1 - box.y0 + 1); }

static Region under(const Job *job, const TileWork *work, Box box) {
    const int before = (job->taps - 1) / 2;
    return (Region){work->region.image, work->positions->origin_x + box.x0 - before,
                    work->positions->origin_y + box.y0 - before, box.x1 - box.x0 + job->taps,
                    box.y1 - box.y0 + job->taps};
}

// The cells whose taps, and what is over-read with them, can all be read from one base address.
static Box inside_box(const Job *job, const Positions *positions, const TileWork *work) {
    const pyacl_images *source = &job->source;
    const int before = (job->taps - 1) / 2, extent = job->taps - 1;
    Box box = cells_within(positions, -before, source->width - extent, source->height - extent);
    if (positions->origin_y + box.y1 - before + extent >= source->height - job->spare_rows)
        box = cells_within(positions, -before, source->width - extent - job->spare_columns, source->height - extent);
    if (is_empty(box))
        return box;
    const Region footprint = under(job, work, box);
    const bool reachable =
        job->in_place
            ? footprint.width * magnitude(source->pixel_stride) + footprint.height * magnitude(source->row_stride) <=
                  INT32_MAX
            : footprint.width * footprint.height * job->passes.channels * source->item_bytes <= FOOTPRINT_BYTES;

    return reachable ? box : (Box){1, 1, 0, 0};
}

// The cells with a tap that is not the fill.
static Box reaching_box(const Job *job, const Positions *positions) {
    const Box all = all_cells(positions);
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

// Weighs the steps of padding against the pixels beyond `inside`, which are folded tap by tap or filled.
static bool padding_pays(const Job *job, const TileWork *work, Box inside) {
    const Positions *positions = work->positions;
    const Box all = all_cells(positions);
    const Region footprint = under(job, work, all);
    const ptrdiff_t pitch = padded_pitch(footprint.width * job->source.pixel_stride);
    if (!job->may_pad || positions->has_holes || pitch * (footprint.height + MOST_EXTRA_ROWS) > FOOTPRINT_BYTES)
        return false;
    const bool folds = !leaves_outside(&job->rule_x) || !leaves_outside(&job->rule_y) || job->blends_fill;
    const int64_t steps = pitch / PADDING_STEP * footprint.height, steps_per_pixel = folds ? 6 * job->taps : 2;
    return (steps - 600 * job->taps) * area(all) < steps_per_pixel * positions->count * (area(all) - area(inside));
}

// Windows read up to their extra rows below the footprint, and a vector to the right of it. Returns how many rows the
// source allows, or -1.
static ptrdiff_t room_for_windows(const pyacl_images *source, Region footprint) {
    const ptrdiff_t rows_below = source->height - footprint.y - footprint.height,
                    row_bytes = source->width * source->pixel_stride;
    if (row_bytes - (footprint.x + footprint.width) * source->pixel_stride >= WINDOW_OVERREAD)
        return rows_below;
    return source->row_stride == row_bytes && row_bytes >= WINDOW_OVERREAD ? rows_below - 1 : -1;
}

static bool find_windows(const Job *job, TileWork *work, Cell high) {
    const SamplingKernels *kernels = &sampling_kernels[job->isa];
    if (!kernels->find_windows || !job->in_place || job->deep || work->region.width % PIXEL_STEP ||
        work->tiles_until_windows-- > 0)
        return false;
    const ptrdiff_t room = work->padded ? MOST_EXTRA_ROWS : room_for_windows(&job->source, work->footprint);
    const bool found = room >= 0 &&
                       kernels->find_windows(work->positions, work->low, high, (int)job->source.pixel_stride, job->taps,
                                             job->locator.precision, &work->windows) &&
                       work->windows.extra_rows <= room;
    work->tiles_until_windows = found ? 0 : 3;
    return found;
}

// Windows can be found from a plan's bytes as they are. Everything else takes 16-bit cells.
static void require_cells(const Job *job, Positions *positions) {
    if (positions->byte_cells)
        sampling_kernels[job->isa].widen_cells(positions->byte_cells, positions->count, positions->cells);
    positions->byte_cells = NULL;
}

void classify(const Job *job, TileWork *work) {
    const Positions *positions = work->positions;
    uint32_t inside[BIT_WORDS], reaching[BIT_WORDS];
    work->any_inside = work->all_outside = work->all_inside = work->windowed = work->padded = false;
    if (positions->wide) {
        memset(inside, 0, sizeof inside), memset(reaching, 0, sizeof reaching);
        for (int i = 0; i < positions->count; i++)
            if (reaches(job, positions->wide_x[i], &job->rule_x) && reaches(job, positions->wide_y[i], &job->rule_y))
                reaching[i / 32] |= 1u << i % 32;
    } else {
        Box box = inside_box(job, positions, work);
        if (!holds_all(box, positions) && (work->all_outside = is_empty(reaching_box(job, positions))))
            return;
        if (!holds_all(box, positions) && (work->padded = padding_pays(job, work, box)))
            box = all_cells(positions);
        work->footprint = under(job, work, box), work->low = make_cell(box.x0, box.y0);
        work->any_inside = !is_empty(box), work->all_inside = holds_all(box, positions) && !positions->has_holes;
        if (!work->all_inside)
            require_cells(job, work->positions);
        work->windowed = work->any_inside && find_windows(job, work, make_cell(box.x1, box.y1));
        if (!work->windowed)
            require_cells(job, work->positions);
        if (work->any_inside && !work->windowed) {
            const ptrdiff_t step =
                job->in_place ? job->source.pixel_stride : job->passes.channels * job->source.item_bytes;
            const ptrdiff_t pitch = work->padded    ? padded_pitch(step * work->footprint.width)
                                    : job->in_place ? job->source.row_stride
                                                    : step * work->footprint.width;
            sampling_kernels[job->isa].offsets(positions->cells, positions->count, work->low, make_cell(box.x1, box.y1),
                                               (int32_t)step, (int32_t)pitch, work->offsets);
        }
        if (work->all_inside)
            return;
        mark_box(job, positions, box, inside);
        mark_box(job, positions, reaching_box(job, positions), reaching);
        for (int i = 0; i < BIT_WORDS && positions->has_holes; i++)
            inside[i] &= ~positions->holes[i], reaching[i] &= ~positions->holes[i];
    }
    uint32_t any_inside = 0, any_reaching = 0;
    for (int i = 0; 32 * i < positions->count; i++) {
        const uint32_t present = first_bits(positions->count - 32 * i);
        work->border[i] = reaching[i] & ~inside[i] & present, work->outside[i] = ~reaching[i] & present;
        any_inside |= inside[i] & present, any_reaching |= reaching[i] & present;
    }
    work->any_inside = any_inside, work->all_outside = !any_reaching;
}
