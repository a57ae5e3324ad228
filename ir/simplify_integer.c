// Rules for integer arithmetic. Subtracting a constant becomes adding one.
#include "ir/fold.h"
#include "ir/simplify_rules.h"

// The wrap flags that x + (first + second) keeps of those that (x + first) + second has.
static unsigned flags_of_sum(unsigned bits, uint64_t first, uint64_t second) {
  int64_t sum;
  bool wraps = __builtin_add_overflow(sign_extend(first, bits), sign_extend(second, bits), &sum) ||
               sum != sign_extend(sum, bits);
  return wraps ? IR_NO_UNSIGNED_WRAP : IR_WRAP_FLAGS;
}

static struct ir_value *add_constant(const struct ir_rewrite *rewrite, uint64_t constant) {
  struct ir_value *left = rewrite->left;
  struct ir_value *inner;
  uint64_t addend;
  if (constant == 0) {
    return left;
  }
  if (ir_match_constant(left, IR_ADD, &inner, &addend)) {
    return ir_remake(rewrite, left->flags & flags_of_sum(rewrite->bits, addend, constant), inner,
                     ir_make_constant(rewrite, addend + constant));
  }
  if (left->opcode == IR_SUBTRACT && ir_is_constant(ir_operand(left, 0))) {
    constant += ir_operand(left, 0)->attributes.constant;
    return ir_try_binary(rewrite, IR_SUBTRACT, ir_make_constant(rewrite, constant),
                         ir_operand(left, 1));
  }
  if (left->opcode == IR_NOT) {
    return ir_try_binary(rewrite, IR_SUBTRACT, ir_make_constant(rewrite, constant - 1),
                         ir_operand(left, 0));
  }
  // With no carry at all, the constant can come out from under an extension.
  if ((rewrite->model->flags & IR_WRAP_FLAGS) != IR_WRAP_FLAGS && left->opcode == IR_SHIFT_LEFT &&
      !(ir_possible_ones(left) & constant)) {
    return ir_try_flagged(rewrite, IR_ADD, IR_WRAP_FLAGS, left, rewrite->right);
  }
  return NULL;
}

static struct ir_value *add_difference(const struct ir_rewrite *rewrite, struct ir_value *term,
                                       const struct ir_value *difference) {
  if (difference->opcode != IR_SUBTRACT) {
    return NULL;
  }
  if (ir_operand(difference, 1) == term) {
    return ir_operand(difference, 0);
  }
  struct ir_value *negated = ir_negated_operand(difference);
  return negated ? ir_try_binary(rewrite, IR_SUBTRACT, term, negated) : NULL;
}

struct ir_value *ir_simplify_add(const struct ir_rewrite *rewrite) {
  if (ir_is_literal(rewrite->right)) {
    return add_constant(rewrite, rewrite->right->attributes.constant);
  }
  struct ir_value *simpler = add_difference(rewrite, rewrite->left, rewrite->right);
  simpler = simpler ? simpler : add_difference(rewrite, rewrite->right, rewrite->left);
  return simpler ? simpler : ir_simplify_joined_shifts(rewrite);
}

static struct ir_value *subtract_from_constant(const struct ir_rewrite *rewrite) {
  uint64_t constant = rewrite->left->attributes.constant;
  struct ir_value *right = rewrite->right;
  struct ir_value *inner;
  uint64_t addend;
  if (ir_match_constant(right, IR_ADD, &inner, &addend)) {
    return ir_remake(rewrite, 0, ir_make_constant(rewrite, constant - addend), inner);
  }
  if (constant == 0 && right->opcode == IR_SUBTRACT) {
    return ir_remake(rewrite, 0, ir_operand(right, 1), ir_operand(right, 0));
  }
  if (constant == 0 && ir_extends(right, 1)) {
    return ir_make_unary(rewrite, right->opcode == IR_ZERO_EXTEND ? IR_SIGN_EXTEND : IR_ZERO_EXTEND,
                         rewrite->bits, ir_operand(right, 0));
  }
  return NULL;
}

struct ir_value *ir_simplify_subtract(const struct ir_rewrite *rewrite) {
  struct ir_value *left = rewrite->left;
  struct ir_value *right = rewrite->right;
  if (ir_is_constant(right)) {
    struct ir_value *negated = ir_make_constant(rewrite, -right->attributes.constant);
    unsigned flags = negated == right ? 0 : rewrite->model->flags & IR_NO_SIGNED_WRAP;
    return ir_equals_constant(right, 0) ? left
                                        : ir_try_flagged(rewrite, IR_ADD, flags, left, negated);
  }
  if (ir_is_constant(left)) {
    return subtract_from_constant(rewrite);
  }
  uint64_t left_addend;
  uint64_t right_addend;
  if (ir_without_addend(left, &left_addend) == ir_without_addend(right, &right_addend)) {
    return ir_make_constant(rewrite, left_addend - right_addend);
  }
  struct ir_value *other = ir_other_operand(left, IR_ADD, right);
  if (other) {
    return other;
  }
  other = ir_other_operand(right, IR_ADD, left);
  if (other) {
    return ir_remake(rewrite, 0, ir_make_constant(rewrite, 0), other);
  }
  if (right->opcode == IR_SUBTRACT && ir_operand(right, 0) == left) {
    return ir_operand(right, 1);
  }
  other = ir_negated_operand(right);
  return other ? ir_try_binary(rewrite, IR_ADD, left, other) : NULL;
}

