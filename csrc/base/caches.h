// The sizes of the CPU's data caches.
#pragma once

#include <stddef.h>

// In bytes. The last level is the whole of the largest cache, which other cores share; it may be the second.
typedef struct {
    ptrdiff_t level1, level2, last_level;
} CacheSizes;

// Asks the CPU or the operating system at the first call. What neither tells is given a modest size.
CacheSizes cache_sizes(void);
