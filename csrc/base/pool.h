// The thread pool.
#pragma once

#include "base/base.h"

enum { SCRATCH_BYTES = 1200 << 10 };

// Does items [begin, end). `scratch` is SCRATCH_BYTES of the calling thread's own, aligned to a cache line.
typedef void RangeWork(const void *job, ptrdiff_t begin, ptrdiff_t end, void *scratch);

void pool_init(void);

// The threads that parallel_for, called from this thread, would use for a job of about `nanoseconds`.
int threads_for(double nanoseconds);

// Runs `work` over [0, count) in the default floating-point mode, on as many threads as the rough estimate
// `nanoseconds` of the whole job is worth. Returns false, having done nothing, if memory runs out.
bool parallel_for(RangeWork *work, const void *job, ptrdiff_t count, double nanoseconds);

// A second block for work that needs one, with SCRATCH_BYTES after its first line boundary. NULL if memory runs out.
void *borrow_scratch(void);
void return_scratch(void *block);
