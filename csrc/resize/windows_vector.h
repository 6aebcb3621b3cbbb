// Arranges a ColumnFilter so that shuffles feed its lanes. A window is the WINDOW_BYTES of a source row that one
// shuffle picks from. Each window serves as many consecutive values as it has taps and lanes for, and its results are
// stored where those values belong; what its spare lanes write, the next window overwrites.
//
//     source    r0 g0 b0 r1 g1 b1 r2 g2 b2 r3 g3 b3 . . . .
//     lanes     r0 r1 | g0 g1 | b0 b1 | r2 r3 | g2 g3 | b2 b3 | spare | spare
//
// One step of a kernel takes a vector's worth of windows. Later taps come from the same shuffle, further along the row.
#pragma once

#include "resize/kernels.h"
#include "simd/numbers.h"

enum { WINDOWS = VECTOR_BYTES / WINDOW_BYTES };

// What a lane is given.
typedef enum {
    ONE_BYTE,  // a copy, for nearest
    BYTE_PAIR, // two taps, and one blend_weight
    WIDE_PAIR, // two taps as 16-bit integers, and a pair of weights for each pair of taps
    ONE_WORD,  // four consecutive bytes, for the float filters, which keep their own weights
} LaneKind;

INLINE int lane_bytes(LaneKind kind) { return kind == ONE_BYTE ? 1 : kind == BYTE_PAIR ? 2 : 4; }

// In bytes from the start of each row.
typedef struct {
    int32_t src[WINDOWS], dst[WINDOWS];
} StepPlaces;

// The room holds a StepPlaces for each step, and then each step's vectors: a shuffle control, and any weights.
enum { MOST_STEPS = 1536, PLACES_BYTES = MOST_STEPS * sizeof(StepPlaces) };

INLINE const StepPlaces *step_places(const ColumnFilter *filter) { return filter->places; }

INLINE vi pick_lanes(const uint8_t *row, const StepPlaces *places, vi control) {
    ptrdiff_t offsets[WINDOWS];
    UNROLL for (int w = 0; w < WINDOWS; w++) offsets[w] = places->src[w];
    return vi_pick_only(row, offsets, control);
}

// `full` says that no window has a spare lane.
INLINE void store_windows(uint8_t *row, const StepPlaces *places, vi results, bool full) {
    if (WINDOWS == 1 || full)
        vi_store(row + places->dst[0], results);
    else
        UNROLL for (int w = 0; w < WINDOWS; w++) vi_store_quad(row + places->dst[w], results, w);
}

// A value of the strip.
typedef struct {
    ptrdiff_t pixel, channel;
} Cursor;

INLINE void advance_cursor(Cursor *cursor, ptrdiff_t channels) {
    const bool wraps = cursor->channel + 1 == channels;
    cursor->pixel += wraps;
    cursor->channel = wraps ? 0 : cursor->channel + 1;
}

typedef struct {
    int32_t src;
    int values;
} Window;

// The window that serves the most values from `cursor` on, up to `most`.
INLINE Window widest_window(const ColumnFilter *filter, Cursor cursor, ptrdiff_t most, LaneKind kind) {
    const ptrdiff_t lane_span = kind == ONE_BYTE ? 1 : kind == ONE_WORD ? 4 : filter->channels + 1;
    ptrdiff_t lowest = INT32_MAX, highest = 0;
    int values = 0;
    for (; values < most; values++) {
        const ptrdiff_t offset = filter->offsets[cursor.pixel] + cursor.channel;
        if (max_of(highest, offset) - min_of(lowest, offset) + lane_span > WINDOW_BYTES)
            break;
        lowest = min_of(lowest, offset);
        highest = max_of(highest, offset);
        advance_cursor(&cursor, filter->channels);
    }
    return (Window){.src = values ? (int32_t)lowest : 0, .values = values};
}

