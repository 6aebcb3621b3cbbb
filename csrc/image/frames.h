// Reads the pixels of a YUV frame as RGB. Engines get at it through their Source.
#pragma once

#include "image/source.h"
#include "image/yuv.h"

YuvFactors factors_of(const pyacl_yuv *yuv);
Packing packing_of(const pyacl_yuv *yuv);

// Widens a region to the left to begin a pair of pixels, and if the frame has room, to whole steps of the kernel.
Region whole_steps(const Source *source, Region region);

// The source's channels of a region, as uint8. `buffer` has their shape, and any strides.
void fetch_frame(const Source *source, Region region, const pyacl_images *buffer, CopyScratch *scratch);

void fetch_frame_pixel(const pyacl_yuv *yuv, ptrdiff_t x, ptrdiff_t y, uint8_t *rgb, ptrdiff_t channel_stride);

// Samples of one plane, as an image of one channel.
INLINE pyacl_images plane_view(pyacl_plane plane, Region region) {
    return tidy_strides((pyacl_images){.data = (uint8_t *)sample_address(plane, region.x, region.y),
                                       .count = 1,
                                       .height = region.height,
                                       .width = region.width,
                                       .channels = 1,
                                       .row_stride = plane.row_stride,
                                       .pixel_stride = plane.step,
                                       .item_bytes = 1,
                                       .type = PYACL_U8});
}
