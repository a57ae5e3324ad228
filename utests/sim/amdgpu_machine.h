// Runs AMDGPU code that LLVM assembled or compiled.
#ifndef UTESTS_SIM_AMDGPU_MACHINE_H
#define UTESTS_SIM_AMDGPU_MACHINE_H

#include "utests/sim/machine.h"

// Makes a gfx900 kernel of each piece of assembly, by way of a code object of our own. Each has 256
// bytes of local and 64 of private memory, and starts with the scratch descriptor in s[0:3], the
// address of its arguments in s[4:5], the flat scratch base in s[6:7], the wave's scratch offset in
// s8 and the buffer in s[10:11]. It ends by storing v[2:3] as the work-item's 64-bit word of the
// buffer. With `takes_image`, the second and third arguments are an image and a sampler.
void machine_assemble(struct machine *machine, const char *const *bodies, size_t count,
                      bool takes_image);
// The same for any target and wave size. RDNA3 has no scratch inputs, and its arguments' address
// starts in s[0:1]. There are 16 accumulation registers where the target has any.
void machine_assemble_for(struct machine *machine, const struct target *target,
                          const char *const *bodies, size_t count, bool takes_image);
// Compiles OpenCL C with clang and no library; `id` is the work-item's number.
void machine_compile(struct machine *machine, const char *options, const char *source);

#endif
