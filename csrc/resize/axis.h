// The taps and weights of a resize along one axis. Positions count pixel edges: source pixel j covers [j, j + 1).
#pragma once

#include "api/resize.h"
#include "image/filter.h"
#include "resize/kernels.h"

// The first group of fields describes the whole resize, and decides its bytes. The second says which part of it is
// made. Outputs are counted from the first of that part, and taps from the first pixel of the source's window.
typedef struct {
    Filter filter;
    pyacl_span span;
    ptrdiff_t size;    // of the whole source
    double scale;      // source pixels per output
    double stretch;    // how much wider than usual the filter is
    double reach;      // from an output's centre to the centre of a tap that just has no weight
    ptrdiff_t taps;    // no output has more
    bool repeats_edge; // the edge pixels stand for the taps beyond them, which are otherwise dropped or the fill

    ptrdiff_t origin;          // of the window
    ptrdiff_t skipped, length; // outputs of the span that come before the part, unmirrored, and those in it
    bool descends;             // the part's outputs are counted from its other end
} ResizeAxis;

// The part is at first the whole.
ResizeAxis resize_axis(const pyacl_span *span, ptrdiff_t size, const Filter *filter, bool antialias);

// Some columns, or rows, of an output.
typedef struct {
    ptrdiff_t first, count;
} OutputRange;

// Of an output that is `side` long, those that are not padding.
OutputRange covered_outputs(const pyacl_span *span, ptrdiff_t side);

// Makes the part those of them that are not far out in the fill either, and returns it.
OutputRange choose_part(ResizeAxis *axis, ptrdiff_t side);

INLINE bool has_fill(const ResizeAxis *axis) { return axis->span.fills_before || axis->span.fills_after; }

// For an axis that only copies or halves: the first tap of an output.
INLINE ptrdiff_t whole_tap(const ResizeAxis *axis, ptrdiff_t output) {
    return (ptrdiff_t)axis->span.start - axis->origin + (axis->skipped + output) * (ptrdiff_t)axis->scale;
}

// Whether every output is one source pixel, the one that the nearest filter picks.
bool only_picks(const ResizeAxis *axis);

// Whether the outputs are consecutive source pixels.
bool only_copies(const ResizeAxis *axis);

// Whether every output is the mean of two source pixels of its own.
bool only_halves(const ResizeAxis *axis);

// Whether neighbouring outputs share no tap, so that source pixels may lie unread between them.
INLINE bool is_sparse(const ResizeAxis *axis) { return axis->scale >= (double)axis->taps; }

// The source pixels [first, first + count), which may lie in the fill. Those at either end have a weight; others may
// have none.
typedef struct {
    ptrdiff_t first, count;
} TapRange;

enum { TABLE_OUTPUTS = 2048, TABLE_WEIGHTS = 8192 };

// The taps of outputs [first_output, first_output + outputs).
typedef struct {
    ptrdiff_t first_output, outputs;
    TapRange all; // the smallest range that holds every output's
    int most_taps;
    TapRange ranges[TABLE_OUTPUTS];
    double weights[TABLE_WEIGHTS]; // the axis's `taps` for each output. Those of its range come first, and sum to one
} TapTable;

// The most outputs of a table. It leaves room to pad the taps to an even number, and the outputs to a whole group.
INLINE ptrdiff_t table_capacity(const ResizeAxis *axis) {
    return min_of(TABLE_OUTPUTS, TABLE_WEIGHTS / round_up(axis->taps, 2) / PIXEL_GROUP * PIXEL_GROUP);
}

void fill_tap_table(TapTable *table, const ResizeAxis *axis, ptrdiff_t first_output, ptrdiff_t outputs);

// For a stretched filter that is too long for a table: an output's taps, and the weights of some of them, which have
// yet to be divided by their total. The first pixel of fill on a side has the weight of all that lie there.
TapRange long_range(const ResizeAxis *axis, ptrdiff_t output);
void long_weights(const ResizeAxis *axis, ptrdiff_t output, TapRange some, double *weights);

// The bits of a fixed-point weight: PLAIN_WEIGHT_BITS, and more as a shrink makes weights smaller, up to `most`.
enum { PLAIN_WEIGHT_BITS = 14 };
int weight_bits(const ResizeAxis *axis, int most);

// Rounds the running total of the weights rather than each one, so that they sum to exactly 2^bits.
INLINE void round_weights(const double *weights, ptrdiff_t count, int bits, int16_t *fixed) {
    const double one = 1 << bits;
    double total = 0;
    int32_t given = 0;
    for (ptrdiff_t tap = 0; tap < count; tap++) {
        total += weights[tap];
        const int32_t due = (int32_t)lrint(total * one);
        assert(due - given >= INT16_MIN && due - given <= INT16_MAX);
        fixed[tap] = (int16_t)(due - given);
        given = due;
    }
}
