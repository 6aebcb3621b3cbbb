// Transposes a tile whose rows are contiguous in the source and whose columns are contiguous in the output.
// The core is a square transpose inside each quad; the kernels differ in which side moves whole vectors.
#pragma once

#include "layout/movers.h"
#include "simd/simd.h"

// Items [first_row, rows) x [first_column, columns), one by one.
INLINE void transpose_tail(const Tile *tile, const uint8_t *src, uint8_t *dst, ptrdiff_t first_row,
                           ptrdiff_t first_column, int width) {
    for (ptrdiff_t column = first_column; column < tile->columns.count; column++)
        for (ptrdiff_t row = first_row; row < tile->rows.count; row++)
            memcpy(dst + tile->columns.dst[column] + row * width, src + tile->rows.src[row] + column * width,
                   (size_t)width);
}

// An entry of a table, in a register of its own. A compiler then makes it the index of a load, and saves an addition.
INLINE ptrdiff_t as_index(ptrdiff_t offset) { return (ptrdiff_t)unforeseen((const uint8_t *)offset); }

// Where a tile's rows lie in the source, or its columns in the output. Loops that step by a stride are a fifth faster
// than those that read a table between their stores.
typedef struct {
    const ptrdiff_t *offsets;
    ptrdiff_t stride;
    bool is_regular; // a constant, in a kernel
} Spacing;

INLINE Spacing row_spacing(const Tile *tile, bool is_regular) {
    return (Spacing){.offsets = tile->rows.src, .stride = tile->rows.src_stride, .is_regular = is_regular};
}

INLINE Spacing column_spacing(const Tile *tile, bool is_regular) {
    return (Spacing){.offsets = tile->columns.dst, .stride = tile->columns.dst_stride, .is_regular = is_regular};
}

// Steps through the rows or columns of a Spacing.
typedef struct {
    Spacing spacing;
    const uint8_t *base, *address;
    ptrdiff_t index;
} Cursor;

// A regular spacing has its first row or column at `base`, and the table of any other counts from there.
INLINE Cursor cursor_at(const uint8_t *base, Spacing spacing, ptrdiff_t index) {
    const uint8_t *address = spacing.is_regular ? base + index * spacing.stride : NULL;
    return (Cursor){.spacing = spacing, .base = base, .address = address, .index = index};
}

// Returns the cursor's address, and moves it `steps` on.
INLINE uint8_t *take(Cursor *cursor, ptrdiff_t steps) {
    const ptrdiff_t index = cursor->index;
    const uint8_t *address = cursor->address;
    cursor->index += steps;
    if (!cursor->spacing.is_regular)
        return (uint8_t *)cursor->base + cursor->spacing.offsets[index];
    cursor->address = unforeseen((const uint8_t *)((uintptr_t)address + (uintptr_t)(steps * cursor->spacing.stride)));
    return (uint8_t *)address;
}

// Takes a quad from each of n * QUADS rows, and gives a vector for each of its n columns. The rows lie at `offsets`,
// or without them `stride` apart.
INLINE void load_rows(const uint8_t *src, const ptrdiff_t *offsets, ptrdiff_t stride, bool is_regular, int n, vi *v) {
    UNROLL for (int i = 0; i < n; i++) {
        const uint8_t *quads[QUADS];
        UNROLL for (int q = 0; q < QUADS; q++) quads[q] =
            src + (is_regular ? q * n * stride : as_index(offsets[q * n + i]));
        v[i] = vi_load_quads(quads);
        if (is_regular && i + 1 < n)
            src = unforeseen(src + stride);
    }
}

// Shuffle controls for items of 3 or 6 bytes:   a a a b b b c c c d d d  <->  a a a . b b b . c c c . d d d .
#define WIDEN(i, width, lane) (i % lane < width ? i / lane * width + i % lane : 0)
#define NARROW(i, width, lane) (i < 12 ? i / width * lane + i % width : 0)

