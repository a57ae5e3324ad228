// Comparisons, votes and logic on booleans.
//
// A boolean whose only user is nearby is deferred: that user computes it straight into the flag
// register, and it never has a mask. Any other is saved to its mask where it is defined.
#include "backend/gen/select.h"

enum { DEEPEST_DEFERRAL = 4 };

static const struct machine_operand flag_register = {.kind = GEN_FLAG, .modifiers = GEN_TYPE_D};

// One cmp. The condition asked for holds where that is true, or false if `is_inverted`.
struct comparison {
  struct machine_operand left;
  struct machine_operand right;
  unsigned relation;
  bool is_inverted;
  bool tests_bits; // compares left & right with 0, as an `and` that sets the flag
};

// The hardware's "not equal" is true for a NaN; its other conditions are false.
static enum gen_condition condition_of(unsigned relation, bool is_float) {
  static const enum gen_condition conditions[16] = {
      [IR_LESS] = GEN_CONDITION_LESS,
      [IR_EQUAL] = GEN_CONDITION_EQUAL,
      [IR_LESS_OR_EQUAL] = GEN_CONDITION_LESS_EQUAL,
      [IR_GREATER] = GEN_CONDITION_GREATER,
      [IR_GREATER_OR_EQUAL] = GEN_CONDITION_GREATER_EQUAL,
      [IR_NOT_EQUAL | IR_UNORDERED] = GEN_CONDITION_NOT_EQUAL,
  };
  return conditions[!is_float && relation == IR_NOT_EQUAL ? relation | IR_UNORDERED : relation];
}

static bool tests_for_nan(const struct ir_value *value) {
  bool is_order = value->attributes.index == IR_ORDERED || value->attributes.index == IR_UNORDERED;
  return value->opcode == IR_COMPARE_FLOAT && is_order &&
         (ir_operand(value, 0) == ir_operand(value, 1) ||
          ir_equals_constant(ir_operand(value, 1), 0));
}

// A number equals itself, so one comparison tells whether a value is a NaN.
static unsigned relation_of(const struct ir_value *value) {
  unsigned relation = value->attributes.index;
  if (!tests_for_nan(value)) {
    return relation;
  }
  return relation == IR_ORDERED ? IR_EQUAL : IR_UNORDERED | IR_NOT_EQUAL;
}

static bool is_vote(const struct ir_value *value) {
  return value->opcode == IR_VOTE_ANY || value->opcode == IR_VOTE_ALL;
}

static bool is_one_comparison(const struct ir_value *value) {
  bool is_float = value->opcode == IR_COMPARE_FLOAT;
  unsigned relation = relation_of(value);
  return ir_is_comparison(value) &&
         (condition_of(relation, is_float) ||
          condition_of(ir_invert_relation(value->opcode, relation), is_float));
}

static bool is_deferred(const struct gen_selector *selector, const struct ir_value *value) {
  return value->block && gen_selected(selector, value)->deferral;
}

// It is inverted as asked, unless a NaN would tell the difference.
static struct comparison describe_comparison(struct gen_selector *selector,
                                             const struct ir_value *value, bool is_inverted) {
  const struct ir_value *left = ir_operand(value, 0);
  const struct ir_value *right = ir_operand(value, !tests_for_nan(value));
  bool is_float = value->opcode == IR_COMPARE_FLOAT;
  unsigned relations[2] = {relation_of(value),
                           ir_invert_relation(value->opcode, relation_of(value))};
  is_inverted ^= !condition_of(relations[is_inverted], is_float);
  struct comparison comparison = {.relation = relations[is_inverted], .is_inverted = is_inverted};
  if (!left->block) {
    right = left;
    left = ir_operand(value, 1);
    comparison.relation = ir_mirror_relation(comparison.relation);
  }
  bool is_equality = !is_float && (relations[0] == IR_EQUAL || relations[0] == IR_NOT_EQUAL);
  // More constants fit a signed immediate, and signed types compact better.
  bool is_signed = value->opcode == IR_COMPARE_SIGNED || (left->bits >= 32 && is_equality);
  enum gen_type type =
      is_float ? gen_float_type(left->bits) : gen_integer_type(left->bits, is_signed);
  comparison.tests_bits = left->opcode == IR_AND && left->bits >= 32 &&
                          gen_selected(selector, left)->user && ir_equals_constant(right, 0) &&
                          is_equality;
  if (comparison.tests_bits) {
    right = ir_operand(left, 1);
    left = ir_operand(left, 0);
  }
  comparison.left = gen_in_register(selector, gen_source(selector, left, type));
  comparison.right = gen_source(selector, right, type);
  return comparison;
}

