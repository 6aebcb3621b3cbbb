// Where a group of neighbouring pixels reads only a few rows of 64 bytes, loading those rows and permuting them beats
// loading each pixel's taps. That takes byte permutes across a whole vector, which only AVX-512 has.
#pragma once

#include "warp/blend_vector.h"

enum { FEW_ROWS = 2 }; // the extra rows that still pay for groups of 8 pixels

// The pixels whose runs of taps fill a vector. A run takes 2, 4 or 8 bytes.
INLINE int group_for(int run_bytes) { return run_bytes <= 2 ? 32 : run_bytes <= 4 ? 16 : 8; }

// The smallest x byte and y byte of each group, in all of its 16-bit lanes.
INLINE vi group_minimum(vi v, int group) {
    v = _mm512_min_epu8(v, _mm512_rol_epi32(v, 16));
    v = _mm512_min_epu8(v, _mm512_shuffle_epi32(v, _MM_PERM_CDAB));
    v = _mm512_min_epu8(v, _mm512_shuffle_epi32(v, _MM_PERM_BADC));
    if (group >= 16)
        v = _mm512_min_epu8(v, _mm512_shuffle_i32x4(v, v, 0xB1));
    return group == 32 ? _mm512_min_epu8(v, _mm512_shuffle_i32x4(v, v, 0x4E)) : v;
}

#define EVEN_BYTES(i, unused_a, unused_b) (2 * (i))

// Returns the largest distance of any cell from its group's corner, as an (x, y) pair of bytes.
INLINE unsigned find_corners(const Positions *positions, Cell low, Cell high, int pixel_bytes, int group,
                             Windows *windows) {
    static const uint8_t even_bytes[64] = {BYTES64(EVEN_BYTES, 0, 0)};
    const Cell *cells = positions->cells;
    const uint8_t *byte_cells = positions->byte_cells; // only where every pixel is inside
    vi farthest = vi_set32(0);
    for (int i = 0, count = positions->count; i < count; i += 32) {
        vi bytes;
        if (byte_cells) {
            bytes = vi_load(byte_cells + 2 * i);
        } else {
            const vi first = vi_min16(vi_max16(vi_load(cells + i), vi_set32(low)), vi_set32(high));
            const vi second = vi_min16(vi_max16(vi_load(cells + i + 16), vi_set32(low)), vi_set32(high));
            bytes = _mm512_sub_epi8(_mm512_permutex2var_epi8(first, vi_load(even_bytes), second),
                                    _mm512_set1_epi16((int16_t)((low & 0xFF) | (low >> 8 & 0xFF00))));
        }
        const vi corners = group_minimum(bytes, group), within = _mm512_sub_epi8(bytes, corners);
        farthest = _mm512_max_epu8(farthest, within);
        vi_store(windows->corners + i, corners);
        vi_store(windows->places + i,
                 pixel_bytes == 1
                     ? within
                     : vi_add16(within, _mm512_maddubs_epi16(within, _mm512_set1_epi16((int16_t)(pixel_bytes - 1)))));
    }
    return ~(unsigned)_mm_cvtsi128_si32(vi_quad(group_minimum(_mm512_xor_si512(farthest, vi_set32(-1)), 32), 0)) &
           0xFFFF;
}

static bool find_windows(const Positions *positions, Cell low, Cell high, int pixel_bytes, int taps,
                         Precision precision, Windows *windows) {
    const int run = taps * pixel_bytes, group = group_for(precision == FLOAT_FRACTION ? (run + 3) / 4 * 4 : run);
    if (taps > 2 || precision == DOUBLE_FRACTION || run > (taps == 1 ? 4 : 8) ||
        cell_x(high) - cell_x(low) > UINT8_MAX || cell_y(high) - cell_y(low) > UINT8_MAX)
        return false;

    const unsigned farthest = group == 32   ? find_corners(positions, low, high, pixel_bytes, 32, windows)
                              : group == 16 ? find_corners(positions, low, high, pixel_bytes, 16, windows)
                                            : find_corners(positions, low, high, pixel_bytes, 8, windows);
    windows->extra_rows = (int)(farthest >> 8);
    // A further row costs about as much as the loads of two pixels.
    return (int)(farthest & 0xFF) * pixel_bytes + run <= 64 &&
           windows->extra_rows <= (group == 8 ? FEW_ROWS : MOST_EXTRA_ROWS * group / 32);
}

