#ifndef BACKEND_GEN_CAPABILITIES_H
#define BACKEND_GEN_CAPABILITIES_H

#include "ir/capabilities.h"
#include "isa/target.h"

enum {
  // As Intel's compiler has them.
  GEN_ARGUMENT_REGISTERS = 12,
  GEN_RESULT_REGISTERS = 8,
  GEN_LARGEST_SPILL_SIZE = 128 << 10, // the reach of a scratch message's offset
  GEN_LARGEST_SCRATCH_SIZE = 2 << 20,
};

void gen_describe(const struct target *target, struct ir_capabilities *capabilities);

#endif
