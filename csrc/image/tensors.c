// to_tensor and from_tensor: the writer alone, on blocks whose source stays in L1 from one channel to the next.
#include "base/pool.h"
#include "image/writer.h"

typedef struct {
    Isa isa;
    pyacl_images source, target;
    const pyacl_channel_rule *rules;
    ptrdiff_t block_width, block_height, across, down;
} Converting;

static void convert_blocks(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Converting *job = argument;
    const pyacl_images *source = &job->source;
    for (ptrdiff_t i = begin; i < end; i++) {
        const ptrdiff_t band = i / job->across, x = i % job->across * job->block_width,
                        y = band % job->down * job->block_height;
        const Region region = {band / job->down, x, y, min_of(job->block_width, source->width - x),
                               min_of(job->block_height, source->height - y)};
        const pyacl_images block = crop(source, region);
        const bool row_goes_on = source->width - x - region.width >= CACHE_LINE;
        write_block(job->isa, &block, row_goes_on, &(pyacl_output){job->target, job->rules}, region, scratch);
    }
}

bool pyacl_convert(const pyacl_source *given, const pyacl_output *output) {
    const pyacl_images *source = &given->images;
    enum { BLOCK_PIXELS = 4096 };
    Converting job = {.isa = active_isa(),
                      .source = tidy_strides(*source),
                      .target = tidy_strides(output->images),
                      .rules = output->rules};
    if (has_adjoining_rows(&job.source) && has_adjoining_rows(&job.target)) {
        job.source.width = job.target.width = source->width * source->height;
        job.source.height = job.target.height = 1;
    }
    job.block_width = min_of(job.source.width, BLOCK_PIXELS), job.block_height = BLOCK_PIXELS / job.block_width;
    job.across = ceil_div(job.source.width, job.block_width), job.down = ceil_div(job.source.height, job.block_height);
    const double values =
        (double)source->count * (double)(source->height * source->width) * (double)job.target.channels;
    return parallel_for(convert_blocks, &job, source->count * job.down * job.across, values / 12);
}
