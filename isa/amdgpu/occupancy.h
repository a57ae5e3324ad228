// How many waves a SIMD can hold, given what each one needs.
#ifndef ISA_AMDGPU_OCCUPANCY_H
#define ISA_AMDGPU_OCCUPANCY_H

#include "isa/amdgpu/instruction.h"

struct amdgpu_resources {
  uint32_t vgprs;      // with accumulation registers, which start at the next multiple of 4
  uint32_t sgprs;      // with VCC, the XNACK mask and flat scratch
  uint32_t local_size; // bytes for each work-group
  uint32_t work_group_size;
  bool is_in_cu_mode; // RDNA: a work-group has one compute unit, and not a pair of them
};

// 0 if there are more registers or local memory than the hardware has.
uint32_t amdgpu_occupancy(const struct target *target, struct amdgpu_resources resources);
uint32_t amdgpu_most_waves(const struct target *target);
// What the hardware allocates VGPRs by.
uint32_t amdgpu_vgpr_granule(const struct target *target);
// The most that leave room for this many waves. On gfx90a, up to 256 of each kind make up `vgprs`.
uint32_t amdgpu_vgprs_for(const struct target *target, uint32_t waves);
uint32_t amdgpu_sgprs_for(const struct target *target, uint32_t waves);
// A work-group's waves share the SIMDs of one compute unit, or on RDNA of a pair.
uint32_t amdgpu_waves_for_work_group(const struct target *target, uint32_t work_group_size);
uint32_t amdgpu_work_group_for_waves(const struct target *target, uint32_t waves);

#endif
