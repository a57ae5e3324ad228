#include "isa/amdgpu/counters.h"

struct amdgpu_counter_use amdgpu_counter_use(const struct target *target,
                                             const struct amdgpu_instruction *instruction) {
  (void)target;
  enum { VM = 1 << AMDGPU_VM_COUNTER, LGKM = 1 << AMDGPU_LGKM_COUNTER };
  switch (instruction->format) {
  case AMDGPU_SMEM:
    return (struct amdgpu_counter_use){.counters = LGKM, .out_of_order = true};
  case AMDGPU_DS:
    return (struct amdgpu_counter_use){.counters = LGKM};
  case AMDGPU_FLAT: // some lanes may go to LDS and others to memory
    return (struct amdgpu_counter_use){.counters = VM | LGKM, .out_of_order = true};
  case AMDGPU_MUBUF:
  case AMDGPU_MIMG:
  case AMDGPU_SCRATCH:
  case AMDGPU_GLOBAL: {
    // Cache invalidations are not counted.
    bool accesses = amdgpu_has(instruction->opcode, AMDGPU_LOADS | AMDGPU_STORES | AMDGPU_ATOMIC);
    return (struct amdgpu_counter_use){.counters = accesses ? VM : 0};
  }
  default:
    return (struct amdgpu_counter_use){0};
  }
}

struct amdgpu_wait amdgpu_no_wait(const struct target *target) {
  return amdgpu_unpack_wait(target, -1);
}

// vmcnt is split between bits 0 to 3 and 14 to 15. Compute kernels never wait on expcnt.
enum { NO_EXPORT_WAIT = 7 << 4 };

struct amdgpu_wait amdgpu_unpack_wait(const struct target *target, int32_t immediate) {
  (void)target;
  uint32_t bits = immediate;
  return (struct amdgpu_wait){.counts = {[AMDGPU_VM_COUNTER] = (bits & 0xf) | (bits >> 10 & 0x30),
                                         [AMDGPU_LGKM_COUNTER] = bits >> 8 & 0xf}};
}

int32_t amdgpu_pack_wait(const struct target *target, struct amdgpu_wait wait) {
  (void)target;
  unsigned vm = wait.counts[AMDGPU_VM_COUNTER];
  return (int16_t)((vm & 0xf) | (vm & 0x30) << 10 | NO_EXPORT_WAIT |
                   wait.counts[AMDGPU_LGKM_COUNTER] << 8);
}
