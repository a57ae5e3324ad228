#include "utests/isa/amdgpu_assembler.h"

#include "utests/isa/filter.h"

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

struct text compile_amdgpu(struct context *context, const char *options, const char *source) {
  const char *command =
      arena_format(&context->arena,
                   "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -mcode-object-version=5 "
                   "-nogpulib -O3 -cl-std=CL2.0 -mllvm -amdgpu-internalize-symbols %s -x cl",
                   options);
  return run_filter(context, command, "-o -", source, strlen(source));
}
