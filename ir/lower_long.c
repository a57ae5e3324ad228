// 64-bit integers as two 32-bit halves. Each result is a `pack`, which its lowered users see
// through, so a 64-bit value is left only where memory, a phi or a native operation needs one.
#include "ir/lower_expand.h"
#include "ir/simplify.h"

struct halves {
  struct ir_value *low;
  struct ir_value *high;
};

static struct halves split(struct ir_builder *builder, struct ir_value *value) {
  struct ir_value *low = LOW(value);
  return (struct halves){.low = low, .high = HIGH(value)};
}

static struct ir_value *is_below(struct ir_builder *builder, struct ir_value *left,
                                 struct ir_value *right) {
  return CONVERT(ZERO_EXTEND, 32, COMPARE(UNSIGNED, IR_LESS, left, right));
}

static bool is_extended_dword(const struct ir_value *value) {
  return (value->opcode == IR_SIGN_EXTEND && value->operands[0]->bits <= 32) ||
         (ir_is_constant(value) &&
          (uint64_t)sign_extend(value->attributes.constant, 32) == value->attributes.constant);
}

static struct ir_value *multiply(struct ir_builder *builder, const struct ir_value *value,
                                 struct halves left, struct halves right) {
  if (is_extended_dword(ir_operand(value, 0)) && is_extended_dword(ir_operand(value, 1))) {
    return BINARY(MULTIPLY_WIDE_SIGNED, left.low, right.low);
  }
  struct halves product = split(builder, BINARY(MULTIPLY_WIDE_UNSIGNED, left.low, right.low));
  product.high = BINARY(ADD, product.high, BINARY(MULTIPLY, left.low, right.high));
  product.high = BINARY(ADD, product.high, BINARY(MULTIPLY, left.high, right.low));
  return PACK(product.low, product.high);
}

// left * right + addend, which always fits 64 bits.
static struct ir_value *multiply_add(struct ir_builder *builder, struct ir_value *left,
                                     struct ir_value *right, struct ir_value *addend) {
  struct ir_value *product = BINARY(MULTIPLY_WIDE_UNSIGNED, left, right);
  return BINARY(ADD, product, CONVERT(ZERO_EXTEND, 64, addend));
}

static struct ir_value *multiply_high(struct ir_builder *builder, struct halves left,
                                      struct halves right) {
  struct ir_value *carry = BINARY(MULTIPLY_HIGH_UNSIGNED, left.low, right.low);
  struct halves first = split(builder, multiply_add(builder, left.high, right.low, carry));
  struct ir_value *second = multiply_add(builder, left.low, right.high, first.low);
  struct ir_value *top = multiply_add(builder, left.high, right.high, first.high);
  return BINARY(ADD, top, CONVERT(ZERO_EXTEND, 64, HIGH(second)));
}

// Whether a shift moves bits by a whole half or more. The 32-bit shifts take the rest of the count.
static struct ir_value *crosses_halves(struct ir_builder *builder, struct ir_value *count) {
  return COMPARE(UNSIGNED, IR_NOT_EQUAL, IMMEDIATE(AND, count, 32), INTEGER(32, 0));
}

static struct ir_value *shift_left(struct ir_builder *builder, struct halves source,
                                   struct ir_value *count) {
  struct ir_value *low = BINARY(SHIFT_LEFT, source.low, count);
  struct ir_value *high;
  if (ir_is_constant(count) && count->attributes.constant % 32 != 0) {
    high = FUNNEL(source.high, source.low, INTEGER(32, -count->attributes.constant % 32));
  } else {
    struct ir_value *halved = IMMEDIATE(SHIFT_RIGHT_UNSIGNED, source.low, 1);
    struct ir_value *carried = BINARY(SHIFT_RIGHT_UNSIGNED, halved, UNARY(NOT, count));
    high = BINARY(OR, BINARY(SHIFT_LEFT, source.high, count), carried);
  }
  struct ir_value *crosses = crosses_halves(builder, count);
  high = SELECT(crosses, low, high);
  return PACK(SELECT(crosses, INTEGER(32, 0), low), high);
}

static struct ir_value *shift_right(struct ir_builder *builder, enum ir_opcode opcode,
                                    struct halves source, struct ir_value *count) {
  struct ir_value *low = FUNNEL(source.high, source.low, count);
  struct ir_value *high = ir_binary(builder, opcode, source.high, count);
  struct ir_value *fill =
      opcode == IR_SHIFT_RIGHT_SIGNED ? ir_sign_mask(builder, source.high) : INTEGER(32, 0);
  struct ir_value *crosses = crosses_halves(builder, count);
  low = SELECT(crosses, high, low);
  return PACK(low, SELECT(crosses, fill, high));
}

static struct ir_value *funnel(struct ir_builder *builder, struct halves upper, struct halves lower,
                               struct ir_value *count) {
  struct ir_value *crosses = crosses_halves(builder, count);
  struct ir_value *bottom = SELECT(crosses, lower.high, lower.low);
  struct ir_value *middle = SELECT(crosses, upper.low, lower.high);
  struct ir_value *top = SELECT(crosses, upper.high, upper.low);
  struct ir_value *low = FUNNEL(middle, bottom, count);
  return PACK(low, FUNNEL(top, middle, count));
}