// Where `test` fails, the flag keeps its bit. `keeps_other_lanes` says that those matter too.
static void emit_comparison(struct gen_selector *selector, struct comparison comparison,
                            struct gen_details details, bool keeps_other_lanes) {
  enum gen_type type = gen_type_of(comparison.left);
  details.condition = condition_of(comparison.relation, gen_types[type].is_float);
  gen_emit(selector,
           &(struct gen_operation){
               comparison.tests_bits ? GEN_AND : GEN_CMP,
               .result = {.kind = GEN_NULL,
                          .modifiers =
                              gen_types[type].size < 4 && type != GEN_TYPE_HF ? GEN_TYPE_D : type},
               .sources = {comparison.left, comparison.right}, .details = details,
               .reads = keeps_other_lanes ? GEN_FLAG_STATE : 0});
}

// A comparison that is the same in every lane.
static struct comparison known_comparison(bool outcome) {
  struct machine_operand any = {.kind = GEN_HEADER, .modifiers = GEN_TYPE_UD};
  return (struct comparison){any, any, .relation = outcome ? IR_EQUAL : IR_NOT_EQUAL};
}

// "Less or greater" and "ordered" take two comparisons, and so do their opposites.
static struct gen_test compare_twice(struct gen_selector *selector, const struct ir_value *value,
                                     bool for_lanes) {
  unsigned relation = relation_of(value);
  bool is_inverted = value->opcode == IR_COMPARE_FLOAT ? relation & IR_UNORDERED : relation != 0;
  relation = is_inverted ? ir_invert_relation(value->opcode, relation) : relation;
  struct gen_details details = {.is_uniform = !for_lanes};
  if (relation == 0) {
    gen_emit_move(selector, flag_register, gen_immediate(GEN_TYPE_D, 0));
    return (struct gen_test){GEN_PREDICATE_NORMAL, is_inverted};
  }
  enum gen_type type = gen_float_type(ir_operand(value, 0)->bits);
  struct machine_operand left =
      gen_in_register(selector, gen_source(selector, ir_operand(value, 0), type));
  struct machine_operand right = gen_source(selector, ir_operand(value, 1), type);
  emit_comparison(selector, (struct comparison){left, right, .relation = relation & ~IR_GREATER},
                  details, false);
  details.test = (struct gen_test){GEN_PREDICATE_NORMAL, .is_inverted = true};
  emit_comparison(selector, (struct comparison){left, right, .relation = IR_GREATER}, details,
                  false);
  return (struct gen_test){GEN_PREDICATE_NORMAL, is_inverted};
}

static void emit_logic(struct gen_selector *selector, enum gen_opcode opcode,
                       struct machine_operand result, struct machine_operand left,
                       struct machine_operand right) {
  gen_emit(selector, &(struct gen_operation){opcode, .result = result,
                                             .sources = {gen_in_register(selector, left), right}});
}

// result = the bits of `if_true` that are in `chooser`, and the others of `if_false`
static void choose_bits(struct gen_selector *selector, struct machine_operand result,
                        struct machine_operand chooser, struct machine_operand if_true,
                        struct machine_operand if_false) {
  if (if_false.kind == GEN_IMMEDIATE && if_false.immediate == 0) {
    emit_logic(selector, GEN_AND, result, chooser, if_true);
    return;
  }
  struct machine_operand difference = gen_temporary(selector, false, GEN_TYPE_D);
  struct machine_operand change = gen_temporary(selector, false, GEN_TYPE_D);
  emit_logic(selector, GEN_XOR, difference, if_true, if_false);
  emit_logic(selector, GEN_AND, change, chooser, difference);
  emit_logic(selector, GEN_XOR, result, change, if_false);
}

