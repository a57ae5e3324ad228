// Conversions that are not between a 32-bit integer and a float, or a float and its neighbours.
// Where one takes two steps, the first keeps whatever it drops as a sticky lowest bit, so that only
// the second rounds.
#include "ir/lower_expand.h"

struct ir_value *ir_round_sum_to_half(struct ir_builder *builder, struct ir_value *sum,
                                      struct ir_value *error) {
  // An infinite sum has a NaN or infinite error, and rounds to infinity either way.
  struct ir_value *is_inexact = COMPARE(FLOAT, IR_NOT_EQUAL, error, FLOAT(error->bits, 0));
  struct ir_value *overshoot =
      ir_sign_mask(builder, BINARY(XOR, sum, ir_top_dword(builder, error)));
  struct ir_value *odd = IMMEDIATE(OR, BINARY(ADD, sum, overshoot), 1);
  return CONVERT(FLOAT_CONVERT, 16, SELECT(is_inexact, odd, sum));
}

static struct ir_value *convert_float(struct ir_builder *builder, struct ir_value *source) {
  struct ir_value *single = CONVERT(FLOAT_CONVERT, 32, source);
  struct ir_value *widened = CONVERT(FLOAT_CONVERT, 64, single);
  if (source->bits == 16) {
    return widened;
  }
  return ir_round_sum_to_half(builder, single,
                              BINARY(FLOAT_ADD, source, UNARY(FLOAT_NEGATE, widened)));
}

// Takes the 32 bits from the first one of the upper half, or the lower half if there is none.
static struct ir_value *unsigned_long_to_float(struct ir_builder *builder,
                                               struct ir_value *source) {
  struct ir_value *zeros = UNARY(COUNT_LEADING_ZEROS, HIGH(source));
  struct ir_value *normalized = BINARY(SHIFT_LEFT, source, zeros);
  struct ir_value *sticky = IMMEDIATE(MINIMUM_UNSIGNED, LOW(normalized), 1);
  struct ir_value *top = CONVERT(UNSIGNED_TO_FLOAT, 32, BINARY(OR, HIGH(normalized), sticky));
  struct ir_value *exponent = BINARY(SUBTRACT, INTEGER(32, 32), zeros);
  return BINARY(FLOAT_MULTIPLY, top, ir_power_of_two(builder, 32, exponent));
}

static struct ir_value *integer_to_float(struct ir_builder *builder, enum ir_opcode opcode,
                                         unsigned bits, struct ir_value *source) {
  bool is_signed = opcode == IR_SIGNED_TO_FLOAT;
  if (bits == 16) {
    // An integer that a float cannot hold is infinite as a half.
    return CONVERT(FLOAT_CONVERT, 16, ir_convert(builder, opcode, 32, source));
  }
  if (source->bits < 32) {
    source = ir_convert(builder, is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, 32, source);
    return ir_convert(builder, opcode, bits, source);
  }
  if (source->bits == 32) {
    return NULL;
  }
  if (bits == 64) {
    struct ir_value *low = CONVERT(UNSIGNED_TO_FLOAT, 64, LOW(source));
    return FUSED(ir_convert(builder, opcode, 64, HIGH(source)), FLOAT(64, 0x1p32), low);
  }
  if (!is_signed) {
    return unsigned_long_to_float(builder, source);
  }
  struct ir_value *magnitude = CONVERT(UNSIGNED_TO_FLOAT, 32, UNARY(ABSOLUTE, source));
  return ir_with_sign(builder, magnitude, HIGH(source));
}

static struct ir_value *float_to_integer(struct ir_builder *builder, enum ir_opcode opcode,
                                         unsigned bits, struct ir_value *source) {
  if (source->bits == 16) {
    return ir_convert(builder, opcode, bits, CONVERT(FLOAT_CONVERT, 32, source));
  }
  if (bits <= 32) {
    return bits < 32 ? CONVERT(TRUNCATE, bits, ir_convert(builder, opcode, 32, source)) : NULL;
  }
  if (opcode == IR_FLOAT_TO_SIGNED) {
    struct ir_value *magnitude = CONVERT(FLOAT_TO_UNSIGNED, 64, UNARY(FLOAT_ABSOLUTE, source));
    struct ir_value *sign = ir_sign_mask(builder, ir_top_dword(builder, source));
    return ir_apply_sign_mask(builder, magnitude, PACK(sign, sign));
  }
  // The upper half has no more digits than the source, so converting it back is exact.
  struct ir_value *high =
      CONVERT(FLOAT_TO_UNSIGNED, 32, BINARY(FLOAT_MULTIPLY, source, FLOAT(source->bits, 0x1p-32)));
  struct ir_value *rest =
      FUSED(CONVERT(UNSIGNED_TO_FLOAT, source->bits, high), FLOAT(source->bits, -0x1p32), source);
  return PACK(CONVERT(FLOAT_TO_UNSIGNED, 32, rest), high);
}

struct ir_value *ir_expand_conversion(struct ir_builder *builder, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_FLOAT_CONVERT:
    return convert_float(builder, ir_operand(value, 0));
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
    return integer_to_float(builder, value->opcode, value->bits, ir_operand(value, 0));
  case IR_FLOAT_TO_SIGNED:
  case IR_FLOAT_TO_UNSIGNED:
    return float_to_integer(builder, value->opcode, value->bits, ir_operand(value, 0));
  default:
    return NULL;
  }
}
