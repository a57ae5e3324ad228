// Float remainders by long division, which is exact. libclc's are wrong for denormals.
#include "stdlib/library.clh"

// A quotient of this many bits is never more than one off when estimated.
enum { BITS_PER_STEP = 16 };

// |x| divided by |y|: the remainder, and the low bits of the quotient.
static float_and_int divide(float x, float y) {
  x = magnitude(x);
  y = magnitude(y);
  if (!(x < INFINITY && y > 0)) {
    return (float_and_int){.value = NAN};
  }
  if (x < y) {
    return (float_and_int){.value = x};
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
  return (float_and_int){.value = scale(rest, exponent), .integer = quotient};
}

float TYPED(fmod, float)(float x, float y) {
  return with_sign(divide(x, y).value, x);
}

float_and_int TYPED(remquo, float)(float x, float y) {
  float_and_int result = divide(x, y);
  float twice = 2 * result.value;
  bool rounds_up = twice > magnitude(y) || (twice == magnitude(y) && result.integer & 1);
  float rest = rounds_up ? result.value - magnitude(y) : result.value;
  int quotient = ((uint)result.integer + rounds_up) & 0x7f;
  return (float_and_int){.value = as_int(x) < 0 ? -rest : rest,
                         .integer = (as_int(x) ^ as_int(y)) < 0 ? -quotient : quotient};
}

float TYPED(remainder, float)(float x, float y) {
  return TYPED(remquo, float)(x, y).value;
}
