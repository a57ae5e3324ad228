#include "support/context.h"

#include "support/bits.h"

void context_initialize(struct context *context) {
  *context = (struct context){
      .arena = {.context = context},
      .scratch = {.context = context},
      .log = {.arena = &context->arena},
  };
}

void context_release(struct context *context) {
  arena_release(&context->arena);
  arena_release(&context->scratch);
  context_initialize(context);
}

enum status context_run(struct context *context, void (*body)(struct context *, void *),
                        void *data) {
  jmp_buf escape;
  jmp_buf *outer = context->escape;
  context->escape = &escape;
  if (setjmp(escape) == 0) {
    body(context, data);
  }
  context->escape = outer;
  return context->status;
}

static noreturn void unwind(struct context *context, enum status status) {
  context->status = MAX(context->status, status);
  longjmp(*context->escape, 1);
}

void context_propagate(struct context *context) {
  if (context->status != STATUS_SUCCESS) {
    unwind(context, context->status);
  }
}

void context_run_within(struct context *context, struct context *owner,
                        void (*body)(struct context *, void *), void *data) {
  if (owner == context) {
    body(context, data);
    return;
  }
  struct text owner_log = owner->log;
  owner->log = (struct text){.arena = &owner->arena};
  enum status status = context_run(owner, body, data);
  struct text log = owner->log;
  context->status = MAX(context->status, status);
  context->out_of_memory |= owner->out_of_memory;
  owner->log = owner_log;
  owner->status = STATUS_SUCCESS;
  owner->out_of_memory = false;
  text_append(&context->log, text_string(&log), log.length);
  context_propagate(context);
}

void context_check_cancellation(struct context *context) {
  if (context_is_cancelled(context)) {
    context_fail(context, NO_LOCATION, "the build was cancelled");
  }
}

uint16_t context_add_file(struct context *context, const char *name) {
  for (uint32_t file = 0; file < context->files.count; file++) {
    if (strcmp(context->files.items[file], name) == 0) {
      return file;
    }
  }
  if (context->files.count > UINT16_MAX) {
    context_fail(context, NO_LOCATION, "the code comes from more than %d files", UINT16_MAX + 1);
  }
  VECTOR_PUSH(&context->arena, &context->files,
              arena_copy_string(&context->arena, name, strlen(name)));
  return context->files.count - 1;
}

const char *context_messages(const struct context *context) {
  return context->out_of_memory ? "error: out of memory\n" : text_string(&context->log);
}

__attribute__((format(printf, 4, 0))) static void report(struct context *context,
                                                         struct location location,
                                                         const char *severity, const char *format,
                                                         va_list arguments) {
  if (location.line != 0 && location.file < context->files.count) {
    text_format(&context->log, "%s:%u:%u: ", context->files.items[location.file], location.line,
                MAX(location.column, 1U));
  } else if (context->subject) {
    text_format(&context->log, "%s: ", context->subject);
  }
  text_format(&context->log, "%s: ", severity);
  text_format_list(&context->log, format, arguments);
  text_append_string(&context->log, "\n");
}

#define REPORT(location, severity)                                                                 \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    report(context, location, severity, format, arguments);                                        \
    va_end(arguments);                                                                             \
  } while (0)

void context_warn(struct context *context, struct location location, const char *format, ...) {
  REPORT(location, "warning");
}

void context_error(struct context *context, struct location location, const char *format, ...) {
  REPORT(location, "error");
  context->status = MAX(context->status, STATUS_BAD_INPUT);
}

void context_fail(struct context *context, struct location location, const char *format, ...) {
  REPORT(location, "error");
  unwind(context, STATUS_BAD_INPUT);
}

void context_fail_usage(struct context *context, const char *format, ...) {
  REPORT(NO_LOCATION, "error");
  unwind(context, STATUS_BAD_USAGE);
}

void context_fail_internal(struct context *context, const char *format, ...) {
  REPORT(NO_LOCATION, "internal error");
  unwind(context, STATUS_INTERNAL_ERROR);
}

void context_fail_out_of_memory(struct context *context) {
  context->out_of_memory = true;
  unwind(context, STATUS_BAD_INPUT);
}
