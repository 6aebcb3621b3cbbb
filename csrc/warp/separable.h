// The kernels of a warp that only scales and shifts. Every output row reads the same source columns, so a source row
// is blended across once, by a table, and output rows are blended down from those. The arithmetic is the samplers'.
#pragma once

#include "image/filter.h"

enum { MOST_PICKS = 4 };

// A vector has a lane for each of some output values. A word of their taps (as many taps as a lane holds) is put
// together from `picks` sets of windows, and each further word comes from the same windows, `word_stride` further on.
typedef struct {
    pyacl_type type;
    const Filter *filter;
    ptrdiff_t values, vectors; // of an output row. The last vector moves back to end with the row
    int lane_bytes, picks;     // a shift has no picks: its taps are loaded as they lie, a pixel apart
    ptrdiff_t word_stride;
    ptrdiff_t first_tap, pixel_bytes;      // of a shift
    ptrdiff_t source_ahead, results_ahead; // from a row to the next one that will be needed
    const ptrdiff_t *windows;              // [vector][pick][window]: offsets in a source row
    const uint8_t *controls;               // [vector][pick][byte]: an index into the byte's window, or NOT_PICKED
    const uint8_t *fractions; // [vector][lane]: as the samplers take them, but 15 bits for uint8 with a tent filter
} ColumnTable;

enum { NOT_PICKED = 0x80 };

// Nearest takes each byte as a value.
INLINE int table_lane_bytes(pyacl_type type, FilterKind kind) {
    if (kind == NEAREST_FILTER)
        return 1;
    if (type == PYACL_U8 && kind == TENT_FILTER)
        return 2;
    return type == PYACL_F64 ? 8 : 4;
}

INLINE int taps_per_word(pyacl_type type, int taps) { return (int)clamp(4 / type_bytes(type), 1, taps); }

INLINE ptrdiff_t first_value(const ColumnTable *table, ptrdiff_t vector, int lanes) {
    return min_of(vector * lanes, table->values - lanes);
}

// Rows that have been blended across, and the fraction by which to blend them down.
typedef struct {
    const uint8_t *rows[MAX_TAPS];
    double fraction; // for uint8, in units of 2^-16
} RowsDown;

typedef struct {
    int vector_bytes, window_bytes;
    void (*pick_row)(const ColumnTable *table, const uint8_t *src, uint8_t *dst);         // for nearest
    void (*blend_across)(const ColumnTable *table, const uint8_t *src, uint8_t *blended); // writes whole vectors
    bool (*blend_down)(const ColumnTable *table, const RowsDown *rows, uint8_t *dst); // returns whether all are finite
    // Whether any of some float32 or float64 values may overshoot to infinity.
    bool (*may_overshoot)(const uint8_t *values, ptrdiff_t count, bool single);
} SeparableKernels;
