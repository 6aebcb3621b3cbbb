// The kernels that resample along rows. Where the taps of a vector of results lie in one window, a shuffle picks them.
// The last vector of a row moves back to end with it.
#pragma once

#include "volume/sums_vector.h"

// ---- Sums

enum {
    MOST_STEPS = MOST_ROW / (LANES / 2),
    GROUP_ROWS = 8, // share the loads of a step's weights, and stay in L1 from one step to the next
};

typedef struct {
    int32_t starts[MOST_STEPS];          // of each step's window, for the first tap
    int32_t controls[MOST_STEPS][LANES]; // for vi_pick_words
} WordWindows;

// Returns false if the first taps of some step lie too far apart.
static bool find_word_windows(const int32_t *offsets, ptrdiff_t length, bool single, WordWindows *windows) {
    const int lanes = real_lanes(single);
    for (ptrdiff_t x = 0, step = 0; x < length; x = next_block(x, lanes, length), step++) {
        int32_t start = offsets[x];
        for (int lane = 1; lane < lanes; lane++)
            start = (int32_t)min_of(start, offsets[x + lane]);
        windows->starts[step] = start;
        for (int word = 0; word < LANES; word++) {
            const int32_t place = single ? offsets[x + word] - start : offsets[x + word / 2] - start + word % 2 * 4;
            if (place >= WORD_WINDOW_BYTES)
                return false;
            windows->controls[step][word] = place * 0x01010101 + 0x03020100;
        }
    }
    return true;
}

// Takes the taps `run` at a time. `taps` is a constant where it equals that.
INLINE bool sum_across_as(Rows rows, AcrossFilter filter, const WordWindows *windows, int taps, int run, bool single,
                          bool careful) {
    const int size = single ? 4 : 8;
    const ptrdiff_t weight_stride = rows.length * size;
    vf watch = vf_set(0);
    for (ptrdiff_t x = 0, step = 0; x < rows.length; x = next_block(x, real_lanes(single), rows.length), step++) {
        const uint8_t *weights = filter.weights + x * size,
                      *src = windows ? rows.src + windows->starts[step] : rows.src;
        const vi control = windows ? vi_load(windows->controls[step]) : vi_set32(0);
        vr first_weights[4];
        UNROLL for (int k = 0; k < run; k++) first_weights[k] = vi_load(weights + k * weight_stride);
        for (ptrdiff_t y = 0; y < rows.rows; y++, src += rows.src_stride) {
            LaneSum sum = {0};
            for (int tap = 0; tap < taps; tap += run) {
                vr values[4];
                if (windows)
                    UNROLL for (int k = 0; k < run; k++) values[k] = vi_pick_words(src + (tap + k) * size, control);
                else
                    gather_run(src + tap * size, filter.offsets + x, single ? PYACL_F32 : PYACL_F64, run, values);
                if (tap == 0)
                    UNROLL for (int k = 0; k < run; k++)
                        add_lane_tap(&sum, k, values[k], first_weights[k], single, careful);
                else
                    UNROLL for (int k = 0; k < run; k++) add_lane_tap(
                        &sum, LATER_TAP, values[k], vi_load(weights + (tap + k) * weight_stride), single, careful);
            }
            const vr value = lane_sum_result(&sum, single, careful);
            watch = watched(watch, value, single);
            vi_store(rows.dst + (y * rows.dst_stride + x * size), value);
        }
    }
    return !vf_nan_bits(watch);
}

INLINE bool sum_across_quickly(Rows rows, AcrossFilter filter, const WordWindows *windows, bool single) {
    if (filter.taps == 2)
        return sum_across_as(rows, filter, windows, 2, 2, single, false);
    if (filter.taps == 4 && single)
        return sum_across_as(rows, filter, windows, 4, 4, single, false);
    return sum_across_as(rows, filter, windows, filter.taps, 4, single, false);
}

INLINE void sum_across_in(const Rows *rows, const AcrossFilter *filter, bool single) {
    WordWindows windows;
    const bool has_windows = find_word_windows(filter->offsets, rows->length, single, &windows);
    for (ptrdiff_t y = 0; y < rows->rows; y += GROUP_ROWS) {
        const Rows group = some_rows(rows, y, GROUP_ROWS);
        const bool is_finite = has_windows ? sum_across_quickly(group, *filter, &windows, single)
                                           : sum_across_quickly(group, *filter, NULL, single);
        if (!is_finite)
            sum_across_as(group, *filter, NULL, filter->taps, 2, single, true);
    }
}

static void sum_across(const Rows *rows, const AcrossFilter *filter) {
    assert(rows->length <= MOST_ROW);
    if (rows->length < real_lanes(filter->single))
        sum_across_scalar(rows, filter);
    else if (filter->single)
        sum_across_in(rows, filter, true);
    else
        sum_across_in(rows, filter, false);
}

// ---- Picks

enum { MOST_PICKED_BYTES = 8, MOST_PICK_STEPS = MOST_ROW * MOST_PICKED_BYTES / VECTOR_BYTES };

typedef struct {
    ptrdiff_t starts[MOST_PICK_STEPS][VECTOR_WINDOWS];
    uint8_t controls[MOST_PICK_STEPS][VECTOR_BYTES];
} ByteWindows;

// Windows end within the last item. Returns false if the items of one lie too far apart.
static bool find_byte_windows(const Picks *picks, ptrdiff_t length, ByteWindows *windows) {
    const int shift = log2_width((int)picks->item_bytes);
    const ptrdiff_t bytes = length << shift, last_start = picks->offsets[length - 1] + picks->item_bytes - WINDOW_BYTES;
    if (bytes < VECTOR_BYTES || last_start < picks->offsets[0])
        return false;
    for (ptrdiff_t at = 0, step = 0; at < bytes; at = next_block(at, VECTOR_BYTES, bytes), step++) {
        for (int w = 0; w < VECTOR_WINDOWS; w++) {
            const int32_t *offsets = picks->offsets + ((at + w * WINDOW_BYTES) >> shift);
            const ptrdiff_t start = windows->starts[step][w] = min_of(offsets[0], last_start);
            if (offsets[(WINDOW_BYTES - 1) >> shift] + picks->item_bytes - start > WINDOW_BYTES)
                return false;
            for (int byte = 0; byte < WINDOW_BYTES; byte++)
                windows->controls[step][w * WINDOW_BYTES + byte] =
                    (uint8_t)(offsets[byte >> shift] - start + (byte & (picks->item_bytes - 1)));
        }
    }
    return true;
}

static void pick_across(const Rows *given, const Picks *picks) {
    assert(given->length <= MOST_ROW);
    const Rows rows = *given;
    const ptrdiff_t size = picks->item_bytes, bytes = rows.length * size;
    ByteWindows windows;
    if (size > MOST_PICKED_BYTES || (size & (size - 1)) || !find_byte_windows(picks, rows.length, &windows)) {
        pick_across_scalar(given, picks);
        return;
    }
    for (ptrdiff_t z = 0; z < picks->planes; z++) {
        for (ptrdiff_t y = 0; y < rows.rows; y++) {
            const uint8_t *src = rows.src + (picks->plane_offsets[z] + picks->row_offsets[y]);
            uint8_t *dst = rows.dst + (z * picks->dst_plane_stride + y * rows.dst_stride);
            for (ptrdiff_t at = 0, step = 0; at < bytes; at = next_block(at, VECTOR_BYTES, bytes), step++)
                vi_store(dst + at,
                         vi_pick_bytes(vi_load_windows(src, windows.starts[step]), vi_load(windows.controls[step])));
        }
    }
}
