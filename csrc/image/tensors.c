// to_tensor and from_tensor: the writer alone, on blocks whose source stays in L1 from one channel to the next.
// A frame's blocks are fetched first, which is all that YUV.to_rgb needs.
#include "base/pool.h"
#include "image/frames.h"
#include "image/writer.h"

enum {
    BLOCK_PIXELS = 4096,
    VALUES_PER_NANOSECOND = 12, // roughly
};

typedef struct {
    Source source;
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
                    .width = min_of(job->block_width, job->source.images.width - x),
                    .height = min_of(job->block_height, job->source.images.height - y)};
}

static void convert_blocks(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    const Converting *job = argument;
    for (ptrdiff_t index = begin; index < end; index++) {
        const Region region = block_region(job, index);
        const pyacl_images block = crop(&job->source.images, region);
        const bool row_goes_on = job->source.images.width - region.x - region.width >= CACHE_LINE;
        write_block(job->source.isa, &block, row_goes_on, &job->output, region, scratch);
    }
}

typedef struct {
    WriterScratch writer;
    LINE_ALIGNED uint8_t planes[3 * BLOCK_PIXELS + CACHE_LINE];
} FrameScratch;

static void convert_frame_blocks(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *memory) {
    const Converting *job = argument;
    FrameScratch *scratch = memory;
    for (ptrdiff_t index = begin; index < end; index++) {
        const Region region = block_region(job, index);
        const pyacl_images target = crop(&job->output.images, region);
        if (stores_plainly(&job->output)) {
            fetch_region(&job->source, region, &target, &scratch->writer.copy);
            continue;
        }
        const pyacl_images block = packed_like(crop(&job->source.images, region), scratch->planes, true);
        fetch_region(&job->source, region, &block, &scratch->writer.copy);
        write_block(job->source.isa, &block, true, &job->output, region, &scratch->writer);
    }
}

static void join_rows(pyacl_images *images) {
    images->width *= images->height;
    images->height = 1;
}

bool pyacl_convert(const pyacl_source *source, const pyacl_output *output) {
    assert(!source->casts);
    Converting job = {.source = open_source(active_isa(), source), .output = *output};
    pyacl_images *target = &job.output.images;
    *target = tidy_strides(*target);
    if (!source->yuv && has_adjoining_rows(&job.source.images) && has_adjoining_rows(target)) {
        join_rows(&job.source.images);
        join_rows(target);
    }
    const ptrdiff_t together = source->yuv ? 2 : 1; // rows, which may share their chroma
    job.block_width = min_of(target->width, BLOCK_PIXELS / together);
    job.block_height = BLOCK_PIXELS / together / job.block_width * together;
    job.across = ceil_div(target->width, job.block_width);
    job.down = ceil_div(target->height, job.block_height);
    const double values = (double)target->count * (double)(target->height * target->width) * (double)target->channels;
    RangeWork *const work = source->yuv ? convert_frame_blocks : convert_blocks;
    return parallel_for(work, &job, target->count * job.down * job.across, values / VALUES_PER_NANOSECOND);
}
