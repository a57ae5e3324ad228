// Exact evaluation of operations on constants.
#ifndef IR_FOLD_H
#define IR_FOLD_H

#include "ir/ir.h"

enum { IR_MOST_FOLDED_OPERANDS = 3 };

// Evaluates `value` as if its operands held `operands`, each zero above its width. It reads only
// the widths of the real operands. Returns false for an operation that is not arithmetic.
// Where the IR allows some value, this picks one; an estimate is evaluated to full precision.
bool ir_fold(const struct ir_value *value, const uint64_t *operands, uint64_t *result);

// A 16-bit, 32-bit or 64-bit float's value, and the nearest such float to a number.
double ir_decode_float(unsigned bits, uint64_t pattern);
uint64_t ir_encode_float(unsigned bits, long double number);

#endif
