// The manual's pseudo-code for division cannot give a correct quotient as printed. Where it errs,
// this follows what the sequence that AMD's compiler emits needs, and says so.
#include "sim/amdgpu/special_functions.h"

#include "sim/floats.h"
#include "support/bits.h"

#include <float.h>
#include <tgmath.h>

struct division_format {
  double least_normal;
  int fraction_bits;
  int large_gap; // between the exponents, from which the quotient is near overflow
  double scale;
};

static const struct division_format single_format = {
    .least_normal = FLT_MIN, .fraction_bits = 23, .large_gap = 96, .scale = 0x1p64};
static const struct division_format double_format = {
    .least_normal = DBL_MIN, .fraction_bits = 53, .large_gap = 768, .scale = 0x1p128};

static int double_exponent(double value) {
  return (int)(double_to_bits(value) >> (DBL_MANT_DIG - 1) & 0x7ff);
}

static inline int biased_exponent(const struct division_format *format, double value) {
  return MAX(double_exponent(value) - double_exponent(format->least_normal) + 1, 0);
}

static inline double scale(const struct division_format *format, double value, double denominator,
                           double numerator, uint32_t *is_scaled) {
  *is_scaled = false;
  if (numerator == 0 || denominator == 0) {
    return NAN;
  }
  int numerator_exponent = biased_exponent(format, numerator);
  if (numerator_exponent - biased_exponent(format, denominator) >= format->large_gap) {
    *is_scaled = true;
    return value == denominator ? value * format->scale : value;
  }
  if (fabs(denominator) < format->least_normal) {
    return value * format->scale;
  }
  *is_scaled = fabs(numerator) / format->least_normal < fabs(denominator);
  if (fabs(denominator) > 1 / format->least_normal) {
    // The manual scales the denominator up when the quotient is denormal too, which overflows.
    return !*is_scaled || value == denominator ? value / format->scale : value;
  }
  if (*is_scaled) {
    return value == numerator ? value * format->scale : value;
  }
  return numerator_exponent <= format->fraction_bits ? value * format->scale : value;
}

float sim_amdgpu_scale_f32(float value, float denominator, float numerator, uint32_t *is_scaled) {
  return (float)scale(&single_format, value, denominator, numerator, is_scaled);
}

double sim_amdgpu_scale_f64(double value, double denominator, double numerator,
                            uint32_t *is_scaled) {
  return scale(&double_format, value, denominator, numerator, is_scaled);
}

// The manual multiplies by the root of the scale, always. It takes the whole scale to undo
// v_div_scale: upward for a large quotient and downward for a small one. The sum's rounding error
// is kept as a sticky bit, for the second rounding that a denormal needs.
static long double unscale(const struct division_format *format, double sum, double error,
                           double quotient) {
  long double sticky = error != 0 && isfinite(sum) ? copysign(sum * 0x1p-60L, error) : 0;
  return (sum + sticky) * (fabs(quotient) >= 1 ? format->scale : 1 / format->scale);
}

float sim_amdgpu_unscale_f32(float left, float right, float quotient) {
  float sum = fma(left, right, quotient);
  return (float)unscale(&single_format, sum, fma(left, right, (double)quotient - sum), quotient);
}

double sim_amdgpu_unscale_f64(double left, double right, double quotient) {
  double sum = fma(left, right, quotient);
  return (double)unscale(&double_format, sum, fma(left, right, quotient - sum), quotient);
}

double sim_amdgpu_fix_quotient(double quotient, double denominator, double numerator,
                               int underflow) {
  if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0) {
    return numerator / denominator;
  }
  double magnitude = fabs(quotient);
  if (double_exponent(numerator) - double_exponent(denominator) < underflow) {
    magnitude = 0;
  } else if (isnan(quotient)) {
    // The manual tests the denominator here, which cannot be infinite by now.
    magnitude = INFINITY;
  }
  return (numerator < 0) != (denominator < 0) ? -magnitude : magnitude;
}

double sim_amdgpu_two_over_pi(double angle, unsigned segment) {
  enum { SEGMENT_BITS = 53, FIRST_SKIPPING_EXPONENT = 1077, FIRST_SCALED_EXPONENT = 1968 };
  // The first 1201 bits after the point.
  static const uint64_t bits[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000, 0,
  };
  int exponent = double_exponent(angle);
  int shift = (int)segment * SEGMENT_BITS + MAX(exponent - FIRST_SKIPPING_EXPONENT, 0);
  size_t word = shift / 64;
  if (word + 1 >= ARRAY_LENGTH(bits)) {
    return 0;
  }
  uint64_t window = bits[word] << shift % 64 | bits[word + 1] >> 1 >> (63 - shift % 64);
  int scale_exponent = (exponent >= FIRST_SCALED_EXPONENT ? 128 : 0) - SEGMENT_BITS - shift;
  return round_to_double(ldexp((long double)(window >> (64 - SEGMENT_BITS)), scale_exponent),
                         ROUND_TOWARD_ZERO);
}
