// Issue rates, which are those of LLVM's scheduling models.
#include "isa/amdgpu/instruction.h"

// How many times longer than a plain instruction a vector one takes.
static unsigned slowdown(const struct target *target, enum amdgpu_opcode opcode) {
  static const uint8_t of_doubles[TARGET_INSTRUCTION_SET_COUNT] = {[TARGET_GFX900] = 16,
                                                                   [TARGET_GFX906] = 2,
                                                                   [TARGET_GFX90A] = 1,
                                                                   [TARGET_GFX1030] = 16,
                                                                   [TARGET_GFX1100] = 32};
  if (amdgpu_has(opcode, AMDGPU_MULTIPLIES_MATRICES)) {
    return amdgpu_matrix_shape(opcode).passes;
  }
  unsigned least = amdgpu_has(opcode, AMDGPU_TRANSCENDENTAL) ? 4 : 1;
  if (target->has_matrix_cores) {
    return least;
  }
  if (amdgpu_has(opcode, AMDGPU_DOUBLE_RATE)) {
    unsigned factor = of_doubles[target->instruction_set];
    bool adds_faster = opcode == AMDGPU_V_ADD_F64 && target->instruction_set == TARGET_GFX900;
    return adds_faster ? factor / 2 : factor < least ? least : factor;
  }
  return amdgpu_has(opcode, AMDGPU_QUARTER_RATE) ? 4 : amdgpu_has(opcode, AMDGPU_HALF_RATE) ? 2 : 1;
}

unsigned amdgpu_issue_cycles(const struct target *target,
                             const struct amdgpu_instruction *instruction) {
  // GFX9's SIMD has 16 lanes, and a wave has a turn every fourth cycle. RDNA's has 32 and no turns.
  unsigned turn = amdgpu_is_rdna(target) ? 1 : 4;
  if (amdgpu_is_vector_alu(instruction->format)) {
    return target->wave_size / (amdgpu_is_rdna(target) ? 32 : 16) *
           slowdown(target, instruction->opcode);
  }
  return instruction->opcode == AMDGPU_S_NOP         ? turn * ((instruction->immediate & 0xf) + 1)
         : instruction->opcode == AMDGPU_S_DELAY_ALU ? 0
                                                     : turn;
}
