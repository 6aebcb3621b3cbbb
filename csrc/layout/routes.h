// The routes of a copy. They differ in how they treat the caches, and each is the fastest for some jobs on some CPU.
#pragma once

#include "layout/walk.h"

// Those that stream come last.
typedef enum {
    BLOCKS,           // tiles that fit the caches, and nothing else
    SQUARES,          // a transpose that touches each line once
    PREFETCHED,       // each tile prefetches the next
    SOURCE_STAGED,    // for rows that share cache sets
    STREAMED,         // prefetched, and streamed straight from registers
    STREAMED_SQUARES, // the same, square by square
    OUTPUT_STAGED,    // for an output that is misaligned, or whose columns share a bank of memory
    BOTH_STAGED,
    ROUTE_COUNT,
} RouteId;

typedef struct {
    const char *name;
    Reading reading;
    Writing writing;
} Route;

extern const Route layout_routes[ROUTE_COUNT];

typedef uint32_t RouteSet;

INLINE RouteSet route_if(bool condition, RouteId route) { return (RouteSet)condition << route; }
INLINE RouteSet only_route(RouteId route) { return route_if(true, route); }
INLINE bool has_route(RouteSet set, RouteId route) { return set >> route & 1; }

// Where a copy's source and output can be expected between calls.
typedef enum { IN_LEVEL2, IN_LAST_LEVEL, PARTLY_CACHED, IN_MEMORY } Residence;

Residence residence_of(ptrdiff_t bytes);

// The routes that are worth a trial for a copy of this size.
RouteSet promising_routes(ptrdiff_t bytes);

// Whether lines that lie `stride` apart fall into a few of a cache's sets, so that a column of them does not stay
// there. A way of L1 has 4 KiB or more. They reach an eighth of its sets at most, or move on by a fraction of a line.
INLINE bool shares_sets(ptrdiff_t stride) {
    enum { WAY_BYTES = 4096, DRIFT = CACHE_LINE / 8 };
    const ptrdiff_t bytes = magnitude(stride);
    return bytes % (WAY_BYTES / 8) == 0 || (bytes > DRIFT && (bytes + DRIFT) % WAY_BYTES <= 2 * DRIFT);
}

// How many of them L1 holds at once, if it has eight ways.
INLINE ptrdiff_t lines_held(ptrdiff_t stride) {
    enum { WAYS = 8, WAY_BYTES = 4096 };
    const ptrdiff_t spacing = (ptrdiff_t)1 << lowest_bit((uint32_t)stride | WAY_BYTES);
    const bool drifts_slowly = shares_sets(stride) && spacing < CACHE_LINE;
    return drifts_slowly ? 2 * WAYS : WAYS * WAY_BYTES / max_of(spacing, CACHE_LINE);
}

// Whether they reach so few that even L2 loses them.
INLINE bool crowds_sets(ptrdiff_t stride) { return shares_sets(stride) && (stride % 2048 == 0 || stride % 512 != 0); }
