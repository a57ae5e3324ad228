// Checks a kernel or a function as a whole.
#include "isa/amdgpu/hazards.h"
#include "isa/amdgpu/rules.h"
#include "support/bits.h"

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
  const struct amdgpu_code *code = checker->code;
  struct amdgpu_registers registers;
  amdgpu_list_registers(instruction, &registers);
  for (unsigned index = 0; index < registers.count; index++) {
    struct amdgpu_operand operand = registers.items[index];
    unsigned end = operand.code + operand.size;
    if (amdgpu_is_agpr(operand.code)) {
      if (end - AMDGPU_AGPR0 > code->agpr_count) {
        return "an accumulation register lies past the declared count";
      }
    } else if (amdgpu_is_vgpr(operand.code) && end - AMDGPU_VGPR0 > code->vgpr_count) {
      return code->target->has_matrix_cores ? "a VGPR lies past the declared count or accum_offset"
                                            : "a VGPR lies past the declared count";
    }
    // A wave of RDNA always has all of the SGPRs.
    if (!amdgpu_is_rdna(code->target) && operand.code < AMDGPU_SGPR_COUNT &&
        end + checker->reserved_sgprs > code->sgpr_count) {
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
  amdgpu_find_certain_hazards(code->target, checker.steps, checker.count);
  for (uint32_t index = 0; index < checker.count; index++) {
    if (checker.steps[index].hazard) {
      report(&checker, index, checker.steps[index].hazard);
    }
  }
  arena_rewind(arena, mark);
  return checker.error_count == 0;
}
