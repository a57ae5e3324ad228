// The gamma function, which libclc takes from its logarithm and so misses by thousands of ULP.
//
// x is a whole number n plus z, within a half of zero. A polynomial gives 1 / gamma(1 + z), and the
// recurrence leads from there to x. Its factors are exact, and their product is kept in two parts.
#include "stdlib/library.clh"

// Chebyshev fits of (1 / gamma(1 + z) - 1) / z, the highest power first.
static constant float float_terms[] = {-0x1.20b78ap-10f, 0x1.d1d31ap-8f, -0x1.3b9e7ap-7f,
                                       -0x1.598a58p-5f,  0x1.551274p-3f, -0x1.5817cp-5f,
                                       -0x1.4fcf4p-1f,   0x1.2788dp-1f};
static constant double double_terms[] = {
    0x1.5ec1275340197p-28,  0x1.5372033fab1cbp-28,  -0x1.b9af0d0892934p-23, 0x1.3045d6e44720dp-20,
    -0x1.4faca92f845e7p-20, -0x1.51cef9e68440bp-16, 0x1.0c8a78a9e1af1p-13,  -0x1.c364fccf31d2ap-13,
    -0x1.317112cdf1782p-10, 0x1.d919c527225ddp-8,   -0x1.3b4af284842acp-7,  -0x1.59af103c33358p-5,
    0x1.5512320b43fbfp-3,   -0x1.5815e8fa27070p-5,  -0x1.4fcf4026afa2ep-1,  0x1.2788cfc6fb619p-1};

// Beyond `far` all results overflow or underflow. A long product starts at `small`, to fit.
#define GAMMA(type, far, small)                                                                    \
  type TYPED(tgamma, type)(type x) {                                                               \
    type whole = round_to_even(x);                                                                 \
    if (x != x || (x < 0 && x == whole)) {                                                         \
      return NAN;                                                                                  \
    }                                                                                              \
    if (x == 0) {                                                                                  \
      return with_sign((type)INFINITY, x);                                                         \
    }                                                                                              \
    if (magnitude(x) > far) {                                                                      \
      type half_floor = __builtin_elementwise_floor(x) / 2;                                        \
      return x > 0 ? INFINITY : round_to_even(half_floor) == half_floor ? 0.0f : -0.0f;            \
    }                                                                                              \
    type reciprocal = 0;                                                                           \
    for (uint term = 0; term < sizeof type##_terms / sizeof(type); term++) {                       \
      reciprocal = fused(reciprocal, x - whole, type##_terms[term]);                               \
    }                                                                                              \
    reciprocal = fused(reciprocal, x - whole, (type)1);                                            \
    bool is_long = magnitude(x) > 20;                                                              \
    type head = is_long ? small : 1;                                                               \
    type tail = 0;                                                                                 \
    for (type step = whole > 0 ? 1 : whole; step < larger(whole, (type)1); step++) {               \
      type factor = x - step;                                                                      \
      type product = head * factor;                                                                \
      tail = fused(tail, factor, fused(head, factor, -product));                                   \
      head = product;                                                                              \
    }                                                                                              \
    head += tail;                                                                                  \
    return whole > 0 ? head / reciprocal * (is_long ? 1 / small : 1)                               \
                     : 1 / (head * reciprocal) * (is_long ? small : 1);                            \
  }

GAMMA(float, 45, 0x1p-80f)
GAMMA(double, 190, 0x1p-200)
