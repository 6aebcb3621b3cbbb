#include "layout/items.h"
#include "layout/layout.h"
#include "layout/transpose_vector.h"

INLINE void interleave_step(const uint8_t *src, uint8_t *dst, const ptrdiff_t *planes, ptrdiff_t at, int channels,
                            int width, bool merge, bool stream) {
    vi v[4];
    UNROLL for (int c = 0; c < channels; c++) if (stream)
        PREFETCH((uintptr_t)src + (uintptr_t)(merge ? planes[c] + at * width + STREAM_AHEAD / channels
                                                    : at * width * channels + c * VECTOR_BYTES + STREAM_AHEAD));
    if (merge) {
        UNROLL for (int c = 0; c < channels; c++) v[c] = vi_load(src + planes[c] + at * width);
        vi_write_interleaved(dst + at * channels * width, channels, width, v, stream);
    } else {
        vi_load_interleaved(src + at * channels * width, channels, width, v);
        UNROLL for (int c = 0; c < channels; c++) vi_write(dst + planes[c] + at * width, v[c], stream);
    }
}

// Packed rows of `channels` items to one plane per column, or with `merge` planes in rows to packed columns.
// The planes of a streamed tile all begin at the same place in a line.
INLINE void interleave(const Tile *tile, int channels, int width, bool merge) {
    const ptrdiff_t count = merge ? tile->columns.count : tile->rows.count, step = VECTOR_BYTES / width;
    ptrdiff_t planes[4];
    UNROLL for (int c = 0; c < channels; c++) planes[c] = merge ? tile->rows.src[c] : tile->columns.dst[c];
    const TileSide repeats = tile->repeats;
    const bool stream = tile->stream;
    const uint8_t *const tile_src = tile->src;
    uint8_t *const tile_dst = tile->dst;
    for (ptrdiff_t repeat = 0; repeat < repeats.count; repeat++) {
        const uint8_t *src = tile_src + repeats.src[repeat];
        uint8_t *dst = tile_dst + repeats.dst[repeat];
        // One odd step brings the stores into line with vectors.
        const ptrdiff_t lead = count < 8 * step ? 0
                                                : items_to_boundary(dst + (merge ? 0 : planes[0]),
                                                                    merge ? channels * width : width, VECTOR_BYTES);
        look_ahead(tile, count * channels * width);
        if (lead)
            interleave_step(src, dst, planes, 0, channels, width, merge, false);
        ptrdiff_t at = lead;
        if (stream && (uintptr_t)(dst + (merge ? at * channels * width : planes[0] + at * width)) % VECTOR_BYTES == 0)
            for (; at + step <= count; at += step)
                interleave_step(src, dst, planes, at, channels, width, merge, true);
        for (; at + step <= count; at += step)
            interleave_step(src, dst, planes, at, channels, width, merge, false);
        if (at < count)
            interleave_step(src, dst, planes, count - step, channels, width, merge, false);
    }
}

INLINE void interleave_width(const Tile *tile, int width, bool merge) {
    switch (merge ? tile->rows.count : tile->columns.count) {
    case 2: interleave(tile, 2, width, merge); break;
    case 3: interleave(tile, 3, width, merge); break;
    default: interleave(tile, 4, width, merge);
    }
}

INLINE void interleave_any(const Tile *tile, bool merge) {
    switch (tile->item_bytes) {
    case 1: interleave_width(tile, 1, merge); break;
    case 2: interleave_width(tile, 2, merge); break;
    case 4: interleave_width(tile, 4, merge); break;
    default: interleave_width(tile, 8, merge);
    }
}

static void split(const Tile *tile) { interleave_any(tile, false); }
static void merge(const Tile *tile) { interleave_any(tile, true); }

enum { SIDE_BY_SIDE = VECTOR_BYTES / WINDOW_BYTES, FEW_PICKS = 3 };

INLINE vi pick_step(const uint8_t *src, const ptrdiff_t *windows, const vi *controls, ptrdiff_t step, int picks) {
    windows += step * picks * SIDE_BY_SIDE, controls += step * picks;
    vi v = vi_pick_only(src, windows, controls[0]);
    for (int i = 1; i < picks; i++)
        v = vi_pick(v, src, windows + i * SIDE_BY_SIDE, controls[i]);
    return v;
}

