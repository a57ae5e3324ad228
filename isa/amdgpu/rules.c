#include "isa/amdgpu/rules.h"

#include "isa/amdgpu/hazards.h"
#include "support/bits.h"

static bool is_readable_state(unsigned code) {
  return (code >= AMDGPU_SHARED_BASE && code <= AMDGPU_PRIVATE_LIMIT) ||
         (code >= AMDGPU_VCCZ && code <= AMDGPU_SCC);
}

static const char *check_operand(struct amdgpu_operand operand) {
  unsigned code = operand.code;
  unsigned end = code + operand.size;
  if (!operand.size) {
    return NULL;
  }
  if (amdgpu_is_vgpr(code)) {
    return end > AMDGPU_CODE_COUNT ? "a register tuple runs past the last VGPR" : NULL;
  }
  if (!amdgpu_is_scalar_register(code)) {
    bool is_known =
        amdgpu_is_inline_constant(code) || is_readable_state(code) || code == AMDGPU_LITERAL;
    return is_known ? NULL : "an operand has a reserved code";
  }
  if (code % MIN(operand.size, 4) != 0) {
    return "an SGPR tuple is misaligned: pairs start at even registers, wider tuples at "
           "multiples of 4";
  }
  if (code >= AMDGPU_TTMP0 && code < AMDGPU_M0) {
    return "only a trap handler may use the trap temporaries";
  }
  if (code <= AMDGPU_M0 + 1 && end > AMDGPU_M0 + 1) {
    return "an operand has a reserved code";
  }
  return end > AMDGPU_SGPR_COUNT && operand.size > 2 ? "a register tuple runs past the last SGPR"
                                                     : NULL;
}

// The vector ALU fetches one scalar value for each instruction, whichever sources use it.
static const char *check_constant_bus(const struct amdgpu_instruction *instruction) {
  const struct amdgpu_operand *fetched = NULL;
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    const struct amdgpu_operand *source = &instruction->sources[index];
    bool is_lane_in_m0 =
        instruction->opcode == AMDGPU_V_WRITELANE_B32 && index == 1 && source->code == AMDGPU_M0;
    if (!source->size || amdgpu_is_vgpr(source->code) || amdgpu_is_inline_constant(source->code) ||
        is_lane_in_m0) {
      continue;
    }
    if (fetched && (fetched->code != source->code || fetched->size != source->size)) {
      return "the constant bus carries only one SGPR or literal for each instruction";
    }
    fetched = source;
  }
  return NULL;
}

static const char *check_register_files(const struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  const struct amdgpu_operand *sources = instruction->sources;
  bool is_scalar = info->format == AMDGPU_VOPC || amdgpu_has(opcode, AMDGPU_SCALAR_RESULT);
  if (is_scalar && !amdgpu_is_scalar_register(instruction->destination.code)) {
    return "the destination must be a scalar register";
  }
  if ((amdgpu_has(opcode, AMDGPU_SCALAR_RESULT) || opcode == AMDGPU_V_SWAP_B32) &&
      !amdgpu_is_vgpr(sources[0].code)) {
    return "the first source must be a VGPR";
  }
  if ((opcode == AMDGPU_V_READLANE_B32 || opcode == AMDGPU_V_WRITELANE_B32) &&
      amdgpu_is_vgpr(sources[1].code)) {
    return "a lane select cannot be a VGPR";
  }
  if ((opcode == AMDGPU_V_WRITELANE_B32 && amdgpu_is_vgpr(sources[0].code)) ||
      (info->sources[2] == AMDGPU_TYPE_MASK && amdgpu_is_vgpr(sources[2].code))) {
    return "a lane mask or a value for one lane cannot be a VGPR";
  }
  return NULL;
}

static bool is_dpp_control(unsigned control) {
  if (control < AMDGPU_DPP_WAVE_SHIFT_LEFT) {
    return control < AMDGPU_DPP_ROW_SHIFT_LEFT || control % 16 != 0;
  }
  return control < AMDGPU_DPP_ROW_MIRROR ? control % 4 == 0
                                         : control <= AMDGPU_DPP_ROW_BROADCAST_31;
}

