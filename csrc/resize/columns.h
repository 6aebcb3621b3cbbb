// Turns the taps of a strip into the ColumnFilter that its kernel reads.
#pragma once

#include "resize/job.h"

typedef struct {
    ColumnFilter filter;
    TapRange source;    // the columns that the strip reads; the filter's offsets count from the first
    ptrdiff_t overread; // bytes that the kernel may load beyond them
    LINE_ALIGNED int32_t offsets[TABLE_OUTPUTS];
    LINE_ALIGNED double weights[TABLE_WEIGHTS];
    LINE_ALIGNED uint8_t arranged[ARRANGED_BYTES];
} Columns;

// `rows` is about how many will go through the filter.
void build_columns(Columns *columns, const ResizeJob *job, const TapTable *table, ptrdiff_t channels, double rows);
