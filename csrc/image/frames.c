#include "image/frames.h"
#include "image/pieces.h"

// ---- The standards

// With Y in 0..1, U and V in -1/2..1/2, and kg = 1 - kr - kb:
//     R = Y + 2 (1 - kr) V        B = Y + 2 (1 - kb) U        G = (Y - kr R - kb B) / kg
// Black is at level `black`, and Y and the chroma span `luma_levels` and `chroma_levels`.
#define FIXED(value, bits) (int16_t)((value) * (1 << (bits)) + 0.5)
#define FACTORS(kr, kb, black, luma_levels, chroma_levels)                                                             \
    {.luma = FIXED(255. / luma_levels, LUMA_FACTOR_BITS),                                                              \
     .offset = -FIXED(255. / luma_levels * black, SUM_BITS),                                                           \
     .first = FIXED(510. / chroma_levels * (1 - kr), CHROMA_FACTOR_BITS),                                              \
     .first_green = -FIXED(510. / chroma_levels * (1 - kr) * kr / (1 - kr - kb), CHROMA_FACTOR_BITS),                  \
     .third = FIXED(510. / chroma_levels * (1 - kb), CHROMA_FACTOR_BITS),                                              \
     .third_green = -FIXED(510. / chroma_levels * (1 - kb) * kb / (1 - kr - kb), CHROMA_FACTOR_BITS)}
#define LIMITED_AND_FULL(kr, kb) {FACTORS(kr, kb, 16, 219, 224), FACTORS(kr, kb, 0, 255, 255)}

static const YuvFactors standards[][2] = {
    [PYACL_BT601] = LIMITED_AND_FULL(0.299, 0.114),
    [PYACL_BT709] = LIMITED_AND_FULL(0.2126, 0.0722),
    [PYACL_BT2020] = LIMITED_AND_FULL(0.2627, 0.0593),
    [PYACL_ANALOG][true] = {.luma = FIXED(1, LUMA_FACTOR_BITS),

                            .first = FIXED(1.140, CHROMA_FACTOR_BITS),
                            .first_green = -FIXED(0.581, CHROMA_FACTOR_BITS),
                            .third = FIXED(2.032, CHROMA_FACTOR_BITS),
                            .third_green = -FIXED(0.395, CHROMA_FACTOR_BITS)},
};

YuvFactors factors_of(const pyacl_yuv *yuv) { return standards[yuv->matrix][yuv->full_range]; }

void fetch_frame_pixel(const pyacl_yuv *yuv, ptrdiff_t x, ptrdiff_t y, uint8_t *rgb, ptrdiff_t channel_stride) {
    const ptrdiff_t chroma_x = x >> yuv->x_shift, chroma_y = y >> yuv->y_shift;
    const int32_t samples[3] = {(int32_t)max_of(*sample_address(yuv->y, x, y), yuv->darkest) << FINE_BITS,
                                *sample_address(yuv->v, chroma_x, chroma_y) << FINE_BITS,
                                *sample_address(yuv->u, chroma_x, chroma_y) << FINE_BITS};
    convert_yuv_pixel(&standards[yuv->matrix][yuv->full_range], samples, rgb, channel_stride);
}

// ---- Rows for the kernels

// It goes by the addresses alone, so views that a caller has cut from one buffer are as fast as a named format.
Packing packing_of(const pyacl_yuv *yuv) {
    const pyacl_plane y = yuv->y, u = yuv->u, v = yuv->v;
    if (y.step == 1 && u.step == 1 && v.step == 1)
        return yuv->x_shift ? HALF_PLANES : FULL_PLANES;
    const bool interleaved =
        u.step == v.step && u.row_stride == v.row_stride && 2 * magnitude(plane_distance(u, v)) == u.step;
    if (!yuv->x_shift || !interleaved)
        return SCATTERED;
    if (y.step == 1 && u.step == 2)
        return PAIRED;
    const bool in_one_run = !yuv->y_shift && y.row_stride == u.row_stride && y.step == 2 && u.step == 4;
    return in_one_run && magnitude(plane_distance(y, plane_distance(u, v) > 0 ? u : v)) == 1 ? PACKED : SCATTERED;
}