static const char *check_extension(const struct amdgpu_instruction *instruction) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  bool compares = info->format == AMDGPU_VOPC;
  if (instruction->sources[0].size > 1 || (instruction->destination.size > 1 && !compares)) {
    return "SDWA and DPP take no 64-bit operands";
  }
  if (instruction->format == AMDGPU_DPP) {
    return compares                                    ? "a comparison cannot use DPP"
           : !is_dpp_control(instruction->dpp.control) ? "the DPP control is reserved"
                                                       : NULL;
  }
  if (amdgpu_accumulates(instruction->opcode)) {
    return "v_mac cannot use SDWA";
  }
  unsigned highest_select =
      MAX(instruction->sdwa.destination_select,
          MAX(instruction->sdwa.source_select[0], instruction->sdwa.source_select[1]));
  return highest_select > AMDGPU_DWORD || instruction->sdwa.unused > AMDGPU_UNUSED_PRESERVE
             ? "an SDWA selector is reserved"
             : NULL;
}

static const char *check_vector_alu(const struct amdgpu_instruction *instruction) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  for (unsigned index = 0; index < ARRAY_LENGTH(info->sources); index++) {
    struct amdgpu_operand source = instruction->sources[index];
    bool takes_signs = amdgpu_type_is_float(info->sources[index]) || info->format == AMDGPU_VOP3P ||
                       instruction->opcode == AMDGPU_V_CNDMASK_B32;
    if (!takes_signs && (source.modifiers & (AMDGPU_NEGATE | AMDGPU_ABSOLUTE))) {
      return "only a float source can be negated or made absolute";
    }
    if (source.code == AMDGPU_LITERAL && instruction->format >= AMDGPU_VOP3) {
      return "a 64-bit encoding has no room for a literal";
    }
  }
  const char *rule = check_register_files(instruction);
  if (!rule && instruction->format >= AMDGPU_SDWA) {
    rule = check_extension(instruction);
  }
  return rule ? rule : check_constant_bus(instruction);
}

static const char *check_memory(const struct amdgpu_instruction *instruction) {
  if (instruction->sources[AMDGPU_SCALAR_OFFSET].code == AMDGPU_LITERAL) {
    return "a 64-bit encoding has no room for a literal";
  }
  if (instruction->format == AMDGPU_FLAT && instruction->immediate < 0) {
    return "the offset of a flat access cannot be negative";
  }
  if (instruction->format == AMDGPU_SCRATCH && amdgpu_has(instruction->opcode, AMDGPU_ATOMIC)) {
    return "scratch memory has no atomics";
  }
  if (instruction->format == AMDGPU_SMEM && instruction->destination.code >= AMDGPU_M0) {
    return "a scalar load cannot write M0 or EXEC";
  }
  return NULL;
}

// The destinations, then the sources.
enum { OPERAND_COUNT = 2 + AMDGPU_SOURCE_COUNT };

static struct amdgpu_operand operand_at(const struct amdgpu_instruction *instruction,
                                        unsigned index) {
  if (instruction->opcode == AMDGPU_S_SET_GPR_IDX_ON && index == 3) {
    return (struct amdgpu_operand){0};
  }
  return index == 0   ? instruction->destination
         : index == 1 ? instruction->carry
                      : instruction->sources[index - 2];
}

const char *amdgpu_broken_rule(const struct target *target,
                               const struct amdgpu_instruction *instruction) {
  (void)target;
  for (unsigned index = 0; index < OPERAND_COUNT; index++) {
    const char *rule = check_operand(operand_at(instruction, index));
    if (rule) {
      return rule;
    }
  }
  return amdgpu_is_scalar_alu(instruction->format)   ? NULL
         : amdgpu_is_vector_alu(instruction->format) ? check_vector_alu(instruction)
                                                     : check_memory(instruction);
}

// Flat scratch, the XNACK mask and VCC take the allocation's last six SGPRs, in that order.
unsigned amdgpu_reserved_sgprs(const struct amdgpu_instruction *instruction) {
  unsigned lowest = instruction->format == AMDGPU_SCRATCH ? AMDGPU_FLAT_SCRATCH : AMDGPU_TTMP0;
  for (unsigned index = 0; index < OPERAND_COUNT; index++) {
    unsigned code = operand_at(instruction, index).code;
    lowest = code >= AMDGPU_SGPR_COUNT ? MIN(lowest, code & ~1U) : lowest;
  }
  return AMDGPU_TTMP0 - lowest;
}

struct checker {
  struct context *context;
  const struct amdgpu_code *code;
  struct amdgpu_step *steps;
  uint32_t *offsets;       // of each step
  uint32_t *step_by_dword; // plus one; 0 inside an instruction
  uint32_t count;
  unsigned reserved_sgprs;
  unsigned error_count;
};

