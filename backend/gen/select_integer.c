// Integer arithmetic. Narrow values are computed in their dwords wherever the bits above them
// cannot reach the result.
#include "backend/gen/select.h"

struct binary_rule {
  enum gen_opcode opcode;
  enum gen_condition condition;
  enum gen_math_function function;
  bool is_unsigned;
  bool saturates;
};

static const struct binary_rule binary_rules[IR_OPCODE_COUNT] = {
    [IR_ADD] = {.opcode = GEN_ADD},
    [IR_AND] = {.opcode = GEN_AND},
    [IR_OR] = {.opcode = GEN_OR},
    [IR_XOR] = {.opcode = GEN_XOR},
    [IR_ADD_SATURATE_SIGNED] = {GEN_ADD, .saturates = true},
    [IR_ADD_SATURATE_UNSIGNED] = {GEN_ADD, .is_unsigned = true, .saturates = true},
    [IR_MINIMUM_SIGNED] = {GEN_SEL, .condition = GEN_CONDITION_LESS},
    [IR_MINIMUM_UNSIGNED] = {GEN_SEL, GEN_CONDITION_LESS, .is_unsigned = true},
    [IR_MAXIMUM_SIGNED] = {GEN_SEL, .condition = GEN_CONDITION_GREATER_EQUAL},
    [IR_MAXIMUM_UNSIGNED] = {GEN_SEL, GEN_CONDITION_GREATER_EQUAL, .is_unsigned = true},
    [IR_SHIFT_LEFT] = {.opcode = GEN_SHL},
    [IR_SHIFT_RIGHT_SIGNED] = {.opcode = GEN_ASR},
    [IR_SHIFT_RIGHT_UNSIGNED] = {GEN_SHR, .is_unsigned = true},
    [IR_DIVIDE_SIGNED] = {GEN_MATH, .function = GEN_MATH_QUOTIENT},
    [IR_DIVIDE_UNSIGNED] = {GEN_MATH, .function = GEN_MATH_QUOTIENT, .is_unsigned = true},
    [IR_REMAINDER_SIGNED] = {GEN_MATH, .function = GEN_MATH_REMAINDER},
    [IR_REMAINDER_UNSIGNED] = {GEN_MATH, .function = GEN_MATH_REMAINDER, .is_unsigned = true},
};

// Whether gen_extended_source may read the value as bytes or words.
static bool is_narrow(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand field;
  unsigned shift;
  return ir_is_extension(value) ? ir_operand(value, 0)->bits > 1
                                : gen_find_field(selector, value, &field, &shift) && !shift;
}

// Puts a constant last, where an immediate may be, and otherwise an extension first.
static void order_operands(struct gen_selector *selector, const struct ir_value *value,
                           const struct ir_value *operands[2]) {
  const struct ir_value *first = ir_operand(value, 0);
  const struct ir_value *second = ir_operand(value, 1);
  bool exchanges =
      ir_has_property(value, IR_COMMUTES) && (!first->block || is_narrow(selector, second));
  operands[0] = exchanges ? second : first;
  operands[1] = exchanges ? first : second;
}

static struct machine_operand logic_source(struct gen_selector *selector,
                                           const struct ir_value *value, enum gen_type type) {
  // On Gen7 the modifier is an arithmetic negation even here.
  if (value->opcode == IR_NOT && ir_operand(value, 0)->block && !gen_is_gen7(selector->target)) {
    return gen_modified(gen_source(selector, ir_operand(value, 0), type), GEN_MODIFIER_NEGATE);
  }
  return gen_source(selector, value, type);
}

// An addend, which for a carry is the negated result of its comparison.
static struct machine_operand addend(struct gen_selector *selector, const struct ir_value *value,
                                     enum gen_type type) {
  struct machine_operand source = gen_source(selector, value, type);
  if (type == GEN_TYPE_D && value->block && gen_selected(selector, value)->negation) {
    source.value = gen_selected(selector, value)->negation;
    source.modifiers ^= GEN_MODIFIER_NEGATE;
  }
  return source;
}

