// Sees through shifts and masks that only move whole bytes of one dword about.
#include "ir/simplify_rules.h"

enum { DEEPEST_MOVE = 5, IN_ORDER = 0x04030201, REVERSED = 0x01020304 };

// Each byte of `places` is 0 for a zero, or 1 more than the number of a byte of `source`.
struct bytes {
  struct ir_value *source;
  uint32_t places;
};

static uint32_t mask_of_nonzero_bytes(uint32_t word) {
  uint32_t mask = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    mask |= word >> shift & 0xff ? UINT32_C(0xff) << shift : 0;
  }
  return mask;
}

static struct bytes trace(struct ir_value *value, unsigned depth);

static struct bytes trace_or(struct ir_value *left, struct ir_value *right, unsigned depth) {
  struct bytes first = trace(right, depth);
  if (mask_of_nonzero_bytes(first.places) == UINT32_MAX) {
    return (struct bytes){0};
  }
  struct bytes second = trace(left, depth);
  bool fit =
      first.source == second.source && !(mask_of_nonzero_bytes(first.places) & second.places);
  return fit ? (struct bytes){first.source, first.places | second.places} : (struct bytes){0};
}

static struct bytes trace(struct ir_value *value, unsigned depth) {
  struct bytes whole = {value, IN_ORDER};
  if (depth && value->opcode == IR_OR) {
    struct bytes joined = trace_or(ir_operand(value, 0), ir_operand(value, 1), depth - 1);
    return joined.source ? joined : whole;
  }
  bool is_rotation =
      value->opcode == IR_FUNNEL_SHIFT_RIGHT && ir_operand(value, 0) == ir_operand(value, 1);
  bool is_shift = value->opcode == IR_SHIFT_LEFT || value->opcode == IR_SHIFT_RIGHT_UNSIGNED;
  if (!depth || (!is_rotation && !is_shift && value->opcode != IR_AND) ||
      !ir_is_constant(ir_operand(value, value->operand_count - 1))) {
    return whole;
  }
  uint32_t constant = ir_operand(value, value->operand_count - 1)->attributes.constant;
  if (value->opcode == IR_AND ? mask_of_nonzero_bytes(constant) != constant
                              : constant != 8 && constant != 16 && constant != 24) {
    return whole;
  }
  struct bytes moved = trace(ir_operand(value, 0), depth - 1);
  uint32_t places = moved.places;
  moved.places = is_rotation                      ? places >> constant | places << (32 - constant)
                 : value->opcode == IR_AND        ? places & constant
                 : value->opcode == IR_SHIFT_LEFT ? places << constant
                                                  : places >> constant;
  return moved;
}

struct ir_value *ir_simplify_joined_bytes(const struct ir_rewrite *rewrite) {
  struct bytes joined = trace_or(rewrite->left, rewrite->right, DEEPEST_MOVE);
  if (joined.places == REVERSED && ir_may_use(rewrite, IR_REVERSE_BYTES, 32)) {
    return ir_make_unary(rewrite, IR_REVERSE_BYTES, 32, joined.source);
  }
  return joined.places == IN_ORDER ? joined.source : NULL;
}
