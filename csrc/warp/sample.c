#include "base/pool.h"
#include "warp/job.h"

bool pyacl_sample(const pyacl_sampling *call) {
    WarpJob job;
    plan_warp(call, &job);
    return parallel_for(run_warp, &job, job.output.images.count * job.tiling.down * job.tiling.across,
                        job.nanoseconds);
}