// The math unit steps through a source as through its result, so a strided one is copied.
static struct machine_operand divider_source(struct gen_selector *selector,
                                             struct machine_operand source) {
  return source.kind == GEN_PER_LANE ? gen_whole(selector, source, gen_type_of(source), true)
                                     : gen_in_register(selector, source);
}

static void select_binary(struct gen_selector *selector, const struct ir_value *value,
                          struct binary_rule rule) {
  const struct ir_value *operands[2];
  order_operands(selector, value, operands);
  enum gen_type type = gen_integer_type(MAX(value->bits, 32), !rule.is_unsigned);
  bool is_shift = rule.opcode == GEN_SHL || rule.opcode == GEN_SHR || rule.opcode == GEN_ASR;
  bool is_logic = gen_is_logic(rule.opcode);
  struct machine_operand right =
      is_shift   ? gen_source(selector, operands[1], gen_integer_type(32, !rule.is_unsigned))
      : is_logic ? logic_source(selector, operands[1], type)
      : rule.opcode == GEN_ADD ? addend(selector, operands[1], type)
                               : gen_source(selector, operands[1], type);
  // Some operand must give the operation its width. For a left shift the result is enough.
  bool folds_extension =
      is_narrow(selector, operands[0]) && rule.opcode != GEN_MATH &&
      (rule.opcode == GEN_SHL || gen_types[gen_type_of(right)].size == gen_types[type].size);
  struct machine_operand left = folds_extension ? gen_extended_source(selector, operands[0], type)
                                : is_logic      ? logic_source(selector, operands[0], type)
                                : rule.opcode == GEN_ADD ? addend(selector, operands[0], type)
                                                         : gen_source(selector, operands[0], type);
  struct gen_details details = {
      .condition = rule.condition, .function = rule.function, .saturates = rule.saturates};
  if (rule.opcode == GEN_MATH) {
    details.most_lanes = 8;
    right = divider_source(selector, right);
    left = divider_source(selector, left);
  }
  left = gen_in_register(selector, left);
  gen_emit(selector,
           &(struct gen_operation){rule.opcode, .result = gen_result(selector, value, type),
                                   .sources = {left, right}, .details = details});
}

static void select_subtract(struct gen_selector *selector, const struct ir_value *value) {
  enum gen_type type = gen_container_type(value);
  const struct ir_value *subtrahend = ir_operand(value, 1);
  struct machine_operand left = gen_source(selector, ir_operand(value, 0), type);
  struct gen_operation operation = {GEN_ADD, .result = gen_result(selector, value, type)};
  if (subtrahend->block) {
    operation.sources[0] = gen_modified(addend(selector, subtrahend, type), GEN_MODIFIER_NEGATE);
    operation.sources[1] = left;
  } else {
    operation.sources[0] = gen_in_register(selector, left);
    operation.sources[1] = gen_constant(selector, type, -subtrahend->attributes.constant);
  }
  gen_emit(selector, &operation);
}

// left * right, where the multiplier takes only a word: the second product adds to the high word.
static void multiply_by_words(struct gen_selector *selector, const struct ir_value *value,
                              struct machine_operand left, struct machine_operand right) {
  struct machine_operand products[2] = {gen_result(selector, value, GEN_TYPE_D),
                                        gen_temporary(selector, value->is_divergent, GEN_TYPE_D)};
  gen_make_variable(selector, products[0]);
  for (unsigned index = 2; index-- > 0;) {
    struct machine_operand word = gen_retype(right, GEN_TYPE_UW);
    word.immediate = right.kind == GEN_IMMEDIATE ? (uint16_t)(right.immediate >> (16 * index))
                                                 : right.immediate + (2 * index);
    gen_emit(selector,
             &(struct gen_operation){GEN_MUL, .result = products[index], .sources = {left, word}});
  }
  struct machine_operand high = gen_retype(products[0], GEN_TYPE_UW);
  high.immediate = 2;
  struct gen_operation sum = {GEN_ADD, high,
                              .sources = {high, gen_retype(products[1], GEN_TYPE_UW)}};
  sum.result.flags = MACHINE_UPDATES;
  gen_emit(selector, &sum);
}

