// Vector instructions on integers: a function for each row of integer.def.
#include "sim/amdgpu/integers.h"
#include "sim/amdgpu/lanes.h"

#include <stdlib.h>

#define SATURATE_u16(value) clamp_integer(value, 0, UINT16_MAX)
#define SATURATE_i16(value) clamp_integer(value, INT16_MIN, INT16_MAX)
#define SATURATE_u32(value) clamp_integer(value, 0, UINT32_MAX)
#define SATURATE_i32(value) clamp_integer(value, INT32_MIN, INT32_MAX)

static inline uint32_t funnel_shift(uint32_t high, uint32_t low, uint32_t count) {
  return low >> count | high << 1 << (31 - count);
}

static inline int32_t signed_field(int32_t value, uint32_t width) {
  uint32_t spare = -width & 31;
  return width ? (int32_t)((uint32_t)value << spare) >> spare : 0;
}

// Bit 64 of the exact sum.
static inline bool sum_is_negative(int64_t first, int64_t second) {
  return (first >> 1) + (second >> 1) + (first & second & 1) < 0;
}

// Selectors 0 to 7 take a byte, 8 to 11 the sign of a word, 12 zeros and the others ones.
static inline uint32_t pick_byte(uint32_t high, uint32_t low, uint32_t selectors) {
  uint32_t selector = selectors & 0xff;
  uint32_t byte = (selector & 4 ? high : low) >> (selector & 3) * 8;
  uint32_t sign = -((selector & 2 ? high : low) >> ((selector & 1) * 16 + 15) & 1);
  return (selector < 8 ? byte : selector < 12 ? sign : selector == 12 ? 0 : 0xff) & 0xff;
}

static inline int64_t sum_of_differences(uint32_t first, uint32_t second, unsigned width) {
  int64_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += width) {
    sum += llabs((int64_t)(first >> shift & low_bits(width)) -
                 (int64_t)(second >> shift & low_bits(width)));
  }
  return sum;
}

// Bit 0 of `signedness` is for the fields of `first`, and bit 1 for those of `second`.
static inline int64_t dot_product(uint32_t first, uint32_t second, unsigned width,
                                  uint32_t signedness) {
  int32_t first_sign = (int32_t)(signedness & 1) << (width - 1);
  int32_t second_sign = (int32_t)(signedness >> 1 & 1) << (width - 1);
  int64_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += width) {
    sum += (int64_t)(((int32_t)(first >> shift & low_bits(width)) ^ first_sign) - first_sign) *
           (((int32_t)(second >> shift & low_bits(width)) ^ second_sign) - second_sign);
  }
  return sum;
}

static inline uint32_t nonzero_bytes(uint32_t value) {
  return ((((value & 0x7f7f7f7f) + 0x7f7f7f7f) | value) >> 7 & 0x01010101) * 0xff;
}

#define X(name, way, kind, first, second, third, value)                                            \
  DEFINE_LANES(compute_##name, way, first, second, third, WRITE_##kind(value))
#define SATURATING(name, kind, first, second, third, exact)                                        \
  X(name, VECTOR, kind, first, second, third, exact)                                               \
  X(name##_saturated, SINGLE, kind, first, second, third, SATURATE_##kind(exact))
#define CARRYING(name, kind, first, second, third, value, carry)                                   \
  DEFINE_LANES(compute_##name, VECTOR, first, second, third,                                       \
               (WRITE_flag(carry), WRITE_##kind(value)))
#include "sim/amdgpu/integer.def"
#undef X
#undef SATURATING
#undef CARRYING

lane_function *sim_amdgpu_integer_function(enum amdgpu_opcode opcode, bool saturates) {
  switch (opcode) {
#define X(name, ...)                                                                               \
  case AMDGPU_##name:                                                                              \
    return saturates ? NULL : compute_##name;
#define CARRYING X
#define SATURATING(name, ...)                                                                      \
  case AMDGPU_##name:                                                                              \
    return saturates ? compute_##name##_saturated : compute_##name;
#include "sim/amdgpu/integer.def"
#undef X
#undef SATURATING
#undef CARRYING
  default:
    return NULL;
  }
}
