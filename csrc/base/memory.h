// Blocks of memory as large as an image.
#pragma once

#include "base/base.h"

#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

// malloc that asks for huge pages, as NumPy does: small ones fault more often, and a prefetch across them waits for
// the page tables.
static inline void *allocate_large(size_t bytes) {
    uint8_t *block = malloc(bytes);
#ifdef __linux__
    const size_t page = 4096, two_huge_pages = 4 << 20, lead = -(uintptr_t)block % page;
    if (block && bytes >= two_huge_pages)
        madvise(block + lead, bytes - lead, MADV_HUGEPAGE);
#endif
    return block;
}
