#include "layout/slices.h"
#include "base/caches.h"

enum {
    FEWEST_SLICES = 16, // two for each route
    MOST_SLICES = 32,
    SLICE_BYTES_PER_THREAD = 2 << 20, // many tiles, so that starting and stopping do not count
    SHORTEST_RUN = 2048,              // that a cut may leave, or a slice would not behave as the whole does
    HUGE_PAGE = 2 << 20,
};

// The outermost axis that can be halved once more, or -1. Slices must not share new pages: the first would pay for all.
static int axis_to_halve(const Slicing *slicing, const Copy *copy) {
    for (int i = copy->rank - 1; i >= 0; i--) {
        const ptrdiff_t half = copy->axes[i].length / (2 * slicing->parts[i]);
        const ptrdiff_t src_bytes = half * magnitude(copy->axes[i].src_stride);
        const ptrdiff_t dst_bytes = half * magnitude(copy->axes[i].dst_stride);
        if (src_bytes >= SHORTEST_RUN && dst_bytes >= (copy->is_fresh ? 2 * HUGE_PAGE : SHORTEST_RUN))
            return i;
    }
    return -1;
}

// The caches must be too small to favour some slices of a copy over others.
void choose_slices(Slicing *slicing, const Copy *copy, int threads) {
    const ptrdiff_t most = min_of(copy->bytes / SLICE_BYTES_PER_THREAD / threads, MOST_SLICES);
    slicing->count = 0;
    if (most < FEWEST_SLICES || copy->bytes < 2 * cache_sizes().last_level)
        return;
    for (int i = 0; i < copy->rank; i++)
        slicing->parts[i] = 1;
    int count = 1;
    for (; 2 * count <= most; count *= 2) {
        const int axis = axis_to_halve(slicing, copy);
        if (axis < 0)
            break;
        slicing->parts[axis] *= 2;
    }
    slicing->count = count >= FEWEST_SLICES ? count : 0;
}

// Long parts begin at a multiple of a line's worth of items, which keeps their alignment.
static ptrdiff_t part_start(ptrdiff_t length, int parts, int part) {
    const ptrdiff_t start = length * part / parts;
    const bool is_long = length / parts >= 4 * CACHE_LINE;
    return is_long && part < parts ? start / CACHE_LINE * CACHE_LINE : start;
}

Copy slice_of(const Copy *copy, const Slicing *slicing, int index, pyacl_axis *axes) {
    Copy slice = *copy;
    slice.axes = axes;
    for (int i = 0; i < copy->rank; i++) {
        const pyacl_axis axis = copy->axes[i];
        const int parts = slicing->parts[i], part = index % parts;
        const ptrdiff_t start = part_start(axis.length, parts, part);
        axes[i] = axis;
        axes[i].length = part_start(axis.length, parts, part + 1) - start;
        slice.src += start * axis.src_stride;
        slice.dst += start * axis.dst_stride;
        index /= parts;
    }
    simplify(&slice);
    return slice;
}
