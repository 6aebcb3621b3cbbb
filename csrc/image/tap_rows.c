// Fetches scattered taps. They are gathered as they are stored, and then converted together by a vector kernel.
#include "convert/convert.h"
#include "image/frames.h"

INLINE ptrdiff_t index_of(int32_t given) { return given & INT32_MAX; }

enum { MOST_FRAME_TAPS = MOST_TAP_ROW_BYTES / 3 / WIDEST_YUV_STEP * WIDEST_YUV_STEP };

enum { PIXELS_AHEAD = 16 }; // that are prefetched: too many instructions lie between them for a core to see so far

// The arguments are copies, so that their fields stay in registers, or are constants.
INLINE void gather_samples(pyacl_yuv yuv, TapRow row, uint8_t planes[3][MOST_FRAME_TAPS]) {
    for (ptrdiff_t i = 0; i < row.count; i++) {
        const ptrdiff_t y = index_of(row.rows[i]), chroma_y = y >> yuv.y_shift;
        const uint8_t *luma = sample_address(yuv.y, 0, y);
        const uint8_t *blue = sample_address(yuv.u, 0, chroma_y), *red = sample_address(yuv.v, 0, chroma_y);
        const ptrdiff_t ahead = min_of(i + PIXELS_AHEAD, row.count - 1);
        const ptrdiff_t next_x = index_of(row.columns[ahead]), next_y = index_of(row.rows[ahead]);
        PREFETCH(sample_address(yuv.y, next_x, next_y));
        PREFETCH(sample_address(yuv.u, next_x >> yuv.x_shift, next_y >> yuv.y_shift));
        UNROLL_BY_4 for (ptrdiff_t j = 0; j < row.taps; j++) {
            const ptrdiff_t x = index_of(row.columns[j * row.column_pitch + i]), chroma_x = x >> yuv.x_shift;
            const uint8_t samples[3] = {luma[x * yuv.y.step], blue[chroma_x * yuv.u.step], red[chroma_x * yuv.v.step]};
            UNROLL for (int p = 0; p < 3; p++) planes[p][i * row.taps + j] = samples[p];
        }
    }
}

// For two taps of a frame whose chroma is halved across.
INLINE void gather_pairs(pyacl_yuv yuv, TapRow row, int luma_step, int chroma_step,
                         uint8_t planes[3][MOST_FRAME_TAPS]) {
    yuv.y.step = luma_step;
    yuv.u.step = yuv.v.step = chroma_step;
    yuv.x_shift = 1;
    row.taps = 2;
    gather_samples(yuv, row, planes);
}

// `rgb` has room for MOST_FRAME_TAPS.
static void gather_rgb(const Source *source, const TapRow *row, uint8_t *rgb) {
    LINE_ALIGNED uint8_t planes[3][MOST_FRAME_TAPS];
    switch (row->taps == 2 ? packing_of(source->yuv) : SCATTERED) {
    case HALF_PLANES: gather_pairs(*source->yuv, *row, 1, 1, planes); break;
    case PAIRED: gather_pairs(*source->yuv, *row, 1, 2, planes); break;
    case PACKED: gather_pairs(*source->yuv, *row, 2, 4, planes); break;
    default: gather_samples(*source->yuv, *row, planes);
    }
    const YuvKernels *kernels = &yuv_kernels[source->isa];
    kernels->convert(&(YuvRows){.packing = FULL_PLANES,
                                .luma = {.data = planes[0], .step = 1},
                                .first = {.data = planes[2], .step = 1},
                                .third = {.data = planes[1], .step = 1},
                                .factors = factors_of(source->yuv),
                                .width = round_up(row->count * row->taps, kernels->step),
                                .height = 1,
                                .dst = rgb});
}

// Copies `bytes` of each tap, from `first` on in the pixel at (0, 0), to every `spacing` bytes of `dst`.
INLINE void gather_bytes(const uint8_t *first, const pyacl_images *stored, TapRow row, ptrdiff_t bytes,
                         ptrdiff_t spacing, uint8_t *dst) {
    const ptrdiff_t row_stride = stored->row_stride, pixel_stride = stored->pixel_stride;
    for (ptrdiff_t j = 0; j < row.taps; j++) {
        const int32_t *columns = row.columns + j * row.column_pitch;
        for (ptrdiff_t i = 0; i < row.count; i++) {
            const uint8_t *tap = first + index_of(row.rows[i]) * row_stride + index_of(columns[i]) * pixel_stride;
            memcpy(dst + (i * row.taps + j) * spacing, tap, (size_t)bytes);
        }
    }
}

static void gather_items(const pyacl_images *stored, const TapRow *row, uint8_t *dst) {
    const ptrdiff_t item_bytes = stored->item_bytes, pixel_bytes = stored->channels * item_bytes;
    const ptrdiff_t together = stored->channel_stride == item_bytes ? stored->channels : 1;
    for (ptrdiff_t c = 0; c < stored->channels; c += together) {
        const uint8_t *first = pixel_address(stored, row->image, 0, 0) + c * stored->channel_stride;
#define GATHER(bytes) gather_bytes(first, stored, *row, bytes, pixel_bytes, dst + c * item_bytes)
        SWITCH_PIXEL_BYTES(together * item_bytes, GATHER)
    }
    for (ptrdiff_t at = 0; stored->swapped && at < row->count * row->taps * pixel_bytes; at += item_bytes)
        reverse_bytes(dst + at, item_bytes);
}

static void fetch_some(const Source *source, const pyacl_images *stored, const TapRow *row, uint8_t *dst) {
    LINE_ALIGNED uint8_t gathered[MOST_TAP_ROW_BYTES];
    const ptrdiff_t taps = row->count * row->taps, values = taps * stored->channels;
    if (source->yuv)
        gather_rgb(source, row, gathered);
    else
        gather_items(stored, row, gathered);
    if (source->casts)
        convert_kernels[source->isa].cast(&(Cast){
            .src = gathered, .dst = dst, .values = values, .src_type = stored->type, .dst_type = source->images.type});
    else
        memcpy(dst, gathered, (size_t)(values * stored->item_bytes));
}

void fetch_tap_row(const Source *source, const TapRow *row, uint8_t *dst) {
    const pyacl_images stored = stored_images(source);
    const ptrdiff_t most_taps =
        source->yuv ? MOST_FRAME_TAPS : MOST_TAP_ROW_BYTES / (stored.channels * stored.item_bytes);
    const ptrdiff_t most_pixels = most_taps / row->taps, pixel_bytes = stored.channels * source->images.item_bytes;
    assert(most_pixels >= 1);
    assert(!source->yuv || stored.channels == 3); // a warp takes a frame in one pass
    for (ptrdiff_t first = 0; first < row->count; first += most_pixels) {
        TapRow some = *row;
        some.rows += first;
        some.columns += first;
        some.count = (int)min_of(most_pixels, row->count - first);
        fetch_some(source, &stored, &some, dst + first * row->taps * pixel_bytes);
    }
}
