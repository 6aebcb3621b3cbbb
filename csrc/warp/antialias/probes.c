// Samples the blurred source once for each probe, averages the probes, and writes the result.
#include "convert/convert.h"
#include "warp/antialias/antialias.h"

// A block, and all that its pieces share.
typedef struct {
    const pyacl_sampling *call;
    const Blur *blur;
    pyacl_type type; // that the blur is computed in
    bool sees_through;
    pyacl_sampling values; // the call, with borders that the blur knows
} Probing;

INLINE int probe_count(const Blur *blur) { return 2 * blur->along.reach + 1; }

// Probes alone can read the source where it lies.
static bool needs_blurred_copy(const BlurRun *run) {
    return run->blur->across.reach || run->blur->down.reach || run->call->nodata ||
           run->type != run->call->source.images.type;
}

// From the output to the blurred source, for the probe that lies `steps` from the middle one.
static void probe_matrix(const double m[9], const Blur *blur, int steps, double probe[9]) {
    for (int i = 0; i < 3; i++) {
        probe[i] = m[i] + steps * blur->probe_x * m[6 + i];
        probe[3 + i] = (m[3 + i] + steps * blur->probe_y * m[6 + i]) / blur->row_step;
        probe[6 + i] = m[6 + i];
    }
}

// Runs the blur for a piece of the output. With several probes, `output` is dense and has the run's type.
static void run_blur(const BlurRun *run, Region piece, const Outline *outline, pyacl_output output, Workspace *work) {
    static const double unused_fill[MOST_BLURRED_CHANNELS];
    const Blur *blur = run->blur;
    pyacl_sampling probe = call_for_block(run->call, piece);
    if (needs_blurred_copy(run)) {
        const Region region = blurred_region(run, outline);
        probe.source = (pyacl_source){.images = make_blurred(run, outline, region, work)};
        probe.transform.source_x = region.x;
        probe.transform.source_y = region.y;
        probe.border_x = probe.border_y = PYACL_EDGE;
        probe.fill = (const uint8_t *)unused_fill;
        probe.nodata = NULL;
    }
    double matrix[9];
    probe.transform.matrices = matrix;
    probe.output = output;
    const ptrdiff_t bytes = piece.height * output.images.row_stride;
    for (int i = 0; i < probe_count(blur); i++) {
        probe_matrix(run->call->transform.matrices, blur, i - blur->along.reach, matrix);
        if (blur->along.reach)
            probe.output.images.data = work->probed + i * bytes;
        sample_serially(&probe, work);
    }
    if (blur->along.reach)
        smoothers[work->isa](&(Smoothing){.src = work->probed,
                                          .dst = output.images.data,
                                          .step = bytes,
                                          .row_bytes = bytes,
                                          .rows = 1,
                                          .type = run->type,
                                          .tent = &blur->along});
}

// ---- From sums to results

enum { LONGEST_ROW = BLOCK_SIDE * MOST_BLURRED_CHANNELS };

static void read_as_doubles(const pyacl_images *rows, ptrdiff_t y, double *values, Isa isa) {
    convert_kernels[isa].cast(&(Cast){.src = pixel_address(rows, 0, 0, y),
                                      .dst = (uint8_t *)values,
                                      .values = rows->width * rows->channels,
                                      .src_type = rows->type,
                                      .dst_type = PYACL_F64});
}

// Adds what the output holds, in the share that the source does not cover. `nodata` is NULL, or is left out.
static void see_through(double sums[QUANTITIES][LONGEST_ROW], const double *behind, ptrdiff_t count,
                        const double *nodata) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const double share = 1 - sums[COVERAGE][i];
        const bool missing = nodata && (isnan(*nodata) ? isnan(behind[i]) : behind[i] == *nodata);
        if (share == 0 || missing)
            continue;
        sums[VALUES][i] += share * behind[i];
        if (nodata)
            sums[VALIDITY][i] += share;
    }
}

