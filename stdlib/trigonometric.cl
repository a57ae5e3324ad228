// Float sine, cosine and tangent. The hardware's estimates have an absolute error, so these take
// whole quarter turns off the angle and then use polynomials: minimax fits of the relative error.
#include "stdlib/library.clh"

typedef struct {
  float rest; // within about pi / 4 of zero
  uint quarters;
} angle;

// The bits of 2 / pi, after a word of zeros.
static constant uint two_over_pi[] = {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                      0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};

static uint word_at(uint position) {
  constant uint *words = two_over_pi + position / 32;
  return ((ulong)words[0] << 32 | words[1]) >> (32 - position % 32);
}

// Payne and Hanek's method: only 96 bits of 2 / pi matter, since those before them give whole
// turns.
static angle reduce_large(float x) {
  uint position = (as_uint(x) >> 23) - 120;
  ulong mantissa = (as_uint(x) & 0x7fffff) | 0x800000;
  ulong low = mantissa * word_at(position + 32) + (mantissa * word_at(position + 64) >> 32);
  uint high = (uint)mantissa * word_at(position) + (uint)(low >> 32);
  // Below the two bits of quarter turns, the fraction is read as signed, in pieces that are exact.
  float fraction = (float)((int)(high << 2) >> 8) * 0x1p-24f;
  fraction = fused((float)((high & 0x3f) << 18 | (uint)low >> 14), 0x1p-48f, fraction);
  fraction = fused((float)((uint)low & 0x3fff), 0x1p-62f, fraction);
  // x - x turns an infinity into a NaN.
  return (angle){.rest = fused(fraction, HEAD(M_PI_2), fused(fraction, TAIL(M_PI_2), x - x)),
                 .quarters = (high + (1U << 29)) >> 30};
}

// `x` is not negative.
static angle reduce(float x) {
  if (x >= 0x1p16f) {
    return reduce_large(x);
  }
  // Cody and Waite's method, with pi / 2 in three parts.
  float quarters = round_to_even(x * M_2_PI_F);
  float rest = fused(quarters, -0x1.921fb6p+0f, x);
  rest = fused(quarters, 0x1.777a5cp-25f, rest);
  return (angle){.rest = fused(quarters, 0x1.ee59dap-50f, rest), .quarters = (int)quarters};
}

static float flip_sign(float x, uint sign) {
  return as_float(as_uint(x) ^ (sign & 0x80000000));
}

static float sine_of(float rest, uint quarters) {
  float square = rest * rest;
  float odd = fused(fused(-0x1.9919eep-13f, square, 0x1.1106c2p-7f), square, -0x1.555544p-3f);
  float even = fused(fused(0x1.99db9p-16f, square, -0x1.6c0c0ep-10f), square, 0x1.55554ap-5f);
  float sine = fused(odd * square, rest, rest);
  float cosine = fused(fused(even, square, -0.5f), square, 1.0f);
  return flip_sign(quarters & 1 ? cosine : sine, quarters << 30);
}

float2 TYPED(sincos, float)(float x) {
  angle reduced = reduce(magnitude(x));
  return (float2)(flip_sign(sine_of(reduced.rest, reduced.quarters), as_uint(x)),
                  sine_of(reduced.rest, reduced.quarters + 1));
}

float TYPED(sin, float)(float x) {
  return TYPED(sincos, float)(x).x;
}

float TYPED(cos, float)(float x) {
  return TYPED(sincos, float)(x).y;
}

float TYPED(tan, float)(float x) {
  angle reduced = reduce(magnitude(x));
  float square = reduced.rest * reduced.rest;
  float sum = fused(0x1.3be056p-7f, square, 0x1.60d8fp-9f);
  sum = fused(sum, square, 0x1.949cdcp-6f);
  sum = fused(sum, square, 0x1.b4f06cp-5f);
  sum = fused(sum, square, 0x1.113262p-3f);
  sum = fused(sum, square, 0x1.5554c8p-2f);
  float tangent = fused(sum * square, reduced.rest, reduced.rest);
  // A quarter turn on, it is the negated reciprocal, which one Newton step makes exact enough.
  float turned = estimate_reciprocal(-tangent);
  turned = fused(fused(turned, tangent, 1.0f), turned, turned);
  return flip_sign(reduced.quarters & 1 ? turned : tangent, as_uint(x));
}
