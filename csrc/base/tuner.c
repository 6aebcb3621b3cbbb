// A fixed table of records, one for each recent job. A record first holds trials, and then rematches.
#include "base/tuner.h"
#include "base/routes.h"
#include "base/threads.h"

#include <float.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    BUCKETS = 64,
    RECORDS_PER_BUCKET = 4,
    KEPT_COSTS = 8,         // the latest of each route
    SLICED_TRIAL_CALLS = 4, // a sliced job has many turns in a call, and needs fewer calls
    FIRST_PAUSE = 16,       // turns between rematches, which doubles while the favourite wins
    LONGEST_PAUSE = 512,    // so that even a rival three times as slow costs under 1%
    COLD_TURNS = 3,         // that a last level of cache can take to hold what a kind of route wants in it
};

// A route that was measured n times may be faster than it seemed by DOUBT / n of its cost.
static const float DOUBT = 0.35f;
// And by this much if it last ran in a cold turn.
static const float COLD_DOUBT = 0.8f;
// A rival must be this much cheaper to win, or equal routes would keep changing places.
static const float CLEAR_WIN = 0.97f;

typedef struct {
    float costs[KEPT_COSTS];
    int count;
    bool was_cold;
} Results;

typedef struct {
    uint64_t key;
    int route_count;    // 0 in a free record
    uint32_t last_used; // by the bucket's clock
    int trials;         // that have begun
    bool is_settled;
    uint8_t ranking[MOST_CONTESTANTS]; // the order of the trials; once settled, the favourite and then its rivals
    int rival;                         // the place in the ranking that has the next rematch
    int pause, turns_since_rematch;
    Results results[MOST_CONTESTANTS];
} Record;

// Nobody waits for a bucket: a caller that finds it busy goes without.
typedef struct {
    LINE_ALIGNED atomic_bool is_busy;
    uint32_t clock;
    Record records[RECORDS_PER_BUCKET];
} Bucket;

static Bucket buckets[BUCKETS];
static bool is_enabled;
static const char *opening_route;

// ---- Trials

// Noise mostly slows a turn, so this is the least of up to three costs, and of more the one a third of the way up.
static float typical_cost(const Results *results) {
    const int count = (int)min_of(results->count, KEPT_COSTS);
    float typical = FLT_MAX;
    for (int i = 0; i < count; i++) {
        int no_dearer = 0;
        for (int k = 0; k < count; k++)
            no_dearer += results->costs[k] <= results->costs[i];
        if (no_dearer > (count - 1) / 3 && results->costs[i] < typical)
            typical = results->costs[i];
    }
    return typical;
}

static float hoped_cost(const Results *results) {
    if (results->count == 0)
        return 0;
    const float doubt = results->was_cold ? COLD_DOUBT : DOUBT / (float)results->count;
    return typical_cost(results) * (1 - doubt);
}

static bool is_late(const Contest *contest, int route) { return contest->late_routes >> route & 1; }

// Each route of one kind in order, and then whichever could most plausibly be the fastest. The first guess comes last,
// when the caches are warmest.
static int most_promising(const Record *record, const Contest *contest, bool among_late) {
    int best = -1;
    for (int place = 1; place <= record->route_count; place++) {
        const int route = record->ranking[place % record->route_count];
        if (is_late(contest, route) != among_late)
            continue;
        if (best < 0 || hoped_cost(&record->results[route]) < hoped_cost(&record->results[best]))
            best = route;
    }
    return best;
}

// The trial at which the late routes take over. Each route of either kind gets a turn.
static int first_late_trial(const Contest *contest) {
    int late = 0;
    for (int route = 0; route < contest->route_count; route++)
        late += is_late(contest, route);
    const int early = contest->route_count - late;
    if (late == 0 || early == 0)
        return late ? 0 : INT_MAX;
    return (int)min_of(1 + max_of(early, COLD_TURNS), TRIAL_CALLS - late);
}

static void forget_results(Record *record) { memset(record->results, 0, sizeof record->results); }

static void promote(Record *record, int from, int to) {
    const uint8_t route = record->ranking[from];
    memmove(&record->ranking[to + 1], &record->ranking[to], (size_t)(from - to));
    record->ranking[to] = route;
}

static void settle(Record *record) {
    for (int place = 1; place < record->route_count; place++) {
        const float cost = typical_cost(&record->results[record->ranking[place]]);
        int ahead = 0;
        while (ahead < place && typical_cost(&record->results[record->ranking[ahead]]) <= cost)
            ahead++;
        promote(record, place, ahead);
    }
    forget_results(record);
    record->is_settled = true;
    record->rival = 1;
    record->pause = FIRST_PAUSE;
}

// A job's first call meets cold caches and perhaps new pages. What its slices show holds for that call alone.
static Turn next_trial(Record *record, const Contest *contest) {
    const int trial = record->trials, change = first_late_trial(contest);
    record->trials++;
    if (trial == 0)
        return (Turn){.route = record->ranking[0], .is_trial = true};
    if (trial == contest->slices)
        forget_results(record);
    const int route = most_promising(record, contest, trial >= change);
    const int turns_of_kind = trial >= change ? trial - change : trial;
    record->results[route].was_cold = turns_of_kind < COLD_TURNS;
    return (Turn){.route = route, .is_trial = true, .is_timed = true};
}

// ---- Rematches

static void judge_rematch(Record *record) {
    const float favourite = typical_cost(&record->results[record->ranking[0]]);
    const float rival = typical_cost(&record->results[record->ranking[record->rival]]);
    if (rival < CLEAR_WIN * favourite) {
        promote(record, record->rival, 0);
        record->rival = 1;
        record->pause = FIRST_PAUSE;
    } else {
        record->rival = record->rival % (record->route_count - 1) + 1;
        record->pause = (int)min_of(2 * record->pause, LONGEST_PAUSE);
    }
    forget_results(record);
    record->turns_since_rematch = 0;
}

