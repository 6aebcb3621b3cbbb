#include "layout/items.h"
#include "layout/transpose_vector.h"
#include "runtime/dispatch.h"

// The first step of a loop over items, which brings the stores after it into line with vectors.
INLINE ptrdiff_t first_step(const uint8_t *dst, ptrdiff_t dst_stride, ptrdiff_t step, ptrdiff_t count) {
    if (dst_stride > VECTOR_BYTES && dst_stride % 3)
        return step;
    // Dividing by 3 modulo a power of two is multiplying by 43.
    const ptrdiff_t factor = dst_stride % 3 ? 1 : 43, unit = dst_stride % 3 ? dst_stride : dst_stride / 3;
    const ptrdiff_t items = (ptrdiff_t)(-(uintptr_t)dst % VECTOR_BYTES) / unit * factor % (VECTOR_BYTES / unit);
    return items > 0 && count >= 8 * step ? items : step;
}

// Packed rows of `channels` items to one plane per column, or with `merge` planes in rows to packed columns.
INLINE void interleave(const Tile *tile, int channels, int width, bool merge) {
    const ptrdiff_t count = merge ? tile->columns.count : tile->rows.count, step = VECTOR_BYTES / width;
    ptrdiff_t planes[4];
    UNROLL for (int c = 0; c < channels; c++) planes[c] = merge ? tile->rows.src[c] : tile->columns.dst[c];
    const TileSide repeats = tile->repeats;
    const uint8_t *const tile_src = tile->src;
    uint8_t *const tile_dst = tile->dst;
    for (ptrdiff_t repeat = 0; repeat < repeats.count; repeat++) {
        const uint8_t *src = tile_src + repeats.src[repeat];
        uint8_t *dst = tile_dst + repeats.dst[repeat];
        ptrdiff_t advance = count < 8 * step ? step : first_step(dst, merge ? channels * width : width, step, count);
        for (ptrdiff_t at = 0;; at = min_of(at + advance, count - step), advance = step) {
            vi v[4];
            if (merge) {
                UNROLL for (int c = 0; c < channels; c++) v[c] = vi_load(src + planes[c] + at * width);
                vi_store_interleaved(dst + at * channels * width, channels, width, v);
            } else {
                vi_load_interleaved(src + at * channels * width, channels, width, v);
                UNROLL for (int c = 0; c < channels; c++) vi_store(dst + planes[c] + at * width, v[c]);
            }
            if (at == count - step)
                break;
        }
    }
}

INLINE void interleave_any(const Tile *tile, bool merge) {
    const ptrdiff_t channels = merge ? tile->rows.count : tile->columns.count;
    UNROLL for (int count = 2; count <= 4; count++)
        UNROLL for (int width = 1; width <= 8; width *= 2) if (channels == count && tile->item_bytes == width)
            interleave(tile, count, width, merge);
}

static void split(const Tile *tile) { interleave_any(tile, false); }
static void merge(const Tile *tile) { interleave_any(tile, true); }

// Runs the tile's PickProgram down its rows.
INLINE void pick_with(const Tile *tile, int picks) {
    enum { SIDE_BY_SIDE = VECTOR_BYTES / WINDOW_BYTES };
    const PickProgram *program = tile->program;
    const TileSide rows = tile->rows;
    const ptrdiff_t stretch = program->rows, bytes = program->bytes;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *const first_src = tile->src + tile->repeats.src[repeat];
        uint8_t *const first_dst = tile->dst + tile->repeats.dst[repeat];
        for (ptrdiff_t row = 0; row < rows.count; row = next_block(row, stretch, rows.count)) {
            const uint8_t *src = first_src + row * rows.src_stride, *control = program->controls;
            const ptrdiff_t *windows = program->windows;
            uint8_t *dst = first_dst + row * rows.dst_stride;
            for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
                vi v = vi_set32(0);
                for (int i = 0; i < picks; i++, windows += SIDE_BY_SIDE, control += VECTOR_BYTES)
                    v = vi_pick(v, src, windows, vi_load(control));
                vi_store(dst + min_of(at, bytes - VECTOR_BYTES), v);
            }
        }
    }
}

static void pick(const Tile *tile) {
    switch (tile->program->picks) {
    case 1: pick_with(tile, 1); break;
    case 2: pick_with(tile, 2); break;
    case 3: pick_with(tile, 3); break;
    default: pick_with(tile, tile->program->picks);
    }
}

// The store buffers join consecutive quads into whole lines.
static void stream_items(const Tile *tile) {
    const TileSide rows = tile->rows;
    const ptrdiff_t bytes = tile->item_bytes;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        for (ptrdiff_t column = 0; column < tile->columns.count; column++) {
            const uint8_t *src = tile->src + tile->repeats.src[repeat] + tile->columns.src[column];
            uint8_t *dst = tile->dst + tile->repeats.dst[repeat] + tile->columns.dst[column];
            for (ptrdiff_t row = 0; row < rows.count; row++) {
                const uint8_t *from = src + (rows.regular ? row * rows.src_stride : rows.src[row]);
                uint8_t *to = dst + (rows.regular ? row * rows.dst_stride : rows.dst[row]);
                for (ptrdiff_t at = 0; at < bytes; at += QUAD_BYTES)
                    stream_quad(to + at, from + at);
            }
        }
    }
}

static void stream(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes) {
    ptrdiff_t at = min_of((ptrdiff_t)(-(uintptr_t)dst % CACHE_LINE), bytes);
    if (at)
        copy_small(dst, src, at);
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE)
        UNROLL for (int i = 0; i < CACHE_LINE; i += VECTOR_BYTES) vi_stream(dst + at + i, vi_load(src + at + i));
    if (at < bytes)
        copy_small(dst + at, src + at, bytes - at);
}

static void fence(void) { stream_fence(); }

INSTALLER(movers, ISA) {
    LayoutKernels *layout = &kernels->layout;
    layout->vector_bytes = VECTOR_BYTES, layout->window_bytes = WINDOW_BYTES;
    layout->items = move_items, layout->stream_items = stream_items;
    layout->transpose = transpose, layout->split = split, layout->merge = merge, layout->pick = pick;
    layout->stream = stream, layout->fence = fence;
}
