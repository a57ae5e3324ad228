// Math built-ins that are a few operations on the hardware's instructions.
#include "stdlib/library.clh"

// Adding a half first would round up the number just below it.
#define ROUND(type)                                                                                \
  type TYPED(round, type)(type x) {                                                                \
    type whole = __builtin_elementwise_trunc(x);                                                   \
    type step = __builtin_elementwise_abs(x - whole) >= (type)0.5f ? 1 : 0;                        \
    return whole + __builtin_elementwise_copysign(step, x);                                        \
  }
ROUND(float)
ROUND(double)

float_and_int TYPED(frexp, float)(float x) {
  return (float_and_int){__builtin_amdgcn_frexp_mantf(x), __builtin_amdgcn_frexp_expf(x)};
}

double_and_int TYPED(frexp, double)(double x) {
  return (double_and_int){__builtin_amdgcn_frexp_mant(x), __builtin_amdgcn_frexp_exp(x)};
}

float TYPED(native_exp, float)(float x) {
  return __builtin_amdgcn_exp2f(x * M_LOG2E_F);
}

float TYPED(native_exp10, float)(float x) {
  return __builtin_amdgcn_exp2f(x * (float)(M_LN10 / M_LN2));
}

float TYPED(native_log, float)(float x) {
  return __builtin_amdgcn_logf(x) * M_LN2_F;
}

float TYPED(native_log10, float)(float x) {
  return __builtin_amdgcn_logf(x) * (float)(M_LN2 / M_LN10);
}

float TYPED(native_powr, float)(float x, float y) {
  return __builtin_amdgcn_exp2f(y * __builtin_amdgcn_logf(x));
}

#define FAST_GEOMETRIC(vector, square)                                                             \
  float TYPED(fast_length, vector)(vector v) {                                                     \
    return __builtin_amdgcn_sqrtf(square);                                                         \
  }                                                                                                \
  float TYPED(fast_distance, vector)(vector from, vector to) {                                     \
    return TYPED(fast_length, vector)(from - to);                                                  \
  }                                                                                                \
  vector TYPED(fast_normalize, vector)(vector v) {                                                 \
    float sum = square;                                                                            \
    return v * (sum < FLT_MIN ? 1.0f : __builtin_amdgcn_rsqf(sum));                                \
  }
#define PLUS_SQUARE(sum, x) __builtin_fmaf(x, x, sum)

FAST_GEOMETRIC(float, v *v)
FAST_GEOMETRIC(float2, PLUS_SQUARE(v.x *v.x, v.y))
FAST_GEOMETRIC(float3, PLUS_SQUARE(PLUS_SQUARE(v.x *v.x, v.y), v.z))
FAST_GEOMETRIC(float4, PLUS_SQUARE(PLUS_SQUARE(PLUS_SQUARE(v.x *v.x, v.y), v.z), v.w))