// Byte i of a vector belongs to pixel i / run. `paired` orders a run as blend_pairs wants it, else as it lies.
#define OWNER_X(i, run, unused) (uint8_t)((i) / run * 2)
#define WITHIN_RUN(i, run, channels) (channels ? (i) % run / 2 + (i) % 2 * channels : (i) % run)
#define RUN_CONTROLS(run, channels)                                                                                    \
    {                                                                                                                  \
        {BYTES64(OWNER_X, run, 0)}, { BYTES64(WITHIN_RUN, run, channels) }                                             \
    }

// Takes the taps of the pixels whose top row is row `number` of the window. `last` was loaded from `address`.
INLINE void pick_row(const Taps *t, vi x, vi y, vi number, int rows, const uint8_t **address, vi *last, vi taps[2]) {
    const __mmask64 here = _mm512_cmpeq_epi8_mask(y, number);
    if (rows == 2)
        taps[0] = _mm512_mask_permutexvar_epi8(taps[0], here, x, *last);
    *last = vi_load(*address += t->row_stride);
    taps[rows - 1] = _mm512_mask_permutexvar_epi8(taps[rows - 1], here, x, *last);
}

// Picks the runs of `vectors` groups, from pixel i on. taps[v][0] is the top row, and taps[v][1] the one below it.
// `paired_channels` is 2 to 4 for uint8 linear, else 0.
INLINE void pick_runs(const Taps *t, int i, int run, int paired_channels, int vectors, int rows, vi taps[][2]) {
    static const uint8_t plain[3][2][64] = {RUN_CONTROLS(2, 0), RUN_CONTROLS(4, 0), RUN_CONTROLS(8, 0)};
    static const uint8_t paired[3][2][64] = {RUN_CONTROLS(4, 2), RUN_CONTROLS(8, 3), RUN_CONTROLS(8, 4)};
    const uint8_t (*controls)[64] = paired_channels ? paired[paired_channels - 2] : plain[log2_width(run) - 1];
    const int group = 64 / run;
    const vi places = vi_load(t->windows->places + i), one = _mm512_set1_epi8(1);
    const uint8_t *row[2];
    vi x[2], y[2], below[2];
    UNROLL for (int v = 0; v < vectors; v++) {
        const unsigned corner = t->windows->corners[i + v * group];
        const vi owner = _mm512_add_epi8(vi_load(controls[0]), _mm512_set1_epi8((char)(2 * v * group)));
        x[v] = _mm512_add_epi8(_mm512_permutexvar_epi8(owner, places), vi_load(controls[1]));
        y[v] = _mm512_permutexvar_epi8(_mm512_add_epi8(owner, one), places);
        row[v] = t->base + (corner >> 8) * t->row_stride + (corner & 0xFF) * t->pixel_stride;
        taps[v][0] = _mm512_permutexvar_epi8(x[v], vi_load(row[v]));
        if (rows == 2)
            taps[v][1] = _mm512_permutexvar_epi8(x[v], below[v] = vi_load(row[v] += t->row_stride));
    }
    vi number = one;
    if (rows == 1) { // one permute takes two rows, and the blend that follows keeps the chain of dependencies short
        const vi pair_x = _mm512_mask_add_epi8(x[0], _mm512_testn_epi8_mask(y[0], one), x[0], _mm512_set1_epi8(64));
        int left = t->extra_rows;
        for (; left >= 2;
             left -= 2, row[0] += 2 * t->row_stride, number = _mm512_add_epi8(number, _mm512_set1_epi8(2))) {
            const vi two =
                _mm512_permutex2var_epi8(vi_load(row[0] + t->row_stride), pair_x, vi_load(row[0] + 2 * t->row_stride));
            taps[0][0] = _mm512_mask_blend_epi8(_mm512_cmpge_epu8_mask(y[0], number), taps[0][0], two);
        }
        if (left)
            pick_row(t, x[0], y[0], number, rows, row, below, taps[0]);
        return;
    }
    if (vectors == 1) {
        for (int left = t->extra_rows; left > 0; left--, number = _mm512_add_epi8(number, one))
            pick_row(t, x[0], y[0], number, rows, row, below, taps[0]);
        return;
    }
    UNROLL for (int extra = 1; extra <= FEW_ROWS; extra++) {
        if (extra <= t->extra_rows) {
            UNROLL for (int v = 0; v < vectors; v++)
                pick_row(t, x[v], y[v], _mm512_set1_epi8((char)extra), rows, row + v, below + v, taps[v]);
        }
    }
}

