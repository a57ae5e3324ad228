// Rules for truncation, extension and the halves of 64-bit values.
#include "ir/simplify_rules.h"

static struct ir_value *resize(const struct ir_rewrite *rewrite, enum ir_opcode extension,
                               struct ir_value *value) {
  if (value->bits == rewrite->bits) {
    return value;
  }
  return ir_make_unary(rewrite, value->bits > rewrite->bits ? IR_TRUNCATE : extension,
                       rewrite->bits, value);
}

static bool has_free_low_half(const struct ir_value *value) {
  return ir_is_constant(value) || ir_is_extension(value) || value->opcode == IR_PACK;
}

// The low half of these operations depends on their operands' low halves alone.
static struct ir_value *truncate_arithmetic(const struct ir_rewrite *rewrite) {
  const struct ir_value *wide = rewrite->left;
  switch (wide->opcode) {
  case IR_SHIFT_LEFT:
    if (!ir_is_constant(ir_operand(wide, 1)) || ir_operand(wide, 1)->attributes.constant >= 32) {
      return NULL;
    }
    break;
  case IR_ADD:
  case IR_SUBTRACT:
  case IR_MULTIPLY:
  case IR_AND:
  case IR_OR:
  case IR_XOR:
    break;
  default:
    return NULL;
  }
  if (!has_free_low_half(ir_operand(wide, 0)) || !has_free_low_half(ir_operand(wide, 1))) {
    return NULL;
  }
  struct ir_value *left = resize(rewrite, IR_ZERO_EXTEND, ir_operand(wide, 0));
  return ir_make_binary(rewrite, wide->opcode, left,
                        resize(rewrite, IR_ZERO_EXTEND, ir_operand(wide, 1)));
}

struct ir_value *ir_simplify_truncate(const struct ir_rewrite *rewrite) {
  struct ir_value *operand = rewrite->left;
  if (ir_is_extension(operand) || operand->opcode == IR_TRUNCATE || operand->opcode == IR_PACK) {
    return resize(rewrite, operand->opcode, ir_operand(operand, 0));
  }
  struct ir_value *kept = ir_keep_bits(rewrite, operand, low_bits(rewrite->bits));
  if (kept != operand) {
    return resize(rewrite, IR_TRUNCATE, kept);
  }
  return rewrite->bits == 32 ? truncate_arithmetic(rewrite) : NULL;
}

struct ir_value *ir_simplify_extend(const struct ir_rewrite *rewrite) {
  struct ir_value *operand = rewrite->left;
  bool is_signed = rewrite->opcode == IR_SIGN_EXTEND;
  if (operand->opcode == IR_ZERO_EXTEND || operand->opcode == rewrite->opcode) {
    return resize(rewrite, operand->opcode, ir_operand(operand, 0));
  }
  if (is_signed) {
    bool is_positive = !(ir_possible_ones(operand) >> (operand->bits - 1));
    return is_positive ? resize(rewrite, IR_ZERO_EXTEND, operand) : NULL;
  }
  if (operand->opcode != IR_TRUNCATE) {
    return NULL;
  }
  struct ir_value *whole = ir_operand(operand, 0);
  uint64_t mask = low_bits(operand->bits);
  if (whole->bits == 32 && rewrite->bits == 32) {
    return ir_make_binary(rewrite, IR_AND, whole, ir_make_constant(rewrite, mask));
  }
  return NULL;
}

struct ir_value *ir_simplify_pack(const struct ir_rewrite *rewrite) {
  const struct ir_value *low = rewrite->left;
  const struct ir_value *high = rewrite->right;
  bool is_whole = low->opcode == IR_TRUNCATE && high->opcode == IR_HIGH_HALF &&
                  ir_operand(low, 0) == ir_operand(high, 0);
  return is_whole ? ir_operand(low, 0) : NULL;
}

struct ir_value *ir_simplify_high_half(const struct ir_rewrite *rewrite) {
  const struct ir_value *whole = rewrite->left;
  if (whole->opcode == IR_PACK) {
    return ir_operand(whole, 1);
  }
  if (whole->opcode == IR_SIGN_EXTEND) {
    return ir_make_binary(rewrite, IR_SHIFT_RIGHT_SIGNED,
                          resize(rewrite, IR_SIGN_EXTEND, ir_operand(whole, 0)),
                          ir_make_count(rewrite, 31));
  }
  return ir_possible_ones(whole) >> 32 ? NULL : ir_make_constant(rewrite, 0);
}
