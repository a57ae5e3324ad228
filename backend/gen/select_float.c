// Floating-point arithmetic.
#include "backend/gen/select.h"

struct float_rule {
  enum gen_opcode opcode;
  enum gen_condition condition;
  enum gen_math_function function;
};

static const struct float_rule float_rules[IR_OPCODE_COUNT] = {
    [IR_FLOAT_ADD] = {.opcode = GEN_ADD},
    [IR_FLOAT_MULTIPLY] = {.opcode = GEN_MUL},
    // With these two conditions, sel prefers a number to a NaN.
    [IR_FLOAT_MINIMUM] = {GEN_SEL, .condition = GEN_CONDITION_LESS},
    [IR_FLOAT_MAXIMUM] = {GEN_SEL, .condition = GEN_CONDITION_GREATER_EQUAL},
    [IR_ROUND_DOWN] = {.opcode = GEN_RNDD},
    [IR_ROUND_UP] = {.opcode = GEN_RNDU},
    [IR_ROUND_TO_ZERO] = {.opcode = GEN_RNDZ},
    [IR_ROUND_TO_EVEN] = {.opcode = GEN_RNDE},
    [IR_FLOAT_DIVIDE] = {GEN_MATH, .function = GEN_MATH_FDIV},
    [IR_ESTIMATE_RECIPROCAL] = {GEN_MATH, .function = GEN_MATH_INV},
    [IR_ESTIMATE_SQUARE_ROOT] = {GEN_MATH, .function = GEN_MATH_SQRT},
    [IR_ESTIMATE_RECIPROCAL_ROOT] = {GEN_MATH, .function = GEN_MATH_RSQRT},
    [IR_ESTIMATE_EXP2] = {GEN_MATH, .function = GEN_MATH_EXP},
    [IR_ESTIMATE_LOG2] = {GEN_MATH, .function = GEN_MATH_LOG},
    [IR_ESTIMATE_SINE] = {GEN_MATH, .function = GEN_MATH_SIN},
    [IR_ESTIMATE_COSINE] = {GEN_MATH, .function = GEN_MATH_COS},
};

// The math unit steps through its source as through its result, and three-source instructions are
// Align16, which has no strides and cannot replicate a double.
static struct machine_operand plain_source(struct gen_selector *selector,
                                           const struct ir_value *value, unsigned index) {
  enum gen_type type = gen_float_type(value->bits);
  struct machine_operand source =
      gen_in_register(selector, gen_source(selector, ir_operand(value, index), type));
  if (!value->is_divergent || (source.kind != GEN_PER_LANE && type != GEN_TYPE_DF)) {
    return source;
  }
  unsigned modifiers = source.modifiers & (GEN_MODIFIER_NEGATE | GEN_MODIFIER_ABSOLUTE);
  return gen_modified(gen_whole(selector, gen_modified(source, modifiers), type, true), modifiers);
}

// Mesa gives Gen7's math unit source modifiers, but Intel's assembler refuses them.
static struct machine_operand math_source(struct gen_selector *selector,
                                          const struct ir_value *value, unsigned index) {
  struct machine_operand source = plain_source(selector, value, index);
  bool is_modified = source.modifiers & (GEN_MODIFIER_NEGATE | GEN_MODIFIER_ABSOLUTE);
  return is_modified && gen_is_gen7(selector->target)
             ? gen_whole(selector, source, gen_type_of(source), source.kind == GEN_PER_LANE)
             : source;
}

static void select_by_rule(struct gen_selector *selector, const struct ir_value *value,
                           struct float_rule rule) {
  enum gen_type type = gen_float_type(value->bits);
  struct gen_operation operation = {
      rule.opcode, .details = {.condition = rule.condition, .function = rule.function}};
  bool exchanges = value->operand_count == 2 && !ir_operand(value, 0)->block;
  operation.sources[0] =
      rule.opcode == GEN_MATH
          ? math_source(selector, value, 0)
          : gen_in_register(selector, gen_source(selector, ir_operand(value, exchanges), type));
  if (value->operand_count == 2) {
    operation.sources[1] = rule.opcode == GEN_MATH
                               ? math_source(selector, value, 1)
                               : gen_source(selector, ir_operand(value, !exchanges), type);
  }
  operation.result = gen_result(selector, value, type);
  gen_emit(selector, &operation);
}

