// Rules for integer comparisons and selects. Conditions stay 1 bit wide wherever they can.
#include "ir/fold.h"
#include "ir/simplify_rules.h"

static bool is_equality(unsigned relation) {
  return relation == IR_EQUAL || relation == IR_NOT_EQUAL;
}

static struct ir_value *make_compare(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                                     unsigned relation, struct ir_value *left,
                                     struct ir_value *right) {
  opcode = is_equality(relation) ? IR_COMPARE_UNSIGNED : opcode;
  if (!ir_may_use(rewrite, opcode, left->bits)) {
    return NULL;
  }
  return ir_make(rewrite, &(struct ir_value){.opcode = opcode,
                                             .bits = 1,
                                             .attributes.index = relation,
                                             IR_OPERANDS(left, right)});
}

static struct ir_value *outcome_for(const struct ir_rewrite *rewrite, uint64_t left,
                                    uint64_t right) {
  uint64_t result = 0;
  ir_fold(rewrite->model, (uint64_t[]){left, right, 0}, &result);
  return ir_make_constant(rewrite, result);
}

// Where the left operand is one of two constants.
static struct ir_value *compare_choice(const struct ir_rewrite *rewrite, uint64_t constant) {
  const struct ir_value *left = rewrite->left;
  uint64_t if_true = left->opcode == IR_SIGN_EXTEND ? low_bits(left->bits) : 1;
  uint64_t if_false = 0;
  if (left->opcode == IR_SELECT && ir_is_constant(ir_operand(left, 1)) &&
      ir_is_constant(ir_operand(left, 2))) {
    if_true = ir_operand(left, 1)->attributes.constant;
    if_false = ir_operand(left, 2)->attributes.constant;
  } else if (!ir_extends(left, 1)) {
    return NULL;
  }
  struct ir_value *first = outcome_for(rewrite, if_true, constant);
  return ir_make_select(rewrite, ir_operand(left, 0), first,
                        outcome_for(rewrite, if_false, constant));
}

// Drops outcomes that the left operand's bounds rule out, which may leave a test for equality.
static struct ir_value *compare_bounds(const struct ir_rewrite *rewrite, uint64_t constant) {
  unsigned relation = rewrite->model->attributes.index;
  unsigned bits = rewrite->left->bits;
  uint64_t ones = ir_possible_ones(rewrite->left);
  // Flipping the sign bit makes the signed order the unsigned one.
  uint64_t bias = (uint64_t)(rewrite->opcode == IR_COMPARE_SIGNED) << (bits - 1);
  uint64_t least = ones & bias ? 0 : bias;
  uint64_t greatest = ones | bias;
  uint64_t rank = constant ^ bias;
  unsigned possible = (least < rank ? IR_LESS : 0) | (greatest > rank ? IR_GREATER : 0) |
                      (constant & ~ones ? 0 : IR_EQUAL);
  unsigned taken = relation & possible;
  if (taken == 0 || taken == possible) {
    return ir_make_constant(rewrite, taken != 0);
  }
  if (!is_equality(relation) && rank == least) {
    return make_compare(rewrite, rewrite->opcode, taken == IR_EQUAL ? IR_EQUAL : IR_NOT_EQUAL,
                        rewrite->left, rewrite->right);
  }
  return NULL;
}

static struct ir_value *test_equality(const struct ir_rewrite *rewrite, uint64_t constant) {
  const struct ir_value *left = rewrite->left;
  struct ir_value *inner;
  uint64_t other;
  // Testing a loop's counter in place of its next value would keep both alive.
  if (ir_match_constant(left, IR_ADD, &inner, &other) && inner->opcode != IR_PHI) {
    return ir_remake(rewrite, 0, inner, ir_integer(rewrite->builder, left->bits, constant - other));
  }
  if (ir_match_constant(left, IR_XOR, &inner, &other)) {
    return ir_remake(rewrite, 0, inner, ir_integer(rewrite->builder, left->bits, constant ^ other));
  }
  if (constant == 0 && (left->opcode == IR_SUBTRACT || left->opcode == IR_XOR)) {
    return ir_remake(rewrite, 0, ir_operand(left, 0), ir_operand(left, 1));
  }
  if (left->opcode == IR_OBJECT_ADDRESS && constant == (left->bits == 32 ? UINT32_MAX : 0)) {
    return ir_make_constant(rewrite, rewrite->model->attributes.index == IR_NOT_EQUAL);
  }
  return NULL;
}

