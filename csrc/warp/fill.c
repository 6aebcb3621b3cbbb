// Pixels that have no tap in the source.
#include "warp/job.h"

enum { LONGEST_RUN_PIXEL = 16 }; // bytes, up to which 32 filled pixels in a row are copied at once

INLINE void fill_sized(const TilePass *tile, const PixelSet *pixels, ptrdiff_t bytes) {
    const Scatter scatter = scatter_to(&tile->results);
    const Background background = tile->background;
    const bool by_runs = !background.step && scatter.step == bytes && bytes <= LONGEST_RUN_PIXEL;
    uint8_t run[32 * LONGEST_RUN_PIXEL];
    for (int i = 0; i < 32 && by_runs; i++)
        memcpy(run + i * bytes, background.first, (size_t)bytes);
    for (int first = 0; first < tile->positions->count; first += 32) {
        const uint32_t word = pixels->words[first / 32];
        if (word == UINT32_MAX && by_runs) {
            memcpy(result_of(scatter, (uint32_t)first), run, (size_t)(32 * bytes));
            continue;
        }
        for (uint32_t bits = word; bits; bits &= bits - 1) {
            const int pixel = first + lowest_bit(bits);
            memcpy(result_of(scatter, (uint32_t)pixel), background.first + pixel * background.step, (size_t)bytes);
        }
    }
}

void fill_pixels(const TilePass *tile, const PixelSet *pixels) {
#define FILL(bytes) fill_sized(tile, pixels, bytes)
    SWITCH_PIXEL_BYTES(bytes_of(tile->pass->pixel), FILL)
}

void fill_region(const WarpJob *job, const Pass *pass, Region region, uint8_t *row, WriterScratch *scratch) {
    note_route("warp.filled_tiles");
    pyacl_images block = pass->channels.source.images;
    block.width = min_of(region.width, TILE_PIXELS);
    block.height = region.height;
    block = packed_like(block, row, false);
    block.row_stride = 0;
    repeat_pixel(row, pass->fill, block.pixel_stride, block.width);
    for (ptrdiff_t x = 0; x < region.width; x += TILE_PIXELS) {
        Region place = region;
        place.x += x;
        place.width = block.width = min_of(TILE_PIXELS, region.width - x);
        write_block(job->isa, &block, true, &pass->channels.output, place, scratch);
    }
}
