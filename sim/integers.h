// Bit operations that both cores need.
#ifndef SIM_INTEGERS_H
#define SIM_INTEGERS_H

#include <stdint.h>

static inline uint32_t sim_reverse_bits(uint32_t value) {
  value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
  value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
  return __builtin_bswap32((value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f));
}

#endif
