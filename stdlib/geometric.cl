// Lengths and directions of float vectors. libclc's lose a component whose square is flushed.
#include "stdlib/library.clh"

// Beside a sum this large, the squares that underflow do not count.
#define LEAST_SAFE_SUM 0x1p-96f
#define GROWTH 0x1p86f
#define SHRINKAGE 0x1p-66f

#define LENGTH(vector)                                                                             \
  float TYPED(length, vector)(vector v) {                                                          \
    float sum = dot(v, v);                                                                         \
    float undo = 1;                                                                                \
    if (sum < LEAST_SAFE_SUM || sum == INFINITY) {                                                 \
      v *= sum < 1 ? GROWTH : SHRINKAGE;                                                           \
      undo = sum < 1 ? 1 / GROWTH : 1 / SHRINKAGE;                                                 \
      sum = dot(v, v);                                                                             \
    }                                                                                              \
    return sqrt(sum) * undo;                                                                       \
  }                                                                                                \
  float TYPED(distance, vector)(vector from, vector to) {                                          \
    return TYPED(length, vector)(from - to);                                                       \
  }

// libclc's is a root and a quotient, whose errors together pass the bound of normalize.
float TYPED(rsqrt, float)(float x);

// A long vector is shrunk last, so that a small component underflows only if its result does.
#define NORMALIZE(vector)                                                                          \
  vector TYPED(normalize, vector)(vector v) {                                                      \
    float sum = dot(v, v);                                                                         \
    float last = 1;                                                                                \
    if (sum < LEAST_SAFE_SUM) {                                                                    \
      v *= GROWTH;                                                                                 \
      sum = dot(v, v) == 0 ? 1 : dot(v, v);                                                        \
    } else if (sum == INFINITY) {                                                                  \
      sum = dot(v * SHRINKAGE, v * SHRINKAGE);                                                     \
      last = SHRINKAGE;                                                                            \
      if (sum == INFINITY) {                                                                       \
        v = with_sign(magnitude(v) == INFINITY ? (vector)1 : (vector)0, v);                        \
        sum = dot(v, v);                                                                           \
        last = 1;                                                                                  \
      }                                                                                            \
    }                                                                                              \
    return v * TYPED(rsqrt, float)(sum) * last;                                                    \
  }

LENGTH(float2)
LENGTH(float3)
LENGTH(float4)
NORMALIZE(float2)
NORMALIZE(float3)
NORMALIZE(float4)
