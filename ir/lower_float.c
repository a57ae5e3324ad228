// Signs, extremes, rounding and exponents of floats and doubles. What is built carries no fast-math
// flags, as it depends on each operation rounding as written.
#include "ir/lower_expand.h"

#include <math.h>

#define SIGN_BIT UINT32_C(0x80000000)

struct ir_value *ir_top_dword(struct ir_builder *builder, struct ir_value *number) {
  return number->bits == 64 ? HIGH(number) : number;
}

static struct ir_value *with_top_dword(struct ir_builder *builder, struct ir_value *number,
                                       struct ir_value *top) {
  return number->bits == 64 ? PACK(LOW(number), top) : top;
}

struct ir_value *ir_with_sign(struct ir_builder *builder, struct ir_value *magnitude,
                              struct ir_value *dword) {
  struct ir_value *sign = IMMEDIATE(AND, dword, SIGN_BIT);
  return with_top_dword(builder, magnitude, BINARY(OR, ir_top_dword(builder, magnitude), sign));
}

struct ir_value *ir_power_of_two(struct ir_builder *builder, unsigned bits,
                                 struct ir_value *exponent) {
  struct ir_value *top = IMMEDIATE(SHIFT_LEFT, IMMEDIATE(ADD, exponent, ir_exponent_bias(bits)),
                                   ir_fraction_bits(bits) % 32);
  return bits == 64 ? PACK(INTEGER(32, 0), top) : top;
}

static struct ir_value *extreme(struct ir_builder *builder, unsigned relation,
                                const struct ir_value *value) {
  struct ir_value *left = ir_operand(value, 0);
  struct ir_value *right = ir_operand(value, 1);
  struct ir_value *is_left = COMPARE(FLOAT, relation, left, right);
  return SELECT(BINARY(OR, is_left, COMPARE(FLOAT, IR_UNORDERED, right, right)), left, right);
}

// Adding the least number that has no fraction bits rounds the fraction away.
static struct ir_value *round_to_even(struct ir_builder *builder, struct ir_value *number) {
  double whole = ldexp(1, ir_fraction_bits(number->bits));
  struct ir_value *magnitude = UNARY(FLOAT_ABSOLUTE, number);
  struct ir_value *rounded = BINARY(FLOAT_ADD, magnitude, FLOAT(number->bits, whole));
  rounded = BINARY(FLOAT_ADD, rounded, FLOAT(number->bits, -whole));
  rounded = ir_with_sign(builder, rounded, ir_top_dword(builder, number));
  return SELECT(COMPARE(FLOAT, IR_LESS, magnitude, FLOAT(number->bits, whole)), rounded, number);
}

static struct ir_value *round_down(struct ir_builder *builder, struct ir_value *number) {
  struct ir_value *nearest = UNARY(ROUND_TO_EVEN, number);
  struct ir_value *lower = BINARY(FLOAT_ADD, nearest, FLOAT(number->bits, -1));
  return SELECT(COMPARE(FLOAT, IR_GREATER, nearest, number), lower, nearest);
}

// Three normal factors span the whole range. The most extreme comes last, so an earlier product is
// denormal, and rounded, only if the result is zero.
static struct ir_value *scale(struct ir_builder *builder, struct ir_value *number,
                              struct ir_value *exponent) {
  int bias = ir_exponent_bias(number->bits);
  struct ir_value *parts[3];
  for (size_t index = 0; index < ARRAY_LENGTH(parts); index++) {
    exponent = index ? BINARY(SUBTRACT, exponent, parts[index - 1]) : exponent;
    parts[index] = ir_clamp(builder, exponent, 1 - bias, bias);
  }
  for (size_t index = ARRAY_LENGTH(parts); index-- > 0;) {
    number = BINARY(FLOAT_MULTIPLY, number, ir_power_of_two(builder, number->bits, parts[index]));
  }
  return number;
}

