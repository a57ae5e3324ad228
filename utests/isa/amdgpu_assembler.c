#include "utests/isa/amdgpu_assembler.h"

#include "utests/isa/filter.h"

const char *amdgpu_assembler_command(struct context *context, const struct target *target) {
  return arena_format(
      &context->arena,
      "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=%s -mattr=+wavefrontsize%u --fatal-warnings",
      target->processor, target->wave_size);
}

struct text assemble_amdgpu_for(struct context *context, const struct target *target,
                                const char *source) {
  return run_filter(context, amdgpu_assembler_command(context, target),
                    "-filetype=obj | llvm-objcopy-22 -O binary --only-section=.text - -", source,
                    strlen(source));
}

struct text assemble_amdgpu(struct context *context, const char *source) {
  return assemble_amdgpu_for(context, target_find("gfx900"), source);
}

struct text compile_amdgpu(struct context *context, const char *options, const char *source) {
  const char *command =
      arena_format(&context->arena,
                   "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -mcode-object-version=5 "
                   "-nogpulib -O3 -cl-std=CL2.0 -mllvm -amdgpu-internalize-symbols %s -x cl",
                   options);
  return run_filter(context, command, "-o -", source, strlen(source));
}
