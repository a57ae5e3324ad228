#include "isa/amdgpu/occupancy.h"

#include "support/bits.h"

static const struct compute_unit {
  uint16_t simd_count;
  uint16_t wave_size;
  uint16_t most_waves; // on one SIMD, as are the registers
  uint16_t vgprs;
  uint16_t vgpr_granule;
  uint16_t sgprs;
  uint16_t most_sgprs; // for one wave
} gfx9 = {.simd_count = 4,
          .wave_size = 64,
          .most_waves = 10,
          .vgprs = 256,
          .vgpr_granule = 4,
          .sgprs = 800,
          .most_sgprs = 108};

static const struct compute_unit *unit_of(const struct target *target) {
  (void)target;
  return &gfx9;
}

uint32_t amdgpu_vgprs_for(const struct target *target, uint32_t waves) {
  const struct compute_unit *unit = unit_of(target);
  return unit->vgprs / waves / unit->vgpr_granule * unit->vgpr_granule;
}

uint32_t amdgpu_sgprs_for(const struct target *target, uint32_t waves) {
  return MIN(unit_of(target)->sgprs / waves, unit_of(target)->most_sgprs);
}

uint32_t amdgpu_waves_for_work_group(const struct target *target, uint32_t work_group_size) {
  return divide_rounding_up(work_group_size, amdgpu_work_group_for_waves(target, 1));
}

uint32_t amdgpu_work_group_for_waves(const struct target *target, uint32_t waves) {
  return waves * unit_of(target)->simd_count * unit_of(target)->wave_size;
}

uint32_t amdgpu_occupancy(const struct target *target, struct amdgpu_resources resources) {
  const struct compute_unit *unit = unit_of(target);
  uint32_t waves = unit->most_waves;
  if (resources.local_size) {
    uint32_t groups = target->local_memory_size / resources.local_size;
    uint64_t total = groups * divide_rounding_up(resources.work_group_size, unit->wave_size);
    waves = MIN(waves, divide_rounding_up(total, unit->simd_count));
  }
  while (waves > 0 && (resources.vgprs > amdgpu_vgprs_for(target, waves) ||
                       resources.sgprs > amdgpu_sgprs_for(target, waves))) {
    waves--;
  }
  return waves;
}
