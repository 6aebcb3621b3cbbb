// undistort_maps, row by row.
#include "coordinates/lenses.h"
#include "base/pool.h"

typedef struct {
    Isa isa;
    const pyacl_lens *lens;
    LensModel model;
    ptrdiff_t width;
    float *map_x, *map_y;
} Mapping;

static bool all_zero(const double *terms, int count) {
    for (int i = 0; i < count; i++) {
        if (terms[i] != 0)
            return false;
    }
    return true;
}

static LensModel model_of(const pyacl_lens *lens) {
    if (lens->fisheye)
        return FISHEYE;
    const bool level = all_zero(lens->to_pixel + 6, 2) && lens->to_pixel[8] == 1;
    if (!level || !all_zero(lens->k + 3, 3) || !all_zero(lens->prism, 4))
        return FULL_PINHOLE;
    const double cross_terms[] = {lens->to_ray[3], lens->to_ray[6], lens->to_pixel[1], lens->to_pixel[3]};
    return all_zero(cross_terms, 4) ? UPRIGHT_PINHOLE : BASIC_PINHOLE;
}

static void map_rows(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    (void)scratch;
    const Mapping *job = argument;
    for (ptrdiff_t row = begin; row < end; row++) {
        const MapRun run = {.row = row,
                            .end = job->width,
                            .map_x = job->map_x + row * job->width,
                            .map_y = job->map_y + row * job->width};
        lens_kernels[job->isa].map_run(job->lens, job->model, run);
    }
}

bool pyacl_lens_maps(const pyacl_lens *lens, ptrdiff_t height, ptrdiff_t width, float *map_x, float *map_y) {
    const Mapping job = {
        .isa = active_isa(), .lens = lens, .model = model_of(lens), .width = width, .map_x = map_x, .map_y = map_y};
    const double nanoseconds_per_pixel = 2;
    return parallel_for(map_rows, &job, height, (double)height * (double)width * nanoseconds_per_pixel);
}
