// YUV to RGB, a vector of pixels at a time. Two rows that share their chroma share its products too.
#include "image/yuv.h"
#include "simd/simd.h"

_Static_assert(VECTOR_BYTES <= WIDEST_YUV_STEP, "buffers are sized for the widest step");

typedef struct {
    vi darkest, luma, offset, first, first_green, third, third_green;
    vi pick_first, pick_third; // move one byte of each pair of chroma to the top of its lane, and clear the other
} Constants;

INLINE vi set16(int16_t value) { return vi_set32((int32_t)((uint16_t)value * 0x10001u)); }

INLINE Constants constants_for(const YuvRows *rows) {
    static const uint8_t picks[2][16] = {{ZERO_BYTE, 0, ZERO_BYTE, 2, ZERO_BYTE, 4, ZERO_BYTE, 6, ZERO_BYTE, 8,
                                          ZERO_BYTE, 10, ZERO_BYTE, 12, ZERO_BYTE, 14},
                                         {ZERO_BYTE, 1, ZERO_BYTE, 3, ZERO_BYTE, 5, ZERO_BYTE, 7, ZERO_BYTE, 9,
                                          ZERO_BYTE, 11, ZERO_BYTE, 13, ZERO_BYTE, 15}};
    const bool first_follows = (uintptr_t)rows->first.data > (uintptr_t)rows->third.data;
    const YuvFactors factors = rows->factors;
    return (Constants){.darkest = set16((int16_t)(rows->darkest * 0x101)),
                       .luma = set16(factors.luma),
                       .offset = set16(factors.offset),
                       .first = set16(factors.first),
                       .first_green = set16(factors.first_green),
                       .third = set16(factors.third),
                       .third_green = set16(factors.third_green),
                       .pick_first = vi_repeat_quad(picks[first_follows]),
                       .pick_third = vi_repeat_quad(picks[!first_follows])};
}

// A value for each pixel of a step, in 16 bits: those of the low half of each quad, and those of the high half.
typedef struct {
    vi halves[2];
} Wide;

INLINE vi centred_bytes(vi bytes) { return vi_sub8(bytes, vi_set32((int32_t)0x80808080)); }

// For lanes with `bits` below the point. None of their bits is shifted into the next lane.
INLINE vi centred_lanes(vi lanes, int bits) { return vi_add16(vi_shift_left32(lanes, 8 - bits), set16(INT16_MIN)); }

INLINE Wide widen(vi bytes) {
    const vi centred = centred_bytes(bytes), zero = vi_set32(0);
    return (Wide){{vi_zip_low(zero, centred, 1), vi_zip_high(zero, centred, 1)}};
}

INLINE Wide widen_luma(const Constants *k, vi bytes) { return widen(vi_max_u8(bytes, k->darkest)); }

// Fine samples stay in their order, which store_pixels makes up for.
INLINE Wide load_samples(const uint8_t *row, ptrdiff_t x, Packing packing) {
    if (packing != FINE_PLANES)
        return widen(vi_load(row + x));
    const uint8_t *first = row + x * sizeof(int16_t);
    return (Wide){{centred_lanes(vi_load(first), FINE_BITS), centred_lanes(vi_load(first + VECTOR_BYTES), FINE_BITS)}};
}

// What chroma and the offset add to each channel.
INLINE void chroma_terms(const Constants *k, vi first, vi third, vi terms[3]) {
    terms[0] = vi_add16(vi_mul_q15(first, k->first), k->offset);
    terms[1] = vi_add16(vi_add16(vi_mul_q15(first, k->first_green), vi_mul_q15(third, k->third_green)), k->offset);
    terms[2] = vi_add16(vi_mul_q15(third, k->third), k->offset);
}

INLINE void full_chroma(const Constants *k, Wide first, Wide third, Wide colours[3]) {
    UNROLL for (int half = 0; half < 2; half++) {
        vi terms[3];
        chroma_terms(k, first.halves[half], third.halves[half], terms);
        UNROLL for (int c = 0; c < 3; c++) colours[c].halves[half] = terms[c];
    }
}

INLINE void halved_chroma(const Constants *k, vi first, vi third, Wide colours[3]) {
    vi terms[3];
    chroma_terms(k, first, third, terms);
    UNROLL for (int c = 0; c < 3; c++) colours[c] =
        (Wide){{vi_zip_low(terms[c], terms[c], 2), vi_zip_high(terms[c], terms[c], 2)}};
}

