// Converts channel by channel. Where either side does not suit that, the layout engine splits or merges in a buffer.
#include "image/writer.h"
#include "base/routes.h"
#include "convert/convert.h"

enum {
    SMALLEST_PIECE = 16,       // pixels, which is the widest vector's worth
    MOST_PIECE_CHANNELS = 256, // so that the smallest piece of the widest type fits a buffer
};

// The vector kernels read planes, and can pick one channel out of short uint8 pixels.
static bool converts_in_place(const pyacl_images *block) {
    return block->pixel_stride == block->item_bytes ||
           (block->type == PYACL_U8 && block->pixel_stride >= 1 && block->pixel_stride <= 4);
}

INLINE Conversion conversion_of(const pyacl_images *block, bool padded, pyacl_channel_rule rule,
                                const pyacl_images *planes, ptrdiff_t channel) {
    const bool one_run = has_adjoining_rows(block) && has_adjoining_rows(planes);
    return (Conversion){.src = block->data + rule.source * block->channel_stride,
                        .dst = planes->data + channel * planes->channel_stride,
                        .width = one_run ? planes->width * planes->height : planes->width,
                        .height = one_run ? 1 : planes->height,
                        .src_row_stride = block->row_stride,
                        .dst_row_stride = planes->row_stride,
                        .src_step = block->pixel_stride,
                        .src_type = block->type,
                        .dst_type = planes->type,
                        .scale = rule.scale,
                        .offset = rule.offset,
                        .swapped = block->swapped,
                        .padded = padded};
}

// Whether a block's channels lie within its short uint8 pixels, in either order.
static bool has_short_pixels(const pyacl_images *block) {
    return block->type == PYACL_U8 && converts_in_place(block) && magnitude(block->channel_stride) == 1 &&
           block->channels <= block->pixel_stride;
}

static void convert_to_planes(Isa isa, const pyacl_images *block, bool padded, const pyacl_channel_rule *rules,
                              const pyacl_images *planes) {
    if (planes->channels == 3 && has_short_pixels(block) && take_route("image.colours", true)) {
        ColourConversion colours;
        colours.pixels = block->data + min_of((block->channels - 1) * block->channel_stride, 0);
        for (ptrdiff_t c = 0; c < 3; c++)
            colours.channels[c] = conversion_of(block, padded, rules[c], planes, c);
        convert_kernels[isa].convert_colours(&colours);
        return;
    }
    for (ptrdiff_t c = 0; c < planes->channels; c++) {
        const Conversion conversion = conversion_of(block, padded, rules[c], planes, c);
        convert_kernels[converts_in_place(block) ? isa : SCALAR_ISA].convert(&conversion);
    }
}

// Which sides of a conversion go through the writer's buffers, as planes.
typedef struct {
    bool split, merge;
} Buffering;

static void convert_piece(Isa isa, pyacl_images block, bool padded, const pyacl_output *piece, Buffering buffering,
                          WriterScratch *scratch) {
    if (buffering.split) {
        const pyacl_images planes = packed_like(block, scratch->split, true);
        copy_to_native(isa, &block, &planes, &scratch->copy);
        block = planes;
    }
    const pyacl_images *target = &piece->images;
    const pyacl_images planes = buffering.merge ? packed_like(*target, scratch->converted, true) : *target;
    convert_to_planes(isa, &block, padded, piece->rules, &planes);
    if (buffering.merge)
        copy_image(isa, &planes, target, &scratch->copy);
}

// Cuts a block into pieces that fill half of a buffer, so that both buffers stay in L1 together.
static void convert_in_pieces(Isa isa, const pyacl_images *block, bool padded, const pyacl_output *output,
                              Buffering buffering, WriterScratch *scratch) {
    const pyacl_images *target = &output->images;
    const ptrdiff_t split_bytes = buffering.split ? block->channels * block->item_bytes : 1;
    const ptrdiff_t pixel_bytes = max_of(split_bytes, target->channels * target->item_bytes);
    const ptrdiff_t pixels = max_of(WRITER_BYTES / 2 / pixel_bytes / CACHE_LINE * CACHE_LINE, SMALLEST_PIECE);
    const ptrdiff_t width = min_of(target->width, pixels), height = pixels / width;
    for (ptrdiff_t y = 0; y < target->height; y += height) {
        for (ptrdiff_t x = 0; x < target->width; x += width) {
            const Region part = {.x = x,
                                 .y = y,
                                 .width = min_of(width, target->width - x),
                                 .height = min_of(height, target->height - y)};
            const pyacl_output piece = {.images = crop(target, part), .rules = output->rules};
            convert_piece(isa, crop(block, part), padded, &piece, buffering, scratch);
        }
    }
}

void write_block(Isa isa, const pyacl_images *block, bool padded, const pyacl_output *output, Region place,
                 WriterScratch *scratch) {
    const pyacl_images target = crop(&output->images, place);
    if (stores_plainly(output)) {
        copy_image(isa, block, &target, &scratch->copy);
        return;
    }
    const bool can_split = block->channels * block->item_bytes <= WRITER_BYTES / SMALLEST_PIECE;
    const Buffering buffering = {.split = can_split && take_route("image.split", !converts_in_place(block)),
                                 .merge = target.pixel_stride != target.item_bytes};
    if (!buffering.split && !buffering.merge) {
        convert_piece(isa, *block, padded, &(pyacl_output){.images = target, .rules = output->rules}, buffering,
                      scratch);
        return;
    }
    for (ptrdiff_t first = 0; first < target.channels; first += MOST_PIECE_CHANNELS) {
        const ptrdiff_t channels = min_of(target.channels - first, MOST_PIECE_CHANNELS);
        const pyacl_output some = {.images = channels_of(target, first, channels), .rules = output->rules + first};
        convert_in_pieces(isa, block, padded, &some, buffering, scratch);
    }
}
