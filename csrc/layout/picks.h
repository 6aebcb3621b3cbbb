// Compiles a short stretch of any permutation into byte shuffles: flips, steps, channel swaps, small blocks.
#pragma once

#include "layout/movers.h"

typedef struct {
    const pyacl_axis *axes; // ordered by output stride
    int rank;
    ptrdiff_t item_bytes;
    const LayoutKernels *kernels;
    int most_picks; // for one vector
    bool overlaps;  // a step is the whole rows that one window holds. Only where a vector is one window
} PickRequest;

// Returns the axis whose rows the program steps through: those before it lie wholly inside a row. -1 if it cannot.
int compile_picks(PickProgram *program, const PickRequest *request);