// `place` is where in its window the lane's first tap is.
INLINE void fill_lane(uint8_t *lane, const ColumnFilter *filter, ptrdiff_t pixel, uint32_t place, LaneKind kind) {
    const uint32_t next = place + (uint32_t)filter->channels;
    const uint32_t control = kind == ONE_BYTE    ? place
                             : kind == BYTE_PAIR ? place | next << 8
                             : kind == WIDE_PAIR ? place | ZERO_BYTE << 8 | next << 16 | (uint32_t)ZERO_BYTE << 24
                                                 : place * 0x01010101 + 0x03020100;
    memcpy(lane, &control, (size_t)lane_bytes(kind));
    if (kind == BYTE_PAIR) {
        const int16_t weight = blend_weight(((const int16_t *)filter->weights)[2 * pixel + 1]);
        memcpy(lane + VECTOR_BYTES, &weight, sizeof weight);
    }
    for (ptrdiff_t tap = 0; kind == WIDE_PAIR && tap < filter->taps; tap += 2)
        memcpy(lane + (1 + tap / 2) * VECTOR_BYTES, (const int16_t *)filter->weights + pixel * filter->taps + tap, 4);
}

typedef enum { TOO_MANY_WINDOWS, PARTIAL_WINDOWS, FULL_WINDOWS } Arrangement;

INLINE Arrangement arrange_windows(ColumnFilter *result, uint8_t *room, LaneKind kind) {
    const ColumnFilter filter = *result;
    const int lanes = WINDOW_BYTES / lane_bytes(kind), result_bytes = kind == WIDE_PAIR ? 2 : lane_bytes(kind);
    const ptrdiff_t vectors = 1 + (kind == BYTE_PAIR || kind == WIDE_PAIR ? filter.taps / 2 : 0);
    const ptrdiff_t most_steps = min_of(MOST_STEPS, (ARRANGED_BYTES - PLACES_BYTES) / (vectors * VECTOR_BYTES));
    const ptrdiff_t values = filter.pixels * filter.channels;
    Cursor cursor = {0};
    ptrdiff_t done = 0, steps = 0;
    bool full = true;
    for (; done < values; steps++) {
        if (steps == most_steps)
            return TOO_MANY_WINDOWS;
        StepPlaces *places = (StepPlaces *)room + steps;
        uint8_t *controls = room + PLACES_BYTES + steps * vectors * VECTOR_BYTES;
        vi_store(controls, vi_set32(0));
        for (int w = 0; w < WINDOWS; w++) {
            const Window window = widest_window(&filter, cursor, min_of(lanes, values - done), kind);
            places->src[w] = window.src;
            places->dst[w] = (int32_t)(done * result_bytes);
            for (int i = 0; i < window.values; i++) {
                const ptrdiff_t place = filter.offsets[cursor.pixel] + cursor.channel - window.src;
                uint8_t *lane = controls + w * WINDOW_BYTES + i * lane_bytes(kind);
                fill_lane(lane, &filter, cursor.pixel, (uint32_t)place, kind);
                advance_cursor(&cursor, filter.channels);
            }
            done += window.values;
            full &= window.values == lanes || done == values;
        }
    }
    result->places = room;
    result->arranged = room + PLACES_BYTES;
    result->steps = steps;
    return full ? FULL_WINDOWS : PARTIAL_WINDOWS;
}

// About how many pixels a window serves, if a pixel's lanes take `lane_total` bytes and its taps span `tap_span`.
INLINE double pixels_per_window(const ColumnFilter *filter, ptrdiff_t lane_total, ptrdiff_t tap_span) {
    const double by_lanes = (double)WINDOW_BYTES / (double)lane_total;
    const double by_taps = 1 + (double)(WINDOW_BYTES - tap_span) / (filter->scale * (double)filter->channels);
    return by_lanes < by_taps ? by_lanes : by_taps;
}

// Local copies of a kernel's row pointers, which its stores cannot change, so that they stay in registers.
typedef struct {
    const uint8_t *src[ROWS_TOGETHER];
    uint8_t *dst[ROWS_TOGETHER];
} RowPointers;

INLINE RowPointers row_pointers(const uint8_t *const *src, uint8_t *const *dst, int count) {
    RowPointers rows = {0};
    UNROLL for (int row = 0; row < count; row++) {
        rows.src[row] = src[row];
        rows.dst[row] = dst[row];
    }
    return rows;
}
