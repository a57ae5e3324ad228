// libclc's functions, with the cases put right in which they miss OpenCL's results.
#include "stdlib/library.clh"

// These lose the sign of a zero.
#define KEEPS_ZERO(name)                                                                           \
  double TYPED(name, double)(double x) {                                                           \
    return select(name(x), x, (long)(x == 0));                                                     \
  }
KEEPS_ZERO(asin)
KEEPS_ZERO(asinpi)
KEEPS_ZERO(atan)
KEEPS_ZERO(atanpi)
KEEPS_ZERO(erf)
KEEPS_ZERO(expm1)
KEEPS_ZERO(sin)
KEEPS_ZERO(tan)

double2 TYPED(sincos, double)(double x) {
  double cosine;
  double sine = sincos(x, &cosine);
  return (double2)(x == 0 ? x : sine, cosine);
}

#define SIGNED_ZEROS(type)                                                                         \
  type TYPED(cospi, type)(type x) {                                                                \
    type result = cospi(x);                                                                        \
    return result == 0 ? 0 : result;                                                               \
  }                                                                                                \
  type TYPED(sinpi, type)(type x) {                                                                \
    type result = sinpi(x);                                                                        \
    return result == 0 ? with_sign(result, x) : result;                                            \
  }                                                                                                \
  type TYPED(tanpi, type)(type x) {                                                                \
    type result = tanpi(x);                                                                        \
    bool is_odd = round_to_even(x / 2) != x / 2;                                                   \
    return round_to_even(x) == x && result == 0 ? with_sign(result, is_odd ? -x : x) : result;     \
  }
SIGNED_ZEROS(float)
SIGNED_ZEROS(double)

// Splitting a huge exponent overflows. All from here on are even, and give 0, 1 or infinity.
static double tame_exponent(double y) {
  return magnitude(y) > 0x1p100 && magnitude(y) < INFINITY ? with_sign(0x1p100, y) : y;
}

double TYPED(pow, double)(double x, double y) {
  return pow(x, tame_exponent(y));
}

double TYPED(powr, double)(double x, double y) {
  return powr(x, tame_exponent(y));
}

// libclc flushes denormal results. Out there, four terms of the asymptotic series are enough.
float TYPED(erfc, float)(float x) {
  if (!(x > 9 && x < 11)) {
    return erfc(x);
  }
  float square = x * x;
  float inverse = 1 / square;
  float series = fused(fused(fused(-1.875f, inverse, 0.75f), inverse, -0.5f), inverse, 1.0f);
  float bell = exp(64 - square) * (1 - fused(x, x, -square));
  const float e_to_minus_64 = 1.603810890548638e-28;
  return bell * series * (M_2_SQRTPI_F / 2) / x * e_to_minus_64;
}
