// Visits the tiles of a Walk, and stages their output where it must be.
#include "base/pool.h"
#include "layout/layout.h"

typedef struct {
    CopyScratch tables;
    OffsetTables staged_rows, staged_columns, staged_repeats;
    LINE_ALIGNED uint8_t output[STAGE_BYTES];
} Scratch;

_Static_assert(sizeof(Scratch) <= SCRATCH_BYTES, "tiles must fit a thread's scratch");

typedef struct {
    ptrdiff_t column, row, repeat;
} TileIndex;

static ptrdiff_t block_start(const AxisGroup *group, ptrdiff_t block) {
    return block == 0 ? 0 : block == group->blocks ? group->length : group->lead + block * group->block;
}

static void tabulate(const AxisGroup *group, ptrdiff_t first, ptrdiff_t count, OffsetTables *tables) {
    ptrdiff_t index[PYACL_MAX_AXES], src = 0, dst = 0;
    for (int i = 0; i < group->rank; i++) {
        const pyacl_axis *axis = &group->axes[i];
        index[i] = first < axis->length ? first : first % axis->length;
        first = first < axis->length ? 0 : first / axis->length;
        src += index[i] * axis->src_stride, dst += index[i] * axis->dst_stride;
    }
    const pyacl_axis inner = group->axes[0];
    for (ptrdiff_t at = 0, along = index[0];; along = 0) {
        const ptrdiff_t run = min_of(inner.length - along, count - at);
        for (ptrdiff_t i = 0; i < run; i++)
            tables->src[at + i] = src + i * inner.src_stride, tables->dst[at + i] = dst + i * inner.dst_stride;
        if ((at += run) == count)
            return;
        src -= along * inner.src_stride, dst -= along * inner.dst_stride;
        for (int i = 1;; i++) {
            const pyacl_axis *axis = &group->axes[i];
            src += axis->src_stride, dst += axis->dst_stride;
            if (++index[i] < axis->length)
                break;
            index[i] = 0, src -= axis->length * axis->src_stride, dst -= axis->length * axis->dst_stride;
        }
    }
}

INLINE void describe_side(const AxisGroup *group, ptrdiff_t block, ptrdiff_t extra, OffsetTables *tables, Tile *tile,
                          TileSide *side) {
    const ptrdiff_t first = block_start(group, block);
    const ptrdiff_t last = min_of(block_start(group, block + 1) + extra, group->length), count = last - first;
    const pyacl_axis axis = group->rank ? group->axes[0] : (pyacl_axis){1, 0, 0};
    *side = (TileSide){count, tables->src, tables->dst, group->rank <= 1, axis.src_stride, axis.dst_stride};
    if (side->regular) {
        tile->src += first * axis.src_stride, tile->dst += first * axis.dst_stride;
        if (count > tables->filled && count <= MAX_SIDE) {
            for (ptrdiff_t i = 0, src = 0, dst = 0; i < count; i++, src += axis.src_stride, dst += axis.dst_stride)
                tables->src[i] = src, tables->dst[i] = dst;
            tables->filled = count;
        }
    } else if (first != tables->first || last != tables->last) {
        tabulate(group, first, count, tables);
        tables->first = first, tables->last = last;
    }
}

static void describe_tile(const Walk *walk, TileIndex index, CopyScratch *scratch, int slot, Tile *tile) {
    tile->src = walk->src, tile->dst = walk->dst, tile->item_bytes = walk->item_bytes, tile->program = walk->program;
    describe_side(&walk->rows, index.row, walk->extra_rows, &scratch->rows[slot], tile, &tile->rows);
    describe_side(&walk->columns, index.column, 0, &scratch->columns[slot], tile, &tile->columns);
    describe_side(&walk->repeats, index.repeat, 0, &scratch->repeats[slot], tile, &tile->repeats);
}

// Lays a side out with a constant stride in a buffer, and returns the table.
static const ptrdiff_t *pack_side(ptrdiff_t *table, ptrdiff_t count, ptrdiff_t stride) {
    const ptrdiff_t entries = min_of(count, MAX_SIDE);
    for (ptrdiff_t i = 0, offset = 0; i < entries; i++, offset += stride)
        table[i] = offset;
    return table;
}

// An odd number of lines, which spreads the rows of a buffer over all cache sets.
static ptrdiff_t padded(ptrdiff_t bytes) { return (ceil_div(bytes, CACHE_LINE) | 1) * CACHE_LINE; }

static void stream_run(const Walk *walk, const Tile *tile, uint8_t *to, const uint8_t *from, ptrdiff_t bytes) {
    for (ptrdiff_t piece; bytes > 0; to += piece, from += piece, bytes -= piece) {
        piece = bytes <= 1536 ? bytes : 1024 - (ptrdiff_t)((uintptr_t)to % CACHE_LINE);
        look_ahead(tile, piece);
        walk->kernels->stream(to, from, piece);
    }
}

