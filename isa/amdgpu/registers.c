#include "isa/amdgpu/instruction.h"

static void add(struct amdgpu_registers *registers, struct amdgpu_operand operand) {
  bool is_register = amdgpu_is_vgpr(operand.code) || amdgpu_is_scalar_register(operand.code);
  if (operand.size && is_register && operand.code != AMDGPU_NULL) {
    registers->items[registers->count++] = operand;
  }
}

static void add_sources(struct amdgpu_registers *registers,
                        const struct amdgpu_instruction *instruction) {
  // The second field of s_set_gpr_idx_on is a mask.
  unsigned count = instruction->opcode == AMDGPU_S_SET_GPR_IDX_ON ? 1 : AMDGPU_SOURCE_COUNT;
  for (unsigned index = 0; index < count; index++) {
    add(registers, instruction->sources[index]);
  }
}

void amdgpu_list_registers(const struct amdgpu_instruction *instruction,
                           struct amdgpu_registers *registers) {
  enum amdgpu_opcode opcode = instruction->opcode;
  registers->count = 0;
  add(registers, instruction->destination);
  add(registers, instruction->carry);
  if (instruction->format == AMDGPU_VOPD) {
    add(registers, (struct amdgpu_operand){.code = instruction->dual.destination, .size = 1});
  } else if (opcode == AMDGPU_V_SWAP_B32 || opcode == AMDGPU_V_SWAP_B16) {
    add(registers, instruction->sources[0]);
  }
  registers->written_count = registers->count;
  add_sources(registers, instruction);
  if (amdgpu_has(opcode, AMDGPU_READS_DESTINATION) && !amdgpu_accumulates(opcode)) {
    add(registers, instruction->destination);
  }
  if (instruction->format == AMDGPU_VOPD) {
    struct amdgpu_instruction halves[2];
    amdgpu_split_dual(instruction, halves);
    add_sources(registers, &halves[1]);
  } else if (instruction->flags & AMDGPU_SCATTERED) {
    for (unsigned index = 1; index < amdgpu_image_address_count(instruction); index++) {
      add(registers,
          (struct amdgpu_operand){.code = amdgpu_image_address(instruction, index), .size = 1});
    }
  }
}
