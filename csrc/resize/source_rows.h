// The source rows of a strip as the kernels want them: packed, and of the job's row_type. They are read in place where
// the Source lends them so, and are otherwise staged, a block of rows at a time.
#pragma once

#include "resize/job.h"

typedef struct {
    const ResizeJob *job;
    const Source *source;
    ptrdiff_t image;
    TapRange columns;
    ptrdiff_t overread;

    ptrdiff_t lent_top, lent_rows; // those that are read in place
    const uint8_t *first_lent;

    Prefetcher upcoming;   // the strip in the image's first row, as one run or none
    ptrdiff_t asked_until; // the rows before this have been asked for

    uint8_t *stage; // STAGING_BYTES
    CopyScratch *copy;
    ptrdiff_t pitch, blocks, newest; // `blocks` is 0 until something is staged
    ptrdiff_t block_tops[MOST_FIXED_ROWS];
} SourceRows;

// Begins to read `columns` of one image, which has the fill all around it. `overread` more bytes may be loaded after
// each row.
void open_source_rows(SourceRows *rows, const Source *source, ptrdiff_t image, TapRange columns, ptrdiff_t overread);

const uint8_t *staged_row(SourceRows *rows, ptrdiff_t y);

// The rows of one sum down, or the last ROWS_TOGETHER that go across, stay valid together.
INLINE const uint8_t *source_row(SourceRows *rows, ptrdiff_t y) {
    if (y >= rows->lent_top && y < rows->lent_top + rows->lent_rows)
        return rows->first_lent + (y - rows->lent_top) * rows->source->images.row_stride;
    return staged_row(rows, y);
}

// Asks for rows that will be read soon, in rising order. Only if prefetches_source.
INLINE void prefetch_source_rows(SourceRows *rows, TapRange range) {
    const Prefetcher *strip = &rows->upcoming;
    const ptrdiff_t end = min_of(range.first + range.count, rows->source->images.height);
    for (ptrdiff_t y = max_of(range.first, rows->asked_until); y < end; y++)
        prefetch_range(strip->next_run + (uintptr_t)(y * strip->stride), strip->run_bytes);
    rows->asked_until = max_of(rows->asked_until, end);
}

INLINE bool prefetches_source(const SourceRows *rows) { return rows->upcoming.runs > 0; }

INLINE void flip_signs(uint8_t *bytes, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        bytes[i] ^= 0x80;
}
