// Memory that later tiles will need. Tiles are too narrow for the hardware to foresee it, so a sampler prefetches a
// share of each rectangle after each of its rows.
#pragma once

#include "api/warp.h"
#include "base/prefetch.h"
#include "image/filter.h"
#include "image/passes.h"
#include "image/writer.h"

typedef struct {
    int count;
    struct {
        uintptr_t first;
        ptrdiff_t stride, bytes, rows;
    } rectangles[8];
} Upcoming;

INLINE void add_upcoming(Upcoming *upcoming, const uint8_t *first, ptrdiff_t stride, ptrdiff_t bytes, ptrdiff_t rows) {
    upcoming->rectangles[upcoming->count].first = (uintptr_t)first,
    upcoming->rectangles[upcoming->count].stride = stride;
    upcoming->rectangles[upcoming->count].bytes = bytes, upcoming->rectangles[upcoming->count++].rows = rows;
}

// Only images whose pixels lie close together are worth it.
INLINE void add_upcoming_image(Upcoming *upcoming, const pyacl_images *images, ptrdiff_t channel, Region region) {
    if (images->pixel_stride > 0 && images->pixel_stride <= 32)
        add_upcoming(upcoming,
                     pixel_address(images, region.image, region.x, region.y) + channel * images->channel_stride,
                     images->row_stride, region.width * images->pixel_stride, region.height);
}

// Prefetches the next 1 / rows_left of what remains.
void prefetch_share(Upcoming *upcoming, int rows_left);
