// The macro instructions compute a correctly rounded quotient or root in a sequence whose steps
// cannot overflow or underflow, because mme0 to mme7 hold more exponent bits for their operands.
#include "sim/floats.h"
#include "sim/gen/lane.h"

#include <float.h>
#include <math.h>

struct scaled {
  double fraction;
  int exponent;
};

static struct scaled split(double value, int exponent) {
  struct scaled result = {.fraction = value};
  if (isfinite(value) && value != 0) {
    result.fraction = frexp(value, &result.exponent);
    result.exponent += exponent;
  }
  return result;
}

static double rounded(const struct sim_gen_lane *lane, enum sim_arithmetic operation, double left,
                      double right, double third) {
  enum rounding rounding = sim_gen_rounding(lane);
  if (lane->execution_type == GEN_TYPE_DF) {
    return operation == SIM_MULTIPLY_ADD && rounding == ROUND_NEAREST_EVEN
               ? fma(left, right, third)
               : sim_rounded_double(operation, left, right, third, rounding);
  }
  return operation == SIM_MULTIPLY_ADD && rounding == ROUND_NEAREST_EVEN
             ? fmaf((float)left, (float)right, (float)third)
             : sim_rounded_float(operation, (float)left, (float)right, (float)third, rounding);
}

static double deliver(struct sim_gen_lane *lane, double fraction, int exponent) {
  if (lane->instruction->destination.macro == GEN_NO_MACRO) {
    return ldexp(fraction, exponent);
  }
  lane->result_exponent = MAX(MIN(exponent, INT16_MAX), INT16_MIN);
  return fraction;
}

static double multiply_add(struct sim_gen_lane *lane, const double sources[3]) {
  struct scaled addend = split(sources[0], lane->exponents[0]);
  struct scaled left = split(sources[1], lane->exponents[1]);
  struct scaled right = split(sources[2], lane->exponents[2]);
  int product_exponent = left.exponent + right.exponent;
  int exponent = addend.fraction == 0                  ? product_exponent
                 : left.fraction * right.fraction == 0 ? addend.exponent
                                                       : MAX(addend.exponent, product_exponent);
  // A term that is smaller still affects the rounding just as one this small does.
  int smallest = lane->execution_type == GEN_TYPE_DF ? -200 : -90;
  double result = rounded(
      lane, SIM_MULTIPLY_ADD, ldexp(left.fraction, MAX(product_exponent - exponent, smallest)),
      right.fraction, ldexp(addend.fraction, MAX(addend.exponent - exponent, smallest)));
  return deliver(lane, result, exponent);
}

// invm and rsqtm give the final result at once, and set the flag, where the sequence would not get
// it right: for special operands, for a result at the ends of the range, and for the one divisor,
// all ones, at which Newton's iteration cannot reach the rounded reciprocal.
static double estimate_reciprocal(struct sim_gen_lane *lane, double dividend, double divisor) {
  bool is_double = lane->execution_type == GEN_TYPE_DF;
  double magnitude = fabs(dividend / divisor);
  struct scaled scaled = split(divisor, 0);
  lane->flag = !(magnitude > 2 * (is_double ? DBL_MIN : FLT_MIN) &&
                 magnitude < (is_double ? DBL_MAX : FLT_MAX) / 2) ||
               fabs(scaled.fraction) == 1 - (is_double ? DBL_EPSILON : FLT_EPSILON) / 2;
  if (lane->flag) {
    return rounded(lane, SIM_DIVIDE, dividend, divisor, 0);
  }
  return deliver(lane, (float)(1 / scaled.fraction), -scaled.exponent);
}

static double estimate_reciprocal_root(struct sim_gen_lane *lane, double value) {
  lane->flag = !(value > 0 && isfinite(value));
  if (lane->flag) {
    return sqrt(value);
  }
  struct scaled scaled = split(1 / sqrt(value), 0);
  return deliver(lane, (float)scaled.fraction, scaled.exponent);
}

double sim_gen_macro(struct sim_gen_lane *lane, const double sources[3]) {
  lane->result_exponent = 0;
  if (lane->instruction->opcode == GEN_MADM) {
    return multiply_add(lane, sources);
  }
  return lane->instruction->function == GEN_MATH_INVM
             ? estimate_reciprocal(lane, sources[0], sources[1])
             : estimate_reciprocal_root(lane, sources[0]);
}