// A rival has one turn that follows its own, and one of the likelier kind also has the time to warm the caches.
static int rival_turns(const Record *record, const Contest *contest) {
    const bool needs_warming =
        is_late(contest, record->ranking[record->rival]) && !is_late(contest, record->ranking[0]);
    return 2 + (needs_warming ? COLD_TURNS : 0);
}

// After each pause the favourite has two timed turns, while the caches suit it, and then the rival has its own.
static Turn next_settled_turn(Record *record, const Contest *contest) {
    enum { FAVOURITE_TURNS = 2 };
    if (record->turns_since_rematch >= record->pause + FAVOURITE_TURNS + rival_turns(record, contest))
        judge_rematch(record);
    const int step = record->turns_since_rematch - record->pause;
    record->turns_since_rematch++;
    return (Turn){.route = record->ranking[step >= FAVOURITE_TURNS ? record->rival : 0], .is_timed = step >= 0};
}

// ---- The table

static Bucket *try_to_hold(uint64_t key) {
    Bucket *bucket = &buckets[(key >> 32 ^ key) % BUCKETS];
    const bool was_busy = atomic_exchange_explicit(&bucket->is_busy, true, memory_order_acquire);
    return was_busy ? NULL : bucket;
}

static void release(Bucket *bucket) { atomic_store_explicit(&bucket->is_busy, false, memory_order_release); }

static Record *find_record(Bucket *bucket, uint64_t key) {
    for (int i = 0; i < RECORDS_PER_BUCKET; i++)
        if (bucket->records[i].route_count && bucket->records[i].key == key)
            return &bucket->records[i];
    return NULL;
}

static Record *stalest_record(Bucket *bucket) {
    Record *stalest = &bucket->records[0];
    for (int i = 1; i < RECORDS_PER_BUCKET; i++)
        if (bucket->clock - bucket->records[i].last_used > bucket->clock - stalest->last_used)
            stalest = &bucket->records[i];
    return stalest;
}

static void open_record(Record *record, const Contest *contest) {
    *record = (Record){.key = contest->key, .route_count = contest->route_count};
    for (int route = 0; route < contest->route_count; route++) {
        record->ranking[route] = (uint8_t)route;
        if (opening_route && strcmp(contest->routes[route], opening_route) == 0)
            promote(record, route, 0);
    }
}

static Turn next_turn(Bucket *bucket, const Contest *contest) {
    Record *record = find_record(bucket, contest->key);
    if (!record || record->route_count != contest->route_count) {
        record = record ? record : stalest_record(bucket);
        open_record(record, contest);
    }
    bucket->clock++;
    record->last_used = bucket->clock;
    const int all_trials = contest->slices ? SLICED_TRIAL_CALLS * contest->slices : TRIAL_CALLS;
    if (!record->is_settled && record->trials >= all_trials)
        settle(record);
    return record->is_settled ? next_settled_turn(record, contest) : next_trial(record, contest);
}

// ---- Turns

static bool is_steered(const Contest *contest) {
    for (int route = 0; routes_are_watched && route < contest->route_count; route++)
        if (route_wish(contest->routes[route]) != ROUTE_FREE)
            return true;
    return false;
}

static int first_with_wish(const Contest *contest, RouteWish wish, int otherwise) {
    for (int route = 0; route < contest->route_count; route++)
        if (route_wish(contest->routes[route]) == wish)
            return route;
    return otherwise;
}

int first_guess(const Contest *contest) {
    if (!routes_are_watched)
        return 0;
    const int route = first_with_wish(contest, ROUTE_FORCED, first_with_wish(contest, ROUTE_FREE, 0));
    note_route(contest->routes[route]);
    return route;
}

Turn begin_turn(const Contest *contest) {
    assert(contest->route_count >= 1 && contest->route_count <= MOST_CONTESTANTS);
    const bool has_choice = is_enabled && contest->route_count > 1 && !is_steered(contest);
    Bucket *bucket = has_choice ? try_to_hold(contest->key) : NULL;
    if (!bucket)
        return (Turn){.route = first_guess(contest)};
    Turn turn = next_turn(bucket, contest);
    release(bucket);
    note_route(contest->routes[turn.route]);
    turn.key = contest->key;
    turn.start = turn.is_timed ? microseconds_now() : 0;
    return turn;
}

void report_turn(const Turn *turn, double cost) {
    Bucket *bucket = turn->is_timed ? try_to_hold(turn->key) : NULL;
    if (!bucket)
        return;
    Record *record = find_record(bucket, turn->key);
    if (record) {
        Results *results = &record->results[turn->route];
        results->costs[results->count % KEPT_COSTS] = (float)cost;
        results->count++;
    }
    release(bucket);
}

void end_turn(const Turn *turn, double work) {
    if (turn->is_timed)
        report_turn(turn, (microseconds_now() - turn->start) / work);
}

void restart_tuner(const char *opening) {
    memset(buckets, 0, sizeof buckets);
    opening_route = opening;
}

// A thread that held a bucket at the fork does not exist in the child, and may have left it half written.
static void clear_busy_buckets(void) {
    for (int i = 0; i < BUCKETS; i++)
        if (atomic_load(&buckets[i].is_busy))
            memset(&buckets[i], 0, sizeof buckets[i]);
}

void tuner_init(void) {
    const char *setting = getenv("PYACL_TUNE");
    is_enabled = !setting || strcmp(setting, "0") != 0;
    call_in_forked_children(clear_busy_buckets);
}
