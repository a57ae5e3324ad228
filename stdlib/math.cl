// Math built-ins that are a few operations on the hardware's instructions.
#include "stdlib/library.clh"

// Adding a half first would round up the number just below it.
#define ROUND(type)                                                                                \
  type TYPED(round, type)(type x) {                                                                \
    type whole = round_to_zero(x);                                                                 \
    type step = magnitude(x - whole) >= (type)0.5f ? 1 : 0;                                        \
    return whole + with_sign(step, x);                                                             \
  }
ROUND(float)
ROUND(double)

#define POSITIVE_DIFFERENCE(type)                                                                  \
  type TYPED(fdim, type)(type x, type y) {                                                         \
    return x <= y ? 0 : x - y;                                                                     \
  }
POSITIVE_DIFFERENCE(float)
POSITIVE_DIFFERENCE(double)

// A tiny negative number's fraction would round up to 1.
#define FRACT(type, below_one)                                                                     \
  type##2 TYPED(fract, type)(type x) {                                                             \
    type whole = round_down(x);                                                                    \
    type fraction = x - whole;                                                                     \
    fraction = fraction == 1 ? (type)below_one : fraction;                                         \
    return (type##2)(x == 0 || magnitude(x) == INFINITY ? with_sign((type)0, x) : fraction, whole); \
  }
FRACT(half, 0x1.ffcp-1f)
FRACT(float, 0x1.fffffep-1f)
FRACT(double, 0x1.fffffffffffffp-1)

float_and_int TYPED(frexp, float)(float x) {
  return (float_and_int){__builtin_amdgcn_frexp_mantf(x), __builtin_amdgcn_frexp_expf(x)};
}

double_and_int TYPED(frexp, double)(double x) {
  return (double_and_int){__builtin_amdgcn_frexp_mant(x), __builtin_amdgcn_frexp_exp(x)};
}

// One Newton step, since Gen's estimate may be 3 ULP off and OpenCL allows 2. It takes denormals
// wherever they are kept. The error is a NaN for 0 and infinity, whose roots any number leaves alone.
float TYPED(rsqrt, float)(float x) {
  float root = estimate_reciprocal_root(x);
  return fused(0.5f * root, smaller(fused(-x * root, root, 1.0f), 1.0f), root);
}

float TYPED(estimated_rsqrt, float)(float x) {
  bool is_tiny = x < FLT_MIN;
  return estimate_reciprocal_root(x * (is_tiny ? 0x1p24f : 1.0f)) * (is_tiny ? 0x1p12f : 1.0f);
}

#define FAST_GEOMETRIC(vector, square)                                                             \
  float TYPED(fast_length, vector)(vector v) {                                                     \
    return estimate_root(square);                                                                  \
  }                                                                                                \
  float TYPED(fast_distance, vector)(vector from, vector to) {                                     \
    return TYPED(fast_length, vector)(from - to);                                                  \
  }                                                                                                \
  vector TYPED(fast_normalize, vector)(vector v) {                                                 \
    float sum = square;                                                                            \
    return v * (sum < FLT_MIN ? 1.0f : estimate_reciprocal_root(sum));                             \
  }
#define PLUS_SQUARE(sum, x) fused(x, x, sum)

FAST_GEOMETRIC(float, v *v)
FAST_GEOMETRIC(float2, PLUS_SQUARE(v.x *v.x, v.y))
FAST_GEOMETRIC(float3, PLUS_SQUARE(PLUS_SQUARE(v.x *v.x, v.y), v.z))
FAST_GEOMETRIC(float4, PLUS_SQUARE(PLUS_SQUARE(PLUS_SQUARE(v.x *v.x, v.y), v.z), v.w))