static struct ir_value *decompose(struct ir_builder *builder, enum ir_opcode part,
                                  struct ir_value *number) {
  unsigned bits = number->bits;
  int bias = ir_exponent_bias(bits);
  int fraction = ir_fraction_bits(bits);
  uint32_t field_mask = (uint32_t)(2 * bias + 1) << fraction % 32;
  struct ir_value *field = IMMEDIATE(AND, ir_top_dword(builder, number), field_mask);
  struct ir_value *is_tiny = COMPARE(UNSIGNED, IR_EQUAL, field, INTEGER(32, 0));
  struct ir_value *enlarged = BINARY(FLOAT_MULTIPLY, number, FLOAT(bits, ldexp(1, fraction)));
  struct ir_value *normal = SELECT(is_tiny, enlarged, number);
  struct ir_value *top = ir_top_dword(builder, normal);
  // Zero is now the only number with the least exponent; infinity and NaN have the greatest.
  field = IMMEDIATE(AND, top, field_mask);
  struct ir_value *is_ordinary =
      COMPARE(UNSIGNED, IR_LESS, IMMEDIATE(SUBTRACT, field, 1), INTEGER(32, field_mask - 1));
  if (part == IR_MANTISSA) {
    struct ir_value *reduced =
        IMMEDIATE(OR, BINARY(XOR, top, field), (uint32_t)(bias - 1) << fraction % 32);
    return with_top_dword(builder, normal, SELECT(is_ordinary, reduced, top));
  }
  struct ir_value *offset =
      SELECT(is_tiny, INTEGER(32, 1 - bias - fraction), INTEGER(32, 1 - bias));
  struct ir_value *exponent =
      BINARY(ADD, IMMEDIATE(SHIFT_RIGHT_UNSIGNED, field, fraction % 32), offset);
  return SELECT(is_ordinary, exponent, INTEGER(32, 0));
}

struct ir_value *ir_expand_float(struct ir_builder *builder, const struct ir_value *value) {
  struct ir_value *number = ir_operand(value, 0);
  switch (value->opcode) {
  case IR_FLOAT_NEGATE:
    return with_top_dword(builder, number, IMMEDIATE(XOR, ir_top_dword(builder, number), SIGN_BIT));
  case IR_FLOAT_ABSOLUTE:
    return with_top_dword(builder, number,
                          IMMEDIATE(AND, ir_top_dword(builder, number), ~SIGN_BIT));
  case IR_FLOAT_MINIMUM:
    return extreme(builder, IR_LESS, value);
  case IR_FLOAT_MAXIMUM:
    return extreme(builder, IR_GREATER, value);
  case IR_ROUND_TO_EVEN:
    return round_to_even(builder, number);
  case IR_ROUND_DOWN:
    return round_down(builder, number);
  case IR_ROUND_UP:
    return UNARY(FLOAT_NEGATE, UNARY(ROUND_DOWN, UNARY(FLOAT_NEGATE, number)));
  case IR_ROUND_TO_ZERO: {
    struct ir_value *magnitude = UNARY(ROUND_DOWN, UNARY(FLOAT_ABSOLUTE, number));
    return ir_with_sign(builder, magnitude, ir_top_dword(builder, number));
  }
  case IR_SCALE:
    return scale(builder, number, ir_operand(value, 1));
  case IR_MANTISSA:
  case IR_EXPONENT:
    return decompose(builder, value->opcode, number);
  case IR_ESTIMATE_EXP2:
  case IR_ESTIMATE_LOG2:
  case IR_ESTIMATE_SINE:
  case IR_ESTIMATE_COSINE:
    return value->bits == 64 ? ir_estimate_in_float(builder, value->opcode, number) : NULL;
  default:
    return NULL;
  }
}

struct ir_value *ir_estimate_in_float(struct ir_builder *builder, enum ir_opcode opcode,
                                      struct ir_value *number) {
  if (number->bits == 32 || ir_is_native(builder->function, opcode, 64)) {
    return ir_unary(builder, opcode, number);
  }
  return CONVERT(FLOAT_CONVERT, 64, ir_unary(builder, opcode, CONVERT(FLOAT_CONVERT, 32, number)));
}
