// What each mover does, in plain C. All but `pick` move the same items as the general one.
#include "layout/items.h"

LayoutKernels layout_kernels[MAX_ISAS];

static void move_runs(const Tile *tile) {
    assert(tile->columns.count == 1 && tile->rows.src_stride == tile->item_bytes);
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++)
        memcpy(tile->dst + tile->repeats.dst[repeat], tile->src + tile->repeats.src[repeat],
               (size_t)(tile->rows.count * tile->item_bytes));
}

static void stream_run(const Tile *tile, uint8_t *dst, const uint8_t *src, ptrdiff_t bytes) {
    keep_pace(tile, bytes);
    memcpy(dst, src, (size_t)bytes);
}

static void stage_rows(const Tile *tile, const uint8_t *src, uint8_t *buffer, ptrdiff_t pitch) {
    for (ptrdiff_t row = 0; row < tile->rows.count; row++)
        memcpy(buffer + row * pitch, src + tile->rows.src[row], (size_t)(tile->columns.count * tile->item_bytes));
}

// For a program of vectors that are one window of a quad.
static void pick_stretch(const PickProgram *program, const uint8_t *src, uint8_t *dst) {
    for (ptrdiff_t at = 0; at < program->steps * program->picks * QUAD_BYTES; at++) {
        const ptrdiff_t window = at / QUAD_BYTES, step = window / program->picks;
        const ptrdiff_t to = min_of(step * program->advance, program->bytes - program->advance) + at % QUAD_BYTES;
        if (program->controls[at] != NOT_PICKED)
            dst[to] = src[program->windows[window] + program->controls[at]];
    }
}

static void pick(const Tile *tile) {
    const TileSide rows = tile->rows;
    assert(rows.is_regular && rows.count >= tile->program->rows);
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++)
        for (ptrdiff_t row = 0; row < rows.count; row = next_block(row, tile->program->rows, rows.count))
            pick_stretch(tile->program, tile->src + tile->repeats.src[repeat] + row * rows.src_stride,
                         tile->dst + tile->repeats.dst[repeat] + row * rows.dst_stride);
}

static void fence(void) {}

INSTALLER(movers, scalar) {
    layout_kernels[isa] = (LayoutKernels){.vector_bytes = QUAD_BYTES,
                                          .window_bytes = QUAD_BYTES,
                                          .items = move_items,
                                          .stream_items = move_items,
                                          .runs = move_runs,
                                          .stream_runs = move_runs,
                                          .split = move_items,
                                          .merge = move_items,
                                          .transpose = move_items,
                                          .stream_transpose = move_items,
                                          .transpose_squares = move_items,
                                          .pick = pick,
                                          .stream_run = stream_run,
                                          .stage_rows = stage_rows,
                                          .fence = fence};
}
