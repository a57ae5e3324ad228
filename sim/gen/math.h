// The extended math unit. Its results are only as exact as the manual promises (Ivy Bridge's
// volume 4 part 3, "math"), so that no code can lean on the host's accuracy.
#ifndef SIM_GEN_MATH_H
#define SIM_GEN_MATH_H

#include "isa/gen/instruction.h"
#include "sim/floats.h"

static inline double sim_gen_within_ulps(double exact, unsigned ulps, bool is_half) {
  return is_half ? half_to_float(sim_approximate_half(exact)) : sim_approximate_float(exact, ulps);
}

// The bounds leave room for the rounding to float that follows.
ALWAYS_INLINE double sim_gen_logarithm(double value) {
  double exact = sim_log2((float)value);
  return sim_approximate_within(exact, 0x1.cp-22 * MAX(1, fabs(exact)));
}

static inline double sim_gen_wave(double exact) {
  double result = sim_approximate_within(exact, 0.00079);
  return fabs(result) > 1 ? copysign(1, result) : result;
}

// The operands have their modifiers applied. `is_half` is of the destination.
ALWAYS_INLINE double sim_gen_math(enum gen_math_function function, double first, double second,
                                  bool is_half) {
  switch (function) {
  case GEN_MATH_INV:
    return sim_gen_within_ulps(1 / first, 1, is_half);
  case GEN_MATH_LOG:
    return sim_gen_logarithm(first);
  case GEN_MATH_EXP:
    return sim_gen_within_ulps(sim_exp2((float)first), 3, is_half);
  case GEN_MATH_SQRT:
    return sim_gen_within_ulps(sqrt(first), 1, is_half);
  case GEN_MATH_RSQRT:
    return sim_gen_within_ulps(1 / sqrt(first), 3, is_half);
  case GEN_MATH_SIN:
    return sim_gen_wave(sin(first));
  case GEN_MATH_COS:
    return sim_gen_wave(cos(first));
  case GEN_MATH_FDIV:
    // A reciprocal and a product, each within 1 ulp.
    return sim_gen_within_ulps(first / second, 2, is_half);
  default:
    // No precision is given. The special cases are those of this formula.
    return sim_gen_within_ulps(exp2(second * sim_gen_logarithm(fabs(first))), 3, is_half);
  }
}

#endif
