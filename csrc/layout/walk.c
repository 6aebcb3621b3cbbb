// Visits the tiles of a Walk.
#include "layout/walk.h"
#include "base/pool.h"

enum { MOST_BURSTS = 4096 }; // of a tile that are prefetched

typedef struct {
    CopyScratch tables[2]; // of this tile and the next
    uintptr_t bursts[MOST_BURSTS];
    SourceStage source;
    OutputStage output;
} Scratch;

_Static_assert(sizeof(Scratch) <= SCRATCH_BYTES, "a walk must fit a thread's scratch");

// ---- A tile's place

typedef struct {
    ptrdiff_t row, column, repeat;
} TileIndex;

static ptrdiff_t tile_count(const Walk *walk) {
    return walk->rows.blocks * walk->columns.blocks * walk->repeats.blocks;
}

static TileIndex tile_index(const Walk *walk, ptrdiff_t number) {
    if (number == 0)
        return (TileIndex){0};
    const ptrdiff_t rows = walk->rows.blocks, columns = walk->columns.blocks;
    const ptrdiff_t repeat = number / (rows * columns), place = number % (rows * columns);
    if (walk->rows_first)
        return (TileIndex){.row = place % rows, .column = place / rows, .repeat = repeat};
    return (TileIndex){.row = place / columns, .column = place % columns, .repeat = repeat};
}

// An index into a group, as an index into each of its axes and the offsets there.
typedef struct {
    ptrdiff_t along[PYACL_MAX_AXES];
    ptrdiff_t src, dst;
} Place;

INLINE void step_along(Place *place, const AxisGroup *group, int axis, ptrdiff_t steps) {
    place->along[axis] += steps;
    place->src += steps * group->axes[axis].src_stride;
    place->dst += steps * group->axes[axis].dst_stride;
}

static void tabulate(const AxisGroup *group, ptrdiff_t first, ptrdiff_t count, OffsetTables *tables) {
    Place place;
    place.src = 0;
    place.dst = 0;
    for (int axis = 0; axis < group->rank; axis++) {
        const ptrdiff_t length = group->axes[axis].length;
        place.along[axis] = 0;
        step_along(&place, group, axis, first < length ? first : first % length);
        first = first < length ? 0 : first / length;
    }
    const pyacl_axis inner = group->axes[0];
    for (ptrdiff_t at = 0; at < count;) {
        const ptrdiff_t steps = min_of(inner.length - place.along[0], count - at);
        for (ptrdiff_t i = 0; i < steps; i++) {
            tables->src[at + i] = place.src + i * inner.src_stride;
            tables->dst[at + i] = place.dst + i * inner.dst_stride;
        }
        at += steps;
        step_along(&place, group, 0, steps);
        for (int axis = 0; at < count && place.along[axis] == group->axes[axis].length; axis++) {
            step_along(&place, group, axis, -group->axes[axis].length);
            step_along(&place, group, axis + 1, 1);
        }
    }
}

static void tabulate_regular(pyacl_axis axis, ptrdiff_t count, OffsetTables *tables) {
    ptrdiff_t src = 0, dst = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        tables->src[i] = src;
        tables->dst[i] = dst;
        src += axis.src_stride;
        dst += axis.dst_stride;
    }
    tables->filled = count;
}

// The offsets of a regular side count from its first index, to which the tile's addresses move.
INLINE TileSide describe_side(const AxisGroup *group, ptrdiff_t block, ptrdiff_t extra, OffsetTables *tables,
                              Tile *tile) {
    const ptrdiff_t first = block_start(group, block);
    const ptrdiff_t last = min_of(block_start(group, block + 1) + extra, group->length), count = last - first;
    const pyacl_axis axis = group->rank ? group->axes[0] : (pyacl_axis){.length = 1};
    if (group->rank <= 1) {
        tile->src += first * axis.src_stride;
        tile->dst += first * axis.dst_stride;
        if (count > tables->filled && count <= MAX_SIDE && !group->needs_no_table)
            tabulate_regular(axis, count, tables);
    } else if (first != tables->first || last != tables->last) {
        assert(count <= MAX_SIDE);
        tabulate(group, first, count, tables);
        tables->first = first;
        tables->last = last;
    }
    return (TileSide){.count = count,
                      .src = tables->src,
                      .dst = tables->dst,
                      .is_regular = group->rank <= 1,
                      .src_stride = axis.src_stride,
                      .dst_stride = axis.dst_stride};
}

static void describe_tile(const Walk *walk, TileIndex index, CopyScratch *tables, Tile *tile) {
    *tile = walk->tile;
    tile->rows = describe_side(&walk->rows, index.row, walk->extra_rows, &tables->rows, tile);
    tile->columns = describe_side(&walk->columns, index.column, 0, &tables->columns, tile);
    tile->repeats = describe_side(&walk->repeats, index.repeat, 0, &tables->repeats, tile);
}

static void clear_tables(CopyScratch *scratch) {
    OffsetTables *const sides[] = {&scratch->rows, &scratch->columns, &scratch->repeats};
    for (int i = 0; i < 3; i++) {
        sides[i]->filled = 0;
        sides[i]->first = 0;
        sides[i]->last = 0;
        sides[i]->src[0] = 0;
        sides[i]->dst[0] = 0;
    }
}

// ---- Prefetching

