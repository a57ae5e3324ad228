// Evaluates an OpenCL C expression on many arguments, on a target's simulator.
#ifndef UTESTS_STDLIB_EVALUATE_H
#define UTESTS_STDLIB_EVALUATE_H

#include "isa/target.h"
#include "support/context.h"

// Each value is the low bits of its field.
struct sample {
  uint64_t arguments[3];
  uint64_t result;
};

// `body` runs once for each sample. In it, ARGUMENT(type, index) and RESULT(type)
// name its fields. `count` is a multiple of 64. Any failure fails the test.
void evaluate(const struct target *target, const char *body, struct sample *samples,
              uint32_t count);

#endif
