// Pixels that have no tap in the source.
#include "warp/job.h"

enum { LONGEST_RUN_PIXEL = 16 }; // bytes, up to which neighbouring pixels are filled together

INLINE void fill_one_by_one(const TilePass *tile, const PixelSet *pixels, ptrdiff_t bytes) {
    const Scatter scatter = scatter_to(&tile->results);
    const Background background = tile->background;
    for (int first = 0; first < tile->positions->count; first += 32) {
        for (uint32_t bits = pixels->words[first / 32]; bits; bits &= bits - 1) {
            const int pixel = first + lowest_bit(bits);
            memcpy(result_of(scatter, (uint32_t)pixel), background.first + pixel * background.step, (size_t)bytes);
        }
    }
}

// The 32 pixels of a word adjoin in the results.
INLINE void fill_by_runs(const TilePass *tile, const PixelSet *pixels, ptrdiff_t bytes) {
    const Scatter scatter = scatter_to(&tile->results);
    uint8_t run[32 * LONGEST_RUN_PIXEL];
    for (int i = 0; i < 32; i++)
        memcpy(run + i * bytes, tile->background.first, (size_t)bytes);
    for (int first = 0; first < tile->positions->count; first += 32) {
        uint8_t *results = result_of(scatter, (uint32_t)first);
        uint32_t bits = pixels->words[first / 32];
        while (bits) {
            const int begin = lowest_bit(bits);
            const uint32_t carried = bits + (1u << begin); // clears the run, and sets the bit after it
            const int end = carried ? lowest_bit(carried) : 32;
            memcpy(results + begin * bytes, run, (size_t)((end - begin) * bytes));
            bits &= carried;
        }
    }
}

INLINE void fill_sized(const TilePass *tile, const PixelSet *pixels, ptrdiff_t bytes) {
    if (!tile->background.step && tile->results.pixel_stride == bytes && bytes <= LONGEST_RUN_PIXEL)
        fill_by_runs(tile, pixels, bytes);
    else
        fill_one_by_one(tile, pixels, bytes);
}

void fill_pixels(const TilePass *tile, const PixelSet *pixels) {
#define FILL(bytes) fill_sized(tile, pixels, bytes)
    SWITCH_PIXEL_BYTES(bytes_of(tile->pass->pixel), FILL)
}

bool fill_with_one_byte(const pyacl_images *target, const uint8_t *fill) {
    const ptrdiff_t pixel_bytes = target->channels * target->item_bytes;
    if (!has_packed_pixels(target) || memcmp(fill, fill + 1, (size_t)pixel_bytes - 1) != 0)
        return false;
    const ptrdiff_t rows = has_adjoining_rows(target) ? target->height : 1;
    for (ptrdiff_t image = 0; image < target->count; image++)
        for (ptrdiff_t y = 0; y < target->height; y += rows)
            memset(pixel_address(target, image, 0, y), fill[0], (size_t)(rows * target->width * pixel_bytes));
    return true;
}

void fill_region(const WarpJob *job, const Pass *pass, Region region, uint8_t *row, WriterScratch *scratch) {
    note_route("warp.filled_tiles");
    const pyacl_images target = crop(&pass->channels.output.images, region);
    if (stores_plainly(&job->output) && fill_with_one_byte(&target, pass->fill))
        return;
    pyacl_images block = pass->channels.source.images;
    block.width = min_of(region.width, USUAL_TILE_PIXELS);
    block.height = region.height;
    block = packed_like(block, row, false);
    block.row_stride = 0;
    repeat_pixel(row, pass->fill, block.pixel_stride, block.width);
    for (ptrdiff_t x = 0; x < region.width; x += USUAL_TILE_PIXELS) {
        Region place = region;
        place.x += x;
        place.width = block.width = min_of(USUAL_TILE_PIXELS, region.width - x);
        write_block(job->isa, &block, true, &pass->channels.output, place, scratch);
    }
}
