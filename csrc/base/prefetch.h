// The prefetcher: it asks for memory that will be needed soon, a little at a time, so that the misses overlap with
// other work.
#pragma once

#include "base/base.h"

// Asks for the lines of [start, start + bytes), which need not be mapped.
INLINE void prefetch_range(uintptr_t start, ptrdiff_t bytes) {
    for (uintptr_t line = start & ~(uintptr_t)(CACHE_LINE - 1); line < start + (uintptr_t)bytes; line += CACHE_LINE)
        PREFETCH(line);
}

// What remains to be asked for: `runs` stretches of `run_bytes`, `stride` apart. A zeroed one asks for nothing.
typedef struct {
    uintptr_t next_run;
    ptrdiff_t runs, run_bytes, stride;
    uintptr_t line, end; // of the run that prefetch_bytes has begun
} Prefetcher;

INLINE Prefetcher prefetcher_over(const void *first, ptrdiff_t runs, ptrdiff_t run_bytes, ptrdiff_t stride) {
    return (Prefetcher){.next_run = (uintptr_t)first, .runs = runs, .run_bytes = run_bytes, .stride = stride};
}

// Asks for up to `count` more whole runs.
INLINE void prefetch_runs(Prefetcher *prefetcher, ptrdiff_t count) {
    const ptrdiff_t runs = min_of(count, prefetcher->runs);
    for (ptrdiff_t i = 0; i < runs; i++)
        prefetch_range(prefetcher->next_run + (uintptr_t)(i * prefetcher->stride), prefetcher->run_bytes);
    prefetcher->next_run += (uintptr_t)(runs * prefetcher->stride);
    prefetcher->runs -= runs;
}

// Asks for up to `bytes` more, in whole lines.
INLINE void prefetch_bytes(Prefetcher *prefetcher, ptrdiff_t bytes) {
    for (; bytes > 0; bytes -= CACHE_LINE) {
        if (prefetcher->line >= prefetcher->end) {
            if (prefetcher->runs == 0)
                return;
            prefetcher->line = prefetcher->next_run & ~(uintptr_t)(CACHE_LINE - 1);
            prefetcher->end = prefetcher->next_run + (uintptr_t)prefetcher->run_bytes;
            prefetcher->next_run += (uintptr_t)prefetcher->stride;
            prefetcher->runs--;
        }
        PREFETCH(prefetcher->line);
        prefetcher->line += CACHE_LINE;
    }
}
