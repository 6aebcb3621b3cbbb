#include "image/source.h"

void fetch_region(const Source *source, Region region, const pyacl_images *buffer, CopyScratch *scratch) {
    assert(region.x >= 0 && region.x + region.width <= source->images.width);
    assert(region.y >= 0 && region.y + region.height <= source->images.height);
    const pyacl_images stored = crop(&source->images, region);
    copy_to_native(source->isa, &stored, buffer, scratch);
}

void fetch_pixel(const Source *source, ptrdiff_t image, ptrdiff_t x, ptrdiff_t y, uint8_t *pixel) {
    const pyacl_images *images = &source->images;
    const uint8_t *stored = pixel_address(images, image, x, y);
    for (ptrdiff_t c = 0; c < images->channels; c++) {
        uint8_t *item = pixel + c * images->item_bytes;
        copy_small(item, stored + c * images->channel_stride, images->item_bytes);
        if (images->swapped)
            reverse_bytes(item, images->item_bytes);
    }
}
