// The dependencies that the hardware does not track, and that wait states must cover.
#ifndef ISA_AMDGPU_HAZARDS_H
#define ISA_AMDGPU_HAZARDS_H

#include "isa/amdgpu/instruction.h"

#define AMDGPU_NO_STEP UINT32_MAX

// One of a kernel's instructions, which are in the order of their addresses.
struct amdgpu_step {
  struct amdgpu_instruction instruction;
  uint32_t branch_target; // index of a step, or AMDGPU_NO_STEP
  bool is_absent;         // it will not be encoded, so it is no wait state
  bool returns;           // to a place that is not known, so every hazard must end with it
  // Set by amdgpu_find_hazards:
  uint8_t missing;      // wait states to add just before this step, on every way into it
  uint8_t dependencies; // what else must come before it, on RDNA3
  uint8_t hazard;       // the one that needs them
  uint32_t may_end;
};

enum { AMDGPU_MOST_REMEDIES = 4 };

void amdgpu_find_hazards(const struct target *target, struct amdgpu_step *steps, uint32_t count);
// The instructions to put just before a step: s_nop, s_waitcnt_depctr or v_nop. Returns their
// count.
unsigned amdgpu_remedies(const struct amdgpu_step *step,
                         struct amdgpu_instruction remedies[AMDGPU_MOST_REMEDIES]);
const char *amdgpu_describe_hazard(unsigned hazard);

#endif
