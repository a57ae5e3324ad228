// Folds constants, puts operands in order, and hands an instruction to the rules for its opcode.
#include "ir/capabilities.h"
#include "ir/fold.h"
#include "ir/simplify_rules.h"

enum { DEEPEST_REWRITE = 6 };

static bool is_plain(enum ir_opcode opcode) {
  return opcode == IR_ADD || opcode == IR_SUBTRACT || opcode == IR_MULTIPLY ||
         (opcode >= IR_AND && opcode <= IR_SHIFT_RIGHT_UNSIGNED) || opcode == IR_COMPARE_SIGNED ||
         opcode == IR_COMPARE_UNSIGNED;
}

static bool is_native(const struct ir_function *function, enum ir_opcode opcode, unsigned bits) {
  return bits == 1 || (bits == 32 && is_plain(opcode)) ||
         (function->module->capabilities && ir_is_native(function, opcode, bits));
}

bool ir_keeps_long_shifts(const struct ir_function *function) {
  return !function->awaits_lowering && is_native(function, IR_SHIFT_LEFT, 64) &&
         is_native(function, IR_SHIFT_RIGHT_UNSIGNED, 64) && is_native(function, IR_OR, 64) &&
         !is_native(function, IR_FUNNEL_SHIFT_RIGHT, 32);
}

bool ir_may_use(const struct ir_rewrite *rewrite, enum ir_opcode opcode, unsigned bits) {
  const struct ir_function *function = rewrite->builder->function;
  if (is_native(function, opcode, bits) ||
      (function->awaits_lowering && (is_plain(opcode) || opcode == IR_FUNNEL_SHIFT_RIGHT))) {
    return true;
  }
  if (!rewrite->left || bits != rewrite->left->bits) {
    return false;
  }
  // Lowering has yet to come to arithmetic that the target lacks, and may as well find other.
  bool is_arithmetic = rewrite->opcode >= IR_ADD && rewrite->opcode <= IR_COMPARE_UNSIGNED;
  return opcode == rewrite->opcode ||
         (is_arithmetic && is_plain(opcode) && !is_native(function, rewrite->opcode, bits));
}

static struct ir_value *simplify_work_item(const struct ir_rewrite *rewrite) {
  const struct ir_kernel *kernel = rewrite->builder->function->kernel;
  uint32_t size = kernel ? kernel->required_size[rewrite->model->attributes.index] : 0;
  if (rewrite->opcode == IR_LOCAL_ID) {
    return size == 1 ? ir_make_constant(rewrite, 0) : NULL;
  }
  bool is_known = size && (rewrite->opcode == IR_ENQUEUED_LOCAL_SIZE || kernel->has_uniform_groups);
  return is_known ? ir_make_constant(rewrite, size) : NULL;
}

static struct ir_value *simplify_cast(const struct ir_rewrite *rewrite) {
  const struct ir_value *inner = rewrite->left;
  bool is_round_trip = inner->opcode == IR_CAST_SPACE &&
                       inner->attributes.space == IR_SPACE_GENERIC &&
                       inner->attributes.index == rewrite->model->attributes.space;
  return is_round_trip ? ir_operand(inner, 0) : NULL;
}

static struct ir_value *simplify_involution(const struct ir_rewrite *rewrite) {
  return rewrite->left->opcode == rewrite->opcode ? ir_operand(rewrite->left, 0) : NULL;
}

// Of an operation that gives another lane's operand.
static struct ir_value *simplify_across_lanes(const struct ir_rewrite *rewrite) {
  return ir_is_constant(rewrite->left) ? rewrite->left : NULL;
}

