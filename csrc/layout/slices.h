// Cuts a very large copy into slices that are alike, on which routes can race within one call.
#pragma once

#include "layout/plan.h"

typedef struct {
    int count;                 // 0 if the copy is not to be sliced
    int parts[PYACL_MAX_AXES]; // into which each axis is cut
} Slicing;

void choose_slices(Slicing *slicing, const Copy *copy, int threads);

// The slice is simplified, and keeps its axes in `axes`.
Copy slice_of(const Copy *copy, const Slicing *slicing, int index, pyacl_axis *axes);