// Turns the sums of a piece into the source's type, in `results`. With a transparent border, that holds the output.
static void finish_sums(const Probing *probing, const pyacl_images sums[QUANTITIES], const pyacl_images *results,
                        Isa isa) {
    const pyacl_sampling *call = probing->call;
    const ptrdiff_t count = results->width * results->channels;
    const double nodata = call->nodata ? load_number(call->nodata, results->type) : 0;
    double row[QUANTITIES][LONGEST_ROW], behind[LONGEST_ROW];
    for (ptrdiff_t y = 0; y < results->height; y++) {
        for (Quantity quantity = VALUES; quantity < QUANTITIES; quantity++)
            if (sums[quantity].data)
                read_as_doubles(&sums[quantity], y, row[quantity], isa);
        if (probing->sees_through) {
            read_as_doubles(results, y, behind, isa);
            see_through(row, behind, count, call->nodata ? &nodata : NULL);
        }
        for (ptrdiff_t i = 0; i < count && call->nodata; i++)
            row[VALUES][i] = row[VALIDITY][i] < 0.5 ? nodata : row[VALUES][i] / row[VALIDITY][i];
        convert_kernels[isa].cast(&(Cast){.src = (const uint8_t *)row[VALUES],
                                          .dst = pixel_address(results, 0, 0, y),
                                          .values = count,
                                          .src_type = PYACL_F64,
                                          .dst_type = results->type});
    }
}

// ---- Pieces

INLINE BlurRun run_of(const Probing *probing, const pyacl_sampling *call, Quantity quantity) {
    return (BlurRun){.call = call, .blur = probing->blur, .quantity = quantity, .type = probing->type};
}

static pyacl_images sum_up(const BlurRun *run, Region piece, const Outline *outline, Workspace *work) {
    const pyacl_images sums =
        dense_image(work->sums[run->quantity], piece.width, piece.height, run->call->source.images.channels, run->type);
    run_blur(run, piece, outline, (pyacl_output){.images = sums}, work);
    return sums;
}

static pyacl_images sum_coverage(const Probing *probing, Region piece, const Outline *outline, Workspace *work) {
    static const double zeros[MOST_BLURRED_CHANNELS];
    const pyacl_images *source = &probing->call->source.images;
    Number one;
    store_number(one.bytes, probing->type, 1);
    pyacl_sampling ones = probing->values;
    ones.source = flat_source(source, source->channels, one.bytes, probing->type);
    ones.fill = (const uint8_t *)zeros;
    ones.nodata = NULL;
    const BlurRun run = run_of(probing, &ones, COVERAGE);
    return sum_up(&run, piece, outline, work);
}

INLINE bool needs_finishing(const Probing *probing) {
    return probing->type != probing->call->source.images.type || probing->call->nodata || probing->sees_through;
}

INLINE bool goes_straight_out(const Probing *probing) {
    return !probing->blur->along.reach && !needs_finishing(probing);
}

static void sample_piece(const Probing *probing, Region piece, const Outline *outline, Workspace *work) {
    const pyacl_sampling *call = probing->call;
    const BlurRun values = run_of(probing, &probing->values, VALUES);
    const pyacl_output output = {.images = crop(&call->output.images, piece), .rules = call->output.rules};
    if (goes_straight_out(probing)) {
        run_blur(&values, piece, outline, output, work);
        return;
    }
    pyacl_images sums[QUANTITIES] = {[VALUES] = sum_up(&values, piece, outline, work)}, results = sums[VALUES];
    if (needs_finishing(probing)) {
        const BlurRun validity = run_of(probing, &probing->values, VALIDITY);
        results = dense_image(work->probed, piece.width, piece.height, results.channels, call->source.images.type);
        if (call->nodata)
            sums[VALIDITY] = sum_up(&validity, piece, outline, work);
        if (probing->sees_through) {
            sums[COVERAGE] = sum_coverage(probing, piece, outline, work);
            copy_image(work->isa, &output.images, &results, work->engine);
        }
        finish_sums(probing, sums, &results, work->isa);
    }
    write_block(work->isa, &results, true, &call->output, piece, work->engine);
}

