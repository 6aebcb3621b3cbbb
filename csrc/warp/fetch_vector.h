// How samplers with a pixel per lane get their taps: gathered pixel by pixel, or picked from windows.
#pragma once

#include "simd/numbers.h"
#include "warp/kernels.h"

enum { MOST_WORDS = MAX_TAPS * MAX_PACKED_CHANNELS }; // in one row of a pixel's taps

// Row k of the taps. Hiding the sum leaves each load a base and an index, with no addition of its own.
INLINE const uint8_t *tap_row(const Taps *t, int k) {
    return k ? unforeseen(t->footprint.base + k * t->footprint.row_stride) : t->footprint.base;
}

// Lane i of words[j] is the j-th 32-bit word in row k of the taps of pixel `first` + i.
INLINE void gather_row(const Taps *t, ptrdiff_t first, int k, int count, vi *words) {
    UNROLL for (int at = 0; at < count; at += 4)
        gather_words(tap_row(t, k) + 4 * at, t->addresses.offsets + first, count - at > 2 ? 4 : count - at, words + at);
}

// ---- Windows

// Byte i of a window belongs to the pixel with this place, counted from the group's first.
#define LANE_OF(i, lane_bytes) ((i) % WINDOW_BYTES / lane_bytes)
#define PLACE_OF(i, lane_bytes)                                                                                        \
    (lane_bytes == 2 ? LANE_OF(i, 2) : LANE_OF(i, lane_bytes) / 4 * 8 + LANE_OF(i, lane_bytes) % 4)
#define OWNER(i, lane_bytes, axis) (2 * PLACE_OF(i, lane_bytes) + axis)
#define OWNERS(lane_bytes)                                                                                             \
    {                                                                                                                  \
        {BYTES64(OWNER, lane_bytes, 0)}, { BYTES64(OWNER, lane_bytes, 1) }                                             \
    }

// One vector's worth of taps on its way down the rows of its windows.
typedef struct {
    ptrdiff_t corners[VECTOR_WINDOWS];
    vi control;
    vi rows_to_go; // in each byte, until the window row that holds its pixel's first taps
    vi taps[2];    // the last one or two rows that its pixel has taken
} Picking;

// `index` is the place of the vector's first pixel. Byte j of a pixel's lane is `order[j]` bytes after its first tap.
INLINE Picking begin_picking(const Taps *t, ptrdiff_t index, int lane_bytes, int pixel_bytes, vi order, int rows) {
    static const uint8_t owners[3][2][64] = {OWNERS(2), OWNERS(4), OWNERS(8)};
    const ptrdiff_t within_vector = lane_bytes == 2 ? 0 : index & (VECTOR_BYTES / 2 - 1);
    const vi places = vi_load(t->addresses.places + 2 * (index - within_vector));
    const vi skipped = vi_set32((int32_t)within_vector * 0x02020202);
    const vi column = vi_pick_bytes(places, vi_add32(vi_load(owners[log2_width(lane_bytes) - 1][0]), skipped));
    Picking picking = {0};
    picking.rows_to_go = vi_pick_bytes(places, vi_add32(vi_load(owners[log2_width(lane_bytes) - 1][1]), skipped));
    picking.control = order;
    UNROLL for (int k = 0; k < pixel_bytes; k++) picking.control = vi_add32(picking.control, column); // no byte carries
    UNROLL for (int w = 0; w < VECTOR_WINDOWS; w++) picking.corners[w] =
        t->addresses.offsets[(index >> 1) + w * BLOCK_PIXELS / 2];
    UNROLL for (int row = 0; row < rows; row++) picking.taps[row] =
        vi_pick_bytes(vi_load_windows(tap_row(t, row), picking.corners), picking.control);
    return picking;
}

// Picks `rows` (1 or 2) rows of taps for each of `vectors` (1 or 2), from the pixel `k` columns into a step.
// Every pixel begins with the windows' top rows, and moves down with them for as long as its place says.
INLINE void pick_taps(const Taps *t, Step step, int k, int vectors, int lane_bytes, int pixel_bytes, vi order, int rows,
                      vi taps[][2]) {
    const int columns = lane_bytes == 8 ? LANES / 2 : LANES;
    Picking pickings[2];
    UNROLL for (int v = 0; v < vectors; v++) pickings[v] =
        begin_picking(t, place_in_step(t, step, k + v * columns), lane_bytes, pixel_bytes, order, rows);
    const uint8_t *row = t->footprint.base + (rows - 1) * t->footprint.row_stride;
    for (int left = t->addresses.extra_rows; left > 0; left--) {
        row = unforeseen(row + t->footprint.row_stride);
        UNROLL for (int v = 0; v < vectors; v++) {
            Picking *p = &pickings[v];
            p->rows_to_go = vi_sub8(p->rows_to_go, vi_set32(0x01010101));
            if (rows == 2)
                p->taps[0] = vi_if_negative8(p->rows_to_go, p->taps[0], p->taps[1]);
            const vi next = vi_pick_bytes(vi_load_windows(row, p->corners), p->control);
            p->taps[rows - 1] = vi_if_negative8(p->rows_to_go, p->taps[rows - 1], next);
        }
    }
    UNROLL for (int v = 0; v < vectors; v++) UNROLL for (int r = 0; r < rows; r++) taps[v][r] = pickings[v].taps[r];
}

// Each lane's bytes, as they lie in memory.
#define IN_ORDER(i, lane_bytes, unused) ((i) % lane_bytes)
INLINE vi plain_order(int lane_bytes) {
    static const uint8_t orders[3][16] = {
        {BYTES16(IN_ORDER, 0, 2, 0)}, {BYTES16(IN_ORDER, 0, 4, 0)}, {BYTES16(IN_ORDER, 0, 8, 0)}};
    return vi_repeat_quad(orders[log2_width(lane_bytes) - 1]);
}

// Lanes of 8 bytes fit too few pixels into a narrow window to gain anything.
INLINE bool has_windows_for(int lane_bytes) { return WINDOW_BYTES / lane_bytes >= BLOCK_WIDTH; }

// As gather_row, for both rows of a tent filter's taps, and the LANES pixels from `k` columns into a step.
INLINE void fetch_two_rows(const Taps *t, Step step, int k, int pixel_bytes, int count, bool windowed,
                           vi rows[2][MOST_WORDS]) {
    if (!windowed) {
        gather_row(t, step.pixel + k, 0, count, rows[0]);
        gather_row(t, step.pixel + k, 1, count, rows[1]);
        return;
    }
    vi halves[2][2];
    pick_taps(t, step, k, count, 4 * count, pixel_bytes, plain_order(4 * count), 2, halves);
    UNROLL for (int row = 0; row < 2; row++) {
        rows[row][0] = count == 1 ? halves[0][row] : vi_unweave(vi_even32(halves[0][row], halves[1][row]));
        if (count == 2)
            rows[row][1] = vi_unweave(vi_odd32(halves[0][row], halves[1][row]));
    }
}

// Stores 16-bit lanes that are in the order of blocks, as 2 * LANES pixels of `bytes` (1 or 2) in each of two rows.
INLINE void store_blocks(uint8_t *dst, ptrdiff_t row_stride, vi first, vi second, int bytes) {
    if (bytes == 1) {
        vi_store_block_rows(dst, dst + row_stride, vi_pack_u8(first, second));
    } else {
        vi_store(dst, vi_unweave(vi_zip_low(first, second, 8)));
        vi_store(dst + row_stride, vi_unweave(vi_zip_high(first, second, 8)));
    }
}
