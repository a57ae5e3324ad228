// How many waves a SIMD can hold, given what each one needs.
#ifndef ISA_AMDGPU_OCCUPANCY_H
#define ISA_AMDGPU_OCCUPANCY_H

#include "isa/target.h"

struct amdgpu_resources {
  uint32_t vgprs;
  uint32_t sgprs;      // with VCC, the XNACK mask and flat scratch
  uint32_t local_size; // bytes for each work-group
  uint32_t work_group_size;
};

// 0 if there are more registers or local memory than the hardware has.
uint32_t amdgpu_occupancy(const struct target *target, struct amdgpu_resources resources);
// The most that leave room for this many waves.
uint32_t amdgpu_vgprs_for(const struct target *target, uint32_t waves);
uint32_t amdgpu_sgprs_for(const struct target *target, uint32_t waves);
// A work-group's waves share the SIMDs of one compute unit.
uint32_t amdgpu_waves_for_work_group(const struct target *target, uint32_t work_group_size);
uint32_t amdgpu_work_group_for_waves(const struct target *target, uint32_t waves);

#endif