// Loads a quad from each of a vector's worth of rows, from `row` on, and stores a whole vector for each of its columns.
// A widening load has four spare bytes. Near the end of a row it begins `skip` bytes early, so as to stay inside.
INLINE void transpose_quad(const uint8_t *src, Spacing rows, ptrdiff_t row, Cursor columns, int width, int skip) {
    static const uint8_t widen[2][QUAD_BYTES] = {{BYTES16(WIDEN, 0, 3, 4)}, {BYTES16(WIDEN, 0, 6, 8)}};
    static const uint8_t narrow[2][QUAD_BYTES] = {{BYTES16(NARROW, 0, 3, 4)}, {BYTES16(NARROW, 0, 6, 8)}};
    const int lane = (int)lane_bytes(width), n = QUAD_BYTES / lane;
    const vi widening = vi_add16(vi_repeat_quad(widen[width == 6]), vi_set32(skip * 0x01010101));
    vi v[QUAD_BYTES];
    load_rows(src - skip + (rows.is_regular ? row * rows.stride : 0), rows.offsets + row, rows.stride, rows.is_regular,
              n, v);
    UNROLL for (int i = 0; i < n; i++) v[i] = is_widened(width) ? vi_shuffle(v[i], widening) : v[i];
    zip_quads(v, n, lane);
    columns.base += row * width;
    columns.address = columns.spacing.is_regular ? columns.address + row * width : NULL;
    UNROLL for (int i = 0; i < n; i++) {
        uint8_t *to = take(&columns, 1);
        if (is_widened(width))
            vi_store_12_per_quad(to, vi_shuffle(v[i], vi_repeat_quad(narrow[width == 6])));
        else
            vi_store(to, v[i]);
    }
}

// The n columns from `column` on. Any table of theirs is copied to `offsets`.
INLINE Cursor columns_of_quad(uint8_t *dst, Spacing output, ptrdiff_t column, int n, ptrdiff_t *offsets) {
    if (output.is_regular)
        return cursor_at(dst, output, column);
    UNROLL for (int i = 0; i < n; i++) offsets[i] = output.offsets[column + i];
    return cursor_at(dst, (Spacing){.offsets = offsets}, 0);
}

// All but the last are tall: they have a vector's worth of rows, and a quad of columns.
typedef enum { REGULAR, REGULAR_ROWS, TABLED_SIDES, SHORT_SIDED } TileShape;

// Visits a tile's rows once for each quad of columns, or for two where a quad has few. A line of each row then serves
// several visits, each of which reads ahead in its share of the rows.
INLINE void transpose_tall(const Tile *tile, const uint8_t *src, uint8_t *dst, int width, TileShape shape) {
    const int n = QUAD_BYTES / (int)lane_bytes(width), step = n * QUADS;
    const int quads = width == 4 || width == 8 ? 2 : 1, visits = CACHE_LINE / QUAD_BYTES / quads;
    const ptrdiff_t last_row = tile->rows.count - step, columns = tile->columns.count;
    const Spacing rows = row_spacing(tile, shape != TABLED_SIDES), output = column_spacing(tile, shape == REGULAR);
    dst += output.is_regular ? output.offsets[0] : 0; // a band of a tile begins within the table
    assert(last_row >= 0 && columns * width >= QUAD_BYTES);
    PrefetchList *prefetcher = tile->prefetcher;
    const bool reads_ahead = tile->reads_ahead;
    for (ptrdiff_t column = 0; column < columns; column = next_block(column + (quads - 1) * n, n, columns)) {
        const int skip = is_widened(width) ? (int)max_of(QUAD_BYTES - (columns - column) * width, 0) : 0;
        const ptrdiff_t second = quads > 1 ? min_of(n, columns - n - column) : 0; // 0 if there is no second quad
        const ptrdiff_t share = (size_t)column / (size_t)(quads * n) % (size_t)visits * (size_t)step / (size_t)visits;
        const uint8_t *from = src + column * width;
        ptrdiff_t offsets[2][QUAD_BYTES]; // copies, which can stay in registers
        const Cursor first_columns = columns_of_quad(dst, output, column, n, offsets[0]);
        const Cursor second_columns = columns_of_quad(dst, output, column + second, n, offsets[1]);
        for (ptrdiff_t row = 0;; row = min_of(row + step, last_row)) {
            if (prefetcher)
                prefetch_listed(prefetcher, step * (n + second) * width);
            if (reads_ahead) {
                Cursor cursor = cursor_at(from, rows, row + share);
                UNROLL for (int i = 0; i < step; i += visits) PREFETCH((uintptr_t)take(&cursor, 1) + CACHE_LINE);
            }
            transpose_quad(from, rows, row, first_columns, width, skip);
            if (second)
                transpose_quad(from + second * width, rows, row, second_columns, width, skip);
            if (row == last_row)
                break;
        }
    }
}

