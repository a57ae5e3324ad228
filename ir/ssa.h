// SSA construction, for any pass that finds it easier to assign to variables.
#ifndef IR_SSA_H
#define IR_SSA_H

#include "ir/builder.h"

static inline uint32_t ir_add_variable(struct ir_function *function) {
  return function->variable_count++;
}

// Every read and write of a variable has the same width.
struct ir_value *ir_read_variable(struct ir_builder *builder, uint32_t variable, unsigned bits);
void ir_write_variable(struct ir_builder *builder, uint32_t variable, struct ir_value *value);

// Replaces all variables by values, with phis only where they are needed. A read before any write
// is `undefined`. The control-flow analysis must be up to date, and stays so.
void ir_build_ssa(struct ir_function *function);

#endif