// Sets the flag to `others`, then the active lanes' bits to the condition, or to 1 if it is NULL.
static void test_active_lanes(struct gen_selector *selector, const struct ir_value *condition,
                              struct machine_operand others) {
  if (gen_is_gen7(selector->target)) {
    choose_bits(selector, flag_register, gen_lane_mask(),
                condition ? gen_mask(selector, condition) : gen_immediate(GEN_TYPE_D, UINT32_MAX),
                others);
    return;
  }
  struct comparison comparison = {.is_inverted = true};
  if (!condition || !condition->block) {
    comparison = known_comparison(!condition || ir_equals_constant(condition, 1));
  } else if (is_one_comparison(condition) &&
             condition->block->loop == selector->shared.cursor.block->source->loop) {
    comparison = describe_comparison(selector, condition, false);
  }
  if (comparison.is_inverted) {
    struct machine_operand zero = gen_immediate(GEN_TYPE_D, 0);
    comparison = (struct comparison){gen_temporary(selector, true, GEN_TYPE_D), zero,
                                     .relation = IR_NOT_EQUAL};
    gen_emit_choice(selector, comparison.left, gen_test_condition(selector, condition, true),
                    gen_immediate(GEN_TYPE_D, 1), zero);
  }
  gen_emit_move(selector, flag_register, others);
  emit_comparison(selector, comparison, (struct gen_details){0}, true);
}

static struct gen_test vote(struct gen_selector *selector, const struct ir_value *value) {
  unsigned lanes = value->attributes.cluster;
  bool is_all = value->opcode == IR_VOTE_ALL;
  REQUIRE(selector->context, lanes == selector->description->lane_count);
  test_active_lanes(selector, ir_operand(value, 0),
                    gen_immediate(GEN_TYPE_D, is_all ? UINT32_MAX : 0));
  return (struct gen_test){.predicate =
                               GEN_PREDICATE_ANY_8 + (2 * __builtin_ctz(lanes / 8)) + is_all};
}

// The operand of an `and` or `or` that can be one more comparison on the other's flag, or NULL.
static const struct ir_value *chained_operand(const struct gen_selector *selector,
                                              const struct ir_value *value) {
  for (unsigned index = 2; index-- > 0 && (value->opcode == IR_AND || value->opcode == IR_OR);) {
    const struct ir_value *operand = ir_operand(value, index);
    if (is_deferred(selector, operand) && is_one_comparison(operand)) {
      return operand;
    }
  }
  return NULL;
}

// The second comparison runs only in the lanes that the first condition leaves undecided.
static struct gen_test chain(struct gen_selector *selector, const struct ir_value *value,
                             const struct ir_value *second, bool for_lanes) {
  struct gen_test test =
      gen_test_condition(selector, ir_operand(value, ir_operand(value, 0) == second), for_lanes);
  struct comparison comparison = describe_comparison(selector, second, test.is_inverted);
  if (comparison.is_inverted != test.is_inverted) {
    gen_emit(selector,
             &(struct gen_operation){GEN_NOT, .result = flag_register, .sources = {flag_register}});
    test.is_inverted = comparison.is_inverted;
  }
  struct gen_test undecided = {GEN_PREDICATE_NORMAL,
                               .is_inverted = test.is_inverted != (value->opcode == IR_OR)};
  emit_comparison(selector, comparison, (struct gen_details){undecided, .is_uniform = !for_lanes},
                  false);
  return test;
}

static void combine_masks(struct gen_selector *selector, const struct ir_value *value,
                          struct machine_operand result) {
  struct machine_operand masks[3] = {0};
  for (uint32_t index = 0; index < value->operand_count; index++) {
    masks[index] = gen_mask(selector, ir_operand(value, index));
  }
  switch (value->opcode) {
  case IR_NOT:
    emit_logic(selector, GEN_NOT, result, masks[0], masks[1]);
    break;
  case IR_AND:
  case IR_OR:
  case IR_XOR:
    emit_logic(selector, GEN_AND + (value->opcode - IR_AND), result, masks[0], masks[1]);
    break;
  default:
    REQUIRE(selector->context, value->opcode == IR_SELECT);
    choose_bits(selector, result, masks[0], masks[1], masks[2]);
  }
}

static bool is_made_in_flag(const struct gen_selector *selector, const struct ir_value *value) {
  return ir_is_comparison(value) || is_vote(value) || chained_operand(selector, value) ||
         (value->opcode == IR_NOT && is_deferred(selector, ir_operand(value, 0)));
}

