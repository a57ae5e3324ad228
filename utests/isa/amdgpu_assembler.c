#include "utests/isa/amdgpu_assembler.h"

#include "utests/isa/filter.h"

struct text assemble_amdgpu(struct context *context, const char *source) {
  return run_filter(context,
                    "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 --fatal-warnings "
                    "-filetype=obj",
                    "| llvm-objcopy-22 -O binary --only-section=.text - -", source, strlen(source));
}

struct text compile_amdgpu(struct context *context, const char *options, const char *source) {
  const char *command =
      arena_format(&context->arena,
                   "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -mcode-object-version=5 "
                   "-nogpulib -O3 -cl-std=CL2.0 -mllvm -amdgpu-internalize-symbols %s -x cl",
                   options);
  return run_filter(context, command, "-o -", source, strlen(source));
}
