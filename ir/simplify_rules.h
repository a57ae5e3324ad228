// What the simplifier's files share. A rule sees one instruction and a few levels of its operands,
// and knows nothing of their other uses, so it should not cost more when they stay alive.
#ifndef IR_SIMPLIFY_RULES_H
#define IR_SIMPLIFY_RULES_H

#include "ir/simplify.h"

struct ir_rewrite {
  struct ir_builder *builder;
  const struct ir_value *model;
  enum ir_opcode opcode;
  unsigned bits;
  unsigned depth; // of rewrites within rewrites, which is bounded
  // The model's operands. A commutative operation has its constant on the right.
  struct ir_value *left;
  struct ir_value *right;
  struct ir_value *third;
};

// Each gives a simpler value, or NULL.
typedef struct ir_value *ir_rule(const struct ir_rewrite *rewrite);
ir_rule ir_simplify_add, ir_simplify_subtract, ir_simplify_multiply, ir_simplify_long_multiply,
    ir_simplify_divide, ir_simplify_saturate, ir_simplify_extreme;
ir_rule ir_simplify_logic, ir_simplify_not, ir_simplify_shift, ir_simplify_funnel,
    ir_simplify_joined_shifts, ir_simplify_joined_bytes;
ir_rule ir_simplify_compare, ir_simplify_select;
ir_rule ir_simplify_truncate, ir_simplify_extend, ir_simplify_pack, ir_simplify_high_half;
ir_rule ir_simplify_float_add, ir_simplify_float_multiply, ir_simplify_fused,
    ir_simplify_float_divide, ir_simplify_float_sign, ir_simplify_float_convert,
    ir_simplify_float_compare;
ir_rule ir_simplify_access, ir_simplify_extract;

// Whether a rule may bring in this operation. Plain 32-bit integer arithmetic needs no asking.
bool ir_may_use(const struct ir_rewrite *rewrite, enum ir_opcode opcode, unsigned bits);

// Like the builder's, but they take no flags from it.
struct ir_value *ir_make(const struct ir_rewrite *rewrite, const struct ir_value *model);
struct ir_value *ir_make_unary(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                               unsigned bits, struct ir_value *operand);
struct ir_value *ir_make_binary(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                                struct ir_value *left, struct ir_value *right);
struct ir_value *ir_make_select(const struct ir_rewrite *rewrite, struct ir_value *condition,
                                struct ir_value *if_true, struct ir_value *if_false);
// The model again, with other operands and only these of its flags.
struct ir_value *ir_remake(const struct ir_rewrite *rewrite, unsigned flags, struct ir_value *left,
                           struct ir_value *right);
// These give NULL where the operation may not be used.
struct ir_value *ir_try_binary(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                               struct ir_value *left, struct ir_value *right);
struct ir_value *ir_try_flagged(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                                unsigned flags, struct ir_value *left, struct ir_value *right);

// `first` or `second` as one comparison, if one only tests for NaN what the other compares; or
// NULL.
struct ir_value *ir_merge_nan_test(const struct ir_rewrite *rewrite, const struct ir_value *first,
                                   const struct ir_value *second);

// The bits that are not plainly always zero.
uint64_t ir_possible_ones(const struct ir_value *value);
// A value that is no more work and has the same `demanded` bits, perhaps `value` itself.
struct ir_value *ir_keep_bits(const struct ir_rewrite *rewrite, struct ir_value *value,
                              uint64_t demanded);

enum { IR_WRAP_FLAGS = IR_NO_SIGNED_WRAP | IR_NO_UNSIGNED_WRAP, IR_ALL_FLAGS = UINT16_MAX };

// A constant as wide as the result.
static inline struct ir_value *ir_make_constant(const struct ir_rewrite *rewrite,
                                                uint64_t constant) {
  return ir_integer(rewrite->builder, rewrite->bits, constant);
}

static inline struct ir_value *ir_make_count(const struct ir_rewrite *rewrite, unsigned count) {
  return ir_integer(rewrite->builder, 32, count);
}

// Whether `value` is a zero or sign extension from `bits`.
static inline bool ir_extends(const struct ir_value *value, unsigned bits) {
  return ir_is_extension(value) && ir_operand(value, 0)->bits == bits;
}

// Whether `value` is `opcode` of something and a constant. A shift's count comes reduced.
static inline bool ir_match_constant(const struct ir_value *value, enum ir_opcode opcode,
                                     struct ir_value **operand, uint64_t *constant) {
  if (value->opcode != opcode || !ir_is_constant(ir_operand(value, 1))) {
    return false;
  }
  bool is_shift = opcode >= IR_SHIFT_LEFT && opcode <= IR_SHIFT_RIGHT_UNSIGNED;
  *operand = ir_operand(value, 0);
  *constant =
      ir_operand(value, 1)->attributes.constant & (is_shift ? value->bits - 1U : UINT64_MAX);
  return true;
}

// If `value` is 0 - x, then x.
static inline struct ir_value *ir_negated_operand(const struct ir_value *value) {
  bool is_negation = value->opcode == IR_SUBTRACT && ir_equals_constant(ir_operand(value, 0), 0);
  return is_negation ? ir_operand(value, 1) : NULL;
}

// `value` without the constant that it adds, if any.
static inline struct ir_value *ir_without_addend(struct ir_value *value, uint64_t *addend) {
  *addend = 0;
  ir_match_constant(value, IR_ADD, &value, addend);
  return value;
}

#endif
