// Float division and square root, from estimates and fused multiply-adds. An estimate may flush
// denormals and be 1 ULP of a float off, or 3 for a reciprocal root, also when it is a double.
// The correctly rounded quotient follows Markstein, "Computation of elementary functions on the
// IBM RISC System/6000 processor". A double is always correctly rounded.
#include "ir/lower_expand.h"
#include "ir/opt_passes.h"

#include <math.h>

// addend - left * right, rounded once.
static struct ir_value *residual(struct ir_builder *builder, struct ir_value *left,
                                 struct ir_value *right, struct ir_value *addend) {
  return FUSED(UNARY(FLOAT_NEGATE, left), right, addend);
}

static struct ir_value *is_less(struct ir_builder *builder, struct ir_value *number, double limit) {
  return COMPARE(FLOAT, IR_LESS, number, FLOAT(number->bits, limit));
}

// The divisor's mantissa has a reciprocal from 1 to 2, so the scaled dividend overflows only if the
// quotient does. Where it is a denormal, its rounding adds up to 1 ULP, and the reciprocal only 1.
static struct ir_value *divide_by_mantissa(struct ir_builder *builder, struct ir_value *dividend,
                                           struct ir_value *divisor) {
  struct ir_value *reciprocal = UNARY(ESTIMATE_RECIPROCAL, UNARY(MANTISSA, divisor));
  struct ir_value *exponent = BINARY(SUBTRACT, INTEGER(32, 0), CONVERT(EXPONENT, 32, divisor));
  return ir_equals_constant(dividend, float_to_bits(1))
             ? BINARY(SCALE, reciprocal, exponent)
             : BINARY(FLOAT_MULTIPLY, BINARY(SCALE, dividend, exponent), reciprocal);
}

// Both operands are scaled so that the divisor and its reciprocal are normal. The dividend then
// leaves the range only where the quotient does. 1 ULP of the reciprocal is at most 2 of the
// quotient, and the product adds half of one.
static struct ir_value *divide_relaxed(struct ir_builder *builder, struct ir_value *dividend,
                                       struct ir_value *divisor) {
  const struct ir_function *function = builder->function;
  if (ir_is_native(function, IR_MANTISSA, 32) && ir_is_native(function, IR_SCALE, 32) &&
      function->kernel && !function->kernel->may_flush_denormals && !ir_is_constant(divisor)) {
    return divide_by_mantissa(builder, dividend, divisor);
  }
  struct ir_value *magnitude = UNARY(FLOAT_ABSOLUTE, divisor);
  struct ir_value *factor =
      SELECT(is_less(builder, magnitude, 0x1p96), FLOAT(32, 1), FLOAT(32, 0x1p-32));
  factor = SELECT(is_less(builder, magnitude, 0x1p-96), FLOAT(32, 0x1p32), factor);
  struct ir_value *reciprocal = UNARY(ESTIMATE_RECIPROCAL, BINARY(FLOAT_MULTIPLY, divisor, factor));
  return BINARY(FLOAT_MULTIPLY, BINARY(FLOAT_MULTIPLY, dividend, factor), reciprocal);
}

// The expansion costs each lane only two products where all have the same divisor.
void ir_lower_cheap_quotients(struct ir_function *function) {
  const struct ir_capabilities *capabilities = function->module->capabilities;
  const uint8_t *ranks = NULL;
  uint32_t ranked_count = function->value_count;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (!ir_is_relaxed_quotient(value)) {
        continue;
      }
      struct ir_builder builder = ir_builder_before(function, value);
      struct ir_value *dividend = ir_operand(value, 0);
      struct ir_value *divisor = ir_operand(value, 1);
      if (capabilities->estimates_keep_denormals &&
          ir_equals_constant(dividend, float_to_bits(1))) {
        ir_replace(value, ir_unary(&builder, IR_ESTIMATE_RECIPROCAL, divisor));
      } else if (capabilities->has_relaxed_divide && divisor->id < ranked_count) {
        ranks = ranks ? ranks : ir_rank_values(function);
        if (ranks[value->id] & ~ranks[divisor->id] & IR_RANK_VARIES) {
          ir_replace(value, divide_relaxed(&builder, dividend, divisor));
        }
      }
    }
  }
}

