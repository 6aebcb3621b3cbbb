// Both passes at once, for an exact half. Each step brings the two taps of every value side by side, in two vectors
// from each row, and makes one vector of means from those. Three channels are taken apart into planes for that.
#include "resize/sums_vector.h"

// Each of these gives the means of vector 0 in the first half of every quad, and those of vector 1 in the second.

INLINE vi byte_means(const vi top[2], const vi bottom[2]) {
    const vi quarter = vi_set32(0x20002000);
    vi means[2];
    UNROLL for (int k = 0; k < 2; k++) means[k] =
        vi_mul_q15(vi_add16(vi_sum_pairs(top[k]), vi_sum_pairs(bottom[k])), quarter);
    return vi_pack_u8(means[0], means[1]);
}

// These sums are exact, as they are in the general kernels. Moving uint16 by 2^15 lets the signed multiply add it.
INLINE vi word_means(const vi top[2], const vi bottom[2], pyacl_type type) {
    const vi ones = vi_set32(0x00010001), bias = vi_set32(type == PYACL_U16 ? (int32_t)0x80008000 : 0);
    vi means[2];
    UNROLL for (int k = 0; k < 2; k++) {
        const vi sum = vi_add32(vi_dot16(vi_add16(top[k], bias), ones), vi_dot16(vi_add16(bottom[k], bias), ones));
        means[k] = vf_bits(vf_mul(vf_from_int(sum), vf_set(0.25f)));
    }
    return vi_add16(pack_as_integers(means[0], means[1], PYACL_I16), bias);
}

INLINE vi halfway(vi first, vi second, bool careful) {
    const vi half = vf_bits(vf_set(0.5f));
    Sum sum = begin_sum(first, half, PYACL_F32);
    add_tap(&sum, second, nonzero_weight(half), PYACL_F32);
    return sum_result(sum, careful, PYACL_F32);
}

INLINE vi float_means(const vi top[2], const vi bottom[2], bool careful) {
    const vi first = halfway(top[0], bottom[0], careful), second = halfway(top[1], bottom[1], careful);
    return halfway(vi_even32(first, second), vi_odd32(first, second), careful);
}

// A quad per pixel of three or four float32 channels. With three, it reads and writes a value beyond its pixel, so the
// last pixel is left to scalar code.
INLINE void halve_quads(Halving halving, int channels, bool careful) {
    enum { STEP = PIXEL_GROUP / 2 };
    const ptrdiff_t pixel_bytes = 4 * channels, pixels = halving.pixels - (channels == 3);
    int32_t offsets[QUADS];
    UNROLL for (int q = 0; q < QUADS; q++) offsets[q] = 2 * q * (int32_t)pixel_bytes;
    for (ptrdiff_t first = 0; first < pixels; first = next_block(first, STEP, pixels)) {
        prefetch_ahead(halving.dst + first * pixel_bytes, STEP * pixel_bytes);
        const uint8_t *top = halving.top + 2 * first * pixel_bytes, *bottom = halving.bottom + 2 * first * pixel_bytes;
        UNROLL for (int i = 0; i < STEP; i += QUADS) {
            vi columns[2];
            UNROLL for (int k = 0; k < 2; k++) {
                const ptrdiff_t at = (2 * i + k) * pixel_bytes;
                columns[k] =
                    halfway(vi_gather_quads(top + at, offsets, 1), vi_gather_quads(bottom + at, offsets, 1), careful);
            }
            const vi means = halfway(columns[0], columns[1], careful);
            UNROLL for (int q = 0; q < QUADS; q++) vi_store_quad(halving.dst + (first + i + q) * pixel_bytes, means, q);
        }
    }
    halving.top += 2 * pixels * pixel_bytes;
    halving.bottom += 2 * pixels * pixel_bytes;
    halving.dst += pixels * pixel_bytes;
    halving.pixels -= pixels;
    halve_scalar(&halving);
}

// Within each run of two pixels:   r0 g0 r1 g1  ->  r0 r1 g0 g1
#define PAIR_ITEMS(i, size, channels)                                                                                  \
    (i / (2 * size * channels) * 2 * size * channels + (i / size % 2 * channels + i / (2 * size) % channels) * size +  \
     i % size)
