#include "sim/floats.h"

#include <fenv.h>
#include <math.h>

static const int host_modes[] = {
    [ROUND_NEAREST_EVEN] = FE_TONEAREST,
    [ROUND_UP] = FE_UPWARD,
    [ROUND_DOWN] = FE_DOWNWARD,
    [ROUND_TOWARD_ZERO] = FE_TOWARDZERO,
};

// The volatile copies keep the arithmetic between the two changes of mode.
#define DEFINE_ROUNDED(type, fused, root)                                                          \
  type sim_rounded_##type(enum sim_arithmetic operation, type left, type right, type third,        \
                          enum rounding rounding) {                                                \
    volatile type first = left;                                                                    \
    fesetround(host_modes[rounding]);                                                              \
    volatile type result = operation == SIM_ADD            ? first + right                         \
                           : operation == SIM_MULTIPLY     ? first * right                         \
                           : operation == SIM_MULTIPLY_ADD ? fused(first, right, third)            \
                           : operation == SIM_DIVIDE       ? first / right                         \
                                                           : root(first);                          \
    fesetround(FE_TONEAREST);                                                                      \
    return result;                                                                                 \
  }

DEFINE_ROUNDED(float, fmaf, sqrtf)
DEFINE_ROUNDED(double, fma, sqrt)

// The sign is left out, so that odd and even functions stay so.
static uint32_t noise(double exact) {
  uint64_t bits = double_to_bits(fabs(exact));
  return ((bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

static enum rounding either_neighbour(double exact) {
  if (noise(exact) >> 31) {
    return ROUND_TOWARD_ZERO;
  }
  return exact < 0 ? ROUND_DOWN : ROUND_UP;
}

float sim_approximate_float(double exact, unsigned ulps) {
  float nearest = (float)exact;
  if (nearest == exact || !isnormal(nearest)) {
    return nearest;
  }
  enum rounding rounding = either_neighbour(exact);
  uint32_t below = float_to_bits(nearest) - (fabsf(nearest) > fabs(exact));
  uint32_t neighbour = below + (rounding != ROUND_TOWARD_ZERO);
  uint32_t steps = noise(exact) % ulps;
  uint32_t bits = rounding == ROUND_TOWARD_ZERO ? neighbour - steps : neighbour + steps;
  // Past a power of two the steps double in size.
  if ((bits ^ below) >> 23) {
    bits = neighbour;
  }
  return isnormal(float_from_bits(bits)) ? float_from_bits(bits) : nearest;
}

uint16_t sim_approximate_half(double exact) {
  bool is_normal = fabs(exact) >= 0x1p-14 && fabs(exact) <= 65504;
  return round_to_half(exact, is_normal ? either_neighbour(exact) : ROUND_NEAREST_EVEN);
}

double sim_approximate_within(double exact, double error) {
  if ((float)exact == exact || !isfinite(exact)) {
    return exact;
  }
  double result = exact + copysign(error, exact) * ((noise(exact) + 0.5) * 0x1p-31 - 1);
  return isfinite(result) ? result : exact;
}