// Both operands extend 32 bits in the same way. Either extension keeps the unsigned order.
static struct ir_value *compare_narrower(const struct ir_rewrite *rewrite) {
  const struct ir_value *left = rewrite->left;
  struct ir_value *right = rewrite->right;
  bool is_signed = left->opcode == IR_SIGN_EXTEND;
  uint64_t constant = right->attributes.constant;
  bool fits = ir_is_constant(right) ? constant == (is_signed ? (uint64_t)sign_extend(constant, 32)
                                                             : (uint32_t)constant)
                                    : right->opcode == left->opcode && ir_extends(right, 32);
  if (!fits) {
    return NULL;
  }
  return make_compare(rewrite, is_signed ? rewrite->opcode : IR_COMPARE_UNSIGNED,
                      rewrite->model->attributes.index, ir_operand(left, 0),
                      ir_make_unary(rewrite, IR_TRUNCATE, 32, right));
}

// Whether base + addend is known to be exact in the comparison's order.
static bool is_exact_sum(const struct ir_rewrite *rewrite, const struct ir_value *sum,
                         const struct ir_value *base, uint64_t addend) {
  if (rewrite->opcode == IR_COMPARE_SIGNED) {
    return sum == base || sum->flags & IR_NO_SIGNED_WRAP;
  }
  return sum == base || sum->flags & IR_NO_UNSIGNED_WRAP ||
         (base->opcode == IR_OBJECT_ADDRESS && addend <= base->attributes.object->size);
}

struct ir_value *ir_simplify_compare(const struct ir_rewrite *rewrite) {
  unsigned relation = rewrite->model->attributes.index;
  if (relation == 0 || relation == IR_ORDERED) {
    return ir_make_constant(rewrite, relation != 0);
  }
  struct ir_value *simpler = NULL;
  if (ir_is_constant(rewrite->right)) {
    uint64_t constant = rewrite->right->attributes.constant;
    simpler = compare_choice(rewrite, constant);
    simpler = simpler ? simpler : compare_bounds(rewrite, constant);
    simpler = simpler || !is_equality(relation) ? simpler : test_equality(rewrite, constant);
  } else {
    uint64_t left;
    uint64_t right;
    const struct ir_value *base = ir_without_addend(rewrite->left, &left);
    if (base == ir_without_addend(rewrite->right, &right) &&
        (is_equality(relation) || (is_exact_sum(rewrite, rewrite->left, base, left) &&
                                   is_exact_sum(rewrite, rewrite->right, base, right)))) {
      return outcome_for(rewrite, left, right);
    }
  }
  return simpler || !ir_extends(rewrite->left, 32) ? simpler : compare_narrower(rewrite);
}

static struct ir_value *select_condition(const struct ir_rewrite *rewrite) {
  struct ir_value *condition = rewrite->left;
  struct ir_value *if_true = rewrite->right;
  struct ir_value *if_false = rewrite->third;
  if (if_true == condition || ir_equals_constant(if_true, 1)) {
    return ir_make_binary(rewrite, IR_OR, condition, if_false);
  }
  if (if_false == condition || ir_equals_constant(if_false, 0)) {
    return ir_make_binary(rewrite, IR_AND, condition, if_true);
  }
  if (ir_is_constant(if_true)) {
    return ir_make_binary(rewrite, IR_AND, ir_make_unary(rewrite, IR_NOT, 1, condition), if_false);
  }
  if (ir_is_constant(if_false)) {
    return ir_make_binary(rewrite, IR_OR, ir_make_unary(rewrite, IR_NOT, 1, condition), if_true);
  }
  return NULL;
}