// Correctly rounded, unless the number's digits are all ones: Newton's method can then stop at the
// power of two just below.
static struct ir_value *refine_reciprocal(struct ir_builder *builder, struct ir_value *number,
                                          struct ir_value *reciprocal) {
  unsigned bits = number->bits;
  // The last step starts from less than 1 ULP off.
  for (unsigned step = 0; step < (bits == 64 ? 3 : 2); step++) {
    reciprocal =
        FUSED(residual(builder, number, reciprocal, FLOAT(bits, 1)), reciprocal, reciprocal);
  }
  return reciprocal;
}

static struct ir_value *refine_quotient(struct ir_builder *builder, struct ir_value *dividend,
                                        struct ir_value *divisor, struct ir_value *reciprocal) {
  struct ir_value *quotient = BINARY(FLOAT_MULTIPLY, dividend, reciprocal);
  for (unsigned step = 0; step < 2; step++) {
    quotient = FUSED(residual(builder, divisor, quotient, dividend), reciprocal, quotient);
  }
  return quotient;
}

// Rounds a quotient from 1/2 to 2 to the digits that are left once it is scaled to a denormal. It
// has been rounded before, so what looks like a tie is one only if `excess`, its residual, is 0.
static struct ir_value *round_for_denormal(struct ir_builder *builder, struct ir_value *quotient,
                                           struct ir_value *excess, struct ir_value *exponent) {
  unsigned bits = quotient->bits;
  int digits = ir_fraction_bits(bits) + 1;
  struct ir_value *lost = BINARY(SUBTRACT, INTEGER(32, 1 - ir_exponent_bias(bits)), exponent);
  struct ir_value *normal = ir_power_of_two(builder, bits, ir_clamp(builder, lost, -2, digits + 2));
  normal = SELECT(COMPARE(FLOAT, IR_LESS, quotient, normal), normal, FLOAT(bits, 0));
  struct ir_value *rounded = BINARY(FLOAT_ADD, quotient, normal);
  rounded = BINARY(FLOAT_ADD, rounded, UNARY(FLOAT_NEGATE, normal));
  struct ir_value *dropped = BINARY(FLOAT_ADD, quotient, UNARY(FLOAT_NEGATE, rounded));
  struct ir_value *half_step = BINARY(FLOAT_MULTIPLY, normal, FLOAT(bits, ldexp(1, -digits)));
  struct ir_value *is_tie = COMPARE(FLOAT, IR_EQUAL, UNARY(FLOAT_ABSOLUTE, dropped), half_step);
  struct ir_value *is_past =
      COMPARE(FLOAT, IR_GREATER, BINARY(FLOAT_MULTIPLY, dropped, excess), FLOAT(bits, 0));
  struct ir_value *other = BINARY(FLOAT_ADD, quotient, dropped);
  return SELECT(BINARY(AND, is_tie, is_past), other, rounded);
}

// Divides the mantissas, where nothing can overflow or underflow.
static struct ir_value *divide_exactly(struct ir_builder *builder, struct ir_value *dividend,
                                       struct ir_value *divisor) {
  struct ir_value *top = UNARY(FLOAT_ABSOLUTE, UNARY(MANTISSA, dividend));
  struct ir_value *bottom = UNARY(FLOAT_ABSOLUTE, UNARY(MANTISSA, divisor));
  struct ir_value *estimate = ir_estimate_in_float(builder, IR_ESTIMATE_RECIPROCAL, bottom);
  struct ir_value *reciprocal = refine_reciprocal(builder, bottom, estimate);
  // A mantissa's reciprocal rounds to more than 1. A NaN must pass through.
  double least = 1 + ldexp(1, -ir_fraction_bits(top->bits));
  reciprocal = SELECT(is_less(builder, reciprocal, least), FLOAT(top->bits, least), reciprocal);
  struct ir_value *quotient = refine_quotient(builder, top, bottom, reciprocal);
  struct ir_value *exponent = CONVERT(EXPONENT, 32, dividend);
  exponent = BINARY(SUBTRACT, exponent, CONVERT(EXPONENT, 32, divisor));
  struct ir_value *result =
      round_for_denormal(builder, quotient, residual(builder, bottom, quotient, top), exponent);
  result = BINARY(SCALE, result, exponent);
  // An infinite operand or a zero divisor has made a NaN, but the estimate is exact for those.
  struct ir_value *special = BINARY(FLOAT_MULTIPLY, top, estimate);
  result = SELECT(COMPARE(FLOAT, IR_UNORDERED, quotient, quotient), special, result);
  struct ir_value *sign = ir_top_dword(builder, dividend);
  return ir_with_sign(builder, result, BINARY(XOR, sign, ir_top_dword(builder, divisor)));
}

