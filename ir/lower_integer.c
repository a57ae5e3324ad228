// Integer operations in terms of simpler ones of the same width. Those that ir/lower_long.c splits
// into halves come here only at 32 bits.
#include "ir/lower_expand.h"

struct ir_value *ir_sign_mask(struct ir_builder *builder, struct ir_value *integer) {
  struct ir_value *mask = IMMEDIATE(SHIFT_RIGHT_SIGNED, ir_top_dword(builder, integer), 31);
  return integer->bits == 64 ? PACK(mask, mask) : mask;
}

struct ir_value *ir_apply_sign_mask(struct ir_builder *builder, struct ir_value *integer,
                                    struct ir_value *mask) {
  return BINARY(SUBTRACT, BINARY(XOR, integer, mask), mask);
}

struct ir_value *ir_clamp(struct ir_builder *builder, struct ir_value *integer, int least,
                          int most) {
  return IMMEDIATE(MINIMUM_SIGNED, IMMEDIATE(MAXIMUM_SIGNED, integer, least), most);
}

static struct ir_value *multiply_high_in_pieces(struct ir_builder *builder, struct ir_value *left,
                                                struct ir_value *right) {
  struct ir_value *left_low = IMMEDIATE(AND, left, 0xffff);
  struct ir_value *left_high = IMMEDIATE(SHIFT_RIGHT_UNSIGNED, left, 16);
  struct ir_value *right_low = IMMEDIATE(AND, right, 0xffff);
  struct ir_value *right_high = IMMEDIATE(SHIFT_RIGHT_UNSIGNED, right, 16);
  struct ir_value *first =
      IMMEDIATE(SHIFT_RIGHT_UNSIGNED, BINARY(MULTIPLY, left_low, right_low), 16);
  first = BINARY(ADD, first, BINARY(MULTIPLY, left_high, right_low));
  struct ir_value *second = BINARY(MULTIPLY, left_low, right_high);
  second = BINARY(ADD, second, IMMEDIATE(AND, first, 0xffff));
  struct ir_value *top = BINARY(MULTIPLY, left_high, right_high);
  top = BINARY(ADD, top, IMMEDIATE(SHIFT_RIGHT_UNSIGNED, first, 16));
  return BINARY(ADD, top, IMMEDIATE(SHIFT_RIGHT_UNSIGNED, second, 16));
}

static struct ir_value *multiply_high(struct ir_builder *builder, enum ir_opcode opcode,
                                      struct ir_value *left, struct ir_value *right) {
  bool is_signed = opcode == IR_MULTIPLY_HIGH_SIGNED;
  enum ir_opcode wide = is_signed ? IR_MULTIPLY_WIDE_SIGNED : IR_MULTIPLY_WIDE_UNSIGNED;
  if (left->bits == 32 && ir_is_native(builder->function, wide, 32 | 64)) {
    return HIGH(ir_binary(builder, wide, left, right));
  }
  if (!is_signed) {
    return multiply_high_in_pieces(builder, left, right);
  }
  // Read as unsigned, a negative factor adds the other one to the high half.
  struct ir_value *high = BINARY(MULTIPLY_HIGH_UNSIGNED, left, right);
  high = BINARY(SUBTRACT, high, BINARY(AND, ir_sign_mask(builder, left), right));
  return BINARY(SUBTRACT, high, BINARY(AND, ir_sign_mask(builder, right), left));
}

static struct ir_value *multiply_wide(struct ir_builder *builder, bool is_signed,
                                      struct ir_value *left, struct ir_value *right) {
  struct ir_value *low = BINARY(MULTIPLY, left, right);
  return PACK(low, is_signed ? BINARY(MULTIPLY_HIGH_SIGNED, left, right)
                             : BINARY(MULTIPLY_HIGH_UNSIGNED, left, right));
}

// An overflow gives a result whose sign differs from the left operand's, when the right one
// pulls the same way as the left.
static struct ir_value *saturate_signed(struct ir_builder *builder, enum ir_opcode opcode,
                                        struct ir_value *left, struct ir_value *right) {
  struct ir_value *result = ir_binary(builder, opcode, left, right);
  struct ir_value *left_top = ir_top_dword(builder, left);
  struct ir_value *result_top = ir_top_dword(builder, result);
  struct ir_value *pull =
      BINARY(XOR, opcode == IR_ADD ? result_top : left_top, ir_top_dword(builder, right));
  struct ir_value *signs = BINARY(AND, pull, BINARY(XOR, left_top, result_top));
  struct ir_value *limit = IMMEDIATE(XOR, ir_sign_mask(builder, left), low_bits(left->bits - 1));
  return SELECT(COMPARE(SIGNED, IR_LESS, signs, INTEGER(32, 0)), limit, result);
}

static struct ir_value *funnel(struct ir_builder *builder, struct ir_value *high,
                               struct ir_value *low, struct ir_value *count) {
  struct ir_value *kept = BINARY(SHIFT_RIGHT_UNSIGNED, low, count);
  if (!ir_is_constant(count)) {
    // In two steps, as a shift by 32 would be one by 0.
    struct ir_value *doubled = IMMEDIATE(SHIFT_LEFT, high, 1);
    return BINARY(OR, kept, BINARY(SHIFT_LEFT, doubled, UNARY(NOT, count)));
  }
  unsigned distance = count->attributes.constant % 32;
  return distance ? BINARY(OR, kept, IMMEDIATE(SHIFT_LEFT, high, 32 - distance)) : low;
}

