// The primitives that SSE4.1 and AVX2 share, and AVX-512 does with mask registers or whole-vector permutes.
#pragma once

#include "simd/zip.h"

typedef vi vm;

INLINE vm vi_greater32(vi a, vi b) { return MM(cmpgt_epi32)(a, b); }
INLINE vm vi_equal32(vi a, vi b) { return MM(cmpeq_epi32)(a, b); }
INLINE vi vi_select(vm mask, vi yes, vi no) { return MM(blendv_epi8)(no, yes, mask); }
INLINE vi vi_if_negative8(vi v, vi yes, vi no) { return MM(blendv_epi8)(no, yes, v); }
INLINE unsigned vm_bits(vm mask) { return (unsigned)MM(movemask_ps)(vf_from_bits(mask)); }

INLINE vi vi_join_halves(vi a, vi b) { return MM(blend_epi16)(a, b, 0xAA); }
INLINE vi vi_add_carry16(vi v, vi a, vi b) {
    const vi sign = MM(set1_epi16)(INT16_MIN), largest = MM(set1_epi16)(INT16_MAX);
    return vi_sub16(v, MM(cmpgt_epi16)(MM_SI(xor)(a, sign), MM_SI(xor)(b, largest)));
}

INLINE vf vf_floor(vf v) { return MM(floor_ps)(v); }
INLINE vd vd_floor(vd v) { return MM(floor_pd)(v); }
INLINE vd vd_if_greater(vd a, vd b, vd yes, vd no) { return MM(blendv_pd)(no, yes, greater_doubles(a, b)); }
INLINE vd vd_if_equal(vd a, vd b, vd yes, vd no) { return MM(blendv_pd)(no, yes, equal_doubles(a, b)); }
INLINE vf vf_if_equal(vf a, vf b, vf yes, vf no) { return MM(blendv_ps)(no, yes, equal_floats(a, b)); }
INLINE vi vf_floor_to_int(vf v) { return vf_truncate_to_int(vf_floor(v)); }
INLINE vi vd_whole_to_int(vd first, vd second) {
    return join_converted(MM(cvttpd_epi32)(first), MM(cvttpd_epi32)(second));
}

enum { WINDOW_BYTES = 16 };

INLINE vi vi_load_windows(const uint8_t *base, const ptrdiff_t *offsets) {
    const uint8_t *windows[VECTOR_BYTES / 16];
    UNROLL for (int q = 0; q < VECTOR_BYTES / 16; q++) windows[q] = base + offsets[q];
    return vi_load_quads(windows);
}

INLINE vi vi_pick_bytes(vi windows, vi control) { return vi_shuffle(windows, control); }

INLINE vi vi_pick_only(const uint8_t *base, const ptrdiff_t *offsets, vi control) {
    return vi_shuffle(vi_load_windows(base, offsets), control);
}

INLINE vi vi_pick(vi so_far, const uint8_t *base, const ptrdiff_t *offsets, vi control) {
    return vi_or(so_far, vi_pick_only(base, offsets, control));
}

// Three channels. A quad has n = 16/width items, and 3 is coprime to n. So among three consecutive quads, each
// position holds every channel once: two blends collect a channel, and one shuffle puts it in order.
//     r0 g0 b0 r1 | g1 b1 r2 g2 | b2 r3 g3 b3   --blend-->   r0 r3 r2 r1   --shuffle-->   r0 r1 r2 r3
#define THIRD_MASK(i, width, phase) (i / width % 3 == phase ? 0xFF : 0)
#define THIRD_ORDER(i, width, channel) ((3 * (i / width) + channel) % (16 / width) * width + i % width)
#define THIRD_SCATTER(i, width, channel)                                                                               \
    (11 * (i / width + 16 - channel) % (16 / width) * width + i % width) // 3*11 = 1
#define PER_CHANNEL(rule, width)                                                                                       \
    {                                                                                                                  \
        {BYTES16(rule, 0, width, 0)}, {BYTES16(rule, 0, width, 1)}, { BYTES16(rule, 0, width, 2) }                     \
    }
#define PER_WIDTH(rule) {PER_CHANNEL(rule, 1), PER_CHANNEL(rule, 2), PER_CHANNEL(rule, 4), PER_CHANNEL(rule, 8)}

// The positions where quad `quad` of three holds `channel`.
INLINE vi third_mask(int width, int quad, int channel) {
    static const uint8_t masks[4][3][16] = PER_WIDTH(THIRD_MASK);
    return vi_repeat_quad(masks[log2_width(width)][(channel + 2 * quad * (16 / width)) % 3]);
}

// Two or four channels: groups each quad's items by channel, in chunks that a transpose then collects.
#define GROUP_ORDER(i, width, channels)                                                                                \
    ((i % (16 / channels) / width * channels + i / (16 / channels)) * width + i % width)
#define PER_COUNT(width)                                                                                               \
    {                                                                                                                  \
        {BYTES16(GROUP_ORDER, 0, width, 2)}, { BYTES16(GROUP_ORDER, 0, width, 4) }                                     \
    }

INLINE void vi_load_interleaved(const uint8_t *p, int channels, int width, vi *planes) {
    vi in[4];
    load_by_quad(p, channels, in);
    if (channels == 3) {
        static const uint8_t orders[4][3][16] = PER_WIDTH(THIRD_ORDER);
        UNROLL for (int c = 0; c < 3; c++) {
            vi mixed = vi_select(third_mask(width, 2, c), in[2], vi_select(third_mask(width, 1, c), in[1], in[0]));
            planes[c] = vi_shuffle(mixed, vi_repeat_quad(orders[log2_width(width)][c]));
        }
    } else if (channels * width > 16) {
        UNROLL for (int c = 0; c < 4; c++) planes[c] =
            c % 2 ? vi_zip_high(in[c / 2], in[c / 2 + 2], 8) : vi_zip_low(in[c / 2], in[c / 2 + 2], 8);
    } else {
        static const uint8_t orders[3][2][16] = {PER_COUNT(1), PER_COUNT(2), PER_COUNT(4)};
        UNROLL for (int c = 0; c < channels; c++) {
            bool grouped = channels * width == 16;
            planes[c] = grouped ? in[c] : vi_shuffle(in[c], vi_repeat_quad(orders[log2_width(width)][channels / 4]));
        }
        zip_quads(planes, channels, 16 / channels);
    }
}

INLINE void vi_write_interleaved(uint8_t *p, int channels, int width, const vi *planes, bool stream) {
    vi out[4];
    if (channels == 3) {
        static const uint8_t scatters[4][3][16] = PER_WIDTH(THIRD_SCATTER);
        vi in[3];
        UNROLL for (int c = 0; c < 3; c++) in[c] =
            vi_shuffle(planes[c], vi_repeat_quad(scatters[log2_width(width)][c]));
        UNROLL for (int q = 0; q < 3; q++) out[q] =
            vi_select(third_mask(width, q, 2), in[2], vi_select(third_mask(width, q, 1), in[1], in[0]));
    } else {
        UNROLL for (int c = 0; c < channels; c++) out[c] = planes[c];
        zip_quads(out, channels, width);
    }
    store_by_quad(p, channels, out, stream);
}
