// Transposes a tile whose rows are contiguous in the source and whose columns are contiguous in the output.
// The core is a square transpose inside each quad; the two kernels differ in which side moves whole vectors.
#pragma once

#include "layout/layout.h"
#include "simd/simd.h"

// A quad that begins in one of the last few items of a short side would reach beyond the tile.
enum { SHORT_SIDE_TAIL = 3 };

// Items [first_row, rows) x [first_column, columns), one by one.
INLINE void transpose_tail(const Tile *tile, const uint8_t *src, uint8_t *dst, ptrdiff_t first_row,
                           ptrdiff_t first_column, int width) {
    for (ptrdiff_t column = first_column; column < tile->columns.count; column++)
        for (ptrdiff_t row = first_row; row < tile->rows.count; row++)
            memcpy(dst + tile->columns.dst[column] + row * width, src + tile->rows.src[row] + column * width,
                   (size_t)width);
}

// Items of 3 or 6 bytes are widened to 4 or 8 for the transpose:   a a a b b b c c c d d d  <->  a a a . b b b . ...
#define WIDEN(i, width, unused) (i % (width / 3 * 4) < width ? i / (width / 3 * 4) * width + i % (width / 3 * 4) : 0)
#define NARROW(i, width, unused) (i < 12 ? i / width * (width / 3 * 4) + i % width : 0)

// Loads a quad from each of a vector's worth of rows, and stores whole vectors. Needs that many rows.
// With less than a quad of columns it reads on into the rows below, which must follow at a constant stride.
INLINE void transpose_tall(const Tile *tile, const uint8_t *src, uint8_t *dst, int width, bool few_columns,
                           bool regular) {
    static const uint8_t widen[2][16] = {{BYTES16(WIDEN, 0, 3, 0)}, {BYTES16(WIDEN, 0, 6, 0)}};
    static const uint8_t narrow[2][16] = {{BYTES16(NARROW, 0, 3, 0)}, {BYTES16(NARROW, 0, 6, 0)}};
    const int wide = width % 3 ? width : width / 3 * 4, n = 16 / wide, step = n * QUADS;
    const ptrdiff_t rows = tile->rows.count - (few_columns ? SHORT_SIDE_TAIL : 0), columns = tile->columns.count;
    const ptrdiff_t *row_offsets = tile->rows.src, *column_offsets = tile->columns.dst, stride = tile->rows.src_stride;

    for (ptrdiff_t column = 0; column < columns; column = next_block(column, n, columns)) {
        // A widening load has four spare bytes. Near the end of a row it begins early, so as to stay inside.
        const int skip = wide == width ? 0 : (int)max_of(16 - (columns - column) * width, 0);
        const uint8_t *from = src + column * width - skip;
        const vi widening = vi_add16(vi_repeat_quad(widen[width == 6]), vi_set32(skip * 0x01010101));
        if (!few_columns)
            look_ahead(tile, rows * n * width);
        uint8_t *to[16];
        UNROLL for (int i = 0; i < n; i++) to[i] = dst + column_offsets[few_columns && i >= columns ? 0 : column + i];
        for (ptrdiff_t row = 0;; row = min_of(row + step, rows - step)) {
            if (few_columns)
                look_ahead(tile, step * columns * width);
            vi v[16];
            const uint8_t *first = regular ? from + row * stride : from;
            UNROLL for (int i = 0; i < n; i++) {
                const uint8_t *quads[QUADS];
                UNROLL for (int q = 0; q < QUADS; q++) quads[q] =
                    regular ? first + q * n * stride : from + row_offsets[row + q * n + i];
                if (regular && i + 1 < n)
                    first = unforeseen(first + stride);
                v[i] = wide == width ? vi_load_quads(quads) : vi_shuffle(vi_load_quads(quads), widening);
            }
            zip_quads(v, n, wide);
            UNROLL for (int i = 0; i < n; i++) {
                if (wide != width)
                    vi_store_12_per_quad(to[i] + row * width, vi_shuffle(v[i], vi_repeat_quad(narrow[width == 6])));
                else if (!few_columns || i < columns)
                    vi_store(to[i] + row * width, v[i]);
            }
            if (row == rows - step)
                break;
        }
    }
    if (few_columns)
        transpose_tail(tile, src, dst, rows, 0, width);
}

