// Checks a kernel or a function as a whole.
#include "isa/amdgpu/counters.h"
#include "isa/amdgpu/rules.h"
#include "support/bits.h"

// Follows an address that s_getpc starts and two additions complete.
struct address {
  unsigned parts; // seen so far
  unsigned pair;
  uint64_t distance;
};

// Returns whether the instruction completes one.
static bool follow_address(struct address *address, const struct amdgpu_instruction *instruction,
                           size_t offset) {
  enum amdgpu_opcode opcode = instruction->opcode;
  unsigned half = address->parts - 1;
  if (opcode == AMDGPU_S_GETPC_B64) {
    *address = (struct address){
        .parts = 1, .pair = instruction->destination.code, .distance = offset + instruction->size};
  } else if (half < 2 && opcode == (half ? AMDGPU_S_ADDC_U32 : AMDGPU_S_ADD_U32) &&
             instruction->destination.code == address->pair + half &&
             instruction->sources[0].code == address->pair + half &&
             (instruction->sources[1].code == AMDGPU_LITERAL ||
              amdgpu_is_inline_constant(instruction->sources[1].code))) {
    address->distance +=
        amdgpu_constant_value(instruction->sources[1].code, AMDGPU_TYPE_B32, instruction->immediate)
        << 32 * half;
    return ++address->parts == 3;
  } else if (opcode != AMDGPU_S_WAITCNT_DEPCTR && opcode != AMDGPU_S_DELAY_ALU) {
    address->parts = 0;
  }
  return false;
}

amdgpu_distance_vector amdgpu_find_references(struct arena *arena, const struct amdgpu_code *code) {
  amdgpu_distance_vector distances = {0};
  struct address address = {0};
  struct amdgpu_instruction instruction;
  for (size_t offset = 0; offset < code->size && amdgpu_decode(code->target, code->bytes + offset,
                                                               code->size - offset, &instruction);
       offset += instruction.size) {
    if (follow_address(&address, &instruction, offset)) {
      VECTOR_PUSH(arena, &distances, (int64_t)address.distance);
    } else if (instruction.opcode == AMDGPU_S_CALL_B64) {
      VECTOR_PUSH(arena, &distances, amdgpu_branch_target(&instruction, offset));
    }
  }
  return distances;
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
  struct address address;
};

enum { MOST_REPORTS = 10 };

static const char *describe(const struct checker *checker, uint32_t step) {
  struct text text = {.arena = &checker->context->scratch};
  amdgpu_print(&text, checker->code->target, &checker->steps[step].instruction);
  return text_string(&text);
}

static void report(struct checker *checker, uint32_t step, const char *rule) {
  if (checker->error_count++ >= MOST_REPORTS) {
    return;
  }
  context_error(checker->context, NO_LOCATION, "%s+0x%x: '%s': %s", checker->code->name,
                checker->offsets[step], describe(checker, step), rule);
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
    if (!amdgpu_is_rdna(code->target)) {
      checker->reserved_sgprs = MAX(checker->reserved_sgprs, amdgpu_reserved_sgprs(instruction));
    }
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
    if (operand.code < amdgpu_sgpr_count(code->target) &&
        end + checker->reserved_sgprs > code->sgpr_count) {
      return amdgpu_is_rdna(code->target) ? "an SGPR lies past the declared count"
                                          : "an SGPR lies past the declared count, which includes "
                                            "VCC, the XNACK mask and flat scratch";
    }
  }
  // The hardware checks the range of the amount as if it were a pair, and then reads v0.
  if (code->target->has_matrix_cores && code->allocated_vgprs &&
      amdgpu_shifts_64_bits(instruction->opcode) &&
      instruction->sources[0].code + 1U == AMDGPU_VGPR0 + code->allocated_vgprs) {
    return "on this target, the amount of a 64-bit shift cannot be in the last allocated VGPR";
  }
  return NULL;
}

static const char *resolve_branch(struct checker *checker, uint32_t index) {
  struct amdgpu_step *step = &checker->steps[index];
  step->branch_target = AMDGPU_NO_STEP;
  struct address address = checker->address;
  follow_address(&checker->address, &step->instruction, checker->offsets[index]);
  bool is_long = step->instruction.opcode == AMDGPU_S_SETPC_B64 && address.parts == 3 &&
                 step->instruction.sources[0].code == address.pair;
  if (is_long && address.distance < checker->code->size) {
    step->branch_target = checker->step_by_dword[address.distance / 4] - 1;
  }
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

static void check_waits(struct checker *checker) {
  const struct target *target = checker->code->target;
  struct arena *arena = &checker->context->scratch;
  const uint32_t *awaited =
      amdgpu_find_missing_waits(arena, target, checker->steps, checker->count);
  for (uint32_t index = 0; index < checker->count && checker->error_count <= MOST_REPORTS;
       index++) {
    uint32_t load = awaited[index];
    if (load != AMDGPU_NO_STEP) {
      unsigned counters = amdgpu_counter_use(target, &checker->steps[load].instruction).counters;
      report(checker, index,
             arena_format(arena,
                          "missing s_waitcnt%s%s: on some path, '%s' at +0x%x may not yet have "
                          "filled a register that this uses",
                          counters >> AMDGPU_VM_COUNTER & 1 ? " vmcnt" : "",
                          counters >> AMDGPU_LGKM_COUNTER & 1 ? " lgkmcnt" : "",
                          describe(checker, load), checker->offsets[load]));
    }
  }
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
  if (code->checks_waits) {
    check_waits(&checker);
  }
  if (checker.error_count > MOST_REPORTS) {
    context_error(context, NO_LOCATION, "%s breaks rules in more places than these", code->name);
  }
  arena_rewind(arena, mark);
  return checker.error_count == 0;
}
