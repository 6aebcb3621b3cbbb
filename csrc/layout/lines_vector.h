// Transposes that write whole lines of the output, as streaming needs. A square is a line of items by a line of items,
// and a strip is squares one below the other.
#pragma once

#include "layout/transpose_vector.h"

enum { VECTORS_PER_LINE = CACHE_LINE / VECTOR_BYTES, QUADS_PER_LINE = CACHE_LINE / QUAD_BYTES };

typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    const ptrdiff_t *row_offsets, *column_offsets; // in the source, and in the output
    ptrdiff_t squares;
} Strip;

typedef void StripMover(const Tile *tile, const Strip *strip);

// ---- Square by square. Each line is touched once, so strides that share cache sets do no harm.

// As [group of rows][vector of the line][row of the group].
typedef vi Square[QUADS_PER_LINE][VECTORS_PER_LINE][QUAD_BYTES];

INLINE void transpose_within_quads(const uint8_t *src, const ptrdiff_t *row_offsets, Square square, int group,
                                   int width) {
    const int n = QUAD_BYTES / width;
    NO_UNROLL for (int part = 0; part < VECTORS_PER_LINE; part++) {
        vi v[QUAD_BYTES];
        UNROLL for (int i = 0; i < n; i++) v[i] = vi_load(src + row_offsets[group * n + i] + part * VECTOR_BYTES);
        zip_quads(v, n, width);
        UNROLL for (int i = 0; i < n; i++) square[group][part][i] = v[i];
    }
}

// Writes the output lines that come from row i of every group.
INLINE void transpose_among_quads(Square square, int i, uint8_t *dst, const ptrdiff_t *column_offsets, int width,
                                  bool streams) {
    UNROLL for (int part = 0; part < VECTORS_PER_LINE; part++) {
        vi v[QUADS_PER_LINE];
        UNROLL for (int group = 0; group < QUADS_PER_LINE; group++) v[group] = square[group][part][i];
        UNROLL for (int k = 0; k < VECTORS_PER_LINE; k++) vi_transpose_quads(v + k * QUADS);
        UNROLL for (int q = 0; q < QUADS; q++) {
            uint8_t *line = dst + column_offsets[(part * QUADS + q) * (QUAD_BYTES / width) + i];
            UNROLL for (int k = 0; k < VECTORS_PER_LINE; k++)
                vi_write(line + k * VECTOR_BYTES, v[k * QUADS + q], streams);
        }
    }
}

// Only a square that fits the registers is unrolled: compilers make a poor job of spilling a larger one.
INLINE void move_squares(const Tile *tile, Strip strip, int width, bool streams) {
    const int n = QUAD_BYTES / width;
    for (ptrdiff_t index = 0; index < strip.squares; index++) {
        const ptrdiff_t *rows = strip.row_offsets + index * (CACHE_LINE / width);
        const ptrdiff_t *columns = (const ptrdiff_t *)unforeseen((const uint8_t *)strip.column_offsets);
        uint8_t *dst = strip.dst + index * CACHE_LINE;
        keep_pace(tile, CACHE_LINE * CACHE_LINE / width);
        Square square;
        if (VECTORS_PER_LINE == 1 && width >= 4) {
            UNROLL for (int group = 0; group < QUADS_PER_LINE; group++)
                transpose_within_quads(strip.src, rows, square, group, width);
            UNROLL for (int i = 0; i < n; i++) transpose_among_quads(square, i, dst, columns, width, streams);
        } else {
            NO_UNROLL for (int group = 0; group < QUADS_PER_LINE; group++)
                transpose_within_quads(strip.src, rows, square, group, width);
            NO_UNROLL for (int i = 0; i < n; i++) transpose_among_quads(square, i, dst, columns, width, streams);
        }
    }
}

static void store_squares_1(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 1, false); }
static void store_squares_2(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 2, false); }
static void store_squares_4(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 4, false); }
static void store_squares_8(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 8, false); }
static void stream_squares_1(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 1, true); }
static void stream_squares_2(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 2, true); }
static void stream_squares_4(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 4, true); }
static void stream_squares_8(const Tile *tile, const Strip *strip) { move_squares(tile, *strip, 8, true); }

// ---- A quad of columns at a time, down the whole strip. Memory gets few and long runs to write, and the source's
// lines must stay in the cache for four visits.