// The same with less than a quad of columns, and at most `most_columns`: the shuffles for any others drop out.
// A load reads on into the rows below, which must follow at a constant stride.
INLINE void transpose_few_columns(const Tile *tile, const uint8_t *src, uint8_t *dst, int width, int most_columns) {
    const int n = QUAD_BYTES / width, step = n * QUADS;
    const ptrdiff_t rows = tile->rows.count - SHORT_SIDE_TAIL, columns = tile->columns.count;
    const ptrdiff_t stride = tile->rows.src_stride;
    assert(tile->rows.is_regular && rows >= step && columns <= most_columns);
    assert(SHORT_SIDE_TAIL * stride + columns * width >= QUAD_BYTES);
    uint8_t *to[QUAD_BYTES];
    UNROLL for (int i = 0; i < most_columns; i++) to[i] = dst + tile->columns.dst[i < columns ? i : 0];
    for (ptrdiff_t row = 0; row < rows; row = next_block(row, step, rows)) {
        keep_pace(tile, columns * VECTOR_BYTES);
        vi v[QUAD_BYTES];
        load_rows(src + row * stride, NULL, stride, true, n, v);
        zip_quads(v, n, width);
        UNROLL for (int i = 0; i < most_columns; i++) {
            if (i < columns)
                vi_store(to[i] + row * width, v[i]);
        }
    }
    transpose_tail(tile, src, dst, rows, 0, width);
}

// Loads whole vectors from a quad's worth of rows, and stores a quad for each column.
// With less than a quad of rows each store runs on into the next column, which must follow without a gap.
INLINE void transpose_wide(const Tile *tile, const uint8_t *src, uint8_t *dst, int width, bool has_few_rows,
                           bool is_regular) {
    const int n = QUAD_BYTES / width, step = n * QUADS;
    const ptrdiff_t rows = tile->rows.count, columns = tile->columns.count - (has_few_rows ? SHORT_SIDE_TAIL : 0);
    const ptrdiff_t *row_offsets = tile->rows.src;
    const Spacing output = column_spacing(tile, is_regular);
    uint8_t *base = dst + (is_regular ? output.offsets[0] : 0);
    assert(columns >= step);
    assert(has_few_rows ? tile->columns.dst_stride == rows * width : rows >= n);
    for (ptrdiff_t column = 0; column < columns; column = next_block(column, step, columns)) {
        keep_pace(tile, rows * VECTOR_BYTES);
        for (ptrdiff_t row = 0; row < rows; row = next_block(row, n, rows)) {
            vi v[QUAD_BYTES];
            UNROLL for (int i = 0; i < n; i++) v[i] =
                vi_load(src + row_offsets[has_few_rows && i >= rows ? 0 : row + i] + column * width);
            zip_quads(v, n, width);
            Cursor cursor = cursor_at(base + row * width, output, column);
            UNROLL for (int i = 0; i < step; i++) vi_store_quad(take(&cursor, 1), v[i % n], i / n);
        }
    }
    if (has_few_rows)
        transpose_tail(tile, src, dst, 0, columns, width);
}

// The same with at most eight rows of bytes, where a quad holds two columns. They close ranks and are stored together.
INLINE void transpose_eight_rows(const Tile *tile, const uint8_t *src, uint8_t *dst) {
    enum { HALF = QUAD_BYTES / 2 };
    const ptrdiff_t rows = tile->rows.count, columns = tile->columns.count - SHORT_SIDE_TAIL;
    assert(rows <= HALF && columns >= VECTOR_BYTES && tile->columns.dst_stride == rows);
    uint8_t closing[QUAD_BYTES];
    UNROLL for (int i = 0; i < QUAD_BYTES; i++) closing[i] = (uint8_t)((i < rows ? i : i - rows + HALF) % QUAD_BYTES);
    const vi control = vi_repeat_quad(closing);
    const uint8_t *from[HALF];
    UNROLL for (int i = 0; i < HALF; i++) from[i] = src + tile->rows.src[i < rows ? i : 0];
    for (ptrdiff_t column = 0; column < columns; column = next_block(column, VECTOR_BYTES, columns)) {
        keep_pace(tile, rows * VECTOR_BYTES);
        vi v[HALF];
        UNROLL for (int i = 0; i < HALF; i++) v[i] = vi_load(from[i] + column);
        zip_quads(v, HALF, 1);
        UNROLL for (int i = 0; i < HALF; i++) v[i] = vi_shuffle(v[i], control);
        uint8_t *to = dst + column * rows;
        UNROLL for (int i = 0; i < HALF * QUADS; i++) {
            vi_store_quad(to, v[i % HALF], i / HALF);
            to = (uint8_t *)unforeseen(to + 2 * rows);
        }
    }
    transpose_tail(tile, src, dst, 0, columns, 1);
}

