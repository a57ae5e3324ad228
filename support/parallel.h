// Running independent jobs on several threads, with a result that does not depend on how many.
#ifndef SUPPORT_PARALLEL_H
#define SUPPORT_PARALLEL_H

#include "support/context.h"

enum { PARALLEL_SIGNAL_STACK_BYTES = 64 << 10 };

// The processors that this process may use.
uint32_t parallel_processor_count(void);

// Calls `body` for jobs 0 to job_count - 1, started in order on up to `thread_count` threads (0
// for one per processor), the caller's among them. Each call gets a context of its thread's own,
// with the caller's files and subject; it must not use the caller's context or add files. What it
// allocates in that context's arena lives as long as the caller's context, but that arena is gone
// on return, so nothing may grow in it later. The logs are appended to the caller's in job order.
// If a job fails, the logs stop at the first that did, and the caller unwinds with its status.
void parallel_run(struct context *context, uint32_t job_count, uint32_t thread_count,
                  void (*body)(struct context *context, uint32_t job, void *data), void *data);

#endif