INLINE pyacl_plane moved(pyacl_plane plane, ptrdiff_t x, ptrdiff_t y) {
    plane.data = sample_address(plane, x, y);
    return plane;
}

// The region begins a pair of pixels.
static YuvRows rows_of(const pyacl_yuv *yuv, Packing packing, Region region) {
    const ptrdiff_t chroma_x = region.x >> yuv->x_shift, chroma_y = region.y >> yuv->y_shift;
    return (YuvRows){.packing = packing,
                     .luma = moved(yuv->y, region.x, region.y),
                     .first = moved(yuv->v, chroma_x, chroma_y),
                     .third = moved(yuv->u, chroma_x, chroma_y),
                     .x_shift = yuv->x_shift,
                     .y_shift = yuv->y_shift,
                     .top = (int)(region.y & yuv->y_shift),
                     .factors = factors_of(yuv),
                     .darkest = yuv->darkest,
                     .width = region.width,
                     .height = region.height};
}

// From RGB to BGR.
static void swap_chroma(YuvRows *rows) {
    const YuvRows before = *rows;
    rows->first = before.third;
    rows->third = before.first;
    rows->factors.first = before.factors.third;
    rows->factors.third = before.factors.first;
    rows->factors.first_green = before.factors.third_green;
    rows->factors.third_green = before.factors.first_green;
}

static bool kernels_can_write(const pyacl_images *buffer) {
    const bool packed = buffer->pixel_stride == 3 && magnitude(buffer->channel_stride) == 1;
    return buffer->channels == 3 && (packed || buffer->pixel_stride == 1);
}

// Sends the rows to a buffer that the kernels can write, from its column x on.
static void aim_at(const pyacl_images *buffer, ptrdiff_t x, YuvRows *rows) {
    rows->dst = pixel_address(buffer, 0, x, 0);
    rows->dst_row_stride = buffer->row_stride;
    rows->plane_stride = buffer->pixel_stride == 1 ? buffer->channel_stride : 0;
    if (buffer->pixel_stride == 3 && buffer->channel_stride < 0) {
        rows->dst -= 2;
        swap_chroma(rows);
    }
}

Region whole_steps(const Source *source, Region region) {
    const ptrdiff_t left = region.x / 2 * 2, paired_width = source->images.width / 2 * 2;
    const ptrdiff_t right = region.x + region.width, width = round_up(right - left, yuv_kernels[source->isa].step);
    const bool fits = width <= paired_width && right <= paired_width;
    region.x = fits ? min_of(left, paired_width - width) : left;
    region.width = fits ? width : right - left;
    return region;
}

// ---- Straight into the buffer

static void fetch_column(const pyacl_yuv *yuv, Region region, ptrdiff_t x, const pyacl_images *buffer) {
    for (ptrdiff_t y = 0; y < region.height; y++)
        fetch_frame_pixel(yuv, region.x + x, region.y + y, pixel_address(buffer, 0, x, y), buffer->channel_stride);
}

// The columns at either end of a region whose partners in a pair lie outside it.
typedef struct {
    ptrdiff_t left, right;
} Singles;

static void fetch_directly(const Source *source, Packing packing, Region region, Singles singles,
                           const pyacl_images *buffer) {
    Region paired = region;
    paired.x += singles.left;
    paired.width -= singles.left + singles.right;
    YuvRows rows = rows_of(source->yuv, packing, paired);
    aim_at(buffer, singles.left, &rows);
    yuv_kernels[source->isa].convert(&rows);
    if (singles.left)
        fetch_column(source->yuv, region, 0, buffer);
    if (singles.right)
        fetch_column(source->yuv, region, region.width - 1, buffer);
}

// ---- Through buffers, for narrow regions and unusual strides on either side

enum {
    PIECE_HEIGHT = 16,
    PIECE_PITCH = 8 * WIDEST_YUV_STEP, // pixels; all buffers together then stay in L1 or nearly
    PIECE_WIDTH = PIECE_PITCH - 2,     // which leaves room to complete a pair at either end
};

typedef struct {
    LINE_ALIGNED uint8_t planes[3][PIECE_HEIGHT * PIECE_PITCH];
    LINE_ALIGNED uint8_t pixels[3 * PIECE_HEIGHT * PIECE_PITCH];
} PieceBuffers;