// The stand-ins for gathers, each for one step of its sampler.

INLINE vi window_nearest(const Taps *t, int i, int bytes) {
    vi taps[1][2];
    pick_runs(t, i, bytes <= 2 ? 2 : 4, 0, 1, 1, taps);
    return taps[0][0];
}

// One or two channels of uint8, paired.
INLINE void window_pairs(const Taps *t, int i, int channels, vi rows[2]) {
    vi taps[1][2];
    pick_runs(t, i, 2 * channels, channels == 2 ? 2 : 0, 1, 2, taps);
    rows[0] = taps[0][0], rows[1] = taps[0][1];
}

// One or two words per row, as gather_words gives them.
INLINE void window_words(const Taps *t, int i, int count, vi *top, vi *bottom) {
    vi taps[2][2];
    pick_runs(t, i, 4 * count, 0, count, 2, taps);
    const vi even = vi_add32(vi_lane_numbers(), vi_lane_numbers());
    UNROLL for (int k = 0; k < count; k++) {
        top[k] =
            count == 1 ? taps[0][0] : _mm512_permutex2var_epi32(taps[0][0], vi_add32(even, vi_set32(k)), taps[1][0]);
        bottom[k] =
            count == 1 ? taps[0][1] : _mm512_permutex2var_epi32(taps[0][1], vi_add32(even, vi_set32(k)), taps[1][1]);
    }
}

#define OWN_FRACTION(i, half, axis) ((8 * half + (i) / 8) * 4 + 2 * axis + (i) % 2)
#define PACKED_COLOUR(i, channels, unused) (uint8_t)((i) / channels * 8 + (i) % channels * 2)

// The whole step for three or four channels of uint8, whose pixels are in another order than the gathers'.
INLINE void window_colour(const Taps *t, int i, int channels, uint8_t *dst) {
    static const uint8_t spread[2][2][64] = {{{BYTES64(OWN_FRACTION, 0, 0)}, {BYTES64(OWN_FRACTION, 0, 1)}},
                                             {{BYTES64(OWN_FRACTION, 1, 0)}, {BYTES64(OWN_FRACTION, 1, 1)}}};
    static const uint8_t pack[2][64] = {{BYTES64(PACKED_COLOUR, 3, 0)}, {BYTES64(PACKED_COLOUR, 4, 0)}};
    const vi fractions = load_fractions15(t->fractions, i);
    vi taps[2][2], halves[2];
    pick_runs(t, i, 8, channels, 2, 2, taps);
    UNROLL for (int half = 0; half < 2; half++) halves[half] =
        blend_pairs(taps[half][0], taps[half][1], _mm512_permutexvar_epi8(vi_load(spread[half][0]), fractions),
                    _mm512_permutexvar_epi8(vi_load(spread[half][1]), fractions));
    const vi pixels = _mm512_permutex2var_epi8(halves[0], vi_load(pack[channels - 3]), halves[1]);
    channels == 4 ? vi_store(dst, pixels) : _mm512_mask_storeu_epi32(dst, 0x0FFF, pixels);
}
