// The dependencies that the hardware does not track, and that other instructions must cover.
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
  bool is_label;        // a branch leads here; set only for RDNA3's search
  uint32_t may_end;     // a bit for each of GFX9's hazards that can end here
  const char *hazard;   // the one that needs the wait states
};

enum { AMDGPU_MOST_REMEDIES = 4 };

// For a compiler: where it is not known whether a hazard exists, one is assumed.
void amdgpu_find_hazards(const struct target *target, struct amdgpu_step *steps, uint32_t count);
// For a checker: sets `hazard` only where one is certain.
void amdgpu_find_certain_hazards(const struct target *target, struct amdgpu_step *steps,
                                 uint32_t count);
// The instructions to put just before a step: s_nop, s_waitcnt_depctr or a move. Returns their
// count.
unsigned amdgpu_remedies(const struct amdgpu_step *step,
                         struct amdgpu_instruction remedies[AMDGPU_MOST_REMEDIES]);

#endif
