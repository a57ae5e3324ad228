// Instructions with integer sources, for one lane.
#include "sim/gen/lane.h"
#include "sim/integers.h"

sim_gen_integer sim_gen_integer_value(uint64_t bits, enum gen_type type) {
  unsigned width = gen_types[type].size * 8;
  return gen_types[type].is_signed ? (sim_gen_integer)sign_extend(bits, width)
                                   : (sim_gen_integer)(bits & low_bits(width));
}

bool sim_gen_holds(enum gen_condition condition, int order) {
  switch (condition) {
  case GEN_CONDITION_EQUAL:
    return order == 0;
  case GEN_CONDITION_NOT_EQUAL:
    return order != 0;
  case GEN_CONDITION_GREATER:
    return order > 0;
  case GEN_CONDITION_GREATER_EQUAL:
    return order >= 0;
  case GEN_CONDITION_LESS:
    return order < 0;
  case GEN_CONDITION_LESS_EQUAL:
    return order <= 0;
  default:
    return false;
  }
}

static bool holds(enum gen_condition condition, sim_gen_integer left, sim_gen_integer right) {
  return sim_gen_holds(condition, (left > right) - (left < right));
}

static uint64_t float_bits(const struct sim_gen_lane *lane, sim_gen_integer value) {
  // A long double holds every 64-bit integer, and converts from those faster than from 128 bits.
  long double exact = value == (int64_t)value ? (long double)(int64_t)value : (long double)value;
  if (lane->instruction->saturate) {
    exact = value > 0;
  }
  enum rounding rounding = sim_gen_rounding(lane);
  switch (lane->instruction->destination.type) {
  case GEN_TYPE_HF:
    return round_to_half(exact, rounding);
  case GEN_TYPE_F:
    return float_to_bits(round_to_float(exact, rounding));
  default:
    return double_to_bits(round_to_double(exact, rounding));
  }
}

void sim_gen_finish_integer(struct sim_gen_lane *lane, sim_gen_integer value) {
  const struct gen_instruction *instruction = lane->instruction;
  const struct gen_type_properties *type = &gen_types[instruction->destination.type];
  if (type->is_float) {
    lane->result = float_bits(lane, value);
    lane->accumulator = lane->result;
    lane->flag = holds(instruction->condition, value, 0);
    return;
  }
  sim_gen_integer largest = low_bits(type->size * 8 - type->is_signed);
  sim_gen_integer smallest = type->is_signed ? -largest - 1 : 0;
  bool overflows = value < smallest || value > largest;
  if (overflows && instruction->saturate) {
    value = value < smallest ? smallest : largest;
  }
  lane->accumulator = value;
  lane->result = value;
  lane->flag = instruction->condition == GEN_CONDITION_OVERFLOW
                   ? overflows
                   : holds(instruction->condition,
                           sim_gen_integer_value(value, instruction->destination.type), 0);
}

static sim_gen_integer source_value(const struct sim_gen_lane *lane, unsigned index) {
  const struct gen_operand *operand = &lane->instruction->sources[index];
  sim_gen_integer value = sim_gen_integer_value(lane->sources[index], operand->type);
  if (operand->absolute && value < 0) {
    value = -value;
  }
  if (operand->negate) {
    value = lane->negation_inverts ? ~value : -value;
  }
  return value;
}

// Shifts work in 64 bits if what is shifted or the destination has them, and else in 32.
static sim_gen_integer shift(const struct gen_instruction *instruction, sim_gen_integer value,
                             unsigned count) {
  bool is_wide = gen_types[instruction->sources[0].type].size == 8 ||
                 gen_types[instruction->destination.type].size == 8;
  unsigned width = is_wide ? 64 : 32;
  count %= width;
  switch (instruction->opcode) {
  case GEN_SHL:
    return value * ((sim_gen_integer)1 << count);
  case GEN_SHR:
    return (value & low_bits(width)) >> count;
  default:
    return value >> count;
  }
}

static sim_gen_integer rotate(const struct gen_instruction *instruction, uint64_t value,
                              unsigned count) {
  unsigned width = gen_types[instruction->sources[0].type].size * 8;
  count = (instruction->opcode == GEN_ROL ? count : -count) % width;
  value &= low_bits(width);
  return sim_gen_integer_value(value << count | value >> (width - count),
                               instruction->sources[0].type);
}

