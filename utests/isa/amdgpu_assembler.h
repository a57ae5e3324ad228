#ifndef UTESTS_ISA_AMDGPU_ASSEMBLER_H
#define UTESTS_ISA_AMDGPU_ASSEMBLER_H

#include "isa/target.h"
#include "support/context.h"

// The bytes that llvm-mc makes of `source` for gfx900. Any message from it fails the test.
struct text assemble_amdgpu(struct context *context, const char *source);
struct text assemble_amdgpu_for(struct context *context, const struct target *target,
                                const char *source);
const char *amdgpu_assembler_command(struct context *context, const struct target *target);
// The code object that clang makes of OpenCL C for gfx900, with no library.
struct text compile_amdgpu(struct context *context, const char *options, const char *source);

#endif
