// Instructions with float sources, for one lane. Values travel as doubles, which hold every type.
#include "sim/gen/lane.h"
#include "sim/gen/math.h"

double sim_gen_float_value(uint64_t bits, enum gen_type type) {
  return type == GEN_TYPE_DF   ? double_from_bits(bits)
         : type == GEN_TYPE_HF ? half_to_float(bits)
                               : float_from_bits(bits);
}

// Conversions keep denormals in any mode.
static uint64_t flushed(const struct sim_gen_lane *lane, uint64_t bits, enum gen_type type) {
  const struct gen_instruction *instruction = lane->instruction;
  if (lane->control & sim_gen_denormal_bit(type) ||
      (instruction->opcode == GEN_MOV && instruction->destination.type != lane->execution_type)) {
    return bits;
  }
  return type == GEN_TYPE_DF   ? double_to_bits(sim_flush_double(double_from_bits(bits)))
         : type == GEN_TYPE_HF ? sim_flush_half(bits)
                               : float_to_bits(sim_flush_float(float_from_bits(bits)));
}

static bool holds_for_floats(enum gen_condition condition, double left, double right) {
  if (isunordered(left, right)) {
    return condition == GEN_CONDITION_NOT_EQUAL || condition == GEN_CONDITION_UNORDERED;
  }
  return sim_gen_holds(condition, (left > right) - (left < right));
}

