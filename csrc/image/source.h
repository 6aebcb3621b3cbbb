// A Source gives the engines their pixels, however those are stored. It can fetch any region into a buffer, and it
// may lend its memory, which an engine then reads in place if the strides suit its kernels.
#pragma once

#include "image/copy.h"
#include "image/yuv.h"

typedef struct {
    Isa isa;
    pyacl_images images; // the shape and the type of what is fetched
    bool lends;          // `images` can be read where it lies: it holds the values, in native byte order
    bool casts;          // as in pyacl_source, and so are the next two
    pyacl_type stored_type;
    const struct pyacl_yuv *yuv;
    ptrdiff_t first_channel; // of the whole source
    ptrdiff_t spare_columns; // the most that cheapest_around adds
} Source;

// The items as they lie in memory. A frame has none such.
INLINE pyacl_images stored_images(const Source *source) {
    pyacl_images stored = source->images;
    if (source->casts) {
        stored.type = source->stored_type;
        stored.item_bytes = type_bytes(source->stored_type);
    }
    return stored;
}

INLINE Source open_source(Isa isa, const pyacl_source *given) {
    Source source = {.isa = isa,
                     .images = given->images,
                     .lends = !given->images.swapped && !given->casts && !given->yuv,
                     .casts = given->casts,
                     .stored_type = given->stored_type,
                     .yuv = given->yuv,
                     .spare_columns = given->yuv ? yuv_kernels[isa].step : 0};
    source.images = tidy_strides(stored_images(&source));
    source.images.type = given->images.type;
    source.images.item_bytes = given->images.item_bytes;
    return source;
}

// Whether each channel is stored apart, so that fetching one costs only its share.
INLINE bool stores_planes(const Source *source) {
    return !source->yuv && source->images.pixel_stride == stored_images(source).item_bytes;
}

INLINE Source source_channels(const Source *source, ptrdiff_t first, ptrdiff_t count) {
    Source some = *source;
    some.images = channels_of(source->images, first, count);
    some.first_channel += first;
    return some;
}

// Copies a region that lies inside the source to `buffer`, which has its shape, and packed rows or planes.
void fetch_region(const Source *source, Region region, const pyacl_images *buffer, CopyScratch *scratch);

// The same for one pixel, packed.
void fetch_pixel(const Source *source, ptrdiff_t image, ptrdiff_t x, ptrdiff_t y, uint8_t *pixel);

// One row of taps for each of `count` pixels. Tap j of pixel i lies at (columns[j * column_pitch + i], rows[i]).
typedef struct {
    ptrdiff_t image;
    int count, taps;
    const int32_t *rows, *columns; // INT32_MIN is read as 0
    ptrdiff_t column_pitch;
} TapRow;

enum { MOST_TAP_ROW_BYTES = 8 << 10 }; // of one pixel's taps, as they are stored

// Copies the taps to `dst`, packed, pixel by pixel. It is many times faster than fetch_pixel on each.
void fetch_tap_row(const Source *source, const TapRow *row, uint8_t *dst);

// A region that holds `region`, and is no slower to fetch.
Region cheapest_around(const Source *source, Region region);

// Asks for the memory of a region that is likely to be fetched soon. It may lie outside the source.
void foresee_fetch(const Source *source, Region region);
