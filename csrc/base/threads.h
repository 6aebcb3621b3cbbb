// The few thread operations that the pool needs, on Win32 and on POSIX.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { WORKER_STACK_BYTES = 1 << 20 };

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
} Monitor;

#define THREAD_RESULT DWORD WINAPI

static inline void monitor_init(Monitor *m) { *m = (Monitor){SRWLOCK_INIT, CONDITION_VARIABLE_INIT}; }
static inline void monitor_enter(Monitor *m) { AcquireSRWLockExclusive(&m->lock); }
static inline void monitor_leave(Monitor *m) { ReleaseSRWLockExclusive(&m->lock); }
static inline void monitor_wait(Monitor *m) { SleepConditionVariableSRW(&m->changed, &m->lock, INFINITE, 0); }
static inline void monitor_wake_all(Monitor *m) { WakeAllConditionVariable(&m->changed); }

static inline bool start_thread(LPTHREAD_START_ROUTINE body, void *argument) {
    HANDLE thread = CreateThread(NULL, WORKER_STACK_BYTES, body, argument, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread && CloseHandle(thread);
}

static inline void call_in_forked_children(void (*handler)(void)) { (void)handler; }

static inline double microseconds_now(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return 1e6 * (double)ticks.QuadPart / (double)frequency.QuadPart;
}

#else

#include <pthread.h>
#include <signal.h>
#include <time.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Monitor;

#define THREAD_RESULT void *

static inline void monitor_init(Monitor *m) { *m = (Monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}; }
static inline void monitor_enter(Monitor *m) { pthread_mutex_lock(&m->lock); }
static inline void monitor_leave(Monitor *m) { pthread_mutex_unlock(&m->lock); }
static inline void monitor_wait(Monitor *m) { pthread_cond_wait(&m->changed, &m->lock); }
static inline void monitor_wake_all(Monitor *m) { pthread_cond_broadcast(&m->changed); }

// The thread blocks asynchronous signals, so that they reach the application's own threads.
static inline bool start_thread(void *(*body)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    bool started = pthread_create(&thread, &attributes, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static inline void call_in_forked_children(void (*handler)(void)) { pthread_atfork(NULL, NULL, handler); }

static inline double microseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

#endif
