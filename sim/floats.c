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

uint16_t sim_approximate_half(double exact) {
  bool is_normal = fabs(exact) >= 0x1p-14 && fabs(exact) <= 65504;
  enum rounding away = exact < 0 ? ROUND_DOWN : ROUND_UP;
  return round_to_half(exact, !is_normal               ? ROUND_NEAREST_EVEN
                              : sim_noise(exact) >> 31 ? ROUND_TOWARD_ZERO
                                                       : away);
}
