#include "isa/amdgpu/occupancy.h"

#include "support/bits.h"

// The waves of one SIMD share its VGPRs, and on GFX9 its SGPRs.
static const struct simd {
  uint16_t most_waves;
  uint16_t vgprs; // in wave64, for a register file of the usual size, as is the granule
  uint16_t vgpr_granule;
  uint16_t most_vgprs; // for one wave
} simds[TARGET_INSTRUCTION_SET_COUNT] = {
    [TARGET_GFX900] = {.most_waves = 10, .vgprs = 256, .vgpr_granule = 4, .most_vgprs = 256},
    [TARGET_GFX906] = {.most_waves = 10, .vgprs = 256, .vgpr_granule = 4, .most_vgprs = 256},
    [TARGET_GFX90A] = {.most_waves = 8, .vgprs = 512, .vgpr_granule = 8, .most_vgprs = 512},
    [TARGET_GFX1030] = {.most_waves = 16, .vgprs = 512, .vgpr_granule = 8, .most_vgprs = 256},
    [TARGET_GFX1100] = {.most_waves = 16, .vgprs = 512, .vgpr_granule = 8, .most_vgprs = 256},
};

enum {
  SIMD_COUNT = 4, // in a compute unit of GFX9, or in a pair of RDNA's
  GFX9_SGPRS = 800,
  MOST_SGPRS = 108,
  BARRIERS = 16, // in a compute unit
};

static uint32_t scale_to_target(const struct target *target, uint32_t vgprs) {
  return vgprs * (target->has_large_register_file ? 96 : 64) / target->wave_size;
}

uint32_t amdgpu_most_waves(const struct target *target) {
  return simds[target->instruction_set].most_waves;
}

uint32_t amdgpu_vgpr_granule(const struct target *target) {
  return scale_to_target(target, simds[target->instruction_set].vgpr_granule);
}

uint32_t amdgpu_vgprs_for(const struct target *target, uint32_t waves) {
  const struct simd *simd = &simds[target->instruction_set];
  uint32_t granules = simd->vgprs / simd->vgpr_granule / waves;
  return MIN(granules * amdgpu_vgpr_granule(target), simd->most_vgprs);
}

uint32_t amdgpu_sgprs_for(const struct target *target, uint32_t waves) {
  return amdgpu_is_rdna(target) ? MOST_SGPRS : MIN(GFX9_SGPRS / waves, MOST_SGPRS);
}

uint32_t amdgpu_waves_for_work_group(const struct target *target, uint32_t work_group_size) {
  return divide_rounding_up(work_group_size, amdgpu_work_group_for_waves(target, 1));
}

uint32_t amdgpu_work_group_for_waves(const struct target *target, uint32_t waves) {
  return waves * SIMD_COUNT * target->wave_size;
}

// Only whole work-groups are resident, each with its local memory and, unless it is one wave, a
// barrier. The figure is that of the fullest SIMD.
static uint32_t waves_of_work_groups(const struct target *target,
                                     struct amdgpu_resources resources) {
  uint32_t units = amdgpu_is_rdna(target) && !resources.is_in_cu_mode ? 2 : 1;
  uint32_t simd_count = amdgpu_is_rdna(target) ? 2 * units : SIMD_COUNT;
  uint32_t waves = MAX(divide_rounding_up(resources.work_group_size, target->wave_size), 1);
  uint32_t groups = amdgpu_most_waves(target) * simd_count / waves;
  if (waves > 1) {
    groups = MIN(groups, BARRIERS * units);
  }
  if (resources.local_size) {
    groups = MIN(groups, target->local_memory_size * units / resources.local_size);
  }
  return divide_rounding_up((uint64_t)groups * waves, simd_count);
}

uint32_t amdgpu_occupancy(const struct target *target, struct amdgpu_resources resources) {
  uint32_t waves = resources.local_size > target->local_memory_size
                       ? 0
                       : waves_of_work_groups(target, resources);
  while (waves > 0 && (resources.vgprs > amdgpu_vgprs_for(target, waves) ||
                       resources.sgprs > amdgpu_sgprs_for(target, waves))) {
    waves--;
  }
  return waves;
}