// Loads whole vectors from a quad's worth of rows, and stores a quad per column. Needs a vector of columns.
// With less than a quad of rows each store runs on into the next column, which must follow without a gap.
INLINE void transpose_wide(const Tile *tile, const uint8_t *src, uint8_t *dst, int width, bool few_rows) {
    const int n = 16 / width, step = n * QUADS;
    const ptrdiff_t rows = tile->rows.count, columns = tile->columns.count - (few_rows ? SHORT_SIDE_TAIL : 0);
    const ptrdiff_t *row_offsets = tile->rows.src, *column_offsets = tile->columns.dst;
    for (ptrdiff_t column = 0; column < columns; column = next_block(column, step, columns)) {
        look_ahead(tile, rows * VECTOR_BYTES);
        for (ptrdiff_t row = 0; row < rows; row = next_block(row, n, rows)) {
            vi v[16];
            UNROLL for (int i = 0; i < n; i++) v[i] =
                vi_load(src + row_offsets[few_rows && i >= rows ? 0 : row + i] + column * width);
            zip_quads(v, n, width);
            UNROLL for (int q = 0; q < QUADS; q++) UNROLL for (int i = 0; i < n; i++)
                vi_store_quad(dst + column_offsets[column + q * n + i] + row * width, v[i], q);
        }
    }
    if (few_rows)
        transpose_tail(tile, src, dst, 0, columns, width);
}

enum { VECTORS_PER_LINE = CACHE_LINE / VECTOR_BYTES, QUADS_PER_LINE = CACHE_LINE / QUAD_BYTES };

// A square of one line by one line, as [group of rows][vector of the line][row of the group].
typedef vi Square[QUADS_PER_LINE][VECTORS_PER_LINE][16];

INLINE void transpose_within_quads(const uint8_t *src, const ptrdiff_t *row_offsets, Square square, int group,
                                   int width) {
    const int n = QUAD_BYTES / width;
    NO_UNROLL for (int part = 0; part < VECTORS_PER_LINE; part++) {
        vi v[16];
        UNROLL for (int i = 0; i < n; i++) v[i] = vi_load(src + row_offsets[group * n + i] + part * VECTOR_BYTES);
        zip_quads(v, n, width);
        UNROLL for (int i = 0; i < n; i++) square[group][part][i] = v[i];
    }
}

// Writes the output lines that come from row i of every group.
INLINE void transpose_among_quads(Square square, int i, uint8_t *dst, const ptrdiff_t *column_offsets, int width,
                                  bool stream) {
    UNROLL for (int part = 0; part < VECTORS_PER_LINE; part++) {
        vi v[QUADS_PER_LINE];
        UNROLL for (int group = 0; group < QUADS_PER_LINE; group++) v[group] = square[group][part][i];
        UNROLL for (int k = 0; k < VECTORS_PER_LINE; k++) vi_transpose_quads(v + k * QUADS);
        UNROLL for (int q = 0; q < QUADS; q++) {
            uint8_t *line = dst + column_offsets[(part * QUADS + q) * (QUAD_BYTES / width) + i];
            UNROLL for (int k = 0; k < VECTORS_PER_LINE; k++)
                vi_write(line + k * VECTOR_BYTES, v[k * QUADS + q], stream);
        }
    }
}