// Whether two planes are neighbouring channels of one image, whose channel stride is `distance`.
static bool follows(pyacl_plane plane, pyacl_plane next, ptrdiff_t distance) {
    return plane.step == next.step && plane.row_stride == next.row_stride && plane_distance(plane, next) == distance;
}

// Copies the samples to planes, beyond whose rows a kernel may read. Those that interleave are split in one go.
static void gather_planes(Isa isa, YuvRows *rows, PieceBuffers *buffers, CopyScratch *scratch) {
    const Region luma = {.width = rows->width, .height = rows->height};
    const Region chroma = {.width = ((rows->width - 1) >> rows->x_shift) + 1,
                           .height = ((rows->top + rows->height - 1) >> rows->y_shift) + 1};
    pyacl_plane *const planes[3] = {&rows->luma, &rows->third, &rows->first};
    const ptrdiff_t distance = plane_distance(rows->third, rows->first) > 0 ? 1 : -1;
    const bool joins_next[3] = {!rows->x_shift && !rows->y_shift && follows(rows->luma, rows->third, distance),
                                follows(rows->third, rows->first, distance), false};
    for (int first = 0, count; first < 3; first += count) {
        count = !joins_next[first] ? 1 : joins_next[first + 1] ? 3 : 2;
        const Region samples = first == 0 ? luma : chroma;
        const pyacl_plane gathered = {.data = buffers->planes[first], .row_stride = PIECE_PITCH, .step = 1};
        pyacl_images from = plane_view(*planes[first], samples), to = plane_view(gathered, samples);
        from.channels = to.channels = count;
        from.channel_stride = distance;
        to.channel_stride = sizeof *buffers->planes;
        copy_image(isa, &from, &to, scratch);
    }
    for (int p = 0; p < 3; p++)
        *planes[p] = (pyacl_plane){.data = buffers->planes[p], .row_stride = PIECE_PITCH, .step = 1};
    rows->packing = rows->x_shift ? HALF_PLANES : FULL_PLANES;
    rows->width = round_up(rows->width, yuv_kernels[isa].step);
}

static void fetch_piece(const Source *source, Packing packing, Region piece, const pyacl_images *buffer,
                        CopyScratch *scratch) {
    PieceBuffers buffers;
    const Region whole = whole_steps(source, piece);
    const bool has_whole_steps = whole.width % yuv_kernels[source->isa].step == 0;
    YuvRows rows = rows_of(source->yuv, packing, whole);
    if (packing == SCATTERED || !has_whole_steps) {
        gather_planes(source->isa, &rows, &buffers, scratch);
    }
    const bool planes = !has_packed_pixels(buffer) || buffer->channels != 3;
    pyacl_images converted = {.count = 1, .height = piece.height, .width = rows.width, .channels = 3, .item_bytes = 1};
    converted = packed_like(converted, buffers.pixels, planes);
    aim_at(&converted, 0, &rows);
    yuv_kernels[source->isa].convert(&rows);
    const Region wanted = {.x = piece.x - whole.x, .width = piece.width, .height = piece.height};
    converted = channels_of(crop(&converted, wanted), source->first_channel, buffer->channels);
    copy_image(source->isa, &converted, buffer, scratch);
}

void fetch_frame(const Source *source, Region region, const pyacl_images *buffer, CopyScratch *scratch) {
    const Packing packing = packing_of(source->yuv);
    const int x_shift = source->yuv->x_shift;
    const Singles singles = {.left = region.x & x_shift, .right = (region.x + region.width) & x_shift};
    const bool is_wide = region.width - singles.left - singles.right >= yuv_kernels[source->isa].step;
    if (packing != SCATTERED && is_wide && kernels_can_write(buffer)) {
        fetch_directly(source, packing, region, singles, buffer);
        return;
    }
    Pieces pieces = pieces_of(region.width, region.height, PIECE_WIDTH, PIECE_HEIGHT);
    for (; has_piece(&pieces); next_piece(&pieces)) {
        const pyacl_images target = crop(buffer, pieces.piece);
        fetch_piece(source, packing, piece_in(region, &pieces), &target, scratch);
    }
}
