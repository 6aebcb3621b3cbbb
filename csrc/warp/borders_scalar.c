#include "warp/borders.h"
#include "warp/sampling.h"

static void mark(const Cell *cells, int count, Cell low, Cell high, uint32_t *bits) {
    memset(bits, 0, (size_t)ceil_div(count, 32) * sizeof *bits);
    for (int i = 0; i < count; i++) {
        const int x = cell_x(cells[i]), y = cell_y(cells[i]);
        bits[i / 32] |= (uint32_t)(x >= cell_x(low) && x <= cell_x(high) && y >= cell_y(low) && y <= cell_y(high))
                        << i % 32;
    }
}

static void fold(const Cell *cells, int count, bool y_axis, int32_t first, int taps, const BorderRule *rule,
                 int32_t stride, int32_t (*offsets)[TILE_ROOM]) {
    for (int k = 0; k < taps; k++) {
        for (int i = 0; i < count; i++) {
            const int64_t index = fold_index(first + (y_axis ? cell_y(cells[i]) : cell_x(cells[i])) + k, rule);
            offsets[k][i] = index < 0 ? OUTSIDE : (int32_t)(index * stride);
        }
    }
}

INSTALLER(borders, scalar) { sampling_kernels[isa].mark = mark, sampling_kernels[isa].fold = fold; }
