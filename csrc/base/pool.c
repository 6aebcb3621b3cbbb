// One job runs at a time, cut into tasks. Each thread has a queue of neighbouring tasks, and steals when it is empty.
// The caller works too, and waits for finished tasks rather than for workers, so a worker that is late costs nothing.
#include "base/pool.h"
#include "api/runtime.h"
#include "base/cpu.h"
#include "base/threads.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 256,
    SPARE_SCRATCHES = 8, // kept between calls, for that many callers at once
    TASKS_PER_THREAD = 16,
    SPIN_MICROSECONDS = 60,
    NANOSECONDS_PER_THREAD = 20000, // about what it takes to wake one
};

typedef struct {
    LINE_ALIGNED _Atomic uint32_t tasks; // next << 16 | end
} Queue;

// A counter that threads can sleep on.
typedef struct {
    LINE_ALIGNED _Atomic uint32_t value;
    atomic_int sleepers;
    Monitor monitor;
} Counter;

static struct {
    atomic_bool busy;
    int workers; // this and the job belong to the caller that set `busy`
    RangeWork *work;
    const void *job;
    ptrdiff_t count, tasks;
    atomic_int threads;
    Counter jobs_posted, jobs_finished;
    LINE_ALIGNED atomic_int unfinished;
    Queue queues[MAX_THREADS];
} pool;

static atomic_int thread_limit;
static _Thread_local bool stays_serial;
static void *_Atomic spare_scratch[SPARE_SCRATCHES];

int pyacl_get_threads(void) { return atomic_load(&thread_limit); }
void pyacl_set_threads(int count) { atomic_store(&thread_limit, count); }
void pyacl_set_serial(bool serial) { stays_serial = serial; }

static void increment(Counter *counter) {
    atomic_fetch_add(&counter->value, 1);
    if (atomic_load(&counter->sleepers)) {
        monitor_enter(&counter->monitor);
        monitor_wake_all(&counter->monitor);
        monitor_leave(&counter->monitor);
    }
}

static void await_change(Counter *counter, uint32_t seen, double spin_microseconds) {
    for (double deadline = microseconds_now() + spin_microseconds; microseconds_now() < deadline; cpu_relax())
        if (atomic_load(&counter->value) != seen)
            return;
    monitor_enter(&counter->monitor);
    atomic_fetch_add(&counter->sleepers, 1);
    while (atomic_load(&counter->value) == seen)
        monitor_wait(&counter->monitor);
    atomic_fetch_sub(&counter->sleepers, 1);
    monitor_leave(&counter->monitor);
}

// Owners take from the front and thieves from the back, which keeps them apart in memory. -1 if there is none.
static int claim_task(Queue *queue, bool owner) {
    uint32_t tasks = atomic_load(&queue->tasks);
    while (tasks >> 16 < (tasks & 0xFFFF))
        if (atomic_compare_exchange_weak(&queue->tasks, &tasks, owner ? tasks + 0x10000 : tasks - 1))
            return (int)(owner ? tasks >> 16 : (tasks & 0xFFFF) - 1);
    return -1;
}

static ptrdiff_t first_item(ptrdiff_t task) {
    return task * (pool.count / pool.tasks) + min_of(task, pool.count % pool.tasks);
}

// The job is read only while a task is held: until that finishes, no other job can be posted.
static bool run_tasks(int self, void *scratch) {
    int threads = atomic_load(&pool.threads);
    if (self >= threads)
        return false;
    for (int i = 0; i < threads; i++) {
        Queue *queue = &pool.queues[(self + i) % threads];
        const bool owner = i == 0;
        for (int task = claim_task(queue, owner); task >= 0; task = claim_task(queue, owner)) {
            pool.work(pool.job, first_item(task), first_item(task + 1), scratch);
            const bool was_last = atomic_fetch_sub(&pool.unfinished, 1) == 1;
            if (was_last)
                increment(&pool.jobs_finished);
        }
    }
    return true;
}

static void *allocate_scratch(void) { return malloc(SCRATCH_BYTES + CACHE_LINE); }

// A worker's argument is its scratch block, which begins with its number.
static THREAD_RESULT run_worker(void *block) {
    const int self = *(int *)block;
    pyacl_enter_float_mode();
    for (;;) {
        uint32_t seen = atomic_load(&pool.jobs_posted.value);
        bool wanted = run_tasks(self, line_aligned(block));
        await_change(&pool.jobs_posted, seen, wanted ? SPIN_MICROSECONDS : 0);
    }
    return 0;
}

// If a thread cannot be started, the job runs on those that exist.
static void hire_workers(int wanted) {
    while (pool.workers < wanted) {
        int *block = allocate_scratch();
        if (block)
            *block = pool.workers + 1;
        if (!block || !start_thread(run_worker, block)) {
            free(block);
            return;
        }
        pool.workers++;
    }
}

static void run_on_pool(RangeWork *work, const void *job, ptrdiff_t count, int threads, void *scratch) {
    hire_workers(threads - 1);
    threads = (int)min_of(threads, pool.workers + 1);
    const int tasks = (int)min_of(count, threads * TASKS_PER_THREAD);
    const uint32_t finished = atomic_load(&pool.jobs_finished.value);
    pool.work = work;
    pool.job = job;
    pool.count = count;
    pool.tasks = tasks;
    atomic_store(&pool.unfinished, tasks);
    atomic_store(&pool.threads, threads);
    for (int i = 0; i < threads; i++)
        atomic_store(&pool.queues[i].tasks, (uint32_t)(tasks * i / threads << 16 | tasks * (i + 1) / threads));
    increment(&pool.jobs_posted);
    run_tasks(0, scratch);
    await_change(&pool.jobs_finished, finished, 4 * SPIN_MICROSECONDS);
}

void *borrow_scratch(void) {
    void *block = NULL;
    for (int i = 0; i < SPARE_SCRATCHES && !block; i++)
        block = atomic_exchange(&spare_scratch[i], NULL);
    return block ? block : allocate_scratch();
}

void return_scratch(void *block) {
    for (int i = 0; i < SPARE_SCRATCHES && block; i++)
        block = atomic_exchange(&spare_scratch[i], block);
    free(block);
}

int threads_for(double nanoseconds) {
    const double worth = nanoseconds / NANOSECONDS_PER_THREAD;
    if (worth < 2 || stays_serial)
        return 1;
    const int allowed = (int)clamp(pyacl_get_threads(), 1, MAX_THREADS);
    return worth < allowed ? (int)worth : allowed;
}

bool parallel_for(RangeWork *work, const void *job, ptrdiff_t count, double nanoseconds) {
    void *block = borrow_scratch();
    if (!block)
        return false;
    const int threads = (int)min_of(threads_for(nanoseconds), count);
    const uint64_t float_mode = pyacl_enter_float_mode();
    const bool has_pool = threads > 1 && !atomic_exchange(&pool.busy, true);
    if (has_pool) {
        run_on_pool(work, job, count, threads, line_aligned(block));
        atomic_store(&pool.busy, false);
    } else {
        work(job, 0, count, line_aligned(block));
    }
    pyacl_restore_float_mode(float_mode);
    return_scratch(block);
    return true;
}

// A forked child has none of its parent's threads, and may have been cut off in the middle of a job.
static void empty_pool(void) {
    memset(&pool, 0, sizeof pool);
    monitor_init(&pool.jobs_posted.monitor);
    monitor_init(&pool.jobs_finished.monitor);
}

void pool_init(void) {
    empty_pool();
    call_in_forked_children(empty_pool);
}
