// Joins two vector instructions into one where the registers that they were given allow it: VOPD in
// RDNA3's wave32, and packed arithmetic on CDNA2. Each takes the first partner that can move up to
// it from a short way below.
#include "backend/amdgpu/passes.h"

enum { REACH = 10 };

static bool can_pair(const struct target *target, const struct amdgpu_instruction *instruction) {
  if (target->has_matrix_cores) {
    return instruction->format <= AMDGPU_VOP3 &&
           amdgpu_packed_opcode(instruction->opcode) != AMDGPU_INVALID;
  }
  switch (instruction->format > AMDGPU_VOP1 ? AMDGPU_INVALID : instruction->opcode) {
  case AMDGPU_V_FMAC_F32:
  case AMDGPU_V_FMAAK_F32:
  case AMDGPU_V_FMAMK_F32:
  case AMDGPU_V_MUL_F32:
  case AMDGPU_V_ADD_F32:
  case AMDGPU_V_SUB_F32:
  case AMDGPU_V_SUBREV_F32:
  case AMDGPU_V_MOV_B32:
  case AMDGPU_V_CNDMASK_B32:
  case AMDGPU_V_MAX_F32:
  case AMDGPU_V_MIN_F32:
  case AMDGPU_V_ADD_U32:
  case AMDGPU_V_LSHLREV_B32:
  case AMDGPU_V_AND_B32:
    return true;
  default:
    return false;
  }
}

// The registers of the instructions that a partner would pass, as the index of the step whose
// search saw them, plus one.
struct passed {
  uint32_t written[AMDGPU_CODE_COUNT];
  uint32_t read[AMDGPU_CODE_COUNT];
  uint32_t stamp;
};

static void mark(uint32_t *stamps, struct amdgpu_operand operand, uint32_t stamp) {
  for (unsigned index = 0; index < operand.size; index++) {
    stamps[operand.code + index] = stamp;
  }
}

static void pass(struct passed *passed, const struct amdgpu_instruction *instruction) {
  mark(passed->written, instruction->destination, passed->stamp);
  mark(passed->written, instruction->carry, passed->stamp);
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    mark(passed->read, instruction->sources[index], passed->stamp);
  }
}

static bool can_move_up(const struct passed *passed, const struct amdgpu_instruction *instruction) {
  unsigned destination = instruction->destination.code;
  bool can =
      passed->written[destination] != passed->stamp && passed->read[destination] != passed->stamp;
  for (unsigned index = 0; index < 3; index++) {
    const struct amdgpu_operand *source = &instruction->sources[index];
    can &= !source->size || passed->written[source->code] != passed->stamp;
  }
  return can;
}

static bool commute(struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  bool subtracts = opcode == AMDGPU_V_SUB_F32 || opcode == AMDGPU_V_SUBREV_F32;
  struct amdgpu_operand first = instruction->sources[0];
  if (!amdgpu_is_vgpr(first.code) ||
      !(subtracts || amdgpu_has(opcode, AMDGPU_COMMUTES | AMDGPU_LITERAL_ADDEND))) {
    return false;
  }
  instruction->opcode = subtracts ? AMDGPU_V_SUB_F32 + AMDGPU_V_SUBREV_F32 - opcode : opcode;
  instruction->sources[0] = instruction->sources[1];
  instruction->sources[1] = first;
  return true;
}

static bool join(const struct amdgpu_compilation *compilation, struct amdgpu_instruction *upper,
                 const struct amdgpu_instruction *lower) {
  const struct target *target = compilation->target;
  if (target->has_matrix_cores) {
    return amdgpu_join_packed(compilation, upper, lower);
  }
  // Integer arithmetic can only be the second half.
  bool is_reversed = !amdgpu_type_is_float(amdgpu_opcodes[upper->opcode].destination) &&
                     upper->opcode != AMDGPU_V_MOV_B32 && upper->opcode != AMDGPU_V_CNDMASK_B32;
  struct amdgpu_instruction halves[2] = {is_reversed ? *lower : *upper,
                                         is_reversed ? *upper : *lower};
  return amdgpu_join_dual(target, halves, upper) ||
         ((commute(&halves[0]) || commute(&halves[1])) && amdgpu_join_dual(target, halves, upper));
}

// Loads from beyond LDS stop the search, since a partner would bring its wait up past them.
static bool can_be_passed(const struct amdgpu_instruction *instruction) {
  return (amdgpu_is_vector_alu(instruction->format) || instruction->format < AMDGPU_SOPP ||
          instruction->format == AMDGPU_DS) &&
         instruction->format != AMDGPU_VOPD && instruction->opcode != AMDGPU_V_SWAP_B32 &&
         instruction->destination.code != AMDGPU_EXEC &&
         !amdgpu_has(instruction->opcode,
                     AMDGPU_WRITES_EXEC | AMDGPU_BRANCHES | AMDGPU_ENDS_FLOW) &&
         instruction->opcode != AMDGPU_S_CALL_B64 && instruction->opcode != AMDGPU_S_WAITCNT_VSCNT;
}

static void find_partner(struct amdgpu_compilation *compilation, struct passed *passed,
                         uint32_t first) {
  struct amdgpu_step *steps = compilation->steps.items;
  struct amdgpu_instruction *upper = &steps[first].instruction;
  passed->stamp = first + 1;
  // Both halves read before either writes, so a partner may overwrite a source of this one.
  mark(passed->written, upper->destination, passed->stamp);
  for (uint32_t index = first + 1; index < MIN(first + 1 + REACH, compilation->steps.count);
       index++) {
    struct amdgpu_instruction *lower = &steps[index].instruction;
    if (compilation->notes.items[index].is_branch_target) {
      return;
    }
    if (steps[index].is_absent && lower->opcode == AMDGPU_S_NOP) {
      continue;
    }
    if (can_pair(compilation->target, lower) &&
        (lower->destination.code ^ upper->destination.code) % 2 && can_move_up(passed, lower) &&
        join(compilation, upper, lower)) {
      *lower = (struct amdgpu_instruction){.opcode = AMDGPU_S_NOP, .format = AMDGPU_SOPP};
      steps[index].is_absent = true;
      return;
    }
    if (!can_be_passed(lower)) {
      return;
    }
    pass(passed, lower);
  }
}

void amdgpu_pair_instructions(struct amdgpu_compilation *compilation) {
  const struct target *target = compilation->target;
  if (!target->has_matrix_cores && !(amdgpu_is_rdna3(target) && target->wave_size == 32)) {
    return;
  }
  struct passed passed = {0};
  for (uint32_t index = 0; index < compilation->steps.count; index++) {
    if (can_pair(compilation->target, &compilation->steps.items[index].instruction)) {
      find_partner(compilation, &passed, index);
    }
  }
}