static struct gen_test compute(struct gen_selector *selector, const struct ir_value *value,
                               bool for_lanes) {
  if (is_one_comparison(value)) {
    struct comparison comparison = describe_comparison(selector, value, false);
    emit_comparison(selector, comparison, (struct gen_details){.is_uniform = !for_lanes}, false);
    return (struct gen_test){GEN_PREDICATE_NORMAL, comparison.is_inverted};
  }
  if (ir_is_comparison(value)) {
    return compare_twice(selector, value, for_lanes);
  }
  if (is_vote(value)) {
    return vote(selector, value);
  }
  if (value->opcode == IR_NOT) {
    struct gen_test test = gen_test_condition(selector, ir_operand(value, 0), for_lanes);
    test.is_inverted ^= true;
    return test;
  }
  const struct ir_value *second = chained_operand(selector, value);
  if (second) {
    return chain(selector, value, second, for_lanes);
  }
  combine_masks(selector, value, flag_register);
  return (struct gen_test){.predicate = GEN_PREDICATE_NORMAL};
}

static void remember(struct gen_selector *selector, const struct ir_value *condition,
                     struct gen_test test, bool for_lanes, bool for_uniform) {
  selector->flag.condition = condition;
  selector->flag.block = selector->shared.cursor.block;
  selector->flag.test = test;
  selector->flag.for_lanes = for_lanes;
  selector->flag.for_uniform = for_uniform;
}

struct gen_test gen_test_condition(struct gen_selector *selector, const struct ir_value *condition,
                                   bool for_lanes) {
  if (is_deferred(selector, condition)) {
    return compute(selector, condition, for_lanes);
  }
  if (selector->flag.condition != condition ||
      selector->flag.block != selector->shared.cursor.block ||
      !(for_lanes ? selector->flag.for_lanes : selector->flag.for_uniform)) {
    gen_emit_move(selector, flag_register, gen_mask(selector, condition));
    remember(selector, condition, (struct gen_test){.predicate = GEN_PREDICATE_NORMAL}, true, true);
  }
  return selector->flag.test;
}

static void emit_selection(struct gen_selector *selector, struct machine_operand result,
                           struct gen_test test, struct machine_operand if_true,
                           struct machine_operand if_false) {
  bool exchanges =
      if_true.kind == GEN_IMMEDIATE && (if_false.kind != GEN_IMMEDIATE || if_false.immediate == 0);
  test.is_inverted ^= exchanges;
  gen_emit(selector, &(struct gen_operation){
                         GEN_SEL, .result = result,
                         .sources = {gen_in_register(selector, exchanges ? if_false : if_true),
                                     exchanges ? if_true : if_false},
                         .details = {.test = test}});
}

// An immediate stands for its extension to 64 bits.
static struct machine_operand half_of(struct machine_operand operand, unsigned index) {
  if (operand.kind != GEN_IMMEDIATE) {
    return gen_dword_of(operand, index);
  }
  bool is_negative = gen_type_of(operand) == GEN_TYPE_D && (int32_t)operand.immediate < 0;
  return gen_immediate(GEN_TYPE_UD, index ? -(uint32_t)is_negative : operand.immediate);
}

void gen_emit_choice(struct gen_selector *selector, struct machine_operand result,
                     struct gen_test test, struct machine_operand if_true,
                     struct machine_operand if_false) {
  if (gen_types[gen_type_of(result)].size < 8 || !selector->target->lacks_64_bit_integers) {
    emit_selection(selector, result, test, if_true, if_false);
    return;
  }
  gen_make_variable(selector, result);
  for (unsigned index = 0; index < 2; index++) {
    emit_selection(selector, gen_dword_of(result, index), test, half_of(if_true, index),
                   half_of(if_false, index));
    result.flags = MACHINE_UPDATES;
  }
}

static bool compare_into(struct gen_selector *selector, const struct ir_value *condition,
                         struct machine_operand result) {
  if (!is_one_comparison(condition) || ir_operand(condition, 0)->bits != 32) {
    return false;
  }
  struct comparison comparison = describe_comparison(selector, condition, false);
  if (comparison.is_inverted || comparison.tests_bits) {
    return false;
  }
  enum gen_type type = gen_type_of(comparison.left);
  gen_emit(selector, &(struct gen_operation){
                         GEN_CMP,
                         gen_retype(result, type),
                         {comparison.left, comparison.right},
                         .details = {.condition = condition_of(comparison.relation,
                                                               gen_types[type].is_float)}});
  return true;
}

