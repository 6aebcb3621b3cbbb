// The entry points: a copy is simplified, planned, and walked by the route that the tuner chooses.
#include "base/caches.h"
#include "base/pool.h"
#include "base/routes.h"
#include "base/tuner.h"
#include "layout/in_place.h"
#include "layout/plan.h"
#include "layout/slices.h"

enum {
    TINY_COPY_ITEMS = 128, // within both limits, a copy takes less time than planning it would
    TINY_COPY_BYTES = 2048,
    SMALLEST_TUNED_COPY = 128 << 10, // takes some microseconds, of which timing it is a few hundredths
    BYTES_PER_NANOSECOND = 30,       // at best
};

// ---- Copies that need no plan

INLINE void copy_plane(const uint8_t *src, uint8_t *dst, pyacl_axis inner, pyacl_axis outer, ptrdiff_t item_bytes) {
    for (ptrdiff_t row = 0; row < outer.length; row++) {
        const uint8_t *from = src + row * outer.src_stride;
        uint8_t *to = dst + row * outer.dst_stride;
        ptrdiff_t i = 0;
        for (; i + 4 <= inner.length; i += 4)
            UNROLL for (int k = 0; k < 4; k++)
                memcpy(to + (i + k) * inner.dst_stride, from + (i + k) * inner.src_stride, (size_t)item_bytes);
        for (; i < inner.length; i++)
            memcpy(to + i * inner.dst_stride, from + i * inner.src_stride, (size_t)item_bytes);
    }
}

static void copy_tiny(const uint8_t *src, uint8_t *dst, ptrdiff_t item_bytes, const pyacl_axis *axes, int last) {
    const pyacl_axis outer = last > 0 ? axes[last] : (pyacl_axis){.length = 1};
    if (last > 1) {
        for (ptrdiff_t i = 0; i < outer.length; i++)
            copy_tiny(src + i * outer.src_stride, dst + i * outer.dst_stride, item_bytes, axes, last - 1);
        return;
    }
    switch (item_bytes) {
    case 1: copy_plane(src, dst, axes[0], outer, 1); break;
    case 2: copy_plane(src, dst, axes[0], outer, 2); break;
    case 3: copy_plane(src, dst, axes[0], outer, 3); break;
    case 4: copy_plane(src, dst, axes[0], outer, 4); break;
    case 8: copy_plane(src, dst, axes[0], outer, 8); break;
    default: copy_plane(src, dst, axes[0], outer, item_bytes);
    }
}

static bool is_tiny(const Copy *copy) {
    return copy->rank == 0 || copy->bytes <= min_of(TINY_COPY_ITEMS * copy->item_bytes, TINY_COPY_BYTES);
}

static void copy_unplanned(const Copy *copy) {
    if (copy->rank == 0)
        memcpy(copy->dst, copy->src, (size_t)copy->item_bytes);
    else
        copy_tiny(copy->src, copy->dst, copy->item_bytes, copy->axes, copy->rank - 1);
}

// ---- Contestants

static RouteId guessed_route(const Plan *plan, Residence where) {
    const RouteId guess = plan->family->guess(plan, where);
    return guess == BLOCKS || has_route(plan->family->routes(plan), guess) ? guess : BLOCKS;
}

static double nanoseconds_for(const Copy *copy) { return (double)copy->bytes / BYTES_PER_NANOSECOND; }

// A route, on the pool or on the calling thread alone.
typedef struct {
    RouteId route;
    bool is_alone;
} Contestant;

typedef struct {
    Contest contest;
    Contestant contestants[MOST_CONTESTANTS];
    const char *names[MOST_CONTESTANTS];
    bool favours_streaming;
} Field;

_Static_assert(ROUTE_COUNT + 1 <= MOST_CONTESTANTS, "every route can enter, and one of them alone");

static void enter(Field *field, Contestant contestant) {
    const Route *route = &layout_routes[contestant.route];
    const int place = field->contest.route_count;
    field->contestants[place] = contestant;
    field->names[place] = contestant.is_alone ? "layout.alone" : route->name;
    const bool streams = route->writing != WRITE_PLAINLY;
    field->contest.late_routes |= (uint32_t)(streams == field->favours_streaming) << place;
    field->contest.route_count++;
}

// Alignment counts by kind, since an allocator gives each call's result another.
static int alignment_kind(const uint8_t *address) {
    return is_aligned(address, CACHE_LINE) + is_aligned(address, QUAD_BYTES);
}

static uint64_t key_of(const Copy *copy, RouteSet routes, int threads) {
    const int64_t facts[] = {copy->item_bytes, copy->isa, copy->is_fresh, alignment_kind(copy->dst), routes, threads};
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        key = key_with(key, facts[i]);
    for (int i = 0; i < copy->rank; i++) {
        const pyacl_axis axis = copy->axes[i];
        key = key_with(key_with(key_with(key, axis.length), axis.src_stride), axis.dst_stride);
    }
    return key;
}