#define PAIRINGS(size)                                                                                                 \
    {                                                                                                                  \
        {BYTES16(PAIR_ITEMS, 0, size, 2)}, { BYTES16(PAIR_ITEMS, 0, size, 4) }                                         \
    }

INLINE int plane_count(int channels) { return channels == 3 ? 3 : 1; }

INLINE void load_pairs(const uint8_t *src, int channels, int size, vi *planes) {
    static const uint8_t pairings[3][2][16] = {PAIRINGS(1), PAIRINGS(2), PAIRINGS(4)};
    if (plane_count(channels) > 1)
        vi_load_interleaved(src, channels, size, planes);
    else if (channels == 1)
        planes[0] = vi_load(src);
    else
        planes[0] = vi_shuffle(vi_load(src), vi_repeat_quad(pairings[log2_width(size)][channels / 4]));
}

INLINE void halve_vectors(Halving halving, int channels, pyacl_type type, bool careful) {
    const int size = type_bytes(type), planes = plane_count(channels);
    const ptrdiff_t step = planes * VECTOR_BYTES, bytes = halving.pixels * channels * size;
    for (ptrdiff_t at = 0; at < bytes; at = next_block(at, step, bytes)) {
        prefetch_ahead(halving.dst + at, step);
        vi top[2][MOST_HALVED_CHANNELS], bottom[2][MOST_HALVED_CHANNELS], means[MOST_HALVED_CHANNELS];
        UNROLL for (int k = 0; k < 2; k++) {
            load_pairs(halving.top + 2 * at + k * step, channels, size, top[k]);
            load_pairs(halving.bottom + 2 * at + k * step, channels, size, bottom[k]);
        }
        UNROLL for (int c = 0; c < planes; c++) {
            const vi upper[2] = {top[0][c], top[1][c]}, lower[2] = {bottom[0][c], bottom[1][c]};
            means[c] = vi_unweave(size == 1   ? byte_means(upper, lower)
                                  : size == 2 ? word_means(upper, lower, type)
                                              : float_means(upper, lower, careful));
        }
        if (planes > 1)
            vi_store_interleaved(halving.dst + at, channels, size, means);
        else
            vi_store(halving.dst + at, means[0]);
    }
}

INLINE void halve_row(const Halving *halving, int channels, pyacl_type type, bool careful) {
    const bool splits_cheaply = channels == 3 && WINDOW_BYTES > 16; // where a shuffle can cross quads
    if (type == PYACL_F32 && channels >= 3 && !splits_cheaply)
        halve_quads(*halving, channels, careful);
    else
        halve_vectors(*halving, channels, type, careful);
}

INLINE void halve_type(const Halving *halving, pyacl_type type, bool careful) {
    if (halving->channels == 1)
        halve_row(halving, 1, type, careful);
    else if (halving->channels == 2)
        halve_row(halving, 2, type, careful);
    else if (halving->channels == 3)
        halve_row(halving, 3, type, careful);
    else
        halve_row(halving, 4, type, careful);
}

static void (*narrower_halve)(const Halving *halving); // that of the next instruction set down

static void halve(const Halving *halving) {
    assert(halving->pixels >= PIXEL_GROUP && halving->channels <= MOST_HALVED_CHANNELS);
    if (halving->pixels * halving->channels * type_bytes(halving->type) < plane_count(halving->channels) * VECTOR_BYTES)
        narrower_halve(halving);
    else if (halving->type == PYACL_U8)
        halve_type(halving, PYACL_U8, false);
    else if (halving->type == PYACL_U16)
        halve_type(halving, PYACL_U16, false);
    else if (halving->type == PYACL_I16)
        halve_type(halving, PYACL_I16, false);
    else if (halving->careful)
        halve_type(halving, PYACL_F32, true);
    else
        halve_type(halving, PYACL_F32, false);
}

INSTALLER(halve, ISA) {
    narrower_halve = resize_kernels[isa].halve;
    resize_kernels[isa].halve = halve;
}
