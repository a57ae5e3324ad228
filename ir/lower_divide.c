// Integer division and remainder.
//
// A constant divisor becomes a multiplication (Granlund and Montgomery, "Division by Invariant
// Integers using Multiplication"). Any other starts from the hardware's float reciprocal, which may
// be 1 ULP off. For a small dividend that is enough. Else it is scaled down to a sure underestimate
// of 2^width / divisor, and refined by Newton's method in integers (Rodeheffer, "Software Integer
// Division") until it is short by at most 2. So is the quotient then, and two steps correct it.
//
// Divisions are expanded last to first: operands are then still the values that the range analysis
// saw, and splitting a block moves each instruction only once.
#include "ir/control_flow.h"
#include "ir/lower_expand.h"
#include "ir/range.h"

__extension__ typedef unsigned __int128 unsigned_wide;

// Converting, estimating and two multiplications lose less than 2^-21 of the value between them.
#define FLOAT_ERROR 0x1p-21
// Below this, twice that error is less than the least fraction that a quotient can have.
enum { SMALL_DIVIDEND = 1 << 20 };

struct operand {
  struct ir_value *value;
  uint64_t magnitude; // the largest that it can have
  bool may_be_negative;
};

struct outcome {
  struct ir_value *quotient;
  struct ir_value *remainder;
};

// The first dominates the second, if there is one. One is a quotient and the other a remainder.
struct division {
  struct ir_value *first;
  struct ir_value *second;
};

static struct outcome with_remainder(struct ir_builder *builder, struct ir_value *quotient,
                                     struct ir_value *dividend, struct ir_value *divisor) {
  return (struct outcome){.quotient = quotient,
                          .remainder =
                              BINARY(SUBTRACT, dividend, BINARY(MULTIPLY, quotient, divisor))};
}

// The least shift, from `shift` up, for which multiplying by 2^shift / divisor, rounded up, is
// exact on every dividend up to `largest`.
static unsigned find_shift(uint64_t divisor, uint64_t largest, unsigned shift) {
  for (; shift < 128; shift++) {
    unsigned_wide power = (unsigned_wide)1 << shift;
    if ((divisor - power % divisor) * largest < power) {
      break;
    }
  }
  return shift;
}

// Its low 64 bits. The divisor is not a power of two.
static uint64_t multiplier(uint64_t divisor, unsigned shift) {
  return (uint64_t)((~(unsigned_wide)0 >> (128 - shift)) / divisor + 1);
}

static struct ir_value *unsigned_constant_quotient(struct ir_builder *builder,
                                                   struct ir_value *dividend, uint64_t largest,
                                                   uint64_t divisor) {
  unsigned bits = dividend->bits;
  if (divisor > largest / 2) {
    return CONVERT(ZERO_EXTEND, bits,
                   COMPARE(UNSIGNED, IR_GREATER_OR_EQUAL, dividend, INTEGER(bits, divisor)));
  }
  unsigned shift = find_shift(divisor, largest, floor_log2(divisor));
  if (shift < bits && multiplier(divisor, shift) <= low_bits(bits) / largest) {
    return IMMEDIATE(SHIFT_RIGHT_UNSIGNED,
                     IMMEDIATE(MULTIPLY, dividend, multiplier(divisor, shift)), shift);
  }
  if (shift > bits + floor_log2(divisor) && divisor % 2 == 0) {
    unsigned zeros = __builtin_ctzll(divisor);
    dividend = IMMEDIATE(SHIFT_RIGHT_UNSIGNED, dividend, zeros);
    divisor >>= zeros;
    shift = find_shift(divisor, largest >> zeros, bits);
  }
  shift = MAX(shift, bits);
  struct ir_value *high = IMMEDIATE(MULTIPLY_HIGH_UNSIGNED, dividend, multiplier(divisor, shift));
  if (shift > bits + floor_log2(divisor)) {
    // The multiplier has one bit too many, which adds the dividend; halving avoids the overflow.
    high = BINARY(ADD, high, IMMEDIATE(SHIFT_RIGHT_UNSIGNED, BINARY(SUBTRACT, dividend, high), 1));
    shift--;
  }
  return IMMEDIATE(SHIFT_RIGHT_UNSIGNED, high, shift - bits);
}

