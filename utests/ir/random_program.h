// Seeded programs in the style of Clang's output, with every variable in memory and nothing
// simplified. They are well defined, so any pass must keep what they write.
#ifndef UTESTS_IR_RANDOM_PROGRAM_H
#define UTESTS_IR_RANDOM_PROGRAM_H

#include "ir/ir.h"

enum program_shape {
  ONLY_EXPRESSIONS, // one block with no private memory
  WHOLE_PROGRAM,    // branches, loops, jumps out of them, arrays and calls
};

// Gives the kernel, which is the last function of a new module.
struct ir_function *random_program(struct context *context, uint64_t seed, enum program_shape shape,
                                   const struct ir_capabilities *capabilities);
// Runs the kernel on seeded inputs, and gives a hash of its buffers.
uint64_t run_random_program(const struct ir_function *kernel, uint64_t seed);

#endif
