#include "utests/isa/amdgpu_assembler.h"

#include "utests/isa/filter.h"

struct text assemble_amdgpu(struct context *context, const char *source) {
  return run_filter(context,
                    "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 --fatal-warnings "
                    "-filetype=obj",
                    "| llvm-objcopy-22 -O binary --only-section=.text - -", source, strlen(source));
}