static struct ir_value *signed_constant_quotient(struct ir_builder *builder,
                                                 struct ir_value *dividend, uint64_t divisor) {
  unsigned bits = dividend->bits;
  struct ir_value *sign = ir_sign_mask(builder, dividend);
  if (is_power_of_two(divisor)) {
    struct ir_value *bias = divisor == 2 ? IMMEDIATE(SHIFT_RIGHT_UNSIGNED, dividend, bits - 1)
                                         : IMMEDIATE(AND, sign, divisor - 1);
    struct ir_value *biased = BINARY(ADD, dividend, bias);
    return IMMEDIATE(SHIFT_RIGHT_SIGNED, biased, floor_log2(divisor));
  }
  unsigned shift = find_shift(divisor, UINT64_C(1) << (bits - 1), bits);
  uint64_t factor = multiplier(divisor, shift);
  struct ir_value *high = IMMEDIATE(MULTIPLY_HIGH_SIGNED, dividend, factor);
  if (sign_extend(factor, bits) < 0) {
    high = BINARY(ADD, high, dividend);
  }
  return BINARY(SUBTRACT, IMMEDIATE(SHIFT_RIGHT_SIGNED, high, shift - bits), sign);
}

static struct outcome divide_by_constant(struct ir_builder *builder, struct operand dividend,
                                         struct operand divisor) {
  // Narrowing may only now have made it a constant, so its bounds may be loose.
  int64_t constant = sign_extend(divisor.value->attributes.constant, divisor.value->bits);
  bool is_negative = divisor.may_be_negative && constant < 0;
  divisor.magnitude = is_negative ? -(uint64_t)constant : divisor.value->attributes.constant;
  struct ir_value *quotient;
  struct ir_value *remainder = NULL;
  if (divisor.magnitude == 0) {
    quotient = dividend.value;
  } else if (dividend.may_be_negative) {
    quotient = signed_constant_quotient(builder, dividend.value, divisor.magnitude);
  } else if (is_power_of_two(divisor.magnitude)) {
    quotient = IMMEDIATE(SHIFT_RIGHT_UNSIGNED, dividend.value, floor_log2(divisor.magnitude));
    remainder = IMMEDIATE(AND, dividend.value, divisor.magnitude - 1);
  } else {
    quotient =
        unsigned_constant_quotient(builder, dividend.value, dividend.magnitude, divisor.magnitude);
  }
  if (is_negative) {
    quotient = BINARY(SUBTRACT, INTEGER(quotient->bits, 0), quotient);
  }
  return remainder ? (struct outcome){.quotient = quotient, .remainder = remainder}
                   : with_remainder(builder, quotient, dividend.value, divisor.value);
}

static struct ir_value *to_float(struct ir_builder *builder, struct operand operand) {
  return operand.may_be_negative ? CONVERT(SIGNED_TO_FLOAT, 32, operand.value)
                                 : CONVERT(UNSIGNED_TO_FLOAT, 32, operand.value);
}

// The reciprocal is made a sure overestimate, so that an exact quotient is not truncated away.
static struct outcome divide_in_float(struct ir_builder *builder, struct operand dividend,
                                      struct operand divisor) {
  struct ir_value *reciprocal = UNARY(ESTIMATE_RECIPROCAL, to_float(builder, divisor));
  reciprocal = BINARY(FLOAT_MULTIPLY, reciprocal, FLOAT(32, 1 + FLOAT_ERROR));
  struct ir_value *quotient = BINARY(FLOAT_MULTIPLY, to_float(builder, dividend), reciprocal);
  return with_remainder(builder, CONVERT(FLOAT_TO_SIGNED, 32, quotient), dividend.value,
                        divisor.value);
}

static struct ir_value *estimate_inverse(struct ir_builder *builder, struct ir_value *divisor) {
  struct ir_value *number;
  if (divisor->bits == 32) {
    number = CONVERT(UNSIGNED_TO_FLOAT, 32, divisor);
  } else {
    struct ir_value *low = CONVERT(UNSIGNED_TO_FLOAT, 32, LOW(divisor));
    number = FUSED(CONVERT(UNSIGNED_TO_FLOAT, 32, HIGH(divisor)), FLOAT(32, 0x1p32), low);
  }
  double scale = (divisor->bits == 32 ? 0x1p32 : 0x1p64) * (1 - FLOAT_ERROR);
  number = BINARY(FLOAT_MULTIPLY, UNARY(ESTIMATE_RECIPROCAL, number), FLOAT(32, scale));
  return CONVERT(FLOAT_TO_UNSIGNED, divisor->bits, number);
}