// Counts from the `near` half, and goes on into the `far` one if that is all zeros.
static struct ir_value *count_zeros(struct ir_builder *builder, enum ir_opcode opcode,
                                    struct ir_value *near, struct ir_value *far) {
  struct ir_value *is_empty = COMPARE(UNSIGNED, IR_EQUAL, near, INTEGER(32, 0));
  struct ir_value *count = ir_unary(builder, opcode, SELECT(is_empty, far, near));
  return CONVERT(ZERO_EXTEND, 64, SELECT(is_empty, IMMEDIATE(ADD, count, 32), count));
}

static struct ir_value *compare(struct ir_builder *builder, const struct ir_value *value,
                                struct halves left, struct halves right) {
  unsigned relation = value->attributes.index;
  struct ir_value *result = COMPARE(UNSIGNED, relation, left.low, right.low);
  if (relation != IR_NOT_EQUAL) {
    result = BINARY(AND, result, COMPARE(UNSIGNED, IR_EQUAL, left.high, right.high));
  }
  if (relation == IR_EQUAL) {
    return result;
  }
  return BINARY(OR, result,
                ir_compare(builder, value->opcode, relation & ~IR_EQUAL, left.high, right.high));
}

static struct ir_value *expand_unary(struct ir_builder *builder, const struct ir_value *value) {
  enum ir_opcode opcode = value->opcode;
  struct halves source = split(builder, ir_operand(value, 0));
  switch (opcode) {
  case IR_SHIFT_LEFT:
    return shift_left(builder, source, ir_operand(value, 1));
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
    return shift_right(builder, opcode, source, ir_operand(value, 1));
  case IR_COUNT_LEADING_ZEROS:
    return count_zeros(builder, opcode, source.high, source.low);
  case IR_COUNT_TRAILING_ZEROS:
    return count_zeros(builder, opcode, source.low, source.high);
  default:
    break;
  }
  struct ir_value *low = ir_unary(builder, opcode, source.low);
  struct ir_value *high = ir_unary(builder, opcode, source.high);
  if (opcode == IR_COUNT_ONES) {
    return CONVERT(ZERO_EXTEND, 64, BINARY(ADD, low, high));
  }
  return opcode == IR_NOT ? PACK(low, high) : PACK(high, low);
}

static struct ir_value *expand_binary(struct ir_builder *builder, const struct ir_value *value) {
  struct halves left = split(builder, ir_operand(value, 0));
  struct halves right = split(builder, ir_operand(value, 1));
  switch (value->opcode) {
  case IR_MULTIPLY:
    return multiply(builder, value, left, right);
  case IR_MULTIPLY_HIGH_UNSIGNED:
    return multiply_high(builder, left, right);
  case IR_FUNNEL_SHIFT_RIGHT:
    return funnel(builder, left, right, ir_operand(value, 2));
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
    return compare(builder, value, left, right);
  default:
    break;
  }
  struct ir_value *low = ir_binary(builder, value->opcode, left.low, right.low);
  struct ir_value *high = ir_binary(builder, value->opcode, left.high, right.high);
  if (value->opcode == IR_ADD) {
    high = BINARY(ADD, high, is_below(builder, low, right.low));
  } else if (value->opcode == IR_SUBTRACT) {
    high = BINARY(SUBTRACT, high, is_below(builder, left.low, right.low));
  }
  return PACK(low, high);
}

static struct ir_value *funnel_whole(struct ir_builder *builder, const struct ir_value *value) {
  const struct ir_value *count = ir_operand(value, 2);
  if (!ir_keeps_long_shifts(builder->function) || !ir_is_constant(count) ||
      count->attributes.constant % 32 == 0) {
    return expand_binary(builder, value);
  }
  unsigned distance = count->attributes.constant % 64;
  struct ir_value *kept = IMMEDIATE(SHIFT_RIGHT_UNSIGNED, ir_operand(value, 1), distance);
  return BINARY(OR, kept, IMMEDIATE(SHIFT_LEFT, ir_operand(value, 0), 64 - distance));
}

struct ir_value *ir_expand_long(struct ir_builder *builder, const struct ir_value *value) {
  if (ir_listed_bits(value) != 64) {
    return NULL;
  }
  switch (value->opcode) {
  case IR_NOT:
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
  case IR_COUNT_LEADING_ZEROS:
  case IR_COUNT_TRAILING_ZEROS:
  case IR_COUNT_ONES:
  case IR_REVERSE_BITS:
  case IR_REVERSE_BYTES:
    return expand_unary(builder, value);
  case IR_FUNNEL_SHIFT_RIGHT:
    return funnel_whole(builder, value);
  case IR_ADD:
  case IR_SUBTRACT:
  case IR_MULTIPLY:
  case IR_MULTIPLY_HIGH_UNSIGNED:
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
    return expand_binary(builder, value);
  default:
    return NULL;
  }
}
