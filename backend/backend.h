// From the IR of a whole program to its machine code.
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "ir/ir.h"
#include "object/program.h"

struct backend_options {
  const struct target *target;
  uint32_t simd_width;  // Gen: 8, 16 or 32, or 0 to choose. A kernel's own request comes first.
  uint32_t wave_size;   // RDNA: 32 or 64, or 0 for 32. A kernel's own request comes first.
  uint32_t least_waves; // AMDGPU: bounds on the waves of each SIMD, or 0. So does its attribute.
  uint32_t most_waves;
  uint32_t thread_count;    // 0 for one per processor
  uint32_t checks;          // a set of object_check, for a module that awaits them
  uint64_t disabled_passes; // a set of those in backend/optional_passes.h
  bool keeps_lines;
  bool forces_spills; // allocates in as few registers as can work, to test rare paths
  bool validates;     // checks the IR after each pass, and each allocation
  bool emits_visa;    // set by gen_emit_visa: a kernel's code is its vISA text
};

// Both change the module.
struct object_program *backend_compile(struct context *context, struct ir_module *module,
                                       const struct backend_options *options);
// The kernels' IR as instruction selection gets it.
const char *backend_emit_ir(struct context *context, struct ir_module *module,
                            const struct backend_options *options);

#endif
