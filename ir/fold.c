#include "ir/fold.h"

#include "support/rounding.h"

#include <math.h>

__extension__ typedef __int128 signed_wide;
__extension__ typedef unsigned __int128 unsigned_wide;

double ir_decode_float(unsigned bits, uint64_t pattern) {
  if (bits == 64) {
    return double_from_bits(pattern);
  }
  return bits == 32 ? float_from_bits(pattern) : half_to_float(pattern);
}

uint64_t ir_encode_float(unsigned bits, long double number) {
  if (bits == 64) {
    return double_to_bits((double)number);
  }
  return bits == 32 ? float_to_bits((float)number) : round_to_half(number, ROUND_NEAREST_EVEN);
}

static uint64_t clamp_signed(signed_wide number, unsigned bits) {
  signed_wide limit = low_bits(bits - 1);
  return (uint64_t)MAX(MIN(number, limit), -limit - 1);
}

static uint64_t reverse_bits(uint64_t number, unsigned bits) {
  uint64_t reversed = 0;
  for (unsigned bit = 0; bit < bits; bit++) {
    reversed = reversed << 1 | (number >> bit & 1);
  }
  return reversed;
}

#define OUTCOME(left, right)                                                                       \
  ((left) < (right)    ? IR_LESS                                                                   \
   : (left) > (right)  ? IR_GREATER                                                                \
   : (left) == (right) ? IR_EQUAL                                                                  \
                       : IR_UNORDERED)

// Of an operation whose operands are integers, `bits` wide.
static bool fold_integer(const struct ir_value *value, unsigned bits, const uint64_t *operands,
                         uint64_t *result) {
  uint64_t left = operands[0];
  uint64_t right = value->operand_count > 1 ? operands[1] : 0;
  signed_wide signed_left = sign_extend(left, bits);
  signed_wide signed_right = sign_extend(right, bits);
  unsigned count = right & (bits - 1);
  switch (value->opcode) {
#define RESULT(opcode, expression)                                                                 \
  case IR_##opcode:                                                                                \
    *result = (uint64_t)(expression);                                                              \
    return true
    RESULT(ADD, left + right);
    RESULT(SUBTRACT, left - right);
    RESULT(MULTIPLY, left * right);
    RESULT(MULTIPLY_HIGH_SIGNED, signed_left * signed_right >> bits);
    RESULT(MULTIPLY_HIGH_UNSIGNED, (unsigned_wide)left * right >> bits);
    RESULT(MULTIPLY_WIDE_SIGNED, signed_left * signed_right);
    RESULT(MULTIPLY_WIDE_UNSIGNED, (unsigned_wide)left * right);
    RESULT(DIVIDE_SIGNED, right ? signed_left / signed_right : -1);
    RESULT(DIVIDE_UNSIGNED, right ? left / right : UINT64_MAX);
    RESULT(REMAINDER_SIGNED, right ? signed_left % signed_right : signed_left);
    RESULT(REMAINDER_UNSIGNED, right ? left % right : left);
    RESULT(ADD_SATURATE_SIGNED, clamp_signed(signed_left + signed_right, bits));
    RESULT(ADD_SATURATE_UNSIGNED, left + MIN(right, low_bits(bits) - left));
    RESULT(SUBTRACT_SATURATE_SIGNED, clamp_signed(signed_left - signed_right, bits));
    RESULT(SUBTRACT_SATURATE_UNSIGNED, left - MIN(left, right));
    RESULT(MINIMUM_SIGNED, MIN(signed_left, signed_right));
    RESULT(MINIMUM_UNSIGNED, MIN(left, right));
    RESULT(MAXIMUM_SIGNED, MAX(signed_left, signed_right));
    RESULT(MAXIMUM_UNSIGNED, MAX(left, right));
    RESULT(ABSOLUTE, MAX(signed_left, -signed_left));
    RESULT(AND, left & right);
    RESULT(OR, left | right);
    RESULT(XOR, left ^ right);
    RESULT(NOT, ~left);
    RESULT(SHIFT_LEFT, left << count);
    RESULT(SHIFT_RIGHT_SIGNED, signed_left >> count);
    RESULT(SHIFT_RIGHT_UNSIGNED, left >> count);
    RESULT(FUNNEL_SHIFT_RIGHT, ((unsigned_wide)left << bits | right) >> (operands[2] & (bits - 1)));
    RESULT(COUNT_LEADING_ZEROS, left ? __builtin_clzll(left) - (64 - bits) : bits);
    RESULT(COUNT_TRAILING_ZEROS, left ? (unsigned)__builtin_ctzll(left) : bits);
    RESULT(COUNT_ONES, __builtin_popcountll(left));
    RESULT(REVERSE_BITS, reverse_bits(left, bits));
    RESULT(REVERSE_BYTES, __builtin_bswap64(left) >> (64 - bits));
    RESULT(COMPARE_SIGNED, (OUTCOME(signed_left, signed_right) & value->attributes.index) != 0);
    RESULT(COMPARE_UNSIGNED, (OUTCOME(left, right) & value->attributes.index) != 0);
    RESULT(SELECT, left ? right : operands[2]);
    RESULT(TRUNCATE, left & low_bits(value->bits));
    RESULT(ZERO_EXTEND, left);
    RESULT(SIGN_EXTEND, signed_left);
    RESULT(PACK, right << 32 | left);
    RESULT(HIGH_HALF, left >> 32);
    RESULT(SIGNED_TO_FLOAT, ir_encode_float(value->bits, sign_extend(left, bits)));
    RESULT(UNSIGNED_TO_FLOAT, ir_encode_float(value->bits, left));
  default:
    return false;
  }
}