INLINE void load_columns(const uint8_t *src, const ptrdiff_t *row_offsets, int part, int width, vi *columns) {
    const int n = QUAD_BYTES / width;
    vi v[QUAD_BYTES];
    load_rows(src, row_offsets + part * n * QUADS, 0, false, n, v);
    zip_quads(v, n, width);
    UNROLL for (int i = 0; i < n; i++) columns[i] = v[i];
}

INLINE void stream_columns(const Tile *tile, Strip strip, int width) {
    enum { SPARE_REGISTERS = 8 };
    const int n = QUAD_BYTES / width;
    PrefetchList prefetcher = tile->prefetcher ? *tile->prefetcher : (PrefetchList){0}; // a copy stays in registers
    NO_UNROLL for (int quad = 0; quad < QUADS_PER_LINE; quad++) {
        const uint8_t *src = unforeseen(strip.src + quad * QUAD_BYTES);
        uint8_t *to[QUAD_BYTES];
        UNROLL for (int i = 0; i < n; i++) to[i] = strip.dst + strip.column_offsets[quad * n + i];
        for (ptrdiff_t index = 0; index < strip.squares; index++) {
            const ptrdiff_t *rows = strip.row_offsets + index * (CACHE_LINE / width);
            prefetch_listed(&prefetcher, n * CACHE_LINE);
            vi lines[VECTORS_PER_LINE][QUAD_BYTES];
            if (VECTORS_PER_LINE * n <= SPARE_REGISTERS) {
                UNROLL for (int k = 0; k < VECTORS_PER_LINE; k++) load_columns(src, rows, k, width, lines[k]);
            } else {
                NO_UNROLL for (int k = 0; k < VECTORS_PER_LINE; k++) load_columns(src, rows, k, width, lines[k]);
            }
            UNROLL for (int i = 0; i < n; i++) {
                uint8_t *line = to[i] + index * CACHE_LINE;
                UNROLL for (int k = 0; k < VECTORS_PER_LINE; k++) vi_stream(line + k * VECTOR_BYTES, lines[k][i]);
            }
        }
    }
    if (tile->prefetcher)
        *tile->prefetcher = prefetcher;
}

static void stream_columns_1(const Tile *tile, const Strip *strip) { stream_columns(tile, *strip, 1); }
static void stream_columns_2(const Tile *tile, const Strip *strip) { stream_columns(tile, *strip, 2); }
static void stream_columns_4(const Tile *tile, const Strip *strip) { stream_columns(tile, *strip, 4); }
static void stream_columns_8(const Tile *tile, const Strip *strip) { stream_columns(tile, *strip, 8); }

// ---- The ends of the columns, which seldom begin with a line

static StripMover *const store_squares[] = {store_squares_1, store_squares_2, store_squares_4, store_squares_8};

#define LINE_START(i, unused_a, unused_b) (i * CACHE_LINE)

// Writes bytes [start, stop) of each column of one square, and may write the rest unless the tile streams. An ordinary
// store to a line that is also streamed would cost more than all of a short column.
static void move_end(const Tile *tile, const Strip *end, ptrdiff_t start, ptrdiff_t stop) {
    static const ptrdiff_t line_starts[CACHE_LINE] = {BYTES64(LINE_START, 0, 0)};
    const int shift = log2_width((int)tile->item_bytes);
    if (!tile->streams) {
        store_squares[shift](tile, end);
        return;
    }
    LINE_ALIGNED uint8_t square[CACHE_LINE * CACHE_LINE];
    Strip buffered = *end;
    buffered.dst = square;
    buffered.column_offsets = line_starts;
    store_squares[shift](tile, &buffered);
    for (ptrdiff_t i = 0; i < CACHE_LINE >> shift; i++)
        copy_small(end->dst + end->column_offsets[i] + start, square + line_starts[i] + start, stop - start);
}

// The lines that move_end will have to read for the strip after the one at `column`.
static void prefetch_ends(const Tile *tile, const uint8_t *dst, ptrdiff_t column, bool has_lead, bool has_tail) {
    const ptrdiff_t step = CACHE_LINE >> log2_width((int)tile->item_bytes);
    for (ptrdiff_t next = column + step; next < min_of(column + 2 * step, tile->columns.count); next++) {
        if (has_lead)
            PREFETCH(dst + tile->columns.dst[next]);
        if (has_tail)
            PREFETCH(dst + tile->columns.dst[next] + tile->rows.count * tile->item_bytes - 1);
    }
}