static ir_rule *const rules[IR_OPCODE_COUNT] = {
    [IR_LOCAL_ID] = simplify_work_item,
    [IR_LOCAL_SIZE] = simplify_work_item,
    [IR_ENQUEUED_LOCAL_SIZE] = simplify_work_item,
    [IR_ADD] = ir_simplify_add,
    [IR_SUBTRACT] = ir_simplify_subtract,
    [IR_MULTIPLY] = ir_simplify_multiply,
    [IR_MULTIPLY_HIGH_SIGNED] = ir_simplify_long_multiply,
    [IR_MULTIPLY_HIGH_UNSIGNED] = ir_simplify_long_multiply,
    [IR_MULTIPLY_WIDE_SIGNED] = ir_simplify_long_multiply,
    [IR_MULTIPLY_WIDE_UNSIGNED] = ir_simplify_long_multiply,
    [IR_DIVIDE_SIGNED] = ir_simplify_divide,
    [IR_DIVIDE_UNSIGNED] = ir_simplify_divide,
    [IR_REMAINDER_SIGNED] = ir_simplify_divide,
    [IR_REMAINDER_UNSIGNED] = ir_simplify_divide,
    [IR_ADD_SATURATE_SIGNED] = ir_simplify_saturate,
    [IR_ADD_SATURATE_UNSIGNED] = ir_simplify_saturate,
    [IR_SUBTRACT_SATURATE_SIGNED] = ir_simplify_saturate,
    [IR_SUBTRACT_SATURATE_UNSIGNED] = ir_simplify_saturate,
    [IR_MINIMUM_SIGNED] = ir_simplify_extreme,
    [IR_MINIMUM_UNSIGNED] = ir_simplify_extreme,
    [IR_MAXIMUM_SIGNED] = ir_simplify_extreme,
    [IR_MAXIMUM_UNSIGNED] = ir_simplify_extreme,
    [IR_AND] = ir_simplify_logic,
    [IR_OR] = ir_simplify_logic,
    [IR_XOR] = ir_simplify_logic,
    [IR_NOT] = ir_simplify_not,
    [IR_SHIFT_LEFT] = ir_simplify_shift,
    [IR_SHIFT_RIGHT_SIGNED] = ir_simplify_shift,
    [IR_SHIFT_RIGHT_UNSIGNED] = ir_simplify_shift,
    [IR_FUNNEL_SHIFT_RIGHT] = ir_simplify_funnel,
    [IR_REVERSE_BITS] = simplify_involution,
    [IR_REVERSE_BYTES] = simplify_involution,
    [IR_COMPARE_SIGNED] = ir_simplify_compare,
    [IR_COMPARE_UNSIGNED] = ir_simplify_compare,
    [IR_COMPARE_FLOAT] = ir_simplify_float_compare,
    [IR_SELECT] = ir_simplify_select,
    [IR_TRUNCATE] = ir_simplify_truncate,
    [IR_ZERO_EXTEND] = ir_simplify_extend,
    [IR_SIGN_EXTEND] = ir_simplify_extend,
    [IR_PACK] = ir_simplify_pack,
    [IR_HIGH_HALF] = ir_simplify_high_half,
    [IR_FLOAT_CONVERT] = ir_simplify_float_convert,
    [IR_FLOAT_ADD] = ir_simplify_float_add,
    [IR_FLOAT_MULTIPLY] = ir_simplify_float_multiply,
    [IR_FUSED_MULTIPLY_ADD] = ir_simplify_fused,
    [IR_FLOAT_DIVIDE] = ir_simplify_float_divide,
    [IR_FLOAT_NEGATE] = ir_simplify_float_sign,
    [IR_FLOAT_ABSOLUTE] = ir_simplify_float_sign,
    [IR_LOAD] = ir_simplify_access,
    [IR_STORE] = ir_simplify_access,
    [IR_CAST_SPACE] = simplify_cast,
    [IR_SHUFFLE] = simplify_across_lanes,
    [IR_READ_FIRST] = simplify_across_lanes,
    [IR_EXTRACT] = ir_simplify_extract,
};

// An undefined operand counts as zero, unless the operation only moves undefined bits.
static struct ir_value *fold(const struct ir_rewrite *rewrite, struct ir_value *const *operands) {
  uint64_t constants[IR_MOST_FOLDED_OPERANDS] = {0};
  bool is_undefined = true;
  for (uint32_t index = 0; index < rewrite->model->operand_count; index++) {
    if (!ir_is_literal(operands[index])) {
      return NULL;
    }
    constants[index] = operands[index]->attributes.constant;
    is_undefined &= operands[index]->opcode == IR_UNDEFINED;
  }
  if (is_undefined && (rewrite->opcode == IR_TRUNCATE || rewrite->opcode == IR_PACK ||
                       rewrite->opcode == IR_HIGH_HALF)) {
    return ir_undefined(rewrite->builder->function, rewrite->bits);
  }
  uint64_t result;
  return ir_fold(rewrite->model, constants, &result) ? ir_make_constant(rewrite, result) : NULL;
}

