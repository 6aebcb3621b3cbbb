// A Source gives the engines their pixels, however those are stored. It can fetch any region into a buffer, and it
// may lend its memory, which an engine then reads in place if the strides suit its kernels.
#pragma once

#include "image/copy.h"

typedef struct {
    Isa isa;
    pyacl_images images; // the shape and the type of what is fetched
    bool lends;          // `images` can be read where it lies: it holds the values, in native byte order
} Source;

INLINE Source open_source(Isa isa, const pyacl_source *given) {
    return (Source){.isa = isa, .images = tidy_strides(given->images), .lends = !given->images.swapped};
}

INLINE Source source_channels(const Source *source, ptrdiff_t first, ptrdiff_t count) {
    Source some = *source;
    some.images = channels_of(source->images, first, count);
    return some;
}

// Copies a region that lies inside the source to `buffer`, which has its shape, and packed rows or planes.
void fetch_region(const Source *source, Region region, const pyacl_images *buffer, CopyScratch *scratch);

// The same for one pixel, packed.
void fetch_pixel(const Source *source, ptrdiff_t image, ptrdiff_t x, ptrdiff_t y, uint8_t *pixel);
