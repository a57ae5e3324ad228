// The hardware's rules that can be checked without running the code.
#ifndef ISA_AMDGPU_RULES_H
#define ISA_AMDGPU_RULES_H

#include "isa/amdgpu/hazards.h"
#include "support/context.h"

struct amdgpu_code {
  const struct target *target;
  const char *name; // of the kernel, for messages
  const uint8_t *bytes;
  size_t size;
  // What the kernel descriptor grants, after rounding. `sgpr_count` includes VCC and the others
  // that the hardware keeps at the top of the allocation.
  uint32_t sgpr_count;
  uint32_t vgpr_count;      // on gfx90a, up to accum_offset
  uint32_t agpr_count;      // the rest
  uint32_t allocated_vgprs; // of both kinds, or 0 if that is not known
  bool checks_waits;        // a simulator leaves that until the code runs
};

// The rule that one instruction breaks by itself, or NULL.
const char *amdgpu_broken_rule(const struct target *target,
                               const struct amdgpu_instruction *instruction);

bool amdgpu_is_dpp_control(const struct target *target, unsigned control);
// How many different SGPRs and literals these sources take from the constant bus.
unsigned amdgpu_scalar_values(const struct amdgpu_operand *sources, unsigned count);

// On GFX9, how many SGPRs at the top of the allocation the instruction needs for the special
// registers.
unsigned amdgpu_reserved_sgprs(const struct amdgpu_instruction *instruction);

// For each step, the load that it may come too soon after, or AMDGPU_NO_STEP.
uint32_t *amdgpu_find_missing_waits(struct arena *arena, const struct target *target,
                                    const struct amdgpu_step *steps, uint32_t count);

typedef VECTOR(int64_t) amdgpu_distance_vector;

// What the code calls or takes the address of, in bytes from its start.
amdgpu_distance_vector amdgpu_find_references(struct arena *arena, const struct amdgpu_code *code);

// Checks a kernel or a function, from its first byte to its last. Logs an error that names the
// instruction and the rule for each breach (the first few), and returns whether there was none.
bool amdgpu_check(struct context *context, const struct amdgpu_code *code);

#endif
