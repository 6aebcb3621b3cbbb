// Planning has two steps. choose_family finds the movers that suit the axes, and groups these into a tile's sides.
// Then, for whichever route is taken, the family cuts the sides into blocks, which completes the walk.
#pragma once

#include "layout/routes.h"

// A copy with its axes simplified: ordered by output stride, with none of length 1, and none that could be merged.
typedef struct {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t item_bytes, bytes;
    pyacl_axis *axes;
    int rank;
    Isa isa;
    bool is_fresh; // as in pyacl_copy
    bool is_block; // of another engine: in the cache, and with nothing to report to tests
} Copy;

// Sets the copy's `bytes`. Its axes may be in any order before.
void simplify(Copy *copy);

typedef struct Plan Plan;

// The copies that one mover and its variants take.
typedef struct {
    const char *name;                                    // as a route, for tests
    RouteSet (*routes)(const Plan *plan);                // those that can do this copy; always BLOCKS
    RouteId (*guess)(const Plan *plan, Residence where); // the one to try first, which may be one that cannot
    void (*cut)(Plan *plan, RouteId route);
} Family;

struct Plan {
    Copy copy;
    const Family *family;
    Walk walk;
    bool is_grouped[PYACL_MAX_AXES];
    pyacl_axis grouped[3][PYACL_MAX_AXES];
    PickProgram program;
};

// Needs at least one axis, and may flip some.
void choose_family(Plan *plan, const Copy *copy);
void cut_for_route(Plan *plan, RouteId route);

// Each of these groups the axes and returns the family, or NULL if it does not take the copy with the walk's kernels.
const Family *plan_runs(Plan *plan);
const Family *plan_mirror(Plan *plan);
const Family *plan_reversed_channels(Plan *plan);
const Family *plan_channels(Plan *plan, int across);
const Family *plan_transpose(Plan *plan, bool with_short_side);
const Family *plan_item_matrix(Plan *plan);
const Family *plan_picks(Plan *plan, int most_picks, bool overlaps);
const Family *plan_any_picks(Plan *plan);
const Family *plan_items(Plan *plan); // takes any

// ---- The steps that every family's plan is made of

enum {
    CALL_BYTES = 16 << 10,           // that are worth a call to a mover
    SMALL_COPY_BYTES = 32 << 10,     // fits L1, and is worth no planning beyond a mover
    LONG_RUN_BYTES = 4 * CACHE_LINE, // a shorter run of output has too few whole lines to be streamed
    STREAMED_ROW_BYTES = 16 << 10,   // for picks: each end has a line that is both stored and streamed, at a great cost
};

// A copy may take the kernels of a narrower instruction set than its own, but none of scalar code instead of vectors.
static inline Isa narrowest_isa(const Copy *copy) { return (Isa)min_of(copy->isa, SCALAR_ISA + 1); }

void clear_groups(Plan *plan);

static inline void add_to_group(Plan *plan, AxisGroup *group, int index) {
    plan->is_grouped[index] = true;
    group->axes[group->rank] = plan->copy.axes[index];
    group->rank++;
    group->length *= plan->copy.axes[index].length;
}

// The ungrouped axis with the shortest source stride, or with `either_side` the shortest stride at all. -1 if none.
int nearest_free_axis(const Plan *plan, bool either_side);

// No block is shorter than `least`, unless the group is.
static inline void cut_group(AxisGroup *group, ptrdiff_t block, ptrdiff_t least) {
    group->block = max_of(block, least);
    group->blocks = 1;
    if (group->length > group->lead + group->block)
        group->blocks += (group->length - group->lead - least) / group->block;
}

static inline ptrdiff_t typical_block(const AxisGroup *group) { return min_of(group->length, group->block); }

static inline ptrdiff_t typical_tile_bytes(const Walk *walk) {
    return typical_block(&walk->rows) * typical_block(&walk->columns) * walk->tile.item_bytes;
}

// Repeats a tile over the remaining axes, nearest first, at most `times` in one call to the mover.
void repeat_tile(Plan *plan, ptrdiff_t times);

// Whether every repeat, and with `columns` every column, begins at the same place in an output line.
bool shares_alignment(const Plan *plan, bool columns);

// Whether stream_items would write mostly whole lines.
bool can_stream_items(const Plan *plan);

// The bytes of a tile that is prefetched or staged: it, the next, and what passes through must fit L2.
ptrdiff_t large_tile_bytes(void);