static struct outcome divide_by_inverse(struct ir_builder *builder, struct ir_value *dividend,
                                        struct ir_value *divisor) {
  unsigned bits = dividend->bits;
  struct ir_value *inverse = estimate_inverse(builder, divisor);
  struct ir_value *negated = BINARY(SUBTRACT, INTEGER(bits, 0), divisor);
  // Each step doubles the good bits, of which the estimate has 20.
  for (unsigned good_bits = 20; good_bits < bits; good_bits *= 2) {
    struct ir_value *error = BINARY(MULTIPLY, negated, inverse);
    inverse = BINARY(ADD, inverse, BINARY(MULTIPLY_HIGH_UNSIGNED, inverse, error));
  }
  struct outcome outcome =
      with_remainder(builder, BINARY(MULTIPLY_HIGH_UNSIGNED, dividend, inverse), dividend, divisor);
  for (unsigned step = 0; step < 2; step++) {
    struct ir_value *is_short = COMPARE(UNSIGNED, IR_GREATER_OR_EQUAL, outcome.remainder, divisor);
    outcome.quotient = SELECT(is_short, IMMEDIATE(ADD, outcome.quotient, 1), outcome.quotient);
    outcome.remainder =
        SELECT(is_short, BINARY(ADD, outcome.remainder, negated), outcome.remainder);
  }
  return outcome;
}

static struct ir_value *magnitude_of(struct ir_builder *builder, struct operand operand) {
  return operand.may_be_negative ? UNARY(ABSOLUTE, operand.value) : operand.value;
}

static struct ir_value *sign_of(struct ir_builder *builder, struct operand operand) {
  return operand.may_be_negative ? ir_sign_mask(builder, operand.value)
                                 : INTEGER(operand.value->bits, 0);
}

static struct outcome resize_outcome(struct ir_builder *builder, struct outcome outcome,
                                     enum ir_opcode extension, unsigned bits) {
  outcome.quotient = ir_resize(builder, extension, bits, outcome.quotient);
  outcome.remainder = ir_resize(builder, extension, bits, outcome.remainder);
  return outcome;
}

static bool fit_dwords(struct operand dividend, struct operand divisor) {
  return MAX(dividend.magnitude, divisor.magnitude) <= UINT32_MAX;
}

static struct outcome divide_magnitudes(struct ir_builder *builder, struct operand dividend,
                                        struct operand divisor) {
  unsigned bits = dividend.value->bits;
  unsigned needed = fit_dwords(dividend, divisor) ? 32 : 64;
  struct ir_value *top =
      ir_resize(builder, IR_ZERO_EXTEND, needed, magnitude_of(builder, dividend));
  struct ir_value *bottom =
      ir_resize(builder, IR_ZERO_EXTEND, needed, magnitude_of(builder, divisor));
  struct outcome outcome =
      ir_is_native(builder->function, IR_DIVIDE_UNSIGNED, needed)
          ? with_remainder(builder, BINARY(DIVIDE_UNSIGNED, top, bottom), top, bottom)
          : divide_by_inverse(builder, top, bottom);
  outcome = resize_outcome(builder, outcome, IR_ZERO_EXTEND, bits);
  if (dividend.may_be_negative || divisor.may_be_negative) {
    struct ir_value *sign = sign_of(builder, dividend);
    outcome.remainder = ir_apply_sign_mask(builder, outcome.remainder, sign);
    sign = BINARY(XOR, sign, sign_of(builder, divisor));
    outcome.quotient = ir_apply_sign_mask(builder, outcome.quotient, sign);
  }
  return outcome;
}

static struct operand resize_operand(struct ir_builder *builder, struct operand operand,
                                     unsigned bits) {
  enum ir_opcode extension = operand.may_be_negative ? IR_SIGN_EXTEND : IR_ZERO_EXTEND;
  operand.value = ir_resize(builder, extension, bits, operand.value);
  return operand;
}

static struct outcome divide_without_branching(struct ir_builder *builder, struct operand dividend,
                                               struct operand divisor) {
  unsigned bits = dividend.value->bits;
  bool is_signed = dividend.may_be_negative || divisor.may_be_negative;
  uint64_t dword_limit = is_signed ? INT32_MAX : UINT32_MAX;
  bool is_long = bits == 64 && MAX(dividend.magnitude, divisor.magnitude) > dword_limit;
  dividend = resize_operand(builder, dividend, is_long ? 64 : 32);
  divisor = resize_operand(builder, divisor, is_long ? 64 : 32);
  struct outcome outcome;
  if (ir_is_constant(divisor.value)) {
    outcome = divide_by_constant(builder, dividend, divisor);
  } else if (!is_long && dividend.magnitude < SMALL_DIVIDEND) {
    outcome = divide_in_float(builder, dividend, divisor);
  } else {
    outcome = divide_magnitudes(builder, dividend, divisor);
  }
  return resize_outcome(builder, outcome, is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, bits);
}