static bool fits_word(struct gen_selector *selector, const struct ir_value *value) {
  return value->block && ir_fits_unsigned(gen_ranges(selector), value, 16);
}

// The multiplier takes 16 bits of its second source at a time, so a word there is twice as fast.
static void select_multiply(struct gen_selector *selector, const struct ir_value *value) {
  const struct ir_value *operands[2];
  order_operands(selector, value, operands);
  bool exchanges = is_narrow(selector, operands[0]) && operands[1]->block;
  struct machine_operand left =
      gen_in_register(selector, gen_source(selector, operands[exchanges], GEN_TYPE_D));
  struct machine_operand right = gen_extended_source(selector, operands[!exchanges], GEN_TYPE_D);
  const struct gen_type_properties *type = &gen_types[gen_type_of(right)];
  if (type->size == 1 && !gen_has_byte_second_source(selector->target)) {
    right = gen_source(selector, operands[!exchanges], gen_integer_type(16, type->is_signed));
  }
  if (right.kind == GEN_IMMEDIATE ? right.immediate <= UINT16_MAX : value->bits <= 16) {
    right = gen_retype(right, GEN_TYPE_UW);
  } else if (right.kind == GEN_IMMEDIATE && (int32_t)right.immediate == (int16_t)right.immediate) {
    right = gen_immediate(GEN_TYPE_W, right.immediate & UINT16_MAX);
  }
  if (gen_types[gen_type_of(right)].size == 4 && !gen_multiplies_dwords(selector->target)) {
    if (fits_word(selector, operands[!exchanges])) {
      right = gen_retype(right, GEN_TYPE_UW);
    } else if (fits_word(selector, operands[exchanges])) {
      struct machine_operand word = gen_retype(left, GEN_TYPE_UW);
      left = gen_in_register(selector, right);
      right = word;
    } else if (selector->target->generation < 120) {
      multiply_by_words(selector, value, left, right);
      return;
    } else {
      gen_emit(selector, &(struct gen_operation){GEN_SEQUENCE_LOW_PRODUCT,
                                                 .result = gen_result(selector, value, GEN_TYPE_D),
                                                 .sources = {left, right}});
      return;
    }
  }
  gen_emit(selector,
           &(struct gen_operation){GEN_MUL, .result = gen_result(selector, value, GEN_TYPE_D),
                                   .sources = {left, right}});
}

static void select_wide_multiply(struct gen_selector *selector, const struct ir_value *value,
                                 bool is_signed) {
  const struct ir_value *operands[2];
  order_operands(selector, value, operands);
  enum gen_type type = gen_integer_type(32, is_signed);
  bool is_whole = gen_multiplies_dwords(selector->target);
  struct machine_operand product =
      gen_temporary(selector, value->is_divergent, gen_integer_type(is_whole ? 64 : 32, is_signed));
  struct machine_operand left = gen_in_register(selector, gen_source(selector, operands[0], type));
  gen_emit(selector, &(struct gen_operation){
                         is_whole ? GEN_MUL : GEN_SEQUENCE_HIGH_PRODUCT, .result = product,
                         .sources = {left, gen_source(selector, operands[1], type)}});
  gen_define_as_view(selector, value,
                     value->bits == 32 && is_whole ? gen_dword_of(product, 1) : product);
}

static void select_unary(struct gen_selector *selector, const struct ir_value *value,
                         enum gen_opcode opcode, enum gen_type type) {
  struct machine_operand source =
      gen_in_register(selector, gen_source(selector, ir_operand(value, 0), type));
  if (value->opcode == IR_ABSOLUTE) {
    source = gen_modified(source, GEN_MODIFIER_ABSOLUTE);
  }
  gen_emit(selector, &(struct gen_operation){opcode, .result = gen_result(selector, value, type),
                                             .sources = {source}});
}

