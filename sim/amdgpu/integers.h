// Bit operations that the scalar and the vector unit both have.
#ifndef SIM_AMDGPU_INTEGERS_H
#define SIM_AMDGPU_INTEGERS_H

#include "sim/integers.h"
#include "support/bits.h"

// These three give -1 where they find nothing. `width` is 32 or 64.
static inline int32_t first_one_from_bottom(uint64_t value) {
  return value ? __builtin_ctzll(value) : -1;
}

static inline int32_t first_one_from_top(uint64_t value, int width) {
  return value ? __builtin_clzll(value) - (64 - width) : -1;
}

static inline int32_t first_change_from_top(int64_t value, int width) {
  return first_one_from_top(value < 0 ? ~value : value, width);
}

static inline uint32_t pack_halves(uint32_t low, uint32_t high) {
  return (low & 0xffff) | high << 16;
}

static inline int64_t clamp_integer(int64_t value, int64_t least, int64_t greatest) {
  return value < least ? least : value > greatest ? greatest : value;
}

#endif
