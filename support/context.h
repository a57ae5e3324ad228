// The memory, the log and the way out of one job (a compile, a load, a launch) on one thread.
// A failure unwinds to the nearest context_run, so nothing here exits or aborts.
#ifndef SUPPORT_CONTEXT_H
#define SUPPORT_CONTEXT_H

#include "support/arena.h"
#include "support/text.h"
#include "support/vector.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdnoreturn.h>

// These are also the command's exit statuses.
enum status {
  STATUS_SUCCESS = 0,
  STATUS_BAD_INPUT = 1,
  STATUS_BAD_USAGE = 2,
  STATUS_INTERNAL_ERROR = 3,
};

// A place in the source. Line 0 means none.
struct location {
  uint32_t line;
  uint16_t column;
  uint16_t file; // index into the context's files
};

#define NO_LOCATION ((struct location){0})

// Is told of each step of a job as it ends.
struct context_watch {
  void (*end_step)(void *data, const char *name);
  void *data;
};

struct context {
  struct arena arena;   // lives as long as the job
  struct arena scratch; // for temporaries, between arena_mark and arena_rewind
  struct text log;      // diagnostics, one a line
  enum status status;
  bool out_of_memory;
  VECTOR(const char *) files;
  const char *subject; // named in a message that has no location, such as the input's path
  // Unless NULL, says whether the job is still wanted. Any thread may call it.
  bool (*is_cancelled)(void *data);
  void *cancellation_data;
  const struct context_watch *watch; // or NULL; a job that has one runs on one thread
  jmp_buf *escape;
};

// A context points into itself, so it must not move after this.
void context_initialize(struct context *context);
void context_release(struct context *context);

// Calls `body` and returns the context's status, also when `body` fails. Calls may nest, which is
// how memory that is not in an arena gets freed; context_propagate then goes on unwinding.
enum status context_run(struct context *context, void (*body)(struct context *, void *),
                        void *data);
void context_propagate(struct context *context);
// Calls `body` with `owner`, for its arena, but gives its messages and any failure to `context`.
void context_run_within(struct context *context, struct context *owner,
                        void (*body)(struct context *, void *), void *data);

static inline bool context_is_cancelled(const struct context *context) {
  return context->is_cancelled && context->is_cancelled(context->cancellation_data);
}

// Unwinds if the job is cancelled. Long work calls this between its steps.
void context_check_cancellation(struct context *context);

// `name` is that of all the work since the last step ended, and lasts as long as the job.
static inline void context_end_step(const struct context *context, const char *name) {
  if (context->watch) {
    context->watch->end_step(context->watch->data, name);
  }
}

uint16_t context_add_file(struct context *context, const char *name);
// The log so far. It also names a lack of memory, which the log itself had no room to do.
const char *context_messages(const struct context *context);

void context_warn(struct context *context, struct location location, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Logs an error in the input and goes on.
void context_error(struct context *context, struct location location, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Logs an error in the input and unwinds.
noreturn void context_fail(struct context *context, struct location location, const char *format,
                           ...) __attribute__((format(printf, 3, 4)));
// Logs an error in the options and unwinds.
noreturn void context_fail_usage(struct context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Logs a fault of our own and unwinds.
noreturn void context_fail_internal(struct context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
noreturn void context_fail_out_of_memory(struct context *context);

// An assertion that is always on and unwinds.
#define REQUIRE(context, condition)                                                                \
  ((condition) ? (void)0 : context_fail_internal(context, "%s: %s", __func__, #condition))

#endif
