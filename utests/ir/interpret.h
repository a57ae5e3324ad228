// Runs a function for one work-item, on ir/fold.h. A fault fails the test.
#ifndef UTESTS_IR_INTERPRET_H
#define UTESTS_IR_INTERPRET_H

#include "ir/ir.h"

enum { INTERPRETER_MEMORY_SIZE = 4096, INTERPRETER_MOST_VALUES = 16 };

enum estimate_error { ESTIMATES_EXACT, ESTIMATES_LOW, ESTIMATES_HIGH };

// An address is an offset into its space's memory, where global and constant are one. Objects are
// placed from the top down. A generic address has the tags of ir/lower.h.
struct interpreter {
  uint64_t parameters[INTERPRETER_MOST_VALUES]; // a kernel's pieces are cut from these
  uint64_t results[INTERPRETER_MOST_VALUES];
  uint32_t work_item[IR_OPCODE_COUNT][3]; // by the operation that reads it, and dimension
  // Unless exact, estimates flush denormals and are as far off as the vendors' manuals allow.
  enum estimate_error estimates;
  uint64_t executed; // instructions, added up over runs
  uint8_t memory[IR_SPACE_GENERIC][INTERPRETER_MEMORY_SIZE];
};

void interpret(struct interpreter *interpreter, const struct ir_function *function);

#endif
