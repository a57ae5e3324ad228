#include "utests/isa/filter.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct text run_filter(struct context *context, const char *before, const char *after,
                       const char *input, size_t size) {
  char path[] = "/tmp/cruller-input-XXXXXX";
  int file = mkstemp(path);
  ck_assert_int_ge(file, 0);
  ck_assert_int_eq(write(file, input, size), size);
  close(file);
  const char *command = arena_format(&context->arena, "%s %s %s", before, path, after);
  FILE *pipe = popen(command, "r"); // NOLINT(bugprone-command-processor)
  ck_assert_ptr_nonnull(pipe);
  struct text output = {.arena = &context->arena};
  char buffer[4096];
  while (!feof(pipe) && !ferror(pipe)) {
    text_append(&output, buffer, fread(buffer, 1, sizeof buffer, pipe));
  }
  int status = pclose(pipe);
  unlink(path);
  ck_assert_msg(status == 0, "'%s' failed", command);
  return output;
}