bool gen_compare_into(struct gen_selector *selector, const struct ir_value *condition,
                      struct machine_operand result) {
  return is_deferred(selector, condition) && compare_into(selector, condition, result);
}

static struct machine_operand make_mask(struct gen_selector *selector,
                                        const struct ir_value *value) {
  struct machine_operand mask = gen_result(selector, value, GEN_TYPE_D);
  if (!is_made_in_flag(selector, value)) {
    combine_masks(selector, value, mask);
    return mask;
  }
  if (!value->is_divergent && compare_into(selector, value, mask)) {
    remember(selector, value, (struct gen_test){.predicate = GEN_PREDICATE_NORMAL}, false, true);
    return mask;
  }
  struct gen_test test = compute(selector, value, value->is_divergent);
  if (value->is_divergent) {
    gen_emit(selector, &(struct gen_operation){test.is_inverted ? GEN_NOT : GEN_MOV, .result = mask,
                                               .sources = {flag_register}});
  } else {
    gen_emit_choice(selector, mask, test, gen_immediate(GEN_TYPE_D, UINT32_MAX),
                    gen_immediate(GEN_TYPE_D, 0));
  }
  if (!is_vote(value)) {
    remember(selector, value, test, value->is_divergent, !value->is_divergent);
  }
  return mask;
}

struct machine_operand gen_mask(struct gen_selector *selector, const struct ir_value *condition) {
  return is_deferred(selector, condition) ? make_mask(selector, condition)
                                          : gen_source(selector, condition, GEN_TYPE_D);
}

struct machine_operand gen_lanes_where(struct gen_selector *selector,
                                       const struct ir_value *condition, bool when) {
  struct machine_operand lanes = flag_register;
  if (is_deferred(selector, condition)) {
    when ^= compute(selector, condition, true).is_inverted;
  } else {
    lanes = gen_mask(selector, condition);
  }
  if (when && lanes.kind != GEN_FLAG) {
    return lanes;
  }
  struct machine_operand copy = gen_temporary(selector, false, GEN_TYPE_D);
  emit_logic(selector, when ? GEN_MOV : GEN_NOT, copy, lanes, (struct machine_operand){0});
  return copy;
}

bool gen_narrow_lane_mask(struct gen_selector *selector, const struct ir_value *condition,
                          bool when) {
  if (!is_deferred(selector, condition) || !is_one_comparison(condition)) {
    return false;
  }
  struct comparison comparison = describe_comparison(selector, condition, !when);
  if (comparison.is_inverted == when) {
    return false;
  }
  emit_comparison(selector, comparison,
                  (struct gen_details){{.predicate = GEN_PREDICATE_NORMAL}, .uses_lane_mask = true},
                  false);
  return true;
}

struct machine_operand gen_active_mask(struct gen_selector *selector,
                                       const struct ir_value *condition) {
  struct machine_operand mask = gen_temporary(selector, false, GEN_TYPE_D);
  test_active_lanes(selector, condition, gen_immediate(GEN_TYPE_D, 0));
  gen_emit_move(selector, mask, flag_register);
  return gen_retype(mask, GEN_TYPE_UD);
}

void gen_merge_mask(struct gen_selector *selector, struct machine_operand variable,
                    const struct ir_value *condition) {
  test_active_lanes(selector, condition, variable);
  gen_emit_move(selector, variable, flag_register);
}

void gen_select_boolean(struct gen_selector *selector, const struct ir_value *value) {
  struct gen_selected *selected = gen_selected(selector, value);
  const struct ir_value *user = selected->user;
  unsigned depth = 1;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    depth = MAX(depth, gen_selected(selector, ir_operand(value, index))->deferral + 1U);
  }
  // A vote's predicate reads a group of bits, which suits only an instruction of one channel.
  bool suits_user = user && (!is_vote(value) || user->opcode == IR_BRANCH ||
                             (!user->is_divergent && user->bits > 1));
  if (suits_user && depth <= DEEPEST_DEFERRAL) {
    selected->deferral = depth;
  } else {
    make_mask(selector, value);
  }
}
