#include "warp/upcoming.h"

void prefetch_share(Upcoming *upcoming, int rows_left) {
    for (int i = 0; i < upcoming->count; i++) {
        const ptrdiff_t stride = upcoming->rectangles[i].stride, bytes = upcoming->rectangles[i].bytes;
        uintptr_t row = upcoming->rectangles[i].first;
        ptrdiff_t rows = upcoming->rectangles[i].rows;
        for (ptrdiff_t covered = 0, all = rows; covered < all; covered += rows_left, rows--, row += (uintptr_t)stride)
            prefetch_range(row, bytes);
        upcoming->rectangles[i].first = row, upcoming->rectangles[i].rows = rows;
    }
}