// Moves a tile into a buffer, and streams it out in runs as long as the output allows.
// A line that two blocks of rows share belongs to the first, which has `extra_rows` to fill it.
static void stream_tile(const Walk *walk, const Tile *tile, ptrdiff_t row_block, Scratch *scratch) {
    const ptrdiff_t bytes = tile->rows.count * tile->item_bytes;
    const bool whole = walk->rows.blocks == 1;
    const ptrdiff_t pitch = whole ? bytes : padded(bytes), columns = tile->columns.count;
    const ptrdiff_t own =
        (block_start(&walk->rows, row_block + 1) - block_start(&walk->rows, row_block)) * tile->item_bytes;
    // The buffer follows the output, where a column may go on in the next repeat.
    const ptrdiff_t repeats = tile->repeats.count;
    const bool by_column = whole && repeats > 1 && tile->repeats.dst[1] - tile->repeats.dst[0] == bytes;
    Tile staged = *tile;
    staged.dst = scratch->output;
    staged.rows.dst = pack_side(scratch->staged_rows.dst, tile->rows.regular ? 1 : tile->rows.count, tile->item_bytes);
    staged.columns.dst_stride = by_column ? repeats * pitch : pitch;
    staged.columns.dst = pack_side(scratch->staged_columns.dst, columns, staged.columns.dst_stride);
    staged.repeats.dst = pack_side(scratch->staged_repeats.dst, repeats, by_column ? pitch : columns * pitch);
    walk->move(&staged);

    const bool packed = whole && tile->columns.regular && tile->columns.dst_stride == bytes;
    const ptrdiff_t run_bytes = packed ? columns * bytes : bytes, origin = 0;
    const TileSide runs = packed ? (TileSide){.count = 1, .dst = &origin} : tile->columns;
    const TileSide outer = by_column ? runs : tile->repeats, inner = by_column ? tile->repeats : runs;
    const uint8_t *from = scratch->output;
    uint8_t *waiting = NULL; // the start of adjoining runs that have not been written yet
    ptrdiff_t waiting_bytes = 0;
    for (ptrdiff_t i = 0; i < outer.count; i++) {
        for (ptrdiff_t j = 0; j < inner.count; j++) {
            uint8_t *to = tile->dst + outer.dst[i] + inner.dst[j] + (tile->rows.regular ? 0 : tile->rows.dst[0]);
            if (!whole) {
                const ptrdiff_t start = row_block ? min_of((ptrdiff_t)(-(uintptr_t)to % CACHE_LINE), bytes) : 0;
                const ptrdiff_t stop = min_of(own + (ptrdiff_t)(-(uintptr_t)(to + own) % CACHE_LINE), bytes);
                stream_run(walk, tile, to + start, from + start, stop - start);
                from += pitch;
                continue;
            }
            if (waiting && to != waiting + waiting_bytes) {
                stream_run(walk, tile, waiting, from, waiting_bytes);
                from += waiting_bytes, waiting_bytes = 0;
            }
            waiting = to - waiting_bytes, waiting_bytes += run_bytes;
        }
    }
    if (waiting)
        stream_run(walk, tile, waiting, from, waiting_bytes);
}

// The rows of a tile, or one run for each repeat if they adjoin.
static Lookahead source_runs(const Tile *tile) {
    const ptrdiff_t bytes = tile->columns.count * tile->item_bytes;
    const bool adjoin = tile->rows.regular && tile->rows.src_stride == bytes;
    return (Lookahead){.base = (uintptr_t)(tile->src + tile->columns.src[0]),
                       .outer = tile->repeats.src,
                       .inner = tile->rows.src,
                       .outer_count = tile->repeats.count,
                       .inner_count = adjoin ? 1 : tile->rows.count,
                       .bytes = adjoin ? bytes * tile->rows.count : bytes};
}

static void walk_range(const void *job, ptrdiff_t begin, ptrdiff_t end, void *memory) {
    const Walk *walk = job;
    CopyScratch *tables = memory; // only a walk that stages has a whole Scratch
    for (int slot = 0; slot < 2; slot++) {
        OffsetTables *all[] = {&tables->rows[slot], &tables->columns[slot], &tables->repeats[slot]};
        for (int i = 0; i < 3; i++)
            all[i]->filled = all[i]->first = all[i]->last = all[i]->src[0] = 0;
    }
    TileIndex index = {0};
    ptrdiff_t *fast = walk->rows_first ? &index.row : &index.column,
              *slow = walk->rows_first ? &index.column : &index.row;
    const ptrdiff_t fast_blocks = walk->rows_first ? walk->rows.blocks : walk->columns.blocks;
    const ptrdiff_t slow_blocks = walk->rows_first ? walk->columns.blocks : walk->rows.blocks;
    if (begin)
        *fast = begin % fast_blocks, *slow = begin / fast_blocks % slow_blocks,
        index.repeat = begin / fast_blocks / slow_blocks;
    Tile tiles[2];
    describe_tile(walk, index, tables, 0, &tiles[0]);
    for (int slot = 0; begin++ < end; slot ^= 1) {
        const ptrdiff_t row_block = index.row;
        if (++*fast == fast_blocks && (*fast = 0, ++*slow == slow_blocks))
            *slow = 0, index.repeat++;
        if (begin < end)
            describe_tile(walk, index, tables, slot ^ 1, &tiles[slot ^ 1]);
        Tile *tile = &tiles[slot];
        Lookahead lookahead;
        tile->aligns = walk->aligns, tile->across = walk->across, tile->stream = walk->output == STREAMED;
        tile->lookahead = begin < end && walk->looks_ahead ? &lookahead : NULL;
        tile->lookahead_shift = walk->output == STAGED; // half while moving, half while streaming
        if (tile->lookahead)
            lookahead = source_runs(&tiles[slot ^ 1]);

        if (walk->output == STAGED)
            stream_tile(walk, tile, row_block, memory);
        else
            walk->move(tile);
        if (tile->lookahead)
            advance_lookahead(&lookahead, PTRDIFF_MAX);
    }
    if (walk->output != CACHED)
        walk->kernels->fence();
}

static ptrdiff_t tile_count(const Walk *walk) {
    return walk->rows.blocks * walk->columns.blocks * walk->repeats.blocks;
}

bool walk_on_pool(const Walk *walk, double nanoseconds) {
    return parallel_for(walk_range, walk, tile_count(walk), nanoseconds);
}

void walk_here(const Walk *walk, CopyScratch *scratch) { walk_range(walk, 0, tile_count(walk), scratch); }
