// 8-bit and 16-bit integers computed in 32 bits, and halves computed in float. A float has over
// twice a half's precision, so rounding a sum, product, quotient or root twice does no harm.
#include "ir/lower_expand.h"

struct ir_value *ir_widen(struct ir_builder *builder, struct ir_value *narrow) {
  if (narrow->opcode == IR_TRUNCATE) {
    return ir_resize(builder, IR_ZERO_EXTEND, 32, ir_operand(narrow, 0));
  }
  // Small negative constants stay small, which instructions encode best.
  return ir_resize(builder, ir_is_constant(narrow) ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, 32, narrow);
}

static struct ir_value *extend_operand(struct ir_builder *builder, const struct ir_value *value,
                                       uint32_t index) {
  struct ir_value *operand = ir_operand(value, index);
  switch (value->opcode) {
  case IR_MULTIPLY_HIGH_SIGNED:
  case IR_ADD_SATURATE_SIGNED:
  case IR_SUBTRACT_SATURATE_SIGNED:
  case IR_MINIMUM_SIGNED:
  case IR_MAXIMUM_SIGNED:
  case IR_ABSOLUTE:
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_COMPARE_SIGNED:
    return ir_resize(builder, IR_SIGN_EXTEND, 32, operand);
  case IR_ADD:
  case IR_SUBTRACT:
  case IR_MULTIPLY:
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_NOT:
  case IR_SHIFT_LEFT:
  case IR_COUNT_TRAILING_ZEROS:
  case IR_REVERSE_BITS:
  case IR_REVERSE_BYTES:
    return operand->bits == 32 ? operand : ir_widen(builder, operand);
  default:
    return ir_resize(builder, IR_ZERO_EXTEND, 32, operand);
  }
}

static struct ir_value *compute_wide(struct ir_builder *builder, const struct ir_value *value) {
  unsigned bits = value->operands[0]->bits;
  int most = (int)low_bits(bits - 1);
  struct ir_value *left = extend_operand(builder, value, 0);
  struct ir_value *right = value->operand_count > 1 ? extend_operand(builder, value, 1) : NULL;
  switch (value->opcode) {
  case IR_MULTIPLY_HIGH_SIGNED:
  case IR_MULTIPLY_HIGH_UNSIGNED:
    return IMMEDIATE(SHIFT_RIGHT_UNSIGNED, BINARY(MULTIPLY, left, right), bits);
  case IR_ADD_SATURATE_SIGNED:
    return ir_clamp(builder, BINARY(ADD, left, right), -most - 1, most);
  case IR_SUBTRACT_SATURATE_SIGNED:
    return ir_clamp(builder, BINARY(SUBTRACT, left, right), -most - 1, most);
  case IR_ADD_SATURATE_UNSIGNED:
    return IMMEDIATE(MINIMUM_UNSIGNED, BINARY(ADD, left, right), low_bits(bits));
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
    return ir_binary(builder, value->opcode, left, IMMEDIATE(AND, right, bits - 1));
  case IR_FUNNEL_SHIFT_RIGHT: {
    struct ir_value *both = BINARY(OR, IMMEDIATE(SHIFT_LEFT, left, bits), right);
    return BINARY(SHIFT_RIGHT_UNSIGNED, both, IMMEDIATE(AND, ir_operand(value, 2), bits - 1));
  }
  case IR_COUNT_LEADING_ZEROS:
    return IMMEDIATE(SUBTRACT, UNARY(COUNT_LEADING_ZEROS, left), 32 - bits);
  case IR_COUNT_TRAILING_ZEROS:
    return UNARY(COUNT_TRAILING_ZEROS, IMMEDIATE(OR, left, 1U << bits));
  case IR_REVERSE_BITS:
  case IR_REVERSE_BYTES:
    return IMMEDIATE(SHIFT_RIGHT_UNSIGNED, ir_unary(builder, value->opcode, left), 32 - bits);
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
    return ir_compare(builder, value->opcode, value->attributes.index, left, right);
  default:
    return right ? ir_binary(builder, value->opcode, left, right)
                 : ir_unary(builder, value->opcode, left);
  }
}

// The product is exact in float, and Knuth's two-sum gives what the addition loses.
static struct ir_value *fuse_halves(struct ir_builder *builder, struct ir_value **operands) {
  struct ir_value *product = BINARY(FLOAT_MULTIPLY, operands[0], operands[1]);
  struct ir_value *sum = BINARY(FLOAT_ADD, product, operands[2]);
  struct ir_value *addend_part = BINARY(FLOAT_ADD, sum, UNARY(FLOAT_NEGATE, product));
  struct ir_value *product_part = BINARY(FLOAT_ADD, sum, UNARY(FLOAT_NEGATE, addend_part));
  struct ir_value *addend_error = BINARY(FLOAT_ADD, operands[2], UNARY(FLOAT_NEGATE, addend_part));
  struct ir_value *product_error = BINARY(FLOAT_ADD, product, UNARY(FLOAT_NEGATE, product_part));
  return ir_round_sum_to_half(builder, sum, BINARY(FLOAT_ADD, addend_error, product_error));
}

static struct ir_value *compute_in_float(struct ir_builder *builder, const struct ir_value *value) {
  if (value->opcode == IR_FLOAT_NEGATE) {
    return IMMEDIATE(XOR, ir_operand(value, 0), 0x8000);
  }
  if (value->opcode == IR_FLOAT_ABSOLUTE) {
    return IMMEDIATE(AND, ir_operand(value, 0), 0x7fff);
  }
  struct ir_value *operands[3] = {0};
  for (uint32_t index = 0; index < value->operand_count; index++) {
    struct ir_value *operand = ir_operand(value, index);
    operands[index] = operand->bits == 16 ? CONVERT(FLOAT_CONVERT, 32, operand) : operand;
  }
  if (value->opcode == IR_FUSED_MULTIPLY_ADD) {
    return fuse_halves(builder, operands);
  }
  // Every half is a normal float far from the ends of the range, so estimates need no scaling.
  struct ir_value *result = ir_build(
      builder, &(struct ir_value){
                   .opcode = value->opcode,
                   .bits = value->bits == 16 ? 32 : value->bits,
                   .flags = value->flags | (value->flags & IR_RELAXED ? IR_APPROXIMATE : 0),
                   .attributes = value->attributes,
                   .operands = operands,
                   .operand_count = value->operand_count,
               });
  return value->bits == 16 ? CONVERT(FLOAT_CONVERT, 16, result) : result;
}

struct ir_value *ir_expand_narrow(struct ir_builder *builder, const struct ir_value *value) {
  if (ir_listed_bits(value) >= 32) {
    return NULL;
  }
  if (ir_has_property(value, IR_FLOAT) || value->opcode == IR_SCALE) {
    return compute_in_float(builder, value);
  }
  return ir_resize(builder, IR_ZERO_EXTEND, value->bits, compute_wide(builder, value));
}
