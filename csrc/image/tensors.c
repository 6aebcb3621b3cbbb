// to_tensor and from_tensor: the writer alone, on blocks whose source stays in L1 from one channel to the next.
#include "base/pool.h"
#include "image/writer.h"

enum {
    BLOCK_PIXELS = 4096,
    VALUES_PER_NANOSECOND = 12, // roughly
};

typedef struct {
    Isa isa;
    pyacl_images source;
    pyacl_output output;
    ptrdiff_t block_width, block_height;
    ptrdiff_t across, down; // blocks in one image
} Converting;

static Region block_region(const Converting *job, ptrdiff_t index) {
    const ptrdiff_t band = index / job->across;
    const ptrdiff_t x = index % job->across * job->block_width, y = band % job->down * job->block_height;
    return (Region){.image = band / job->down,
                    .x = x,
                    .y = y,
                    .width = min_of(job->block_width, job->source.width - x),
                    .height = min_of(job->block_height, job->source.height - y)};
}

static void convert_blocks(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Converting *job = argument;
    for (ptrdiff_t index = begin; index < end; index++) {
        const Region region = block_region(job, index);
        const pyacl_images block = crop(&job->source, region);
        const bool row_goes_on = job->source.width - region.x - region.width >= CACHE_LINE;
        write_block(job->isa, &block, row_goes_on, &job->output, region, scratch);
    }
}

static void join_rows(pyacl_images *images) {
    images->width *= images->height;
    images->height = 1;
}

bool pyacl_convert(const pyacl_source *source, const pyacl_output *output) {
    Converting job = {.isa = active_isa(), .source = tidy_strides(source->images), .output = *output};
    pyacl_images *target = &job.output.images;
    *target = tidy_strides(*target);
    if (has_adjoining_rows(&job.source) && has_adjoining_rows(target)) {
        join_rows(&job.source);
        join_rows(target);
    }
    job.block_width = min_of(target->width, BLOCK_PIXELS);
    job.block_height = BLOCK_PIXELS / job.block_width;
    job.across = ceil_div(target->width, job.block_width);
    job.down = ceil_div(target->height, job.block_height);
    const double values = (double)target->count * (double)(target->height * target->width) * (double)target->channels;
    return parallel_for(convert_blocks, &job, target->count * job.down * job.across, values / VALUES_PER_NANOSECOND);
}
