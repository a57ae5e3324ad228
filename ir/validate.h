// Checks that a function keeps the rules of ir/ir.h and ir/opcodes.h. It changes nothing and trusts
// no analysis. A breach is an internal error that names `pass`, the last one to have run.
#ifndef IR_VALIDATE_H
#define IR_VALIDATE_H

#include "ir/ir.h"

void ir_validate(const struct ir_function *function, const char *pass);
// Also requires that the target's selector takes every instruction.
void ir_validate_lowered(const struct ir_function *function, const char *pass);

#endif
