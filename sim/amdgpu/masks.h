// Lane masks to and from rows. `count` is the wave's size, best a constant.
#ifndef SIM_AMDGPU_MASKS_H
#define SIM_AMDGPU_MASKS_H

#include "sim/amdgpu/wave.h"

static const uint32_t lane_bits[HALF_WAVE] = {
#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)
    FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
    FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28),
#undef FOUR_BITS
};

ALWAYS_INLINE void expand_mask(size_t count, uint64_t mask, uint32_t if_set,
                               uint32_t *restrict row) {
  for (size_t first = 0; first < count; first += HALF_WAVE) {
    FIRST_LANES (lane, HALF_WAVE) {
      row[first + lane] = (uint32_t)(mask >> first) & lane_bits[lane] ? if_set : 0;
    }
  }
}

ALWAYS_INLINE uint64_t gather_mask(size_t count, const uint32_t *row) {
  uint64_t mask = 0;
  for (size_t first = 0; first < count; first += HALF_WAVE) {
    uint32_t half = 0;
    for (size_t lane = 0; lane < HALF_WAVE; lane++) {
      half |= -row[first + lane] & lane_bits[lane];
    }
    mask |= (uint64_t)half << first;
  }
  return mask;
}

// The lanes as all-ones and zeros. The row stays until other lanes are asked for.
ALWAYS_INLINE const uint32_t *enabled_row(size_t count, struct wave *wave, uint64_t lanes) {
  if (wave->enabled_lanes != lanes) {
    wave->enabled_lanes = lanes;
    expand_mask(count, lanes, UINT32_MAX, wave->enabled);
  }
  return wave->enabled;
}

#endif
