// Runs a PickProgram down the rows of a tile.
#pragma once

#include "layout/movers.h"
#include "simd/simd.h"

enum { SIDE_BY_SIDE = VECTOR_BYTES / WINDOW_BYTES, FEW_PICKS = 3, ANY_STEPS = 0 };

// A program's counts, as constants where they are few.
typedef struct {
    int steps, picks;
} PickCounts;

INLINE vi pick_step(const uint8_t *src, const ptrdiff_t *windows, const vi *controls, ptrdiff_t step, int picks) {
    const ptrdiff_t first = step * picks;
    vi v = vi_pick_only(src, windows + first * SIDE_BY_SIDE, controls[first]);
    for (int i = 1; i < picks; i++)
        v = vi_pick(v, src, windows + (first + i) * SIDE_BY_SIDE, controls[first + i]);
    return v;
}

// `count` stretches. One of a few steps is all loaded before any is stored: where both arrays start at the same place
// in a page, a load would wait for the store before it.
INLINE void pick_stretches(const Tile *tile, const uint8_t *src, uint8_t *dst, ptrdiff_t count, PickCounts counts,
                           bool streams) {
    const PickProgram *program = tile->program;
    const int steps = counts.steps, picks = counts.picks;
    const ptrdiff_t bytes = program->bytes, advance = program->advance, last = bytes - advance;
    const ptrdiff_t all_steps = program->steps, src_step = program->rows * tile->rows.src_stride;
    const ptrdiff_t dst_step = program->rows * tile->rows.dst_stride;
    vi controls[FEW_STEPS * FEW_PICKS];
    ptrdiff_t windows[FEW_STEPS * FEW_PICKS * SIDE_BY_SIDE];
    UNROLL for (int i = 0; i < steps * picks; i++) {
        controls[i] = vi_load(program->controls + i * VECTOR_BYTES);
        UNROLL for (int k = i * SIDE_BY_SIDE; k < (i + 1) * SIDE_BY_SIDE; k++) windows[k] = program->windows[k];
    }
    const ptrdiff_t ahead = tile->pick_ahead;
    for (; count > 0; count--) {
        if (ahead) {
            UNROLL for (int at = 0; at < steps * VECTOR_BYTES; at += CACHE_LINE)
                PREFETCH((uintptr_t)src + (uintptr_t)(ahead + at));
        }
        vi v[FEW_STEPS];
        UNROLL for (int step = 0; step < steps; step++) v[step] = pick_step(src, windows, controls, step, picks);
        UNROLL for (int step = 0; step < steps; step++)
            vi_write(dst + (step + 1 < steps ? step * advance : last), v[step], streams);
        for (ptrdiff_t step = 0; steps == ANY_STEPS && step < all_steps; step++)
            vi_write(dst + min_of(step * VECTOR_BYTES, last),
                     pick_step(src, program->windows, (const vi *)program->controls, step, picks), streams);
        src = unforeseen(src + src_step);
        dst += dst_step;
    }
}

// Whole stretches from the first aligned row, and one more for what they leave at each end.
INLINE void pick_with(const Tile *tile, PickCounts counts) {
    enum { STRETCHES_WORTH_ALIGNING = 8 }; // which costs one more
    const TileSide rows = tile->rows;
    const ptrdiff_t stretch = tile->program->rows, whole = rows.count / stretch, spare = rows.count % stretch;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat];
        const bool aligns = whole >= STRETCHES_WORTH_ALIGNING;
        const ptrdiff_t lead = aligns ? items_to_boundary(dst, rows.dst_stride, VECTOR_BYTES) % stretch : 0;
        const struct {
            ptrdiff_t row, stretches;
        } parts[] = {{.row = 0, .stretches = lead > 0},
                     {.row = lead, .stretches = whole - (lead > spare)},
                     {.row = rows.count - stretch, .stretches = lead != spare}};
        NO_UNROLL for (int i = 0; i < 3; i++) {
            if (parts[i].stretches == 0)
                continue;
            const uint8_t *from = src + parts[i].row * rows.src_stride;
            uint8_t *to = dst + parts[i].row * rows.dst_stride;
            if (tile->streams && is_aligned(to, VECTOR_BYTES))
                pick_stretches(tile, from, to, parts[i].stretches, counts, true);
            else
                pick_stretches(tile, from, to, parts[i].stretches, counts, false);
        }
    }
}

