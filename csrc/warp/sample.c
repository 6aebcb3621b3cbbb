// Breaks a call into the parts that different routes do best.
#include "api/runtime.h"
#include "base/caches.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/tuner.h"
#include "coordinates/matrices.h"
#include "warp/antialias/antialias.h"
#include "warp/shortcuts.h"

enum {
    SMALLEST_SHORTCUT = 48 * 48,    // pixels of an image, below which cutting it up costs more than any route saves
    SHORTEST_TUNED_JOB = 30000,     // nanoseconds, below which timings are mostly noise
    LARGEST_SOURCE_COPY = 256 << 20 // bytes; a larger source is fetched tile by tile
};

// ---- Tiles

static uint64_t tuning_key(const WarpJob *job) {
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    const pyacl_transform *transform = job->coordinates.transform;
    const int64_t facts[] = {job->isa,
                             threads_for(job->nanoseconds),
                             transform->kind,
                             job->filter->taps,
                             source->type,
                             pass_pixel_bytes(job),
                             source->width,
                             source->height,
                             target->count,
                             target->width,
                             target->height,
                             job->lane_bytes,
                             job->tiling.tile_width,
                             (int64_t)job->bytes};
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        key = key_with(key, facts[i]);
    // Warps by about the same angle and scale are the same job.
    for (int i = 0; i < 5 && transform->kind == PYACL_MATRICES; i++)
        key = key_with(key, i == 2 ? 0 : (int64_t)(4 * fmin(fabs(transform->matrices[i]), 8)));
    return key;
}

// Whether windows beat gathering depends on the CPU, and whether prefetching pays on what its caches keep of a job.
// So a job that repeats is timed in each way that might win.
static bool sample_tiles(WarpJob *job) {
    const ptrdiff_t count = job->output.images.count * job->tiling.down * job->tiling.across;
    if (job->nanoseconds < SHORTEST_TUNED_JOB || routes_are_watched)
        return parallel_for(run_warp, job, count, job->nanoseconds);
    static const char as_planned[] = "as planned", no_windows[] = "no windows",
                      other_prefetching[] = "other prefetching", other_distance[] = "other distance";
    const char *ways[4] = {as_planned};
    int way_count = 1;
    if (job->lane_bytes)
        ways[way_count++] = no_windows;
    if (job->prefetches && !has_flat_tiles(job))
        ways[way_count++] = other_distance;
    if (job->bytes < (double)cache_sizes().last_level / 4) // a share that other work is likely to leave alone
        ways[way_count++] = other_prefetching;
    const Turn turn = begin_turn(&(Contest){.key = tuning_key(job), .routes = ways, .route_count = way_count});
    if (ways[turn.route] == no_windows)
        job->lane_bytes = 0;
    if (ways[turn.route] == other_prefetching)
        job->prefetches = !job->prefetches;
    if (ways[turn.route] == other_distance)
        job->prefetches_bands = !job->prefetches_bands;
    const bool done = parallel_for(run_warp, job, count, job->nanoseconds);
    end_turn(&turn, (double)count);
    return done;
}

static bool sample_region(const pyacl_sampling *call, Region region) {
    if (region.width == 0 || region.height == 0)
        return true;
    pyacl_sampling part = *call;
    part.output.images = crop(&call->output.images, region);
    part.output.images.count = call->output.images.count;
    part.transform.output_x += region.x;
    part.transform.output_y += region.y;
    WarpJob job;
    plan_warp(&part, &job);
    return sample_tiles(&job);
}

// The frame around a region that is already written.
static bool sample_around(const pyacl_sampling *call, Region done) {
    const ptrdiff_t width = call->output.images.width, height = call->output.images.height;
    const ptrdiff_t right = done.x + done.width, bottom = done.y + done.height;
    return sample_region(call, (Region){.width = width, .height = done.y}) &&
           sample_region(call, (Region){.y = done.y, .width = done.x, .height = done.height}) &&
           sample_region(call, (Region){.x = right, .y = done.y, .width = width - right, .height = done.height}) &&
           sample_region(call, (Region){.y = bottom, .width = width, .height = height - bottom});
}

// ---- Sources that no sampler can read in place

// Fetching a turned tile's footprint copies up to three times what it reads, in short runs. One plain copy is cheaper,
// unless little of the source is read. A map is taken to read all of it, unless the output is tiny.
static bool reads_much_of_source(const WarpJob *job, ptrdiff_t source_count) {
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    const pyacl_transform *transform = job->coordinates.transform;
    const double *m = transform->matrices, sparsest = 64;
    const double density =
        transform->kind == PYACL_MATRICES ? fabs(m[0] * m[4] - m[1] * m[3]) / (m[8] * m[8]) : sparsest;
    const double reach =
        (double)target->count * (double)target->width * (double)target->height * fmin(fmax(density, 1), sparsest);
    return 4 * reach >= (double)source_count * (double)source->width * (double)source->height;
}

