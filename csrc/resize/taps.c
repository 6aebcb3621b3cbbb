// Says which source pixels each output reads, for a caller that makes an output in parts.
#include "base/pool.h"
#include "resize/job.h"

typedef struct {
    const pyacl_resizing *call;
    bool rows;
    int64_t *first, *stop;
} TapQuery;

_Static_assert(sizeof(TapTable) <= SCRATCH_BYTES, "the table must fit a thread's scratch");

static TapRange taps_of(const ResizeAxis *axis, bool is_long, ptrdiff_t output, TapTable *table) {
    if (is_long)
        return long_range(axis, output);
    const ptrdiff_t index = output % table_capacity(axis);
    if (index == 0)
        fill_tap_table(table, axis, output, min_of(table_capacity(axis), axis->length - output));
    return table->ranges[index];
}

static void answer(const void *argument, ptrdiff_t begin, ptrdiff_t end, void *scratch) {
    (void)begin, (void)end;
    const TapQuery *query = argument;
    ResizeJob job = {0};
    plan_arithmetic(query->call, &job);
    ResizeAxis *axis = query->rows ? &job.y : &job.x;
    const ptrdiff_t side = query->rows ? query->call->output.images.height : query->call->output.images.width;
    const OutputRange part = choose_part(axis, side);
    axis->descends = axis->span.mirrored;
    for (ptrdiff_t i = 0; i < side; i++)
        query->first[i] = query->stop[i] = 0;
    for (ptrdiff_t i = 0; i < part.count; i++) {
        const TapRange range = taps_of(axis, query->rows ? job.long_y : job.long_x, i, scratch);
        query->first[part.first + i] = clamp(range.first, 0, axis->size);
        query->stop[part.first + i] = clamp(range.first + range.count, 0, axis->size);
    }
}

bool pyacl_resize_taps(const pyacl_resizing *call, bool rows, int64_t *first, int64_t *stop) {
    return parallel_for(answer, &(TapQuery){.call = call, .rows = rows, .first = first, .stop = stop}, 1, 0);
}
