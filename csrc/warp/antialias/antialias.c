// Spreads an antialiased call over the pool: block by block within each pass over each image.
#include "warp/antialias/antialias.h"
#include "base/pool.h"
#include "coordinates/matrices.h"

#include <stdatomic.h>

_Static_assert(sizeof(Workspace) <= SCRATCH_BYTES, "a workspace is a second block of scratch");
_Static_assert(sizeof(WriterScratch) <= SCRATCH_BYTES, "the writer uses the engine's scratch");

enum { MOST_IDLE = 64 }; // workspaces that wait for a job's next range; with more threads, some make levels again

// What the threads change.
typedef struct {
    void *_Atomic idle[MOST_IDLE];
    atomic_bool lacked_memory;
} Shared;

typedef struct {
    const pyacl_sampling *call;
    Source source;
    Passes passes;
    ptrdiff_t across, down; // in blocks
    Shared *shared;
} AntialiasJob;

// The call for one pass over one image. It points into `pass`.
static pyacl_sampling call_for_pass(const AntialiasJob *job, ptrdiff_t image, ptrdiff_t index, ChannelPass *pass) {
    pyacl_sampling part = *job->call;
    begin_pass(job->passes, index, &job->source, &job->call->output, pass);
    part.antialias = false;
    part.source.images = channels_of(part.source.images, pass->first_channel, pass->source.images.channels);
    part.source.images.data += image * part.source.images.image_stride;
    part.source.images.count = 1;
    part.output = pass->output;
    part.output.images.data += image * part.output.images.image_stride;
    part.output.images.count = 1;
    part.transform.matrices = matrix_of(&part.transform, image);
    part.fill += pass->first_channel * part.source.images.item_bytes;
    return part;
}

// A workspace goes from range to range, and takes its levels along.
static void *take_workspace(Shared *shared) {
    void *block = NULL;
    for (int i = 0; i < MOST_IDLE && !block; i++)
        block = atomic_load(&shared->idle[i]) ? atomic_exchange(&shared->idle[i], NULL) : NULL;
    if (block)
        return block;
    block = borrow_scratch();
    if (block)
        ((Workspace *)line_aligned(block))->levels.owner = -1;
    return block;
}

static void leave_workspace(Shared *shared, void *block) {
    for (int i = 0; i < MOST_IDLE && block; i++)
        block = atomic_exchange(&shared->idle[i], block);
    if (block)
        return_scratch(block);
}

static void run_blocks(const void *planned, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const AntialiasJob *job = planned;
    void *block = take_workspace(job->shared);
    if (!block) {
        atomic_store(&job->shared->lacked_memory, true);
        return;
    }
    Workspace *work = line_aligned(block);
    work->isa = job->source.isa;
    work->engine = scratch;
    for (ptrdiff_t number = begin; number < end; number++) {
        const ptrdiff_t row = number / job->across, layer = row / job->down;
        const ptrdiff_t image = layer / job->passes.count, index = layer % job->passes.count;
        ChannelPass pass;
        const pyacl_sampling part = call_for_pass(job, image, index, &pass);
        begin_levels(&part, job->call->source.images.image_stride ? layer : index, &work->levels);
        const Region whole = {.x = number % job->across * BLOCK_SIDE,
                              .y = row % job->down * BLOCK_SIDE,
                              .width = BLOCK_SIDE,
                              .height = BLOCK_SIDE};
        sample_block(&part, whole, work);
    }
    leave_workspace(job->shared, block);
}

// Roughly: each image costs its pixels, and the source under them at the shrink of the first one's centre.
static double estimate_work(const pyacl_sampling *call) {
    const pyacl_images *source = &call->source.images, *target = &call->output.images;
    const double pixels = (double)target->width * (double)target->height;
    const Spread centre = spread_at(call->transform.matrices, (double)target->width / 2, (double)target->height / 2);
    const Shrinks shrinks = shrinks_of(limited(centre, LONGEST_RADIUS));
    const double covered =
        least(pixels * shrinks.major * shrinks.minor, (double)source->width * (double)source->height);
    return (double)target->count *
           (pixels + 0.1 * (pixels + covered) * (double)(source->channels * source->item_bytes));
}

bool sample_antialiased(const pyacl_sampling *call) {
    const pyacl_images *target = &call->output.images;
    Shared shared = {.lacked_memory = false};
    AntialiasJob job = {.call = call,
                        .source = open_source(active_isa(), &call->source),
                        .across = ceil_div(target->width, BLOCK_SIDE),
                        .down = ceil_div(target->height, BLOCK_SIDE),
                        .shared = &shared};
    job.passes = plan_passes(&job.source, &call->output, MOST_BLURRED_CHANNELS);
    const ptrdiff_t blocks = target->count * job.passes.count * job.down * job.across;
    const bool ran = parallel_for(run_blocks, &job, blocks, estimate_work(call));
    for (int i = 0; i < MOST_IDLE; i++)
        if (shared.idle[i])
            return_scratch(shared.idle[i]);
    return ran && !shared.lacked_memory;
}