// Touches each line once, so strides that share cache sets do no harm and the output can be streamed.
// Only a square that fits the registers is unrolled: compilers make a poor job of spilling a larger one.
INLINE void transpose_square(const uint8_t *src, const ptrdiff_t *row_offsets, uint8_t *dst,
                             const ptrdiff_t *column_offsets, int width, bool stream) {
    const int n = QUAD_BYTES / width;
    Square square;
    if (VECTORS_PER_LINE == 1 && width >= 4) {
        UNROLL for (int group = 0; group < QUADS_PER_LINE; group++)
            transpose_within_quads(src, row_offsets, square, group, width);
        UNROLL for (int i = 0; i < n; i++) transpose_among_quads(square, i, dst, column_offsets, width, stream);
    } else {
        NO_UNROLL for (int group = 0; group < QUADS_PER_LINE; group++)
            transpose_within_quads(src, row_offsets, square, group, width);
        NO_UNROLL for (int i = 0; i < n; i++) transpose_among_quads(square, i, dst, column_offsets, width, stream);
    }
}

// Where packed columns begin within a line, the last items of one share a line with the first of the next. Those
// lines are a square of their own, whose later rows are the first rows again, one column further on.
INLINE void wrap_rows(const Tile *tile, const uint8_t *src, uint8_t *dst, ptrdiff_t lead, int width,
                      ptrdiff_t *offsets) {
    const ptrdiff_t step = CACHE_LINE / width, tail = tile->rows.count - step + lead, last = tile->columns.count - 1;
    for (ptrdiff_t i = 0; i < lead; i++) {
        offsets[step - lead + i] = tile->rows.src[i] + width;
        copy_small(dst + tile->columns.dst[0] + i * width, src + tile->rows.src[i], width);
    }
    for (ptrdiff_t i = 0; i < step - lead; i++) {
        offsets[i] = tile->rows.src[tail + i];
        copy_small(dst + tile->columns.dst[last] + (tail + i) * width, src + offsets[i] + last * width, width);
    }
}

// `count` squares, one below the other. Each width has its own function, whose loop then keeps to the registers.
typedef void Strip(const Tile *tile, const uint8_t *src, const ptrdiff_t *row_offsets, uint8_t *dst,
                   const ptrdiff_t *column_offsets, ptrdiff_t count);

INLINE void transpose_strip(const Tile *tile, const uint8_t *src, const ptrdiff_t *row_offsets, uint8_t *dst,
                            const ptrdiff_t *column_offsets, ptrdiff_t count, int width, bool stream) {
    for (; count > 0; count--, row_offsets += CACHE_LINE / width, dst += CACHE_LINE) {
        look_ahead(tile, CACHE_LINE * CACHE_LINE / width);
        transpose_square(src, row_offsets, dst, (const ptrdiff_t *)unforeseen((const uint8_t *)column_offsets), width,
                         stream);
    }
}

#define STRIP(name, width, stream)                                                                                     \
    static void name(const Tile *tile, const uint8_t *src, const ptrdiff_t *row_offsets, uint8_t *dst,                 \
                     const ptrdiff_t *column_offsets, ptrdiff_t count) {                                               \
        transpose_strip(tile, src, row_offsets, dst, column_offsets, count, width, stream);                            \
    }
#define STRIPS(width) STRIP(store_strip_##width, width, false) STRIP(stream_strip_##width, width, true)
STRIPS(1)
STRIPS(2)
STRIPS(4)
STRIPS(8)

#define LINE_START(i, unused_a, unused_b) (i * CACHE_LINE)

// Writes only bytes [start, stop) of each column of a square. An ordinary store to a line that is also streamed
// would cost more than the rest of a short column.
static void transpose_edge(Strip *store, const Tile *tile, const uint8_t *src, const ptrdiff_t *row_offsets,
                           uint8_t *dst, const ptrdiff_t *column_offsets, ptrdiff_t step, ptrdiff_t start,
                           ptrdiff_t stop) {
    LINE_ALIGNED uint8_t square[CACHE_LINE * CACHE_LINE];
    static const ptrdiff_t lines[CACHE_LINE] = {BYTES64(LINE_START, 0, 0)};
    store(tile, src, row_offsets, square, lines, 1);
    for (ptrdiff_t i = 0; i < step; i++)
        copy_small(dst + column_offsets[i] + start, square + lines[i] + start, stop - start);
}