static bool is_exact_quotient(const struct ir_value *value) {
  return value->opcode == IR_FLOAT_DIVIDE &&
         (value->bits == 64 || !(value->flags & (IR_RELAXED | IR_APPROXIMATE)));
}

// Whether its exponent is within `reach` of zero.
static struct ir_value *is_moderate(struct ir_builder *builder, struct ir_value *number,
                                    uint32_t reach) {
  unsigned place = ir_fraction_bits(number->bits) % 32;
  struct ir_value *top = IMMEDIATE(AND, ir_top_dword(builder, number), INT32_MAX);
  top = IMMEDIATE(SUBTRACT, top, (ir_exponent_bias(number->bits) - reach) << place);
  return COMPARE(UNSIGNED, IR_LESS, top, INTEGER(32, 2 * reach << place));
}

// Ordinary operands need no scaling: their residuals are normal, and a float holds the reciprocal.
static void divide_on_two_paths(struct ir_builder *builder, struct ir_value *value) {
  struct ir_value *dividend = ir_operand(value, 0);
  struct ir_value *divisor = ir_operand(value, 1);
  bool is_double = value->bits == 64;
  struct ir_block *join = ir_open_paths(builder, value);
  struct ir_value *digits = is_double ? LOW(divisor) : IMMEDIATE(OR, divisor, 0xff800000);
  struct ir_value *is_ordinary = COMPARE(UNSIGNED, IR_NOT_EQUAL, digits, INTEGER(32, UINT32_MAX));
  is_ordinary = BINARY(AND, is_ordinary, is_moderate(builder, divisor, is_double ? 120 : 50));
  is_ordinary = BINARY(AND, is_ordinary, is_moderate(builder, dividend, is_double ? 800 : 50));
  struct ir_builder short_path = ir_fork_path(builder, is_ordinary);
  struct ir_value *estimate = ir_estimate_in_float(&short_path, IR_ESTIMATE_RECIPROCAL, divisor);
  struct ir_value *fast = refine_quotient(&short_path, dividend, divisor,
                                          refine_reciprocal(&short_path, divisor, estimate));
  struct ir_value *slow = divide_exactly(builder, dividend, divisor);
  ir_jump(&short_path, join);
  ir_jump(builder, join);
  ir_replace(value, ir_merge_paths(builder, join, fast, slow));
}

bool ir_lower_exact_quotients(struct ir_function *function) {
  bool has_branched = false;
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    IR_EACH_INSTRUCTION_BACKWARD (value, function->blocks.items[index]) {
      // Where the target takes floats apart itself, a branch would save little.
      if (is_exact_quotient(value) && value->bits >= 32 &&
          !ir_is_native(function, IR_FLOAT_DIVIDE, value->bits) &&
          !ir_is_native(function, IR_MANTISSA, value->bits)) {
        struct ir_builder builder = ir_builder_before(function, value);
        divide_on_two_paths(&builder, value);
        has_branched = true;
      }
    }
  }
  return has_branched;
}

struct ir_value *ir_expand_float_quotient(struct ir_builder *builder,
                                          const struct ir_value *value) {
  struct ir_value *first = ir_operand(value, 0);
  if (value->opcode == IR_ESTIMATE_RECIPROCAL && value->bits == 64) {
    struct ir_value *estimate =
        ir_estimate_in_float(builder, value->opcode, UNARY(MANTISSA, first));
    return BINARY(SCALE, estimate, BINARY(SUBTRACT, INTEGER(32, 0), CONVERT(EXPONENT, 32, first)));
  }
  if (value->opcode != IR_FLOAT_DIVIDE) {
    return NULL;
  }
  struct ir_value *divisor = ir_operand(value, 1);
  if (is_exact_quotient(value)) {
    return divide_exactly(builder, first, divisor);
  }
  if (!(value->flags & IR_APPROXIMATE)) {
    return divide_relaxed(builder, first, divisor);
  }
  builder->flags = value->flags & ~(IR_RELAXED | IR_APPROXIMATE);
  return BINARY(FLOAT_MULTIPLY, first, UNARY(ESTIMATE_RECIPROCAL, divisor));
}

