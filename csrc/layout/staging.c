// Passes a tile through buffers, so that memory is read or written in long runs whatever order the mover works in.
#include "layout/walk.h"

// Lays a side out with a constant stride in a buffer, and returns the table.
static const ptrdiff_t *pack_side(ptrdiff_t *table, ptrdiff_t count, ptrdiff_t stride) {
    const ptrdiff_t entries = min_of(count, MAX_SIDE);
    ptrdiff_t offset = 0;
    for (ptrdiff_t i = 0; i < entries; i++) {
        table[i] = offset;
        offset += stride;
    }
    return table;
}

void stage_source(const Walk *walk, Tile *tile, SourceStage *stage) {
    const ptrdiff_t pitch = padded(tile->columns.count * tile->item_bytes), repeat_bytes = tile->rows.count * pitch;
    assert(tile->repeats.count * repeat_bytes <= SOURCE_STAGE_BYTES);
    const uint8_t *src = tile->src + tile->columns.src[0];
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++)
        walk->kernels->stage_rows(tile, src + tile->repeats.src[repeat], stage->bytes + repeat * repeat_bytes, pitch);
    tile->src = stage->bytes;
    tile->rows.src = pack_side(stage->rows, tile->rows.count, pitch);
    tile->rows.src_stride = pitch;
    tile->columns.src = pack_side(stage->columns, tile->columns.count, tile->item_bytes);
    tile->repeats.src = pack_side(stage->repeats, tile->repeats.count, repeat_bytes);
}

// How a band's columns lie in the buffer: in the output's order, and without gaps if they are whole.
typedef struct {
    ptrdiff_t column_stride, repeat_stride;
    bool repeats_first; // a column goes on in the next repeat
} BandOrder;

static BandOrder band_order(const Walk *walk, const Tile *tile, ptrdiff_t columns, ptrdiff_t repeats) {
    const ptrdiff_t bytes = tile->rows.count * tile->item_bytes;
    const bool is_whole = walk->rows.blocks == 1;
    if (is_whole && repeats > 1 && tile->repeats.dst_stride == bytes)
        return (BandOrder){.column_stride = repeats * bytes, .repeat_stride = bytes, .repeats_first = true};
    const ptrdiff_t pitch = is_whole ? bytes : padded(bytes);
    return (BandOrder){.column_stride = pitch, .repeat_stride = columns * pitch};
}

// Streams whole columns, and joins those that follow each other in the output.
static void stream_whole_columns(const Walk *walk, const Tile *band, BandOrder order, const uint8_t *from) {
    TileSide columns = band->columns;
    ptrdiff_t bytes = band->rows.count * band->item_bytes;
    if (columns.is_regular && columns.dst_stride == bytes) {
        bytes *= columns.count;
        columns.count = 1;
    }
    const TileSide outer = order.repeats_first ? columns : band->repeats;
    const TileSide inner = order.repeats_first ? band->repeats : columns;
    uint8_t *dst = band->dst + band->rows.dst[0];
    uint8_t *run = dst + outer.dst[0] + inner.dst[0];
    ptrdiff_t run_bytes = 0;
    for (ptrdiff_t i = 0; i < outer.count; i++) {
        for (ptrdiff_t k = 0; k < inner.count; k++) {
            uint8_t *to = dst + outer.dst[i] + inner.dst[k];
            if (to != run + run_bytes) {
                walk->kernels->stream_run(band, run, from, run_bytes);
                from += run_bytes;
                run = to;
                run_bytes = 0;
            }
            run_bytes += bytes;
        }
    }
    walk->kernels->stream_run(band, run, from, run_bytes);
}

// A line that two blocks of rows share belongs to the first, which has the walk's extra rows to fill it.
static void stream_cut_columns(const Walk *walk, const Tile *band, ptrdiff_t row_block, BandOrder order,
                               const uint8_t *buffer) {
    const ptrdiff_t own_rows = block_start(&walk->rows, row_block + 1) - block_start(&walk->rows, row_block);
    const ptrdiff_t own = own_rows * band->item_bytes, bytes = band->rows.count * band->item_bytes;
    for (ptrdiff_t repeat = 0; repeat < band->repeats.count; repeat++) {
        for (ptrdiff_t column = 0; column < band->columns.count; column++) {
            const uint8_t *from = buffer + repeat * order.repeat_stride + column * order.column_stride;
            uint8_t *to = band->dst + band->repeats.dst[repeat] + band->columns.dst[column] + band->rows.dst[0];
            const ptrdiff_t start = row_block ? min_of(bytes_to_line(to), bytes) : 0;
            const ptrdiff_t stop = min_of(own + bytes_to_line(to + own), bytes);
            walk->kernels->stream_run(band, to + start, from + start, stop - start);
        }
    }
}

// Indices [first, first + count) of a side. One that is too long for its tables is taken whole.
static TileSide part_of_side(TileSide side, ptrdiff_t first, ptrdiff_t count) {
    assert(first == 0 || side.count <= MAX_SIDE);
    side.src += first;
    side.dst += first;
    side.count = count;
    return side;
}

static void move_band(const Walk *walk, const Tile *band, ptrdiff_t row_block, OutputStage *stage) {
    const ptrdiff_t columns = band->columns.count, repeats = band->repeats.count;
    const BandOrder order = band_order(walk, band, columns, repeats);
    assert(max_of(columns * order.column_stride, repeats * order.repeat_stride) <= OUTPUT_STAGE_BYTES);
    Tile staged = *band;
    staged.dst = stage->bytes;
    staged.rows.dst = stage->rows;
    staged.columns.dst = pack_side(stage->columns, columns, order.column_stride);
    staged.columns.dst_stride = order.column_stride;
    staged.repeats.dst = pack_side(stage->repeats, repeats, order.repeat_stride);
    walk->move(&staged);
    if (walk->rows.blocks == 1)
        stream_whole_columns(walk, band, order, stage->bytes);
    else
        stream_cut_columns(walk, band, row_block, order, stage->bytes);
}

// A band is some repeats of a small tile, or some columns of one repeat. The last takes a short remainder with it.
void move_through_stage(const Walk *walk, const Tile *tile, ptrdiff_t row_block, OutputStage *stage) {
    const ptrdiff_t columns = tile->columns.count, repeats = tile->repeats.count, least = walk->band_columns;
    const ptrdiff_t fitting_columns = BAND_BYTES / (tile->rows.count * tile->item_bytes);
    const ptrdiff_t band_columns = max_of(fitting_columns / least, 1) * least;
    const ptrdiff_t band_repeats = max_of(fitting_columns / columns, 1);
    pack_side(stage->rows, tile->rows.count, tile->item_bytes);
    Tile band = *tile;
    for (ptrdiff_t repeat = 0; repeat < repeats; repeat += band_repeats) {
        band.repeats = part_of_side(tile->repeats, repeat, min_of(band_repeats, repeats - repeat));
        for (ptrdiff_t column = 0; column < columns; column += band.columns.count) {
            const ptrdiff_t left = columns - column;
            const bool is_last = left < band_columns + least || band_repeats > 1;
            band.columns = part_of_side(tile->columns, column, is_last ? left : band_columns);
            move_band(walk, &band, row_block, stage);
        }
    }
}