// Makes `side` part of a run of `bytes`, if that leaves no gap.
static void join_to_run(TileSide *side, ptrdiff_t *bytes) {
    if (side->is_regular && side->src_stride == *bytes) {
        *bytes *= side->count;
        side->count = 1;
    }
}

// Appends the bursts of a run, the last of which ends with it, and returns the new count.
INLINE ptrdiff_t list_run(uintptr_t *bursts, ptrdiff_t count, uintptr_t start, ptrdiff_t bytes, uintptr_t spacing) {
    const uintptr_t last = start + (uintptr_t)bytes - 1 - (BURST_LINES - 1) * spacing;
    const uintptr_t last_line = last & ~(uintptr_t)(CACHE_LINE - 1);
    NO_UNROLL for (uintptr_t at = start; at < last_line && count < MOST_BURSTS - 1; at += BURST_LINES * CACHE_LINE) {
        bursts[count] = at;
        count++;
    }
    bursts[count] = last;
    return min_of(count + 1, MOST_BURSTS - 1);
}

static PrefetchList list_source(const Tile *tile, SourceRuns kind, uintptr_t *bursts) {
    TileSide rows = tile->rows, columns = tile->columns, repeats = tile->repeats;
    ptrdiff_t bytes = tile->item_bytes, start = 0;
    if (kind == ROW_RUNS) {
        bytes *= columns.count;
        columns.count = 1;
        join_to_run(&rows, &bytes);
    } else if (kind == COLUMN_RUNS) {
        bytes += (rows.count - 1) * magnitude(rows.src_stride);
        start = (rows.count - 1) * min_of(rows.src_stride, 0);
        rows.count = 1;
    }
    join_to_run(&repeats, &bytes);
    // Memory delivers neighbouring runs sooner if they are asked for together.
    const bool repeats_are_nearer = magnitude(repeats.src_stride) < magnitude(rows.src_stride);
    const TileSide inner = repeats_are_nearer ? repeats : rows, outer = repeats_are_nearer ? rows : repeats;
    const uintptr_t spacing = (uintptr_t)min_of((bytes - 1) / (BURST_LINES - 1), CACHE_LINE);
    ptrdiff_t count = 0;
    for (ptrdiff_t column = 0; column < columns.count; column++) {
        for (ptrdiff_t i = 0; i < outer.count; i++) {
            const uintptr_t base = (uintptr_t)tile->src + (uintptr_t)(start + columns.src[column] + outer.src[i]);
            for (ptrdiff_t k = 0; k < inner.count; k++)
                count = list_run(bursts, count, base + (uintptr_t)inner.src[k], bytes, spacing);
        }
    }
    return (PrefetchList){.bursts = bursts, .count = count, .spacing = spacing};
}

// What the movers report to keep_pace. A staged tile's bytes are moved twice.
static ptrdiff_t paced_bytes(const Walk *walk, const Tile *tile) {
    const ptrdiff_t bytes = tile->rows.count * tile->columns.count * tile->repeats.count * tile->item_bytes;
    return walk->writing == WRITE_STAGED ? 2 * bytes : bytes;
}

// ---- Walking

static void move_tile(const Walk *walk, Tile *tile, ptrdiff_t row_block, Scratch *scratch) {
    if (walk->reading == READ_STAGED)
        stage_source(walk, tile, &scratch->source);
    if (walk->writing == WRITE_STAGED)
        move_through_stage(walk, tile, row_block, &scratch->output);
    else
        walk->move(tile);
}

static void walk_range(const void *job, ptrdiff_t begin, ptrdiff_t end, void *memory) {
    const Walk *walk = job;
    Scratch *scratch = memory;
    const bool prefetches = walk->reading == READ_AHEAD && walk->source_runs != NO_RUNS;
    clear_tables(&scratch->tables[0]);
    clear_tables(&scratch->tables[1]);
    for (ptrdiff_t number = begin; number < end; number++) {
        const TileIndex index = tile_index(walk, number);
        const ptrdiff_t slot = prefetches ? number % 2 : 0;
        Tile tile;
        describe_tile(walk, index, &scratch->tables[slot], &tile);
        PrefetchList prefetcher;
        // The tile after a range is most often this thread's too.
        if (prefetches && number + 1 < tile_count(walk)) {
            Tile next;
            describe_tile(walk, tile_index(walk, number + 1), &scratch->tables[1 - slot], &next);
            prefetcher = list_source(&next, walk->source_runs, scratch->bursts);
            prefetcher.pace = ceil_div(prefetcher.count << PACE_SHIFT, paced_bytes(walk, &tile));
            tile.prefetcher = &prefetcher;
        }
        move_tile(walk, &tile, index.row, scratch);
        keep_pace(&tile, paced_bytes(walk, &tile)); // whatever is left
    }
    if (walk->writing != WRITE_PLAINLY)
        walk->kernels->fence();
}

bool walk_on_pool(const Walk *walk, double nanoseconds) {
    return parallel_for(walk_range, walk, tile_count(walk), nanoseconds);
}

void walk_here(const Walk *walk, CopyScratch *scratch) {
    assert(walk->reading == READ_PLAINLY && walk->writing == WRITE_PLAINLY);
    clear_tables(scratch);
    for (ptrdiff_t number = 0; number < tile_count(walk); number++) {
        Tile tile;
        describe_tile(walk, tile_index(walk, number), scratch, &tile);
        walk->move(&tile);
    }
}