INLINE void paired_chroma(const Constants *k, vi pairs, Wide colours[3]) {
    const vi centred = centred_bytes(pairs);
    halved_chroma(k, vi_shuffle(centred, k->pick_first), vi_shuffle(centred, k->pick_third), colours);
}

INLINE void store_pixels(const YuvRows *rows, const Constants *k, Wide luma, const Wide colours[3], uint8_t *row,
                         ptrdiff_t x) {
    const vi rounder = set16(1 << (15 - SUM_BITS));
    const vi greys[2] = {vi_mul_q15(luma.halves[0], k->luma), vi_mul_q15(luma.halves[1], k->luma)};
    vi channels[3];
    UNROLL for (int c = 0; c < 3; c++) {
        const vi bytes = vi_pack_u8(vi_mul_q15(vi_add16(greys[0], colours[c].halves[0]), rounder),
                                    vi_mul_q15(vi_add16(greys[1], colours[c].halves[1]), rounder));
        channels[c] = rows->packing == FINE_PLANES ? vi_unweave(bytes) : bytes;
    }
    if (rows->plane_stride)
        UNROLL for (int c = 0; c < 3; c++) vi_store(row + c * rows->plane_stride + x, channels[c]);
    else
        vi_store_interleaved(row + 3 * x, 3, 1, channels);
}

INLINE const uint8_t *earlier(const uint8_t *a, const uint8_t *b) { return (uintptr_t)a < (uintptr_t)b ? a : b; }

// Converts row y, and the next if `both`, which then has the same chroma.
INLINE void convert_band(const YuvRows *rows, const Constants *k, ptrdiff_t y, bool both) {
    const ptrdiff_t chroma_y = (rows->top + y) >> rows->y_shift;
    const uint8_t *luma = sample_address(rows->luma, 0, y);
    const uint8_t *first = sample_address(rows->first, 0, chroma_y), *third = sample_address(rows->third, 0, chroma_y);
    const uint8_t *pairs = earlier(first, third), *run = earlier(luma, pairs);
    uint8_t *dst = rows->dst + y * rows->dst_row_stride;
    for (ptrdiff_t x = 0; x < rows->width; x = next_block(x, VECTOR_BYTES, rows->width)) {
        Wide colours[3];
        if (rows->packing == PACKED) {
            vi bytes[2];
            vi_load_interleaved(run + 2 * x, 2, 1, bytes);
            paired_chroma(k, run == luma ? bytes[1] : bytes[0], colours);
            store_pixels(rows, k, widen_luma(k, run == luma ? bytes[0] : bytes[1]), colours, dst, x);
            continue;
        }
        if (rows->packing == PAIRED)
            paired_chroma(k, vi_load(pairs + x), colours);
        else if (rows->packing == HALF_PLANES)
            halved_chroma(k, centred_lanes(vi_load_u8_as16(first + (x >> 1)), 0),
                          centred_lanes(vi_load_u8_as16(third + (x >> 1)), 0), colours);
        else
            full_chroma(k, load_samples(first, x, rows->packing), load_samples(third, x, rows->packing), colours);
        const bool is_fine = rows->packing == FINE_PLANES;
        store_pixels(rows, k, is_fine ? load_samples(luma, x, FINE_PLANES) : widen_luma(k, vi_load(luma + x)), colours,
                     dst, x);
        if (both)
            store_pixels(rows, k, widen_luma(k, vi_load(luma + rows->luma.row_stride + x)), colours,
                         dst + rows->dst_row_stride, x);
    }
}

// `rows` is a copy, so that its fields stay in registers, and its packing is a constant.
INLINE void convert_as(YuvRows rows, Packing packing) {
    const Constants k = constants_for(&rows);
    const bool shares_chroma = (packing == PAIRED || packing == HALF_PLANES) && rows.y_shift;
    rows.packing = packing;
    for (ptrdiff_t y = 0; y < rows.height;) {
        const bool both = shares_chroma && (rows.top + y) % 2 == 0 && y + 1 < rows.height;
        convert_band(&rows, &k, y, both);
        y += 1 + both;
    }
}

static void convert(const YuvRows *rows) {
    assert(rows->width >= VECTOR_BYTES && (rows->width & rows->x_shift) == 0 && rows->packing != SCATTERED);
    UNROLL for (Packing packing = 0; packing < SCATTERED; packing++) {
        if (rows->packing == packing)
            convert_as(*rows, packing);
    }
}

INSTALLER(yuv, ISA) { yuv_kernels[isa] = (YuvKernels){.convert = convert, .step = VECTOR_BYTES}; }