static struct ir_value *simplify(struct ir_builder *builder, const struct ir_value *model,
                                 unsigned depth) {
  struct ir_value *operands[IR_MOST_FOLDED_OPERANDS] = {0};
  for (uint32_t index = 0; index < MIN(model->operand_count, ARRAY_LENGTH(operands)); index++) {
    operands[index] = ir_operand(model, index);
  }
  struct ir_rewrite rewrite = {.builder = builder,
                               .model = model,
                               .opcode = model->opcode,
                               .bits = model->bits,
                               .depth = depth,
                               .left = operands[0],
                               .right = operands[1],
                               .third = operands[2]};
  if (rewrite.left && ir_is_literal(rewrite.left) && ir_has_property(model, IR_PURE)) {
    struct ir_value *folded = fold(&rewrite, operands);
    if (folded) {
      return folded;
    }
    if (rewrite.right && !ir_is_literal(rewrite.right) &&
        (ir_has_property(model, IR_COMMUTES) || ir_is_comparison(model))) {
      struct ir_value swapped = *model;
      swapped.operands = (struct ir_value *[]){rewrite.right, rewrite.left, rewrite.third};
      if (ir_is_comparison(model)) {
        swapped.attributes.index = ir_mirror_relation(model->attributes.index);
      }
      return ir_make(&rewrite, &swapped);
    }
  }
  return rules[model->opcode] && depth < DEEPEST_REWRITE ? rules[model->opcode](&rewrite) : NULL;
}

struct ir_value *ir_simplify(struct ir_builder *builder, const struct ir_value *model) {
  bool has_rule = rules[model->opcode] || ir_has_property(model, IR_PURE);
  return has_rule ? simplify(builder, model, 0) : NULL;
}

struct ir_value *ir_make(const struct ir_rewrite *rewrite, const struct ir_value *model) {
  struct ir_value *simpler = simplify(rewrite->builder, model, rewrite->depth + 1);
  return simpler ? simpler : ir_insert(rewrite->builder, model);
}

struct ir_value *ir_make_unary(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                               unsigned bits, struct ir_value *operand) {
  return ir_make(rewrite, &(struct ir_value){.opcode = opcode, .bits = bits, IR_OPERANDS(operand)});
}

struct ir_value *ir_make_binary(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                                struct ir_value *left, struct ir_value *right) {
  return ir_make(rewrite, &(struct ir_value){.opcode = opcode,
                                             .bits = opcode == IR_PACK ? 64 : left->bits,
                                             IR_OPERANDS(left, right)});
}

struct ir_value *ir_make_select(const struct ir_rewrite *rewrite, struct ir_value *condition,
                                struct ir_value *if_true, struct ir_value *if_false) {
  return ir_make(rewrite, &(struct ir_value){.opcode = IR_SELECT,
                                             .bits = rewrite->bits,
                                             IR_OPERANDS(condition, if_true, if_false)});
}

struct ir_value *ir_remake(const struct ir_rewrite *rewrite, unsigned flags, struct ir_value *left,
                           struct ir_value *right) {
  struct ir_value model = *rewrite->model;
  model.flags &= flags;
  model.operands = (struct ir_value *[]){left, right, rewrite->third};
  return ir_make(rewrite, &model);
}

struct ir_value *ir_try_flagged(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                                unsigned flags, struct ir_value *left, struct ir_value *right) {
  if (!ir_may_use(rewrite, opcode, left->bits)) {
    return NULL;
  }
  return ir_make(
      rewrite, &(struct ir_value){
                   .opcode = opcode, .bits = left->bits, .flags = flags, IR_OPERANDS(left, right)});
}

struct ir_value *ir_try_binary(const struct ir_rewrite *rewrite, enum ir_opcode opcode,
                               struct ir_value *left, struct ir_value *right) {
  return ir_try_flagged(rewrite, opcode, 0, left, right);
}