static struct operand as_dword(struct operand operand) {
  return (struct operand){.value = operand.value, .magnitude = MIN(operand.magnitude, UINT32_MAX)};
}

// Most 64-bit divisions are of ids and sizes, whose upper halves are zero.
static struct outcome divide_on_two_paths(struct ir_builder *builder, struct ir_value *value,
                                          struct operand dividend, struct operand divisor) {
  struct ir_block *join = ir_open_paths(builder, value);
  struct ir_value *upper = HIGH(dividend.value);
  upper = BINARY(OR, upper, HIGH(divisor.value));
  struct ir_builder short_path =
      ir_fork_path(builder, COMPARE(UNSIGNED, IR_EQUAL, upper, INTEGER(32, 0)));
  struct outcome fast =
      divide_without_branching(&short_path, as_dword(dividend), as_dword(divisor));
  struct outcome slow = divide_magnitudes(builder, dividend, divisor);
  ir_jump(&short_path, join);
  ir_jump(builder, join);
  slow.quotient = ir_merge_paths(builder, join, fast.quotient, slow.quotient);
  slow.remainder = ir_merge_paths(builder, join, fast.remainder, slow.remainder);
  return slow;
}

static bool is_signed_division(const struct ir_value *value) {
  return value->opcode == IR_DIVIDE_SIGNED || value->opcode == IR_REMAINDER_SIGNED;
}

static bool is_quotient(const struct ir_value *value) {
  return value->opcode == IR_DIVIDE_SIGNED || value->opcode == IR_DIVIDE_UNSIGNED;
}

static struct operand describe_operand(const struct ir_ranges *ranges, const struct ir_value *value,
                                       uint32_t index) {
  struct ir_value *operand = ir_operand(value, index);
  struct ir_range range = ir_range_of(ranges, operand);
  if (!is_signed_division(value)) {
    return (struct operand){.value = operand, .magnitude = range.maximum};
  }
  return (struct operand){.value = operand,
                          .magnitude = MAX(-(uint64_t)MIN(range.signed_minimum, 0),
                                           (uint64_t)MAX(range.signed_maximum, 0)),
                          .may_be_negative = range.signed_minimum < 0};
}

static void expand(struct ir_function *function, const struct ir_ranges *ranges,
                   const struct division *division) {
  struct ir_value *first = division->first;
  struct ir_builder builder = ir_builder_before(function, first);
  struct operand dividend = describe_operand(ranges, first, 0);
  struct operand divisor = describe_operand(ranges, first, 1);
  struct outcome outcome = ir_is_constant(divisor.value) || fit_dwords(dividend, divisor)
                               ? divide_without_branching(&builder, dividend, divisor)
                               : divide_on_two_paths(&builder, first, dividend, divisor);
  ir_replace(first, is_quotient(first) ? outcome.quotient : outcome.remainder);
  if (division->second) {
    ir_replace(division->second, is_quotient(first) ? outcome.remainder : outcome.quotient);
  }
}

bool ir_lower_divisions(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  VECTOR(struct division *) divisions = {0};
  struct map by_operands[2] = {{.arena = scratch}, {.arena = scratch}};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      bool is_division =
          is_quotient(value) || is_signed_division(value) || value->opcode == IR_REMAINDER_UNSIGNED;
      // Even a divider is far slower than a multiplication.
      if (!is_division || (ir_is_native(function, value->opcode, value->bits) &&
                           !ir_is_constant(ir_operand(value, 1)))) {
        continue;
      }
      struct map *map = &by_operands[is_signed_division(value)];
      uint64_t key = (uint64_t)ir_operand(value, 0)->id << 32 | ir_operand(value, 1)->id;
      struct division *division = map_get(map, key);
      if (division && !division->second && division->first->opcode != value->opcode &&
          ir_dominates(division->first->block, block)) {
        division->second = value;
      } else {
        division = ARENA_NEW(scratch, struct division);
        division->first = value;
        map_put(map, key, division);
        VECTOR_PUSH(scratch, &divisions, division);
      }
    }
  }
  if (divisions.count == 0) {
    return false;
  }
  uint32_t block_count = function->blocks.count;
  struct ir_ranges ranges = ir_analyze_ranges(function, scratch);
  while (divisions.count) {
    expand(function, &ranges, VECTOR_POP(&divisions));
  }
  return function->blocks.count != block_count;
}
