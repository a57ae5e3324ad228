#include "isa/amdgpu/instruction.h"

unsigned amdgpu_issue_cycles(const struct target *target,
                             const struct amdgpu_instruction *instruction) {
  (void)target;
  // A SIMD has 16 lanes, and each wave has a turn to issue every fourth cycle.
  enum { TURN = 4, DOUBLE_SLOWDOWN = 16 };
  enum amdgpu_opcode opcode = instruction->opcode;
  if (opcode == AMDGPU_S_NOP) {
    return TURN * ((instruction->immediate & 0xf) + 1);
  }
  if (opcode == AMDGPU_V_ADD_F64) {
    return TURN * DOUBLE_SLOWDOWN / 2;
  }
  return TURN * (amdgpu_has(opcode, AMDGPU_DOUBLE_RATE)    ? DOUBLE_SLOWDOWN
                 : amdgpu_has(opcode, AMDGPU_QUARTER_RATE) ? 4
                 : amdgpu_has(opcode, AMDGPU_HALF_RATE)    ? 2
                                                           : 1);
}
