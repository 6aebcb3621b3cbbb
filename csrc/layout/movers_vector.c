// The movers that only copy runs, and the table of all vector movers.
#include "layout/channels_vector.h"
#include "layout/items.h"
#include "layout/lines_vector.h"
#include "layout/picks_vector.h"
#include "layout/transpose_vector.h"

INLINE void copy_line(uint8_t *dst, const uint8_t *src, bool streams) {
    UNROLL for (int at = 0; at < CACHE_LINE; at += VECTOR_BYTES) vi_write(dst + at, vi_load(src + at), streams);
}

// Part of a line. The CPU joins streamed quads into whole lines, where one run goes on in the next.
INLINE void stream_part(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes, bool by_quads) {
    if (by_quads) {
        NO_UNROLL for (ptrdiff_t at = 0; at < bytes; at += QUAD_BYTES) stream_quad(dst + at, src + at);
    } else {
        copy_small(dst, src, bytes);
    }
}

static void stream_run(const Tile *tile, uint8_t *dst, const uint8_t *src, ptrdiff_t bytes) {
    const bool by_quads = is_aligned(dst, QUAD_BYTES) && bytes % QUAD_BYTES == 0;
    const ptrdiff_t head = min_of(bytes_to_line(dst), bytes);
    stream_part(dst, src, head, by_quads);
    ptrdiff_t at = head;
    for (; at + PACING_BYTES <= bytes; at += PACING_BYTES) {
        keep_pace(tile, PACING_BYTES);
        UNROLL for (int line = 0; line < PACING_BYTES; line += CACHE_LINE)
            copy_line(dst + at + line, src + at + line, true);
    }
    const ptrdiff_t unpaced = bytes - at + head;
    NO_UNROLL for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) copy_line(dst + at, src + at, true);
    stream_part(dst + at, src + at, bytes - at, by_quads);
    keep_pace(tile, unpaced);
}

static void stream_runs(const Tile *tile) {
    assert(tile->columns.count == 1 && tile->rows.src_stride == tile->item_bytes);
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++)
        stream_run(tile, tile->dst + tile->repeats.dst[repeat], tile->src + tile->repeats.src[repeat],
                   tile->rows.count * tile->item_bytes);
}

// Short items of whole quads need no regard for lines.
INLINE void stream_quads(uint8_t *dst, const uint8_t *src, ptrdiff_t bytes) {
    ptrdiff_t at = 0;
    NO_UNROLL for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
        UNROLL for (int quad = 0; quad < CACHE_LINE; quad += QUAD_BYTES) stream_quad(dst + at + quad, src + at + quad);
    }
    NO_UNROLL for (; at < bytes; at += QUAD_BYTES) stream_quad(dst + at, src + at);
}

static void stream_items(const Tile *tile) {
    const TileSide rows = tile->rows;
    const ptrdiff_t bytes = tile->item_bytes;
    assert(tile->columns.count <= MAX_SIDE && rows.count <= MAX_SIDE && tile->streams);
    PrefetchList prefetcher = {0};
    if (tile->prefetcher && bytes < LONG_STREAMED_ITEM)
        prefetcher = *tile->prefetcher; // a copy stays in registers
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        for (ptrdiff_t column = 0; column < tile->columns.count; column++) {
            const uint8_t *src = tile->src + tile->repeats.src[repeat] + tile->columns.src[column];
            uint8_t *dst = tile->dst + tile->repeats.dst[repeat] + tile->columns.dst[column];
            for (ptrdiff_t row = 0; row < rows.count && bytes >= LONG_STREAMED_ITEM; row++)
                stream_run(tile, dst + rows.dst[row], src + rows.src[row], bytes);
            for (ptrdiff_t row = 0; row < rows.count && bytes < LONG_STREAMED_ITEM; row++) {
                assert(is_aligned(dst + rows.dst[row], QUAD_BYTES) && bytes % QUAD_BYTES == 0);
                prefetch_listed(&prefetcher, bytes);
                stream_quads(dst + rows.dst[row], src + rows.src[row], bytes);
            }
        }
    }
    if (prefetcher.count)
        *tile->prefetcher = prefetcher;
}

static void stage_rows(const Tile *tile, const uint8_t *src, uint8_t *buffer, ptrdiff_t pitch) {
    enum { BYTES_AHEAD = 2048 }; // about what memory delivers in the time of one miss
    const ptrdiff_t rows = tile->rows.count, bytes = tile->columns.count * tile->item_bytes;
    const ptrdiff_t rows_ahead = ceil_div(BYTES_AHEAD, bytes), last = bytes - CACHE_LINE;
    assert(last >= 0 && pitch >= bytes);
    for (ptrdiff_t row = 0; row < rows; row++) {
        const uint8_t *from = src + tile->rows.src[row];
        const uint8_t *ahead = src + tile->rows.src[min_of(row + rows_ahead, rows - 1)];
        uint8_t *to = buffer + row * pitch;
        NO_UNROLL for (ptrdiff_t at = 0; at < last; at += CACHE_LINE) {
            PREFETCH(ahead + at);
            copy_line(to + at, from + at, false);
        }
        PREFETCH(ahead + last);
        PREFETCH(ahead + bytes - 1);
        copy_line(to + last, from + last, false);
    }
}

static void fence(void) { stream_fence(); }

INSTALLER(movers, ISA) {
    LayoutKernels *kernels = &layout_kernels[isa];
    kernels->vector_bytes = VECTOR_BYTES;
    kernels->window_bytes = WINDOW_BYTES;
    kernels->items = move_items;
    kernels->stream_items = stream_items;
    kernels->stream_runs = stream_runs;
    kernels->split = split;
    kernels->merge = merge;
    kernels->transpose = transpose;
    kernels->stream_transpose = stream_transpose;
    kernels->transpose_squares = transpose_squares;
    kernels->pick = pick;
    kernels->stream_run = stream_run;
    kernels->stage_rows = stage_rows;
    kernels->fence = fence;
}
