// The hardware's rules, applied to a binary without running it.
#ifndef API_INSPECT_H
#define API_INSPECT_H

#include "isa/target.h"
#include "support/context.h"

struct api_check {
  const void *bytes;
  size_t size;
  // Needed for bare machine code. For an AMDGPU file it may say what the file does not: the wave
  // size of code that is no kernel's. NULL and 0 where there is nothing to say.
  const struct target *target;
  uint32_t wave_size;
};

// Logs an error, naming the instruction and the rule, for each breach.
void api_check(struct context *context, const struct api_check *check);

#endif