static void report(struct checker *checker, uint32_t step, const char *rule) {
  enum { MOST_REPORTS = 10 };
  if (checker->error_count++ >= MOST_REPORTS) {
    return;
  }
  struct text text = {.arena = &checker->context->scratch};
  amdgpu_print(&text, checker->code->target, &checker->steps[step].instruction);
  context_error(checker->context, NO_LOCATION, "%s+0x%x: '%s': %s", checker->code->name,
                checker->offsets[step], text_string(&text), rule);
}

static bool decode_all(struct checker *checker) {
  const struct amdgpu_code *code = checker->code;
  for (size_t offset = 0; offset < code->size;) {
    struct amdgpu_instruction *instruction = &checker->steps[checker->count].instruction;
    if (!amdgpu_decode(code->target, code->bytes + offset, code->size - offset, instruction)) {
      uint32_t word = 0;
      memcpy(&word, code->bytes + offset, MIN(sizeof word, code->size - offset));
      context_error(checker->context, NO_LOCATION,
                    "%s+0x%zx: 0x%08x is an unknown, malformed or truncated instruction",
                    code->name, offset, word);
      return false;
    }
    checker->reserved_sgprs = MAX(checker->reserved_sgprs, amdgpu_reserved_sgprs(instruction));
    checker->offsets[checker->count++] = offset;
    checker->step_by_dword[offset / 4] = checker->count;
    offset += instruction->size;
  }
  return true;
}

static const char *check_counts(const struct checker *checker,
                                const struct amdgpu_instruction *instruction) {
  for (unsigned index = 0; index < OPERAND_COUNT; index++) {
    struct amdgpu_operand operand = operand_at(instruction, index);
    unsigned end = operand.code + operand.size;
    if (amdgpu_is_vgpr(operand.code) && end - AMDGPU_VGPR0 > checker->code->vgpr_count) {
      return "a VGPR lies past the declared count";
    }
    if (operand.size && operand.code < AMDGPU_SGPR_COUNT &&
        end + checker->reserved_sgprs > checker->code->sgpr_count) {
      return "an SGPR lies past the declared count, which includes VCC, the XNACK mask and flat "
             "scratch";
    }
  }
  return NULL;
}

static const char *resolve_branch(struct checker *checker, uint32_t index) {
  struct amdgpu_step *step = &checker->steps[index];
  step->branch_target = AMDGPU_NO_STEP;
  if (!amdgpu_has(step->instruction.opcode, AMDGPU_BRANCHES)) {
    return NULL;
  }
  int64_t target = amdgpu_branch_target(&step->instruction, checker->offsets[index]);
  if (target < 0 || (uint64_t)target > checker->code->size) {
    return step->instruction.opcode == AMDGPU_S_CALL_B64 ? NULL : "a branch leaves the code";
  }
  step->branch_target = checker->step_by_dword[target / 4] - 1;
  // Compilers branch to the very end for a block that is never reached.
  return step->branch_target == AMDGPU_NO_STEP && (uint64_t)target < checker->code->size
             ? "a branch lands inside an instruction"
             : NULL;
}

bool amdgpu_check(struct context *context, const struct amdgpu_code *code) {
  struct arena *arena = &context->scratch;
  struct arena_mark mark = arena_mark(arena);
  size_t dwords = code->size / 4 + 1;
  struct checker checker = {.context = context,
                            .code = code,
                            .steps = ARENA_ARRAY(arena, struct amdgpu_step, dwords),
                            .offsets = ARENA_ARRAY(arena, uint32_t, dwords),
                            .step_by_dword = ARENA_ARRAY(arena, uint32_t, dwords)};
  if (!decode_all(&checker)) {
    arena_rewind(arena, mark);
    return false;
  }
  for (uint32_t index = 0; index < checker.count; index++) {
    const struct amdgpu_instruction *instruction = &checker.steps[index].instruction;
    const char *rule = resolve_branch(&checker, index);
    rule = rule ? rule : amdgpu_broken_rule(code->target, instruction);
    rule = rule ? rule : check_counts(&checker, instruction);
    if (rule) {
      report(&checker, index, rule);
    }
  }
  amdgpu_find_hazards(code->target, checker.steps, checker.count);
  for (uint32_t index = 0; index < checker.count; index++) {
    if (checker.steps[index].missing) {
      report(&checker, index, amdgpu_describe_hazard(checker.steps[index].hazard));
    }
  }
  arena_rewind(arena, mark);
  return checker.error_count == 0;
}
