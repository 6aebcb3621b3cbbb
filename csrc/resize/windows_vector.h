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
    BYTE_PAIR, // two uint8 taps, and one blend_weight
    WIDE_PAIR, // two uint8 taps as 16-bit integers, and a pair of weights for each pair of taps
    FINE_PAIR, // two int16 taps, and a pair of weights for each pair of taps
    WORD_PAIR, // two 16-bit taps, and a float32 weight for each tap
    ONE_FLOAT, // a float32 tap, and a float32 weight for each tap
} LaneKind;

typedef struct {
    int bytes, result_bytes; // of the lane
    int taps, tap_bytes;     // that it picks
    int weight_vectors;      // for each pair of the filter's taps
} LaneShape;

INLINE LaneShape lane_shape(LaneKind kind) {
    switch (kind) {
    case ONE_BYTE: return (LaneShape){.bytes = 1, .result_bytes = 1, .taps = 1, .tap_bytes = 1};
    case BYTE_PAIR: return (LaneShape){.bytes = 2, .result_bytes = 2, .taps = 2, .tap_bytes = 1, .weight_vectors = 1};
    case WIDE_PAIR: return (LaneShape){.bytes = 4, .result_bytes = 2, .taps = 2, .tap_bytes = 1, .weight_vectors = 1};
    case FINE_PAIR: return (LaneShape){.bytes = 4, .result_bytes = 2, .taps = 2, .tap_bytes = 2, .weight_vectors = 1};
    case WORD_PAIR: return (LaneShape){.bytes = 4, .result_bytes = 4, .taps = 2, .tap_bytes = 2, .weight_vectors = 2};
    default: return (LaneShape){.bytes = 4, .result_bytes = 4, .taps = 1, .tap_bytes = 4, .weight_vectors = 2};
    }
}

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

// The next values that one window can serve.
typedef struct {
    int32_t lowest; // of their offsets
    int values;
    int32_t offsets[WINDOW_BYTES], pixels[WINDOW_BYTES];
} Window;

// Takes up to `most` values from the cursor.
INLINE void take_window(const ColumnFilter *filter, Cursor *cursor, ptrdiff_t most, LaneShape shape, Window *window) {
    const ptrdiff_t lane_span = ((shape.taps - 1) * filter->channels + 1) * shape.tap_bytes;
    ptrdiff_t lowest = INT32_MAX, highest = 0;
    int values = 0;
    for (; values < most; values++) {
        const ptrdiff_t offset = filter->offsets[cursor->pixel] + cursor->channel * shape.tap_bytes;
        highest = max_of(highest, offset);
        if (highest - min_of(lowest, offset) + lane_span > WINDOW_BYTES)
            break;
        lowest = min_of(lowest, offset);
        window->offsets[values] = (int32_t)offset;
        window->pixels[values] = (int32_t)cursor->pixel;
        advance_cursor(cursor, filter->channels);
    }
    window->lowest = (int32_t)lowest;
    window->values = values;
}

// `place` is where in its window the lane's first tap is.
INLINE uint32_t lane_control(uint32_t place, uint32_t channels, LaneKind kind) {
    switch (kind) {
    case ONE_BYTE: return place;
    case BYTE_PAIR: return place * 0x0101 + (channels << 8);
    case WIDE_PAIR: return place * 0x00010001 + (channels << 16) + ZERO_BYTE * 0x01000100u;
    case FINE_PAIR:
    case WORD_PAIR: return place * 0x01010101 + 2 * channels * 0x01010000 + 0x01000100;
    default: return place * 0x01010101 + 0x03020100;
    }
}

INLINE void fill_lane_weights(uint8_t *lane, const ColumnFilter *filter, ptrdiff_t pixel, LaneKind kind) {
    if (kind == BYTE_PAIR) {
        const int16_t weight = blend_weight(((const int16_t *)filter->weights)[2 * pixel + 1]);
        memcpy(lane, &weight, sizeof weight);
    } else if (kind == WIDE_PAIR || kind == FINE_PAIR) {
        for (ptrdiff_t tap = 0; tap < filter->taps; tap += 2)
            memcpy(lane + tap / 2 * VECTOR_BYTES, (const int16_t *)filter->weights + pixel * filter->taps + tap, 4);
    } else if (kind != ONE_BYTE) {
        for (ptrdiff_t tap = 0; tap < filter->taps; tap++)
            memcpy(lane + tap * VECTOR_BYTES,
                   (const uint8_t *)filter->weights + 4 * (tap * filter->padded_pixels + pixel), 4);
    }
}

typedef enum { NOT_ARRANGED, PARTIAL_WINDOWS, FULL_WINDOWS } Arrangement;

// Fails if the room is too small. The float kernels take only full windows.
INLINE Arrangement arrange_windows(ColumnFilter *result, uint8_t *room, LaneKind kind) {
    const ColumnFilter filter = *result;
    const LaneShape shape = lane_shape(kind);
    const ptrdiff_t lanes = WINDOW_BYTES / shape.bytes, values = filter.pixels * filter.channels;
    const ptrdiff_t step_bytes = (1 + filter.taps / 2 * shape.weight_vectors) * VECTOR_BYTES;
    const ptrdiff_t most_steps = min_of(MOST_STEPS, (ARRANGED_BYTES - PLACES_BYTES) / step_bytes);
    if (values > most_steps * WINDOWS * lanes)
        return NOT_ARRANGED;
    // The last windows move back so as to end with the last tap, if the row is that long.
    const ptrdiff_t later_taps = (filter.taps - shape.taps) * filter.channels * shape.tap_bytes;
    const ptrdiff_t last_start = max_of(filter.read_bytes - later_taps - WINDOW_BYTES, 0);
    Cursor cursor = {0};
    ptrdiff_t done = 0, steps = 0;
    bool full = true;
    for (; done < values; steps++) {
        if (steps == most_steps)
            return NOT_ARRANGED;
        StepPlaces *places = (StepPlaces *)room + steps;
        uint8_t *vectors = room + PLACES_BYTES + steps * step_bytes;
        const bool is_last = values - done < WINDOWS * lanes;
        vi_store(vectors, vi_set32((int32_t)lane_control(0, 0, ONE_FLOAT)));
        if (is_last) // spare lanes must not look like infinities
            memset(vectors + VECTOR_BYTES, 0, (size_t)step_bytes - VECTOR_BYTES);
        for (int w = 0; w < WINDOWS; w++) {
            Window window;
            take_window(&filter, &cursor, min_of(lanes, values - done), shape, &window);
            const int32_t start = (int32_t)min_of(window.lowest, last_start);
            places->src[w] = start;
            places->dst[w] = (int32_t)(done * shape.result_bytes);
            for (int i = 0; i < window.values; i++) {
                const uint32_t control =
                    lane_control((uint32_t)(window.offsets[i] - start), (uint32_t)filter.channels, kind);
                uint8_t *lane = vectors + w * WINDOW_BYTES + i * shape.bytes;
                memcpy(lane, &control, (size_t)shape.bytes);
                fill_lane_weights(lane + VECTOR_BYTES, &filter, window.pixels[i], kind);
            }
            done += window.values;
            full &= window.values == lanes || done == values;
        }
        if (!full && (kind == WORD_PAIR || kind == ONE_FLOAT))
            return NOT_ARRANGED;
    }
    result->places = room;
    result->arranged = room + PLACES_BYTES;
    result->steps = steps;
    result->read_bytes = last_start + later_taps + WINDOW_BYTES;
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