// Where the condition compares the values that are selected.
static struct ir_value *select_compared(const struct ir_rewrite *rewrite) {
  const struct ir_value *compare = rewrite->left;
  struct ir_value *if_true = rewrite->right;
  struct ir_value *if_false = rewrite->third;
  unsigned relation = compare->attributes.index;
  bool is_signed = compare->opcode == IR_COMPARE_SIGNED;
  bool is_less = relation & IR_LESS;
  if (is_signed && !is_equality(relation) && ir_equals_constant(ir_operand(compare, 1), 0) &&
      ir_operand(compare, 0) == (is_less ? if_false : if_true) &&
      ir_operand(compare, 0) == ir_negated_operand(is_less ? if_true : if_false) &&
      ir_may_use(rewrite, IR_ABSOLUTE, rewrite->bits)) {
    return ir_make_unary(rewrite, IR_ABSOLUTE, rewrite->bits, ir_operand(compare, 0));
  }
  if (ir_other_operand(compare, compare->opcode, if_true) != if_false) {
    return NULL;
  }
  bool is_minimum = is_less == (ir_operand(compare, 0) == if_true);
  if (compare->opcode == IR_COMPARE_FLOAT) {
    unsigned needed = IR_NO_NANS | IR_NO_SIGNED_ZEROS;
    bool is_ordering = is_less != ((relation & IR_GREATER) != 0);
    return is_ordering && (compare->flags & needed) == needed
               ? ir_try_binary(rewrite, is_minimum ? IR_FLOAT_MINIMUM : IR_FLOAT_MAXIMUM, if_true,
                               if_false)
               : NULL;
  }
  if (ir_mirror_relation(relation) == relation) {
    return is_less ? if_true : if_false;
  }
  enum ir_opcode minimum = is_signed ? IR_MINIMUM_SIGNED : IR_MINIMUM_UNSIGNED;
  enum ir_opcode maximum = is_signed ? IR_MAXIMUM_SIGNED : IR_MAXIMUM_UNSIGNED;
  return ir_try_binary(rewrite, is_minimum ? minimum : maximum, if_true, if_false);
}

static struct ir_value *chosen_by(struct ir_value *value, const struct ir_value *condition,
                                  unsigned operand) {
  bool is_nested = value->opcode == IR_SELECT && ir_operand(value, 0) == condition;
  return is_nested ? ir_operand(value, operand) : value;
}

struct ir_value *ir_simplify_select(const struct ir_rewrite *rewrite) {
  struct ir_value *condition = rewrite->left;
  struct ir_value *if_true = chosen_by(rewrite->right, condition, 1);
  struct ir_value *if_false = chosen_by(rewrite->third, condition, 2);
  if (ir_is_literal(condition)) {
    return condition->attributes.constant ? if_true : if_false;
  }
  if (if_true == if_false || if_false->opcode == IR_UNDEFINED) {
    return if_true;
  }
  if (if_true->opcode == IR_UNDEFINED) {
    return if_false;
  }
  if (condition->opcode == IR_NOT) {
    return ir_make_select(rewrite, ir_operand(condition, 0), rewrite->third, rewrite->right);
  }
  if (if_true != rewrite->right || if_false != rewrite->third) {
    return ir_make_select(rewrite, condition, if_true, if_false);
  }
  if (rewrite->bits == 1) {
    return select_condition(rewrite);
  }
  if (ir_equals_constant(if_false, 0) &&
      (ir_equals_constant(if_true, 1) || ir_equals_constant(if_true, -1))) {
    return ir_make_unary(rewrite, ir_equals_constant(if_true, 1) ? IR_ZERO_EXTEND : IR_SIGN_EXTEND,
                         rewrite->bits, condition);
  }
  struct ir_value *either = if_false->opcode == IR_SELECT && ir_operand(if_false, 1) == if_true
                                ? ir_merge_nan_test(rewrite, condition, ir_operand(if_false, 0))
                                : NULL;
  if (either) {
    return ir_make_select(rewrite, either, if_true, ir_operand(if_false, 2));
  }
  return ir_is_comparison(condition) ? select_compared(rewrite) : NULL;
}
