// YUV to RGB, a vector of pixels at a time. The pixels that share their chroma share its products too.
#include "image/yuv.h"
#include "simd/pairs.h"

_Static_assert(VECTOR_BYTES <= WIDEST_YUV_STEP, "buffers are sized for the widest step");
_Static_assert(FINE_BITS == 6, "the primitives multiply by 64");

typedef struct {
    vi darkest, luma, offset, first, first_green, third, third_green;
    vi pick_first, pick_third; // move one byte of each pair to the top of its lane, and clear the other
    vi middle, rounder;
} Constants;

INLINE vi set16(int value) { return vi_set32((int32_t)((uint16_t)value * 0x10001u)); }

#define PICK_TO_TOP(i, byte, unused) (i % 2 ? i - 1 + byte : ZERO_BYTE)

// Not inlined, or a compiler that is short of registers would build some of them afresh in every step.
static NOINLINE void set_constants(const YuvRows *rows, Constants *k) {
    static const uint8_t picks[2][16] = {{BYTES16(PICK_TO_TOP, 0, 0, 0)}, {BYTES16(PICK_TO_TOP, 0, 1, 0)}};
    const bool first_follows = rows->packing != FULL_PLANES && plane_distance(rows->third, rows->first) > 0;
    *k = (Constants){.darkest = set16(rows->darkest * 0x101),
                     .luma = set16(rows->factors.luma),
                     .offset = set16(rows->factors.offset),
                     .first = set16(rows->factors.first),
                     .first_green = set16(rows->factors.first_green),
                     .third = set16(rows->factors.third),
                     .third_green = set16(rows->factors.third_green),
                     .pick_first = vi_repeat_quad(picks[first_follows]),
                     .pick_third = vi_repeat_quad(picks[!first_follows]),
                     .middle = set16(0x8080),
                     .rounder = set16(1 << (15 - SUM_BITS))};
}

// ---- Chroma

// What chroma and the offset add to each channel.
typedef struct {
    vi channels[3];
} Colours;

INLINE Colours colours_of(const Constants *k, vi first, vi third) {
    const vi green = vi_add16(vi_mul_q15(first, k->first_green), vi_mul_q15(third, k->third_green));
    return (Colours){{vi_add16(vi_mul_q15(first, k->first), k->offset), vi_add16(green, k->offset),
                      vi_add16(vi_mul_q15(third, k->third), k->offset)}};
}

INLINE Colours colours_of_pairs(const Constants *k, vi pairs) {
    const vi centred = vi_sub8(pairs, k->middle);
    return colours_of(k, vi_shuffle(centred, k->pick_first), vi_shuffle(centred, k->pick_third));
}

// For lanes with `bits` below the point. None of their bits is shifted into the next lane.
INLINE Colours colours_of_lanes(const Constants *k, vi first, vi third, int bits) {
    const vi sign = set16(INT16_MIN);
    return colours_of(k, vi_add16(vi_shift_left32(first, 8 - bits), sign),
                      vi_add16(vi_shift_left32(third, 8 - bits), sign));
}

// ---- Pixels

INLINE vi channel_of(const Constants *k, vi grey, vi colour) { return vi_mul_q15(vi_add16(grey, colour), k->rounder); }

// Where a step's results go.
typedef struct {
    uint8_t *row;
    ptrdiff_t x, plane_stride;
} Place;

INLINE void store_pixels(const Constants *k, vi luma, Colours even, Colours odd, Place place) {
    const vi levels = vi_max_u8(luma, k->darkest);
    const Pairs grey = {.even = vi_mul_q15(vi_first_times64(levels), k->luma),
                        .odd = vi_mul_q15(vi_second_times64(levels), k->luma)};
    Pairs channels[3];
    UNROLL for (int c = 0; c < 3; c++) channels[c] =
        (Pairs){.even = channel_of(k, grey.even, even.channels[c]), .odd = channel_of(k, grey.odd, odd.channels[c])};
    if (place.plane_stride)
        UNROLL for (int c = 0; c < 3; c++)
            vi_store(place.row + c * place.plane_stride + place.x, vi_pack_pairs(channels[c]));
    else
        vi_store_pairs_packed(place.row + 3 * place.x, channels);
}

// One row of each plane.
typedef struct {
    const uint8_t *luma, *first, *third;
} Lines;

