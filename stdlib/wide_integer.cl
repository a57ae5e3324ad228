// 128-bit integers, as a low and a high half. Clang gives `long long` that width in OpenCL C, so
// any literal that ends in ULL brings them in. Those with no branches mostly fold away.
#include "stdlib/library.clh"

ulong2 EXPORT(wide_add)(ulong2 x, ulong2 y) {
  ulong low = x.lo + y.lo;
  return (ulong2)(low, x.hi + y.hi + (low < x.lo));
}

ulong2 EXPORT(wide_subtract)(ulong2 x, ulong2 y) {
  return (ulong2)(x.lo - y.lo, x.hi - y.hi - (x.lo < y.lo));
}

__attribute__((const)) ulong __gen_ocl_multiply_high(ulong, ulong);

ulong2 EXPORT(wide_multiply)(ulong2 x, ulong2 y) {
  return (ulong2)(x.lo * y.lo, __gen_ocl_multiply_high(x.lo, y.lo) + x.lo * y.hi + x.hi * y.lo);
}

static ulong2 choose(bool condition, ulong2 if_true, ulong2 if_false) {
  ulong mask = -(ulong)condition;
  return (if_true & mask) | (if_false & ~mask);
}

// OpenCL takes each count modulo 64.
ulong2 EXPORT(wide_shift_left)(ulong2 x, ulong2 count) {
  uint by = count.lo;
  return choose(by & 64, (ulong2)(0, x.lo << by),
                (ulong2)(x.lo << by, x.hi << by | x.lo >> 1 >> ~by));
}

static ulong2 shift_right(ulong2 x, uint by, ulong high, ulong fill) {
  return choose(by & 64, (ulong2)(high, fill), (ulong2)(x.lo >> by | x.hi << 1 << ~by, high));
}

ulong2 EXPORT(wide_shift_right_unsigned)(ulong2 x, ulong2 count) {
  return shift_right(x, count.lo, x.hi >> count.lo, 0);
}

ulong2 EXPORT(wide_shift_right_signed)(ulong2 x, ulong2 count) {
  return shift_right(x, count.lo, (long)x.hi >> count.lo, (long)x.hi >> 63);
}

// The quotient, then the remainder. Operands that do need more than 64 bits go a bit at a time.
static ulong4 divide(ulong2 x, ulong2 y) {
  if ((x.hi | y.hi) == 0) {
    return (ulong4)(x.lo / y.lo, 0, x.lo % y.lo, 0);
  }
  ulong2 rest = 0;
#pragma nounroll
  for (int bit = 0; bit < 128; bit++) {
    bool carries = (long)rest.hi < 0;
    rest = rest << 1 | (ulong2)(x.hi, rest.lo) >> 63;
    bool fits = carries | (rest.hi > y.hi) | ((rest.hi == y.hi) & (rest.lo >= y.lo));
    rest = choose(fits, EXPORT(wide_subtract)(rest, y), rest);
    x = x << 1 | (ulong2)(fits, x.lo >> 63);
  }
  return (ulong4)(x, rest);
}

static ulong2 negate_if(ulong2 x, long sign) {
  return choose(sign < 0, EXPORT(wide_subtract)(0, x), x);
}

ulong2 EXPORT(wide_divide_unsigned)(ulong2 x, ulong2 y) {
  return divide(x, y).lo;
}

ulong2 EXPORT(wide_remainder_unsigned)(ulong2 x, ulong2 y) {
  return divide(x, y).hi;
}

ulong2 EXPORT(wide_divide_signed)(ulong2 x, ulong2 y) {
  return negate_if(divide(negate_if(x, x.hi), negate_if(y, y.hi)).lo, x.hi ^ y.hi);
}

ulong2 EXPORT(wide_remainder_signed)(ulong2 x, ulong2 y) {
  return negate_if(divide(negate_if(x, x.hi), negate_if(y, y.hi)).hi, x.hi);
}

// To a float, the top 64 bits round as all 128 would, if the last says whether any below are set.
#define CONVERSIONS(type)                                                                          \
  type TYPED(wide_unsigned_to, type)(ulong2 x) {                                                   \
    uint excess = 64 - clz(x.hi);                                                                  \
    ulong2 top = EXPORT(wide_shift_left)(x, 64 - excess);                                          \
    return __builtin_elementwise_ldexp((type)(top.hi | (top.lo != 0)), (int)excess);               \
  }                                                                                                \
  type TYPED(wide_signed_to, type)(ulong2 x) {                                                     \
    type size = TYPED(wide_unsigned_to, type)(negate_if(x, x.hi));                                 \
    return (long)x.hi < 0 ? -size : size;                                                          \
  }                                                                                                \
  ulong2 TYPED(wide_from, type)(type x) {                                                          \
    type high = round_to_zero(magnitude(x) * (type)0x1p-64f);                                      \
    return negate_if((ulong2)((ulong)fused(high, (type) - 0x1p64f, magnitude(x)), (ulong)high),    \
                     x < 0 ? -1 : 0);                                                              \
  }
CONVERSIONS(float)
CONVERSIONS(double)
