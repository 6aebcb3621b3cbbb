// The kernels that apply a border rule, to taps and to rows of pixels.
#include "warp/kernels.h"

static void fold(const Folding *folding, int32_t (*offsets)[TILE_ROOM]) {
    for (int i = 0; i < folding->count; i++) {
        const int cell = folding->y_axis ? cell_y(folding->cells[i]) : cell_x(folding->cells[i]);
        for (int k = 0; k < folding->taps; k++) {
            const int64_t index = fold_index(folding->first_tap + cell + k, folding->rule);
            offsets[k][i] = index < 0 ? OUTSIDE : (int32_t)(index * folding->stride);
        }
    }
}

static void copy_columns(const PaddedRows *rows, ptrdiff_t width, ptrdiff_t first, int direction) {
    const ptrdiff_t bytes = rows->pixel_bytes, together = direction > 0 ? width : 1;
    for (ptrdiff_t row = 0; row < rows->count; row++) {
        const uint8_t *src = rows->src + row * rows->src_stride + first * bytes;
        uint8_t *dst = rows->dst + row * rows->dst_stride;
        for (ptrdiff_t column = 0; column < width; column += together)
            copy_small(dst + column * bytes, src + column * direction * bytes, together * bytes);
    }
}

static void fill_columns(const PaddedRows *rows, ptrdiff_t width, const uint8_t *pixels) {
    PaddedRows repeated = *rows;
    repeated.src = pixels;
    repeated.src_stride = 0;
    copy_columns(&repeated, width, 0, 0);
}

INSTALLER(borders, scalar) {
    warp_kernels[isa].fold = fold;
    warp_kernels[isa].copy_columns = copy_columns;
    warp_kernels[isa].fill_columns = fill_columns;
}
