#include "layout/routes.h"
#include "base/caches.h"

const Route layout_routes[ROUTE_COUNT] = {
    [BLOCKS] = {.name = "layout.blocks", .reading = READ_PLAINLY, .writing = WRITE_PLAINLY},
    [SQUARES] = {.name = "layout.squares", .reading = READ_PLAINLY, .writing = WRITE_PLAINLY},
    [PREFETCHED] = {.name = "layout.prefetched", .reading = READ_AHEAD, .writing = WRITE_PLAINLY},
    [SOURCE_STAGED] = {.name = "layout.source_staged", .reading = READ_STAGED, .writing = WRITE_PLAINLY},
    [STREAMED] = {.name = "layout.streamed", .reading = READ_AHEAD, .writing = WRITE_STREAMED},
    [STREAMED_SQUARES] = {.name = "layout.streamed_squares", .reading = READ_AHEAD, .writing = WRITE_STREAMED},
    [OUTPUT_STAGED] = {.name = "layout.output_staged", .reading = READ_AHEAD, .writing = WRITE_STAGED},
    [BOTH_STAGED] = {.name = "layout.both_staged", .reading = READ_STAGED, .writing = WRITE_STAGED},
};

// One core can count on half of the last level, for a source and an output. The largest of those caches serve so many
// cores that it can count on no more than this.
enum { MOST_CACHE_PER_CORE = 20 << 20 };

static ptrdiff_t largest_cached_copy(void) { return min_of(cache_sizes().last_level / 2, MOST_CACHE_PER_CORE) / 2; }

Residence residence_of(ptrdiff_t bytes) {
    if (2 * bytes <= cache_sizes().level2 && bytes <= largest_cached_copy())
        return IN_LEVEL2;
    if (bytes <= largest_cached_copy())
        return IN_LAST_LEVEL;
    return bytes <= 2 * largest_cached_copy() ? PARTLY_CACHED : IN_MEMORY;
}

// Streaming sends the output to memory, which cannot pay while the caches hold it many times over.
RouteSet promising_routes(ptrdiff_t bytes) {
    const bool may_stream = 4 * bytes >= largest_cached_copy();
    return only_route(may_stream ? ROUTE_COUNT : STREAMED) - 1;
}
