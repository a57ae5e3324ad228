// The counters of outstanding memory operations, which s_waitcnt waits on.
#ifndef ISA_AMDGPU_COUNTERS_H
#define ISA_AMDGPU_COUNTERS_H

#include "isa/amdgpu/instruction.h"

enum amdgpu_counter {
  AMDGPU_VM_COUNTER,
  AMDGPU_LGKM_COUNTER,
  AMDGPU_VS_COUNTER, // RDNA's stores and atomics with no result, which s_waitcnt_vscnt waits on
  AMDGPU_COUNTER_COUNT,
};

struct amdgpu_counter_use {
  uint8_t counters; // a bit for each enum amdgpu_counter that the instruction raises
  // It may finish before earlier operations or after later ones, so only a count of zero shows that
  // it is done. The others finish in order among themselves.
  bool out_of_order;
  // RDNA's samples write their results in order among themselves, and so do other loads, but one
  // kind may overtake the other. The counter still falls in order.
  bool is_sampled;
};

// Waits until each counter is at most its count.
struct amdgpu_wait {
  uint8_t counts[AMDGPU_COUNTER_COUNT];
};

struct amdgpu_counter_use amdgpu_counter_use(const struct target *target,
                                             const struct amdgpu_instruction *instruction);
// Whether two loads write a register in the order of their issue.
bool amdgpu_results_are_ordered(struct amdgpu_counter_use first, struct amdgpu_counter_use second);
// The registers that the opcode reads without naming them, and that a load can fill.
struct amdgpu_operand amdgpu_implied_operand(const struct target *target,
                                             const struct amdgpu_instruction *instruction);
// Each count at its highest, which waits for nothing.
struct amdgpu_wait amdgpu_no_wait(const struct target *target);
// What any instruction waits for: s_waitcnt, RDNA's forms for one counter, or nothing.
struct amdgpu_wait amdgpu_wait_of(const struct target *target,
                                  const struct amdgpu_instruction *instruction);
// To and from the immediate of s_waitcnt, which has no count of stores.
struct amdgpu_wait amdgpu_unpack_wait(const struct target *target, int32_t immediate);
int32_t amdgpu_pack_wait(const struct target *target, struct amdgpu_wait wait);

#endif
