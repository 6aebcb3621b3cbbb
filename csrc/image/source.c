#include "image/source.h"
#include "convert/convert.h"
#include "image/frames.h"
#include "image/pieces.h"

enum { PIECE_VALUES = 1024 }; // that are cast at a time: both buffers then stay in L1

// Both sides have packed pixels, in native byte order.
static void cast_rows(Isa isa, const pyacl_images *from, const pyacl_images *to) {
    const ptrdiff_t rows = has_adjoining_rows(from) && has_adjoining_rows(to) ? to->height : 1;
    for (ptrdiff_t y = 0; y < to->height; y += rows)
        convert_kernels[isa].cast(&(Cast){.src = from->data + y * from->row_stride,
                                          .dst = to->data + y * to->row_stride,
                                          .values = rows * to->width * to->channels,
                                          .src_type = from->type,
                                          .dst_type = to->type});
}

// Casts at most PIECE_VALUES. A side that the kernel cannot take as it is goes through a buffer.
static void cast_piece(Isa isa, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch) {
    LINE_ALIGNED double before[PIECE_VALUES], after[PIECE_VALUES];
    const bool gathers = from->swapped || !has_packed_pixels(from), scatters = !has_packed_pixels(to);
    const pyacl_images packed_from = gathers ? packed_like(*from, before, false) : *from;
    const pyacl_images packed_to = scatters ? packed_like(*to, after, false) : *to;
    if (gathers)
        copy_to_native(isa, from, &packed_from, scratch);
    cast_rows(isa, &packed_from, &packed_to);
    if (scatters)
        copy_image(isa, &packed_to, to, scratch);
}

static void cast_in_pieces(Isa isa, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch) {
    const ptrdiff_t width = min_of(to->width, PIECE_VALUES / to->channels);
    const ptrdiff_t height = PIECE_VALUES / (width * to->channels);
    for (Pieces pieces = pieces_of(to->width, to->height, width, height); has_piece(&pieces); next_piece(&pieces)) {
        const pyacl_images piece_from = crop(from, pieces.piece), piece_to = crop(to, pieces.piece);
        cast_piece(isa, &piece_from, &piece_to, scratch);
    }
}

static void cast_image(Isa isa, const pyacl_images *from, const pyacl_images *to, CopyScratch *scratch) {
    if (!from->swapped && has_packed_pixels(from) && has_packed_pixels(to)) {
        cast_rows(isa, from, to);
        return;
    }
    const ptrdiff_t together = to->pixel_stride == to->item_bytes ? 1 : PIECE_VALUES;
    for (ptrdiff_t first = 0; first < to->channels; first += together) {
        const ptrdiff_t channels = min_of(together, to->channels - first);
        const pyacl_images some_from = channels_of(*from, first, channels), some_to = channels_of(*to, first, channels);
        cast_in_pieces(isa, &some_from, &some_to, scratch);
    }
}

static void cast_frame(const Source *source, Region region, const pyacl_images *buffer, CopyScratch *scratch) {
    enum { WIDTH = 1024, HEIGHT = 4 };
    LINE_ALIGNED uint8_t levels[3 * WIDTH * HEIGHT];
    const pyacl_images whole = stored_images(source);
    for (Pieces pieces = pieces_of(region.width, region.height, WIDTH, HEIGHT); has_piece(&pieces);
         next_piece(&pieces)) {
        const pyacl_images fetched = packed_like(crop(&whole, pieces.piece), levels, false);
        const pyacl_images target = crop(buffer, pieces.piece);
        fetch_frame(source, piece_in(region, &pieces), &fetched, scratch);
        cast_image(source->isa, &fetched, &target, scratch);
    }
}

void fetch_region(const Source *source, Region region, const pyacl_images *buffer, CopyScratch *scratch) {
    assert(region.x >= 0 && region.x + region.width <= source->images.width);
    assert(region.y >= 0 && region.y + region.height <= source->images.height);
    const pyacl_images whole = stored_images(source), stored = crop(&whole, region);
    if (source->yuv && source->casts)
        cast_frame(source, region, buffer, scratch);
    else if (source->yuv)
        fetch_frame(source, region, buffer, scratch);
    else if (source->casts)
        cast_image(source->isa, &stored, buffer, scratch);
    else
        copy_to_native(source->isa, &stored, buffer, scratch);
}

INLINE void copy_item(uint8_t *to, const uint8_t *from, const pyacl_images *stored) {
    copy_small(to, from, stored->item_bytes);
    if (stored->swapped)
        reverse_bytes(to, stored->item_bytes);
}

void fetch_pixel(const Source *source, ptrdiff_t image, ptrdiff_t x, ptrdiff_t y, uint8_t *pixel) {
    pyacl_images stored = stored_images(source);
    const uint8_t *first = pixel_address(&stored, image, x, y);
    uint8_t rgb[3];
    if (source->yuv) {
        fetch_frame_pixel(source->yuv, x, y, rgb, 1);
        first = rgb + source->first_channel;
        stored.channel_stride = 1;
    }
    for (ptrdiff_t c = 0; c < stored.channels; c++) {
        uint8_t *item = pixel + c * source->images.item_bytes;
        Number native;
        copy_item(source->casts ? native.bytes : item, first + c * stored.channel_stride, &stored);
        if (source->casts)
            cast_scalar(&(Cast){.src = native.bytes,
                                .dst = item,
                                .values = 1,
                                .src_type = stored.type,
                                .dst_type = source->images.type});
    }
}

Region cheapest_around(const Source *source, Region region) {
    return source->yuv ? whole_steps(source, region) : region;
}

static void foresee_rows(const pyacl_images *stored, Region region) {
    Prefetcher rows = prefetcher_over_region(stored, region);
    prefetch_runs(&rows, rows.runs);
}

void foresee_fetch(const Source *source, Region region) {
    const pyacl_images *images = &source->images;
    const ptrdiff_t right = min_of(region.x + region.width, images->width),
                    bottom = min_of(region.y + region.height, images->height);
    region.x = max_of(region.x, 0);
    region.y = max_of(region.y, 0);
    region.width = right - region.x;
    region.height = bottom - region.y;
    if (region.width <= 0 || region.height <= 0)
        return;
    foresee_rows(images, region);
    const pyacl_yuv *yuv = source->yuv;
    const Packing packing = yuv ? packing_of(yuv) : PACKED;
    if (packing == PACKED)
        return;
    const Region samples = {.x = region.x >> yuv->x_shift,
                            .y = region.y >> yuv->y_shift,
                            .width = ((right - 1) >> yuv->x_shift) - (region.x >> yuv->x_shift) + 1,
                            .height = ((bottom - 1) >> yuv->y_shift) - (region.y >> yuv->y_shift) + 1};
    for (int plane = 0; plane < (packing == PAIRED ? 1 : 2); plane++) {
        const pyacl_images chroma = plane_view(plane ? yuv->v : yuv->u, samples);
        foresee_rows(&chroma, (Region){.width = samples.width, .height = samples.height});
    }
}
