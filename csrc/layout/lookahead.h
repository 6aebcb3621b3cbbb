// Prefetches a set of runs a few lines at a time, so that the misses overlap with other work.
#pragma once

#include "base/base.h"

// Run (i, j) is the `bytes` at base + outer[i] + inner[j].
typedef struct {
    uintptr_t at, end; // what remains of the current run
    uintptr_t base;
    const ptrdiff_t *outer, *inner;
    ptrdiff_t i, j, outer_count, inner_count, bytes;
} Lookahead;

INLINE void advance_lookahead(Lookahead *ahead, ptrdiff_t bytes) {
    uintptr_t at = ahead->at, end = ahead->end;
    for (; bytes > 0; bytes -= CACHE_LINE, at += CACHE_LINE) {
        if (at >= end) {
            if (ahead->i == ahead->outer_count)
                break;
            at = ahead->base + (uintptr_t)(ahead->outer[ahead->i] + ahead->inner[ahead->j]);
            end = at + (uintptr_t)ahead->bytes, at &= ~(uintptr_t)(CACHE_LINE - 1);
            if (++ahead->j == ahead->inner_count)
                ahead->j = 0, ahead->i++;
        }
        PREFETCH(at);
    }
    ahead->at = at, ahead->end = end;
}