// Toward zero, saturating, and a NaN gives 0.
static uint64_t integer_bits(double value, enum gen_type type) {
  unsigned value_bits = gen_types[type].size * 8 - gen_types[type].is_signed;
  double limit = (double)(UINT64_C(1) << (value_bits - 1)) * 2;
  if (isnan(value) || (value < 0 && !gen_types[type].is_signed)) {
    return 0;
  }
  if (value >= limit || value <= -limit) {
    return value < 0 ? ~low_bits(value_bits) : low_bits(value_bits);
  }
  return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static void finish_float(struct sim_gen_lane *lane, double value) {
  const struct gen_instruction *instruction = lane->instruction;
  enum gen_type type = instruction->destination.type;
  if (!gen_types[type].is_float) {
    sim_gen_finish_integer(lane, sim_gen_integer_value(integer_bits(value, type), type));
    return;
  }
  if (instruction->saturate) {
    value = value > 0 ? MIN(value, 1) : 0;
  }
  enum rounding rounding = sim_gen_rounding(lane);
  uint64_t bits = type == GEN_TYPE_DF              ? double_to_bits(value)
                  : type == GEN_TYPE_HF            ? round_to_half(value, rounding)
                  : rounding == ROUND_NEAREST_EVEN ? float_to_bits((float)value)
                                                   : float_to_bits(round_to_float(value, rounding));
  lane->result = flushed(lane, bits, type);
  lane->accumulator = lane->result;
  if (instruction->condition != GEN_CONDITION_NONE) {
    double result = sim_gen_float_value(lane->result, type);
    lane->flag = instruction->condition == GEN_CONDITION_OVERFLOW
                     ? isinf(result)
                     : holds_for_floats(instruction->condition, result, 0);
  }
}

static uint64_t modified_bits(const struct sim_gen_lane *lane, unsigned index) {
  const struct gen_operand *operand = &lane->instruction->sources[index];
  uint64_t sign = UINT64_C(1) << (gen_types[operand->type].size * 8 - 1);
  return (lane->sources[index] & ~(operand->absolute ? sign : 0)) ^ (operand->negate ? sign : 0);
}

static double source_value(const struct sim_gen_lane *lane, unsigned index) {
  enum gen_type type = lane->instruction->sources[index].type;
  return sim_gen_float_value(flushed(lane, modified_bits(lane, index), type), type);
}

// An instruction on halves alone is computed in double and rounded once, into its destination.
static double arithmetic(const struct sim_gen_lane *lane, enum sim_arithmetic operation,
                         double left, double right, double third) {
  enum rounding rounding = sim_gen_rounding(lane);
  bool is_single =
      lane->execution_type == GEN_TYPE_F ||
      (lane->execution_type == GEN_TYPE_HF && lane->instruction->destination.type != GEN_TYPE_HF);
  if (rounding != ROUND_NEAREST_EVEN) {
    return is_single
               ? sim_rounded_float(operation, (float)left, (float)right, (float)third, rounding)
               : sim_rounded_double(operation, left, right, third, rounding);
  }
  if (operation == SIM_MULTIPLY_ADD) {
    return is_single ? fmaf((float)left, (float)right, (float)third) : fma(left, right, third);
  }
  // Rounding the sum or product of two floats to double first changes nothing.
  double result = operation == SIM_ADD ? left + right : left * right;
  return is_single ? (float)result : result;
}

// As cmpn compares, so that a minimum or maximum prefers a number to a NaN.
static bool holds_preferring_numbers(enum gen_condition condition, double left, double right) {
  return isnan(right) ? condition != GEN_CONDITION_NOT_EQUAL
                      : holds_for_floats(condition, left, right);
}

static bool selects_first(const struct sim_gen_lane *lane, const double sources[3]) {
  enum gen_condition condition = lane->instruction->condition;
  if (lane->instruction->opcode == GEN_CSEL) {
    return holds_for_floats(condition, sources[2], 0);
  }
  if (condition == GEN_CONDITION_LESS || condition == GEN_CONDITION_GREATER_EQUAL) {
    return holds_preferring_numbers(condition, sources[0], sources[1]);
  }
  return condition ? holds_for_floats(condition, sources[0], sources[1]) : lane->predicate;
}

static double compute(struct sim_gen_lane *lane, const double sources[3]) {
  double left = sources[0];
  double right = sources[1];
  switch (lane->instruction->opcode) {
  case GEN_ADD:
    return arithmetic(lane, SIM_ADD, left, right, 0);
  case GEN_MUL:
    return arithmetic(lane, SIM_MULTIPLY, left, right, 0);
  case GEN_MAC:
    return arithmetic(lane, SIM_MULTIPLY_ADD, left, right,
                      sim_gen_float_value(lane->accumulator, lane->execution_type));
  case GEN_MAD:
    return arithmetic(lane, SIM_MULTIPLY_ADD, right, sources[2], left);
  case GEN_LRP:
    return arithmetic(
        lane, SIM_MULTIPLY_ADD, left, right,
        arithmetic(lane, SIM_MULTIPLY, sources[2], arithmetic(lane, SIM_ADD, 1, -left, 0), 0));
  case GEN_FRC:
    return arithmetic(lane, SIM_ADD, left, -floor(left), 0);
  case GEN_RNDD:
    return floor(left);
  case GEN_RNDU:
    return ceil(left);
  case GEN_RNDZ:
    return trunc(left);
  case GEN_RNDE:
    return rint(left);
  case GEN_MATH:
  case GEN_MADM:
    return gen_is_macro(lane->instruction)
               ? sim_gen_macro(lane, sources)
               : sim_gen_math(lane->instruction->function, left, right,
                              lane->instruction->destination.type == GEN_TYPE_HF);
  default:
    return left;
  }
}

// A source that is only moved keeps its bits: a denormal, or the payload of a NaN.
static void move(struct sim_gen_lane *lane, unsigned index, const double sources[3]) {
  const struct gen_instruction *instruction = lane->instruction;
  enum gen_type type = instruction->sources[index].type;
  finish_float(lane, sources[index]);
  if (type == instruction->destination.type && !instruction->saturate) {
    bool is_minimum_or_maximum = instruction->opcode == GEN_SEL && instruction->condition;
    uint64_t bits = modified_bits(lane, index);
    lane->result = is_minimum_or_maximum ? flushed(lane, bits, type) : bits;
    lane->accumulator = lane->result;
  }
}

void sim_gen_compute_float(struct sim_gen_lane *lane) {
  const struct gen_instruction *instruction = lane->instruction;
  double sources[3] = {0};
  for (unsigned index = 0, count = gen_source_count(instruction); index < count; index++) {
    sources[index] = source_value(lane, index);
  }
  switch (instruction->opcode) {
  case GEN_CMP:
  case GEN_CMPN:
    lane->flag = instruction->opcode == GEN_CMP
                     ? holds_for_floats(instruction->condition, sources[0], sources[1])
                     : holds_preferring_numbers(instruction->condition, sources[0], sources[1]);
    lane->result = lane->flag ? UINT64_MAX : 0;
    break;
  case GEN_MOV:
  case GEN_MOVI:
  case GEN_SMOV:
    move(lane, 0, sources);
    break;
  case GEN_SEL:
  case GEN_CSEL:
    move(lane, !selects_first(lane, sources), sources);
    break;
  default:
    finish_float(lane, compute(lane, sources));
  }
}
