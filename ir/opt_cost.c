#include "ir/opt_passes.h"

enum { DIVISION_COST = 24, CONSTANT_DIVISION_COST = 4, ESTIMATE_COST = 4, MULTIPLICATION_COST = 3 };

unsigned ir_cost(const struct ir_value *value) {
  unsigned words = value->bits == 64 ? 2 : 1;
  switch (value->opcode) {
  case IR_PARAMETER:
  case IR_OBJECT_ADDRESS:
  case IR_TRUNCATE:
  case IR_PACK:
  case IR_HIGH_HALF:
  case IR_FLOAT_NEGATE:
  case IR_FLOAT_ABSOLUTE:
  case IR_EXTRACT:
  case IR_PHI:
  case IR_JUMP:
    return 0;
  case IR_DIVIDE_SIGNED:
  case IR_DIVIDE_UNSIGNED:
  case IR_REMAINDER_SIGNED:
  case IR_REMAINDER_UNSIGNED:
    return words * words *
           (ir_is_constant(ir_operand(value, 1)) ? CONSTANT_DIVISION_COST : DIVISION_COST);
  case IR_FLOAT_DIVIDE:
  case IR_SQUARE_ROOT:
    return value->flags & IR_APPROXIMATE ? ESTIMATE_COST : words * DIVISION_COST / 2;
  case IR_MULTIPLY:
  case IR_MULTIPLY_HIGH_SIGNED:
  case IR_MULTIPLY_HIGH_UNSIGNED:
    return words * MULTIPLICATION_COST;
  default: {
    bool is_estimate =
        value->opcode >= IR_ESTIMATE_RECIPROCAL && value->opcode <= IR_ESTIMATE_COSINE;
    return is_estimate ? ESTIMATE_COST : words;
  }
  }
}