static bool fits(const Probing *probing, Region piece, const Outline *outline) {
    const BlurRun run = run_of(probing, &probing->values, VALUES);
    const ptrdiff_t bytes = piece.width * piece.height * probing->call->source.images.channels * type_bytes(run.type);
    if (!goes_straight_out(probing) && (bytes > SUM_BYTES || bytes * probe_count(run.blur) > PROBED_BYTES))
        return false;
    // Of the runs, only that of the coverage can differ in needing a copy, and it then needs none.
    return !needs_blurred_copy(&run) || blurred_fits(&run, blurred_region(&run, outline));
}

// The sum of the sides of the box around one side of an outline.
INLINE double extent_between(const Outline *outline, int from, int to) {
    return fabs(outline->x[to] - outline->x[from]) + fabs(outline->y[to] - outline->y[from]);
}

// Halves a piece until it fits, which changes no result. Wide pieces suit the tile engine.
static void sample_in_pieces(const Probing *probing, Region piece, Workspace *work) {
    Outline outline;
    const pyacl_sampling *call = probing->call;
    const BlurRun run = run_of(probing, &probing->values, VALUES);
    const bool is_one_pixel = piece.width == 1 && piece.height == 1;
    const bool is_precise = outline_of(call->transform.matrices, piece, &outline); // as the block's corners were
    if (!is_precise || sees_only_fill(&run, &outline, call->border_x, call->border_y)) {
        const pyacl_sampling plain = call_for_block(call, piece);
        sample_serially(&plain, work);
        return;
    }
    if (fits(probing, piece, &outline) && (is_one_pixel || !take_route("warp.blur_by_halves", false))) {
        sample_piece(probing, piece, &outline, work);
        return;
    }
    assert(!is_one_pixel);
    Region first = piece, second = piece;
    if (piece.height == 1 || extent_between(&outline, 0, 1) > 2 * extent_between(&outline, 0, 3)) {
        first.width = piece.width > PIXEL_STEP ? round_up(piece.width / 2, PIXEL_STEP) : piece.width / 2;
        second.x += first.width;
        second.width -= first.width;
    } else {
        first.height = piece.height / 2;
        second.y += first.height;
        second.height -= first.height;
    }
    sample_in_pieces(probing, first, work);
    sample_in_pieces(probing, second, work);
}

INLINE pyacl_border blurred_border(pyacl_border border) {
    return border == PYACL_CUTOFF ? PYACL_EDGE : border == PYACL_TRANSPARENT ? PYACL_CONSTANT : border;
}

void sample_blurred(const pyacl_sampling *call, const Blur *blur, Region block, Workspace *work) {
    const pyacl_type stored = call->source.images.type;
    Probing probing = {
        .call = call, .blur = blur, .sees_through = call->border_x == PYACL_TRANSPARENT, .values = *call};
    const bool stays_bytes = stored == PYACL_U8 && !call->nodata && !probing.sees_through;
    probing.type = stays_bytes ? PYACL_U8 : is_single(stored) ? PYACL_F32 : PYACL_F64;
    probing.values.border_x = blurred_border(call->border_x);
    probing.values.border_y = blurred_border(call->border_y);
    double nothing[MOST_BLURRED_CHANNELS] = {0}; // a fill that adds to neither the values nor their validity
    if (probing.sees_through) {
        if (call->nodata)
            repeat_pixel((uint8_t *)nothing, call->nodata, type_bytes(stored), MOST_BLURRED_CHANNELS);
        probing.values.fill = (const uint8_t *)nothing;
    }
    sample_in_pieces(&probing, block, work);
}
