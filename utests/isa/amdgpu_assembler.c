#include "utests/isa/amdgpu_assembler.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct text assemble_amdgpu(struct context *context, const char *source) {
  char path[] = "/tmp/cruller-assembly-XXXXXX";
  int file = mkstemp(path);
  ck_assert_int_ge(file, 0);
  ck_assert_int_eq(write(file, source, strlen(source)), strlen(source));
  close(file);
  const char *command = arena_format(
      &context->arena,
      "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 --fatal-warnings -filetype=obj %s | "
      "llvm-objcopy-22 -O binary --only-section=.text - -",
      path);
  FILE *pipe = popen(command, "r"); // NOLINT(bugprone-command-processor)
  ck_assert_ptr_nonnull(pipe);
  struct text bytes = {.arena = &context->arena};
  char buffer[4096];
  for (size_t count; (count = fread(buffer, 1, sizeof buffer, pipe)) > 0;) {
    text_append(&bytes, buffer, count);
  }
  int status = pclose(pipe);
  unlink(path);
  ck_assert_msg(status == 0, "llvm-mc refused the text");
  return bytes;
}
