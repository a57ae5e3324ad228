#include "support/rounding.h"

#include "support/bits.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

enum {
  HALF_SIGN = 0x8000,
  HALF_INFINITY = 0x7c00,
  HALF_QUIET = 0x200,
  HALF_FRACTION_BITS = 10,
  HALF_LEAST_EXPONENT = -14,
  EXTRA_FLOAT_BITS = 13,
};

float half_to_float(uint16_t half) {
  uint32_t sign = (uint32_t)(half & HALF_SIGN) << 16;
  uint32_t magnitude = (uint32_t)(half & ~HALF_SIGN) << EXTRA_FLOAT_BITS;
  if ((half & HALF_INFINITY) == HALF_INFINITY) {
    return float_from_bits(sign | magnitude | float_to_bits(INFINITY));
  }
  // The product corrects the exponent's bias, and normalises a denormal.
  return float_from_bits(sign | float_to_bits(float_from_bits(magnitude) * 0x1p112F));
}

// Where the result must move from the nearest one: -1, 0 or 1.
static int correction(long double value, long double nearest, enum rounding rounding) {
  if (rounding == ROUND_TOWARD_ZERO) {
    rounding = value < 0 ? ROUND_UP : ROUND_DOWN;
  }
  return (rounding == ROUND_UP && nearest < value) - (rounding == ROUND_DOWN && nearest > value);
}

uint16_t round_to_half(long double value, enum rounding rounding) {
  uint16_t sign = signbit(value) ? HALF_SIGN : 0;
  if (isnan(value)) {
    uint32_t payload = float_to_bits((float)value) >> EXTRA_FLOAT_BITS;
    return sign | HALF_INFINITY | HALF_QUIET | (payload & low_bits(HALF_FRACTION_BITS));
  }
  long double magnitude = fabsl(value);
  uint16_t half = HALF_INFINITY;
  if (magnitude < 0x1p16L) {
    int exponent = magnitude < 0x1p-14L ? HALF_LEAST_EXPONENT : ilogbl(magnitude);
    // A significand that rounds up to the next power of two carries into the exponent.
    long significand = lrintl(ldexpl(magnitude, HALF_FRACTION_BITS - exponent));
    half = ((exponent - HALF_LEAST_EXPONENT) << HALF_FRACTION_BITS) + significand;
  }
  int step = correction(value, half_to_float(sign | half), rounding);
  return sign | (half + (sign ? -step : step));
}

float round_to_float(long double value, enum rounding rounding) {
  float nearest = (float)value;
  int step = correction(value, nearest, rounding);
  return step ? nextafterf(nearest, (float)step * INFINITY) : nearest;
}

double round_to_double(long double value, enum rounding rounding) {
  double nearest = (double)value;
  int step = correction(value, nearest, rounding);
  return step ? nextafter(nearest, step * (double)INFINITY) : nearest;
}

double round_to_integral(double value, enum rounding rounding) {
  double nearest = nearbyint(value);
  return copysign(nearest + correction(value, nearest, rounding), value);
}
