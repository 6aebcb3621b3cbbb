// Converts channel by channel. Where either side does not suit that, the layout engine splits or merges in a buffer.
#include "runtime/dispatch.h"
#include "runtime/pool.h"

void copy_image(const Kernels *kernels, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch) {
    if (has_packed_pixels(from) && has_packed_pixels(to)) {
        const ptrdiff_t bytes = to->width * to->channels * to->item_bytes;
        const ptrdiff_t rows = from->row_stride == bytes && to->row_stride == bytes ? to->height : 1;
        for (ptrdiff_t y = 0; y < to->height; y += rows)
            memcpy(to->data + y * to->row_stride, from->data + y * from->row_stride, (size_t)(rows * bytes));
        return;
    }
    pyacl_axis axes[] = {{to->channels, from->channel_stride, to->channel_stride},
                         {to->width, from->pixel_stride, to->pixel_stride},
                         {to->height, from->row_stride, to->row_stride}};
    copy_block(kernels, from->data, to->data, to->item_bytes, axes, 3, scratch);
}

void stage_image(const Kernels *kernels, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch) {
    copy_image(kernels, from, to, scratch);
#define SWAP_ITEMS(bytes)                                                                                              \
    for (ptrdiff_t at = 0; at < size; at += bytes)                                                                     \
    reverse_bytes(data + at, bytes)
    uint8_t *const data = to->data;
    const ptrdiff_t size = from->swapped ? max_of(to->height * to->row_stride, to->channels * to->channel_stride) : 0,
                    item = to->item_bytes;
    SWITCH_PIXEL_BYTES(item, SWAP_ITEMS)
}

Passes plan_passes(const pyacl_images *source, const pyacl_output *output, ptrdiff_t most_channels) {
    const bool planes =
        source->pixel_stride == source->item_bytes && output->images.pixel_stride == output->images.item_bytes;
    const ptrdiff_t channels =
        planes || (output->rules && source->channels > most_channels) ? 1 : min_of(source->channels, most_channels);
    const bool per_rule = output->rules && channels < source->channels;
    return (Passes){channels, per_rule ? output->images.channels : ceil_div(source->channels, channels), per_rule};
}

static bool converts_in_place(const pyacl_images *block) {
    return block->pixel_stride == block->item_bytes ||
           (block->type == PYACL_U8 && block->pixel_stride >= 1 && block->pixel_stride <= 4);
}

static void convert_channel(const Kernels *kernels, const pyacl_images *block, bool padded, pyacl_channel_rule rule,
                            const pyacl_images *target, ptrdiff_t channel) {
    Conversion c = {block->data + rule.source * block->channel_stride,
                    target->data + channel * target->channel_stride,
                    target->width,
                    target->height,
                    block->row_stride,
                    target->row_stride,
                    block->pixel_stride,
                    block->type,
                    target->type,
                    rule.scale,
                    rule.offset,
                    block->swapped,
                    padded};
    if (c.src_row_stride == c.width * c.src_step && c.dst_row_stride == c.width * target->item_bytes)
        c.width *= c.height, c.height = 1;
    (converts_in_place(block) ? kernels->tensor.convert : convert_scalar)(&c);
}

// For a block that fits the writer's buffers.
static void convert_piece(const Kernels *kernels, pyacl_images block, bool padded, const pyacl_images *target,
                          const pyacl_channel_rule *rules, bool split, WriterScratch *scratch) {
    if (split) {
        const pyacl_images planes = packed_like(block, scratch->split, true);
        stage_image(kernels, &block, &planes, &scratch->copy);
        block = planes;
    }
    const bool merge = target->pixel_stride != target->item_bytes;
    const pyacl_images planes = merge ? packed_like(*target, scratch->converted, true) : *target;
    for (ptrdiff_t c = 0; c < target->channels; c++)
        convert_channel(kernels, &block, padded, rules[c], &planes, c);
    if (merge)
        copy_image(kernels, &planes, target, &scratch->copy);
}

void write_block(const Kernels *kernels, const pyacl_images *block, bool padded, const pyacl_images *target,
                 const pyacl_channel_rule *rules, WriterScratch *scratch) {
    enum { MAX_CHANNELS = 256 }; // that a piece of 16 pixels can have
    if (!rules) {
        copy_image(kernels, block, target, &scratch->copy);
        return;
    }
    const bool split = !converts_in_place(block) && block->channels * block->item_bytes <= WRITER_BYTES / 16;
    const bool merge = target->pixel_stride != target->item_bytes;
    if (!split && !merge) {
        convert_piece(kernels, *block, padded, target, rules, false, scratch);
        return;
    }
    for (ptrdiff_t first = 0; first < target->channels; first += MAX_CHANNELS) {
        const pyacl_images some = channels_of(*target, first, min_of(target->channels - first, MAX_CHANNELS));
        const ptrdiff_t pixel_bytes =
            max_of(split ? block->channels * block->item_bytes : 1, some.channels * some.item_bytes);
        const ptrdiff_t pixels = max_of(WRITER_BYTES / 2 / pixel_bytes / 64 * 64, 16);
        const ptrdiff_t width = min_of(some.width, pixels), height = pixels / width;
        for (ptrdiff_t y = 0; y < some.height; y += height) {
            for (ptrdiff_t x = 0; x < some.width; x += width) {
                const Region piece = {0, x, y, min_of(width, some.width - x), min_of(height, some.height - y)};
                const pyacl_images to = crop(&some, piece);
                convert_piece(kernels, crop(block, piece), padded, &to, rules + first, split, scratch);
            }
        }
    }
}

// ---- to_tensor and from_tensor: the writer alone, on blocks whose source stays in L1 from one channel to the next

typedef struct {
    const Kernels *kernels;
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
        const pyacl_images block = crop(source, region), target = crop(&job->target, region);
        const bool row_goes_on = source->width - x - region.width >= CACHE_LINE;
        write_block(job->kernels, &block, row_goes_on, &target, job->rules, scratch);
    }
}

static bool has_adjoining_rows(const pyacl_images *images) {
    return images->row_stride == images->width * images->pixel_stride;
}

bool pyacl_convert(const pyacl_images *source, const pyacl_output *output) {
    enum { BLOCK_PIXELS = 4096 };
    Converting job = {.kernels = active_kernels(),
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