// mad's addend comes first.
static void select_multiply_add(struct gen_selector *selector, const struct ir_value *value) {
  struct gen_operation operation = {.opcode = GEN_MAD};
  for (unsigned index = 0; index < 3; index++) {
    operation.sources[(index + 1) % 3] = plain_source(selector, value, index);
  }
  // In Align1, a three-source result starts at a multiple of 8 bytes.
  enum gen_type type = gen_float_type(value->bits);
  bool takes_qword = !value->is_divergent && selector->target->generation >= 110;
  operation.result = gen_retype(gen_result(selector, value, takes_qword ? GEN_TYPE_Q : type), type);
  gen_emit(selector, &operation);
}

// Where no user folds it. Integer logic keeps a NaN's other bits, which a float move need not.
static void select_sign_change(struct gen_selector *selector, const struct ir_value *value) {
  enum gen_type type = gen_container_type(value);
  uint64_t sign = UINT64_C(1) << (value->bits - 1);
  bool negates = value->opcode == IR_FLOAT_NEGATE;
  struct machine_operand source =
      gen_in_register(selector, gen_source(selector, ir_operand(value, 0), type));
  struct machine_operand mask = gen_constant(selector, type, negates ? sign : sign - 1);
  gen_emit(selector, &(struct gen_operation){negates ? GEN_XOR : GEN_AND,
                                             .result = gen_result(selector, value, type),
                                             .sources = {source, mask}});
}

static bool is_number(const struct ir_value *value, float number) {
  return value->bits == 32 && ir_equals_constant(value, float_to_bits(number));
}

// min(max(x, 0), 1) is saturation, which also makes a NaN 0. Returns whether the value is that.
static bool select_saturation(struct gen_selector *selector, const struct ir_value *value) {
  if (value->opcode != IR_FLOAT_MINIMUM || !is_number(ir_operand(value, 1), 1)) {
    return false;
  }
  const struct ir_value *maximum = ir_operand(value, 0);
  if (maximum->opcode != IR_FLOAT_MAXIMUM || !is_number(ir_operand(maximum, 1), 0)) {
    return false;
  }
  const struct ir_value *number = ir_operand(maximum, 0);
  bool is_arithmetic = number->opcode >= IR_FLOAT_ADD && number->opcode <= IR_FUSED_MULTIPLY_ADD;
  struct machine_instruction *producer = is_arithmetic && gen_selected(selector, maximum)->user
                                             ? gen_own_producer(selector, number, maximum)
                                             : NULL;
  if (producer) {
    struct gen_details details = gen_details_of(producer);
    details.saturates = true;
    gen_set_details(producer, details);
    gen_selected(selector, value)->place = gen_selected(selector, number)->place;
  } else {
    struct machine_operand source = gen_source(selector, number, GEN_TYPE_F);
    gen_emit(selector,
             &(struct gen_operation){GEN_MOV, .result = gen_result(selector, value, GEN_TYPE_F),
                                     .sources = {source}, .details = {.saturates = true}});
  }
  return true;
}

bool gen_select_float(struct gen_selector *selector, const struct ir_value *value) {
  if (select_saturation(selector, value)) {
    return true;
  }
  if (value->opcode == IR_FUSED_MULTIPLY_ADD) {
    select_multiply_add(selector, value);
  } else if (value->opcode == IR_FLOAT_NEGATE || value->opcode == IR_FLOAT_ABSOLUTE) {
    select_sign_change(selector, value);
  } else if (float_rules[value->opcode].opcode != GEN_ILLEGAL) {
    select_by_rule(selector, value, float_rules[value->opcode]);
  } else {
    return false;
  }
  return true;
}