// Where packed columns begin within a line, the last items of one share a line with the first of the next. Those
// lines are a square of their own, whose later rows are the first rows again, one column further on. This gives its
// `offsets`, and moves what it leaves of the tile's first and last column.
static void wrap_rows(const Tile *tile, const uint8_t *src, uint8_t *dst, ptrdiff_t lead, ptrdiff_t *offsets) {
    const ptrdiff_t width = tile->item_bytes, tail = (CACHE_LINE >> log2_width((int)width)) - lead;
    const ptrdiff_t tail_row = tile->rows.count - tail, last = tile->columns.count - 1;
    for (ptrdiff_t i = 0; i < lead; i++) {
        offsets[tail + i] = tile->rows.src[i] + width;
        copy_small(dst + tile->columns.dst[0] + i * width, src + tile->rows.src[i], width);
    }
    for (ptrdiff_t i = 0; i < tail; i++) {
        offsets[i] = tile->rows.src[tail_row + i];
        copy_small(dst + tile->columns.dst[last] + (tail_row + i) * width, src + offsets[i] + last * width, width);
    }
}

// One repeat. A column is `lead` items up to its first line, whole squares, and a tail.
static void move_strips(const Tile *tile, const uint8_t *src, uint8_t *dst, StripMover *move) {
    const int width = (int)tile->item_bytes, shift = log2_width(width);
    const ptrdiff_t step = CACHE_LINE >> shift, rows = tile->rows.count, columns = tile->columns.count;
    const ptrdiff_t lead = tile->aligns ? items_to_boundary(dst + tile->columns.dst[0], width, CACHE_LINE) : 0;
    const ptrdiff_t squares = ((rows - lead) << shift) / CACHE_LINE, tail = rows - lead - squares * step;
    const bool wraps = lead && columns > step && tile->columns.is_regular && tile->columns.dst_stride == rows * width;
    assert(rows >= step && columns >= step);
    assert(!tile->streams || is_aligned(dst + tile->columns.dst[0] + lead * width, CACHE_LINE));
    ptrdiff_t wrapped_rows[CACHE_LINE];
    if (wraps)
        wrap_rows(tile, src, dst, lead, wrapped_rows);
    for (ptrdiff_t column = 0; column < columns; column = next_block(column, step, columns)) {
        const Strip top = {.src = src + column * width,
                           .dst = dst,
                           .row_offsets = tile->rows.src,
                           .column_offsets = tile->columns.dst + column,
                           .squares = 1};
        if (tile->streams && !wraps && lead + tail > 0)
            prefetch_ends(tile, dst, column, lead, tail);
        if (lead && !wraps)
            move_end(tile, &top, 0, lead * width);
        Strip middle = top;
        middle.dst += lead * width;
        middle.row_offsets += lead;
        middle.squares = squares;
        move(tile, &middle);
        Strip bottom = top;
        if (wraps) {
            const ptrdiff_t back = column + step == columns; // the last column has no next one
            bottom.src -= back * width;
            bottom.dst += (rows - tail) * width;
            bottom.row_offsets = wrapped_rows;
            bottom.column_offsets -= back;
            move(tile, &bottom);
        } else if (tail) {
            bottom.dst += (rows - step) * width;
            bottom.row_offsets += rows - step;
            move_end(tile, &bottom, CACHE_LINE - tail * width, CACHE_LINE);
        }
    }
}

static void move_in_lines(const Tile *tile, StripMover *const by_width[4]) {
    assert(is_lane_width(tile->item_bytes) && tile->rows.count <= MAX_SIDE && tile->columns.count <= MAX_SIDE);
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++)
        move_strips(tile, tile->src + tile->repeats.src[repeat] + tile->columns.src[0],
                    tile->dst + tile->repeats.dst[repeat] + tile->rows.dst[0],
                    by_width[log2_width((int)tile->item_bytes)]);
}

static void transpose_squares(const Tile *tile) {
    static StripMover *const stream[] = {stream_squares_1, stream_squares_2, stream_squares_4, stream_squares_8};
    move_in_lines(tile, tile->streams ? stream : store_squares);
}

static void stream_transpose(const Tile *tile) {
    static StripMover *const stream[] = {stream_columns_1, stream_columns_2, stream_columns_4, stream_columns_8};
    assert(tile->streams);
    move_in_lines(tile, stream);
}
