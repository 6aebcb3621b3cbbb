// Views of images: parts of them, and buffers in their shape.
#pragma once

#include "base/numbers.h"
#include "base/prefetch.h"

// A rectangle of one image of a batch.
typedef struct {
    ptrdiff_t image, x, y, width, height;
} Region;

INLINE uint8_t *pixel_address(const pyacl_images *images, ptrdiff_t image, ptrdiff_t x, ptrdiff_t y) {
    return images->data + image * images->image_stride + y * images->row_stride + x * images->pixel_stride;
}

INLINE pyacl_images crop(const pyacl_images *images, Region region) {
    pyacl_images view = *images;
    view.data = pixel_address(images, region.image, region.x, region.y);
    view.count = 1;
    view.width = region.width;
    view.height = region.height;
    return view;
}

INLINE pyacl_images channels_of(pyacl_images images, ptrdiff_t first, ptrdiff_t count) {
    images.data += first * images.channel_stride;
    images.channels = count;
    return images;
}

// A dense, native buffer with the shape and type of `like`, channels last or as planes.
INLINE pyacl_images packed_like(pyacl_images like, void *buffer, bool planes) {
    like.data = buffer;
    like.swapped = false;
    like.pixel_stride = planes ? like.item_bytes : like.channels * like.item_bytes;
    like.row_stride = like.width * like.pixel_stride;
    like.channel_stride = planes ? like.height * like.row_stride : like.item_bytes;
    return like;
}

INLINE bool has_packed_pixels(const pyacl_images *images) {
    return (images->channels == 1 || images->channel_stride == images->item_bytes) &&
           (images->width == 1 || images->pixel_stride == images->channels * images->item_bytes);
}

// An axis of length 1 can have any stride. This gives it the one that a dense array would have.
INLINE pyacl_images tidy_strides(pyacl_images images) {
    if (images.channels == 1)
        images.channel_stride = images.item_bytes;
    if (images.width == 1)
        images.pixel_stride =
            images.channel_stride == images.item_bytes ? images.channels * images.item_bytes : images.item_bytes;
    if (images.height == 1)
        images.row_stride = images.width * images.pixel_stride;
    return images;
}

INLINE bool has_adjoining_rows(const pyacl_images *images) {
    return images->row_stride == images->width * images->pixel_stride;
}

// Asks for a region's rows, or for nothing where its pixels lie so far apart that most of each line would be wasted.
INLINE Prefetcher prefetcher_over_region(const pyacl_images *images, Region region) {
    const bool is_dense = images->pixel_stride > 0 && images->pixel_stride <= CACHE_LINE / 2;
    return prefetcher_over(pixel_address(images, region.image, region.x, region.y), is_dense ? region.height : 0,
                           region.width * images->pixel_stride, images->row_stride);
}

// Fills a row with `count` copies of a pixel, which may be the row's first.
INLINE void repeat_pixel(uint8_t *row, const uint8_t *pixel, ptrdiff_t bytes, ptrdiff_t count) {
    memmove(row, pixel, (size_t)bytes);
    for (ptrdiff_t done = bytes, all = count * bytes; done < all; done *= 2)
        memcpy(row + done, row, (size_t)min_of(done, all - done));
}
