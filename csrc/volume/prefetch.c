#include "volume/prefetch.h"

BlockPrefetcher block_prefetcher(const View *block, ptrdiff_t shares) {
    const Order order = memory_order(block);
    if (spacing_of(block, order.fast) > CACHE_LINE)
        return (BlockPrefetcher){0};
    const ptrdiff_t reach = (block->shape[order.fast] - 1) * block->strides[order.fast];
    return (BlockPrefetcher){.plane = (uintptr_t)(block->data + min_of(reach, 0)),
                             .planes_left = block->shape[order.slow],
                             .rows = block->shape[order.middle],
                             .row_bytes = magnitude(reach) + block->item_bytes,
                             .plane_stride = block->strides[order.slow],
                             .row_stride = block->strides[order.middle],
                             .share = ceil_div(block->shape[order.slow] * block->shape[order.middle], shares)};
}

// A tile's lines would not fit L1, and asking for them in L2 is much the faster.
INLINE void prefetch_to_level2(uintptr_t start, ptrdiff_t bytes) {
    for (uintptr_t line = start & ~(uintptr_t)(CACHE_LINE - 1); line < start + (uintptr_t)bytes; line += CACHE_LINE) {
#if defined(__GNUC__) || defined(__clang__)
        __builtin_prefetch((const void *)line, 0, 2);
#else
        _mm_prefetch((const char *)line, _MM_HINT_T1);
#endif
    }
}

void prefetch_share(BlockPrefetcher *prefetcher) {
    BlockPrefetcher p = *prefetcher;
    for (ptrdiff_t due = p.share; due > 0 && p.planes_left > 0;) {
        const ptrdiff_t end = min_of(p.row + due, p.rows);
        due -= end - p.row;
        for (; p.row < end; p.row++)
            prefetch_to_level2(p.plane + (uintptr_t)(p.row * p.row_stride), p.row_bytes);
        if (p.row == p.rows) {
            p.plane += (uintptr_t)p.plane_stride;
            p.planes_left--;
            p.row = 0;
        }
    }
    *prefetcher = p;
}

bool place_inside(const View *volume, const double start[3], Block *block) {
    for (int axis = 0; axis < 3; axis++) {
        if (!(start[axis] > (double)-block->size[axis] && start[axis] < (double)volume->shape[axis]))
            return false;
        const ptrdiff_t end = min_of((ptrdiff_t)start[axis] + block->size[axis], volume->shape[axis]);
        block->start[axis] = max_of((ptrdiff_t)start[axis], 0);
        block->size[axis] = end - block->start[axis];
    }
    return true;
}
