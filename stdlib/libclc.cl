// The built-ins that come from libclc as they are. Only what is named here is linked.
#include "stdlib/library.clh"

#define UNARY(type, name)                                                                          \
  type TYPED(name, type)(type x) {                                                                 \
    return name(x);                                                                                \
  }
#define BINARY(type, name)                                                                         \
  type TYPED(name, type)(type x, type y) {                                                         \
    return name(x, y);                                                                             \
  }
#define TERNARY(type, name)                                                                        \
  type TYPED(name, type)(type x, type y, type z) {                                                 \
    return name(x, y, z);                                                                          \
  }
#define WITH_INTEGER(type, name)                                                                   \
  type TYPED(name, type)(type x, int n) {                                                          \
    return name(x, n);                                                                             \
  }
#define TO_INTEGER(type, name)                                                                     \
  int TYPED(name, type)(type x) {                                                                  \
    return name(x);                                                                                \
  }
#define WRITES_FLOAT(type, name)                                                                   \
  type##2 TYPED(name, type)(type x) {                                                              \
    type written;                                                                                  \
    type value = name(x, &written);                                                                \
    return (type##2)(value, written);                                                              \
  }
#define WRITES_INTEGER(type, name)                                                                 \
  type##_and_int TYPED(name, type)(type x) {                                                       \
    type##_and_int result;                                                                         \
    result.value = name(x, &result.integer);                                                       \
    return result;                                                                                 \
  }
#define BINARY_WRITES_INTEGER(type, name)                                                          \
  type##_and_int TYPED(name, type)(type x, type y) {                                               \
    type##_and_int result;                                                                         \
    result.value = name(x, y, &result.integer);                                                    \
    return result;                                                                                 \
  }
#define BOTH(form, name) form(float, name) form(double, name)

BOTH(UNARY, acos)
BOTH(UNARY, acosh)
BOTH(UNARY, acospi)
BOTH(UNARY, asinh)
BOTH(UNARY, atanh)
BOTH(UNARY, cbrt)
BOTH(UNARY, cosh)
BOTH(UNARY, degrees)
BOTH(UNARY, lgamma)
BOTH(UNARY, log1p)
BOTH(UNARY, logb)
BOTH(UNARY, radians)
BOTH(UNARY, sign)
BOTH(UNARY, sinh)
BOTH(UNARY, tanh)
BOTH(BINARY, atan2)
BOTH(BINARY, atan2pi)
BOTH(BINARY, hypot)
BOTH(BINARY, maxmag)
BOTH(BINARY, minmag)
BOTH(BINARY, nextafter)
BOTH(BINARY, step)
BOTH(TERNARY, mix)
BOTH(TERNARY, smoothstep)
BOTH(TO_INTEGER, ilogb)
BOTH(WRITES_FLOAT, modf)
BOTH(WRITES_INTEGER, lgamma_r)

// The other type of each of these is in another file.
BINARY(double, fmod)
BINARY(double, remainder)
BINARY_WRITES_INTEGER(double, remquo)
UNARY(double, erfc)
UNARY(double, cos)
UNARY(double, exp)
UNARY(double, exp10)
UNARY(double, exp2)
UNARY(double, log)
UNARY(double, log10)
UNARY(double, log2)
UNARY(double, rsqrt)
UNARY(float, asin)
UNARY(float, asinpi)
UNARY(float, atan)
UNARY(float, atanpi)
UNARY(float, erf)
UNARY(float, expm1)
WITH_INTEGER(double, pown)
WITH_INTEGER(double, rootn)

// This depends on the type's own precision, so float cannot stand in.
BINARY(half, nextafter)

#define GEOMETRIC(type, vector)                                                                    \
  type TYPED(length, vector)(vector x) {                                                           \
    return length(x);                                                                              \
  }                                                                                                \
  type TYPED(distance, vector)(vector x, vector y) {                                               \
    return distance(x, y);                                                                         \
  }                                                                                                \
  UNARY(vector, normalize)

GEOMETRIC(float, float)
GEOMETRIC(double, double)
GEOMETRIC(double, double2)
GEOMETRIC(double, double3)
GEOMETRIC(double, double4)
BINARY(float3, cross)
BINARY(float4, cross)
BINARY(double3, cross)
BINARY(double4, cross)