// `count` stretches. One of a few steps (`steps` is 0 for any other) is all loaded before any is stored: where both
// arrays start at the same place in a page, a load would wait for the store before it.
INLINE void pick_stretches(const PickProgram *program, const uint8_t *src, ptrdiff_t src_step, uint8_t *dst,
                           ptrdiff_t count, int steps, int picks, bool stream) {
    const ptrdiff_t bytes = program->bytes, advance = program->advance, last = bytes - advance,
                    all_steps = program->steps, ahead = program->ahead;
    vi controls[FEW_STEPS * FEW_PICKS];
    ptrdiff_t windows[FEW_STEPS * FEW_PICKS * SIDE_BY_SIDE];
    UNROLL for (int i = 0; i < steps * picks; i++) {
        controls[i] = vi_load(program->controls + i * VECTOR_BYTES);
        UNROLL for (int k = i * SIDE_BY_SIDE; k < (i + 1) * SIDE_BY_SIDE; k++) windows[k] = program->windows[k];
    }
    for (; count > 0; count--, src = unforeseen(src + src_step), dst += bytes) {
        if (ahead) {
            UNROLL for (int at = 0; at < steps * VECTOR_BYTES; at += CACHE_LINE)
                PREFETCH((uintptr_t)src + (uintptr_t)(ahead + at));
        }
        vi v[FEW_STEPS];
        UNROLL for (int step = 0; step < steps; step++) v[step] = pick_step(src, windows, controls, step, picks);
        UNROLL for (int step = 0; step < steps; step++)
            vi_write(dst + (step + 1 < steps ? step * advance : last), v[step], stream);
        for (ptrdiff_t step = 0; !steps && step < all_steps; step++)
            vi_write(dst + min_of(step * VECTOR_BYTES, last),
                     pick_step(src, program->windows, (const vi *)program->controls, step, picks), stream);
    }
}

// Runs the tile's PickProgram down its rows: whole stretches from the first aligned row, and one more at each end.
INLINE void pick_with(const Tile *tile, int steps, int picks) {
    const PickProgram *program = tile->program;
    const TileSide rows = tile->rows;
    const ptrdiff_t stretch = program->rows, src_step = stretch * rows.src_stride, whole = rows.count / stretch;
    const ptrdiff_t last = rows.count - stretch, spare = rows.count - whole * stretch;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat];
        const ptrdiff_t lead = whole < 8 ? 0 : items_to_boundary(dst, rows.dst_stride, VECTOR_BYTES) % stretch;
        for (int part = !lead; part < (lead == spare ? 2 : 3); part++) {
            const ptrdiff_t row = part == 0   ? 0
                                  : part == 1 ? lead
                                              : last,
                            count = part == 1 ? whole - (lead > spare) : 1;
            uint8_t *to = dst + row * rows.dst_stride;
            if (tile->stream && (uintptr_t)to % VECTOR_BYTES == 0)
                pick_stretches(program, src + row * rows.src_stride, src_step, to, count, steps, picks, true);
            else
                pick_stretches(program, src + row * rows.src_stride, src_step, to, count, steps, picks, false);
        }
    }
}

// The same for overlapping steps of one pick. A stretch whose junk would land beyond the rows goes through a buffer.
static void pick_overlapping(const Tile *tile) {
    const PickProgram *program = tile->program;
    const TileSide rows = tile->rows;
    const ptrdiff_t stretch = program->rows, last = rows.count - stretch;
    const ptrdiff_t direct = (rows.count * rows.dst_stride - (VECTOR_BYTES - program->advance)) / program->bytes;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat], ending[FEW_STEPS * VECTOR_BYTES];
        pick_stretches(program, src, stretch * rows.src_stride, dst, direct, FEW_STEPS, 1, false);
        for (ptrdiff_t row = direct * stretch; row < rows.count; row += stretch) {
            pick_stretches(program, src + min_of(row, last) * rows.src_stride, 0, ending, 1, FEW_STEPS, 1, false);
            memcpy(dst + min_of(row, last) * rows.dst_stride, ending, (size_t)program->bytes);
        }
    }
}

INLINE void pick_few(const Tile *tile, int picks) {
    const int steps = tile->program->steps;
    steps == 3 ? pick_with(tile, 3, picks) : steps == 4 ? pick_with(tile, 4, picks) : pick_with(tile, 0, picks);
}

static void pick(const Tile *tile) {
    switch (tile->program->picks) {
    case 1: tile->program->advance < VECTOR_BYTES ? pick_overlapping(tile) : pick_few(tile, 1); break;
    case 2: pick_few(tile, 2); break;
    case 3: pick_few(tile, 3); break;
    default: pick_with(tile, 0, tile->program->picks);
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
                look_ahead(tile, bytes);
                ptrdiff_t at = 0;
                for (; at < bytes && (uintptr_t)(to + at) % VECTOR_BYTES; at += QUAD_BYTES)
                    stream_quad(to + at, from + at);
                for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
                    vi_stream(to + at, vi_load(from + at));
                for (; at < bytes; at += QUAD_BYTES)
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
    LayoutKernels *layout = &layout_kernels[isa];
    layout->vector_bytes = VECTOR_BYTES, layout->window_bytes = WINDOW_BYTES;
    layout->items = move_items, layout->stream_items = stream_items;
    layout->transpose_lines = transpose_lines, layout->transpose = transpose, layout->split = split,
    layout->merge = merge, layout->pick = pick;
    layout->stream = stream, layout->fence = fence;
}