// Returns the copy's memory, or NULL if the source should be left as it is.
static void *copy_source(const WarpJob *job, pyacl_images *copy) {
    const pyacl_images *source = &job->source.images, *target = &job->output.images;
    const ptrdiff_t count = source->image_stride ? target->count : 1;
    const double bytes = (double)count * (double)source->width * (double)source->height *
                         (double)(source->channels * source->item_bytes);
    const bool makes_tensor = !stores_plainly(&job->output); // which is promised to need no image-sized temporary
    if (job->in_place || !job->source.lends || makes_tensor || bytes > LARGEST_SOURCE_COPY ||
        !take_route("warp.copied_source", reads_much_of_source(job, count)))
        return NULL;
    uint8_t *memory = allocate_large((size_t)bytes + CACHE_LINE);
    if (!memory)
        return NULL;
    const bool as_planes = job->passes.channels == 1;
    *copy = packed_like(*source, line_aligned(memory), as_planes);
    copy->image_stride = count > 1 ? (ptrdiff_t)bytes / count : 0;
    pyacl_axis axes[] = {
        {.length = source->channels, .src_stride = source->channel_stride, .dst_stride = copy->channel_stride},
        {.length = source->width, .src_stride = source->pixel_stride, .dst_stride = copy->pixel_stride},
        {.length = source->height, .src_stride = source->row_stride, .dst_stride = copy->row_stride},
        {.length = count, .src_stride = source->image_stride, .dst_stride = copy->image_stride}};
    if (pyacl_copy(source->data, copy->data, source->item_bytes, axes, 4, false))
        return memory;
    free(memory);
    return NULL;
}

// ---- One call whose images all take the same route

static bool may_take_shortcuts(const pyacl_sampling *call) {
    const pyacl_images *target = &call->output.images;
    const bool is_forced = route_wish("warp.copy") == ROUTE_FORCED || route_wish("warp.separable") == ROUTE_FORCED;
    return call->transform.kind == PYACL_MATRICES && (target->width * target->height >= SMALLEST_SHORTCUT || is_forced);
}

static bool sample_alike(const pyacl_sampling *call) {
    WarpJob job;
    plan_warp(call, &job);
    const double *m = call->transform.matrices;
    const bool has_one_matrix = call->transform.matrix_stride == 0 || call->output.images.count == 1;
    const bool has_shortcuts = may_take_shortcuts(call) && has_one_matrix && is_affine(m) && !weighs_each_tap(&job);
    if (has_shortcuts && job.filter->kind == NEAREST_FILTER) {
        const Region done = copy_interior(&job, m);
        if (done.width)
            return sample_around(call, done);
    }
    pyacl_images copy;
    void *memory = copy_source(&job, &copy);
    if (memory) {
        pyacl_sampling from_copy = *call;
        from_copy.source.images = copy;
        const bool succeeded = sample_alike(&from_copy);
        free(memory);
        return succeeded;
    }
    const Region done = has_shortcuts ? blend_interior(&job, m) : (Region){0};
    return done.width ? sample_around(call, done) : sample_tiles(&job);
}

// ---- Batches of matrices

typedef enum { ANY_MATRIX, UPRIGHT_MATRIX, WHOLE_MATRIX, SHRINKING_MATRIX } MatrixClass;

// What a sine or an inverse leaves of a whole number. Over any output that memory holds, these move a coordinate by
// less than its accuracy bound.
#define FACTOR_RESIDUE 0x1p-51
#define SHIFT_RESIDUE (SNAP_DISTANCE / 4)

// A whole matrix takes every pixel to a whole coordinate, where all filters give the nearest tap.
static MatrixClass class_of(const pyacl_sampling *call, ptrdiff_t image) {
    const double *m = matrix_of(&call->transform, image);
    if (call->antialias && may_shrink(m))
        return SHRINKING_MATRIX;
    if (!is_affine(m))
        return ANY_MATRIX;
    bool is_whole = true;
    for (int i = 0; i < 6 && is_whole; i++)
        is_whole = fabs(m[i] - rint(m[i])) <= (i % 3 == 2 ? SHIFT_RESIDUE : FACTOR_RESIDUE);
    if (is_whole)
        return WHOLE_MATRIX;
    return m[1] == 0 && m[3] == 0 && may_take_shortcuts(call) ? UPRIGHT_MATRIX : ANY_MATRIX;
}

static bool sample_images(const pyacl_sampling *call, ptrdiff_t first, ptrdiff_t count, MatrixClass kind) {
    pyacl_sampling some = *call;
    some.source.images.data += first * call->source.images.image_stride;
    some.output.images.data += first * call->output.images.image_stride;
    some.output.images.count = count;
    some.transform.matrices = matrix_of(&call->transform, first);
    double rounded_matrix[9];
    if (kind == WHOLE_MATRIX) {
        for (int i = 0; i < 9; i++)
            rounded_matrix[i] = rint(some.transform.matrices[i]);
        some.transform.matrices = rounded_matrix;
        some.interpolation = PYACL_NEAREST;
    }
    return kind == SHRINKING_MATRIX ? sample_antialiased(&some) : sample_alike(&some);
}

static bool sample_matrices(const pyacl_sampling *call) {
    const ptrdiff_t count = call->output.images.count;
    if (call->transform.matrix_stride == 0)
        return sample_images(call, 0, count, class_of(call, 0));
    // One by one, small images would leave the other threads idle.
    const double pixels = (double)call->output.images.width * (double)call->output.images.height;
    const bool fills_the_pool = threads_for(pixels) == threads_for(pixels * (double)count);
    for (ptrdiff_t first = 0; first < count;) {
        const MatrixClass kind = class_of(call, first);
        ptrdiff_t end = first + 1;
        const bool goes_alone = kind == WHOLE_MATRIX || (kind == UPRIGHT_MATRIX && fills_the_pool);
        while (end < count && !goes_alone && class_of(call, end) == kind)
            end++;
        if (!sample_images(call, first, end - first, kind))
            return false;
        first = end;
    }
    return true;
}

bool pyacl_sample(const pyacl_sampling *call) {
    const uint64_t float_mode = pyacl_enter_float_mode();
    const bool succeeded = call->transform.kind == PYACL_MATRICES ? sample_matrices(call) : sample_alike(call);
    pyacl_restore_float_mode(float_mode);
    return succeeded;
}
