// Sets up the buffers and tables of one tile, and filters it with as much care as its values need.
#include "resize/tile.h"
#include "base/routes.h"
#include "resize/frame_planes.h"

#include <fenv.h>

// ---- Care for infinities, as kernels.h has it

bool take_float_faults(void) {
    const int faults = fetestexcept(FE_INVALID | FE_OVERFLOW);
    if (faults)
        feclearexcept(faults);
    return faults != 0;
}

// Goes a few rows at a time. Rows that had a fault are done again with care, which lasts while the faults do.
static void filter_rows_watching(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    enum { VALUES_PER_LOOK = 16 << 10 }; // reading the flags takes as long as some dozens of values
    const ptrdiff_t step = round_up(ceil_div(VALUES_PER_LOOK, tile->values), ROWS_TOGETHER);
    take_float_faults();
    for (ptrdiff_t y = top; y < bottom; y += step) {
        const ptrdiff_t end = min_of(y + step, bottom);
        tile->careful = take_route("resize.careful", tile->careful);
        filter_rows(tile, y, end);
        const bool had_fault = take_float_faults();
        if (had_fault && !tile->careful) {
            note_route("resize.careful");
            tile->careful = true;
            take_back_result_rows(&tile->results, end - y);
            tile->ring.oldest = tile->ring.next;
            filter_rows(tile, y, end);
        }
        tile->careful = had_fault;
    }
}

// ---- A tile

static void open_strip_rows(ResizeTile *tile) {
    const ResizeJob *job = tile->job;
    TapRange columns = tile->columns.source;
    ptrdiff_t overread = tile->columns.overread;
    if (job->halves) {
        columns = (TapRange){.first = whole_tap(&job->x, tile->left), .count = 2 * tile->width};
        overread = 0;
    } else if (job->pairs_going_down) {
        overread = 0;
    } else if (job->down_first) {
        const ptrdiff_t values = columns.count * pass_channels(tile);
        overread = (padded_values(job, values) - values) * row_item_bytes(job);
    }
    open_source_rows(&tile->source, &tile->pass.source, tile->image, columns, overread);
}

static void size_ring(ResizeTile *tile) {
    const ptrdiff_t item_bytes = sum_item_bytes(tile->job);
    Ring *ring = &tile->ring;
    ring->pitch = buffer_pitch(tile->values * item_bytes + ACROSS_SLACK);
    ring->capacity = ring_rows(tile->job);
    assert(ring->capacity * ring->pitch <= RING_BYTES);
    if (may_hold_infinity(tile->job) && tile->values < WIDEST_STEP) // a sum down reads beyond such rows
        memset(tile->ring_room, 0, (size_t)(ring->capacity * ring->pitch + WIDEST_STEP * item_bytes));
}

// Asks for the taps of the table's first rows. Each row that is made then asks for those of one more.
static void begin_prefetching(ResizeTile *tile) {
    enum { SOURCE_ROWS_AHEAD = 2 * ROWS_TOGETHER }; // so that a whole step across lies between asking and reading
    const ResizeAxis *axis = &tile->job->y;
    const double new_rows = is_sparse(axis) ? (double)axis->taps : axis->scale; // for each output
    const double outputs = SOURCE_ROWS_AHEAD / new_rows + 1;
    tile->rows_ahead = outputs < (double)tile->table.outputs ? (ptrdiff_t)outputs : tile->table.outputs;
    for (ptrdiff_t i = 0; i < tile->rows_ahead; i++)
        prefetch_source_rows(&tile->source, tile->table.ranges[i]);
}

void filter_tile(ResizeTile *tile, ptrdiff_t top, ptrdiff_t bottom) {
    const ResizeJob *job = tile->job;
    if (job->filters_planes) {
        filter_frame_planes(tile, top, bottom);
        return;
    }
    TapTable *table = &tile->table;
    const bool has_table = !job->long_y && !job->halves;
    note_route(job->down_first ? "resize.down_first" : "resize.across_first");
    if (!job->long_x)
        open_strip_rows(tile);
    size_ring(tile);
    const ptrdiff_t most_rows = has_table ? table_capacity(&job->y) : bottom - top;
    for (ptrdiff_t y = top; y < bottom; y += most_rows) {
        const ptrdiff_t rows = min_of(most_rows, bottom - y);
        if (has_table && (table->first_output != y || table->outputs != rows)) // else the last pass left it
            fill_tap_table(table, &job->y, y, rows);
        tile->rows_ahead = 0;
        if (has_table && !job->long_x && prefetches_source(&tile->source))
            begin_prefetching(tile);
        if (!job->halves)
            open_ring(tile);
        if (may_hold_infinity(job) && !job->call->argmax) // which watches for itself
            filter_rows_watching(tile, y, y + rows);
        else
            filter_rows(tile, y, y + rows);
    }
}
