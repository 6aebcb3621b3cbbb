// Plans a resize, and gives its tiles to the pool.
#include "api/runtime.h"
#include "base/pool.h"
#include "resize/job.h"

enum { TILES_PER_THREAD = 4 }; // enough to even out their pace

static void run_range(const void *job, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    run_tiles(job, begin, end, scratch);
}

bool pyacl_resize(const pyacl_resizing *call) {
    // Only a broadcast image can have such a side, at which float64 no longer tells parts of a pixel apart.
    if (max_of(call->source.images.width, call->source.images.height) > (int64_t)1 << 48)
        return false;
    ResizeJob job;
    const uint64_t float_mode = pyacl_enter_float_mode();
    plan_resize(call, active_isa(), &job);
    const double nanoseconds = job_nanoseconds(&job);
    const int threads = threads_for(nanoseconds);
    pyacl_restore_float_mode(float_mode);
    if (threads > 1)
        cut_into_bands(&job, threads * TILES_PER_THREAD);
    return parallel_for(run_range, &job, tile_count(&job), nanoseconds);
}