// Of a double that is not denormal. Taking out an even exponent leaves one that a float can hold,
// and keeps the sign. A zero, an infinity or a NaN gives some number.
static struct ir_value *estimate_normal_root(struct ir_builder *builder, struct ir_value *number) {
  if (number->bits == 32 || ir_is_native(builder->function, IR_ESTIMATE_RECIPROCAL_ROOT, 64)) {
    return UNARY(ESTIMATE_RECIPROCAL_ROOT, number);
  }
  struct ir_value *top = HIGH(number);
  struct ir_value *even = IMMEDIATE(SUBTRACT, IMMEDIATE(AND, top, 0x7fe00000), 0x3fe00000);
  struct ir_value *reduced = PACK(LOW(number), BINARY(SUBTRACT, top, even));
  struct ir_value *estimate = ir_estimate_in_float(builder, IR_ESTIMATE_RECIPROCAL_ROOT, reduced);
  struct ir_value *power =
      BINARY(SUBTRACT, INTEGER(32, 0x3ff00000), IMMEDIATE(SHIFT_RIGHT_SIGNED, even, 1));
  return BINARY(FLOAT_MULTIPLY, estimate, PACK(INTEGER(32, 0), power));
}

// Goldschmidt's and Newton's steps come within 1 ULP. Tuckerman's test then rounds: r is right if
// x lies above r times the float below it, and not above r times the float above it.
static struct ir_value *exact_root(struct ir_builder *builder, struct ir_value *number) {
  unsigned bits = number->bits;
  struct ir_value *zero = FLOAT(bits, 0);
  struct ir_value *estimate = estimate_normal_root(builder, number);
  struct ir_value *root = BINARY(FLOAT_MULTIPLY, number, estimate);
  struct ir_value *slope = BINARY(FLOAT_MULTIPLY, estimate, FLOAT(bits, 0.5));
  if (bits == 64) {
    struct ir_value *error = residual(builder, slope, root, FLOAT(bits, 0.5));
    root = FUSED(root, error, root);
    slope = FUSED(slope, error, slope);
  }
  root = FUSED(residual(builder, root, root, number), slope, root);
  struct ir_value *below = IMMEDIATE(SUBTRACT, root, 1);
  struct ir_value *above = IMMEDIATE(ADD, root, 1);
  struct ir_value *is_high =
      COMPARE(FLOAT, IR_LESS_OR_EQUAL, residual(builder, root, below, number), zero);
  struct ir_value *is_low =
      COMPARE(FLOAT, IR_GREATER, residual(builder, root, above, number), zero);
  root = SELECT(is_low, above, SELECT(is_high, below, root));
  struct ir_value *is_own_root = COMPARE(FLOAT, IR_EQUAL, number, zero);
  is_own_root = BINARY(OR, is_own_root, COMPARE(FLOAT, IR_EQUAL, number, FLOAT(bits, INFINITY)));
  return SELECT(is_own_root, number, root);
}

struct ir_value *ir_expand_square_root(struct ir_builder *builder, const struct ir_value *value) {
  unsigned bits = value->bits;
  struct ir_value *number = ir_operand(value, 0);
  if (value->opcode == IR_ESTIMATE_RECIPROCAL_ROOT && bits == 64) {
    return UNARY(ESTIMATE_RECIPROCAL, UNARY(SQUARE_ROOT, number));
  }
  if (value->opcode == IR_ESTIMATE_SQUARE_ROOT && bits == 64) {
    return UNARY(SQUARE_ROOT, number);
  }
  if (value->opcode != IR_SQUARE_ROOT) {
    return NULL;
  }
  unsigned enough = builder->function->module->capabilities->estimates_keep_denormals
                        ? IR_RELAXED | IR_APPROXIMATE
                        : IR_APPROXIMATE;
  if (bits == 32 && value->flags & enough) {
    return UNARY(ESTIMATE_SQUARE_ROOT, number);
  }
  // Small numbers are scaled up, so that neither they nor their residuals underflow.
  double factor = bits == 64 ? 0x1p128 : 0x1p32;
  struct ir_value *is_small = is_less(builder, number, bits == 64 ? 0x1p-768 : 0x1p-80);
  number = SELECT(is_small, BINARY(FLOAT_MULTIPLY, number, FLOAT(bits, factor * factor)), number);
  struct ir_value *root = bits == 32 && value->flags & IR_RELAXED
                              ? UNARY(ESTIMATE_SQUARE_ROOT, number)
                              : exact_root(builder, number);
  return SELECT(is_small, BINARY(FLOAT_MULTIPLY, root, FLOAT(bits, 1 / factor)), root);
}
