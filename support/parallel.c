#include "support/parallel.h"

#include "support/bits.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

struct outcome {
  struct text log;
  enum status status;
  bool out_of_memory;
};

struct pool {
  void (*body)(struct context *, uint32_t, void *);
  void *data;
  uint32_t job_count;
  struct outcome *outcomes;
  atomic_uint next_job;
  atomic_bool has_failed;
  cpu_set_t processors; // that the caller may run on
};

struct worker {
  alignas(64) struct context context; // on cache lines of its own
  struct pool *pool;
  uint32_t job;
  pthread_t thread;
};

uint32_t parallel_processor_count(void) {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

static void run_job(struct context *context, void *data) {
  struct worker *worker = data;
  worker->pool->body(context, worker->job, worker->pool->data);
}

// Jobs start in order and a started job ends, so every job before a failed one has run.
static void work(struct worker *worker) {
  struct pool *pool = worker->pool;
  struct context *context = &worker->context;
  while (!pool->has_failed && (worker->job = pool->next_job++) < pool->job_count) {
    context->log = (struct text){.arena = &context->arena};
    if (context_run(context, run_job, worker) != STATUS_SUCCESS) {
      pool->has_failed = true;
    }
    pool->outcomes[worker->job] = (struct outcome){
        .log = context->log, .status = context->status, .out_of_memory = context->out_of_memory};
  }
}

// A handler that the program has for an overflowing stack needs another stack in each thread.
static void *work_on_new_thread(void *data) {
  const struct pool *pool = ((struct worker *)data)->pool;
  sched_setaffinity(0, sizeof pool->processors, &pool->processors);
  char signal_stack[PARALLEL_SIGNAL_STACK_BYTES];
  stack_t previous = {.ss_flags = SS_DISABLE};
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &previous);
  work(data);
  sigaltstack(&previous, NULL);
  return NULL;
}

// A scheduler may leave a new thread beside its parent for longer than most jobs take, so it starts
// on another processor.
static bool start(struct worker *worker) {
  cpu_set_t others = worker->pool->processors;
  CPU_CLR(sched_getcpu(), &others);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (CPU_COUNT(&others)) {
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  }
  int error = pthread_create(&worker->thread, &attributes, work_on_new_thread, worker);
  pthread_attr_destroy(&attributes);
  return !error;
}

void parallel_run(struct context *context, uint32_t job_count, uint32_t thread_count,
                  void (*body)(struct context *context, uint32_t job, void *data), void *data) {
  if (job_count == 0) {
    return;
  }
  struct pool pool = {
      .body = body,
      .data = data,
      .job_count = job_count,
      .outcomes = ARENA_ARRAY(&context->arena, struct outcome, job_count),
  };
  sched_getaffinity(0, sizeof pool.processors, &pool.processors);
  uint32_t wanted = thread_count ? thread_count : parallel_processor_count();
  uint32_t worker_count = context->watch ? 1 : MIN(wanted, job_count);
  struct worker *workers = arena_allocate_aligned(&context->arena, worker_count * sizeof *workers,
                                                  alignof(struct worker));
  uint32_t started = 0;
  for (; started < worker_count; started++) {
    struct worker *worker = &workers[started];
    context_initialize(&worker->context);
    worker->context.files = context->files;
    worker->context.files.capacity = context->files.count;
    worker->context.subject = context->subject;
    worker->context.is_cancelled = context->is_cancelled;
    worker->context.cancellation_data = context->cancellation_data;
    worker->context.watch = context->watch;
    worker->pool = &pool;
    // Without another thread, those that there are do its share.
    if (started != 0 && !start(worker)) {
      break;
    }
  }
  work(&workers[0]);
  for (uint32_t index = 0; index < started; index++) {
    if (index != 0) {
      pthread_join(workers[index].thread, NULL);
    }
    arena_adopt(&context->arena, &workers[index].context.arena);
    arena_release(&workers[index].context.scratch);
  }
  for (const struct outcome *outcome = pool.outcomes; outcome != pool.outcomes + job_count;
       outcome++) {
    text_append(&context->log, text_string(&outcome->log), outcome->log.length);
    if (outcome->status != STATUS_SUCCESS) {
      context->out_of_memory |= outcome->out_of_memory;
      context->status = MAX(context->status, outcome->status);
      context_propagate(context);
    }
  }
}
