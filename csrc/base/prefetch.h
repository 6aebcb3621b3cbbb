// The prefetcher: it asks for memory that will be needed soon, a little at a time, so that the misses overlap with
// other work.
#pragma once

#include "base/base.h"

// Asks for the lines of [start, start + bytes), which need not be mapped. The loop's length does not depend on where
// in a line the range starts, so that it is predicted.
INLINE void prefetch_range(uintptr_t start, ptrdiff_t bytes) {
    for (ptrdiff_t at = 0; at < bytes - 1; at += CACHE_LINE)
        PREFETCH(start + (uintptr_t)at);
    PREFETCH(start + (uintptr_t)(bytes - 1));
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

// For data that would not last in the first level of cache until it is needed.
#if defined(__GNUC__) || defined(__clang__)
#define PREFETCH_TO_LEVEL2(address) __builtin_prefetch((const void *)(address), 0, 2)
#else
#define PREFETCH_TO_LEVEL2(address) _mm_prefetch((const char *)(address), _MM_HINT_T1)
#endif

// Runs that lie at no constant stride are listed, as bursts of a few lines. The list is taken at a pace: so many bursts
// for each byte of other work.
enum { BURST_LINES = 4, PACE_SHIFT = 24 };

typedef struct {
    const uintptr_t *bursts;
    ptrdiff_t count;
    uintptr_t spacing;        // of the addresses in a burst: a line, or less where the runs are shorter than a burst
    ptrdiff_t pace, position; // in bursts, shifted left by PACE_SHIFT
} PrefetchList;

// Asks for the lines that `bytes` of work stand for, into the second level.
INLINE void prefetch_listed(PrefetchList *list, ptrdiff_t bytes) {
    const ptrdiff_t first = list->position >> PACE_SHIFT;
    list->position += bytes * list->pace;
    const ptrdiff_t end = min_of(list->position >> PACE_SHIFT, list->count);
    NO_UNROLL for (ptrdiff_t i = first; i < end; i++) {
        UNROLL for (uintptr_t line = 0; line < BURST_LINES; line++)
            PREFETCH_TO_LEVEL2(list->bursts[i] + line * list->spacing);
    }
}
