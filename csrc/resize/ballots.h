// Label interpolation. Each of a tent's four taps votes for its value with its weight, in float32.
#pragma once

#include "base/isa.h"
#include "base/numbers.h"

// Totals that differ by less than this are a tie that rounding has hidden, such as 2/3 * 3/4 against the rest.
#define TIE_TOLERANCE 0x1p-21f

// A row of integers of any width. The largest total wins, and of those that tie the smallest value.
typedef struct {
    const uint8_t *taps[4]; // a row of each: top left, top right, bottom left, bottom right
    const float *right;     // the weight of the right taps, for each value
    float bottom;           // and of the bottom ones, for all
    const uint8_t *nodata;  // NULL, or an item that has no vote, and wins where the votes sum to under one half
    uint8_t *dst;
    pyacl_type type;
} Ballots;

typedef void BallotKernel(const Ballots *ballots, ptrdiff_t first, ptrdiff_t end); // does values [first, end)

extern BallotKernel *ballot_kernels[MAX_ISAS];