// fbl gives all ones for 0.
static void select_trailing_zeros(struct gen_selector *selector, const struct ir_value *value) {
  select_unary(selector, value, GEN_FBL, GEN_TYPE_UD);
  struct machine_operand position = gen_selected(selector, value)->place;
  gen_emit(selector,
           &(struct gen_operation){GEN_SEL, .result = gen_result(selector, value, GEN_TYPE_UD),
                                   .sources = {position, gen_immediate(GEN_TYPE_UD, 32)},
                                   .details = {.condition = GEN_CONDITION_LESS}});
}

static void select_rotation(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand low =
      gen_in_register(selector, gen_source(selector, ir_operand(value, 1), GEN_TYPE_UD));
  struct machine_operand count = gen_source(selector, ir_operand(value, 2), GEN_TYPE_UD);
  gen_emit(selector,
           &(struct gen_operation){GEN_ROR, .result = gen_result(selector, value, GEN_TYPE_UD),
                                   .sources = {low, count}});
}

// The first instruction puts one or two bytes in their places, and moves fetch the others.
static void select_byte_reversal(struct gen_selector *selector, const struct ir_value *value) {
  bool rotates = selector->shared.source->module->capabilities->has_rotation;
  struct machine_operand source =
      gen_in_register(selector, gen_source(selector, ir_operand(value, 0), GEN_TYPE_UD));
  struct machine_operand result = gen_result(selector, value, GEN_TYPE_UD);
  gen_make_variable(selector, result);
  gen_emit(selector, &(struct gen_operation){
                         rotates ? GEN_ROL : GEN_SHR, result,
                         .sources = {source, gen_immediate(GEN_TYPE_UD, rotates ? 8 : 24)}});
  result.flags = MACHINE_UPDATES;
  for (unsigned byte = 1; byte < 4; byte += 1 + rotates) {
    struct machine_operand from = gen_retype(source, GEN_TYPE_UB);
    from.immediate += 3 - byte;
    result.immediate = byte;
    gen_emit_move(selector, gen_retype(result, GEN_TYPE_UB), from);
  }
}

bool gen_select_integer(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand field;
  unsigned shift;
  if (value->opcode == IR_AND && gen_find_field(selector, value, &field, &shift)) {
    gen_emit(selector,
             &(struct gen_operation){GEN_SHL, .result = gen_result(selector, value, GEN_TYPE_D),
                                     .sources = {field, gen_immediate(GEN_TYPE_D, shift)}});
    return true;
  }
  switch (value->opcode) {
  case IR_SUBTRACT:
    select_subtract(selector, value);
    break;
  case IR_MULTIPLY:
    select_multiply(selector, value);
    break;
  case IR_MULTIPLY_HIGH_SIGNED:
  case IR_MULTIPLY_WIDE_SIGNED:
    select_wide_multiply(selector, value, true);
    break;
  case IR_MULTIPLY_HIGH_UNSIGNED:
  case IR_MULTIPLY_WIDE_UNSIGNED:
    select_wide_multiply(selector, value, false);
    break;
  case IR_FUNNEL_SHIFT_RIGHT:
    select_rotation(selector, value);
    break;
  case IR_NOT:
    select_unary(selector, value, GEN_NOT, gen_container_type(value));
    break;
  case IR_ABSOLUTE:
    select_unary(selector, value, GEN_MOV, gen_container_type(value));
    break;
  case IR_COUNT_LEADING_ZEROS:
    select_unary(selector, value, GEN_LZD, GEN_TYPE_UD);
    break;
  case IR_COUNT_ONES:
    select_unary(selector, value, GEN_CBIT, GEN_TYPE_UD);
    break;
  case IR_REVERSE_BYTES:
    select_byte_reversal(selector, value);
    break;
  case IR_REVERSE_BITS:
    select_unary(selector, value, GEN_BFREV, GEN_TYPE_UD);
    break;
  case IR_COUNT_TRAILING_ZEROS:
    select_trailing_zeros(selector, value);
    break;
  default:
    if (binary_rules[value->opcode].opcode == GEN_ILLEGAL) {
      return false;
    }
    select_binary(selector, value, binary_rules[value->opcode]);
  }
  return true;
}
