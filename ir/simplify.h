// Constant folding and algebraic rewriting of one instruction.
#ifndef IR_SIMPLIFY_H
#define IR_SIMPLIFY_H

#include "ir/builder.h"

// A simpler value that equals `model`, built at the cursor, or NULL if there is none. `model` may
// be an instruction or a builder's model. A rewrite brings in no operation or width that lowering
// would have to remove, unless `model` is such itself or the function `awaits_lowering`, so the
// two never undo each other.
struct ir_value *ir_simplify(struct ir_builder *builder, const struct ir_value *model);

// Whether 64-bit shifts had better stay whole by now: the target has them, and has no funnel shift
// that would make up for moving the halves apart and together.
bool ir_keeps_long_shifts(const struct ir_function *function);

// If `value` extends 32 bits, the wrap flag with which arithmetic under it gives the same at 64
// bits. Otherwise 0.
static inline unsigned ir_flag_under(const struct ir_value *value) {
  unsigned flag = value->opcode == IR_SIGN_EXTEND   ? IR_NO_SIGNED_WRAP
                  : value->opcode == IR_ZERO_EXTEND ? IR_NO_UNSIGNED_WRAP
                                                    : 0;
  return flag && value->operands[0]->bits == 32 ? flag : 0;
}

// The extension that goes with such a flag.
static inline enum ir_opcode ir_extension_for(unsigned flag) {
  return flag == IR_NO_SIGNED_WRAP ? IR_SIGN_EXTEND : IR_ZERO_EXTEND;
}

// A constant's value under such an extension.
static inline uint64_t ir_widen_constant(const struct ir_value *constant, unsigned flag) {
  uint64_t number = constant->attributes.constant;
  return flag == IR_NO_SIGNED_WRAP ? (uint64_t)sign_extend(number, constant->bits) : number;
}

#endif