// The first guess, and then the others. A test can force a route that is not promising.
static void draw_up_field(Field *field, const Plan *plan) {
    const Copy *copy = &plan->copy;
    const Residence where = residence_of(copy->bytes);
    const RouteId guess = guessed_route(plan, where);
    RouteSet routes = promising_routes(copy->bytes);
    for (RouteId route = 0; routes_are_watched && route < ROUTE_COUNT; route++)
        routes |= route_if(route_wish(layout_routes[route].name) == ROUTE_FORCED, route);
    routes &= plan->family->routes(plan) & ~only_route(guess);

    const int threads = threads_for(nanoseconds_for(copy));
    field->contest = (Contest){.key = key_of(copy, routes, threads), .routes = field->names};
    field->favours_streaming = where >= PARTLY_CACHED && !copy->is_fresh;
    enter(field, (Contestant){.route = guess});
    for (RouteId route = 0; route < ROUTE_COUNT; route++)
        if (has_route(routes, route))
            enter(field, (Contestant){.route = route});
    // Waking threads and sharing the caches' contents with them can cost more than a short copy gains.
    if (threads > 1 && where <= IN_LAST_LEVEL)
        enter(field, (Contestant){.route = guess, .is_alone = true});
}

// ---- Running

static bool walk_as(Plan *plan, Contestant contestant) {
    cut_for_route(plan, contestant.route);
    return walk_on_pool(&plan->walk, contestant.is_alone ? 0 : nanoseconds_for(&plan->copy));
}

// A slice's sides are shorter than the whole copy's, and may not suit the route.
static bool copy_slice(Plan *plan, const Copy *slice, Contestant contestant) {
    choose_family(plan, slice);
    if (!has_route(plan->family->routes(plan), contestant.route))
        contestant.route = BLOCKS;
    return walk_as(plan, contestant);
}

// `turn` is the first slice's. The plan is used up.
static bool race_on_slices(Plan *plan, const Field *field, const Slicing *slicing, Turn turn) {
    const Copy whole = plan->copy;
    for (int index = 0; index < slicing->count; index++) {
        pyacl_axis axes[PYACL_MAX_AXES];
        const Copy slice = slice_of(&whole, slicing, index, axes);
        if (index > 0)
            turn = begin_turn(&field->contest);
        const bool succeeded = copy_slice(plan, &slice, field->contestants[turn.route]);
        if (!succeeded)
            return false;
        end_turn(&turn, (double)slice.bytes);
    }
    return true;
}

static bool copy_tuned(Plan *plan) {
    Field field;
    draw_up_field(&field, plan);
    if (plan->copy.bytes < SMALLEST_TUNED_COPY)
        return walk_as(plan, field.contestants[first_guess(&field.contest)]);
    Slicing slicing;
    choose_slices(&slicing, &plan->copy, threads_for(nanoseconds_for(&plan->copy)));
    if (slicing.count) {
        field.contest.slices = slicing.count;
        field.contest.late_routes = 0; // the caches hold nothing of the next slice, whichever route went before
    }
    const Turn turn = begin_turn(&field.contest);
    if (turn.is_trial && slicing.count)
        return race_on_slices(plan, &field, &slicing, turn);
    const bool succeeded = walk_as(plan, field.contestants[turn.route]);
    if (succeeded)
        end_turn(&turn, (double)plan->copy.bytes);
    return succeeded;
}

bool pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bool fresh) {
    Copy copy = {.src = src,
                 .dst = dst,
                 .item_bytes = item_bytes,
                 .axes = axes,
                 .rank = rank,
                 .isa = active_isa(),
                 .is_fresh = fresh};
    if (src == dst)
        return copy_in_place(&copy);
    simplify(&copy);
    if (is_tiny(&copy)) {
        note_route("layout.unplanned");
        copy_unplanned(&copy);
        return true;
    }
    Plan plan;
    choose_family(&plan, &copy);
    if (copy.bytes <= SMALL_COPY_BYTES && !routes_are_watched)
        return walk_as(&plan, (Contestant){.route = BLOCKS});
    return copy_tuned(&plan);
}

void copy_block(Isa isa, const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank,
                CopyScratch *scratch) {
    Copy copy = {
        .src = src, .dst = dst, .item_bytes = item_bytes, .axes = axes, .rank = rank, .isa = isa, .is_block = true};
    simplify(&copy);
    if (is_tiny(&copy)) {
        copy_unplanned(&copy);
        return;
    }
    Plan plan;
    choose_family(&plan, &copy);
    cut_for_route(&plan, guessed_route(&plan, IN_LEVEL2));
    walk_here(&plan.walk, scratch);
}
