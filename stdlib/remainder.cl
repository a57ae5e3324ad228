// Float remainders by long division, which is exact. libclc's are wrong for denormals.
#include "stdlib/library.clh"

// A quotient of this many bits is never more than one off when estimated.
enum { BITS_PER_STEP = 16 };

static float_and_int round_quotient(float rest, float divisor, uint quotient, bool to_nearest) {
  bool rounds_up = to_nearest && (2 * rest > divisor || (2 * rest == divisor && quotient & 1));
  return (float_and_int){.value = rounds_up ? rest - divisor : rest,
                         .integer = quotient + rounds_up};
}

// |x| divided by |y|: the remainder, and the low bits of the quotient. That is rounded before the
// remainder is scaled, which may make it a denormal that the target flushes.
static float_and_int divide(float x, float y, bool to_nearest) {
  x = magnitude(x);
  y = magnitude(y);
  if (!(x < INFINITY && y > 0)) {
    return (float_and_int){.value = NAN};
  }
  if (x < y) {
    return round_quotient(x, y, 0, to_nearest);
  }
  float rest = __builtin_amdgcn_frexp_mantf(x);
  float divisor = __builtin_amdgcn_frexp_mantf(y);
  float reciprocal = estimate_reciprocal(divisor);
  int exponent = __builtin_amdgcn_frexp_expf(y);
  int bits_left = __builtin_amdgcn_frexp_expf(x) - exponent;
  uint quotient = 0;
  do {
    int step = min(bits_left, BITS_PER_STEP);
    rest *= 1 << step;
    float digit = round_to_even(rest * reciprocal);
    rest = fused(-digit, divisor, rest);
    quotient = (quotient << step) + (int)digit - (rest < 0);
    rest += rest < 0 ? divisor : 0;
    bits_left -= step;
  } while (bits_left > 0);
  float_and_int result = round_quotient(rest, divisor, quotient, to_nearest);
  result.value = scale(result.value, exponent);
  return result;
}

float TYPED(fmod, float)(float x, float y) {
  return with_sign(divide(x, y, false).value, x);
}

float_and_int TYPED(remquo, float)(float x, float y) {
  float_and_int result = divide(x, y, true);
  float rest = result.value;
  int quotient = result.integer & 0x7f;
  return (float_and_int){.value = as_int(x) < 0 ? -rest : rest,
                         .integer = (as_int(x) ^ as_int(y)) < 0 ? -quotient : quotient};
}

float TYPED(remainder, float)(float x, float y) {
  return TYPED(remquo, float)(x, y).value;
}