// Needs a line of items on both sides.
static void transpose_lines(const Tile *tile) {
    static Strip *const strips[4][2] = {{store_strip_1, stream_strip_1},
                                        {store_strip_2, stream_strip_2},
                                        {store_strip_4, stream_strip_4},
                                        {store_strip_8, stream_strip_8}};
    const int width = (int)tile->item_bytes, shift = log2_width(width);
    Strip *const store = strips[shift][0], *const write = strips[shift][tile->stream];
    const ptrdiff_t step = CACHE_LINE >> shift, rows = tile->rows.count, columns = tile->columns.count;
    const ptrdiff_t *row_offsets = tile->rows.src, last = rows - step;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat] + tile->columns.src[0];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat] + tile->rows.dst[0];
        const ptrdiff_t lead = tile->aligns ? items_to_boundary(dst + tile->columns.dst[0], width, CACHE_LINE) : 0;
        const ptrdiff_t squares = ((rows - lead) << shift) / CACHE_LINE, tail = rows - lead - squares * step;
        const bool wraps = lead && columns > step && tile->columns.regular && tile->columns.dst_stride == rows * width;
        ptrdiff_t wrapped[CACHE_LINE];
        if (wraps)
            wrap_rows(tile, src, dst, lead, width, wrapped);
        for (ptrdiff_t column = 0; column < columns; column = next_block(column, step, columns)) {
            const uint8_t *from = src + column * width;
            const ptrdiff_t *to = tile->columns.dst + column;
            for (ptrdiff_t i = step; tile->stream && !wraps && i < min_of(2 * step, columns - column); i++) {
                // The lines at the ends of the next columns, which must be read.
                if (lead)
                    PREFETCH(dst + to[i]);
                if (tail)
                    PREFETCH(dst + to[i] + rows * width - 1);
            }
            if (lead && !wraps)
                tile->stream ? transpose_edge(store, tile, from, row_offsets, dst, to, step, 0, lead * width)
                             : store(tile, from, row_offsets, dst, to, 1);
            write(tile, from, row_offsets + lead, dst + lead * width, to, squares);
            if (wraps) {
                const ptrdiff_t back = column + step == columns; // the last column has no next one
                write(tile, from - back * width, wrapped, dst + (last + lead) * width, to - back, 1);
            } else if (tail) {
                tile->stream ? transpose_edge(store, tile, from, row_offsets + last, dst + last * width, to, step,
                                              CACHE_LINE - tail * width, CACHE_LINE)
                             : store(tile, from, row_offsets + last, dst + last * width, to, 1);
            }
        }
    }
}

INLINE void transpose_width(const Tile *tile, int width) {
    const ptrdiff_t down = tile->rows.count * width, across = tile->columns.count * width;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat] + tile->columns.src[0];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat] + tile->rows.dst[0];
        if (width % 3 == 0 || (down >= VECTOR_BYTES && across >= QUAD_BYTES))
            tile->rows.regular ? transpose_tall(tile, src, dst, width, false, true)
                               : transpose_tall(tile, src, dst, width, false, false);
        else if (across < QUAD_BYTES)
            transpose_tall(tile, src, dst, width, true, true);
        else if (down < QUAD_BYTES)
            transpose_wide(tile, src, dst, width, true);
        else
            transpose_wide(tile, src, dst, width, false);
    }
}

static void transpose(const Tile *tile) {
    switch (tile->item_bytes) {
    case 1: transpose_width(tile, 1); break;
    case 2: transpose_width(tile, 2); break;
    case 3: transpose_width(tile, 3); break;
    case 4: transpose_width(tile, 4); break;
    case 6: transpose_width(tile, 6); break;
    default: transpose_width(tile, 8);
    }
}
