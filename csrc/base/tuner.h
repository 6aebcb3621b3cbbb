// Lets the machine choose among routes that give the same bytes, by timing them on real work.
//
//     const Contest contest = {.key = key, .routes = names, .route_count = 2};
//     const Turn turn = begin_turn(&contest);
//     run(job, turn.route);
//     end_turn(&turn, pixels);
//
// A job's first call takes the first guess. The next ones try the other routes, and after TRIAL_CALLS the fastest is
// kept. It then meets the others again at growing intervals, so that a choice made under noise does not last.
// A turn costs about 0.1 microseconds: a job too small to be timed should call first_guess instead.
#pragma once

#include "base/base.h"

enum { MOST_CONTESTANTS = 10, TRIAL_CALLS = 12 };

typedef struct {
    uint64_t key;              // of all that the timing depends on: shapes, strides, instruction set, threads
    const char *const *routes; // names as in routes.h, the first guess first; the same list for the same key
    int route_count;
    // Routes may be of two kinds, which leave different data in the caches. Those take several calls to adapt, so the
    // trials change kind only once. Bit i is set if route i is of the likelier kind, which goes last and gets more
    // turns.
    uint32_t late_routes;
    // A very large job can take a turn for each of this many slices, for as long as its turns are trials. 0 for none.
    int slices;
} Contest;

typedef struct {
    int route;     // an index into the contest's routes, which has been reported as taken
    bool is_trial; // the contest has not settled
    bool is_timed;
    uint64_t key;
    double start;
} Turn;

// Folds one more fact into a key, which may begin as 0.
INLINE uint64_t key_with(uint64_t key, int64_t fact) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15u;
    const uint64_t mixed = (key + (uint64_t)fact + 1) * golden_ratio;
    return mixed ^ mixed >> 29;
}

// The route to take without measuring: the first, unless a test forces or avoids some. It is reported as taken.
int first_guess(const Contest *contest);

// Any thread may call these at any time. With PYACL_TUNE=0 every turn takes the first guess.
Turn begin_turn(const Contest *contest);
// `work` is how much the turn did, in any unit. A turn that fails need not be ended.
void end_turn(const Turn *turn, double work);
// As end_turn, for a cost per unit of work that is already known.
void report_turn(const Turn *turn, double cost);

// For tests and benchmarks: forgets every job. From then on a contest that has the route `opening`, if that is not
// NULL, begins with it. The name must stay in place, and no call may be running.
void restart_tuner(const char *opening);

void tuner_init(void);
