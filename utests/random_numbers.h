#ifndef UTESTS_RANDOM_NUMBERS_H
#define UTESTS_RANDOM_NUMBERS_H

#include <stdint.h>

static inline uint64_t next_random(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  uint64_t word = (*state ^ *state >> 32) * UINT64_C(0xd6e8feb86659fd93);
  return word ^ word >> 32;
}

#endif
