// Float arithmetic as GPUs do it. Conversions are in support/rounding.h.
#ifndef SIM_FLOATS_H
#define SIM_FLOATS_H

#include "sim/vectorize.h"
#include "support/bits.h"
#include "support/rounding.h"

#include <math.h>

// Each turns a denormal into a zero of the same sign.
static inline uint16_t sim_flush_half(uint16_t bits) {
  return bits & 0x7c00 ? bits : bits & 0x8000;
}

static inline float sim_flush_float(float value) {
  uint32_t bits = float_to_bits(value);
  return float_from_bits(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

static inline double sim_flush_double(double value) {
  uint64_t bits = double_to_bits(value);
  return double_from_bits(bits & UINT64_C(0x7ff) << 52 ? bits : bits & UINT64_C(1) << 63);
}

// exp2 and log2 of a float, to nearly a double's precision and exact where that is a whole power.
// Unlike the C library's, they vectorise.
ALWAYS_INLINE double sim_exp2(float power) {
  float bounded = power > -200 ? (power < 200 ? power : 200) : -200;
  float whole = rintf(bounded);
  double rest = ((double)bounded - whole) * M_LN2;
  double sum = 1;
#pragma GCC unroll 12
  for (int term = 12; term > 0; term--) {
    sum = 1 + sum * (rest * (1.0 / term));
  }
  // Two floats reach as far as the power does.
  int32_t half = (int32_t)whole / 2;
  sum *= (double)float_from_bits((half + 127) << 23) *
         float_from_bits(((int32_t)whole - half + 127) << 23);
  return sum + (power < INFINITY ? 0 : power);
}

ALWAYS_INLINE double sim_log2(float value) {
  bool is_small = value < 0x1p-126F;
  uint32_t bits = float_to_bits(is_small ? value * 0x1p24F : value);
  // The fraction lies between the roots of 1/2 and of 2.
  int32_t exponent = (int32_t)(bits - float_to_bits(M_SQRT1_2)) >> 23;
  double fraction = float_from_bits(bits - ((uint32_t)exponent << 23));
  double ratio = (fraction - 1) / (fraction + 1);
  double sum = 0;
#pragma GCC unroll 10
  for (int term = 19; term > 0; term -= 2) {
    sum = sum * (ratio * ratio) + 2 * M_LOG2E / term;
  }
  float special = value == 0 ? -INFINITY : value < 0 ? -NAN : value < INFINITY ? 0 : value;
  return sum * ratio + (exponent - (is_small ? 24 : 0)) + special;
}

enum sim_arithmetic {
  SIM_ADD,          // left + right
  SIM_MULTIPLY,     // left * right
  SIM_MULTIPLY_ADD, // left * right + third, fused
  SIM_DIVIDE,       // left / right
  SIM_SQUARE_ROOT,  // of left
};

// Correctly rounded in any mode. They are slow: use the host's operators for ROUND_NEAREST_EVEN.
float sim_rounded_float(enum sim_arithmetic operation, float left, float right, float third,
                        enum rounding rounding);
double sim_rounded_double(enum sim_arithmetic operation, double left, double right, double third,
                          enum rounding rounding);

// Results of approximate instructions, no better than a manual promises. The error is a function
// of the exact result alone, so every run agrees. A result that the format holds exactly (a zero,
// an infinity, the reciprocal of 2) is left as it is.

// The sign is left out, so that odd and even functions stay so.
static inline uint32_t sim_noise(double exact) {
  uint64_t bits = double_to_bits(fabs(exact));
  return ((bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

// 1 or 0.
static inline uint32_t sim_is_normal_float(uint32_t bits) {
  return (bits & 0x7f800000) - 0x800000 < 0x7f000000;
}

// A float less than `ulps` (1 or more) units in the last place from `exact`. It has no branches, so
// that a loop over lanes becomes vector code.
ALWAYS_INLINE float sim_approximate_float(double exact, unsigned ulps) {
  uint32_t nearest = float_to_bits((float)exact);
  double excess = fabs((double)(float)exact) - fabs(exact);
  // The difference keeps its sign, and stays non-zero, however small it is.
  uint32_t excess_bits = float_to_bits((float)(excess * 0x1p100));
  uint32_t noise = sim_noise(exact);
  uint32_t below = nearest - ((int32_t)excess_bits > 0);
  uint32_t neighbour = below + (~noise >> 31);
  uint32_t steps = noise % ulps;
  uint32_t bits = noise >> 31 ? neighbour - steps : neighbour + steps;
  // Past a power of two the steps double in size.
  bits = (bits ^ below) >> 23 ? neighbour : bits;
  bool is_moved = (excess_bits != 0) & sim_is_normal_float(nearest) & sim_is_normal_float(bits);
  return float_from_bits(is_moved ? bits : nearest);
}

uint16_t sim_approximate_half(double exact);

// `exact` with an error below `error`. For a relative bound, pass a multiple of fabs(exact).
ALWAYS_INLINE double sim_approximate_within(double exact, double error) {
  double noise = (int32_t)(sim_noise(exact) ^ 1U << 31) + 0.5;
  double result = exact + copysign(error, exact) * (noise * 0x1p-31);
  return (((float)exact != exact) & (fabs(result) < INFINITY)) ? result : exact;
}

#endif