INLINE void transpose_short(const Tile *tile, const uint8_t *src, uint8_t *dst, int width) {
    const ptrdiff_t down = tile->rows.count * width, across = tile->columns.count * width;
    const bool may_be_short = width < 8; // a side has at least two items
    if (width == 1 && across <= QUAD_BYTES / 2)
        transpose_few_columns(tile, src, dst, 1, QUAD_BYTES / 2);
    else if (may_be_short && across < QUAD_BYTES)
        transpose_few_columns(tile, src, dst, width, QUAD_BYTES / width - 1);
    else if (width == 1 && down <= QUAD_BYTES / 2)
        transpose_eight_rows(tile, src, dst);
    else if (may_be_short && down < QUAD_BYTES)
        transpose_wide(tile, src, dst, width, true, true);
    else if (tile->columns.is_regular)
        transpose_wide(tile, src, dst, width, false, true);
    else
        transpose_wide(tile, src, dst, width, false, false);
}

INLINE void transpose_as(const Tile *tile, int width, TileShape shape) {
    assert(tile->item_bytes == width && tile->rows.count <= MAX_SIDE && tile->columns.count <= MAX_SIDE);
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat] + tile->columns.src[0];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat] + tile->rows.dst[0];
        if (shape == SHORT_SIDED)
            transpose_short(tile, src, dst, width);
        else
            transpose_tall(tile, src, dst, width, shape);
    }
}

// A function for each width and shape keeps its loops in registers.
static void transpose_regular_1(const Tile *tile) { transpose_as(tile, 1, REGULAR); }
static void transpose_regular_2(const Tile *tile) { transpose_as(tile, 2, REGULAR); }
static void transpose_regular_3(const Tile *tile) { transpose_as(tile, 3, REGULAR); }
static void transpose_regular_4(const Tile *tile) { transpose_as(tile, 4, REGULAR); }
static void transpose_regular_6(const Tile *tile) { transpose_as(tile, 6, REGULAR); }
static void transpose_regular_8(const Tile *tile) { transpose_as(tile, 8, REGULAR); }
static void transpose_regular_rows_1(const Tile *tile) { transpose_as(tile, 1, REGULAR_ROWS); }
static void transpose_regular_rows_2(const Tile *tile) { transpose_as(tile, 2, REGULAR_ROWS); }
static void transpose_regular_rows_4(const Tile *tile) { transpose_as(tile, 4, REGULAR_ROWS); }
static void transpose_regular_rows_8(const Tile *tile) { transpose_as(tile, 8, REGULAR_ROWS); }
static void transpose_tabled_1(const Tile *tile) { transpose_as(tile, 1, TABLED_SIDES); }
static void transpose_tabled_2(const Tile *tile) { transpose_as(tile, 2, TABLED_SIDES); }
static void transpose_tabled_3(const Tile *tile) { transpose_as(tile, 3, TABLED_SIDES); }
static void transpose_tabled_4(const Tile *tile) { transpose_as(tile, 4, TABLED_SIDES); }
static void transpose_tabled_6(const Tile *tile) { transpose_as(tile, 6, TABLED_SIDES); }
static void transpose_tabled_8(const Tile *tile) { transpose_as(tile, 8, TABLED_SIDES); }
static void transpose_short_1(const Tile *tile) { transpose_as(tile, 1, SHORT_SIDED); }
static void transpose_short_2(const Tile *tile) { transpose_as(tile, 2, SHORT_SIDED); }
static void transpose_short_4(const Tile *tile) { transpose_as(tile, 4, SHORT_SIDED); }
static void transpose_short_8(const Tile *tile) { transpose_as(tile, 8, SHORT_SIDED); }

static TileShape shape_of(const Tile *tile) {
    const ptrdiff_t width = tile->item_bytes, down = tile->rows.count * width, across = tile->columns.count * width;
    if (!is_widened(width) && (down < VECTOR_BYTES || across < QUAD_BYTES))
        return SHORT_SIDED;
    if (!tile->rows.is_regular)
        return TABLED_SIDES;
    return tile->columns.is_regular ? REGULAR : REGULAR_ROWS;
}

static void transpose(const Tile *tile) {
    static Mover *const by_width[][SHORT_SIDED + 1] = {
        [1] = {transpose_regular_1, transpose_regular_rows_1, transpose_tabled_1, transpose_short_1},
        [2] = {transpose_regular_2, transpose_regular_rows_2, transpose_tabled_2, transpose_short_2},
        [3] = {transpose_regular_3, transpose_tabled_3, transpose_tabled_3},
        [4] = {transpose_regular_4, transpose_regular_rows_4, transpose_tabled_4, transpose_short_4},
        [6] = {transpose_regular_6, transpose_tabled_6, transpose_tabled_6},
        [8] = {transpose_regular_8, transpose_regular_rows_8, transpose_tabled_8, transpose_short_8},
    };
    by_width[tile->item_bytes][shape_of(tile)](tile);
}