// Fine samples have their lanes already, and stay in their order.
INLINE void convert_fine_step(const Constants *k, Lines lines, Place place) {
    vi halves[3][2], channels[3];
    UNROLL for (int half = 0; half < 2; half++) {
        const ptrdiff_t at = place.x * (ptrdiff_t)sizeof(int16_t) + half * VECTOR_BYTES;
        const Colours colours = colours_of_lanes(k, vi_load(lines.first + at), vi_load(lines.third + at), FINE_BITS);
        const vi grey = vi_mul_q15(vi_load(lines.luma + at), k->luma);
        UNROLL for (int c = 0; c < 3; c++) halves[c][half] = channel_of(k, grey, colours.channels[c]);
    }
    UNROLL for (int c = 0; c < 3; c++) channels[c] = vi_unweave(vi_pack_u8(halves[c][0], halves[c][1]));
    assert(!place.plane_stride); // a resize asks only for packed pixels
    vi_store_interleaved(place.row + 3 * place.x, 3, 1, channels);
}

INLINE const uint8_t *earlier(const uint8_t *a, const uint8_t *b) { return (uintptr_t)a < (uintptr_t)b ? a : b; }

// Converts a step of one row, and of the next if `both`, which then has the same chroma.
INLINE void convert_step(const YuvRows *rows, const Constants *k, Lines lines, Place place, bool both) {
    const ptrdiff_t x = place.x;
    const uint8_t *pairs = earlier(lines.first, lines.third), *run = earlier(lines.luma, pairs);
    vi luma;
    Colours even, odd;
    if (rows->packing == PACKED) {
        vi bytes[2];
        vi_load_interleaved(run + 2 * x, 2, 1, bytes);
        luma = run == lines.luma ? bytes[0] : bytes[1];
        even = odd = colours_of_pairs(k, run == lines.luma ? bytes[1] : bytes[0]);
    } else {
        luma = vi_load(lines.luma + x);
        if (rows->packing == PAIRED) {
            even = odd = colours_of_pairs(k, vi_load(pairs + x));
        } else if (rows->packing == HALF_PLANES) {
            even = odd = colours_of_lanes(k, vi_load_u8_as16(lines.first + (x >> 1)),
                                          vi_load_u8_as16(lines.third + (x >> 1)), 0);
        } else { // the picks are then those of even and odd pixels
            const vi first = vi_sub8(vi_load(lines.first + x), k->middle),
                     third = vi_sub8(vi_load(lines.third + x), k->middle);
            even = colours_of(k, vi_shuffle(first, k->pick_first), vi_shuffle(third, k->pick_first));
            odd = colours_of(k, vi_shuffle(first, k->pick_third), vi_shuffle(third, k->pick_third));
        }
    }
    store_pixels(k, luma, even, odd, place);
    if (both) {
        place.row += rows->dst_row_stride;
        store_pixels(k, vi_load(lines.luma + rows->luma.row_stride + x), even, odd, place);
    }
}

// `rows` is a copy, so that its fields stay in registers, and its packing is a constant.
INLINE void convert_as(YuvRows rows, const Constants *k, Packing packing) {
    const bool shares_chroma = (packing == PAIRED || packing == HALF_PLANES) && rows.y_shift;
    rows.packing = packing;
    for (ptrdiff_t y = 0; y < rows.height;) {
        const ptrdiff_t chroma_y = (rows.top + y) >> rows.y_shift;
        const bool both = shares_chroma && (rows.top + y) % 2 == 0 && y + 1 < rows.height;
        const Lines lines = {.luma = sample_address(rows.luma, 0, y),
                             .first = sample_address(rows.first, 0, chroma_y),
                             .third = sample_address(rows.third, 0, chroma_y)};
        for (ptrdiff_t x = 0; x < rows.width; x += VECTOR_BYTES) { // the last step moves back into the row
            const Place place = {.row = rows.dst + y * rows.dst_row_stride,
                                 .x = min_of(x, rows.width - VECTOR_BYTES),
                                 .plane_stride = rows.plane_stride};
            if (packing == FINE_PLANES)
                convert_fine_step(k, lines, place);
            else
                convert_step(&rows, k, lines, place, both);
        }
        y += 1 + both;
    }
}

static void convert(const YuvRows *rows) {
    assert(rows->width >= VECTOR_BYTES && (rows->width & rows->x_shift) == 0 && rows->packing != SCATTERED);
    Constants k;
    set_constants(rows, &k);
    const Constants copy = k; // which no store of results can change
    UNROLL for (Packing packing = 0; packing < SCATTERED; packing++) {
        if (rows->packing == packing)
            convert_as(*rows, &copy, packing);
    }
}

INSTALLER(yuv, ISA) { yuv_kernels[isa] = (YuvKernels){.convert = convert, .step = VECTOR_BYTES}; }