static sim_gen_integer bit_field(enum gen_opcode opcode, const sim_gen_integer sources[3],
                                 bool is_signed) {
  uint32_t first = sources[0];
  unsigned width = first % 32;
  unsigned offset = (uint32_t)sources[1] % 32;
  switch (opcode) {
  case GEN_BFREV:
    return sim_reverse_bits(first);
  case GEN_BFI1:
    return (uint32_t)(low_bits(width) << offset);
  case GEN_BFI2: {
    uint32_t inserted = first ? (uint32_t)sources[1] << __builtin_ctz(first) : 0;
    return (inserted & first) | ((uint32_t)sources[2] & ~first);
  }
  case GEN_BFE: {
    uint64_t field = (uint64_t)(sources[2] >> offset) & low_bits(width);
    return is_signed && width ? sign_extend(field, width) : (int64_t)field;
  }
  case GEN_LZD:
    return first ? __builtin_clz(first) : 32;
  case GEN_FBH:
    // Of a signed value: the first bit that differs from the sign.
    first = sources[0] < 0 ? ~first : first;
    return first ? (uint32_t)__builtin_clz(first) : UINT32_MAX;
  case GEN_FBL:
    return first ? (uint32_t)__builtin_ctz(first) : UINT32_MAX;
  default:
    return __builtin_popcount(first);
  }
}

// The manual gives no result for a zero divisor, so this gives one that is of no use.
static sim_gen_integer divide(struct sim_gen_lane *lane, int64_t dividend, int64_t divisor) {
  lane->remainder = divisor ? dividend % divisor : INT32_MAX;
  if (lane->instruction->function == GEN_MATH_REMAINDER) {
    return (int64_t)lane->remainder;
  }
  return divisor ? dividend / divisor : INT32_MAX;
}

// Two 64-bit factors may overflow even these 128 bits.
static sim_gen_integer multiply(sim_gen_integer left, sim_gen_integer right) {
  sim_gen_integer product;
  (void)__builtin_mul_overflow(left, right, &product);
  return product;
}

static sim_gen_integer compute(struct sim_gen_lane *lane, const sim_gen_integer sources[3]) {
  const struct gen_instruction *instruction = lane->instruction;
  sim_gen_integer a = sources[0];
  sim_gen_integer b = sources[1];
  switch (instruction->opcode) {
  case GEN_MOV:
  case GEN_MOVI:
  case GEN_SMOV:
    return a;
  case GEN_SEL:
    return (instruction->condition ? holds(instruction->condition, a, b) : lane->predicate) ? a : b;
  case GEN_CSEL:
    return holds(instruction->condition, sources[2], 0) ? a : b;
  case GEN_NOT:
    return ~a;
  case GEN_AND:
    return a & b;
  case GEN_OR:
    return a | b;
  case GEN_XOR:
    return a ^ b;
  case GEN_SHL:
  case GEN_SHR:
  case GEN_ASR:
    return shift(instruction, a, b);
  case GEN_ROL:
  case GEN_ROR:
    return rotate(instruction, a, b);
  case GEN_ADD:
  case GEN_ADDC:
    return a + b;
  case GEN_SUBB:
    return a - b;
  case GEN_AVG:
    return (a + b + 1) >> 1;
  case GEN_MUL:
    return multiply(a, b);
  case GEN_MAC:
    return multiply(a, b) + (int64_t)lane->accumulator;
  case GEN_MAD:
    return a + multiply(b, sources[2]);
  case GEN_MATH:
    return divide(lane, a, b);
  default:
    return bit_field(instruction->opcode, sources,
                     gen_types[instruction->sources[2].type].is_signed);
  }
}

void sim_gen_compute_integer(struct sim_gen_lane *lane) {
  const struct gen_instruction *instruction = lane->instruction;
  const sim_gen_integer sources[3] = {source_value(lane, 0), source_value(lane, 1),
                                      source_value(lane, 2)};
  enum gen_opcode opcode = instruction->opcode;
  if (opcode == GEN_CMP || opcode == GEN_CMPN) {
    lane->flag = holds(instruction->condition, sources[0], sources[1]);
    lane->result = lane->flag ? UINT64_MAX : 0;
  } else if (opcode == GEN_MACH) {
    // A mul has left the product with source 1's low word in the accumulator.
    uint64_t product = lane->accumulator + (uint64_t)multiply(sources[0], sources[1] & ~0xffff);
    sim_gen_finish_integer(lane,
                           sim_gen_integer_value(lane->wants_low_half ? product : product >> 32,
                                                 instruction->destination.type));
    lane->accumulator = product;
  } else {
    sim_gen_integer value = compute(lane, sources);
    sim_gen_finish_integer(lane, value);
    if (opcode == GEN_ADDC || opcode == GEN_SUBB) {
      lane->accumulator = (value >> 32) & 1;
    }
  }
}