// x * (a < b), which kernels write to avoid a branch.
static struct ir_value *multiply_by_truth(const struct ir_rewrite *rewrite,
                                          const struct ir_value *truth, struct ir_value *other) {
  if (truth->opcode != IR_ZERO_EXTEND || ir_operand(truth, 0)->bits != 1) {
    return NULL;
  }
  return ir_make_select(rewrite, ir_operand(truth, 0), other, ir_make_constant(rewrite, 0));
}

struct ir_value *ir_simplify_multiply(const struct ir_rewrite *rewrite) {
  if (!ir_is_constant(rewrite->right)) {
    struct ir_value *choice = multiply_by_truth(rewrite, rewrite->right, rewrite->left);
    return choice ? choice : multiply_by_truth(rewrite, rewrite->left, rewrite->right);
  }
  struct ir_value *left = rewrite->left;
  uint64_t factor = rewrite->right->attributes.constant;
  if (factor <= 1) {
    return factor ? left : rewrite->right;
  }
  if (factor == low_bits(rewrite->bits)) {
    return ir_try_binary(rewrite, IR_SUBTRACT, ir_make_constant(rewrite, 0), left);
  }
  struct ir_value *inner;
  uint64_t constant;
  if (ir_match_constant(left, IR_MULTIPLY, &inner, &constant)) {
    return ir_remake(rewrite, 0, inner, ir_make_constant(rewrite, factor * constant));
  }
  if (is_power_of_two(factor)) {
    unsigned count = __builtin_ctzll(factor);
    unsigned flags = count == rewrite->bits - 1 ? IR_NO_UNSIGNED_WRAP : IR_WRAP_FLAGS;
    return ir_try_flagged(rewrite, IR_SHIFT_LEFT, rewrite->model->flags & flags, left,
                          ir_make_count(rewrite, count));
  }
  return NULL;
}

struct ir_value *ir_simplify_long_multiply(const struct ir_rewrite *rewrite) {
  if (!ir_is_constant(rewrite->right)) {
    return NULL;
  }
  uint64_t factor = rewrite->right->attributes.constant;
  bool is_high_unsigned = rewrite->opcode == IR_MULTIPLY_HIGH_UNSIGNED;
  if (factor == 0 || (factor == 1 && is_high_unsigned)) {
    return ir_make_constant(rewrite, 0);
  }
  if (is_high_unsigned && is_power_of_two(factor)) {
    return ir_try_binary(rewrite, IR_SHIFT_RIGHT_UNSIGNED, rewrite->left,
                         ir_make_count(rewrite, rewrite->bits - __builtin_ctzll(factor)));
  }
  if (factor == 1 && rewrite->opcode != IR_MULTIPLY_HIGH_SIGNED) {
    bool is_signed = rewrite->opcode == IR_MULTIPLY_WIDE_SIGNED;
    return ir_make_unary(rewrite, is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, 64, rewrite->left);
  }
  return NULL;
}

// Lowering deals with other constant divisors, once range analysis has had its say.
struct ir_value *ir_simplify_divide(const struct ir_rewrite *rewrite) {
  if (!ir_is_constant(rewrite->right)) {
    return NULL;
  }
  uint64_t divisor = rewrite->right->attributes.constant;
  bool is_quotient = rewrite->opcode == IR_DIVIDE_SIGNED || rewrite->opcode == IR_DIVIDE_UNSIGNED;
  if (divisor == 1) {
    return is_quotient ? rewrite->left : ir_make_constant(rewrite, 0);
  }
  if (!is_power_of_two(divisor) || rewrite->opcode == IR_DIVIDE_SIGNED ||
      rewrite->opcode == IR_REMAINDER_SIGNED) {
    return NULL;
  }
  if (is_quotient) {
    return ir_try_binary(rewrite, IR_SHIFT_RIGHT_UNSIGNED, rewrite->left,
                         ir_make_count(rewrite, __builtin_ctzll(divisor)));
  }
  return ir_try_binary(rewrite, IR_AND, rewrite->left, ir_make_constant(rewrite, divisor - 1));
}

struct ir_value *ir_simplify_saturate(const struct ir_rewrite *rewrite) {
  return ir_equals_constant(rewrite->right, 0) ? rewrite->left : NULL;
}

struct ir_value *ir_simplify_extreme(const struct ir_rewrite *rewrite) {
  struct ir_value *left = rewrite->left;
  struct ir_value *right = rewrite->right;
  if (left == right || ir_other_operand(left, rewrite->opcode, right)) {
    return left;
  }
  if (!ir_is_constant(right)) {
    return NULL;
  }
  uint64_t constant = right->attributes.constant;
  bool is_signed = rewrite->opcode == IR_MINIMUM_SIGNED || rewrite->opcode == IR_MAXIMUM_SIGNED;
  bool is_minimum = rewrite->opcode == IR_MINIMUM_SIGNED || rewrite->opcode == IR_MINIMUM_UNSIGNED;
  uint64_t rank = constant ^ (uint64_t)is_signed << (rewrite->bits - 1);
  if (rank == 0 || rank == low_bits(rewrite->bits)) {
    return (rank == 0) == is_minimum ? right : left;
  }
  struct ir_value *inner;
  uint64_t other;
  if (ir_match_constant(left, rewrite->opcode, &inner, &other) &&
      ir_fold(rewrite->model, (uint64_t[]){constant, other, 0}, &constant)) {
    return ir_remake(rewrite, 0, inner, ir_make_constant(rewrite, constant));
  }
  return NULL;
}
