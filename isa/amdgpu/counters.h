// The counters of outstanding memory operations, which s_waitcnt waits on.
#ifndef ISA_AMDGPU_COUNTERS_H
#define ISA_AMDGPU_COUNTERS_H

#include "isa/amdgpu/instruction.h"

enum amdgpu_counter { AMDGPU_VM_COUNTER, AMDGPU_LGKM_COUNTER, AMDGPU_COUNTER_COUNT };

struct amdgpu_counter_use {
  uint8_t counters; // a bit for each enum amdgpu_counter that the instruction raises
  // It may finish before earlier operations or after later ones, so only a count of zero shows that
  // it is done. The others finish in order among themselves.
  bool out_of_order;
};

// Waits until each counter is at most its count.
struct amdgpu_wait {
  uint8_t counts[AMDGPU_COUNTER_COUNT];
};

struct amdgpu_counter_use amdgpu_counter_use(const struct target *target,
                                             const struct amdgpu_instruction *instruction);
// Each count at its highest, which waits for nothing.
struct amdgpu_wait amdgpu_no_wait(const struct target *target);
// To and from the immediate of s_waitcnt.
struct amdgpu_wait amdgpu_unpack_wait(const struct target *target, int32_t immediate);
int32_t amdgpu_pack_wait(const struct target *target, struct amdgpu_wait wait);

#endif