// The fields under `mask`, and those `distance` bits above them moved down.
static void separate_fields(struct ir_builder *builder, struct ir_value *source, unsigned distance,
                            struct ir_value **fields) {
  uint32_t mask = UINT32_MAX / ((1U << distance) + 1);
  fields[0] = IMMEDIATE(AND, source, mask);
  fields[1] = IMMEDIATE(AND, IMMEDIATE(SHIFT_RIGHT_UNSIGNED, source, distance), mask);
}

static struct ir_value *count_ones(struct ir_builder *builder, struct ir_value *source) {
  for (unsigned distance = 1; distance < 8; distance *= 2) {
    struct ir_value *fields[2];
    separate_fields(builder, source, distance, fields);
    source = BINARY(ADD, fields[0], fields[1]);
  }
  return IMMEDIATE(SHIFT_RIGHT_UNSIGNED, IMMEDIATE(MULTIPLY, source, 0x01010101), 24);
}

static struct ir_value *count_leading_zeros(struct ir_builder *builder, struct ir_value *source) {
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    source = BINARY(OR, source, IMMEDIATE(SHIFT_RIGHT_UNSIGNED, source, distance));
  }
  return UNARY(COUNT_ONES, UNARY(NOT, source));
}

static struct ir_value *swap_fields(struct ir_builder *builder, struct ir_value *source,
                                    unsigned distance) {
  struct ir_value *fields[2];
  separate_fields(builder, source, distance, fields);
  return BINARY(OR, IMMEDIATE(SHIFT_LEFT, fields[0], distance), fields[1]);
}

static struct ir_value *reverse_bytes(struct ir_builder *builder, struct ir_value *source) {
  if (!ir_is_native(builder->function, IR_FUNNEL_SHIFT_RIGHT, 32)) {
    source = swap_fields(builder, source, 8);
    return FUNNEL(source, source, INTEGER(32, 16));
  }
  struct ir_value *odd = IMMEDIATE(AND, FUNNEL(source, source, INTEGER(32, 8)), 0xff00ff00);
  return BINARY(OR, odd, IMMEDIATE(AND, FUNNEL(source, source, INTEGER(32, 24)), 0x00ff00ff));
}

struct ir_value *ir_expand_integer(struct ir_builder *builder, const struct ir_value *value) {
  struct ir_value *left = ir_operand(value, 0);
  struct ir_value *right = value->operand_count > 1 ? ir_operand(value, 1) : NULL;
  switch (value->opcode) {
  case IR_MULTIPLY_HIGH_SIGNED:
  case IR_MULTIPLY_HIGH_UNSIGNED:
    return multiply_high(builder, value->opcode, left, right);
  case IR_MULTIPLY_WIDE_SIGNED:
  case IR_MULTIPLY_WIDE_UNSIGNED:
    return multiply_wide(builder, value->opcode == IR_MULTIPLY_WIDE_SIGNED, left, right);
  case IR_ADD_SATURATE_SIGNED:
    return saturate_signed(builder, IR_ADD, left, right);
  case IR_SUBTRACT_SATURATE_SIGNED:
    return saturate_signed(builder, IR_SUBTRACT, left, right);
  case IR_ADD_SATURATE_UNSIGNED:
    return BINARY(ADD, BINARY(MINIMUM_UNSIGNED, left, UNARY(NOT, right)), right);
  case IR_SUBTRACT_SATURATE_UNSIGNED:
    return BINARY(SUBTRACT, BINARY(MAXIMUM_UNSIGNED, left, right), right);
  case IR_MINIMUM_SIGNED:
    return SELECT(COMPARE(SIGNED, IR_LESS, left, right), left, right);
  case IR_MINIMUM_UNSIGNED:
    return SELECT(COMPARE(UNSIGNED, IR_LESS, left, right), left, right);
  case IR_MAXIMUM_SIGNED:
    return SELECT(COMPARE(SIGNED, IR_GREATER, left, right), left, right);
  case IR_MAXIMUM_UNSIGNED:
    return SELECT(COMPARE(UNSIGNED, IR_GREATER, left, right), left, right);
  case IR_ABSOLUTE:
    if (ir_is_native(builder->function, IR_MAXIMUM_SIGNED, value->bits)) {
      return BINARY(MAXIMUM_SIGNED, left, BINARY(SUBTRACT, INTEGER(value->bits, 0), left));
    }
    return ir_apply_sign_mask(builder, left, ir_sign_mask(builder, left));
  case IR_FUNNEL_SHIFT_RIGHT:
    return funnel(builder, left, right, ir_operand(value, 2));
  case IR_COUNT_LEADING_ZEROS:
    return count_leading_zeros(builder, left);
  case IR_COUNT_TRAILING_ZEROS: {
    struct ir_value *below = IMMEDIATE(SUBTRACT, left, 1);
    return UNARY(COUNT_ONES, BINARY(AND, below, UNARY(NOT, left)));
  }
  case IR_COUNT_ONES:
    return count_ones(builder, left);
  case IR_REVERSE_BITS:
    for (unsigned distance = 1; distance < 8; distance *= 2) {
      left = swap_fields(builder, left, distance);
    }
    return UNARY(REVERSE_BYTES, left);
  case IR_REVERSE_BYTES:
    return reverse_bytes(builder, left);
  default:
    return NULL;
  }
}