static uint64_t float_to_integer(double number, unsigned bits, bool is_signed) {
  if (isnan(number)) {
    return 0;
  }
  signed_wide whole = (signed_wide)fmax(fmin(number, 0x1p65), -0x1p65);
  return is_signed ? clamp_signed(whole, bits) : (uint64_t)MIN(MAX(whole, 0), low_bits(bits));
}

// Takes -0 as less than +0, and ignores a NaN of either kind.
static double extreme(double left, double right, bool is_minimum) {
  if (isnan(left) || isnan(right)) {
    return isnan(left) ? right : left;
  }
  bool is_less = left == right ? signbit(left) != 0 : left < right;
  return is_less == is_minimum ? left : right;
}

// A half's product and sum fit a long double closely enough to round only once.
static long double fused_multiply_add(unsigned bits, double left, double right, double addend) {
  if (bits == 16) {
    return (long double)left * right + addend;
  }
  return bits == 32 ? fmaf((float)left, (float)right, (float)addend) : fma(left, right, addend);
}

// Of an operation whose first operand is a float, `bits` wide. Computing in double and rounding
// again is exact for the narrower formats, as a double has over twice their precision.
static bool fold_float(const struct ir_value *value, unsigned bits, const uint64_t *operands,
                       uint64_t *result) {
  double left = ir_decode_float(bits, operands[0]);
  double right = value->operand_count > 1 ? ir_decode_float(bits, operands[1]) : 0;
  uint64_t sign = UINT64_C(1) << (bits - 1);
  int exponent = 0;
  double mantissa = isfinite(left) ? frexp(left, &exponent) : left;
  switch (value->opcode) {
#define ROUNDED(opcode, expression) RESULT(opcode, ir_encode_float(value->bits, expression))
    RESULT(COMPARE_FLOAT, (OUTCOME(left, right) & value->attributes.index) != 0);
    RESULT(FLOAT_TO_SIGNED, float_to_integer(left, value->bits, true));
    RESULT(FLOAT_TO_UNSIGNED, float_to_integer(left, value->bits, false));
    RESULT(FLOAT_NEGATE, operands[0] ^ sign);
    RESULT(FLOAT_ABSOLUTE, operands[0] & ~sign);
    RESULT(EXPONENT, exponent);
    ROUNDED(FLOAT_CONVERT, left);
    ROUNDED(FLOAT_ADD, left + right);
    ROUNDED(FLOAT_MULTIPLY, left * right);
    ROUNDED(FUSED_MULTIPLY_ADD,
            fused_multiply_add(bits, left, right, ir_decode_float(bits, operands[2])));
    ROUNDED(FLOAT_DIVIDE, left / right);
    ROUNDED(FLOAT_MINIMUM, extreme(left, right, true));
    ROUNDED(FLOAT_MAXIMUM, extreme(left, right, false));
    ROUNDED(ROUND_DOWN, floor(left));
    ROUNDED(ROUND_UP, ceil(left));
    ROUNDED(ROUND_TO_ZERO, trunc(left));
    ROUNDED(ROUND_TO_EVEN, nearbyint(left));
    ROUNDED(SCALE, ldexp(left, (int)sign_extend(operands[1], 32)));
    ROUNDED(MANTISSA, mantissa);
    ROUNDED(ESTIMATE_RECIPROCAL, 1 / left);
    ROUNDED(ESTIMATE_RECIPROCAL_ROOT, 1 / sqrt(left));
    ROUNDED(ESTIMATE_EXP2, exp2(left));
    ROUNDED(ESTIMATE_LOG2, log2(left));
    ROUNDED(ESTIMATE_SINE, sin(left));
    ROUNDED(ESTIMATE_COSINE, cos(left));
  case IR_ESTIMATE_SQUARE_ROOT:
    ROUNDED(SQUARE_ROOT, sqrt(left));
  default:
    return false;
  }
}

bool ir_fold(const struct ir_value *value, const uint64_t *operands, uint64_t *result) {
  if (value->operand_count == 0 || !ir_has_property(value, IR_PURE)) {
    return false;
  }
  unsigned bits = value->operands[0]->bits;
  bool is_float = ir_has_property(value, IR_FLOAT) || value->opcode == IR_SCALE;
  if (bits == 0 || !(is_float ? fold_float : fold_integer)(value, bits, operands, result)) {
    return false;
  }
  *result &= low_bits(value->bits);
  return true;
}