// The same for overlapping steps of one pick. A stretch whose junk would land beyond the rows goes through a buffer.
static void pick_overlapping(const Tile *tile) {
    const PickProgram *program = tile->program;
    const PickCounts counts = {.steps = FEW_STEPS, .picks = 1};
    assert(program->steps == counts.steps && program->picks == counts.picks);
    const TileSide rows = tile->rows;
    const ptrdiff_t junk = VECTOR_BYTES - program->advance;
    const ptrdiff_t direct = (rows.count * rows.dst_stride - junk) / program->bytes;
    for (ptrdiff_t repeat = 0; repeat < tile->repeats.count; repeat++) {
        const uint8_t *src = tile->src + tile->repeats.src[repeat];
        uint8_t *dst = tile->dst + tile->repeats.dst[repeat];
        pick_stretches(tile, src, dst, direct, counts, false);
        for (ptrdiff_t next = direct * program->rows; next < rows.count; next += program->rows) {
            const ptrdiff_t row = min_of(next, rows.count - program->rows);
            uint8_t ending[FEW_STEPS * VECTOR_BYTES];
            pick_stretches(tile, src + row * rows.src_stride, ending, 1, counts, false);
            memcpy(dst + row * rows.dst_stride, ending, (size_t)program->bytes);
        }
    }
}

// Some compilers take a time that grows with the square of the loops in one function.
static void pick_3_by_1(const Tile *tile) { pick_with(tile, (PickCounts){.steps = 3, .picks = 1}); }
static void pick_4_by_1(const Tile *tile) { pick_with(tile, (PickCounts){.steps = 4, .picks = 1}); }
static void pick_any_by_1(const Tile *tile) { pick_with(tile, (PickCounts){.steps = ANY_STEPS, .picks = 1}); }
static void pick_3_by_2(const Tile *tile) { pick_with(tile, (PickCounts){.steps = 3, .picks = 2}); }
static void pick_4_by_2(const Tile *tile) { pick_with(tile, (PickCounts){.steps = 4, .picks = 2}); }
static void pick_any_by_2(const Tile *tile) { pick_with(tile, (PickCounts){.steps = ANY_STEPS, .picks = 2}); }
static void pick_3_by_3(const Tile *tile) { pick_with(tile, (PickCounts){.steps = 3, .picks = 3}); }
static void pick_4_by_3(const Tile *tile) { pick_with(tile, (PickCounts){.steps = 4, .picks = 3}); }
static void pick_any_by_3(const Tile *tile) { pick_with(tile, (PickCounts){.steps = ANY_STEPS, .picks = 3}); }

static void pick_many(const Tile *tile) {
    pick_with(tile, (PickCounts){.steps = ANY_STEPS, .picks = tile->program->picks});
}

static void pick(const Tile *tile) {
    static Mover *const by_counts[FEW_PICKS][3] = {{pick_any_by_1, pick_3_by_1, pick_4_by_1},
                                                   {pick_any_by_2, pick_3_by_2, pick_4_by_2},
                                                   {pick_any_by_3, pick_3_by_3, pick_4_by_3}};
    const PickProgram *program = tile->program;
    assert(tile->rows.is_regular && tile->rows.count >= program->rows && tile->columns.count == 1);
    assert(!tile->streams || program->bytes % VECTOR_BYTES == 0);
    if (program->advance < VECTOR_BYTES)
        pick_overlapping(tile);
    else if (program->picks > FEW_PICKS)
        pick_many(tile);
    else
        by_counts[program->picks - 1][program->steps == 3 || program->steps == 4 ? program->steps - 2 : 0](tile);
}
